"""What our netCDF files share: a named, versioned format, written whole or not at all."""

import io
import os
from pathlib import Path

import h5netcdf
import h5py
import xarray as xr
from xarray.backends import H5NetCDFStore

from motorlearn.core.errors import InputError
from motorlearn.io.files import FilePath, check_version, existing_file, reading
from motorlearn.io.netcdf_size import check_netcdf_size

FORMAT_VERSION = 1


def write_netcdf(path: Path, kind: str, root: xr.Dataset, **groups: xr.Dataset) -> None:
    """Write a file that appears under its name only when it is complete and on the disk.

    Args:
        path: The file.
        kind: What it holds, such as "result". `read_netcdf` checks it.
        root: The arrays that xarray finds without being told a group.
        **groups: Further arrays, by the name of their group.
    """
    stamped = root.assign_attrs(motorlearn_format=kind, format_version=FORMAT_VERSION)
    # The file is made in memory, since HDF5 crashes the process if a write to the disk fails.
    content = io.BytesIO()
    # `to_netcdf` would open the file once a group, and import Dask's scheduler to look for one.
    with h5netcdf.File(content, "w", decode_vlen_strings=True) as netcdf:
        stamped.dump_to_store(H5NetCDFStore(netcdf))
        for name, group in groups.items():
            group.dump_to_store(H5NetCDFStore(netcdf.create_group(name)))
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        with draft.open("wb") as file:
            file.write(content.getbuffer())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_netcdf(source: FilePath, *kinds: str) -> tuple[xr.Dataset, dict[str, xr.Dataset]]:
    """Read a file from `write_netcdf` into memory.

    Args:
        source: The file.
        *kinds: The kinds that will do. Messages name the first.

    Returns:
        Its root, and its groups by name.
    """
    path = existing_file(source)
    with reading(path, f"a motorlearn {kinds[0]} file"):
        with h5py.File(path) as file:  # h5netcdf fails noisily, later, on a damaged header.
            dict(file.attrs)
        check_netcdf_size(path)
        # Units such as "seconds" must not turn numbers into time spans.
        opened = xr.open_groups(path, engine="h5netcdf", decode_times=False, decode_timedelta=False)
        try:
            attributes = opened["/"].attrs
            kind = attributes.pop("motorlearn_format", None)
            if kind not in kinds:
                held = f"a motorlearn {kind}" if kind else "not a motorlearn"
                raise InputError(f"this is {held} file, but a {kinds[0]} file is needed.")
            check_version(attributes.pop("format_version"), FORMAT_VERSION)
            groups = {name.strip("/"): group.load() for name, group in opened.items()}
        finally:
            for group in opened.values():
                group.close()
    root = groups.pop("")
    return root, groups
