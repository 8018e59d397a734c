"""Text and Excel tables as people save them."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from motorlearn.core.errors import InputError, unknown
from motorlearn.io.cells import MISSING, decimal_mark, is_number, to_numbers, to_text
from motorlearn.io.files import FilePath, existing_file, reading

_EXCEL = (".xlsx", ".xlsm", ".xls", ".ods")
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_TOTALS = ("total", "grand total", "sum", "mean", "average")
_SAMPLE_ROWS = 100
_LEADING_ZERO = re.compile(r"0\d+$")

Rows = list[list[str]]


def read_table(
    path: FilePath, *, sheet: str | None = None, header: bool | None = True, rows: int | None = None
) -> pd.DataFrame:
    """Read a table, indexed by line number, without its titles and its empty rows and columns.

    Args:
        path: A text file with any common separator and decimal mark, or an Excel workbook.
        sheet: The sheet of a workbook that holds several tables.
        header: Whether a row names the columns. None decides by whether the first is numbers.
            Without one, the columns are numbered from 0.
        rows: Read only about this many.
    """
    file = existing_file(path)
    excel = file.suffix.casefold() in _EXCEL
    with reading(file, "an Excel workbook" if excel else "a text table"):
        if excel:
            cells = _sheet(file, sheet, rows)
            sample = _sample(cells)
            names, start = _find_header(sample, header)
            body, mark = cells.iloc[start:].infer_objects(), ""
        else:
            names, start, body, mark = _text(file, header, rows)
        body.index = pd.RangeIndex(start + 1, start + 1 + len(body))
        return _tidy(body, names, mark).iloc[:rows]


def numbers(table: pd.DataFrame, column: Any, place: object) -> np.ndarray:
    """Return a column as floats, with NaN for empty cells."""
    cells = table[column]
    if pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_complex_dtype(cells):
        values = cells.to_numpy(dtype=float, na_value=np.nan)
        wrong = np.isinf(values)
    else:
        codes, texts = to_text(cells)
        parsed = to_numbers(texts, decimal_mark(texts))
        values = np.append(parsed, np.nan)[codes]
        wrong = np.append(~np.isfinite(parsed) & (texts != ""), False)[codes]
    if wrong.any():
        first = int(wrong.argmax())
        raise InputError(
            f"{place}, line {table.index[first]}: {str(cells.iloc[first])!r:.60} in column "
            f"{column!r} is not a plain number. Correct it, or empty the cell."
        )
    return np.asarray(values)


def normal_name(text: object) -> str:
    """Reduce a column's name to its letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", str(text).casefold())


def _sheet(file: Path, name: str | None, rows: int | None) -> pd.DataFrame:
    """Return the cells of the named sheet, or of the only one that holds a table of numbers."""
    options: dict[str, Any] = {"header": None, "dtype": object, "keep_default_na": False}
    with pd.ExcelFile(file) as book:
        names = list(map(str, book.sheet_names))
        if name is None and len(names) > 1:
            samples = {
                n: _sample(pd.read_excel(book, n, nrows=_SAMPLE_ROWS, **options)) for n in names
            }
            counts = {n: _count_numbers(sample) for n, sample in samples.items()}
            names = [n for n in names if counts[n] > max(counts.values()) / 20] or names[:1]
            if len(names) > 1:
                raise InputError(
                    f"several sheets hold tables ({', '.join(names)}). Choose one with `sheet`."
                )
        if name is not None and name not in names:
            raise unknown("sheet", name, names)
        cells: pd.DataFrame = pd.read_excel(
            book, name or names[0], nrows=rows and rows + _SAMPLE_ROWS, na_values=[""], **options
        )
    return cells


def _sample(cells: pd.DataFrame) -> Rows:
    head = cells.head(_SAMPLE_ROWS).fillna("").to_numpy()
    return [[str(cell).strip() for cell in row] for row in head]


def _text(
    file: Path, header: bool | None, rows: int | None
) -> tuple[list[str] | None, int, pd.DataFrame, str]:
    """Return a text file's column names, its first row of data, its cells and its decimal mark."""
    match = charset_normalizer.from_path(file, cp_isolation=_ENCODINGS, threshold=10).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError("this is not a text table. Save it as CSV in UTF-8, or as .xlsx.")
    content = text.lstrip("\ufeff").encode()
    del match, text
    lines = list(islice(io.TextIOWrapper(io.BytesIO(content), "utf-8"), _SAMPLE_ROWS))
    separator, sample = _split(lines)
    names, start = _find_header(sample, header)
    body = sample[start:]
    mark = decimal_mark([cell for row in body for cell in row], "," if separator == ";" else "")
    padded = {i for row in body for i, cell in enumerate(row) if _LEADING_ZERO.match(cell)}
    cells = pd.read_csv(
        io.BytesIO(content),
        sep=separator if separator != " " else r"\s+",
        decimal="," if mark == "," != separator else ".",
        names=range(max(map(len, [names or [], *body]))),
        dtype=dict.fromkeys(padded, str),  # Participant 007 keeps that name.
        skiprows=start,
        nrows=rows and rows + _SAMPLE_ROWS,
        na_values=list(MISSING),
        keep_default_na=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
    )
    return names, start, cells, mark


def _split(lines: list[str]) -> tuple[str, Rows]:
    """Find the separator that yields the most numbers, and split the lines at it."""

    def split(separator: str) -> Rows:
        source = (line.strip().replace("\t", " ") for line in lines) if separator == " " else lines
        rows = csv.reader(source, delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows]

    def divides(rows: Rows) -> bool:
        return median_high([len(row) for row in rows if any(row)] or [0]) > 1

    splits = {mark: rows for mark in "\t;|, " if divides(rows := split(mark))}
    if not splits:
        return ",", split(",")
    best = max(splits, key=lambda mark: _count_numbers(splits[mark]))
    return best, splits[best]


def _count_numbers(rows: Rows) -> int:
    return sum(is_number(cell) and cell[-1] != "," for row in rows for cell in row[:100])


def _find_header(sample: Rows, header: bool | None) -> tuple[list[str] | None, int]:
    """Return the columns' names, if a row holds them, and the position of the first row of data."""
    filled = {i: sum(map(bool, row)) for i, row in enumerate(sample) if any(row)}
    if not filled:
        raise InputError("there is no table in its first lines. Check the file.")
    typical = median_high(filled.values())
    wide = [i for i, count in filled.items() if 2 * count > typical]
    kinds = {
        i: {j: is_number(cell) for j, cell in enumerate(sample[i]) if cell not in MISSING}
        for i in filled
    }
    counts = Counter(j for i in wide for j, number in kinds[i].items() if number)
    numeric = {j for j, count in counts.items() if 2 * count >= len(wide)}
    data = [i for i in filled if all(kinds[i].get(j, True) for j in numeric)]
    # A title such as "Exported, 2024" can pass for data, but not above a row of nothing but names.
    named = next(
        (i for i in wide[:6] if len(kinds[i]) >= typical and not any(kinds[i].values())), -1
    )
    first = next((i for i in data if i in wide and i > named and any(kinds[i].values())), wide[-1])
    above = [i for i in wide if i < first]
    if not (header or (header is None and any(len(sample[i]) >= typical for i in above))):
        junk = [i for i in above if filled[i] >= typical and any(kinds[i].values())]
        return None, min([first, *junk])
    row = max(above, key=lambda i: min(filled[i], typical), default=first)
    return sample[row], row + 1


def _tidy(body: pd.DataFrame, names: list[str] | None, mark: str) -> pd.DataFrame:
    """Clean the text columns, drop what is empty, and name the rest."""
    if len(body.columns) and not pd.api.types.is_numeric_dtype(body.iloc[:, 0]):
        body = _without_remarks(body, names)
    body = pd.DataFrame({i: _clean(column, mark) for i, column in body.items()}, index=body.index)
    filled = body.notna().to_numpy()
    used, rows = np.asarray(filled.any(axis=0)), np.asarray(filled.any(axis=1))
    if names is None:
        return body.loc[rows, used].set_axis(range(used.sum()), axis=1)
    if used[len(names) :].any():
        line = body.index[int(filled[:, len(names) :].any(axis=1).argmax())]
        raise InputError(
            f"line {line} has more cells than the header has names. Name every column, and put "
            "quotes around any value that holds the separator."
        )
    codes, texts = to_text(pd.Series(names, dtype=object), missing=())
    seen: Counter[str] = Counter()
    kept = {}
    for i, name in enumerate(texts[codes][: len(used)]):
        seen[name] += 1
        if name:
            kept[i] = name if seen[name] == 1 else f"{name} ({seen[name]})"
        elif used[i]:
            kept[i] = f"unnamed {i + 1}"
    table = body[list(kept)].rename(columns=kept)
    return table if rows.all() else table.loc[rows]


def _without_remarks(body: pd.DataFrame, names: list[str] | None) -> pd.DataFrame:
    """Drop the headers of files that were joined, comment lines, and notes and totals below."""
    codes, texts = to_text(body.iloc[:, 0])
    alone = body.iloc[:, 1:].isna().all(axis=1).to_numpy()
    words = np.array([not is_number(text) for text in texts] + [True])[codes]
    comment = np.array([text.startswith("#") for text in texts] + [False])[codes]
    total = np.isin([text.casefold() for text in [*texts, ""]], _TOTALS)[codes]
    total &= np.bincount(codes + 1)[codes + 1] == 1
    below = np.logical_and.accumulate(((alone & words) | total)[::-1])[::-1] & (
        len(body.columns) > 1
    )
    repeated = np.zeros(len(body), dtype=bool)
    if names and (again := np.append(texts == names[0], False)[codes]).any():
        heads = body[again].iloc[:, : len(names)].fillna("").map(lambda cell: str(cell).strip())
        repeated[again] = (heads == names).all(axis=1)
    remarks: np.ndarray = below | repeated | (comment & alone)
    return body.loc[~remarks]


def _clean(column: pd.Series, mark: str) -> pd.Series:
    """Return a column as numbers if it holds nothing else, and otherwise as trimmed text."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    codes, texts = to_text(column)
    given = texts[texts != ""]
    if all(is_number(text) and not _LEADING_ZERO.match(text) for text in given):
        values = to_numbers(texts, mark or decimal_mark(given))
        if not np.isnan(values[texts != ""]).any():
            return pd.Series(np.append(values, np.nan)[codes], column.index)
    labels = pd.array(np.where(texts == "", np.nan, texts), dtype="str")
    return pd.Series(labels.take(codes, allow_fill=True), column.index)
