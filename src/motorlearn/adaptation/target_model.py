"""The base of a trial-by-trial model that keeps a value for each target."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from motorlearn.adaptation.compiler.equations import Equations
from motorlearn.adaptation.compiler.expressions import Expression, Operand, where
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.suitability import MAX_TARGETS
from motorlearn.adaptation.trials import numeric_columns
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.io.columns import matching_columns


class TargetModel(TrialModel):
    """A `TrialModel` that is told the targets of the data or the protocol, in `targets`.

    Declare an array of memory for them in `start`, and pick this trial's entry with `at_target`.
    """

    _targets: tuple[float, ...] = (0.0,)

    @property
    def targets(self) -> Floats:
        """The distinct angles in the column `target`, in rising order."""
        return np.array(self._targets)

    def at_target(self, values: Any, trial: Any) -> Any:
        """Return this trial's entry of an array that has one for each of `targets`."""
        return _by_halving(list(zip(self._targets, values, strict=True)), trial.target)

    def equations_for(self, table: pd.DataFrame) -> Equations:
        """Return the model's equations, written out for each of these trials' targets."""
        if not matching_columns(table.columns, ["target"]):
            raise InputError(
                f"{self.name} needs each trial's target in degrees. Name that column with "
                "`target`, or give a protocol's blocks columns = {target = [...]}."
            )
        targets = np.unique(numeric_columns(table, ["target"]))
        if len(targets) > MAX_TARGETS:
            raise InputError(
                f"There are {len(targets):,} different targets, and the limit is {MAX_TARGETS}. "
                "Round their angles to the nearest 5 degrees."
            )
        if len(targets) > 1 and (np.ptp(targets) <= math.tau or (np.diff(targets) == 1).all()):
            raise InputError(
                f"The targets run from {targets[0]:.3g} to {targets[-1]:.3g}, as if they were "
                f"numbered or in radians. {self.name} needs their angles in degrees."
            )
        told = self.model_copy()
        told._targets = tuple(targets.tolist())
        return replace(TrialModel.equations_for(told, table), targets=told._targets)


def _by_halving(entries: Sequence[tuple[float, Operand]], target: Expression) -> Operand:
    """Choose among rising targets' values. The next trial waits for this, so its depth matters."""
    if len(entries) == 1:
        return entries[0][1]
    lower, upper = entries[: len(entries) // 2], entries[len(entries) // 2 :]
    return where(target < upper[0][0], _by_halving(lower, target), _by_halving(upper, target))
