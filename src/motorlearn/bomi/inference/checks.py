"""Whether a model describes a participant's learning curves. Each is checked alone, as fitted.

`analysis/checks.py` says how a verdict is reached.
"""

from collections.abc import Iterator

import numpy as np

from motorlearn.analysis.checks import MISSES, PASSES, Check, Residuals, check_view, trial_view
from motorlearn.bomi.inference.moments import MISFIT
from motorlearn.bomi.inference.person import PersonFit
from motorlearn.bomi.labels import LABELS
from motorlearn.core.arrays import Floats
from motorlearn.core.seeds import stream

CAUSES = (
    "Either the recording was misread, or people did something that the model lacks. Look at the "
    "units, targets and cursor map with `motorlearn inspect`, and at any `fix` or `bound`."
)
"""What a finding says of a failure."""
_NOISIER = 2
"""Runs may have this many times the person's variance, which is itself uncertain. A judgement."""


def curve_checks(fit: PersonFit) -> Iterator[Check]:
    """Check each measure's curve over the fitted trials.

    One person's curve is often lost in the noise, so a gross miss counts without one.
    """
    trials = np.flatnonzero(fit.fitted)
    person = np.zeros_like(trials)
    for measure in ("reaching_error", "straightness"):
        curve = fit.prediction.curves[measure]
        observed = getattr(fit.observed, measure)[trials]
        predicted = curve.mean[trials]
        residual = observed - predicted
        if np.isfinite(residual).sum() < 2:  # The model or the recording lacks this measure.
            continue
        noise = _with_own_scatter(curve.runs[:, trials] - predicted, residual, fit.job.seed)
        residuals = Residuals(person, observed, residual, noise)
        name = measure.replace("_", " ")
        view = trial_view(f"{name} over trials", person, trials + 1)._replace(needs_no_curve=True)
        if check := check_view(residuals, view, fit.participant, LABELS[measure][1]):
            yield check._replace(where=f"{name} in {check.where}")


def _with_own_scatter(simulated: Floats, residual: Floats, seed: int) -> Floats:
    """Give the residuals of runs (run, trial) about the scatter that the person has.

    People can be far noisier than the fitted model, and their scatter is no curve that it missed.
    Nor may a far noisier model hide its misses in its own noise. Scatter is measured by the steps
    from trial to trial, which a slow miss hardly moves.
    """
    known = np.isfinite(residual)
    own_variance = np.mean(np.diff(residual[known]) ** 2) / 2
    model_variance = np.mean(np.diff(simulated[:, known]) ** 2) / 2
    if model_variance > _NOISIER * own_variance:
        shrunk: Floats = simulated * np.sqrt(_NOISIER * own_variance / model_variance)
        return shrunk
    lacking = np.sqrt(max(own_variance - model_variance, 0))
    return simulated + stream(seed, "fit check").normal(0, lacking, simulated.shape)


def misfit_check(fit: PersonFit) -> Iterator[Check]:
    """Give the search's own test of misfit, if it made one.

    It finds any misfit beyond the model's noise, however little of the data that concerns, and the
    intervals are then widened for it. So the worst that it says is "misses".
    """
    misfit = fit.estimate.misfit
    if not np.isnan(misfit):
        verdict = MISSES if misfit > MISFIT else PASSES
        yield Check("misfit", fit.participant, "the summaries that were fitted", misfit, verdict)
