"""A result as one netCDF file, and its tables as CSV."""

import json
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
import xarray as xr
from pandas.api.extensions import ExtensionArray

from motorlearn.core.result import Result
from motorlearn.core.results import result_type
from motorlearn.io.cells import guard
from motorlearn.io.files import FilePath, as_path, reading
from motorlearn.io.netcdf import read_netcdf, write_netcdf

RESULT_FILE = "result.nc"
DATA_TABLE = "data.csv"
"""The file in a result's folder that holds a simulation's table."""
_TEXTS = ("kind", "title", "finding", "methods")
_NUMERIC_KINDS = "biuf"
"""NumPy's letters for booleans, integers and floats, which netCDF stores as they are."""


def write_result(result: Result, path: Path) -> None:
    """Write everything in a result, with the arrays at the root where xarray finds them.

    Each table is a group, and the texts and the record are JSON in the root's attribute "result".
    """
    described = {name: getattr(result, name) for name in (*_TEXTS, "cautions", "citations")}
    tables = result.tables
    described |= {
        "shown": dict(result.shown),
        "record": dict(result.record),
        "tables": list(tables),
    }
    groups = {f"table_{name}": _table_as_group(table) for name, table in tables.items()}
    data = result.data
    if isinstance(data, pd.DataFrame):
        groups["data_table"] = _table_as_group(data)
    elif data is not None:
        groups["data_arrays"] = data
    root = result.arrays.assign_attrs(result=json.dumps(described))
    write_netcdf(path, "result", root, **groups)


def load(source: FilePath) -> Result:
    """Open a saved result.

    Args:
        source: Its folder, or its `result.nc`.

    Returns:
        The result, of the same type as the verb that made it returned.

    Example:
        ```python
        ml.save(ml.simulate("two-rate"), "saved")
        ml.load("saved").response
        ```
    """
    path = as_path(source)
    if path.is_dir():
        path /= RESULT_FILE
    arrays, groups = read_netcdf(path, "result")
    with reading(path, "a motorlearn result"):
        described = json.loads(arrays.attrs.pop("result"))
        tables = {name: _group_as_table(groups[f"table_{name}"]) for name in described["tables"]}
        data: pd.DataFrame | xr.Dataset | None = groups.get("data_arrays")
        if "data_table" in groups:
            data = _group_as_table(groups["data_table"])
        return result_type(described["kind"])(
            **{name: described[name] for name in (*_TEXTS, "shown", "record")},
            cautions=tuple(described["cautions"]),
            citations=tuple(described["citations"]),
            tables=tables,
            arrays=arrays,
            data=data,
        )


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table that a spreadsheet opens safely and rightly.

    Text like a formula gains an apostrophe. If any text is not ASCII, the file begins with the
    byte-order mark, without which Excel does not take it for UTF-8.
    """
    guarded = table.rename(columns=guard)
    texts = list(guarded.columns)
    for name, column in guarded.items():
        if not pd.api.types.is_numeric_dtype(column):
            safe = {text: guard(text) for text in column.unique()}
            guarded[name] = column.map(safe)
            texts += safe
    is_ascii = all(str(text).isascii() for text in texts)
    guarded.to_csv(path, index=False, encoding="utf-8" if is_ascii else "utf-8-sig")


def _table_as_group(table: pd.DataFrame) -> xr.Dataset:
    """Store each column as a variable; text as codes, since it mostly repeats."""
    variables = {}
    for name, column in table.items():
        attributes = {"column": str(name)}
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in _NUMERIC_KINDS:
            values = column.to_numpy()
        else:
            codes, labels = pd.factorize(column.astype("str"))
            values = codes.astype(np.int32)
            attributes["labels"] = json.dumps(list(labels))
        # A column may have any name, but a variable's cannot be empty or hold a slash.
        variable_name = quote(str(name), safe="") or "unnamed"
        variables[variable_name] = ("table_row", values, attributes)
    return xr.Dataset(variables)


def _group_as_table(group: xr.Dataset) -> pd.DataFrame:
    variables = group.data_vars.values()
    return pd.DataFrame({variable.attrs["column"]: _cells(variable) for variable in variables})


def _cells(variable: xr.DataArray) -> np.ndarray | ExtensionArray:
    if "labels" not in variable.attrs:
        return variable.to_numpy()
    labels = pd.array(json.loads(variable.attrs["labels"]), dtype="str")
    return labels.take(variable.to_numpy(), allow_fill=True)  # The code -1 is an empty cell.
