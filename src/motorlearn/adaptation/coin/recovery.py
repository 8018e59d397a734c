"""Ask whether an experiment would find COIN's parameters, and tell it from other models."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from motorlearn.adaptation.coin.estimates import estimate_each, people_of
from motorlearn.adaptation.coin.model import COIN
from motorlearn.adaptation.coin.prose import NO_INTERVALS
from motorlearn.adaptation.coin.runs import learner_of, noisy_runs
from motorlearn.adaptation.coin.schedule import Schedule
from motorlearn.adaptation.coin.search import PRIORS, TO_SCALE, Standardised, searched_space
from motorlearn.adaptation.inference.pilot import Pilot
from motorlearn.adaptation.inference.recover import check_size, model_choices, planned_populations
from motorlearn.adaptation.inference.recovery import FEWEST_TO_JUDGE
from motorlearn.adaptation.inference.synthetic import ASSUMED_SPREAD, blank_experiment
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.options import RecoverOptions
from motorlearn.adaptation.protocol import TrialProtocol
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import wild_trials
from motorlearn.analysis.ranking import Difference
from motorlearn.analysis.recovery import BEST_CASE, HEADINGS, confusion_table, with_scales
from motorlearn.core.errors import InputError
from motorlearn.core.model import citations
from motorlearn.core.parameters import find
from motorlearn.core.results import Recovery
from motorlearn.core.seeds import child_seed, stream
from motorlearn.core.space import Space
from motorlearn.core.words import counted, listed

_EXPERIMENTS = 1
"""Each person takes seconds, and is fitted alone, so more experiments only add more people."""
_LARGEST_BIAS = find(COIN.parameters, "bias").range[1]


def recover(
    models: Sequence[TrialModel | COIN], protocol: TrialProtocol, options: RecoverOptions
) -> Recovery:
    """Simulate people from each model. Fit COIN to its own, and let all the models compete."""
    if "effect" in options or "by" in options:
        raise InputError(
            "The coin model has no intervals, so it claims no effect. Leave out `effect` and `by`."
        )
    pilot = Pilot.of(options.get("typical"), [p for model in models for p in model.parameters])
    if abs(pilot.typical.get("bias", 0)) > (_LARGEST_BIAS if len(models) == 1 else 0):
        raise InputError(
            f"The coin model's bias is a share of the largest perturbation, up to {_LARGEST_BIAS}, "
            "and other models' is in the responses' unit. Leave it out of `typical`."
        )
    schedule = protocol.table()
    check_size(options["participants"], len(schedule), in_groups=False)
    experiments = options.get("experiments", _EXPERIMENTS)
    rows = []
    choices = []
    for model in models:
        for number in range(experiments):
            seed = child_seed(options["seed"], model.name, number)
            if isinstance(model, COIN):
                data, truths = _draw_people(model, schedule, pilot, seed, options)
                recovered = _recovered(data, model, truths, seed, options)
                rows.append(recovered.assign(experiment=number + 1))
            else:
                [population] = planned_populations([model], protocol, pilot, {}, options)
                data, _ = population.draw(stream(seed, "people"))
            if len(models) > 1:
                executor = options.get("executor")
                choices += model_choices(data, model, models, seed, options["level"], executor)

    recovered = with_scales(pd.concat(rows, ignore_index=True), models)
    accuracy = pd.DataFrame(_accuracy(recovered, options["level"]))
    confusion = confusion_table(choices, [model.label for model in models])
    cautions = []
    if any(isinstance(model, TrialModel) for model in models):
        cautions.append("Only coin's parameters were recovered. For the others', leave it out.")
    return Recovery(
        kind="adaptation.recover",
        title="Recovery from synthetic experiments",
        finding=_finding(experiments * options["participants"], len(schedule), accuracy, confusion),
        tables={
            "accuracy": accuracy,
            "power": pd.DataFrame(columns=["model", "parameter", "difference"]),
            "confusion": confusion,
            "recovered": recovered,
            "schedule": schedule,
        },
        shown={
            **HEADINGS,
            "accuracy": "Recovery of each parameter: its median error in SDs of its prior, that of "
            "guessing the typical person's value, and the rank correlation with the truth",
        },
        cautions=tuple(cautions),
        methods=(
            f"With motorlearn, {counted(experiments, 'experiment')} of "
            f"{counted(options['participants'], 'participant')} were simulated from each model. "
            "The coin model's people varied about the typical values, by default the centres of "
            f"the fit's priors, by {options.get('spread', ASSUMED_SPREAD):g} of each prior's SD. "
            "Each was fitted alone, from two seeds. An estimate beat a guess of the typical value "
            "if the paired t interval of their absolute errors excluded zero. "
            + BEST_CASE
            + (" Models were compared on held-out trials." if len(models) > 1 else "")
        ),
        citations=citations(models),
    )


def _draw_people(
    model: COIN, table: pd.DataFrame, pilot: Pilot, seed: int, options: RecoverOptions
) -> tuple[Trials, list[dict[str, float]]]:
    """Return an experiment's data, and the true values: everyone's, and then the typical ones."""
    schedule = Schedule.of(table, model.cue_column(table))
    space = searched_space(model, Space.of(model.parameters))
    fixed = {name: pilot.typical.get(name, value) for name, value in space.fixed.items()}
    centres = {
        p.name: float(np.clip(pilot.typical[p.name], *p.range))
        for p in space.free
        if p.name in pilot.typical
    }
    axes = Standardised(replace(space, fixed=fixed), centres)
    shape = (options["participants"], len(space.free))
    points = stream(seed, "people").normal(0, options.get("spread", ASSUMED_SPREAD), shape)
    truths = [axes.values(point) for point in points]
    responses = [
        noisy_runs(learner_of(truth), schedule, range(person, person + 1), seed)[0][0]
        for person, truth in enumerate(truths)
    ]
    blank = blank_experiment(table, len(truths), in_two_groups=False)
    data = Trials(blank.table.assign(response=np.concatenate(responses)))
    return data, [*truths, axes.values(np.zeros(len(space.free)))]


def _recovered(
    data: Trials,
    model: COIN,
    truths: Sequence[Mapping[str, float]],
    seed: int,
    options: RecoverOptions,
) -> pd.DataFrame:
    """Return each person's estimates beside the truth. What is not fitted is taken as known."""
    *of_people, typical = truths
    space = searched_space(model, Space.of(model.parameters))
    space = replace(space, fixed={name: typical[name] for name in space.fixed})
    people = people_of(data, model, space, wild_trials(data))
    estimates = estimate_each(people, seed, options.get("executor"))
    rows = [
        (person.name, p.name, best.values[p.name], truth[p.name], typical[p.name])
        for person, (best, _), truth in zip(people, estimates, of_people, strict=True)
        for p in space.free
    ]
    table = pd.DataFrame(rows, columns=["participant", "parameter", "estimate", "true", "typical"])
    return table.assign(level="participant", model=model.label, lower=np.nan, upper=np.nan)


def _accuracy(recovered: pd.DataFrame, level: float) -> Iterator[dict[str, object]]:
    """Yield each parameter's row. Errors are medians, since a few searches go far astray."""
    for (model, name, scale), rows in recovered.groupby(
        ["model", "parameter", "scale"], sort=False
    ):
        values = rows[["estimate", "typical", "true"]]
        estimate, typical, true = TO_SCALE[str(scale)](values.to_numpy()).T / PRIORS[str(name)].sd
        varies = len(rows) > 2 and rows[["true", "estimate"]].nunique().min() > 1
        ranks = values.rank()
        gains = np.abs(typical - true) - np.abs(estimate - true)
        is_better = len(gains) >= FEWEST_TO_JUDGE and Difference.paired(gains, level).lower > 0
        yield {
            "model": model,
            "parameter": name,
            "typical": rows["typical"].iloc[0],
            "median_error": np.median(np.abs(estimate - true)),
            "error_of_a_guess": np.median(np.abs(typical - true)),
            "correlation": ranks["estimate"].corr(ranks["true"]) if varies else np.nan,
            "beats_a_guess": is_better,
        }


def _finding(people: int, trials: int, accuracy: pd.DataFrame, confusion: pd.DataFrame) -> str:
    useful = listed(
        list(accuracy.loc[accuracy["beats_a_guess"], "parameter"].unique()), len(accuracy)
    )
    sentences = [
        f"In {counted(people, 'synthetic participant')} of the coin model, with {trials:,} trials "
        "each, a person's fit does clearly better than guessing the typical value for "
        f"{useful or 'no parameter'}.",
        NO_INTERVALS,
    ]
    if people < FEWEST_TO_JUDGE:
        sentences[0] = (
            f"The coin model was fitted to {counted(people, 'synthetic participant')}. It takes "
            f"{FEWEST_TO_JUDGE} to judge which parameters are recovered."
        )
    for _, row in confusion[confusion["share of"] == "people"].iterrows():
        true = row["true model"]
        sentences.append(f"AIC picks {true} for {row[true]:.0%} of its people.")
    return " ".join(sentences)
