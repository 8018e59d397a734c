"""Many fits, here or on a cluster."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import TypeVar

from motorlearn.bomi.model import CursorModel
from motorlearn.core.errors import InputError
from motorlearn.core.parallel import parallel_map, worker_count
from motorlearn.core.progress import progress
from motorlearn.inference.bomi.cautions import grouped
from motorlearn.inference.bomi.simulator import Report

Work = TypeVar("Work")
Done = TypeVar("Done")

_TICKS = 1000


def distinct(models: Sequence[CursorModel]) -> dict[str, CursorModel]:
    """Name models by the settings that they were given, so that variants of one can compete."""
    named = {}
    for model in models:
        changed = ", ".join(f"{k}={v}" for k, v in model.model_dump(exclude_defaults=True).items())
        named[f"{model.name} ({changed})" if changed else model.name] = model
    return named


def each(
    function: Callable[[Work, Report], Done], jobs: Sequence[Work], executor: Executor | None
) -> list[Done | InputError]:
    """Return each job's outcome, or the reason that it has none."""
    label = "Fitting" if len(jobs) == 1 else f"{len(jobs)} fits"
    with progress(label, len(jobs) * _TICKS) as advance:
        if executor is None:
            return _here(function, jobs, advance)
        attempts = []
        for outcome in parallel_map(partial(_attempt, function, None), jobs, executor):
            attempts.append(outcome)
            advance(_TICKS)
        return attempts


def outcomes(
    names: Iterable[str], attempts: Iterable[Done | InputError]
) -> tuple[list[Done], list[str]]:
    """Return what succeeded, and cautions that say who is left out."""
    done, reasons = [], []
    for name, attempt in zip(names, attempts, strict=True):
        if isinstance(attempt, InputError):
            reasons.append((name, str(attempt)))
        else:
            done.append(attempt)
    if not done:
        raise InputError(": ".join(reasons[0]))
    return done, [f"Left out {reason}" for reason in grouped(reasons)]


def _here(
    function: Callable[[Work, Report], Done], jobs: Sequence[Work], advance: Callable[[int], None]
) -> list[Done | InputError]:
    # A single fit already uses every core, but whole fits side by side leave fewer idle.
    if len(jobs) < 2 * worker_count():
        return [_attempt(function, advance, job) for job in jobs]
    stopped = Event()

    def go_on(ticks: int) -> None:
        if stopped.is_set():  # After Ctrl-C, nobody should wait for the running fits to end.
            raise CancelledError
        advance(ticks)

    with ThreadPoolExecutor(worker_count()) as pool:
        try:
            return list(parallel_map(partial(_attempt, function, go_on), jobs, pool))
        finally:
            stopped.set()


def _attempt(
    function: Callable[[Work, Report], Done], advance: Callable[[int], None] | None, job: Work
) -> Done | InputError:
    reported = 0

    def report(share: float) -> None:
        nonlocal reported
        if advance and (ticks := int(min(share, 1) * _TICKS)) > reported:
            advance(ticks - reported)
            reported = ticks

    try:
        return function(job, report)
    except InputError as error:
        return error
    finally:
        report(1)
