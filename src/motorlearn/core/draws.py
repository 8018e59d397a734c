"""A fit's draws: parameter sets that fit about equally well, and so carry its uncertainty."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.parameters import Parameter, parameter_sets
from motorlearn.core.result import Result

_GOLDEN_SHARE = (np.sqrt(5) - 1) / 2


class FittedValues(dict[str, Any]):
    """A fit's estimates by name, of which some may have been changed, with the fit behind them."""

    def __init__(
        self, declared: Sequence[Parameter], fit: Result, changes: Mapping[str, Any]
    ) -> None:
        estimates = parameter_sets(declared, fit).items()
        super().__init__({str(name): column.tolist() for name, column in estimates} | dict(changes))
        self.fit = fit
        self.changed = set(changes)


def draws_of(values: object, wanted: int) -> dict[str, Floats]:
    """Return so many draws of each parameter that a fit left uncertain, as (participant, draw).

    It is empty unless the values are a fit that has draws, or the `FittedValues` of one.
    """
    fit, changed = (
        (values.fit, values.changed) if isinstance(values, FittedValues) else (values, ())
    )
    if not wanted or not isinstance(fit, Result) or "draws" not in fit.arrays:
        return {}
    draws = fit.arrays["draws"].transpose("parameter", "participant", "draw")
    chosen = draws.to_numpy()[..., spread_out(wanted, draws.sizes["draw"])]
    by_name = zip(map(str, draws["parameter"].to_numpy()), chosen, strict=True)
    return {name: own for name, own in by_name if name not in changed}


def spread_out(wanted: int, available: int) -> Integers:
    """Choose positions among so many draws, such that any first few are spread evenly over all.

    Draws are stored in the order of the search that made them, so neighbours are alike. Steps of
    the golden ratio round a circle always land in one of the widest gaps that are left.
    """
    return np.asarray((np.arange(wanted) * _GOLDEN_SHARE + 0.5) % 1 * available, int)
