"""Which variable of a MATLAB or R file holds the responses, and how people lie in it."""

import fnmatch
from collections.abc import Sequence

import numpy as np

from motorlearn.adaptation.options import ReadOptions
from motorlearn.adaptation.reading.roles import recognised
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.parsing import names
from motorlearn.io.workspace.arrays import is_cell_array, is_matrix, is_vector
from motorlearn.io.workspace.flattening import Address
from motorlearn.io.workspace.variables import Workspace, dotted, only_table


def find_responses(workspace: Workspace, options: ReadOptions) -> list[Address]:
    """Return the responses' variable, or one for each group. There may be none."""
    addresses = workspace.within(options.get("sheet"))
    if wanted := names(options.get("response")):
        found = [address for name in wanted for address in _named(workspace, addresses, name)]
        return list(dict.fromkeys(found))
    ignored = names(options.get("ignore"))
    addresses = [one for one in addresses if one[-1] not in ignored and dotted(one) not in ignored]
    candidates = likely_responses(workspace, addresses)
    return [_only(workspace, candidates)] if candidates else []


def likely_responses(workspace: Workspace, addresses: Sequence[Address]) -> list[Address]:
    """Return the arrays whose names suggest responses. Those in a struct outrank loose ones."""
    arrays = workspace.arrays
    numeric = [one for one in addresses if arrays[one].size > 1 and arrays[one].dtype.kind != "U"]
    candidates = []
    # A vector a person and a single value a person are both offered, whichever name is the surer.
    for are_cells in (True, False):
        alike = [one for one in numeric if is_cell_array(arrays[one]) == are_cells]
        surest = recognised([one[-1] for one in alike], "response")
        candidates += [one for one in alike if one[-1] in surest]
    return [one for one in candidates if len(one) > 1] or candidates


def _named(workspace: Workspace, addresses: list[Address], name: str) -> list[Address]:
    """Return what a user's name stands for: a whole address, a field's own name, or a pattern."""
    if "*" in name:
        matches = [one for one in addresses if fnmatch.filter([dotted(one), one[-1]], name)]
    else:
        matches = [one for one in addresses if dotted(one) == name]
        matches = matches or [one for one in addresses if one[-1] == name]
        matches = matches or [one for one in addresses if one[-1].casefold() == name.casefold()]
    if not matches:
        raise unknown("variable", name, map(dotted, addresses), "`response`")
    return matches if "*" in name else [_only(workspace, matches)]


def _only(workspace: Workspace, candidates: list[Address]) -> Address:
    only_table(list(dict.fromkeys(address[:-1][:1] for address in candidates)))
    if len(candidates) > 1:
        raise _which_response(workspace, candidates, "It could be any of")
    return candidates[0]


def _which_response(workspace: Workspace, addresses: list[Address], lead: str) -> InputError:
    return InputError(
        "name the responses with `response`, or one variable for each group with commas. "
        f"{lead} {workspace.described(addresses)}."
    )


def first_column(workspace: Workspace, sheet: str | None) -> Address:
    """Return a column of the only table, such as a wide one, in a file that names no responses."""
    addresses = workspace.within(sheet)
    tables = workspace.columns(addresses)
    larger = [
        one
        for one in addresses
        if workspace.arrays[one].size > 1 and not is_vector(workspace.arrays[one])
    ]
    # Beside matrices or cells, vectors more likely describe the people or the schedule.
    plain = [
        holder
        for holder in tables
        if not any(holder not in workspace.tables or one[:-1] == holder for one in larger)
    ]
    series = [one for one in addresses if workspace.arrays[one].size > 1]
    if len(series) == 1 and recognised(series[0][-1:], "perturbation"):  # A schedule alone.
        return series[0]
    if not plain:
        raise _which_response(workspace, [*addresses, *workspace.unread], "It holds")
    return tables[only_table(plain)][0]


def one_vector_a_person(
    workspace: Workspace, address: Address, schedule_lengths: Sequence[int], *, are_named: bool
) -> list[np.ndarray]:
    """Split the responses by person. A single vector is one person, or a long table's column.

    Args:
        workspace: The file.
        address: The responses: a vector, a matrix, or a cell array of vectors.
        schedule_lengths: The lengths of the vectors that hold perturbations.
        are_named: Whether a field beside the responses says whose each cell is.
    """
    responses = workspace.arrays[address]
    described = workspace.described([address])
    if is_vector(responses):
        return [responses.ravel()]
    if is_matrix(responses):
        # Trials run along the side that is as long as the schedule, or else along the longer one.
        fitting = [length for length in schedule_lengths if length in responses.shape]
        trials = fitting[0] if fitting else max(responses.shape)
        if responses.shape == (trials, trials):
            raise InputError(f"{described} is square: its people and trials cannot be told apart.")
        return list(responses.T if len(responses) == trials else responses)
    if responses.size <= 1:
        raise InputError(f"{described} holds no series of responses. Name another with `response`.")
    if not is_cell_array(responses) or any(
        is_cell_array(cell) or cell.size > max(cell.shape) for cell in responses.flat
    ):
        raise InputError(
            f"{described} has more dimensions than people and trials, such as samples or blocks. "
            "Save one response a trial, as a matrix or as one vector a person."
        )
    if responses.size > max(responses.shape) and not are_named:
        raise InputError(
            f"{described} is a grid with a vector in each cell, so these may be samples within "
            "each trial, or blocks, and not people. Save one response a trial, as a matrix or as "
            "one vector a person."
        )
    return [cell.ravel() for cell in responses.flat]
