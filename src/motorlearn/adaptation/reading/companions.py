"""The variables that go with a MATLAB or R file's responses, as columns beside them."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile

import numpy as np

from motorlearn.adaptation.reading.roles import ROLES, recognised
from motorlearn.adaptation.reading.saved_responses import likely_responses
from motorlearn.adaptation.reading.shapes import MOST_LEVELS
from motorlearn.core.arrays import Integers
from motorlearn.io.workspace.arrays import is_cell_array, is_matrix, is_vector, joined
from motorlearn.io.workspace.flattening import Address
from motorlearn.io.workspace.variables import Workspace, dotted

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z\d]+")
"""A word of a name such as "hand_old" or "handAngleOld"."""
_MOST_DESIGN_COLUMNS = 12
"""A matrix with a row a trial and no more columns than this is taken for a design. A judgement."""


def companions(
    workspace: Workspace, response: Address, groups: Sequence[Address], named: Collection[str]
) -> dict[str, Address]:
    """Return the variables that may describe a group's trials, by the names of their columns.

    Args:
        workspace: The file.
        response: This group's responses.
        groups: Every group's responses.
        named: The names that the user's options give. Those variables keep them.
    """
    holder = response[:-1]
    own_words = _telling_words(response, groups)
    others_words = [_telling_words(group, groups) for group in groups if group != response]
    rivals = _other_studies(workspace, response)

    def is_own(address: Address) -> bool:
        return bool(own_words) and own_words <= set(_words(address))

    def is_anothers(address: Address) -> bool:
        is_other_groups = any(words and words <= set(_words(address)) for words in others_words)
        return is_other_groups or any(address[: len(rival)] == rival for rival in rivals)

    found: dict[str, Address] = {}
    # The nearest come first, so that a variable left over from a loop displaces no field.
    others = [address for address in workspace.arrays if address not in groups]
    for address in sorted(others, key=lambda one: (not is_own(one), -_shared_steps(one, holder))):
        steps = _shared_steps(address, holder)
        name = dotted(address[steps:])
        if dotted(address) in named:
            name = dotted(address)
        elif is_own(address):
            name = _without_words(name, own_words)
        elif is_anothers(address) or (steps < len(holder) and _repeats(name, found)):
            continue
        found.setdefault(name, address)
    return found


def beside_wide_table(
    workspace: Workspace, column: Address, named: Collection[str]
) -> dict[str, Address]:
    """Return a wide table's other columns, and those loose vectors that cannot pass for people."""
    return {
        name: address
        for name, address in companions(workspace, column, [column], named).items()
        if address[:-1] == column[:-1]
        or name in named
        or (len(address) == 1 and _is_of_the_design(name, workspace.arrays[address]))
    }


def _is_of_the_design(name: str, array: np.ndarray) -> bool:
    has_role = any(recognised([name], role) for role in ROLES)
    return is_vector(array) and (has_role or len(np.unique(array)) <= MOST_LEVELS)


def _without_words(name: str, words: set[str]) -> str:
    """Return "rot" for "rot_old" or "rotOld", so that all groups' variables make one column."""
    rest = _WORD.sub(lambda word: "" if word[0].casefold() in words else word[0], name)
    return rest.strip("_.") or name


def _shared_steps(address: Address, holder: Address) -> int:
    """Count the structs that hold both a variable and the responses."""
    pairs = zip(address[:-1], holder, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _words(address: Address) -> list[str]:
    return [word.casefold() for word in _WORD.findall(dotted(address))]


def _telling_words(group: Address, groups: Sequence[Address]) -> set[str]:
    """Return what sets a group's name apart: "old" for hand_old, beside hand_young."""
    return set(_words(group)) - set.intersection(*(set(_words(other)) for other in groups))


def _other_studies(workspace: Workspace, response: Address) -> set[Address]:
    """Return the other structs and tables that have responses, and so a schedule, of their own."""
    likely = likely_responses(workspace, list(workspace.arrays))
    namesakes = [address for address in workspace.arrays if address[-1] == response[-1]]
    holders = {address[:-1] for address in [*likely, *namesakes]}
    return {holder for holder in holders if holder != response[: len(holder)]}


def _repeats(name: str, others: Collection[str]) -> bool:
    """Return whether a name suggests a role that one of the others plays already."""
    return any(recognised([name], role) and recognised(others, role) for role in ROLES)


def each_persons_part(
    array: np.ndarray, trials: Integers, *, is_field: bool
) -> list[np.ndarray | None] | None:
    """Give each person their value of a variable on each of their trials.

    Args:
        array: The variable.
        trials: How many trials each person has.
        is_field: Whether it is a field of the people's struct array, and so has an entry a person.

    Returns:
        One vector a person, or None for a person whose cell has another length. It is None as a
        whole if the variable has neither a value a trial nor one a person.
    """
    people = len(trials)
    longest = trials.max()
    if is_cell_array(array):
        if array.size != people:
            return None
        parts = [_of_length(cell, length) for cell, length in zip(array.flat, trials, strict=True)]
        return parts if sum(part is not None for part in parts) >= people / 2 else None
    if is_vector(array) and array.size == longest and not is_field:
        rows = np.broadcast_to(array.ravel(), (people, longest))
    elif array.size == 1 or (array.size == people and (is_field or is_vector(array))):
        rows = np.broadcast_to(array.reshape(-1, 1), (people, longest))
    elif people != longest and array.shape in ((people, longest), (longest, people)):
        rows = array if len(array) == people else array.T
    else:
        return None
    return [row[:length] for row, length in zip(rows, trials, strict=True)]


def _of_length(cell: np.ndarray, length: int) -> np.ndarray | None:
    fits = cell.size == 1 or (is_vector(cell) and cell.size == length)
    if not length:
        return np.empty(0)
    return np.broadcast_to(cell.ravel(), length) if fits else None


def as_column(parts: Sequence[np.ndarray | None], trials: Integers) -> np.ndarray:
    """Join people's parts, with empty cells for a person who has none."""
    pairs = zip(parts, trials, strict=True)
    return joined([np.full(length, np.nan) if part is None else part for part, length in pairs])


def design_columns(
    name: str, array: np.ndarray, trials: Integers
) -> Iterator[tuple[str, np.ndarray]]:
    """Split a matrix with a row a trial and a column a setting, as MATLAB's `splitvars` would."""
    if is_matrix(array) and trials.max() in array.shape:
        columns = array.T if len(array) == trials.max() else array
        if len(columns) <= _MOST_DESIGN_COLUMNS and len(columns) != len(trials):
            yield from ((f"{name}_{number}", column) for number, column in enumerate(columns, 1))
