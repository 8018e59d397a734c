"""Check a fit of trials: whether the model describes the data, and whether differences hold up.

The responses are compared with the model running free. Its one-step predictions would not do, since
they follow the data wherever those go. `analysis/checks.py` says how a verdict is reached.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.adaptation.inference.coefficients import COEFFICIENT
from motorlearn.adaptation.inference.contrasts import Contrast, check_contrasts
from motorlearn.adaptation.inference.curves import residuals_about, rows_of_curves
from motorlearn.adaptation.inference.design import Comparison, Design
from motorlearn.adaptation.inference.estimates import Fitted
from motorlearn.adaptation.inference.plan import Plan
from motorlearn.adaptation.inference.search import best_fit
from motorlearn.adaptation.inference.terms import Coefficient, coefficients
from motorlearn.adaptation.inference.views import Classes, change_view, step_view, target_view
from motorlearn.adaptation.parameters import NOISE, RESPONSE_UNIT
from motorlearn.adaptation.simulation import simulate_runs
from motorlearn.adaptation.standalone import reports_of
from motorlearn.adaptation.trials import Trials
from motorlearn.analysis.checks import (
    FAILS,
    FEWEST_FOR_STANDARD_ERRORS,
    NOISE_RUNS,
    Check,
    Residuals,
    check_table,
    check_view,
    groups_that,
    trial_view,
)
from motorlearn.analysis.estimates import CONTRAST_FAILS, MODEL_FAILS, distrusted
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.seeds import child_seed

_RESTLESS = 0.2
"""A schedule that changes on over this share of trials may have no curve along the experiment."""


class Checked(NamedTuple):
    """What the checks made of a fit.

    Attributes:
        parameters: The rows of parameters.csv. Their notes say which checks failed, and a
            difference is noted to exclude zero only if it can still be claimed.
        coefficients: The rows of any formula's coefficients, in the same form.
        views: The fit check's usable views, of every group.
        contrasts: The checks of differences between conditions.
    """

    parameters: pd.DataFrame
    coefficients: pd.DataFrame
    views: list[Check]
    contrasts: list[Contrast]

    @classmethod
    def of(cls, rows: pd.DataFrame, views: list[Check], contrasts: list[Contrast]) -> "Checked":
        """Set the coefficients apart from the other rows."""
        is_coefficient = rows["level"] == COEFFICIENT
        return cls(rows[~is_coefficient], rows[is_coefficient], views, contrasts)

    @property
    def table(self) -> pd.DataFrame:
        """The rows of checks.csv."""
        return check_table([*self.views, *(contrast.check for contrast in self.contrasts)])


def checked(plan: Plan, fitted: Fitted) -> Checked:
    """Check the fit that a plan gave, and then the differences that it would claim."""
    observed = np.where(plan.wild, np.nan, plan.data.response)
    residual = _residuals(plan, fitted, observed)
    noise = partial(_simulated_residuals, plan, fitted)
    views = [
        view
        for group in range(plan.design.group_count)
        for view in views_of_group(plan.data, plan.design, group, observed, residual, noise)
    ]
    views += _views_of_reports(plan, fitted)
    rows = plan.parameters(fitted)
    if failed := groups_that(FAILS, views):
        # Only what belongs to a sound group alone is spared. That leaves no difference to check.
        # A formula's groups share their coefficients, so there nothing is spared.
        apart = () if plan.design.terms else plan.design.group_names
        sound = [name for name in apart if name not in failed]
        is_spared = rows["group"].isin(sound) & (rows["level"] != "difference")
        return Checked.of(distrusted(rows, ~is_spared, MODEL_FAILS), views, [])

    coordinates = fitted.likelihood.coordinates
    differences = [comparison for comparison, _ in plan.design.compared(coordinates)]
    reported: list[Comparison | Coefficient] = [
        *differences,
        *coefficients(plan.design, coordinates),
    ]
    contrasts = check_contrasts(plan, rows, reported, observed, residual)
    failing = [one for one in contrasts if one.check.verdict == FAILS]
    withheld = {claim for one in failing for claim in product(one.names, one.parameters)}
    is_withheld = pd.Series(pd.MultiIndex.from_frame(rows[["group", "parameter"]]).isin(withheld))
    is_withheld &= rows["level"].isin(["difference", COEFFICIENT])
    return Checked.of(distrusted(rows, is_withheld, CONTRAST_FAILS), views, contrasts)


def _residuals(plan: Plan, fitted: Fitted, observed: Floats) -> Floats:
    """Return each of people's responses minus the curve that was fitted to it."""
    curve = fitted.likelihood.noise_free_curve(fitted.estimates.cube)[:, 0]
    average = plan.options.get("average")
    if not average:
        return observed - curve
    rows = rows_of_curves(plan.data, plan.model, plan.design)
    return residuals_about(curve, fitted.data, average, rows, observed, plan.data.mirror)


def views_of_group(
    data: Trials,
    design: Design,
    group: int,
    observed: Floats,
    residual: Floats,
    noise: Callable[[Integers], Floats],
) -> Iterator[Check]:
    """Yield the row of each view that is usable. `noise` simulates a few people's residuals."""
    members = np.flatnonzero(design.groups == group)
    rows = np.flatnonzero(design.groups[data.person] == group)
    person = np.searchsorted(members, data.person[rows])
    mirror = data.mirror[rows]
    table = data.table.iloc[rows]
    simulated = None
    if len(members) < FEWEST_FOR_STANDARD_ERRORS:
        simulated = noise(members) * mirror
    residuals = Residuals(person, observed[rows] * mirror, residual[rows] * mirror, simulated)
    classes = Classes(person, table.assign(perturbation=table["perturbation"] * mirror))
    check = partial(check_view, group=design.group_names[group], unit=data.unit or RESPONSE_UNIT)

    along = trial_view("curve over trials", person, table["trial"].to_numpy())
    over_trials = check(residuals, along)
    checks = [over_trials, check(residuals, change_view(classes))]
    if "target" in table and table["target"].nunique() > 1:
        checks.append(check(residuals, target_view(classes, table["target"])))
    if over_trials is None and classes.changes.mean() > _RESTLESS:
        checks.append(check(residuals.steps(), step_view(classes)))
    yield from filter(None, checks)


def _views_of_reports(plan: Plan, fitted: Fitted) -> Iterator[Check]:
    """Yield each report's curve over trials, in each group whose people show its noise."""
    data = plan.data
    names = reports_of(plan.model, data.table)
    if not names:
        return
    observed = data.outputs(names) * np.where(plan.wild, np.nan, data.mirror)[:, None]
    curves = fitted.likelihood.noise_free_curve(fitted.estimates.cube)
    if plan.options.get("average"):
        curves = curves[rows_of_curves(data, plan.model, plan.design)] * data.mirror[:, None]
    residuals = observed - curves * data.mirror[:, None]
    for group, group_name in enumerate(plan.design.group_names):
        rows = plan.design.groups[data.person] == group
        person, members = pd.factorize(data.person[rows])
        if len(members) < FEWEST_FOR_STANDARD_ERRORS:
            continue
        for output, name in enumerate(names, 1):
            own = Residuals(person, observed[rows, output], residuals[rows, output])
            view = trial_view(f"{name} over trials", person, data.table["trial"].to_numpy()[rows])
            if check := check_view(own, view, group_name, data.unit or RESPONSE_UNIT):
                yield check._replace(where=f"{name} in {check.where}")


def _simulated_residuals(plan: Plan, fitted: Fitted, members: Integers) -> Floats:
    """Return how runs of these people's fitted model stray from their mean, as (run, trial)."""
    seed = plan.options["seed"]
    likelihood = fitted.likelihood
    if plan.is_least_squares:  # It has no noise to simulate, so the model is fitted with noise too.
        fixed = {name: value for name, value in plan.space.fixed.items() if name not in NOISE}
        likelihood = plan.likelihood(replace(plan.space, fixed=fixed)).without(plan.wild)
        cube = best_fit(replace(likelihood, stretches=likelihood.stretches[members]), seed).best
    else:
        cube = fitted.estimates.cube[members]
    coordinates = likelihood.coordinates
    values = pd.DataFrame(coordinates.cube_to_values(cube).T, coordinates.parameter_names)
    # Only the size of the noise is wanted, for which a parameter's mean over conditions will do.
    sets = values.groupby(level=0).mean().T.assign(**coordinates.space.fixed)

    equations = plan.model.equations_for(plan.data.table)
    strays = []
    for number, (first, end) in enumerate(plan.data.stretches[members]):
        runs = simulate_runs(
            equations,
            plan.data.table.iloc[first:end],
            sets.iloc[[number]],
            range(NOISE_RUNS),
            child_seed(seed, "fit check", int(members[number])),
            trajectories=False,
        )
        responses = pd.DataFrame(runs["response"].to_numpy()[0])  # Its mean skips diverged runs.
        strays.append((responses - responses.mean()).to_numpy())
    return np.hstack(strays)
