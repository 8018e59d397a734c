"""Running chains until they agree on all that a fit reports, or until a limit on their work."""

from collections.abc import Collection, Mapping
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np

from motorlearn.adaptation.inference.design import Places, difference
from motorlearn.adaptation.inference.pooling import PooledChains
from motorlearn.adaptation.inference.sampler import Chains
from motorlearn.adaptation.likelihood.coordinates import Coordinates
from motorlearn.analysis.convergence import (
    FOR_GROUPS,
    FOR_PEOPLE,
    Diagnostics,
    Standard,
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

Differences: TypeAlias = Mapping[Places, Diagnostics]
"""The diagnostics of each sampled difference, by where its estimates lie."""


class Convergence(NamedTuple):
    """How well the chains agree on the parameters' values.

    Attributes:
        people: For each (person, axis).
        differences: For the differences that were sampled.
        groups: After pooling, for each (group, axis).
        spreads: After pooling, for the spread between people, likewise.
        coefficients: For each that a formula reports.
    """

    people: Diagnostics
    differences: Differences
    groups: Diagnostics | None = None
    spreads: Diagnostics | None = None
    coefficients: Diagnostics | None = None


def converge_pooled(chains: PooledChains, compared: Collection[Places] = ()) -> Convergence:
    """Run chains on until all that is reported, with these differences, meets its standard."""
    while True:
        is_last = _is_at_the_limit(chains, MOST_SWEEPS_POOLED)
        if convergence := _diagnose_pooled(chains, compared, is_last=is_last):
            return convergence
        chains.run_on()


def _diagnose_pooled(
    chains: PooledChains, compared: Collection[Places], *, is_last: bool
) -> Convergence | None:
    """Return the diagnostics or, unless this is the last look, None as soon as any falls short.

    They take time, so the many that are seldom the last to pass wait for the few.
    """

    def falls_short(found: Diagnostics, standard: Standard) -> bool:
        return not (is_last or found.meet(standard).all())

    coordinates = chains.coordinates
    draws = chains.draws
    means = chains.regression.typical_means(draws.coefficients)
    if falls_short(groups := _diagnose_values(coordinates, means), FOR_GROUPS):
        return None
    coefficients = None
    if chains.regression.reported.size:
        coefficients = diagnose((draws.coefficients[0] @ chains.regression.reported).T)
        if falls_short(coefficients, FOR_GROUPS):
            return None
    differences = _diagnose_differences(coordinates, means, compared)
    if any(falls_short(found, FOR_GROUPS) for found in differences.values()):
        return None
    if falls_short(spreads := diagnose(draws.spreads.swapaxes(1, 3)), FOR_PEOPLE):
        return None
    people = _diagnose_values(coordinates, draws.people, with_ess=False)
    if falls_short(people, FOR_PEOPLE):
        return None
    return Convergence(people, differences, groups, spreads, coefficients)


def settle_roughly(chains: PooledChains) -> None:
    """Run chains on only while they plainly disagree on a coefficient, and not for long."""
    while not _is_at_the_limit(chains, _MOST_SWEEPS_ROUGHLY):
        if plain_r_hat(chains.draws.coefficients.swapaxes(1, 3)).max() <= _ROUGH_R_HAT:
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
                compared = _between_conditions(chains.coordinates)
                differences = _diagnose_differences(chains.coordinates, own[None], compared)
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


def _diagnose_differences(
    coordinates: Coordinates, draws: Floats, compared: Collection[Places]
) -> Differences:
    """Return those of some differences, from unbounded draws (group, draw, chain, axis)."""
    values = coordinates.unbounded_to_values(draws).swapaxes(1, 3)
    return {places: diagnose(difference([values[one] for one in places])) for places in compared}


def _between_conditions(coordinates: Coordinates) -> list[Places]:
    """Return every two of one person's axes that hold the same parameter."""
    names = coordinates.parameter_names
    pairs = combinations(range(len(names)), 2)
    return [((0, first), (0, second)) for first, second in pairs if names[first] == names[second]]
