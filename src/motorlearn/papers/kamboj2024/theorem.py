"""Theorem 1 and Remark 2, put to simulations and to the exact test of stability.

The theorem says that a learner without exploration noise converges exponentially, if each row of
its map starts within a certain radius of that row of C. The remark adds that with the noise, the
cursor ends within a distance of the target that is in proportion to it.
"""

from collections.abc import Mapping

import numpy as np
import xarray as xr

import motorlearn as ml
from motorlearn.bomi.stability import convergence_radius, growth_rate
from motorlearn.core.arrays import Floats
from motorlearn.core.seeds import stream
from motorlearn.papers.claims import Check, Claim
from motorlearn.papers.kamboj2024.subjects import published_parameters

_RUNS = 32
# A counterexample. Its rows are so alike that a learner who swaps them, and so mirrors the cursor,
# is inside the radius.
_NEARLY_PARALLEL = np.array([[2.0, 0.1], [2.0, -0.1]])


def simulate(interface: ml.Interface, quick: bool, seed: int) -> xr.Dataset:
    """Follow a learner who starts halfway inside the radius, and one who knows C but explores.

    Returns:
        The first one's forward model error, `map_error`, against `seconds`. The second one's root
        mean square distance from the target, `resting_error`, against `sigma_u`.
    """
    # The error decays with a time constant of hours, so trials are very long.
    trial_seconds = 200 if quick else 1000
    map_error = _error_from_inside_the_radius(interface, trial_seconds, seed)
    return xr.Dataset(
        {
            "map_error": ("seconds", map_error.to_numpy()),
            "resting_error": _resting_error(interface, seed),
        },
        coords={"seconds": trial_seconds * map_error["trial"].to_numpy()},
    )


def convergence_claim(simulated: xr.Dataset) -> Claim:
    """Judge Theorem 1, on the simulation and on a counterexample."""
    return Claim(
        "Theorem 1",
        "Without exploration noise, a learner who starts inside the radius converges exponentially",
        [_decays_at_expected_rate(simulated["map_error"]), _holds_for_swapped_rows()],
    )


def resting_error_claim(simulated: xr.Dataset) -> Claim:
    """Judge Remark 2."""
    errors = simulated["resting_error"].drop_sel(sigma_u=0)
    ratios = (errors / errors["sigma_u"]).to_numpy()
    check = Check(
        "with C known, RMS error over sigma_u is the same, within 10%, from 0.5 to 2",
        f"{ratios.min():.3f} to {ratios.max():.3f}",
        bool(ratios.max() < 1.1 * ratios.min()),
    )
    return Claim(
        "Remark 2",
        "With exploration noise, the cursor stays within a distance in proportion to sigma_u",
        [check],
    )


def coverage_claim(subjects: Mapping[int, ml.Recording]) -> Claim:
    """Judge whether Theorem 1 says anything of the authors' subjects, who are given by number."""
    return Claim(
        "Theorem 1",
        "The guarantee covers the fitted subjects (implied, not stated)",
        [_can_enter_radius(number, person.interface) for number, person in subjects.items()],
    )


def _error_from_inside_the_radius(
    interface: ml.Interface, trial_seconds: int, seed: int
) -> xr.DataArray:
    """Return the forward model error after each trial, from half the radius in a random way."""
    cursor_map = interface.cursor_map
    half_radii = convergence_radius(cursor_map, published_parameters(1)["mu"]) / 2
    offset = stream(seed, "inside the radius").standard_normal(cursor_map.shape)
    offset *= (half_radii / np.linalg.norm(offset, axis=1))[:, None]
    sweep = ml.sweep(
        {
            "model": _starting_from(cursor_map + offset),
            "protocol": {
                "interface": interface,
                "sessions": 1,
                "trials": 8,
                "trial_duration": trial_seconds,
            },
            "grid": {"sigma_u": [0]},
            "measures": {"forward_model_error": "curve"},
            "runs": _RUNS,
            "seed": seed,
        }
    )
    return sweep.arrays["forward_model_error"].sel(sigma_u=0)


def _resting_error(interface: ml.Interface, seed: int) -> xr.DataArray:
    """Return the root mean square distance from the target, long after the reach has ended."""
    errors = ml.sweep(
        {
            "model": _starting_from(interface.cursor_map),
            "protocol": {
                "interface": interface,
                "sessions": 1,
                "trials": 20,
                "trial_duration": 16,
                "error_time": 15,
            },
            "grid": {"sigma_u": [0, 0.5, 1, 2]},
            "measures": {"reaching_error": "curve"},
            "runs": _RUNS,
            "seed": seed,
        }
    ).arrays
    # A sweep keeps only the mean and the sample's standard deviation, which give the mean square.
    variance = errors["reaching_error_sd"] ** 2 * (1 - 1 / _RUNS)
    mean_square = errors["reaching_error"] ** 2 + variance
    return mean_square.mean("trial") ** 0.5


def _starting_from(estimate: Floats) -> ml.HML:
    """Return the theorem's learner, who has no synergies, with a first estimate of C."""
    x_row, y_row = estimate.tolist()
    # Single precision would round away steps of learning this small.
    return ml.HML(
        synergies="joints", initial_weights=(tuple(x_row), tuple(y_row)), precision="float64"
    )


def _decays_at_expected_rate(error: xr.DataArray) -> Check:
    slope, _ = np.polyfit(error["seconds"], np.log(error), 1)
    rate = -slope
    # At rest, the learner senses only its perceptual noise, whose variance is sigma_q^2 / 2a.
    values = published_parameters(1)
    expected = values["gamma"] * values["sigma_q"] ** 2 / (2 * ml.HML().perception_rate)
    return Check(
        "the forward model error decays at gamma sigma_q² / 2a, within 20%",
        f"{rate:.2g} against {expected:.2g} a second",
        abs(rate / expected - 1) < 0.2,
    )


def _holds_for_swapped_rows() -> Check:
    """Check the step at which the proof treats the cursor's two axes apart."""
    values = published_parameters(1)
    swapped = _NEARLY_PARALLEL[::-1]
    distance = np.linalg.norm(swapped - _NEARLY_PARALLEL, axis=1).max()
    radius = convergence_radius(_NEARLY_PARALLEL, values["mu"]).min()
    growth = growth_rate(_NEARLY_PARALLEL, swapped, values["eta"], values["mu"], values["k_p"])
    return Check(
        "the loop is stable for C = [2 0.1, 2 -0.1] and a learner who has its rows swapped",
        f"{distance:.2g} from C (radius {radius:.3f}), growth {growth:+.3f} a second",
        growth < 0 or distance >= radius,  # Outside the radius, the theorem promises nothing.
    )


def _can_enter_radius(number: int, interface: ml.Interface) -> Check:
    radii = convergence_radius(interface.cursor_map, published_parameters(number)["mu"])
    nearest = np.linalg.norm(interface.cursor_map - interface.learnable_map(), axis=1)
    return Check(
        f"subject {number}'s synergies can bring both rows of C inside their radii",
        f"at best {nearest[0]:.3f} and {nearest[1]:.3f}, radii {radii[0]:.3f} and {radii[1]:.3f}",
        bool((nearest < radii).all()),
    )
