"""Moving a finished result into its folder, in the place of any earlier one.

The folder itself is never replaced, and a user's files are never copied. So their permissions,
their links and their empty subfolders all stay as they are.
"""

import itertools
import os
import stat
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from motorlearn.core.progress import note
from motorlearn.core.words import listed
from motorlearn.io.manifest import MANIFEST, Entry, entries_for, read_manifest, write_manifest
from motorlearn.io.results import RESULT_FILE


def move_in(draft: Path, folder: Path, scratch: Path, inputs: Collection[str]) -> None:
    """Move all of a draft's files into a folder or, if any step fails, undo every one.

    Args:
        draft: The finished result.
        folder: Where it belongs.
        scratch: Where the earlier result's files go, to be deleted with it.
        inputs: The SHA-256 of the files that the result was made from, which are kept.
    """
    earlier = read_manifest(folder)
    # The result file marks a whole result, so it is the first to leave and the last to arrive.
    unchanged = [entry for entry in earlier if entry.is_unchanged_in(folder)]
    to_delete = [entry for entry in unchanged if entry.sha256 not in inputs]
    to_delete.sort(key=lambda entry: entry.name != RESULT_FILE)
    new = sorted(entries_for(draft), key=lambda entry: entry.name == RESULT_FILE)
    for entry in new:
        _pass_on_permissions(folder / entry.name, draft / entry.name)
    renamed = []
    with ExitStack() as undo:

        def move(source: Path, target: Path) -> None:
            source.rename(target)
            undo.callback(target.rename, source)

        # Should the process be killed half way, the next one must know both results' files.
        write_manifest(folder, [*earlier, *new], scratch)
        if earlier:
            undo.callback(write_manifest, folder, earlier, scratch)
        else:
            undo.callback((folder / MANIFEST).unlink)
        for number, name in enumerate(dict.fromkeys(entry.name for entry in to_delete)):
            move(folder / name, scratch / f"earlier-{number}")
        for path in _in_the_way(folder, earlier, new):
            renamed.append(_free_name_for(path))
            move(path, renamed[-1])
        for entry in new:
            target = folder / entry.name
            if not target.parent.exists():
                target.parent.mkdir()
                undo.callback(target.parent.rmdir)
            move(draft / entry.name, target)
        write_manifest(folder, new, scratch)
        undo.pop_all()

    for emptied in {(folder / entry.name).parent for entry in to_delete} - {folder}:
        with suppress(OSError):  # It holds other files.
            emptied.rmdir()
    if renamed:
        names = listed([path.name for path in renamed])
        note(f"Files that may hold your own changes were kept, as {names}.")


def _pass_on_permissions(old: Path, new: Path) -> None:
    """Make a file as private as any whose name it takes, but leave its owner able to replace it."""
    if old.is_file():
        with suppress(OSError):  # Some shared drives set permissions themselves, and refuse ours.
            new.chmod(stat.S_IMODE(old.stat().st_mode) | stat.S_IWUSR)


def _in_the_way(folder: Path, earlier: list[Entry], new: list[Entry]) -> Iterator[Path]:
    """Yield what has a name that is needed, and what might be mistaken for part of the result."""
    unverified = [entry for entry in earlier if not entry.sha256]
    for entry in [*new, *unverified]:
        path = folder / entry.name
        if os.path.lexists(path.parent) and not path.parent.is_dir():
            yield path.parent
        elif os.path.lexists(path):
            yield path


def _free_name_for(path: Path) -> Path:
    """Return the first of NAME-earlier, NAME-earlier-2 and so on that nothing has."""
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    candidates = (path.with_stem(f"{path.stem}-earlier{ending}") for ending in endings)
    return next(candidate for candidate in candidates if not os.path.lexists(candidate))
