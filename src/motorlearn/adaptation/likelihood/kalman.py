"""The likelihood of a model whose equations were recorded, by a compiled Kalman filter.

The filter itself is in `compiler/steps.py`, and its cost and derivatives in `compiler/cost.py`.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from motorlearn.adaptation.compiler.cost import LANES, cost_loop, split_totals
from motorlearn.adaptation.compiler.equations import Equations
from motorlearn.adaptation.compiler.steps import prediction_loop
from motorlearn.adaptation.compiler.traversal import variable_names
from motorlearn.adaptation.likelihood.coordinates import CONDITION, Coordinates
from motorlearn.adaptation.likelihood.interface import (
    EVERY_UNIT,
    Derivatives,
    Likelihood,
    Predictions,
    Units,
)
from motorlearn.adaptation.parameters import NOISE
from motorlearn.adaptation.trials import Trials, numeric_columns
from motorlearn.adaptation.wild import scatter
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.space import Space

_LARGEST_TOTAL = 1e150
"""A larger cost or derivative counts as a failure, since the product of two could overflow."""
_STATE_NOISE_GUESS = 0.25
"""State noise as a share of motor noise, for a start. It is a judgement, which the search mends."""


@dataclass(frozen=True, eq=False, kw_only=True)
class KalmanLikelihood(Likelihood):
    """The likelihood of each trial's response and any reports, with exact derivatives.

    With `least_squares` there is no filter: the same equations run without noise.

    Attributes:
        equations: The model's equations, with the cube's axes in the place of its parameters.
    """

    equations: Equations

    @classmethod
    def of(
        cls,
        equations: Equations,
        data: Trials,
        space: Space,
        *,
        least_squares: bool,
        conditions: Integers | None,
        differ: Collection[str],
    ) -> Self:
        """Make each person a unit. `TrialModel.likelihood` describes the arguments."""
        idle = idle_parameters(equations.without_noise() if least_squares else equations, space)
        reads_noise = "p.motor_noise" in variable_names(equations.next_values)
        if least_squares and reads_noise and "motor_noise" not in space.fixed:
            raise InputError(
                "This model's learning depends on motor_noise, which least squares does not "
                "estimate. Hold it with `fix`, or fit people by likelihood."
            )
        held = _absent_noise(equations, least_squares)
        space = Space(space.declared, {**idle, **held, **space.fixed})
        _check_can_be_fitted(space, differ, least_squares)

        condition_count = 1 if conditions is None else int(conditions.max()) + 1
        coordinates = Coordinates(space, differ, condition_count)
        equations = equations.given(coordinates.parameter_expressions())
        table = data.table if conditions is None else data.table.assign(**{CONDITION: conditions})
        return cls(
            equations=equations,
            coordinates=coordinates,
            schedule=numeric_columns(table, equations.columns),
            responses=data.outputs(equations.reports),
            stretches=data.stretches,
            least_squares=least_squares,
            unused=frozenset([*idle, *NOISE] if least_squares else idle),
        )

    def cost(self, cube: Floats, units: Units = EVERY_UNIT) -> Floats:
        """Return minus the log likelihood, or half the squared error, as (unit, point)."""
        return self.cost_function(units, cube.shape[1])(cube)

    def cost_function(self, units: Units, point_count: int) -> Callable[[Floats], Floats]:
        """Return `cost` for these units, with the compiled loop made ready for their trials."""
        totals = self._totals_function(units, point_count, with_derivatives=False)

        def cost(cube: Floats) -> Floats:
            costs = totals(cube)[..., 0]
            return np.where(np.isfinite(costs), costs, np.inf)

        return cost

    def derivatives(self, cube: Floats, units: Units = EVERY_UNIT) -> Derivatives:
        """Return the cost, its exact gradient and the Fisher information, from a single pass."""
        totals = self._totals_function(units, cube.shape[1], with_derivatives=True)(cube)
        failed = ~(np.abs(totals) < _LARGEST_TOTAL).all(axis=-1)
        totals[failed] = 0
        cost, gradient, information = split_totals(totals, self.size)
        cost[failed] = np.inf
        return Derivatives(cost, gradient, information)

    def predict(self, cube: Floats) -> Predictions:
        """Return the filter's one-step predictions or, for least squares, the noise-free curve."""
        mean, variance, states = self._outputs(cube, filtered=not self.least_squares)
        each = -0.5 * ((self.responses - mean) ** 2 / variance + np.log(2 * np.pi * variance))
        log_density = each.sum(axis=1, where=np.isfinite(self.responses))
        return Predictions(mean, np.where(self.recorded, log_density, np.nan), states)

    def noise_free_curve(self, cube: Floats) -> Floats:
        """Return the responses (row, output) of the model when it learns from its own errors."""
        return self._outputs(cube, filtered=False)[0]

    def noise_free_terms(self, cube: Floats) -> Mapping[str, Floats]:
        """Return the states and the bias that add up to that curve, if it is a sum of several."""
        if not self.equations.adds_up_states:
            return {}
        mean, _, terms = self._outputs(cube, filtered=False)
        return terms if self.least_squares else terms | {"bias": mean[:, 0] - sum(terms.values())}

    def guesses(self) -> Mapping[str, Floats]:
        """Guess each unit's noise from the scatter of its responses, and that it has no bias."""
        if self.least_squares:
            return {}
        noise = np.empty(len(self))
        for unit, (first, end) in enumerate(self.stretches):
            responses = self.responses[first:end, 0]
            noise[unit] = scatter(responses) or np.nanstd(responses)
        return {
            "motor_noise": noise,
            "state_noise": _STATE_NOISE_GUESS * noise,
            "bias": np.zeros_like(noise),
        }

    def _totals_function(
        self, units: Units, point_count: int, *, with_derivatives: bool
    ) -> Callable[[Floats], Floats]:
        """Return what gives the cost loop's totals (unit, point, total) at points of the cube."""
        loop = cost_loop(
            self.equations,
            self.coordinates.variables,
            filtered=not self.least_squares,
            with_derivatives=with_derivatives,
        )
        # The loop takes `LANES` points at once, so copies of the last point fill any spare lanes.
        spare = -point_count % LANES
        batch_count = (point_count + spare) // LANES
        # There is one run of the loop for each batch of points of each unit.
        stretches = self.stretches[units].repeat(batch_count, axis=0)
        run = loop.along([self.schedule, self.responses], stretches)

        def totals(cube: Floats) -> Floats:
            if spare:
                cube = np.pad(cube, [(0, 0), (0, spare), (0, 0)], mode="edge")
            by_batch = run(cube.reshape(-1, LANES, self.size)).totals
            return by_batch.reshape(*cube.shape[:2], -1)[:, :point_count]

        return totals

    def _outputs(self, cube: Floats, *, filtered: bool) -> tuple[Floats, Floats, dict[str, Floats]]:
        """Return the means and variances (row, output) and the states, at one point a unit."""
        loop = prediction_loop(self.equations, self.coordinates.variables, filtered=filtered)
        results = loop([self.schedule, self.responses], self.stretches, cube[:, None])
        ends = self.responses.shape[1] * np.array([1, 2])
        means, variances, states = np.split(results.outputs.squeeze(axis=-1), ends, axis=1)
        return means, variances, dict(zip(self.equations.state_names, states.T, strict=True))


def idle_parameters(equations: Equations, space: Space) -> dict[str, float]:
    """Return the default of each free parameter that the equations never use, by name."""
    return {p.name: p.default for p in space.free if p.name not in equations.parameters}


def _absent_noise(equations: Equations, least_squares: bool) -> dict[str, float]:
    """Return the noise parameters that are 0 in this fit, unless the user fixes them."""
    if least_squares:
        return dict.fromkeys(NOISE, 0.0)
    return {} if equations.states else {"state_noise": 0.0}


def _check_can_be_fitted(space: Space, differ: Collection[str], least_squares: bool) -> None:
    if held := set(differ) & set(space.fixed):
        raise InputError(f"{min(held)} has no effect on these trials, so it cannot differ.")
    if not space.free:
        raise InputError("No parameter is left to fit. Fix fewer, or use simulate.")
    if not least_squares and space.fixed.get("motor_noise") == 0:
        raise InputError("The likelihood needs motor_noise above 0. Or use least squares.")
