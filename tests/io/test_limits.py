"""Small files that declare huge contents are refused before memory is set aside for them."""

import io
import json
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import h5netcdf
import h5py
import numpy as np
import openpyxl
import pytest
import xarray as xr
from scipy.io import savemat

from motorlearn.io.netcdf import read_netcdf, write_netcdf

STORED = Path(__file__).parents[1] / "stored" / "version-1"
SHEET = "xl/worksheets/sheet1.xml"
HUGE = 30_000

READER = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
import motorlearn as ml

messages = []
for path in sys.argv[1:]:
    try:
        ml.read(path)
        messages.append("It was read.")
    except ml.InputError as error:
        messages.append(str(error))
print(json.dumps(messages))
"""


def rewrite(path, name, change):
    """Change the content of one member of a zip archive."""
    with ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    changed = change(members[name])
    assert changed != members[name]
    with ZipFile(path, "w") as archive:
        for member, content in (members | {name: changed}).items():
            archive.writestr(member, content)


def overstate(path, name):
    """Make a zip archive say that a member unpacks to 2 GB."""
    with ZipFile(path, "a") as archive:
        archive.getinfo(name).file_size = 2**31 - 2
        archive.comment = b"changed"  # Or else the list of members would not be written again.


def workbook(path, **cells):
    book = openpyxl.Workbook()
    for row in (["trial", "rotation", "hand_angle"], [1, 0, 0.5], [2, 30, 1.5]):
        book.active.append(row)
    for address, value in cells.items():
        book.active[address] = value
    book.save(path)


def stray_cell(path):
    workbook(path, XFD1048576=1)


def stray_cell_with_its_type_first(path):
    stray_cell(path)
    rewrite(path, SHEET, lambda xml: xml.replace(b'r="XFD1048576" t="n"', b't="n" r="XFD1048576"'))


def huge_sheet(path):
    workbook(path)
    overstate(path, SHEET)


def save_reshaped(path, value, old_shape, new_shape, **options):
    savemat(path, {"a": value}, **options)
    old, new = (struct.pack("2i", *shape) for shape in (old_shape, new_shape))
    path.write_bytes(path.read_bytes().replace(old, new))


def huge_cell_array(path):
    save_reshaped(path, np.zeros((1, 3)).astype(object), (1, 3), (HUGE, HUGE))


def structs_with_many_fields(path):
    fields = {f"f{number}": 0.0 for number in range(3000)}
    savemat(path, {"a": fields})
    old, new = struct.pack("4i", 5, 8, 1, 1), struct.pack("4i", 5, 8, 1, 150_000)
    path.write_bytes(path.read_bytes().replace(old, new, 1))


def huge_matrix_of_version_4(path):
    save_reshaped(path, np.zeros((7, 3)), (7, 3), (HUGE, HUGE), format="4")


def recording(path):
    shutil.copyfile(STORED / "data.nc", path)
    return h5netcdf.File(path, "a")


def huge_variable_in_a_group(path):
    with recording(path) as file:
        group = file.create_group("outer").create_group("inner")
        group.dimensions = {"a": HUGE, "b": HUGE}
        group.create_variable("values", ("a", "b"), float)


def huge_coordinate(path):
    with recording(path) as file:
        file.dimensions["a"] = HUGE**2
        file.create_variable("a", ("a",), float)


def huge_dimension_of_an_empty_variable(path):
    with recording(path) as file:
        file.dimensions.update({"a": HUGE**2, "b": None})
        file.create_variable("values", ("a", "b"), float, chunks=(1, 1))


def variable_that_is_padded_to_its_dimensions(path):
    with recording(path) as file:
        file.dimensions.update({"a": None, "b": None})
        for name in "ab":
            file.create_variable(name, (name,), float)
        file.create_variable("values", ("a", "b"), float)
    with h5py.File(path, "a") as file:
        for name in "ab":
            file[name].resize((HUGE,))


def one_long_string_among_many(path):
    with recording(path) as file:
        file.dimensions["a"] = HUGE
        file.create_variable("names", ("a",), h5py.string_dtype())[0] = "x" * HUGE


def first_trial(folder):
    shutil.copytree(STORED / "played", folder, copy_function=shutil.copy)
    return min(folder.glob("*trial.npz"))


def stage_with_a_huge_header(folder):
    header = io.BytesIO()
    declared = {"descr": "<f8", "fortran_order": False, "shape": (HUGE, HUGE)}
    np.lib.format.write_array_header_1_0(header, declared)
    rewrite(first_trial(folder), "posture.npy", lambda _: header.getvalue())


def stage_with_a_huge_member(folder):
    overstate(first_trial(folder), "posture.npy")


CASES = [
    (stray_cell, ".xlsx", "nearly empty"),
    (stray_cell_with_its_type_first, ".xlsx", "nearly empty"),
    (huge_sheet, ".xlsx", "unpacks to more than the limit"),
    (huge_cell_array, ".mat", "declares more values"),
    (structs_with_many_fields, ".mat", "declares more values"),
    (huge_matrix_of_version_4, ".mat", "declares more values"),
    (huge_variable_in_a_group, ".nc", "MB of values, but has only"),
    (huge_coordinate, ".nc", "MB of values, but has only"),
    (huge_dimension_of_an_empty_variable, ".nc", "MB of values, but has only"),
    (variable_that_is_padded_to_its_dimensions, ".nc", "MB of values, but has only"),
    (one_long_string_among_many, ".nc", "MB of values, but has only"),
    (stage_with_a_huge_header, "", "declares more values"),
    (stage_with_a_huge_member, "", "MB of values, but has only"),
]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this cap on memory")
def test_oversized_files_are_refused_within_a_gigabyte(tmp_path):
    expected = {}
    for make, ending, message in CASES:
        path = tmp_path / f"{make.__name__}{ending}"
        make(path)
        expected[path] = message
    done = subprocess.run(
        [sys.executable, "-c", READER, *expected],
        capture_output=True,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Each thread's buffer counts as memory.
    )
    assert done.returncode == 0, done.stderr
    messages = zip(expected.values(), json.loads(done.stdout), strict=True)
    assert [found for wanted, found in messages if wanted not in found] == []


def test_what_we_wrote_opens_however_far_it_is_beyond_the_allowance(tmp_path, monkeypatch):
    monkeypatch.setattr("motorlearn.io.packed.MAX_UNPACKED_BYTES", 0)
    flags = xr.Dataset({"seen": ("row", np.ones(10**6, dtype=bool))})
    names = xr.Dataset(coords={"participant": [f"p{number}" for number in range(10**4)]})
    write_netcdf(tmp_path / "a.nc", "result", flags, people=names)
    root, groups = read_netcdf(tmp_path / "a.nc", "result")
    xr.testing.assert_equal(root, flags)
    xr.testing.assert_equal(groups["people"], names)
