"""Result files."""

import codecs
import pickle
from hashlib import sha256

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import motorlearn as ml
from motorlearn.io.cells import unguard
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


@pytest.mark.parametrize(("name", "has_mark"), [("Zoë", True), ("田中", True), ("Zoe", False)])
def test_excel_is_told_of_utf_8_where_that_matters(tmp_path, name, has_mark):
    table = ml.simulate("single-rate").data.assign(participant=name)
    write_csv(table, tmp_path / "cells.csv")
    write_csv(pd.DataFrame({name: [1]}), tmp_path / "header.csv")
    for file in tmp_path.iterdir():
        assert file.read_bytes().startswith(codecs.BOM_UTF8) == has_mark
    assert list(ml.read(tmp_path / "cells.csv").participants) == [name]


def test_the_record_has_the_reading_options_and_no_folder_names(tmp_path):
    table, schedule = ml.simulate("two-rate").data, tmp_path / "schedule.csv"
    table[["trial", "perturbation", "feedback"]].to_csv(schedule, index=False)
    table[["trial", "response"]].to_csv(tmp_path / "ann.csv", index=False)
    record = ml.inspect(ml.read(tmp_path / "ann.csv", schedule=str(schedule))).record
    assert record["settings"]["reading"] == {"schedule": "schedule.csv"}
    assert record["inputs"]["ann.csv"] == sha256((tmp_path / "ann.csv").read_bytes()).hexdigest()
