"""Notes and progress bars, on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from rich.console import Console
from rich.progress import Progress

_SECONDS_BEFORE_A_BAR = 0.5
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
    """Rich's bar, which quick jobs never show. A log file gets an occasional line in its place."""

    def __init__(self, label: str, total: int) -> None:
        self._is_live = sys.stderr.isatty() or "ipykernel" in sys.modules
        # A notebook is drawn on as a terminal is, since Rich's own way needs ipywidgets.
        console = Console(file=sys.stderr, force_terminal=self._is_live, force_jupyter=False)
        self._bar = Progress(console=console, transient=True, redirect_stdout=False)
        self._bar.add_task(label, total=total)
        [self._task] = self._bar.tasks
        wait = _SECONDS_BEFORE_A_BAR if self._is_live else _SECONDS_BEFORE_A_LINE
        self._due = time.monotonic() + wait

    def advance(self, amount: int) -> None:
        self._bar.advance(self._task.id, amount)
        if time.monotonic() < self._due or self._task.finished:
            return
        self._due = time.monotonic() + _SECONDS_BETWEEN_LINES
        if self._is_live:
            self._bar.start()
        else:
            left = self._task.time_remaining
            line = f"{self._task.description}: {self._task.percentage:.0f}%"
            note(line if left is None else f"{line}, {left:.0f} s left")

    def close(self) -> None:
        self._bar.live.stop()
