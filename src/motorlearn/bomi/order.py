"""The order in which targets come: at random, from a list, or the player's worst first.

A target is named here by its index in the protocol's `targets`, counted from 0. No order ever picks
the target that the player is on, which at a session's opening is any that lies on the start.
"""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np

from motorlearn.core.arrays import Floats, Integers

NO_TARGET = -1
"""Stands for a start that is not one of the targets."""


def random_order(
    count: int, on_start: int, sessions: int, trials: int, random: np.random.Generator
) -> Integers:
    """Draw each trial's target evenly from the others, of `count` in all."""
    # A hop of 1 to count - 1 places round the list reaches each other target equally often.
    hops = random.integers(1, count, (sessions, trials))
    if on_start == NO_TARGET:  # A session's first target may then be any.
        hops[:, 0] = random.integers(count, size=sessions)
    else:
        hops[:, 0] += on_start
    return np.ravel(hops.cumsum(axis=1) % count)


def listed_order(listed: tuple[int, ...], on_start: int, sessions: int, trials: int) -> Integers:
    """Go round and round a list. A new session goes on from where the last one stopped."""
    upcoming = cycle(listed)
    chosen = []
    for _ in range(sessions):
        here = on_start
        for _ in range(trials):
            here = next(target for target in upcoming if target != here)
            chosen.append(here)
    return np.array(chosen)


def cycles(count: int, longest: int) -> Iterator[tuple[int, ...]]:
    """Yield every cycle of up to so many of `count` targets, the shortest first.

    Of a cycle's rotations only the earliest is given, and none that merely repeats a shorter one.
    """
    walks: list[tuple[int, ...]] = [(target,) for target in range(count)]
    for length in range(2, longest + 1):
        walks = [(*walk, n) for walk in walks for n in range(walk[0], count) if n != walk[-1]]
        for walk in walks:
            if all(walk < walk[turn:] + walk[:turn] for turn in range(1, length)):
                yield walk


class WorstFirst(NamedTuple):
    """What the order "worst" remembers of several players at once.

    Attributes:
        points: The targets, as (target, axis).
        chosen: Each trial's target, as (trial, player). `choose_next` fills it in.
        latest_error: The reaching error at each target's last visit, as (player, target). It is
            infinite before the first, so that unvisited targets come first.
        on_start: The target that lies on the sessions' start, or `NO_TARGET`.
        session_trials: How many trials a session has.
    """

    points: Floats
    chosen: Integers
    latest_error: Floats
    on_start: int
    session_trials: int

    @classmethod
    def before_playing(
        cls, points: Floats, on_start: int, sessions: int, trials: int, players: int
    ) -> "WorstFirst":
        """Return the memory of players who have only been given their first target."""
        first = 1 if on_start == 0 else 0
        chosen = np.full((sessions * trials, players), first, np.int64)
        return cls(points, chosen, np.full((players, len(points)), np.inf), on_start, trials)

    @classmethod
    def unused(cls) -> "WorstFirst":
        """Return an empty one, which tells a kernel that the targets are fixed in advance."""
        return cls.before_playing(np.empty((0, 2)), NO_TARGET, sessions=0, trials=0, players=0)


def choose_next(order: WorstFirst, trial: int, player: int, reaching_error: float) -> int:
    """Note a trial's error, and return the next target: of the others, the one last missed most.

    Ties go to the first in the list. The trial must not be the last. The game calls this as it
    stands and the kernels compile it, so that people and models meet the very same rule.
    """
    latest = order.latest_error[player]
    here = order.chosen[trial, player]
    # An error that could not be read leaves the target as good as unvisited.
    latest[here] = np.inf if np.isnan(reaching_error) else reaching_error
    if (trial + 1) % order.session_trials == 0:
        here = order.on_start
    worst = NO_TARGET
    for target in range(len(latest)):
        if target != here and (worst == NO_TARGET or latest[target] > latest[worst]):
            worst = target
    order.chosen[trial + 1, player] = worst
    return worst
