"""`recover` for the target game: synthetic participants with known parameters, fitted blind."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np
import pandas as pd

from motorlearn.bomi.metrics import WINDOW
from motorlearn.bomi.model import CursorModel
from motorlearn.bomi.protocol import Protocol
from motorlearn.bomi.recording import Recordings
from motorlearn.core.errors import InputError
from motorlearn.core.result import Result
from motorlearn.core.seeds import child_seed, stream
from motorlearn.core.space import Space
from motorlearn.core.words import counted, listed
from motorlearn.inference.bomi import prose, tables
from motorlearn.inference.bomi.compare import compare
from motorlearn.inference.bomi.people import distinct, each, outcomes
from motorlearn.inference.bomi.person import Job, fit_person
from motorlearn.inference.bomi.simulate import recordings
from motorlearn.inference.bomi.simulator import Report

_SCATTER = 0.3
"""The standard deviation of participants' log parameters around the values they are drawn from."""
_SHARED_SCORE = "crps_reaching_error"
_TRIES = 20
_COMPARED = (
    " The models were compared on each participant as on real data: with and without any delay, "
    "beside the baselines, with the last quarter of the sessions held out."
)


def recover(
    models: Sequence[CursorModel],
    protocol: Protocol,
    seed: int,
    executor: Executor | None,
    *,
    participants: int = 6,
) -> Result:
    """Simulate participants from each model, fit them, and compare several models on each."""
    named = distinct(models)
    cases = [(name, number) for name in named for number in range(participants)]
    attempts = each(partial(_case, named, protocol, seed), cases, executor)
    done, left_out = outcomes([f"{name} {number + 1}" for name, number in cases], attempts)
    recovered = pd.concat([parameters for parameters, _ in done], ignore_index=True)
    summary = _summary(recovered, named)
    results = {"summary": summary, "recovered": recovered}
    shown = {"summary": "How often intervals hold the truth and are narrow, and their usual size"}
    finding = _finding(recovered, summary, len(done))
    if len(named) > 1:
        winners = pd.concat([winners for _, winners in done], ignore_index=True)
        counts = winners.groupby(["true_model", "score", "trials"], sort=False)[
            "best"
        ].value_counts()
        results["confusion"] = counts.unstack(fill_value=0).rename_axis(columns=None).reset_index()
        shown["confusion"] = "For how many participants each contender scores best"
        shared = winners[(winners["score"] == _SHARED_SCORE) & (winners["trials"] == "held_out")]
        right = np.sum(shared["best"] == shared["true_model"])
        finding += f" The true model predicts held-out reaching error best for {right} of them."
    return Result(
        kind="bomi.recover",
        title=f"Recovery of {listed(list(named))} from synthetic participants",
        finding=finding,
        tables=results,
        shown=shown,
        cautions=(
            *left_out,
            "These participants are synthetic and follow their model exactly. People do not, so "
            "this is the best that the experiment could do.",
        ),
        methods=(
            f"Each model's synthetic participants ({participants}) were drawn around its "
            f"published or default values (log-normal, SD {_SCATTER}; any delay evenly from "
            "the first three quarters of its range), simulated once, and fitted by simulated "
            "moments. A parameter counts as determined if its interval is within tenfold (for a "
            "delay, half its range)." + _COMPARED * (len(named) > 1)
        ),
        citations=prose.citations(models),
    )


def _case(
    models: dict[str, CursorModel],
    protocol: Protocol,
    seed: int,
    case: tuple[str, int],
    report: Report,
) -> tuple[pd.DataFrame, pd.DataFrame]:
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
    table = tables.parameter_table(fit).drop(columns=["level", "group"])
    table = table.assign(participant=f"{name} {number + 1}", model=name)
    table.insert(3, "true", table["parameter"].map(truth))
    table["unit"] = [parameter.unit for parameter in model.parameters]
    if len(models) == 1:
        return table, pd.DataFrame()
    scores = compare(Recordings((recording,)), list(models.values()), job.seed, None).scores
    scores = scores[scores["score"].isin(scores.loc[scores["model"] == name, "score"])]
    best = scores.loc[scores.groupby(["score", "split"], sort=False)["value"].idxmin()]
    winners = {"score": best["score"], "trials": best["split"], "best": best["model"]}
    return table, pd.DataFrame({"true_model": name, **winners})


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


def _summary(recovered: pd.DataFrame, models: dict[str, CursorModel]) -> pd.DataFrame:
    def rows() -> Iterator[dict[str, object]]:
        for name, model in models.items():
            for parameter in model.parameters:
                own = recovered[
                    (recovered["model"] == name) & (recovered["parameter"] == parameter.name)
                ]
                if own.empty:  # All of this model's participants were left out.
                    continue
                relative = parameter.scale == "log"
                yield {
                    "model": name,
                    "parameter": parameter.name,
                    "coverage": own["true"].between(own["lower"], own["upper"]).mean(),
                    "determined": 1 - own["note"].str.contains(tables.UNDETERMINED).mean(),
                    "median_ratio": (own["upper"] / own["lower"]).median() if relative else np.nan,
                    "median_width": np.nan if relative else (own["upper"] - own["lower"]).median(),
                }

    return pd.DataFrame(rows())


def _finding(recovered: pd.DataFrame, summary: pd.DataFrame, people: int) -> str:
    covered = recovered["true"].between(recovered["lower"], recovered["upper"]).sum()
    vague = summary["determined"] <= 0.5
    known, open_ = (
        listed(summary["parameter"][rows].unique().tolist(), 12) for rows in (~vague, vague)
    )
    verdict = f"would usually narrow down {known or 'no parameter'}"
    verdict += f", but not {open_}" if known and open_ else ""
    whom = counted(people, "synthetic participant")
    return (
        f"This experiment {verdict}. "
        f"In {whom}, the 90% intervals hold {covered} of the {len(recovered)} true values."
    )
