"""The checks of a fit to synthetic cursor recordings."""

from types import SimpleNamespace

import pytest

import motorlearn as ml
from motorlearn.bomi.inference.checks import misfit_check

TRUTH = {p.name: p.default for p in ml.HML.parameters} | {"delay": 0.4, "gamma": 0.3}


@pytest.fixture(scope="module")
def runs():
    protocol = ml.protocol("hml", sessions=2, trials=40, trial_duration=3, interface={"joints": 6})
    return ml.simulate("hml", protocol, parameters=TRUTH, runs=3, trajectories=True)


def test_synthetic_people_pass(runs):
    fit = ml.fit(runs, fix=TRUTH)
    assert set(fit.checks.verdict) == {"passes"}
    assert fit.checks.group.nunique() == 3
    assert "Data minus\nmodel" in [panel.get_ylabel() for panel in ml.plot(fit)["learning"].axes]


def test_a_model_that_learns_too_fast_fails_and_says_so_first(runs):
    fixed = {name: value for name, value in TRUTH.items() if name != "mu"} | {"gamma": 3}
    fit = ml.fit(runs, fix=fixed, method="nsga2", generations=1)
    assert fit.finding.startswith("The hml model fails its check")
    assert "fails a check" in ml.simulate("hml", {"sessions": 1}, parameters=fit).cautions[0]
    notes = fit.parameters.set_index("parameter").note
    assert notes["mu"].str.contains("fails").any()
    assert set(notes["gamma"]) == {"fixed"}


def test_a_model_that_hardly_learns_cannot_hide_its_miss_in_its_own_noise(runs):
    fit = ml.fit(runs, fix=TRUTH | {"eta": TRUTH["eta"] / 30})
    assert fit.checks.query("verdict == 'fails'").group.nunique() == 3


@pytest.mark.parametrize(
    ("misfit", "verdicts"), [(0.01, ["passes"]), (20, ["misses"]), (float("nan"), [])]
)
def test_the_searchs_own_test_of_misfit_is_a_row_if_it_was_made(misfit, verdicts):
    fit = SimpleNamespace(participant="ada", estimate=SimpleNamespace(misfit=misfit))
    assert [check.verdict for check in misfit_check(fit)] == verdicts
