"""Compare trial-by-trial models with each other and with baselines."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from motorlearn.adaptation.as_read import READING, axis_labels, reading_table
from motorlearn.adaptation.inference import tables
from motorlearn.adaptation.inference.cautions import wild_cautions
from motorlearn.adaptation.inference.contenders import (
    common_reports,
    on_common_outputs,
    on_unscored_reports,
)
from motorlearn.adaptation.inference.scoring import BLOCKS, FOLDS, Scored, clear_winner, lead, score
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.models.baselines import baselines_for
from motorlearn.adaptation.options import CompareOptions
from motorlearn.adaptation.standalone import standalone_among
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import outliers_in_words, wild_trials
from motorlearn.analysis.estimates import with_interval
from motorlearn.analysis.ranking import BEST, FEWEST_PEOPLE, TIE, Difference, cannot_tell
from motorlearn.core.arrays import Booleans
from motorlearn.core.intervals import percent
from motorlearn.core.model import check_labels, citations
from motorlearn.core.results import Comparison
from motorlearn.core.words import counted, listed


def compare(data: Trials, models: Sequence[TrialModel], options: CompareOptions) -> Comparison:
    """Score models and baselines for each person and for the group, and say if they differ."""
    reports = common_reports(models, data)
    contenders = [*on_common_outputs(models, data), *baselines_for(reports)]
    check_labels(model.label for model in contenders)
    level = options["level"]
    wild = wild_trials(data, reports=reports)
    aside = np.zeros_like(wild) if options["keep_wild"] else wild
    scored = score(data, contenders, aside, options["seed"], options.get("executor"))
    candidates = scored[: len(models)]
    baselines = scored[len(models) :]
    best = max(candidates, key=lambda one: one.held_out_by_block.sum())
    # A single model has only the baselines to be told apart from.
    verdicts = _verdicts(data, scored, candidates if len(candidates) > 1 else scored, level)
    predictions = {f"held_out {one.name}": one.held_out.mean[:, 0] for one in scored}
    scores = [rows for one in scored for rows in _score_rows(data, aside, one)]
    return Comparison(
        kind="adaptation.compare",
        title="Comparison of trial-by-trial models",
        finding=_finding(best, candidates, baselines, level) + _on_people(verdicts),
        tables={
            "ranking": _ranking(scored, best, level),
            "scores": pd.concat(scores, ignore_index=True),
            "verdicts": verdicts,
            "trials": tables.trial_table(data, aside, **predictions),
            "reading": reading_table(data),
        },
        arrays=axis_labels(data),
        shown={
            "ranking": "Means a person: held-out log likelihood (higher is better), how far it is "
            f"behind {best.name} with a {percent(level)} interval, and AIC and BIC (lower is "
            "better)",
            **READING,
        },
        cautions=(
            *data.cautions,
            *wild_cautions(data, wild, aside),
            *_cautions(best, candidates),
            *on_unscored_reports(models, data),
            *dict.fromkeys(model.caution_on_scores for model in standalone_among(models)),
        ),
        methods=_methods(models, level, outliers_in_words(data, aside)),
        citations=citations(models),
    )


def _lead_over(best: Scored, other: Scored, level: float) -> Difference:
    return lead(best.held_out_by_block - other.held_out_by_block, level)


def _ranking(scored: Sequence[Scored], best: Scored, level: float) -> pd.DataFrame:
    """Return ranking.csv: each contender's mean scores a person, in the order that was given."""
    best_by_aic = np.argmin([one.aic for one in scored], axis=0)
    rows = []
    for index, one in enumerate(scored):
        behind = Difference(np.nan, np.nan, np.nan) if one is best else _lead_over(best, one, level)
        rows.append(
            {
                "model": one.name,
                "parameters": one.free_parameters,
                "held_out": one.held_out_by_block.sum(axis=1).mean(),
                "behind": behind.estimate,
                "lower": behind.lower,
                "upper": behind.upper,
                "verdict": BEST if one is best else behind.verdict,
                "aic": one.aic.mean(),
                "bic": one.bic.mean(),
                "best_by_aic": int((best_by_aic == index).sum()),
            }
        )
    return pd.DataFrame(rows)


def _verdicts(
    data: Trials, scored: Sequence[Scored], rivals: Sequence[Scored], level: float
) -> pd.DataFrame:
    """Return verdicts.csv: each person's clear winner among `rivals`, and best by AIC and BIC."""
    held_out = np.array([one.held_out_by_block for one in rivals])
    winners = [
        clear_winner(held_out[:, [person]], level) for person in range(len(data.participants))
    ]
    names = np.array([one.name for one in scored])
    return pd.DataFrame(
        {
            "participant": data.participants,
            "held_out": [TIE if index is None else rivals[index].name for index in winners],
            "aic": names[np.argmin([one.aic for one in scored], axis=0)],
            "bic": names[np.argmin([one.bic for one in scored], axis=0)],
        }
    )


def _score_rows(data: Trials, aside: Booleans, one: Scored) -> Iterator[pd.DataFrame]:
    """Yield each of a model's scores: every person's, and then their mean, with no participant."""
    responses = np.where(aside, np.nan, data.response)
    people = len(data.participants)
    for split, predictions in (("fitted", one.fitted), ("held_out", one.held_out)):
        squared_errors = data.total((responses - predictions.mean[:, 0]) ** 2)
        scores = {
            "log_likelihood": data.total(predictions.log_density),
            "one_step_mse": squared_errors / data.total(np.isfinite(predictions.log_density)),
        }
        if split == "fitted":
            scores |= {"aic": one.aic, "bic": one.bic}
        for name, values in scores.items():
            errors = np.full(people + 1, np.nan)  # Only the mean has a standard error.
            if people > 1:
                errors[-1] = values.std(ddof=1) / np.sqrt(people)
            with_mean = np.append(values, values.mean())
            who = [*data.participants, ""]
            yield tables.score_rows(who, one.name, split, name, with_mean, errors)


def _finding(
    best: Scored, candidates: Sequence[Scored], baselines: Sequence[Scored], level: float
) -> str:
    """Say how the best model stands against its nearest rival, and against the baselines."""
    who = counted(len(best.held_out_by_block), "participant")
    unbeaten = [
        baseline.name.removeprefix("baseline: ")
        for baseline in baselines
        if not _lead_over(best, baseline, level).is_clear
    ]
    against_baselines = "beats both trivial baselines."
    if unbeaten:
        against_baselines = f"is not clearly better than a trivial baseline ({listed(unbeaten)})."
    leads = {one.name: _lead_over(best, one, level) for one in candidates if one is not best}
    if not leads:
        return f"On the held-out trials of {who}, {best.name} {against_baselines}"

    nearest = min(leads, key=lambda name: leads[name].lower)
    margin = f"{with_interval(leads[nearest])} in log likelihood a person"
    margin += f" ({percent(level)} interval)"
    if leads[nearest].is_clear:
        verdict = f"{best.name} predicts held-out trials best: it leads {nearest} by {margin}"
    else:
        verdict = f"{cannot_tell(best.name, [nearest])}: on held-out trials it leads by {margin}"
    return f"In {who}, {verdict}. It {against_baselines}"


def _on_people(verdicts: pd.DataFrame) -> str:
    if len(verdicts) == 1:
        return ""
    decided = int((verdicts["held_out"] != TIE).sum())
    return f" People's own trials single out a model for {decided:,} of them; see verdicts.csv."


def _cautions(best: Scored, candidates: Sequence[Scored]) -> Iterator[str]:
    favourites = {
        "AIC": min(candidates, key=lambda one: one.aic.mean()),
        "BIC": min(candidates, key=lambda one: one.bic.mean()),
    }
    for criterion, favourite in favourites.items():
        if favourite is not best:
            yield f"{criterion} favours {favourite.name} instead."


def _methods(models: Sequence[TrialModel], level: float, outliers: str) -> str:
    methods = (
        "Each model was fitted to each person alone by maximum likelihood with motorlearn, which "
        f"gave AIC and BIC. Each person's trials were cut into up to {BLOCKS} blocks, and every "
        f"{FOLDS}th block in turn was treated as missing in a further fit, except for the first "
        "trial. With those parameters, each held-out response was scored by its log density given "
        "the responses before it. Two baselines that ignore the perturbation, a constant and a "
        "random walk, were scored in the same way. Models count as separated if the paired "
        f"{percent(level)} t interval of their difference, over people (over blocks for fewer than "
        f"{FEWEST_PEOPLE}), excludes zero."
    )
    return " ".join([methods, outliers, *{model.how_scored for model in standalone_among(models)}])
