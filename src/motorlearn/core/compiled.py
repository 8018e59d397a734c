"""How kernels are compiled: cached on disk, free of the GIL, and announced."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from motorlearn.core.kernel_cache import keep_on_disk
from motorlearn.core.progress import note

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused multiply-adds only: the other fast-math flags would hide a diverged run's NaN.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function of plain arrays on first use, and keep the machine code on disk."""
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    keep_on_disk(dispatcher)
    return cast(Function, dispatcher)


def uncounted_kernel(function: Function) -> Function:
    """Compile a kernel that makes no arrays, and so need not count references to them.

    Each count is an atomic instruction, and Numba cannot prune those round a loop that ends early.
    """
    return kernel(function, _nrt=False)


def inlined(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


class _Announcer(event.Listener):
    """Says why the first call is slow. A load from the cache raises no event."""

    announced = False

    def on_start(self, event: Any) -> None:
        ours = event.data["dispatcher"].py_func.__module__.startswith("motorlearn.")
        if ours and not self.announced:
            self.announced = True
            note("Compiling for this computer. This happens once; later calls start at once.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
