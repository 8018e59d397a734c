"""Work on a Dask cluster, through the same `Executor` interface as local threads."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from typing import Any

from motorlearn.core.errors import InputError, require_extra
from motorlearn.core.progress import note

_CONNECT_SECONDS = 5
"""Shorter than Dask's own wait, so that a mistyped address is soon reported."""
_ADDRESS_REMEDY = "Give the address that `dask scheduler` printed, such as tcp://HOST:8786."
_SECONDS_BETWEEN_LOOKS = 0.5


class _Watched(Executor):
    """An executor whose unfinished work is cancelled while its scheduler is lost.

    Dask's own waits for ever for an answer that was on its way when the scheduler went.
    """

    def __init__(self, executor: Executor, is_connected: Callable[[], bool]) -> None:
        self._executor = executor
        self._is_connected = is_connected
        self._unfinished: set[Future[Any]] = set()
        self._ended = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **more: Any) -> Future[Any]:
        future = self._executor.submit(function, *arguments, **more)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._ended.set()

    def _watch(self) -> None:
        while not self._ended.wait(_SECONDS_BETWEEN_LOOKS):
            if not self._is_connected():
                for future in self._unfinished.copy():
                    future.cancel()


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """Connect to a Dask scheduler for the length of a `with` block.

    Inside the block, the loss of the scheduler or of its workers becomes an `InputError`, where a
    Dask client's own executor could wait for ever.

    Args:
        address: What `dask scheduler` printed, such as tcp://HOST:8786.

    Returns:
        A context whose value is the `executor` that `fit`, `compare`, `recover` and `sweep` take.

    Example:
        <!-- not run -->
        ```python
        with ml.cluster("tcp://HOST:8786") as executor:
            ml.recover("hml", participants=200, executor=executor)
        ```
    """
    require_extra("distributed", "cluster", "Running on a cluster")
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm.core import CommClosedError

    if not address.strip():  # Dask would start a cluster of its own.
        raise InputError(f"The scheduler's address is empty. {_ADDRESS_REMEDY}")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}. {_ADDRESS_REMEDY}") from None
    with client:
        if not client.nthreads():
            note(f"Waiting for a worker. Start one with: dask worker {address}")
        try:
            # Dask would hash the arguments of a pure task, and give equal tasks one answer.
            executor = client.get_executor(pure=False)
            with _Watched(executor, lambda: client.status == "running") as watched:
                yield watched
        except KilledWorker:
            raise InputError(
                f"Workers at {address} died repeatedly on the same work. See their logs; "
                "they may need more memory."
            ) from None
        except (CancelledError, ClosedClientError, CommClosedError):
            logging.getLogger("distributed.client").disabled = True  # It would log a traceback.
            raise InputError(
                f"The scheduler at {address} went away. Start it, and run this again."
            ) from None
