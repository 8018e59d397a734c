"""Notes and progress bars, on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 0.5
_SECONDS_BETWEEN_LINES = 5.0
_WIDTH = 24
_one_bar = threading.Lock()


def note(text: str) -> None:
    """Tell the user something that is not part of the result."""
    print(text, file=sys.stderr, flush=True)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show a bar for work that takes a while, and yield the function that advances it.

    Only the outermost job shows one. A log file gets an occasional line in its place.
    """
    if not _one_bar.acquire(blocking=False):
        yield lambda _: None
        return
    live = sys.stderr.isatty() or "ipykernel" in sys.modules
    due, done, line = time.monotonic() + (_QUIET_SECONDS if live else 2.0), 0, ""
    first: tuple[float, int] | None = None  # The pace is taken from here, after any compiling.

    def advance(amount: int) -> None:
        nonlocal due, done, line, first
        now, done = time.monotonic(), done + amount
        first = first or (now, done)
        if now >= due and 0 < done < total:
            due = now + (0.1 if live else _SECONDS_BETWEEN_LINES)
            line = f"{label} [{'#' * round(done / total * _WIDTH):.<{_WIDTH}}] {done / total:.0%}"
            if now - first[0] > _QUIET_SECONDS and done > first[1]:
                line += f", {(now - first[0]) * (total - done) / (done - first[1]):.0f} s left"
            print(f"\r{line}  " if live else line, end="" if live else "\n", file=sys.stderr)
            sys.stderr.flush()

    try:
        yield advance
    finally:
        _one_bar.release()
        if live and line:
            print("\r" + " " * (len(line) + 2), end="\r", file=sys.stderr, flush=True)
