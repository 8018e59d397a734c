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


def check_destination(folder: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Stop, before any long work, if a result could not be saved in `folder`."""
    with _writing(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: this is a file. Give `folder` the name of a new folder.")
        if folder.exists() and any(folder.iterdir()):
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
                raise InputError(
                    f"{folder}: this folder cannot be replaced. Give another `folder`."
                )
            replaced = {(folder / name).resolve() for name in _ours(folder)}
            for path in inputs:
                if path.resolve() in replaced or path.resolve() == folder.resolve():
                    raise InputError(f"{path}: this input would be lost. Give another `folder`.")
        nearest = next(parent for parent in _scratch(folder).parents if parent.exists())
        Path(tempfile.mkdtemp(dir=nearest)).rmdir()


@contextmanager
def new_folder(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a draft folder that takes the place of `folder` if the block succeeds.

    Files that a user added to an earlier result are carried over.
    """
    check_destination(folder, overwrite)
    with _writing(folder):
        folder = folder.resolve()
        folder.parent.mkdir(parents=True, exist_ok=True)
        stays, stem = _must_stay(folder), _scratch(folder)
        with tempfile.TemporaryDirectory(prefix=stem.name, dir=stem.parent) as scratch:
            draft, earlier = Path(scratch, "draft"), Path(scratch, "earlier")
            draft.mkdir()
            yield draft
            written = [path.relative_to(draft).as_posix() for path in _files(draft)]
            (draft / _MANIFEST).write_text("\n".join(written), encoding="utf-8")
            if stays:
                for path in sorted(draft.iterdir(), key=lambda path: path.name == RESULT_FILE):
                    path.rename(folder / path.name)
                return
            try:
                if folder.exists():
                    _carry_over(folder, draft)
                    folder.rename(earlier)
                draft.rename(folder)
            finally:
                if earlier.exists() and not folder.exists():
                    earlier.rename(folder)


def _must_stay(folder: Path) -> bool:
    """Say whether a folder must be filled in place, as a mount or the current folder must."""
    folder = folder.resolve()
    return folder.is_dir() and (
        Path.cwd().is_relative_to(folder)
        or os.path.ismount(folder)
        or not os.access(folder.parent, os.W_OK)
    )


def _scratch(folder: Path) -> Path:
    """Return the start of a draft's name, on the same disk as the folder."""
    folder = folder.resolve()
    return (folder if _must_stay(folder) else folder.parent) / f".{folder.name}."


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def _ours(folder: Path) -> set[str]:
    manifest = folder / _MANIFEST
    listed = manifest.read_text(encoding="utf-8").splitlines() if manifest.exists() else []
    return {_MANIFEST, RESULT_FILE, "report.html", *listed}


def _carry_over(folder: Path, draft: Path) -> None:
    ours = _ours(folder)
    for path in _files(folder):
        name = path.relative_to(folder)
        if name.as_posix() not in ours:
            copy = draft / name
            while copy.exists():
                copy = copy.with_stem(f"{copy.stem}-earlier")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy, follow_symlinks=False)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write there ({error.strerror or error}). Give another `folder`."
        ) from None
