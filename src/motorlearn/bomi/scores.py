"""How well runs of a model predict a recording. Lower is better throughout."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motorlearn.bomi.metrics import Observed
from motorlearn.bomi.model import Played
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.compiled import kernel
from motorlearn.core.lanes import WIDTH, full, load, store

MEASURES = ("path", "reaching_error", "straightness")
SCORE_NAMES = {
    "path_error": "Path error",
    "crps_path": "CRPS of paths",
    "crps_reaching_error": "CRPS of reaching error",
    "crps_straightness": "CRPS of straightness",
}
_BATCH = 10
"""Neighbouring trials are alike, so standard errors come from batches of this many."""


@dataclass(frozen=True)
class TrialScore:
    """A score before it is averaged: each trial's sum, and how many observations went into it."""

    total: Floats
    count: Floats
    is_root: bool = False

    def over(self, trials: Booleans) -> tuple[float, Floats]:
        """Return the score on some trials, and each batch's share in its sampling error."""
        total, count = self.total[trials], self.count[trials]
        if not count.sum():
            return np.nan, np.array([])
        mean = total.sum() / count.sum()
        starts = np.arange(0, len(total), int(np.clip(len(total) // _BATCH, 1, _BATCH)))
        shares = np.add.reduceat(total - mean * count, starts) / count.sum()
        if self.is_root:
            return float(np.sqrt(mean)), shares / max(2 * np.sqrt(mean), 1e-300)
        return float(mean), shares


def standard_error(shares: Floats) -> float:
    """Return the standard error of a score, or of a difference, from its batches' shares."""
    batches = len(shares)
    return float(np.sqrt(batches / (batches - 1) * (shares @ shares))) if batches > 1 else np.nan


def path_error(observed: Observed, mean_path: Floats) -> TrialScore:
    """Score the root mean square distance between the cursor and a predicted path."""
    squares = ((observed.path - mean_path) ** 2).sum(axis=-1)
    known = np.isfinite(observed.path[..., 0])
    return TrialScore(np.where(known, squares, 0).sum(axis=1), known.sum(axis=1), is_root=True)


def crps(observed: Floats, simulated: Floats, repeats: int = 1) -> tuple[Floats, Floats]:
    """Return each lane's term of the continuous ranked probability score, and the trials' counts.

    The score is mean |X - y| - mean |X - X'| / 2, for the observed y and different runs X and X'.
    It is proper: neither a lucky run nor too little noise improves it. X' is the lane `repeats`
    further on, which is the next run of the same parameters. Terms are (trial, lane), summed over
    a trial's observations; a path's two coordinates count as two.
    """
    rows = np.ascontiguousarray(observed.reshape(len(observed), -1), simulated.dtype)
    terms = np.empty((len(rows), WIDTH), simulated.dtype)
    lanes = np.ascontiguousarray(simulated).reshape(-1)
    _crps(rows, lanes, repeats, np.empty(2 * WIDTH, simulated.dtype), terms)
    return terms, np.isfinite(rows).sum(axis=1)


def scored_measures(observed: Observed, played: Played) -> list[str]:
    """Return the measures that both the recording and the model have."""
    return [
        name
        for name in MEASURES
        if getattr(played, name) is not None and np.isfinite(getattr(observed, name)).any()
    ]


def ensemble_crps(
    observed: Floats, blocks: Sequence[Floats], sound: Sequence[Booleans]
) -> TrialScore:
    """Score blocks of independent runs of one parameter set, leaving out those that diverged."""
    terms, count = zip(*(crps(observed, block) for block in blocks), strict=True)
    pairs = np.concatenate([kept & np.roll(kept, -1) for kept in sound])
    return TrialScore(np.hstack(terms)[:, pairs].mean(axis=1, dtype=float), count[0])


@kernel
def _crps(observed: Floats, lanes: Floats, repeats: int, twice: Floats, terms: Floats) -> None:
    trials, width = observed.shape
    for trial in range(trials):
        total = full(lanes, 0)
        for n in range(width):
            y = observed[trial, n]
            if not np.isnan(y):
                x = load(lanes, (trial * width + n) * WIDTH)
                store(twice, 0, x)
                store(twice, WIDTH, x)
                total += abs(x - y) - 0.5 * abs(x - load(twice, repeats))
        store(terms, trial * WIDTH, total)
