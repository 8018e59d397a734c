"""The claims of Figures 4 to 8, checked on the arrays of their sweeps.

As in the authors' code, t-tests are unpaired, and their samples are the trials' means over runs.
A control is another measure of the same runs, or another stretch of the same curve, of which the
paper says the opposite.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import xarray as xr
from scipy import stats

from motorlearn.core.words import listed
from motorlearn.papers.claims import Check, Claim, Contrast
from motorlearn.papers.kamboj2024.studies import ETA_NUDGE, MOST_SYNERGIES, TESTED_ETAS
from motorlearn.papers.kamboj2024.subjects import published_parameters

_SIGNIFICANT = 0.001  # The paper's level, but for Figure 8.
_SIGNIFICANT_IN_FIGURE_8 = 0.01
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
    accuracy = _measures(sweep, "accuracy", control="speed")
    return Claim(
        "Figure 5",
        "Speed keeps rising with k_p, while accuracy peaks near the fitted k_p",
        [
            _monotonic("speed", "rises", _measures(sweep, "speed", control="accuracy")),
            _peaks_between("accuracy", accuracy, "k_p", 1, 2),
            _is_above_others(accuracy, "k_p", 1.3, (0.3, 2.3, 3.3), _SIGNIFICANT),
        ],
    )


def satisficing_claims(sweep: xr.Dataset) -> Iterator[Claim]:
    """Judge Figure 6, from the sweep over the threshold. A lower one is more accurate learning."""
    success = sweep["success"].sel(radius=0.9)

    def levels_off(seconds: float) -> Check:
        curve = success.sel(checkpoint=seconds)
        steps = Contrast((0.4, 0.29), "from threshold 0.8 to 0.7", (0.8, 0.7))
        return steps.map(lambda ends: _change(curve, "freeze_at", *ends)).check(
            f"from threshold 0.4 to 0.29, success within 0.9 units at {seconds:g} s moves under "
            f"{_LEVEL_SUCCESS}",
            lambda change: abs(change) < _LEVEL_SUCCESS,
            "by {:+.3f}".format,
        )

    def needed_threshold(seconds: float) -> float:
        """Return the threshold at which success falls through one half, or NaN."""
        curve = success.sel(checkpoint=seconds).dropna("freeze_at")
        falling = np.minimum.accumulate(curve.to_numpy())
        return float(np.interp(-0.5, -falling, curve["freeze_at"], left=np.nan, right=np.nan))

    yield Claim(
        "Figure 6",
        "Success can level off, so that more accurate learning does not raise it",
        [levels_off(1.2), levels_off(3)],
    )
    at_3_s = needed_threshold(3)
    check = Contrast(needed_threshold(2), "a trial that is no shorter", at_3_s).check(
        "success of one half, within 0.9 units, needs a threshold over 0.05 lower at 2 s than at 3",
        lambda threshold: threshold < at_3_s - 0.05,
        lambda threshold: f"{threshold:.2f} against {at_3_s:.2f}",
    )
    yield Claim("Figure 6", "Shorter trials need more accurate learning", [check])
    yield _better_learning_can_harm(sweep)


def flexibility_claims(sweep: xr.Dataset | None) -> Iterator[Claim]:
    """Judge Figure 7, on the error that the paper defines and on the one that its code reports."""
    for measure, definition in (
        ("forward_model_error", "as the text defines it"),
        ("weight_error", "as the released code computes it, on the weights"),
    ):
        yield Claim(
            "Figure 7",
            f"About 10 synergies already give the lowest forward model error ({definition})",
            [] if sweep is None else _ten_synergies_suffice(sweep[measure]),
        )


def noise_claim(sweep: xr.Dataset) -> Claim:
    """Judge Figure 8, from the sweep over sigma_u."""
    exploratory = _measures(sweep, "exploratory_effort", control="driving_effort")
    error = _measures(sweep, "weight_error", control="driving_effort")
    driving = _measures(sweep, "driving_effort", control="exploratory_effort")
    return Claim(
        "Figure 8",
        "More exploration noise raises exploratory effort and quickens learning; driving effort "
        "peaks near the fitted sigma_u",
        [
            _monotonic("exploratory effort", "rises", exploratory),
            _monotonic("the last weight error", "falls", error),
            _peaks_between("driving effort", driving, "sigma_u", 0.7, 1.3),
            _is_above_others(driving, "sigma_u", 0.9, (0.1, 2, 3), _SIGNIFICANT_IN_FIGURE_8),
        ],
    )


def _efforts_level_off(sweep: xr.Dataset) -> Claim:
    def relative_change(effort: xr.DataArray, first_eta: float, last_eta: float) -> float:
        return _change(effort, "eta", first_eta, last_eta) / float(effort.sel(eta=first_eta).mean())

    def moves_then_levels_off(effort: str, other: str, sign: int) -> Iterator[Check]:
        name = effort.replace("_", " ")
        early = _measures(sweep, effort, other).map(lambda one: relative_change(one, 0.5, 3))
        yield early.check(
            f"{name} {'rises' if sign > 0 else 'falls'} by over 35% from eta 0.5 to 3",
            lambda change: sign * change > 0.35,
            "by {:+.0%}".format,
        )
        late = Contrast((3, 10), "from eta 1 to 3", (1, 3))
        yield late.map(lambda etas: relative_change(sweep[effort], *etas)).check(
            f"{name} moves under {_LEVEL_EFFORT:.0%} from eta 3 to 10",
            lambda change: abs(change) < _LEVEL_EFFORT,
            "by {:+.0%}".format,
        )

    return Claim(
        "Figure 4",
        "As eta grows, driving effort rises and exploratory effort falls; both level off beyond "
        "the fitted eta",
        [
            *moves_then_levels_off("driving_effort", "exploratory_effort", sign=1),
            *moves_then_levels_off("exploratory_effort", "driving_effort", sign=-1),
        ],
    )


def _t_tests_find_the_fitted_eta(sweep: xr.Dataset, nudged: xr.Dataset) -> Claim:
    def test(eta: float) -> Check:
        should_differ = eta < published_parameters(1)["eta"]
        control = eta if should_differ else min(TESTED_ETAS)
        others = Contrast(eta + ETA_NUDGE, f"{eta:g} against {control:g}, with new noise", control)
        own = sweep["driving_effort"].sel(eta=eta)
        efforts = others.map(lambda other: nudged["driving_effort"].sel(eta=other))
        return efforts.map(lambda other: stats.ttest_ind(own, other).pvalue).check(
            f"eta {eta:g} against {others.own:g} gives p {'<' if should_differ else '>'} "
            f"{_SIGNIFICANT}",
            lambda p: p < _SIGNIFICANT if should_differ else p > _SIGNIFICANT,
            "p = {:.1g}".format,
        )

    return Claim(
        "Figure 4",
        "t-tests on driving effort are significant below the fitted eta, and not above it",
        list(map(test, TESTED_ETAS)),
    )


def _better_learning_can_harm(sweep: xr.Dataset) -> Claim:
    def loss_and_error(curve: xr.Dataset) -> tuple[float, float]:
        best_threshold = float(curve["success"].fillna(0).idxmax())
        ends = curve.sel(freeze_at=[0.29, best_threshold])
        variance = (ends["success_sd"] ** 2 / ends["success_scored"]).sum()
        return float(np.diff(ends["success"])[0]), float(variance**0.5)

    at_checkpoint = Contrast(sweep.sel(checkpoint=1.2), "success at 2 s", sweep.sel(checkpoint=2))

    def harms(radius: float) -> Check:
        return at_checkpoint.map(lambda one: loss_and_error(one.sel(radius=radius))).check(
            f"at 1.2 s and within {radius}, threshold 0.29 is 3 standard errors below the best",
            lambda loss: loss[0] > 3 * loss[1],
            "{0[0]:.4f} ± {0[1]:.4f}".format,
        )

    statement = "With large targets, better learning can lower success"
    return Claim("Figure 6", statement, list(map(harms, (0.5, 0.7, 0.9))))


def _ten_synergies_suffice(by_noise: xr.DataArray) -> list[Check]:
    error = by_noise.mean("sigma_u")
    name = str(error.name).replace("_", " ")
    steps = Contrast((4, 10), "from 10 to 16", (10, 16))
    stretches = Contrast(slice(10, MOST_SYNERGIES), "from 2 to 10", slice(2, 10))
    return [
        steps.map(lambda ends: _change(error, "synergies", *ends)).check(
            f"averaged over noises, the {name} drops over 0.1 from 4 to 10 synergies",
            lambda change: change < -0.1,
            "by {:+.3f}".format,
        ),
        stretches.map(lambda some: float(error.sel(synergies=some).max() - error.min())).check(
            f"from 10 to {MOST_SYNERGIES} it stays within {_LEVEL_ERROR} of its lowest",
            lambda excess: excess < _LEVEL_ERROR,
            "{:.3f}".format,
        ),
    ]


def _measures(sweep: xr.Dataset, own: str, control: str) -> Contrast[xr.DataArray]:
    return Contrast(sweep[own], control.replace("_", " "), sweep[control])


def _over_trials(measure: xr.DataArray) -> xr.DataArray:
    return measure.mean("trial") if "trial" in measure.dims else measure


def _change(measure: xr.DataArray, parameter: str, first: float, last: float) -> float:
    return float(np.diff(_over_trials(measure).sel({parameter: [first, last]}))[0])


def _monotonic(
    name: str, direction: Literal["rises", "falls"], measures: Contrast[xr.DataArray]
) -> Check:
    sign = 1 if direction == "rises" else -1

    def show(curve: xr.DataArray) -> str:
        steps = f"{int((sign * np.diff(curve) > 0).sum())} of {len(curve) - 1} steps"
        return f"{steps}, {float(curve[0]):.3g} to {float(curve[-1]):.3g}"

    return measures.map(_over_trials).check(
        f"{name} {direction} at every step", lambda curve: (sign * np.diff(curve) > 0).all(), show
    )


def _peaks_between(
    name: str, measures: Contrast[xr.DataArray], parameter: str, low: float, high: float
) -> Check:
    return measures.map(lambda measure: float(_over_trials(measure).idxmax())).check(
        f"{name} peaks between {parameter} {low:g} and {high:g}",
        lambda peak: low <= peak <= high,
        "at {:g}".format,
    )


def _is_above_others(
    measures: Contrast[xr.DataArray],
    parameter: str,
    fitted: float,
    others: tuple[float, float, float],
    level: float,
) -> Check:
    """Check that a peak is more than noise."""

    def largest_p(measure: xr.DataArray) -> float:
        own, *rest = (measure.sel({parameter: value}) for value in (fitted, *others))
        return float(np.max([stats.ttest_ind(own, b, alternative="greater").pvalue for b in rest]))

    return measures.map(largest_p).check(
        f"it is higher at {fitted} than at {listed(list(map(str, others)))}, with p < {level}",
        lambda p: p < level,
        "largest p = {:.1g}".format,
    )
