import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorlearn import InputError
from motorlearn.io.results import write_csv
from motorlearn.io.tables import numbers, read_table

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
