"""A user's own model, from `file.py:Name`.

The file may import its neighbours, as a script would. They are read with it, and run as a private
package that is named after their contents. So two folders can each have a `helpers.py`, an edit
always takes effect, and a model can be sent to a computer that has none of the files.
"""

import ast
import builtins
import copyreg
import inspect
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from hashlib import sha256
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from motorlearn.core.errors import InputError, unknown
from motorlearn.core.model import Model
from motorlearn.core.words import listed
from motorlearn.io.files import existing_file, reading

MAX_SOURCE_BYTES = 2**20

_NEVER_NEIGHBOURS = {*sys.stdlib_module_names, "motorlearn"}
_MAIN = "__model__"
"""The name of the model's own file inside its package."""


def load_model(address: str) -> type[Model]:
    """Run a Python file and return one of its models.

    Args:
        address: "file.py:Name", or "file.py" if it defines only one.
    """
    file, name = split_address(address)
    path = existing_file(file, MAX_SOURCE_BYTES)
    modules = {_MAIN: _Module.read(path)}
    _add_neighbours(_MAIN, path.parent, modules)
    models = _installed(modules).models()
    if not models:
        raise InputError(
            f"{path} defines no model. Subclass TrialModel or CursorModel, with its methods."
        )
    # A file may hold base classes beside its model, or import them from a neighbour.
    own = [n for n, model in models.items() if model.__module__.endswith(_MAIN)]
    candidates = [n for n in own if not inspect.isabstract(models[n])] or list(models)
    if not name:
        if len(candidates) > 1:
            raise InputError(
                f"{path} holds the models {listed(candidates)}. Name one, as in "
                f"{path}:{candidates[0]}."
            )
        [name] = candidates
    if name not in models:
        raise unknown("model", name, models, f"{path}:NAME")
    return models[name]


def split_address(address: str) -> tuple[str, str]:
    """Return the file of "file.py:Name", and the name, which is empty if it was left out."""
    stem, suffix, name = address.rpartition(".py")
    return stem + suffix, name.removeprefix(":").strip()


class _Module(NamedTuple):
    """One file of Python."""

    file: str
    source: bytes

    @classmethod
    def read(cls, path: Path) -> "_Module":
        with reading(path, "a Python file"):
            return cls(str(path), path.read_bytes())

    @property
    def is_package(self) -> bool:
        return self.file.endswith("__init__.py")


def _add_neighbours(name: str, folder: Path, modules: dict[str, _Module]) -> None:
    """Add the files in `folder` that a module imports, and those that they import in turn."""
    for imported in _imports(name, modules[name]):
        steps = imported.split(".")
        if steps[0] in _NEVER_NEIGHBOURS:
            continue
        for depth in range(1, len(steps) + 1):  # Importing a.b runs a first.
            neighbour = ".".join(steps[:depth])
            stem = folder.joinpath(*steps[:depth])
            files = [path for path in (stem / "__init__.py", Path(f"{stem}.py")) if path.is_file()]
            if neighbour in modules or not files:
                continue
            # In a model's file called control.py, `import control` means the installed library.
            if name == _MAIN and str(files[0]) == modules[_MAIN].file:
                break
            modules[neighbour] = _Module.read(files[0])
            for above in range(1, depth):  # A folder needs no __init__.py to be imported from.
                empty = _Module(str(folder.joinpath(*steps[:above], "__init__.py")), b"")
                modules.setdefault(".".join(steps[:above]), empty)
            _add_neighbours(neighbour, folder, modules)


def _imports(name: str, module: _Module) -> Iterator[str]:
    """Yield the full name of everything that a module imports, inside its functions too."""
    try:
        tree = ast.parse(module.source)
    except (SyntaxError, ValueError, RecursionError):
        return  # Running it will say what is wrong, and where.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            steps = name.split(".") + (["__init__"] if module.is_package else [])
            origin = steps[: -node.level] if node.level else []
            origin += [node.module] if node.module else []
            yield from (".".join([*origin, alias.name]) for alias in node.names)


@dataclass(frozen=True)
class _Package(MetaPathFinder, Loader):
    """A model's file and its neighbours, which Python's import system loads from memory."""

    modules: Mapping[str, _Module]

    @cached_property
    def name(self) -> str:
        contents = repr(sorted(self.modules.items())).encode()
        return f"motorlearn_user_{sha256(contents).hexdigest()[:16]}"

    def __reduce__(self) -> tuple[Any, ...]:
        # It is installed as it is unpickled, since the model's settings may be of its classes.
        return _installed, (self.modules,)

    def models(self) -> dict[str, type[Model]]:
        """Run the model's file, unless that has been done, and return the models that it offers."""
        try:
            main = import_module(f"{self.name}.{_MAIN}")
        except Exception as error:
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            reason = kind + str(error).replace(f"{self.name}.", "")
            raise InputError(f"{self._place_of(error)}: {reason}") from None
        models = {
            name: value
            for name, value in vars(main).items()
            if isinstance(value, type)
            and issubclass(value, Model)
            and value.__module__.startswith(self.name)
        }
        for name, model in models.items():
            # A worker on another computer has no such files, so a pickled model carries them.
            copyreg.pickle(model, partial(_pickled, self, name))
        return models

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, name = fullname.partition(".")
        if package != self.name or (name and name not in self.modules):
            return None
        return ModuleSpec(fullname, self, is_package=not name or self.modules[name].is_package)

    def exec_module(self, module: ModuleType) -> None:
        if name := module.__name__.partition(".")[2]:
            file, source = self.modules[name]
            module.__file__ = str(Path(file).absolute())
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
            exec(compile(source, file, "exec"), vars(module))

    def _import(
        self, name: str, scope: Any = None, _: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """Carry out an import statement, taking a neighbour as if it were `from . import`."""
        outermost = name.partition(".")[0]
        if level == 0 and outermost in self.modules:
            return __import__(name, {"__package__": self.name}, None, fromlist, 1)
        if outermost == "numba":
            from motorlearn.io.numba_cache import cache_apart  # Numba is slow to import.

            cache_apart(self.name)
        return __import__(name, scope, None, fromlist, level)

    def _place_of(self, error: Exception) -> str:
        """Return the last of the user's own lines that an error passed through."""
        files = {module.file for module in self.modules.values()}
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in files]
        if not frames:
            return self.modules[_MAIN].file
        return f"{frames[-1].filename}, line {frames[-1].lineno}"


def _installed(modules: Mapping[str, _Module]) -> _Package:
    """Return these files as a package that Python can import."""
    package = _Package(modules)
    if package not in sys.meta_path:
        sys.meta_path.append(package)
    return package


def _pickled(package: _Package, name: str, model: Model) -> tuple[Any, ...]:
    return _unpickled, (package, name, dict(model))


def _unpickled(package: _Package, name: str, settings: dict[str, Any]) -> Model:
    return package.models()[name](**settings)
