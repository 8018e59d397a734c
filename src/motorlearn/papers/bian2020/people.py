"""The paper's claims about people, which it never tests by a fit.

The criteria were chosen with a prototype's results on the data of Avraham et al. (2017) in view.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd

import motorlearn as ml
from motorlearn.analysis.checks import FAILS
from motorlearn.analysis.estimates import with_interval
from motorlearn.analysis.ranking import FEWEST_PEOPLE, Difference
from motorlearn.core.intervals import DEFAULT_LEVEL, percent
from motorlearn.core.parameters import Parameter
from motorlearn.papers.bian2020.laboratory import Study
from motorlearn.papers.claims import Check, Claim, Contrast
from motorlearn.reaching.inference.baselines import BLOCK_MEAN, MINIMUM_JERK
from motorlearn.reaching.inference.observed import Observed, observed_people
from motorlearn.reaching.inference.scores import AFTER_EFFECT, HELD_OUT, trial_errors
from motorlearn.reaching.models.adp import ConstantStepADP, gains_by_value_iteration

AS_PUBLISHED = "adp, the paper's values"
_PUBLISHED_CONTROL = "the paper's values without learning"
METHODS = (
    "People's reaches were fitted and compared with motorlearn's defaults. One contender beat "
    f"another if the paired {percent(DEFAULT_LEVEL)} interval of its lead over people lay "
    "above zero."
)

_LATENCIES = np.linspace(-0.1, 0.06, 17)

_REPRODUCES = ("Section 3.2, people", "The model reproduces people's reaches in a force field")
_IS_MODEL_FREE = ("Abstract, people", "People learn a force field without a model of it")


class _WithoutLearning(ConstantStepADP):
    """The control: an arm that is fitted to the person like `adp`'s, but never changes its gain."""

    name: ClassVar[str] = "adp without learning"
    parameters: ClassVar[tuple[Parameter, ...]] = (
        replace(ConstantStepADP.parameters[0], default=0.0, held=True),
    )


def people_in_a_field(data: ml.Data | None, seed: int) -> Study:
    """Fit people's reaches, and judge whether the model reproduces them and no rival does."""
    if data is None:
        caution = "No reaches were given with `data`, so the claims about people have no data."
        return Study(claims=[Claim(*_REPRODUCES), Claim(*_IS_MODEL_FREE)], cautions=[caution])
    if not isinstance(data, ml.Reaches):
        raise ml.InputError("bian2020 takes raw reaches in force fields. Give those as `data`.")
    people = observed_people(data)
    if len(people) < FEWEST_PEOPLE:
        raise ml.InputError(f"A claim about people needs the reaches of at least {FEWEST_PEOPLE}.")
    control = _WithoutLearning()
    comparison = ml.compare(data, ["adp", "internal-model", control], seed=seed)
    errors = _path_errors(comparison.scores, people)
    fitted = Contrast("adp", control.name, control.name)
    fits = Contrast[ml.Model](ml.ADP(), control.name, control).map(
        lambda model: ml.fit(data, model, seed=seed)
    )

    def beats(models: Contrast[str], rival: str, split: str, criterion: str) -> Check:
        by_person = errors[errors["split"] == split].pivot_table("value", "participant", "model")

        def lead(model: str) -> tuple[bool, str]:
            pairs = by_person.reindex(columns=[model, rival]).dropna()
            if len(pairs) < FEWEST_PEOPLE:
                return False, "too few people have such trials"
            gap = Difference.paired((pairs[rival] - pairs[model]).to_numpy(), DEFAULT_LEVEL)
            means = f"{pairs[model].mean():.2f} cm against {pairs[rival].mean():.2f}"
            return gap.is_clear, f"{means}, a lead of {with_interval(gap)}"

        return models.map(lead).check(criterion, lambda found: found[0], lambda found: found[1])

    reproduces = [
        beats(
            Contrast(AS_PUBLISHED, _PUBLISHED_CONTROL, _PUBLISHED_CONTROL),
            MINIMUM_JERK,
            HELD_OUT,
            "with the paper's values, its paths beat a straight line",
        ),
        beats(
            fitted, MINIMUM_JERK, HELD_OUT, "once fitted, its held-out paths beat a straight line"
        ),
        beats(
            fitted,
            BLOCK_MEAN,
            AFTER_EFFECT,
            "it predicts unseen after-effects better than the person's mean",
        ),
        fits.map(lambda fit: fit.checks).check(
            "the fit does not fail its check",
            lambda checks: not (checks["verdict"] == FAILS).any(),
            lambda checks: f"U = {checks['measured'].max():.2f}",
        ),
    ]
    rival = beats(fitted, "internal-model", HELD_OUT, "its held-out paths beat an internal model's")
    means = errors.pivot_table("value", "model", "split", sort=False).rename_axis(columns=None)
    return Study(
        claims=[Claim(*_REPRODUCES, reproduces), Claim(*_IS_MODEL_FREE, [rival])],
        tables={"people": means.reset_index()},
        cautions=[caution for caution in fits.own.cautions if caution in comparison.cautions],
    )


def _published_error(person: Observed, learns: bool) -> float:
    """Return the path error of `adp` with the paper's arm and costs, and with our 1 / (k + 50).

    The paper has no latency, so the one that suits it best is taken.
    """
    model = ml.ADP()
    values = model.with_defaults(None)
    teaches = person.fields.learning & ~person.fields.channel
    count = np.cumsum(teaches) ** values["step_power"]
    steps = learns * teaches * values["step_scale"] / (count + values["step_offset"])
    arms = np.array([[model.mass, model.viscosity, model.time_constant]])
    costs = np.array([model.state_cost])
    gains = gains_by_value_iteration(arms, costs, steps[None], person.fields, person.trials)
    predictions = (person.predicted(arms, gains, np.array([latency])) for latency in _LATENCIES)
    return min(pd.Series(trial_errors(person, one)["path_error"]).mean() for one in predictions)


def _path_errors(scores: pd.DataFrame, people: list[Observed]) -> pd.DataFrame:
    """Add the paper's values to the contenders, as if every trial were held out from them."""
    published = pd.DataFrame(
        {
            "participant": person.participant,
            "model": name,
            "split": HELD_OUT,
            "value": _published_error(person, learns),
        }
        for name, learns in ((AS_PUBLISHED, True), (_PUBLISHED_CONTROL, False))
        for person in people
    )
    return pd.concat([scores[scores["score"] == "path_error"], published])
