"""A study as `measure` sees it: people in groups, their phases, and their prepared responses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from motorlearn.adaptation.grouping import MAX_GROUPS, check_group_sizes, levels_of_rows
from motorlearn.adaptation.measuring.cycles import Layout
from motorlearn.adaptation.measuring.preparation import Prepared, prepare
from motorlearn.adaptation.measuring.windows import Curves
from motorlearn.adaptation.options import MeasureOptions
from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Integers
from motorlearn.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Study:
    """All that the measures, the tests and the curves are made from.

    Attributes:
        data: People's trials.
        options: The options of `measure`.
        groups: The numbers of each group's people, by its name. Without `by` there is one, "".
        layout: The phases and cycles.
        prepared: The responses, ready to average.
        curves: Their means in cycles, for each of the layout's series.
    """

    data: Trials
    options: MeasureOptions
    groups: Mapping[str, Integers]
    layout: Layout
    prepared: Prepared
    curves: Sequence[Curves]

    @classmethod
    def of(cls, data: Trials, options: MeasureOptions) -> "Study":
        """Find the groups and the phases, and prepare the responses."""
        groups = _groups(data, options.get("by"))
        labels = None
        if "phases" in options:
            names, codes = levels_of_rows(data, options["phases"], "`phases`")
            if all(name.isdecimal() for name in names):  # "Late learning in 2" would not read.
                names = tuple(f"{options['phases']} {name}" for name in names)
            labels = np.array(names, dtype=object)[codes]
        layout = Layout.of(data, options.get("bin"), labels)
        prepared = prepare(data, layout, options)
        curves = [Curves(data, layout, series, prepared, options) for series in layout.series]
        return cls(data, options, groups, layout, prepared, curves)

    def whose(self, people: Integers) -> dict[str, np.ndarray]:
        """Return the columns `participant` and `group` for these people's numbers."""
        group = np.empty(len(self.data.participants), dtype=object)
        for name, members in self.groups.items():
            group[members] = name
        names = np.array(self.data.participants, dtype=object)
        return {"participant": names[people], "group": group[people]}


def _groups(data: Trials, by: str | None) -> dict[str, Integers]:
    if by is None:
        return {"": np.arange(len(data.participants))}
    names, codes = levels_of_rows(data, by, "`by`")
    group = codes[data.stretches[:, 0]]
    if (codes != group[data.person]).any():
        raise InputError(
            f"{by!r} changes within a person, so it names no groups. If it names the parts of the "
            f"experiment, use `phases={by!r}`."
        )
    if not 2 <= len(names) <= MAX_GROUPS:
        raise InputError(
            f"`by` needs a column with 2 to {MAX_GROUPS} different values; {by!r} has "
            f"{len(names):,}."
        )
    check_group_sizes(names, np.bincount(group))
    return {name: np.flatnonzero(group == number) for number, name in enumerate(names)}
