"""Synthetic experiments in summary: power, accuracy and the confusion of models."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.adaptation.equations import NOISE
from motorlearn.core.words import counted, listed
from motorlearn.inference.adaptation.scoring import UNDECIDED

_WELL_RECOVERED = 0.7


def _covered(rows: pd.DataFrame) -> float:
    return float(rows["true"].between(rows["lower"], rows["upper"]).mean())


def accuracy_table(recovered: pd.DataFrame) -> pd.DataFrame:
    """Return each parameter's error and coverage, for people and for groups."""
    summary = []
    for (model, name), rows in recovered.groupby(["model", "parameter"], sort=False):
        people, groups = (rows[rows["level"] == level] for level in ("participant", "group"))
        varies = len(people) > 2 and people["true"].nunique() > 1
        summary.append(
            {
                "model": model,
                "parameter": name,
                "typical": (groups if len(groups) else people)["true"].iloc[0],
                "error": np.sqrt(((people["estimate"] - people["true"]) ** 2).mean()),
                "correlation": people["estimate"].corr(people["true"]) if varies else np.nan,
                "coverage": _covered(people),
                "group_error": np.sqrt(((groups["estimate"] - groups["true"]) ** 2).mean()),
                "group_coverage": _covered(groups),
            }
        )
    return pd.DataFrame(summary)


def power_table(recovered: pd.DataFrame, changes: Mapping[str, float]) -> pd.DataFrame:
    """Return how often each effect was found."""
    differences = recovered[
        (recovered["level"] == "difference") & recovered["parameter"].isin(changes)
    ]
    summary = []
    for labels, rows in differences.groupby(["model", "parameter", "group"], sort=False):
        true = round(rows["true"].iloc[0], 12)
        found = ((rows["lower"] > 0) & (true >= 0)) | ((rows["upper"] < 0) & (true <= 0))
        width = (rows["upper"] - rows["lower"]).mean()
        summary.append(
            (*labels, true, rows["estimate"].mean(), width, found.mean(), _covered(rows))
        )
    columns = [
        "model",
        "parameter",
        "difference",
        "true",
        "estimate",
        "interval_width",
        "power",
        "coverage",
    ]
    return pd.DataFrame(summary, columns=columns)


def confusion_table(choices: list[dict[str, Any]], names: list[str]) -> pd.DataFrame:
    """Return how often each model was chosen, for each true one."""
    rows = []
    for unit in ("experiments", "people") if len(names) > 1 else ():
        for true in names:
            chosen = np.concatenate([one[unit] for one in choices if one["true"] == true])
            rows.append((unit, true, *((chosen == name).mean() for name in (*names, UNDECIDED))))
    return pd.DataFrame(rows, columns=["share of", "true model", *names, UNDECIDED])


def finding(
    people: int, trials: int, accuracy: pd.DataFrame, power: pd.DataFrame, confusion: pd.DataFrame
) -> str:
    """Say what the experiment would show."""
    sentences = [f"Each experiment has {counted(people, 'participant')} and {trials:,} trials."]
    for row in power.head(3).itertuples():
        which = f"{row.model}, " * (power["model"].nunique() > 1) + str(row.difference)
        sentences.append(
            f"A change of {row.true:.3g} in {row.parameter} ({which}) is found in "
            f"{row.power:.0%} of experiments."
        )
    for _, shares in confusion[confusion["share of"] == "experiments"].iterrows():
        true = shares["true model"]
        sentences.append(
            f"A true {true} model is singled out in {shares[true]:.0%} of experiments, and "
            f"mistaken for another in {abs(1 - shares[true] - shares[UNDECIDED]):.0%}."
        )
    learning = accuracy[~accuracy["parameter"].isin(NOISE)].dropna(subset="correlation")
    if learning["parameter"].duplicated().any():
        learning = learning.assign(parameter=learning["parameter"] + " (" + learning["model"] + ")")
    good = learning["correlation"] >= _WELL_RECOVERED
    for rows, how in ((learning[good], "well"), (learning[~good], "poorly")):
        if len(rows):
            sentences.append(
                f"Differences between people are recovered {how} for "
                f"{listed(list(rows['parameter']))}."
            )
    return " ".join(
        [
            *sentences,
            f"People's 90% intervals hold the truth {accuracy['coverage'].mean():.0%} of the time.",
        ]
    )
