"""A result's folder, claimed before the work begins, so that no result and no input is lost.

A claim is the operating system's lock on a file in the folder, which ends with its process however
that dies. So no two commands write there at once, and any draft that a new claim finds is dead.
"""

import itertools
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from motorlearn.core.errors import InputError
from motorlearn.io.files import before_each_read
from motorlearn.io.manifest import MANIFEST, is_sidecar, read_manifest
from motorlearn.io.replacing import move_in

_LOCK = ".motorlearn-lock"
_SCRATCH = ".motorlearn-draft"
_PARTIAL = ".motorlearn-partial"
"""Being inside the folder, these are on its disk, and as private as the user made the folder."""
_NOT_CONTENT = {_LOCK, _SCRATCH, _PARTIAL, ".DS_Store", "Thumbs.db", "desktop.ini"}
"""A folder that holds only these counts as empty. File browsers leave the last three."""


class FolderTakenError(InputError):
    """A folder holds something already, or another command is about to fill it."""


class CannotWriteError(InputError):
    """The disk refused a result, or a file that it should replace."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem} Put that right, or give another `folder`.")
        self.problem = problem


@dataclass(frozen=True)
class Destination:
    """A folder that this process alone may write a result to. See `claimed`."""

    folder: Path

    @property
    def partial(self) -> Path:
        """Where unfinished work can wait for the next command that claims the folder."""
        return self.folder / _PARTIAL

    @contextmanager
    def draft(self, inputs: Collection[str] = ()) -> Iterator[Path]:
        """Yield an empty folder, whose files become the result if the block succeeds.

        Args:
            inputs: The SHA-256 of the files that the result was made from, which are kept.
        """
        scratch = self.folder / _SCRATCH
        draft = scratch / "new"
        with _writing(self.folder):
            try:
                draft.mkdir(parents=True)
                yield draft
                move_in(draft, self.folder, scratch, inputs)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def claimed(folder: Path, overwrite: bool = False) -> Iterator[Destination]:
    """Hold a folder throughout a block, having checked that a result could be saved there.

    Within the block, reading a file of the result that is to be replaced stops the work. A folder
    that is made here is removed again if it stays empty.

    Args:
        folder: Where the result is to go. It need not exist.
        overwrite: Whether an earlier result there may be replaced.
    """
    with ExitStack() as held:
        with _writing(folder):
            _check_content(folder, overwrite)  # Not even a lock is put among a stranger's files.
            held.enter_context(_made(folder))
            held.enter_context(_locked(folder))
            _check_content(folder, overwrite)  # Another command may just have finished.
            if (folder / _SCRATCH).exists():
                shutil.rmtree(folder / _SCRATCH)
            listed = (folder / entry.name for entry in read_manifest(folder))
            earlier = [path for path in listed if path.is_file()]
            for path in earlier:
                _check_not_in_use(path)
        held.enter_context(before_each_read(partial(_check_not_replaced, earlier)))
        yield Destination(folder)


@contextmanager
def first_free(folder: Path) -> Iterator[Destination]:
    """Claim the first of FOLDER, FOLDER-2 and so on that is free."""
    numbered = (Path(f"{folder}-{number}") for number in itertools.count(2))
    with ExitStack() as held:
        for candidate in itertools.chain([folder], numbered):
            try:
                destination = held.enter_context(claimed(candidate))
                break
            except FolderTakenError:
                continue
            except CannotWriteError:
                if not os.path.lexists(candidate):  # One that is there may be a colleague's.
                    raise
        yield destination


def _check_content(folder: Path, overwrite: bool) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise FolderTakenError(f"{folder}: this is a file. Give `folder` the name of a new folder.")
    names = {path.name for path in folder.iterdir() if not is_sidecar(path)} - _NOT_CONTENT
    if names and MANIFEST not in names:
        raise FolderTakenError(
            f"{folder}: this folder holds files but no earlier result of motorlearn's. "
            "Give a new or empty `folder`."
        )
    if names and not overwrite:
        raise FolderTakenError(
            f"{folder}: an earlier result is there. "
            "Add `overwrite=True` to replace it, or give another `folder`."
        )


@contextmanager
def _made(folder: Path) -> Iterator[None]:
    """Make any missing folders of a path, and remove them again if nothing was put there."""
    made = []
    try:
        for step in (*reversed(folder.parents), folder):
            if not step.exists():
                target = Path(os.path.realpath(step))  # A link may lead to a folder yet to be made.
                target.mkdir(exist_ok=True)
                made.append(target)
        yield
    finally:
        with suppress(OSError):  # One that holds something stays, and so does the way to it.
            for target in reversed(made):
                target.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / _LOCK, blocking=False)
    with suppress(Timeout):
        lock.acquire()
    # A lock on a file that its last holder has just deleted would keep nobody out.
    if not (lock.is_locked and (folder / _LOCK).exists()):
        lock.release()
        raise FolderTakenError(
            f"{folder}: another command is writing its result there. Give another `folder`."
        )
    try:
        yield
    finally:
        # Deleted while it is still held, or the next command's could be. Windows refuses that, but
        # there the release deletes it.
        with suppress(OSError):
            (folder / _LOCK).unlink()
        lock.release()


def _check_not_in_use(path: Path) -> None:
    """Stop at a file that could not be replaced, as on Windows while Excel has it open."""
    try:
        path.open("rb+").close()
    except PermissionError:
        raise CannotWriteError(
            f"{path}: this file is open in another program, or is read-only."
        ) from None


def _check_not_replaced(earlier: Collection[Path], read: Path) -> None:
    if any(path.exists() and path.samefile(read) for path in earlier):
        raise InputError(f"{read}: this input would be lost. Give another `folder`.")


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    """Turn a failure of the disk into a plain message."""
    try:
        yield
    except OSError as error:
        raise CannotWriteError(
            f"{folder}: cannot write there ({error.strerror or error})."
        ) from None
