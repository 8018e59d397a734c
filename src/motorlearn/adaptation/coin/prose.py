"""A fit of COIN in words: its finding, its cautions and its methods."""

from collections.abc import Iterator, Sequence

import pandas as pd

from motorlearn.adaptation.as_read import sample_in_words, schedule_in_words
from motorlearn.adaptation.coin import estimates, search
from motorlearn.adaptation.coin.constants import MAX_CONTEXTS, NOVELTY, PARTICLES, SENSORY_NOISE
from motorlearn.adaptation.coin.estimates import Estimate, Problem
from motorlearn.adaptation.coin.model import COIN
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.prose import CAUSES
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import outliers_in_words
from motorlearn.analysis.checks import Check, failure_in_words, outcome_in_words
from motorlearn.analysis.estimates import FIXED, UNDETERMINED, noted
from motorlearn.core.arrays import Booleans
from motorlearn.core.parameters import Parameter
from motorlearn.core.space import Space
from motorlearn.core.words import counted, listed, who

SUMMARY_HEADING = (
    "Estimates from the better seed and from the other. Sizes are shares of the largest "
    "perturbation, and are also given in the data's unit"
)
NO_INTERVALS = (
    "There are no intervals, since no method for them has been shown to cover with this model."
)
_DISAGREEMENT = 4.0
"""Seeds disagree if their scores are further apart than this, in log units. It is a judgement."""


def finding(
    data: Trials,
    model: COIN,
    design: Design,
    average: str | None,
    summary: pd.DataFrame,
    seeds: pd.DataFrame,
    views: Sequence[Check],
) -> str:
    """Say any failure first, then the schedule, the estimates, the seeds' spread and the check."""
    people = counted(len(data.participants), "participant")
    manner = f"to the {average} curves of" if average else "by likelihood to"
    sentences = [
        *failure_in_words(model.name, views, CAUSES),
        schedule_in_words(data),
        f"The {model.name} model was fitted {manner} {people}.",
    ]
    quoted = summary[~noted(summary, FIXED, UNDETERMINED)]
    if design.group_count == 1 and len(quoted):
        subject = "Estimates" if average or len(data.participants) == 1 else "Their medians"
        entries = ", ".join(f"{row.parameter} {row.estimate:.3g}" for row in quoted.itertuples())
        sentences.append(f"{subject}, with sizes as shares of the largest perturbation: {entries}.")
    sentences += [NO_INTERVALS, _on_seeds(seeds), *outcome_in_words(views, design.group_names)]
    return " ".join(sentences)


def _on_seeds(seeds: pd.DataFrame) -> str:
    is_of_people = "log_likelihood" in seeds
    name = "log likelihood" if is_of_people else "RMS error"
    scores = seeds["log_likelihood" if is_of_people else "rms_error"].to_numpy()
    best, other = scores.reshape(-1, estimates.SEEDS).T
    if len(best) == 1:
        return f"The {name} is {best[0]:.4g}, and from the other seed {other[0]:.4g}."
    gaps = pd.Series(best - other).abs()
    return (
        f"Two seeds end a median of {gaps.median():.2g} apart in {name}, and at most "
        f"{gaps.max():.3g}."
    )


def cautions(
    data: Trials,
    model: COIN,
    design: Design,
    problems: Sequence[Problem],
    found: Sequence[Sequence[Estimate]],
) -> Iterator[str]:
    """Say what these data and this method cannot tell."""
    disagree = [
        problem.name or "everyone"
        for problem, (best, other) in zip(problems, found, strict=True)
        if abs(best.cost - other.cost) > _DISAGREEMENT
    ]
    if disagree:
        whom = listed(disagree) if problems[0].is_average else who(disagree)
        yield (
            f"For {whom}, the two seeds' scores are over {_DISAGREEMENT:g} log units apart. A "
            "score is noisy, and a search may have missed the best fit. See seeds.csv, and try "
            "another `seed`."
        )
    if design.group_count > 1:
        yield "Groups were fitted apart. Without intervals, no difference between them is claimed."
    if model.cue_column(data.table):
        yield "alpha_e, which says how far cues are trusted, was not fitted. `fix` sets it."
    if data.table["break_follows"].any():
        yield "The coin model ignores breaks."


def methods(data: Trials, space: Space, average: str | None, aside: Booleans) -> str:
    """Return a paragraph for a paper. `aside` marks the wild trials that were left out."""
    cost = (
        "The likelihood of each response given the earlier ones was estimated by a particle filter "
        f"over {estimates.RUNS_FOR_A_LIKELIHOOD} runs of the model, which drew their own feedback "
        "noise. A group's values are its people's medians."
    )
    free = space.free
    if average:
        free = tuple(parameter for parameter in free if parameter.name != "sigma_m")
        cost = (
            f"The data were the {average} curves of people with the same schedule. The cost was "
            f"the squared error of the mean of {estimates.RUNS_FOR_A_CURVE} runs, over twice the "
            "curve's noise variance. Unless it was fixed, sigma_m was the median of people's, "
            "judged from the steps between their responses."
        )
    priors = listed([_prior_in_words(parameter) for parameter in free], len(free))
    fixed = [f"{name} at {value:g}" for name, value in space.fixed.items()]
    sentences = [
        f"The coin model was fitted with motorlearn, with {PARTICLES} particles, at most "
        f"{MAX_CONTEXTS} contexts, sensory noise of {SENSORY_NOISE} and gamma {NOVELTY}. Sizes "
        "were in units of the largest perturbation. Clamps counted as trials without feedback.",
        sample_in_words(data),
        outliers_in_words(data, aside),
        cost,
        f"The priors were normal, for {priors}." if free else "",
        f"We fixed {listed(fixed, len(fixed))}.",
        f"From the best of {search.FIRST_POINTS} points, CMA-ES ran {search.GENERATIONS} "
        f"generations of {search.POPULATION}, and its last {search.AVERAGED_GENERATIONS} means "
        f"were averaged. The answers of {estimates.SEEDS} seeds were scored with "
        f"{estimates.RUNS_FOR_A_SCORE} fresh runs, and the more probable was kept.",
    ]
    return " ".join(filter(None, sentences))


def _prior_in_words(parameter: Parameter) -> str:
    prior = search.PRIORS[parameter.name]
    centre = "a value from the responses' steps" if parameter.name == "sigma_m" else prior.centre
    low, high = parameter.range
    return (
        f"{parameter.name} (about {centre}, SD {prior.sd:g} on a {parameter.scale} scale, from "
        f"{low:g} to {high:g})"
    )
