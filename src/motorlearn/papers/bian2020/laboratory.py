"""The few kinds of simulation from which all of the paper's studies are made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

import motorlearn as ml
from motorlearn.core.seeds import child_seed
from motorlearn.papers.claims import Check, Claim, Contrast

LEARNER = ml.ADP(restart_each_block=True)
"""The paper's learner. Its step count restarts at each block, so each is learned as quickly."""
TRIALS = 50
"""How long the paper's learner practises in a field."""
DRAWN_TRIALS = 5
"""How many reaches the paper draws of each stage."""
MOST_RUNS_FOR_A_MEDIAN = 100
"""A median needs fewer runs than a claim about 99% of them does."""

Parameters: TypeAlias = Mapping[str, ArrayLike]
"""Values in place of the learner's defaults. A list makes several parameter sets."""


@dataclass(frozen=True)
class Study:
    """Some claims, with the arrays that their figures draw and the tables that they print."""

    claims: Sequence[Claim]
    arrays: Mapping[str, xr.DataArray] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    cautions: Sequence[str] = ()


@dataclass(frozen=True)
class Laboratory:
    """Runs simulations, and returns their arrays without any dimension of length one.

    Attributes:
        seed: The seed of every simulation.
        runs: How many runs judge whether learning converges.
        trials: How many trials judge a gain that is held.
    """

    seed: int
    runs: int
    trials: int

    def with_new_noise(self, repeat: int = 0) -> "Laboratory":
        """Return a laboratory for a control that differs from the learner by its noise alone."""
        return replace(self, seed=child_seed(self.seed, "control", repeat))

    def learn(
        self,
        *blocks: tuple[str, int],
        model: ml.ADP = LEARNER,
        parameters: Parameters | None = None,
        runs: int = 1,
    ) -> xr.Dataset:
        """Learn in blocks, each given as (field, trials). A single run keeps its trajectories."""
        protocol = {"blocks": [{"field": name, "trials": trials} for name, trials in blocks]}
        return self._simulate(model, protocol, parameters, runs)

    def hold_gain(
        self,
        field: str,
        *,
        adapted_to: str | None = None,
        model: ml.ADP = LEARNER,
        parameters: Parameters | None = None,
        **settings: object,
    ) -> xr.Dataset:
        """Reach many times without learning, to measure what one gain does.

        Args:
            field: The field to reach in.
            adapted_to: The field whose optimal gain is held. By default the baseline gain is.
            model: The learner.
            parameters: Any of its parameters.
            **settings: Any other settings of the protocol.
        """
        block = {"field": field, "trials": self.trials, "learning": False}
        protocol = {"blocks": [block], "adapted_to": adapted_to, **settings}
        return self._simulate(model, protocol, parameters, runs=1)

    def paths_by_stage(
        self, field: str, model: ml.ADP = LEARNER, parameters: Parameters | None = None
    ) -> xr.DataArray:
        """Return one learner's paths on exposure, after learning, and with the field removed.

        Their dimensions are (stage, reach, time, state).
        """
        exposure = TRIALS + DRAWN_TRIALS
        run = self.learn(
            (field, exposure), ("null", DRAWN_TRIALS), model=model, parameters=parameters
        )
        starts = {"First exposure": 0, "After learning": TRIALS, "After-effect": exposure}
        stages = [first_paths(run["path"][start:]) for start in starts.values()]
        return xr.concat(stages, pd.Index(list(starts), name="stage", dtype=object))

    def check_convergence(
        self,
        field: str,
        within: float,
        model: ml.ADP = LEARNER,
        parameters: Parameters | None = None,
    ) -> Check:
        """Check that nearly all runs end with a gain error below `within`."""

        def final_errors(step_scale: float) -> xr.DataArray:
            values = {**(parameters or {}), "step_scale": step_scale}
            runs = self.learn((field, TRIALS), model=model, parameters=values, runs=self.runs)
            return runs["gain_error"].sel(trial=TRIALS)

        return Contrast(final_errors(1), "steps a quarter as long", final_errors(0.25)).check(
            f"gain error below {100 * within:g}% after {TRIALS} trials in at least 99% of seeds",
            lambda errors: (errors < within).mean() >= 0.99,
            lambda errors: (
                f"{int((errors < within).sum())} of {self.runs}, "
                f"median {100 * errors.median().item():.2g}%"
            ),
        )

    def check_straighter_after_effect(
        self, model: ml.ADP = LEARNER, parameters: Parameters | None = None
    ) -> Check:
        """Check that the stiffness learned in the divergent field straightens reaches out of it."""

        def deviation(lab: Laboratory, adapted_to: str | None) -> float:
            """Return it in millimetres."""
            held = lab.hold_gain("null", adapted_to=adapted_to, model=model, parameters=parameters)
            return 1e3 * float(held["deviation"].mean())

        baseline = deviation(self, None)
        unpractised = deviation(self.with_new_noise(), None)
        return Contrast(deviation(self, "divergent"), "no practice", unpractised).check(
            "deviation in the null field below 0.6 of baseline",
            lambda after: after < 0.6 * baseline,
            lambda after: f"{after:.1f} against {baseline:.1f} mm",
        )

    def _simulate(
        self,
        model: ml.ADP,
        protocol: Mapping[str, object],
        parameters: Parameters | None,
        runs: int,
    ) -> xr.Dataset:
        result = ml.simulate(
            model,
            protocol,
            parameters=parameters or {},
            runs=runs,
            seed=self.seed,
            trajectories=runs == 1,
        )
        return result.arrays.squeeze(drop=True)


def first_paths(paths: xr.DataArray) -> xr.DataArray:
    """Return the first few trials' paths, to be drawn, along the new dimension `reach`."""
    return paths[:DRAWN_TRIALS].drop_vars(["trial", "block", "channel"]).rename(trial="reach")
