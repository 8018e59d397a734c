"""Robust least squares on a person's paths, for many starts or many resamples at once.

The loss is `robust_loss`, since the residuals of first exposures would dominate plain squares.

The search is Levenberg and Marquardt's, within the unit cube and with finite differences. Every
problem takes its steps together with the others, so that the time goes on compiled loops.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.compiled import kernel
from motorlearn.core.space import Space
from motorlearn.reaching.inference.observed import Observed, Paths, robust_loss
from motorlearn.reaching.path_model import PathModel, arms_of

_SCREENED = 40
_REFINED = 3
_DIFFERENCE_STEP = 1e-6
_MOST_ITERATIONS = 60
_TOLERANCE = 1e-6
"""A search ends once a full Gauss-Newton step could gain no more than this share of the loss."""
_FIRST_DAMPING = 1e-3
_DAMPING_RANGE = (1e-10, 1e3)
"""As shares of the mean curvature. Above the second, no step is to be found."""
_DAMPING_FACTOR = 6
_BRINK = 1e-4
_RUNAWAY_LOSS = 10
"""A step of the first share of a range cannot multiply a smooth loss by the second."""
_STEEPEST = 1e50
"""Slopes that sum to more are of a prediction that ran away, and their squares may overflow."""
_RESIDUALS_AT_ONCE = 3000
"""Resamples are refitted in batches of about so many trials, which bounds the memory."""


@dataclass(frozen=True, eq=False)
class Objective:
    """A model beside one person's reaches, as a function of points of the unit cube."""

    person: Observed
    model: PathModel
    space: Space

    def residuals(self, points: Floats) -> Floats:
        """Return the residuals of points (point, axis), as (point, sample, trial)."""
        return self.person.residuals(*self._arms_and_gains(points))

    def paths(self, point: Floats) -> Paths:
        """Return one point's prediction of every recorded trial. It is NaN if learning diverges."""
        return self.person.predicted(*self._arms_and_gains(point[None]))

    def best_fit(self, weights: Floats, random: np.random.Generator) -> tuple[Floats, float]:
        """Screen random points and refine the best few. Return the best and its loss, or infinity.

        Args:
            weights: How much each recorded trial counts.
            random: The source of the points.
        """
        low, high = (
            self.place({n: ends[end] for n, ends in self.model.usual.items()}, end)
            for end in (0, 1)
        )
        points = np.vstack([self.place({}), random.uniform(low, high, (_SCREENED, len(low)))])
        losses = _losses(self.residuals(points), np.tile(weights, (len(points), 1)))
        starts = points[np.argsort(losses)[:_REFINED]]
        found, losses = self._refined(starts, np.tile(weights, (len(starts), 1)), _FIRST_DAMPING)
        return found[losses.argmin()], float(losses.min())

    def refits(self, start: Floats, weights: Floats, advance: Callable[[float], None]) -> Floats:
        """Return the best point for each row of weights, from a start that is near them all."""
        batches = np.array_split(weights, min(len(weights), 1 + weights.size // _RESIDUALS_AT_ONCE))
        found = []
        for batch in batches:
            found.append(
                self._refined(np.tile(start, (len(batch), 1)), batch, _DAMPING_RANGE[0])[0]
            )
            advance(len(found) / len(batches))
        return np.vstack(found)

    def by_trial(self, point: Floats) -> tuple[Floats, Floats]:
        """Return each trial's gradient (trial, axis) and curvature (trial, axis, axis)."""
        weights = np.ones((1, len(self.person.trials)))
        [slopes], [scaled] = self._slopes(point[None], self.residuals(point[None]), weights)
        slopes = slopes.transpose(2, 0, 1)
        return np.matvec(slopes, scaled.T), slopes @ slopes.mT

    def is_on_a_brink(self, point: Floats, loss: float) -> bool:
        """Return whether a tiny step from a point with this loss makes the prediction run away."""
        steps = _BRINK * np.vstack([np.eye(len(point)), -np.eye(len(point))])
        residuals = self.residuals((point + steps).clip(0, 1))
        losses = _losses(residuals, np.ones((len(steps), len(self.person.trials))))
        return bool(losses.max() > _RUNAWAY_LOSS * max(loss, 1))

    def place(self, values: dict[str, float], otherwise: float | None = None) -> Floats:
        """Return the point of some values. Other axes are at `otherwise`, or at their defaults."""
        shares = []
        for parameter in self.space.free:
            scale = np.log if parameter.scale == "log" else np.asarray
            low, high = scale(parameter.range)
            share = (scale(values.get(parameter.name, parameter.default)) - low) / (high - low)
            shares.append(share if parameter.name in values or otherwise is None else otherwise)
        return np.array(shares, dtype=float).clip(0, 1)

    def _arms_and_gains(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        values = self.space.values(points)
        gains = self.model.gains(values, self.person.fields, self.person.trials)
        return arms_of(values), gains, values["latency"]

    def _refined(self, points: Floats, weights: Floats, damping: float) -> tuple[Floats, Floats]:
        """Take damped steps from each point (problem, axis) until it has converged."""
        points = points.copy()
        residuals = self.residuals(points)
        losses = _losses(residuals, weights)
        dampings = np.full(len(points), damping)
        gradient = np.zeros_like(points)
        curvature = np.zeros((*points.shape, points.shape[1]))
        is_active = np.isfinite(losses) & (points.shape[1] > 0)
        has_moved = is_active.copy()
        for _ in range(_MOST_ITERATIONS):
            if (rows := np.flatnonzero(has_moved)).size:
                found = self._linearised(points[rows], residuals[rows], weights[rows])
                gradient[rows], curvature[rows] = found
                full = _steps(points[rows], *found, np.full(len(rows), _DAMPING_RANGE[0]))
                is_active[rows] = -np.vecdot(gradient[rows], full) / 2 > _TOLERANCE * losses[rows]
            if not (rows := np.flatnonzero(is_active)).size:
                break
            steps = _steps(points[rows], gradient[rows], curvature[rows], dampings[rows])
            tried = (points[rows] + steps).clip(0, 1)
            new_residuals = self.residuals(tried)
            new_losses = _losses(new_residuals, weights[rows])
            is_better = new_losses < losses[rows]
            better = rows[is_better]
            points[better] = tried[is_better]
            residuals[better] = new_residuals[is_better]
            losses[better] = new_losses[is_better]
            # After a failure, a damping that was too small to matter jumps to one that does.
            raised = np.maximum(dampings[rows] * _DAMPING_FACTOR, _FIRST_DAMPING / 1000)
            dampings[rows] = np.where(is_better, dampings[rows] / _DAMPING_FACTOR, raised)
            is_active &= dampings < _DAMPING_RANGE[1]
            has_moved = np.isin(np.arange(len(points)), better)
        return points, losses

    def _linearised(
        self, points: Floats, residuals: Floats, weights: Floats
    ) -> tuple[Floats, Floats]:
        """Return the loss's gradient (problem, axis) and curvature (problem, axis, axis)."""
        slopes, scaled = self._slopes(points, residuals, weights)
        slopes = slopes.reshape(*points.shape, -1)
        return np.matvec(slopes, scaled.reshape(len(points), -1)), slopes @ slopes.mT

    def _slopes(self, points: Floats, residuals: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Return J (problem, axis, sample, trial) and s, as `_weigh` describes them."""
        problems, axes = points.shape
        steps = np.where(points > 0.5, -_DIFFERENCE_STEP, _DIFFERENCE_STEP)  # Into the cube.
        nearby = points[:, None] + steps[:, None] * np.eye(axes)
        slopes = self.residuals(nearby.reshape(-1, axes)).reshape(
            problems, axes, *residuals.shape[1:]
        )
        scaled = np.empty_like(residuals)
        _weigh(residuals, weights, steps, slopes, scaled)
        # An axis on which the least step makes learning diverge is left where it is.
        slopes[~(np.abs(slopes.sum(axis=(2, 3))) < _STEEPEST)] = 0
        return slopes, scaled


def _steps(points: Floats, gradient: Floats, curvature: Floats, dampings: Floats) -> Floats:
    """Return damped Gauss-Newton steps. An axis that presses on its bound takes no part."""
    is_free: Booleans = ~(((points <= 0) & (gradient > 0)) | ((points >= 1) & (gradient < 0)))
    ridge = np.maximum(dampings, _DAMPING_RANGE[0]) * np.trace(curvature, axis1=1, axis2=2)
    system = curvature * (is_free[:, :, None] & is_free[:, None])
    system += (ridge / points.shape[1] + 1e-300)[:, None, None] * np.eye(points.shape[1])
    return np.asarray(-np.linalg.solve(system, (gradient * is_free)[..., None])[..., 0])


def _losses(residuals: Floats, weights: Floats) -> Floats:
    """Return the loss of each row of residuals (problem, sample, trial), or infinity."""
    with np.errstate(all="ignore"):
        by_trial = robust_loss(residuals).sum(axis=1)
        losses = (by_trial * weights).sum(axis=1, where=weights > 0)
    return np.where(np.isfinite(losses), losses, np.inf)


@kernel
def _weigh(
    residuals: Floats, weights: Floats, steps: Floats, slopes: Floats, scaled: Floats
) -> None:
    """Turn nearby residuals into J, and set `scaled` to s, so that J's is the gradient.

    With u = 1 / sqrt(1 + r²/4), a residual's loss has the slope 2 r u and the curvature 2 u³. J is
    weighted by the root of the latter, so that J'J is the curvature.
    """
    root = np.empty(residuals.shape[2])
    for problem in range(len(residuals)):
        for sample in range(residuals.shape[1]):
            own = residuals[problem, sample]
            for trial in range(len(own)):
                u = 1 / np.sqrt(1 + own[trial] ** 2 / 4)
                factor = np.sqrt(2 * weights[problem, trial] * u)
                root[trial] = factor * u
                scaled[problem, sample, trial] = factor * own[trial] / u
            for axis in range(slopes.shape[1]):
                nearby = slopes[problem, axis, sample]
                per_step = 1 / steps[problem, axis]
                for trial in range(len(own)):
                    nearby[trial] = (nearby[trial] - own[trial]) * per_step * root[trial]
