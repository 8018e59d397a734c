"""Reading raw reaches from the files that rigs write."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from motorlearn.analysis.measured import HAND_ANGLE, MEASURED_AS, TIMES
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import names
from motorlearn.core.words import counted
from motorlearn.io.cells import LARGEST_NUMBER
from motorlearn.io.columns import CLASH
from motorlearn.io.files import located
from motorlearn.io.rows.arranging import tables_to_join
from motorlearn.io.rows.joining import SecondTable
from motorlearn.io.sources import Content, TableSource, place_of
from motorlearn.reaching.landmarks import AngleRule, find_landmarks, measured_points, wrapped
from motorlearn.reaching.options import DEFAULT_FRACTION, ReadOptions
from motorlearn.reaching.reaches import Reaches
from motorlearn.reaching.reading.clock import counted_frames, in_seconds, runs_backwards
from motorlearn.reaching.reading.columns import FURTHER_SIGNALS, column_for, length_unit_of
from motorlearn.reaching.reading.cursor import before_learning, turn_of_cursor
from motorlearn.reaching.reading.fields import read_fields, schedule_of_protocol
from motorlearn.reaching.reading.forces import read_movements
from motorlearn.reaching.reading.home import find_distances, find_home, point_in, usual_extent
from motorlearn.reaching.reading.notes import Notes
from motorlearn.reaching.reading.sources import read_sources
from motorlearn.reaching.reading.targets import Headings, targets_at_angles, targets_at_points
from motorlearn.reaching.reading.trials import arranged
from motorlearn.reaching.samples import Samples

_HALFWAY = AngleRule(0.5)
"""Where paths are compared with their targets: well clear of the start's jitter."""


def read_reaches(sources: Sequence[Content], options: ReadOptions) -> Reaches:
    """Read samples and their trials, and bring every path to one frame: from home, with y up."""
    tables = cast(Sequence[TableSource], sources)  # Arrays are never recognised as raw reaches.
    notes = Notes()
    rule = _angle_rule(options)
    others = tables_to_join(options.get("join"))
    trial_options: dict[str, object] = {}
    schedule = options.get("schedule")
    if (of_forces := schedule_of_protocol(schedule)) is not None:
        schedule = of_forces
    if _is_table(schedule):
        others.insert(0, SecondTable.open(schedule, is_schedule=True))
    elif schedule is not None:  # A protocol, which is for the table of trials.
        trial_options["schedule"] = schedule
    recorded = read_sources(tables, others, options, notes)
    others = [other.without(names(options.get("ignore"))) for other in others]

    with located(place_of(*tables)):
        trials, positions = arranged(recorded, others, options, notes)
        faults = np.where(positions >= 0, recorded.faults[positions], "").astype(object)
        samples = _complete_samples(recorded.samples.of_trials(positions), notes)
        faults[runs_backwards(samples, trials)] = "its time runs backwards"
        samples = in_seconds(samples, trials, recorded.signals.get("time"), options, notes)
        faults[(samples.counts > 0) & np.isnan(samples.first("time"))] = "it has no go signal"

        home = find_home(samples, trials, options, notes)
        if home.place.any():
            samples = _moved(samples, _points(samples) - home.place.repeat(samples.counts))
        # A column that is named as the target's angle wins over its x and y.
        has_angles = "target" not in options and _has_angles(trials)
        points = point_in(trials, "target", options.get("target"))
        if points:
            points = points._replace(place=points.place - home.place)
        distance = find_distances(samples, trials, points.place if points else None, options, notes)

        rotation = _rotations(trials, options)
        reached = np.minimum(distance, usual_extent(samples, np.zeros(len(trials))))
        halfway = find_landmarks(samples, reached, _HALFWAY, waits_for_go="go" in options).measured
        heading = np.angle(measured_points(samples, reached, _HALFWAY, halfway), deg=True)
        is_early = before_learning(trials["participant"], rotation, np.isfinite(heading))
        if points and not has_angles:
            targets = targets_at_points(points, Headings(heading, is_early), options, notes)
        else:
            targets = targets_at_angles(trials, Headings(heading, is_early), options, notes)
        if targets.y_sign < 0:
            along_y = samples.signals.keys() & {"y", "vy", "force_y"}
            samples = samples.changed(**{name: -samples[name] for name in along_y})
        errors = targets.y_sign * wrapped(heading - targets.direction)
        turn = turn_of_cursor(trials, errors, rotation, recorded.signals["x"], options, notes)
        if turn is not None:
            back = np.exp(-1j * np.radians(turn)).repeat(samples.counts)
            samples = _moved(samples, _points(samples) * back)
            faults[(samples.counts > 0) & np.isnan(turn)] = "its rotation is unknown"
        lacks_target = np.isnan(targets.direction + distance + home.place.real)
        faults[(samples.counts > 0) & lacks_target] = "it has no target or no home"

    notes.reading["hand angle"] = f"{rule}; positive is counter-clockwise"
    trial_options |= {
        name: options.get(name) for name in ("perturbation", "as_read") if name in options
    }
    replaced = [*targets.columns, *home.columns, *(points.columns if points else [])]
    data = Reaches(
        trials=_with_standard_columns(trials.drop(columns=replaced), targets.angle),
        samples=samples,
        direction=targets.y_sign * targets.direction,
        distance=distance,
        faults=faults,
        rule=rule,
        waits_for_go="go" in options,
        length_unit=options.get("length_unit") or length_unit_of(recorded.signals["x"]),
        trial_options=trial_options,
    )
    movements = None
    with located(place_of(*tables)):
        if fields := read_fields(data.trials, options, notes):
            movements = read_movements(data, fields, recorded.signals.get("force"), options, notes)
    return replace(
        data,
        fields=fields,
        movements=movements,
        reading=notes.reading,
        cautions=tuple(dict.fromkeys(notes.cautions)),
        inputs=notes.inputs,
        doubts=tuple(notes.questions),
    )


def _angle_rule(options: ReadOptions) -> AngleRule:
    at_peak_speed = options.get("angle_at") == "peak-speed"
    interpolates = bool(options.get("interpolate"))
    if at_peak_speed and (interpolates or "fraction" in options):
        raise InputError("`fraction` and `interpolate` do not apply with `angle_at='peak-speed'`.")
    return AngleRule(float(options.get("fraction", DEFAULT_FRACTION)), interpolates, at_peak_speed)


def _is_table(schedule: object) -> bool:
    if isinstance(schedule, str | PathLike):
        return Path(schedule).suffix.casefold() not in ("", ".toml")
    return isinstance(schedule, pd.DataFrame)


def _complete_samples(samples: Samples, notes: Notes) -> Samples:
    """Give samples a time if they have none, and leave out those that lack a number."""
    if "time" not in samples.signals:
        samples = samples.changed(time=counted_frames(samples))
    is_incomplete = np.zeros(samples.edges[-1], dtype=bool)
    for name, signal in samples.signals.items():
        # Some rigs write the largest float where the tracker lost the hand.
        if not -LARGEST_NUMBER < signal.min(initial=0) <= signal.max(initial=0) < LARGEST_NUMBER:
            is_lost = ~(np.abs(signal) < LARGEST_NUMBER)
            samples = samples.changed(**{name: np.where(is_lost, np.nan, signal)})
            is_incomplete |= is_lost & (name not in FURTHER_SIGNALS)
    if is_incomplete.all():
        raise InputError("no sample has a time, an x and a y. Check `x`, `y` and `time`.")
    if is_incomplete.any():
        lost = counted(int(is_incomplete.sum()), "sample")
        notes.cautions.append(f"Left out, for lack of a time or a position: {lost}.")
    return samples.without(is_incomplete)


def _points(samples: Samples) -> np.ndarray:
    """Return the positions as x + iy, which turn by a multiplication."""
    return samples["x"] + 1j * samples["y"]


def _moved(samples: Samples, points: np.ndarray) -> Samples:
    return samples.changed(x=points.real.copy(), y=points.imag.copy())


def _has_angles(trials: pd.DataFrame) -> bool:
    """Return whether a column is named as the target's angle. A bare "target" may number them."""
    column = column_for(trials, "target")
    return column is not None and any(word in column.casefold() for word in ("ang", "dir", "theta"))


def _rotations(trials: pd.DataFrame, options: ReadOptions) -> Floats | None:
    """Return each trial's perturbation, with NaN for a code, or None if no column has numbers."""
    column = column_for(trials, "perturbation", options.get("perturbation"))
    if column is None:
        return None
    sizes = pd.to_numeric(trials[column], errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(np.abs(sizes) < 360, sizes, np.nan) if np.isfinite(sizes).any() else None


def _with_standard_columns(trials: pd.DataFrame, target: Floats) -> pd.DataFrame:
    """Add the target, and make way for the measures."""
    ours = ("target", HAND_ANGLE, *TIMES, MEASURED_AS)
    trials = trials.rename(columns={name: name + CLASH for name in ours})
    trials.insert(2, "target", target)
    # A file's name is worth a column only where it may stand for a group or a session.
    if "file" in trials:
        files = trials["file"].astype(str)
        if files.nunique() == 1 or files.equals(trials["participant"].astype(str)):
            trials = trials.drop(columns="file")
    return trials
