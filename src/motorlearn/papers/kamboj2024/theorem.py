"""Theorem 1 and Remark 2, put to simulations and to the exact test of stability."""

from collections.abc import Iterator, Mapping

import numpy as np
import xarray as xr

from motorlearn.api.sweep import sweep
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.models.hml import HML
from motorlearn.bomi.stability import convergence_radius, growth_rate
from motorlearn.core.arrays import Floats
from motorlearn.core.seeds import stream
from motorlearn.papers.claims import Check, Claim
from motorlearn.papers.kamboj2024.subjects import published

_NEARLY_PARALLEL = np.array([[2.0, 0.1], [2.0, -0.1]])
"""A map that meets the theorem's condition with its rows swapped, which mirrors the cursor."""


def simulations(interface: Interface, quick: bool, seed: int) -> xr.Dataset:
    """Follow a learner who starts halfway inside the radius, and one who knows C but explores."""
    cursor_map, seconds = interface.cursor_map, 200 if quick else 1000
    offset = stream(seed, "inside the radius").standard_normal(cursor_map.shape)
    lengths = convergence_radius(cursor_map, published(1)["mu"]) / 2
    offset *= (lengths / np.linalg.norm(offset, axis=1))[:, None]
    common = {"trials": "curve", "runs": 32, "seed": seed}
    game = {"interface": interface, "sessions": 1}
    inside = sweep(
        common
        | {
            "model": _knowing(cursor_map + offset),
            "protocol": game | {"trials": 8, "trial_duration": seconds},
            "grid": {"sigma_u": [0]},
            "measures": ["forward_model_error"],
        }
    )
    exploring = sweep(
        common
        | {
            "model": _knowing(cursor_map),
            "protocol": game | {"trials": 20, "trial_duration": 16, "error_time": 15},
            "grid": {"sigma_u": [0, 0.5, 1, 2]},
            "measures": ["reaching_error"],
        }
    )
    squares = exploring.reaching_error**2 + exploring.reaching_error_sd**2 * (1 - 1 / 32)
    return xr.Dataset(
        {
            "map_error": ("seconds", inside.forward_model_error.data[0]),
            "resting_error": squares.mean("trial") ** 0.5,
        },
        coords={"seconds": seconds * inside.arrays["trial"].data},
    )


def theorem_claims(simulated: xr.Dataset, interfaces: Mapping[int, Interface]) -> Iterator[Claim]:
    """Check the theorem, and whether it speaks of the subjects with these interfaces."""
    values, error = published(1), simulated["map_error"]
    rate = -np.polyfit(error["seconds"], np.log(error), 1)[0]
    expected = values["gamma"] * values["sigma_q"] ** 2 / (2 * HML().perception_rate)
    mirrored = _NEARLY_PARALLEL[::-1]
    miss = np.linalg.norm(mirrored - _NEARLY_PARALLEL, axis=1).max()
    radius = convergence_radius(_NEARLY_PARALLEL, values["mu"]).min()
    growth = growth_rate(_NEARLY_PARALLEL, mirrored, values["eta"], values["mu"], values["k_p"])
    yield Claim(
        "Theorem 1",
        "Without exploration noise, a learner who starts inside the radius converges exponentially",
        (
            Check(
                "the forward model error decays at gamma sigma_q² / 2a, within 20%",
                f"{rate:.2g} against {expected:.2g} a second",
                abs(rate / expected - 1) < 0.2,
            ),
            Check(
                "the loop is stable for C = [2 0.1, 2 -0.1] and a learner who has its rows swapped",
                f"{miss:.2g} from C (radius {radius:.3f}), growth {growth:+.3f} a second",
                growth < 0 or miss >= radius,
            ),
        ),
    )
    resting = simulated["resting_error"]
    ratios = resting[1:] / resting["sigma_u"][1:]
    yield Claim(
        "Remark 2",
        "With exploration noise, the cursor stays within a distance in proportion to sigma_u",
        (
            Check(
                "with C known, RMS error over sigma_u is the same, within 10%, from 0.5 to 2",
                f"{float(ratios.min()):.3f} to {float(ratios.max()):.3f}",
                bool(ratios.max() < 1.1 * ratios.min()),
            ),
        ),
    )
    yield Claim(
        "Theorem 1",
        "The guarantee covers the fitted subjects (implied, not stated)",
        tuple(_coverage(number, interface) for number, interface in interfaces.items()),
    )


def _coverage(number: int, interface: Interface) -> Check:
    radii = convergence_radius(interface.cursor_map, published(number)["mu"])
    nearest = np.linalg.norm(interface.cursor_map - interface.learnable_map(), axis=1)
    return Check(
        f"subject {number}'s synergies can bring both rows of C inside their radii",
        f"at best {nearest[0]:.3f} and {nearest[1]:.3f}, radii {radii[0]:.3f} and {radii[1]:.3f}",
        bool((nearest < radii).all()),
    )


def _knowing(estimate: Floats) -> HML:
    # Single precision would round away steps of learning this small.
    x, y = map(tuple, estimate.tolist())
    return HML(synergies="joints", initial_weights=(x, y), precision="float64")
