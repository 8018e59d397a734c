"""The claims of Figures 4 to 8, checked on the arrays of their sweeps.

As in the authors' code, t-tests are unpaired, and their samples are the trials' means over runs.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import xarray as xr
from scipy import stats

from motorlearn.papers.claims import Check, Claim
from motorlearn.papers.kamboj2024.studies import ETA_NUDGE, MOST_SYNERGIES, TESTED_ETAS
from motorlearn.papers.kamboj2024.subjects import published_parameters

_SIGNIFICANT = 0.001  # The paper's level.
# What we count as level: a relative change in effort, and a change in error or in success.
_LEVEL_EFFORT = 0.08
_LEVEL_ERROR = 0.015
_LEVEL_SUCCESS = 0.02


def effort_claims(sweep: xr.Dataset, nudged: xr.Dataset) -> Iterator[Claim]:
    """Judge Figure 4, from the sweep over eta and the one at slightly larger values."""
    yield _efforts_level_off(sweep)
    yield _t_tests_find_the_fitted_eta(sweep, nudged)


def speed_claim(sweep: xr.Dataset) -> Claim:
    """Judge Figure 5, from the sweep over k_p."""
    accuracy = sweep["accuracy"]
    best_gain = float(accuracy.mean("trial").idxmax())
    at_fitted_gain = accuracy.sel(k_p=1.3)
    largest_p = max(
        stats.ttest_ind(at_fitted_gain, accuracy.sel(k_p=other), alternative="greater").pvalue
        for other in (0.3, 2.3, 3.3)
    )
    return Claim(
        "Figure 5",
        "Speed keeps rising with k_p, while accuracy peaks near the fitted k_p",
        [
            _monotonic("speed", "rises", sweep["speed"].mean("trial")),
            Check("accuracy peaks between k_p 1 and 2", f"at {best_gain:g}", 1 <= best_gain <= 2),
            Check(
                f"k_p 1.3 beats 0.3, 2.3 and 3.3 at p < {_SIGNIFICANT}",
                f"largest p = {largest_p:.1g}",
                bool(largest_p < _SIGNIFICANT),
            ),
        ],
    )


def satisficing_claims(sweep: xr.Dataset) -> Iterator[Claim]:
    """Judge Figure 6, from the sweep over the threshold. A lower one is more accurate learning."""
    success = sweep["success"].sel(radius=0.9)
    gain = success.sel(freeze_at=0.29) - success.sel(freeze_at=0.4)
    short, middle, long = gain.sel(checkpoint=[1.2, 2, 3]).to_numpy().tolist()
    between = "from threshold 0.4 to 0.29, success within 0.9 units"
    yield Claim(
        "Figure 6",
        "Success can level off, so that more accurate learning does not raise it",
        [
            Check(
                f"{between} moves under {_LEVEL_SUCCESS} at 1.2 s",
                f"by {short:+.3f}",
                abs(short) < _LEVEL_SUCCESS,
            ),
            Check("and at 3 s", f"by {long:+.3f}", abs(long) < _LEVEL_SUCCESS),
        ],
    )
    yield Claim(
        "Figure 6",
        "Shorter trials need more accurate learning",
        [Check(f"{between} still gains over 0.04 at 2 s", f"by {middle:+.3f}", middle > 0.04)],
    )
    yield _better_learning_can_harm(sweep.sel(checkpoint=1.2))


def flexibility_claims(sweep: xr.Dataset | None) -> Iterator[Claim]:
    """Judge Figure 7, on the error that the paper defines and on the one that its code reports."""
    for measure, definition in (
        ("forward_model_error", "as the text defines it"),
        ("weight_error", "as the released code computes it, on the weights"),
    ):
        yield Claim(
            "Figure 7",
            f"About 10 synergies already give the lowest forward model error ({definition})",
            [] if sweep is None else _ten_synergies_suffice(sweep[measure].mean("sigma_u")),
        )


def noise_claim(sweep: xr.Dataset) -> Claim:
    """Judge Figure 8, from the sweep over sigma_u."""
    driving = sweep["driving_effort"].mean("trial")
    peak = float(driving.sel(sigma_u=slice(0.1, 2)).idxmax())
    return Claim(
        "Figure 8",
        "More exploration noise raises exploratory effort and quickens learning; driving effort "
        "peaks near the fitted sigma_u",
        [
            _monotonic("exploratory effort", "rises", sweep["exploratory_effort"].mean("trial")),
            _monotonic("the last weight error", "falls", sweep["weight_error"]),
            Check(
                "up to sigma_u 2, driving effort peaks between 0.7 and 1.3",
                f"at {peak:g}",
                0.7 <= peak <= 1.3,
            ),
        ],
    )


def _efforts_level_off(sweep: xr.Dataset) -> Claim:
    def relative_change(effort: str, first_eta: float, last_eta: float) -> float:
        before = float(sweep[effort].sel(eta=first_eta).mean())
        after = float(sweep[effort].sel(eta=last_eta).mean())
        return after / before - 1

    def levels_off(effort: str) -> Check:
        change = relative_change(effort, 3, 10)
        criterion = f"it moves under {_LEVEL_EFFORT:.0%} from 3 to 10"
        return Check(criterion, f"by {change:+.0%}", abs(change) < _LEVEL_EFFORT)

    driving = relative_change("driving_effort", 0.5, 3)
    exploratory = relative_change("exploratory_effort", 0.5, 3)
    return Claim(
        "Figure 4",
        "As eta grows, driving effort rises and exploratory effort falls; both level off beyond "
        "the fitted eta",
        [
            Check("driving gains over 35% from eta 0.5 to 3", f"by {driving:+.0%}", driving > 0.35),
            levels_off("driving_effort"),
            Check("exploratory falls from 0.5 to 3", f"by {exploratory:+.0%}", exploratory < 0),
            levels_off("exploratory_effort"),
        ],
    )


def _t_tests_find_the_fitted_eta(sweep: xr.Dataset, nudged: xr.Dataset) -> Claim:
    checks = []
    for eta in TESTED_ETAS:
        larger = eta + ETA_NUDGE
        p = stats.ttest_ind(
            sweep["driving_effort"].sel(eta=eta), nudged["driving_effort"].sel(eta=larger)
        ).pvalue
        should_differ = eta < published_parameters(1)["eta"]
        relation = "<" if should_differ else ">"
        criterion = f"eta {eta:g} against {larger:g} gives p {relation} {_SIGNIFICANT}"
        checks.append(Check(criterion, f"p = {p:.1g}", (p < _SIGNIFICANT) == should_differ))
    return Claim(
        "Figure 4",
        "t-tests on driving effort are significant below the fitted eta, and not above it",
        checks,
    )


def _better_learning_can_harm(at_checkpoint: xr.Dataset) -> Claim:
    criteria = {
        0.5: "at 1.2 s, threshold 0.29 is 3 standard errors below the best, within 0.5",
        0.7: "and within 0.7",
        0.9: "and within 0.9",
    }
    checks = []
    for radius, criterion in criteria.items():
        curve = at_checkpoint.sel(radius=radius)
        best_threshold = float(curve["success"].fillna(0).idxmax())
        best = curve.sel(freeze_at=best_threshold)
        most_accurate = curve.sel(freeze_at=0.29)
        loss = float(best["success"] - most_accurate["success"])
        error = float(np.hypot(_standard_error(most_accurate), _standard_error(best)))
        checks.append(Check(criterion, f"{loss:.4f} ± {error:.4f}", loss > 3 * error))
    return Claim("Figure 6", "With large targets, better learning can lower success", checks)


def _standard_error(cell: xr.Dataset) -> float:
    """Return the standard error of one cell's mean success over its runs."""
    return float(cell["success_sd"] / np.sqrt(cell["success_scored"]))


def _ten_synergies_suffice(error: xr.DataArray) -> list[Check]:
    drop = float(error.sel(synergies=4) - error.sel(synergies=10))
    excess = float(error.sel(synergies=slice(10, MOST_SYNERGIES)).max() - error.min())
    return [
        Check(
            "averaged over noises, it drops over 0.1 from 4 to 10 synergies",
            f"by {-drop:+.3f}",
            drop > 0.1,
        ),
        Check(
            f"from 10 to {MOST_SYNERGIES} it stays within {_LEVEL_ERROR} of its lowest",
            f"{excess:.3f}",
            excess < _LEVEL_ERROR,
        ),
    ]


def _monotonic(name: str, direction: Literal["rises", "falls"], curve: xr.DataArray) -> Check:
    steps = np.diff(curve)
    as_claimed = steps > 0 if direction == "rises" else steps < 0
    measured = f"{float(curve[0]):.3g} to {float(curve[-1]):.3g}"
    return Check(f"{name} {direction} at every step", measured, bool(as_claimed.all()))
