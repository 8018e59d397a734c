"""Ask whether an experiment would find the parameters, an effect, and the right model."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.inference import recovery, scoring
from motorlearn.adaptation.inference.estimates import (
    Estimates,
    Fitted,
    Intervals,
    can_pool,
    estimate_alone,
    estimate_pooled,
)
from motorlearn.adaptation.inference.synthetic import Population
from motorlearn.adaptation.inference.tables import parameter_table
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.options import RecoverOptions
from motorlearn.adaptation.protocol import TrialProtocol
from motorlearn.adaptation.trials import Trials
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
from motorlearn.core.arrays import Booleans, Floats
from motorlearn.core.errors import InputError
from motorlearn.core.model import citations
from motorlearn.core.parallel import parallel_map
from motorlearn.core.parameters import Parameter, Values, find
from motorlearn.core.progress import progress
from motorlearn.core.result import Result
from motorlearn.core.results import Recovery
from motorlearn.core.seeds import child_seed, stream
from motorlearn.core.words import counted

MAX_TRIALS_AN_EXPERIMENT = 5_000_000
FEWEST_TRIALS = 10
_FEWEST_PEOPLE_FOR_AN_EFFECT = 4  # Each of two groups needs two people to have an interval.
# Power is one share of the experiments, so it needs more of them than people's accuracy does.
_EXPERIMENTS = 10
_EXPERIMENTS_FOR_AN_EFFECT = 40
_WIDEST_MARGIN = 0.82
"""A share of n has a 90% margin of at most this over √n: 1.645 times a coin's SD of 0.5."""


class _Outcome(NamedTuple):
    """One experiment's estimates beside the truth, and its rows for `confusion_table`."""

    recovered: pd.DataFrame
    choices: list[tuple[str, str, str]]


def recover(
    models: Sequence[TrialModel], protocol: TrialProtocol, options: RecoverOptions
) -> Recovery:
    """Simulate experiments from each model, and analyse them as `fit` and `compare` would."""
    effect = _effect(models, options)
    schedule = protocol.table()
    _check_size(options["participants"], len(schedule), has_effect=bool(effect))
    experiments = options.get("experiments", _EXPERIMENTS_FOR_AN_EFFECT if effect else _EXPERIMENTS)
    populations = _populations(models, protocol, effect, options)

    tasks = [(population, number) for population in populations for number in range(experiments)]
    run = partial(_run_experiment, models, options["seed"])
    outcomes = []
    with progress("Simulating experiments", len(tasks)) as advance:
        for outcome in parallel_map(run, tasks, options.get("executor")):
            outcomes.append(outcome)
            advance(1)

    recovered = pd.concat([outcome.recovered for outcome in outcomes], ignore_index=True)
    recovered = with_scales(recovered, models)
    accuracy = accuracy_table(recovered)
    power = recovery.power_table(recovered, effect)
    choices = [choice for outcome in outcomes for choice in outcome.choices]
    confusion = confusion_table(choices, [model.label for model in models])
    finding = recovery.finding(options["participants"], len(schedule), accuracy, power, confusion)
    margin = min(_WIDEST_MARGIN / np.sqrt(experiments), 0.5)
    return Recovery(
        kind="adaptation.recover",
        title="Recovery from synthetic experiments",
        finding=f"{finding} {coverage_sentence(recovered)}",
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
            f"A share of {counted(experiments, 'experiment')} is uncertain by up to {margin:.0%} "
            "either way. `experiments` runs more.",
        ),
        methods=_methods(models, experiments, options),
        citations=citations(models),
    )


def _methods(models: Sequence[TrialModel], experiments: int, options: RecoverOptions) -> str:
    methods = (
        f"With motorlearn, {counted(experiments, 'experiment')} of "
        f"{counted(options['participants'], 'participant')} were simulated from each model. People "
        f"varied about the typical values with an SD of {options['spread']:g} in the logit of a "
        "parameter's place in its range (less for bias and noise, and half of it for a change "
        "between conditions). Each experiment was fitted by likelihood, pooled where there were "
        "enough people."
    )
    if len(models) > 1:
        methods += " Models were compared on held-out trials."
    return methods


def _check_size(participants: int, trials: int, *, has_effect: bool) -> None:
    fewest = _FEWEST_PEOPLE_FOR_AN_EFFECT if has_effect else 1
    parsing.check_count("`participants`", participants, fewest, MAX_TRIALS_AN_EXPERIMENT // trials)
    if trials < FEWEST_TRIALS:
        raise InputError(f"The protocol needs at least {FEWEST_TRIALS} trials.")


def _declared(models: Sequence[TrialModel], name: str) -> Parameter:
    """Return the parameter of this name in any of the models."""
    return find([parameter for model in models for parameter in model.parameters], name)


def _effect(models: Sequence[TrialModel], options: RecoverOptions) -> dict[str, float]:
    """Return the change in each parameter that the option `effect` names."""
    effect = {}
    for name, value in parsing.values("`effect`", options.get("effect")).items():
        # A change may be any finite number, so it is checked without the parameter's own limits.
        unlimited = Parameter(_declared(models, name).name, 0, (0, 1), "linear")
        [effect[name]] = unlimited.check([value])
    if options.get("by") is not None and not effect:
        raise InputError(
            "`by` needs `effect`, such as rate=0.05: the change that you hope to find."
        )
    return effect


def _typical(models: Sequence[TrialModel], typical: str | Values | None) -> dict[str, float]:
    """Return the values that the option `typical` gives. Of a fit, they are the first group's."""
    if isinstance(typical, Result | pd.DataFrame):
        table = typical.tables.get("parameters") if isinstance(typical, Result) else typical
        if table is None or not {"parameter", "estimate"} <= set(table.columns):
            raise InputError(
                "`typical` holds no estimates. Give the result of a fit, or its parameters."
            )
        if "level" in table:
            table = table[table["level"] != "difference"]
        firsts = table.groupby("parameter")["estimate"].first()
        typical = {str(name): value for name, value in firsts.items()}
    values = parsing.values("`typical`", typical)
    return {name: _declared(models, name).check([value]).item() for name, value in values.items()}


def _populations(
    models: Sequence[TrialModel],
    protocol: TrialProtocol,
    effect: Mapping[str, float],
    options: RecoverOptions,
) -> list[Population]:
    """Plan each model's experiment, with those typical values and effects that are its own."""
    typical = _typical(models, options.get("typical"))
    populations = []
    for model in models:
        names = [parameter.name for parameter in model.parameters]
        own_effect = {name: effect[name] for name in names if name in effect}
        population = Population.of(
            model,
            protocol,
            participants=options["participants"],
            typical={name: typical[name] for name in names if name in typical},
            spread=options["spread"],
            effect=own_effect,
            by=options.get("by") if own_effect else None,
        )
        populations.append(population)
    return populations


def _run_experiment(
    models: Sequence[TrialModel], seed: int, task: tuple[Population, int]
) -> _Outcome:
    """Draw one experiment, fit its true model, and let all the models compete on it."""
    population, number = task
    model = population.model
    design = population.design
    seed = child_seed(seed, model.name, number)
    data, true_people = population.draw(stream(seed, "people"))
    wild = wild_trials(data)
    likelihood = model.likelihood(data, conditions=design.conditions, differ=design.differ)
    likelihood = likelihood.without(wild)
    if can_pool(design.groups):
        estimates = estimate_pooled(likelihood, design.groups, seed)
    else:
        estimates = estimate_alone(likelihood, design.groups, seed)
    rows = _beside_the_truth(Fitted(data, design, likelihood, estimates), population, true_people)
    choices = _choices(data, wild, models, model.label, seed) if len(models) > 1 else []
    return _Outcome(rows.assign(experiment=number + 1), choices)


def _beside_the_truth(fitted: Fitted, population: Population, true_people: Floats) -> pd.DataFrame:
    """Return the rows of parameters.csv that have intervals, with the column `true`."""
    # Posing the truth as a fit without error lays it out in the same rows, differences included.
    true_groups = population.coordinates.unbounded_to_values(population.centres)
    exact = Estimates(
        cube=fitted.estimates.cube,
        people=Intervals(true_people, true_people, true_people),
        groups=true_groups,
        group_draws=true_groups[:, None],
    )
    rows = parameter_table(population.model.label, fitted)
    truth = parameter_table(population.model.label, fitted._replace(estimates=exact))
    return rows.assign(true=truth["estimate"]).dropna(subset="lower")


def _choices(
    data: Trials, wild: Booleans, models: Sequence[TrialModel], true_model: str, seed: int
) -> list[tuple[str, str, str]]:
    """Return the experiment's choice by held-out trials, and each person's by AIC."""
    scored = scoring.score(data, models, wild, seed)
    winner = scoring.clear_winner(np.array([one.held_out_by_block for one in scored]))
    best_by_aic = np.argmin([one.aic for one in scored], axis=0)
    return [
        ("experiments", true_model, TIE if winner is None else scored[winner].name),
        *(("people", true_model, scored[index].name) for index in best_by_aic),
    ]
