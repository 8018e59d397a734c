"""What synthetic participants show of an experiment: accuracy, and the confusion of models.

A family supplies `recovered`: its rows of parameters.csv for every synthetic fit, with the column
`true`. Everything here is made from that.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from motorlearn.analysis.estimates import UNDETERMINED, noted
from motorlearn.analysis.ranking import TIE
from motorlearn.core.intervals import percent
from motorlearn.core.model import Model

HEADINGS = {
    "confusion": "How often each model was chosen, for each true one",
    "accuracy": "Recovery of each parameter: RMS error, correlation, how often its interval held "
    "the truth and was narrow, and that interval's usual size",
}
BEST_CASE = (
    "The participants are synthetic and follow their model exactly. People do not, so this is the "
    "best that the experiment could do."
)
CHOICE_COLUMNS = ("share of", "true model", "chosen")
"""One choice among models: what it is a choice of (such as "people"), the truth and the winner."""


def with_scales(recovered: pd.DataFrame, models: Sequence[Model]) -> pd.DataFrame:
    """Add the columns `scale` and `unit`, for rows whose `model` is the label of one of these."""
    declared = [(m.label, p.name, p.scale, p.unit) for m in models for p in m.parameters]
    scales = pd.DataFrame(declared, columns=["model", "parameter", "scale", "unit"])
    return recovered.merge(scales, how="left", on=["model", "parameter"])


def coverage(rows: pd.DataFrame) -> float:
    """Return the share of intervals that hold the true value."""
    return float(rows["true"].between(rows["lower"], rows["upper"]).mean())


def coverage_sentence(recovered: pd.DataFrame, level: float) -> str:
    """Say how often people's intervals held the truth."""
    people = recovered[recovered["level"] == "participant"]
    return f"People's {percent(level)} intervals hold the truth {coverage(people):.0%} of the time."


def accuracy_table(recovered: pd.DataFrame) -> pd.DataFrame:
    """Return each parameter's error and coverage, for people and for any groups.

    An interval's usual size is the median of upper over lower on a log scale (`median_ratio`), and
    of upper minus lower on any other (`median_width`).
    """
    table = []
    for (model, parameter), rows in recovered.groupby(["model", "parameter"], sort=False):
        people = rows[rows["level"] == "participant"]
        groups = rows[rows["level"] == "group"]
        is_log = rows["scale"].iloc[0] == "log"
        varies = len(people) > 2 and people[["true", "estimate"]].nunique().min() > 1
        table.append(
            {
                "model": model,
                "parameter": parameter,
                "typical": groups["true"].iloc[0] if len(groups) else people["true"].median(),
                "error": _rms_error(people),
                "correlation": people["estimate"].corr(people["true"]) if varies else np.nan,
                "coverage": coverage(people),
                "determined": 1 - noted(people, UNDETERMINED).mean(),
                "median_ratio": (people["upper"] / people["lower"]).median() if is_log else np.nan,
                "median_width": np.nan if is_log else (people["upper"] - people["lower"]).median(),
                "group_error": _rms_error(groups),
                "group_coverage": coverage(groups),
            }
        )
    return pd.DataFrame(table)


def confusion_table(choices: Sequence[tuple[str, str, str]], models: Sequence[str]) -> pd.DataFrame:
    """Return the share of choices that fell on each contender, for each true model.

    Args:
        choices: Rows of `CHOICE_COLUMNS`. The winner may be a baseline, or `TIE`.
        models: The true models, in the order of the table's rows and first columns.
    """
    made = pd.DataFrame(choices, columns=list(CHOICE_COLUMNS))
    others = [name for name in made["chosen"].unique() if name not in (*models, TIE)]
    contenders = [*models, *others, TIE]
    rows = []
    for unit, of_unit in made.groupby("share of", sort=False):
        for model in models:
            chosen = of_unit.loc[of_unit["true model"] == model, "chosen"]
            if len(chosen):
                rows.append((unit, model, *((chosen == name).mean() for name in contenders)))
    return pd.DataFrame(rows, columns=[*CHOICE_COLUMNS[:2], *contenders])


def _rms_error(rows: pd.DataFrame) -> float:
    return float(np.sqrt(((rows["estimate"] - rows["true"]) ** 2).mean()))
