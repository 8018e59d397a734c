"""`inspect` for cursor recordings, and for an interface that nobody has played yet."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.analysis.options import NoOptions
from motorlearn.analysis.people import grouped_notes
from motorlearn.bomi.inference import cautions
from motorlearn.bomi.inference.measure import trial_table
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.recording import InterfaceOnly, Recording, Recordings
from motorlearn.bomi.stability import Learnability, learnability
from motorlearn.core.results import Inspection
from motorlearn.core.words import counted, who

_TRACED_TRIALS = 12
"""The figure shows the paths of this many of the first trials, and of the last."""
_METHODS = (
    "The error floor is the share of C that the synergies cannot represent. The other figures are "
    "for an HML learner with the published parameters of subject 1 who has learned all the rest: "
    "the loop is stable if its growth rate is below zero, and Euler steps must be shorter than the "
    "longest time step. Theorem 1 of Kamboj et al. (2024) promises convergence only where each row "
    "of the learner's map can come within its radius of C's."
)


def inspect(data: Recordings | InterfaceOnly, options: NoOptions) -> Inspection:
    """Describe recordings and judge their interface."""
    if isinstance(data, InterfaceOnly):
        return _interface_alone(data.interface)
    people = data.people
    names = [person.participant for person in people]
    learners = {
        person.participant: learnability(person.interface)
        for person in people
        if person.has_interface and not person.unit_doubt()  # Stability depends on the unit of C.
    }
    described = pd.DataFrame(map(_description, people))
    interfaces = _interface_table(list(learners.values()))
    interfaces.insert(0, "participant", list(learners))
    hindrances = [
        (name, note)
        for name, learner in learners.items()
        for note in cautions.of_interface(learner)
    ]
    return Inspection(
        kind="bomi.inspect",
        title=f"What was read of {who(names)}",
        finding=(
            f"Cursor recordings of {who(names)}: {counted(described['trials'].sum(), 'trial')} "
            f"and {counted(described['samples'].sum(), 'sample')}. "
            f"Reaching error is read at {people[0].error_time:g} s."
        ),
        tables={
            "recordings": described,
            "interfaces": interfaces,
            "trials": trial_table(people),
        },
        arrays=_first_and_last_paths(people[0]),
        shown={"recordings": "Recordings"} | ({"interfaces": "Interfaces"} if learners else {}),
        cautions=(
            *cautions.if_synthetic(people),
            *cautions.of_recordings(people),
            *grouped_notes(hindrances),
        ),
        methods=_METHODS if learners else "",
    )


def _interface_alone(interface: Interface) -> Inspection:
    learner = learnability(interface)
    if learner.growth_rate < 0:
        stability = f"stable, with steps under {learner.longest_time_step:.3g} s"
    else:
        stability = "unstable"
    return Inspection(
        kind="bomi.interface",
        title="An interface, before anyone plays it",
        finding=(
            f"With {interface.used} of its {len(interface.synergies)} synergies, forward model "
            f"error can fall to {learner.error_floor:.2f}, and a typical learner's loop is then "
            f"{stability}."
        ),
        tables={
            "interfaces": _interface_table([learner]),
            "theorem": pd.DataFrame(
                {"row": ["x", "y"], "radius": learner.radius, "nearest": learner.nearest}
            ),
            "floors": _floor_table(interface),
        },
        arrays=xr.Dataset({"cursor_map": (("axis", "joint"), interface.cursor_map)}),
        shown={
            "interfaces": "Interface",
            "theorem": "Theorem 1's radii, and how near C a learner gets",
        },
        cautions=tuple(cautions.of_interface(learner)),
        methods=_METHODS,
    )


def _interface_table(learners: Sequence[Learnability]) -> pd.DataFrame:
    """Return one row an interface, without the figures that have one value for each row of C."""
    return pd.DataFrame(learners, columns=Learnability._fields).drop(columns=["radius", "nearest"])


def _floor_table(interface: Interface) -> pd.DataFrame:
    """Return the error floor for each number of synergies that are independent."""
    synergies = interface.synergies
    counts = [n for n in range(1, len(synergies) + 1) if np.linalg.matrix_rank(synergies[:n]) == n]
    return pd.DataFrame({"synergies": counts, "error_floor": map(interface.error_floor, counts)})


def _first_and_last_paths(person: Recording) -> xr.Dataset:
    trial = person.sample_trial
    traced = (trial < _TRACED_TRIALS) | (trial >= len(person) - _TRACED_TRIALS)
    return xr.Dataset(
        {
            "cursor": (("sample", "axis"), person.cursor[traced]),
            "sample_trial": ("sample", trial[traced]),
            "target": (("trial", "axis"), person.target),
        }
    )


def _description(person: Recording) -> dict[str, object]:
    within_a_trial = np.diff(person.sample_trial) == 0
    intervals = np.diff(person.time)[within_a_trial]
    return {
        "participant": person.participant,
        "sessions": len(np.unique(person.session)),
        "trials": len(person),
        "samples": len(person.time),
        "rate_hz": len(intervals) / intervals.sum() if intervals.sum() else np.nan,
        "shortest_s": person.duration.min(),
        "longest_s": person.duration.max(),
        "repeated_stamps": int((intervals == 0).sum()),
        "has_joints": person.joints is not None,
    }
