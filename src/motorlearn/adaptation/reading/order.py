"""Putting each person's trials in order, once each."""

import numpy as np
import pandas as pd

from motorlearn.adaptation.protocol import STANDARD
from motorlearn.adaptation.reading.roles import Roles
from motorlearn.adaptation.reading.sources import LINE, TARGET, UNSTATED, Notes
from motorlearn.adaptation.trials import as_text
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed
from motorlearn.io.cells import to_text


def in_order(table: pd.DataFrame, notes: Notes, blocks_named: bool) -> pd.DataFrame:
    """Sort by person and trial, with trials numbered from 1 through all blocks."""
    person, blocks = table["participant"].cat.codes.to_numpy(), notes.roles["block"]
    if "trial" not in table:
        _refuse_hidden_people(table, notes.roles)
        notes.said["trial"] = "no column: the order of the rows"
        trial = table.groupby(person).cumcount().to_numpy() + 1
    else:
        trial = table["trial"].to_numpy()
        if (wrong := ~((trial >= 0) & (trial < 1e9) & (trial == np.floor(trial)))).any():
            raise InputError(
                f"line {table[LINE].iloc[wrong.argmax()]} has no whole trial number of at least 0. "
                "Correct it, or name another column with `trial`."
            )
        if trial.min() == 0:
            trial = trial + 1
            notes.said["trial"] += ", plus 1 to count from 1"
        trial = trial.astype(np.int64)
        if blocks and (blocks_named or _repeats(person, trial).any()):
            trial = _through_blocks(table[blocks], person, trial)
            notes.said["trials in blocks"] = f"counted on through each {listed(blocks)}"
        if (again := _repeats(person, trial)).any():
            row = table.iloc[again.argmax()]
            raise InputError(
                f"line {row[LINE]} repeats trial {as_text(row['trial'])} of participant "
                f"{row['participant']}. If trials restart, name the block's column with `block`; "
                "if these are different people, name the columns that tell them apart with "
                "`participant` (`file` is the file's name). Otherwise remove the repeat."
            )
    order = np.lexsort((trial, person))
    table = table.assign(trial=trial)
    return table if (np.diff(order) == 1).all() else table.take(order)


def _repeats(person: np.ndarray, trial: np.ndarray) -> np.ndarray:
    return np.asarray(pd.Index(person.astype(np.int64) * 2**40 + trial).duplicated())


def _through_blocks(blocks: pd.DataFrame, person: np.ndarray, trial: np.ndarray) -> np.ndarray:
    """Number trials on through blocks: numbered blocks by their number, named ones as they come."""
    keys = {"person": person}
    for name, column in blocks.ffill().items():
        label, values = pd.factorize(column, use_na_sentinel=False)
        texts = pd.Series(list(map(as_text, values)))
        numbered = texts.str.extract(r"^\D*(\d+(?:\.\d+)?)$")[0].astype(float)
        if numbered.nunique() == len(texts):
            keys[f"by {name}"] = numbered.to_numpy()[label]
        else:
            _refuse_alphabetical(str(name), list(texts[pd.unique(label[person == person[0]])]))
            keys[f"by {name}"] = _first_rows(label, person)
    # Where a file has several kinds of block, the one that changes least often is the outermost.
    order = sorted(list(keys)[1:], key=lambda key: np.count_nonzero(np.diff(keys[key])))
    runs = pd.Series(trial).groupby([keys[key] for key in ("person", *order)])
    lengths, run = runs.max(), runs.ngroup().to_numpy()
    # A block that is a little shorter than most people's lost its last rows.
    alike = lengths.groupby(lengths.groupby(level=0).cumcount().to_numpy())
    usual = alike.transform("median")
    agreed = (lengths == usual).groupby(alike.ngroup().to_numpy()).transform("mean") > 0.5
    before = lengths.groupby(level=0).shift(fill_value=0)
    lengths = lengths.mask(agreed & lengths.between(0.9 * usual, usual), usual.astype(np.int64))
    added = lengths.groupby(level=0).shift(fill_value=0).where(runs.min() <= before, 0)
    numbers: np.ndarray = trial + added.groupby(level=0).cumsum().to_numpy()[run]
    return numbers


def _first_rows(label: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Return the row on which each row's block began. A name may return, as "rotation" does."""
    labels, rows = pd.Series(label).groupby(person), pd.Series(np.arange(len(label)))
    begins = labels.diff() != 0
    # If the opening block returns, the rows are shuffled or repeated, and names alone can tell.
    if (begins & (label == labels.transform("first"))).groupby(person).sum().max() > 1:
        return rows.groupby([person, label]).transform("min").to_numpy()
    return rows.where(begins).groupby(person).ffill().to_numpy()


def _refuse_alphabetical(name: str, blocks: list[str]) -> None:
    """Stop if blocks were sorted by name, as a shell sorts files, and not as they were run."""
    plain = [block.casefold() for block in blocks]
    baselines = ["baseline" in block for block in plain]
    if plain == sorted(plain) and any(baselines) and not baselines[0]:
        raise InputError(
            f"the blocks in {name!r} are in alphabetical order: {listed(blocks)}. Put the rows or "
            "files in the order in which they were run, or number the blocks."
        )


def _refuse_hidden_people(table: pd.DataFrame, roles: Roles) -> None:
    """Stop if one supposed person's schedule starts afresh with each value of some column."""
    own = np.flatnonzero(table["participant"] == table["participant"].iloc[0])
    unnamed = not roles["participant"] and len(roles["response"]) == 1
    if "perturbation" not in table or not (unnamed or (np.diff(own) > 1).any()):
        return
    table = table.iloc[own]
    schedule = table["perturbation"].abs().to_numpy()
    for name in table.columns.difference([*STANDARD, *roles["block"], LINE, TARGET, UNSTATED]):
        codes, values = to_text(table[name])
        if (
            1 < len(values) <= len(table) / 20
            and np.count_nonzero(np.diff(codes)) == len(values) - 1
        ):
            first, second = schedule[codes == 0], schedule[codes == 1]
            shared = min(len(first), len(second))
            if np.ptp(first) and (first[:shared] == second[:shared]).mean() > 0.9:
                raise InputError(
                    f"the schedule starts again with each value of {name!r}. If those are other "
                    f"people, use `participant={','.join([name, *roles['participant']])!r}`; if "
                    f"one person did it all, `block={name!r}`."
                )
