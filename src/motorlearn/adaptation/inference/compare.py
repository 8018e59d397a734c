"""Compare trial-by-trial models with each other and with baselines."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.adaptation.inference import scoring, tables
from motorlearn.adaptation.inference.cautions import wild_cautions
from motorlearn.adaptation.inference.scoring import (
    BLOCKS,
    FOLDS,
    Scored,
    advantage,
    winner,
)
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.models.baselines import BASELINES
from motorlearn.adaptation.options import CompareOptions
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import RULE, wild_trials
from motorlearn.analysis.estimates import with_interval
from motorlearn.analysis.ranking import BEST, FEWEST_PEOPLE, TIE, Difference, cannot_tell
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.model import check_labels, citations
from motorlearn.core.results import Comparison
from motorlearn.core.words import counted, listed


def compare(data: Trials, models: Sequence[TrialModel], options: CompareOptions) -> Comparison:
    """Score models and baselines for each person and for the group, and say if they differ."""
    seed, executor, keep_wild = options["seed"], options.get("executor"), options["keep_wild"]
    check_labels(model.label for model in (*models, *BASELINES))
    wild = wild_trials(data)
    aside = wild & (not keep_wild)
    scored = scoring.score(data, [*models, *BASELINES], aside, seed, executor)
    held_out, names = scoring.by_block(data, aside, scored), [one.name for one in scored]
    best = int(held_out[: len(models)].sum(axis=(1, 2)).argmax())
    rivals = len(models) if len(models) > 1 else len(scored)
    winners = [winner(held_out[:rivals, [person]]) for person in range(held_out.shape[1])]
    aic = np.array([scoring.criterion(data, one, 2) for one in scored])
    penalty = np.log(data.total(np.isfinite(data.response) & ~aside))
    bic = np.array([scoring.criterion(data, one, penalty) for one in scored])
    ranking = pd.DataFrame(
        [
            {
                "model": one.name,
                "parameters": one.free,
                "held_out": held_out[index].sum(axis=1).mean(),
                **_behind(advantage(held_out[best] - held_out[index]), index == best),
                "aic": aic[index].mean(),
                "bic": bic[index].mean(),
                "best_by_aic": int((aic.argmin(axis=0) == index).sum()),
            }
            for index, one in enumerate(scored)
        ]
    )
    people = pd.DataFrame(
        {
            "participant": data.participants,
            "held_out": [TIE if index is None else names[index] for index in winners],
            "aic": np.take(names, aic.argmin(axis=0)),
            "bic": np.take(names, bic.argmin(axis=0)),
        }
    )
    predictions = {f"held_out {one.name}": one.held_out[:, 0] for one in scored}
    return Comparison(
        kind="adaptation.compare",
        title="Comparison of trial-by-trial models",
        finding=_finding(held_out, names, len(models), best),
        tables={
            "ranking": ranking,
            "scores": pd.concat([_scores(data, aside, one) for one in scored], ignore_index=True),
            "verdicts": people,
            "trials": tables.trial_table(data, aside, **predictions),
            "reading": tables.reading_table(data),
        },
        shown={
            "ranking": "Means a person: held-out log likelihood (higher is better), how far it is "
            f"behind {names[best]} with a 90% interval, and AIC and BIC (lower is better)",
            **tables.READING,
        },
        cautions=(
            *data.cautions,
            *wild_cautions(data, wild, aside),
            *_cautions(ranking.head(len(models)), people, best),
        ),
        methods=(
            f"Each model was fitted to each person alone by maximum likelihood with motorlearn, "
            f"which gave AIC and BIC. Each person's trials were cut into {BLOCKS} blocks, and "
            f"every {FOLDS}th block in turn was treated as missing in a further fit, except for "
            "the first trial. With those parameters, each held-out response was scored by its "
            "log density given the responses before it. Two baselines that ignore the "
            "perturbation, a constant and a random walk, were scored in the same way. Models "
            "count as separated if the paired 90% t interval of their difference, over people "
            f"(over blocks for fewer than {FEWEST_PEOPLE}), excludes zero."
            + f" A response was treated as missing if it lay {RULE}."
            * bool(aside.any())
        ),
        citations=citations(models),
    )


def _behind(difference: Difference, is_best: bool) -> dict[str, Any]:
    values = [np.nan] * 3 if is_best else difference
    columns = dict(zip(("behind", "lower", "upper"), values, strict=True))
    return columns | {"verdict": BEST if is_best else difference.verdict}


def _scores(data: Trials, aside: Booleans, one: Scored) -> pd.DataFrame:
    """Return a model's scores for each person, and then their mean, with no participant."""
    responses = np.where(aside, np.nan, data.response)
    counts = data.total(np.isfinite(responses))

    def with_mean(values: Floats) -> tuple[Floats, Floats]:
        error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
        return np.append(values, values.mean()), np.append(np.full(len(values), np.nan), error)

    parts = []
    for split, rows in (("fitted", one.fitted), ("held_out", one.held_out)):
        scores = {
            "log_likelihood": data.total(rows[:, 1]),
            "one_step_mse": data.total((responses - rows[:, 0]) ** 2)
            / data.total(np.isfinite(rows[:, 1])),
        }
        if split == "fitted":
            scores["aic"] = scoring.criterion(data, one, 2)
            scores["bic"] = scoring.criterion(data, one, np.log(counts))
        means = {name: with_mean(values) for name, values in scores.items()}
        parts.append(tables.score_rows([*data.participants, ""], one.name, split, **means))
    return pd.concat(parts)


def _finding(held_out: Floats, names: list[str], models: int, best: int) -> str:
    leads = {
        name: advantage(held_out[best] - other) for name, other in zip(names, held_out, strict=True)
    }
    who, sentences = counted(held_out.shape[1], "participant"), []
    if rivals := [name for name in names[:models] if name != names[best]]:
        nearest = min(rivals, key=lambda name: leads[name].lower)
        lead = f"{with_interval(leads[nearest])} in log likelihood a person (90% interval)"
        sentences.append(
            f"In {who}, {names[best]} predicts held-out trials best: it leads {nearest} by {lead}."
            if leads[nearest].lower > 0
            else f"In {who}, {cannot_tell(names[best], [nearest])}: on held-out "
            f"trials it leads by {lead}."
        )
    subject = "It" if rivals else f"On the held-out trials of {who}, {names[best]}"
    if unbeaten := [
        name.partition(": ")[2] for name in names[models:] if not leads[name].lower > 0
    ]:
        return " ".join(
            [
                *sentences,
                f"{subject} is not clearly better than a trivial baseline ({listed(unbeaten)}).",
            ]
        )
    return " ".join([*sentences, f"{subject} beats both trivial baselines."])


def _cautions(ranking: pd.DataFrame, people: pd.DataFrame, best: int) -> list[str]:
    cautions = []
    if len(people) > 1 and (undecided := int((people["held_out"] == TIE).sum())):
        cautions.append(
            f"For {undecided:,} of {len(people):,} people, their own trials do not single out a "
            "model. Each person's verdict is in verdicts.csv."
        )
    for name in ("aic", "bic"):
        if (favourite := int(ranking[name].argmin())) != best:
            cautions.append(f"{name.upper()} favours {ranking['model'].iloc[favourite]} instead.")
    return cautions
