"""COIN through the verbs."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import motorlearn as ml
from motorlearn.adaptation.coin import runs, search
from motorlearn.adaptation.coin.estimates import people_of
from motorlearn.core.space import Space
from tests.coin.oracles import E1

SHORT = {
    "blocks": [
        {"trials": 8},
        {"trials": 24, "perturbation": 30},
        {"trials": 4, "perturbation": -30},
        {"trials": 12, "feedback": "clamp"},
    ]
}


def cued(cues, size=30):
    block = {"trials": 80, "perturbation": [size, -size], "columns": {"Cue": cues}}
    return {"blocks": [block]}


@pytest.fixture(scope="module")
def people():
    table = ml.simulate("coin", SHORT, parameters=E1, runs=4).data
    return table.assign(age=np.repeat(["young", "old"], len(table) // 2))


@pytest.fixture
def brief(monkeypatch):
    """Shorten the search, for tests of what is done with its answer."""
    monkeypatch.setattr(search, "FIRST_POINTS", 8)
    monkeypatch.setattr(search, "GENERATIONS", 1)


def test_cues_let_opposite_perturbations_be_learned():
    def late_error(model, protocol):
        values = E1 | {"alpha_e": 0.5, "alpha": 1e5}
        error = ml.simulate(model, protocol, parameters=values, runs=20).error
        return float(abs(error.isel(trial=slice(60, None))).mean())

    with_cues = late_error("coin", cued(["red", "blue"]))
    assert with_cues < 0.5 * late_error(ml.COIN(cue=""), cued(["red", "blue"]))
    assert late_error("coin", cued([7, 2], size=3)) == pytest.approx(with_cues / 10)


def test_a_simulation_is_saved_drawn_and_read(tmp_path):
    result = ml.simulate("coin", cued(["a", "b"]), runs=2, trajectories=True)
    ml.save(result, tmp_path / "runs")
    assert ml.load(tmp_path / "runs").context_probability.shape == (1, 2, 80, 10)
    assert not ml.read(tmp_path / "runs/data.csv").questions([ml.COIN()])


def test_a_person_is_fitted_within_the_budget(people, monkeypatch):
    counts = []
    run = runs._run
    monkeypatch.setattr(runs, "_run", lambda *given: counts.append(len(given[2])) or run(*given))
    person = people[people["participant"] == "run 1"]
    fit = ml.fit(person, "coin", workers=1)
    assert sum(counts) <= 2 * 4000
    truth = ml.fit(person, "coin", fix=E1 | {"bias": 0})
    assert fit.seeds["log_likelihood"].max() > truth.seeds["log_likelihood"].max() - 2
    rows = fit.parameters.set_index("parameter")
    assert rows.loc["sigma_m", "in_data_units"] == pytest.approx(30 * E1["sigma_m"], rel=0.4)
    assert rows["lower"].isna().all()
    assert "no intervals" in fit.finding
    assert rows.loc[["sigma_a", "mu_a"], "note"].str.contains("not determined").all()


def test_workers_change_nothing(people, brief):
    alone = ml.fit(people, "coin", by="age", workers=1)
    with ThreadPoolExecutor(2) as executor:
        for options in ({"workers": 2}, {"executor": executor}):
            pd.testing.assert_frame_equal(
                ml.fit(people, "coin", by="age", **options).seeds, alone.seeds
            )
    assert set(alone.summary["group"]) == {"young", "old"}
    assert "seeds" in ml.plot(alone)


def test_a_group_curve_is_fitted_and_a_wrong_one_fails(people, brief):
    fit = ml.fit(people, "coin", average="mean")
    assert fit.seeds["rms_error"].max() < 0.5 * people["response"].std()
    wrong = ml.fit(people, "coin", average="mean", fix={"bias": -1})
    assert "fails its check" in wrong.finding


def test_compare_and_recover_take_it_when_it_is_named(people, brief):
    person = people[people["participant"] == "run 1"]
    ranking = ml.compare(person, ["coin", "single-rate"]).ranking.set_index("model")
    assert ranking.loc["coin", "held_out"] > ranking["held_out"].iloc[2:].max()
    recovery = ml.recover(["coin", "single-rate"], SHORT, participants=1)
    assert set(recovery.confusion["true model"]) == {"coin", "single-rate"}
    assert recovery.accuracy["median_error"].notna().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formula": "rho ~ age"}, "leave out `formula`"),
        ({"pool": True}, "leave out `pool`"),
        ({"method": "least-squares"}, "Leave out `method`"),
        ({"bound": {"sigma_b": (0.01, 0.1)}}, "fit_shifts"),
        ({"fix": {"sigma_m": 3}}, "from 0.0001 to 2"),
    ],
)
def test_what_a_fit_does_not_offer_is_refused(people, options, message):
    with pytest.raises(ml.InputError, match=message):
        ml.fit(people, "coin", **options)


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"perturbation": 5, "feedback": "clamp"}, "only clamps at zero"),
        ({}, "needs a perturbed trial"),
        ({"perturbation": 1, "columns": {"cue": ["a", ""]}}, "every trial has a cue"),
        ({"perturbation": 1, "columns": {"cue": list(range(17))}}, "at most 16"),
    ],
)
def test_schedules_that_it_cannot_take_are_refused(block, message):
    with pytest.raises(ml.InputError, match=message):
        ml.simulate("coin", {"blocks": [{"trials": 20, **block}]})


def test_other_models_never_import_it():
    code = (
        "import sys, motorlearn as ml; ml.simulate('two-rate');"
        "from motorlearn.adaptation import compare, draw_fit, fit, recover;"
        "assert not [name for name in sys.modules if '.coin' in name]"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_learned_switches_between_cues_are_not_taken_for_noise():
    values = {"sigma_m": 0.05, "sigma_q": 0.05, "sigma_d": 0.01}
    data = ml.read(ml.simulate("coin", cued(["red", "blue"]), parameters=values, runs=1))
    space = Space.of(ml.COIN.parameters)
    [person] = people_of(data, ml.COIN(), space, np.zeros(len(data.table), dtype=bool))
    assert 0.03 < person.series[0].motor_noise < 0.12


def test_sizes_in_degrees_are_refused():
    with pytest.raises(ml.InputError, match="means 45 in the data's unit"):
        ml.fit(ml.simulate("coin", SHORT, runs=1), "coin", fix={"sigma_m": 1.5})
    with pytest.raises(ml.InputError, match="bias is a share"):
        ml.recover(["coin", "single-rate"], SHORT, typical={"bias": 0.3})
