"""One route for parallel work: local threads (kernels release the GIL) or a user's executor."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import TypeVar

from motorlearn.core.errors import InputError
from motorlearn.core.options import check_count

Item = TypeVar("Item")
Answer = TypeVar("Answer")

MAX_WORKERS = 1024
_REMOTE_IN_FLIGHT = 256
_workers: ContextVar[int | None] = ContextVar("workers", default=None)


def worker_count() -> int:
    """Return how many threads the current job may use."""
    affinity = getattr(os, "sched_getaffinity", None)  # A cluster job's share, where there is one.
    return _workers.get() or (len(affinity(0)) if affinity else os.cpu_count() or 1)


@contextmanager
def using_workers(count: int | None) -> Iterator[None]:
    """Limit the threads of all work inside the block. None changes nothing."""
    if count is not None:
        check_count("workers", count, 1, MAX_WORKERS)
    token = _workers.set(count or _workers.get())
    try:
        yield
    finally:
        _workers.reset(token)


def check_executor(executor: object) -> None:
    """Refuse anything but an executor or None."""
    if not isinstance(executor, Executor | None):
        raise InputError("executor must be an Executor, such as a Dask client's get_executor().")


def parallel_map(
    function: Callable[[Item], Answer], items: Iterable[Item], executor: Executor | None = None
) -> Iterator[Answer]:
    """Yield `function(item)` in order, with few answers in memory at once.

    Work nested inside `function` stays on its thread. An `executor` needs picklable arguments.
    """
    remaining = iter(items)
    first = list(islice(remaining, 2))
    workers = worker_count()
    if executor is None and (workers == 1 or len(first) < 2):
        yield from map(function, chain(first, remaining))
        return
    in_flight = _REMOTE_IN_FLIGHT if executor else 4 * workers
    pending: deque[Future[Answer]] = deque()
    with ExitStack() as stack:
        pool = executor or stack.enter_context(ThreadPoolExecutor(workers))
        try:
            for item in chain(first, remaining):
                pending.append(pool.submit(_alone, function, item))
                if len(pending) >= in_flight:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def _alone(function: Callable[[Item], Answer], item: Item) -> Answer:
    with using_workers(1):
        return function(item)
