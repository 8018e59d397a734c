"""Figure 3's score, and two ways of fitting its baseline: the authors', and on that score."""

from typing import Any

import numpy as np
from scipy.optimize import Bounds, differential_evolution, minimize

from motorlearn.api.verbs import simulate
from motorlearn.bomi.metrics import reaching_error, smoothed
from motorlearn.bomi.models.baselines import exponential
from motorlearn.bomi.models.pierella import Pierella
from motorlearn.bomi.recording import Recording
from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import kernel
from motorlearn.core.seeds import child_seed, stream
from motorlearn.core.space import Space

_TUNING_RUNS = 32


def curve_error(recording: Recording, curves: Floats) -> Floats:
    """Return the distance of smoothed curves (trial, ...) from the person's, over its length."""
    human = smoothed(reaching_error(recording))
    return np.asarray(np.linalg.norm(curves.T - human, axis=-1).T / np.linalg.norm(human))


def authors_fit(recording: Recording, starts: int, seed: int) -> dict[str, float]:
    """Fit the Pierella model as the authors' code does.

    The inverse rate is that of an exponential through the smoothed reaching error. The other two
    make the forward update alone, fed the recorded postures and cursor, learn C fastest. So the
    model's own reaching error, on which it is then scored, plays no part.
    """
    assert recording.joints is not None
    cursor_map, sample = np.array(recording.interface.cursor_map), recording.error_sample
    postures, cursor = recording.joints[sample].astype(float), recording.cursor[sample]
    random = stream(seed, "baseline")

    def noisy_error(rates: Floats) -> float:
        first = 0.01 * random.standard_normal(cursor_map.shape)
        perturbed = postures + rates[1] * random.standard_normal(postures.shape)
        return _summed_error(rates[0], cursor_map, first, perturbed, cursor)

    # Fresh noise in every call keeps a search from ever converging, so each is cut short.
    method: Any = {"method": "Nelder-Mead", "bounds": [(0, 1)] * 2, "options": {"maxfev": 100}}
    searches = [minimize(noisy_error, at, **method) for at in random.uniform(0, 0.1, (starts, 2))]
    forward_rate, exploration = min(searches, key=lambda search: search.fun).x
    return {
        "forward_rate": float(forward_rate),
        "inverse_rate": exponential(smoothed(reaching_error(recording)))[1],
        "exploration": float(exploration),
    }


def tuned_fit(recording: Recording, generations: int, seed: int) -> dict[str, float]:
    """Fit the Pierella model on `curve_error`, with noise that is not used to score it."""
    space, noise = Space.of(Pierella.parameters), child_seed(seed, "tuning")

    def mean_errors(points: Floats, /) -> Any:
        values = space.values(points.T)
        runs = simulate(
            Pierella(), recording.protocol, parameters=values, runs=_TUNING_RUNS, seed=noise
        )
        errors = curve_error(recording, smoothed(runs.reaching_error.to_numpy().T))
        return np.nan_to_num(errors, nan=1e3).mean(axis=0)  # NaN: it diverged.

    best = differential_evolution(
        mean_errors,
        Bounds(np.zeros(len(space.free)), 1),
        maxiter=generations,
        popsize=8,
        rng=stream(seed, "tuning"),
        polish=False,
        updating="deferred",
        vectorized=True,
    )
    return {name: float(value) for name, value in space.values(best.x).items()}


@kernel
def _summed_error(eps: float, c: Floats, h: Floats, q: Floats, p: Floats) -> float:
    """Sum |C - H| over trials, for H += eps (p - H q) q'."""
    total = 0.0
    for trial in range(len(p)):
        miss_x, miss_y = p[trial, 0], p[trial, 1]
        for j in range(c.shape[1]):
            miss_x, miss_y = miss_x - h[0, j] * q[trial, j], miss_y - h[1, j] * q[trial, j]
        xx = xy = yy = 0.0
        for j in range(c.shape[1]):
            h[0, j] += eps * miss_x * q[trial, j]
            h[1, j] += eps * miss_y * q[trial, j]
            x, y = c[0, j] - h[0, j], c[1, j] - h[1, j]
            xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
        total += np.sqrt((xx + yy) / 2 + np.hypot((xx - yy) / 2, xy))
    return total if total < 1e100 else 1e100  # NaN too, where the update is unstable.
