"""What must be known of a workbook's sheets before their cells are loaded.

python-calamine reads the cells, but sets memory aside for the whole rectangle around them, so one
stray cell in a far corner costs gigabytes. Nor does it report the merged cells of .ods, or formulas
that were never calculated. Both .xlsx and .ods are zip archives of XML, and .xls is binary.
"""

import math
import re
import struct
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TypeAlias
from xml.etree import ElementTree
from xml.parsers import expat

from motorlearn.io.packed import check_unpacked_size

Position: TypeAlias = tuple[int, int]
"""A cell's row and column, from 0."""

_MAX_XML_BYTES = 2**29
"""About 15 million cells, which take some 2 GB of memory to read."""

# In .xlsx, a cell is <c r="B7" ...>, and one that has only a format closes at once, with "/>".
# Some programs put the address after the cell's other attributes.
_COLUMN_OF_VALUE = re.compile(rb' r="([A-Z]+)\d+"[^>/]*>')
_LAST_ROW_OF_VALUE = re.compile(rb'.* r="[A-Z]+(\d+)"[^>/]*>', re.DOTALL)
_FORMULA_WITHOUT_VALUE = re.compile(
    rb'c r="([A-Z]+)(\d+)"(?: s="\d+")?><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
# In .xls, a sheet's record of type 0x200 has 14 bytes: its first and last row, its first and last
# column, and two zeros. It can have 65,536 rows and 256 columns.
_XLS_DIMENSIONS = re.compile(rb"\0\x02\x0e\0..\0\0(..[\0\x01]\0).\0(.[\0\x01])\0\0", re.DOTALL)


@dataclass
class Outline:
    """One sheet.

    Attributes:
        rows: The number of the last row that holds a value.
        columns: The number of the last such column.
        stored_bytes: The size of the XML or the file that describes it.
        merged: The first and the last cell of each merged range, in an .ods file.
        uncalculated: The formulas that have no value, as a script leaves them in an .xlsx file.
    """

    rows: int = 0
    columns: int = 0
    stored_bytes: int = 0
    merged: list[tuple[Position, Position]] = field(default_factory=list)
    uncalculated: list[Position] = field(default_factory=list)


def outlines(path: Path) -> dict[str, Outline]:
    """Return each sheet's outline by its name. An .xls file gives only its largest, as ""."""
    if not zipfile.is_zipfile(path):
        return {"": _largest_xls_outline(path.read_bytes())}
    with zipfile.ZipFile(path) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        check_unpacked_size(sum(sizes.values()), _MAX_XML_BYTES)
        if "content.xml" in sizes:
            with archive.open("content.xml") as content:
                return _OpenDocument(sizes["content.xml"]).outlines(content)
        if "xl/workbook.xml" in sizes:
            members = _members_of_sheets(archive)
            return {name: _excel_outline(archive.read(member)) for name, member in members.items()}
    return {}


def _largest_xls_outline(content: bytes) -> Outline:
    stated = [struct.unpack("<IH", b"".join(ends)) for ends in _XLS_DIMENSIONS.findall(content)]
    rows, columns = max(stated, key=math.prod, default=(0, 0))
    return Outline(rows, columns, len(content))


def _members_of_sheets(archive: zipfile.ZipFile) -> dict[str, str]:
    """Return where in an .xlsx archive each sheet is kept."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    members = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        [target] = [targets[value] for key, value in sheet.items() if key.endswith("}id")]
        members[sheet.attrib["name"]] = target[1:] if target.startswith("/") else f"xl/{target}"
    return members


def _excel_outline(xml: bytes) -> Outline:
    """Search for the cells themselves, since the size that a sheet states includes its formats."""
    last_row = _LAST_ROW_OF_VALUE.match(xml)
    formulas = _FORMULA_WITHOUT_VALUE.findall(xml) if b"</f>" in xml else []
    return Outline(
        rows=int(last_row[1]) if last_row else 0,
        columns=max(map(_column_number, set(_COLUMN_OF_VALUE.findall(xml))), default=0),
        stored_bytes=len(xml),
        uncalculated=[(int(row) - 1, _column_number(letters) - 1) for letters, row in formulas],
    )


def _column_number(letters: bytes) -> int:
    """Return 1 for A, and 27 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


class _OpenDocument:
    """Follows an .ods file's XML, where a row or a cell has no address, but may be repeated."""

    def __init__(self, stored_bytes: int) -> None:
        self._stored_bytes = stored_bytes
        self._sheets: dict[str, Outline] = {}
        self._sheet = Outline()
        self._rows = 0
        self._columns = 0

    def outlines(self, content: IO[bytes]) -> dict[str, Outline]:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._enter
        parser.ParseFile(content)
        return self._sheets

    def _enter(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("table:table-cell", "table:covered-table-cell"):
            self._enter_cell(attributes)
        elif tag == "table:table-row":
            self._rows += int(attributes.get("table:number-rows-repeated", 1))
            self._columns = 0
        elif tag == "table:table":
            self._sheet = Outline(stored_bytes=self._stored_bytes)
            self._sheets[attributes.get("table:name", "")] = self._sheet
            self._rows = 0

    def _enter_cell(self, attributes: dict[str, str]) -> None:
        row = self._rows - 1
        column = self._columns
        self._columns += int(attributes.get("table:number-columns-repeated", 1))
        if "office:value-type" not in attributes:
            return
        self._sheet.rows = self._rows
        self._sheet.columns = max(self._sheet.columns, self._columns)
        height = int(attributes.get("table:number-rows-spanned", 1))
        width = int(attributes.get("table:number-columns-spanned", 1))
        if height * width > 1:
            self._sheet.merged.append(((row, column), (row + height - 1, column + width - 1)))
