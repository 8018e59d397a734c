"""Scores, baselines and stability, against mathematics and independent values."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import norm

import motorlearn as ml
from motorlearn.bomi.baselines.curves import exponential
from motorlearn.bomi.baselines.scoring import baseline_scores
from motorlearn.bomi.metrics import Observed, smoothed
from motorlearn.bomi.scores import crps, members_crps
from motorlearn.bomi.stability import growth_rate, learnability, longest_time_step
from motorlearn.core.lanes import WIDTH


@pytest.mark.parametrize("y", [0.0, 1.5])
def test_crps_of_normal_runs_has_its_closed_form(y):
    runs = np.random.default_rng(0).standard_normal((20_000, WIDTH), np.float32)
    terms, count = crps(np.r_[np.nan, np.full(19_999, y)], runs)
    exact = y * (2 * norm.cdf(y) - 1) + 2 * norm.pdf(y) - 1 / np.sqrt(np.pi)
    assert terms.sum() / count.sum() / WIDTH == pytest.approx(exact, abs=0.003)


def test_baselines_on_the_real_recording(subject):
    observed = Observed.of(subject.people[0])
    fitted = observed.fitted_trials(0)
    line = baseline_scores(observed, fitted, subject.interface)["minimum-jerk"]["path_error"]
    assert line.over(fitted).value == pytest.approx(0.520, abs=1e-3)
    assert exponential(smoothed(observed.reaching_error))[1:] == pytest.approx(
        (0.00844, 0.504), rel=1e-3
    )


@pytest.mark.parametrize(
    ("baseline", "expected"),
    [
        ("minimum-jerk", [0.358, 0.088, 0.195, 0.046]),
        ("bowed line", [0.317, 0.083, 0.200, 0.044]),
        ("template", [0.325, 0.077, 0.174, 0.040]),
        ("exponential", [0.243, 0.046]),
    ],
)
def test_held_out_baselines_agree_with_an_independent_prototype(subject, baseline, expected):
    observed = Observed.of(subject.people[0])
    fitted = observed.fitted_trials(2)
    scores = baseline_scores(observed, fitted, subject.interface)[baseline].values()
    assert [score.over(~fitted).value for score in scores] == pytest.approx(expected, rel=0.03)


def test_no_baseline_sees_the_trial_that_it_predicts(subject):
    observed = Observed.of(subject.people[0]).first(240)
    fitted = np.arange(240) < 180
    moved = observed.path + 1.0 * ~fitted[:, None, None]
    one, other = (
        baseline_scores(own, fitted, subject.interface)
        for own in (observed, replace(observed, path=moved))
    )
    for name in ("minimum-jerk", "bowed line", "template"):
        assert_allclose(one[name]["crps_path"].total[:180], other[name]["crps_path"].total[:180])
        assert other[name]["crps_path"].over(~fitted).value > 0.7
    # Were a fitted trial among its own members, one with a wild path would predict itself in part.
    wild = observed.path + 100.0 * (np.arange(240) == 100)[:, None, None]
    errors = baseline_scores(replace(observed, path=wild), fitted, subject.interface)["template"]
    assert errors["path_error"].over(np.arange(240) == 100).value > 139


def test_gaps_do_not_weaken_the_baselines(subject):
    observed = Observed.of(subject.people[0])
    fitted = observed.fitted_trials(2)
    gapped = observed.path.copy()
    gapped[:360:3, 13:23] = gapped[:360:7, :7] = np.nan
    whole, holed = (
        baseline_scores(replace(observed, path=path), fitted, subject.interface)
        for path in (observed.path, gapped)
    )
    for name in ("minimum-jerk", "bowed line", "template"):
        for score in ("path_error", "crps_path", "crps_reaching_error"):
            expected = whole[name][score].over(~fitted).value
            assert holed[name][score].over(~fitted).value == pytest.approx(expected, rel=0.1)


def test_lines_predict_no_measure_that_lies_outside_the_window(subject):
    observed = Observed.of(subject.people[0], (0.3, 1.0))
    scores = baseline_scores(observed, observed.fitted_trials(2), subject.interface)
    assert list(scores["bowed line"]) == ["path_error", "crps_path"]


def test_the_template_is_left_out_where_reaches_do_not_repeat():
    targets = np.random.default_rng(0).uniform(0, 5, (30, 2)).tolist()
    protocol = {"targets": targets, "sessions": 1, "trial_duration": 3}
    [person] = ml.read(ml.simulate("hml", protocol, trajectories=True)).people
    scores = baseline_scores(Observed.of(person), np.arange(60) < 45, person.interface)
    assert list(scores) == ["minimum-jerk", "bowed line", "exponential", "constant"]


@given(st.lists(st.floats(-9, 9), min_size=2, max_size=12), st.floats(-9, 9), st.integers(0, 3))
def test_the_crps_of_members_is_its_definition(members, y, missing):
    x = np.array(members)
    exact = np.abs(x - y).mean() - np.abs(x[:, None] - x).sum() / (2 * len(x) * (len(x) - 1))
    padded = np.r_[np.full(missing, np.nan), x]
    assert members_crps(np.array([y]), padded[None]) == pytest.approx(exact, abs=1e-9)


def test_stability_of_the_real_interface(subject):
    learner = learnability(subject.interface)
    assert_allclose(learner.radius, [0.486, 0.610], atol=1e-3)
    assert_allclose(learner.nearest, [0.742, 1.133], atol=1e-3)
    assert learner.growth_rate == pytest.approx(-0.77, abs=0.005)
    assert not learner.within_theorem


def test_rows_within_the_theorems_radius_can_still_be_unstable():
    c = np.array([[2, 0.1], [2, -0.1]])
    assert growth_rate(c, c[::-1], 3.17415, 2.45812, 1.30978) == pytest.approx(0.011, abs=5e-4)


@pytest.mark.parametrize(("share", "diverges"), [(0.97, False), (1.03, True)])
def test_the_longest_time_step_is_where_simulations_diverge(share, diverges):
    interface = ml.Interface.synthetic(5, 2)
    dt = share * longest_time_step(interface.cursor_map, interface.cursor_map, 10, 2.5, 1.3)
    protocol = {"interface": interface, "sessions": 1, "trials": 2, "trial_duration": 20}
    values = {"eta": 10, "mu": 2.5, "k_p": 1.3}
    runs = ml.simulate(ml.HML(dt=dt, initial_weights=1.0), protocol, parameters=values)
    assert runs.diverged.item() == diverges
