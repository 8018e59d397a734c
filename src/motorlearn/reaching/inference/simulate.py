"""Run a reaching learner through a protocol, and say how it fared."""

import pandas as pd
import xarray as xr

from motorlearn.analysis.options import SimulateOptions
from motorlearn.core.errors import InputError
from motorlearn.core.results import Simulation
from motorlearn.core.words import counted
from motorlearn.reaching.inference.summaries import (
    FAILURES,
    block_table,
    failure_table,
    trial_table,
)
from motorlearn.reaching.metrics import CONVERGED
from motorlearn.reaching.protocol import ReachingProtocol
from motorlearn.reaching.runs import Reacher, Simulator

MAX_SIMULATED_TRIALS = 5_000_000
MAX_KEPT_TRIALS = 2_000
MAX_KEPT_RUNS = 20

_TRAJECTORIES = ["path", "gain", "slow_gain", "fast_gain"]


def simulate(
    model: Reacher,
    protocol: ReachingProtocol,
    sets: pd.DataFrame,
    options: SimulateOptions,
) -> Simulation:
    """Return each trial's measures for every run, and trajectories for the first few if asked."""
    runs, seed, trajectories = range(options["runs"]), options["seed"], options["trajectories"]
    simulation = Simulator(model, protocol)
    schedule = simulation.schedule
    if (total := len(sets) * len(runs) * len(schedule)) > MAX_SIMULATED_TRIALS:
        raise InputError(
            f"Parameter sets × runs × trials comes to {total:,}; the limit is "
            f"{MAX_SIMULATED_TRIALS:,}. Ask for fewer, or use sweep."
        )
    measures = simulation.run(sets, runs, seed, False)
    arrays = measures.assign(
        arrived=(~(measures["aborted"] | measures["timed_out"])).drop_attrs(),
        converged=(~measures["not_converged"]).drop_attrs(),
        initial_gain=(("axis", "state"), simulation.plan.first_gain),
        optimal_gain=(("block_number", "axis", "state"), simulation.optima),
    ).assign_coords(
        block=("trial", schedule["block"].to_numpy()),
        channel=("trial", schedule["channel"].to_numpy()),
        block_number=range(1, len(protocol.blocks) + 1),
        field=("block_number", [block.field for block in protocol.blocks]),
    )
    if trajectories:
        arrays = arrays.assign(_first_trajectories(simulation, sets, runs, seed).data_vars)
    blocks, failures = block_table(measures, schedule), failure_table(measures, schedule)
    return Simulation(
        kind="reaching.simulate",
        title="Simulated reaching",
        finding=_finding(measures, blocks, failures, schedule),
        tables={
            "blocks": blocks,
            "failures": failures,
            "parameter_sets": sets.rename_axis("parameter_set").reset_index(),
        },
        arrays=arrays.assign_attrs(target_radius=protocol.target_radius),
        shown={
            "blocks": "Each block, over the runs that had not diverged (late: last five trials)",
            "failures": "Runs that ended a block short of the optimal gain",
        },
        cautions=_cautions(simulation, measures),
        methods=(
            "A two-axis point-mass arm with signal-dependent motor noise was simulated in steps "
            f"of {1e3 * model.time_step:g} ms, for {len(schedule)} reaches of "
            f"{100 * protocol.distance:g} cm in {counted(len(runs), 'synthetic run')}. The "
            "feedback gain was learned by model-free value iteration on a least-squares fit to the "
            "states and realised inputs (Bian et al., 2020, Algorithm 1, with the cost on the "
            "realised input and a rank gate). Gain error is the spectral norm of the difference "
            "from the Riccati gain of the block's field, relative to that gain's norm."
        ),
        citations=(model.citation,),
        data=trial_table(measures, schedule) if simulation.measures_adaptation else None,
    )


def _first_trajectories(
    simulation: Simulator, sets: pd.DataFrame, runs: range, seed: int
) -> xr.Dataset:
    """Repeat as many of the first sets and runs as the limits allow, keeping their movements."""
    room = max(1, MAX_KEPT_TRIALS // len(simulation.schedule))
    kept_sets = sets.head(room)
    kept = simulation.run(kept_sets, runs[: min(MAX_KEPT_RUNS, room // len(kept_sets))], seed, True)
    return kept[_TRAJECTORIES].rename(parameter_set="kept_set", run="kept_run")


def _finding(
    measures: xr.Dataset, blocks: pd.DataFrame, failures: pd.DataFrame, schedule: pd.DataFrame
) -> str:
    total = measures["diverged"].size
    for outcome in ("diverged", "too little data"):
        failed = failures[failures["outcome"] == outcome]
        if len(failed):
            block = failed["block"].min()
            count = failed.loc[failed["block"] == block, "runs"].sum()
            advice = " ".join(FAILURES[outcome])
            return (
                f"Learning failed in block {block} for {count:,} of {counted(total, 'run')} "
                f"({outcome}). {advice}"
            )
    # The block that the experiment is about: the longest in a field, and the last of equals.
    in_field = ~blocks["field"].isin(["null field", "channel"])
    main = blocks.assign(in_field=in_field).sort_values(["in_field", "trials", "block"]).iloc[-1]
    rows = blocks[blocks["block"] == main["block"]]
    last = schedule.index[schedule["block"] == main["block"]][-1]
    near = int((measures["gain_error"].sel(trial=last) < CONVERGED).sum())
    finding = (
        f"After block {main['block']} ({main['field']}, {counted(main['trials'], 'trial')}), the "
        f"gain was within {CONVERGED:.0%} of the optimum in {near:,} of {counted(total, 'run')}; "
        "the mean error was "
        f"{100 * rows['gain_error'].mean():.2g}%."
    )
    if rows["late_arrived"].notna().all():
        finding += (
            f" Peak deviation went from {rows['first_deviation_mm'].mean():.1f} to "
            f"{rows['late_deviation_mm'].mean():.1f} mm, and {rows['late_arrived'].mean():.0%} "
            "of its last reaches arrived."
        )
    return finding


def _cautions(simulation: Simulator, measures: xr.Dataset) -> tuple[str, ...]:
    cautions = [
        "The learner sees its realised input and its state without error. With the command "
        "alone, or with noisy sensing, this method does not find the optimal gain."
    ]
    if measures["diverged"].any():
        cautions.append(
            "A run that diverged stopped learning and kept its last finite gain. Its later trials "
            "are marked after_divergence, and are left out of averages and of the data."
        )
    if simulation.plan.channel.any() and not simulation.measures_adaptation:
        cautions.append(
            "No field in this protocol pushes a straight reach sideways, so channel trials have "
            "no adaptation index and there are no data to fit."
        )
    return tuple(cautions)
