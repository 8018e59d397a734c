"""Each person's measures: means over windows of cycles, and what is made from those.

Early and late learning, the aftereffect, decay, retention and variability are defined as in Kim,
Parvin and Ivry (2019), eLife 8:e39882.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.measuring.cycles import Layout, Series
from motorlearn.adaptation.measuring.phases import (
    BASELINE,
    EXPOSURE,
    RETENTION,
    REVERSAL,
    WASHOUT,
    Phase,
)
from motorlearn.adaptation.measuring.preparation import Prepared
from motorlearn.adaptation.options import EARLY, LATE, MeasureOptions
from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import OPEN_END, trial_span

CYCLES_BEFORE = 5
"""Savings count early learning from the mean of so many cycles before each exposure."""


class Measure(NamedTuple):
    """One measure in one phase, with the numbers of the people who have it and their values."""

    phase: str
    name: str
    people: Integers
    values: Floats


class Windows(NamedTuple):
    """The first and the last cycle of early learning, from 1, and the cycles of late learning."""

    first: int
    last: int
    late: int

    @classmethod
    def asked_for(cls, options: MeasureOptions) -> "Windows":
        """Return them as the options give them, before any is shrunk."""
        first, last = trial_span("`early`", options.get("early", EARLY))
        if last == OPEN_END:
            raise InputError(f"`early` needs its last cycle too, as in {first}:{first + 4}.")
        return cls(first, last, options.get("late", LATE))

    @classmethod
    def within(cls, cycles: int, options: MeasureOptions) -> "Windows":
        """Shrink them in proportion, to fit a phase. Only windows that were chosen may overlap."""
        first, last, late = cls.asked_for(options)
        if "early" in options or "late" in options:
            early_share = min(cycles / last, 1)
            late = min(late, cycles)
        else:
            early_share = min(cycles / (last + late), 1)
            late = min(late, cycles - round(last * early_share))
        first, last = (max(1, round(end * early_share)) for end in (first, last))
        return cls(first, last, max(1, late))


class Curves:
    """One series' mean responses, from which windows are averaged.

    Attributes:
        series: The series.
        values: Its mean in each cycle, as (person, cycle).
        windows: Those of each perturbed phase, by its name. They are the same for everyone.
    """

    def __init__(
        self,
        data: Trials,
        layout: Layout,
        series: Series,
        prepared: Prepared,
        options: MeasureOptions,
    ) -> None:
        self.series = series
        self.values = series.means(prepared.response)
        # Learning generalises only in part, so other targets would pass for forgetting.
        self._trained = series.means(np.where(data.is_trained, prepared.response, np.nan))
        self._layout = layout
        self._number = {name: number for number, name in enumerate(layout.names)}
        perturbed = {p.name for course in layout.courses for p in course if p.is_perturbed}
        self.windows = {
            name: Windows.within(int(np.median(lengths[lengths > 0])), options)
            for name, lengths in zip(layout.names, series.lengths.T, strict=True)
            if name in perturbed and lengths.any()
        }

    def measures(self) -> Iterator[Measure]:
        """Yield the measures of each perturbed phase, for the people of each course in turn."""
        for course, members in self._layout.courses.items():
            people = np.array(members)
            for index, phase in enumerate(course):
                if phase.is_perturbed and phase.name in self.windows:
                    for name, values in self._of_phase(people, course, index):
                        yield Measure(self.series.label(phase.name), name, people, values)

    def head_starts(self) -> Iterator[tuple[str, float]]:
        """Yield each repeated exposure, and how far ahead of the first it began.

        That is a share of what was learned in the first.
        """
        for course, members in self._layout.courses.items():
            people = np.array(members)
            for index, phase in enumerate(course):
                first = first_exposure_like(course, index)
                if first is not None and {phase.name, course[first].name} <= self.windows.keys():
                    ahead = self._before(people, course, index) - self._before(
                        people, course, first
                    )
                    late = self._from_end(people, course[first], CYCLES_BEFORE)
                    if learned := abs(pd.Series(late).mean()):
                        yield self.series.label(phase.name), pd.Series(ahead).mean() / learned

    def _of_phase(
        self, people: Integers, course: Sequence[Phase], index: int
    ) -> Iterator[tuple[str, Floats]]:
        phase = course[index]
        windows = self.windows[phase.name]
        yield "early", self._from_start(people, phase, windows.first, windows.last)
        yield "late", self._from_end(people, phase, windows.late)
        following = course[index + 1] if index + 1 < len(course) else None
        if following and following.kind in (WASHOUT, RETENTION):
            yield "aftereffect", self._from_start(people, following, 1, 1)
        if following and following.kind == RETENTION:
            learned = self._from_end(people, phase, 1)
            retained = self._from_end(people, following, 1)
            if phase.kind == REVERSAL:  # It ends near 0, and the first learning then comes back.
                yield "rebound", retained - learned
            else:
                yield "decay", learned - retained
                yield "retention", retained / np.where(learned == 0, np.nan, learned)
        first = first_exposure_like(course, index)
        if first is not None and course[first].name in self.windows:
            shorter = min(windows, self.windows[course[first].name], key=lambda own: own.last)
            gains = [self._early_gain(people, course, one, shorter) for one in (first, index)]
            yield "savings", gains[1] - gains[0]

    def _early_gain(
        self, people: Integers, course: Sequence[Phase], index: int, windows: Windows
    ) -> Floats:
        """Return early learning less the cycles before, signed towards the perturbation."""
        phase = course[index]
        early = self._from_start(people, phase, windows.first, windows.last)
        return np.asarray(np.sign(phase.perturbation) * early - self._before(people, course, index))

    def _before(self, people: Integers, course: Sequence[Phase], index: int) -> Floats:
        """Return the level from which people began an exposure, signed towards its perturbation."""
        if not index:  # An experiment that begins with its perturbation begins from 0.
            return np.zeros(len(people))
        level = self._from_end(people, course[index - 1], CYCLES_BEFORE)
        return np.asarray(np.sign(course[index].perturbation) * level)

    def _from_start(self, people: Integers, phase: Phase, first: int, last: int) -> Floats:
        return self._mean(people, phase, np.arange(first - 1, last))

    def _from_end(self, people: Integers, phase: Phase, count: int) -> Floats:
        lengths = self.series.lengths[people, self._number[phase.name]]
        return self._mean(people, phase, lengths[:, None] - 1 - np.arange(count))

    def _mean(self, people: Integers, phase: Phase, cycles: Integers) -> Floats:
        """Average some of a phase's cycles, counted from 0. Those outside it are passed over."""
        number = self._number[phase.name]
        start, end = self.series.edges[number : number + 2]
        columns = start + cycles
        values = self._trained[people[:, None], columns.clip(0, self.values.shape[1] - 1)]
        is_known = (start <= columns) & (columns < end) & np.isfinite(values)
        counts = is_known.sum(axis=1)
        return np.asarray(values.sum(axis=1, where=is_known) / np.where(counts, counts, np.nan))


def first_exposure_like(course: Sequence[Phase], index: int) -> int | None:
    """Return the first exposure, if this phase repeats it after its learning was undone."""
    phase = course[index]
    first = next((n for n, one in enumerate(course[:index]) if one.kind == EXPOSURE), None)
    if first is None or phase.kind != EXPOSURE:
        return None
    was_undone = any(one.kind in (WASHOUT, REVERSAL) for one in course[first:index])
    like = [(one.feedback, abs(one.perturbation), one.is_steady) for one in (course[first], phase)]
    return first if was_undone and like[0] == like[1] else None


def variability(layout: Layout, prepared: Prepared) -> Iterator[Measure]:
    """Yield the SD of the baseline's responses to each target, averaged over the targets."""
    main = layout.series[0]
    is_used = prepared.in_baseline[main.rows]
    if not is_used.any() or not layout.of_kind(EXPOSURE):
        return
    rows = main.rows[is_used]
    by_target = pd.Series(prepared.response[rows]).groupby(
        [main.person[is_used], layout.target[rows]]
    )
    means = by_target.std().groupby(level=0).mean()
    phases = np.unique(layout.phase[rows])
    name = layout.names[phases[0]] if len(phases) == 1 else BASELINE
    yield Measure(name, "variability", means.index.to_numpy(), means.to_numpy())
