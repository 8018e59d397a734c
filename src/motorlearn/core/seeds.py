"""Random streams named by their purpose, so that no result depends on the order of work."""

import math
import zlib

import numpy as np

from motorlearn.core.parsing import check_count


def stream(seed: int, *purpose: int | str) -> np.random.Generator:
    """Return the generator for one purpose, such as `stream(seed, "motor noise", run)`.

    Streams of different purposes are independent, and the same purpose gives the same numbers.
    """
    check_count("`seed`", seed, 0, math.inf)
    key = [zlib.crc32(part.encode()) if isinstance(part, str) else part for part in purpose]
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def child_seed(seed: int, *purpose: int | str) -> int:
    """Return a seed of its own for one part of a job, such as one synthetic experiment."""
    return int(stream(seed, *purpose).integers(2**31))
