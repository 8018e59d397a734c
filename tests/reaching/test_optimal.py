"""Riccati gains, value iteration and stability, against other solvers and reference values."""

import control
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

import motorlearn as ml
from motorlearn.reaching import metrics, stability
from tests.reaching import reference


def by_axis(x, y):
    return np.kron([x], [[1, 0], [0, 0]]) + np.kron([y], [[0, 0], [0, 1]])


Y = (83.6660026534, 10.0012409204, 0.3304233254)
GAINS = [
    ("null", None, by_axis((54.7722557505, 6.6712585501, 0.2302332033), Y)),
    ("divergent", None, by_axis((426.4826661296, 28.1157052447, 0.7784955882), Y)),
    (
        "divergent",
        10,
        by_axis(
            (430.6630872935, 28.3897625077, 0.7861433590),
            (84.0874965183, 10.0539672497, 0.3323613386),
        ),
    ),
    ("velocity", None, [
        [38.7683987028, 59.1018297351, 13.5691930744, -1.0237361046, 0.4288637345, 0.0493204922],
        [-38.6912297817, 59.2197072093, 4.6979434808, 13.8442912094, 0.0493204922, 0.4363888633],
    ]),
]  # fmt: skip


@pytest.mark.parametrize(("field", "gamma", "expected"), GAINS)
def test_gains_have_the_reference_values(field, gamma, expected):
    gain = ml.ADP(robustness_gain=gamma).problem(field).solve().gain
    assert_allclose(gain, expected, rtol=0, atol=1e-8)


@given(arrays(float, (2, 4), elements=st.floats(-1, 1)), st.floats(0.2, 5))
def test_gains_match_python_control_in_any_linear_field(shares, effort):
    force = shares * [300, 300, 30, 30]
    a = reference.dynamics(force[:, :2], force[:, 2:])
    expected = control.lqr(a, reference.B, reference.Q, np.diag([effort, 1]))[0]
    gain = ml.ADP(effort_cost=(effort, 1)).problem(force).solve().gain
    assert metrics.gain_error(gain, expected) < 1e-8


@pytest.mark.parametrize("gamma", [None, 2])
@pytest.mark.parametrize("field", ["divergent", "velocity"])
def test_value_iteration_reaches_the_riccati_solution(field, gamma):
    problem = ml.ADP(robustness_gain=gamma).problem(field)
    found = problem.iterate(reference.P0, [0.01] * 3000)
    assert metrics.gain_error(found.gain, problem.solve().gain) < 1e-10


def test_value_iteration_says_when_it_diverges():
    with pytest.raises(ml.InputError, match=r"diverged at update.*smaller steps"):
        ml.ADP().problem("divergent").iterate(reference.P0, [0.2] * 100)


@given(arrays(float, (2, 6), elements=st.integers(-1000, 1000)))
def test_gain_norm_is_spectral(gain):
    assert metrics.gain_norm(gain) == pytest.approx(np.linalg.norm(gain, 2))


@pytest.mark.parametrize(
    ("gamma", "certified", "boundary"),
    [
        (10, 0.007568, 1.09238),
        (2, 0.036903, 1.27797),
        (1.5, 0.047490, 1.51799),
        (1.1, None, 2.64553),
        (1.02, None, None),
    ],
)
def test_certificates_and_exact_boundaries(gamma, certified, boundary):
    model = ml.ADP(robustness_gain=gamma)
    arm, problem = model.arm(), model.problem("divergent")
    found = stability.certificate(arm, problem).largest_uncertainty_gain
    assert found == (certified and pytest.approx(certified, rel=1e-4))
    exact = stability.uncertainty_boundary(arm, problem)
    assert exact == (boundary and pytest.approx(boundary, rel=1e-5))


def test_the_papers_example_is_stable_but_not_certified():
    model = ml.ADP(robustness_gain=10)
    arm, problem = model.arm({"uncertainty_gain": 0.1}), model.problem("divergent")
    found = stability.certificate(arm, problem)
    assert found[:2] == pytest.approx((0.00717276, 0.185191), rel=1e-5)
    assert not found.certified
    assert stability.mean_square_growth(arm, problem) < 0
    with pytest.raises(ml.InputError, match="robustness_gain"):
        stability.certificate(arm, ml.ADP().problem("divergent"))


@given(st.floats(1.3, 50), st.floats(0.1, 10))
def test_what_is_certified_is_stable(gamma, time):
    model = ml.ADP(robustness_gain=gamma)
    arm, problem = model.arm({"uncertainty_time": time}), model.problem("divergent")
    edge = stability.certificate(arm, problem).largest_uncertainty_gain
    assert stability.certificate(arm._replace(uncertainty_gain=0.99 * edge), problem).certified
    assert stability.mean_square_growth(arm._replace(uncertainty_gain=edge), problem) < 0


@pytest.mark.parametrize(
    ("field", "margin"), [("null", 0.015379), ("divergent", 0.007180), ("velocity", 0.022981)]
)
def test_optimal_gains_tolerate_the_noise(field, margin):
    found = stability.noise_margin(ml.ADP().arm(), ml.ADP().problem(field))
    assert found == pytest.approx(margin, rel=1e-4)


def test_without_noise_moments_grow_at_twice_the_largest_pole():
    arm = ml.ADP().arm({"noise_along": 0, "noise_across": 0})
    growth = stability.mean_square_growth(arm, ml.ADP().problem("divergent"), reference.K0)
    assert growth == pytest.approx(2 * 5.3078072316)
