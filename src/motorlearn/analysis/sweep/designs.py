"""Ranks a sweep's training designs by how much each saves over a baseline design.

A protocol says which of its settings make up a design, and by which measure designs are judged.
The baseline is run under every combination of the grid's other axes, such as the model, and each
design is set against the baseline that shares those with it.

With a fit's draws, a saving is found for each draw, from runs of its own. Its interval is their
central share, and so holds both the fit's uncertainty and the noise of those few runs. Without
draws there is only the noise. Those intervals are widened to hold for all designs at once, since
the best of many would otherwise look better than the baseline by luck.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.analysis.ranking import TIE, standard_errors_to_an_end
from motorlearn.analysis.sweep.plan import Plan
from motorlearn.analysis.sweep.totals import DRAW, pooled, range_over_draws, unfolded
from motorlearn.core.intervals import percent
from motorlearn.core.words import counted, listed

FASTER = "faster"
SLOWER = "slower"
BASELINE = "the baseline"

_MOST_NAMED_CELLS = 4
_MANY_RUNS = 0.1
"""With more than this share of its runs capped or diverged, a saving is in doubt. A judgement."""


class Ranking(NamedTuple):
    """A table with the best design first, and what a report says of it."""

    table: pd.DataFrame
    finding: str
    cautions: list[str]
    methods: str


def rank_designs(
    plan: Plan, totals: xr.Dataset, baseline_totals: xr.Dataset, level: float
) -> Ranking | None:
    """Return the ranking of a plan that has a baseline, or None if no design has a score."""
    assert plan.baseline is not None
    protocol = plan.protocols[0]
    own = unfolded(plan, totals, protocol.ranked_by)
    base = unfolded(plan.baseline, baseline_totals, protocol.ranked_by)
    own_pooled, base_pooled = pooled(own), pooled(base)
    designs = plan.design_axes
    others = [axis.name for axis in plan.baseline.axes]
    design_count = plan.cells // plan.baseline.cells

    with np.errstate(all="ignore"):  # A cell in which every run diverged has no saving.
        if plan.draws > 1:
            savings = _over_draws(own, base, level)
        else:
            savings = _over_runs(own_pooled, base_pooled, 1 - (1 - level) / design_count)
    columns = xr.Dataset({"mean": own_pooled["mean"], "baseline": base_pooled["mean"], **savings})
    columns["capped"] = np.maximum(
        pooled(unfolded(plan, totals, protocol.capped_outcome))["mean"],
        pooled(unfolded(plan.baseline, baseline_totals, protocol.capped_outcome))["mean"],
    )
    scored = np.minimum(own_pooled["scored"], base_pooled["scored"])
    columns["unscored"] = 1 - scored / plan.runs
    # The baseline meets the same noise wherever it is run, so in the grid it gives the same totals.
    is_baseline = ((own["mean"] == base["mean"]) & (own["squares"] == base["squares"])).all(DRAW)
    columns["is_baseline"] = is_baseline & (columns["capped"] < 1)
    table = columns.to_dataframe([*designs, *others]).reset_index()
    if table["saving"].isna().all():
        return None
    table = _judged(_best_first(table, designs))

    against = plan.baseline.protocols[0].design_in_words(
        [axis.removeprefix("protocol.") for axis in designs]
    )
    return Ranking(
        table=table,
        finding=_finding(plan, table, others, against),
        cautions=list(_cautions(plan, table)),
        methods=_methods(plan, against, design_count, level),
    )


def name_of(row: "pd.Series[str]", axes: list[str]) -> str:
    """Name a row by its place on some axes, as in "order worst, gamma 0.1". Models go bare."""
    return ", ".join(str(row[axis]) if axis == "model" else f"{axis} {row[axis]}" for axis in axes)


def _over_draws(own: xr.Dataset, base: xr.Dataset, level: float) -> dict[str, xr.DataArray]:
    savings = (100 * (1 - own["mean"] / base["mean"])).where(own["scored"] * base["scored"] > 0)
    median, lower, upper = range_over_draws(savings, level)
    agree = (np.sign(savings) == np.sign(median)).sum(DRAW) / savings.sizes[DRAW]
    agree = agree.where(abs(median) > 0)  # No saving has no sign to agree with.
    return {"saving": median, "lower": lower, "upper": upper, "agree": agree}


def _over_runs(own: xr.Dataset, base: xr.Dataset, level: float) -> dict[str, xr.DataArray]:
    """Return savings with the delta method's interval for the logarithm of a ratio of means."""
    relative_variance = sum(
        cell["squares"] / (cell["scored"] - 1) / cell["scored"] / cell["mean"] ** 2
        for cell in (own, base)
    )
    fewest = np.minimum(own["scored"], base["scored"])
    margin = xr.apply_ufunc(standard_errors_to_an_end, fewest, level) * relative_variance**0.5
    ratio = own["mean"] / base["mean"]
    return {
        "saving": 100 * (1 - ratio),
        "lower": 100 * (1 - ratio * np.exp(margin)),
        "upper": 100 * (1 - ratio * np.exp(-margin)),
        "agree": ratio * np.nan,
    }


def _best_first(table: pd.DataFrame, designs: list[str]) -> pd.DataFrame:
    """Rank each design by its mean saving over the other axes, such as the models."""
    by_design = table.groupby(designs, sort=False)
    keys = pd.DataFrame({"cost": -by_design["saving"].transform("mean"), "n": by_design.ngroup()})
    table = table.loc[keys.sort_values(["cost", "n"], kind="stable").index]
    table.insert(0, "rank", table.groupby(designs, sort=False).ngroup() + 1)
    return table.reset_index(drop=True)


def _judged(table: pd.DataFrame) -> pd.DataFrame:
    is_baseline = table.pop("is_baseline")
    table.loc[is_baseline, ["lower", "upper", "agree"]] = np.nan
    # Where many runs diverged, those that are left may be the lucky ones.
    is_biased = table["unscored"] > _MANY_RUNS
    conditions = [is_baseline, is_biased, table["lower"] > 0, table["upper"] < 0]
    return table.assign(verdict=np.select(conditions, [BASELINE, TIE, FASTER, SLOWER], TIE))


def _finding(plan: Plan, table: pd.DataFrame, others: list[str], against: str) -> str:
    measure = plan.protocols[0].ranked_by.replace("_", " ")
    rivals = table[table["verdict"] != BASELINE]
    if rivals.empty:
        return f"The grid holds no design that differs from {against}."
    best = rivals[rivals["rank"] == rivals["rank"].iloc[0]]
    name = name_of(best.iloc[0], plan.design_axes)

    def saving(row: "pd.Series[str]") -> str:
        interval = "" if pd.isna(row["lower"]) else f" [{row['lower']:z.0f}, {row['upper']:z.0f}]"
        where = f" for {name_of(row, others)}" if others else ""
        share = "an unknown share" if pd.isna(row["saving"]) else f"{row['saving']:z.0f}%"
        return f"{share}{interval}{where}"

    savings = listed([saving(row) for _, row in best.iterrows()], _MOST_NAMED_CELLS)
    sentence = f"Against {against}, {name} does best. Of the {measure} it saves {savings}."
    unsure = best[best["verdict"] != FASTER]
    doubt = "the fit's uncertainty" if plan.draws > 1 else "the noise of the runs"
    if unsure.empty:
        return f"{sentence} The gain survives {doubt}."
    if best["saving"].max() <= 0:
        return f"No design is seen to beat {against}. The nearest, {name}, saves {savings}."
    cells = listed([name_of(row, others) for _, row in unsure.iterrows()], _MOST_NAMED_CELLS)
    where = f" for {cells}" if len(unsure) < len(best) else ""
    return f"{sentence} The gain does not survive {doubt}{where}."


def _cautions(plan: Plan, table: pd.DataFrame) -> Iterator[str]:
    assert plan.baseline is not None
    if (table["capped"] > _MANY_RUNS).any():
        yield (
            f"Up to {table['capped'].max():.0%} of a design's or its baseline's runs never met the "
            "criterion. They count as taking every trial, which pulls savings towards zero. Allow "
            "more trials."
        )
    if table["saving"].isna().any():
        yield plan.protocols[0].why_unranked() or (
            "Some cells have no saving: their model takes no test, or never moves before the "
            "error is read, or diverged in every run."
        )
    if plan.draws == 1:
        yield "These savings hold for the given parameters alone. A fit's draws would test them."
    baseline = plan.baseline.protocols[0]
    yield from dict.fromkeys(
        caution for design in plan.protocols for caution in design.cautions_against(baseline)
    )


def _methods(plan: Plan, against: str, design_count: int, level: float) -> str:
    measure = plan.protocols[0].ranked_by.replace("_", " ")
    text = (
        f"Each of {counted(design_count, 'design')} was set against {against}, by the percentage "
        f"that it saved of the {measure}, and they were ranked by their mean saving. "
    )
    if plan.draws > 1:
        return (
            f"{text}A saving is the median over the fit's draws, its interval holds "
            f"{percent(level)} of them, and those that agree have its sign."
        )
    return f"{text}The {percent(level)} intervals hold for all designs at once (Bonferroni)."
