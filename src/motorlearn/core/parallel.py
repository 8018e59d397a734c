"""One route for parallel work: local threads (kernels release the GIL) or a user's executor."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import TypeVar

from threadpoolctl import threadpool_limits

from motorlearn.core.errors import InputError

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# How many tasks are submitted ahead of the one whose answer is awaited. That must be enough to keep
# every worker busy, and a cluster's size is unknown; any more only hold answers in memory.
_AHEAD_FOR_EACH_THREAD = 4
_AHEAD_ON_A_CLUSTER = 256
_workers: ContextVar[int | None] = ContextVar("workers", default=None)


def worker_count() -> int:
    """Return how many threads the current job may use."""
    affinity = getattr(os, "sched_getaffinity", None)  # A cluster job's share, where there is one.
    return _workers.get() or (len(affinity(0)) if affinity else os.cpu_count() or 1)


@contextmanager
def using_workers(count: int | None) -> Iterator[None]:
    """Limit the threads of all work inside the block. None changes nothing."""
    token = _workers.set(count or _workers.get())
    try:
        yield
    finally:
        _workers.reset(token)


@contextmanager
def running(workers: int | None, executor: object = None) -> Iterator[None]:
    """Set the stage for a verb's work, with a user's options `workers` and `executor`.

    BLAS is held to one thread, since its own would compete with ours, and make sums depend on the
    number of cores. That reaches only the libraries that are loaded, so import the work first.
    """
    if not isinstance(executor, Executor | None):
        raise InputError("`executor` must be an Executor, such as what ml.cluster yields.")
    with using_workers(workers), threadpool_limits(1, "blas"):
        yield


def parallel_map(
    function: Callable[[Item], Answer], items: Iterable[Item], executor: Executor | None = None
) -> Iterator[Answer]:
    """Yield `function(item)` for each item in order, with few answers in memory at once.

    Args:
        function: The work. Any parallel work inside it stays on its own thread.
        items: Its arguments, which are drawn only as they are needed.
        executor: Where to run it, if not on local threads. Both must then be picklable.
    """
    remaining = iter(items)
    first_two = list(islice(remaining, 2))
    every_item = chain(first_two, remaining)
    workers = worker_count()
    if executor is None and (workers == 1 or len(first_two) < 2):
        yield from map(function, every_item)
        return
    ahead = _AHEAD_ON_A_CLUSTER if executor else _AHEAD_FOR_EACH_THREAD * workers
    pending: deque[Future[Answer]] = deque()
    with ExitStack() as stack:
        pool = executor or stack.enter_context(ThreadPoolExecutor(workers))
        try:
            for item in every_item:
                pending.append(pool.submit(_on_one_thread, function, item))
                if len(pending) >= ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:  # After an error or Ctrl-C, nothing more should start.
            for future in pending:
                future.cancel()


def _on_one_thread(function: Callable[[Item], Answer], item: Item) -> Answer:
    with using_workers(1):
        return function(item)
