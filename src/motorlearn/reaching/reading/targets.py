"""In which direction each target lies, and which way y points.

Labs count angles from any side and either way round, and y rises up or down. A wrong guess gives
hand angles of the wrong sign, or far off. So each convention is tried on the reaches that people
made before they had learned anything, which went roughly at their targets.
"""

import re
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.questions import Answer
from motorlearn.reaching.landmarks import wrapped
from motorlearn.reaching.options import SENSES, SIDES, ReadOptions
from motorlearn.reaching.reading.columns import column_for, number_or_column
from motorlearn.reaching.reading.home import Point
from motorlearn.reaching.reading.notes import Notes

# Degrees by which early reaches miss, on average. These are judgements: real baselines miss by
# about 5 to 10, and most wrong conventions by 45 or more.
_LARGEST_MISS = 25
_CLEARLY_WORSE = 5
_LARGEST_MISS_AHEAD = 10
_WILD_MISS = 90
"""A wilder reach counts as this much, so that a few do not decide."""
_CLEARLY_WORSE_LATER = 30
"""Over all reaches, learning can favour a wrong convention, so it takes this much to drop one."""
_MOST_ANSWERS = 4
_JUDGED_REACHES = 5000
_WHICH_WAY_IS_Y = "Which way does y point? It decides the sign of every hand angle."
_Y_ANSWERS = (
    Answer("it rises up the screen, or away from the body", {"y_axis": "up"}),
    Answer("it rises down the screen, as pixels do", {"y_axis": "down"}),
)


class Targets(NamedTuple):
    """The targets of all trials.

    Attributes:
        angle: As the file counts them, in degrees.
        direction: In degrees from the file's +x towards its +y.
        y_sign: 1 if y points up, and -1 if down.
        columns: The columns that they came from.
    """

    angle: Floats
    direction: Floats
    y_sign: int
    columns: list[str]


class Headings(NamedTuple):
    """Where each reach went, in degrees from the file's +x to +y, and which were early."""

    direction: Floats
    is_early: Booleans

    def miss(self, targets: Floats, *, early: bool = True) -> float:
        """Return by how many degrees the reaches miss some targets, on average."""
        rows = np.flatnonzero(np.isfinite(self.direction + targets) & (self.is_early | (not early)))
        rows = rows[:: 1 + len(rows) // _JUDGED_REACHES]
        misses = np.abs(wrapped(self.direction[rows] - targets[rows]))
        return float(np.minimum(misses, _WILD_MISS).mean()) if len(rows) else _WILD_MISS


class _Convention(NamedTuple):
    """One way to count. Its fields are named as the options that state it."""

    y_axis: str
    target_zero: str
    target_sense: str

    def directions(self, angles: Floats) -> Floats:
        zero = 90 * SIDES.index(self.target_zero)
        on_screen = zero + (angles if self.target_sense == SENSES[0] else -angles)
        return _y_sign(self.y_axis) * on_screen

    def __str__(self) -> str:
        return f"y points {self.y_axis}, and angles run {self.target_sense} from {self.target_zero}"


def _y_sign(y_axis: str) -> int:
    return 1 if y_axis == "up" else -1


def targets_at_points(
    targets: Point, headings: Headings, options: ReadOptions, notes: Notes
) -> Targets:
    """Take targets that have an x and a y, which are already counted from home."""
    direction = np.where(targets.place == 0, np.nan, np.angle(targets.place, deg=True))
    notes.reading["target"] = f"at {', '.join(targets.columns) or options.get('target')}"
    if headings.miss(direction) > _LARGEST_MISS and not notes.questions:
        raise InputError(
            f"early reaches miss their targets by {headings.miss(direction):.0f} degrees on "
            "average. The targets' x and y must be in the samples' own coordinates. Check "
            "`target` and `home`, or give the targets as angles."
        )
    sines = np.sin(np.radians(direction[np.isfinite(direction)])).round(6)
    y_axis = options.get("y_axis", "up")
    if "y_axis" in options:
        notes.reading["y axis"] = f"{y_axis}, as given"
    elif (sines >= 0).all() and sines.any():
        notes.reading["y axis"] = "up, since every target lies that way and people reach outwards"
    else:
        notes.ask(_WHICH_WAY_IS_Y, "The targets' x and y do not show it.", _Y_ANSWERS)
    # Rounded, so that a target is one value however its coordinates were rounded.
    angle = (_y_sign(y_axis) * direction).round(2) % 360
    return Targets(angle, direction, _y_sign(y_axis), targets.columns)


def targets_at_angles(
    trials: pd.DataFrame, headings: Headings, options: ReadOptions, notes: Notes
) -> Targets:
    """Take targets that are angles, and find how those are counted."""
    given = options.get("target") if "target" in options else column_for(trials, "target")
    if given is None:
        return _straight_ahead(headings, options, notes)
    angles, column = number_or_column(trials, "target", given)
    notes.reading["target"] = f"always at {angles[0]:g} degrees, as given"
    if column:
        notes.reading["target"] = f"column {column}"
        if np.isnan(angles).all():
            raise InputError(f"{column!r} is empty. Name the targets' column with `target`.")
        if _are_radians(angles, column, headings):
            angles = np.degrees(angles).round(6)
            notes.reading["target"] += ", in radians"
    columns = [column] if column else []
    convention = _convention(angles, headings, options, notes)
    return Targets(angles, convention.directions(angles), _y_sign(convention.y_axis), columns)


def _conventions(options: ReadOptions) -> list[_Convention]:
    """Return those that the options allow, with the usual one first."""
    every = [
        _Convention(y, zero, sense) for zero, sense, y in product(SIDES, SENSES, ("up", "down"))
    ]
    return [
        one
        for one in every
        if all(options.get(name, own) == own for name, own in one._asdict().items())
    ]


def _are_radians(angles: Floats, column: str, headings: Headings) -> bool:
    if re.search(r"rad(ians)?\W*$", column, re.IGNORECASE):
        return True
    known = angles[np.isfinite(angles)]
    if (np.abs(known) > 2 * np.pi).any() or (known == known.round()).all():
        return False
    as_degrees, as_radians = (
        min(headings.miss(one.directions(own)) for one in _conventions({}))
        for own in (angles, np.degrees(angles))
    )
    return as_radians < as_degrees + _CLEARLY_WORSE


def _convention(
    angles: Floats, headings: Headings, options: ReadOptions, notes: Notes
) -> _Convention:
    allowed = _conventions(options)
    misses = {one: headings.miss(one.directions(angles)) for one in allowed}
    best = min(allowed, key=lambda one: round(misses[one], 6))
    if len(allowed) == 1:
        notes.reading["directions"] = f"{best}, as given"
        if misses[best] > _LARGEST_MISS:
            notes.cautions.append(
                f"Early reaches miss their targets by {misses[best]:.0f} degrees on average. Check "
                "`target`, `target_zero`, `target_sense` and `y_axis`."
            )
        return best
    near = [one for one in allowed if misses[one] <= misses[best] + _CLEARLY_WORSE]
    later = {one: headings.miss(one.directions(angles), early=False) for one in near}
    near = [one for one in near if later[one] <= min(later.values()) + _CLEARLY_WORSE_LATER]
    distinct = pd.unique(angles[np.isfinite(angles)])
    agree = all(
        np.allclose(wrapped(one.directions(distinct) - near[0].directions(distinct) + 1), 1)
        for one in near
    )
    # If the usual way of counting explains the reaches, no rarer way that says the same is offered.
    usual = [one for one in near if one[1:] == (SIDES[0], SENSES[0])]
    if agree and misses[best] <= _LARGEST_MISS:
        if len({one.y_axis for one in usual or near}) == 1:
            chosen = (usual or near)[0]
            notes.reading["directions"] = (
                f"{chosen}; early reaches then miss by {misses[chosen]:.0f} degrees on average"
            )
            return chosen
        notes.ask(_WHICH_WAY_IS_Y, "The reaches fit their targets either way.", _Y_ANSWERS)
        return near[0]
    evidence = f"At best, early reaches miss them by {misses[best]:.0f} degrees on average."
    if not agree:
        evidence += " Several ways do about as well."
    if misses[best] > _LARGEST_MISS:
        evidence += " If the column only numbers the targets, give their angles with `target`."
    likeliest = sorted(allowed, key=lambda one: round(misses[one], 6))[
        : max(len(near), _MOST_ANSWERS)
    ]
    answers = [Answer(str(one), one._asdict()) for one in likeliest]
    notes.ask("How are the targets' angles counted?", evidence, answers)
    return best


def _straight_ahead(headings: Headings, options: ReadOptions, notes: Notes) -> Targets:
    """Without any target, accept only one that lies straight ahead, as in force-field studies."""
    y_sign = _y_sign(options.get("y_axis", "up"))
    angle = np.full(len(headings.direction), 90.0)
    miss = headings.miss(y_sign * angle)
    notes.reading["target"] = (
        f"no column: straight ahead, with y pointing {options.get('y_axis', 'up')}"
    )
    if miss <= _LARGEST_MISS_AHEAD:
        notes.cautions.append(
            f"No column gives the target. It was taken to lie straight ahead, since early reaches "
            f"go within {miss:.0f} degrees of that on average. Confirm it with `target='90'`, or "
            "name its column."
        )
    else:
        early = headings.direction[headings.is_early & np.isfinite(headings.direction)]
        usual = np.angle(np.exp(1j * np.radians(early)).sum(), deg=True)
        answers = [
            Answer("a column has their angles, or two have their x and y", {"target": "COLUMN"}),
            Answer(
                "there is one, where early reaches go", {"target": f"{y_sign * usual % 360:.0f}"}
            ),
        ]
        notes.ask("Where are the targets?", "No column is named as one.", answers)
    return Targets(angle, y_sign * angle, y_sign, [])
