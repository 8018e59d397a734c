"""Work on a Dask cluster, through the same `Executor` interface as local threads."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager

from motorlearn.core.errors import InputError, require_extra
from motorlearn.core.progress import note

_CONNECT_SECONDS = 5
"""Shorter than Dask's own wait, so that a mistyped address is soon reported."""
_ADDRESS_REMEDY = "Give the address that `dask scheduler` printed, such as tcp://HOST:8786."


@contextmanager
def connected(address: str) -> Iterator[Executor]:
    """Yield an executor on the Dask scheduler at an address such as tcp://HOST:8786.

    Inside the block, the loss of the scheduler or of its workers becomes an `InputError`.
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
            yield client.get_executor(pure=False)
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
