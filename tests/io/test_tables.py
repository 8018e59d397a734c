import bz2
import gzip
import lzma
import struct
import zlib
from pathlib import Path
from zipfile import ZipFile

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io.matlab
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from motorlearn import InputError
from motorlearn.io.results import write_csv
from motorlearn.io.tables import numbers, read_table
from motorlearn.io.workspace.variables import read_workspace

CLEAN = "who,trial,angle\nZoë,1,1.5\nZoë,2,\nAl,1,-2.25\nAl,2,3\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN.encode(),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "marked": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "european": EUROPEAN.encode(),
    "separator line": f"sep=;\n{EUROPEAN}".encode(),
    "quoted commas": CLEAN.replace("1.5", '"1,5"').replace("-2.25", '"-2,25"').encode(),
    "aligned": CLEAN.replace(",\n", ",NA\n").replace(",", "   ").encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "titles": f"My study,,\nExported,2024\n\n{CLEAN}".encode(),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n").encode(),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.split()).encode(),
    "missing words": CLEAN.replace(",\n", ",#N/A\n").encode(),
    "typeset": CLEAN.replace("-2.25", "−2.25°").encode(),
    "footer": f"{CLEAN}\nEnd of export\n".encode(),
    "total": f"{CLEAN}Total,6,2.25\n".encode(),
    "joined": CLEAN.replace("Al,1", "who,trial,angle\nAl,1").encode(),
}


def read(folder, content, **options):
    path = folder / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, **options)


def assert_is_the_clean_table(table):
    assert list(table.columns) == ["who", "trial", "angle"]
    assert list(table["who"]) == ["Zoë", "Zoë", "Al", "Al"]
    np.testing.assert_array_equal(
        table[["trial", "angle"]].T, [[1, 2] * 2, [1.5, np.nan, -2.25, 3]]
    )


@pytest.mark.parametrize("habit", SAVED)
def test_every_way_of_saving_gives_the_same_table(tmp_path, habit):
    assert_is_the_clean_table(read(tmp_path, SAVED[habit]))


def test_a_workbook_is_read_from_its_only_table_or_the_named_one(tmp_path):
    table, path = read(tmp_path, CLEAN), tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["Pilot"]}).to_excel(book, sheet_name="notes", index=False)
        table.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
    assert_is_the_clean_table(read_table(path))
    assert list(read_table(path).index) == [4, 5, 6, 7]
    with pd.ExcelWriter(path, mode="a") as book:
        table.to_excel(book, sheet_name="more", index=False)
    with pytest.raises(InputError, match="`sheet`"):
        read_table(path)
    assert_is_the_clean_table(read_table(path, sheet="more"))


def test_a_wrong_cell_is_named_with_its_line(tmp_path):
    table = read(tmp_path, "Title\n\n" + CLEAN.replace("-2.25", "oops"))
    with pytest.raises(InputError, match=r"here, line 6: 'oops' in column 'angle'"):
        numbers(table, "angle", "here")


def test_a_comma_that_may_group_thousands_is_not_guessed(tmp_path):
    with pytest.raises(InputError, match="1,234"):
        numbers(read(tmp_path, "a\tb\n1\t1,234\n2\t5\n"), "b", "here")
    assert list(read(tmp_path, "a\tb\n1.5\t1,234\n2\t5\n")["b"]) == [1234, 5]
    assert list(read(tmp_path, "a;b\n1,5;1.234\n2;5\n")["b"]) == [1234, 5]


def test_unquoted_decimal_commas_are_refused(tmp_path):
    with pytest.raises(InputError, match="line 2 has more cells"):
        read(tmp_path, CLEAN.replace(".", ","))


@pytest.mark.parametrize("top", ["", "A matrix\n"])
@pytest.mark.parametrize("header", [False, None])
def test_a_bare_matrix(tmp_path, top, header):
    table = read(tmp_path, top + "1 2 3\n4 5 6\n", header=header)
    assert table.to_numpy().tolist() == [[1, 2, 3], [4, 5, 6]]


def test_headers_may_be_numbers_or_lack_the_index(tmp_path):
    assert list(read(tmp_path, "r,101,102\n0,1,2\n0,3,4\n")) == ["r", "101", "102"]
    assert list(read(tmp_path, ",a,a\n0,1,2\n1,3,4\n", header=None)) == ["unnamed 1", "a", "a (2)"]


def test_names_survive_our_own_files(tmp_path):
    names = ["=1+1", "007", "<b>", "-x"]
    write_csv(pd.DataFrame({"@who": names, "x": range(4)}), tmp_path / "ours.csv")
    assert list(read_table(tmp_path / "ours.csv")["@who"]) == names
    assert len(read_table(tmp_path / "ours.csv", rows=2)) == 2


@given(st.binary(max_size=60) | st.text('01.,;\t\n\r"-aNe #', max_size=60), st.booleans())
def test_any_file_is_read_or_refused_plainly(tmp_path_factory, content, header):
    try:
        table = read(tmp_path_factory.mktemp("fuzz"), content, header=header)
        assert all(len(numbers(table, name, "here")) == len(table) for name in table)
    except InputError:
        pass


def test_a_space_after_each_comma_is_not_the_separator(tmp_path):
    table = read(tmp_path, "time, joint 0, joint 1\n0, 43.9, 45\n1, 44, 46.5\n")
    assert table.to_dict("list") == {"time": [0, 1], "joint 0": [43.9, 44], "joint 1": [45, 46.5]}


SAVED_BY_OTHERS = Path(__file__).with_name("saved")
"""Synthetic files that R, GNU Octave and LibreOffice wrote; make.sh beside them says how."""


@pytest.mark.parametrize("name", ["table.rds", "table.rda", "session.RData", "structs.mat"])
def test_r_and_matlab_files_give_the_same_table(name):
    assert_is_the_clean_table(read_table(SAVED_BY_OTHERS / name))


def test_the_kinds_of_column_in_r_keep_what_is_missing():
    expected = {
        "row names": ["x", "y", "z"],
        "seen": [1, np.nan, 0],
        "count": [1, np.nan, 3],
        "label": ["a", np.nan, "007"],
        "level": [10, np.nan, 2],
        "hand.angle": [1, 2, 3],
    }
    table = read_table(SAVED_BY_OTHERS / "kinds.rds")
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected, index=[1, 2, 3]))
    matrix = read_table(SAVED_BY_OTHERS / "matrix.rda", header=None)
    assert matrix.to_numpy().tolist() == [[1, 3, 5], [2, 4, 6]]


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_sheet_is_read_as_it_looks(kind):
    table = read_table(SAVED_BY_OTHERS / f"habits.{kind}")
    assert list(table.index) == [3, 4, 5, 6]
    assert list(table["who"]) == ["101", "101", "Al", "Al"]
    assert list(table["rotation"]) == [0, 30, 30, 30]
    np.testing.assert_array_equal(numbers(table[:3], "angle", "here"), [1.5, np.nan, 4])
    assert table["checked"][5] == "#REF!"
    with pytest.raises(InputError, match="line 6: '2020-05-01' in column 'angle'"):
        numbers(table, "angle", "here")


def test_an_error_alone_on_its_line_is_no_comment(tmp_path):
    with pytest.raises(InputError, match="line 4: '#REF!'"):
        numbers(read(tmp_path, "rotation\n0\n# on\n#REF!\n30\n"), "rotation", "here")


def workbook(folder, **cells):
    book = openpyxl.Workbook()
    for row in [("trial", "angle"), (1, 0.5), (2, 1.5)]:
        book.active.append(row)
    for address, value in cells.items():
        book.active[address] = value
        book.active[address].number_format = "0.0"
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def test_a_formula_without_a_value_is_not_an_empty_cell(tmp_path):
    with pytest.raises(InputError, match="line 3: 'a formula that was never calculated'"):
        numbers(read_table(workbook(tmp_path, B3="=B2+1")), "angle", "here")


@pytest.mark.parametrize("address", ["XFD1048576", "CA900000", "C1000000"])
def test_a_far_value_is_refused_but_a_far_format_is_not(tmp_path, address):
    with pytest.raises(InputError, match="stray cell"):
        read_table(workbook(tmp_path, **{address: "x"}))
    assert list(read_table(workbook(tmp_path, **{address: None}))["angle"]) == [0.5, 1.5]


def test_a_far_value_in_an_old_workbook_is_refused():
    with pytest.raises(InputError, match="row 65,536 and column 256, but is nearly empty"):
        read_table(SAVED_BY_OTHERS / "stray.xls")


def test_a_far_value_in_an_open_document_is_refused(tmp_path):
    far = (
        b'<table:table-row table:number-rows-repeated="900000"><table:table-cell/>'
        b'</table:table-row><table:table-row><table:table-cell table:number-columns-repeated="70"/>'
        b'<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    )
    with ZipFile(SAVED_BY_OTHERS / "habits.ods") as old, ZipFile(tmp_path / "a.ods", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</table:table>", far + b"</table:table>"))
    with pytest.raises(InputError, match="and column 71, but is nearly empty"):
        read_table(tmp_path / "a.ods")


@pytest.mark.parametrize(("ending", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_text_is_read(tmp_path, ending, library):
    path = tmp_path / f"table.csv.{ending}"
    path.write_bytes(library.compress(SAVED["unicode text"]))
    assert_is_the_clean_table(read_table(path))
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="cannot be read as a text table"):
        read_table(path)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.rds"])
def test_a_file_that_unpacks_too_far_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr("motorlearn.io.packed.MAX_UNPACKED_BYTES", 2**22)
    (tmp_path / name).write_bytes(gzip.compress(bytes(2**20)) * 2048)
    with pytest.raises(InputError, match="unpacks to more than the limit of 4 MB"):
        read_table(tmp_path / name)


@pytest.mark.parametrize(("ending", "library", "limit"), [("bz2", bz2, 1), ("xz", lzma, 2)])
def test_slower_compression_has_a_smaller_limit(tmp_path, monkeypatch, ending, library, limit):
    monkeypatch.setattr("motorlearn.io.packed.MAX_UNPACKED_BYTES", 2**23)
    path = tmp_path / f"a.csv.{ending}"
    path.write_bytes(library.compress(bytes(2**20)) * 3)
    with pytest.raises(InputError, match=f"unpacks to more than the limit of {limit} MB"):
        read_table(path)


def test_a_declared_size_is_enough_to_refuse_a_file(tmp_path):
    with ZipFile(workbook(tmp_path), "a") as archive:
        archive.writestr("xl/worksheets/sheet2.xml", "")
        archive.getinfo("xl/worksheets/sheet2.xml").file_size = 2**31 - 2
    for path in (tmp_path / "book.xlsx", SAVED_BY_OTHERS / "sequence.rds"):
        with pytest.raises(InputError, match="unpacks to more than the limit"):
            read_table(path)


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("is_nested", [False, True])
def test_a_matlab_shape_that_the_file_cannot_fill_is_refused(tmp_path, is_nested, is_compressed):
    cells = np.zeros((1, 3)).astype(object)
    savemat(tmp_path / "a.mat", {"a": {"b": cells} if is_nested else cells})
    content = (tmp_path / "a.mat").read_bytes()
    body = content[128:].replace(struct.pack("4i", 5, 8, 1, 3), struct.pack("4i", 5, 8, 3000, 3000))
    if is_compressed:
        body = struct.pack("2i", 15, len(zlib.compress(body))) + zlib.compress(body)
    (tmp_path / "a.mat").write_bytes(content[:128] + body)
    with pytest.raises(InputError, match="declares more values than it holds"):
        read_table(tmp_path / "a.mat")


def test_so_is_one_in_version_7_3(tmp_path, save_to_mat):
    save_to_mat(tmp_path / "a.mat", {"a": np.eye(2)}, version="v7.3")
    with h5py.File(tmp_path / "a.mat", "a") as file:
        file.create_dataset("b", (10_000, 10_000), float)
    with pytest.raises(InputError, match="declares more values than it holds"):
        read_table(tmp_path / "a.mat")


def test_a_matrix_that_matlab_itself_saved_as_hdf5():
    path = Path(scipy.io.matlab.__file__).parent / "tests/data/testhdf5_7.4_GLNX86.mat"
    [angles] = read_workspace(path).arrays.values()
    np.testing.assert_allclose(angles, [np.arange(9) * np.pi / 4])


@pytest.mark.parametrize("minus", ["−", "–"])
def test_utf_8_is_not_taken_for_another_encoding(tmp_path, minus):
    angles = np.random.default_rng(5).normal(0, 3, 150).round(2)
    rows = "".join(f"Kim Ito,{trial},seen,{angle}\n" for trial, angle in enumerate(angles))
    table = read(tmp_path, "who,trial,cursor,angle\n" + rows.replace("-", minus))
    np.testing.assert_array_equal(table["angle"], angles)
