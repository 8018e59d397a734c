"""Section 4: dynamic uncertainty (Theorem 3, Figures 7 to 9 and Table 2)."""

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.api import catalogue
from motorlearn.papers.bian2020.laboratory import (
    LEARNER,
    Laboratory,
    Study,
    first_paths,
    mean,
    straighter,
)
from motorlearn.papers.claims import Check, Claim
from motorlearn.reaching.protocol import ReachingProtocol
from motorlearn.reaching.runs import Simulator
from motorlearn.reaching.stability import (
    certificate,
    mean_square_growth,
    noise_margin,
    uncertainty_boundary,
)

_ROBUST = LEARNER.replace(robustness_gain=10)
_UNCERTAIN = {"uncertainty_gain": 0.1}
_GAMMAS, _UNCERTAINTIES = (10.0, 2.0, 1.1), (0.1, 1.0, 2.0)
_TABLE_2 = {0.001: 1.04e17, 0.1: 4.45e16, 1.0: 2.07e14}
_FIXED_TIME = {"time_limit": 0.7, "stop_at_target": False}


def theorem(_: Laboratory) -> Study:
    """Theorem 3's two parts, and the exact test beside them."""
    arm = LEARNER.arm(_UNCERTAIN)
    margins = {n: noise_margin(arm, LEARNER.problem(n)) for n in ("null", "divergent", "velocity")}
    problems = {
        gamma: LEARNER.replace(robustness_gain=gamma).problem("divergent")
        for gamma in (10, 2, 1.5, 1.1, 1.02)
    }
    table = pd.DataFrame(
        [
            (gamma, certificate(arm, p).largest_uncertainty_gain, uncertainty_boundary(arm, p))
            for gamma, p in problems.items()
        ],
        columns=["robustness_gain", "certified_up_to", "stable_up_to"],
    )
    table["note"] = np.select(
        [table["stable_up_to"].isna(), table["certified_up_to"].isna()],
        ["motor noise alone makes it unstable", "no certificate"],
        "",
    )
    growth, best = mean_square_growth(arm, problems[10]), table["certified_up_to"].max()
    claims = [
        Claim(
            "Theorem 3.1",
            "The optimal gain tolerates the signal-dependent noise",
            tuple(
                Check(f"min eig(Q + K'(R - S)K) > 0, {name} field", f"{margin:.4f}", margin > 0)
                for name, margin in margins.items()
            ),
        ),
        Claim(
            "Theorem 3.2",
            "Some gamma gives robust stability under the paper's own uncertainty, gamma0 = 0.1",
            (
                Check("mean-square stable at gamma = 10", f"growth {growth:.2f} /s", growth < 0),
                Check(
                    "the proof's condition covers it at one of five gammas",
                    f"it covers gamma0 up to {best:.3f}",
                    best > arm.uncertainty_gain,
                ),
            ),
        ),
    ]
    return Study(claims, tables={"stability": table})


def learning(lab: Laboratory) -> Study:
    """Figures 7 and 8."""
    after = lab.hold("null", "divergent", model=_ROBUST, values=_UNCERTAIN)
    baseline = lab.hold("null", model=_ROBUST, values=_UNCERTAIN)
    sure, unsure = (
        lab.hold("divergent", "divergent", model=_ROBUST, values=values, **_FIXED_TIME)[
            "endpoint_x"
        ]
        .std(ddof=1)
        .item()
        for values in ({}, _UNCERTAIN)
    )
    spread = Check(
        "lateral SD at 0.7 s at least twice that without uncertainty",
        f"{1e3 * unsure:.2f} against {1e3 * sure:.2f} mm",
        unsure >= 2 * sure,
    )
    converges = lab.convergence("divergent", 0.02, _ROBUST, **_UNCERTAIN)
    claims = [
        Claim(
            "Figure 7",
            "The robust learner adapts under dynamic uncertainty, and shows an after-effect",
            (converges, straighter(after, baseline)),
        ),
        Claim("Figure 8", "Dynamic uncertainty widens the spread of endpoints", (spread,)),
    ]
    return Study(claims, {"robust_paths": lab.stages("divergent", _ROBUST, **_UNCERTAIN)})


def gains(lab: Laboratory) -> Study:
    """Figure 9."""
    grid = {"robustness_gain": list(_GAMMAS), "uncertainty_gain": list(_UNCERTAINTIES)}

    def cell(gamma: float, uncertainty: float) -> xr.Dataset:
        model = LEARNER.replace(robustness_gain=gamma)
        held = lab.hold(
            "divergent", "divergent", model=model, values={"uncertainty_gain": uncertainty}
        )
        return xr.Dataset({"paths": first_paths(held["path"]), "aborted": mean(held, "aborted")})

    rows = [xr.concat([cell(g, u) for u in _UNCERTAINTIES], "uncertainty_gain") for g in _GAMMAS]
    cells = xr.concat(rows, "robustness_gain").assign_coords(grid)
    aborted = cells["aborted"].to_numpy()

    def falling(criterion: str, shares: np.ndarray) -> Check:
        measured = ", ".join(f"{share:.0%}" for share in shares)
        return Check(f"aborts fall {criterion}", measured, bool((np.diff(shares) < 0).all()))

    checks = (
        falling("over gamma = 10, 2, 1.1 at gamma0 = 2", aborted[:, -1]),
        falling("over gamma0 = 2, 1, 0.1 at gamma = 10", aborted[0, ::-1]),
    )
    claim = Claim("Figure 9", "A smaller gamma, or a smaller gamma0, is steadier", checks)
    return Study([claim], {"gain_paths": cells["paths"], "gain_aborts": cells["aborted"]})


def conditioning(lab: Laboratory) -> Study:
    """Table 2, from singular values: the Gram matrix's own eigenvalues drown in rounding."""
    block = {"field": "divergent", "trials": 1, "learning": False, "lateral_limit": 10}
    protocol = catalogue.protocol(_ROBUST, {"blocks": [block], **_FIXED_TIME})
    assert isinstance(protocol, ReachingProtocol)
    simulation = Simulator(_ROBUST, protocol)

    def median(uncertainty: float) -> float:
        values = {"uncertainty_gain": uncertainty}
        psi = [simulation.regressors(values, run, lab.seed) for run in range(min(lab.runs, 100))]
        return float(np.median(2 * np.log10(np.linalg.cond(np.array(psi)))))

    table = pd.DataFrame(
        [(gain, np.log10(printed), median(gain)) for gain, printed in _TABLE_2.items()],
        columns=["uncertainty_gain", "printed", "our_median"],
    )
    ours, gap = table["our_median"], (table["our_median"] - table["printed"]).abs().max()
    checks = (
        Check(
            "median log10 condition number falls over gamma0 = 0.001, 0.1, 1",
            ", ".join(f"{value:.1f}" for value in ours),
            bool((np.diff(ours) < 0).all()),
        ),
        Check("each within 2 of the printed log10", f"off by up to {gap:.1f}", gap < 2),
    )
    claim = Claim("Table 2", "More uncertainty conditions the regression better", checks)
    return Study([claim], tables={"conditioning": table})
