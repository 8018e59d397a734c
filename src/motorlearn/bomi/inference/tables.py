"""A participant's fit as rows of the result's tables."""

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
from motorlearn.bomi.scores import Scoreboard, standard_error
from motorlearn.core.arrays import Booleans
from motorlearn.core.intervals import tails

_NEAR_BOUND = 0.02
"""An estimate within this share of its range from an end is said to be on it. It is a draw from a
posterior, so it never quite gets there."""
_COMBINATION_COLUMNS = ("participant", "combination", "estimate", "lower", "upper", "note")


def parameter_table(fit: PersonFit) -> pd.DataFrame:
    """Return each parameter's estimate, interval and note."""
    space = fit.job.space
    point = fit.estimate.point
    # The estimate is a point on a ridge, so it can lie just outside one parameter's own quantiles.
    spanned = np.vstack([fit.estimate.interval, point])
    intervals = space.values(np.array([spanned.min(axis=0), spanned.max(axis=0)]))
    estimates = space.values(point)
    positions = {parameter.name: point[axis] for axis, parameter in enumerate(space.free)}

    rows = []
    for parameter in space.declared:
        lower, upper = intervals[parameter.name]
        if parameter.name in space.fixed:
            notes = [FIXED]
        else:
            notes = [
                UNDETERMINED if is_undetermined(parameter, lower, upper) else "",
                bound_note(positions[parameter.name], _NEAR_BOUND),
                RANGE_ONLY if fit.estimate.is_range else "",
            ]
        rows.append(
            {
                "level": "participant",
                "group": "",
                "participant": fit.participant,
                "model": fit.job.model.name,
                "parameter": parameter.name,
                "estimate": float(estimates[parameter.name]),
                "lower": lower,
                "upper": upper,
                "note": joined(notes),
            }
        )
    return pd.DataFrame(rows, columns=list(PARAMETER_COLUMNS))


def combination_table(fit: PersonFit) -> pd.DataFrame:
    """Return the products of free parameters that the model declares, with their intervals."""
    space = fit.job.space
    is_range = fit.estimate.is_range
    values = space.values(np.vstack([fit.estimate.point, fit.estimate.draws]))
    rows = []
    for name, powers in fit.job.model.combinations.items():
        if space.fixed.keys() & powers.keys():
            continue
        factors = [values[parameter] ** power for parameter, power in powers.items()]
        estimate, *draws = np.prod(factors, axis=0)
        lower, upper = np.quantile(draws, (0, 1) if is_range else tails(fit.job.level))
        notes = [
            UNDETERMINED if _is_too_wide(lower, upper) else "",
            RANGE_ONLY if is_range else "",
        ]
        lower, upper = min(lower, estimate), max(upper, estimate)
        rows.append((fit.participant, name, estimate, lower, upper, joined(notes)))
    return pd.DataFrame(rows, columns=list(_COMBINATION_COLUMNS))


def score_table(participant: str, scoreboard: Scoreboard, fitted: Booleans) -> pd.DataFrame:
    """Return the scores of each contender, on the fitted trials and on any that were held out."""
    rows = []
    for contender, scores in scoreboard.items():
        for name, score in scores.items():
            for split, trials in (("fitted", fitted), ("held_out", ~fitted)):
                value, shares = score.over(trials)
                if len(shares):
                    error = standard_error(shares)
                    rows.append((participant, contender, name, split, value, error))
    return pd.DataFrame(rows, columns=list(SCORE_COLUMNS))


def trial_table(fit: PersonFit) -> pd.DataFrame:
    """Return one row a trial. Columns without a measure's name are of reaching error."""
    observed = fit.observed
    columns: dict[str, object] = {
        "participant": fit.participant,
        "session": observed.schedule.session,
        "trial": np.arange(1, len(observed) + 1),
        "split": np.where(fit.fitted, "fitted", "held_out"),
    }
    for measure, curve in fit.prediction.curves.items():
        suffix = "" if measure == "reaching_error" else f"_{measure}"
        if hasattr(observed, measure):  # Nobody can observe forward model error.
            columns[f"observed{suffix}"] = getattr(observed, measure)
        columns[f"predicted{suffix}"] = curve.mean
        columns[f"lower{suffix}"], columns[f"upper{suffix}"] = curve.interval
    return pd.DataFrame(columns)


def _is_too_wide(lower: float, upper: float) -> bool:
    """Return whether an interval leaves a product's sign or its order of magnitude open."""
    if upper < 0:
        lower, upper = -upper, -lower
    return upper > WIDEST_RATIO * lower
