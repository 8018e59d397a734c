"""`compare` for cursor recordings: models and baselines on the same trials and scores."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.analysis.people import all_or_error, attempt_each, successes
from motorlearn.analysis.ranking import (
    BEST,
    FEWEST_PEOPLE,
    OVER_TRIALS,
    TIE,
    WORSE,
    Difference,
    cannot_tell,
)
from motorlearn.bomi.baselines.ensembles import NEAREST_TRIALS
from motorlearn.bomi.baselines.scoring import IN_WORDS, baseline_scores
from motorlearn.bomi.inference import cautions, prose, tables
from motorlearn.bomi.inference.person import Job, PersonFit, fit_person
from motorlearn.bomi.model import CursorModel
from motorlearn.bomi.options import CompareOptions
from motorlearn.bomi.recording import CursorData, Recording
from motorlearn.bomi.scores import SCORE_NAMES, Scoreboard, standard_error
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.intervals import percent
from motorlearn.core.model import check_labels
from motorlearn.core.parsing import span
from motorlearn.core.results import Comparison
from motorlearn.core.space import Space
from motorlearn.core.words import who

_HEADLINES = {
    "path_error": "Mean paths are",
    "crps_path": "Paths with their spread are",
    "crps_reaching_error": "Reaching error is",
}
"""The scores that the finding speaks of, and how each one's sentence begins."""
_RANKING_COLUMNS = ["score", "model", "fitted", "held_out", "behind", "lower", "upper", "verdict"]
_METHODS = (
    "Each contender was fitted to the earlier trials and scored, running free, on those and on any "
    "later ones. A model with paths was fitted to all measures at once, and the others only to "
    "what they are scored on, which favours them. The exponential curve and the constant scatter "
    "as the fitted trials did. The two lines take their spread from the residuals of the "
    f"nearest {NEAREST_TRIALS} fitted trials, and the template is those trials' own paths between "
    "the same targets. The bowed line and the template are told each trial's first position, if "
    "targets were usually captured. A baseline is left out of a score that these trials or this "
    f"window do not let it give. A difference is paired, over people if there are {FEWEST_PEOPLE} "
    "or more, else over batches of trials."
)


class _Contender(NamedTuple):
    """A model with some of its parameters free, under the name that it competes by."""

    name: str
    model: CursorModel
    space: Space


class _Scored(NamedTuple):
    """One participant's scores for all contenders and baselines, and which trials were fitted."""

    scoreboard: Scoreboard
    fitted: Booleans


def compare(data: CursorData, models: Sequence[CursorModel], options: CompareOptions) -> Comparison:
    """Fit each model to the earlier sessions, and score it there and on the later ones.

    A model whose paper has no delay enters twice: with one, and without.
    """
    contenders = list(_contenders(models))
    check_labels([*(contender.name for contender in contenders), *IN_WORDS])
    people, left_out = _fit_all(data.people, contenders, options)

    scored = {}
    parameters = []
    for fits in people:
        scoreboard = {}
        for contender, fit in zip(contenders, fits, strict=True):
            scoreboard[contender.name] = fit.prediction.scores
            parameters.append(tables.parameter_table(fit).assign(model=contender.name))
        any_fit = fits[0]  # All saw the same trials.
        scoreboard |= baseline_scores(
            any_fit.observed, any_fit.fitted, any_fit.job.recording.interface
        )
        scored[any_fit.participant] = _Scored(scoreboard, any_fit.fitted)
    scores = pd.concat(
        [tables.score_table(name, own.scoreboard, own.fitted) for name, own in scored.items()],
        ignore_index=True,
    )
    level = options["level"]
    model_of = {contender.name: contender.model.label for contender in contenders}
    ranking = _ranking(list(scored.values()), scores, model_of, level)
    return Comparison(
        kind="bomi.compare",
        title=f"Models of {who(list(scored))}",
        finding=_finding(ranking),
        tables={
            "ranking": ranking,
            "scores": scores,
            "parameters": pd.concat(parameters, ignore_index=True),
        },
        shown={
            "ranking": f"Scores, and how far behind the best (with a {percent(level)} interval)"
        },
        cautions=(
            *left_out,
            *([OVER_TRIALS] if len(people) < FEWEST_PEOPLE else []),
            *cautions.if_synthetic(data.people),
            *cautions.of_recordings(data.people),
        ),
        methods=f"{prose.fit_methods([fits[0] for fits in people])} {_METHODS}",
        citations=prose.fit_citations(models),
    )


def _contenders(models: Sequence[CursorModel]) -> Iterator[_Contender]:
    for model in models:
        yield _Contender(model.label, model, Space.of(model.parameters))
        if model.onset and model.tried_without_onset:
            without_onset = Space.of(model.parameters, {model.onset: 0.0})
            yield _Contender(f"{model.label} without {model.onset}", model, without_onset)


def _fit_all(
    people: Sequence[Recording], contenders: Sequence[_Contender], options: CompareOptions
) -> tuple[list[list[PersonFit]], list[str]]:
    """Return each participant's fit of each contender, and cautions that say who is left out."""
    window = span("`window`", options["window"])
    jobs = [
        Job(
            person, model, space, options["seed"], window, options["level"], options.get("hold_out")
        )
        for person in people
        for _, model, space in contenders
    ]
    attempts = attempt_each(fit_person, jobs, options.get("executor"))
    by_person = [
        all_or_error(attempts[first : first + len(contenders)])
        for first in range(0, len(jobs), len(contenders))
    ]
    return successes([person.participant for person in people], by_person)


def _ranking(
    people: Sequence[_Scored], scores: pd.DataFrame, model_of: Mapping[str, str], level: float
) -> pd.DataFrame:
    """Rank on each score, on the held-out trials if there are any, with the fitted score beside.

    A score is not ranked if only one model has it, even in two forms: that is a field of one.
    """
    split = "held_out" if (scores["split"] == "held_out").any() else "fitted"
    ranks = []
    for score in SCORE_NAMES:
        of_score = scores[scores["score"] == score]
        in_sample = of_score[of_score["split"] == "fitted"]
        ranked = of_score[of_score["split"] == split]
        values = ranked.pivot(index="participant", columns="model", values="value")
        # A baseline that some people's trials do not allow is left out, and not those people.
        lacking = [name for name in values if name in IN_WORDS and values[name].isna().any()]
        values = values.drop(columns=lacking).dropna()
        if len({model_of.get(name, name) for name in values.columns}) < 2 or values.empty:
            continue
        means = values.mean().sort_values()
        best = str(means.index[0])
        for name in map(str, means.index):
            behind = values[name] - values[best]
            if len(values) >= FEWEST_PEOPLE:
                shares = (behind - behind.mean()).to_numpy() / len(values)
            else:
                shares = _batches_shares(people, score, name, best, split) / len(values)
            error = standard_error(shares)
            difference = Difference.with_error(behind.mean(), error, len(shares), level)
            ranks.append(
                {
                    "score": score,
                    "model": name,
                    "fitted": in_sample.loc[in_sample["model"] == name, "value"].mean(),
                    "held_out": means[name] if split == "held_out" else np.nan,
                    "behind": difference.estimate,
                    "lower": difference.lower,
                    "upper": difference.upper,
                    "verdict": BEST if name == best else difference.verdict,
                }
            )
    return pd.DataFrame(ranks, columns=_RANKING_COLUMNS)


def _batches_shares(
    people: Sequence[_Scored], score: str, one: str, other: str, split: str
) -> Floats:
    """Return what each batch of everyone's trials adds to the error of a difference in score."""
    shares = []
    for scoreboard, fitted in people:
        if score in scoreboard.get(one, {}) and score in scoreboard.get(other, {}):
            trials = fitted if split == "fitted" else ~fitted
            of_one = scoreboard[one][score].over(trials)
            of_other = scoreboard[other][score].over(trials)
            shares.append(of_one.shares - of_other.shares)
    return np.concatenate(shares)


def _finding(ranking: pd.DataFrame) -> str:
    sentences = []
    for score, subject in _HEADLINES.items():
        rows = ranking[ranking["score"] == score]
        if len(rows):
            names = rows["model"].replace(IN_WORDS)
            tied = list(names[rows["verdict"] == TIE])
            reservation = f", but {cannot_tell('it', tied)}" if tied else ""
            sentences.append(f"{subject} best predicted by {names.iloc[0]}{reservation}.")
    if not sentences:
        raise InputError("These trials allow no score on which two contenders could be compared.")
    models = ranking[~ranking["model"].isin(IN_WORDS)]
    if (models["verdict"] == WORSE).all():
        sentences.append("On every score, every model does worse than some baseline.")
    text = " ".join(sentences)
    which = "the fitted" if ranking["held_out"].isna().all() else "held-out"
    return f"On {which} trials, {text[0].lower()}{text[1:]}"
