"""`compare` for cursor recordings: models and baselines on the same trials and scores."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from motorlearn.analysis.people import attempt_each, successes
from motorlearn.analysis.ranking import BEST, FEWEST_PEOPLE, TIE, Difference, cannot_tell
from motorlearn.bomi.inference import cautions, prose, tables
from motorlearn.bomi.inference.person import Job, PersonFit, fit_person
from motorlearn.bomi.model import CursorModel
from motorlearn.bomi.models.baselines import baseline_scores
from motorlearn.bomi.options import CompareOptions
from motorlearn.bomi.recording import CursorData
from motorlearn.bomi.scores import SCORE_NAMES, TrialScore, standard_error
from motorlearn.core.arrays import Booleans
from motorlearn.core.errors import InputError
from motorlearn.core.model import check_labels
from motorlearn.core.parsing import span
from motorlearn.core.results import Comparison
from motorlearn.core.space import Space
from motorlearn.core.words import who

_HEADLINES = {"path_error": "Paths are", "crps_reaching_error": "Reaching error is"}
_IN_WORDS = {
    "minimum-jerk": "a minimum-jerk line",
    "exponential": "an exponential curve",
    "constant": "a constant",
}

Scores = dict[str, dict[str, TrialScore]]


def compare(data: CursorData, models: Sequence[CursorModel], options: CompareOptions) -> Comparison:
    """Fit each model to the earlier sessions, and score it there and on the later ones.

    A model with a delay enters twice: with it, and without.
    """
    seed, executor = options["seed"], options.get("executor")
    window, hold_out = options["window"], options.get("hold_out")
    check_labels([*(name for name, _ in _contenders(models)), *_IN_WORDS])
    contenders = dict(_contenders(models))
    seconds = span("`window`", window)
    jobs = [
        Job(person, model, space, seed, seconds, hold_out)
        for person in data.people
        for model, space in contenders.values()
    ]
    attempts = iter(attempt_each(fit_person, jobs, executor))
    names = [person.participant for person in data.people]
    people, left_out = successes(
        names, [_all_or_none(islice(attempts, len(contenders))) for _ in names]
    )

    scored, parameters = {}, []
    for fits in people:
        first = fits[0]
        own = {name: fit.prediction.scores for name, fit in zip(contenders, fits, strict=True)}
        own |= baseline_scores(first.observed, first.fitted)
        scored[first.job.recording.participant] = own, first.fitted
        for name, fit in zip(contenders, fits, strict=True):
            parameters.append(tables.parameter_table(fit).assign(model=name))
    scores = pd.concat([tables.score_table(n, *s) for n, s in scored.items()], ignore_index=True)
    ranking = pd.concat(_rankings(list(scored.values()), scores), ignore_index=True)
    return Comparison(
        kind="bomi.compare",
        title=f"Models of {who(list(scored))}",
        finding=_finding(ranking),
        tables={
            "ranking": ranking,
            "scores": scores,
            "parameters": pd.concat(parameters, ignore_index=True),
        },
        shown={"ranking": "Scores, and how far behind the best (with a 90% interval)"},
        cautions=(
            *left_out,
            *_cautions(len(people), models),
            *cautions.if_synthetic(data.people),
            *cautions.of_recordings(data.people),
        ),
        methods=(
            f"{prose.fit_methods([fits[0] for fits in people])} "
            "Each contender was fitted to the earlier trials "
            "and scored, running free, on those and on any later ones. The exponential curve and "
            "the constant scatter as the fitted trials did around them. A difference is paired, "
            f"over people if there are {FEWEST_PEOPLE} or more, else over batches of trials."
        ),
        citations=prose.citations(models),
    )


def _contenders(models: Sequence[CursorModel]) -> Iterator[tuple[str, tuple[CursorModel, Space]]]:
    for model in models:
        name = model.label
        yield name, (model, Space.of(model.parameters))
        if model.onset:
            without = Space.of(model.parameters, {model.onset: 0.0})
            yield f"{name} without {model.onset}", (model, without)


def _all_or_none(attempts: Iterator[PersonFit | InputError]) -> list[PersonFit] | InputError:
    made = list(attempts)
    errors = [attempt for attempt in made if isinstance(attempt, InputError)]
    return errors[0] if errors else [fit for fit in made if isinstance(fit, PersonFit)]


def _rankings(
    people: Sequence[tuple[Scores, Booleans]], scores: pd.DataFrame
) -> Iterator[pd.DataFrame]:
    """Rank on each score, on the held-out trials if there are any, with the fitted score beside."""
    split = "held_out" if (scores["split"] == "held_out").any() else "fitted"
    for score in SCORE_NAMES:
        rows = scores[scores["score"] == score]
        values = rows[rows["split"] == split].pivot(
            index="participant", columns="model", values="value"
        )
        if values.shape[1] < 2 or (values := values.dropna()).empty:
            continue
        order = values.mean().sort_values()
        best, ranks = str(order.index[0]), []
        for name in map(str, order.index):
            behind = values[name] - values[best]
            if len(values) >= FEWEST_PEOPLE:
                shares = (behind - behind.mean()).to_numpy() / len(values)
            else:
                batches = _shares(people, score, name, best, split)
                shares = np.concatenate(list(batches)) / len(values)
            difference = Difference.with_error(behind.mean(), standard_error(shares), len(shares))
            verdict = BEST if name == best else difference.verdict
            in_sample = rows.loc[(rows["split"] == "fitted") & (rows["model"] == name), "value"]
            ranks.append(
                {"score": score, "model": name, "fitted": in_sample.mean()}
                | {"held_out": order[name] if split == "held_out" else np.nan}
                | {"behind": behind.mean(), "lower": difference.lower}
                | {"upper": difference.upper, "verdict": verdict}
            )
        yield pd.DataFrame(ranks)


def _shares(
    people: Sequence[tuple[Scores, Booleans]], score: str, one: str, other: str, split: str
) -> Iterator[np.ndarray]:
    for own, fitted in people:
        if score in own.get(one, {}) and score in own.get(other, {}):
            trials = fitted if split == "fitted" else ~fitted
            yield own[one][score].over(trials)[1] - own[other][score].over(trials)[1]


def _finding(ranking: pd.DataFrame) -> str:
    where = "the fitted" if ranking["held_out"].isna().all() else "held-out"
    sentences = []
    for score, subject in _HEADLINES.items():
        rows = ranking[ranking["score"] == score]
        if len(rows):
            names = rows["model"].replace(_IN_WORDS)
            level = list(names[rows["verdict"] == TIE])
            tie = f", but {cannot_tell('it', level)}" if level else ""
            sentences.append(f"{subject} best predicted by {names.iloc[0]}{tie}.")
    text = " ".join(sentences)
    return f"On {where} trials, {text[0].lower()}{text[1:]}"


def _cautions(people: int, models: Sequence[CursorModel]) -> Iterator[str]:
    if people < FEWEST_PEOPLE:
        yield "With so few participants, the intervals are over trials and speak of them alone."
    if any(model.has_paths for model in models):
        yield (
            "A model with paths is fitted to paths, reaching error and straightness at once; the "
            "others are fitted only to what they are scored on, which favours them."
        )
