"""The sweeps behind Figures 4 to 8, each around subject 1's published parameters.

Grids, numbers of runs and starting weights are those of the authors' code, unless it says "ours".
"""

from dataclasses import dataclass, replace

import xarray as xr

import motorlearn as ml
from motorlearn.core.seeds import child_seed, stream

EFFORTS = ("driving_effort", "exploratory_effort")
"""The parts of joint speed that the learner expects to move the cursor, and to leave it still."""
MOST_SYNERGIES = 18
"""The most synergies that Figure 7 tries."""
TESTED_ETAS = (1.0, 2.0, 4.0)
"""Where we repeat Figure 4's t-tests: twice below subject 1's fitted eta, and once above it."""
ETA_NUDGE = 0.1
"""Each t-test compares an eta with one that is this much larger."""

_USUAL_RUNS = 128
_QUICK_RUNS = 32
_INITIAL_WEIGHTS = 1e-3
# In Figure 7 the authors move each entry of C by up to this much, and set no time limit. Ours is
# an hour, the longest that a protocol allows.
_MAP_PERTURBATION = 0.01
_FLEXIBILITY_TIME_LIMIT = 3600.0


@dataclass(frozen=True)
class Studies:
    """Runs each sweep, and returns its arrays.

    Attributes:
        interface: What the model learns.
        quick: Whether to take only a few of each grid's values, and at most 32 runs of each.
        seed: The seed of every sweep.
    """

    interface: ml.Interface
    quick: bool
    seed: int

    def by_figure(self) -> dict[int, xr.Dataset]:
        """Run each figure's sweep. Figure 7 is left out if the interface lacks the synergies."""
        sweeps = {4: self.inverse_rate(), 5: self.control_gain(), 6: self.satisficing()}
        if len(self.interface.synergies) >= MOST_SYNERGIES:
            sweeps[7] = self.flexibility()
        sweeps[8] = self.exploration_noise()
        return sweeps

    def inverse_rate(self) -> xr.Dataset:
        """Measure effort against the inverse model's learning rate, for Figure 4."""
        etas = [0.5, 1, 2, 3, 4, 5, 10] if self.quick else {"first": 0.5, "last": 30, "step": 0.5}
        return self._sweep(grid={"eta": etas}, measures=EFFORTS, trials="curve")

    def inverse_rate_nudged(self) -> xr.Dataset:
        """Measure the other side of Figure 4's t-tests. They are unpaired, so its noise is new.

        The tested values themselves are run again too, as controls.
        """
        return self._sweep(
            grid={"eta": [eta + nudge for eta in TESTED_ETAS for nudge in (0, ETA_NUDGE)]},
            measures=EFFORTS,
            trials="curve",
            seed=child_seed(self.seed, "nudged"),
        )

    def control_gain(self) -> xr.Dataset:
        """Measure speed and accuracy against the control gain, for Figure 5. The grid is ours."""
        gains = [0.3, 0.8, 1.3, 1.6, 2.3, 3.3, 5]
        return self._sweep(grid={"k_p": gains}, measures=["speed", "accuracy"], trials="curve")

    def satisficing(self) -> xr.Dataset:
        """Measure success against the weight error at which learning stops, for Figure 6."""
        few = [0.29, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
        thresholds = few if self.quick else {"first": 0.29, "last": 0.9, "step": 0.01}
        return self._sweep(
            runs=1280,
            grid={"freeze_at": thresholds},
            set={"checkpoints": [1.2, 2, 3], "success_radii": [0.3, 0.5, 0.7, 0.9]},
            measures=["success"],
        )

    def flexibility(self) -> xr.Dataset:
        """Measure the last error against the number of synergies and the noise, for Figure 7."""
        cursor_map = self.interface.cursor_map
        random = stream(self.seed, "cursor map")
        perturbation = random.uniform(-_MAP_PERTURBATION, _MAP_PERTURBATION, cursor_map.shape)
        noises = [0.1, 0.9, 2] if self.quick else {"first": 0.1, "last": 2, "step": 0.1}
        return self._sweep(
            runs=10,
            grid={"synergies": range(2, MOST_SYNERGIES + 1, 2), "sigma_u": noises},
            protocol={
                "interface": replace(self.interface, cursor_map=cursor_map + perturbation),
                "sessions": 4,
                "time_limit": _FLEXIBILITY_TIME_LIMIT,
            },
            measures=["forward_model_error", "weight_error"],
            trials="last",
        )

    def exploration_noise(self) -> xr.Dataset:
        """Measure effort and the last error against the noise, for Figure 8. The grid is ours."""
        return self._sweep(
            grid={"sigma_u": [0.1, 0.5, 0.9, 1.1, 1.5, 2, 3]},
            measures=dict.fromkeys(EFFORTS, "curve") | {"weight_error": "last"},
        )

    def _sweep(self, runs: int = _USUAL_RUNS, **study: object) -> xr.Dataset:
        """Run `ml.sweep` on a study's keys, and on those below that it does not give."""
        usual = {
            "model": ml.HML(initial_weights=_INITIAL_WEIGHTS),
            "protocol": {"interface": self.interface},
            "runs": min(runs, _QUICK_RUNS) if self.quick else runs,
            "seed": self.seed,
        }
        return ml.sweep(usual | study).arrays
