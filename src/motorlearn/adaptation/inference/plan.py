"""What is to be fitted and how, apart from any report, so that a check can fit it again."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from motorlearn.adaptation.inference.averages import fit_averages
from motorlearn.adaptation.inference.coefficients import coefficient_rows
from motorlearn.adaptation.inference.design import Design
from motorlearn.adaptation.inference.estimates import (
    Fitted,
    can_pool,
    estimate_alone,
    estimate_pooled,
)
from motorlearn.adaptation.inference.tables import parameter_table
from motorlearn.adaptation.likelihood.interface import Likelihood
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.options import FitOptions
from motorlearn.adaptation.standalone import reports_of
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import wild_trials
from motorlearn.core.arrays import Booleans
from motorlearn.core.space import Space


@dataclass(frozen=True, eq=False)
class Plan:
    """A model, its data, and the manner of the fit.

    Attributes:
        data: People's trials.
        model: The model.
        space: Its free and fixed parameters.
        design: The groups, conditions and covariates.
        options: The options of `fit`. Only `seed` and `level` must be given.
        rough: Whether a pooled fit may stop before it has converged, as a check's may.
    """

    data: Trials
    model: TrialModel
    space: Space
    design: Design
    options: FitOptions
    rough: bool = False

    @property
    def is_least_squares(self) -> bool:
        """Whether the squared error is minimised, as it always is for average curves."""
        default = "least-squares" if self.options.get("average") else "likelihood"
        return self.options.get("method", default) == "least-squares"

    @property
    def manner(self) -> str:
        """One of "pooled", "likelihood", "least-squares" and, for averages, "mean" and "median"."""
        if average := self.options.get("average"):
            return average
        if self.is_least_squares:
            return "least-squares"
        is_pooled = self.options.get("pool", True) and can_pool(self.design.groups)
        return "pooled" if is_pooled else "likelihood"

    @cached_property
    def wild(self) -> Booleans:
        """Which trials are wild."""
        return wild_trials(self.data, reports=reports_of(self.model, self.data.table))

    @property
    def aside(self) -> Booleans:
        """Which responses the fit leaves out."""
        keeps_wild = self.options.get("keep_wild") or self.is_least_squares
        return np.zeros_like(self.wild) if keeps_wild else self.wild

    def likelihood(self, space: Space, *, least_squares: bool = False) -> Likelihood:
        """Return people's likelihood over this space, with every response in it."""
        return self.model.likelihood(
            self.data,
            space,
            least_squares=least_squares,
            conditions=self.design.conditions,
            differ=self.design.differ,
        )

    def fit(self) -> Fitted:
        """Fit the average curves, or else every person, pooled or alone."""
        if self.options.get("average"):
            return fit_averages(self.data, self.model, self.space, self.design, self.options)
        seed = self.options["seed"]
        level = self.options["level"]
        groups = self.design.groups
        likelihood = self.likelihood(self.space, least_squares=self.is_least_squares)
        likelihood = likelihood.without(self.aside)
        if self.manner == "pooled":
            estimates = estimate_pooled(likelihood, self.design, seed, level, rough=self.rough)
            return Fitted(self.data, self.design, likelihood, estimates)
        with_noise = None
        if self.is_least_squares:  # Its curve has no bias, so its intervals have none either.
            with_noise = self.likelihood(replace(self.space, fixed={"bias": 0, **self.space.fixed}))
        executor = self.options.get("executor")
        estimates = estimate_alone(
            likelihood, groups, seed, level, executor, intervals_from=with_noise
        )
        return Fitted(self.data, self.design, likelihood, estimates)

    def parameters(self, fitted: Fitted) -> pd.DataFrame:
        """Return parameters.csv before any check, followed by any formula's coefficients."""
        rows = parameter_table(self.model.name, fitted)
        if self.design.terms and (population := fitted.estimates.population):
            return pd.concat([rows, coefficient_rows(fitted, population)], ignore_index=True)
        return rows
