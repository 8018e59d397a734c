"""The loop that sums a fit's cost over trials, with its gradient and Fisher information.

A step predicts each response or report with a mean m and a variance v. With the residual r = y - m,
minus the log likelihood is the sum over all that was recorded of

    r² / 2v + log(2π v) / 2

Least squares is the case v = 1, without the second term, which is then constant.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from motorlearn.adaptation.compiler.codegen import Program, Recurrence
from motorlearn.adaptation.compiler.derivatives import differentiate
from motorlearn.adaptation.compiler.equations import Equations
from motorlearn.adaptation.compiler.expressions import (
    Expression,
    apply,
    as_expression,
    variable,
    where,
)
from motorlearn.adaptation.compiler.loops import Loop
from motorlearn.adaptation.compiler.steps import (
    IS_RECORDED,
    LOOPS_KEPT,
    Output,
    Step,
    column_variables,
    kalman_step,
    noise_free_step,
    recorded_variables,
)
from motorlearn.core.arrays import Floats, Integers

LANES = 8
"""How many sets of parameters share each instruction. Eight floats fill the widest registers."""


@lru_cache(maxsize=LOOPS_KEPT)
def cost_loop(
    equations: Equations, parameters: tuple[str, ...], *, filtered: bool, with_derivatives: bool
) -> Loop:
    """Compile the loop whose first total is the cost.

    Its tables are the equations' columns, and what was recorded.

    Args:
        equations: The model.
        parameters: The variables whose values each call will give.
        filtered: Whether the cost is minus the log likelihood under the Kalman filter, or else half
            the squared error of the noise-free curve.
        with_derivatives: Whether further totals hold the gradient and the Fisher information, by
            the parameters. `split_totals` takes them apart.
    """
    step = kalman_step(equations) if filtered else noise_free_step(equations)
    carried = dict(step.carried)
    slopes: list[list[_Slope]] = [[] for _ in step.outputs]
    for parameter in parameters if with_derivatives else ():
        of_outputs, of_carried = _sensitivity(step, parameter)
        carried |= of_carried
        for own, slope in zip(slopes, of_outputs, strict=True):
            own.append(slope)
    terms = [sum(own) for own in zip(*map(_terms, step.outputs, slopes), strict=True)]

    totals = [variable(f"sum {index}") for index in range(len(terms))]
    for total, term in zip(totals, terms, strict=True):
        carried[total.value] = Recurrence(first=0, next=total + term)
    cost, *derivatives = totals
    if filtered:  # The log term joins only the cost here. `_gradient_terms` has its derivative.
        factors = (where(one.is_recorded, 2 * math.pi * one.variance, 1) for one in step.outputs)
        log_sum, product = _sum_of_logs(math.prod(factors, start=as_expression(1)))
        carried |= product
        cost += 0.5 * log_sum
    tables = [column_variables(equations), recorded_variables(equations)]
    # About half of the filter's arithmetic serves only missing responses, so it pays to jump.
    results = [cost, *derivatives]
    program = Program(parameters, tables, carried, results, lanes=LANES, branch=IS_RECORDED)
    return Loop(program._replace(targets=equations.targets))


def split_totals(totals: Floats, size: int) -> tuple[Floats, Floats, Floats]:
    """Return the cost, gradient and information in totals (..., total), for `size` parameters."""
    return totals[..., 0], totals[..., 1 : 1 + size], totals[..., _information_positions(size)]


@lru_cache
def _information_positions(size: int) -> Integers:
    """Return where each entry of the information lies: its upper triangle follows the gradient."""
    rows, columns = np.triu_indices(size)
    positions = np.zeros((size, size), dtype=int)
    positions[rows, columns] = positions[columns, rows] = 1 + size + np.arange(len(rows))
    return positions


class _Slope(NamedTuple):
    """The derivatives of an output's mean and variance by one parameter."""

    mean: Expression
    variance: Expression


def _terms(output: Output, slopes: Sequence[_Slope]) -> list[Expression]:
    """Return an output's part of each total. One that is missing adds nothing to any."""
    residual, precision = output.residual, output.precision
    return [
        0.5 * (residual * residual * precision),
        *_gradient_terms(slopes, residual, precision),
        *_information_terms(slopes, precision),
    ]


def _sensitivity(step: Step, parameter: str) -> tuple[list[_Slope], dict[str, Recurrence]]:
    """Differentiate a step's outputs and all that it carries by a parameter θ.

    θ acts on a trial directly, and also through each carried variable c, which earlier trials made.
    So dc/dθ is carried as a variable too, and is c's rate in the chain rule:

        d(next c)/dθ = ∂(next c)/∂θ + Σ ∂(next c)/∂c dc/dθ

    One pass forwards through the trials then gives exact derivatives, with no history to store.
    """
    rates = {name: variable(f"d {name} / d {parameter}") for name in step.carried}
    first_values = [as_expression(recurrence.first) for recurrence in step.carried.values()]
    next_values = [as_expression(recurrence.next) for recurrence in step.carried.values()]
    d_first = differentiate(first_values, {parameter: 1})
    moments = [moment for output in step.outputs for moment in (output.mean, output.variance)]
    derivatives = differentiate([*moments, *next_values], {**rates, parameter: 1})
    d_moments, d_next = derivatives[: len(moments)], derivatives[len(moments) :]
    names = [rate.value for rate in rates.values()]
    carried = dict(zip(names, map(Recurrence, d_first, d_next), strict=True))
    return list(map(_Slope, d_moments[::2], d_moments[1::2])), carried


def _gradient_terms(
    slopes: Sequence[_Slope], residual: Expression, precision: Expression
) -> list[Expression]:
    """Return a trial's part of the gradient, by each parameter: dv/v (1 - r²/v) / 2 - dm r/v."""
    by_log_variance = 0.5 * (1 - residual * residual * precision)
    return [
        d.variance * precision * by_log_variance - d.mean * (residual * precision) for d in slopes
    ]


def _information_terms(slopes: Sequence[_Slope], precision: Expression) -> list[Expression]:
    """Return its part of the information, for each pair i <= j: dm_i dm_j / v + dv_i dv_j / 2v².

    That is the second derivative that the trial's cost is expected to have. Unlike the actual one
    it needs only first derivatives, and never curves downwards.
    """
    d_mean = [d.mean for d in slopes]
    d_log_variance = [d.variance * precision for d in slopes]
    return [
        d_mean[i] * precision * d_mean[j] + 0.5 * d_log_variance[i] * d_log_variance[j]
        for i, j in zip(*np.triu_indices(len(slopes)), strict=True)
    ]


def _sum_of_logs(factor: Expression) -> tuple[Expression, dict[str, Recurrence]]:
    """Return the sum over trials of a positive factor's logarithm, and what it needs carried.

    A logarithm is slow beside the rest of a trial, so the factors are multiplied, and one logarithm
    is taken at the end. The bare product would soon overflow. It is kept as m 2^e instead: after
    each multiplication its power of two is moved into e, which is exact and leaves 1 <= m < 2. The
    sum is then log m + e log 2. A factor that has overflowed, or that rounding has made negative,
    makes e infinite, and the cost with it.
    """
    mantissa = variable("mantissa")
    exponent = variable("exponent")
    product = mantissa * factor
    carried = {
        mantissa.value: Recurrence(first=1, next=apply("mantissa", product)),
        exponent.value: Recurrence(first=0, next=exponent + apply("exponent", product)),
    }
    return mantissa.log() + math.log(2) * exponent, carried
