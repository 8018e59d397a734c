"""Section 3: learning in the divergent and velocity fields (Figures 1 to 5)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.core.arrays import Floats
from motorlearn.papers.bian2020.laboratory import LEARNER, TRIALS, Laboratory, Study
from motorlearn.papers.claims import Check, Claim
from motorlearn.reaching.metrics import CONVERGED, gain_error


def _uncoupled(x: list[list[float]], y: list[list[float]]) -> Floats:
    """Interleave a matrix for each axis into one for the whole state, with zeros between them."""
    whole: Floats = np.kron(np.array(x), np.diag([1, 0])) + np.kron(np.array(y), np.diag([0, 1]))
    return whole


# As printed in section 3.2.1, to two decimals.
_PRINTED = {
    "P0": _uncoupled(
        x=[[1039.23, 87.60, 2.74], [87.60, 10.44, 0.33], [2.74, 0.33, 0.01]],
        y=[[1949.88, 144.70, 4.18], [144.70, 16.86, 0.50], [4.18, 0.50, 0.02]],
    ),
    "K0": _uncoupled(x=[[54.77, 6.67, 0.23]], y=[[83.67, 10.00, 0.33]]),
    "K*": _uncoupled(x=[[426.48, 28.12, 0.78]], y=[[83.67, 10.00, 0.33]]),
    "K50": _uncoupled(x=[[426.43, 28.11, 0.78]], y=[[83.67, 10.00, 0.33]]),
}
_ROUNDING = 0.005


def divergent_field(lab: Laboratory) -> Study:
    """Judge Figures 1 to 3, in which the learner stiffens against an instability."""
    learned = lab.learn(("divergent", TRIALS))
    gains = xr.concat(
        [learned["initial_gain"], learned["final_gain"]],
        pd.Index(["Before", "After"], name="adaptation", dtype=object),
    )
    claims = [
        _baseline_is_unstable(lab),
        Claim(
            "Section 3.2.1",
            "The divergent field's optimal gain is learned in 50 trials",
            [lab.check_convergence("divergent", within=0.001)],
        ),
        _stability_is_regained(lab),
        Claim(
            "Figures 1c, 2c",
            "Paths are straighter than at baseline once the field is removed",
            [lab.check_straighter_after_effect()],
        ),
        _stiffness_grows_sideways(learned),
    ]
    paths = lab.paths_by_stage("divergent")
    return Study(claims, arrays={"divergent_paths": paths, "stiffness_gains": gains})


def velocity_field(lab: Laboratory) -> Study:
    """Judge Figures 4 and 5, in which the learner cancels a sideways push."""
    claims = [
        _hand_is_pushed_left(lab),
        Claim(
            "Section 3.2.2",
            "The velocity field's optimal gain is learned in 50 trials",
            [lab.check_convergence("velocity", within=CONVERGED)],
        ),
        _paths_straighten(lab),
        Claim(
            "Section 3.2.2, time",
            "Learned reaches take at most 0.7 s",
            # The paper gives no size of target, so this tries a wide one and our usual one.
            [_arrives_in_time(lab, target_radius) for target_radius in (0.03, 0.0125)],
        ),
        _after_effect_is_opposite(lab),
    ]
    return Study(claims, arrays={"velocity_paths": lab.paths_by_stage("velocity")})


def printed_matrices(lab: Laboratory) -> Study:
    """Compare the matrices that section 3.2.1 prints with ours."""
    baseline = LEARNER.baseline()
    learned = lab.learn(("divergent", TRIALS))
    ours = {
        "P0": baseline.value,
        "K0": baseline.gain,
        "K*": LEARNER.problem("divergent").solve().gain,
        "K50": learned["final_gain"].to_numpy(),
    }
    checks = []
    for name in ("P0", "K0", "K*"):
        gap = np.abs(ours[name] - _PRINTED[name]).max()
        checks.append(Check(f"{name} within rounding", f"off by {gap:.4f}", gap <= _ROUNDING))
    # K50 depends on step sizes that the paper omits, so it need not agree to the last digit.
    error = float(gain_error(ours["K50"], _PRINTED["K50"]))
    checks.append(Check("K50 within 0.1%", f"off by {error:.4%}", error < 0.001))
    claim = Claim("Section 3.2.1, matrices", "P0, K0, K* and K50 are as printed", checks)
    table = _matrices_table(ours, states=learned["state"].to_numpy().tolist())
    return Study([claim], tables={"matrices": table})


def _baseline_is_unstable(lab: Laboratory) -> Claim:
    trials = lab.hold_gain("divergent")
    aborted = float(trials["aborted"].mean())
    rightward = float((trials["signed_deviation"][trials["aborted"]] > 0).mean())
    pole = _largest_baseline_pole("divergent")
    return Claim(
        "Figures 1a, 2a",
        "The baseline gain is unstable in the divergent field",
        [
            Check("over 80% of trials aborted", f"{aborted:.0%}", aborted > 0.8),
            Check("to both sides", f"{rightward:.0%} to the right", 0 < rightward < 1),
            Check("a pole of A - BK0 is positive", f"{pole:+.3f} /s", pole > 0),
        ],
    )


def _stability_is_regained(lab: Laboratory) -> Claim:
    trials = lab.hold_gain("divergent", adapted_to="divergent")
    arrived = float(trials["arrived"].mean())
    seconds = float(trials["duration"].median())
    check = Check(
        "at least 99% of trials arrive", f"{arrived:.0%}, in {seconds:.2f} s", arrived >= 0.99
    )
    return Claim("Figures 1b, 2b", "Stability is regained", [check])


def _stiffness_grows_sideways(learned: xr.Dataset) -> Claim:
    def growth(axis: str) -> float:
        stiffness = learned[["initial_gain", "final_gain"]].sel(axis=axis, state=f"p{axis}")
        return float(stiffness["final_gain"] / stiffness["initial_gain"])

    x, y = growth("x"), growth("y")
    return Claim(
        "Figure 3",
        "Stiffness grows in the direction of the instability alone",
        [
            Check("over 5-fold along x", f"{x:.2f}-fold", x > 5),
            Check("within 1% along y", f"{y:.3f}-fold", abs(y - 1) < 0.01),
        ],
    )


def _hand_is_pushed_left(lab: Laboratory) -> Claim:
    leftward = -float(lab.hold_gain("velocity")["signed_deviation"].mean())
    pole = _largest_baseline_pole("velocity")
    return Claim(
        "Figures 4a, 5a",
        "The velocity field pushes the hand left, and it stays stable",
        [
            Check("over 10 cm to the left", f"{100 * leftward:.1f} cm", leftward > 0.1),
            Check("all poles of A - BK0 negative", f"largest {pole:+.3f} /s", pole < 0),
        ],
    )


def _paths_straighten(lab: Laboratory) -> Claim:
    deviation = float(lab.hold_gain("velocity", adapted_to="velocity")["deviation"].mean())
    # Noise would add small peaks of its own.
    noiseless = lab.hold_gain(
        "velocity", adapted_to="velocity", parameters={"noise_along": 0, "noise_across": 0}
    )
    forward_speed = noiseless["path"].sel(trial=1, state="vy").dropna("time")
    is_rising = np.diff(forward_speed) > 0
    peaks = int((is_rising[:-1] & ~is_rising[1:]).sum())
    return Claim(
        "Figures 4b, 5b",
        "Learned paths are nearly straight, with a bell-shaped speed",
        [
            Check("deviation below 4 cm", f"{100 * deviation:.1f} cm", deviation < 0.04),
            Check("one peak of forward speed, without noise", f"{peaks} peaks", peaks == 1),
        ],
    )


def _arrives_in_time(lab: Laboratory, target_radius: float) -> Check:
    trials = lab.hold_gain("velocity", adapted_to="velocity", target_radius=target_radius)
    in_time = float((trials["arrived"] & (trials["duration"] <= 0.7)).mean())
    return Check(
        f"95% of trials, target radius {100 * target_radius:g} cm",
        f"{in_time:.0%}",
        in_time >= 0.95,
    )


def _after_effect_is_opposite(lab: Laboratory) -> Claim:
    rightward = float(lab.hold_gain("null", adapted_to="velocity")["signed_deviation"].mean())
    check = Check("over 10 cm to the right", f"{100 * rightward:.1f} cm", rightward > 0.1)
    return Claim("Figures 4c, 5c", "The after-effect is to the opposite side", [check])


def _largest_baseline_pole(field: str) -> float:
    """Return the largest real part of a pole of A - BK0. Above zero, the hand runs away."""
    loop = LEARNER.problem(field).closed_loop(LEARNER.baseline().gain)
    return float(np.linalg.eigvals(loop).real.max())


def _matrices_table(ours: Mapping[str, Floats], states: list[str]) -> pd.DataFrame:
    """List each printed entry that is not zero, and each of P0's only once, beside ours."""
    rows = []
    for name, printed in _PRINTED.items():
        row_names = states if name == "P0" else ["x", "y"]
        for row, column in np.argwhere(np.triu(printed)):
            rows.append(
                {
                    "matrix": name,
                    "row": row_names[row],
                    "column": states[column],
                    "printed": f"{printed[row, column]:.2f}",
                    "ours": f"{ours[name][row, column]:.4f}",
                }
            )
    return pd.DataFrame(rows)
