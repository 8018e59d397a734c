"""Run a trial-by-trial model through a protocol."""

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.adaptation.compiler.equations import record
from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.protocol import STANDARD, TrialProtocol
from motorlearn.analysis.options import SimulateOptions
from motorlearn.core.errors import InputError
from motorlearn.core.results import Simulation
from motorlearn.core.words import counted

MAX_TRIALS_IN_ALL = 50_000_000
ROWS_WITHOUT_ASKING = 1_000_000
_MOST_LABELS = 32


def simulate(
    model: TrialModel,
    protocol: TrialProtocol,
    sets: pd.DataFrame,
    options: SimulateOptions,
) -> Simulation:
    """Simulate each parameter set once a run; `trajectories` keeps the hidden states."""
    runs, seed, trajectories = range(options["runs"]), options["seed"], options["trajectories"]
    schedule = protocol.table()
    count = len(sets) * len(runs)
    if count * len(schedule) > MAX_TRIALS_IN_ALL:
        raise InputError(
            f"That is {count * len(schedule):,} trials; the limit is {MAX_TRIALS_IN_ALL:,}. "
            "Ask for fewer runs, or use sweep."
        )
    arrays = model.simulate(protocol, sets, runs, seed, trajectories=trajectories)
    wanted = trajectories or count * len(schedule) <= ROWS_WITHOUT_ASKING
    # A replayed person's other measurements, such as reaction times, are not synthetic data.
    needed = (*STANDARD, *record(model).columns)
    measured = [
        n for n in schedule.columns if n not in needed and schedule[n].nunique() > _MOST_LABELS
    ]
    diverged = int(arrays["diverged"].to_numpy().sum())
    return Simulation(
        kind="adaptation.simulate",
        title=f"Simulation of the {model.name} model",
        finding=(
            f"The {model.name} model was run as {counted(count, 'synthetic participant')}, "
            f"through a {len(schedule):,}-trial protocol."
        ),
        tables={"parameter_sets": sets, "schedule": schedule},
        arrays=arrays,
        shown={"parameter_sets": "Parameters"},
        cautions=(f"Runs that diverged, and are empty from there on: {diverged:,}.",)
        * bool(diverged),
        methods=(
            f"The {model.name} model was simulated with motorlearn, with normal noise on each "
            "response and each state. Within a run, every parameter set met the same noise."
        ),
        citations=tuple(filter(None, [model.citation])),
        data=as_table(schedule.drop(columns=measured), arrays) if wanted else None,
    )


def as_table(schedule: pd.DataFrame, arrays: xr.Dataset) -> pd.DataFrame:
    """Return simulated responses as a long table, with one participant for each set and run."""
    responses = arrays["response"].to_numpy()
    sets, runs, trials = responses.shape
    prefixes = [f"set {number + 1} " for number in range(sets)] if sets > 1 else [""]
    names = pd.Index([f"{prefix}run {run + 1}" for prefix in prefixes for run in range(runs)])
    if not schedule["break_follows"].any():
        schedule = schedule.drop(columns="break_follows")
    table = schedule.take(np.tile(np.arange(trials), len(names))).reset_index(drop=True)
    people = pd.Categorical.from_codes(np.arange(len(names)).repeat(trials), names)
    table.insert(0, "participant", pd.Series(people))
    table.insert(4, "response", responses.ravel())
    return table
