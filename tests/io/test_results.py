"""Result files and folders."""

import pickle
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import motorlearn as ml
from motorlearn.io.cells import unguard
from motorlearn.io.folder import check_destination, new_folder
from motorlearn.io.results import write_csv, write_result

TEXT = st.text(st.characters(exclude_categories=["Cs"]), max_size=6)


@settings(max_examples=10)
@given(names=st.lists(TEXT, min_size=2, max_size=2), column=TEXT)
def test_a_result_comes_back_whole(tmp_path_factory, names, column):
    table = pd.DataFrame({f"{column}/": names, "flag": [True, False], "value": [np.nan, 1e-300]})
    arrays = xr.Dataset({"wait": ("trial", [1.0, 2.0], {"units": "seconds"})}, {"trial": [1, 2]})
    result = ml.Result("sweep", *names, {"t": table}, arrays, {"t": "T"}, tuple(names), data=table)
    path = tmp_path_factory.mktemp("result") / "result.nc"
    write_result(result, path)
    for back in (ml.load(path), pickle.loads(pickle.dumps(result))):
        assert repr(back) == repr(result)
        pd.testing.assert_frame_equal(back.t, table)
        pd.testing.assert_frame_equal(back.data, table)
        xr.testing.assert_identical(back.arrays, arrays)


def test_a_result_is_not_changed_through_its_attributes():
    result = ml.simulate("hml", {"sessions": 1, "trials": 2})
    summary = result.summary
    summary.loc[0, "diverged"] = 9
    assert result.summary.loc[0, "diverged"] == 0
    with pytest.raises(ValueError, match="is a view"):
        result.reaching_error[0, 0, 0] = 1


def test_text_never_becomes_a_formula(tmp_path):
    names = ["=1+1", "+a", "-b", "@c", "'=d", "plain"]
    write_csv(pd.DataFrame({"=name": names, "value": -1.5}), tmp_path / "t.csv")
    saved = pd.read_csv(tmp_path / "t.csv")
    assert [text[0] for text in saved["'=name"]] == [*"'''''p"]
    assert [unguard(text) for text in saved["'=name"]] == names
    assert (saved["value"] == -1.5).all()


def fill(folder, text, overwrite=False):
    with new_folder(folder, overwrite) as draft:
        (draft / "result.nc").write_text(text)
        (draft / f"{text}.csv").write_text(text)


def test_overwriting_replaces_our_files_and_keeps_the_users(tmp_path):
    fill(tmp_path / "out", "old")
    (tmp_path / "out" / "notes.txt").write_text("mine")
    with pytest.raises(ml.InputError, match="overwrite=True"):
        fill(tmp_path / "out", "new")
    fill(tmp_path / "out", "new", overwrite=True)
    kept = {path.name: path.read_text() for path in (tmp_path / "out").glob("[!.]*")}
    assert kept == {"result.nc": "new", "new.csv": "new", "notes.txt": "mine"}


def test_an_interrupted_save_leaves_things_as_they_were(tmp_path):
    fill(tmp_path / "out", "old")
    for name in ("out", "fresh"):
        with pytest.raises(KeyboardInterrupt), new_folder(tmp_path / name, overwrite=True):
            raise KeyboardInterrupt
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert (tmp_path / "out" / "result.nc").read_text() == "old"


def test_other_folders_and_inputs_are_never_overwritten(tmp_path):
    fill(tmp_path / "out", "data")
    with pytest.raises(ml.InputError, match="no earlier result"):
        check_destination(tmp_path, overwrite=True)
    with pytest.raises(ml.InputError, match="would be lost"):
        check_destination(tmp_path / "out", True, [tmp_path / "out" / "data.csv"])
    with pytest.raises(ml.InputError, match="cannot write there"):
        check_destination(tmp_path / "out" / "data.csv" / "inside", overwrite=False)


def test_the_current_folder_is_filled_in_place_and_never_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(Path(), "old")
    assert sorted(path.name for path in Path().glob("[!.]*")) == ["old.csv", "result.nc"]
    with pytest.raises(ml.InputError, match="cannot be replaced"):
        fill(Path(), "new", overwrite=True)


def test_the_record_has_the_reading_options_and_no_folder_names(tmp_path):
    table, schedule = ml.simulate("two-rate").data, tmp_path / "schedule.csv"
    table[["trial", "perturbation", "feedback"]].to_csv(schedule, index=False)
    table[["trial", "response"]].to_csv(tmp_path / "ann.csv", index=False)
    record = ml.inspect(ml.read(tmp_path / "ann.csv", schedule=str(schedule))).record
    assert record["settings"]["reading"] == {"schedule": "schedule.csv"}
    assert record["inputs"]["ann.csv"] == sha256((tmp_path / "ann.csv").read_bytes()).hexdigest()
