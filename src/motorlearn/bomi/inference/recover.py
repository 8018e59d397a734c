"""`recover` for the target game: synthetic participants with known parameters, fitted blind."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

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
from motorlearn.bomi.recording import Recordings
from motorlearn.core.errors import InputError
from motorlearn.core.options import checked
from motorlearn.core.results import Recovery
from motorlearn.core.seeds import child_seed, stream
from motorlearn.core.space import Space
from motorlearn.core.words import counted, listed

_SCATTER = 0.3
"""The standard deviation of participants' log parameters around the values they are drawn from."""
_SHARED_CHOICE = "people, by crps_reaching_error, held_out"
_TRIES = 20
_COMPARED = (
    " The models were compared on each participant as on real data: with and without any delay, "
    "beside the baselines, with the last quarter of the sessions held out."
)


def recover(
    models: Sequence[CursorModel], protocol: GameProtocol, options: RecoverOptions
) -> Recovery:
    """Simulate participants from each model, fit them, and compare several models on each."""
    seed, executor, participants = options["seed"], options.get("executor"), options["participants"]
    named = {model.label: model for model in models}
    cases = [(name, number) for name in named for number in range(participants)]
    attempts = attempt_each(partial(_case, named, protocol, seed), cases, executor)
    done, left_out = successes([f"{name} {number + 1}" for name, number in cases], attempts)
    recovered = with_scales(pd.concat([rows for rows, _ in done], ignore_index=True), models)
    accuracy = accuracy_table(recovered)
    choices = [choice for _, made in done for choice in made]
    finding = _finding(recovered, accuracy)
    if len(named) > 1:
        right = sum(true == chosen for unit, true, chosen in choices if unit == _SHARED_CHOICE)
        finding += (
            f" The true model predicts held-out reaching error best for {right} of "
            f"{counted(len(done), 'participant')}."
        )
    confusion = confusion_table(choices, list(named))
    return Recovery(
        kind="bomi.recover",
        title=f"Recovery of {listed(list(named))} from synthetic participants",
        finding=finding,
        tables={"accuracy": accuracy, "confusion": confusion, "recovered": recovered},
        shown=HEADINGS,
        cautions=(*left_out, BEST_CASE),
        methods=(
            f"Each model's synthetic participants ({participants}) were drawn around its "
            f"published or default values (log-normal, SD {_SCATTER}; any delay evenly from "
            "the first three quarters of its range), simulated once, and fitted by simulated "
            "moments. A parameter counts as determined if its interval is within tenfold (for a "
            "delay, 40% of its range)." + _COMPARED * (len(named) > 1)
        ),
        citations=prose.citations(models),
    )


def _case(
    models: dict[str, CursorModel],
    protocol: GameProtocol,
    seed: int,
    case: tuple[str, int],
    report: ReportShare,
) -> tuple[pd.DataFrame, list[tuple[str, str, str]]]:
    """Return one participant's true and fitted parameters, and who wins on each score."""
    name, number = case
    model, own_seed = models[name], child_seed(seed, "participant", *case)
    random = stream(own_seed, "truth")
    for _ in range(_TRIES):
        truth = _drawn(model, number, random)
        arrays = model.simulate(
            protocol, pd.DataFrame([truth]), range(1), own_seed, trajectories=True
        )
        if recording := next(recordings(model, protocol, arrays, own_seed), None):
            break
    else:
        raise InputError("its runs diverge on this protocol. Check the interface with `inspect`.")
    job = Job(recording, model, Space.of(model.parameters), own_seed + 1, WINDOW)
    fit = fit_person(job, lambda share: report(share / len(models)))
    table = tables.parameter_table(fit).assign(participant=f"{name} {number + 1}", model=name)
    table["true"] = table["parameter"].map(truth)
    if len(models) == 1:
        return table, []
    options = checked(CompareOptions, {"seed": job.seed})
    scores = compare(Recordings((recording,)), list(models.values()), options).scores
    scores = scores[scores["score"].isin(scores.loc[scores["model"] == name, "score"])]
    best = scores.loc[scores.groupby(["score", "split"], sort=False)["value"].idxmin()]
    winners = best[["score", "split", "model"]].itertuples(index=False)
    return table, [(f"people, by {score}, {split}", name, won) for score, split, won in winners]


def _drawn(model: CursorModel, number: int, random: np.random.Generator) -> dict[str, float]:
    truth = {}
    for parameter in model.parameters:
        low, high = parameter.range
        if parameter.name == model.onset:
            truth[parameter.name] = round(random.uniform(low, low + 0.75 * (high - low)), 2)
        else:
            examples = model.examples.get(parameter.name, (parameter.default,))
            value = examples[number % len(examples)] * random.lognormal(0, _SCATTER)
            truth[parameter.name] = float(np.clip(value, low, high))
    return truth


def _finding(recovered: pd.DataFrame, summary: pd.DataFrame) -> str:
    vague = summary["determined"] <= 0.5
    known, open_ = (
        listed(summary["parameter"][rows].unique().tolist(), 12) for rows in (~vague, vague)
    )
    verdict = f"would usually narrow down {known or 'no parameter'}"
    verdict += f", but not {open_}" if known and open_ else ""
    return f"This experiment {verdict}. {coverage_sentence(recovered)}"
