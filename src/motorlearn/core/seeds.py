"""Random streams named by their purpose, so that no result depends on the order of work."""

import zlib
from numbers import Integral

import numpy as np

from motorlearn.core.errors import InputError


def stream(seed: int, *purpose: int | str) -> np.random.Generator:
    """Return the generator for one purpose, such as `stream(seed, "motor noise", run)`."""
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number of at least 0, not {seed!r}.")
    key = [zlib.crc32(part.encode()) if isinstance(part, str) else part for part in purpose]
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def child_seed(seed: int, *purpose: int | str) -> int:
    """Return a seed of its own for one part of a job."""
    return int(stream(seed, *purpose).integers(2**31))
