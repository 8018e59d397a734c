"""Running chains until they agree on all that a fit reports, or until a limit on their work."""

from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import NamedTuple, TypeAlias

import numpy as np

from motorlearn.adaptation.inference.pooling import PooledChains
from motorlearn.adaptation.inference.sampler import Chains
from motorlearn.adaptation.likelihood.coordinates import Coordinates
from motorlearn.analysis.convergence import (
    FOR_GROUPS,
    FOR_PEOPLE,
    Diagnostics,
    diagnose,
    plain_r_hat,
)
from motorlearn.core.arrays import Floats

# The work limit. These are judgements, which trade the wait against a caution on hard posteriors.
MOST_SWEEPS_POOLED = 16_000
MOST_SWEEPS_ALONE = 8_000
"""Chains that have made this many sweeps are not run on."""
MOST_WORK = 5e8
"""Nor are they once their sweeps, times all the trials that each sweep goes through, reach this."""
_MOST_SWEEPS_ROUGHLY = 3000
_ROUGH_R_HAT = 1.1
"""A judgement too. Intervals' ends are then uncertain by a fraction of the posterior's SD."""

Cell: TypeAlias = tuple[int, int]
"""A group and an axis, which together pick out one of the groups' estimates."""
Differences: TypeAlias = Mapping[tuple[Cell, Cell], Diagnostics]
"""The diagnostics of each sampled difference, by its earlier cell and its later one."""


class Convergence(NamedTuple):
    """How well the chains agree on the parameters' values.

    Attributes:
        people: For each (person, axis).
        differences: For the differences that were sampled.
        groups: After pooling, for each (group, axis).
        spreads: After pooling, for the spread between people, likewise.
    """

    people: Diagnostics
    differences: Differences
    groups: Diagnostics | None = None
    spreads: Diagnostics | None = None


def converge_pooled(chains: PooledChains) -> Convergence:
    """Run chains on until groups, differences, spreads and people all meet their standards."""
    coordinates = chains.coordinates
    while True:
        draws = chains.draws
        is_last = _is_at_the_limit(chains, MOST_SWEEPS_POOLED)
        # Diagnostics take time, so the many that are seldom the last to pass wait for the few.
        groups = _diagnose_values(coordinates, draws.means)
        if is_last or groups.meet(FOR_GROUPS).all():
            differences = _diagnose_differences(coordinates, draws.means)
            spreads = diagnose(draws.spreads.swapaxes(1, 3))
            if is_last or (_all_converged(differences) and spreads.meet(FOR_PEOPLE).all()):
                people = _diagnose_values(coordinates, draws.people, with_ess=False)
                if is_last or people.meet(FOR_PEOPLE).all():
                    return Convergence(people, differences, groups, spreads)
        chains.run_on()


def settle_roughly(chains: PooledChains) -> None:
    """Run chains on only while they plainly disagree on a group's mean, and not for long."""
    while not _is_at_the_limit(chains, _MOST_SWEEPS_ROUGHLY):
        if plain_r_hat(chains.draws.means.swapaxes(1, 3)).max() <= _ROUGH_R_HAT:
            return
        chains.run_on()


def converge_alone(chains: Chains) -> tuple[list[Floats], Convergence]:
    """Run each person's chains on until they meet the standard, and no longer.

    If there is only one person, the differences between their conditions must converge too.

    Returns:
        Each person's unbounded draws, as (draw, chain, axis), and the diagnostics.
    """
    likelihood = chains.likelihood
    draws: dict[int, Floats] = {}
    people = Diagnostics(*np.empty((2, len(likelihood), likelihood.size)))
    differences: Differences = {}
    while True:
        is_last = _is_at_the_limit(chains, MOST_SWEEPS_ALONE)
        for person, own in zip(chains.people.tolist(), chains.draws.people, strict=True):
            # A person's diagnostics take as long as a thousand of their sweeps, so look first.
            if not is_last and plain_r_hat(own.T).max() > FOR_PEOPLE.r_hat:
                continue
            found = diagnose(chains.coordinates.unbounded_to_values(own).T)
            if len(likelihood) == 1:
                differences = _diagnose_differences(chains.coordinates, own[None])
            if is_last or (found.meet(FOR_PEOPLE).all() and _all_converged(differences)):
                draws[person] = own
                people.r_hat[person], people.ess[person] = found
        if len(draws) == len(likelihood):
            return [draws[person] for person in sorted(draws)], Convergence(people, differences)
        chains.keep_only(~np.isin(chains.people, list(draws)))
        chains.run_on()


def _is_at_the_limit(chains: Chains, most_sweeps: int) -> bool:
    trials = np.diff(chains.likelihood.stretches[chains.people]).sum()
    return bool(chains.sweeps >= most_sweeps or chains.sweeps * trials >= MOST_WORK)


def _all_converged(differences: Differences) -> bool:
    return all(difference.meet(FOR_GROUPS) for difference in differences.values())


def _diagnose_values(
    coordinates: Coordinates, draws: Floats, *, with_ess: bool = True
) -> Diagnostics:
    """Return the diagnostics (unit, axis) of unbounded draws (unit, draw, chain, axis)."""
    each = [diagnose(coordinates.unbounded_to_values(own).T, with_ess=with_ess) for own in draws]
    return Diagnostics(*np.stack(each, axis=1))


def _diagnose_differences(coordinates: Coordinates, draws: Floats) -> Differences:
    """Return those of each difference, from unbounded draws (group, draw, chain, axis)."""
    values = coordinates.unbounded_to_values(draws).swapaxes(1, 3)
    pairs = _compared_cells(coordinates, len(draws))
    return {(first, second): diagnose(values[second] - values[first]) for first, second in pairs}


def _compared_cells(coordinates: Coordinates, groups: int) -> Iterator[tuple[Cell, Cell]]:
    """Yield every two cells that hold the same parameter, in two groups or two conditions."""
    names = coordinates.parameter_names
    for first, second in combinations(product(range(groups), range(len(names))), 2):
        if names[first[1]] == names[second[1]]:
            yield first, second
