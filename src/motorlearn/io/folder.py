"""Result folders that appear whole or not at all, and never cost a user a file."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from motorlearn.core.errors import InputError
from motorlearn.io.results import RESULT_FILE

_MANIFEST = ".motorlearn-files"
"""Lists the files that we wrote, so that overwriting can tell them from those a user added."""


def check_destination(folder: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Stop, before any long work, if a result could not be saved in `folder`.

    Args:
        folder: Where the result is to go. It need not exist.
        overwrite: Whether an earlier result there may be replaced.
        inputs: The files that the work reads, which must not be replaced with it.
    """
    with _writing(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: this is a file. Give `folder` the name of a new folder.")
        if folder.exists() and any(folder.iterdir()):
            _check_replaceable(folder, overwrite, inputs)
        # Only writing shows for certain that we may.
        nearest = next(parent for parent in _scratch_prefix(folder).parents if parent.exists())
        Path(tempfile.mkdtemp(dir=nearest)).rmdir()


def _check_replaceable(folder: Path, overwrite: bool, inputs: Iterable[Path]) -> None:
    if not (folder / RESULT_FILE).exists():
        raise InputError(
            f"{folder}: this folder holds files but no earlier result. "
            "Give a new or empty `folder`."
        )
    if not overwrite:
        raise InputError(
            f"{folder}: an earlier result is there. "
            "Add `overwrite=True` to replace it, or give another `folder`."
        )
    if _must_stay(folder):
        raise InputError(f"{folder}: this folder cannot be replaced. Give another `folder`.")
    replaced = {folder.resolve(), *((folder / name).resolve() for name in _our_files(folder))}
    for path in inputs:
        if path.resolve() in replaced:
            raise InputError(f"{path}: this input would be lost. Give another `folder`.")


@contextmanager
def new_folder(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a draft folder that takes the place of `folder` if the block succeeds.

    Files that a user added to an earlier result are carried over.
    """
    check_destination(folder, overwrite)
    with _writing(folder):
        folder = folder.resolve()
        folder.parent.mkdir(parents=True, exist_ok=True)
        must_stay = _must_stay(folder)
        prefix = _scratch_prefix(folder)
        with tempfile.TemporaryDirectory(prefix=prefix.name, dir=prefix.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            yield draft
            written = [path.relative_to(draft).as_posix() for path in _files_in(draft)]
            (draft / _MANIFEST).write_text("\n".join(written), encoding="utf-8")
            if must_stay:
                _fill_in_place(folder, draft)
            else:
                _swap(folder, draft, set_aside=Path(scratch, "earlier"))


def _fill_in_place(folder: Path, draft: Path) -> None:
    """Move the draft's files in. The result file goes last, since it marks a finished result."""
    for path in sorted(draft.iterdir(), key=lambda path: path.name == RESULT_FILE):
        path.rename(folder / path.name)


def _swap(folder: Path, draft: Path, set_aside: Path) -> None:
    """Put the draft in the folder's place, and the earlier folder back if that fails."""
    try:
        if folder.exists():
            _carry_over(folder, draft)
            folder.rename(set_aside)
        draft.rename(folder)
    finally:
        if set_aside.exists() and not folder.exists():
            set_aside.rename(folder)


def _must_stay(folder: Path) -> bool:
    """Say whether a folder must be filled in place, as a mount or the current folder must."""
    folder = folder.resolve()
    return folder.is_dir() and (
        Path.cwd().is_relative_to(folder)
        or os.path.ismount(folder)
        or not os.access(folder.parent, os.W_OK)
    )


def _scratch_prefix(folder: Path) -> Path:
    """Return the start of a draft's name. It is on the folder's disk, where renaming is atomic."""
    folder = folder.resolve()
    return (folder if _must_stay(folder) else folder.parent) / f".{folder.name}."


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def _our_files(folder: Path) -> set[str]:
    """Return the names of the files that we wrote in a result's folder."""
    manifest = folder / _MANIFEST
    listed = manifest.read_text(encoding="utf-8").splitlines() if manifest.exists() else []
    return {_MANIFEST, RESULT_FILE, "report.html", *listed}


def _carry_over(folder: Path, draft: Path) -> None:
    """Copy the files that a user added into the draft, renamed if the draft has their name."""
    ours = _our_files(folder)
    for path in _files_in(folder):
        name = path.relative_to(folder)
        if name.as_posix() not in ours:
            copy = draft / name
            while copy.exists():
                copy = copy.with_stem(f"{copy.stem}-earlier")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy, follow_symlinks=False)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    """Turn a failure of the disk into a plain message."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write there ({error.strerror or error}). Give another `folder`."
        ) from None
