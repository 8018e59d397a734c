"""Where `measure`'s defaults had to give way, and what its numbers cannot tell."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from motorlearn.adaptation.measuring.phases import (
    BASELINE,
    EXPOSURE,
    RANDOM,
    RETENTION,
    REVERSAL,
    Phase,
)
from motorlearn.adaptation.measuring.single_trial import carry_over
from motorlearn.adaptation.measuring.study import Study
from motorlearn.adaptation.measuring.timecourse import MISSES_END, NOT_LEVEL
from motorlearn.adaptation.measuring.windows import Windows
from motorlearn.core.words import listed, who

_MOST_QUOTED = 4
_MOST_CARRY_OVER = 0.3
"""Single-trial learning is out by about this share of itself. It is a judgement."""
_LARGEST_HEAD_START = 0.1
"""A repeat that begins this share of learning away from the first is named. It is a judgement."""
_MOST_UNPERTURBED = 0.1
"""A named exposure with a larger share of unperturbed trials holds part of another phase."""
_SHARE_OF_USUAL_LENGTH = 0.8
"""A person with a shorter phase than this share of their group's is named."""
_FEWEST_FOR_A_CLUSTER = 6
"""n people have 2^n flips, of which two give the observed mass: 2 / 2^5 is above 0.05."""
_ON_EXPONENTIALS = {
    NOT_LEVEL: "a curve has not levelled off, so its exponential is an extrapolation",
    MISSES_END: "an exponential misses the end of its curve, so rely on late learning instead",
}
_MEASURED_AT_THE_END = (
    ((EXPOSURE, REVERSAL), "An exposure", "late learning is therefore less late"),
    ((RETENTION,), "A retention phase", "learning therefore had less time to decay"),
)


def cautions(study: Study, tables: dict[str, pd.DataFrame]) -> Iterator[str]:
    """Yield each caution that applies, given the study and its tables."""
    asked = Windows.asked_for(study.options)
    shrunk = [
        f"{curves.series.label(name)} (early {first} to {last}, late {late})"
        for curves in study.curves
        for name, (first, last, late) in curves.windows.items()
        if (first, last, late) != asked
    ]
    if shrunk:
        yield f"Windows were shrunk to fit the cycles of {listed(shrunk, _MOST_QUOTED)}."
    yield from _on_unlike_people(study)
    yield from _on_dropouts(study)
    yield from _on_savings(study)
    if "phases" in study.options:
        yield from _on_named_phases(study)
    if study.curves[0].windows and not study.data.is_trained.all():
        yield (
            "Some targets were never perturbed. People's measures leave them out, but the curves, "
            "their clusters and their exponentials average over all targets."
        )
    yield from _on_random_schedules(study)
    yield from _on_ratios(tables["measures"])
    own = tables["exponentials"].merge(tables["phases"]["phase"])
    for note, caution in _ON_EXPONENTIALS.items():
        if len(phases := own.loc[own["note"] == note, "phase"].unique()):
            yield f"In {listed(list(phases))}, {caution}."
    if len(tables["clusters"]) and min(map(len, study.groups.values())) < _FEWEST_FOR_A_CLUSTER:
        yield (
            f"Within a group of fewer than {_FEWEST_FOR_A_CLUSTER} people, no cluster can be "
            "significant."
        )


def _on_unlike_people(study: Study) -> Iterator[str]:
    """Name the phases that one group's people did not all have in the same way."""
    layout = study.layout
    is_control = study.data.total(study.data.table["perturbation"].to_numpy() != 0) == 0
    mixed: dict[str, None] = {}
    for members in study.groups.values():
        ways = {
            (phase, bool(control and phase.perturbation))
            for course, people in layout.courses.items()
            for control in np.unique(is_control[np.intersect1d(people, members)])
            for phase in course
        }
        counts = Counter(phase.name for phase, _ in ways)
        mixed |= {name: None for name in layout.names if counts[name] > 1}
    if mixed:
        yield (
            "People with different perturbations or feedback were averaged in "
            f"{listed(list(mixed))}. Tell them apart with `by`, or choose some with `only`."
        )
    if people := _people_with(study, lambda course: all(p.kind == BASELINE for p in course)):
        yield (
            f"No learning was measured for {who(people)}, with no perturbation and another number "
            "of trials than the others. To line up a control group, name the phases' column with "
            "`phases`."
        )


def _on_dropouts(study: Study) -> Iterator[str]:
    """Name the people who did not finish a phase whose last cycles are measured."""
    layout = study.layout
    for kinds, phase, effect in _MEASURED_AT_THE_END:
        lengths = pd.DataFrame(layout.series[0].lengths[:, layout.of_kind(*kinds)])
        lengths = lengths.where(lengths > 0)
        usual = lengths.groupby(study.whose(lengths.index.to_numpy())["group"]).transform("median")
        short = np.flatnonzero((lengths < _SHARE_OF_USUAL_LENGTH * usual).any(axis=1))
        if people := [study.data.participants[person] for person in short]:
            yield (
                f"{phase} was cut short for {who(people)}, whose {effect}. `exclude` leaves "
                "people out."
            )


def _on_savings(study: Study) -> Iterator[str]:
    unlike = {
        phase: None
        for curves in study.curves
        for phase, share in curves.head_starts()
        if abs(share) > _LARGEST_HEAD_START
    }
    if unlike:
        yield (
            f"People began {listed(list(unlike), _MOST_QUOTED)} from another level than the first "
            "exposure. More left to learn passes for savings, and less hides them, so compare the "
            "rates of exponentials or of a model."
        )


def _on_named_phases(study: Study) -> Iterator[str]:
    """Name the user's phases within which a perturbation begins or ends."""
    layout = study.layout
    table = study.data.table
    rows = np.intersect1d(layout.series[0].rows, np.flatnonzero(table["feedback"] == "normal"))
    is_zero = pd.Series(table["perturbation"].to_numpy()[rows] == 0)
    shares = is_zero.groupby([layout.phase[rows], study.data.person[rows]]).mean()
    is_split = ((shares > _MOST_UNPERTURBED) & (shares < 1)).groupby(level=0).any()
    phases = [layout.phases[number] for number in is_split.index[is_split]]
    if names := [phase.name for phase in phases if phase.is_perturbed]:
        yield (
            f"The perturbation begins or ends within {listed(names, _MOST_QUOTED)}, so early and "
            "late learning there may mix trials with and without it. Check `phases`."
        )


def _on_random_schedules(study: Study) -> Iterator[str]:
    layout = study.layout
    people = _people_with(study, lambda course: any(p.kind == RANDOM for p in course))
    if not people:
        return
    if "phases" not in study.options:
        whose = "" if len(people) == len(study.data.participants) else f" of {who(people)}"
        yield (
            f"The schedule{whose} changes too often to have phases, so only single-trial learning "
            "was measured. If it does have phases, name their column with `phases`."
        )
    carried = carry_over(study.data, np.isin(layout.phase, layout.of_kind(RANDOM)))
    if abs(carried) > _MOST_CARRY_OVER:
        yield (
            "Single-trial learning is biased here, since each perturbation can be foreseen from "
            f"the one before (correlation {carried:.2f}), as in a random walk or with a fixed "
            "order. Fit a model instead."
        )


def _people_with(study: Study, is_such: Callable[[Sequence[Phase]], bool]) -> list[str]:
    """Name the people whose course is of some kind."""
    courses = study.layout.courses
    people = sorted(person for course in filter(is_such, courses) for person in courses[course])
    return [study.data.participants[person] for person in people]


def _on_ratios(measures: pd.DataFrame) -> Iterator[str]:
    ratios = measures[measures["measure"] == "retention"]
    odd = ratios.loc[~ratios["value"].between(-1, 2) & ratios["value"].notna(), "participant"]
    if len(odd):
        yield (
            f"Retention is a ratio, and lies outside -1 to 2 for {who(list(odd.unique()))}, who "
            "had learned little. Such values swamp its mean; decay has no such fault."
        )
