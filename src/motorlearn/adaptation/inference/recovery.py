"""Synthetic experiments in summary: their power, and their finding in words."""

from collections.abc import Collection, Iterator

import pandas as pd

from motorlearn.adaptation.parameters import NOISE
from motorlearn.analysis.estimates import EXCLUDES_ZERO, noted
from motorlearn.analysis.ranking import TIE
from motorlearn.analysis.recovery import coverage
from motorlearn.core.words import counted, listed

_WELL_RECOVERED = 0.7
"""At this correlation with the truth, estimates explain about half the variance between people."""
FEWEST_TO_JUDGE = 10
"""A judgement. Among fewer people, some parameter will often seem to be recovered by luck."""
_MOST_EFFECTS_IN_FINDING = 3
_POWER_COLUMNS = (
    *("model", "parameter", "difference"),
    *("true", "estimate", "interval_width", "power", "coverage"),
)


def power_table(recovered: pd.DataFrame, changed: Collection[str]) -> pd.DataFrame:
    """Return how often each effect was claimed: it excluded zero on the right side, and held up.

    For a true effect of 0 either side counts, so the power is then the rate of false positives.

    Args:
        recovered: Every estimate of every experiment, beside its true value.
        changed: The parameters that were given an effect.
    """
    is_effect = (recovered["level"] == "difference") & recovered["parameter"].isin(changed)
    by_effect = recovered[is_effect].groupby(["model", "parameter", "group"], sort=False)
    table = []
    for (model, parameter, difference), rows in by_effect:
        true = round(rows["true"].iloc[0], 12)  # Rounding error must not give 0 a sign.
        is_on_its_side = ((rows["lower"] > 0) & (true >= 0)) | ((rows["upper"] < 0) & (true <= 0))
        found = is_on_its_side & noted(rows, EXCLUDES_ZERO)
        table.append(
            {
                "model": model,
                "parameter": parameter,
                "difference": difference,
                "true": true,
                "estimate": rows["estimate"].mean(),
                "interval_width": (rows["upper"] - rows["lower"]).mean(),
                "power": found.mean(),
                "coverage": coverage(rows),
            }
        )
    return pd.DataFrame(table, columns=_POWER_COLUMNS)  # Named, since there may be no rows.


def finding(
    people: int,
    experiments: int,
    trials: int,
    accuracy: pd.DataFrame,
    power: pd.DataFrame,
    confusion: pd.DataFrame,
) -> str:
    """Say what an experiment of so many people and trials would show, from its three tables."""
    size = f"Each experiment has {counted(people, 'participant')} and {trials:,} trials."
    sentences = [size, *_on_power(power), *_on_confusion(confusion)]
    if people * experiments >= FEWEST_TO_JUDGE:
        sentences += _on_accuracy(accuracy)
    return " ".join(sentences)


def _on_power(power: pd.DataFrame) -> Iterator[str]:
    several_models = power["model"].nunique() > 1
    for _, row in power.head(_MOST_EFFECTS_IN_FINDING).iterrows():
        which = f"{row.model}, {row.difference}" if several_models else row.difference
        yield (
            f"A change of {row.true:.3g} in {row.parameter} ({which}) is found in "
            f"{row.power:.0%} of experiments."
        )


def _on_confusion(confusion: pd.DataFrame) -> Iterator[str]:
    for _, shares in confusion[confusion["share of"] == "experiments"].iterrows():
        true = shares["true model"]
        mistaken = abs(1 - shares[true] - shares[TIE])  # Rounding error would print as -0%.
        yield (
            f"A true {true} model is singled out in {shares[true]:.0%} of experiments, and "
            f"mistaken for another in {mistaken:.0%}."
        )


def _on_accuracy(accuracy: pd.DataFrame) -> Iterator[str]:
    learning = accuracy[~accuracy["parameter"].isin(NOISE)].dropna(subset="correlation")
    names = learning["parameter"]
    if names.duplicated().any():
        names = names + " (" + learning["model"] + ")"
    is_good = learning["correlation"] >= _WELL_RECOVERED
    for how, which in (("well", names[is_good]), ("poorly", names[~is_good])):
        if len(which):
            yield f"Differences between people are recovered {how} for {listed(list(which))}."
