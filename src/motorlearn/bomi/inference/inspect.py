"""`inspect` for cursor recordings, and for an interface that nobody has played yet."""

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.analysis.options import NoOptions
from motorlearn.analysis.people import grouped_notes
from motorlearn.bomi.inference import cautions
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.metrics import reaching_error, straightness
from motorlearn.bomi.recording import InterfaceOnly, Recording, Recordings
from motorlearn.bomi.stability import judge
from motorlearn.core.results import Inspection
from motorlearn.core.words import counted, who

_TRACED_TRIALS = 12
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
    judged = [judge(person.interface) for person in people]
    described = pd.DataFrame(map(_description, people))
    interfaces = pd.DataFrame(judged).drop(columns=["radius", "nearest"])
    interfaces.insert(0, "participant", described["participant"])
    first, names = people[0], list(described["participant"])
    traced = np.isin(
        first.sample_trial, np.r_[:_TRACED_TRIALS, len(first) - _TRACED_TRIALS : len(first)]
    )
    hindrances = [
        (name, note)
        for name, judgement in zip(names, judged, strict=True)
        for note in cautions.of_interface(judgement)
    ]
    return Inspection(
        kind="bomi.inspect",
        title=f"What was read of {who(names)}",
        finding=(
            f"Cursor recordings of "
            f"{who(names)}: {counted(described['trials'].sum(), 'trial')} and "
            f"{counted(described['samples'].sum(), 'sample')}. "
            f"Reaching error is read at {first.error_time:g} s."
        ),
        tables={
            "recordings": described,
            "interfaces": interfaces,
            "trials": pd.concat(map(_trials, people), ignore_index=True),
        },
        arrays=xr.Dataset(
            {
                "cursor": (("sample", "axis"), first.cursor[traced]),
                "sample_trial": ("sample", first.sample_trial[traced]),
                "target": (("trial", "axis"), first.target),
            }
        ),
        shown={"recordings": "Recordings", "interfaces": "Interfaces"},
        cautions=(
            *cautions.if_synthetic(people),
            *cautions.of_recordings(people),
            *grouped_notes(hindrances),
        ),
        methods=_METHODS,
    )


def _interface_alone(interface: Interface) -> Inspection:
    judgement = judge(interface)
    rows = interface.synergies
    counts = [n for n in range(1, len(rows) + 1) if np.linalg.matrix_rank(rows[:n]) == n]
    floors = pd.DataFrame({"synergies": counts, "error_floor": map(interface.error_floor, counts)})
    state = f"stable, with steps under {judgement.longest_time_step:.3g} s"
    return Inspection(
        kind="bomi.interface",
        title="An interface, before anyone plays it",
        finding=(
            f"With {interface.used} of its {len(rows)} synergies, forward model error "
            f"can fall to {judgement.error_floor:.2f}, and a typical learner's loop is then "
            f"{state if judgement.growth_rate < 0 else 'unstable'}."
        ),
        tables={
            "interfaces": pd.DataFrame([judgement]).drop(columns=["radius", "nearest"]),
            "theorem": pd.DataFrame(
                {"row": ["x", "y"], "radius": judgement.radius, "nearest": judgement.nearest}
            ),
            "floors": floors,
        },
        arrays=xr.Dataset({"cursor_map": (("axis", "joint"), interface.cursor_map)}),
        shown={
            "interfaces": "Interface",
            "theorem": "Theorem 1's radii, and how near C a learner gets",
        },
        cautions=tuple(cautions.of_interface(judgement)),
        methods=_METHODS,
    )


def _description(person: Recording) -> dict[str, object]:
    steps = np.diff(person.time)[np.diff(person.sample_trial) == 0]
    return {
        "participant": person.participant,
        "sessions": len(np.unique(person.session)),
        "trials": len(person),
        "samples": len(person.time),
        "rate_hz": len(steps) / steps.sum() if steps.sum() else np.nan,
        "shortest_s": person.duration.min(),
        "longest_s": person.duration.max(),
        "repeated_stamps": int((steps == 0).sum()),
        "has_joints": person.joints is not None,
    }


def _trials(person: Recording) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "participant": person.participant,
            "session": person.session,
            "trial": np.arange(1, len(person) + 1),
            "duration": person.duration,
            "reaching_error": reaching_error(person),
            "straightness": straightness(person),
        }
    )
