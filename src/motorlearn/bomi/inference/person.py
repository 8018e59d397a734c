"""One model fitted to one participant, and scored on fresh noise."""

from dataclasses import dataclass, replace

import numpy as np

from motorlearn.analysis.people import ReportShare
from motorlearn.bomi.inference import moments, refinement
from motorlearn.bomi.inference.prediction import Prediction, predict
from motorlearn.bomi.inference.simulator import Estimate, Simulator, Work
from motorlearn.bomi.metrics import Observed
from motorlearn.bomi.model import CursorModel
from motorlearn.bomi.recording import Recording
from motorlearn.core.arrays import Booleans
from motorlearn.core.errors import InputError
from motorlearn.core.seeds import child_seed
from motorlearn.core.space import Space
from motorlearn.core.words import counted

FEWEST_TRIALS = 10
"""A search is refused with fewer. It is a judgement: so few give a mean and a spread, no more."""


@dataclass(frozen=True)
class Job:
    """All that one fit needs, so that it can run anywhere.

    Attributes:
        recording: The participant.
        model: The model.
        space: Its free and fixed parameters.
        seed: The seed of all noise.
        window: The seconds of each trial over which paths are compared.
        level: The level of the intervals.
        hold_out: How many of the last sessions are only scored. None is a quarter of them.
        generations: If above 0, the fit is the paper's NSGA-II, for this many generations.
    """

    recording: Recording
    model: CursorModel
    space: Space
    seed: int
    window: tuple[float, float]
    level: float
    hold_out: int | None = 0
    generations: int = 0


@dataclass(frozen=True)
class PersonFit:
    """A job's outcome.

    Attributes:
        job: What was asked, without the recording's joint angles, which are large.
        observed: What the fit saw of the recording.
        fitted: For each trial, whether it was fitted rather than held out.
        estimate: What the search found.
        prediction: Fresh runs of that, over all trials.
        runs: How many runs it all took.
    """

    job: Job
    observed: Observed
    fitted: Booleans
    estimate: Estimate
    prediction: Prediction
    runs: int

    @property
    def participant(self) -> str:
        """The participant's name."""
        return self.job.recording.participant


def fit_person(job: Job, report: ReportShare) -> PersonFit:
    """Search on the trials that are not held out, and then predict them all."""
    observed = Observed.of(job.recording, job.window)
    fitted = observed.fitted_trials(job.hold_out)
    _check_fittable(job, observed, fitted)
    estimate, search_runs = _search(job, observed.first(int(fitted.sum())), report)

    fresh_seed = child_seed(job.seed, "fresh noise")
    fresh = Simulator(job.model, job.recording.interface, observed, job.space, fresh_seed)
    prediction = predict(fresh, estimate, job.level)
    return PersonFit(
        job=replace(job, recording=replace(job.recording, joints=None)),
        observed=observed,
        fitted=fitted,
        estimate=estimate,
        prediction=prediction,
        runs=search_runs + fresh.work.runs,
    )


def _check_fittable(job: Job, observed: Observed, fitted: Booleans) -> None:
    fewest = FEWEST_TRIALS if job.space.free else 1
    if np.isfinite(observed.reaching_error[fitted]).sum() < fewest:
        raise InputError(
            f"a fit needs at least {counted(fewest, 'trial')} with a reaching error, "
            "besides any that are held out. See `motorlearn inspect`."
        )
    if job.space.free and (fault := job.recording.unit_fault()):
        raise InputError(fault)


def _search(job: Job, training: Observed, report: ReportShare) -> tuple[Estimate, int]:
    """Return the estimate, and how many runs it took."""
    if not job.space.free:
        return Estimate(np.zeros(0), np.zeros((2, 0)), np.zeros((1, 0))), 0

    def simulator_for(expected_trials: int) -> Simulator:
        work = Work(lambda trials: report(trials / expected_trials))
        return Simulator(job.model, job.recording.interface, training, job.space, job.seed, work)

    if job.generations:
        from motorlearn.bomi.inference import nsga2  # Only here, since pymoo is slow to import.

        simulator = simulator_for(job.generations * nsga2.RUNS_A_GENERATION * len(training))
        estimate = nsga2.nsga2(simulator, job.generations, job.level)
    else:
        simulator = simulator_for(
            moments.trials_to_simulate(len(training)) + refinement.RUNS * len(training)
        )
        estimate = moments.simulated_moments(simulator, job.level)
        # Without paths there are too few summaries to notice a misfit.
        if estimate.is_range or not job.model.has_paths:
            estimate = refinement.refine(simulator, estimate)
    return estimate, simulator.work.runs
