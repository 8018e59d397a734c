"""Whatever a command or a verb is given, only our own plain error may come out."""

import contextlib
import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import motorlearn as ml
from motorlearn.cli import main

ODD = [
    None,
    True,
    -1,
    0,
    2,
    2.5,
    10**30,
    np.nan,
    "",
    "x",
    "1:2",
    [],
    [1, "a"],
    {},
    {"a": 1},
    {1: 2},
]
TEXT = st.text("ak_p=:,.[]{}\"'-+e019 ", max_size=12) | st.sampled_from(
    ["k_p=1e999", "k_p=[[1]]", "k_p=1979-05-27", "dt=0", "synergies=true", "rate={a=1}", "="]
)
TINY = {
    "hml": {"sessions": 1, "trials": 2, "time_limit": 1},
    "two-rate": {"blocks": [{"trials": 9}]},
}
TINY["adp"] = {"blocks": [{"trials": 1}]}


@pytest.mark.parametrize("name", TINY)
def test_simulate(name):
    keys = ["model", "protocol", "parameters", "runs", "seed", "workers", "trajectories", "x"]
    for key, value in product(keys, ODD):
        with contextlib.suppress(ml.InputError):
            result = ml.simulate(**{"model": name, "protocol": TINY[name], key: value})
            assert result.arrays.sizes["run"] >= 1


def test_fit():
    data = ml.read(ml.simulate("single-rate"))
    for key, value in product(
        ["data", "model", "fix", "bound", "seed", "workers", "executor"], ODD
    ):
        with contextlib.suppress(ml.InputError):
            fit = ml.fit(**{"data": data, "model": "single-rate", key: value})
            assert np.isfinite(fit.parameters["estimate"]).all()


@pytest.mark.parametrize(
    "verb",
    ["read", "inspect", "load", "plot", "model", "sweep", "calibrate", "recover", "reproduce"],
)
def test_other_verbs(verb):
    for value in ODD:
        with pytest.raises(ml.InputError):
            getattr(ml, verb)(value)


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(flag=st.sampled_from(["--fix", "--bound", "--set", "--model", "--method"]), text=TEXT)
def test_options_of_fit(flag, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ml.simulate("two-rate").data.to_csv("data.csv", index=False)
    # The last option is wrong in any case, so that no fit has to run.
    monkeypatch.setattr(sys, "argv", ["motorlearn", "fit", "data.csv", f"{flag}={text}", "--by=no"])
    with pytest.raises(SystemExit, match="2"):
        main()
