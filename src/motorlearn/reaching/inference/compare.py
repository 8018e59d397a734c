"""`compare` for reaches in force fields: models and baselines on the same held-out trials."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from motorlearn.analysis.estimates import with_interval
from motorlearn.analysis.options import InferenceOptions
from motorlearn.analysis.people import ReportShare, attempt_each, grouped_notes, successes
from motorlearn.analysis.ranking import BEST, FEWEST_PEOPLE, OVER_TRIALS, Difference, cannot_tell
from motorlearn.core.arrays import Booleans
from motorlearn.core.intervals import percent
from motorlearn.core.model import citations
from motorlearn.core.results import Comparison
from motorlearn.core.space import Space
from motorlearn.core.words import listed, who
from motorlearn.reaching.inference import prose
from motorlearn.reaching.inference.baselines import baseline_paths
from motorlearn.reaching.inference.observed import Observed, Paths, observed_people
from motorlearn.reaching.inference.person import Job, runs_away
from motorlearn.reaching.inference.scores import (
    AFTER_EFFECT,
    FITTED,
    HELD_OUT,
    LATER,
    SCORES,
    Errors,
    alternately,
    errors_of,
    score_table,
)
from motorlearn.reaching.inference.stages import AFTER_EFFECT_TRIALS, LAST_TRIALS, Course
from motorlearn.reaching.model import ReachingModel
from motorlearn.reaching.path_model import as_path_model
from motorlearn.reaching.reaches import Reaches

_RANKING_COLUMNS = (
    *("score", "split", "model", "value", "behind"),
    *("standard_error", "lower", "upper", "verdict"),
)


def compare(
    data: Reaches, models: Sequence[ReachingModel], options: InferenceOptions
) -> Comparison:
    """Score models and three baselines on alternate trials, on later ones and on after-effects."""
    people = observed_people(data)
    jobs = [jobs_for(person, models, options["seed"]) for person in people]
    attempts = attempt_each(_scored, jobs, options.get("executor"))
    outcomes, left_out = successes([person.participant for person in people], attempts)
    errors = {name: own for name, own, _ in outcomes}
    ran_away = grouped_notes(
        (name, f"{model} runs away on some held-out trials, where it is scored as wholly wrong.")
        for name, _, runaways in outcomes
        for model in sorted(runaways)
    )
    scored = [person for person in people if person.participant in errors]
    ranking = ranking_table(errors, options["level"])
    summary = ranking.pivot_table("value", ["score", "model"], "split", sort=False).reset_index()
    level = percent(options["level"])
    return Comparison(
        kind="reaching.compare",
        title=f"Models of the reaches of {who(list(errors))}",
        finding=_finding(errors, [model.label for model in models], ranking, options["level"]),
        tables={
            "ranking": ranking,
            "summary": summary.rename_axis(columns=None),
            "held_out": ranking[ranking["split"] == HELD_OUT].drop(columns="split"),
            "scores": score_table(errors),
        },
        shown={
            "summary": "Mean errors, in cm for paths and N for forces. Lower is better",
            "held_out": f"Held-out trials: how far behind the best, with a {level} interval",
        },
        cautions=(
            *left_out,
            *ran_away,
            *_cautions(len(errors), models),
            *prose.data_cautions(data, scored),
        ),
        methods=" ".join(
            [
                prose.sample_in_words(data, scored),
                prose.fitting_in_words(scored),
                *map(prose.model_in_words, jobs[0]),
                _scoring_in_words(level),
            ]
        ),
        citations=citations(models),
    )


def jobs_for(person: Observed, models: Sequence[ReachingModel], seed: int) -> list[Job]:
    """Return a job for each model, with its usual free parameters."""
    fitted = map(as_path_model, models)
    return [Job.of(person, model, Space.of(model.parameters), (), seed) for model in fitted]


def model_paths(jobs: Sequence[Job], runaways: set[str], fitted: Booleans) -> dict[str, Paths]:
    """Fit some of a person's trials, and return each model's prediction of them all.

    A model can be stable on the fitted trials and run away on others. It is then added to
    `runaways`, and scored there as wholly wrong. To leave the person out would hide the failure,
    and so favour that model.
    """
    predictions = {}
    for job in jobs:
        point, _ = job.best_fit(fitted)
        paths = job.objective.paths(point)
        is_lost = runs_away(job.person, paths)
        if is_lost.any():
            runaways.add(job.model.label)
        predictions[job.model.label] = _wholly_wrong(job.person).where(is_lost, paths)
    return predictions


def _wholly_wrong(person: Observed) -> Paths:
    """Return paths that miss by a reach's length, the largest channel force, and an index of 1."""
    lateral, forward, index = person.paths
    largest_force = np.nan_to_num(np.abs(lateral[:, person.channel])).max(initial=0)
    miss = np.where(person.channel, largest_force, person.distance)
    return Paths(lateral + miss, forward, index + 1)


def _scored(jobs: Sequence[Job], report: ReportShare) -> tuple[str, list[Errors], set[str]]:
    person = jobs[0].person
    course = Course.of(person)
    runaways: set[str] = set()

    def predict(fitted: Booleans) -> dict[str, Paths]:
        return model_paths(jobs, runaways, fitted) | baseline_paths(person, fitted)

    errors = list(errors_of(person, predict(np.ones(len(person.trials), dtype=bool)), FITTED))
    report(0.25)
    errors += errors_of(person, alternately(person, predict), HELD_OUT)
    report(0.75)
    from_early = predict(course.is_early)
    errors += errors_of(person, from_early, LATER, ~course.is_early)
    errors += errors_of(person, from_early, AFTER_EFFECT, course.is_after_effect)
    return person.participant, errors, runaways


def paired(people: Mapping[str, Sequence[Errors]], score: str, split: str) -> pd.DataFrame:
    """Return one column a contender, and one row a person or, if they are few, a trial."""
    tables = [
        pd.DataFrame({e.model: e.values for e in errors if (e.score, e.split) == (score, split)})
        for errors in people.values()
    ]
    tables = [table for table in tables if len(table)]
    if len(tables) >= FEWEST_PEOPLE:
        return pd.DataFrame([table.mean() for table in tables])
    return pd.concat(tables) if tables else pd.DataFrame()


def ranking_table(people: Mapping[str, Sequence[Errors]], level: float) -> pd.DataFrame:
    """Return ranking.csv: for each score and split, how far each contender is behind the best."""
    rows = []
    for score in SCORES:
        for split in (FITTED, HELD_OUT, LATER, AFTER_EFFECT):
            values = paired(people, score, split)
            if len(values) < 2:
                continue
            best = values.mean().idxmin()
            for model, own in values.items():
                gaps = own - values[best]
                behind = Difference.paired(gaps.to_numpy(), level)
                verdict = BEST if model == best else behind.verdict
                spread = (gaps.sem(), behind.lower, behind.upper)
                rows.append((score, split, model, own.mean(), behind.estimate, *spread, verdict))
    return pd.DataFrame(rows, columns=list(_RANKING_COLUMNS))


def _finding(
    people: Mapping[str, Sequence[Errors]],
    models: Sequence[str],
    ranking: pd.DataFrame,
    level: float,
) -> str:
    score = str(ranking["score"].iloc[0])  # Paths, unless every reach was in the channel.
    unit = SCORES[score]
    values = paired(people, score, HELD_OUT)
    best = str(values[models].mean().idxmin())
    behind = {
        str(name): Difference.paired((own - values[best]).to_numpy(), level)
        for name, own in values.drop(columns=best).items()
    }
    sentences = [
        f"On held-out trials, {best} has a {score.replace('_', ' ')} of "
        f"{values[best].mean():.2f} {unit}."
    ]
    if rivals := [name for name in models if name != best]:
        nearest = min(rivals, key=lambda name: behind[name].lower)
        lead = f"{with_interval(behind[nearest])} {unit} ({percent(level)} interval)"
        if behind[nearest].is_clear:
            sentences.append(f"It leads {nearest} by {lead}.")
        else:
            sentences.append(f"But {cannot_tell('it', [nearest])}: it leads by {lead}.")
    baselines = [name for name in behind if name not in models]
    sentences.append(_against_baselines({name: behind[name] for name in baselines}))
    rows = ranking[(ranking["split"] == AFTER_EFFECT) & (ranking["score"] == score)]
    if len(after := rows.set_index("model")["value"]):
        sentences.append(
            f"Fitted to early trials, it predicts after-effects to {after[best]:.2f} {unit}, and "
            f"the best baseline to {after[baselines].min():.2f}."
        )
    return " ".join(sentences)


def _against_baselines(behind: Mapping[str, Difference]) -> str:
    gaps = {name.removeprefix("baseline: "): gap for name, gap in behind.items()}
    if better := [name for name, gap in gaps.items() if gap.upper < 0]:
        return f"A baseline does clearly better ({listed(better)})."
    if unbeaten := [name for name, gap in gaps.items() if not gap.is_clear]:
        return f"It does not clearly beat every baseline ({listed(unbeaten)})."
    return "It beats all three baselines."


def _cautions(people: int, models: Sequence[ReachingModel]) -> Iterator[str]:
    if any(model.name == "adp" for model in models):
        yield prose.NO_EVIDENCE
    if people < FEWEST_PEOPLE:
        yield OVER_TRIALS


def _scoring_in_words(level: str) -> str:
    return (
        "For held_out, the odd recorded trials of each kind were fitted and the even ones "
        "predicted, and then the reverse. For later, trials up to the middle of the first field "
        f"were fitted and the rest predicted; after_effect is the first {AFTER_EFFECT_TRIALS} of "
        "those of each kind after a field. Path error is the RMS distance within a free reach, "
        "force error its counterpart in the channel, and index error the absolute difference in "
        "the adaptation index, each averaged over trials and then people. The baselines were a "
        "straight minimum-jerk reach, the previous recorded trial of the same kind, and the "
        "person's mean in each block (baseline, each half of a field, after-effect and washout) "
        f"or, where none of a block was fitted, of the last {LAST_TRIALS} fitted trials in its "
        f"field. Contenders count as separated if the paired {level} t interval of their "
        f"difference, over people (over trials for fewer than {FEWEST_PEOPLE}), excludes zero."
    )
