"""The COIN model: its parameters and settings."""

from collections.abc import Sequence
from types import ModuleType
from typing import Literal

import pandas as pd
import xarray as xr

from motorlearn.adaptation import coin
from motorlearn.adaptation.protocol import TrialProtocol
from motorlearn.adaptation.standalone import StandaloneModel
from motorlearn.core.errors import InputError
from motorlearn.core.parameters import Parameter
from motorlearn.io.columns import column_named

SHARE = "of perturbation"
"""Sizes are shares of the largest one, so the published values suit rotations and fields alike."""
_CUE = "cue"

_Range = tuple[float, float]


def _size(name: str, default: float, searched: _Range, limits: _Range, meaning: str) -> Parameter:
    scale: Literal["linear", "log"] = "log" if searched[0] > 0 else "linear"
    return Parameter(name, default, searched, scale, SHARE, meaning, limits)


class COIN(StandaloneModel):
    """Contextual inference: one memory for each context, mixed by how likely each is in force.

    The defaults are the paper's fit to a group's average. Single people have far larger noises.
    """

    name = "coin"
    citation = (
        "Heald JB, Lengyel M, Wolpert DM (2021). Contextual inference underlies the learning of "
        "sensorimotor repertoires. Nature 600:489-493."
    )
    # The limits keep the kernel's arithmetic within what float32 can hold.
    parameters = (
        _size("sigma_q", 0.0089, (0.002, 0.5), (1e-4, 1), "SD of a state's step"),
        Parameter("mu_a", 0.9425, (0.2, 0.9999), "logit", "", "Expected retention of a context"),
        Parameter("sigma_a", 1 / 837.1, (1e-5, 1), "log", "", "Prior SD of retention", (1e-6, 1)),
        _size("sigma_d", 1 / 1222.7, (1e-5, 0.2), (1e-6, 1), "Prior SD of a context's drift"),
        Parameter(
            "alpha", 8.955, (0.01, 1e6), "log", "", "Concentration of transitions", (1e-3, 1e7)
        ),
        Parameter(
            "rho", 0.2501, (1e-4, 0.9999), "logit", "", "Stickiness of a context", (0, 0.99999)
        ),
        _size("sigma_m", 0.0182, (0.005, 2), (1e-4, 2), "SD of a response"),
        _size("bias", 0.0, (-0.5, 0.5), (-1, 1), "Constant added to responses"),
        _size("sigma_b", 0.0, (0.001, 1), (0, 1), "Prior SD of a context's shift; 0 for none"),
        Parameter("alpha_e", 25, (0.01, 1e6), "log", "", "Concentration of cues", (1e-3, 1e7)),
    )
    how_scored = (
        "The coin model was instead fitted by CMA-ES under weak priors, from one seed, and its "
        "densities were estimated by a particle filter over its runs."
    )
    caution_on_scores = (
        "The coin model's scores are noisy and biased low: another `seed` can move a person's by "
        "ten units or more. Its AIC and BIC are taken at the mode under weak priors."
    )

    cue: str = _CUE
    """The column of cues, if there is one. Empty text ignores them."""
    fit_shifts: bool = False
    """Whether a fit estimates sigma_b. The paper has shifts for rotations, and not for fields."""

    def cue_column(self, table: pd.DataFrame) -> str | None:
        """Return the table's name for the column of cues, or None if there are none."""
        try:
            return column_named(table, self.cue, "The setting cue") if self.cue else None
        except InputError:
            if self.cue == _CUE:
                return None
            raise

    def columns(self, table: pd.DataFrame) -> Sequence[str]:
        """Return the columns that it reads."""
        cue = self.cue_column(table)
        return ["perturbation", "feedback", *([cue] if cue else [])]

    @property
    def verbs(self) -> ModuleType:
        """Its own package."""
        return coin

    def simulate(
        self,
        protocol: TrialProtocol,
        sets: pd.DataFrame,
        runs: range,
        seed: int,
        *,
        trajectories: bool,
    ) -> xr.Dataset:
        """Return each run's `response` and `error` and, with `trajectories`, what it inferred."""
        table = protocol.table()
        return coin.simulate_runs(
            table, self.cue_column(table), sets, runs, seed, trajectories=trajectories
        )
