"""`recover` for the target game: synthetic participants with known parameters, fitted blind."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from motorlearn.analysis.people import ReportShare, attempt_each, successes
from motorlearn.analysis.recovery import (
    BEST_CASE,
    HEADINGS,
    accuracy_table,
    confusion_table,
    coverage_sentence,
    with_scales,
)
from motorlearn.bomi.inference import prose, tables
from motorlearn.bomi.inference.compare import compare
from motorlearn.bomi.inference.person import Job, fit_person
from motorlearn.bomi.inference.simulate import recordings
from motorlearn.bomi.metrics import WINDOW
from motorlearn.bomi.model import CursorModel
from motorlearn.bomi.options import CompareOptions, RecoverOptions
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.recording import Recording, Recordings
from motorlearn.core.errors import InputError
from motorlearn.core.options import checked
from motorlearn.core.parameters import Parameter
from motorlearn.core.results import Recovery
from motorlearn.core.seeds import child_seed, stream
from motorlearn.core.space import Space
from motorlearn.core.words import counted, listed

# How synthetic participants differ. These are judgements: enough for a fit to have something to
# find, and not so much that people stop resembling the values that they are drawn around.
_LOG_SCATTER = 0.3
"""The standard deviation of the logarithm of a parameter that is on a log scale."""
_RANGE_SCATTER = 0.1
"""That of any other parameter, as a share of its range."""
_ONSET_SHARE = 0.75
"""An onset is drawn evenly from this first part of its range."""

_MOST_DRAWS = 20
"""A participant whose run diverges is drawn again, up to this many times."""
_HEADLINE_CHOICE = "people, by crps_reaching_error, held_out"
"""The finding gives this choice among models, since every model has a reaching error."""
_NAMED_PARAMETERS = 12


class _Participant(NamedTuple):
    """A synthetic participant: the label of their true model, and their number in it, from 0."""

    model: str
    number: int

    @property
    def name(self) -> str:
        return f"{self.model} {self.number + 1}"


class _Choice(NamedTuple):
    """Which contender won on one score, for a participant of a known model."""

    criterion: str
    true_model: str
    chosen: str


class _Outcome(NamedTuple):
    """One participant's estimates beside the truth, and the choices among models made on them."""

    parameters: pd.DataFrame
    choices: list[_Choice]


def recover(
    models: Sequence[CursorModel], protocol: GameProtocol, options: RecoverOptions
) -> Recovery:
    """Simulate participants from each model, fit them, and compare several models on each."""
    named = {model.label: model for model in models}
    participants = [
        _Participant(label, number) for label in named for number in range(options["participants"])
    ]
    recover_one = partial(_recover_one, named, protocol, options["seed"], options["level"])
    attempts = attempt_each(recover_one, participants, options.get("executor"))
    outcomes, left_out = successes([participant.name for participant in participants], attempts)

    estimates = pd.concat([outcome.parameters for outcome in outcomes], ignore_index=True)
    recovered = with_scales(estimates, models)
    accuracy = accuracy_table(recovered)
    choices = [choice for outcome in outcomes for choice in outcome.choices]
    finding = f"{_what_is_determined(accuracy)} {coverage_sentence(recovered, options['level'])}"
    if len(models) > 1:
        finding += f" {_how_often_the_truth_wins(choices, len(outcomes))}"
    return Recovery(
        kind="bomi.recover",
        title=f"Recovery of {listed(list(named))} from synthetic participants",
        finding=finding,
        tables={
            "accuracy": accuracy,
            "confusion": confusion_table(choices, list(named)),
            "recovered": recovered,
        },
        shown=HEADINGS,
        cautions=tuple(left_out),
        methods=_methods(models, options["participants"]),
        citations=prose.fit_citations(models),
    )


def _recover_one(
    models: Mapping[str, CursorModel],
    protocol: GameProtocol,
    seed: int,
    level: float,
    participant: _Participant,
    report: ReportShare,
) -> _Outcome:
    model = models[participant.model]
    own_seed = child_seed(seed, "participant", participant.model, participant.number)
    truth, recording = _synthetic_recording(model, protocol, participant.number, own_seed)

    fit_seed = own_seed + 1  # The fit must not meet the noise that made the data.
    job = Job(recording, model, Space.of(model.parameters), fit_seed, WINDOW, level)
    fit = fit_person(job, lambda share: report(share / len(models)))
    table = tables.parameter_table(fit).assign(participant=participant.name, model=model.label)
    table["true"] = table["parameter"].map(truth)
    if len(models) == 1:
        return _Outcome(table, [])
    return _Outcome(table, _choices(recording, list(models.values()), model.label, fit_seed))


def _synthetic_recording(
    model: CursorModel, protocol: GameProtocol, number: int, seed: int
) -> tuple[dict[str, float], Recording]:
    """Draw parameters that a fit could find and whose run does not diverge; return both."""
    random = stream(seed, "truth")
    for _ in range(_MOST_DRAWS):
        truth = {p.name: _true_value(model, p, number, random) for p in model.parameters}
        if not model.allows({name: np.array([value]) for name, value in truth.items()}).all():
            continue
        arrays = model.simulate(protocol, pd.DataFrame([truth]), range(1), seed, trajectories=True)
        for recording in recordings(model, protocol, arrays, seed):
            return truth, recording
    raise InputError("its runs diverge on this protocol. Check the interface with `inspect`.")


def _true_value(
    model: CursorModel, parameter: Parameter, number: int, random: np.random.Generator
) -> float:
    """Draw one participant's value, within the parameter's range. Examples are taken in turn."""
    low, high = parameter.range
    if parameter.name == model.onset:
        return round(random.uniform(low, low + _ONSET_SHARE * (high - low)), 2)
    examples = model.examples.get(parameter.name, (parameter.default,))
    centre = examples[number % len(examples)]
    if parameter.scale == "log":
        # A default of 0 turns something off, and says nothing of its size in someone who has it.
        centre = centre or math.sqrt(low * high)
        return float(np.clip(centre * random.lognormal(0, _LOG_SCATTER), low, high))
    # A truncated normal, since clipping would put half the people on a default that is an end.
    centre = min(max(centre, low), high)
    spread = _RANGE_SCATTER * (high - low)
    quantile = random.uniform(ndtr((low - centre) / spread), ndtr((high - centre) / spread))
    return float(centre + spread * ndtri(quantile))


def _choices(
    recording: Recording, models: Sequence[CursorModel], true_model: str, seed: int
) -> list[_Choice]:
    """Compare the models as on real data, and name the winner of each score that the truth has."""
    options = checked(CompareOptions, {"seed": seed})
    comparison = compare(Recordings((recording,)), models, options)
    ranking, scores = comparison.ranking, comparison.scores
    own_scores = ranking.loc[ranking["model"] == true_model, "score"]
    scores = scores[scores["score"].isin(own_scores)]
    winners = scores.loc[scores.groupby(["score", "split"], sort=False)["value"].idxmin()]
    return [
        _Choice(f"people, by {row.score}, {row.split}", true_model, str(row.model))
        for row in winners.itertuples()
    ]


def _what_is_determined(accuracy: pd.DataFrame) -> str:
    usually = accuracy["determined"] > 0.5
    verdict = prose.some_but_not_others(
        accuracy.loc[usually, "parameter"].unique().tolist(),
        accuracy.loc[~usually, "parameter"].unique().tolist(),
        _NAMED_PARAMETERS,
    )
    return f"This experiment would usually narrow down {verdict}."


def _how_often_the_truth_wins(choices: Sequence[_Choice], participants: int) -> str:
    headline = [choice for choice in choices if choice.criterion == _HEADLINE_CHOICE]
    wins = sum(choice.chosen == choice.true_model for choice in headline)
    return (
        f"The true model predicts held-out reaching error best for {wins} of "
        f"{counted(participants, 'participant')}."
    )


def _methods(models: Sequence[CursorModel], participants: int) -> str:
    scatter = f"log-normal, SD {_LOG_SCATTER}"
    linear = "a delay"
    if any(
        p.scale != "log" and p.name != model.onset for model in models for p in model.parameters
    ):
        scatter += (
            f"; if not on a log scale, truncated normal, SD {_RANGE_SCATTER:.0%} of the range"
        )
        linear = "one that is not on a log scale"
    methods = (
        f"Each model's synthetic participants ({participants}) were drawn around its "
        f"published or default values ({scatter}; any delay evenly from "
        "the first three quarters of its range), simulated once, and fitted by simulated "
        "moments. A parameter counts as determined if its interval is within tenfold (for "
        f"{linear}, 40% of its range)."
    )
    if len(models) > 1:
        methods += (
            " The models were compared on each participant as on real data: with and without any "
            "delay, beside the baselines, with the last quarter of the sessions held out."
        )
    return f"{methods} {BEST_CASE}"
