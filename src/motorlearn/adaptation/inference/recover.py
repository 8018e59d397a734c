"""Ask whether an experiment would find the parameters, an effect, and the right model."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from scipy.special import ndtri

from motorlearn.adaptation.grouping import FEWEST_IN_A_GROUP
from motorlearn.adaptation.inference import recovery, scoring
from motorlearn.adaptation.inference.checks import checked
from motorlearn.adaptation.inference.contenders import common_reports, on_common_outputs
from motorlearn.adaptation.inference.estimates import Estimates, Fitted, Intervals
from motorlearn.adaptation.inference.pilot import Pilot
from motorlearn.adaptation.inference.plan import Plan
from motorlearn.adaptation.inference.synthetic import ASSUMED_SPREAD, GROUPS, Population
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.options import RecoverOptions
from motorlearn.adaptation.protocol import TrialProtocol
from motorlearn.adaptation.standalone import StandaloneModel, standalone_among
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import wild_trials
from motorlearn.analysis.convergence import DIAGNOSTIC_COLUMNS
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
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.intervals import tails
from motorlearn.core.model import Model, citations
from motorlearn.core.parallel import parallel_map
from motorlearn.core.parameters import Parameter, find
from motorlearn.core.progress import progress
from motorlearn.core.results import Recovery
from motorlearn.core.seeds import child_seed, stream
from motorlearn.core.space import Space
from motorlearn.core.words import counted, listed

MAX_TRIALS_AN_EXPERIMENT = 5_000_000
FEWEST_TRIALS = 10
# Power is one share of the experiments, so it needs more of them than people's accuracy does.
_EXPERIMENTS = 10
_EXPERIMENTS_FOR_AN_EFFECT = 40
_COIN_SD = 0.5
"""A share of n experiments has a standard error of at most this over √n."""


class _Outcome(NamedTuple):
    """One experiment's estimates beside the truth, and its rows for `confusion_table`."""

    recovered: pd.DataFrame
    choices: list[tuple[str, str, str]]


def recover(
    models: Sequence[TrialModel], protocol: TrialProtocol, options: RecoverOptions
) -> Recovery:
    """Simulate experiments from each model, and analyse them as `fit` and `compare` would."""
    if standalone := standalone_among(models):
        return cast(Recovery, standalone[0].verbs.recover(models, protocol, options))
    declared = [parameter for model in models for parameter in model.parameters]
    effect = _effect(declared, options)
    pilot = Pilot.of(options.get("typical"), declared)
    schedule = protocol.table()
    in_groups = bool(effect) and "by" not in options
    check_size(options["participants"], len(schedule), in_groups=in_groups)
    experiments = options.get("experiments", _EXPERIMENTS_FOR_AN_EFFECT if effect else _EXPERIMENTS)
    populations = planned_populations(models, protocol, pilot, effect, options)

    tasks = [(population, number) for population in populations for number in range(experiments)]
    level = options["level"]
    run = partial(_run_experiment, models, options["seed"], level)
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
    finding = recovery.finding(
        options["participants"], experiments, len(schedule), accuracy, power, confusion
    )
    finding += f" {coverage_sentence(recovered, level)}"
    if len(power) or len(confusion):
        margin = min(ndtri(tails(level)[1]) * _COIN_SD / np.sqrt(experiments), 0.5)
        finding += (
            f" A share of {counted(experiments, 'experiment')} is uncertain by up to "
            f"{100 * margin:.0f} percentage points either way; `experiments` runs more."
        )
    return Recovery(
        kind="adaptation.recover",
        title="Recovery from synthetic experiments",
        finding=finding,
        tables={
            "accuracy": accuracy,
            "power": power,
            "confusion": confusion,
            "recovered": recovered,
            "schedule": schedule,
        },
        shown={
            "power": "The effect: how often it was claimed, on the right side of zero",
            **HEADINGS,
        },
        cautions=tuple(_assumptions(populations, pilot, options)),
        methods=_methods(models, experiments, pilot, options),
        citations=citations(models),
    )


def _methods(
    models: Sequence[TrialModel], experiments: int, pilot: Pilot, options: RecoverOptions
) -> str:
    spread = (
        f"with an SD of {options.get('spread', ASSUMED_SPREAD):g} in the logit of a parameter's "
        "place in its range (less for bias and noise, and half of it for a change between "
        "conditions)"
    )
    if pilot.has_spreads and "spread" not in options:
        spread = (
            "with SDs that each experiment drew from their intervals in a pilot's fit or, where "
            f"that gave none, {spread}"
        )
    methods = (
        f"With motorlearn, {counted(experiments, 'experiment')} of "
        f"{counted(options['participants'], 'participant')} were simulated from each model. People "
        f"varied about the typical values {spread}. Each experiment was fitted by likelihood, "
        "pooled where there were enough people, and checked."
    )
    if len(models) > 1:
        methods += " Models were compared on held-out trials."
    return f"{methods} {BEST_CASE}"


def _assumptions(
    populations: Sequence[Population], pilot: Pilot, options: RecoverOptions
) -> Iterator[str]:
    """Yield a caution about any spread between people that rests on no evidence."""
    if "spread" in options:
        return
    if not pilot.has_spreads:
        yield (
            "The answer depends on the noise and on the spread between people, which was assumed. "
            "A pilot's pooled fit, given as `typical`, supplies both."
        )
        return
    if pilot.has_covariates:
        yield (
            "The pilot's spread between people is what its covariates left unexplained. The answer "
            "holds only if the planned analysis has those covariates too."
        )
    axes = [axis for population in populations for axis in population.coordinates.axes]
    names = [
        f"the change in {axis.parameter.name}" if axis.condition else axis.parameter.name
        for axis in axes
        if not pilot.spread(0, axis)
    ]
    if assumed := list(dict.fromkeys(names)):
        yield f"The pilot does not say how people differ in {listed(assumed)}, so that was assumed."


def check_size(participants: int, trials: int, *, in_groups: bool) -> None:
    """Refuse an experiment that is too small to fit, or too large to hold."""
    fewest = len(GROUPS) * FEWEST_IN_A_GROUP if in_groups else 1
    parsing.check_count("`participants`", participants, fewest, MAX_TRIALS_AN_EXPERIMENT // trials)
    if trials < FEWEST_TRIALS:
        raise InputError(f"The protocol needs at least {FEWEST_TRIALS} trials.")


def _effect(declared: Sequence[Parameter], options: RecoverOptions) -> dict[str, float]:
    """Return the change in each parameter that the option `effect` names."""
    effect = {}
    for name, value in parsing.values("`effect`", options.get("effect")).items():
        # A change may be any finite number, so it is checked without the parameter's own limits.
        unlimited = Parameter(find(declared, name).name, 0, (0, 1), "linear")
        [effect[name]] = unlimited.check([value])
    if options.get("by") is not None and not effect:
        raise InputError(
            "`by` needs `effect`, such as rate=0.05: the change that you hope to find."
        )
    return effect


def planned_populations(
    models: Sequence[TrialModel],
    protocol: TrialProtocol,
    pilot: Pilot,
    effect: Mapping[str, float],
    options: RecoverOptions,
) -> list[Population]:
    """Plan each model's experiment, with those effects that are its own."""
    populations = []
    for model in models:
        names = [parameter.name for parameter in model.parameters]
        own_effect = {name: effect[name] for name in names if name in effect}
        population = Population.of(
            model,
            protocol,
            participants=options["participants"],
            pilot=pilot,
            spread=options.get("spread"),
            effect=own_effect,
            by=options.get("by") if own_effect else None,
        )
        populations.append(population)
    return populations


def _run_experiment(
    models: Sequence[TrialModel], seed: int, level: float, task: tuple[Population, int]
) -> _Outcome:
    """Draw one experiment, fit and check its true model, and let all the models compete on it."""
    population, number = task
    model = population.model
    seed = child_seed(seed, model.name, number)
    data, true_people = population.draw(stream(seed, "people"))
    true_values = population.coordinates.space.fixed
    space = Space.of(
        model.parameters, {p.name: true_values[p.name] for p in model.parameters if p.held}
    )
    plan = Plan(data, model, space, population.design, {"seed": seed, "level": level}, rough=True)
    fitted = plan.fit()
    rows = checked(plan, fitted).parameters
    rows = rows.assign(model=model.label, true=_true_values(plan, fitted, population, true_people))
    rows = rows.drop(columns=list(DIAGNOSTIC_COLUMNS)).dropna(subset="lower")
    choices = model_choices(data, model, models, seed, level) if len(models) > 1 else []
    return _Outcome(rows.assign(experiment=number + 1), choices)


def _true_values(
    plan: Plan, fitted: Fitted, population: Population, true_people: Floats
) -> "pd.Series[float]":
    """Return the true value for each row of parameters.csv."""
    # Posing the truth as a fit without error lays it out in the same rows, differences included.
    true_groups = population.coordinates.unbounded_to_values(population.centres)
    exact = Estimates(
        cube=fitted.estimates.cube,
        people=Intervals(true_people, true_people, true_people),
        groups=true_groups if len(true_people) > 1 else true_people,
        group_draws=true_groups[:, None],
        level=fitted.estimates.level,
    )
    return plan.parameters(fitted._replace(estimates=exact))["estimate"]


def model_choices(
    data: Trials,
    true: Model,
    models: Sequence[TrialModel | StandaloneModel],
    seed: int,
    level: float,
    executor: Executor | None = None,
) -> list[tuple[str, str, str]]:
    """Return the experiment's choice by held-out trials, and each person's by AIC."""
    true_model = true.label
    wild = wild_trials(data, reports=common_reports(models, data))
    scored = scoring.score(data, on_common_outputs(models, data), wild, seed, executor)
    held_out = np.array([one.held_out_by_block for one in scored])
    winner = scoring.clear_winner(held_out, level)
    best_by_aic = np.argmin([one.aic for one in scored], axis=0)
    return [
        ("experiments", true_model, TIE if winner is None else scored[winner].name),
        *(("people", true_model, scored[index].name) for index in best_by_aic),
    ]
