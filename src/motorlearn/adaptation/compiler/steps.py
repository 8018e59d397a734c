"""Three ways to take a model through a trial: free of noise, filtered, or simulated.

All of it is arithmetic on expressions. It runs once, and builds the formulas that a compiled loop
then repeats. Matrices are NumPy arrays of expressions, so their products are written out term by
term, and the terms that are zero drop away.
"""

from collections.abc import Mapping
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from motorlearn.adaptation.compiler.codegen import Program, Recurrence
from motorlearn.adaptation.compiler.derivatives import jacobian
from motorlearn.adaptation.compiler.equations import ERROR, RESPONSE, Equations
from motorlearn.adaptation.compiler.expressions import Expression, as_expression, variable, where
from motorlearn.adaptation.compiler.loops import Loop
from motorlearn.adaptation.compiler.traversal import substitute

LOOPS_KEPT = 64
"""How many compiled loops of each kind stay in memory. One fit needs at most four."""

RECORDED = variable("recorded response")
"""The response in the data, which is NaN where it is missing."""
IS_RECORDED = RECORDED == RECORDED  # NaN is not equal to itself.


class Output(NamedTuple):
    """The response or a report: what was recorded, and its predicted mean and variance."""

    recorded: Expression
    mean: Expression
    variance: Expression

    @property
    def is_recorded(self) -> Expression:
        """Whether the data have it on this trial."""
        return self.recorded == self.recorded

    @property
    def residual(self) -> Expression:
        """What was recorded minus the mean, or 0 if it is missing."""
        return where(self.is_recorded, self.recorded - self.mean, 0)

    @property
    def precision(self) -> Expression:
        """The variance's reciprocal, or 0 if it is missing."""
        return where(self.is_recorded, 1 / self.variance, 0)


class Step(NamedTuple):
    """One trial: the response and then any reports, and what passes to the next."""

    outputs: list[Output]
    carried: dict[str, Recurrence]


def noise_free_step(equations: Equations) -> Step:
    """Run the model on its own responses, without noise. The recorded ones play no part.

    The variance is 1, which makes minus the log likelihood half the squared error, plus a constant.
    """
    means = [equations.response + equations.bias, *equations.report_means]
    pairs = zip(map(variable, recorded_variables(equations)), means, strict=True)
    outputs = [Output(recorded, mean, as_expression(1)) for recorded, mean in pairs]
    return Step(outputs, _recurrences(equations, {RESPONSE: means[0]}))


def kalman_step(equations: Equations) -> Step:
    """Predict a response from those before it, with an extended Kalman filter.

    The learner has hidden states x, responds with y, and learns from that response:

        y = h(x) + bias + motor noise, of variance R
        next x = f(x, y) + state noise, of variance Q in each state

    The filter is the experimenter's, not the learner's. It carries a normal belief about the
    states, with mean x and covariance P. P starts at 0, since the first values are known. The
    filter treats h and f as linear about that mean, with H = dh/dx, F = df/dx and G = df/dy. Memory
    is updated from the mean, and is taken as certain. So the filter is exact if h and f are linear,
    and no memory depends on a state or on a missing response. Any reports correct the belief in
    turn, as the response then does.

    See Särkkä (2013), Bayesian Filtering and Smoothing, Cambridge University Press.
    """
    names = equations.states
    n = len(names)
    R = equations.motor_noise**2
    Q = np.diag(np.array([noise**2 for noise in equations.state_noises], dtype=object))
    x = np.array([variable(name) for name in names], dtype=object)
    P = np.array([variable(_covariance_name(i, j)) for i, j in np.ndindex(n, n)], dtype=object)
    P = P.reshape(n, n)

    recorded = [*map(variable, recorded_variables(equations)[1:]), RECORDED]
    formulas = [*equations.report_means, equations.response + equations.bias]
    noises = [*equations.report_noises, equations.motor_noise]
    outputs = []
    for value, formula, noise in zip(recorded, formulas, noises, strict=True):
        # 1. Predict the output. Its variance is H P H' + R.
        believed = dict(zip(names, x, strict=True))
        [mean] = substitute([formula], believed)
        [H] = _substituted(jacobian([formula], names), believed)
        PH = P @ H
        output = Output(value, mean, noise**2 + sum(H * PH))
        outputs.append(output)

        # 2. Correct the belief by what was recorded. If that is missing, the gain K is 0.
        K = PH * output.precision
        x = x + K * output.residual
        P = P - np.outer(K, PH)

    # 3. Let the learner learn. A recorded y is a known input, so the next P is F P F' + Q. A
    # missing y was still made, and learned from. Its mean stands in for it, and it differs from
    # that by H dx + motor noise, which reaches the states through G. The next P is then
    # (F + G H) P (F + G H)' + G R G' + Q. Setting G to 0 for a recorded y covers both cases.
    # An `if` on a missing y takes only the branch that its mean takes.
    corrected = {RESPONSE: where(IS_RECORDED, RECORDED, mean), **dict(zip(names, x, strict=True))}
    F = _substituted(jacobian(equations.next_values[:n], names), corrected)
    G = _substituted(jacobian(equations.next_values[:n], [RESPONSE]), corrected)
    G = np.array([where(IS_RECORDED, 0, derivative) for derivative in G.flat], dtype=object)
    A = F + np.outer(G, H)
    P = A @ P @ A.T + np.outer(G, G) * R + Q

    carried = _recurrences(equations, corrected)
    for i, j in combinations_with_replacement(range(n), 2):
        carried[_covariance_name(i, j)] = Recurrence(first=0, next=P[i, j])
    return Step([output, *outputs[:-1]], carried)


def recorded_variables(equations: Equations) -> list[str]:
    """Return the variables that a loop reads from its second table: the response, and reports."""
    return [RECORDED.value, *(f"recorded {name}" for name in equations.reports)]


def column_variables(equations: Equations) -> list[str]:
    """Return the variables that a loop reads from its first table, the schedule."""
    return [f"trial.{name}" for name in equations.columns]


@lru_cache(maxsize=LOOPS_KEPT)
def prediction_loop(equations: Equations, parameters: tuple[str, ...], *, filtered: bool) -> Loop:
    """Compile the loop whose outputs are each output's mean, each one's variance, and the states.

    The states are those before the trial's response corrects them. The loop's tables are the
    equations' columns, and what was recorded.

    Args:
        equations: The model.
        parameters: The variables whose values each call will give.
        filtered: Whether to use `kalman_step`, or else `noise_free_step`.
    """
    step = kalman_step(equations) if filtered else noise_free_step(equations)
    _, means, variances = zip(*step.outputs, strict=True)
    outputs = [*means, *variances, *map(variable, equations.states)]
    tables = [column_variables(equations), recorded_variables(equations)]
    return Loop(Program(parameters, tables, step.carried, outputs=outputs))


@lru_cache(maxsize=LOOPS_KEPT)
def simulation_loop(
    equations: Equations, parameters: tuple[str, ...], *, with_states: bool
) -> Loop:
    """Compile the loop whose outputs are each trial's noisy response, its error and any reports.

    Its tables are the equations' columns, and standard normal draws: one column for the response,
    and then one for each state and each report.

    Args:
        equations: The model.
        parameters: The variables whose values each call will give.
        with_states: Whether the states and the memory follow as further outputs.
    """
    draws = {name: variable(f"draw for {name}") for name in noise_sources(equations)}
    response = equations.response + equations.bias + equations.motor_noise * draws[RESPONSE]
    carried = _recurrences(equations, {RESPONSE: response})
    for name, noise in zip(equations.states, equations.state_noises, strict=True):
        noisy = carried[name].next + noise * draws[name]
        carried[name] = carried[name]._replace(next=noisy)
    outputs = [response, *substitute([ERROR], {RESPONSE: response})]
    reports = zip(equations.reports, equations.report_means, equations.report_noises, strict=True)
    outputs += [mean + noise * draws[name] for name, mean, noise in reports]
    if with_states:
        outputs += map(variable, equations.carried)
    tables = [column_variables(equations), [draw.value for draw in draws.values()]]
    return Loop(Program(parameters, tables, carried, outputs=outputs))


def noise_sources(equations: Equations) -> tuple[str, ...]:
    """Return what each column of a simulation's draws is for."""
    return (RESPONSE, *equations.states, *equations.reports)


def _recurrences(equations: Equations, values: Mapping[str, Expression]) -> dict[str, Recurrence]:
    """Return how the states and memory move on, with these values in the place of variables."""
    next_values = substitute(equations.next_values, values)
    recurrences = map(Recurrence, equations.first_values, next_values)
    return dict(zip(equations.carried, recurrences, strict=True))


def _covariance_name(i: int, j: int) -> str:
    """Name an entry of P. It is symmetric, so only its upper triangle is carried."""
    return f"covariance {min(i, j)} {max(i, j)}"


def _substituted(matrix: np.ndarray, values: Mapping[str, Expression]) -> np.ndarray:
    return np.array(substitute(list(matrix.flat), values), dtype=object).reshape(matrix.shape)
