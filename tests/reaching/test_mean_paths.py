"""The noise-free models that are fitted, against SciPy and against the full simulator."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import expm, solve_continuous_are

import motorlearn as ml
from motorlearn.reaching.inference.observed import TIMES, Observed, Paths
from motorlearn.reaching.kernels.riccati import optimal_gains
from motorlearn.reaching.path_model import arms_of, costs_of

ADP = ml.ADP().fitted_form()
INTERNAL_MODEL = ml.InternalModel()


def dynamics(mass, viscosity, tau, force):
    """Return A and B, written out from the equations of motion."""
    a = np.zeros((6, 6))
    a[:2, 2:4] = np.eye(2)
    a[2:4, 2:4] = -viscosity / mass * np.eye(2)
    a[2:4, :4] += force / mass
    a[2:4, 4:] = np.eye(2) / mass
    a[4:, 4:] = -np.eye(2) / tau
    return a, np.vstack([np.zeros((4, 2)), np.eye(2) / tau])


def scipys_gain(arm, costs, force):
    a, b = dynamics(*arm, force)
    return b.T @ solve_continuous_are(a, b, np.diag(costs), np.eye(2))


def one_set(model, **changes):
    return {name: np.array([value]) for name, value in model.with_defaults(changes).items()}


def protocol_of(*blocks, **settings):
    return ml.protocol("adp", {"blocks": list(blocks), "distance": 0.1}, **settings)


def gap(gains, others):
    """Return the largest relative distance between two series of gains."""
    norms = [np.linalg.norm(one, axis=(-2, -1)) for one in (gains - others, others)]
    return (norms[0] / norms[1]).max()


@given(st.integers(0, 2**32))
def test_optimal_gains_are_scipys_anywhere_in_the_searched_range(seed):
    rng = np.random.default_rng(seed)
    values = {
        p.name: np.exp(rng.uniform(*np.log(p.range), 1)) for p in ADP.parameters if p.scale == "log"
    }
    force = np.hstack([rng.normal(0, 100, (2, 2)), rng.normal(0, 10, (2, 2))])
    gains = np.empty((1, 1, 2, 6))
    optimal_gains(arms_of(values), costs_of(values), force[None, None], gains)
    assert gap(gains[0, 0], scipys_gain(arms_of(values)[0], costs_of(values)[0], force)) < 1e-5


@pytest.mark.parametrize("latency", [-0.1, -0.0137, 0, 0.0251, 0.06])
@pytest.mark.parametrize("stiffness", [500, 6000])
def test_mean_paths_are_the_matrix_exponentials(latency, stiffness):
    protocol = protocol_of(
        {"field": "curl", "strength": 4, "trials": 2, "channel_every": 2},
        channel_stiffness=stiffness,
    )
    fields, trials = protocol.fields(), np.arange(2)
    unseen = Paths(np.zeros((TIMES, 2)), np.zeros((TIMES, 2)), np.zeros(2))
    person = Observed("p", fields, trials, trials + 1, np.full(2, 0.1), 0.45, unseen)
    values = one_set(ADP, step=0.02)
    gains = ADP.gains(values, fields, trials)
    paths = person.predicted(arms_of(values), gains, np.array([latency], dtype=float))

    for trial, force in enumerate([protocol.forces[0], protocol.channel_force]):
        a, b = dynamics(*arms_of(values)[0], force)
        elapsed = np.maximum(person.times - latency, 0)[:, None, None]
        states = expm((a - b @ gains[0, trial]) * elapsed) @ [0, -0.1, 0, 0, 0, 0]
        lateral = states[:, :4] @ force[0] if trial else states[:, 0]
        assert_allclose(paths.lateral[:, trial], lateral, atol=1e-4 * np.abs(lateral).max())
        assert_allclose(paths.forward[:, trial], states[:, 1] + 0.1, atol=1e-6)


@pytest.mark.parametrize("field", ["lateral", "curl", "divergent"])
def test_noise_free_gains_are_the_full_simulators(field):
    strength = {"strength": 6} if field == "curl" else {}
    protocol = protocol_of(
        {"trials": 5},
        {"field": field, "trials": 40, "channel_every": 7, **strength},
        {"trials": 10},
    )
    simulated = ml.simulate(ADP, protocol, runs=1, trajectories=True).arrays["gain"]
    gains = ADP.gains(one_set(ADP), protocol.fields(), np.arange(55))[0]
    assert gap(gains[0], gains[44]) > 0.05
    assert gap(gains[1:], simulated.to_numpy()[0, 0, :-1]) < 1e-4


@pytest.mark.parametrize("second", [{}, {"field": "curl", "strength": -15}, {"field": "velocity"}])
def test_the_internal_model_plans_for_its_estimate(second):
    protocol = protocol_of(
        {"field": "curl", "trials": 20, "channel_every": 3}, {"trials": 20, **second}
    )
    fields = protocol.fields()
    values = one_set(INTERNAL_MODEL, rate=0.2, retention=0.97)
    estimate, expected = np.zeros((2, 4)), []
    for force, channel in zip(fields.force, fields.channel, strict=True):
        expected.append(scipys_gain(arms_of(values)[0], costs_of(values)[0], estimate))
        estimate = 0.97 * estimate + (0 if channel else 0.2) * (force - estimate)
    assert gap(INTERNAL_MODEL.gains(values, fields, np.arange(40))[0], np.array(expected)) < 1e-3
    changes = {"rate": 0.2, "retention": 0.97}
    simulated = ml.simulate(INTERNAL_MODEL, protocol, parameters=changes, runs=1, trajectories=True)
    assert gap(simulated.arrays["gain"].to_numpy()[0, 0, :-1], np.array(expected[1:])) < 1e-5
