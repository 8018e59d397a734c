"""What the report of a fit says: its finding, cautions and methods."""

from collections.abc import Iterator, Sequence

import pandas as pd

from motorlearn.analysis.estimates import UNDETERMINED
from motorlearn.bomi.inference.cautions import if_synthetic
from motorlearn.bomi.inference.person import FRESH_RUNS, Job, PersonFit
from motorlearn.bomi.model import CursorModel
from motorlearn.core.words import listed, who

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


def citations(models: Sequence[CursorModel], method: str = "moments") -> tuple[str, ...]:
    """Return the works behind a fit."""
    own = dict.fromkeys(model.citation for model in models if model.citation)
    return (*own, _METHOD_CITATIONS[method], _SCORE_CITATION)


def fit_finding(job: Job, parameters: pd.DataFrame, scores: pd.DataFrame) -> str:
    """Say how well the model follows people, beside a baseline, and what is determined."""
    people = parameters["participant"].nunique()
    average = "" if people == 1 else f"On average over {people} people, "
    sentence = f"{average}{job.model.name} {_accuracy(job.model.name, scores)}."
    free = parameters[parameters["note"] != "fixed"]
    if free.empty:
        return f"{sentence} All its parameters were fixed."
    vague = free["note"].str.contains(UNDETERMINED).groupby(free["parameter"], sort=False).mean()
    known, open_ = listed(list(vague.index[vague < 0.5])), listed(list(vague.index[vague >= 0.5]))
    verdict = "searches agree on" if job.generations else "data narrow down"
    verdict += f" {known}, but not {open_}" if known and open_ else f" {known or 'no parameter'}"
    return f"{sentence} {'The' if people == 1 else 'For most people, the'} {verdict}."


def _accuracy(model: str, scores: pd.DataFrame) -> str:
    """Give the leading score, on held-out trials if there are any."""
    held_out = scores[scores["split"] == "held_out"]
    means = (held_out if len(held_out) else scores).groupby(["score", "model"])["value"].mean()
    which = "held-out " if len(held_out) else ""
    if ("path_error", model) in means:
        own, line = means["path_error", model], means.get(("path_error", "minimum-jerk"))
        beside = "" if line is None else f" (a minimum-jerk line: {line:.2f})"
        return f"follows {which}cursor paths with an RMS error of {own:.2f} units{beside}"
    if ("crps_reaching_error", model) not in means:
        return _accuracy(model, scores[scores["split"] == "fitted"])
    own, curve = (means.get(("crps_reaching_error", name)) for name in (model, "exponential"))
    beside = "" if curve is None else f" (an exponential curve: {curve:.3f})"
    return f"predicts {which}reaching error with a CRPS of {own:.3f}{beside}"


def fit_cautions(fits: Sequence[PersonFit], parameters: pd.DataFrame) -> Iterator[str]:
    """Say what a reader could take for more than it is."""
    if fits[0].job.generations and fits[0].job.space.free:
        yield (
            "NSGA-II scores each candidate on one noisy run, so its choice is partly luck. The "
            "intervals span its ten searches' winners, and have no measured coverage."
        )
    elif misfitted := [fit.job.recording.participant for fit in fits if fit.found.is_range]:
        yield (
            f"The model misfits {who(misfitted)}: no parameters reproduce the data within the "
            "model's own noise. Those intervals are a range of good fits, of unknown coverage."
        )
    if bounded := list(dict.fromkeys(_held_back(fits[0].job, parameters))):
        yield f"{listed(bounded)} reached a bound. If values beyond are plausible, use `bound`."
    if diverged := sum(fit.prediction.diverged for fit in fits):
        runs = FRESH_RUNS * len(fits)
        yield f"{diverged} of {runs} runs at the estimates diverged, and are in no score."
    yield from if_synthetic([fit.job.recording for fit in fits])


def _held_back(job: Job, parameters: pd.DataFrame) -> Iterator[str]:
    """Name the parameters on a bound that could move. Nothing lies beyond a delay of 0."""
    for parameter in job.space.free:
        notes = parameters.loc[parameters["parameter"] == parameter.name, "note"]
        for side, end in zip(("lower", "upper"), parameter.range, strict=True):
            if notes.str.contains(f"{side} bound").any() and end not in (parameter.limits or ()):
                yield parameter.name


def kind_of_intervals(fits: Sequence[PersonFit]) -> str:
    """Name the intervals, which have their stated coverage only where the model fits."""
    ranges = [fit.found.is_range for fit in fits]
    if all(ranges):
        return "ranges of good fits"
    return "90% intervals or ranges of good fits" if any(ranges) else "90% intervals"


def fit_methods(fits: Sequence[PersonFit]) -> str:
    """Describe one model's fits, for a paper."""
    job, times = fits[0].job, max((fit.observed.times for fit in fits), key=max)
    scalings = {job.model.scaling(fit.job.recording.interface) for fit in fits}
    scaling = "The participants' interfaces differ in scale, and so may their parameters."
    ends = "rule for ending trials" if job.recording.entry_radius else "trial durations"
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
        f"The {job.model.name} model replayed each participant's own targets and {ends}. "
        f"{how} Scores come from {FRESH_RUNS} further runs with fresh noise. "
        f"{scaling if len(scalings) > 1 else scalings.pop()}"
    )
