"""Ask whether a design would find a person's parameters, and tell the models apart.

Synthetic people come from the full simulator, with its noise and, for `adp`, its regression. Their
samples are read and fitted as anyone's would be.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.analysis.estimates import FIXED, noted
from motorlearn.analysis.people import ReportShare, attempt_each, successes
from motorlearn.analysis.ranking import TIE, Difference
from motorlearn.analysis.recovery import (
    BEST_CASE,
    HEADINGS,
    accuracy_table,
    confusion_table,
    coverage_sentence,
    with_scales,
)
from motorlearn.core import parsing
from motorlearn.core.errors import InputError
from motorlearn.core.model import citations
from motorlearn.core.parameters import find
from motorlearn.core.result import Result
from motorlearn.core.results import Recovery
from motorlearn.core.seeds import child_seed, stream
from motorlearn.core.space import Space
from motorlearn.core.words import counted, listed
from motorlearn.io.results import load
from motorlearn.reaching.inference.compare import jobs_for, model_paths
from motorlearn.reaching.inference.observed import Observed, observed_people
from motorlearn.reaching.inference.person import NOISE, Job, fit_person
from motorlearn.reaching.inference.scores import alternately
from motorlearn.reaching.inference.synthetic import sample_table
from motorlearn.reaching.inference.tables import person_rows
from motorlearn.reaching.model import ReachingModel
from motorlearn.reaching.options import RecoverOptions
from motorlearn.reaching.path_model import PathModel, as_path_model
from motorlearn.reaching.protocol import ReachingProtocol
from motorlearn.reaching.reading.reaches import read_reaches
from motorlearn.reaching.runs import Simulator

SCATTER = 0.3
"""The SD of the logarithm of each fitted parameter between people. It is a judgement."""
_USUAL_RETENTION = 0.98
"""An internal model's, where the design shows forgetting and `typical` does not say."""
_PEOPLES_NOISE = {"noise_along": 0.15, "noise_across": 0.125}
"""With this motor noise, 10 cm reaches scatter as those of Avraham et al. (2017) do. With the
paper's they scatter a third as much, which would flatter any design."""
_MOST_DRAWS = 20
"""Someone whose learning diverges is drawn again, up to this many times."""
_USUALLY = 0.5


class _Study(NamedTuple):
    """What all of a study's participants share."""

    models: Sequence[PathModel]
    protocol: ReachingProtocol
    typical: Mapping[str, float]
    seed: int
    level: float


class _Outcome(NamedTuple):
    """One participant's estimates beside the truth, and the model that their trials favour."""

    parameters: pd.DataFrame
    choices: list[tuple[str, str, str]]


def recover(
    models: Sequence[ReachingModel], protocol: ReachingProtocol, options: RecoverOptions
) -> Recovery:
    """Simulate people from each model, fit them, and let the models compete on each."""
    if protocol.adapted_to:
        raise InputError("A fit takes people to start with no field. Leave out adapted_to.")
    learners = [as_path_model(model) for model in models]
    study = _Study(
        learners, protocol, _typical(learners, options), options["seed"], options["level"]
    )
    people = [(model, number) for model in learners for number in range(options["participants"])]
    attempts = attempt_each(partial(_recover_one, study), people, options.get("executor"))
    outcomes, left_out = successes([_name(*person) for person in people], attempts)

    recovered = with_scales(
        pd.concat([one.parameters for one in outcomes], ignore_index=True), models
    )
    accuracy = accuracy_table(recovered)
    labels = [model.label for model in models]
    confusion = confusion_table([choice for one in outcomes for choice in one.choices], labels)
    sentences = [*_on_accuracy(accuracy), coverage_sentence(recovered, options["level"])]
    for _, shares in confusion.iterrows():
        true = shares["true model"]
        sentences.append(
            f"A true {true} is singled out in {shares[true]:.0%} of people, and mistaken for "
            f"another in {abs(1 - shares[true] - shares[TIE]):.0%}."
        )
    return Recovery(
        kind="reaching.recover",
        title=f"Recovery of {listed(labels)} from synthetic participants",
        finding=" ".join(sentences),
        tables={"accuracy": accuracy, "confusion": confusion, "recovered": recovered},
        shown=HEADINGS,
        cautions=tuple(left_out),
        methods=(
            f"With motorlearn, {counted(options['participants'], 'participant')} were drawn from "
            f"each model, with an SD of {SCATTER:g} in the logarithm of each fitted parameter but "
            "the latency. Where a run of channel trials freed the retention, that held for one "
            f"minus it, about {_USUAL_RETENTION:g} unless another was given. They were "
            "simulated with as much motor noise as people have, unless another was given, and "
            "fitted as people are, with every trial recorded and "
            "its onset known. A model "
            "was singled out if its loss on held-out alternate trials was lower than each other's, "
            f"with a paired t interval over trials that excluded zero. {BEST_CASE}"
        ),
        citations=citations(models),
    )


def _name(model: PathModel, number: int) -> str:
    return f"{model.label} {number + 1}"


def _typical(models: Sequence[PathModel], options: RecoverOptions) -> dict[str, float]:
    given = options.get("typical")
    if isinstance(given, PathLike) or (isinstance(given, str) and "=" not in given):
        given = load(given)
    if isinstance(given, Result):
        given = given.tables.get("parameters", pd.DataFrame())
    if isinstance(given, pd.DataFrame):
        if not {"parameter", "estimate"} <= set(given.columns):
            raise InputError("`typical` holds no estimates. Give the result of a fit.")
        given = given[~given["parameter"].isin(NOISE)]  # A fit of mean paths does not find these.
        firsts = given.groupby("parameter")["estimate"].first()  # Any group's come first.
        given = {str(name): value for name, value in firsts.items()}
    declared = [parameter for model in models for parameter in model.parameters]
    values = _PEOPLES_NOISE | parsing.values("`typical`", given)
    return {name: find(declared, name).check(value).item() for name, value in values.items()}


def _recover_one(study: _Study, person: tuple[PathModel, int], report: ReportShare) -> _Outcome:
    model, number = person
    seed = child_seed(study.seed, model.label, number)
    truth, observed = _synthetic_person(study, model, seed)
    jobs = jobs_for(observed, study.models, seed)
    own = next(job for job in jobs if job.model is model)
    rows = person_rows(fit_person(study.level, own, report))
    rows = rows[~noted(rows, FIXED)].assign(participant=_name(*person), model=model.label)
    rows["true"] = rows["parameter"].map(truth)
    if len(jobs) == 1:
        return _Outcome(rows, [])
    return _Outcome(rows, [("people", model.label, _favourite(jobs, study.level))])


def _synthetic_person(
    study: _Study, model: PathModel, seed: int
) -> tuple[dict[str, float], Observed]:
    random = stream(seed, "truth")
    held = {*Space.of(model.parameters).fixed, *model.held_in(study.protocol.fields()), *NOISE}
    simulator = Simulator(model, study.protocol)
    for _ in range(_MOST_DRAWS):
        truth = {}
        for parameter in model.parameters:
            value = study.typical.get(parameter.name, parameter.default)
            if parameter.name not in held and parameter.scale == "log":
                value = np.clip(value * random.lognormal(0, SCATTER), *parameter.range)
            truth[parameter.name] = float(value)
        if "retention" in truth.keys() - held:
            forgetting = 1 - study.typical.get("retention", _USUAL_RETENTION)
            truth["retention"] = max(0, 1 - forgetting * random.lognormal(0, SCATTER))
        sets = pd.DataFrame([truth])
        run = simulator.run(sets, range(1), seed, trajectories=True)
        if not run["diverged"].any():
            data = read_reaches([sample_table(run, study.protocol, sets)], {"as_read": True})
            return truth, observed_people(data)[0]
    raise InputError(
        "its learning diverges in this protocol. Give `typical` a smaller step or a larger mass."
    )


def _favourite(jobs: Sequence[Job], level: float) -> str:
    """Return the model whose held-out loss is clearly the lowest, or `TIE`."""
    person = jobs[0].person
    # A model that runs away simply loses, as it would in `compare`.
    predictions = alternately(person, partial(model_paths, jobs, set()))
    losses = {name: person.trial_losses(paths) for name, paths in predictions.items()}
    best = min(losses, key=lambda name: losses[name].sum())
    others = (own - losses[best] for name, own in losses.items() if name != best)
    return best if all(Difference.paired(gaps, level).is_clear for gaps in others) else TIE


def _on_accuracy(accuracy: pd.DataFrame) -> list[str]:
    names = accuracy["parameter"]
    if accuracy["model"].nunique() > 1:
        names = names + " (" + accuracy["model"] + ")"
    lost = list(names[accuracy["determined"] < _USUALLY])
    if lost:
        return [f"In most people, this design does not determine {listed(lost)}."]
    return ["In most people, this design determines every fitted parameter."]
