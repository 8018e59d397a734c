"""A result as one netCDF file, and its tables as CSV."""

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.core.result import Result
from motorlearn.core.results import result_type
from motorlearn.io.files import FilePath, as_path, reading
from motorlearn.io.netcdf import read_netcdf, write_netcdf

RESULT_FILE = "result.nc"
_TEXTS = ("kind", "title", "finding", "methods")
_FORMULA = re.compile(r"^(?='*[=+\-@\t\r])")
_GUARDED_FORMULA = re.compile(r"^'(?='*[=+\-@\t\r])")


def write_result(result: Result, path: Path) -> None:
    """Write everything in a result, with the arrays at the root where xarray finds them."""
    described = {name: getattr(result, name) for name in (*_TEXTS, "cautions", "citations")}
    described |= {"shown": dict(result.shown), "record": dict(result.record)}
    described["tables"] = list(result.tables)
    groups = {f"table_{name}": _from_table(table) for name, table in result.tables.items()}
    if isinstance(result.data, pd.DataFrame):
        groups["data_table"] = _from_table(result.data)
    elif result.data is not None:
        groups["data_arrays"] = result.data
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
    path = path / RESULT_FILE if path.is_dir() else path
    arrays, groups = read_netcdf(path, "result")
    with reading(path, "a motorlearn result"):
        described = json.loads(arrays.attrs.pop("result"))
        data_table = groups.get("data_table")
        return result_type(described["kind"])(
            **{name: described[name] for name in (*_TEXTS, "shown", "record")},
            cautions=tuple(described["cautions"]),
            citations=tuple(described["citations"]),
            tables={name: _to_table(groups[f"table_{name}"]) for name in described["tables"]},
            arrays=arrays,
            data=groups.get("data_arrays") if data_table is None else _to_table(data_table),
        )


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table that a spreadsheet opens safely: text like a formula gains an apostrophe."""
    guarded = table.rename(columns=_guard)
    for name, column in guarded.items():
        if not pd.api.types.is_numeric_dtype(column):
            guarded[name] = column.map({text: _guard(text) for text in column.unique()})
    guarded.to_csv(path, index=False, encoding="utf-8")


def unguard(text: str) -> str:
    """Take back the apostrophe that `write_csv` adds."""
    return _GUARDED_FORMULA.sub("", text)


def _guard(value: Any) -> Any:
    return _FORMULA.sub("'", value) if isinstance(value, str) else value


def _from_table(table: pd.DataFrame) -> xr.Dataset:
    """Store each column as a variable; text as codes, since it mostly repeats."""
    variables: dict[str, Any] = {}
    for name, column in table.items():
        attributes = {"column": str(name)}
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
            values = column.to_numpy()
        else:
            codes, labels = pd.factorize(column.astype("str"))
            values, attributes["labels"] = codes.astype(np.int32), json.dumps(list(labels))
        variables[quote(str(name), safe="") or "unnamed"] = ("table_row", values, attributes)
    return xr.Dataset(variables)


def _to_table(group: xr.Dataset) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for variable in group.data_vars.values():
        values: Any = variable.to_numpy()
        if "labels" in variable.attrs:
            labels = pd.array(json.loads(variable.attrs["labels"]), dtype="str")
            values = labels.take(values, allow_fill=True)
        columns[variable.attrs["column"]] = values
    return pd.DataFrame(columns)
