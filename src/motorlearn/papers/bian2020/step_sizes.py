"""Sections 5 and 6.3: step sizes, savings and variability (Figures 10 to 12)."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

import motorlearn as ml
from motorlearn.core.arrays import Floats
from motorlearn.papers.bian2020.laboratory import (
    LEARNER,
    MOST_RUNS_FOR_A_MEDIAN,
    TRIALS,
    Laboratory,
    Parameters,
    Study,
)
from motorlearn.papers.claims import Check, Claim
from motorlearn.reaching.metrics import CONVERGED, gain_adaptation, gain_norm

WASHOUT_TRIALS = 5
"""The null trials between the two exposures of Figures 11 and 12."""

# b and c of the step size 1 / (k^c + b), chosen to show each behaviour that Figure 10 describes.
_STEP_OFFSETS = [200.0, 30.0, 15.0, 10.0]
_STEP_POWERS = [1.0, 0.5]

_MULTIRATE = {"fast_share": 0.5, "fast_step_offset": 30, "step_offset": 100}
_GAIN_OF_PROCESS = {"Net": "gain", "Slow": "slow_gain", "Fast": "fast_gain"}
_FIGURE_OF_FIELD = {"velocity": "Figure 11", "divergent": "Figure 12"}
# Savings is measured on this many trials at the start of each exposure.
_EARLY_TRIALS = 10
# The values that are commonly quoted for Smith et al. (2006). The paper gives none.
_SMITH = {"retention_fast": 0.59, "retention_slow": 0.992, "rate_fast": 0.21, "rate_slow": 0.02}


class _Savings(NamedTuple):
    """A run through exposure, washout and exposure again, as arrays (process, savings_trial).

    Attributes:
        error: The gain's distance from the field's optimum, as a share of the baseline gain's.
        adaptation: Its progress from the baseline gain (0) to that optimum (1).
    """

    error: xr.DataArray
    adaptation: xr.DataArray

    def early_errors(self) -> tuple[float, float]:
        """Return the mean net error at the start of the first exposure, and of the second."""
        first = self.error.sel(process="Net")
        second = first[TRIALS + WASHOUT_TRIALS :]
        return float(first[:_EARLY_TRIALS].mean()), float(second[:_EARLY_TRIALS].mean())

    def after_washout(self, process: str) -> float:
        """Return a process's adaptation after the last null trial."""
        return float(self.adaptation.sel(process=process, savings_trial=TRIALS + WASHOUT_TRIALS))


def single_rate(lab: Laboratory) -> Study:
    """Judge Figure 10, in which the step size trades speed for stability."""
    by_power = []
    for power in _STEP_POWERS:
        parameters = {"step_offset": _STEP_OFFSETS, "step_power": [power]}
        runs = lab.learn(("divergent", TRIALS), parameters=parameters)
        kept = runs[["gain_error", "after_divergence", "diverged"]]
        by_power.append(kept.drop_vars(["block", "channel"]))
    grid = xr.concat(by_power, pd.Index(_STEP_POWERS, name="step_power"))
    grid = grid.rename(parameter_set="step_offset").assign_coords(step_offset=_STEP_OFFSETS)
    claim = _longer_steps_destabilise(grid.sel(step_power=1))
    curves = grid["gain_error"].where(~grid["after_divergence"]).rename(trial="learning_trial")
    return Study([claim], arrays={"step_size_errors": curves})


def multirate(lab: Laboratory) -> Study:
    """Judge Figures 11 and 12, in which a slow and a fast process give savings."""
    runs = {field: _run_savings(lab, field, _MULTIRATE) for field in _FIGURE_OF_FIELD}
    claims = [_shows_savings(field, run) for field, run in runs.items()]
    claims += [_slow_process_retains(runs), _fast_process_overshoots(runs)]
    arrays = {"smith_adaptation": _two_rate_states()}
    for field, run in runs.items():
        arrays[f"{field}_error"] = run.error
        arrays[f"{field}_adaptation"] = run.adaptation

    first, second = _run_savings(lab, "divergent", parameters={}).early_errors()
    caution = (
        "Savings here is adaptation left over after a short washout. A single-rate learner's "
        f"early error in the divergent field goes from {first:.3f} to {second:.3f} as well."
    )
    return Study(claims, arrays, cautions=[caution])


def variability(lab: Laboratory) -> Study:
    """Judge whether noise is needed (section 4.1), and whether more of it helps (section 6.3)."""
    scales = np.array([0, 0.1, 2])
    usual = LEARNER.arm()
    noise = {"noise_along": scales * usual.noise_along, "noise_across": scales * usual.noise_across}
    count = min(lab.runs, MOST_RUNS_FOR_A_MEDIAN)
    runs = lab.learn(("divergent", TRIALS), parameters=noise, runs=count)
    runs = runs.assign_coords(parameter_set=scales).rename(parameter_set="noise_scale")

    fits = int((~runs["rejected"].sel(noise_scale=0)).sum())
    is_needed = Check("no trial passes the rank gate without noise", f"{fits} passed", fits == 0)
    errors = runs["gain_error"].median("run").mean("trial")
    with_little = float(errors.sel(noise_scale=0.1))
    with_much = float(errors.sel(noise_scale=2))
    helps = Check(
        "mean gain error over 50 trials at least 10% lower at 2 than at 0.1 times the noise",
        f"{with_much:.3f} against {with_little:.3f}",
        with_much <= 0.9 * with_little,
    )
    return Study(
        [
            Claim("Section 4.1", "Without variability there is nothing to learn from", [is_needed]),
            Claim("Section 6.3", "More motor variability speeds learning", [helps]),
        ]
    )


def _longer_steps_destabilise(runs: xr.Dataset) -> Claim:
    slow, steady, rough = runs["gain_error"].sel(step_offset=[200, 30, 15]).to_numpy()
    diverged = bool(runs["diverged"].sel(step_offset=10))
    return Claim(
        "Figure 10",
        "Longer steps are faster, then rough, then unstable (c = 1)",
        [
            Check(
                "b = 200 falls steadily but ends above 2%",
                f"ends at {slow[-1]:.0%}",
                np.diff(slow).max() <= 0 and slow[-1] > CONVERGED,
            ),
            Check(
                "b = 30 falls steadily to below 2%",
                f"ends at {100 * steady[-1]:.1g}%",
                np.diff(steady).max() <= 0 and steady[-1] < CONVERGED,
            ),
            Check(
                "b = 15 rises on the way to below 2%",
                f"largest rise {np.diff(rough).max():.0%}",
                np.diff(rough).max() > 0 and rough[-1] < CONVERGED,
            ),
            Check("b = 10 diverges", "diverges" if diverged else "stays finite", diverged),
        ],
    )


def _shows_savings(field: str, run: _Savings) -> Claim:
    first, second = run.early_errors()
    check = Check(
        f"mean error of the first {_EARLY_TRIALS} trials at least 20% lower on re-exposure",
        f"{first:.3f}, then {second:.3f}",
        second <= 0.8 * first,
    )
    statement = f"The multirate learner shows savings, {field} field"
    return Claim(_FIGURE_OF_FIELD[field], statement, [check])


def _slow_process_retains(runs: Mapping[str, _Savings]) -> Claim:
    checks = []
    for field, run in runs.items():
        slow = run.after_washout("Slow")
        fast = run.after_washout("Fast")
        criterion = f"after washout, slow above 0.5 and fast below 0.15, {field} field"
        checks.append(Check(criterion, f"{slow:.2f} and {fast:.2f}", slow > 0.5 and fast < 0.15))
    return Claim("Figures 11, 12", "The slow process keeps the memory through washout", checks)


def _fast_process_overshoots(runs: Mapping[str, _Savings]) -> Claim:
    checks = []
    for field, run in runs.items():
        fast = run.after_washout("Fast")
        criterion = f"fast adaptation below 0 after washout, {field} field"
        checks.append(Check(criterion, f"{fast:+.2f}", fast < 0))
    return Claim("Section 5.2", "The fast process overshoots in washout", checks)


def _run_savings(lab: Laboratory, field: str, parameters: Parameters) -> _Savings:
    exposure = (field, TRIALS)
    run = lab.learn(exposure, ("null", WASHOUT_TRIALS), exposure, parameters=parameters)
    gains = np.array([run[name] for name in _GAIN_OF_PROCESS.values()])
    baseline = run["initial_gain"].to_numpy()
    optimum = run["optimal_gain"].sel(block_number=1).to_numpy()  # In washout too.
    return _Savings(
        error=_by_process(gain_norm(gains - optimum) / gain_norm(baseline - optimum)),
        adaptation=_by_process(gain_adaptation(gains, baseline, optimum)),
    )


def _two_rate_states() -> xr.DataArray:
    """Return the states of Smith et al.'s two-rate model after each trial of the same schedule."""
    # `simulate` gives the states before each trial, so run one more and drop the first.
    blocks = [
        {"trials": TRIALS, "perturbation": 1},
        {"trials": WASHOUT_TRIALS, "perturbation": 0},
        {"trials": TRIALS + 1, "perturbation": 1},
    ]
    parameters = _SMITH | {"motor_noise": 0, "state_noise": 0}
    run = ml.simulate("two-rate", {"blocks": blocks}, parameters=parameters, trajectories=True)
    states = run.arrays.isel(parameter_set=0, run=0, trial=slice(1, None))
    slow = states["slow"].to_numpy()
    fast = states["fast"].to_numpy()
    return _by_process(np.array([slow + fast, slow, fast]))


def _by_process(values: Floats) -> xr.DataArray:
    """Label rows that are the net, the slow and the fast process."""
    trials = np.arange(1, values.shape[1] + 1)
    return xr.DataArray(values, {"process": list(_GAIN_OF_PROCESS), "savings_trial": trials})
