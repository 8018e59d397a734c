"""Reaches in force fields: their units, their force's sign, and whether the schedule is theirs.

The thresholds are judgements. They are wide, since a force sensor also feels the handle's inertia.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.questions import Answer
from motorlearn.core.words import listed
from motorlearn.io.columns import normal_name
from motorlearn.reaching import kinematics
from motorlearn.reaching.fields import Fields, sideways_push
from motorlearn.reaching.landmarks import find_landmarks
from motorlearn.reaching.movements import Movements
from motorlearn.reaching.options import METRES, ReadOptions
from motorlearn.reaching.reaches import Reaches
from motorlearn.reaching.reading.columns import number_or_column
from motorlearn.reaching.reading.notes import Notes
from motorlearn.reaching.samples import Samples

ONSET_COLUMN = "onset_s"
"""A column of this name gives the onsets, as the option `onset` does."""

_SHORTEST_INTERVAL = 1e-5
"""Seconds. Robots take up to about 10,000 samples a second."""
_MOST_FILLED_IN = 20
"""Resampling may give this many samples for each that was recorded."""
_REACH_METRES = (0.02, 1.0)
"""What an arm can reach, and a robot can measure."""
_EXTENT = (0.7, 1.5)
"""How far most reaches go, as a share of the target's distance."""
_AGREEMENT = (1 / 3, 3)
"""A recorded force agrees with the schedule's if it is usually within these multiples of it."""
_CLEAR_MAJORITY = 0.8
_WIDEST_CHANNEL = 0.15
"""The share of its distance by which a reach can stray in the softest of channels."""
_FIRST_EXPOSURES = 3
_CLEAR_PUSH = 0.03
"""A smaller change in the hand's mean place, as a share of the distance, may be chance."""


def read_movements(
    data: Reaches, fields: Fields, force_column: str | None, options: ReadOptions, notes: Notes
) -> Movements | None:
    """Bring reaches to the frame of their fields, and ask about whatever does not agree."""
    metres = _metres(data, notes)
    marks = find_landmarks(data.samples, data.distance, data.rule, waits_for_go=data.waits_for_go)
    at_home = np.where(data.faults == "", marks.at_home, -1)
    samples = kinematics.outward(data.samples, data.direction, at_home)
    if metres is None or not samples.counts.any():
        return None
    if force_column and "force_y" not in samples.signals:
        _check_is_lateral(force_column, data.direction[samples.counts > 0])
    _check_can_be_resampled(samples, data.trials)
    samples, usable = kinematics.with_velocities(*kinematics.resampled(samples))
    notes.reading["velocity"] = f"from positions filtered at {kinematics.CUTOFF_HZ} Hz"
    if used := [name for name in usable if usable[name]]:
        notes.reading["velocity"] = (
            f"the file's {listed(used)}; any other {notes.reading['velocity']}"
        )
    if unused := [name for name in usable if not usable[name]]:
        notes.cautions.append(
            f"The file's {listed(unused)} does not agree with its positions, and was not used."
        )
    if gapped := np.count_nonzero(samples.total(samples["in_gap"])):
        notes.cautions.append(
            f"Reaches with a gap of over {1000 * kinematics.LONGEST_BRIDGED:g} ms, which fits and "
            f"the adaptation index skip: {gapped:,}."
        )
    person = data.trials["participant"].cat.codes.to_numpy()
    movements = Movements(
        samples=kinematics.along_y(samples, data.direction, metres),
        fields=fields,
        distance=metres * data.distance,
        edges=np.flatnonzero(np.diff(person, prepend=-1, append=-1)),
        given_onset=_given_onsets(data, options, notes),
    )
    doubt = _on_extent(movements) or _on_channels(movements) or _on_first_exposures(movements)
    if force_column:
        movements = _with_force_on_hand(movements, force_column, options, notes, asks=not doubt)
        doubt = doubt or _on_forces(movements, force_column)
    elif np.isnan(fields.walls[fields.channel & (samples.counts > 0)]).any():
        answer = Answer("it was, say, 6000 N/m", {"channel_stiffness": 6000, "channel_damping": 0})
        evidence = "No force was recorded, so it must be found from the hand's place."
        notes.ask("How stiff was the channel?", evidence, [answer])
    if doubt and options.get("as_read"):
        notes.cautions.append(f"Taken as read: {doubt}")
    elif doubt:
        answer = Answer("everything is right all the same", {"as_read": True})
        notes.ask("Do the schedule and the units belong to these samples?", doubt, [answer])
    return movements


def _metres(data: Reaches, notes: Notes) -> float | None:
    """Return the length of the file's unit, or None if it must be asked for."""
    distance = float(np.nanmedian(data.distance))
    if data.length_unit == "px":
        raise InputError("forces need lengths in m, cm or mm, and not in pixels. Convert them.")
    fitting = [unit for unit in METRES if _is_within(distance * METRES[unit], _REACH_METRES)]
    if not data.length_unit:
        answers = [Answer(f"it is {unit}", {"length_unit": unit}) for unit in fitting or METRES]
        evidence = f"A field's force depends on it. The target is {distance:g} from home."
        notes.ask("What is the unit of length?", evidence, answers)
        return None
    if data.length_unit not in fitting:
        remedy = "".join(f" `length_unit={unit!r}` would fit." for unit in fitting)
        raise InputError(
            f"the target would be {distance:g} {data.length_unit} from home, but reaches are from "
            f"{100 * _REACH_METRES[0]:g} cm to {_REACH_METRES[1]:g} m long. Check `length_unit` "
            f"and `distance`.{remedy}"
        )
    return METRES[data.length_unit]


def _check_can_be_resampled(samples: Samples, trials: pd.DataFrame) -> None:
    """Stop at times that would ask for millions of even samples, as one stray value does."""
    steps = np.diff(samples["time"])
    interval = _median(steps, steps > 0)
    if not interval >= _SHORTEST_INTERVAL:
        raise InputError("the samples lie almost no time apart. Check `time` and `time_unit`.")
    durations = np.nan_to_num(samples.last("time") - samples.first("time"))
    if durations.sum() > _MOST_FILLED_IN * interval * samples.counts.sum():
        row = trials.iloc[durations.argmax()]
        raise InputError(
            f"trial {row['trial']} of participant {row['participant']} lasts {durations.max():.3g} "
            f"s, with samples that are usually {interval:.3g} s apart. Correct its times."
        )


def _check_is_lateral(column: str, direction: Floats) -> None:
    if normal_name(column).removesuffix("n").endswith("x") and np.ptp(direction) > 1:
        raise InputError(
            f"the targets lie in several directions, so {column!r} is not the lateral force. Name "
            "both components with `force='X,Y'`, or leave it out with `ignore`."
        )


def _given_onsets(data: Reaches, options: ReadOptions, notes: Notes) -> Floats | None:
    given = options.get("onset", ONSET_COLUMN if ONSET_COLUMN in data.trials else None)
    if given is None:
        notes.reading["onset"] = (
            f"where forward velocity passes {kinematics.ONSET_SHARE:.0%} of its peak"
        )
        return None
    onset, column = number_or_column(data.trials, "onset", given)
    notes.reading["onset"] = (
        f"column {column}" if column else f"{onset[0]:g} s after the go signal, as given"
    )
    if np.mean((onset < data.samples.last("time"))[data.samples.counts > 0]) < 0.5:
        raise InputError("`onset` lies after the last sample of most trials. Give it in seconds.")
    return onset


def _with_force_on_hand(
    movements: Movements, column: str, options: ReadOptions, notes: Notes, *, asks: bool
) -> Movements:
    """Give the force the sign of that on the hand, which a wall pushes back to the middle."""
    samples = movements.samples
    slopes = movements.slope(samples["force"], samples["x"])[movements.fields.channel]
    share = np.mean(slopes[np.isfinite(slopes)] < 0) if np.isfinite(slopes).any() else np.nan
    on = options.get("force_on") or ("robot" if share < 0.5 else "hand")
    is_contradicted = (share if on == "hand" else 1 - share) < 1 - _CLEAR_MAJORITY
    if is_contradicted:
        raise InputError(
            f"in the channel, {column!r} is not a force on the {on}. Leave out `force_on`."
        )
    if "force_on" not in options and asks and abs(share - 0.5) < _CLEAR_MAJORITY - 0.5:
        answers = [Answer(f"it is on the {one}", {"force_on": one}) for one in ("hand", "robot")]
        evidence = "In the channel it neither clearly opposes the hand's deviation nor follows it."
        notes.ask(f"On what does {column!r} act?", evidence, answers)
    notes.reading["force"] = f"column {column}, in newtons on the {on}"
    if on == "hand":
        return movements
    return replace(movements, samples=samples.changed(force=-samples["force"]))


def _on_extent(movements: Movements) -> str:
    samples = movements.samples
    extent = samples.at("y", samples.largest(samples["y"])) / movements.distance
    usual = float(np.nanquantile(extent, 0.75))  # Not the median, since trials may be aborted.
    if _is_within(usual, _EXTENT):
        return ""
    return f"Reaches go {usual:.2g} times as far as the target. Check `distance`."


def _on_channels(movements: Movements) -> str:
    strays = np.abs(movements.samples.at("x", movements.peaks.deviation)) / movements.distance
    channel = movements.fields.channel
    if channel.any() and np.isnan(strays[channel]).all():
        return "No channel trial has samples. Check that the trials are numbered alike in both."
    inside, outside = (_median(strays, trials) for trials in (channel, ~channel))
    if inside > _WIDEST_CHANNEL or inside > max(1.5 * outside, _CLEAR_PUSH):
        return (
            f"Channel trials stray by {inside:.0%} of the distance, and others by {outside:.0%}. "
            "Check that the trials are numbered alike in the schedule and the samples."
        )
    return ""


def _on_first_exposures(movements: Movements) -> str:
    """Check that a field pushes people its own way before they have learned it."""
    samples = movements.samples
    drift = samples.total(samples["x"]) / np.where(samples.counts, samples.counts, np.nan)
    changes = []
    for person in movements.people():
        own = movements.fields[person]
        if own.probed is not None:
            start = (own.perturbation != 0).argmax()
            before = _median(drift[person][:start], ~own.channel[:start])
            first = _median(drift[person][start:][:_FIRST_EXPOSURES], True)
            changes.append(own.side * (first - np.nan_to_num(before)))
    pushed = np.array(changes) / np.nanmedian(movements.distance)
    if (pushed < -_CLEAR_PUSH).sum() > np.isfinite(pushed).sum() / 4:
        return (
            "On its first trials the field moves people against the way that it should push. A "
            "positive strength pushes to the right; check its sign, and `y_axis`."
        )
    return ""


def _on_forces(movements: Movements, column: str) -> str:
    """Compare the recorded force with what the walls, and then the fields, should have exerted."""
    fields = movements.fields
    ratios = movements.slope(movements.force, movements.expected_force)
    pushes = sideways_push(fields.force).any(axis=-1)
    # Some rigs record a force only in the channel.
    is_recorded = movements.samples.total(np.nan_to_num(np.abs(movements.force))) > 0
    kinds = {"channel": fields.channel, "field": pushes & is_recorded[~fields.channel].any()}
    for kind, trials in kinds.items():
        ratio = _median(ratios, np.asarray(trials))
        if np.isfinite(ratio) and not _is_within(ratio, _AGREEMENT):
            return (
                f"On {kind} trials, {column!r} is {ratio:z.2g} times the force that the schedule "
                "gives for the movement. Check `length_unit`, the constants in SI units, and that "
                "the trials are numbered alike."
            )
    return ""


def _median(values: Floats, chosen: Booleans | bool) -> float:
    """Return the median of the chosen values that are known, or NaN."""
    return float(pd.Series(values[np.isfinite(values) & chosen]).median())


def _is_within(value: float, ends: tuple[float, float]) -> bool:
    return ends[0] <= value <= ends[1]
