"""A synthetic recording in the layout of Kamboj et al., as MATLAB's `save -v7.3` lays it out."""

import sys

import h5py
import numpy as np
import pytest

import motorlearn as ml

HEADER = b"MATLAB 7.3 MAT-file, HDF5 schema 1.00 .".ljust(124) + b"\0\2IM"
TIME = np.arange(40) / 20
ENDS = np.array([[1.0, 2], [3, 1], [0, 4]])
REACHES = [
    {"time": TIME, "x": np.outer(end, TIME / 2), "startPt": np.zeros(2), "endPt": end}
    for end in ENDS
]
EMPTY = np.zeros((0, 0))


def write(group, name, value):
    """Write a dict as a struct, a list of lists as a cell array, and an array as doubles."""
    if isinstance(value, dict):
        node, kind = group.create_group(name), "struct"
        fields = np.empty(len(value), h5py.vlen_dtype("S1"))
        for number, (field, inner) in enumerate(value.items()):
            fields[number] = np.array(list(field), "S1")
            write(node, field, inner)
        node.attrs["MATLAB_fields"] = fields
    elif isinstance(value, list):
        node, kind = write_references(group, name, value), "cell"
    elif value.size:
        node, kind = group.create_dataset(name, data=np.atleast_2d(value).T), "double"
    else:
        node, kind = group.create_dataset(name, data=np.uint64(value.shape)), "double"
        node.attrs["MATLAB_empty"] = np.uint8(1)
    node.attrs["MATLAB_class"] = np.bytes_(kind)
    return node


def write_references(group, name, rows):
    store = group.file.require_group("#refs#")
    references = [[write(store, f"n{len(store)}", cell).ref for cell in row] for row in rows]
    return group.create_dataset(name, data=np.array(references, dtype=h5py.ref_dtype).T)


def add_recording(path, trials_as):
    """Add two sessions, of which the second is a trial short."""
    with h5py.File(path, "a") as file:
        saved = write(file, "data_save", {"C": np.eye(2, 3), "Phi": np.eye(3), "data_all": EMPTY})
        del saved["data_all"]
        if trials_as == "cells":
            write(saved, "data_all", [REACHES[:2], [REACHES[2], EMPTY]])
            return
        structs = saved.create_group("data_all")
        structs.attrs["MATLAB_class"] = np.bytes_("struct")
        for field in REACHES[0]:
            first, second, third = (reach[field] for reach in REACHES)
            write_references(structs, field, [[first, second], [third, EMPTY]])


def assert_is_the_recording(path):
    [person] = ml.read(path).people
    np.testing.assert_array_equal(person.session, [1, 1, 2])
    np.testing.assert_array_equal(person.target, ENDS)
    np.testing.assert_array_equal(person.cursor, np.hstack([one["x"] for one in REACHES]).T)
    np.testing.assert_array_equal(person.interface.cursor_map, np.eye(2, 3))


@pytest.mark.parametrize("trials_as", ["cells", "a struct array"])
def test_it_is_read_without_mat_io(tmp_path, monkeypatch, trials_as):
    monkeypatch.setitem(sys.modules, "matio", None)
    path = tmp_path / "eve.mat"
    h5py.File(path, "w", userblock_size=512).close()
    with path.open("r+b") as file:
        file.write(HEADER)
    add_recording(path, trials_as)
    assert_is_the_recording(path)


@pytest.mark.parametrize("has_mat_io", [True, False])
@pytest.mark.parametrize("trials_as", ["cells", "a struct array"])
def test_it_is_read_beside_an_object(tmp_path, monkeypatch, trials_as, has_mat_io):
    """A string is an object, and a file that has one is left to mat-io if that is installed."""
    matio = pytest.importorskip("matio", reason="only mat-io writes MATLAB's objects")
    path = tmp_path / "eve.mat"
    name = np.array([["eve"]], dtype=np.dtypes.StringDType())
    matio.save_to_mat(path, {"name": name}, version="v7.3")
    add_recording(path, trials_as)
    if not has_mat_io:
        monkeypatch.setitem(sys.modules, "matio", None)
    assert_is_the_recording(path)
