"""Trials that a person's rows skip, as trials without a response."""

import numpy as np
import pandas as pd

from motorlearn.adaptation.protocol import MAX_TRIALS
from motorlearn.adaptation.reading.sources import LINE, MAX_ROWS, UNSTATED, Notes
from motorlearn.core.errors import InputError

_SCHEDULE = ["perturbation", "feedback", "break_follows"]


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
            "it with `schedule` or, if the rows follow each other, `ignore` the trial column."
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
