"""What our netCDF files share: a named, versioned format, written whole or not at all."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path

import xarray as xr

from motorlearn.core.errors import InputError
from motorlearn.io.files import FilePath, existing_file, reading

FORMAT_VERSION = 1


def write_netcdf(path: Path, kind: str, root: xr.Dataset, **groups: xr.Dataset) -> None:
    """Write a file of one kind, such as "result". It appears under its name only when complete."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        stamped = root.assign_attrs(motorlearn_format=kind, format_version=FORMAT_VERSION)
        stamped.to_netcdf(draft, engine="h5netcdf")
        for name, group in groups.items():
            group.to_netcdf(draft, mode="a", group=name, engine="h5netcdf")
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def netcdf_kind(source: FilePath) -> str:
    """Return which of our formats a file holds, or "" if it is not ours."""
    path = existing_file(source)
    with reading(path, "netCDF"), _open(path)["/"] as root:
        return str(root.attrs.get("motorlearn_format", ""))


def read_netcdf(source: FilePath, kind: str) -> tuple[xr.Dataset, dict[str, xr.Dataset]]:
    """Read a file of one kind into memory: its root, and its groups by name."""
    path = existing_file(source)
    with reading(path, f"a motorlearn {kind} file"):
        opened = _open(path)
        try:
            attributes = opened["/"].attrs
            if (found := attributes.pop("motorlearn_format", None)) != kind:
                held = f"a motorlearn {found}" if found else "not a motorlearn"
                raise InputError(f"this is {held} file, but a {kind} file is needed.")
            if attributes.pop("format_version") > FORMAT_VERSION:
                raise InputError("a later motorlearn wrote this file. Upgrade to open it.")
            groups = {name.strip("/"): group.load() for name, group in opened.items()}
        finally:
            for group in opened.values():
                group.close()
    return groups.pop(""), groups


def _open(path: Path) -> Mapping[str, xr.Dataset]:
    # Units such as "seconds" must not turn numbers into time spans.
    with warnings.catch_warnings(action="ignore"):
        return xr.open_groups(path, engine="h5netcdf", decode_times=False, decode_timedelta=False)
