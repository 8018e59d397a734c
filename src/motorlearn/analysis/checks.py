"""Whether a fitted model describes its data, as the rows of checks.csv and in words.

A *view* sorts trials into cells, such as bins of trials. Averaged over people, the responses make a
curve m over those cells, and the residuals a curve e. Both hold some noise, of variance Vm and Ve.
Without it, the share of the curve that the model misses is

    U = (mean(e²) - Ve) / (var(m) - Vm)

U measures how much is missed and not how surely, so a large study does not fail on a small fault.
The thresholds were chosen on about 70 readings of public files, some right and some wrong. They
trade misread files that pass against rightly read ones that fail.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.analysis.estimates import RANGE_ONLY, noted
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.draws import FittedValues
from motorlearn.core.result import Result
from motorlearn.core.words import listed

PASSES = "passes"
MISSES = "misses"
FAILS = "fails"
CHECKS = {"checks": "Checks of the fit (for a curve, what is measured is the share unexplained)"}
"""The heading under which every fit shows `check_table`."""

MISSES_FROM = 0.05
FAILS_FROM = 0.4
FEWEST_FOR_STANDARD_ERRORS = 4
"""With fewer people than this, the noise is taken from runs of the model."""
NOISE_RUNS = 100
"""How many such runs are made of each person."""

_FEWEST_CELLS = 3
_CLEAR_CURVE = 4
"""A view is usable if the curve's variance is at least this many times its noise."""
_CLEAR_MISS = 3
"""U is 0 unless the residuals' mean square is at least this many times their noise."""
_GROSS_MISS = 10
"""From this many times, a miss needs no clear curve. It is a judgement, far beyond chance."""

# Bins hold 4 trials, but fewer or more if that would not give from 12 to 50 of them.
_TRIALS_A_BIN = 4
_FEWEST_BINS = 12
_MOST_BINS = 50
_MOST_NAMED_GROUPS = 3


class Check(NamedTuple):
    """A row of checks.csv.

    Attributes:
        check: What was checked.
        group: For whom. It is "" for everyone.
        where: Where model and data lie furthest apart, in words.
        measured: The number that was judged, which for a view is U.
        verdict: `PASSES`, `MISSES` or `FAILS`.
    """

    check: str
    group: str
    where: str
    measured: float
    verdict: str


@dataclass(frozen=True, eq=False)
class Residuals:
    """One group's data beside a model's predictions, with one entry a trial.

    Attributes:
        person: Whose trial it is, counted from 0. Each person's trials are together and in order.
        observed: What they did; NaN where it is missing.
        residual: That, minus what the model predicts.
        simulated: Residuals of the model's own runs, as (run, trial). They are needed, and used,
            only with fewer than `FEWEST_FOR_STANDARD_ERRORS` people.
    """

    person: Integers
    observed: Floats
    residual: Floats
    simulated: Floats | None = None

    @property
    def people(self) -> int:
        """How many people there are."""
        return int(self.person[-1]) + 1

    def steps(self) -> "Residuals":
        """Return the change in everything since each person's trial before."""
        is_first = np.diff(self.person, prepend=-1) != 0

        def step(values: Floats) -> Floats:
            return np.where(is_first, np.nan, np.diff(values, prepend=np.nan))

        simulated = None if self.simulated is None else step(self.simulated)
        return Residuals(self.person, step(self.observed), step(self.residual), simulated)


class View(NamedTuple):
    """A way to sort trials into cells.

    Attributes:
        name: Its name in checks.csv.
        cell: Each trial's cell, counted from 0, or -1 if it has none.
        describe: Names a cell, given a mark on each of its trials.
        counts_offset: Whether a residual that is the same in every cell counts as a miss.
        needs_no_curve: Whether a gross miss counts even if the data's curve is lost in the noise.
    """

    name: str
    cell: Integers
    describe: Callable[[Booleans], str]
    counts_offset: bool = False
    needs_no_curve: bool = False


def trial_view(name: str, person: Integers, trial: Integers) -> View:
    """Return the view along the experiment, given each row's person and trial number."""
    lengths = np.bincount(person)
    usual = int(np.median(lengths))
    width = max(math.ceil(usual / _MOST_BINS), min(_TRIALS_A_BIN, usual // _FEWEST_BINS), 1)
    position = np.arange(len(person)) - (lengths.cumsum() - lengths)[person]

    def describe(marked: Booleans) -> str:
        first_person = person[marked.argmax()]
        return trial_span(trial[marked & (person == first_person)])

    return View(name, position // width, describe, counts_offset=True)


def trial_span(numbers: Integers) -> str:
    """Return "trial 3" or "trials 3 to 8"."""
    first = numbers.min()
    last = numbers.max()
    return f"trial {first}" if first == last else f"trials {first} to {last}"


def check_view(residuals: Residuals, view: View, group: str = "", unit: str = "") -> Check | None:
    """Measure U in one view, or return None if it shows no clear curve, nor a gross miss.

    The row says how far the data lie from the model at worst, in the residuals' `unit`.
    """
    cells = _Cells(residuals, view.cell)
    if len(cells.numbers) < _FEWEST_CELLS:
        return None
    is_centred = not view.counts_offset
    observed = cells.means(residuals.observed, centred=True)
    residual = cells.means(residuals.residual, centred=is_centred)
    if residuals.simulated is None:
        curve_noise = _squared_standard_error(observed)
        miss_noise = _squared_standard_error(residual)
    else:
        runs = cells.means(residuals.simulated, centred=is_centred)
        curve_noise = miss_noise = float(np.mean(_mean_of_known(runs, axis=-2) ** 2))

    curve_variance = float(_mean_of_known(observed, axis=0).var())
    miss = _mean_of_known(residual, axis=0)
    mean_square = float(np.mean(miss**2))
    if not curve_variance > _CLEAR_CURVE * curve_noise:
        if not (view.needs_no_curve and mean_square > _GROSS_MISS * miss_noise > 0):
            return None
        curve_variance = _CLEAR_CURVE * curve_noise  # The most that it can be, so U is the least.
    share = 0.0
    if mean_square >= _CLEAR_MISS * miss_noise:
        share = (mean_square - miss_noise) / (curve_variance - curve_noise)

    worst = np.abs(miss).argmax()
    trials = view.describe(view.cell == cells.numbers[worst])
    side = "above" if miss[worst] > 0 else "below"
    distance = f"{abs(miss[worst]):.3g} {unit}".strip()
    where = f"{trials}: data {distance} {side} the model"
    return Check(view.name, group, where, share, _verdict(share))


def inherited_cautions(*sources: object) -> tuple[str, ...]:
    """Return what anything that is predicted from these, if they are fits, inherits from them."""
    fits = [source.fit if isinstance(source, FittedValues) else source for source in sources]
    checked = [fit for fit in fits if isinstance(fit, Result) and "checks" in fit.tables]
    cautions = []
    if failed := [fit.title for fit in checked if (fit.checks["verdict"] == FAILS).any()]:
        cautions.append(f"These values come from a fit that fails a check: {listed(failed)}.")
    if any(noted(fit.parameters, RANGE_ONLY).any() for fit in checked):
        cautions.append(
            "The draws of a model that misfits are only a range of good fits, so these bands and "
            "intervals have no measured coverage."
        )
    return tuple(cautions)


def _verdict(share: float) -> str:
    if share >= FAILS_FROM:
        return FAILS
    return MISSES if share >= MISSES_FROM else PASSES


class _Cells:
    """The cells of a view in which at least half the people, and if possible two, responded."""

    def __init__(self, residuals: Residuals, cell: Integers) -> None:
        self._people = residuals.people
        rows = np.flatnonzero(np.isfinite(residuals.residual) & (cell >= 0))
        filled = pd.unique(cell[rows] * self._people + residuals.person[rows])
        people_in_cell = np.bincount(filled // self._people)
        is_kept = people_in_cell >= max(self._people / 2, min(self._people, 2))
        self.numbers = np.flatnonzero(is_kept)
        self._rows = rows[is_kept[cell[rows]]]
        column = (is_kept.cumsum() - 1)[cell[self._rows]]
        self._slot = residuals.person[self._rows] * len(self.numbers) + column

    def means(self, values: Floats, *, centred: bool) -> Floats:
        """Turn values (..., trial) into (..., person, cell), with NaN where a person has none."""
        slots = self._people * len(self.numbers)
        counts = np.bincount(self._slot, minlength=slots)
        series = np.atleast_2d(values)[:, self._rows]
        totals = np.array([np.bincount(self._slot, one, slots) for one in series])
        flat = totals / np.where(counts, counts, np.nan)
        means: Floats = flat.reshape(*values.shape[:-1], self._people, -1)
        return means - _mean_of_known(means, axis=-1)[..., None] if centred else means


def _mean_of_known(values: Floats, axis: int) -> Floats:
    """Return `np.nanmean`, without its warning where nothing is known."""
    counts = np.isfinite(values).sum(axis=axis)
    means: Floats = np.nansum(values, axis=axis) / np.where(counts, counts, np.nan)
    return means


def _squared_standard_error(means: Floats) -> float:
    """Return that of the mean over people, averaged over cells, for means (person, cell)."""
    people = np.isfinite(means).sum(axis=0)
    return float(np.mean(np.nanvar(means, axis=0, ddof=1) / people))


def check_table(checks: Iterable[Check]) -> pd.DataFrame:
    """Return checks.csv, which has its columns even if nothing could be checked."""
    table = pd.DataFrame(list(checks), columns=Check._fields)
    return table.astype(dict.fromkeys(Check._fields, "str") | {"measured": "float"})


def groups_that(verdict: str, views: Sequence[Check]) -> list[str]:
    """Return the groups that have this verdict, which is that of their largest U."""
    worst: dict[str, Check] = {}
    for view in views:
        if view.group not in worst or view.measured > worst[view.group].measured:
            worst[view.group] = view
    return [group for group, view in worst.items() if view.verdict == verdict]


def failure_in_words(model: str, views: Sequence[Check], causes: str) -> list[str]:
    """Return the sentences that open a finding, if the model fails for anyone.

    Args:
        model: The model's name.
        views: The rows of every view.
        causes: A sentence or two on what may have gone wrong with this family's data.
    """
    failed = groups_that(FAILS, views)
    if not failed:
        return []
    return [
        f"The {model} model fails its check{_for(failed)}, so do not rely on its estimates.",
        _worst_in_words(views, failed),
        causes,
    ]


def outcome_in_words(views: Sequence[Check], groups: Sequence[str]) -> list[str]:
    """Say for which of these groups the model misses, passes, or could not be checked."""
    sentences = []
    if missed := groups_that(MISSES, views):
        sentences.append(f"The model misses part of the curve{_for(missed)}.")
        sentences.append(_worst_in_words(views, missed))
    if passed := groups_that(PASSES, views):
        whom = _for(passed) if len(passed) < len(groups) else ""
        sentences.append(f"The model passes its check{whom}: it describes the learning curve.")
    checked = {view.group for view in views}
    if unchecked := [group for group in groups if group not in checked]:
        sentences.append(
            f"The fit was not checked{_for(unchecked)}: no curve stands clear of the noise."
        )
    return sentences


def _for(groups: Sequence[str]) -> str:
    return f" for {listed(groups, _MOST_NAMED_GROUPS)}" if any(groups) else ""


def _worst_in_words(views: Sequence[Check], groups: Sequence[str]) -> str:
    worst = max((view for view in views if view.group in groups), key=lambda view: view.measured)
    whose = f" for {worst.group}" if len(groups) > 1 else ""
    return f"The share unexplained is U = {worst.measured:.2f}{whose}, worst on {worst.where}."
