"""Where reaches start, and how far away their targets are."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import names
from motorlearn.core.questions import Answer
from motorlearn.reaching.options import ReadOptions
from motorlearn.reaching.reading.columns import column_for, number_or_column, numbers_of_trials
from motorlearn.reaching.reading.notes import Notes
from motorlearn.reaching.samples import Samples

_LARGEST_OFFSET = 0.05
"""The usual start may lie this share of a reach from home, which is about a start circle's size."""
_LARGEST_STEADY_OFFSET = 0.01
_TIMES_THE_SCATTER = 2
"""Starts that cluster this tightly about another point show another home, from this share of a
reach. That would turn an angle that is read at 0.2 of the distance by up to 3 degrees."""
# How far reaches go, over the target's distance. Slicing movements overshoot up to threefold, and
# a wrong unit is out tenfold. These are judgements.
_USUAL_EXTENT = (0.7, 2)
_POSSIBLE_EXTENT = (0.3, 5)
_JUDGED_REACHES = 2000


class Point(NamedTuple):
    """A point for each trial, as x + iy, and the columns that it came from."""

    place: np.ndarray
    columns: list[str]


def point_in(trials: pd.DataFrame, role: str, given: object) -> Point | None:
    """Return the home or the target: two numbers or columns as given, or columns so named."""
    parts = names(given) or [
        name for axis in "xy" if (name := column_for(trials, f"{role}_{axis}"))
    ]
    if len(parts) != 2:
        return None
    (x, y), columns = zip(*(number_or_column(trials, role, part) for part in parts), strict=True)
    return Point(x + 1j * y, [name for name in columns if name])


def find_home(samples: Samples, trials: pd.DataFrame, options: ReadOptions, notes: Notes) -> Point:
    """Return each trial's home. Ask if reaches do not start at the origin, and nothing says why."""
    given = options.get("home")
    starts = samples.first("x") + 1j * samples.first("y")
    if str(given).strip().casefold() == "first":
        notes.reading["home"] = "each reach's first sample"
        return Point(starts, [])
    home = point_in(trials, "home", given)
    if home is None and given is not None:
        raise InputError(f"`home` {given!s:.60}: write it as X,Y or as the word first.")
    said = "the origin" if home is None else ", ".join(home.columns or names(given))
    notes.reading["home"] = f"columns {said}" if home and home.columns else said
    home = home or Point(np.zeros(len(trials), complex), [])

    if np.isnan(starts - home.place).all():
        raise InputError(f"no reach has a home in {said}. Give it with `home`.")
    # Each person is looked at, since each may have had a screen of their own.
    offsets = starts - home.place
    usual = (
        pd.DataFrame({"x": offsets.real, "y": offsets.imag}).groupby(trials["participant"]).median()
    )
    sizes = pd.Series(np.hypot(usual["x"], usual["y"]))
    extent = usual_extent(samples, starts)
    # Single reaches and single people scatter about the common start, so they get twice the room.
    common = np.hypot(*usual.median())
    single = max(sizes.max(), np.nanmedian(np.abs(offsets)))
    scatter = np.nanmedian(np.abs(offsets - complex(*usual.median())))
    is_steady = common > max(_LARGEST_STEADY_OFFSET * extent, _TIMES_THE_SCATTER * scatter)
    if not (is_steady or max(common, single / 2) > _LARGEST_OFFSET * extent):
        return home
    start = f"{np.nanmedian(starts.real):.4g},{np.nanmedian(starts.imag):.4g}"
    evidence = (
        f"Reaches are about {extent:.3g} long. They usually start at {start}, and those of "
        f"{sizes.idxmax()} start {sizes.max():.3g} from where home was taken to be."
    )
    if given is not None:
        notes.cautions.append(f"{evidence} Check `home`.")
        return home
    answers = [
        Answer("it is where they usually start", {"home": start}),
        Answer("each reach starts at its own home", {"home": "first"}),
        Answer(f"it is at {said} all the same", {"home": ",".join(home.columns) or "0,0"}),
    ]
    notes.ask("Where is home?", evidence, answers)
    return Point(starts, [])


def usual_extent(samples: Samples, origins: np.ndarray) -> float:
    """Return the median over reaches of their greatest distance from some points."""
    recorded = np.flatnonzero(samples.counts)
    judged = recorded[:: 1 + len(recorded) // _JUDGED_REACHES]
    some = samples.of_trials(judged)
    radii = np.abs(some["x"] + 1j * some["y"] - origins[judged].repeat(some.counts))
    extent = float(np.nanmedian(np.maximum.reduceat(radii, some.edges[:-1])))
    if not extent > 0:
        raise InputError("the hand does not move in most trials. Check `x` and `y`.")
    return extent


def find_distances(
    samples: Samples,
    trials: pd.DataFrame,
    targets: np.ndarray | None,
    options: ReadOptions,
    notes: Notes,
) -> Floats:
    """Return each target's distance, given samples and any targets that are taken from home."""
    extent = usual_extent(samples, np.zeros(len(trials)))
    guess = float(f"{extent:.3g}")
    goes = f"Reaches usually go {guess:g} from home, in the file's unit"
    if "distance" in options:
        distance = np.full(len(trials), float(options["distance"]))
        said = f"{options['distance']:g}, as given"
    elif targets is not None:
        distance = np.abs(targets)
        said = "from each target's x and y"
    elif column := column_for(trials, "distance"):
        distance = numbers_of_trials(trials, column)
        said = f"column {column}"
    else:
        distance = np.full(len(trials), np.nan)
        said = "unknown"
    distance[~(distance > 0)] = np.nan
    usual = float(pd.Series(distance[samples.counts > 0]).median())
    if not _POSSIBLE_EXTENT[0] < extent / usual < _POSSIBLE_EXTENT[1]:
        evidence = f"{goes}, but the distance is {usual:.3g}." if usual > 0 else f"{goes}."
        answer = Answer("that is the target's distance (or give the true one)", {"distance": guess})
        notes.ask("How far away is the target?", evidence, [answer])
        notes.reading["distance"] = f"unknown; drawn as {guess:g}"
        return np.full(len(trials), guess)
    if not _USUAL_EXTENT[0] < extent / usual < _USUAL_EXTENT[1]:
        notes.cautions.append(f"{goes}, but the target is {usual:.3g} away. Check `distance`.")
    notes.reading["distance"] = said
    return distance
