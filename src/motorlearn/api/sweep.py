"""Run a study: any model over a grid of parameters and settings."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import xarray as xr

from motorlearn.analysis.options import SweepOptions
from motorlearn.analysis.sweep.chunks import ChunkFolder
from motorlearn.analysis.sweep.moments import Totals, run_chunk
from motorlearn.analysis.sweep.plan import Chunk, Plan
from motorlearn.analysis.sweep.study import Study
from motorlearn.analysis.sweep.summary import check_layout, summarise
from motorlearn.api.planning import Files, make_plan
from motorlearn.core.errors import InputError
from motorlearn.core.options import checked, declarations, documented
from motorlearn.core.parallel import parallel_map, running
from motorlearn.core.progress import note, progress
from motorlearn.core.record import recorded, versions
from motorlearn.core.results import Sweep
from motorlearn.io.files import FilePath, located, read_toml


@documented(declarations(SweepOptions).values())
def sweep(study: FilePath | Mapping[str, Any], **options: Unpack[SweepOptions]) -> Sweep:
    """Run a model over a grid, many times in each cell, and average its measures over the runs.

    Args:
        study: A TOML file, or a mapping with the same keys, which may hold models and protocols.

    Returns:
        Each measure as an array over the grid, and the tidy table `sweep`.

    Example:
        ```python
        study = {"model": "single-rate", "grid": {"rate": [0.05, 0.1, 0.2]}, "runs": 100}
        ml.sweep(study).response
        ```
    """
    options = checked(SweepOptions, options)
    executor = options.get("executor")
    partial = options.get("partial")
    if not isinstance(study, Mapping | str | PathLike):
        raise InputError(f"Give a study's TOML file or a mapping, not {study!r:.60}.")
    if not isinstance(partial, str | PathLike | None):
        raise InputError(f"partial must be the name of a folder, not {partial!r:.60}.")
    if isinstance(study, Mapping):
        values, files = {str(key): value for key, value in study.items()}, Files(Path())
    else:
        values, files = read_toml(study), Files(Path(study).parent, [Path(study)])
    if "seed" in options:
        values["seed"] = options["seed"]
    with running(options.get("workers"), executor):
        with nullcontext() if isinstance(study, Mapping) else located(study):
            plan = make_plan(Study(**values), files)
            note(f"Runs to make: {plan.cells * plan.runs:,} ({plan.design}).")
            samples = [run_chunk(corner) for corner in plan.corners()]
            check_layout(plan, samples)
        moments = _run(plan, samples, executor, partial)
    swept = {axis.name.removeprefix(f"{axis.owner}.") for axis in plan.axes}
    return recorded(
        summarise(plan, moments),
        seed=plan.seed,
        inputs=files.fingerprints(),
        grid={axis.name: axis.labels for axis in plan.axes},
        runs=plan.runs,
        measures=plan.scoring.measures,
        trials=plan.scoring.trials,
        model={"name": plan.models[0].name} | _unswept(plan.models[0], swept),
        protocol=_unswept(plan.protocols[0], swept),
        parameters=_unswept(plan.sets.iloc[0].items(), swept),
    )


def _run(
    plan: Plan, samples: list[xr.Dataset], executor: Executor | None, partial: FilePath | None
) -> xr.Dataset:
    values_per_run = max(sample.attrs["values_per_run"] for sample in samples)

    def chunks() -> Iterator[Chunk]:
        return plan.chunks(values_per_run)

    if partial is None:
        parts = parallel_map(run_chunk, chunks(), executor)
    else:
        # The samples give away a change in code that neither the plan nor the versions show.
        folder = ChunkFolder(Path(partial), (plan, samples, versions()))
        parts = _resumed(chunks, folder, executor)
    totals = Totals(plan.cells)
    with progress("Sweeping", plan.cells * plan.runs) as advance:
        for chunk, part in zip(chunks(), parts, strict=True):
            totals.add(chunk.first_cell, part)
            advance(chunk.size)
    return totals.moments


def _resumed(
    chunks: Callable[[], Iterator[Chunk]], folder: ChunkFolder, executor: Executor | None
) -> Iterator[xr.Dataset]:
    """Yield every chunk's moments in order, running and saving those that are not on disk."""
    if folder.saved:
        done = sum(chunk.size for chunk in chunks() if chunk.name in folder.saved)
        note(f"Going on from {done:,} runs saved in {folder.root}.")
    elif folder.has_other_studies:
        note(f"Starting afresh: the chunks in {folder.root} come from another study or version.")
    fresh = parallel_map(run_chunk, (c for c in chunks() if c.name not in folder.saved), executor)
    for chunk in chunks():
        part = folder.read(chunk.name) if chunk.name in folder.saved else None
        if part is None:
            part = run_chunk(chunk) if chunk.name in folder.saved else next(fresh)
            folder.write(chunk.name, part)
        yield part


def _unswept(settings: Iterable[tuple[Any, Any]], swept: set[str]) -> dict[str, Any]:
    return {name: value for name, value in settings if name not in swept}
