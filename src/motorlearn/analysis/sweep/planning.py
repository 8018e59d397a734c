"""From the names in a study to the models, protocols and parameter sets of its cells."""

from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import TypeAlias

import numpy as np
import pandas as pd

from motorlearn.analysis.sweep.grid import axis_labels
from motorlearn.analysis.sweep.plan import OWNERS, Axis, Owner, Plan
from motorlearn.analysis.sweep.study import Study
from motorlearn.analysis.sweep.variants import variants_of
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.model import Model, Protocol
from motorlearn.core.parameters import Parameter, find, parameter_sets
from motorlearn.core.result import Result
from motorlearn.io.files import located

MAX_VARIANTS = 10_000
"""Far fewer than there may be cells, since each is checked, kept and simulated on its own."""

ReadSetting: TypeAlias = Callable[[str, object], object]
"""Takes a setting's name and value. It reads a value that names a file, and passes any other."""


def make_plan(
    study: Study, model: Model, protocol: Protocol, fit: object, read_setting: ReadSetting
) -> Plan:
    """Check a study's grid and its fixed values, and spell out what is to be run.

    Args:
        study: What the user asked for.
        model: The model that it names, before the grid changes any setting.
        protocol: Its protocol, likewise.
        fit: The fit that it names, loaded, or None.
        read_setting: Called once for each value, however many cells use it.
    """
    names: dict[Owner, list[str]] = {
        "model": list(type(model).model_fields),
        "protocol": list(type(protocol).model_fields),
        "parameter": [parameter.name for parameter in model.parameters],
    }
    # A fixed value is crossed with the rest like any axis, but makes no dimension of the result.
    entries = [("grid", key, values) for key, values in study.swept_values.items()]
    entries += [("set", key, [value]) for key, value in study.fixed_values.items()]
    values_of: dict[Owner, dict[str, Sequence[object]]] = {owner: {} for owner in OWNERS}
    axes = []
    for table, key, values in entries:
        owner, path = _owner_and_path(table, key, names)
        with located(f"{table}, {key}"):
            if path in values_of[owner]:
                raise InputError("this is given twice. Keep it in either grid or set.")
            unit = ""
            if owner == "parameter":
                parameter = find(model.parameters, path)
                unit = parameter.unit
                values = _checked_values(parameter, values)
            if table == "grid":
                axes.append(Axis(key, owner, axis_labels(values), unit))
            values_of[owner][path] = [read_setting(path, value) for value in values]
    _check_variants(axes)
    return Plan(
        axes=tuple(axes),
        models=variants_of(model, values_of["model"]),
        protocols=variants_of(protocol, values_of["protocol"]),
        sets=_crossed_sets(model, values_of["parameter"], fit),
        runs=study.runs,
        seed=study.seed,
        scoring=study.scoring,
    )


def _owner_and_path(table: str, key: str, names: Mapping[Owner, list[str]]) -> tuple[Owner, str]:
    """Return whose name a key is, and the key without a prefix such as `protocol.`."""
    path = key
    candidates = list(reversed(OWNERS))  # Parameters come first in messages.
    for owner in OWNERS:
        if key.startswith(f"{owner}."):
            path = key.removeprefix(f"{owner}.")
            candidates = [owner]
    name = path.partition(".")[0]
    owners = [owner for owner in candidates if name in names[owner]]
    if not owners:
        valid = [known for owner in candidates for known in names[owner]]
        raise unknown("name", name, valid, table)
    if len(owners) > 1:
        spellings = " or ".join(f"{owner}.{path}" for owner in owners)
        raise InputError(f"{table}: {name} has two meanings. Write {spellings}.")
    return owners[0], path


def _checked_values(parameter: Parameter, values: Sequence[object]) -> list[float]:
    if any(isinstance(value, bool | list | tuple) for value in values):
        raise InputError("a parameter takes one number in set, or a flat list of them in grid.")
    numbers: list[float] = parameter.check(values).tolist()
    return numbers


def _check_variants(axes: Sequence[Axis]) -> None:
    variants = prod(len(axis.labels) for axis in axes if axis.owner != "parameter")
    if variants > MAX_VARIANTS:
        raise InputError(
            f"grid has {variants:,} combinations of model and protocol settings, above the limit "
            f"of {MAX_VARIANTS:,}. Use a coarser grid."
        )


def _crossed_sets(
    model: Model, values: Mapping[str, Sequence[object]], fit: object
) -> pd.DataFrame:
    """Cross the parameters' values. The other parameters come from a fit, or are the defaults."""
    columns = {} if fit is None else _estimates(model, fit)
    meshes = np.meshgrid(*map(np.asarray, values.values()), indexing="ij")
    for name, mesh in zip(values, meshes, strict=True):
        columns[name] = mesh.ravel()
    return parameter_sets(model.parameters, columns)


def _estimates(model: Model, fit: object) -> dict[str, object]:
    with located("fit"):
        if not isinstance(fit, Result):
            raise InputError("give the folder of a saved fit. Single values belong in set.")
        fitted = parameter_sets(model.parameters, fit)
        if len(fitted) > 1 and (groups := fit.parameters.query("level == 'group'")).size:
            fitted = parameter_sets(model.parameters, groups)
        if len(fitted) > 1:
            raise InputError(f"it has {len(fitted)} participants or groups. Give the fit of one.")
    return {str(name): estimate for name, estimate in fitted.items()}
