"""Numba's `cache=True` for the functions in a user's model files.

Numba's cached code names the module that it came from, and imports that when it is loaded. The
modules of `user_model` change their name with every edit, and exist only while motorlearn runs. So
their code must not share a cache with the user's own scripts, nor be loaded under another name.
"""

from collections.abc import Callable
from typing import Any, Self

from numba.core.caching import CacheImpl, UserWideCacheLocator

from motorlearn.core.kernel_cache import build_key

_packages: set[str] = set()


def cache_apart(package: str) -> None:
    """Give the functions of a user's package a cache of their own, before any is defined."""
    if not _packages:
        CacheImpl._locator_classes.insert(0, _Locator)  # Numba takes the first that answers.
    _packages.add(package)


class _Locator(UserWideCacheLocator):
    """Keeps code in the user's cache folder, and takes it as fresh while its module's name holds.

    It never looks at the source file, which a worker on another computer does not have.
    """

    module: str

    @classmethod
    def from_function(cls, py_func: Callable[..., Any], py_file: str) -> Self | None:
        if str(py_func.__module__).partition(".")[0] not in _packages:
            return None
        locator = cls(py_func, py_file)
        locator.module = py_func.__module__
        return locator

    def get_disambiguator(self) -> str:
        line = super().get_disambiguator()  # type: ignore[no-untyped-call]
        return f"{line}-{build_key([self.module.encode()])}"

    def get_source_stamp(self) -> str:
        return self.module
