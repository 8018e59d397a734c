"""COIN's estimates as the tables of a result."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from motorlearn.adaptation.coin.estimates import Estimate, Problem
from motorlearn.adaptation.coin.model import COIN, SHARE
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.tables import score_rows, trial_table
from motorlearn.adaptation.trials import Trials
from motorlearn.analysis.estimates import (
    FIXED,
    ON_LOWER_BOUND,
    ON_UPPER_BOUND,
    PARAMETER_COLUMNS,
    UNDETERMINED,
    joined,
)
from motorlearn.core.arrays import Booleans
from motorlearn.core.parameters import Parameter

_NOT_RECOVERABLE = ("sigma_a", "mu_a")
"""In synthetic people, their estimates are hardly nearer the truth than their priors' centres."""
_NUMBERS = ["estimate", "other_seed", "in_data_units"]
_ON_A_BOUND = 1e-6
"""How near to an end an estimate counts as on it, relative to that end. It allows for rounding."""


def parameter_table(
    model: COIN,
    problems: Sequence[Problem],
    estimates: Sequence[Sequence[Estimate]],
    design: Design,
) -> pd.DataFrame:
    """Return parameters.csv: groups, and then any people. People's groups have their medians."""
    rows = []
    for number, (problem, (best, other)) in enumerate(zip(problems, estimates, strict=True)):
        scales = {series.schedule.scale for series in problem.series}
        scale = scales.pop() if len(scales) == 1 else np.nan
        for parameter in problem.space.declared:
            value = best.values[parameter.name]
            is_fixed = parameter.name in problem.space.fixed
            rows.append(
                {
                    **_whose(problem, number, design),
                    "parameter": parameter.name,
                    "estimate": value,
                    "note": FIXED if is_fixed else _note(parameter, value),
                    "other_seed": np.nan if is_fixed else other.values[parameter.name],
                    "in_data_units": value * scale if parameter.unit == SHARE else np.nan,
                }
            )
    table = pd.DataFrame(rows).assign(level="group" if problems[0].is_average else "participant")
    if not problems[0].is_average and len(problems) > 1:
        medians = table.groupby(["group", "parameter"], sort=False)[_NUMBERS].median().reset_index()
        names = medians["parameter"]
        notes = np.where(names.isin(_NOT_RECOVERABLE), UNDETERMINED, "")
        notes = np.where(names.isin(list(problems[0].space.fixed)), FIXED, notes)
        groups = medians.assign(level="group", participant="", note=notes)
        table = pd.concat([groups, table], ignore_index=True)
    table = table.assign(model=model.name, lower=np.nan, upper=np.nan)
    return table[[*PARAMETER_COLUMNS, *_NUMBERS[1:]]]


def seed_table(
    problems: Sequence[Problem], estimates: Sequence[Sequence[Estimate]], design: Design
) -> pd.DataFrame:
    """Return seeds.csv: every search's answer and score. Seed 1 is the one that is reported."""
    rows = []
    for number, (problem, seeds) in enumerate(zip(problems, estimates, strict=True)):
        responses = np.concatenate([series.responses for series in problem.series])
        for rank, one in enumerate(seeds, 1):
            scores = {"rms_error": np.sqrt(np.nanmean((responses - one.predicted) ** 2))}
            if not problem.is_average:
                scores["log_likelihood"] = -one.cost
            rows.append({**_whose(problem, number, design), "seed": rank, **scores, **one.values})
    return pd.DataFrame(rows)


def trials_and_scores(
    model: COIN, data: Trials, aside: Booleans, estimates: Sequence[Sequence[Estimate]]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return trials.csv and scores.csv, from each problem's better seed."""
    best = [seeds[0] for seeds in estimates]
    columns = {"predicted": np.concatenate([one.predicted for one in best])}
    squares = (np.where(aside, np.nan, data.response) - columns["predicted"]) ** 2
    scores = {"mse": data.total(squares) / data.total(np.isfinite(squares))}
    if one_steps := [one.one_step for one in best if one.one_step]:
        columns["one_step"] = np.concatenate([one.mean for one in one_steps])
        scores["log_likelihood"] = np.array([-one.cost for one in best])
    rows = [
        score_rows(data.participants, model.name, "fitted", name, values)
        for name, values in scores.items()
    ]
    return trial_table(data, aside, **columns), pd.concat(rows, ignore_index=True)


def _whose(problem: Problem, number: int, design: Design) -> dict[str, str]:
    if problem.is_average:
        return {"group": problem.name, "participant": ""}
    return {"group": design.group_names[design.groups[number]], "participant": problem.name}


def _note(parameter: Parameter, value: float) -> str:
    is_at = np.isclose(value, parameter.range, rtol=_ON_A_BOUND, atol=0)
    bounds = np.array([ON_LOWER_BOUND, ON_UPPER_BOUND])[is_at]
    return joined([UNDETERMINED if parameter.name in _NOT_RECOVERABLE else "", *bounds])
