"""`simulate` for models of the target game."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.bomi.datasets import recordings_to_dataset
from motorlearn.bomi.model import CursorModel
from motorlearn.bomi.options import SimulateOptions
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.recording import Recording
from motorlearn.core.results import Simulation
from motorlearn.core.words import counted

_EARLY_AND_LATE = 8
"""The summary compares the first and the last of this many parts of the trials."""
_SUMMARISED = (
    *("straightness", "driving_effort", "exploratory_effort"),
    *("speed", "accuracy", "forward_model_error"),
)


def simulate(
    model: CursorModel,
    protocol: GameProtocol,
    sets: pd.DataFrame,
    options: SimulateOptions,
) -> Simulation:
    """Simulate, and with trajectories also give the runs as recordings."""
    runs, seed = range(options["runs"]), options["seed"]
    trajectories, joints = options["trajectories"], options["joints"]
    keep, interface = trajectories or joints, protocol.interface
    arrays = model.simulate(protocol, sets, runs, seed, trajectories=keep, joints=joints)
    people = list(recordings(model, protocol, arrays, seed)) if keep else []
    summary = _summary(arrays, sets)
    described = "a synthetic" if interface.is_synthetic else "a measured"
    trials = "replayed a recording's" if protocol.recorded is not None else "played"
    return Simulation(
        kind="bomi.simulate",
        title=f"Synthetic runs of {model.name}",
        finding=_finding(summary, len(runs), arrays.sizes["trial"]),
        tables={"summary": summary},
        arrays=arrays.assign_attrs(error_floor=model.error_floor(interface)),
        shown={"summary": "Means over runs, in the last eighth of the trials (early: the first)"},
        cautions=tuple(_cautions(arrays, model, protocol)),
        methods=(
            f"The {model.name} model {trials} {arrays.sizes['trial']} trials on {described} "
            f"interface of {interface.joints} joints. Within a run, all parameter sets met the "
            f"same noise and targets. {model.scaling(interface)}"
        ),
        citations=(model.citation,) if model.citation else (),
        data=recordings_to_dataset(people) if people else None,
    )


def recordings(
    model: CursorModel, protocol: GameProtocol, arrays: xr.Dataset, seed: int
) -> Iterator[Recording]:
    """Yield each run that did not diverge as a synthetic participant."""
    for chosen, position in np.argwhere(~arrays["diverged"].to_numpy()):
        run = arrays.isel(parameter_set=chosen, run=position)
        number = int(run["run"])
        schedule = protocol.schedule(seed, number)
        label = f"{chosen + 1}." if arrays.sizes["parameter_set"] > 1 else ""
        yield Recording(
            f"synthetic {label}{number + 1}",
            protocol.interface,
            schedule.session,
            schedule.start,
            schedule.target,
            *model.samples(protocol.interface, schedule, run),
            error_time=schedule.nominal_error_time,
            entry_radius=schedule.entry_radius,
            time_limit=float(schedule.duration.max()),
            is_synthetic=True,
        )


def _summary(arrays: xr.Dataset, sets: pd.DataFrame) -> pd.DataFrame:
    part = max(1, arrays.sizes["trial"] // _EARLY_AND_LATE)

    def mean(name: str, trials: slice) -> np.ndarray:
        values = arrays[name].to_numpy()[..., trials]
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nansum(values, (1, 2), float) / np.isfinite(values).sum((1, 2)))

    late = {name: mean(name, slice(-part, None)) for name in _SUMMARISED if name in arrays}
    return pd.DataFrame(
        {
            "parameter_set": range(len(sets)),
            **{str(name): column for name, column in sets.items() if column.nunique() > 1},
            "early_error": mean("reaching_error", slice(part)),
            "late_error": mean("reaching_error", slice(-part, None)),
            **late,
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


def _cautions(arrays: xr.Dataset, model: CursorModel, protocol: GameProtocol) -> Iterator[str]:
    if count := int(arrays["diverged"].sum()):
        yield (
            f"{count:,} of {arrays['diverged'].size:,} runs diverged, and are in no average. "
            "Lower the learning rates, or shorten any time step."
        )
    if "timed_out" in arrays and (count := int(arrays["timed_out"].sum())):
        yield (
            f"{count:,} of {arrays['timed_out'].size:,} trials reached the time limit "
            "before their target. They count as they stood then, and their learning is kept."
        )
    if "never_froze" in arrays and (count := int(arrays["never_froze"].sum())):
        yield f"{counted(count, 'run')} never reached freeze_at, so there is no success to score."
    yield from protocol.cautions()
    if model.has_paths and "cursor" not in arrays:
        yield "No trajectories were kept, so these runs cannot be fitted."
