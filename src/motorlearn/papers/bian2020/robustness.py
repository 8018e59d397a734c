"""Section 4: dynamic uncertainty (Theorem 3, Figures 7 to 9 and Table 2).

The paper's gamma is the setting `robustness_gain`, and its gamma0 the parameter `uncertainty_gain`.
"""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

import motorlearn as ml
from motorlearn.core.arrays import Floats
from motorlearn.core.intervals import DEFAULT_LEVEL, tails
from motorlearn.papers.bian2020.laboratory import (
    LEARNER,
    MOST_RUNS_FOR_A_MEDIAN,
    Laboratory,
    Study,
    first_paths,
)
from motorlearn.papers.claims import Check, Claim, Contrast
from motorlearn.reaching import stability
from motorlearn.reaching.metrics import CONVERGED
from motorlearn.reaching.runs import Simulator

# The example of section 4.3.
_ROBUST_LEARNER = LEARNER.replace(robustness_gain=10)
_UNCERTAINTY = {"uncertainty_gain": 0.1}

# Endpoints and condition numbers can be compared only between reaches that last equally long.
_REACH_SECONDS = 0.7
# Our values of gamma for Theorem 3. They approach 1, below which no gain is robust.
_THEOREM_GAMMAS = (10, 2, 1.5, 1.1, 1.02)
# Our grid for Figure 9.
_GAMMAS = [10.0, 2.0, 1.1]
_UNCERTAINTY_GAINS = [0.1, 1.0, 2.0]
# The condition number that Table 2 prints for each gamma0.
_TABLE_2 = {0.001: 1.04e17, 0.1: 4.45e16, 1.0: 2.07e14}


def theorem(_: Laboratory) -> Study:
    """Judge Theorem 3's two parts, with the exact test beside them. This needs no simulation."""
    table = _stability_table()
    claims = [_optimum_tolerates_noise(), _some_gamma_is_robust(table)]
    return Study(claims, tables={"stability": table})


def robust_learning(lab: Laboratory) -> Study:
    """Judge Figures 7 and 8, in which the robust learner meets hidden dynamics."""
    adapts = Claim(
        "Figure 7",
        "The robust learner adapts under dynamic uncertainty, and shows an after-effect",
        [
            lab.check_convergence("divergent", CONVERGED, _ROBUST_LEARNER, _UNCERTAINTY),
            lab.check_straighter_after_effect(_ROBUST_LEARNER, _UNCERTAINTY),
        ],
    )
    paths = lab.paths_by_stage("divergent", _ROBUST_LEARNER, _UNCERTAINTY)
    return Study([adapts, _endpoints_spread(lab)], arrays={"robust_paths": paths})


def gain_trade_off(lab: Laboratory) -> Study:
    """Judge Figure 9, which sets the learner's caution against the size of the uncertainty."""

    def cell(gamma: float, uncertainty_gain: float, lab: Laboratory = lab) -> xr.Dataset:
        trials = lab.hold_gain(
            "divergent",
            adapted_to="divergent",
            model=LEARNER.replace(robustness_gain=gamma),
            parameters={"uncertainty_gain": uncertainty_gain},
        )
        aborted = float(trials["aborted"].mean())
        return xr.Dataset({"paths": first_paths(trials["path"]), "aborted": aborted})

    rows = [
        xr.concat([cell(gamma, gain) for gain in _UNCERTAINTY_GAINS], "uncertainty_gain")
        for gamma in _GAMMAS
    ]
    grid = xr.concat(rows, "robustness_gain").assign_coords(
        robustness_gain=_GAMMAS, uncertainty_gain=_UNCERTAINTY_GAINS
    )
    over_gamma = grid["aborted"].sel(uncertainty_gain=2, robustness_gain=[10, 2, 1.1])
    over_uncertainty = grid["aborted"].sel(robustness_gain=10, uncertainty_gain=[2, 1, 0.1])
    unchanged = np.array([cell(10, 2, lab.with_new_noise(n))["aborted"] for n in range(3)])

    def aborts_fall(where: str, aborted: xr.DataArray) -> Check:
        return Contrast(aborted.to_numpy(), "gamma = 10 and gamma0 = 2, thrice", unchanged).check(
            f"aborts fall by over two standard errors at each step {where}",
            lambda shares: _fall_clearly(shares, lab.trials),
            lambda shares: ", ".join(f"{share:.0%}" for share in shares),
        )

    claim = Claim(
        "Figure 9",
        "A smaller gamma, or a smaller gamma0, is steadier",
        [
            aborts_fall("over gamma = 10, 2, 1.1 at gamma0 = 2", over_gamma),
            aborts_fall("over gamma0 = 2, 1, 0.1 at gamma = 10", over_uncertainty),
        ],
    )
    return Study([claim], arrays={"gain_paths": grid["paths"], "gain_aborts": grid["aborted"]})


def conditioning(lab: Laboratory) -> Study:
    """Judge Table 2, on one reach with the baseline gain in the divergent field."""
    # The limit is so wide that no reach is aborted.
    block = {"field": "divergent", "trials": 1, "learning": False, "lateral_limit": 10}
    protocol = ml.ReachingProtocol.model_validate(
        {"blocks": [block], "time_limit": _REACH_SECONDS, "stop_at_target": False}
    )
    simulator = Simulator(_ROBUST_LEARNER, protocol)
    runs = range(min(lab.runs, MOST_RUNS_FOR_A_MEDIAN))

    def log_conditions(uncertainty_gain: float, seed: int) -> Floats:
        # The Gram matrix's own eigenvalues drown in rounding, so square Psi's condition number.
        values = {"uncertainty_gain": uncertainty_gain}
        psi = np.array([simulator.regressors(values, run, seed) for run in runs])
        return np.asarray(2 * np.log10(np.linalg.cond(psi)))

    printed = np.log10(list(_TABLE_2.values()))
    by_run = [log_conditions(uncertainty_gain, lab.seed) for uncertainty_gain in _TABLE_2]
    ours = np.median(by_run, axis=1)
    unchanged = [log_conditions(min(_TABLE_2), lab.with_new_noise(n).seed) for n in range(3)]
    checks = [
        Contrast(ours, "gamma0 = 0.001, thrice", np.median(unchanged, axis=1)).check(
            "the median condition number falls at each step over gamma0 = 0.001, 0.1, 1, and "
            "tenfold in all",
            lambda logs: (np.diff(logs) < 0).all() and logs[0] - logs[-1] > 1,
            lambda logs: "log10 of " + ", ".join(f"{value:.1f}" for value in logs),
        ),
        Contrast(ours, "ten times the printed values", printed + 1)
        .map(lambda logs: 10 ** np.abs(logs - printed).max())
        .check(
            "each median within a factor of 3 of the printed value",
            lambda factor: factor < 3,
            "off by up to {:.0f} times".format,
        ),
    ]
    claim = Claim(
        "Table 2", "More uncertainty conditions the regression better, as printed", checks
    )
    lower, upper = np.quantile(by_run, tails(DEFAULT_LEVEL), axis=1)
    columns = {"printed": printed, "our_median": ours, "lower": lower, "upper": upper}
    table = pd.DataFrame({"uncertainty_gain": list(_TABLE_2), **columns})
    return Study([claim], tables={"conditioning": table})


def _stability_table() -> pd.DataFrame:
    """For each gamma, find the largest gamma0 that the proof covers, and that is truly stable."""
    arm = LEARNER.arm(_UNCERTAINTY)
    rows = []
    for gamma in _THEOREM_GAMMAS:
        problem = LEARNER.replace(robustness_gain=gamma).problem("divergent")
        certified = stability.certificate(arm, problem).largest_uncertainty_gain
        stable = stability.uncertainty_boundary(arm, problem)
        note = ""
        if stable is None:
            note = "motor noise alone makes it unstable"
        elif certified is None:
            note = "no certificate"
        rows.append((gamma, certified, stable, note))
    return pd.DataFrame(
        rows, columns=["robustness_gain", "certified_up_to", "stable_up_to", "note"]
    )


def _optimum_tolerates_noise() -> Claim:
    arm = LEARNER.arm()
    noisy = arm._replace(noise_along=10 * arm.noise_along, noise_across=10 * arm.noise_across)
    checks = [
        Contrast(arm, "ten times the noise", noisy)
        .map(partial(stability.noise_margin, problem=LEARNER.problem(field)))
        .check(
            f"min eig(Q + K'(R - S)K) > 0, {field} field",
            lambda margin: margin > 0,
            lambda margin: f"{margin:,.0f}" if abs(margin) > 1 else f"{margin:.4f}",
        )
        for field in ("null", "divergent", "velocity")
    ]
    return Claim("Theorem 3.1", "The optimal gain tolerates the signal-dependent noise", checks)


def _some_gamma_is_robust(stability_table: pd.DataFrame) -> Claim:
    arms = Contrast(_UNCERTAINTY, "gamma0 = 2", {"uncertainty_gain": 2.0}).map(LEARNER.arm)
    problem = _ROBUST_LEARNER.problem("divergent")
    most_certified = stability_table["certified_up_to"].max()
    return Claim(
        "Theorem 3.2",
        "Some gamma gives robust stability under the paper's own uncertainty, gamma0 = 0.1",
        [
            arms.map(lambda arm: stability.mean_square_growth(arm, problem)).check(
                "mean-square stable at gamma = 10",
                lambda rate: rate < 0,
                "growth {:+.2f} /s".format,
            ),
            arms.map(lambda arm: arm.uncertainty_gain).check(
                "the proof's condition covers it at one of five gammas",
                lambda gamma0: gamma0 < most_certified,
                lambda gamma0: f"{gamma0:g} against a cover of {most_certified:.3f}",
            ),
        ],
    )


def _endpoints_spread(lab: Laboratory) -> Claim:
    def lateral_spread(lab: Laboratory, parameters: dict[str, float]) -> float:
        """Return it in millimetres."""
        trials = lab.hold_gain(
            "divergent",
            adapted_to="divergent",
            model=_ROBUST_LEARNER,
            parameters=parameters,
            time_limit=_REACH_SECONDS,
            stop_at_target=False,
        )
        return 1e3 * float(trials["endpoint_x"].std(ddof=1))

    without = lateral_spread(lab, {})
    again = lateral_spread(lab.with_new_noise(), {})
    check = Contrast(lateral_spread(lab, _UNCERTAINTY), "no uncertainty, again", again).check(
        f"lateral SD at {_REACH_SECONDS} s at least twice that without uncertainty",
        lambda spread: spread >= 2 * without,
        lambda spread: f"{spread:.2f} against {without:.2f} mm",
    )
    return Claim("Figure 8", "Dynamic uncertainty widens the spread of endpoints", [check])


def _fall_clearly(shares: Floats, trials: int) -> bool:
    variances = shares * (1 - shares) / trials
    return bool((-np.diff(shares) > 2 * np.sqrt(variances[:-1] + variances[1:])).all())
