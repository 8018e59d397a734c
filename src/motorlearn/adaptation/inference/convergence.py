"""The diagnostics of all that a fit samples: people, groups and differences."""

from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import NamedTuple, TypeAlias

import numpy as np

from motorlearn.adaptation.likelihood.coordinates import Coordinates
from motorlearn.analysis.convergence import Diagnostics, diagnose
from motorlearn.core.arrays import Floats

Cell: TypeAlias = tuple[int, int]
"""A group and an axis, which together pick out one of the groups' estimates."""


class Convergence(NamedTuple):
    """How well the chains agree on the parameters' values.

    Attributes:
        people: For each (person, axis).
        groups: For each (group, axis), or None if the groups' intervals were not sampled.
        differences: For each sampled difference, by its earlier cell and its later one.
    """

    people: Diagnostics
    groups: Diagnostics | None
    differences: Mapping[tuple[Cell, Cell], Diagnostics]


def diagnose_values(coordinates: Coordinates, draws: Floats) -> Diagnostics:
    """Return the diagnostics (unit, axis) of unbounded draws (unit, draw, chain, axis)."""
    each = [diagnose(coordinates.unbounded_to_values(own).T) for own in draws]
    return Diagnostics(*np.stack(each, axis=1))


def diagnose_differences(
    coordinates: Coordinates, draws: Floats
) -> dict[tuple[Cell, Cell], Diagnostics]:
    """Return those of each difference, from unbounded draws (group, draw, chain, axis)."""
    values = coordinates.unbounded_to_values(draws).transpose(0, 3, 2, 1)
    pairs = _compared_cells(coordinates, len(draws))
    return {(first, second): diagnose(values[second] - values[first]) for first, second in pairs}


def _compared_cells(coordinates: Coordinates, groups: int) -> Iterator[tuple[Cell, Cell]]:
    """Yield every two cells that hold the same parameter, in two groups or two conditions."""
    names = coordinates.parameter_names
    for first, second in combinations(product(range(groups), range(len(names))), 2):
        if names[first[1]] == names[second[1]]:
            yield first, second
