"""What is done with a model's equations on each trial: run free, filter, or simulate."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from motorlearn.adaptation.compiler.derivatives import jacobian, slopes
from motorlearn.adaptation.compiler.equations import ERROR, RESPONSE, Equations
from motorlearn.adaptation.compiler.expressions import (
    Expression,
    apply,
    expression,
    substitute,
    variable,
    where,
)
from motorlearn.adaptation.compiler.loops import LANES, Loop

_RECORDED = variable("recorded response")
_SEEN = _RECORDED == _RECORDED  # NaN is not equal to itself.
_cached = lru_cache(maxsize=64)


class _Step(NamedTuple):
    """A prediction with its variance, and each carried variable's first and next value."""

    mean: Expression
    variance: Expression
    carried: dict[str, tuple[Any, Any]]


def _running(equations: Equations, y: Expression) -> dict[str, tuple[Any, Any]]:
    following = substitute(equations.following, {RESPONSE: y})
    return dict(zip(equations.carried, zip(equations.first, following, strict=True), strict=True))


def _free(equations: Equations) -> _Step:
    """The noise-free curve: errors come from the model's own responses."""
    mean = equations.response + equations.noise[0]
    return _Step(mean, expression(1), _running(equations, mean))


def _filtered(equations: Equations) -> _Step:
    """An extended Kalman filter, which is exact where the equations are linear in the states."""
    names, (bias, motor_noise, state_noise) = equations.states, equations.noise
    n, R = len(names), motor_noise**2
    x = np.array([variable(name) for name in names], dtype=object)
    cells = [variable(f"covariance {min(i, j)} {max(i, j)}") for i, j in np.ndindex(n, n)]
    P = np.array(cells, dtype=object).reshape(n, n)

    mean, [H] = equations.response + bias, jacobian([equations.response], names)
    PH = P @ H
    variance = R + sum(H * PH)
    K = PH * where(_SEEN, 1 / variance, 0)
    x, P = x + K * where(_SEEN, _RECORDED - mean, 0), P - np.outer(K, PH)

    at = {RESPONSE: where(_SEEN, _RECORDED, mean), **dict(zip(names, x, strict=True))}
    derivatives = jacobian(equations.following[:n], [*names, RESPONSE])
    J = np.array(substitute(list(derivatives.flat), at), dtype=object).reshape(n, n + 1)
    # A missing response still drove learning: its uncertainty passes through the closed loop.
    G = np.array([where(_SEEN, 0, slope) for slope in J[:, n]], dtype=object)
    A = J[:, :n] + np.outer(G, H)
    P = A @ P @ A.T + np.outer(G, G) * R + np.eye(n) * state_noise**2

    following = zip(equations.first, substitute(equations.following, at), strict=True)
    carried: dict[str, tuple[Any, Any]] = dict(zip(equations.carried, following, strict=True))
    carried |= {f"covariance {i} {j}": (0, P[i, j]) for i in range(n) for j in range(i, n)}
    return _Step(mean, variance, carried)


def _inputs(equations: Equations) -> list[str]:
    return [f"trial.{name}" for name in equations.columns]


def _constants(equations: Equations) -> list[str]:
    return [f"p.{name}" for name in equations.named("p")]


@_cached
def cost_loop(equations: Equations, *, filtered: bool, with_slopes: bool) -> Loop:
    """Compile minus the log likelihood, or half the squared error of the noise-free curve.

    The table holds the equations' columns and then the response. The totals are the cost and,
    `with_slopes`, its gradient and the upper triangle of the Fisher information.
    """
    mean, variance, carried = (_filtered if filtered else _free)(equations)
    residual, weight = where(_SEEN, _RECORDED - mean, 0), where(_SEEN, 1 / variance, 0)
    sums = [0.5 * (residual * residual * weight)]
    constants = _constants(equations)
    if with_slopes:
        steps = dict(carried)
        first = [expression(start) for start, _ in steps.values()]
        following = [expression(step) for _, step in steps.values()]
        by_mean, by_variance = [], []
        for constant in constants:
            rates = {name: variable(f"d {name} / d {constant}") for name in steps}
            d_mean, d_variance, *d_next = slopes(
                [mean, variance, *following], rates | {constant: 1}
            )
            pairs = zip(slopes(first, {constant: 1}), d_next, strict=True)
            carried |= dict(zip((rate.value for rate in rates.values()), pairs, strict=True))
            by_mean.append(d_mean)
            by_variance.append(d_variance * weight)
        surprise = 0.5 * (1 - residual * residual * weight)
        sums += [
            v * surprise - m * (residual * weight)
            for m, v in zip(by_mean, by_variance, strict=True)
        ]
        sums += [
            by_mean[i] * weight * by_mean[j] + 0.5 * by_variance[i] * by_variance[j]
            for i, j in zip(*np.triu_indices(len(constants)), strict=True)
        ]
    totals = [variable(f"sum {index}") for index in range(len(sums))]
    carried |= {total.value: (0, total + term) for total, term in zip(totals, sums, strict=True)}
    if filtered:
        # One logarithm at the end, of a product whose exponent is kept apart, not one a trial.
        mantissa, exponent = variable("mantissa"), variable("exponent")
        product = mantissa * where(_SEEN, 2 * math.pi * variance, 1)
        carried["mantissa"] = (1, apply("mantissa", product))
        carried["exponent"] = (0, exponent + apply("exponent", product))
        totals[0] += 0.5 * (apply("log", mantissa) + math.log(2) * exponent)
    inputs = [*_inputs(equations), _RECORDED.value]
    return Loop(constants, inputs, carried, totals=totals, lanes=LANES)


@_cached
def prediction_loop(equations: Equations, *, filtered: bool) -> Loop:
    """Compile each trial's prediction, its variance and the states that it comes from."""
    mean, variance, carried = (_filtered if filtered else _free)(equations)
    outputs = [mean, variance, *map(variable, equations.states)]
    inputs = [*_inputs(equations), _RECORDED.value]
    return Loop(_constants(equations), inputs, carried, outputs=outputs)


@_cached
def simulation_loop(equations: Equations, *, with_states: bool) -> Loop:
    """Compile each trial's noisy response and error and, if wanted, all that is carried.

    The table holds the equations' columns, then standard normal draws for the response and for
    each state.
    """
    bias, motor_noise, state_noise = equations.noise
    draws = {name: variable(f"draw for {name}") for name in (RESPONSE, *equations.states)}
    y = equations.response + bias + motor_noise * draws[RESPONSE]
    carried = _running(equations, y)
    for name in equations.states:
        carried[name] = (carried[name][0], carried[name][1] + state_noise * draws[name])
    outputs = [y, *substitute([ERROR], {RESPONSE: y})]
    outputs += map(variable, equations.carried if with_states else ())
    inputs = [*_inputs(equations), *(draw.value for draw in draws.values())]
    return Loop(_constants(equations), inputs, carried, outputs=outputs)
