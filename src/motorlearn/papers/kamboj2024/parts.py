"""Several studies' arrays in the one dataset that a result has, and out of it again.

Studies use the same names for different things, such as each its own grid of `sigma_u`. So every
variable and dimension is prefixed with its part: "figure8_sigma_u".
"""

from collections.abc import Mapping

import xarray as xr


def joined(parts: Mapping[str, xr.Dataset]) -> xr.Dataset:
    """Return the parts as one dataset, without their own attributes."""
    prefixed = []
    for prefix, arrays in parts.items():
        names = {name: f"{prefix}_{name}" for name in (*arrays.variables, *arrays.dims)}
        prefixed.append(arrays.rename(names).drop_attrs(deep=False))
    return xr.merge(prefixed, join="exact")


def part(arrays: xr.Dataset, prefix: str) -> xr.Dataset:
    """Return one part, such as "figure4", under its plain names. One that is absent is empty."""
    own = arrays[[name for name in arrays if str(name).startswith(f"{prefix}_")]]
    names = {name: str(name).removeprefix(f"{prefix}_") for name in (*own.variables, *own.dims)}
    return own.rename(names)
