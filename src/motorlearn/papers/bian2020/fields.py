"""Section 3: learning in the divergent and velocity fields (Figures 1 to 5)."""

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.papers.bian2020.laboratory import (
    LEARNER,
    TRIALS,
    Laboratory,
    Study,
    mean,
    straighter,
)
from motorlearn.papers.claims import Check, Claim
from motorlearn.reaching.kernels.arm import STATES
from motorlearn.reaching.metrics import gain_error

# As printed in section 3.2.1, for the x axis and then the y axis; all else is printed as zero.
_PRINTED = {
    "P0": (
        [[1039.23, 87.60, 2.74], [87.60, 10.44, 0.33], [2.74, 0.33, 0.01]],
        [[1949.88, 144.70, 4.18], [144.70, 16.86, 0.50], [4.18, 0.50, 0.02]],
    ),
    "K0": ([[54.77, 6.67, 0.23]], [[83.67, 10.00, 0.33]]),
    "K*": ([[426.48, 28.12, 0.78]], [[83.67, 10.00, 0.33]]),
    "K50": ([[426.43, 28.11, 0.78]], [[83.67, 10.00, 0.33]]),
}
_ROUNDING = 0.005


def divergent(lab: Laboratory) -> Study:
    """Figures 1 to 3."""
    before, after = lab.hold("divergent"), lab.hold("divergent", "divergent")
    aborted = mean(before, "aborted")
    right = float((before["signed_deviation"][before["aborted"]] > 0).mean())
    pole = _slowest_pole("divergent")
    learned = lab.learn(("divergent", TRIALS))
    gains = xr.concat(
        [learned["initial_gain"], learned["final_gain"]],
        pd.Index(["Before", "After"], name="adaptation", dtype=object),
    )
    x, y = np.diagonal(gains[1] / gains[0].where(gains[0] > 1))
    claims = [
        Claim(
            "Figures 1a, 2a",
            "The baseline gain is unstable in the divergent field",
            (
                Check("over 80% of trials aborted", f"{aborted:.0%}", aborted > 0.8),
                Check("to both sides", f"{right:.0%} to the right", 0 < right < 1),
                Check("a pole of A - BK0 is positive", f"{pole:+.3f} /s", pole > 0),
            ),
        ),
        Claim(
            "Section 3.2.1",
            "The divergent field's optimal gain is learned in 50 trials",
            (lab.convergence("divergent", 0.001),),
        ),
        Claim(
            "Figures 1b, 2b",
            "Stability is regained",
            (
                Check(
                    "at least 99% of trials arrive",
                    f"{mean(after, 'arrived'):.0%}, in {after['duration'].median().item():.2f} s",
                    mean(after, "arrived") >= 0.99,
                ),
            ),
        ),
        Claim(
            "Figures 1c, 2c",
            "Paths are straighter than at baseline once the field is removed",
            (straighter(lab.hold("null", "divergent"), lab.hold("null")),),
        ),
        Claim(
            "Figure 3",
            "Stiffness grows in the direction of the instability alone",
            (
                Check("over 5-fold along x", f"{x:.2f}-fold", x > 5),
                Check("within 1% along y", f"{y:.3f}-fold", abs(y - 1) < 0.01),
            ),
        ),
    ]
    return Study(claims, {"divergent_paths": lab.stages("divergent"), "stiffness_gains": gains})


def velocity(lab: Laboratory) -> Study:
    """Figures 4 and 5."""
    left = -mean(lab.hold("velocity"), "signed_deviation")
    right = mean(lab.hold("null", "velocity"), "signed_deviation")
    deviation = mean(lab.hold("velocity", "velocity"), "deviation")
    pole = _slowest_pole("velocity")
    still = lab.hold("velocity", "velocity", values={"noise_along": 0, "noise_across": 0})
    rise = np.diff(still["path"][0].sel(state="vy").dropna("time"))
    peaks = int(((rise[:-1] > 0) & (rise[1:] <= 0)).sum())

    def in_time(radius: float) -> Check:
        trials = lab.hold("velocity", "velocity", target_radius=radius)
        share = float((trials["arrived"] & (trials["duration"] <= 0.7)).mean())
        return Check(
            f"95% of trials, target radius {100 * radius:g} cm", f"{share:.0%}", share >= 0.95
        )

    claims = [
        Claim(
            "Figures 4a, 5a",
            "The velocity field pushes the hand left, and it stays stable",
            (
                Check("over 10 cm to the left", f"{100 * left:.1f} cm", left > 0.1),
                Check("all poles of A - BK0 negative", f"largest {pole:+.3f} /s", pole < 0),
            ),
        ),
        Claim(
            "Section 3.2.2",
            "The velocity field's optimal gain is learned in 50 trials",
            (lab.convergence("velocity", 0.02),),
        ),
        Claim(
            "Figures 4b, 5b",
            "Learned paths are nearly straight, with a bell-shaped speed",
            (
                Check("deviation below 4 cm", f"{100 * deviation:.1f} cm", deviation < 0.04),
                Check("one peak of forward speed, without noise", f"{peaks} peaks", peaks == 1),
            ),
        ),
        Claim(
            "Section 3.2.2, time",
            "Learned reaches take at most 0.7 s",
            (in_time(0.03), in_time(0.0125)),
        ),
        Claim(
            "Figures 4c, 5c",
            "The after-effect is to the opposite side",
            (Check("over 10 cm to the right", f"{100 * right:.1f} cm", right > 0.1),),
        ),
    ]
    return Study(claims, {"velocity_paths": lab.stages("velocity")})


def printed_matrices(lab: Laboratory) -> Study:
    """P0, K0, K* and K50."""
    ours = dict(zip(("P0", "K0"), LEARNER.baseline(), strict=True))
    ours["K*"] = LEARNER.problem("divergent").solve().gain
    ours["K50"] = lab.learn(("divergent", TRIALS))["final_gain"].to_numpy()
    printed = {
        name: np.kron(np.array(x), np.diag([1, 0])) + np.kron(np.array(y), np.diag([0, 1]))
        for name, (x, y) in _PRINTED.items()
    }
    gaps = {name: np.abs(ours[name] - printed[name]).max() for name in ("P0", "K0", "K*")}
    checks = [
        Check(f"{name} within rounding", f"off by {gap:.4f}", gap <= _ROUNDING)
        for name, gap in gaps.items()
    ]
    error = float(gain_error(ours["K50"], printed["K50"]))
    checks.append(Check("K50 within 0.1%", f"off by {error:.4%}", error < 0.001))
    table = pd.DataFrame(
        [
            (
                name,
                STATES[i] if name == "P0" else "xy"[i],
                STATES[j],
                f"{m[i, j]:.2f}",
                ours[name][i, j],
            )
            for name, m in printed.items()
            for i, j in np.argwhere(np.triu(m))
        ],
        columns=["matrix", "row", "column", "printed", "ours"],
    )
    table["ours"] = table["ours"].map("{:.4f}".format)
    claim = Claim("Section 3.2.1, matrices", "P0, K0, K* and K50 are as printed", tuple(checks))
    return Study([claim], tables={"matrices": table})


def _slowest_pole(name: str) -> float:
    problem = LEARNER.problem(name)
    return float(np.linalg.eigvals(problem.a - problem.b @ LEARNER.baseline().gain).real.max())
