"""Synthetic experiments in summary: power, accuracy and the confusion of models."""

from collections.abc import Mapping

import pandas as pd

from motorlearn.adaptation.compiler.equations import NOISE
from motorlearn.analysis.ranking import TIE
from motorlearn.analysis.recovery import coverage
from motorlearn.core.words import counted, listed

_WELL_RECOVERED = 0.7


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
            (*labels, true, rows["estimate"].mean(), width, found.mean(), coverage(rows))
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
            f"mistaken for another in {abs(1 - shares[true] - shares[TIE]):.0%}."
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
    return " ".join(sentences)
