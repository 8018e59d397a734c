"""Running a plan: a pilot first, then every chunk that an earlier attempt did not finish."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import xarray as xr

from motorlearn.analysis.sweep.chunks import ChunkFolder
from motorlearn.analysis.sweep.plan import Chunk, Plan
from motorlearn.analysis.sweep.scoring import run_chunk, with_role
from motorlearn.analysis.sweep.totals import RunningTotals
from motorlearn.core.errors import InputError, unknown
from motorlearn.core.parallel import parallel_map
from motorlearn.core.progress import note, progress
from motorlearn.core.record import versions
from motorlearn.io.files import FilePath

MAX_ROWS = 2_000_000
"""The most rows of sweep.csv. The whole result is held in memory."""
MAX_ROWS_OF_DRAWS = 20_000_000
"""Until the end, each draw of a fit has totals of its own. These many take 480 MB."""


def run_pilot(plan: Plan) -> list[xr.Dataset]:
    """Run the grid's corners once each, and stop now if the whole could give no result.

    Only a run shows which measures a model has in a protocol, and how large they are.

    Returns:
        The totals of each corner.
    """
    note(f"Runs to make: {plan.total_runs:,} ({plan.size_in_words}).")
    pilot = [run_chunk(corner) for corner in plan.corners()]
    _check_measures(plan, pilot)
    _check_rows(plan, pilot)
    _check_axis_names(plan, pilot)
    return pilot


def run_plan(
    plan: Plan, pilot: Sequence[xr.Dataset], executor: Executor | None, keep_in: FilePath | None
) -> xr.Dataset:
    """Run every chunk, and return the totals of every cell.

    Args:
        plan: What to run.
        pilot: What `run_pilot` returned for it.
        executor: Where to run it, if not on local threads.
        keep_in: A folder for finished chunks. Those that it holds already are not run again.
    """
    values_per_run = max(corner.attrs["values_per_run"] for corner in pilot)
    # The chunks are made afresh for each pass over them, since a list of all could be large.
    chunks = partial(plan.chunks, values_per_run)
    if keep_in is None:
        finished = parallel_map(run_chunk, chunks(), executor)
    else:
        # The pilot can give away a change in code that neither the plan nor the versions show.
        folder = ChunkFolder(Path(keep_in), identity=(plan, pilot, versions()))
        finished = _read_or_run(chunks, folder, executor)
    totals = RunningTotals(plan.cells * plan.draws)
    with progress("Sweeping", plan.total_runs) as advance:
        # Always in the plan's order, so that rounding does not depend on what finished first.
        for chunk, chunk_totals in zip(chunks(), finished, strict=True):
            totals.add(chunk.first_cell * plan.draws, chunk_totals)
            advance(chunk.total_runs)
    return totals.arrays


def _read_or_run(
    chunks: Callable[[], Iterator[Chunk]], folder: ChunkFolder, executor: Executor | None
) -> Iterator[xr.Dataset]:
    """Yield every chunk's totals in order, running and saving those that are not on disk."""
    if folder.saved:
        saved_runs = sum(chunk.total_runs for chunk in chunks() if chunk.name in folder.saved)
        note(f"Going on from {saved_runs:,} runs saved in {folder.root}.")
    elif folder.has_other_studies:
        note(f"Starting afresh: the chunks in {folder.root} come from another study or version.")
    missing = (chunk for chunk in chunks() if chunk.name not in folder.saved)
    newly_run = parallel_map(run_chunk, missing, executor)
    for chunk in chunks():
        if chunk.name in folder.saved:
            totals = folder.read(chunk.name)
            if totals is None:  # Damage is rare, so it is mended here and not by the workers.
                totals = run_chunk(chunk)
                folder.write(chunk.name, totals)
        else:
            totals = next(newly_run)
            folder.write(chunk.name, totals)
        yield totals


def _check_measures(plan: Plan, pilot: Sequence[xr.Dataset]) -> None:
    offered = [name for corner in pilot for name in corner.attrs["offered"]]
    for name in plan.scoring.measures or ():
        if name not in offered:
            if name == plan.protocols[0].ranked_by:
                lacking = f"{plan.models[0].name} takes no test, so it cannot rank designs."
                raise InputError(plan.protocols[0].why_unranked() or lacking)
            raise unknown("measure", name, offered, "measures")


def _check_rows(plan: Plan, pilot: Sequence[xr.Dataset]) -> None:
    rows = plan.cells * max(map(_rows_in_a_cell, pilot))
    if not rows:
        raise InputError(f"{plan.models[0].name} measures nothing in this protocol.")
    if rows > MAX_ROWS:
        raise InputError(
            f"the result would have {rows:,} rows, above the limit of {MAX_ROWS:,}. "
            "Name fewer measures, keep no curve over trials, or split the grid."
        )
    if rows * plan.draws > MAX_ROWS_OF_DRAWS:
        raise InputError(
            f"{rows:,} rows for each of {plan.draws} draws are above the limit of "
            f"{MAX_ROWS_OF_DRAWS:,} in all. Use fewer rows, or fewer draws."
        )


def _rows_in_a_cell(corner: xr.Dataset) -> int:
    return sum(totals.isel(total=0).size for totals in with_role(corner, "measure").values())


def _check_axis_names(plan: Plan, pilot: Sequence[xr.Dataset]) -> None:
    for axis in plan.axes:
        if any(axis.name in corner.variables for corner in pilot):
            raise InputError(
                f"grid: {axis.name} is also the name of one of the model's outputs. "
                f"Write it as {axis.owner}.{axis.name}."
            )
