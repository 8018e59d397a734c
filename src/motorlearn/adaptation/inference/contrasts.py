"""Whether a difference between a person's conditions is in the data, or only in the model.

One condition follows another, so whatever the model gets wrong about what carries over shows up as
a change in its parameters. Two checks guard against that:

- *Refit.* A slow memory that outlasts the washout speeds relearning, though no rate has changed,
  and a single state can only call that a higher rate. A washout that is labelled as part of an
  exposure pulls that exposure's rate towards its own. A claim must survive a fit without either.
- *Reproduce.* The fitted curves must show the difference in early learning that people show.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from motorlearn.adaptation.inference.design import Comparison
from motorlearn.adaptation.inference.plan import Plan
from motorlearn.adaptation.inference.terms import Coefficient, between_people
from motorlearn.adaptation.models.single_rate import SingleRate
from motorlearn.adaptation.models.two_rate import TwoRate
from motorlearn.adaptation.parameters import RESPONSE_UNIT
from motorlearn.analysis.checks import FAILS, PASSES, Check
from motorlearn.analysis.estimates import EXCLUDES_ZERO, noted, with_interval
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.space import Space

_WITH_TWO_RATES = {"rate": "rate_fast", "retention": "retention_fast"}
"""The two-rate parameter that takes the place of each single-rate one."""
_FAST_OF_SLOW = {"rate_slow": "rate_fast", "retention_slow": "retention_fast"}

_SHORTEST_WASHOUT = 10
"""A judgement. Shorter runs without a perturbation are taken for catch trials."""

# These three are judgements, which were tried on real and on synthetic studies of savings.
_EARLY = 3
"""Early learning is the first of this many equal parts of an exposure."""
_SIGNIFICANCE = 0.01
_LARGEST_MISS = 0.5
"""The fitted difference may be out by this share of the observed one, however surely."""


class Contrast(NamedTuple):
    """One check of the differences between two conditions.

    Attributes:
        check: Its row of checks.csv, whose group is the name of the difference.
        names: The names of the differences and the coefficients that rest on it.
        parameters: The parameters for which they do.
        objection: What the finding says if it fails.
    """

    check: Check
    names: Sequence[str]
    parameters: Sequence[str]
    objection: str


def check_contrasts(
    plan: Plan,
    parameters: pd.DataFrame,
    reported: Sequence[Comparison | Coefficient],
    observed: Floats,
    residual: Floats,
) -> list[Contrast]:
    """Check the differences between conditions. Those between groups of people need no check.

    Args:
        plan: What was fitted.
        parameters: The fit's rows of parameters.csv, with those of any coefficients.
        reported: What its differences and coefficients are.
        observed: People's responses, without the wild ones.
        residual: Those, minus the fitted model's free-running curve.
    """
    design = plan.design
    if design.conditions is None:
        return []
    names = [one.name for one in reported if design.within.keys() & one.pairs]
    return [
        *_refits(plan, design.conditions, parameters[parameters["group"].isin(names)]),
        *_reproductions(plan, design.conditions, reported, observed, residual),
    ]


def _refits(plan: Plan, conditions: Integers, parameters: pd.DataFrame) -> Iterator[Contrast]:
    """Fit again, allowing for what the fit could have mistaken, and look there for each claim."""
    claims = parameters[noted(parameters, EXCLUDES_ZERO)]
    changes = {}  # How the refit differs, and what it thereby allows for.
    if len(claims) and (apart := _with_washout_apart(plan, conditions)):
        plan = apart
        changes["the washout apart"] = "the label of the washout"
    renamed = {}
    if type(plan.model) is SingleRate and claims["parameter"].isin(list(_WITH_TWO_RATES)).any():
        plan = _with_two_rates(plan)
        renamed = _WITH_TWO_RATES
        changes = {"two rates": "a slow memory", **changes}
    if not changes:
        return

    # Only the side of zero is wanted. A slow memory that is not there would take long to converge.
    refitted = plan.parameters(replace(plan, rough=True).fit())
    how = f"with {' and '.join(changes)}"
    by_name = {(row.level, row.group, row.parameter): row for _, row in refitted.iterrows()}
    for _, claim in claims.iterrows():
        name = renamed.get(claim.parameter, claim.parameter)
        again = by_name[claim.level, claim.group, name]
        holds = again.lower > 0 if claim.lower > 0 else again.upper < 0
        where = f"{name} {with_interval(again)}"
        yield Contrast(
            Check(f"refit {how}", claim.group, where, again.estimate, PASSES if holds else FAILS),
            [claim.group],
            [claim.parameter],
            f"No change in {claim.parameter} ({claim.group}) is claimed, since "
            f"{' or '.join(changes.values())} may explain it: {how}, the difference is {where}.",
        )


def _with_washout_apart(plan: Plan, conditions: Integers) -> Plan | None:
    """Give baseline and washout a condition of their own, if a washout is part of an exposure."""
    design = plan.design
    runs = _runs(plan, conditions)
    is_perturbed = runs["perturbation"] != 0
    exposures = runs.loc[is_perturbed, "condition"].unique()
    if len(exposures) < design.compared_count:
        return None  # A washout is itself one of the conditions that are compared.
    is_apart = ~is_perturbed & runs["condition"].isin(exposures)
    is_apart &= runs["length"] >= _SHORTEST_WASHOUT
    follows_learning = is_perturbed.groupby(runs["person"]).cummax()
    if not (is_apart & follows_learning).any():
        return None
    number = len(design.condition_names)
    design = replace(
        design,
        conditions=np.where(np.repeat(is_apart, runs["length"]), number, conditions),
        uncompared=(*design.uncompared, "baseline and washout"),
    )
    return replace(plan, design=design)


def _with_two_rates(plan: Plan) -> Plan:
    """Return the same plan for two rates. What both models have stays fixed or bounded as it is."""
    model = TwoRate()
    own = {parameter.name: parameter for parameter in plan.space.declared}
    declared = tuple(own.get(parameter.name, parameter) for parameter in model.parameters)
    fixed = {name: value for name, value in plan.space.fixed.items() if name not in _WITH_TWO_RATES}
    differ = tuple(_WITH_TWO_RATES.get(name, name) for name in plan.design.differ)
    terms = {_WITH_TWO_RATES.get(name, name): own for name, own in plan.design.terms.items()}
    # If groups differ in their slow memory, that could pass for an interaction. So each slow
    # parameter has its fast one's terms between people or, failing that, the other fast one's.
    of_either = terms.get("rate_fast") or terms.get("retention_fast")
    for slow, fast in _FAST_OF_SLOW.items():
        if inherited := terms.get(fast, of_either):
            terms[slow] = between_people(plan.design, inherited)
    design = replace(plan.design, differ=differ, terms=terms)
    return replace(plan, model=model, space=Space(declared, fixed), design=design)


def _reproductions(
    plan: Plan,
    conditions: Integers,
    reported: Sequence[Comparison | Coefficient],
    observed: Floats,
    residual: Floats,
) -> Iterator[Contrast]:
    """Compare the observed and the fitted difference in early learning, person by person."""
    runs = _runs(plan, conditions)
    exposures = runs[runs["perturbation"] != 0].drop_duplicates(["person", "condition"])
    sign = np.sign(_felt(plan))
    signed = pd.DataFrame({"observed": observed * sign, "fitted": (observed - residual) * sign})
    design = plan.design
    within = (design.comparisons((column,), design.factors) for column in design.within)
    for comparison in chain.from_iterable(within):
        name = comparison.name
        (group, earlier), (_, later) = comparison.cells
        of_group = exposures[design.groups[exposures["person"]] == group]
        changes = _early_changes(signed, of_group, earlier, later)
        people = len(changes)
        if people < 2:  # A paired test needs two.
            continue
        seen, fitted = changes.mean()
        misses = changes["observed"] - changes["fitted"]
        standard_error = misses.std() / np.sqrt(people)
        margin = stdtrit(people - 1, 1 - _SIGNIFICANCE / 2) * standard_error
        fails = abs(seen - fitted) > max(margin, _LARGEST_MISS * abs(seen))
        where = (
            f"early learning changes by {seen:+.3g} {plan.data.unit or RESPONSE_UNIT} in the data "
            f"and {fitted:+.3g} in the model"
        )
        verdict = FAILS if fails else PASSES
        yield Contrast(
            Check("observed difference", name, where, seen - fitted, verdict),
            [one.name for one in reported if _rests_on(one, comparison)],
            design.differ,
            f"No difference ({name}) is claimed, since the fit does not reproduce the observed "
            f"one: {where}. If baseline or washout shares a label with an exposure, give it its "
            "own.",
        )


def _rests_on(reported: Comparison | Coefficient, change: Comparison) -> bool:
    """Return whether one group's change between two conditions is part of a reported number."""
    where = reported.where if isinstance(reported, Comparison) else {}
    # Where it neither contrasts a column nor holds it at one level, it covers every level.
    covered = {name: (level,) for name, level in where.items()} | dict(reported.pairs)
    return change.pairs.items() <= reported.pairs.items() and all(
        level in covered.get(name, (level,)) for name, level in change.where.items()
    )


def _felt(plan: Plan) -> Floats:
    """Return each trial's perturbation. A probe, which shows no error, takes the one before it."""
    table = plan.data.table
    is_zero_clamp = (table["feedback"] == "clamp") & (table["perturbation"] == 0)
    shown = table["perturbation"].mask(is_zero_clamp | (table["feedback"] == "none"))
    return shown.groupby(plan.data.person).ffill().fillna(0).to_numpy()


def _runs(plan: Plan, conditions: Integers) -> pd.DataFrame:
    """Cut people's trials into runs of one perturbation in one condition, with one row a run."""
    trials = pd.DataFrame(
        {"person": plan.data.person, "condition": conditions, "perturbation": _felt(plan)}
    )
    start = np.flatnonzero((trials != trials.shift()).any(axis=1))
    return trials.take(start).assign(start=start, length=np.diff(start, append=len(trials)))


def _early_changes(
    signed: pd.DataFrame, exposures: pd.DataFrame, earlier: int, later: int
) -> pd.DataFrame:
    """Return each column's early mean in one exposure minus another's, for all who had both."""
    first, second = (exposures[exposures["condition"] == number] for number in (earlier, later))
    both = first.merge(second, on="person", suffixes=("_first", "_second"))
    early = both[["length_first", "length_second"]].to_numpy(int).min(axis=1) // _EARLY
    person = np.arange(len(both)).repeat(early)
    since = np.arange(len(person)) - (early.cumsum() - early)[person]

    def means(starts: "pd.Series[int]") -> pd.DataFrame:
        return signed.take(starts.to_numpy()[person] + since).groupby(person).mean()

    return (means(both["start_second"]) - means(both["start_first"])).dropna()
