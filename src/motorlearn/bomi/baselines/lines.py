"""Mean paths that are drawn, not learned: a minimum-jerk line, and one that bows and quickens."""

from itertools import product

import numpy as np
from scipy.optimize import least_squares, minimize

from motorlearn.bomi.metrics import Observed
from motorlearn.core.arrays import Booleans, Floats, Integers

# The timing can have several minima, so its search starts from the best point of a coarse grid.
_ONSET_GRID = np.arange(-5, 10) / 10
_DURATION_GRID = (0.1, 0.3, 1, 2)
"""Both are shares of the last time that is scored."""
_SHORTEST_DURATION = 1e-9
_MOST_FITTED_TRIALS = 500
"""The bowed line has eight parameters, so a longer recording is thinned evenly to this."""
_TOLERANCE = 1e-4


def minimum_jerk(observed: Observed, fitted: Booleans) -> Floats:
    """Return the straight, minimum-jerk paths whose one onset and duration fit best.

    At a share t of its duration, such a movement has gone 10 t^3 - 15 t^4 + 6 t^5 of the way (Flash
    and Hogan 1985, Journal of Neuroscience 5:1688). The paths are (trial, time, axis).
    """
    schedule = observed.schedule
    share = _share_of_the_way(observed.times, _best_timing(observed, fitted))
    reach = schedule.target - schedule.start
    return np.asarray(schedule.start[:, None] + share[:, None] * reach[:, None])


def bowed_line(observed: Observed, fitted: Booleans, centre: tuple[float, float]) -> Floats:
    """Return the least-squares paths that bow towards the centre, and quicken with practice.

    On trial n, from the first position x0 to the target g, with d the unit vector from the nominal
    start to g, and v the vector from the middle of that line to the centre:

        p   = exp(-n / N)                                   how new the task still is
        tau = max(time - t0 - a p, 0) / (T exp(b p))        the movement's own clock
        f   = 1 - exp(-(3 tau)^k)                           the share of the way
        x   = x0 + f (g - x0) + 4 f (1 - f) (b1 v + b2 (v . d) d)
    """
    schedule = observed.schedule
    times = observed.times
    first = observed.first_position
    direction = np.nan_to_num(schedule.direction)
    inwards = centre - (schedule.start + schedule.target) / 2
    inwards_along = direction * (inwards * direction).sum(axis=1, keepdims=True)

    def paths(values: Floats, trials: Integers) -> Floats:
        t0, a, log_t, b, log_n, log_k, b1, b2 = values
        p = np.exp(-trials / np.exp(log_n))[:, None]
        tau = np.maximum(times - t0 - a * p, 0) / np.exp(log_t + b * p)
        f = -np.expm1(-((3 * tau) ** np.exp(log_k)))
        way = (schedule.target - first)[trials].T[..., None]
        bow = (b1 * inwards + b2 * inwards_along)[trials].T[..., None]
        by_axis = first[trials].T[..., None] + f * way + 4 * f * (1 - f) * bow
        return np.asarray(np.moveaxis(by_axis, 0, -1))

    count = int(fitted.sum())
    used = np.flatnonzero(fitted)[:: -(-count // _MOST_FITTED_TRIALS)]
    known = np.isfinite(observed.path[used])
    seen = observed.path[used][known]
    onset, duration = _best_timing(observed, fitted)
    log_duration = np.log(max(abs(duration), 0.1))
    guess = np.array([onset, 0, log_duration, 0, np.log(count / 3), 0.5, 0, 0])
    # The bounds are wide, and only keep the exponentials finite where the data say nothing.
    room = np.array([np.inf, np.inf, 5, 5, 5, 2, np.inf, np.inf])

    def misses(values: Floats) -> Floats:
        return np.asarray(paths(values, used)[known] - seen, float)

    best = least_squares(misses, guess, bounds=(guess - room, guess + room), ftol=_TOLERANCE)
    return paths(best.x, np.arange(len(observed)))


def _share_of_the_way(times: Floats, timing: Floats) -> Floats:
    onset, duration = timing
    t = np.clip((times - onset) / max(abs(duration), _SHORTEST_DURATION), 0, 1)
    return np.asarray(10 * t**3 - 15 * t**4 + 6 * t**5)


def _best_timing(observed: Observed, fitted: Booleans) -> Floats:
    """Return the onset and the duration of the minimum-jerk line that fits best."""
    schedule = observed.schedule
    times = observed.times
    reach = schedule.target - schedule.start
    # The squared error of going a share s of the way is s^2 |reach|^2 - 2 s reach . moved, plus a
    # constant. So the trials need to be summed only once for each time.
    along = np.einsum("ntk,nk->nt", observed.path - schedule.start[:, None], reach)
    known = np.isfinite(along) & fitted[:, None]
    linear = np.where(known, along, 0).sum(axis=0)
    quadratic = schedule.distance**2 @ known

    def loss(timing: Floats) -> float:
        share = _share_of_the_way(times, timing)
        return float(quadratic @ share**2 - 2 * linear @ share)

    grid = [np.array(timing) * times[-1] for timing in product(_ONSET_GRID, _DURATION_GRID)]
    return np.asarray(minimize(loss, min(grid, key=loss), method="Nelder-Mead").x)
