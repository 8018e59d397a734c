"""The few kinds of simulation from which all of the paper's studies are made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import xarray as xr

from motorlearn.api.verbs import simulate
from motorlearn.papers.claims import Check, Claim
from motorlearn.reaching.models.adp import ADP

LEARNER = ADP(restart_each_block=True)
TRIALS = 50
DRAWN = 5
STAGES = ("First exposure", "After learning", "After-effect")


@dataclass(frozen=True)
class Study:
    """Some claims, with the arrays that their figures draw and the tables that they print."""

    claims: Sequence[Claim]
    arrays: Mapping[str, xr.DataArray] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    cautions: Sequence[str] = ()


@dataclass(frozen=True)
class Laboratory:
    """The seed, how many runs judge convergence, and how many trials judge a gain."""

    seed: int
    runs: int
    trials: int

    def learn(
        self, *blocks: tuple[str, int], model: ADP = LEARNER, runs: int = 1, **values: Any
    ) -> xr.Dataset:
        """Learn in blocks of (field, trials). A single run keeps its trajectories."""
        protocol = {"blocks": [{"field": name, "trials": trials} for name, trials in blocks]}
        return self._simulate(model, protocol, values, runs, trajectories=runs == 1)

    def hold(
        self,
        name: str,
        adapted_to: str | None = None,
        *,
        model: ADP = LEARNER,
        values: Mapping[str, float] | None = None,
        **settings: Any,
    ) -> xr.Dataset:
        """Reach in a field with the gain held at the baseline, or at another field's optimum."""
        block = {"field": name, "trials": self.trials, "learning": False}
        protocol = {"blocks": [block], "adapted_to": adapted_to, **settings}
        return self._simulate(model, protocol, values, 1, trajectories=True)

    def stages(self, name: str, model: ADP = LEARNER, **values: Any) -> xr.DataArray:
        """Return one learner's paths on exposure, after 50 trials, and with the field removed."""
        paths = self.learn((name, TRIALS + DRAWN), ("null", DRAWN), model=model, **values)["path"]
        parts = [first_paths(paths[start:]) for start in (0, TRIALS, TRIALS + DRAWN)]
        return xr.concat(parts, pd.Index(STAGES, name="stage", dtype=object))

    def convergence(self, name: str, within: float, model: ADP = LEARNER, **values: Any) -> Check:
        """Check that nearly all seeds end near the optimal gain."""
        runs = self.learn((name, TRIALS), model=model, runs=self.runs, **values)
        errors = runs["gain_error"].sel(trial=TRIALS)
        near = int((errors < within).sum())
        return Check(
            f"gain error below {100 * within:g}% after {TRIALS} trials in at least 99% of seeds",
            f"{near} of {self.runs}, median {100 * errors.median().item():.2g}%",
            near >= 0.99 * self.runs,
        )

    def _simulate(
        self, model: ADP, protocol: Any, values: Any, runs: int, *, trajectories: bool
    ) -> xr.Dataset:
        result = simulate(
            model, protocol, parameters=values, runs=runs, seed=self.seed, trajectories=trajectories
        )
        return result.arrays.squeeze(drop=True)


def first_paths(paths: xr.DataArray) -> xr.DataArray:
    """Return the first few trials' paths, to be drawn."""
    return paths[:DRAWN].drop_vars(["trial", "block", "channel"]).rename(trial="reach")


def mean(trials: xr.Dataset, name: str) -> float:
    """Average a measure over trials."""
    return float(trials[name].mean())


def straighter(after: xr.Dataset, baseline: xr.Dataset) -> Check:
    """Check the after-effect of a divergent field."""
    now, before = mean(after, "deviation"), mean(baseline, "deviation")
    return Check(
        "deviation in the null field below 0.6 of baseline",
        f"{1e3 * now:.1f} against {1e3 * before:.1f} mm",
        now < 0.6 * before,
    )
