"""Everyone's trials laid out on one axis of phases and cycles.

People are lined up phase by phase. Each phase has as many cycles as its longest instance, so the
cycles of one number are comparable even where people's phases differ in length.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from motorlearn.adaptation.measuring.phases import (
    BASELINE,
    MAIN,
    PROBES,
    RANDOM,
    SERIES,
    Course,
    Phase,
    find_course,
    run_edges,
    shows_no_error,
)
from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError

MAX_CELLS = 50_000_000
"""The most people times cycles. Only people with quite different phases come near it."""


@dataclass(frozen=True, eq=False)
class Series:
    """The main trials, the probes or the catch trials, in cycles.

    Attributes:
        name: One of `SERIES`.
        rows: Its rows of the table of trials.
        person: Whose trial each of those is.
        cycle: The cycle of each, counted from 0 through all phases.
        edges: The first cycle of each of the layout's phases, followed by the number of cycles.
        sizes: How many trials make a cycle, in each phase.
        lengths: How many cycles each person has in each phase, as (person, phase).
    """

    name: str
    rows: Integers
    person: Integers
    cycle: Integers
    edges: Integers
    sizes: Integers
    lengths: Integers

    @property
    def phase_of_cycle(self) -> Integers:
        """The number of each cycle's phase."""
        return np.arange(len(self.sizes)).repeat(np.diff(self.edges))

    def means(self, values: Floats) -> Floats:
        """Average a column of the table, as (person, cycle). Missing values are skipped."""
        shape = (len(self.lengths), int(self.edges[-1]))
        return means_in_cells(values[self.rows], self.person, self.cycle, shape)

    def label(self, phase: str) -> str:
        """Return what tables call its part of a phase, such as "exposure 1, probes"."""
        return f"{phase}, {self.name}" if self.name else phase


@dataclass(frozen=True, eq=False)
class Layout:
    """Where each trial belongs.

    Attributes:
        names: Everyone's phases, in order.
        courses: The people who had each sequence of phases, after flipping.
        sign: For each row, the factor that makes the first perturbation, and so learning, positive.
        phase: Each row's position in `names`.
        target: A number for each row's target. See `Trials.target`.
        since: How many of its phase's main trials came before each row.
        series: The main series, and then any others.
    """

    names: Sequence[str]
    courses: Mapping[tuple[Phase, ...], Sequence[int]]
    sign: Floats
    phase: Integers
    target: Integers
    since: Integers
    series: Sequence[Series]

    @classmethod
    def of(
        cls, data: Trials, size: int | None = None, labels: np.ndarray | None = None
    ) -> "Layout":
        """Find the phases, and cut them into cycles.

        Args:
            data: People's trials.
            size: How many trials make a cycle. By default as many as the phase has targets.
            labels: The name of each row's phase, in place of what the schedule shows.
        """
        found = _courses(data, labels)
        signs = _signs(found)
        courses = defaultdict(list)
        for person, (course, sign) in enumerate(zip(found, signs, strict=True)):
            flipped = (p._replace(perturbation=sign * p.perturbation) for p in course.phases)
            courses[tuple(flipped)].append(person)
        names = _in_common_order(list(courses))
        position = {name: number for number, name in enumerate(names)}
        phase = np.concatenate(
            [np.take([position[p.name] for p in c.phases], c.phase) for c in found]
        )
        kind = np.concatenate([course.series for course in found])
        since = _count_before(kind == MAIN, data.person, phase)
        target = data.target
        shape = (len(found), len(names))
        series = [
            _series(name, rows, data.person[rows], phase[rows], target[rows], size, shape)
            for name, rows in _rows_of_series(data, kind)
        ]
        return cls(names, courses, signs[data.person], phase, target, since, series)

    @cached_property
    def phases(self) -> list[Phase]:
        """Each of `names` as most people had it."""
        commonest_last = sorted(self.courses, key=lambda course: len(self.courses[course]))
        by_name = {phase.name: phase for course in commonest_last for phase in course}
        return [by_name[name] for name in self.names]

    @cached_property
    def series_of_rows(self) -> Integers:
        """Each row's position in `series`."""
        numbers = np.zeros(len(self.phase), dtype=np.int64)
        for number, series in enumerate(self.series):
            numbers[series.rows] = number
        return numbers

    def labels_of_cycles(self, series: Series) -> np.ndarray:
        """Return the name of the phase of each of a series' cycles."""
        labels = np.array([series.label(name) for name in self.names], dtype=object)
        return labels[series.phase_of_cycle]

    def trial_by_trial(self, series: Series) -> Series:
        """Return the same series with one trial a cycle."""
        rows = series.rows
        where = (series.person, self.phase[rows], self.target[rows])
        return _series(series.name, rows, *where, 1, series.lengths.shape)

    def of_kind(self, *kinds: str) -> list[int]:
        """Return the numbers of the phases of these kinds."""
        return [number for number, phase in enumerate(self.phases) if phase.kind in kinds]


def means_in_cells(
    values: Floats, row: Integers, column: Integers, shape: tuple[int, int]
) -> Floats:
    """Return the mean of the values in each cell of a matrix, or NaN where there is none."""
    if shape[0] * shape[1] > MAX_CELLS:
        raise InputError(
            f"Lining people up phase by phase would take over {MAX_CELLS:,} values. Measure "
            "people with different schedules apart, with `only`."
        )
    is_known = np.isfinite(values)
    cell = (row * shape[1] + column)[is_known]
    counts = np.bincount(cell, minlength=shape[0] * shape[1])
    totals = np.bincount(cell, values[is_known], minlength=len(counts))
    return (totals / np.where(counts, counts, np.nan)).reshape(shape)


def _courses(data: Trials, labels: np.ndarray | None) -> list[Course]:
    """Return each person's course. People with the same schedule share the work."""
    perturbations = data.each(data.table["perturbation"].to_numpy(float))
    feedback = data.each(data.table["feedback"].cat.codes.to_numpy())
    named = [None] * len(feedback) if labels is None else data.each(labels)
    # A control group, which meets no perturbation, has the phases of those who do.
    lent = {len(own): own for own in reversed(perturbations) if own.any()}
    keys = []
    schedules = {}
    for own, kinds, names in zip(perturbations, feedback, named, strict=True):
        own = own if own.any() else lent.get(len(own), own)
        keys.append((own.tobytes(), kinds.tobytes(), None if names is None else tuple(names)))
        schedules[keys[-1]] = (own, kinds, names)
    known = {key: find_course(*schedule) for key, schedule in schedules.items()}
    if labels is not None:
        return _with_controls_lined_up([known[key] for key in keys])

    # By chance, one person's random order has too few changes to look like one.
    random_lengths = {len(one.phase) for one in known.values() if one.phases[-1].kind == RANDOM}
    for key, people in Counter(keys).items():
        course = known[key]
        may_be_random = people == 1 and len(course.phase) in random_lengths
        if may_be_random and course.phases[-1].kind not in (BASELINE, RANDOM):
            known[key] = find_course(*schedules[key], is_random=True)
    return [known[key] for key in keys]


def _with_controls_lined_up(courses: Sequence[Course]) -> list[Course]:
    """Give unperturbed people the phases of the same names, however many trials they have."""
    is_perturbed = [any(phase.perturbation for phase in course.phases) for course in courses]
    lent = {p.name: p for course in compress(courses, is_perturbed) for p in course.phases}
    return [
        one if has_own else one._replace(phases=tuple(lent.get(p.name, p) for p in one.phases))
        for one, has_own in zip(courses, is_perturbed, strict=True)
    ]


def _signs(courses: Sequence[Course]) -> Floats:
    """Return the sign of each person's first perturbation, or most people's if they had none."""
    firsts = np.sign(
        [next((p.perturbation for p in course.phases if p.perturbation), 0) for course in courses]
    )
    return np.where(firsts, firsts, -1.0 if firsts.sum() < 0 else 1.0)


def _in_common_order(courses: Sequence[Sequence[Phase]]) -> list[str]:
    """Merge the courses' names: one that the longest lacks goes after the name that it follows."""
    names: list[str] = []
    for course in sorted(courses, key=len, reverse=True):
        place = 0
        for phase in course:
            if phase.name not in names:
                names.insert(place, phase.name)
            place = names.index(phase.name) + 1
    return names


def _rows_of_series(data: Trials, kind: Integers) -> Iterator[tuple[str, Integers]]:
    """Yield the name and the rows of each series that has responses."""
    feedback = data.table["feedback"].cat.codes.to_numpy()
    is_blind = shows_no_error(data.table["perturbation"].to_numpy(), feedback) | (kind == PROBES)
    has_response = np.isfinite(data.response)
    if (kind == PROBES).any() and not has_response[~is_blind].any():
        # In a force field, only channel trials may be measured. They are then the main series.
        yield SERIES[MAIN], np.flatnonzero(is_blind)
        return
    for number, name in enumerate(SERIES):
        if number == MAIN or has_response[kind == number].any():
            yield name, np.flatnonzero(kind == number)


def _series(
    name: str,
    rows: Integers,
    person: Integers,
    phase: Integers,
    target: Integers,
    size: int | None,
    shape: tuple[int, ...],
) -> Series:
    """Cut some rows into cycles. A phase's last cycle takes what is left, and may be short."""
    sizes = np.full(shape[1], size or 1)
    if size is None:
        targets = pd.Series(target).groupby([phase, person]).nunique().groupby(level=0).max()
        sizes[targets.index] = targets
    within = _count_before(np.ones(len(rows), dtype=bool), person, phase) // sizes[phase]
    lengths = np.zeros(shape, dtype=np.int64)
    lengths[person, phase] = within + 1  # A phase's last row is assigned last.
    edges = np.append(0, lengths.max(axis=0).cumsum())
    return Series(name, rows, person, edges[phase] + within, edges, sizes, lengths)


def _count_before(marked: np.ndarray, person: Integers, phase: Integers) -> Integers:
    """Count the marked rows that come before each row in its person's phase."""
    before = marked.cumsum() - marked
    edges = run_edges(person, phase)
    return np.asarray(before - before[edges[:-1]].repeat(np.diff(edges)))
