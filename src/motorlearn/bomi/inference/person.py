"""One model fitted to one participant, and scored on fresh noise."""

from dataclasses import dataclass, replace

import numpy as np

from motorlearn.analysis.people import ReportShare
from motorlearn.bomi.inference import moments, search
from motorlearn.bomi.inference.simulator import Found, Simulator
from motorlearn.bomi.metrics import Observed, averaged
from motorlearn.bomi.model import CursorModel, Played
from motorlearn.bomi.recording import Recording
from motorlearn.bomi.scores import TrialScore, ensemble_crps, path_error, scored_measures
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.lanes import WIDTH
from motorlearn.core.result import TAILS
from motorlearn.core.seeds import child_seed
from motorlearn.core.space import Space
from motorlearn.core.words import counted

FRESH_RUNS = 256
FEWEST_TRIALS = 10
CURVES = ("reaching_error", "straightness", "forward_model_error")


@dataclass(frozen=True)
class Job:
    """All that one fit needs, so that it can run anywhere."""

    recording: Recording
    model: CursorModel
    space: Space
    seed: int
    window: tuple[float, float]
    hold_out: int | None = 0
    generations: int = 0
    """Above 0 for the paper's NSGA-II."""

    def observe(self) -> tuple[Observed, Booleans]:
        """Return what the fit sees and which trials it is fitted to, if there are enough."""
        observed = Observed.of(self.recording, self.window)
        fitted = observed.fitted_trials(self.hold_out)
        needed = FEWEST_TRIALS if self.space.free else 1
        if np.isfinite(observed.reaching_error[fitted]).sum() < needed:
            raise InputError(
                f"a fit needs at least {counted(needed, 'trial')} with a reaching error, "
                "besides any that are held out. See `motorlearn inspect`."
            )
        if self.space.free and (fault := self.recording.unit_fault()):
            raise InputError(fault)
        return observed, fitted


@dataclass(frozen=True)
class Prediction:
    """Fresh runs of the estimate, reduced to what reports show."""

    curves: dict[str, Floats]
    """For each measure (mean, lower, upper) by trial."""
    bands: Floats
    """(measure, end, trial): the interval of the runs' moving averages."""
    path: Floats
    """The mean over runs: (trial, time, axis)."""
    one_path: Floats
    distance: Floats
    """The mean distance to the target: (trial, time)."""
    scores: dict[str, TrialScore]
    diverged: int


@dataclass(frozen=True)
class PersonFit:
    """A job's outcome."""

    job: Job
    observed: Observed
    fitted: Booleans
    found: Found
    prediction: Prediction
    runs: int


def fit_person(job: Job, report: ReportShare) -> PersonFit:
    """Search, then score the estimate on noise that the search never met."""
    observed, fitted = job.observe()
    budget = moments.RUNS + search.RUNS
    if job.generations:
        from motorlearn.bomi.inference import nsga2

        budget = job.generations * nsga2.RUNS_A_GENERATION
    training = observed.first(int(fitted.sum()))
    replay = (job.model, job.recording.interface, training, job.space, job.seed)
    simulator = Simulator(*replay, on_runs=lambda runs: report(runs / budget))
    if not job.space.free:
        found = Found(np.zeros(0), np.zeros((2, 0)), np.zeros((1, 0)))
    elif job.generations:
        found = nsga2.nsga2(simulator, job.generations)
    else:
        found = moments.simulated_moments(simulator)
        # Without paths there are too few summaries to notice a misfit.
        if found.is_range or not job.model.has_paths:
            found = search.refine(simulator, found)
    prediction = _predict(job, observed, found.estimate)
    light = replace(job, recording=replace(job.recording, joints=None))
    return PersonFit(light, observed, fitted, found, prediction, simulator.runs + FRESH_RUNS)


def _predict(job: Job, observed: Observed, estimate: Floats) -> Prediction:
    seed = child_seed(job.seed, "fresh noise")
    simulator = Simulator(job.model, job.recording.interface, observed, job.space, seed)
    lanes = job.space.values(np.tile(estimate, (WIDTH, 1)))
    blocks: list[Played] = simulator.run([lanes] * (FRESH_RUNS // WIDTH), 1, lambda played: played)
    sound = [~block.diverged for block in blocks]
    if (runs := int(np.sum(sound))) < FRESH_RUNS / 2:
        raise simulator.hopeless()

    curves, bands = {}, np.full((len(CURVES), 2, len(observed)), np.nan)
    for name, band in zip(CURVES, bands, strict=True):
        curves[name] = np.full((3, len(observed)), np.nan)
        if getattr(blocks[0], name) is not None:
            values = np.hstack([getattr(block, name) for block in blocks])[:, np.concatenate(sound)]
            curves[name] = np.vstack([values.mean(axis=1), np.quantile(values, TAILS, axis=1)])
            band[:] = np.quantile(averaged(values), TAILS, axis=1)
    scores = {
        f"crps_{name}": ensemble_crps(
            getattr(observed, name), [getattr(b, name) for b in blocks], sound
        )
        for name in scored_measures(observed, blocks[0])
    }
    path = one_path = np.full(observed.path.shape, np.nan)
    distance = path[..., 0]
    if job.model.has_paths:
        path, distance = np.zeros_like(path), np.zeros_like(distance)
        target = observed.schedule.target[:, None, :, None].astype(np.float32)
        for block, kept in zip(blocks, sound, strict=True):
            if block.path is not None and kept.any():
                own = block.path if kept.all() else block.path[..., kept]
                path += own.sum(axis=-1) / runs
                distance += np.sqrt(((own - target) ** 2).sum(axis=2)).sum(axis=-1) / runs
                one_path = own[..., 0].copy()
        if "crps_path" in scores:
            scores = {"path_error": path_error(observed, path), **scores}
    return Prediction(curves, bands, path, one_path, distance, scores, FRESH_RUNS - runs)
