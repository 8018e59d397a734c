"""Each group's exponential in each phase, with intervals from resampling people.

The method is that of D'Amario, Ruttle, 't Hart and Henriques: one person's curve is too noisy to
give a rate, so the group's mean is fitted. It is fitted trial by trial, whatever a cycle holds,
since a first cycle's mean already includes some learning and so does not start from zero.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.measuring.cycles import Series, means_in_cells
from motorlearn.adaptation.measuring.exponential import (
    PARAMETERS,
    RATES,
    exponential,
    fit_exponentials,
)
from motorlearn.adaptation.measuring.phases import BASELINE, EXPOSURE, RANDOM
from motorlearn.adaptation.measuring.study import Study
from motorlearn.analysis.estimates import UNDETERMINED, WIDEST_RATIO, difference_note
from motorlearn.analysis.resampling import times_drawn, widened_bootstrap
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.intervals import tails
from motorlearn.core.seeds import stream

NOT_LEVEL = "has not levelled off"
MISSES_END = "misses the end of the curve"
LARGE_GROUP = 30
"""A percentile interval is too narrow for fewer people than this, and is then stretched."""
MOST_TRIALS = 5000
"""Only so many of a phase's first trials are fitted. No curve is still rising after them."""

_FEWEST_POINTS = 8
_FEWEST_PEOPLE = 3
_SHARE_STILL_TO_GO = 0.1
"""A curve has levelled off if no more than this share of its change is left. It is a judgement."""
_END_SHARE = 0.2
_LARGEST_MISS = 0.05
_SURE = 0.99
"""A fit misses if, over this last share of the curve, it is out by this share of the curve's range,
in one direction in this central share of resamples. These are judgements."""
_VALUES_AT_ONCE = 2**18
_COLUMNS = ("phase", "group", "n", "parameter", "estimate", "lower", "upper", "note")


class _Curve(NamedTuple):
    """An exponential: its people, `PARAMETERS`, their resamples, and what makes it doubtful."""

    people: Integers
    estimate: Floats
    draws: Floats | None
    has_free_start: bool
    note: str


def fit_timecourses(study: Study) -> tuple[pd.DataFrame, Floats]:
    """Return exponentials.csv, and the fitted curve's value on each row of the table of trials."""
    layout = study.layout
    fitted = np.full(len(layout.phase), np.nan)
    rows: list[tuple[object, ...]] = []
    for series in layout.series:
        curves = {}
        for number, phase in enumerate(layout.phases):
            if phase.kind in (BASELINE, RANDOM) or not phase.is_steady:
                continue
            for group, members in study.groups.items():
                own = _rows(study, series, number, members)
                if curve := _fit(study, own, group, free_start=has_free_start(study, number)):
                    curves[number, group] = curve
                    fitted[own] = exponential(layout.since[own], *curve.estimate)
        labels = [series.label(name) for name in layout.names]
        for (number, group), curve in curves.items():
            rows += _rows_of(labels[number], group, curve, study.options["level"])
        for phase_name, group, difference in _differences(study, curves, labels):
            rows += _rows_of(
                phase_name, group, difference, study.options["level"], is_difference=True
            )
    return pd.DataFrame(rows, columns=list(_COLUMNS)), fitted


def has_free_start(study: Study, number: int) -> bool:
    """Return whether a phase's start is fitted.

    A later exposure starts from what the washout left. The first is then treated alike, since a
    fixed start moves the rate, and that would pass for savings.
    """
    exposures = study.layout.of_kind(EXPOSURE)
    default = "zero" if len(exposures) == 1 else "free"
    return number not in exposures or study.options.get("start", default) == "free"


def _rows(study: Study, series: Series, number: int, members: Integers) -> Integers:
    """Return the rows of a group's trials in a phase, unless anyone's perturbation was a ramp."""
    layout = study.layout
    for course, people in layout.courses.items():
        is_ramp = any(p.name == layout.names[number] and not p.is_steady for p in course)
        if is_ramp and np.isin(people, members).any():
            return series.rows[:0]
    rows = series.rows[(layout.phase[series.rows] == number) & np.isin(series.person, members)]
    return np.asarray(rows[layout.since[rows] < MOST_TRIALS])


def _fit(study: Study, rows: Integers, group: str, *, free_start: bool) -> _Curve | None:
    rows = rows[np.isfinite(study.prepared.response[rows])]
    people, person = np.unique(study.data.person[rows], return_inverse=True)
    n, point = np.unique(study.layout.since[rows], return_inverse=True)
    if len(n) < _FEWEST_POINTS:
        return None
    responses = means_in_cells(study.prepared.response[rows], person, point, (len(people), len(n)))
    known = np.isfinite(responses).astype(float)
    values = np.nan_to_num(responses)
    limit = 2 * np.abs(np.nanmean(responses, axis=0)).max()

    def fitted(weights: np.ndarray) -> Floats:
        """Return `PARAMETERS` and the miss at the end, for each row of people's weights."""
        counts = weights @ known
        means = weights @ values / np.where(counts, counts, np.nan)
        found = fit_exponentials(n, means, limit, free_start=free_start)
        end = slice(-round(_END_SHARE * len(n)), None)
        misses = means[:, end] - exponential(n[end], *found.T[..., None])
        return np.column_stack([found, np.nan_to_num(misses).mean(axis=1)])

    [[*estimate, miss]] = fitted(np.ones((1, len(people))))
    note = NOT_LEVEL if (1 - estimate[0]) ** n[-1] > _SHARE_STILL_TO_GO else ""
    if len(people) < _FEWEST_PEOPLE:
        return _Curve(people, np.array(estimate), None, free_start, note)

    # The same people are drawn for each of a group's phases, so their differences are paired.
    level = study.options["level"]
    weights = times_drawn(len(people), stream(study.options["seed"], "exponential", group))
    batches = np.array_split(weights, 1 + len(weights) * len(n) // _VALUES_AT_ONCE)
    draws = np.vstack([fitted(batch) for batch in batches])
    if len(people) < LARGE_GROUP:
        draws = widened_bootstrap(draws, len(people), level)
        draws[:, 0] = draws[:, 0].clip(*RATES)
    slowest, fastest = np.quantile(draws[:, 0], tails(level))
    is_surely_missed = np.quantile(draws[:, -1], tails(_SURE)).prod() > 0
    if fastest > WIDEST_RATIO * slowest:
        note = note or UNDETERMINED
    elif is_surely_missed and abs(miss) > _LARGEST_MISS * np.ptp(exponential(n, *estimate)):
        note = note or MISSES_END
    return _Curve(people, np.array(estimate), draws[:, :-1], free_start, note)


def _differences(
    study: Study, curves: Mapping[tuple[int, str], _Curve], labels: list[str]
) -> Iterator[tuple[str, str, _Curve]]:
    """Yield the phase, the group and the difference: between groups, and between exposures."""
    exposures = study.layout.of_kind(EXPOSURE)
    keys = [key for key, curve in curves.items() if key[0] in exposures and curve.draws is not None]
    for (phase, group), (other_phase, other_group) in combinations(keys, 2):
        one, other = curves[phase, group], curves[other_phase, other_group]
        assert one.draws is not None and other.draws is not None  # noqa: PT018
        difference = _Curve(
            people=np.union1d(one.people, other.people),
            estimate=other.estimate - one.estimate,
            draws=other.draws - one.draws,
            has_free_start=False,
            note=one.note or other.note,
        )
        sizes = [study.layout.phases[number].perturbation for number in (phase, other_phase)]
        if phase == other_phase:
            yield labels[phase], f"{other_group} - {group}", difference
        elif (
            phase == exposures[0]
            and sizes[0] == sizes[1]
            and np.array_equal(one.people, other.people)
        ):
            yield f"{labels[other_phase]} - {labels[phase]}", group, difference


def _rows_of(
    phase: str, group: str, curve: _Curve, level: float, *, is_difference: bool = False
) -> Iterator[tuple[object, ...]]:
    ends = np.full((2, len(PARAMETERS)), np.nan)
    if curve.draws is not None:
        ends = np.quantile(curve.draws, tails(level), axis=0)
    for name, estimate, lower, upper in zip(PARAMETERS, curve.estimate, *ends, strict=True):
        if name != "start" or curve.has_free_start:
            note = curve.note or (difference_note(lower, upper) if is_difference else "")
            yield phase, group, len(curve.people), name, estimate, lower, upper, note
