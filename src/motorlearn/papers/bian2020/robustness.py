"""Section 4: dynamic uncertainty (Theorem 3, Figures 7 to 9 and Table 2).

The paper's gamma is the setting `robustness_gain`, and its gamma0 the parameter `uncertainty_gain`.
"""

import numpy as np
import pandas as pd
import xarray as xr

import motorlearn as ml
from motorlearn.papers.bian2020.laboratory import (
    LEARNER,
    MOST_RUNS_FOR_A_MEDIAN,
    Laboratory,
    Study,
    first_paths,
)
from motorlearn.papers.claims import Check, Claim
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

    def cell(gamma: float, uncertainty_gain: float) -> xr.Dataset:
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
    claim = Claim(
        "Figure 9",
        "A smaller gamma, or a smaller gamma0, is steadier",
        [
            _aborts_fall("over gamma = 10, 2, 1.1 at gamma0 = 2", over_gamma),
            _aborts_fall("over gamma0 = 2, 1, 0.1 at gamma = 10", over_uncertainty),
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

    def median_log_condition(uncertainty_gain: float) -> float:
        # The Gram matrix's own eigenvalues drown in rounding, so square Psi's condition number.
        values = {"uncertainty_gain": uncertainty_gain}
        psi = np.array([simulator.regressors(values, run, lab.seed) for run in runs])
        return float(np.median(2 * np.log10(np.linalg.cond(psi))))

    printed = np.log10(list(_TABLE_2.values()))
    ours = np.array([median_log_condition(uncertainty_gain) for uncertainty_gain in _TABLE_2])
    gap = np.abs(ours - printed).max()
    claim = Claim(
        "Table 2",
        "More uncertainty conditions the regression better",
        [
            Check(
                "median log10 condition number falls over gamma0 = 0.001, 0.1, 1",
                ", ".join(f"{value:.1f}" for value in ours),
                bool((np.diff(ours) < 0).all()),
            ),
            Check("each within 2 of the printed log10", f"off by up to {gap:.1f}", gap < 2),
        ],
    )
    table = pd.DataFrame(
        {"uncertainty_gain": list(_TABLE_2), "printed": printed, "our_median": ours}
    )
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
    checks = []
    for field in ("null", "divergent", "velocity"):
        margin = stability.noise_margin(LEARNER.arm(), LEARNER.problem(field))
        criterion = f"min eig(Q + K'(R - S)K) > 0, {field} field"
        checks.append(Check(criterion, f"{margin:.4f}", margin > 0))
    return Claim("Theorem 3.1", "The optimal gain tolerates the signal-dependent noise", checks)


def _some_gamma_is_robust(stability_table: pd.DataFrame) -> Claim:
    arm = LEARNER.arm(_UNCERTAINTY)
    growth = stability.mean_square_growth(arm, _ROBUST_LEARNER.problem("divergent"))
    most_certified = stability_table["certified_up_to"].max()
    return Claim(
        "Theorem 3.2",
        "Some gamma gives robust stability under the paper's own uncertainty, gamma0 = 0.1",
        [
            Check("mean-square stable at gamma = 10", f"growth {growth:.2f} /s", growth < 0),
            Check(
                "the proof's condition covers it at one of five gammas",
                f"it covers gamma0 up to {most_certified:.3f}",
                most_certified > arm.uncertainty_gain,
            ),
        ],
    )


def _endpoints_spread(lab: Laboratory) -> Claim:
    def lateral_spread(parameters: dict[str, float]) -> float:
        trials = lab.hold_gain(
            "divergent",
            adapted_to="divergent",
            model=_ROBUST_LEARNER,
            parameters=parameters,
            time_limit=_REACH_SECONDS,
            stop_at_target=False,
        )
        return float(trials["endpoint_x"].std(ddof=1))

    without = lateral_spread({"uncertainty_gain": 0})
    uncertain = lateral_spread(_UNCERTAINTY)
    check = Check(
        f"lateral SD at {_REACH_SECONDS} s at least twice that without uncertainty",
        f"{1e3 * uncertain:.2f} against {1e3 * without:.2f} mm",
        uncertain >= 2 * without,
    )
    return Claim("Figure 8", "Dynamic uncertainty widens the spread of endpoints", [check])


def _aborts_fall(where: str, aborted: xr.DataArray) -> Check:
    measured = ", ".join(f"{share:.0%}" for share in aborted.to_numpy())
    return Check(f"aborts fall {where}", measured, bool((np.diff(aborted) < 0).all()))
