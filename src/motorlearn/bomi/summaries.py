"""A run of many trials as under two hundred numbers, for fitting by simulated moments.

The model has no tractable likelihood, so a fit compares summaries of the person's trials with the
same summaries of simulated runs. The trials are cut into five consecutive epochs, to follow
learning. Errors within a trial are split into the part along the *track*, the line from start to
target, and the part across it. Both are shares of the track's length, so that all reaches pool.

For each epoch:

- the mean and the spread of reaching error, and of straightness;
- at 11 times of the trial, the mean error along the track, which is the movement's time course;
- at 4 times, the spread of that error, and the mean size of the error across the track;
- at the last 3 of those, the gain: the 2 x 2 matrix that turns the first error into the move since.

And over all trials, the jitter across the track late in the trial, at three lags, which shows how
strong the noise is and how fast it fades.

The fit takes summaries to be Gaussian, and smooth in the parameters. So sizes enter as logarithms,
and signed values through arcsinh, which is linear near zero but tames a nearly unstable run.
"""

from typing import NamedTuple

import numpy as np

from motorlearn.bomi.blocks import Played
from motorlearn.bomi.metrics import Observed
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.compiled import inlined, kernel
from motorlearn.core.lanes import WIDTH, Lanes, load, store

_EPOCH_EDGES = np.array([0, 15, 45, 120, 270, 480]) / 480
"""The epochs as shares of the experiment: short at first, where learning is fast. They were chosen
for the 480 trials of Kamboj et al. (2024)."""
_FEWEST_TRIALS = 5
"""A summary of fewer trials than this is left out, as too far from Gaussian."""
# More times would follow the movement more closely, but every summary adds a row to the covariance
# that the fit must estimate from its runs. These counts are a judgement.
_MEAN_TIMES = 11
_SPREAD_TIMES = 4
_JITTER_LAGS = (1, 2, 4)
"""In samples of the path, which are usually 0.1 s apart."""
_RIDGE = 0.01
"""This share of the errors' sum of squares keeps a gain defined where all reaches are parallel."""
_SIZE_FLOOR = 1e-3
"""Added to a size before its logarithm is taken, since a resting cursor's can be zero."""
_JITTER_FLOOR = 0.01 * _SIZE_FLOOR
"""The same for jitter, which is a second difference and so far smaller."""

# The sums that are kept for each epoch and time.
_ALONG, _ALONG_SQUARED, _ACROSS_SIZE = 0, 1, 2
_SUMS = 3


class _Design(NamedTuple):
    """What is the same for every run of one recording's trials.

    Attributes:
        target: Each trial's target, as (trial, axis).
        track: The direction from start to target, over that distance. Its product with an error is
            the error along the track, as a share of the track.
        known: Whether the person's cursor is known, as (trial, time). A run is summarised only
            there, so that gaps and short trials affect both alike.
        epoch: Each trial's epoch, counted from 0.
    """

    target: Floats
    track: Floats
    known: Booleans
    epoch: Integers


class Summaries:
    """Summarises runs in the way that one recording allows. Call it with a block's runs.

    Args:
        observed: The recording.
        has_paths: Whether the model gives paths. If not, only reaching error is summarised.

    Attributes:
        observed: The person's own summaries. Any that their trials are too few for is left out,
            here and for every run.
    """

    def __init__(self, observed: Observed, has_paths: bool) -> None:
        schedule = observed.schedule
        has_track = schedule.distance > 0
        track = schedule.direction / np.where(has_track, schedule.distance, 1)[:, None]
        epoch = _epochs(len(observed))
        self._design = _Design(
            target=np.array(schedule.target, float, order="C"),
            track=np.ascontiguousarray(np.nan_to_num(track), float),
            known=np.isfinite(observed.path[..., 0]) & has_track[:, None],
            epoch=epoch,
        )
        self._has_paths = has_paths
        self._mean_times = _evenly(len(observed.times), _MEAN_TIMES)
        self._spread_times = _evenly(len(observed.times), _SPREAD_TIMES)

        # These are (epoch, trial), with 1 for a trial that counts, so a product with them sums.
        self._in_epoch = (epoch == np.arange(epoch.max() + 1)[:, None]).astype(float)
        measures = ("reaching_error", "straightness") if has_paths else ("reaching_error",)
        self._counted = {
            name: self._in_epoch * np.isfinite(getattr(observed, name)) for name in measures
        }
        self._known_trials = self._in_epoch @ self._design.known  # Their count, as (epoch, time).

        own = self._every_summary(_as_a_block(observed))[0]
        self._supported = np.isfinite(own)
        self.observed = own[self._supported]

    def __call__(self, played: Played) -> Floats:
        """Return the summaries as (lane, summary), with NaN for a run that diverged."""
        summaries = self._every_summary(played)[:, self._supported]
        return np.where(played.diverged[:, None], np.nan, summaries)

    @np.errstate(all="ignore")
    def _every_summary(self, played: Played) -> Floats:
        parts = []
        for name, counted in self._counted.items():
            values = np.nan_to_num(getattr(played, name)).astype(float)
            trials = counted.sum(axis=1)
            mean = _mean(counted @ values, trials)
            parts += [_log(mean), _log(_spread(mean, counted @ values**2, trials))]
        if self._has_paths and played.path is not None:
            parts += self._of_paths(played.path)
        return np.concatenate([part.reshape(-1, WIDTH) for part in parts]).T

    def _of_paths(self, path: Floats) -> list[Floats]:
        """Return the summaries of paths of (trial, time, axis, lane). The lane stays last."""
        trials = self._known_trials
        sums = np.zeros((*trials.shape, _SUMS, WIDTH), path.dtype)
        jitter = np.zeros((len(_JITTER_LAGS), WIDTH), path.dtype)
        jitter_terms = np.zeros(len(_JITTER_LAGS))
        _sum_errors(path, self._design, sums, jitter, jitter_terms)

        along = _mean(sums[:, :, _ALONG], trials)
        spread_along = _spread(along, sums[:, :, _ALONG_SQUARED], trials)
        size_across = _mean(sums[:, :, _ACROSS_SIZE], trials)
        return [
            np.arcsinh(along[:, self._mean_times]),
            _log(spread_along[:, self._spread_times]),
            _log(size_across[:, self._spread_times]),
            *(np.arcsinh(self._gain(path, time)) for time in self._spread_times[1:]),
            np.log(jitter / jitter_terms[:, None] + _JITTER_FLOOR),
        ]

    def _gain(self, path: Floats, time: int) -> Floats:
        """Regress the moves up to one time on the first errors, and return (epoch, 2, 2, lane).

        Learning driven by reaching favours some directions and learning driven by noise does not,
        which is most of what tells HML's `gamma` from its `sigma_q`.
        """
        known = self._design.known
        counted = (self._in_epoch * (known[:, 0] & known[:, time])).astype(path.dtype)
        error = self._design.target[:, :, None].astype(path.dtype) - path[:, 0]
        move = path[:, time] - path[:, 0]

        # One product of matrices sums e e' and e m' over each epoch's trials, side by side.
        products = error[:, :, None] * np.concatenate([error, move], axis=1)[:, None]
        sums = (counted @ products.reshape(len(path), -1)).reshape(-1, 2, 4, WIDTH).astype(float)
        error_error, error_move = np.split(sums, 2, axis=2)

        # Solve (sum e e' + ridge I) gain = sum e m' by Cramer's rule, for all lanes at once.
        xx, xy, yy = error_error[:, :1, 0], error_error[:, :1, 1], error_error[:, 1:, 1]
        ridge = _RIDGE * (xx + yy)
        xx, yy = xx + ridge, yy + ridge
        x_move, y_move = error_move[:, 0], error_move[:, 1]
        rows = [yy * x_move - xy * y_move, xx * y_move - xy * x_move]
        gain = np.stack(rows, axis=1) / (xx * yy - xy**2)[:, None]
        enough = counted.sum(axis=1) >= _FEWEST_TRIALS
        return np.where(enough[:, None, None, None], gain, np.nan)


def _epochs(trials: int) -> Integers:
    """Return each trial's epoch. In a short experiment, epochs that are too short are merged."""
    firsts = np.unique(np.round(_EPOCH_EDGES * trials))
    far_enough = np.diff(firsts, prepend=-np.inf) >= _FEWEST_TRIALS
    firsts = firsts[far_enough & (firsts < trials)]
    return np.searchsorted(firsts, np.arange(trials), side="right") - 1


def _as_a_block(observed: Observed) -> Played:
    """Put the person in every lane, so that the very same code summarises them and the model."""

    def in_every_lane(values: Floats) -> Floats:
        return np.repeat(np.nan_to_num(values)[..., None], WIDTH, axis=-1).astype(np.float32)

    return Played(
        diverged=np.zeros(WIDTH, bool),
        reaching_error=in_every_lane(observed.reaching_error),
        forward_model_error=None,
        straightness=in_every_lane(observed.straightness),
        path=in_every_lane(observed.path),
    )


def _evenly(available: int, wanted: int) -> Integers:
    """Return the indices at the middles of `wanted` equal parts, each once."""
    return np.unique((2 * np.arange(wanted) + 1) * available // (2 * wanted))


def _mean(total: Floats, trials: Floats) -> Floats:
    """Divide each lane's sums by their numbers of trials; NaN where those are too few."""
    return total / np.where(trials >= _FEWEST_TRIALS, trials, np.nan)[..., None]


def _spread(mean: Floats, squares: Floats, trials: Floats) -> Floats:
    """Return standard deviations, from means and sums of squares."""
    return np.sqrt(np.maximum(_mean(squares, trials) - mean**2, 0))


def _log(sizes: Floats) -> Floats:
    return np.asarray(np.log(sizes + _SIZE_FLOOR))


@kernel
def _sum_errors(
    path: Floats, design: _Design, sums: Floats, jitter: Floats, jitter_terms: Floats
) -> None:
    """Add up the errors of 32 runs at once, one in each lane (`core/lanes.py`).

    Args:
        path: The cursor, as (trial, time, axis, lane).
        design: The trials.
        sums: Gains the errors along and across the track, as (epoch, time, kind of sum, lane).
        jitter: Gains |a(t - lag) - 2 a(t) + a(t + lag)| for the error a across the track, over the
            second half of each trial, as (lag, lane). A steady drift adds nothing to it.
        jitter_terms: Gains the number of terms for each lag.
    """
    known = design.known
    trials, times = known.shape
    across_at = np.empty((times, WIDTH), path.dtype)
    for trial in range(trials):
        target_x, target_y = design.target[trial, 0], design.target[trial, 1]
        track_x, track_y = design.track[trial, 0], design.track[trial, 1]
        for time in range(times):
            if known[trial, time]:
                point = 2 * (trial * times + time) * WIDTH
                error_x = target_x - load(path, point)
                error_y = target_y - load(path, point + WIDTH)
                along = track_x * error_x + track_y * error_y
                across = track_x * error_y - track_y * error_x
                store(across_at, time * WIDTH, across)
                row = _SUMS * (design.epoch[trial] * times + time)
                _add(sums, row + _ALONG, along)
                _add(sums, row + _ALONG_SQUARED, along * along)
                _add(sums, row + _ACROSS_SIZE, abs(across))
        for n, lag in enumerate(_JITTER_LAGS):
            total = load(jitter, n * WIDTH)
            for time in range(max(times // 2, lag), times - lag):
                if known[trial, time - lag] and known[trial, time] and known[trial, time + lag]:
                    before = load(across_at, (time - lag) * WIDTH)
                    after = load(across_at, (time + lag) * WIDTH)
                    total += abs(before + after - 2 * load(across_at, time * WIDTH))
                    jitter_terms[n] += 1
            store(jitter, n * WIDTH, total)


@inlined
def _add(array: Floats, row: int, values: Lanes) -> None:
    store(array, row * WIDTH, load(array, row * WIDTH) + values)
