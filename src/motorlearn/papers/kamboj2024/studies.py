"""The sweeps behind Figures 4 to 8, each around subject 1's published parameters."""

from dataclasses import dataclass, replace
from typing import Any

from motorlearn.api.sweep import sweep
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.models.hml import HML
from motorlearn.bomi.protocol import MAX_TRIAL_SECONDS
from motorlearn.core.result import Result
from motorlearn.core.seeds import child_seed, stream

MOST_SYNERGIES = 18
TESTED_ETAS = (1.0, 2.0, 4.0)
_EFFORTS = ("driving_effort", "exploratory_effort")
_QUICK_RUNS = 32


@dataclass(frozen=True)
class Studies:
    """The authors' grids and numbers of runs or, if `quick`, a few of their values and runs."""

    interface: Interface
    quick: bool
    seed: int

    def inverse_rate(self) -> Result:
        """Figure 4."""
        etas = [0.5, 1, 2, 3, 4, 5, 10] if self.quick else {"first": 0.5, "last": 30, "step": 0.5}
        return self._sweep(128, grid={"eta": etas}, measures=_EFFORTS, trials="curve")

    def inverse_rate_nudged(self) -> Result:
        """The other side of Figure 4's t-tests. These are unpaired, so the noise is fresh."""
        grid, seed = {"eta": [eta + 0.1 for eta in TESTED_ETAS]}, child_seed(self.seed, "nudged")
        return self._sweep(128, grid=grid, measures=_EFFORTS, trials="curve", seed=seed)

    def gain(self) -> Result:
        """Figure 5, whose grid is ours."""
        grid = {"k_p": [0.3, 0.8, 1.3, 1.6, 2.3, 3.3, 5]}
        return self._sweep(128, grid=grid, measures=["speed", "accuracy"], trials="curve")

    def satisficing(self) -> Result:
        """Figure 6."""
        few, every = (
            [0.29, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9],
            {"first": 0.29, "last": 0.9, "step": 0.01},
        )
        return self._sweep(
            1280,
            grid={"freeze_at": few if self.quick else every},
            set={"checkpoints": [1.2, 2, 3], "success_radii": [0.3, 0.5, 0.7, 0.9]},
            measures=["success"],
        )

    def flexibility(self) -> Result:
        """Figure 7."""
        cursor_map = self.interface.cursor_map
        nudge = stream(self.seed, "cursor map").uniform(-0.01, 0.01, cursor_map.shape)
        noises = [0.1, 0.9, 2] if self.quick else {"first": 0.1, "last": 2, "step": 0.1}
        return self._sweep(
            10,
            grid={"synergies": range(2, MOST_SYNERGIES + 1, 2), "sigma_u": noises},
            protocol={
                "interface": replace(self.interface, cursor_map=cursor_map + nudge),
                "sessions": 4,
                "time_limit": MAX_TRIAL_SECONDS,
            },
            measures=["forward_model_error", "weight_error"],
            trials="last",
        )

    def exploration_noise(self) -> Result:
        """Figure 8, whose grid is ours."""
        measures = dict.fromkeys(_EFFORTS, "curve") | {"weight_error": "last"}
        return self._sweep(
            128, grid={"sigma_u": [0.1, 0.5, 0.9, 1.1, 1.5, 2, 3]}, measures=measures
        )

    def _sweep(self, runs: int, **study: Any) -> Result:
        common = {
            "model": HML(initial_weights=1e-3),
            "protocol": {"interface": self.interface},
            "runs": min(runs, _QUICK_RUNS) if self.quick else runs,
            "seed": self.seed,
        }
        return sweep(common | study)
