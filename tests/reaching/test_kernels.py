"""The compiled parts, against plain NumPy and SciPy."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import motorlearn as ml
from motorlearn.reaching.kernels import learner, regression
from motorlearn.reaching.kernels.noise import fill_normal
from motorlearn.reaching.kernels.regression import PHI, PSI
from motorlearn.reaching.metrics import gain_error
from motorlearn.reaching.runs import noise_key
from tests.reaching import reference

COST = np.concatenate([reference.Q.diagonal(), reference.R.diagonal()])


def normals(key, run, draw, count=1000):
    pair = np.empty((2, count))
    fill_normal(key, run, draw, *pair)
    return pair.T


def trace_of(a, seed, gain=reference.K0):
    noise = np.random.default_rng(seed).standard_normal((1000, 2))
    states, inputs = reference.reach(a, gain, noise, 0.3)
    return np.hstack([states, np.vstack([inputs, [0, 0]])])


def fitted(table):
    factor, solution = regression.new_table(36), regression.new_table(36)
    for part in np.array_split(table, 2):
        regression.absorb(factor, part)
    return regression.solve(factor, solution), solution[:, PHI:]


def test_noise_is_box_muller_on_split_mix():
    def mix(state, position):
        z = (state + (position + 1) * 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    assert mix(0, 0) == 0xE220A8397B1DCDAF  # SplitMix64's first output from a seed of zero.
    start = mix(mix(7, 3), 5)
    u, v = (np.array([divmod(mix(start, n), 2**32) for n in range(1000)]).T + 0.5) / 2**32
    expected = np.sqrt(-2 * np.log(u)) * np.exp(2j * np.pi * (v - 0.5))
    assert_allclose(normals(7, 3, 5) @ [1, 1j], expected, atol=1e-9)


def test_noise_is_normal_and_independent_across_keys_runs_draws_and_steps():
    count = 200_000
    columns = np.hstack([normals(*place, count) for place in np.ndindex(2, 2, 2)])
    assert stats.kstest(columns.ravel(), "norm").pvalue > 0.01
    assert (
        stats.binomtest((abs(columns) > 4).sum(), columns.size, 2 * stats.norm.sf(4)).pvalue > 0.01
    )
    lagged = np.hstack([columns[1:], columns[:-1]])
    assert abs(np.corrcoef(lagged.T) - np.eye(32)).max() < 4.5 / np.sqrt(count)


@pytest.mark.parametrize(("gamma0", "time"), [(0, 1), (0.8, 2)])
def test_a_reach_follows_the_equations(gamma0, time):
    values = {"uncertainty_gain": gamma0, "uncertainty_time": time}
    result = ml.simulate("adp", "velocity", parameters=values, runs=2, seed=3, trajectories=True)
    noise = np.hstack([normals(noise_key(3), 1, draw) for draw in (0, 1)])
    states, _ = reference.reach(reference.VELOCITY, reference.K0, noise, 0.3, gamma0, time)
    first = result.arrays.isel(parameter_set=0, kept_set=0, run=1, kept_run=1, trial=0)
    assert_allclose(first.path.dropna("time"), states[::5], rtol=1e-6, atol=1e-9)
    assert first.duration == pytest.approx(0.001 * (len(states) - 1))
    assert first.signed_deviation == pytest.approx(max(states[:, 0], key=abs))
    assert_allclose([first.endpoint_x, first.endpoint_y], states[-1, :2], atol=1e-12)


def test_a_run_matches_the_plain_loop():
    result = ml.simulate("adp", {"blocks": [{"field": "divergent", "trials": 8}]}, seed=2)
    noises = [normals(noise_key(2), 0, 2 * trial) for trial in range(8)]
    expected = reference.run(reference.DIVERGENT, noises, 0.03)
    assert gain_error(result.final_gain[0, 0].values, expected) < 1e-7


@pytest.mark.parametrize("interval", [1, 5, 7])
def test_the_regression_recovers_the_advantage_matrix(interval):
    trace, table = trace_of(reference.VELOCITY, interval), regression.new_table(1000)
    table = table[: regression.fill_rows(trace, reference.H, interval, COST, table)]
    psi, phi = reference.features(trace[:, :6], trace[:-1, 6:], interval)
    assert_allclose(table[:, PSI:], np.hstack([psi, phi]), rtol=1e-7, atol=1e-14)
    a, b, p = reference.VELOCITY, reference.B, reference.P0
    expected = np.block([[p @ a + a.T @ p + reference.Q, p @ b], [b.T @ p, reference.R]])
    found = reference.advantage(fitted(table)[1], p)
    assert np.linalg.norm(found - expected) < 1e-6 * np.linalg.norm(expected)


@given(st.integers(40, 400), st.integers(0, 99))
def test_least_squares_match_lapack_however_the_columns_are_scaled(rows, seed):
    rng, table = np.random.default_rng(seed), regression.new_table(rows)
    psi, phi = rng.standard_normal((rows, 36)), rng.standard_normal((rows, 22))
    scales = 10 ** rng.uniform(-10, 3, 36)
    table[:, PSI:] = np.hstack([psi * scales, phi])
    condition, fit = fitted(table)
    assert_allclose(fit * scales[:, None], np.linalg.lstsq(psi, phi)[0], atol=1e-10)
    triangle = np.linalg.qr(psi / np.linalg.norm(psi, axis=0), mode="r")
    assert condition == pytest.approx(np.linalg.cond(triangle, "fro"))


@pytest.mark.parametrize("multiple", [0, 3])
def test_a_zero_or_dependent_column_fails_the_gate(multiple):
    table = regression.new_table(100)
    table[:, PSI:] = np.random.default_rng(0).standard_normal((100, 58))
    table[:, PSI + 30] = multiple * table[:, PSI + 2]
    assert not fitted(table)[0] < regression.MAX_CONDITION


def test_the_learner_needs_only_traces_even_of_a_plant_that_no_arm_has():
    a = reference.NULL + np.random.default_rng(0).uniform(-0.05, 0.05, (6, 6))
    state = learner.new_learner(COST, reference.P0, np.ascontiguousarray(reference.K0), 200)
    rule = ml.ADP(updates="interval").rule()
    for trial in range(4):
        assert learner.learn(state, rule, reference.H, trace_of(a, trial)) == (True, True)
    optimum = ml.ADP().problem()._replace(a=a).solve().gain
    assert gain_error(reference.K0, optimum) > 0.02
    assert gain_error(state.gains[learner.NET], optimum) < 1e-6


@pytest.mark.parametrize("sees", ["everything", "the command", "noisy states"])
def test_the_learner_needs_the_realised_input_and_exact_sensing(sees):
    state = learner.new_learner(COST, reference.P0, np.ascontiguousarray(reference.K0), 200)
    gain, rng = state.gains[learner.NET], np.random.default_rng(0)
    for trial in range(30):
        trace = trace_of(reference.DIVERGENT, trial, gain)
        if sees == "the command":
            trace[:, 6:] = -trace[:, :6] @ gain.T
        if sees == "noisy states":
            trace[:, :6] += 1e-6 * rng.standard_normal((len(trace), 6))
        if not learner.learn(state, ml.ADP().rule(), reference.H, trace)[1]:
            break
    error = gain_error(gain, ml.ADP().problem("divergent").solve().gain)
    assert (error < 0.02) == (sees == "everything")


def test_the_learner_imports_nothing_that_knows_the_plant():
    code = "import sys, motorlearn.reaching.kernels.learner; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    ours = {name.rpartition(".")[2] for name in loaded if name.startswith("motorlearn.reaching.")}
    assert ours == {"kernels", "learner", "regression"}
