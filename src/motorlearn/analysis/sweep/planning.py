"""From the names in a study to the models, protocols and parameter sets of its cells."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from motorlearn.analysis.sweep.grid import axis_labels
from motorlearn.analysis.sweep.plan import OWNERS, Axis, Learner, Owner, Plan, Scoring
from motorlearn.analysis.sweep.study import Study, check_size
from motorlearn.analysis.sweep.variants import variants_of
from motorlearn.core.draws import draws_of
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.model import Model, Protocol
from motorlearn.core.parameters import Parameter, find, parameter_sets
from motorlearn.core.result import Result
from motorlearn.io.files import located

MAX_VARIANTS = 10_000
"""Far fewer than there may be cells, since each is checked, kept and simulated on its own."""

ReadSetting: TypeAlias = Callable[[str, object], object]
"""Takes a setting's name and value. It reads a value that names a file, and passes any other."""


_Values: TypeAlias = dict[Owner, dict[str, Sequence[object]]]


class Entrant(NamedTuple):
    """A model that a study names, before the grid changes any setting, and any fit of it."""

    model: Model
    fit: object


def make_plan(
    study: Study, entrants: Sequence[Entrant], protocol: Protocol, read_setting: ReadSetting
) -> Plan:
    """Check a study's grid and its fixed values, and spell out what is to be run.

    Args:
        study: What the user asked for.
        entrants: The models that it names, which belong to one family.
        protocol: Its protocol, before the grid changes any setting.
        read_setting: Called once for each value, however many cells use it.
    """
    models = [entrant.model for entrant in entrants]
    axes, values = _axes_and_values(study, models, protocol, read_setting)
    if len(models) > 1:
        axes.insert(0, Axis("model", "model", [model.label for model in models]))
    _check_variants(axes)
    learners = [
        learner for entrant in entrants for learner in _learners(entrant, values, study.draws)
    ]
    draws = study.draws if any(learner.draws for learner in learners) else 1
    plan = Plan(
        axes=tuple(axes),
        learners=tuple(learners),
        protocols=variants_of(protocol, values["protocol"]),
        runs=study.runs * draws,
        draws=draws,
        seed=study.seed,
        scoring=study.scoring,
    )
    check_size(plan.cells, plan.runs)
    return _with_baseline(plan, protocol, values["protocol"])


def _axes_and_values(
    study: Study, models: Sequence[Model], protocol: Protocol, read_setting: ReadSetting
) -> tuple[list[Axis], _Values]:
    """Return the grid's axes, and the values of every name in it or in the table `set`."""
    # A fixed value is crossed with the rest like any axis, but makes no dimension of the result.
    entries = [("grid", key, values) for key, values in study.swept_values.items()]
    entries += [("set", key, [value]) for key, value in study.fixed_values.items()]
    values_of: _Values = {owner: {} for owner in OWNERS}
    axes = []
    for table, key, values in entries:
        for model in models:  # Every model must know the name.
            place = table if len(models) == 1 else f"{table}, for {model.name}"
            owner, path = _owner_and_path(place, key, _names(model, protocol))
        with located(f"{table}, {key}"):
            if path in values_of[owner]:
                raise InputError("this is given twice. Keep it in either grid or set.")
            unit = ""
            if owner == "parameter":
                parameter = find(models[0].parameters, path)
                unit = parameter.unit
                values = _checked_values(parameter, values)
            if table == "grid":
                if owner == "protocol":
                    values = [one for value in values for one in protocol.expand(path, value)]
                axes.append(Axis(key, owner, axis_labels(values), unit))
            values_of[owner][path] = [read_setting(path, value) for value in values]
    return axes, values_of


def _names(model: Model, protocol: Protocol) -> dict[Owner, list[str]]:
    return {
        "model": list(type(model).model_fields),
        "protocol": list(type(protocol).model_fields),
        "parameter": [parameter.name for parameter in model.parameters],
    }


def _learners(entrant: Entrant, values: _Values, draw_count: int) -> list[Learner]:
    sets = _crossed_sets(entrant.model, values["parameter"], entrant.fit)
    draws = draws_of(entrant.fit, draw_count).items()
    unnamed = {name: own[0] for name, own in draws if name not in values["parameter"]}
    return [Learner(model, sets, unnamed) for model in variants_of(entrant.model, values["model"])]


def _with_baseline(plan: Plan, protocol: Protocol, values: Mapping[str, Sequence[object]]) -> Plan:
    """If the grid holds training designs, add the baseline that each is to be set against."""
    settings = {axis.name: axis.name.removeprefix("protocol.") for axis in plan.axes}
    designs = [
        axis
        for axis in plan.axes
        if axis.owner == "protocol" and settings[axis.name] in protocol.usual_design
    ]
    if not designs or protocol.ranked_by not in (plan.scoring.measures or [protocol.ranked_by]):
        return plan
    usual = {}
    for name in (settings[axis.name] for axis in designs):
        is_given = name in protocol.model_fields_set
        value = getattr(protocol, name) if is_given else protocol.usual_design[name]
        usual[name] = [values[name][0] if value is None else value]
    baseline = replace(
        plan,
        axes=tuple(axis for axis in plan.axes if axis not in designs),
        protocols=variants_of(protocol, {**values, **usual}),
        scoring=Scoring({protocol.ranked_by: "mean"}),
    )
    judged = tuple(design.against(baseline.protocols[0]) for design in plan.protocols)
    return replace(plan, protocols=judged, baseline=baseline)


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
