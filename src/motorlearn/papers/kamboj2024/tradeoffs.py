"""The claims of Figures 4 to 8, checked on their sweeps."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from scipy import stats

from motorlearn.core.result import Result
from motorlearn.papers.claims import Check, Claim
from motorlearn.papers.kamboj2024.studies import MOST_SYNERGIES, TESTED_ETAS

_SIGNIFICANT = 0.001  # The paper's level.
_LEVEL_OFF = 0.08
_FLAT_ERROR = 0.015


def effort_claims(swept: Result, nudged: Result) -> Iterator[Claim]:
    """Figure 4."""
    driving, exploring = (swept.arrays[f"{e}_effort"] for e in ("driving", "exploratory"))

    def change(effort: xr.DataArray, first: float, last: float) -> tuple[str, float]:
        before, after = (float(effort.sel(eta=eta).mean()) for eta in (first, last))
        return f"by {after / before - 1:+.0%}", after / before - 1

    rise, level, fall = change(driving, 0.5, 3), change(driving, 3, 10), change(exploring, 0.5, 3)
    further = change(exploring, 3, 10)
    yield Claim(
        "Figure 4",
        "As eta grows, driving effort rises and exploratory effort falls; both level off beyond "
        "the fitted eta",
        (
            Check("driving gains over 35% from eta 0.5 to 3", rise[0], rise[1] > 0.35),
            Check("it moves under 8% from 3 to 10", level[0], abs(level[1]) < _LEVEL_OFF),
            Check("exploratory falls from 0.5 to 3", fall[0], fall[1] < 0),
            Check("it moves under 8% from 3 to 10", further[0], abs(further[1]) < _LEVEL_OFF),
        ),
    )
    checks = []
    for eta, other in zip(TESTED_ETAS, nudged.driving_effort, strict=True):
        p, below = stats.ttest_ind(driving.sel(eta=eta), other).pvalue, eta < 3
        criterion = f"eta {eta:g} against {eta + 0.1:g} gives p {'<' if below else '>'} 0.001"
        checks.append(Check(criterion, f"p = {p:.1g}", (p < _SIGNIFICANT) == below))
    yield Claim(
        "Figure 4",
        "t-tests on driving effort are significant below the fitted eta, and not above it",
        tuple(checks),
    )


def speed_claims(swept: Result) -> Iterator[Claim]:
    """Figure 5."""
    accuracy = swept.accuracy
    best = float(accuracy.mean("trial").idxmax())
    p = max(
        stats.ttest_ind(accuracy.sel(k_p=1.3), accuracy.sel(k_p=k), alternative="greater").pvalue
        for k in (0.3, 2.3, 3.3)
    )
    yield Claim(
        "Figure 5",
        "Speed keeps rising with k_p, while accuracy peaks near the fitted k_p",
        (
            _steady("speed", "rises", swept.speed.mean("trial")),
            Check("accuracy peaks between k_p 1 and 2", f"at {best:g}", 1 <= best <= 2),
            Check(
                "k_p 1.3 beats 0.3, 2.3 and 3.3 at p < 0.001",
                f"largest p = {p:.1g}",
                p < _SIGNIFICANT,
            ),
        ),
    )


def satisficing_claims(swept: Result) -> Iterator[Claim]:
    """Figure 6."""
    widest = swept.success.sel(radius=0.9)
    gains = widest.sel(freeze_at=0.29) - widest.sel(freeze_at=0.4)
    short, middle, long = (float(gains.sel(checkpoint=seconds)) for seconds in (1.2, 2, 3))
    between = "from threshold 0.4 to 0.29, success within 0.9 units"
    yield Claim(
        "Figure 6",
        "Success can level off, so that more accurate learning does not raise it",
        (
            Check(f"{between} moves under 0.02 at 1.2 s", f"by {short:+.3f}", abs(short) < 0.02),
            Check("and at 3 s", f"by {long:+.3f}", abs(long) < 0.02),
        ),
    )
    yield Claim(
        "Figure 6",
        "Shorter trials need more accurate learning",
        (Check(f"{between} still gains over 0.04 at 2 s", f"by {middle:+.3f}", middle > 0.04),),
    )
    checks: list[Check] = []
    for radius in (0.5, 0.7, 0.9):
        curve = swept.arrays.sel(checkpoint=1.2, radius=radius)
        ends = curve.isel(freeze_at=[0, int(np.argmax(curve["success"].fillna(0).data))])
        loss = float(ends["success"][1] - ends["success"][0])
        error = float(np.hypot(*(ends["success_sd"] / np.sqrt(ends["success_scored"]))))
        criterion = (
            f"and within {radius}"
            if checks
            else f"at 1.2 s, threshold 0.29 is 3 standard errors below the best, within {radius}"
        )
        checks.append(Check(criterion, f"{loss:.4f} ± {error:.4f}", loss > 3 * error))
    yield Claim("Figure 6", "With large targets, better learning can lower success", tuple(checks))


def flexibility_claims(swept: Result | None) -> Iterator[Claim]:
    """Figure 7, on the error that the paper defines and on the one that its code reports."""
    for measure, which in (
        ("forward_model_error", "as the text defines it"),
        ("weight_error", "as the released code computes it, on the weights"),
    ):
        checks: tuple[Check, ...] = ()
        if swept is not None:
            error = swept.arrays[measure].mean("sigma_u")
            drop = float(error.sel(synergies=4) - error.sel(synergies=10))
            excess = float(error.sel(synergies=slice(10, MOST_SYNERGIES)).max() - error.min())
            checks = (
                Check(
                    "averaged over noises, it drops over 0.1 from 4 to 10 synergies",
                    f"by {-drop:+.3f}",
                    drop > 0.1,
                ),
                Check(
                    f"from 10 to {MOST_SYNERGIES} it stays within {_FLAT_ERROR} of its lowest",
                    f"{excess:.3f}",
                    excess < _FLAT_ERROR,
                ),
            )
        yield Claim(
            "Figure 7",
            f"About 10 synergies already give the lowest forward model error ({which})",
            checks,
        )


def noise_claims(swept: Result) -> Iterator[Claim]:
    """Figure 8."""
    best = float(swept.driving_effort.mean("trial").sel(sigma_u=slice(0.1, 2)).idxmax())
    yield Claim(
        "Figure 8",
        "More exploration noise raises exploratory effort and quickens learning; driving effort "
        "peaks near the fitted sigma_u",
        (
            _steady("exploratory effort", "rises", swept.exploratory_effort.mean("trial")),
            _steady("the last weight error", "falls", swept.weight_error),
            Check(
                "up to sigma_u 2, driving effort peaks between 0.7 and 1.3",
                f"at {best:g}",
                0.7 <= best <= 1.3,
            ),
        ),
    )


def _steady(name: str, direction: str, curve: xr.DataArray) -> Check:
    steps = np.diff(curve) if direction == "rises" else -np.diff(curve)
    measured = f"{float(curve[0]):.3g} to {float(curve[-1]):.3g}"
    return Check(f"{name} {direction} at every step", measured, bool((steps > 0).all()))
