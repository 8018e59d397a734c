"""One model fitted to one person's reaches."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from motorlearn.analysis.people import ReportShare
from motorlearn.analysis.ranking import standard_errors_to_an_end
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.intervals import tails
from motorlearn.core.seeds import stream
from motorlearn.core.space import Space
from motorlearn.core.words import counted
from motorlearn.reaching.inference.observed import Observed, Paths
from motorlearn.reaching.inference.search import Objective
from motorlearn.reaching.model import MOTOR_NOISE
from motorlearn.reaching.path_model import PathModel

RESAMPLES = 200
"""Each is a whole fit, so this trades time against the steadiness of the intervals' ends."""
FEWEST_TRIALS = 10
NOISE = tuple(parameter.name for parameter in MOTOR_NOISE)
"""The parameters that play no part in a mean path."""

_FLAT = 0.5
"""An axis says nothing if a step of this share of its range would cost less than one residual."""
_RIDGE = 1e-9
"""It keeps a flat axis from making the curvature singular."""
_RUNAWAY = 10
"""A prediction has diverged if the hand is this many times farther from home than the target."""


@dataclass(frozen=True)
class Job:
    """All that one fit needs, so that it can run anywhere."""

    person: Observed
    model: PathModel
    space: Space
    seed: int

    @classmethod
    def of(
        cls, person: Observed, model: PathModel, space: Space, bounded: Collection[str], seed: int
    ) -> "Job":
        """Hold the noise, and what the schedule hides unless the user has `bounded` it."""
        held = {*model.held_in(person.fields), *NOISE} - set(bounded)
        defaults = {p.name: p.default for p in space.declared if p.name in held}
        return cls(person, model, replace(space, fixed={**defaults, **space.fixed}), seed)

    @property
    def objective(self) -> Objective:
        """What is minimised."""
        return Objective(self.person, self.model, self.space)

    def best_fit(self, fitted: Booleans) -> tuple[Floats, float]:
        """Return the best point of the cube for some of the recorded trials, and its loss."""
        fewest = FEWEST_TRIALS if self.space.free else 1
        if len(fitted) < fewest:
            raise InputError(f"a fit needs at least {counted(fewest, 'recorded trial')}.")
        point, loss = self.objective.best_fit(fitted * 1.0, stream(self.seed, "starts"))
        if not np.isfinite(loss) or has_diverged(self.person, self.objective.paths(point), fitted):
            raise InputError(
                f"{self.model.name} diverges on this schedule, wherever the search began: its "
                "learning or its arm becomes unstable. Loosen any `fix` or `bound`, above all a "
                "large step, and check the fields' strengths."
            )
        return point, loss


class PersonFit(NamedTuple):
    """A job's outcome. Points are of the unit cube.

    Attributes:
        job: What was asked.
        point: The best fit.
        loss: Its loss.
        interval: The lower and upper ends on each axis, as (end, axis).
        paths: What the best fit predicts.
    """

    job: Job
    point: Floats
    loss: float
    interval: Floats
    paths: Paths


def fit_person(level: float, job: Job, report: ReportShare) -> PersonFit:
    """Fit all recorded trials, and then resamples of them.

    Samples within a reach are far from independent, so it is whole trials that are resampled. An
    interval spans the bootstrap's and the jackknife's. The first follows a skewed loss. The second
    allows for the weight of a few first exposures, and for a ridge along which no refit would move.
    """
    objective = job.objective
    trials = len(job.person.trials)
    point, loss = job.best_fit(np.ones(trials, dtype=bool))
    if not len(point):
        return PersonFit(job, point, loss, np.empty((2, 0)), objective.paths(point))
    if objective.is_on_a_brink(point, loss):
        # No refit could move from there, so the intervals would be narrow for no good reason.
        everything = np.tile([[0.0], [1.0]], len(point))
        return PersonFit(job, point, loss, everything, objective.paths(point))
    # Where the loss does not depend on an axis, as in a divergent field, resampling shows nothing.
    # Its interval is then its whole range, and its estimate the default.
    gradients, curvatures = objective.by_trial(point)
    of_one_residual = loss / objective.residuals(point[None]).size
    is_flat = np.diag(curvatures.sum(axis=0)) * _FLAT**2 < of_one_residual
    if is_flat.any():
        at_defaults = np.where(is_flat, objective.place({}), point)
        if not has_diverged(job.person, objective.paths(at_defaults)):
            point = at_defaults
    weights = stream(job.seed, "trials").multinomial(trials, [1 / trials] * trials, RESAMPLES)
    draws = objective.refits(point, weights * 1.0, report)
    lower, upper = np.quantile(draws, tails(level), axis=0)
    margin = standard_errors_to_an_end(trials, level) * _jackknife_errors(gradients, curvatures)
    interval = np.array([np.minimum(lower, point - margin), np.maximum(upper, point + margin)])
    interval[:, is_flat] = [[0], [1]]
    return PersonFit(job, point, loss, interval.clip(0, 1), objective.paths(point))


def _jackknife_errors(gradients: Floats, curvatures: Floats) -> Floats:
    """Return standard errors from the Newton step that leaving out each trial would cause."""
    of_the_rest = curvatures.sum(axis=0) - curvatures + _RIDGE * np.eye(gradients.shape[1])
    steps = np.linalg.solve(of_the_rest, gradients[..., None])[..., 0]
    return np.asarray(np.linalg.norm(steps, axis=0))


def has_diverged(person: Observed, paths: Paths, trials: Booleans | bool = True) -> bool:
    """Return whether a prediction runs away on any of some trials."""
    return bool((runs_away(person, paths) & trials).any())


def runs_away(person: Observed, paths: Paths) -> Booleans:
    """Mark the trials on which a prediction runs away."""
    x = np.where(person.channel, 0, paths.lateral)
    with np.errstate(over="ignore"):
        is_near = np.hypot(x, paths.forward) < _RUNAWAY * person.distance
    # A reach that ran away was stopped, and the model need only follow it until then.
    return np.asarray((~is_near & np.isfinite(person.paths.forward)).any(axis=0))
