"""Keeping a kernel's machine code on disk, under a name made of all that it was built from.

Numba's own cache watches only the kernel's file, and would run old code after a change to a helper
or a constant in another. It also keeps one index for all processors, which computers that share an
install would overwrite with each other's code. A key in the file's name settles both.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.codegen import get_host_cpu_features

_ROOT = Path(__file__).parents[2]
"""The folder that holds the package."""
_OWN_IMPORT = re.compile(r"^ *from (motorlearn[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_LETTERS_OF_KEY = 16  # Paths on Windows must be short.
_UNUSABLE = (OSError, EOFError, UnpicklingError)
"""What comes of a full disk, a colleague's private file, or one that a power cut left short."""


def keep_on_disk(dispatcher: Any) -> None:
    """Do for a compiled function what `cache=True` would, but under our key."""
    with suppress(RuntimeError):  # No folder can be written, so each process compiles afresh.
        dispatcher._cache = _Cache(dispatcher.py_func)  # type: ignore[no-untyped-call]


def build_key(sources: Iterable[bytes]) -> str:
    """Return a hash of some source code, of the compiler and of the processor."""
    machine = (
        *(numba.__version__, llvmlite.__version__, np.__version__),
        llvmlite.binding.get_process_triple(),
        llvmlite.binding.get_host_cpu_name(),
        get_host_cpu_features(),
    )
    return sha256(b"\0".join([repr(machine).encode(), *sources])).hexdigest()[:_LETTERS_OF_KEY]


@cache
def _key_of(module: str) -> str:
    """Return the key of a module's kernels, from it and all of ours that it imports in the end."""
    sources = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in sources:
            sources[name], imported = _source_and_imports(name)
            waiting += imported
    return build_key(sources[name].encode() for name in sorted(sources))


@cache
def _source_and_imports(module: str) -> tuple[str, list[str]]:
    """Return a module's text, and the names of what it imports. Those of no module have no text.

    Imports are found by their pattern, since parsing the files would slow every start.
    """
    stem = _ROOT.joinpath(*module.split("."))
    files = (path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file())
    source = "".join(path.read_text(encoding="utf-8") for path in files)
    imported = []
    for origin, names in _OWN_IMPORT.findall(source):
        imported.append(origin)
        if _ROOT.joinpath(*origin.split(".")).is_dir():  # The names may be a package's modules.
            imported += [f"{origin}.{name}" for name in re.findall(r"\w+", names)]
    return source, imported


class _KeyedNames(CompileResultCacheImpl):
    """Puts the key in the names of a kernel's files."""

    def __init__(self, function: Any) -> None:
        self._key = _key_of(function.__module__)
        super().__init__(function)  # type: ignore[no-untyped-call]

    def get_filename_base(self, fullname: str, abiflags: str) -> Any:
        return super().get_filename_base(f"{fullname}-{self._key}", abiflags)  # type: ignore[no-untyped-call]


class _Cache(FunctionCache):
    """A cache whose failure costs only the time to compile again."""

    _impl_class = _KeyedNames

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the saved code for these types of argument, or None to have it compiled."""
        try:
            code = super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except _UNUSABLE:
            with suppress(OSError):
                self.flush()  # type: ignore[no-untyped-call]
            return None
        # Two processes that compile for different types at once can number their files alike.
        return code if code is not None and code.signature.args == tuple(sig) else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(*_UNUSABLE):
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]
