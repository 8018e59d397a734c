"""What the report of a fit says: its finding, cautions and methods."""

from collections.abc import Iterator, Sequence

import pandas as pd

from motorlearn.analysis.checks import Check, failure_in_words, outcome_in_words
from motorlearn.analysis.estimates import FIXED, ON_LOWER_BOUND, ON_UPPER_BOUND, UNDETERMINED, noted
from motorlearn.bomi.inference.cautions import if_synthetic
from motorlearn.bomi.inference.checks import CAUSES
from motorlearn.bomi.inference.moments import MISFIT
from motorlearn.bomi.inference.person import Job, PersonFit
from motorlearn.bomi.inference.prediction import FRESH_RUNS
from motorlearn.bomi.model import CursorModel
from motorlearn.core.intervals import percent
from motorlearn.core.model import citations
from motorlearn.core.parameters import Parameter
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


def fit_citations(models: Sequence[CursorModel], method: str = "moments") -> tuple[str, ...]:
    """Return the works behind a fit: the models', the method's and the score's."""
    return (*citations(models), _METHOD_CITATIONS[method], _SCORE_CITATION)


def some_but_not_others(some: Sequence[str], others: Sequence[str], most: int = 8) -> str:
    """Name parameters as "a and b, but not c", with at most `most` in each list."""
    if not some:
        return "no parameter"
    if not others:
        return listed(some, most)
    return f"{listed(some, most)}, but not {listed(others, most)}"


def fit_finding(
    fits: Sequence[PersonFit],
    parameters: pd.DataFrame,
    scores: pd.DataFrame,
    views: Sequence[Check],
) -> str:
    """Say any failure first, then what was found, and then how the other checks went."""
    job = fits[0].job
    sentences = [
        *failure_in_words(job.model.name, views, CAUSES),
        _accuracy_and_estimates(job, parameters, scores),
        *outcome_in_words(views, [fit.participant for fit in fits]),
    ]
    if misfitted := [fit.participant for fit in fits if fit.estimate.misfit > MISFIT]:
        sentences.append(f"By the search's own test, it misses details for {who(misfitted)}.")
    return " ".join(sentences)


def _accuracy_and_estimates(job: Job, parameters: pd.DataFrame, scores: pd.DataFrame) -> str:
    """Say how well the model follows people, beside a baseline, and what is determined."""
    people = parameters["participant"].nunique()
    average = "" if people == 1 else f"On average over {people} people, "
    accuracy = f"{average}{job.model.name} {_leading_score(job.model.name, scores)}."
    free = parameters[parameters["note"] != FIXED]
    if free.empty:
        return f"{accuracy} All its parameters were fixed."
    undetermined_share = noted(free, UNDETERMINED).groupby(free["parameter"], sort=False).mean()
    determined = undetermined_share < 0.5
    names = undetermined_share.index
    which = some_but_not_others(list(names[determined]), list(names[~determined]))
    opening = "The" if people == 1 else "For most people, the"
    verb = "searches agree on" if job.generations else "data narrow down"
    return f"{accuracy} {opening} {verb} {which}."


def fit_cautions(fits: Sequence[PersonFit], parameters: pd.DataFrame) -> Iterator[str]:
    """Say what a reader could take for more than it is."""
    job = fits[0].job
    misfitted = [fit.participant for fit in fits if fit.estimate.is_range]
    if job.generations and job.space.free:
        yield (
            "NSGA-II scores each candidate on one noisy run, so its choice is partly luck. The "
            "intervals span its ten searches' winners, and have no measured coverage."
        )
    elif misfitted:
        yield (
            f"The model misfits {who(misfitted)}: no parameters reproduce the data within the "
            "model's own noise. Those intervals are a range of good fits, of unknown coverage."
        )
    if bounded := [p.name for p in job.space.free if _is_on_a_movable_bound(p, parameters)]:
        yield f"{listed(bounded)} reached a bound. If values beyond are plausible, use `bound`."
    if diverged := sum(fit.prediction.diverged for fit in fits):
        runs = FRESH_RUNS * len(fits)
        yield f"{diverged} of {runs} runs at the estimates diverged, and are in no score."
    yield from if_synthetic([fit.job.recording for fit in fits])


def kind_of_intervals(fits: Sequence[PersonFit]) -> str:
    """Name the intervals, which have their stated coverage only where the model fits."""
    ranges = [fit.estimate.is_range for fit in fits]
    if all(ranges):
        return "ranges of good fits"
    intervals = f"{percent(fits[0].job.level)} intervals"
    return f"{intervals} or ranges of good fits" if any(ranges) else intervals


def fit_methods(fits: Sequence[PersonFit]) -> str:
    """Describe one model's fits, for a paper."""
    job = fits[0].job
    endings = "rule for ending trials" if job.recording.entry_radius else "trial durations"
    return (
        f"The {job.model.name} model replayed each participant's own targets and {endings}. "
        f"{_search_in_words(job, _fitted_measures(fits))} "
        f"Scores come from {FRESH_RUNS} further runs with fresh noise. {_scaling(fits)}"
    )


def _leading_score(model: str, scores: pd.DataFrame) -> str:
    """Give the path error, or else the CRPS of reaching error; held out, if any trials were."""
    held_out = scores[scores["split"] == "held_out"]
    which = "held-out " if len(held_out) else ""
    rows = held_out if len(held_out) else scores
    means = rows.groupby(["score", "model"])["value"].mean()
    if ("path_error", model) in means:
        own = means["path_error", model]
        line = means.get(("path_error", "minimum-jerk"))
        beside = "" if line is None else f" (a minimum-jerk line: {line:.2f})"
        return f"follows {which}cursor paths with an RMS error of {own:.2f} units{beside}"
    if ("crps_reaching_error", model) in means:
        own = means["crps_reaching_error", model]
        curve = means.get(("crps_reaching_error", "exponential"))
        beside = "" if curve is None else f" (an exponential curve: {curve:.3f})"
        return f"predicts {which}reaching error with a CRPS of {own:.3f}{beside}"
    # The held-out trials have neither, but the fitted ones always have a reaching error.
    return _leading_score(model, scores[scores["split"] == "fitted"])


def _is_on_a_movable_bound(parameter: Parameter, estimates: pd.DataFrame) -> bool:
    """Return whether anyone is on a bound that could be moved. Nothing lies beyond a delay of 0."""
    rows = estimates[estimates["parameter"] == parameter.name]
    limits = parameter.limits or ()
    notes = zip((ON_LOWER_BOUND, ON_UPPER_BOUND), parameter.range, strict=True)
    return any(noted(rows, note).any() and bound not in limits for note, bound in notes)


def _fitted_measures(fits: Sequence[PersonFit]) -> str:
    job = fits[0].job
    error = f"reaching error at {job.recording.error_time:g} s"
    if not job.model.has_paths:
        return error
    if job.generations:
        return f"{error} and straightness"
    longest = max((fit.observed.times for fit in fits), key=max)
    return f"cursor paths ({longest[0]:g} to {longest[-1]:g} s), {error} and straightness"


def _search_in_words(job: Job, measures: str) -> str:
    if not job.space.free:
        return "All parameters were fixed, so nothing was searched."
    if job.generations:
        return (
            f"Ten NSGA-II searches (100 sets, {job.generations} generations) minimised one noisy "
            f"run's distances to the {measures}. Of the searches' best in reaching error, the best "
            "with better than average straightness was taken."
        )
    return (
        f"Summaries of the {measures} were fitted by simulated moments, under a prior that is "
        f"flat on each parameter's scale; intervals hold the central {percent(job.level)} of the "
        "posterior. Where the model misfitted, CMA-ES minimised the continuous ranked probability "
        "score (CRPS), and intervals were widened over the sets that scored within 3% of the best."
    )


def _scaling(fits: Sequence[PersonFit]) -> str:
    scalings = {fit.job.model.scaling(fit.job.recording.interface) for fit in fits}
    if len(scalings) > 1:
        return "The participants' interfaces differ in scale, and so may their parameters."
    return scalings.pop()
