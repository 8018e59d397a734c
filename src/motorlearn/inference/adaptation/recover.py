"""Ask whether an experiment would find the parameters, an effect, and the right model."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.adaptation import options
from motorlearn.adaptation.equations import NOISE
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.protocol import Protocol
from motorlearn.adaptation.trials import listed
from motorlearn.adaptation.wild import wild_trials
from motorlearn.core.errors import InputError
from motorlearn.core.parallel import parallel_map
from motorlearn.core.parameters import Parameter, Values, find
from motorlearn.core.progress import progress
from motorlearn.core.result import Result
from motorlearn.core.seeds import child_seed, stream
from motorlearn.inference.adaptation import scoring
from motorlearn.inference.adaptation.compare import UNDECIDED
from motorlearn.inference.adaptation.estimates import Estimates, alone, can_pool, pooled
from motorlearn.inference.adaptation.problem import Problem
from motorlearn.inference.adaptation.prose import counted
from motorlearn.inference.adaptation.synthetic import Population
from motorlearn.inference.adaptation.tables import parameter_table

MAX_TRIALS_AN_EXPERIMENT = 5_000_000
MAX_EXPERIMENTS = 1000
_WELL_RECOVERED = 0.7


def recover(
    models: Sequence[TrialModel],
    protocol: Protocol,
    seed: int,
    executor: Executor | None,
    *,
    participants: int = 20,
    experiments: int | None = None,
    typical: str | Values | None = None,
    spread: float = 0.5,
    by: str | None = None,
    effect: str | Mapping[str, float] | None = None,
) -> Result:
    """Simulate experiments from each model, and analyse them as `fit` and `compare` would.

    Args:
        models: The models to draw people from, and to compare.
        protocol: The experiment.
        seed: The seed of all random draws.
        executor: Where to run the experiments.
        participants: People in one experiment, in all.
        experiments: How often it is repeated. By default 10, or 40 to look for an effect.
        typical: The typical person's parameters, by name or as a fit. By default the models' own.
        spread: The standard deviation between people, in logits.
        by: A column of the protocol whose later conditions have the `effect`.
        effect: What is added to parameters in those conditions or, without `by`, in half the people.
    """
    options.check_distinct([model.name for model in models])
    declared = [parameter for model in models for parameter in model.parameters]
    changes = _changes(declared, effect, by)
    experiments = (40 if changes else 10) if experiments is None else experiments
    options.check_count("experiments", experiments, 1, MAX_EXPERIMENTS)
    most = MAX_TRIALS_AN_EXPERIMENT // len(schedule := protocol.table())
    options.check_count("participants", participants, 4 if changes else 1, most)
    if not (isinstance(spread, Real) and 0 <= spread <= 3):
        raise InputError(f"spread must be a number from 0 to 3, not {spread!r:.60}.")
    if len(schedule) < scoring.BLOCKS:
        raise InputError(f"The protocol needs at least {scoring.BLOCKS} trials.")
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
    recovered = pd.concat([rows for rows, _ in parts], ignore_index=True)
    accuracy, power = _accuracy(recovered), _power(recovered, changes)
    confusion = _confusion([choices for _, choices in parts], [model.name for model in models])
    return Result(
        kind="adaptation.recover",
        title="Recovery from synthetic experiments",
        finding=_finding(participants, len(schedule), accuracy, power, confusion),
        tables={
            "accuracy": accuracy,
            "power": power,
            "confusion": confusion,
            "recovered": recovered,
            "schedule": schedule,
        },
        shown={
            "power": "The effect: how often its 90% interval excluded zero on the right side",
            "confusion": "Share of experiments (held-out trials) and of people (AIC) that chose each model",
            "accuracy": "Recovery of each person's parameters, and of their group's",
        },
        cautions=(
            "The people are synthetic and follow the model exactly, so real data will do worse. The "
            "answer depends on the noise and the spread: set --typical from a pilot's fit.",
            f"A share of {counted(experiments, 'experiment')} is uncertain by up to "
            f"{min(0.82 / np.sqrt(experiments), 0.5):.0%} either way. --experiments runs more.",
        ),
        methods=(
            f"With motorlearn, {counted(experiments, 'experiment')} of {counted(participants, 'participant')} "
            f"were simulated from each model. People varied about the typical values with an SD of {spread:g} "
            "in the logit of a parameter's place in its range (less for bias and noise, and half "
            "of it for a change between conditions). Each experiment was fitted by likelihood, pooled "
            "where there were enough people, and models were compared on held-out trials."
        ),
        citations=tuple(model.citation for model in models if model.citation),
    )


def _own(model: TrialModel, values: Mapping[str, float]) -> dict[str, float]:
    return {p.name: values[p.name] for p in model.parameters if p.name in values}


def _changes(declared: list[Parameter], effect: Any, by: str | None) -> dict[str, float]:
    changes = {}
    for name, value in options.values("effect", effect).items():
        [changes[name]] = Parameter(find(declared, name).name, 0, (0, 1)).check([value])
    if by is not None and not changes:
        raise InputError(
            "--by needs --effect, such as rate=0.05: the change that you hope to find."
        )
    return changes


def _typical(declared: list[Parameter], typical: Any) -> dict[str, float]:
    if isinstance(typical, Result | pd.DataFrame):
        table = typical.tables.get("parameters") if isinstance(typical, Result) else typical
        if table is None or not {"parameter", "estimate"} <= set(table.columns):
            raise InputError(
                "typical holds no estimates. Give the result of a fit, or its parameters."
            )
        typical = table.groupby("parameter")["estimate"].first().to_dict()
    values = options.values("typical", typical)
    return {name: float(find(declared, name).check([value])[0]) for name, value in values.items()}


def _experiment(
    models: Sequence[TrialModel], seed: int, task: tuple[Population, int]
) -> tuple[pd.DataFrame, dict[str, Any]]:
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
        else alone(problem, design.groups, seed, None)
    )
    rows = parameter_table(model.name, data.participants, problem, design, fitted)
    centres = coordinates.values(coordinates.cube(population.centres))
    exact = Estimates(fitted.cube, truth[:, None].repeat(3, axis=1), centres, centres[:, None])
    rows["true"] = parameter_table(model.name, data.participants, problem, design, exact)[
        "estimate"
    ]
    choices: dict[str, Any] = {"true": model.name}
    if len(models) > 1:
        scored = scoring.score(data, models, wild, seed, None)
        best = scoring.winner(scoring.by_block(data, wild, scored))
        aic = np.argmin([scoring.criterion(data, one, 2) for one in scored], axis=0)
        choices["experiments"] = [UNDECIDED if best is None else models[best].name]
        choices["people"] = [models[index].name for index in aic]
    return rows.drop(columns="note").assign(experiment=number + 1).dropna(subset="lower"), choices


def _covered(rows: pd.DataFrame) -> float:
    return float(rows["true"].between(rows["lower"], rows["upper"]).mean())


def _accuracy(recovered: pd.DataFrame) -> pd.DataFrame:
    summary = []
    for (model, name), rows in recovered.groupby(["model", "parameter"], sort=False):
        people, groups = (rows[rows["level"] == level] for level in ("participant", "group"))
        varies = len(people) > 2 and people["true"].nunique() > 1
        summary.append(
            {
                "model": model,
                "parameter": name,
                "typical": (groups if len(groups) else people)["true"].iloc[0],
                "error": np.sqrt(((people["estimate"] - people["true"]) ** 2).mean()),
                "correlation": people["estimate"].corr(people["true"]) if varies else np.nan,
                "coverage": _covered(people),
                "group_error": np.sqrt(((groups["estimate"] - groups["true"]) ** 2).mean()),
                "group_coverage": _covered(groups),
            }
        )
    return pd.DataFrame(summary)


def _power(recovered: pd.DataFrame, changes: Mapping[str, float]) -> pd.DataFrame:
    differences = recovered[
        (recovered["level"] == "difference") & recovered["parameter"].isin(changes)
    ]
    summary = []
    for labels, rows in differences.groupby(["model", "parameter", "group"], sort=False):
        true = round(rows["true"].iloc[0], 12)
        found = ((rows["lower"] > 0) & (true >= 0)) | ((rows["upper"] < 0) & (true <= 0))
        width = (rows["upper"] - rows["lower"]).mean()
        summary.append(
            (*labels, true, rows["estimate"].mean(), width, found.mean(), _covered(rows))
        )
    columns = [
        "model",
        "parameter",
        "difference",
        "true",
        "estimate",
        "interval_width",
        "power",
        "coverage",
    ]
    return pd.DataFrame(summary, columns=columns)


def _confusion(choices: list[dict[str, Any]], names: list[str]) -> pd.DataFrame:
    rows = []
    for unit in ("experiments", "people") if len(names) > 1 else ():
        for true in names:
            chosen = np.concatenate([one[unit] for one in choices if one["true"] == true])
            rows.append((unit, true, *((chosen == name).mean() for name in (*names, UNDECIDED))))
    return pd.DataFrame(rows, columns=["share of", "true model", *names, UNDECIDED])


def _finding(
    people: int, trials: int, accuracy: pd.DataFrame, power: pd.DataFrame, confusion: pd.DataFrame
) -> str:
    sentences = [f"With {counted(people, 'participant')} and {trials:,} trials:"]
    for row in power.head(3).itertuples():
        sentences.append(
            f"A change of {row.true:.3g} in {row.parameter} ({row.difference}) is found in {row.power:.0%} of experiments."
        )
    for _, shares in confusion[confusion["share of"] == "experiments"].iterrows():
        true = shares["true model"]
        sentences.append(
            f"A true {true} model is singled out in {shares[true]:.0%} of experiments."
        )
    learning = accuracy[~accuracy["parameter"].isin(NOISE)].dropna(subset="correlation")
    good = learning["correlation"] >= _WELL_RECOVERED
    for rows, how in ((learning[good], "well"), (learning[~good], "poorly")):
        if len(rows):
            sentences.append(
                f"Differences between people are recovered {how} for {listed(list(rows['parameter']))}."
            )
    return " ".join(
        [
            *sentences,
            f"People's 90% intervals hold the truth {accuracy['coverage'].mean():.0%} of the time.",
        ]
    )
