"""A participant's fit as rows of the result's tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.analysis.estimates import (
    FIXED,
    PARAMETER_COLUMNS,
    RANGE_ONLY,
    UNDETERMINED,
    WIDEST_RATIO,
    bound_note,
    is_undetermined,
    joined,
)
from motorlearn.analysis.ranking import SCORE_COLUMNS
from motorlearn.bomi.inference.person import PersonFit
from motorlearn.bomi.scores import TrialScore, standard_error
from motorlearn.core.arrays import Booleans
from motorlearn.core.parameters import Parameter
from motorlearn.core.result import TAILS

_NEAR_BOUND = 0.02


def parameter_table(fit: PersonFit) -> pd.DataFrame:
    """Return each parameter's estimate, interval and note."""
    space, found = fit.job.space, fit.found
    estimate = space.values(found.estimate)
    # The estimate is a point on a ridge, so it can lie just outside one parameter's own quantiles.
    ends = space.values(np.sort(np.vstack([found.ends, found.estimate]), axis=0)[[0, -1]])
    position = dict(zip((p.name for p in space.free), found.estimate, strict=True))
    rows = []
    for parameter in space.declared:
        name = parameter.name
        notes = [FIXED]
        if name in position:
            notes = [
                *_notes(parameter, position[name], *ends[name]),
                *[RANGE_ONLY] * found.is_range,
            ]
        labels = ("participant", "", fit.job.recording.participant, fit.job.model.name, name)
        rows.append((*labels, float(estimate[name]), *ends[name], joined(notes)))
    return pd.DataFrame(rows, columns=list(PARAMETER_COLUMNS))


def _notes(parameter: Parameter, position: float, lower: float, upper: float) -> Iterator[str]:
    if is_undetermined(parameter, lower, upper):
        yield UNDETERMINED
    yield bound_note(position, _NEAR_BOUND)


def combination_table(fit: PersonFit) -> pd.DataFrame:
    """Return the products of parameters that the model declares, with their intervals."""
    space, found = fit.job.space, fit.found
    values = space.values(np.vstack([found.estimate, found.draws]))
    rows = []
    for name, powers in fit.job.model.combinations.items():
        if not space.fixed.keys() & powers.keys():
            estimate, *draws = np.prod([values[p] ** power for p, power in powers.items()], axis=0)
            lower, upper = np.quantile(draws, (0, 1) if found.is_range else TAILS)
            notes = [UNDETERMINED] * bool(upper > WIDEST_RATIO * lower) + [
                RANGE_ONLY
            ] * found.is_range
            ends = min(lower, estimate), max(upper, estimate)
            rows.append((fit.job.recording.participant, name, estimate, *ends, joined(notes)))
    columns = ["participant", "combination", "estimate", "lower", "upper", "note"]
    return pd.DataFrame(rows, columns=columns)


def score_table(
    participant: str, scores: dict[str, dict[str, TrialScore]], fitted: Booleans
) -> pd.DataFrame:
    """Return the scores of each contender, on the fitted trials and on any that were held out."""
    rows = []
    for contender, own in scores.items():
        for name, score in own.items():
            for split, trials in (("fitted", fitted), ("held_out", ~fitted)):
                value, shares = score.over(trials)
                if len(shares):
                    rows.append(
                        (participant, contender, name, split, value, standard_error(shares))
                    )
    return pd.DataFrame(rows, columns=list(SCORE_COLUMNS))


def trial_table(fit: PersonFit) -> pd.DataFrame:
    """Return one row a trial. Columns without a measure's name are of reaching error."""
    observed = fit.observed
    columns: dict[str, Any] = {
        "participant": fit.job.recording.participant,
        "session": observed.schedule.session,
        "trial": np.arange(1, len(observed) + 1),
        "split": np.where(fit.fitted, "fitted", "held_out"),
    }
    for name, (mean, lower, upper) in fit.prediction.curves.items():
        suffix = "" if name == "reaching_error" else f"_{name}"
        if hasattr(observed, name):
            columns[f"observed{suffix}"] = getattr(observed, name)
        columns |= {f"predicted{suffix}": mean, f"lower{suffix}": lower, f"upper{suffix}": upper}
    return pd.DataFrame(columns)
