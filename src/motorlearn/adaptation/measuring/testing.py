"""Which measures and curves are tested against what: tests.csv and clusters.csv."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.measuring.phases import BASELINE, RANDOM
from motorlearn.adaptation.measuring.study import Study
from motorlearn.adaptation.measuring.tables import SINGLE_TRIAL
from motorlearn.adaptation.measuring.windows import Curves, first_exposure_like
from motorlearn.analysis import clusters
from motorlearn.analysis.significance import (
    MEAN,
    ONE_SAMPLE,
    PAIRED,
    Tested,
    between_groups,
    holm,
    within_group,
)
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.errors import InputError
from motorlearn.core.parallel import parallel_map
from motorlearn.core.parsing import trial_span
from motorlearn.core.seeds import stream

BETWEEN_GROUPS = "between groups"
BETWEEN_EXPOSURES = "between exposures"
AGAINST_ZERO = "against zero"

_TEST_OF = {"variability": MEAN, "savings": PAIRED, "decay": PAIRED, "rebound": PAIRED}
"""An SD cannot be zero, and the others are differences within a person."""
_FEWEST_FOR_CLUSTERS = 3
_CLUSTER_COLUMNS = (
    *("test", "group", "phase", "n", "first_cycle", "last_cycle"),
    *("mass", "p", "p_holm"),
)


def significance_table(study: Study, measures: pd.DataFrame) -> pd.DataFrame:
    """Return tests.csv: each measure in each group and between groups, and some paired changes."""
    level = study.options["level"]
    is_student = study.options["t_test"] == "student"
    rows = []
    for phase, name, test, values in _quantities(measures):
        groups = {
            group: own.to_numpy() for group, own in values.dropna().groupby("group", sort=False)
        }
        in_order = {group: groups[group] for group in study.groups if group in groups}
        tests = [within_group(group, own, level, test) for group, own in in_order.items()]
        tests += between_groups(in_order, level, equal_variances=is_student)
        rows += [(phase, name, *tested) for tested in tests]
    return pd.DataFrame(rows, columns=["phase", "measure", *Tested._fields])


def _quantities(measures: pd.DataFrame) -> Iterator[tuple[str, str, str, "pd.Series[float]"]]:
    """Yield each phase, what was measured in it, its test within a group, and people's values."""
    for phase, rows in measures.groupby("phase", sort=False):
        by_name = rows.set_index(["group", "participant"]).groupby("measure", sort=False)["value"]
        values = {str(name): own for name, own in by_name}
        for name, own in values.items():
            yield str(phase), name, _TEST_OF.get(name, ONE_SAMPLE), own
        sizes = [name for name in values if name.startswith(SINGLE_TRIAL)]
        for earlier, later in [("early", "late"), *pairwise(sizes)]:
            if earlier in values and later in values:
                yield str(phase), f"{later} - {earlier}", PAIRED, values[later] - values[earlier]


class _Comparison(NamedTuple):
    """One cluster test: of a sample (person, point) against zero, or between two samples."""

    test: str
    group: str
    samples: Sequence[Floats]
    cycles: Integers
    phases: np.ndarray


def cluster_table(study: Study) -> pd.DataFrame:
    """Return clusters.csv: every cluster of every test, significant or not."""
    rows = []
    for curves in study.curves:
        comparisons = [
            one
            for one in _comparisons(study, curves)
            if len(one.cycles) and min(map(len, one.samples)) >= _FEWEST_FOR_CLUSTERS
        ]
        found = list(parallel_map(partial(_clusters, study), comparisons))
        for one, own, correct in zip(
            comparisons, found, _corrections(comparisons, found), strict=True
        ):
            people = sum(map(len, one.samples))
            for first, last, mass, p in own:
                where = (one.phases[first], people, one.cycles[first] + 1, one.cycles[last] + 1)
                corrected = np.clip(p * correct.factor, correct.floor, 1)
                rows.append((one.test, one.group, *where, mass, p, corrected))
    return pd.DataFrame(rows, columns=list(_CLUSTER_COLUMNS))


def searched_cycles(study: Study, curves: Curves) -> Integers:
    """Return the cycles in which clusters are looked for, counted from 0."""
    layout = study.layout
    phase = curves.series.phase_of_cycle
    is_searched = ~np.isin(phase, layout.of_kind(BASELINE))
    if "cluster_cycles" in study.options and not curves.series.name:
        first, last = trial_span("`cluster_cycles`", study.options["cluster_cycles"])
        if first > len(phase):
            raise InputError(f"`cluster_cycles` begins after the last cycle, {len(phase)}.")
        is_searched = np.isin(np.arange(len(phase)), np.arange(len(phase))[first - 1 : last])
    return np.flatnonzero(is_searched & ~np.isin(phase, layout.of_kind(RANDOM)))


def _comparisons(study: Study, curves: Curves) -> Iterator[_Comparison]:
    series = curves.series
    labels = [series.label(name) for name in study.layout.names]
    cycles = searched_cycles(study, curves)
    phases = study.layout.labels_of_cycles(series)[cycles]
    samples = {
        group: _with_any_value(curves.values[members][:, cycles])
        for group, members in study.groups.items()
    }
    for earlier, later in combinations(samples, 2):
        pair = [samples[earlier], samples[later]]
        yield _Comparison(BETWEEN_GROUPS, f"{later} - {earlier}", pair, cycles, phases)

    for (first, repeat), people in _repeated_exposures(study).items():
        length = np.diff(series.edges)[[first, repeat]].min()
        earlier, later = series.edges[[first, repeat], None] + np.arange(length)
        name = np.full(length, f"{labels[repeat]} - {labels[first]}", dtype=object)
        for group, members in study.groups.items():
            own = curves.values[np.intersect1d(members, people)]
            changes = _with_any_value(own[:, later] - own[:, earlier])
            yield _Comparison(BETWEEN_EXPOSURES, group, [changes], later, name)

    for group, sample in samples.items():
        yield _Comparison(AGAINST_ZERO, group, [sample], cycles, phases)


def _repeated_exposures(study: Study) -> dict[tuple[int, int], list[int]]:
    """Return the people who met one perturbation twice, by the numbers of those two phases."""
    number = study.layout.names.index
    repeats: dict[tuple[int, int], list[int]] = {}
    for course, people in study.layout.courses.items():
        for index, phase in enumerate(course):
            first = first_exposure_like(course, index)
            if first is not None and course[first].perturbation == phase.perturbation:
                pair = (number(course[first].name), number(phase.name))
                repeats.setdefault(pair, []).extend(people)
    return repeats


def _with_any_value(curves: Floats) -> Floats:
    return np.asarray(curves[np.isfinite(curves).any(axis=1)])


def _clusters(study: Study, comparison: _Comparison) -> list[clusters.Cluster]:
    options = study.options
    random = stream(options["seed"], "clusters", comparison.test, comparison.group)
    stretch, _ = pd.factorize(comparison.phases)
    manner = (stretch, options["permutations"], random)
    if len(comparison.samples) == 1:
        return clusters.against_zero(comparison.samples[0], *manner)
    first, second = comparison.samples
    is_student = options["t_test"] == "student"
    return clusters.between_groups(first, second, *manner, equal_variances=is_student)


class _Correction(NamedTuple):
    """What a test's p-values are multiplied by, and the least that they can then be."""

    factor: float = np.nan
    floor: float = np.nan


def _corrections(
    comparisons: Sequence[_Comparison], found: Sequence[Sequence[clusters.Cluster]]
) -> list[_Correction]:
    """Correct pairs of groups by Holm's method, in the order of their most significant cluster."""
    pairs = [n for n, one in enumerate(comparisons) if one.test == BETWEEN_GROUPS]
    least = [min((cluster.p for cluster in found[number]), default=1) for number in pairs]
    factors = len(pairs) - np.argsort(np.argsort(least, kind="stable"))
    corrections = [_Correction()] * len(comparisons)
    for number, factor, floor in zip(pairs, factors, holm(least), strict=True):
        corrections[number] = _Correction(factor, floor)
    return corrections
