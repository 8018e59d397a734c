"""Responses made ready to average: without outliers, less their baseline, and flipped."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation import wild
from motorlearn.adaptation.measuring.cycles import Layout
from motorlearn.adaptation.measuring.phases import BASELINE, NORMAL
from motorlearn.adaptation.options import MeasureOptions
from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import trial_span
from motorlearn.core.words import counted, who

# The rule of Kim, Parvin and Ivry (2019), eLife 8:e39882.
_KIM_NEIGHBOURS = 2
_KIM_DEVIATIONS = 3
_KIM_LARGEST_ANGLE = 90
_KIM_RULE = (
    f"more than {_KIM_DEVIATIONS} standard deviations from the moving mean of "
    f"{2 * _KIM_NEIGHBOURS + 1} reaches to the same target, or beyond {_KIM_LARGEST_ANGLE} degrees "
    "(Kim, Parvin and Ivry 2019, eLife 8:e39882)"
)
_FEWEST_BASELINE_CYCLES_TO_SKIP_ONE = 3
"""People settle in during a baseline's first cycle, so it is left out unless there are few."""


class Prepared(NamedTuple):
    """Responses, with what was done to them.

    Attributes:
        response: One for each row of the table; NaN where it is missing or an outlier.
        is_outlier: Which were dropped.
        in_baseline: Which rows make up the baseline.
        steps: Each step in words, by its name.
        cautions: What could not be done as it was meant.
    """

    response: Floats
    is_outlier: Booleans
    in_baseline: Booleans
    steps: dict[str, str]
    cautions: list[str]


def prepare(data: Trials, layout: Layout, options: MeasureOptions) -> Prepared:
    """Drop outliers, subtract baselines and flip people, in that order."""
    is_outlier, rule = _outliers(data, layout, options["outliers"])
    response = np.where(is_outlier, np.nan, data.response)
    steps = {"outliers": "No response was dropped as an outlier."}
    if rule:
        share = is_outlier.sum() / np.isfinite(data.response).sum()
        steps["outliers"] = (
            f"A response was dropped if it lay {rule}: {is_outlier.sum():,} in all "
            f"({100 * share:.2g}%)."
        )

    cautions: list[str] = []
    in_baseline, span = _baseline_rows(data, layout, options)
    # The reading option `baseline` has then done this step already.
    subtract = options.get("subtract", "nothing" if "baseline" in data.reading else "target-mean")
    steps["baseline"] = "No further baseline was subtracted."
    if subtract != "nothing" and in_baseline.any():
        whose, _, average = subtract.partition("-")
        target = layout.target if whose == "target" else np.zeros_like(layout.target)
        baseline = _baselines(
            data, layout, np.where(in_baseline, response, np.nan), target, average
        )
        cautions += _without_baseline(data, np.isnan(baseline) & np.isfinite(response))
        response = response - np.nan_to_num(baseline)
        each = ", for each target" if target.any() else ""
        steps["baseline"] = f"Each person's {average} over cycles {span} was subtracted{each}."
    elif "baseline" not in data.reading:
        reason = "" if subtract == "nothing" else ", since the experiment began with none"
        steps["baseline"] = f"No baseline was subtracted{reason}."

    flipped = int((layout.sign[data.stretches[:, 0]] < 0).sum())
    steps["sign"] = (
        f"The responses of {counted(flipped, 'participant')} were negated, so that learning is "
        "positive."
        if flipped
        else "Learning was positive for everyone, so no response was negated."
    )
    return Prepared(response * layout.sign, is_outlier, in_baseline, steps, cautions)


def _outliers(data: Trials, layout: Layout, rule: object) -> tuple[Booleans, str]:
    """Mark the outliers by a rule's name or by a window, and say what the rule is."""
    name = str(rule).strip().casefold()
    # A probe is compared with other probes, since those may lie far from the trials between.
    series = layout.series_of_rows
    if name == "none":
        return np.zeros(len(series), dtype=bool), ""
    if name == "wild":
        each = [wild.wild_trials(data, series == number) for number in np.unique(series)]
        return np.logical_or.reduce(each), wild.rule_for(data)
    if name == "kim":
        return _by_kims_rule(data, data.target * len(layout.series) + series), _KIM_RULE
    low, high = _window(rule)
    response = data.response * data.mirror
    is_outside = (response < low) | (response > high)
    if is_outside.sum() > np.isfinite(response).sum() / 2:
        raise InputError(
            f"`outliers='{low:g}:{high:g}'` would drop most responses. Give the window with the "
            "signs that the file has, before any flipping."
        )
    mirrored = ", or its mirror image for people with a mirrored perturbation"
    return is_outside, f"outside {low:g} to {high:g}{mirrored if (data.mirror < 0).any() else ''}"


def _window(given: object) -> tuple[float, float]:
    try:
        low, high = map(float, given if isinstance(given, tuple | list) else str(given).split(":"))
    except (TypeError, ValueError):
        low = high = np.nan
    if not low < high:
        raise InputError(
            f"`outliers` must be wild, kim, none, or a window such as -60:15, not {given!r:.60}."
        )
    return low, high


def _by_kims_rule(data: Trials, target: Integers) -> Booleans:
    rows = np.flatnonzero(np.isfinite(data.response))
    rows = rows[np.lexsort((target[rows], data.person[rows]))]
    response = pd.Series(data.response[rows])
    reaches = response.groupby([data.person[rows], target[rows]])
    # Towards either end the window shrinks, so that it stays centred.
    to_an_end = np.minimum(reaches.cumcount(), reaches.cumcount(ascending=False))
    half = np.minimum(to_an_end, _KIM_NEIGHBOURS)
    totals = np.append(0, response.cumsum())
    place = np.arange(len(rows))
    residual = response - (totals[place + half + 1] - totals[place - half]) / (2 * half + 1)
    sd = residual.groupby(reaches.ngroup()).transform("std")
    is_outlier = np.abs(data.response) > _KIM_LARGEST_ANGLE
    is_outlier[rows] |= residual.abs() > _KIM_DEVIATIONS * sd
    return is_outlier


def _baseline_rows(data: Trials, layout: Layout, options: MeasureOptions) -> tuple[Booleans, str]:
    """Mark the rows in the baseline's cycles, with the probes among them, and name those cycles."""
    main = layout.series[0]
    baselines = [n for n in layout.of_kind(BASELINE) if main.edges[n + 1] > main.edges[n]]
    if "baseline_cycles" in options:
        first, last = trial_span("`baseline_cycles`", options["baseline_cycles"])
        if first > main.edges[-1]:
            raise InputError(f"`baseline_cycles` begins after the last cycle, {main.edges[-1]}.")
        last = min(last, main.edges[-1])
    elif baselines:
        seen = [number for number in baselines if layout.phases[number].feedback == NORMAL]
        number = (seen or baselines)[-1]
        first = main.edges[number] + 1
        last = main.edges[number + 1]
        lengths = main.lengths[:, number]
        if lengths[lengths > 0].min() >= _FEWEST_BASELINE_CYCLES_TO_SKIP_ONE:
            first += 1
    else:
        return np.zeros(len(layout.phase), dtype=bool), ""
    cycle = pd.Series(main.cycle + 1, main.rows).reindex(range(len(layout.phase)))
    is_within = cycle.groupby(data.person).ffill().between(first, last)
    return is_within.to_numpy(), f"{first} to {last}"


def _baselines(
    data: Trials, layout: Layout, responses: Floats, target: Integers, average: str
) -> Floats:
    """Return each row's baseline: its target's in its own series, or failing that a coarser one."""
    series = layout.series_of_rows
    baseline = pd.Series(np.nan, range(len(target)))
    for keys in ([data.person, series, target], [data.person, series], [data.person]):
        if baseline.hasnans:
            cells = pd.Series(responses).groupby(keys)
            baseline = baseline.fillna(cells.transform("mean" if average == "mean" else "median"))
    return baseline.to_numpy()


def _without_baseline(data: Trials, lacks_one: Booleans) -> list[str]:
    people = [data.participants[person] for person in np.unique(data.person[lacks_one])]
    if not people:
        return []
    return [f"Nothing was subtracted for {who(people)}, with no response in the baseline."]
