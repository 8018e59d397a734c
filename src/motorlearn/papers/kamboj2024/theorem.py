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
from motorlearn.papers.claims import Check, Claim, Contrast
from motorlearn.papers.kamboj2024.subjects import published_parameters

_RUNS = 32
# A counterexample. Its rows are so alike that a learner who swaps them, and so mirrors the cursor,
# is inside the radius.
_NEARLY_PARALLEL = np.array([[2.0, 0.1], [2.0, -0.1]])


def simulate(interface: ml.Interface, quick: bool, seed: int) -> xr.Dataset:
    """Follow a learner who starts halfway inside the radius, and one who knows C but explores.

    Returns:
        The first one's forward model error, `map_error`, against `seconds`. The second one's root
        mean square distance from the target, `resting_error`, against `sigma_u`. Their
        controls are `map_error_without_learning` and `error_in_flight`, which is read after 1 s.
    """
    # The error decays with a time constant of hours, so trials are very long.
    trial_seconds = 200 if quick else 1000
    map_error = _error_from_inside_the_radius(interface, trial_seconds, seed)
    return xr.Dataset(
        {
            "map_error": ("seconds", map_error.isel(gamma=1).to_numpy()),
            "map_error_without_learning": ("seconds", map_error.isel(gamma=0).to_numpy()),
            "resting_error": _error_at(15, interface, seed),
            "error_in_flight": _error_at(1, interface, seed),
        },
        coords={"seconds": trial_seconds * map_error["trial"].to_numpy()},
    )


def convergence_claim(simulated: xr.Dataset) -> Claim:
    """Judge Theorem 1, on the simulation and on a counterexample."""
    return Claim(
        "Theorem 1",
        "Without exploration noise, a learner who starts inside the radius converges exponentially",
        [_decays_at_expected_rate(simulated), _holds_for_swapped_rows()],
    )


def resting_error_claim(simulated: xr.Dataset) -> Claim:
    """Judge Remark 2."""
    moving = simulated.drop_sel(sigma_u=0)
    errors = Contrast(moving["resting_error"], "the error in mid-reach", moving["error_in_flight"])
    check = errors.map(lambda error: (error / error["sigma_u"]).to_numpy()).check(
        "with C known, RMS error over sigma_u is the same, within 10%, from 0.5 to 2",
        lambda ratios: ratios.max() < 1.1 * ratios.min(),
        lambda ratios: f"{ratios.min():.3f} to {ratios.max():.3f}",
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
    """Return the forward model error after each trial, from half the radius in a random way.

    Along `gamma` are a learner who does not learn, and then the published one.
    """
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
            "grid": {"sigma_u": [0], "gamma": [0, published_parameters(1)["gamma"]]},
            "measures": {"forward_model_error": "curve"},
            "runs": _RUNS,
            "seed": seed,
        }
    )
    return sweep.arrays["forward_model_error"].sel(sigma_u=0)


def _error_at(seconds: float, interface: ml.Interface, seed: int) -> xr.DataArray:
    """Return the root mean square distance from the target, so many seconds into a reach."""
    errors = ml.sweep(
        {
            "model": _starting_from(interface.cursor_map),
            "protocol": {
                "interface": interface,
                "sessions": 1,
                "trials": 20,
                "trial_duration": 16,
                "error_time": seconds,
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


def _decays_at_expected_rate(simulated: xr.Dataset) -> Check:
    def rate(name: str) -> float:
        slope, _ = np.polyfit(simulated["seconds"], np.log(simulated[name]), 1)
        return round(-float(slope), 12) + 0.0  # Or a level curve would show rounding error.

    # At rest, the learner senses only its perceptual noise, whose variance is sigma_q^2 / 2a.
    values = published_parameters(1)
    expected = values["gamma"] * values["sigma_q"] ** 2 / (2 * ml.HML().perception_rate)
    return Contrast(rate("map_error"), "gamma = 0", rate("map_error_without_learning")).check(
        "the forward model error decays at gamma sigma_q² / 2a, within 20%",
        lambda rate: abs(rate / expected - 1) < 0.2,
        lambda rate: f"{rate:.2g} against {expected:.2g} a second",
    )


def _holds_for_swapped_rows() -> Check:
    """Check the step at which the proof treats the cursor's two axes apart."""
    values = published_parameters(1)
    radius = convergence_radius(_NEARLY_PARALLEL, values["mu"]).min()

    def distance_and_growth(estimate: Floats) -> tuple[float, float]:
        distance = np.linalg.norm(estimate - _NEARLY_PARALLEL, axis=1).max()
        gains = (values["eta"], values["mu"], values["k_p"])
        return distance, growth_rate(_NEARLY_PARALLEL, estimate, *gains)

    learners = Contrast(_NEARLY_PARALLEL[::-1], "a learner who has -C", -_NEARLY_PARALLEL)
    return learners.map(distance_and_growth).check(
        "for C = [2 0.1, 2 -0.1], a learner who has its rows swapped is stable",
        lambda found: found[1] < 0,
        lambda found: f"{found[0]:.2g} from C (radius {radius:.3f}), growth {found[1]:+.3f} /s",
    )


def _can_enter_radius(number: int, interface: ml.Interface) -> Check:
    cursor_map = interface.cursor_map
    radii = convergence_radius(cursor_map, published_parameters(number)["mu"])
    maps = Contrast(interface.learnable_map(), "a map of zeros", np.zeros_like(cursor_map))
    return maps.map(lambda estimate: np.linalg.norm(cursor_map - estimate, axis=1)).check(
        f"subject {number}'s synergies can bring both rows of C inside their radii, "
        f"{radii[0]:.3f} and {radii[1]:.3f}",
        lambda distances: (distances < radii).all(),
        "{0[0]:.3f} and {0[1]:.3f} from C".format,
    )
