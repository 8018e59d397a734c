"""Section 3: learning in the divergent and velocity fields (Figures 1 to 5)."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.core.arrays import Floats
from motorlearn.papers.bian2020.laboratory import LEARNER, TRIALS, Laboratory, Study
from motorlearn.papers.claims import Check, Claim, Contrast
from motorlearn.reaching.metrics import CONVERGED

# The divergent field turned through a right angle, as the matrix on (px, py, vx, vy).
_UNSTABLE_ALONG_Y = np.array([[0.0, 0, 0, 0], [0, 150, 0, 0]])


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


def _baseline_is_unstable(lab: Laboratory) -> Claim:
    trials = lab.hold_gain("divergent")
    control = "the field's optimal gain"
    adapted = Contrast(trials, control, lab.hold_gain("divergent", adapted_to="divergent"))
    one_sided = Contrast(trials, "the velocity field", lab.hold_gain("velocity"))
    gains = Contrast(LEARNER.baseline().gain, control, LEARNER.problem("divergent").solve().gain)
    return Claim(
        "Figures 1a, 2a",
        "The baseline gain is unstable in the divergent field",
        [
            adapted.map(lambda held: float(held["aborted"].mean())).check(
                "over 80% of trials aborted", lambda share: share > 0.8, "{:.0%}".format
            ),
            one_sided.map(lambda held: float((held["signed_deviation"] > 0).mean())).check(
                "over a quarter of trials stray to each side",
                lambda share: 0.25 < share < 0.75,
                "{:.0%} to the right".format,
            ),
            gains.map(lambda gain: _largest_pole("divergent", gain)).check(
                "a pole of A - BK is positive", lambda pole: pole > 0, "{:+.3f} /s".format
            ),
        ],
    )


def _stability_is_regained(lab: Laboratory) -> Claim:
    arrived = _adapted(lab, "divergent").map(lambda held: float(held["arrived"].mean()))
    check = arrived.check(
        "at least 99% of trials arrive", lambda share: share >= 0.99, "{:.0%}".format
    )
    return Claim("Figures 1b, 2b", "Stability is regained", [check])


def _stiffness_grows_sideways(learned: xr.Dataset) -> Claim:
    turned = LEARNER.problem(_UNSTABLE_ALONG_Y).solve().gain
    gains = Contrast(learned["final_gain"].to_numpy(), "a field unstable along y", turned)
    # The stiffnesses along x and y are a gain's diagonal.
    growth = gains.map(lambda gain: gain.diagonal() / LEARNER.baseline().gain.diagonal())
    return Claim(
        "Figure 3",
        "Stiffness grows in the direction of the instability alone",
        [
            growth.check("over 5-fold along x", lambda xy: xy[0] > 5, "{0[0]:.2f}-fold".format),
            growth.check(
                "within 1% along y", lambda xy: abs(xy[1] - 1) < 0.01, "{0[1]:.3f}-fold".format
            ),
        ],
    )


def _hand_is_pushed_left(lab: Laboratory) -> Claim:
    fields = Contrast("velocity", "the divergent field", "divergent")
    return Claim(
        "Figures 4a, 5a",
        "The velocity field pushes the hand left, and it stays stable",
        [
            fields.map(lambda field: -_rightward_cm(lab.hold_gain(field))).check(
                "over 10 cm to the left", lambda cm: cm > 10, "{:.1f} cm".format
            ),
            fields.map(lambda field: _largest_pole(field, LEARNER.baseline().gain)).check(
                "all poles of A - BK0 negative", lambda pole: pole < 0, "largest {:+.3f} /s".format
            ),
        ],
    )


def _paths_straighten(lab: Laboratory) -> Claim:
    def peaks(held: xr.Dataset) -> int:
        is_rising = np.diff(held["path"].sel(trial=1, state="vy").dropna("time")) > 0
        return int((is_rising[:-1] & ~is_rising[1:]).sum())

    deviation = _adapted(lab, "velocity").map(lambda held: 100 * float(held["deviation"].mean()))
    # Noise would add small peaks of its own.
    noiseless = _adapted(lab, "velocity", parameters={"noise_along": 0, "noise_across": 0})
    return Claim(
        "Figures 4b, 5b",
        "Learned paths are nearly straight, with a bell-shaped speed",
        [
            deviation.check("deviation below 4 cm", lambda cm: cm < 4, "{:.1f} cm".format),
            noiseless.map(peaks).check(
                "one peak of forward speed, without noise", lambda n: n == 1, "{} peaks".format
            ),
        ],
    )


def _arrives_in_time(lab: Laboratory, target_radius: float) -> Check:
    trials = _adapted(lab, "velocity", target_radius=target_radius)
    in_time = trials.map(lambda held: float((held["arrived"] & (held["duration"] <= 0.7)).mean()))
    return in_time.check(
        f"95% of trials arrive in 0.7 s, target radius {100 * target_radius:g} cm",
        lambda share: share >= 0.95,
        "{:.0%}".format,
    )


def _after_effect_is_opposite(lab: Laboratory) -> Claim:
    fields = Contrast("velocity", "the gain for the divergent field", "divergent")
    rightward = fields.map(lambda field: _rightward_cm(lab.hold_gain("null", adapted_to=field)))
    check = rightward.check("over 10 cm to the right", lambda cm: cm > 10, "{:.1f} cm".format)
    return Claim("Figures 4c, 5c", "The after-effect is to the opposite side", [check])


def _adapted(lab: Laboratory, field: str, **settings: Any) -> Contrast[xr.Dataset]:
    """Reach in a field with its optimal gain, and with the baseline gain as the control."""
    adapted = lab.hold_gain(field, adapted_to=field, **settings)
    return Contrast(adapted, "the baseline gain", lab.hold_gain(field, **settings))


def _rightward_cm(held: xr.Dataset) -> float:
    return 100 * float(held["signed_deviation"].mean())


def _largest_pole(field: str, gain: Floats) -> float:
    """Return the largest real part of a pole of A - BK. Above zero, the hand runs away."""
    return float(np.linalg.eigvals(LEARNER.problem(field).closed_loop(gain)).real.max())
