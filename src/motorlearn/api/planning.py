"""From a study's names and files to the models, protocols and parameter sets of its cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from motorlearn.analysis.sweep.plan import OWNERS, Axis, Owner, Plan
from motorlearn.analysis.sweep.study import MAX_CELLS, Study, labels
from motorlearn.api import catalogue
from motorlearn.api.families import family_named
from motorlearn.api.reading import read
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.model import Model, Protocol
from motorlearn.core.parameters import find, parameter_sets
from motorlearn.core.result import Result
from motorlearn.core.settings import Settings
from motorlearn.io.files import fingerprint, located
from motorlearn.io.results import RESULT_FILE, load
from motorlearn.io.user_model import split_address

Base = TypeVar("Base", bound=Settings)

MAX_RUNS = 100_000_000
MAX_VARIANTS = 10_000


@dataclass
class Files:
    """Finds the files that a study names, and remembers them for the record."""

    folder: Path
    named: list[Path] = field(default_factory=list)

    def find(self, given: Any) -> Any:
        """Return a file's name as a path from the study's folder, and anything else as it is."""
        if not isinstance(given, str | PathLike):
            return given
        self.named.append(self.folder / given)
        return self.named[-1]

    def fingerprints(self) -> dict[str, str]:
        """Return the hashes of all that were named."""
        paths = (path / RESULT_FILE if path.is_dir() else path for path in self.named)
        return fingerprint(*filter(Path.is_file, paths))


def make_plan(study: Study, files: Files) -> Plan:
    """Check a study and spell it out. One that is too large is refused before any file is read."""
    grid, scoring = study.axes(), study.scoring()
    cells = prod(map(len, grid.values()))
    if cells > MAX_CELLS or cells * study.runs > MAX_RUNS:
        raise InputError(
            f"this study asks for {cells * study.runs:,} runs ({cells:,} cells of {study.runs:,}). "
            f"The limits are {MAX_RUNS:,} runs and {MAX_CELLS:,} cells. Use a coarser grid or "
            "fewer runs."
        )
    fit = files.find(study.fit)
    fit = load(fit) if isinstance(fit, Path) else fit
    model = catalogue.as_fitted(_model(study.model, files), fit)
    protocol = _protocol(model, study, files)
    known: dict[Owner, list[str]] = {
        "model": list(type(model).model_fields),
        "protocol": list(type(protocol).model_fields),
        "parameter": [parameter.name for parameter in model.parameters],
    }
    choices: dict[Owner, dict[str, list[Any]]] = {owner: {} for owner in OWNERS}
    axes = []
    fixed = {key: [value] for key, value in study.fixed().items()}
    for table, entries in (("grid", grid), ("set", fixed)):
        for key, values in entries.items():
            owner, name = _owner(table, key, known)
            with located(f"{table}, {key}"):
                if name in choices[owner]:
                    raise InputError("this is given twice. Keep it in either grid or set.")
                unit = find(model.parameters, name).unit if owner == "parameter" else ""
                if owner == "parameter":
                    values = _numbers(model, name, values)
                if table == "grid":
                    axes.append(Axis(key, owner, labels(values), unit))
                choices[owner][name] = [_setting(model, name, value, files) for value in values]
    variants = prod(len(axis.labels) for axis in axes if axis.owner != "parameter")
    if variants > MAX_VARIANTS:
        raise InputError(
            f"grid has {variants:,} combinations of model and protocol settings, above the limit "
            f"of {MAX_VARIANTS:,}. Use a coarser grid."
        )
    return Plan(
        tuple(axes),
        _variants(model, choices["model"]),
        _variants(protocol, choices["protocol"]),
        _sets(model, choices["parameter"], fit),
        study.runs,
        study.seed,
        scoring,
    )


def _model(given: Any, files: Files) -> Model:
    if isinstance(given, str) and ".py" in given:
        file, name = split_address(given)
        given = f"{files.find(file)}:{name}"
    return catalogue.model(given)


def _protocol(model: Model, study: Study, files: Files) -> Protocol:
    source, settings = study.protocol, {}
    with located("protocol"):
        if isinstance(source, Mapping):
            settings = {
                str(key): _setting(model, key, value, files) for key, value in source.items()
            }
            source = None
        elif isinstance(source, PathLike) or str(source).casefold().endswith(".toml"):
            source = files.find(source)
    if study.like is not None:
        if source is not None:
            raise InputError("give either like or a protocol's file, not both.")
        options = dict(study.like) if isinstance(study.like, Mapping) else {"file": study.like}
        with located("like"):
            data = read(files.find(options.pop("file", None)), **options)
            if data.family != model.family:
                subject = family_named(data.family).subject
                raise InputError(f"{model.name} is no model of {subject}.")
        source = data.protocol
    with located("protocol"):
        if source is None and settings:
            return catalogue.protocol(model, settings)
        return catalogue.protocol(model, source, **settings)


def _setting(model: Model, name: str, value: Any, files: Files) -> Any:
    """Read a protocol's setting that names a file, once however many cells use it."""
    readers = family_named(model.family).protocols().file_settings
    return readers[name](files.find(value), Path()) if name in readers else value


def _owner(table: str, key: str, known: Mapping[Owner, list[str]]) -> tuple[Owner, str]:
    """Return whose name a key is, and the key without a prefix such as `protocol.`."""
    prefix = next((f"{owner}." for owner in OWNERS if key.startswith(f"{owner}.")), "")
    path = key.removeprefix(prefix)
    name = path.partition(".")[0]
    candidates = [owner for owner in reversed(OWNERS) if prefix in ("", f"{owner}.")]
    owners = [owner for owner in candidates if name in known[owner]]
    if not owners:
        raise unknown("name", name, [n for owner in candidates for n in known[owner]], table)
    if len(owners) > 1:
        spelled = " or ".join(f"{owner}.{path}" for owner in owners)
        raise InputError(f"{table}: {name} has two meanings. Write {spelled}.")
    return owners[0], path


def _numbers(model: Model, name: str, values: list[Any]) -> list[float]:
    if any(isinstance(value, bool | list | tuple) for value in values):
        raise InputError("a parameter takes one number in set, or a flat list of them in grid.")
    numbers: list[float] = find(model.parameters, name).check(values).tolist()
    return numbers


def _variants(base: Base, choices: Mapping[str, list[Any]]) -> tuple[Base, ...]:
    """Return a model or protocol with every combination of the values."""
    variants = []
    for values in product(*choices.values()):
        chosen = dict(zip(choices, values, strict=True))
        # Whole settings come before their parts, which they would otherwise undo.
        whole = base.replace(**{name: v for name, v in chosen.items() if "." not in name})
        changes: dict[str, Any] = {}
        for path in sorted((path for path in chosen if "." in path), key=lambda p: p.count(".")):
            name, *steps = path.split(".")
            with located(path):
                current = changes.get(name, getattr(whole, name))
                changes[name] = _changed(current, steps, chosen[path])
        variants.append(whole.replace(**changes) if changes else whole)
    return tuple(variants)


def _changed(whole: Any, steps: list[str], value: Any) -> Any:
    """Put a value at a place inside a setting, such as (2, trials) of `blocks`."""
    if not steps:
        return value
    step, *rest = steps
    if isinstance(whole, Settings):
        return whole.replace(**{step: _changed(getattr(whole, step, None), rest, value)})
    entries = [str(number) for number in range(1, len(whole) + 1)] if type(whole) is tuple else []
    if step not in entries:
        raise unknown("entry", step, entries)
    at = entries.index(step)
    return (*whole[:at], _changed(whole[at], rest, value), *whole[at + 1 :])


def _sets(model: Model, choices: Mapping[str, list[float]], fit: Any) -> pd.DataFrame:
    """Cross the parameters' values. The others come from a fit, or are the defaults."""
    estimates: dict[Any, Any] = {}
    if fit is not None:
        with located("fit"):
            if not isinstance(fit, Result):
                raise InputError("give the folder of a saved fit. Single values belong in set.")
            fitted = parameter_sets(model.parameters, fit)
            if len(fitted) > 1:
                raise InputError(f"it has {len(fitted)} participants. Give the fit of one.")
        estimates = dict(fitted.items())
    crossed = (column.ravel() for column in np.meshgrid(*choices.values(), indexing="ij"))
    return parameter_sets(model.parameters, estimates | dict(zip(choices, crossed, strict=True)))
