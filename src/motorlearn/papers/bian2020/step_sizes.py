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
from motorlearn.papers.claims import Claim, Contrast
from motorlearn.reaching.metrics import CONVERGED, gain_adaptation, gain_norm

WASHOUT_TRIALS = 5
"""The null trials between the two exposures of Figures 11 and 12."""

# b and c of the step size 1 / (k^c + b), chosen to show each behaviour that Figure 10 describes.
_STEP_OFFSETS = [200.0, 30.0, 15.0, 10.0]
_STEP_POWERS = [1.0, 0.5]

_MULTIRATE = {"fast_share": 0.5, "fast_step_offset": 30, "step_offset": 100}
_GAIN_OF_PROCESS = {"Net": "gain", "Slow": "slow_gain", "Fast": "fast_gain"}
_FIGURE_OF_FIELD = {"velocity": "Figure 11", "divergent": "Figure 12"}
# Savings is measured on this many trials of each exposure.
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
    claims = [
        *(_shows_savings(lab, field, run) for field, run in runs.items()),
        _slow_process_retains(lab, runs),
        _fast_process_overshoots(runs),
    ]
    arrays = {"smith_adaptation": _two_rate_states()}
    for field, run in runs.items():
        arrays[f"{field}_error"] = run.error
        arrays[f"{field}_adaptation"] = run.adaptation
    return Study(claims, arrays)


def relearning(errors: Floats) -> tuple[float, float]:
    """Return the mean errors of the first exposure and of the second, from the same start.

    Any learner keeps some adaptation through a short washout, and so begins the second exposure
    ahead. Savings is learning faster from there. So the first exposure is taken from the moment at
    which its error, which began at 1, had fallen to what the washout left.

    Args:
        errors: The error after each trial of exposure, washout and exposure.
    """
    relearned = TRIALS + WASHOUT_TRIALS
    left = errors[relearned - 1]
    first = np.append(1, errors[:TRIALS])
    trials = np.arange(len(first))
    level_at = np.interp(-left, -np.minimum.accumulate(first), trials)
    matched = np.interp(level_at + trials[1 : _EARLY_TRIALS + 1], trials, first)
    return float(matched.mean()), float(errors[relearned:][:_EARLY_TRIALS].mean())


def variability(lab: Laboratory) -> Study:
    """Judge whether noise is needed (section 4.1), and whether more of it helps (section 6.3)."""
    usual = LEARNER.arm()
    count = min(lab.runs, MOST_RUNS_FOR_A_MEDIAN)

    def learn(lab: Laboratory, scale: float) -> xr.Dataset:
        noise = {name: scale * getattr(usual, name) for name in ("noise_along", "noise_across")}
        return lab.learn(("divergent", TRIALS), parameters=noise, runs=count)

    def mean_error(runs: xr.Dataset) -> float:
        return float(runs["gain_error"].median("run").mean("trial"))

    with_little = learn(lab, 0.1)
    without = Contrast(learn(lab, 0), "0.1 times the noise", with_little)
    is_needed = without.map(lambda runs: int((~runs["rejected"]).sum())).check(
        "no trial passes the rank gate without noise", lambda n: n == 0, "{:,} do".format
    )
    with_much = Contrast(learn(lab, 2), "0.1 times, again", learn(lab.with_new_noise(), 0.1))
    slower = mean_error(with_little)
    helps = with_much.map(mean_error).check(
        "mean gain error over 50 trials at least 10% lower at 2 than at 0.1 times the noise",
        lambda error: error <= 0.9 * slower,
        lambda error: f"{error:.3f} against {slower:.3f}",
    )
    return Study(
        [
            Claim("Section 4.1", "Without variability there is nothing to learn from", [is_needed]),
            Claim("Section 6.3", "More motor variability speeds learning", [helps]),
        ]
    )


def _longer_steps_destabilise(runs: xr.Dataset) -> Claim:
    def offsets(own: float, control: float) -> Contrast[xr.Dataset]:
        return Contrast(own, f"b = {control}", control).map(lambda b: runs.sel(step_offset=b))

    def errors(own: float, control: float) -> Contrast[Floats]:
        return offsets(own, control).map(lambda run: run["gain_error"].to_numpy())

    def show(curve: Floats) -> str:
        rise = np.diff(curve).max()
        course = "falls" if rise < 0 else f"rises by {rise:.0%} in a trial, and falls"
        return f"{course} to {100 * curve[-1]:.2g}%"

    return Claim(
        "Figure 10",
        "Longer steps are faster, then rough, then unstable (c = 1)",
        [
            errors(200, control=30).check(
                "with b = 200 the error falls steadily but ends above 2%",
                lambda curve: np.diff(curve).max() < 0 and curve[-1] > CONVERGED,
                show,
            ),
            errors(30, control=15).check(
                "with b = 30 it falls steadily to below 2%",
                lambda curve: np.diff(curve).max() < 0 and curve[-1] < CONVERGED,
                show,
            ),
            errors(15, control=30).check(
                "with b = 15 it rises on the way to below 2%",
                lambda curve: np.diff(curve).max() > 0 and curve[-1] < CONVERGED,
                show,
            ),
            offsets(10, control=15).check(
                "with b = 10 it diverges",
                lambda run: run["diverged"],
                lambda run: "diverges" if run["diverged"] else "stays finite",
            ),
        ],
    )


def _shows_savings(lab: Laboratory, field: str, run: _Savings) -> Claim:
    learners = Contrast(run, "a single-rate learner", _run_savings(lab, field, parameters={}))
    check = learners.map(lambda one: relearning(one.error.sel(process="Net").to_numpy())).check(
        f"from the same error, that of the next {_EARLY_TRIALS} trials is at least 20% lower in "
        "the second exposure than in the first",
        lambda errors: errors[1] <= 0.8 * errors[0],
        "{0[0]:.3f}, then {0[1]:.3f}".format,
    )
    statement = f"The multirate learner shows savings, {field} field"
    return Claim(_FIGURE_OF_FIELD[field], statement, [check])


def _slow_process_retains(lab: Laboratory, runs: Mapping[str, _Savings]) -> Claim:
    alike = _MULTIRATE | {"fast_step_offset": 50, "step_offset": 50}
    checks = [
        Contrast(run, "two processes of one rate", _run_savings(lab, field, alike))
        .map(lambda one: (one.after_washout("Slow"), one.after_washout("Fast")))
        .check(
            f"after washout, slow above 0.5 and fast below 0.15, {field} field",
            lambda left: left[0] > 0.5 and left[1] < 0.15,
            "{0[0]:.2f} and {0[1]:.2f}".format,
        )
        for field, run in runs.items()
    ]
    return Claim("Figures 11, 12", "The slow process keeps the memory through washout", checks)


def _fast_process_overshoots(runs: Mapping[str, _Savings]) -> Claim:
    checks = [
        Contrast("Fast", "the slow process", "Slow")
        .map(run.after_washout)
        .check(
            f"fast adaptation below 0 after washout, {field} field",
            lambda left: left < 0,
            "{:+.2f}".format,
        )
        for field, run in runs.items()
    ]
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
