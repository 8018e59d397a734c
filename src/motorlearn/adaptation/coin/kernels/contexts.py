"""A trial's work on contexts and their states, for one group of particles.

The symbols are the paper's. Context j has a state x that moves as x' = a x + d + N(0, q), and is
felt as y = x + b + N(0, r).
"""

from motorlearn.adaptation.coin.kernels.layout import (
    BLOCK,
    CREATED,
    CUE_COUNTS,
    CUE_FREQUENCY,
    DRIFT,
    FREQUENCY,
    IS_LIVE,
    LATEST,
    LOG_WEIGHT,
    MEAN,
    OUTPUT,
    PROBABILITY,
    RETENTION,
    ROW,
    SHIFT,
    SHIFT_SUM_1,
    SHIFT_SUM_Y,
    STATE,
    SUM_1,
    SUM_X,
    SUM_XX,
    SUM_XZ,
    SUM_Z,
    TRANSITIONS,
    VARIANCE,
    VISITS,
    WEIGHT,
    Learner,
    Trial,
)
from motorlearn.adaptation.coin.kernels.noise import (
    FOR_CONTEXT,
    FOR_DRIFT,
    FOR_EARLIER,
    FOR_PRESENT,
    FOR_RETENTION,
    FOR_SHIFT,
    NORMAL,
    UNIFORM,
    place,
    retention,
)
from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined
from motorlearn.core.lane_functions import exp, log, total
from motorlearn.core.lanes import Lanes, full, load, maximum, sqrt, store, where

IMPOSSIBLE = -1e30
"""Stands for the logarithm of zero."""
_SMALLEST_WEIGHT = 1e-36


@inlined
def draw_dynamics(particles: Floats, noise: Floats, group: int, p: Learner, trial: Trial) -> None:
    """Draw each candidate's retention, drift and shift, given its sums. A new one's are all 0."""
    for j in range(trial.candidates):
        at = group + j * BLOCK
        key = trial.key + at
        # A Bayesian regression of each state on the one before, with precisions in units of 1/q.
        sum_x = load(particles, at + SUM_X)
        sum_z = load(particles, at + SUM_Z)
        for_d = 1.0 / (p.q / p.var_d + load(particles, at + SUM_1))
        spread_of_x = maximum(load(particles, at + SUM_XX) - sum_x * sum_x * for_d, 0.0)
        for_a = 1.0 / (p.q / p.var_a + spread_of_x)
        mean_a = p.mu_a + (load(particles, at + SUM_XZ) - sum_x * sum_z * for_d) * for_a
        a = retention(noise, key + FOR_RETENTION, mean_a, sqrt(p.q * for_a))
        d = (sum_z - sum_x * (a - p.mu_a)) * for_d
        d += sqrt(p.q * for_d) * load(noise, NORMAL + place(key + FOR_DRIFT))
        store(particles, at + RETENTION, a)
        store(particles, at + DRIFT, d)
        if p.var_b > 0:
            for_b = 1.0 / (p.r / p.var_b + load(particles, at + SHIFT_SUM_1))
            b = load(particles, at + SHIFT_SUM_Y) * for_b
            b += sqrt(p.r * for_b) * load(noise, NORMAL + place(key + FOR_SHIFT))
            store(particles, at + SHIFT, b)


@inlined
def weigh_candidates(particles: Floats, group: int, p: Learner, trial: Trial) -> Lanes:
    """Give each candidate its chance of coming next and emitting the cue. Return their sum."""
    created = load(particles, group + CREATED)
    latest = load(particles, group + LATEST)
    all_transitions = full(particles, 0.0)
    for j in range(trial.candidates):
        at = group + j * BLOCK
        w = p.alpha * load(particles, at + FREQUENCY)
        w = where(latest == j, w + p.kappa, w)
        for i in range(trial.candidates):
            w += where(latest == i, load(particles, group + i * BLOCK + TRANSITIONS + j * ROW), 0.0)
        w = where(created >= j, w, 0.0)
        all_transitions += w
        store(particles, at + WEIGHT, w)
    all_weights = full(particles, 0.0)
    for j in range(trial.candidates):
        at = group + j * BLOCK
        w = load(particles, at + WEIGHT) / all_transitions
        if trial.cue >= 0:
            expected = p.alpha_e * load(particles, group + CUE_FREQUENCY + trial.cue * ROW)
            counted = load(particles, at + CUE_COUNTS + trial.cue * ROW)
            w *= (expected + counted) / (p.alpha_e + load(particles, at + VISITS))
            w = where(created >= j, maximum(w, _SMALLEST_WEIGHT), 0.0)
        all_weights += w
        store(particles, at + WEIGHT, w)
    return all_weights


@inlined
def _predicted(particles: Floats, at: int, existed: Lanes, q: float) -> tuple[Lanes, Lanes]:
    """Return the mean and variance of a state on this trial. A new context's are stationary."""
    a = load(particles, at + RETENTION)
    d = load(particles, at + DRIFT)
    mean = where(existed, a * load(particles, at + MEAN) + d, d / (1.0 - a))
    variance = a * a * load(particles, at + VARIANCE) + q
    return mean, where(existed, variance, q / ((1.0 - a) * (1.0 + a)))


@inlined
def act_and_observe(
    particles: Floats, group: int, p: Learner, trial: Trial, all_weights: Lanes, record: Floats
) -> None:
    """Add these particles' predictions to the record, and weigh them by any feedback."""
    created = load(particles, group + CREATED)
    is_live = load(particles, group + IS_LIVE)
    share = is_live / all_weights
    state = shift = full(particles, 0.0)
    largest = full(particles, IMPOSSIBLE if trial.has_feedback else 0.0)
    for j in range(trial.candidates):
        at = group + j * BLOCK
        w = load(particles, at + WEIGHT)
        b = load(particles, at + SHIFT)
        mean, variance = _predicted(particles, at, created > j, p.q)
        probability = w * share
        record[PROBABILITY + j] += total(probability)
        state += probability * mean
        shift += probability * b
        if trial.has_feedback:  # In logarithms, since errors of 25 SDs are routine.
            inverse_sd = 1.0 / sqrt(variance + p.r)
            error = (trial.y - b - mean) * inverse_sd
            log_w = log(maximum(w * inverse_sd, _SMALLEST_WEIGHT)) - 0.5 * error * error
            log_w = where(created >= j, log_w, IMPOSSIBLE)
            largest = maximum(largest, log_w)
            store(particles, at + WEIGHT, log_w)
    record[STATE] += total(state)
    record[OUTPUT] += total(state + shift)

    if trial.has_feedback:
        all_weights = full(particles, 0.0)
        for j in range(trial.candidates):
            w = exp(load(particles, group + j * BLOCK + WEIGHT) - largest)
            all_weights += w
            store(particles, group + j * BLOCK + WEIGHT, w)
    log_weight = where(is_live > 0.0, largest + log(all_weights), IMPOSSIBLE)
    store(particles, group + LOG_WEIGHT, log_weight)


@inlined
def _add(particles: Floats, at: int, mask: Lanes, value: Lanes) -> None:
    store(particles, at, load(particles, at) + where(mask, value, 0.0))


@inlined
def draw_context(particles: Floats, noise: Floats, group: int, trial: Trial) -> Lanes:
    """Draw the context that is in force, count the transition and the cue, and return it."""
    remaining = full(particles, 0.0)
    for j in range(trial.candidates):
        remaining += load(particles, group + j * BLOCK + WEIGHT)
    remaining *= load(noise, UNIFORM + place(trial.key + group + FOR_CONTEXT))
    chosen = full(particles, 0.0)
    for j in range(trial.candidates - 1):
        remaining -= load(particles, group + j * BLOCK + WEIGHT)
        chosen = where(remaining > 0.0, chosen + 1.0, chosen)
    chosen *= load(particles, group + IS_LIVE)

    latest = load(particles, group + LATEST)
    one = full(particles, 1.0)
    for j in range(trial.candidates):
        is_chosen = chosen == j
        for i in range(trial.candidates):
            at = group + i * BLOCK + TRANSITIONS + j * ROW
            _add(particles, at, is_chosen & (latest == i), one)
        if trial.cue >= 0:
            _add(particles, group + j * BLOCK + VISITS, is_chosen, one)
            _add(particles, group + j * BLOCK + CUE_COUNTS + trial.cue * ROW, is_chosen, one)
    store(particles, group + LATEST, chosen)
    return chosen


@inlined
def update_states(
    particles: Floats, noise: Floats, group: int, p: Learner, trial: Trial, chosen: Lanes
) -> None:
    """Take a Kalman step in every context, and add a draw of its last two states to its sums."""
    created = load(particles, group + CREATED)
    one = full(particles, 1.0)
    for j in range(trial.candidates):
        at = group + j * BLOCK
        existed = created > j
        informed = chosen == (j if trial.has_feedback else -1)
        mean, variance = _predicted(particles, at, existed, p.q)
        felt = trial.y - load(particles, at + SHIFT)
        g = where(informed, 1.0 / (variance + p.r), 0.0)
        surprise = g * (felt - mean)
        new_mean = mean + variance * surprise
        new_variance = where(informed, variance * p.r * g, variance)

        # The state before, x, is smoothed by this trial's feedback. The present one, z, follows.
        a = load(particles, at + RETENTION)
        v = load(particles, at + VARIANCE)
        x = load(particles, at + MEAN) + a * v * surprise
        sd_of_x = sqrt(maximum(v - a * a * v * v * g, 0.0))
        x += sd_of_x * load(noise, NORMAL + place(trial.key + at + FOR_EARLIER))
        f = a * x + load(particles, at + DRIFT)
        gain = where(informed, one * (p.q / (p.q + p.r)), 0.0)
        sd_of_z = sqrt(where(existed, p.q * (1.0 - gain), new_variance))
        z = where(existed, f + gain * (felt - f), new_mean)
        z += sd_of_z * load(noise, NORMAL + place(trial.key + at + FOR_PRESENT))

        _add(particles, at + SUM_1, existed, one)
        _add(particles, at + SUM_X, existed, x)
        _add(particles, at + SUM_XX, existed, x * x)
        _add(particles, at + SUM_Z, existed, z - p.mu_a * x)
        _add(particles, at + SUM_XZ, existed, x * (z - p.mu_a * x))
        if p.var_b > 0:
            _add(particles, at + SHIFT_SUM_1, informed, one)
            _add(particles, at + SHIFT_SUM_Y, informed, trial.y - z)
        store(particles, at + MEAN, new_mean)
        store(particles, at + VARIANCE, new_variance)
    store(particles, group + CREATED, maximum(created, chosen + 1.0))
