"""What a fit with a formula says: how it took each column, what it found, and how."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from motorlearn.adaptation.inference.coefficients import ceiling_of, scale_of
from motorlearn.adaptation.inference.design import Design, Term
from motorlearn.adaptation.inference.estimates import Fitted
from motorlearn.adaptation.inference.terms import SLOPE_SD, coefficients
from motorlearn.adaptation.model import BREAK_LENGTH
from motorlearn.adaptation.parameters import NOISE
from motorlearn.analysis.convergence import rounded_up
from motorlearn.analysis.estimates import CONTRAST_FAILS, MODEL_FAILS, noted, with_interval
from motorlearn.core.intervals import percent
from motorlearn.core.words import listed

_LESSER = (*NOISE, BREAK_LENGTH.name)
"""The parameters that hardly trade off against learning, and need no caution."""
_MOST_COEFFICIENTS = 6
_FAR_OUT = 5
"""A judgement: a covariate this many interquartile ranges from the median may be a slip or a code
for "missing". For a normal distribution that is nearly seven standard deviations."""


def columns_as_taken(design: Design) -> dict[str, str]:
    """Say how each column of the formulas was taken. Without formulas, there are none."""
    if not design.terms:
        return {}
    taken = {name: f"groups ({listed(levels)})" for name, levels in design.between.items()}
    for name, levels in design.within.items():
        taken[name] = f"conditions within people ({listed(levels)})"
    for name, values in design.covariates.items():
        taken[name] = (
            f"a number ({values.min():.4g} to {values.max():.4g}, mean {values.mean():.4g})"
        )
    return taken


def on_columns(design: Design) -> list[str]:
    """Return the sentences of a finding that come before any estimate."""
    taken = [f"{name!r} as {how}" for name, how in columns_as_taken(design).items()]
    sentences = [f"The formula took {'; '.join(taken)}."] if taken else []
    if design.covariates:
        sentences.append(f"Typical people have the mean {listed(list(design.covariates))}.")
    return sentences


def on_coefficients(fitted: Fitted, rows: pd.DataFrame) -> list[str]:
    """Quote the slopes and the interactions that stand. Plain differences are quoted elsewhere.

    Args:
        fitted: A fit, with or without a formula.
        rows: Its `coefficient_rows`, as the checks left them.
    """
    design = fitted.design
    coordinates = fitted.likelihood.coordinates
    if rows.empty:
        return []
    if noted(rows, MODEL_FAILS).any():
        return ["No coefficient is claimed."]
    entries: dict[str, list[str]] = {}
    is_withheld = noted(rows, CONTRAST_FAILS)
    for one, (index, row) in zip(coefficients(design, coordinates), rows.iterrows(), strict=True):
        units = [f"per unit of {name}" for name in one.term if name in design.covariates]
        if (units or len(one.term) > 1) and not is_withheld.at[index]:
            what = [f"for {design.difference_name(one.pairs)}"] if one.pairs else []
            entry = " ".join([with_interval(row), *units, *what])
            entries.setdefault(one.parameter, []).append(entry)
    sentences = [
        f"The {scale_of(coordinates, name)} changes by {listed(own, _MOST_COEFFICIENTS)}."
        for name, own in entries.items()
    ]
    if sentences:
        sentences.append(f"These are {percent(fitted.estimates.level)} intervals.")
    return sentences


def formula_cautions(fitted: Fitted) -> Iterator[str]:
    """Say what the formulas assume, and what their coefficients do not mean."""
    design = fitted.design
    coordinates = fitted.likelihood.coordinates
    if not design.terms:
        return
    without = [name for name in coordinates.axes_in(0) if name not in (*design.terms, *_LESSER)]
    if without and (design.between or design.covariates):
        yield (
            f"No formula was given for {listed(without)}, so any effect of "
            f"{listed([*design.between, *design.covariates])} there can show up as one on "
            f"{listed(list(design.terms))}. To allow for that, add a `formula` for each."
        )
    for name in coordinates.axes_in(0):
        ceiling = ceiling_of(coordinates, name)
        if ceiling and {name, ceiling} & design.terms.keys():
            yield (
                f"{name} is fitted as a share of {ceiling}, so it changes whenever that does. Any "
                "coefficients of its own describe the share, and its differences the value itself."
            )
    if any(len(term) > 1 for terms in design.terms.values() for term in terms):
        yield (
            "An interaction depends on the scale, and can vanish on another. Coefficients are in "
            "logits, and differences of differences in the parameter's own unit. Say which you "
            "report."
        )
    for column, values in design.covariates.items():
        lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
        person = int(np.abs(values - median).argmax())
        if abs(values[person] - median) > _FAR_OUT * (upper - lower):
            yield (
                f"{fitted.data.participants[person]} has {values[person]:g} in {column!r}, far "
                "from most people, so that slope rests largely on them. If it is a slip or stands "
                "for a missing value, correct it or use `exclude`."
            )


def formula_methods(fitted: Fitted) -> list[str]:
    """Return the sentences that formulas add to the methods. Without formulas, there are none."""
    design = fitted.design
    coordinates = fitted.likelihood.coordinates
    if not design.terms:
        return []
    models = [
        f"the {scale_of(coordinates, name)} on {_written(terms)}"
        for name, terms in design.terms.items()
    ]
    taken = [f"{name} as {how}" for name, how in columns_as_taken(design).items()]
    sentences = [
        f"The population's mean was a regression, sampled together with the people: of "
        f"{'; of '.join(models)}. It took {'; '.join(taken)}.",
        "Numbers were standardised, and categories had orthogonal contrasts that sum to zero (1 "
        "and -1 for two levels). Intercepts had the prior of a mean, and the other coefficients a "
        f"normal prior about 0 (SD {SLOPE_SD:g}). Coefficients are reported per original unit and "
        "as differences between levels, averaged over the other columns.",
    ]
    if without := [name for name in coordinates.axes_in(0) if name not in design.terms]:
        sentences.append(f"For {listed(without)}, one intercept served for everyone.")
    if design.between:
        sentences.append(
            f"Each of the {design.group_count} groups had its own standard deviation about the "
            "regression, in every parameter."
        )
    if design.uncompared:
        sentences.append(
            f"Trials labelled {listed(design.uncompared)} had coefficients of their own, and were "
            "not compared."
        )
    if design.covariates:
        sentences.append("Typical people, and their differences, are at the covariates' means.")
    convergence = fitted.estimates.convergence
    if convergence and (found := convergence.coefficients):
        sentences.append(
            f"The coefficients' R-hat was at most {rounded_up(found.r_hat.max())}, "
            f"and their effective sample size at least {int(found.ess.min())}."
        )
    return sentences


def _written(terms: Sequence[Term]) -> str:
    return " + ".join(":".join(term) for term in terms if term)
