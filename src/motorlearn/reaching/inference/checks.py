"""Whether a model describes people's reaches. `analysis/checks.py` says how that is judged."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from motorlearn.analysis.checks import (
    FEWEST_FOR_STANDARD_ERRORS,
    NOISE_RUNS,
    Check,
    Residuals,
    View,
    check_view,
    trial_view,
)
from motorlearn.core.arrays import Booleans, Floats, Integers
from motorlearn.core.seeds import stream
from motorlearn.reaching.inference.observed import EVERY, Paths
from motorlearn.reaching.inference.person import PersonFit
from motorlearn.reaching.inference.tables import learning_curves
from motorlearn.reaching.metrics import CM_A_METRE

CAUSES = (
    "Either the reaches or the schedule were misread, or people did something that the model "
    "lacks. Look at the paths with `motorlearn inspect`, at the fields' strengths, and at any "
    "`fix` or `bound`."
)


def fit_checks(fits: Sequence[PersonFit], trials: pd.DataFrame) -> Iterator[Check]:
    """Check the index and the deviation along the experiment, and the speed within a reach."""
    random = stream(fits[0].job.seed, "fit check")
    for name, curve in learning_curves(trials).items():
        rows = trials.loc[curve.index]
        person, _ = pd.factorize(rows["participant"])
        view = trial_view(f"{name} over trials", person, rows["trial"].to_numpy())
        observed, predicted = curve.to_numpy().T
        unit = "cm" if name == "lateral deviation" else ""
        if check := check_view(_residuals(person, observed, predicted, random), view, unit=unit):
            yield check._replace(where=f"{name} in {check.where}")
    yield from _speed_check(fits, random)


def _speed_check(fits: Sequence[PersonFit], random: np.random.Generator) -> Iterator[Check]:
    """Check forward speed, in cm/s. Entries run over trials at each time, as noise is estimated."""

    def speed(fit: PersonFit, paths: Paths) -> Floats:
        steps = np.diff(paths.forward[::EVERY], axis=0)
        return np.asarray(CM_A_METRE * steps / fit.job.person.times[EVERY])

    of_people = [speed(fit, fit.job.person.paths) for fit in fits]
    of_model = [speed(fit, fit.paths) for fit in fits]
    person = np.arange(len(fits)).repeat([own.size for own in of_people])
    step = np.concatenate([np.arange(len(own)).repeat(own.shape[1]) for own in of_people])
    seconds = EVERY * np.median([fit.job.person.times[1] for fit in fits])

    def describe(marked: Booleans) -> str:
        return f"forward speed {(step[marked.argmax()] + 0.5) * seconds:.2f} s after the onset"

    observed, predicted = (np.concatenate(own, axis=None) for own in (of_people, of_model))
    view = View("speed within a reach", step, describe, counts_offset=True)
    if check := check_view(_residuals(person, observed, predicted, random), view, unit="cm/s"):
        yield check


def _residuals(
    person: Integers, observed: Floats, predicted: Floats, random: np.random.Generator
) -> Residuals:
    """With few people, noise is drawn with the scatter of the residuals from trial to trial."""
    residual = observed - predicted
    if person[-1] + 1 >= FEWEST_FOR_STANDARD_ERRORS:
        return Residuals(person, observed, residual)
    scatter = pd.Series(residual).diff().std() / np.sqrt(2)
    noise = scatter * random.standard_normal((NOISE_RUNS, len(residual)))
    return Residuals(person, observed, residual, noise)
