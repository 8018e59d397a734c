"""The phases of one person's experiment, found from their schedule.

A phase is a run of trials with the same feedback and perturbation, or a ramp. Trials that only
interrupt a phase, as probes and catch trials do, do not end it. They form series of their own.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from motorlearn.adaptation.protocol import FEEDBACK
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.errors import InputError

BASELINE = "baseline"
EXPOSURE = "exposure"
REVERSAL = "reversal"
WASHOUT = "washout"
RETENTION = "retention"
RANDOM = "random"

SERIES = ("", "probes", "catch trials")
"""The main series, which has no name, and those of the trials that interrupt it."""
MAIN, PROBES, CATCH_TRIALS = range(len(SERIES))
NORMAL, CLAMP, UNSEEN = (FEEDBACK.index(kind) for kind in ("normal", "clamp", "none"))

# These are judgements from common designs. The option `phases` overrides what they find.
_LONGEST_INTERRUPTION = 3
_FEWEST_REGULAR_PROBES = 3
"""With so many short unseen runs, one between two phases is a probe too, and not a phase."""
_FEWEST_STEPS_OF_A_RAMP = 3
_LONGEST_FIRST_STEP = 3
"""A first step that is this many times as long as most is a plateau, from which a ramp sets off."""
_MOST_PHASES = 20
"""A schedule with more is taken for a random one."""
_MANY_PHASES = 6
"""So is one with more than this, if most are brief, or with more ramps, as a random walk has."""
_SHORTEST_BASELINE = 5
MAX_NAMED_PHASES = 50


class Phase(NamedTuple):
    """One part of an experiment.

    Attributes:
        name: What tables call it, such as "exposure 2". It is unique within a person.
        kind: `BASELINE`, `EXPOSURE`, `REVERSAL`, `WASHOUT`, `RETENTION` or `RANDOM`.
        feedback: What most of its trials showed, as a position in `FEEDBACK`.
        perturbation: Its largest perturbation, with its sign.
        is_steady: Whether the perturbation stays the same throughout, as a ramp's does not.
    """

    name: str
    kind: str
    feedback: int
    perturbation: float
    is_steady: bool

    @property
    def is_perturbed(self) -> bool:
        """Whether there is one perturbation to learn in it."""
        return self.kind in (EXPOSURE, REVERSAL)


class Course(NamedTuple):
    """A person's phases in order, and for each trial the number of its phase and of its series."""

    phases: tuple[Phase, ...]
    phase: Integers
    series: Integers


def find_course(
    perturbation: Floats,
    feedback: Integers,
    labels: np.ndarray | None,
    *,
    is_random: bool = False,
) -> Course:
    """Divide one person's trials into phases.

    Args:
        perturbation: Each trial's perturbation.
        feedback: Each trial's kind of feedback, as a position in `FEEDBACK`.
        labels: The name of each trial's phase, if the user has named them.
        is_random: Whether the schedule is known to be random, however few changes it has.
    """
    shown = np.where(feedback == UNSEEN, 0, perturbation)
    series = _series(shown, feedback)
    main = np.flatnonzero(series == MAIN)
    if labels is not None:
        return _named_course(shown, feedback, series, labels)
    among_main = _with_ramps_joined(shown[main], feedback[main])
    are_brief = np.median(np.diff(among_main, append=len(main))) <= _LONGEST_INTERRUPTION
    starts = main[among_main]
    starts[0] = 0
    has_only_catch_trials = shown.any() and not shown[main].any()
    has_too_many = len(starts) > (_MANY_PHASES if are_brief else _MOST_PHASES)
    if is_random or has_too_many or has_only_catch_trials:
        return _random_course(shown, feedback)
    course = _course(shown, feedback, series, starts)
    ramps = sum(not phase.is_steady for phase in course.phases)
    return _random_course(shown, feedback) if ramps > _MANY_PHASES else course


def run_edges(*columns: np.ndarray) -> Integers:
    """Return where each run of like rows starts, followed by the number of rows."""
    changes = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return np.flatnonzero(np.concatenate([[True], changes, [True]]))


def shows_no_error(shown: Floats, feedback: Integers) -> Booleans:
    """Mark the trials without feedback, and the clamps at zero."""
    return np.asarray((feedback != NORMAL) & (shown == 0))


def _series(shown: Floats, feedback: Integers) -> Integers:
    """Tell probes and catch trials from the trials that they interrupt."""
    series = np.full(len(shown), MAIN)
    is_blind = shows_no_error(shown, feedback)
    edges = run_edges(is_blind)
    lengths = np.diff(edges)
    is_probe = is_blind[edges[:-1]] & (lengths <= _LONGEST_INTERRUPTION) & (lengths < len(shown))
    if is_probe.sum() < _FEWEST_REGULAR_PROBES:
        is_probe &= _is_between_like_trials(edges, shown, feedback)
    series[is_probe.repeat(lengths)] = PROBES

    others = np.flatnonzero(series == MAIN)
    edges = run_edges(shown[others], feedback[others])
    lengths = np.diff(edges)
    is_catch = lengths <= _LONGEST_INTERRUPTION
    is_catch &= _is_between_like_trials(edges, shown[others], feedback[others])
    # Of two kinds that alternate, only the rarer interrupts the other.
    _, kind = np.unique(shown[others], return_inverse=True)
    frequency = np.bincount(kind)[kind[edges[:-1]]]
    is_catch &= 2 * frequency < np.roll(frequency, 1)
    series[others[is_catch.repeat(lengths)]] = CATCH_TRIALS
    return series


def _is_between_like_trials(edges: Integers, shown: Floats, feedback: Integers) -> Booleans:
    """Mark the runs after which the schedule goes on as it was before them."""
    before = edges[1:-2] - 1
    after = edges[2:-1]
    is_between = np.zeros(len(edges) - 1, dtype=bool)
    is_between[1:-1] = (shown[before] == shown[after]) & (feedback[before] == feedback[after])
    return is_between


def _with_ramps_joined(shown: Floats, feedback: Integers) -> Integers:
    """Return where each run starts, but for a ramp's later steps. Its last may be a plateau."""
    edges = run_edges(shown, feedback)
    starts = edges[:-1]
    lengths = np.diff(edges)
    level = shown[starts]
    # The direction of the step into each run, or 0 where it cannot be part of a ramp.
    goes_on = (level[1:] * level[:-1] > 0) & (feedback[starts[1:]] == feedback[starts[:-1]])
    direction = np.append(0, np.sign(np.diff(level)) * goes_on)
    starts_phase = np.ones(len(starts), dtype=bool)
    for first, end in pairwise(run_edges(direction)):
        if direction[first] and end - first + 1 >= _FEWEST_STEPS_OF_A_RAMP:
            starts_phase[first:end] = False
            usual = np.median(lengths[first:end])
            starts_phase[first] = lengths[first - 1] > _LONGEST_FIRST_STEP * usual
    return np.asarray(starts[starts_phase])


def _random_course(shown: Floats, feedback: Integers) -> Course:
    """Return any baseline, and then a single phase that holds every other trial."""
    onset = int((shown != 0).argmax())
    starts = np.array([0, onset] if onset >= _SHORTEST_BASELINE else [0])
    course = _course(shown, feedback, np.full(len(shown), MAIN), starts)
    # Only its first perturbation is kept, so that people with other orders have the same phase.
    random = Phase(RANDOM, RANDOM, NORMAL, float(np.sign(shown[onset])), is_steady=False)
    return course._replace(phases=(*course.phases[:-1], random))


def _named_course(
    shown: Floats, feedback: Integers, series: Integers, labels: np.ndarray
) -> Course:
    """Take the phases and their names from the user, and only their kinds from the schedule."""
    starts = run_edges(labels)[:-1]
    if len(starts) > MAX_NAMED_PHASES:
        raise InputError(
            f"`phases` names a column that changes {len(starts) - 1:,} times within a person. The "
            f"limit is {MAX_NAMED_PHASES} phases."
        )
    # A phase of nothing but probes is not interrupted by them.
    has_main = np.logical_or.reduceat(series == MAIN, starts)
    series = np.where(has_main.repeat(np.diff(starts, append=len(series))), series, MAIN)
    course = _course(shown, feedback, series, starts)
    names = _numbered(list(labels[starts]))
    phases = (phase._replace(name=name) for phase, name in zip(course.phases, names, strict=True))
    return course._replace(phases=tuple(phases))


def _course(shown: Floats, feedback: Integers, series: Integers, starts: Integers) -> Course:
    """Describe and name the phases that start on these trials."""
    phases: list[Phase] = []
    edges = np.append(starts, len(shown))
    for first, end in pairwise(edges):
        main = first + np.flatnonzero(series[first:end] == MAIN)
        phases.append(_phase(shown[main], feedback[main], phases))
    names = _numbered([phase.name for phase in phases])
    named = (phase._replace(name=name) for phase, name in zip(phases, names, strict=True))
    return Course(tuple(named), np.arange(len(phases)).repeat(np.diff(edges)), series)


def _phase(shown: Floats, feedback: Integers, earlier: Sequence[Phase]) -> Phase:
    largest = float(shown[np.abs(shown).argmax()])
    usual_feedback = int(np.bincount(feedback).argmax())
    is_seen = usual_feedback == NORMAL
    if shown.min() < 0 < shown.max():
        kind = RANDOM
    elif largest:
        follows_its_opposite = earlier and earlier[-1].perturbation * largest < 0
        kind = REVERSAL if follows_its_opposite and earlier[-1].kind == EXPOSURE else EXPOSURE
    elif any(phase.kind != BASELINE for phase in earlier):
        kind = WASHOUT if is_seen else RETENTION
    else:
        kind = BASELINE
    name = kind
    if kind == BASELINE and not is_seen:
        name += " without feedback" if usual_feedback == UNSEEN else " in a clamp"
    elif kind == EXPOSURE:
        name += f" {1 + sum(phase.kind == EXPOSURE for phase in earlier)}"
    return Phase(name, kind, usual_feedback, largest, is_steady=not np.ptp(shown))


def _numbered(names: Sequence[str]) -> list[str]:
    """Number the repeats of a name: "washout", "washout (2)"."""
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return unique
