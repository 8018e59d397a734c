"""A run of many trials as under two hundred numbers, for fitting by simulated moments."""

import numpy as np

from motorlearn.bomi.metrics import Observed
from motorlearn.bomi.model import Played
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.compiled import kernel
from motorlearn.core.lanes import WIDTH, load, store

_BLOCK_EDGES = np.array([0, 15, 45, 120, 270, 480]) / 480
"""Blocks of trials as shares of the experiment: short at first, where learning is fast."""
_FEWEST_TRIALS = 5
_MEAN_TIMES, _SPREAD_TIMES = 11, 4
_LAGS = (1, 2, 4)
_RIDGE = 0.01
"""Keeps the regression defined where a block's reaches are all parallel."""
_FLOOR = 1e-3
"""Sizes are summarised by their logarithms, and a resting cursor's can be zero."""


class Summaries:
    """The summaries that one recording supports, so that model and person are treated alike.

    In each block of trials: the mean error along the track, its spread, and the mean size of the
    error across the track, and how moves follow initial errors, at a few times; and the
    mean and spread of reaching error and of straightness. Over all trials: the jitter across the
    track late in the trial, at three lags.
    """

    def __init__(self, observed: Observed, has_paths: bool) -> None:
        schedule, trials, times = observed.schedule, len(observed), len(observed.times)
        edges = np.unique(np.round(_BLOCK_EDGES * trials))
        edges = edges[(np.diff(edges, prepend=-np.inf) >= _FEWEST_TRIALS) & (edges < trials)]
        self._block = np.searchsorted(edges, np.arange(trials), side="right") - 1
        self._members = (self._block == np.arange(len(edges))[:, None]).astype(float)
        self._scalars = {
            name: self._members * np.isfinite(getattr(observed, name))
            for name in ("reaching_error", "straightness")[: 1 + has_paths]
        }
        self._has_paths = has_paths
        track = schedule.direction / np.where(schedule.distance > 0, schedule.distance, 1)[:, None]
        self._tracks = np.nan_to_num(np.hstack([schedule.target, track]))
        self._known = np.isfinite(observed.path[..., 0]) & (schedule.distance > 0)[:, None]
        self._count = self._members @ self._known
        self._mean_times = _evenly(times, _MEAN_TIMES)
        self._spread_times = _evenly(times, _SPREAD_TIMES)

        def as_lanes(values: Floats) -> Floats:
            return np.repeat(np.nan_to_num(values)[..., None], WIDTH, axis=-1).astype(np.float32)

        error, straightness, path = map(
            as_lanes, (observed.reaching_error, observed.straightness, observed.path)
        )
        own = self._all(Played(np.zeros(WIDTH, bool), error, error, straightness, path))[0]
        self._supported = np.isfinite(own)
        self.observed = own[self._supported]

    def __call__(self, played: Played) -> Floats:
        """Return each lane's summaries as a row; NaN for a run that diverged."""
        return np.where(played.diverged[:, None], np.nan, self._all(played)[:, self._supported])

    @np.errstate(all="ignore")
    def _all(self, played: Played) -> Floats:
        parts = []
        for name, weights in self._scalars.items():
            values = np.nan_to_num(getattr(played, name)).astype(float)
            mean, spread = _moments(weights @ values, weights @ values**2, weights.sum(axis=1))
            parts += [_log(mean), _log(spread)]
        if self._has_paths and played.path is not None:
            sums = np.zeros((*self._count.shape, 3, WIDTH), played.path.dtype)
            jitter = np.zeros((len(_LAGS), WIDTH), sums.dtype)
            counts, across = np.zeros(len(_LAGS)), np.empty_like(played.path[0, :, 0])
            _add_up(
                played.path, self._tracks, self._known, self._block, across, sums, jitter, counts
            )
            along, spread = _moments(sums[:, :, 0], sums[:, :, 1], self._count)
            size, _ = _moments(sums[:, :, 2], sums[:, :, 2], self._count)
            parts += [np.arcsinh(along[:, self._mean_times])]
            parts += [_log(values[:, self._spread_times]) for values in (spread, size)]
            parts += [self._response(played.path, time) for time in self._spread_times[1:]]
            parts += [np.log(jitter / counts[:, None] + 0.01 * _FLOOR)]
        return np.concatenate([part.reshape(-1, WIDTH) for part in parts]).T

    def _response(self, path: Floats, time: int) -> Floats:
        """Regress each block's moves on its initial errors: the loop's gain as a 2 x 2 matrix.

        Learning driven by reaching favours some directions and learning driven by noise does not,
        which is most of what tells `gamma` from `sigma_q`.
        """
        weights = (self._members * (self._known[:, 0] & self._known[:, time])).astype(path.dtype)
        error = self._tracks[:, :2, None].astype(path.dtype) - path[:, 0]
        both = np.concatenate([error, path[:, time] - path[:, 0]], axis=1)
        products = (error[:, :, None] * both[:, None]).reshape(len(path), -1)
        sums = (weights @ products).reshape(-1, 2, 4, WIDTH).astype(float)
        ridge = _RIDGE * (sums[:, :1, 0] + sums[:, 1:, 1])
        xx, xy, yy = sums[:, :1, 0] + ridge, sums[:, :1, 1], sums[:, 1:, 1] + ridge
        x, y = sums[:, 0, 2:], sums[:, 1, 2:]
        gain = np.hstack([yy * x - xy * y, xx * y - xy * x]) / (xx * yy - xy**2)
        enough = weights.sum(axis=1)[:, None, None] >= _FEWEST_TRIALS
        return np.where(enough, np.arcsinh(gain), np.nan)


def _evenly(available: int, wanted: int) -> Integers:
    """Pick the middles of `wanted` equal parts."""
    return np.unique((2 * np.arange(wanted) + 1) * available // (2 * wanted))


def _moments(total: Floats, squares: Floats, count: Floats) -> tuple[Floats, Floats]:
    enough = np.where(count >= _FEWEST_TRIALS, count, np.nan)[..., None]
    mean = total / enough
    return mean, np.sqrt(np.maximum(squares / enough - mean**2, 0))


def _log(sizes: Floats) -> Floats:
    return np.asarray(np.log(sizes + _FLOOR))


@kernel
def _add_up(
    path: Floats,
    tracks: Floats,
    known: np.ndarray,
    block: Integers,
    across: Floats,
    sums: Floats,
    jitter: Floats,
    counts: Floats,
) -> None:
    """Sum errors, as shares of the reach, by block and time; and late second differences by lag."""
    trials, times = known.shape
    for trial in range(trials):
        goal_x, goal_y = tracks[trial, 0], tracks[trial, 1]
        track_x, track_y = tracks[trial, 2], tracks[trial, 3]
        for time in range(times):
            if known[trial, time]:
                at = 2 * (trial * times + time) * WIDTH
                x, y = goal_x - load(path, at), goal_y - load(path, at + WIDTH)
                along, aside = track_x * x + track_y * y, track_x * y - track_y * x
                store(across, time * WIDTH, aside)
                to = 3 * (block[trial] * times + time) * WIDTH
                store(sums, to, load(sums, to) + along)
                store(sums, to + WIDTH, load(sums, to + WIDTH) + along * along)
                store(sums, to + 2 * WIDTH, load(sums, to + 2 * WIDTH) + abs(aside))
        for n, lag in enumerate(_LAGS):
            total = load(jitter, n * WIDTH)
            for time in range(max(times // 2, lag), times - lag):
                if known[trial, time - lag] and known[trial, time] and known[trial, time + lag]:
                    sides = load(across, (time - lag) * WIDTH) + load(across, (time + lag) * WIDTH)
                    total += abs(sides - 2 * load(across, time * WIDTH))
                    counts[n] += 1
            store(jitter, n * WIDTH, total)
