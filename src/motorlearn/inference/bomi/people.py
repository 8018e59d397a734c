"""Many fits, here or on a cluster."""

from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TypeVar

from motorlearn.bomi.model import CursorModel
from motorlearn.core.errors import InputError
from motorlearn.core.parallel import parallel_map, worker_count
from motorlearn.core.progress import progress

Work = TypeVar("Work")
Done = TypeVar("Done")


def distinct(models: Sequence[CursorModel]) -> dict[str, CursorModel]:
    """Name models by the settings that they were given, so that variants of one can compete."""
    named = {}
    for model in models:
        changed = ", ".join(f"{k}={v}" for k, v in model.model_dump(exclude_defaults=True).items())
        named[f"{model.name} ({changed})" if changed else model.name] = model
    return named


def each(
    function: Callable[[Work], Done], jobs: Sequence[Work], executor: Executor | None
) -> Generator[Done | InputError, None, None]:
    """Yield each job's outcome, or the reason that it has none."""
    attempt = partial(_attempt, function)
    if len(jobs) == 1 and executor is None:
        yield attempt(jobs[0])
        return
    # A single fit already uses every core, but whole fits side by side leave fewer idle.
    few = executor is None and len(jobs) < 2 * worker_count()
    with progress(f"{len(jobs)} fits", len(jobs)) as advance:
        for outcome in map(attempt, jobs) if few else parallel_map(attempt, jobs, executor):
            advance(1)
            yield outcome


def outcomes(
    names: Iterable[str], attempts: Iterable[Done | InputError]
) -> tuple[list[Done], list[str]]:
    """Return what succeeded, and a caution for each participant who is left out."""
    done, reasons = [], []
    for name, attempt in zip(names, attempts, strict=True):
        if isinstance(attempt, InputError):
            reasons.append(f"{name}: {attempt}")
        else:
            done.append(attempt)
    if not done:
        raise InputError(reasons[0])
    return done, [f"Left out {reason}" for reason in reasons]


def _attempt(function: Callable[[Work], Done], job: Work) -> Done | InputError:
    try:
        return function(job)
    except InputError as error:
        return error
