"""How well runs of a model predict a recording. Lower is better throughout."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from motorlearn.bomi.blocks import Played
from motorlearn.bomi.metrics import Observed
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.compiled import kernel
from motorlearn.core.lanes import WIDTH, full, load, store

MEASURES = ("path", "reaching_error", "straightness")
"""What can be scored. Each is an attribute of both `Observed` and `Played`."""
SCORE_NAMES = {
    "path_error": "Path error",
    "crps_path": "CRPS of paths",
    "crps_reaching_error": "CRPS of reaching error",
    "crps_straightness": "CRPS of straightness",
}

# Neighbouring trials are alike, so a standard error comes from batches of them. Longer batches are
# more nearly independent, but there must be enough to show their spread.
_LONGEST_BATCH = 10
_FEWEST_BATCHES = 10
_TINY = 1e-300


class Score(NamedTuple):
    """A score on some trials.

    Attributes:
        value: The score, or NaN if those trials have nothing to score.
        shares: What each batch of trials adds to its sampling error. They sum to zero. Two scores'
            shares can be subtracted, to give those of their paired difference.
    """

    value: float
    shares: Floats


@dataclass(frozen=True)
class TrialScore:
    """A score before it is averaged over trials.

    Attributes:
        total: Each trial's sum over its observations.
        count: How many observations each trial has.
        is_root: Whether the score is the root of the mean, and not the mean.
    """

    total: Floats
    count: Floats | Integers
    is_root: bool = False

    def over(self, trials: Booleans) -> Score:
        """Return the score on the marked trials."""
        total = self.total[trials]
        count = self.count[trials]
        if not count.sum():
            return Score(np.nan, np.array([]))
        mean = total.sum() / count.sum()
        batch = int(np.clip(len(total) // _FEWEST_BATCHES, 1, _LONGEST_BATCH))
        batch_starts = np.arange(0, len(total), batch)
        shares = np.add.reduceat(total - mean * count, batch_starts) / count.sum()
        if self.is_root:  # The delta method: the slope of sqrt(x) is 1 / (2 sqrt(x)).
            return Score(float(np.sqrt(mean)), shares / max(2 * np.sqrt(mean), _TINY))
        return Score(float(mean), shares)


Scoreboard: TypeAlias = dict[str, dict[str, TrialScore]]
"""One participant's scores, by contender and then by the name of the score."""


def standard_error(shares: Floats) -> float:
    """Return the standard error of a score, or of a difference, from its batches' shares."""
    batches = len(shares)
    if batches < 2:
        return np.nan
    return float(np.sqrt(batches / (batches - 1) * (shares @ shares)))


def path_error(observed: Observed, mean_path: Floats) -> TrialScore:
    """Score the root mean square distance from the cursor to a path of (trial, time, axis)."""
    squares = ((observed.path - mean_path) ** 2).sum(axis=-1)
    known = np.isfinite(observed.path[..., 0])
    return TrialScore(np.where(known, squares, 0).sum(axis=1), known.sum(axis=1), is_root=True)


def crps(observed: Floats, simulated: Floats, repeats: int = 1) -> tuple[Floats, Integers]:
    """Return each lane's term of the continuous ranked probability score.

    The score is mean |X - y| - mean |X - X'| / 2, for the observed y and different runs X and X'
    (Gneiting and Raftery 2007). It is proper: neither a lucky run nor too little noise improves it.
    Each run is paired with the next alone, which is unbiased and costs far less than all pairs.

    Args:
        observed: An array of (trial, ...), with NaN where nothing was seen.
        simulated: An array of (trial, ..., lane).
        repeats: How many lanes further on the next run of the same parameters is.

    Returns:
        The terms as (trial, lane), summed over each trial's observations, and how many of those
        each trial has. A path's two coordinates count as two.
    """
    by_trial = np.ascontiguousarray(observed.reshape(len(observed), -1), simulated.dtype)
    terms = np.empty((len(by_trial), WIDTH), simulated.dtype)
    _sum_crps_terms(by_trial, np.ascontiguousarray(simulated).reshape(-1), repeats, terms)
    return terms, np.isfinite(by_trial).sum(axis=1)


def members_crps(observed: Floats, members: Floats) -> Floats:
    """Return each observation's CRPS, for members on a further last axis. A NaN is no member.

    |X - X'| is averaged over all distinct pairs. In sorted order, member i of m is the larger of
    i pairs and the smaller of m - 1 - i, so that takes only a sort. With under two it is NaN.
    """
    ordered = np.sort(members, axis=-1)  # NaN comes last.
    count = np.isfinite(ordered).sum(axis=-1)
    misses = np.nansum(np.abs(ordered - observed[..., None].astype(members.dtype)), axis=-1)
    np.nan_to_num(ordered, copy=False)
    ranks = np.arange(members.shape[-1], dtype=members.dtype)
    gaps = 2 * (ordered @ ranks) - (count - 1) * ordered.sum(axis=-1)
    count = np.where(count > 1, count, np.nan)
    return np.asarray(misses / count - gaps / (count * (count - 1)))


def scored_measures(observed: Observed, played: Played) -> list[str]:
    """Return the measures that both the recording and the model have."""
    return [
        name
        for name in MEASURES
        if getattr(played, name) is not None and np.isfinite(getattr(observed, name)).any()
    ]


def ensemble_crps(observed: Observed, blocks: Sequence[Played], measure: str) -> TrialScore:
    """Score one measure of independent runs of one parameter set, without those that diverged."""
    terms = []
    usable = []
    for block in blocks:
        of_block, counts = crps(getattr(observed, measure), getattr(block, measure))
        terms.append(of_block)
        usable.append(
            ~block.diverged & ~np.roll(block.diverged, -1)
        )  # A term has the next run too.
    mean_terms = np.hstack(terms)[:, np.concatenate(usable)].mean(axis=1, dtype=float)
    return TrialScore(mean_terms, counts)


@kernel
def _sum_crps_terms(observed: Floats, simulated: Floats, repeats: int, terms: Floats) -> None:
    """Fill `terms` for 32 runs at once. `simulated` is (trial, observation, lane), flattened."""
    trials, observations = observed.shape
    # With the lanes stored twice in a row, a load from `repeats` on gives them rotated by that.
    twice = np.empty(2 * WIDTH, simulated.dtype)
    for trial in range(trials):
        total = full(simulated, 0)
        for n in range(observations):
            y = observed[trial, n]
            if not np.isnan(y):
                x = load(simulated, (trial * observations + n) * WIDTH)
                store(twice, 0, x)
                store(twice, WIDTH, x)
                next_x = load(twice, repeats)
                total += abs(x - y) - 0.5 * abs(x - next_x)
        store(terms, trial * WIDTH, total)
