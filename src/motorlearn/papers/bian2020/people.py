"""The paper's claims about people, which it never tests by a fit.

The criteria were written before this code was first run, but with a prototype's results on the data
of Avraham et al. (2017) in view.
"""

import numpy as np
import pandas as pd

import motorlearn as ml
from motorlearn.analysis.checks import FAILS
from motorlearn.analysis.estimates import with_interval
from motorlearn.analysis.ranking import FEWEST_PEOPLE, Difference
from motorlearn.core.intervals import DEFAULT_LEVEL, percent
from motorlearn.papers.bian2020.laboratory import Study
from motorlearn.papers.claims import Check, Claim
from motorlearn.reaching.inference.baselines import BLOCK_MEAN, MINIMUM_JERK
from motorlearn.reaching.inference.observed import Observed, observed_people
from motorlearn.reaching.inference.scores import AFTER_EFFECT, HELD_OUT, trial_errors
from motorlearn.reaching.models.adp import gains_by_value_iteration

AS_PUBLISHED = "adp, the paper's values"

_LATENCIES = np.linspace(-0.1, 0.06, 17)

_REPRODUCES = ("Section 3.2, people", "The model reproduces people's reaches in a force field")
_IS_MODEL_FREE = ("Abstract, people", "People learn a force field without a model of it")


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
    fit = ml.fit(data, "adp", seed=seed)
    comparison = ml.compare(data, ["adp", "internal-model"], seed=seed)
    errors = _path_errors(comparison.scores, people)

    def beats(model: str, rival: str, split: str, criterion: str) -> Check:
        pairs = errors[errors["split"] == split].set_index(["model", "participant"])["value"]
        gaps = (pairs.get(rival, np.nan) - pairs.get(model, pd.Series())).dropna()
        if len(gaps) < FEWEST_PEOPLE:
            return Check(criterion, "too few people have such trials", passed=False)
        lead = Difference.paired(gaps.to_numpy(), DEFAULT_LEVEL)
        measured = f"{pairs[model].mean():.2f} cm against {pairs[rival].mean():.2f}"
        return Check(criterion, f"{measured}, a lead of {with_interval(lead)}", lead.is_clear)

    worst = fit.checks["measured"].max()
    reproduces = [
        beats(
            AS_PUBLISHED,
            MINIMUM_JERK,
            HELD_OUT,
            "with the paper's values, its paths beat a straight line",
        ),
        beats("adp", MINIMUM_JERK, HELD_OUT, "so do its held-out paths once it is fitted"),
        beats(
            "adp",
            BLOCK_MEAN,
            AFTER_EFFECT,
            "it predicts unseen after-effects better than the person's mean",
        ),
        Check(
            "the fit does not fail its check",
            f"U = {worst:.2f}",
            not (fit.checks["verdict"] == FAILS).any(),
        ),
    ]
    rival = beats("adp", "internal-model", HELD_OUT, "its held-out paths beat an internal model's")
    means = errors.pivot_table("value", "model", "split", sort=False).rename_axis(columns=None)
    return Study(
        claims=[Claim(*_REPRODUCES, reproduces), Claim(*_IS_MODEL_FREE, [rival])],
        tables={"people": means.reset_index()},
        cautions=[
            "One contender beats another if the paired "
            f"{percent(DEFAULT_LEVEL)} interval of its lead over people lies above zero.",
            *(caution for caution in fit.cautions if caution in comparison.cautions),
        ],
    )


def _published_error(person: Observed) -> float:
    """Return the path error of `adp` with the paper's arm and costs, and with our 1 / (k + 50).

    The paper has no latency, so the one that suits it best is taken.
    """
    model = ml.ADP()
    values = model.with_defaults(None)
    teaches = person.fields.learning & ~person.fields.channel
    count = np.cumsum(teaches) ** values["step_power"]
    steps = teaches * values["step_scale"] / (count + values["step_offset"])
    arms = np.array([[model.mass, model.viscosity, model.time_constant]])
    costs = np.array([model.state_cost])
    gains = gains_by_value_iteration(arms, costs, steps[None], person.fields, person.trials)
    predictions = (person.predicted(arms, gains, np.array([latency])) for latency in _LATENCIES)
    return min(pd.Series(trial_errors(person, one)["path_error"]).mean() for one in predictions)


def _path_errors(scores: pd.DataFrame, people: list[Observed]) -> pd.DataFrame:
    """Add the paper's values to the contenders, as if every trial were held out from them."""
    published = {
        "participant": [person.participant for person in people],
        "model": AS_PUBLISHED,
        "split": HELD_OUT,
        "value": list(map(_published_error, people)),
    }
    return pd.concat([scores[scores["score"] == "path_error"], pd.DataFrame(published)])
