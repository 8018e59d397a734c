"""What reports on cursor recordings say: findings, cautions and methods."""

from collections.abc import Iterator, Sequence

import pandas as pd

from motorlearn.bomi.model import CursorModel
from motorlearn.bomi.recording import Recording
from motorlearn.core.words import listed
from motorlearn.inference.bomi.person import FRESH_RUNS, PersonFit
from motorlearn.inference.bomi.tables import UNDETERMINED

_METHOD_CITATIONS = {
    "moments": "Hansen N, Ostermeier A (2001). Completely derandomized self-adaptation in "
    "evolution strategies. Evolutionary Computation 9(2):159-195.",
    "nsga2": "Deb K, Pratap A, Agarwal S, Meyarivan T (2002). A fast and elitist multiobjective "
    "genetic algorithm: NSGA-II. IEEE Transactions on Evolutionary Computation 6(2):182-197.",
}
_SCORE_CITATION = (
    "Gneiting T, Raftery AE (2007). Strictly proper scoring rules, prediction, and estimation. "
    "Journal of the American Statistical Association 102(477):359-378."
)


def who(names: Sequence[str]) -> str:
    """Name a few participants, and count more."""
    return listed(names) if len(names) <= 3 else f"{len(names)} participants"


def citations(models: Sequence[CursorModel], method: str = "moments") -> tuple[str, ...]:
    """Return the works behind a fit."""
    own = dict.fromkeys(model.citation for model in models if model.citation)
    return (*own, _METHOD_CITATIONS[method], _SCORE_CITATION)


def fit_finding(model: CursorModel, parameters: pd.DataFrame, scores: pd.DataFrame) -> str:
    """Say how well the model follows people, beside a baseline, and what is determined."""
    means = scores[scores["split"] == "fitted"].groupby(["score", "model"])["value"].mean()
    people = parameters["participant"].nunique()
    sentence = (
        f"{model.name} " if people == 1 else f"On average over {people} people, {model.name} "
    )
    if ("path_error", model.name) in means:
        sentence += (
            f"follows the cursor's paths to within {means['path_error', model.name]:.2f} units "
            f"(a minimum-jerk line: {means['path_error', 'minimum-jerk']:.2f})."
        )
    else:
        errors = means["crps_reaching_error"]
        sentence += f"predicts reaching error with a CRPS of {errors[model.name]:.3f}"
        curve = errors.get("exponential")
        sentence += "." if curve is None else f" (an exponential curve: {curve:.3f})."
    free = parameters[parameters["note"] != "fixed"]
    if free.empty:
        return f"{sentence} All its parameters were fixed."
    vague = free["note"].str.contains(UNDETERMINED).groupby(free["parameter"], sort=False).mean()
    known, open_ = listed(list(vague.index[vague < 0.5])), listed(list(vague.index[vague >= 0.5]))
    scope = "The data" if people == 1 else "For most people, the data"
    if not known:
        return f"{sentence} {scope} determine none of its parameters."
    return f"{sentence} {scope} narrow down {known}" + (f", but not {open_}." if open_ else ".")


def fit_cautions(fits: Sequence[PersonFit], parameters: pd.DataFrame) -> Iterator[str]:
    """Say what a reader could take for more than it is."""
    if fits[0].job.generations:
        yield (
            "NSGA-II scores each candidate on one noisy run, so its choice is partly luck. The "
            "intervals span its ten searches' winners, and have no measured coverage."
        )
    elif misfitted := [fit.job.recording.participant for fit in fits if fit.found.is_range]:
        yield (
            f"The model misfits {who(misfitted)}: no parameters reproduce the data within the "
            "model's own noise. Those intervals are a range of good fits, of unknown coverage."
        )
    bounded = parameters.loc[parameters["note"].str.contains("bound"), "parameter"].unique()
    if len(bounded):
        yield f"{listed(list(bounded))} reached a bound. If more is plausible, use --bound."
    if diverged := sum(fit.prediction.diverged for fit in fits):
        runs = FRESH_RUNS * len(fits)
        yield f"{diverged} of {runs} runs at the estimates diverged, and are in no score."
    if synthetic := [f.job.recording.participant for f in fits if f.job.recording.is_synthetic]:
        yield f"The data of {who(synthetic)} are synthetic."
    yield from remarks([fit.job.recording for fit in fits])


def remarks(people: Sequence[Recording]) -> Iterator[str]:
    """Pass on what the reader assumed, once for all whom it concerns."""
    concerned: dict[str, list[str]] = {}
    for person in people:
        for remark in person.remarks:
            concerned.setdefault(remark, []).append(person.participant)
    for remark, names in list(concerned.items())[:10]:
        yield f"{who(names)}: {remark}"


def fit_methods(fit: PersonFit) -> str:
    """Describe a fit, for a paper."""
    job, times = fit.job, fit.observed.times
    measures = f"reaching error at {job.recording.error_time:g} s"
    if job.model.has_paths:
        paths = "" if job.generations else f"cursor paths ({times[0]:g} to {times[-1]:g} s), "
        measures = f"{paths}{measures} and straightness"
    if not job.space.free:
        how = "All parameters were fixed, so nothing was searched."
    elif job.generations:
        how = (
            f"Ten NSGA-II searches (100 sets, {job.generations} generations) minimised one noisy "
            f"run's distances to the {measures}. Of the searches' best in reaching error, the best "
            "with better than average straightness was taken."
        )
    else:
        how = (
            f"Summaries of the {measures} were fitted by simulated moments, under a prior that is "
            "flat on each parameter's scale; intervals hold the central 90% of the posterior. "
            "Where the model misfitted, CMA-ES minimised the continuous ranked probability score "
            "(CRPS), and intervals were widened over all sets that scored within 3% of the best."
        )
    return (
        f"The {job.model.name} model replayed each participant's own targets and trial durations. "
        f"{how} Scores come from {FRESH_RUNS} further runs with fresh noise. "
        f"{job.model.scaling(job.recording.interface)}"
    )
