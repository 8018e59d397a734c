"""Cursor recordings from any of their formats."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.bomi.datasets import interface_from_dataset, recordings_from_dataset
from motorlearn.bomi.options import ReadOptions
from motorlearn.bomi.protocol import SCREEN
from motorlearn.bomi.reading.long_table import from_long_table
from motorlearn.bomi.reading.matrices import interface_from_matrices
from motorlearn.bomi.recording import InterfaceOnly, Recording, Recordings
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import span
from motorlearn.io.files import existing_file, fingerprint, located, reading
from motorlearn.io.netcdf import read_netcdf
from motorlearn.io.tables import read_table

_OWN_FILES = ("data.nc", "interface.nc")


def read_recordings(sources: Sequence[Any], options: ReadOptions) -> Recordings | InterfaceOnly:
    """Read MATLAB files, `data.nc` files, folders from `play`, long tables or DataFrames."""
    cursor_map, synergies = options.get("cursor_map"), options.get("synergies")
    sheet, screen = options.get("sheet"), options.get("screen")
    sessions, error_time = options.get("sessions"), options.get("error_time")
    people: list[Recording] = []
    homes: list[str] = []
    inputs: list[Path] = []
    for source in sources:
        in_memory = isinstance(source, pd.DataFrame | xr.Dataset)
        with located("The data" if in_memory else source):
            found, files = _read(source, cursor_map, synergies, sheet)
        inputs += files
        if isinstance(found, InterfaceOnly):
            if len(sources) > 1:
                raise InputError(f"{source}: this is an interface, not a recording. Give it alone.")
            return replace(found, inputs=fingerprint(*inputs))
        people += found
        homes += ["" if in_memory else Path(source).resolve().parent.name] * len(found)
    if sessions is not None:
        people = [_in_sessions(person, *span("`sessions`", sessions)) for person in people]
    if screen is not None:
        people = [person.scaled(SCREEN / screen) for person in people]
    if error_time is not None:
        people = [replace(person, error_time=float(error_time)) for person in people]
    return Recordings(_named_apart(people, homes), fingerprint(*inputs))


def _read(
    source: Any, cursor_map: Any, synergies: Any, sheet: str | None
) -> tuple[list[Recording] | InterfaceOnly, list[Path]]:
    """Return what one source holds, and the files that it came from."""
    matrices = [Path(m) for m in (cursor_map, synergies) if isinstance(m, str | Path)]
    if isinstance(source, pd.DataFrame):
        interface = interface_from_matrices(cursor_map, synergies)
        return from_long_table(source, "participant", interface), matrices
    if isinstance(source, xr.Dataset):
        return _from_dataset(source), []
    path = Path(source)
    if path.suffix.lower() not in (".mat", ".nc") and not path.is_dir():
        interface = interface_from_matrices(cursor_map, synergies)
        table = read_table(path, sheet=sheet)
        return from_long_table(table, path.stem, interface), [path, *matrices]
    if any(option is not None for option in (cursor_map, synergies, sheet)):
        raise InputError(
            "only long tables take `cursor_map`, `synergies` or `sheet`. "
            "To choose how many synergies a model uses, change its setting synergies."
        )
    if path.is_dir():
        from motorlearn.bomi.reading.played import played_files, read_played

        if files := played_files(path):
            return [read_played(path)], files
        if not (own := [path / name for name in _OWN_FILES if (path / name).exists()]):
            raise InputError("this folder has no game, data.nc or interface.nc. Name its files.")
        path = own[0]
    if existing_file(path).suffix.lower() == ".mat":
        from motorlearn.bomi.reading.matlab import read_matlab

        return [read_matlab(path)], [path]
    return _from_dataset(read_netcdf(path, "recording", "interface")[0]), [path]


def _from_dataset(dataset: xr.Dataset) -> list[Recording] | InterfaceOnly:
    with reading("Its arrays", "a recording"):
        if dataset.attrs["content"] == "interface":
            return InterfaceOnly(interface_from_dataset(dataset))
        return recordings_from_dataset(dataset)


def _in_sessions(person: Recording, first: float, last: float) -> Recording:
    kept = (person.session >= first) & (person.session <= last)
    if not kept.any():
        held = f"{person.session.min()} to {person.session.max()}"
        raise InputError(f"sessions: {person.participant} has only sessions {held}.")
    if not kept[0]:
        remark = "Earlier sessions are left out, so a model starts naive where the person did not."
        person = replace(person, remarks=(*person.remarks, remark))
    return person.select(kept)


def _named_apart(people: list[Recording], homes: list[str]) -> tuple[Recording, ...]:
    """Tell participants of the same name apart by their files' folders, or else by number."""
    names = pd.Series([person.participant for person in people])
    names = names.mask(
        names.duplicated(keep=False) & (np.array(homes) != ""), homes + ("/" + names)
    )
    numbers = names.groupby(names).cumcount() + 1
    names = names.mask(names.duplicated(keep=False), names + " (" + numbers.astype(str) + ")")
    return tuple(
        person if person.participant == name else replace(person, participant=name)
        for person, name in zip(people, names, strict=True)
    )
