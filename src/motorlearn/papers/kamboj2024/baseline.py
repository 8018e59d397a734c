"""Figure 3's score, and two ways of fitting its baseline: the authors', and on that score.

The baseline is the model of Pierella et al., which learns once a trial.
"""

import numpy as np
from scipy.optimize import Bounds, differential_evolution, minimize

import motorlearn as ml
from motorlearn.bomi.baselines.curves import exponential
from motorlearn.bomi.metrics import reaching_error, smoothed
from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import kernel
from motorlearn.core.seeds import child_seed, stream
from motorlearn.core.space import Space

# From the authors' code: the size of the first forward model's random entries, and the largest
# value of either parameter at which a search starts.
_FIRST_MODEL_SD = 0.01
_LARGEST_START = 0.1
# Fresh noise in every evaluation keeps a search from ever converging, so we cut each one short.
_EVALUATIONS_A_SEARCH = 100

# Our own search. Its runs a candidate, and candidates a parameter, trade precision for time.
_TUNING_RUNS = 32
_CANDIDATES_A_PARAMETER = 8

# What stands for divergence in each search: finite, and far above any real value of its objective.
_DIVERGED_CURVE_ERROR = 1e3
_DIVERGED_MAP_ERROR = 1e100


def curve_error(recording: ml.Recording, curves: Floats) -> Floats:
    """Return Figure 3's score, |model - person| / |person|, on smoothed curves of reaching error.

    Args:
        recording: The person.
        curves: The model's smoothed curves, as (window, ...).

    Returns:
        One score a curve, in the shape of the other dimensions.
    """
    person = smoothed(reaching_error(recording))
    distances = np.linalg.norm(curves.T - person, axis=-1).T
    return np.asarray(distances / np.linalg.norm(person))


def authors_fit(recording: ml.Recording, starts: int, seed: int) -> dict[str, float]:
    """Fit the Pierella model as the authors' code does, taking the best of several searches.

    The inverse rate is that of an exponential through the smoothed reaching error. The other two
    make the forward update alone, fed the recorded postures and cursor, learn C fastest. So the
    model's own reaching error, on which it is then scored, plays no part.
    """
    assert recording.joints is not None  # `identify` has checked.
    cursor_map = np.array(recording.interface.cursor_map)
    postures = recording.joints[recording.error_sample].astype(float)
    cursor = recording.cursor[recording.error_sample]
    random = stream(seed, "baseline")

    def noisy_map_error(point: Floats) -> float:
        forward_rate, exploration = point
        first_model = _FIRST_MODEL_SD * random.standard_normal(cursor_map.shape)
        explored = postures + exploration * random.standard_normal(postures.shape)
        return _summed_map_error(forward_rate, cursor_map, first_model, explored, cursor)

    searches = [
        minimize(
            noisy_map_error,
            start,
            method="Nelder-Mead",
            bounds=[(0, 1), (0, 1)],
            options={"maxfev": _EVALUATIONS_A_SEARCH},
        )
        for start in random.uniform(0, _LARGEST_START, (starts, 2))
    ]
    forward_rate, exploration = min(searches, key=lambda search: search.fun).x
    _, inverse_rate, _ = exponential(smoothed(reaching_error(recording)))
    return {
        "forward_rate": float(forward_rate),
        "inverse_rate": inverse_rate,
        "exploration": float(exploration),
    }


def tuned_fit(recording: ml.Recording, generations: int, seed: int) -> dict[str, float]:
    """Fit the Pierella model on `curve_error` itself, by differential evolution.

    Every candidate meets the same noise, which is not the noise that the result is scored with.
    """
    space = Space.of(ml.Pierella.parameters)
    noise_seed = child_seed(seed, "tuning")

    def mean_errors(points: Floats, /) -> Floats:
        """Score a whole generation, which comes as (parameter, candidate) in the unit cube."""
        runs = ml.simulate(
            ml.Pierella(),
            recording.protocol,
            parameters=space.values(points.T),
            runs=_TUNING_RUNS,
            seed=noise_seed,
        )
        curves = runs.arrays["reaching_error"].transpose("trial", "run", "parameter_set")
        errors = curve_error(recording, smoothed(curves.to_numpy()))
        return np.asarray(np.nan_to_num(errors, nan=_DIVERGED_CURVE_ERROR).mean(axis=0))

    best = differential_evolution(
        mean_errors,  # type: ignore[arg-type]  # SciPy's stubs leave out `vectorized` functions.
        Bounds(np.zeros(len(space.free)), 1),
        maxiter=generations,
        popsize=_CANDIDATES_A_PARAMETER,
        rng=stream(seed, "tuning"),
        polish=False,
        updating="deferred",
        vectorized=True,
    )
    return {name: float(value) for name, value in space.values(best.x).items()}


@kernel
def _summed_map_error(eps: float, c: Floats, h: Floats, q: Floats, p: Floats) -> float:
    """Run the forward update H += eps (p - H q) q', and sum the spectral norm |C - H| over trials.

    Args:
        eps: The forward learning rate.
        c: The true map, as (2, joint).
        h: The first forward model, which is overwritten.
        q: Each trial's posture.
        p: Each trial's cursor position.
    """
    total = 0.0
    for trial in range(len(p)):
        miss_x, miss_y = p[trial, 0], p[trial, 1]
        for j in range(c.shape[1]):
            miss_x -= h[0, j] * q[trial, j]
            miss_y -= h[1, j] * q[trial, j]
        # The norm is the root of the larger eigenvalue of (C - H)(C - H)', which is 2 x 2.
        xx = xy = yy = 0.0
        for j in range(c.shape[1]):
            h[0, j] += eps * miss_x * q[trial, j]
            h[1, j] += eps * miss_y * q[trial, j]
            x = c[0, j] - h[0, j]
            y = c[1, j] - h[1, j]
            xx += x * x
            xy += x * y
            yy += y * y
        total += np.sqrt((xx + yy) / 2 + np.hypot((xx - yy) / 2, xy))
    return total if total < _DIVERGED_MAP_ERROR else _DIVERGED_MAP_ERROR  # NaN fails too.
