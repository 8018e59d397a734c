"""Runs of the COIN learner as labelled arrays, and their report."""

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from motorlearn.adaptation.coin.constants import MAX_CONTEXTS, PARTICLES
from motorlearn.adaptation.coin.kernels.layout import CONTEXTS, OUTPUT, PROBABILITY, STATE
from motorlearn.adaptation.coin.runs import learner_of, noisy_runs
from motorlearn.adaptation.coin.schedule import Schedule
from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.parallel import parallel_map
from motorlearn.core.progress import progress
from motorlearn.core.results import Simulation

MAX_TRIALS_WITH_TRAJECTORIES = 10_000_000
"""All that is kept of so many trials takes 700 MB."""
_TRIALS_A_TASK = 20_000
"""About a twentieth of a second's work."""
_DIMENSIONS = ("parameter_set", "run", "trial", "context")


def simulate_runs(
    table: pd.DataFrame,
    cue: str | None,
    sets: pd.DataFrame,
    runs: range,
    seed: int,
    *,
    trajectories: bool,
) -> xr.Dataset:
    """Run each parameter set once for each run number. `Model.simulate` describes the arguments.

    Returns:
        `response` and `error`, as (parameter_set, run, trial). With `trajectories`, also the
        `output` before bias and motor noise, and its parts `state` and `shift`; the number of
        `contexts` after the trial; and each context's predicted `context_probability`.
    """
    shape = (len(sets), len(runs), len(table))
    if trajectories and np.prod(shape) > MAX_TRIALS_WITH_TRAJECTORIES:
        raise InputError(
            f"The coin model keeps its contexts for at most {MAX_TRIALS_WITH_TRAJECTORIES:,} "
            "trials in all. Ask for fewer runs, or give `trajectories=False`."
        )
    schedule = Schedule.of(table, cue)
    learners = [learner_of(dict(zip(sets, row, strict=True))) for row in sets.to_numpy()]  # type: ignore[arg-type]
    size = max(1, _TRIALS_A_TASK // len(table))
    batches = [slice(first, first + size) for first in range(0, len(runs), size)]
    tasks = [(number, batch) for number in range(len(sets)) for batch in batches]

    def run(task: tuple[int, slice]) -> tuple[Floats, Floats]:
        return noisy_runs(learners[task[0]], schedule, runs[task[1]], seed)

    responses = np.empty(shape)
    records = np.empty((*shape, PROBABILITY + MAX_CONTEXTS if trajectories else 0), np.float32)
    with progress("Simulating", len(tasks)) as advance:
        for task, (own, recorded) in zip(tasks, parallel_map(run, tasks), strict=True):
            responses[task] = own
            records[task] = recorded[..., : records.shape[-1]]
            advance(1)

    is_felt = np.isfinite(schedule.perturbations)
    arrays = {
        "response": responses,
        "error": np.where(is_felt, table["perturbation"].to_numpy() - responses, 0.0),
        "diverged": ~np.isfinite(responses).all(axis=-1),
    }
    coordinates = {"run": np.asarray(runs), "trial": table["trial"].to_numpy()}
    if trajectories:
        arrays |= {
            "output": records[..., OUTPUT] * schedule.scale,
            "state": records[..., STATE] * schedule.scale,
            "shift": (records[..., OUTPUT] - records[..., STATE]) * schedule.scale,
            "contexts": records[..., CONTEXTS],
            "context_probability": records[..., PROBABILITY:],
        }
        coordinates["context"] = np.arange(1, MAX_CONTEXTS + 1)
    labelled = {
        name: (_DIMENSIONS[: array.ndim], array, {"long_name": name.replace("_", " "), "units": ""})
        for name, array in arrays.items()
    }
    return xr.Dataset(labelled, coordinates, {"cue": cue or ""})


def described(result: Simulation) -> Simulation:
    """Say how the learner was run."""
    schedule = result.schedule
    cue = result.arrays.attrs["cue"]
    scale = Schedule.of(schedule, None).scale
    cautions = list(result.cautions)
    if schedule["break_follows"].any():
        cautions.append("The coin model ignores breaks.")
    return replace(
        result,
        kind="adaptation.coin.simulate",
        finding=f"{result.finding} Its noises and its bias are shares of {scale:g}, this "
        "protocol's largest perturbation." + (f" Its cues were the column {cue!r}." if cue else ""),
        shown={"parameter_sets": "Parameters (sizes are shares of the largest perturbation)"},
        cautions=tuple(cautions),
        methods=(
            f"The coin model was simulated with motorlearn, with {PARTICLES} particles and at most "
            f"{MAX_CONTEXTS} contexts. Sizes were in units of the largest perturbation, "
            f"{scale:g}. Clamps counted as trials without feedback."
        ),
    )
