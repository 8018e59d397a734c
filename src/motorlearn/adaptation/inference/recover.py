"""Ask whether an experiment would find the parameters, an effect, and the right model."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.adaptation.inference import recovery, scoring
from motorlearn.adaptation.inference.estimates import Estimates, alone, can_pool, pooled
from motorlearn.adaptation.inference.problem import Problem
from motorlearn.adaptation.inference.synthetic import Population
from motorlearn.adaptation.inference.tables import parameter_table
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.options import RecoverOptions
from motorlearn.adaptation.protocol import TrialProtocol
from motorlearn.adaptation.wild import wild_trials
from motorlearn.analysis.ranking import TIE
from motorlearn.analysis.recovery import (
    BEST_CASE,
    HEADINGS,
    accuracy_table,
    confusion_table,
    coverage_sentence,
    with_scales,
)
from motorlearn.core import parsing
from motorlearn.core.errors import InputError
from motorlearn.core.model import citations
from motorlearn.core.parallel import parallel_map
from motorlearn.core.parameters import Parameter, find
from motorlearn.core.progress import progress
from motorlearn.core.result import Result
from motorlearn.core.results import Recovery
from motorlearn.core.seeds import child_seed, stream
from motorlearn.core.words import counted

MAX_TRIALS_AN_EXPERIMENT = 5_000_000
FEWEST_TRIALS = 10


def recover(
    models: Sequence[TrialModel], protocol: TrialProtocol, options: RecoverOptions
) -> Recovery:
    """Simulate experiments from each model, and analyse them as `fit` and `compare` would."""
    seed, executor = options["seed"], options.get("executor")
    participants, spread, by = options["participants"], options["spread"], options.get("by")
    effect, typical = options.get("effect"), options.get("typical")
    declared = [parameter for model in models for parameter in model.parameters]
    changes = _changes(declared, effect, by)
    experiments = options.get("experiments", 40 if changes else 10)
    most = MAX_TRIALS_AN_EXPERIMENT // len(schedule := protocol.table())
    parsing.check_count("`participants`", participants, 4 if changes else 1, most)
    if len(schedule) < FEWEST_TRIALS:
        raise InputError(f"The protocol needs at least {FEWEST_TRIALS} trials.")
    values, populations = _typical(declared, typical), []
    for model in models:
        own, change = _own(model, values), _own(model, changes)
        populations.append(
            Population.of(
                model, protocol, participants, own, spread, by if change else None, change
            )
        )
    tasks = [(population, number) for population in populations for number in range(experiments)]
    parts = []
    with progress("Simulating experiments", len(tasks)) as advance:
        for part in parallel_map(partial(_experiment, models, seed), tasks, executor):
            parts.append(part)
            advance(1)
    recovered = with_scales(pd.concat([rows for rows, _ in parts], ignore_index=True), models)
    accuracy, power = accuracy_table(recovered), recovery.power_table(recovered, changes)
    choices = [choice for _, made in parts for choice in made]
    confusion = confusion_table(choices, [model.label for model in models])
    return Recovery(
        kind="adaptation.recover",
        title="Recovery from synthetic experiments",
        finding=recovery.finding(participants, len(schedule), accuracy, power, confusion)
        + " "
        + coverage_sentence(recovered),
        tables={
            "accuracy": accuracy,
            "power": power,
            "confusion": confusion,
            "recovered": recovered,
            "schedule": schedule,
        },
        shown={
            "power": "The effect: how often its 90% interval excluded zero on the right side",
            **HEADINGS,
        },
        cautions=(
            BEST_CASE,
            "The answer depends on the noise and the spread: set `typical` from a pilot's fit.",
            f"A share of {counted(experiments, 'experiment')} is uncertain by up to "
            f"{min(0.82 / np.sqrt(experiments), 0.5):.0%} either way. `experiments` runs more.",
        ),
        methods=(
            f"With motorlearn, {counted(experiments, 'experiment')} of "
            f"{counted(participants, 'participant')} were simulated from each model. People "
            f"varied about the typical values with an SD of {spread:g} in the logit of a "
            "parameter's place in its range (less for bias and noise, and half of it for a "
            "change between conditions). Each experiment was fitted by likelihood, pooled where "
            "there were enough people."
            + " Models were compared on held-out trials."
            * (len(models) > 1)
        ),
        citations=citations(models),
    )


def _own(model: TrialModel, values: Mapping[str, float]) -> dict[str, float]:
    return {p.name: values[p.name] for p in model.parameters if p.name in values}


def _changes(declared: list[Parameter], effect: Any, by: str | None) -> dict[str, float]:
    changes = {}
    for name, value in parsing.values("`effect`", effect).items():
        [changes[name]] = Parameter(find(declared, name).name, 0, (0, 1)).check([value])
    if by is not None and not changes:
        raise InputError(
            "`by` needs `effect`, such as rate=0.05: the change that you hope to find."
        )
    return changes


def _typical(declared: list[Parameter], typical: Any) -> dict[str, float]:
    if isinstance(typical, Result | pd.DataFrame):
        table = typical.tables.get("parameters") if isinstance(typical, Result) else typical
        if table is None or not {"parameter", "estimate"} <= set(table.columns):
            raise InputError(
                "typical holds no estimates. Give the result of a fit, or its parameters."
            )
        table = table[table["level"] != "difference"] if "level" in table else table
        typical = table.groupby("parameter")["estimate"].first().to_dict()
    values = parsing.values("`typical`", typical)
    return {name: float(find(declared, name).check([value])[0]) for name, value in values.items()}


def _experiment(
    models: Sequence[TrialModel], seed: int, task: tuple[Population, int]
) -> tuple[pd.DataFrame, list[tuple[str, str, str]]]:
    """Return one experiment's estimates beside the truth, and the models that it chose."""
    population, number = task
    model, design, coordinates = population.model, population.design, population.coordinates
    seed = child_seed(seed, model.name, number)
    data, truth = population.draw(stream(seed, "people"))
    wild = wild_trials(data)
    problem = Problem.of(data, model, conditions=design.conditions, differ=design.differ).without(
        wild
    )
    fitted = (
        pooled(problem, design.groups, seed)
        if can_pool(design.groups)
        else alone(problem, problem, design.groups, seed, None)
    )
    rows = parameter_table(model.label, data.participants, problem, design, fitted)
    centres = coordinates.values(coordinates.cube(population.centres))
    exact = Estimates(fitted.cube, truth[:, None].repeat(3, axis=1), centres, centres[:, None])
    rows["true"] = parameter_table(model.label, data.participants, problem, design, exact)[
        "estimate"
    ]
    choices = []
    if len(models) > 1:
        scored = scoring.score(data, models, wild, seed, None)
        best = scoring.winner(scoring.by_block(data, wild, scored))
        aic = np.argmin([scoring.criterion(data, one, 2) for one in scored], axis=0)
        choices.append(("experiments", model.label, TIE if best is None else models[best].label))
        choices += [("people", model.label, models[index].label) for index in aic]
    return rows.assign(experiment=number + 1).dropna(subset="lower"), choices
