"""`simulate` for models of the target game."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.bomi.datasets import recordings_to_dataset
from motorlearn.bomi.model import Columns, CursorModel
from motorlearn.bomi.options import SimulateOptions
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.recording import Recording
from motorlearn.core.arrays import Floats
from motorlearn.core.draws import draws_of
from motorlearn.core.model import citations
from motorlearn.core.results import Simulation
from motorlearn.core.words import counted

_EARLY_AND_LATE = 8
"""The summary compares the first and the last of this many parts of the trials."""
_LATE_MEASURES = (
    "straightness",
    "driving_effort",
    "exploratory_effort",
    "speed",
    "accuracy",
    "forward_model_error",
    "test_error",
)
"""The summary gives the late mean of those of these that the model has."""
_OF_WHOLE_RUNS = ("trials_to_criterion", "missed_criterion")


def simulate(
    model: CursorModel,
    protocol: GameProtocol,
    sets: pd.DataFrame,
    options: SimulateOptions,
) -> Simulation:
    """Simulate, and with trajectories also give the runs as recordings."""
    seed = options["seed"]
    runs = range(options["runs"])
    trajectories = options["trajectories"] or options["joints"]
    draws = _draws(options, sets)
    arrays = model.simulate(
        protocol, sets, runs, seed, trajectories=trajectories, joints=options["joints"], draws=draws
    )
    people = list(recordings(model, protocol, arrays, seed)) if trajectories else []
    summary = _summary(arrays, sets)
    return Simulation(
        kind="bomi.simulate",
        title=f"Synthetic runs of {model.name}",
        finding=_finding(summary, len(runs), arrays.sizes["trial"]) + _spread(arrays, draws),
        tables={"summary": summary},
        arrays=arrays.assign_attrs(error_floor=model.error_floor(protocol.interface)),
        shown={"summary": "Means over runs, in the last eighth of the trials (early: the first)"},
        cautions=(*_if_one_run_of_a_fit(options), *_cautions(arrays, protocol)),
        methods=_methods(model, protocol, arrays.sizes["trial"], bool(draws)),
        citations=citations([model]),
        data=recordings_to_dataset(people) if people else None,
    )


def _draws(options: SimulateOptions, sets: pd.DataFrame) -> dict[str, Floats]:
    """Return each run's value of what a fit left uncertain, as (parameter_set, run)."""
    further_runs = options["runs"] - 1 if options["draws"] else 0
    return {
        name: np.column_stack([sets[name], np.broadcast_to(own, (len(sets), further_runs))])
        for name, own in draws_of(options.get("parameters"), further_runs).items()
    }


def recordings(
    model: CursorModel, protocol: GameProtocol, arrays: xr.Dataset, seed: int
) -> Iterator[Recording]:
    """Yield each run that did not diverge as a synthetic participant.

    Args:
        model: The model that was simulated.
        protocol: The protocol that it played.
        arrays: What `model.simulate` returned, with trajectories.
        seed: The seed of that simulation, from which each run's targets are drawn again.
    """
    for parameter_set, position in np.argwhere(~arrays["diverged"].to_numpy()):
        run = arrays.isel(parameter_set=parameter_set, run=position)
        number = int(run["run"])
        if "target" in run.coords:  # Each run chose its own.
            schedule = protocol.schedule_of(run["target"].to_numpy() - 1)
        else:
            schedule = protocol.schedule(seed, number)
        counts, time, cursor, joints = model.samples(protocol.interface, schedule, run)
        set_label = f"{parameter_set + 1}." if arrays.sizes["parameter_set"] > 1 else ""
        yield Recording(
            participant=f"synthetic {set_label}{number + 1}",
            interface=protocol.interface,
            session=schedule.session,
            start=schedule.start,
            target=schedule.target,
            counts=counts,
            time=time,
            cursor=cursor,
            joints=joints,
            error_time=schedule.nominal_error_time,
            entry_radius=schedule.entry_radius,
            time_limit=float(schedule.duration.max()),
            is_synthetic=True,
        )


def _summary(arrays: xr.Dataset, sets: pd.DataFrame) -> pd.DataFrame:
    """Return one row a parameter set, with the parameters that vary and the measures' means."""
    part = max(1, arrays.sizes["trial"] // _EARLY_AND_LATE)
    early, late = slice(part), slice(-part, None)

    @np.errstate(invalid="ignore")  # A set whose runs all diverged has the mean NaN.
    def mean(measure: str, trials: slice) -> Floats:
        values = arrays[measure].to_numpy()[..., trials]
        total = np.nansum(values, axis=(1, 2), dtype=float)
        return np.asarray(total / np.isfinite(values).sum(axis=(1, 2)))

    return pd.DataFrame(
        {
            "parameter_set": range(len(sets)),
            **{str(name): column for name, column in sets.items() if column.nunique() > 1},
            "early_error": mean("reaching_error", early),
            "late_error": mean("reaching_error", late),
            **{measure: mean(measure, late) for measure in _LATE_MEASURES if measure in arrays},
            **{name: arrays[name].mean("run") for name in _OF_WHOLE_RUNS if name in arrays},
            "diverged": arrays["diverged"].to_numpy().sum(axis=1),
        }
    )


def _finding(summary: pd.DataFrame, runs: int, trials: int) -> str:
    early, late = summary["early_error"], summary["late_error"]
    scope = f"{counted(runs, 'synthetic run')} of {counted(trials, 'trial')}"
    if late.isna().all():
        return f"Nothing can be measured in {scope}: all diverged."
    if len(summary) > 1:
        return (
            f"In {scope} for each of {len(summary):,} parameter sets, late reaching error "
            f"ranges from {late.min():.2f} to {late.max():.2f} units."
        )
    return f"In {scope}, reaching error goes from {early.iloc[0]:.2f} to {late.iloc[0]:.2f} units."


def _spread(arrays: xr.Dataset, draws: Columns) -> str:
    """Say how far the runs of a fit's draws differ, since their mean alone would look certain."""
    if not draws:
        return ""
    late = max(1, arrays.sizes["trial"] // _EARLY_AND_LATE)
    by_run = arrays["reaching_error"].to_numpy()[..., -late:].mean(axis=-1)
    if np.isnan(by_run).all():
        return ""
    return (
        " The runs differ as the fit's draws do, and end with errors from "
        f"{np.nanmin(by_run):.2f} to {np.nanmax(by_run):.2f} units."
    )


def _methods(model: CursorModel, protocol: GameProtocol, trials: int, has_draws: bool) -> str:
    interface = protocol.interface
    played = "played" if protocol.recorded is None else "replayed a recording's"
    origin = "synthetic" if interface.is_synthetic else "measured"
    runs = "The first run used the fit's estimates, and each other one of its draws. "
    return (
        f"The {model.name} model {played} {trials} trials on a {origin} "
        f"interface of {interface.joints} joints. {runs if has_draws else ''}"
        f"Within a run, all parameter sets met the same noise. {model.scaling(interface)}"
    )


def _if_one_run_of_a_fit(options: SimulateOptions) -> Iterator[str]:
    if options["runs"] == 1 and options["draws"] and draws_of(options.get("parameters"), 1):
        yield "One run shows only the estimates. Give more `runs` to see the fit's uncertainty."


def _cautions(arrays: xr.Dataset, protocol: GameProtocol) -> Iterator[str]:
    def count(outcome: str) -> int:
        return int(arrays[outcome].sum()) if outcome in arrays else 0

    if diverged := count("diverged"):
        yield (
            f"{diverged:,} of {arrays['diverged'].size:,} runs diverged, and are in no average. "
            "Lower the learning rates, or shorten any time step."
        )
    if timed_out := count("timed_out"):
        yield (
            f"{timed_out:,} of {arrays['timed_out'].size:,} trials reached the time limit "
            "before their target. They count as they stood then, and their learning is kept."
        )
    if never_froze := count("never_froze"):
        runs = counted(never_froze, "run")
        yield f"{runs} never reached freeze_at, so there is no success to score."
    yield from protocol.cautions()
