"""The option `level` reaches every interval, and every word about one."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import motorlearn as ml
from motorlearn.api.publish import _drawn

BLOCKS = {"blocks": [{"trials": 10}, {"trials": 40, "perturbation": 30}, {"trials": 20}]}
GAME = {"sessions": 2, "trials": 12, "interface": {"joints": 4}}


class Aimer(ml.CursorModel):
    has_paths = False
    parameters = (ml.Parameter("scatter", 0.3, (0.01, 1), "log"),)

    def move(self, interface, trials, p, noise):
        for trial in trials:
            yield ml.Movement(trial.target + p.scatter * noise.normal(2))


@pytest.fixture(scope="module")
def trials():
    return ml.read(ml.simulate("single-rate", BLOCKS, runs=6, seed=2))


@pytest.fixture(scope="module")
def recording():
    return ml.read(ml.simulate(Aimer(), GAME, trajectories=True))


def words(result):
    captions = [one.caption for one in _drawn(result)]
    return " ".join([result.finding, result.methods, *result.shown.values(), *captions])


def widths(table):
    return (table["upper"] - table["lower"]).dropna().to_numpy()


@pytest.mark.parametrize("options", [{}, {"pool": False}, {"average": "mean"}], ids=str)
def test_a_fit_of_trials_keeps_its_estimates_and_narrows_its_intervals(trials, options):
    usual, half = (ml.fit(trials, "single-rate", level=level, **options) for level in (0.9, 0.5))
    np.testing.assert_allclose(half.parameters["estimate"], usual.parameters["estimate"])
    ratio = np.median(widths(half.parameters) / widths(usual.parameters))
    assert ratio == pytest.approx(stats.norm.ppf(0.75) / stats.norm.ppf(0.95), rel=0.25)
    assert "50%" in words(half)
    assert "90%" not in words(half)


def test_a_comparison_of_trials_has_students_interval(trials):
    result = ml.compare(trials, ["single-rate"], level=0.975)
    scores = result.scores.query("split == 'held_out' and score == 'log_likelihood'")
    people = scores.query("participant != ''").pivot(index="participant", columns="model")["value"]
    row = result.ranking.iloc[-1]
    expected = stats.ttest_rel(people["single-rate"], people[row.model]).confidence_interval(0.975)
    assert (row.lower, row.upper) == pytest.approx(expected)
    assert "97.5%" in words(result)
    assert "90%" not in words(result)


def test_recovery_covers_at_the_level():
    result = ml.recover("single-rate", BLOCKS, participants=10, experiments=2, level=0.5)
    assert 0.35 < result.accuracy["coverage"].mean() < 0.7
    assert "People's 50% intervals" in result.finding


def test_a_pilot_is_read_at_its_own_level(trials):
    from motorlearn.adaptation.inference.pilot import Pilot

    pilot = ml.fit(trials, "single-rate", level=0.99)
    assert Pilot.of(pilot, ml.SingleRate.parameters).level == 0.99


def test_cursor_intervals_are_quantiles_of_the_draws(recording):
    result = ml.fit(recording, Aimer(), level=0.6)
    ends = result.parameters[["lower", "upper"]].to_numpy()[0]
    np.testing.assert_allclose(ends, result.draws.quantile([0.2, 0.8]), rtol=0.03)
    assert "90%" not in words(result)


def test_cursor_comparisons_widen(recording):
    usual, wide = (ml.compare(recording, [Aimer()], level=level) for level in (0.9, 0.99))
    assert widths(wide.ranking).sum() > 1.5 * widths(usual.ranking).sum()
    assert "90%" not in words(wide)


def test_a_sweep_has_students_interval():
    study = {"model": "single-rate", "grid": {"rate": [0.1, 0.2]}, "runs": 9}
    result = ml.sweep(study, level=0.95)
    expected = 2 * stats.t.ppf(0.975, 8) * result.sweep["sd"] / 3
    np.testing.assert_allclose(widths(result.sweep), expected)
    assert "90%" not in words(result)


@pytest.mark.parametrize(
    ("model", "protocol"), [("single-rate", BLOCKS), (Aimer(), GAME)], ids=["trials", "cursor"]
)
def test_a_saved_simulation_draws_its_own_band(model, protocol, tmp_path):
    ml.save(ml.simulate(model, protocol, runs=5, level=0.8), tmp_path / "runs")
    assert "80% of" in words(ml.load(tmp_path / "runs"))


def test_a_percentage_is_refused():
    with pytest.raises(ml.InputError, match=r"`level` must be a number from 0\.5 to 0\.99"):
        ml.fit(pd.DataFrame(ml.simulate("single-rate").data), level=95)
