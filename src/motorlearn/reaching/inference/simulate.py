"""Run a reaching learner through a protocol, and say how it fared."""

from collections.abc import Iterator

import pandas as pd
import xarray as xr

from motorlearn.analysis.options import SimulateOptions
from motorlearn.core.errors import InputError
from motorlearn.core.model import citations
from motorlearn.core.results import Simulation
from motorlearn.core.words import counted
from motorlearn.reaching.inference.summaries import (
    FAILURES,
    block_table,
    failure_table,
    trial_table,
)
from motorlearn.reaching.inference.synthetic import sample_table
from motorlearn.reaching.metrics import CONVERGED
from motorlearn.reaching.model import ReachingModel
from motorlearn.reaching.protocol import ReachingProtocol
from motorlearn.reaching.runs import Simulator
from motorlearn.reaching.variables import TRAJECTORIES

# These bound a result's size. A trial's measures take about 50 bytes, and its path about 5,000.
MAX_SIMULATED_TRIALS = 5_000_000
MAX_KEPT_TRIALS = 2_000
MAX_KEPT_RUNS = 20


def simulate(
    model: ReachingModel,
    protocol: ReachingProtocol,
    sets: pd.DataFrame,
    options: SimulateOptions,
) -> Simulation:
    """Return each trial's measures for every run, and trajectories for the first few if asked."""
    simulator = Simulator(model, protocol)
    schedule = simulator.schedule
    total = len(sets) * options["runs"] * len(schedule)
    if total > MAX_SIMULATED_TRIALS:
        raise InputError(
            f"Parameter sets × runs × trials comes to {total:,}; the limit is "
            f"{MAX_SIMULATED_TRIALS:,}. Ask for fewer, or use sweep."
        )

    measures = simulator.run(sets, range(options["runs"]), options["seed"], trajectories=False)
    arrays = _with_context(measures, simulator, protocol, sets)
    reaches = {}
    if options["trajectories"]:
        kept = _first_trajectories(simulator, sets, options)
        as_kept = kept[list(TRAJECTORIES)].rename(parameter_set="kept_set", run="kept_run")
        arrays = arrays.assign(as_kept.data_vars)
        if not protocol.adapted_to:  # A fit takes people to start with no field.
            reaches["reaches"] = sample_table(kept, protocol, sets)
    blocks = block_table(measures, schedule)
    failures = failure_table(measures, schedule, model.remedies)
    return Simulation(
        kind="reaching.simulate",
        title="Simulated reaching",
        finding=_failure_finding(measures, failures) or _block_finding(measures, blocks, schedule),
        tables={
            "blocks": blocks,
            "failures": failures,
            "parameter_sets": sets.rename_axis("parameter_set").reset_index(),
            **reaches,
        },
        arrays=arrays,
        shown={
            "blocks": "Each block, over the runs that had not diverged (late: last five trials)",
            "failures": "Runs that ended a block short of the optimal gain",
        },
        cautions=tuple(_cautions(simulator, measures)),
        methods=_methods(simulator, options["runs"]),
        citations=citations([model]),
        data=trial_table(measures, schedule) if simulator.measures_adaptation else None,
    )


def _with_context(
    measures: xr.Dataset, simulator: Simulator, protocol: ReachingProtocol, sets: pd.DataFrame
) -> xr.Dataset:
    """Add the successes, and all that the figures need of the protocol and the optimal gains."""
    plan, optimal_gains = simulator.setup({str(name): sets[name].iloc[0] for name in sets})
    arrived = ~(measures["aborted"] | measures["timed_out"])
    converged = ~measures["not_converged"]
    arrays = measures.assign(
        arrived=arrived.drop_attrs(),
        converged=converged.drop_attrs(),
        initial_gain=(("axis", "state"), plan.first_gain),
        optimal_gain=(("block_number", "axis", "state"), optimal_gains),
    )
    arrays = arrays.assign_coords(
        block=("trial", simulator.schedule["block"].to_numpy()),
        channel=("trial", simulator.schedule["channel"].to_numpy()),
        block_number=range(1, len(protocol.blocks) + 1),
        field=("block_number", [block.field for block in protocol.blocks]),
    )
    return arrays.assign_attrs(target_radius=protocol.target_radius)


def _first_trajectories(
    simulator: Simulator, sets: pd.DataFrame, options: SimulateOptions
) -> xr.Dataset:
    """Repeat as many of the first sets and runs as the limits allow, keeping their movements."""
    room_for_runs = max(1, MAX_KEPT_TRIALS // len(simulator.schedule))
    kept_sets = sets.head(room_for_runs)
    kept_runs = min(options["runs"], MAX_KEPT_RUNS, room_for_runs // len(kept_sets))
    return simulator.run(kept_sets, range(kept_runs), options["seed"], trajectories=True)


def _failure_finding(measures: xr.Dataset, failures: pd.DataFrame) -> str | None:
    """Report where learning first broke down, if it did. Merely slow learning is no breakdown."""
    for outcome in ("diverged", "too little data"):
        failed = failures[failures["outcome"] == outcome]
        if len(failed):
            block = failed["block"].min()
            count = failed.loc[failed["block"] == block, "runs"].sum()
            all_runs = counted(measures["diverged"].size, "run")
            cause, remedy = FAILURES[outcome]
            return (
                f"Learning failed in block {block} for {count:,} of {all_runs} ({outcome}). "
                f"{cause} {remedy}"
            )
    return None


def _block_finding(measures: xr.Dataset, blocks: pd.DataFrame, schedule: pd.DataFrame) -> str:
    """Report how learning went in the block that the experiment is about."""
    # That is the longest in a field, and the last of equals.
    in_field = ~blocks["field"].isin(["null field", "channel"])
    main = blocks.assign(in_field=in_field).sort_values(["in_field", "trials", "block"]).iloc[-1]
    by_set = blocks[blocks["block"] == main["block"]]
    last_trial = schedule.index[schedule["block"] == main["block"]][-1]
    errors = measures["gain_error"].sel(trial=last_trial)
    converged = int((errors < CONVERGED).sum())
    finding = (
        f"After block {main['block']} ({main['field']}, {counted(main['trials'], 'trial')}), the "
        f"gain was within {CONVERGED:.0%} of the optimum in {converged:,} of "
        f"{counted(errors.size, 'run')}; the mean error was "
        f"{100 * by_set['gain_error'].mean():.2g}%."
    )
    if by_set["late_arrived"].notna().all():
        finding += (
            f" Peak deviation went from {by_set['first_deviation_mm'].mean():.1f} to "
            f"{by_set['late_deviation_mm'].mean():.1f} mm, and "
            f"{by_set['late_arrived'].mean():.0%} of its last reaches arrived."
        )
    return finding


def _cautions(simulator: Simulator, measures: xr.Dataset) -> Iterator[str]:
    if measures["diverged"].any():
        yield (
            "A run that diverged stopped learning and kept its last finite gain. Its later trials "
            "are marked after_divergence, and are left out of averages and of the data."
        )
    if simulator.schedule["channel"].any() and not simulator.measures_adaptation:
        yield (
            "No field in this protocol pushes a straight reach sideways, so channel trials have "
            "no adaptation index and there are no data to fit."
        )


def _methods(simulator: Simulator, runs: int) -> str:
    return (
        "A two-axis point-mass arm with signal-dependent motor noise was simulated in steps "
        f"of {1e3 * simulator.task.time_step:g} ms, for {len(simulator.schedule)} reaches of "
        f"{100 * simulator.task.distance:g} cm in {counted(runs, 'synthetic run')}. "
        f"{simulator.model.how_it_learns} Gain error is the spectral norm of the difference from "
        "the Riccati gain of the block's field, relative to that gain's norm. "
        f"{simulator.model.needs}"
    ).strip()
