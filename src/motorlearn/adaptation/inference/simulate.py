"""Run a trial-by-trial model through a protocol."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.adaptation.model import TrialModel
from motorlearn.adaptation.protocol import AIM, STANDARD, TrialProtocol
from motorlearn.adaptation.standalone import StandaloneModel, columns_read, reports_of
from motorlearn.analysis.options import SimulateOptions
from motorlearn.core.errors import InputError
from motorlearn.core.model import Model, citations
from motorlearn.core.results import Simulation
from motorlearn.core.words import counted

MAX_TRIALS_IN_ALL = 50_000_000
"""The responses and errors of so many trials take 800 MB."""
ROWS_WITHOUT_ASKING = 1_000_000
"""A longer simulation is given as a table too only if `trajectories` asks for everything."""
_MOST_LABELS = 32
"""A column with more different values is judged to be a measurement, and not a label."""


def simulate(
    model: TrialModel | StandaloneModel,
    protocol: TrialProtocol,
    sets: pd.DataFrame,
    options: SimulateOptions,
) -> Simulation:
    """Simulate each parameter set once a run; `trajectories` keeps the hidden states."""
    schedule = protocol.table()
    participants = len(sets) * options["runs"]
    rows = participants * len(schedule)
    if rows > MAX_TRIALS_IN_ALL:
        raise InputError(
            f"That is {rows:,} trials; the limit is {MAX_TRIALS_IN_ALL:,}. "
            "Ask for fewer runs, or use sweep."
        )
    runs = range(options["runs"])
    arrays = model.simulate(
        protocol, sets, runs, options["seed"], trajectories=options["trajectories"]
    )
    if (
        isinstance(model, TrialModel)
        and (equations := model.equations_for(schedule)).adds_up_states
    ):
        # A figure then draws them beside the response.
        arrays.attrs["terms"] = ",".join(equations.state_names)
    data = None
    if options["trajectories"] or rows <= ROWS_WITHOUT_ASKING:
        data = _long_table(
            _without_measurements(schedule, model), arrays, reports_of(model, schedule)
        )
    cautions = []
    if diverged := int(arrays["diverged"].to_numpy().sum()):
        cautions.append(f"Runs that diverged, and are empty from there on: {diverged:,}.")
    result = Simulation(
        kind="adaptation.simulate",
        title=f"Simulation of the {model.name} model",
        finding=(
            f"The {model.name} model was run as {counted(participants, 'synthetic participant')}, "
            f"through {counted(len(schedule), 'trial')}."
        ),
        tables={"parameter_sets": sets, "schedule": schedule},
        arrays=arrays,
        shown={"parameter_sets": "Parameters"},
        cautions=tuple(cautions),
        methods=(
            f"The {model.name} model was simulated with motorlearn, with normal noise on each "
            "response and each state. Within a run, every parameter set met the same noise."
        ),
        citations=citations([model]),
        data=data,
    )
    return model.verbs.described(result) if isinstance(model, StandaloneModel) else result


def _without_measurements(schedule: pd.DataFrame, model: Model) -> pd.DataFrame:
    """Drop a replayed person's measurements, such as reaction times, which are not synthetic."""
    needed = (*STANDARD, *columns_read(model, schedule))
    others = [name for name in schedule.columns if name not in needed]
    return schedule.drop(
        columns=[n for n in others if n == AIM or schedule[n].nunique() > _MOST_LABELS]
    )


def _long_table(schedule: pd.DataFrame, arrays: xr.Dataset, reports: Sequence[str]) -> pd.DataFrame:
    """Return simulated responses as a table of trials, with a participant for each set and run."""
    responses = arrays["response"].to_numpy()
    sets, runs, trials = responses.shape
    prefixes = [f"set {number + 1} " for number in range(sets)] if sets > 1 else [""]
    names = pd.Index([f"{prefix}run {run + 1}" for prefix in prefixes for run in range(runs)])
    if not schedule["break_follows"].any():
        schedule = schedule.drop(columns="break_follows")
    table = schedule.take(np.tile(np.arange(trials), len(names))).reset_index(drop=True)
    people = pd.Categorical.from_codes(np.arange(len(names)).repeat(trials), names)
    table.insert(0, "participant", pd.Series(people))
    after_feedback = list(table.columns).index("feedback") + 1
    table.insert(after_feedback, "response", responses.ravel())
    return table.assign(**{name: arrays[name].to_numpy().ravel() for name in reports})
