"""COIN's kernel against the authors' output, SciPy and NumPy."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import motorlearn as ml
from motorlearn.adaptation.coin.kernels.noise import gamma, hashed, noise_tables, retention
from motorlearn.adaptation.coin.runs import filtered, learner_of, noisy_runs, run_keys
from motorlearn.adaptation.coin.schedule import Schedule
from motorlearn.core.compiled import inlined
from motorlearn.core.lane_functions import exp, log, log1p
from motorlearn.core.lanes import WIDTH, full, load, store
from tests.coin.oracles import DEFAULT, E1, ORACLES, scores, with_schedule

RUNS = 200
"""The score allows for the number of runs. benchmarks/coin.py has 1,000."""


@pytest.mark.parametrize("name", ORACLES)
def test_runs_match_the_authors_program(shared, name):
    found = scores(shared, name, RUNS)
    assert {"output", "p_first", "p_second", "contexts"} <= found.keys()
    assert max(found.values()) < 3


def test_the_score_notices_a_wrong_model(shared):
    assert scores(shared, "wide-onset", RUNS, rho=0)["output"] > 3


def test_likelihood_matches_the_authors_program(shared):
    table = with_schedule(shared / "oracles/coin/likelihood-data.csv")
    keys = run_keys(np.random.default_rng(0), 1000)
    responses = table["response"].to_numpy()
    found = filtered(learner_of(DEFAULT | E1), Schedule.of(table, None), responses, keys)
    assert np.nansum(found.log_density) == pytest.approx(46.8, abs=0.7)


@inlined
def _fill(out, noise, x, mean, sd, shape):
    count = len(x)
    for at in range(0, count, WIDTH):
        own = load(x, at)
        store(out, at, exp(-own))
        store(out, count + at, log(own))
        store(out, 2 * count + at, log1p(own))
        store(out, 3 * count + at, retention(noise, hashed(at), full(x, mean), full(x, sd)))
        store(out, 4 * count + at, gamma(noise, hashed(at), full(x, shape), own > 0.0))


@pytest.mark.parametrize(("mean", "sd", "shape"), [(0.8, 0.7, 1), (1.2, 0.02, 3), (-0.1, 1.0, 40)])
def test_lanes_compute_and_draw_as_numpy_and_scipy_do(mean, sd, shape):
    x = np.geomspace(1e-9, 70, 100 * WIDTH, dtype=np.float32)
    out = np.zeros((5, len(x)), np.float32)
    _fill(out, noise_tables(), x, mean, sd, shape)
    np.testing.assert_allclose(out[:3], [np.exp(-x), np.log(x), np.log1p(x)], rtol=1e-5)
    truncated = stats.truncnorm(-mean / sd, (1 - mean) / sd, mean, sd)
    assert stats.kstest(out[3], truncated.cdf).pvalue > 0.001
    assert stats.kstest(out[4], stats.gamma(shape).cdf).pvalue > 0.001


def _allowed(parameter):
    return st.sampled_from([*(parameter.limits or (0, 1)), parameter.default, *parameter.range])


@given(
    st.fixed_dictionaries(
        {parameter.name: _allowed(parameter) for parameter in ml.COIN.parameters}
    ),
    st.lists(st.tuples(st.sampled_from([-1, 0, 1, np.nan]), st.integers(0, 15)), max_size=60),
    st.booleans(),
)
def test_any_allowed_values_give_finite_runs_and_whole_probabilities(values, trials, has_cues):
    perturbations, cues = np.array([(1, 0), *trials], dtype=float).T
    cues = pd.factorize(cues)[0] if has_cues else np.full(len(cues), -1)
    responses, records = noisy_runs(
        learner_of(values), Schedule(1.0, perturbations, cues), range(2), 0
    )
    assert np.isfinite(responses).all()
    np.testing.assert_allclose(records[..., 3:].sum(axis=-1), 1, atol=1e-4)
