"""Whether a recording's positions can be in grid units, which errors and parameters are in."""

import numpy as np

from motorlearn.bomi.protocol import SCREEN
from motorlearn.bomi.schedule import Schedule
from motorlearn.core.questions import Answer, Question

_MARGIN = 1.05
"""Leaves room for a target whose centre was rounded to just beyond the screen's edge."""
_NORMALISED = 1.0
"""Targets that all lie within this of the origin are probably in metres, or shares of a screen."""
_UNIT_TOLERANCE = 10
"""Reaches this many times longer or shorter than the grid are beyond the parameters' ranges."""
_LONGEST_REACH = 2.0
"""In screen widths. A square screen's diagonal is 1.4, and this leaves room for a tall one."""


def unit_question(evidence: str) -> Question:
    """Return the question that `screen` answers."""
    return Question(
        asks="How wide is the screen, in the unit of the positions?",
        evidence=f"{evidence} Results are in grid units, on a screen {SCREEN:g} wide.",
        answers=(
            Answer("they are centimetres on a screen 30 wide, for example", {"screen": 30}),
            Answer("they run from 0 to 1 across the screen", {"screen": 1}),
            Answer("they are grid units after all", {"screen": int(SCREEN)}),
        ),
    )


def doubt_of_grid_units(schedule: Schedule) -> str:
    """Say why trials on a screen of unknown width do not look like the grid's, or else "".

    The origin may be the screen's corner or its middle. The cursor is no guide, since it may stray
    off the screen; nor is a single start, which may be the cursor's first sample.
    """
    points = np.vstack([schedule.target, np.median(schedule.start, axis=0)])
    farthest = np.abs(points).max()
    is_off_screen = max(farthest, np.ptp(points, axis=0).max()) > _MARGIN * SCREEN
    is_tiny = farthest <= _NORMALISED or 0 < schedule.distance.max() < SCREEN / _UNIT_TOLERANCE
    if not is_off_screen and not is_tiny:
        return ""
    return (
        f"the targets' coordinates run from {schedule.target.min():,.4g} to "
        f"{schedule.target.max():,.4g}, and the longest reach is {schedule.distance.max():,.4g}"
    )


def fault_of_scale(schedule: Schedule, screen: float) -> str:
    """Say why trials on a screen of this width cannot be fitted, or else ""."""
    longest = schedule.distance.max()
    most = min(SCREEN * _UNIT_TOLERANCE, _LONGEST_REACH * screen)
    if not longest or SCREEN / _UNIT_TOLERANCE <= longest <= most:
        return ""
    return (
        f"the longest reach is {longest:,.4g}, but the parameters' ranges assume a screen "
        f"{SCREEN:g} wide. Give the screen's width in the recording's units with `screen`."
    )
