"""The pooled fit of Ruttle et al. (2021) against NumPyro's NUTS on the same posterior.

It compares the two samplers' effective samples a core-second, and their draws. The model below is
written without motorlearn. This benchmark alone needs NumPyro: `pip install numpyro`.

Usage: python -m benchmarks.adaptation_nuts [DRAWS]
"""

import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
from arviz_stats.base.array import array_stats
from numpyro.infer import NUTS, init_to_value
from scipy.special import logit

from benchmarks.adaptation_chains import QUANTILES, RUTTLE, pooled_draws, summarised
from benchmarks.adaptation_reference import NAMES
from benchmarks.measure import show

numpyro.enable_x64()

# Arrays over the parameters are in the order of `NAMES`.
NOISE_FLOOR = 0.003
NOISE_RATIOS = np.array([100, 30]) / NOISE_FLOOR
NOISE_DEFAULTS = np.log(np.array([3, 0.5]) / NOISE_FLOOR) / np.log(NOISE_RATIOS)
DEFAULTS = logit([0.99, 0.6 / 0.99, 0.02 / 0.2, 0.2, 0.5, *NOISE_DEFAULTS])
SPREAD_MEDIANS = np.array([0.6, 0.6, 0.6, 0.6, 0.2, 0.2, 0.2])
NON_CENTRED = np.array([1.0, 0, 0, 0, 1, 0, 0])
"""NUTS does best if people are non-centred where their own data say little."""
WARM_UP = 300
SEEDS = range(8)


def values(unbounded):
    """Return the seven parameters, from an array whose last dimension is their logits."""
    c = jnp.moveaxis(jax.nn.sigmoid(unbounded), -1, 0)
    noises = [NOISE_FLOOR * ratio**place for ratio, place in zip(NOISE_RATIOS, c[5:], strict=True)]
    return c[0], c[0] * c[1], c[2] * c[3], c[3], 60 * c[4] - 30, *noises


def log_likelihood(unbounded, responses, perturbation):
    """Filter everyone at once. Responses are (trial, person); a NaN perturbation is a clamp."""
    a_slow, a_fast, b_slow, b_fast, bias, motor_noise, state_noise = values(unbounded)
    r, q = motor_noise**2, state_noise**2

    def step(carried, trial):
        slow, fast, p_slow, p_both, p_fast, total = carried
        y, seen, rotation, normal = trial
        mean = slow + fast + bias
        h_slow, h_fast = p_slow + p_both, p_both + p_fast
        variance = h_slow + h_fast + r
        precision = seen / variance
        residual = seen * (y - mean)
        total -= 0.5 * (residual**2 * precision + seen * jnp.log(2 * jnp.pi * variance))
        k_slow, k_fast = h_slow * precision, h_fast * precision
        p_slow -= k_slow * h_slow
        p_both -= k_slow * h_fast
        p_fast -= k_fast * h_fast
        error = normal * (rotation - mean - residual)
        slow = a_slow * (slow + k_slow * residual) + b_slow * error
        fast = a_fast * (fast + k_fast * residual) + b_fast * error
        # A missing response still taught, so the states share its uncertainty.
        unknown = normal * (1 - seen)
        s, f = unknown * a_slow * h_slow, unknown * a_fast * h_fast
        v = unknown * variance
        p_slow = a_slow**2 * p_slow - 2 * b_slow * s + b_slow**2 * v + q
        p_both = a_slow * a_fast * p_both - b_fast * s - b_slow * f + b_slow * b_fast * v
        p_fast = a_fast**2 * p_fast - 2 * b_fast * f + b_fast**2 * v + q
        return (slow, fast, p_slow, p_both, p_fast, total), None

    trials = (
        np.nan_to_num(responses),
        1.0 * np.isfinite(responses),
        np.nan_to_num(perturbation),
        1.0 * np.isfinite(perturbation),
    )
    (*_, total), _ = jax.lax.scan(step, (jnp.zeros_like(bias),) * 6, trials)
    return total.sum()


def nuts(draws):
    """Return one chain's groups and spreads as (chain, draw, parameter), and its core-seconds.

    Those are of the kept draws alone, so NUTS pays for neither its warm-up nor any compiling.
    """
    wide = pd.read_csv(RUTTLE)
    perturbation = -wide.pop("distortion").to_numpy()
    responses = wide.to_numpy()
    people = responses.shape[1]

    def model():
        mean = numpyro.sample("mean", dist.Normal(DEFAULTS, 2.5))
        spread = numpyro.sample("spread", dist.LogNormal(np.log(SPREAD_MEDIANS), 0.75))
        prior = dist.Normal((1 - NON_CENTRED) * mean, spread ** (1 - NON_CENTRED))
        raw = numpyro.sample("raw", prior.expand((people, len(NAMES))))
        unbounded = NON_CENTRED * mean + spread**NON_CENTRED * raw
        numpyro.factor("trials", log_likelihood(unbounded, responses, perturbation))

    raw = np.tile((1 - NON_CENTRED) * DEFAULTS, (people, 1))
    start = init_to_value(values={"mean": DEFAULTS, "spread": SPREAD_MEDIANS, "raw": raw})
    kernel = NUTS(model, init_strategy=start)
    state = kernel.init(jax.random.key(0), WARM_UP, model_args=(), model_kwargs={})
    step = jax.jit(lambda state: kernel.sample(state, (), {}))
    for _ in range(WARM_UP):
        state = jax.block_until_ready(step(state))
    begun = time.process_time()
    states = [state := jax.block_until_ready(step(state)) for _ in range(draws)]
    seconds = time.process_time() - begun
    show("NUTS, divergent transitions", f"{sum(int(s.diverging) for s in states)} of {draws}")
    groups = np.transpose(values(np.array([s.z["mean"] for s in states])))
    spreads = np.exp([s.z["spread"] for s in states])  # NUTS moves on their logarithms.
    return groups[None], spreads[None], seconds


def least_ess(draws):
    """Return the least bulk or tail ESS of any parameter's draws (chain, draw, parameter)."""
    draws = np.moveaxis(draws, -1, 0)
    bulk = array_stats.ess(draws, method="bulk")
    return min(bulk.min(), array_stats.ess(draws, method="tail", prob=0.05).min())


def main(draws):
    *theirs, their_seconds = nuts(draws)
    pooled_draws(seed=0)  # To compile.
    runs = []
    seconds = []
    for seed in SEEDS:
        begun = time.process_time()
        runs.append(pooled_draws(seed))
        seconds.append(time.process_time() - begun)
    show("NUTS, after its warm-up", f"{their_seconds:.0f} core-s")
    show("motorlearn, with its search, warm-up and diagnostics", f"{np.mean(seconds):.2f} core-s")

    for index, (what, target) in enumerate([("typical values", ">= 25x"), ("spreads", "")]):
        ours = [run[index] for run in runs]
        their_rate = least_ess(theirs[index]) / their_seconds
        ratios = np.array([least_ess(own) for own in ours]) / seconds / their_rate
        measured = f"{np.median(ratios):.0f}x ({ratios.min():.0f} to {ratios.max():.0f})"
        show(f"Least ESS a core-second, {what}, over NUTS's {their_rate:.1f}", measured, target)

        their_quantiles, their_errors = summarised([theirs[index]])
        our_quantiles, our_errors = summarised(ours)
        gaps = (our_quantiles - their_quantiles) / np.hypot(our_errors, their_errors)
        what = f"Largest gap in the {what}' {len(QUANTILES) * len(NAMES)} quantiles"
        show(what, f"{gaps.abs().max(axis=None):.1f} MCSE", "< 4")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1500)
