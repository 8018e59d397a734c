"""Trial numbers that restart in each block, session or day, counted on through them all."""

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Integers
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed
from motorlearn.io.columns import as_text

_NUMBERED_LABEL = r"^\D*(\d+(?:\.\d+)?)$"
"""A block such as 2, "day 2" or "B2.5"."""
_LEAST_SHARE_OF_USUAL = 0.9
"""A block with at least this share of most people's length has lost its last rows.

A shorter one is taken to have been shorter. The share is a judgement.
"""


def numbered_through_blocks(blocks: pd.DataFrame, person: Integers, trial: Integers) -> Integers:
    """Number trials on through blocks: numbered blocks by their number, named ones as they come.

    Args:
        blocks: The columns that give each row's block. A label may stand only on its first row.
        person: Each row's person, as a number.
        trial: Each row's trial within its block, counted from 1.
    """
    ranks = [_rank_of_block(column, person) for _, column in blocks.ffill().items()]
    # Where a file has several kinds of block, the one that changes least often is the outermost.
    ranks.sort(key=lambda rank: np.count_nonzero(np.diff(rank)))
    by_block = pd.Series(trial).groupby([person, *ranks])
    last_trials = by_block.max()
    # Numbers that go on from the block before, as they may within a day, are left as they are.
    restarts = by_block.min() <= _of_block_before(last_trials)
    shifts = _of_block_before(_intended_lengths(last_trials)).where(restarts, 0)
    offsets = shifts.groupby(level=0).cumsum().to_numpy()
    numbers: Integers = trial + offsets[by_block.ngroup().to_numpy()]
    return numbers


def _of_block_before(values: pd.Series) -> pd.Series:
    """Shift values that are indexed by person and block, with 0 for each person's first block."""
    return values.groupby(level=0).shift(fill_value=0)


def _intended_lengths(lengths: pd.Series) -> pd.Series:
    """Restore the blocks that lost their last rows, so that the later trials are not shifted."""
    position = lengths.groupby(level=0).cumcount().to_numpy()
    usual = lengths.groupby(position).transform("median")
    most_agree = (lengths == usual).groupby(position).transform("mean") > 0.5
    is_cut_short = most_agree & lengths.between(_LEAST_SHARE_OF_USUAL * usual, usual)
    return lengths.mask(is_cut_short, usual.astype(np.int64))


def _rank_of_block(column: pd.Series, person: Integers) -> np.ndarray:
    """Return a number for each row by which a person's blocks sort as they were run."""
    label, values = pd.factorize(column, use_na_sentinel=False)
    texts = pd.Series([as_text(value) for value in values])
    numbers = texts.str.extract(_NUMBERED_LABEL, expand=False).astype(float)
    if numbers.nunique() == len(texts):
        return numbers.to_numpy()[label]
    first_persons_blocks = texts[pd.unique(label[person == person[0]])]
    _check_not_alphabetical(str(column.name), list(first_persons_blocks))
    return _first_row_of_block(label, person)


def _first_row_of_block(label: Integers, person: Integers) -> np.ndarray:
    """Return the row on which each row's block began. A name may return, as "rotation" does."""
    rows = pd.Series(np.arange(len(label)))
    labels = pd.Series(label).groupby(person)
    begins = labels.diff() != 0
    begins_opening_block = begins & (label == labels.transform("first"))
    # If the opening block returns, the rows are shuffled or repeated, and names alone can tell.
    if begins_opening_block.groupby(person).sum().max() > 1:
        return rows.groupby([person, label]).transform("min").to_numpy()
    return rows.where(begins).groupby(person).ffill().to_numpy()


def _check_not_alphabetical(name: str, blocks: list[str]) -> None:
    """Stop if blocks were sorted by name, as a shell sorts files, which puts the baseline late."""
    folded = [block.casefold() for block in blocks]
    is_baseline = ["baseline" in block for block in folded]
    if folded == sorted(folded) and any(is_baseline) and not is_baseline[0]:
        raise InputError(
            f"the blocks in {name!r} are in alphabetical order: {listed(blocks)}. Put the rows or "
            "files in the order in which they were run, or number the blocks."
        )
