"""Putting each person's trials in order, once each, with none left out."""

import numpy as np
import pandas as pd

from motorlearn.adaptation.protocol import MAX_TRIALS, STANDARD
from motorlearn.adaptation.trials import as_text
from motorlearn.core.errors import InputError
from motorlearn.core.words import listed
from motorlearn.io.adaptation.sources import LINE, MAX_ROWS, TARGET, UNSTATED, Notes

_SCHEDULE = ["perturbation", "feedback", "break_follows"]


def in_order(table: pd.DataFrame, notes: Notes, blocks_named: bool) -> pd.DataFrame:
    """Sort by person and trial, with trials numbered from 1 through all blocks."""
    person = table["participant"].cat.codes.to_numpy()
    if "trial" not in table:
        _refuse_hidden_people(table, notes)
        notes.said["trial"] = "no column: the order of the rows"
        trial = table.groupby(person).cumcount().to_numpy() + 1
    else:
        trial = table["trial"].to_numpy()
        if (wrong := ~((trial >= 0) & (trial < 1e9) & (trial == np.floor(trial)))).any():
            raise InputError(
                f"line {table[LINE].iloc[wrong.argmax()]} has no whole trial number of at least 0. "
                "Correct it, or name another column with --trial."
            )
        if trial.min() == 0:
            trial = trial + 1
            notes.said["trial"] += ", plus 1 to count from 1"
        trial = trial.astype(np.int64)
        if notes.blocks and (blocks_named or _repeats(person, trial).any()):
            trial = _through_blocks(table[notes.blocks], person, trial)
            notes.said["trials in blocks"] = f"counted on through each {listed(notes.blocks)}"
        if (again := _repeats(person, trial)).any():
            row = table.iloc[again.argmax()]
            raise InputError(
                f"line {row[LINE]} repeats trial {as_text(row['trial'])} of participant "
                f"{row['participant']}. If trials restart, name the block's column with --block; "
                "if these are different people, name the columns that tell them apart with "
                "--participant (`file` is the file's name). Otherwise remove the repeat."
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
        labels = column.astype("str")
        numbered = labels.str.extract(r"^\D*(\d+(?:\.\d+)?)$")[0].astype(float)
        if numbered.notna().all() and numbered.nunique() == labels.nunique():
            keys[f"by {name}"] = numbered.to_numpy()
        else:
            rows = pd.Series(np.arange(len(person)))
            keys[f"by {name}"] = (
                rows.groupby([person, labels.to_numpy()], dropna=False).transform("min").to_numpy()
            )
    # Where a file has several kinds of block, the one that changes least often is the outermost.
    order = sorted(list(keys)[1:], key=lambda key: np.count_nonzero(np.diff(keys[key])))
    runs = pd.Series(trial).groupby([keys[key] for key in ("person", *order)])
    lengths, run = runs.max(), runs.ngroup().to_numpy()
    restarts = runs.min().to_numpy() <= lengths.groupby(level=0).shift(fill_value=0).to_numpy()
    added = lengths.groupby(level=0).shift(fill_value=0).where(restarts, 0)
    numbers: np.ndarray = trial + added.groupby(level=0).cumsum().to_numpy()[run]
    return numbers


def _refuse_hidden_people(table: pd.DataFrame, notes: Notes) -> None:
    """Stop if one supposed person's schedule starts afresh with each value of some column."""
    if "perturbation" not in table or not notes.said.get("participant", "").startswith("no column"):
        return
    schedule = table["perturbation"].abs().to_numpy()
    for name in set(table.columns) - {*STANDARD, *notes.blocks, LINE, TARGET, UNSTATED, "file"}:
        codes, values = pd.factorize(table[name])
        if (
            1 < len(values) <= len(table) / 20
            and np.count_nonzero(np.diff(codes)) == len(values) - 1
        ):
            first, second = schedule[codes == 0], schedule[codes == 1]
            shared = min(len(first), len(second))
            if np.ptp(first) and (first[:shared] == second[:shared]).mean() > 0.9:
                raise InputError(
                    f"the schedule starts again with each value of {name!r}. If those are people, "
                    f"use --participant {name}; if one person did it all, --block {name}."
                )


def without_gaps(table: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Give a row with no response to each trial number that a person skips."""
    scheduled = "perturbation" in table
    if scheduled:
        # A row with neither response nor perturbation, where most people had one, was aborted.
        rare = table[UNSTATED].groupby(table["trial"].to_numpy()).transform("mean") < 0.5
        if (odd := table[UNSTATED] & table["response"].notna() & rare).any():
            notes.cautions.append(
                "Empty perturbations were taken for clamps on trials where most people had no "
                f"clamp: {odd.sum():,}, first on line {table.loc[odd, LINE].min()}. Check that "
                "they are not slips."
            )
        table = table[~(table[UNSTATED] & table["response"].isna() & rare)].drop(columns=UNSTATED)
    person, trial = table["participant"].cat.codes.to_numpy(), table["trial"].to_numpy()
    starts = np.flatnonzero(np.diff(person, prepend=-1))
    counts = np.diff(starts, append=len(table))
    first, last = trial[starts], trial[starts + counts - 1]
    if len(starts) > 1 and (first[1:] > last[:-1]).all():
        notes.said["trial"] += ", counted afresh for each person"
        trial, last, first = trial - first.repeat(counts) + 1, last - first + 1, first * 0 + 1
        table = table.assign(trial=trial)
    first = np.where(first - first.min() <= counts / 2, first.min(), first)
    lengths = last - first + 1
    if lengths.max() > MAX_TRIALS or lengths.sum() > MAX_ROWS:
        raise InputError(f"the limits are {MAX_TRIALS:,} trials a person and {MAX_ROWS:,} in all.")
    if not (gaps := int(lengths.sum()) - len(table)):
        return table.reset_index(drop=True)
    if scheduled and gaps >= 0.9 * len(table):
        raise InputError(
            "half or more of the trial numbers are skipped, so the schedule is unknown there. Give "
            "it with --schedule or, if the rows follow each other, --ignore the trial column."
        )
    offsets = lengths.cumsum() - lengths
    positions = trial + (offsets - first).repeat(counts)
    everywhere = np.arange(lengths.sum())
    before = np.maximum(np.searchsorted(positions, everywhere, "right") - 1, starts.repeat(lengths))
    added = positions[before] != everywhere
    full = table.take(before).reset_index(drop=True)
    full["trial"] = everywhere - (offsets - first).repeat(lengths)
    full.loc[added, "response"] = np.nan
    caution = f"Skipped trial numbers count as trials without a response: {gaps:,}."
    if scheduled:
        full.loc[added, "break_follows"] = 0
        caution += f" Their schedule is that of {_borrow_schedule(full, added, table)}."
    notes.cautions.append(caution)
    return full


def _borrow_schedule(full: pd.DataFrame, added: np.ndarray, table: pd.DataFrame) -> str:
    """Fill added rows from other people, if everyone had the same schedule. Say which it was."""
    common = table.drop_duplicates(["trial", *_SCHEDULE]).set_index("trial")[_SCHEDULE]
    known = added & full["trial"].isin(common.index).to_numpy()
    if common.index.has_duplicates or not known.any():
        return "the trial before"
    for name in _SCHEDULE:
        full.loc[known, name] = common.loc[full.loc[known, "trial"], name].to_numpy()
    return "the other participants" + ", or else of the trial before" * bool((added & ~known).any())
