"""Cursor recordings from any of their formats."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import xarray as xr

from motorlearn.bomi.datasets import interface_from_dataset, recordings_from_dataset
from motorlearn.bomi.options import ReadOptions
from motorlearn.bomi.protocol import SCREEN
from motorlearn.bomi.reading.derivation import with_interface
from motorlearn.bomi.reading.long_table import from_long_table
from motorlearn.bomi.reading.matrices import given_matrices, matrix_files
from motorlearn.bomi.recording import InterfaceOnly, Recording, Recordings
from motorlearn.core.errors import InputError
from motorlearn.core.parsing import span
from motorlearn.io.files import existing_file, fingerprint, located, reading
from motorlearn.io.netcdf import read_netcdf
from motorlearn.io.packed import bare_name
from motorlearn.io.sources import Content
from motorlearn.io.tables import read_table

_Held: TypeAlias = list[Recording] | InterfaceOnly
"""What one source holds."""

_OWN_FILES = ("data.nc", "interface.nc")
"""What to read from a result's folder, in order of preference."""
_LONG_TABLE_OPTIONS = ("cursor_map", "synergies", "sheet")


def read_recordings(sources: Sequence[Content], options: ReadOptions) -> Recordings | InterfaceOnly:
    """Read MATLAB files, `data.nc` files, folders from `play`, long tables or DataFrames.

    Returns:
        Everyone's recordings or, if the one source holds nothing else, its interface.
    """
    people: list[Recording] = []
    folders: list[str] = []
    inputs: list[Path] = []
    for source in sources:
        with located(source if isinstance(source, str | PathLike) else "The data"):
            held, files = _read_source(source, options)
        inputs += files
        if isinstance(held, InterfaceOnly):
            if len(sources) > 1:
                raise InputError(f"{source}: this is an interface, not a recording. Give it alone.")
            return replace(held, inputs=fingerprint(*inputs))
        people += held
        folders += [_folder_name(source) for _ in held]
    people = [_as_options_ask(person, options) for person in people]
    return Recordings(_named_apart(people, folders), fingerprint(*inputs))


def _read_source(source: Content, options: ReadOptions) -> tuple[_Held, list[Path]]:
    """Return what one source holds, and the files that it came from."""
    if isinstance(source, xr.Dataset):
        return _in_grid_units(_from_dataset(source), options), []
    if isinstance(source, pd.DataFrame):
        return _from_table(source, "participant", options), matrix_files(options)
    path = Path(source)
    if _is_long_table(path):
        table = read_table(path, sheet=options.get("sheet"))
        return _from_table(table, bare_name(path), options), [path, *matrix_files(options)]
    if any(option in options for option in _LONG_TABLE_OPTIONS):
        raise InputError(
            "only long tables take `cursor_map`, `synergies` or `sheet`. "
            "To choose how many synergies a model uses, change its setting synergies."
        )
    held, files = _read_folder(path) if path.is_dir() else (_read_file(path), [path])
    return _in_grid_units(held, options), files


def _from_table(table: pd.DataFrame, name: str, options: ReadOptions) -> list[Recording]:
    """Read a long table. Whatever is derived of the interface is derived in grid units."""
    cursor_map, synergies = given_matrices(options)
    if cursor_map is not None:
        cursor_map = cursor_map * (SCREEN / options.get("screen", SCREEN))
    people = (_on_the_grid(person, options) for person in from_long_table(table, name))
    return [with_interface(person, cursor_map, synergies) for person in people]


def _in_grid_units(held: _Held, options: ReadOptions) -> _Held:
    if isinstance(held, InterfaceOnly):
        return held
    return [_on_the_grid(person, options) for person in held]


def _on_the_grid(person: Recording, options: ReadOptions) -> Recording:
    if "screen" not in options:
        return person
    return replace(person.scaled(SCREEN / options["screen"]), screen=SCREEN)


def _is_long_table(path: Path) -> bool:
    if path.suffix.lower() == ".mat":
        from motorlearn.bomi.reading.matlab import holds_struct

        with reading(existing_file(path), "a MATLAB file"):
            return not holds_struct(path)
    return path.suffix.lower() != ".nc" and not path.is_dir()


def _read_folder(folder: Path) -> tuple[_Held, list[Path]]:
    from motorlearn.bomi.reading.played import played_files, read_played

    if files := played_files(folder):
        return [read_played(folder)], files
    for name in _OWN_FILES:
        path = folder / name
        if path.exists():
            return _read_file(path), [path]
    raise InputError("this folder has no game, data.nc or interface.nc. Name its files.")


def _read_file(path: Path) -> _Held:
    if existing_file(path).suffix.lower() == ".mat":
        from motorlearn.bomi.reading.matlab import read_matlab

        return [read_matlab(path)]
    dataset, _ = read_netcdf(path, "recording", "interface")
    return _from_dataset(dataset)


def _from_dataset(dataset: xr.Dataset) -> _Held:
    with reading("Its arrays", "a recording"):
        if dataset.attrs["content"] == "interface":
            return InterfaceOnly(interface_from_dataset(dataset))
        return recordings_from_dataset(dataset)


def _folder_name(source: Content) -> str:
    """Return the name of the folder that a source lies in, or "" if it is in memory."""
    return Path(source).resolve().parent.name if isinstance(source, str | PathLike) else ""


def _as_options_ask(person: Recording, options: ReadOptions) -> Recording:
    if "sessions" in options:
        first, last = span("`sessions`", options["sessions"])
        person = _in_sessions(person, first, last)
    if "error_time" in options:
        person = replace(person, error_time=float(options["error_time"]))
    return person


def _in_sessions(person: Recording, first: float, last: float) -> Recording:
    is_kept = (person.session >= first) & (person.session <= last)
    if not is_kept.any():
        held = f"{person.session.min()} to {person.session.max()}"
        raise InputError(f"`sessions`: {person.participant} has only sessions {held}.")
    if not is_kept[0]:
        remark = "Earlier sessions are left out, so a model starts naive where the person did not."
        person = replace(person, remarks=(*person.remarks, remark))
    return person.select(is_kept)


def _named_apart(people: list[Recording], folders: list[str]) -> tuple[Recording, ...]:
    """Tell participants of the same name apart by their files' folders, or else by number."""
    names = pd.Series([person.participant for person in people])
    folder = pd.Series(folders)
    names = names.mask(names.duplicated(keep=False) & (folder != ""), folder + "/" + names)
    number = names.groupby(names).cumcount() + 1
    names = names.mask(names.duplicated(keep=False), names + " (" + number.astype(str) + ")")
    return tuple(
        person if person.participant == name else replace(person, participant=name)
        for person, name in zip(people, names, strict=True)
    )
