"""`inspect` for cursor recordings, and for an interface that nobody has played yet."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.metrics import reaching_error, straightness
from motorlearn.bomi.recording import LONGEST_BRIDGED_GAP, InterfaceOnly, Recording, Recordings
from motorlearn.bomi.stability import NOMINAL_TIME_STEP, Judgement, judge
from motorlearn.core.result import Result
from motorlearn.inference.bomi import prose

_TRACED_TRIALS = 12
_HIGH_FLOOR = 0.3
_WIDEST_SCREEN = 50
_METHODS = (
    "The error floor is the share of C that the synergies cannot represent. The other figures are "
    "for an HML learner with the published parameters of subject 1 who has learned all the rest: "
    "the loop is stable if its growth rate is below zero, and Euler steps must be shorter than the "
    "longest time step. Theorem 1 of Kamboj et al. (2024) promises convergence only where each row "
    "of the learner's map can come within its radius of C's."
)


def inspect(data: Recordings | InterfaceOnly) -> Result:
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
    oddities: dict[str, list[str]] = {}
    for person, judgement in zip(people, judged, strict=True):
        for oddity in (*_oddities(person), *_interface_cautions(judgement)):
            oddities.setdefault(oddity, []).append(person.participant)
    return Result(
        kind="bomi.inspect",
        title=f"What was read of {prose.who(names)}",
        finding=(
            f"{'Synthetic cursor' if first.is_synthetic else 'Cursor'} recordings of "
            f"{prose.who(names)}: {described['trials'].sum():,} trials and "
            f"{described['samples'].sum():,} samples. "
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
            *prose.remarks(people),
            *(f"{prose.who(who)}: {what}" for what, who in list(oddities.items())[:20]),
        ),
        methods=_METHODS,
    )


def _interface_alone(interface: Interface) -> Result:
    judgement = judge(interface)
    counts = range(1, np.linalg.matrix_rank(interface.synergies) + 1)
    floors = pd.DataFrame({"synergies": counts, "error_floor": map(interface.error_floor, counts)})
    state = f"stable, with steps under {judgement.longest_time_step:.3g} s"
    return Result(
        kind="bomi.interface",
        title="An interface, before anyone plays it",
        finding=(
            f"With {interface.used} synergies of {interface.joints} joints, forward model error "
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
        cautions=tuple(_interface_cautions(judgement)),
        methods=_METHODS,
    )


def _steps(person: Recording) -> np.ndarray:
    return np.asarray(np.diff(person.time)[np.diff(person.sample_trial) == 0])


def _description(person: Recording) -> dict[str, object]:
    steps = _steps(person)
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


def _oddities(person: Recording) -> Iterator[str]:
    if count := int((person.duration < person.error_time).sum()):
        yield f"{count} trials end before {person.error_time:g} s; their error is read at the end."
    if count := int((_steps(person) > LONGEST_BRIDGED_GAP).sum()):
        yield f"Paths are not scored in {count} gaps of over {LONGEST_BRIDGED_GAP} s."
    if count := int((person.schedule.distance == 0).sum()):
        yield f"{count} trials start on their target, so they have no straightness."
    if person.schedule.distance.max() > _WIDEST_SCREEN:
        yield "Reaches are very long. Scale the cursor, targets and C to a screen 5 units wide."
    if person.joints is not None and len(person.time) > 100 and np.isfinite(person.joints).all():
        mapped = person.joints @ person.interface.cursor_map.T
        if (person.cursor - mapped).var(axis=0).sum() > 0.5 * person.cursor.var(axis=0).sum():
            yield "The cursor does not follow C times the joints. Check C and the joints' order."


def _interface_cautions(judgement: Judgement) -> Iterator[str]:
    if judgement.error_floor > _HIGH_FLOOR:
        yield (
            "Much of C lies outside the synergies, so forward model error cannot fall below "
            f"{judgement.error_floor:.2f}."
        )
    if judgement.growth_rate >= 0:
        yield "With these synergies a learner cannot steer the cursor in every direction. Use more."
    elif judgement.longest_time_step < NOMINAL_TIME_STEP:
        yield f"The usual step is too long: use --set dt={judgement.longest_time_step / 3:.1g}."
