"""Notes and progress bars, on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from rich.console import Console
from rich.progress import Progress

_SECONDS_TO_SHOW = 0.5
_SECONDS_BEFORE_A_LINE = 2.0
_SECONDS_BETWEEN_LINES = 5.0
_one_bar = threading.Lock()


def note(text: str) -> None:
    """Tell the user something that is not part of the result."""
    print(text, file=sys.stderr, flush=True)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show the progress of work that takes a while. Only the outermost job shows any.

    Args:
        label: What is being done, such as "Fitting".
        total: The amount of work, in any unit.

    Yields:
        The function to call with each amount that is done.
    """
    if not _one_bar.acquire(blocking=False):
        yield lambda _: None
        return
    try:
        with closing(_Bar(label, total)) as bar:
            yield bar.advance
    finally:
        _one_bar.release()


class _Bar:
    """Rich's bar, which quick jobs never show. Only a terminal can draw and erase it.

    A notebook gets one plain line that is written over, and a log file an occasional line.
    """

    def __init__(self, label: str, total: int) -> None:
        self._in_terminal = sys.stderr.isatty()
        self._in_notebook = not self._in_terminal and "ipykernel" in sys.modules
        console = Console(file=sys.stderr, force_jupyter=False)
        self._bar = Progress(console=console, transient=True, redirect_stdout=False)
        self._bar.add_task(label, total=total)
        [self._task] = self._bar.tasks
        is_watched = self._in_terminal or self._in_notebook
        self._due = time.monotonic() + (_SECONDS_TO_SHOW if is_watched else _SECONDS_BEFORE_A_LINE)
        self._pause = _SECONDS_TO_SHOW if is_watched else _SECONDS_BETWEEN_LINES
        self._written = 0  # The length of a notebook's line.

    def advance(self, amount: int) -> None:
        self._bar.advance(self._task.id, amount)
        if time.monotonic() < self._due or self._task.finished:
            return
        self._due = time.monotonic() + self._pause
        if self._in_terminal:
            self._bar.start()
            return
        line = f"{self._task.description}: {self._task.percentage:.0f}%"
        if self._task.time_remaining is not None:
            line += f", {self._task.time_remaining:.0f} s left"
        if self._in_notebook:
            self._write_over(line)
        else:
            note(line)

    def close(self) -> None:
        self._bar.live.stop()
        if self._written:
            self._write_over("")

    def _write_over(self, line: str) -> None:
        print(line.ljust(self._written), end="\r", file=sys.stderr, flush=True)
        self._written = len(line)
