"""The result of each verb, with the tables and arrays that it offers.

A table that only some data or options give says so. Asking for one that is absent raises an
`AttributeError` that lists those which are there.
"""

import pandas as pd
import xarray as xr

from motorlearn.core.result import Result


class Inspection(Result):
    """What `inspect` returns: what was read, and what looks wrong.

    Attributes:
        trials: One row a trial, as it was read or measured.
        reading: For tables of trials, which column was taken for what.
        participants: For tables of trials, each person's missing and wild trials, and noise.
        recordings: For cursor recordings, each person's sessions, trials and sampling.
        interfaces: For cursor recordings, how well each interface can be learned.
    """

    trials: pd.DataFrame
    reading: pd.DataFrame
    participants: pd.DataFrame
    recordings: pd.DataFrame
    interfaces: pd.DataFrame


class Measurement(Result):
    """What `measure` returns: numbers that need no model.

    Raw reaches give a table of trials, in `data`. `read`, `measure` and `fit` take such a result.

    Attributes:
        phases: For tables of trials, each phase's trials and cycles.
        cycles: For tables of trials, each person's mean response in each cycle.
        means: For tables of trials, each group's curve with its standard error.
        measures: For tables of trials, one row for each person, phase and measure.
        single_trials: For random schedules, the size of error that each measure is of.
        tests: For tables of trials, each measure's tests within and between groups.
        clusters: For tables of trials, the stretches of the curve that were tested as a whole.
        exponentials: For tables of trials, the exponential fitted to each group's mean in a phase.
        exclusions: For tables of trials, each person's missing and dropped responses.
        reading: Which column was taken for what.
        participants: For raw reaches, how many of each person's trials were measured.
        unmeasured: For raw reaches, each trial without a hand angle, and the reason.
        trials: For cursor recordings, each trial's measures.
        sessions: For cursor recordings, their means over each session.
    """

    phases: pd.DataFrame
    cycles: pd.DataFrame
    means: pd.DataFrame
    measures: pd.DataFrame
    single_trials: pd.DataFrame
    tests: pd.DataFrame
    clusters: pd.DataFrame
    exponentials: pd.DataFrame
    exclusions: pd.DataFrame
    reading: pd.DataFrame
    participants: pd.DataFrame
    unmeasured: pd.DataFrame
    trials: pd.DataFrame
    sessions: pd.DataFrame


class Fit(Result):
    """What `fit` returns: estimates with intervals.

    Attributes:
        parameters: One row an estimate, with its interval and any note. `level` says whether it is
            of a participant, a group or a difference.
        checks: Whether the model describes the data, and whether each difference between
            conditions holds up. A `verdict` is "passes", "misses" or "fails".
        scores: How closely the model follows each participant.
        trials: One row a trial, with what was observed and what the model predicts.
        summary: For tables of trials, the rows of `parameters` that the report leads with.
        population: For tables of trials, how much people differ, if they were pooled.
        coefficients: With a formula, each term's slope or differences, with their `scale`.
        trends: With covariates or a crossed design, the typical person along each such column.
        covariates: With numeric covariates, each person's values.
        reading: For tables of trials, which column was taken for what.
        combinations: For cursor recordings, products of parameters, which are often tighter.
        draws: For cursor recordings, parameter sets that fit about equally well, with the
            dimensions (participant, parameter, draw).
    """

    parameters: pd.DataFrame
    checks: pd.DataFrame
    scores: pd.DataFrame
    trials: pd.DataFrame
    summary: pd.DataFrame
    population: pd.DataFrame
    coefficients: pd.DataFrame
    trends: pd.DataFrame
    covariates: pd.DataFrame
    reading: pd.DataFrame
    combinations: pd.DataFrame
    draws: xr.DataArray


class Comparison(Result):
    """What `compare` returns: models and baselines on one footing.

    Attributes:
        ranking: Each contender's score, how far it is behind the best, and the verdict.
        scores: Each participant's scores, on the fitted and on the held-out trials.
        verdicts: For tables of trials, the model that each person's own trials favour.
        trials: For tables of trials, each model's prediction of each held-out trial.
        reading: For tables of trials, which column was taken for what.
        parameters: For cursor recordings, each contender's estimates.
    """

    ranking: pd.DataFrame
    scores: pd.DataFrame
    verdicts: pd.DataFrame
    trials: pd.DataFrame
    reading: pd.DataFrame
    parameters: pd.DataFrame


class Simulation(Result):
    """What `simulate` returns. `read` and `fit` take it as data.

    Each of the model's measures, such as `response` or `reaching_error`, is an attribute too: an
    array that leads with the dimensions (parameter_set, run).

    Attributes:
        diverged: Whether each run of each parameter set diverged.
        parameter_sets: For tables of trials and reaches, the values that were simulated.
        schedule: For tables of trials, the protocol with one row a trial.
        summary: For cursor recordings, each parameter set's early and late error.
        blocks: For reaches, the measures of each block.
        failures: For reaches, the runs that ended a block short of the optimal gain, and why.
        reaches: For reaches with trajectories, the samples of the first runs.
    """

    diverged: xr.DataArray
    parameter_sets: pd.DataFrame
    schedule: pd.DataFrame
    summary: pd.DataFrame
    blocks: pd.DataFrame
    failures: pd.DataFrame
    reaches: pd.DataFrame


class Recovery(Result):
    """What `recover` returns: what an experiment would find in synthetic participants.

    Attributes:
        recovered: Every estimate beside its true value.
        accuracy: For each parameter, its error and how often its intervals held the truth.
        confusion: How often each model was chosen, for each true one. Empty for a single model.
        power: For tables of trials, how often each effect was found.
        schedule: For tables of trials, the protocol with one row a trial.
    """

    recovered: pd.DataFrame
    accuracy: pd.DataFrame
    confusion: pd.DataFrame
    power: pd.DataFrame
    schedule: pd.DataFrame


class Sweep(Result):
    """What `sweep` returns: a model's measures over a grid.

    Each measure is an attribute too: an array of means over the grid, beside NAME_lower,
    NAME_upper, NAME_sd and NAME_scored.

    Attributes:
        sweep: The same, with one row for each measure in each cell.
        outcomes: How many runs of each cell diverged or timed out, if the model counts any such.
        ranking: For a grid of training designs, each one's saving over the baseline, best first.
    """

    sweep: pd.DataFrame
    outcomes: pd.DataFrame
    ranking: pd.DataFrame


class Calibration(Result):
    """What `calibrate` returns. It can be given wherever an interface is taken.

    Attributes:
        synergies: The share of the postures' variance that each synergy explains.
        channels: Each channel's mean, spread and weights, and any fault.
    """

    synergies: pd.DataFrame
    channels: pd.DataFrame


class Reproduction(Result):
    """What `reproduce` returns: a paper's claims, judged.

    Attributes:
        claims: Each claim with its criterion, what was measured, and the verdict.
    """

    claims: pd.DataFrame


_BY_LAST_WORD: dict[str, type[Result]] = {
    "inspect": Inspection,
    "interface": Inspection,
    "measure": Measurement,
    "fit": Fit,
    "compare": Comparison,
    "simulate": Simulation,
    "recover": Recovery,
    "sweep": Sweep,
    "calibrate": Calibration,
}


def result_type(kind: str) -> type[Result]:
    """Return the class of a saved result. Its `kind` is "FAMILY.VERB", "sweep" or a paper."""
    family, _, verb = kind.rpartition(".")
    return _BY_LAST_WORD.get(verb, Result if family else Reproduction)
