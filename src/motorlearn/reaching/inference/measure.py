"""`measure` and `inspect` for raw reaches: each one's hand angle, reaction and movement time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.analysis.measured import (
    FROM_THE_TARGET,
    HAND_ANGLE,
    IN_A_FIELD,
    MEASURED_AS,
    Measured,
)
from motorlearn.analysis.options import NoOptions
from motorlearn.core.errors import InputError
from motorlearn.core.results import Inspection, Measurement
from motorlearn.core.words import counted, listed, who
from motorlearn.io.columns import CLASH
from motorlearn.reaching.landmarks import (
    ARRIVAL,
    ONSET,
    UNDER_WAY,
    find_landmarks,
    measured_points,
    wrapped,
)
from motorlearn.reaching.options import METRES
from motorlearn.reaching.reaches import Reaches

NOT_RECORDED = "it has no samples"

# What is kept for the figure of paths, so that a result stays small however large its data.
_DRAWN_PEOPLE = 8
_DRAWN_REACHES = 40
_DRAWN_SAMPLES = 60
_MANY_UNMEASURED = 0.1
"""Someone who lacks more than this share of their hand angles is named. A judgement."""
_SHOWN = {"reading": "How the data were read", "participants": "Participants"}


class _Measures(NamedTuple):
    """The table of trials, why any has no hand angle, and the paths that are to be drawn."""

    table: pd.DataFrame
    reasons: pd.Series
    paths: xr.Dataset


def measure(data: Reaches, options: NoOptions) -> Measurement:
    """Turn raw reaches into a table of trials."""
    measures = _measured(data)
    _check_any_measured(measures)
    return Measurement(
        kind="reaching.measure",
        title="Measures of raw reaches",
        finding=_finding(data, measures),
        tables=_tables(data, measures),
        arrays=measures.paths,
        shown=_SHOWN,
        cautions=(*data.cautions, *_cautions(measures), *_for_the_next_reading(data)),
        methods=_methods(data, measures),
        data=measures.table,
    )


def inspect(data: Reaches, options: NoOptions) -> Inspection:
    """Describe the reaches, and keep some paths to draw with the point at which each is read."""
    measures = _measured(data)
    return Inspection(
        kind="reaching.inspect",
        title="Raw reaches",
        finding=_finding(data, measures),
        tables=_tables(data, measures) | {"trials": measures.table},
        arrays=measures.paths,
        shown=_SHOWN,
        cautions=(*data.cautions, *_cautions(measures)),
        methods=_methods(data, measures),
    )


def as_trials(data: Reaches) -> Measured:
    """Measure raw reaches for a trial model."""
    measures = _measured(data)
    _check_any_measured(measures)
    cautions = (*data.cautions, *_cautions(measures))
    return Measured(
        measures.table, data.trial_options, data.reading, cautions, _methods(data, measures)
    )


def _measured(data: Reaches) -> _Measures:
    samples = data.samples
    marks = find_landmarks(samples, data.distance, data.rule, waits_for_go=data.waits_for_go)
    points = measured_points(samples, data.distance, data.rule, marks.measured)
    far_enough = UNDER_WAY if data.rule.at_peak_speed else data.rule.fraction
    reasons = np.select(
        [data.faults != "", samples.counts == 0, marks.at_home < 0, marks.measured < 0],
        [
            data.faults,
            NOT_RECORDED,
            "the hand was not at home before it",
            f"it did not get beyond {far_enough:g} of the distance",
        ],
        default="",
    )
    onset = np.where(data.faults == "", samples.at("time", marks.onset), np.nan)
    points[reasons != ""] = np.nan
    measures = {
        HAND_ANGLE: wrapped(np.angle(points, deg=True) - data.direction),
        "reaction_time": onset,
        "movement_time": samples.at("time", marks.arrival) - onset,
    }
    trials = data.trials
    if data.movements:
        measures |= data.movements.measures(METRES[data.length_unit])
        measures["feedback"] = np.where(data.movements.fields.channel, "clamp", "normal")
        trials = trials.rename(columns={name: name + CLASH for name in IN_A_FIELD})
    table = trials.assign(**measures, **{MEASURED_AS: f"{FROM_THE_TARGET}, {data.rule}"})
    table["participant"] = table["participant"].astype("str")
    first = ["participant", "trial", *measures]
    table = table[[*first, *table.columns.difference(first, sort=False)]]
    return _Measures(table, pd.Series(reasons, dtype="str"), _paths_to_draw(data, points))


def _paths_to_draw(data: Reaches, points: np.ndarray) -> xr.Dataset:
    """Keep the way out of some reaches, evenly spread over people and over their trials."""
    recorded = data.trials[data.samples.counts > 0]
    people = list(recorded.groupby("participant", observed=True).groups.values())
    rows = np.concatenate(
        [
            _spread(np.asarray(people[one]), _DRAWN_REACHES)
            for one in _spread(np.arange(len(people)), _DRAWN_PEOPLE)
        ]
    )
    paths = np.full((len(rows), _DRAWN_SAMPLES), np.nan, complex)
    for path, row in zip(paths, rows, strict=True):
        own = slice(*data.samples.edges[row : row + 2])
        positions = data.samples["x"][own] + 1j * data.samples["y"][own]
        outward = positions[: np.abs(positions).argmax() + 1]
        # By distance travelled, so that a long wait at home does not use up the samples.
        travelled = np.append(0, np.abs(np.diff(outward)).cumsum())
        path[:] = outward[np.searchsorted(travelled[:-1], np.linspace(0, travelled[-1], len(path)))]
    targets = data.distance[rows] * np.exp(1j * np.radians(data.direction[rows]))
    unit = {"units": data.length_unit}
    return xr.Dataset(
        {
            "path": (("reach", "sample", "axis"), _as_pairs(paths), unit),
            "measured_point": (("reach", "axis"), _as_pairs(points[rows]), unit),
            "target_point": (("reach", "axis"), _as_pairs(targets), unit),
        },
        coords={
            "axis": ["x", "y"],
            "participant": ("reach", data.trials["participant"].iloc[rows].to_numpy(str)),
            "trial": ("reach", data.trials["trial"].to_numpy()[rows]),
        },
    )


def _spread(values: np.ndarray, most: int) -> np.ndarray:
    """Choose some values at random but always alike, since even steps could pick one trial type."""
    chosen = np.random.default_rng(0).choice(values, min(most, len(values)), replace=False)
    return np.sort(chosen)


def _as_pairs(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


def _check_any_measured(measures: _Measures) -> None:
    if (measures.reasons != "").all():
        raise InputError(
            f"No reach could be measured: {_counted_reasons(measures.reasons)}. Check `distance`, "
            "`home` and `fraction`. inspect draws the paths."
        )


def _tables(data: Reaches, measures: _Measures) -> dict[str, pd.DataFrame]:
    table = measures.table.assign(reason=measures.reasons)
    people = table.groupby("participant", sort=False).agg(
        trials=("trial", "size"),
        measured=(HAND_ANGLE, "count"),
        median_reaction_time=("reaction_time", "median"),
        median_movement_time=("movement_time", "median"),
    )
    return {
        "reading": pd.DataFrame(list(data.reading.items()), columns=["what", "read as"]),
        "participants": people.reset_index(),
        "unmeasured": table.loc[
            table["reason"] != "", ["participant", "trial", "reason"]
        ].reset_index(drop=True),
    }


def _finding(data: Reaches, measures: _Measures) -> str:
    reasons = measures.reasons
    finding = (
        f"Measured {(reasons == '').sum():,} of {counted(len(reasons), 'trial')} of "
        f"{who(data.participants)}, {data.rule}."
    )
    if (reasons != "").any():
        finding += f" Without a hand angle: {_counted_reasons(reasons)}."
    if data.movements and (count := np.isfinite(data.movements.adaptation_index).sum()):
        finding += f" There is an adaptation index for {counted(count, 'channel trial')}."
    return finding


def _counted_reasons(reasons: pd.Series) -> str:
    counts = reasons[reasons != ""].value_counts()
    return listed([f"{count:,} because {reason}" for reason, count in counts.items()])


def _cautions(measures: _Measures) -> Iterator[str]:
    recorded = measures.table[measures.reasons != NOT_RECORDED]
    lost = recorded[HAND_ANGLE].isna().groupby(recorded["participant"], sort=False).mean()
    if (lost > _MANY_UNMEASURED).any():
        yield (
            f"Over {_MANY_UNMEASURED:.0%} of the recorded reaches have no hand angle for "
            f"{listed(list(lost.index[lost > _MANY_UNMEASURED]))}. inspect draws their paths."
        )
    timed = recorded[recorded[HAND_ANGLE].notna()]
    if count := int(timed["reaction_time"].isna().sum()):
        yield (
            f"Measured reaches without reaction and movement time: {count:,}. They began before "
            f"their record did, or did not get beyond {UNDER_WAY:g} of the distance."
        )
    if count := int((timed["reaction_time"].notna() & timed["movement_time"].isna()).sum()):
        yield (
            f"Measured reaches without a movement time: {count:,}. They did not get beyond "
            f"{ARRIVAL:g} of the distance."
        )


def _for_the_next_reading(data: Reaches) -> Iterator[str]:
    if "schedule" in data.trial_options:
        yield "A protocol is not written into the table. Give `schedule` again when that is read."


def _methods(data: Reaches, measures: _Measures) -> str:
    recorded = measures.reasons[measures.reasons != NOT_RECORDED]
    people = counted(len(data.participants), "participant")
    sentences = [
        f"The {len(recorded):,} recorded reaches of {people} "
        "were measured with motorlearn, from unfiltered positions.",
        f"Hand angle is the hand's direction from home {data.rule}, minus the target's; positive "
        "is counter-clockwise.",
        f"Reaction time runs from the go signal ({data.reading['go signal']}) to the start of the "
        f"unbroken run of samples beyond {ONSET:g} of the distance that goes on beyond "
        f"{UNDER_WAY:g}, and movement time from then to the first sample beyond {ARRIVAL:g}.",
    ]
    if data.reading.get("positions", "").startswith("the cursor"):
        sentences.insert(1, "The hand's path is the cursor's, turned back by the rotation.")
    if data.movements:
        sentences.append(
            f"Velocity: {data.reading['velocity']}. Onset: "
            f"{data.reading['onset']}. Lateral deviation is the largest distance to the right of "
            "the line to the target, or minus that to its left. Channel force is the walls' force "
            "on the hand at peak forward velocity. The adaptation index is the slope, through the "
            "origin, of that force on the force that the person's first sideways field, at its "
            "full strength, would have exerted on the same movement."
        )
    if dropped := data.reading.get("dropped"):
        sentences.append(f"We left out {dropped.partition('. They count')[0]}.")
    if (recorded != "").any():
        sentences.append(f"Some reaches have no hand angle: {_counted_reasons(recorded)}.")
    return " ".join(sentences)
