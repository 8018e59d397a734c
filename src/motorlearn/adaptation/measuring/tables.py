"""The phases, the cycles and each person's measures, as the tables of a result."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from motorlearn.adaptation.measuring.means import group_means
from motorlearn.adaptation.measuring.phases import RANDOM
from motorlearn.adaptation.measuring.single_trial import imposed_errors, single_trial_learning
from motorlearn.adaptation.measuring.study import Study
from motorlearn.adaptation.measuring.windows import Measure, variability
from motorlearn.adaptation.protocol import FEEDBACK
from motorlearn.core.arrays import Floats

SINGLE_TRIAL = "single_trial_"
"""What begins the name of each measure of single-trial learning. The error's size follows."""
_MEASURE_COLUMNS = ("participant", "group", "phase", "measure", "value")


def phase_table(study: Study) -> pd.DataFrame:
    """Return phases.csv: each phase of each series, as most people had it."""
    layout = study.layout
    trial = study.data.table["trial"].to_numpy()
    rows = []
    for series in layout.series:
        trials = (
            pd.Series(trial[series.rows]).groupby(layout.phase[series.rows]).agg(["min", "max"])
        )
        for number, (first, last) in zip(trials.index, trials.to_numpy(), strict=True):
            phase = layout.phases[number]
            rows.append(
                {
                    "phase": series.label(phase.name),
                    "kind": phase.kind,
                    "feedback": ""
                    if series.name or phase.kind == RANDOM
                    else FEEDBACK[phase.feedback],
                    "perturbation": np.nan if phase.kind == RANDOM else phase.perturbation + 0.0,
                    "first_trial": first,
                    "last_trial": last,
                    "first_cycle": series.edges[number] + 1,
                    "last_cycle": series.edges[number + 1],
                    "trials_a_cycle": series.sizes[number],
                    "people": np.count_nonzero(series.lengths[:, number]),
                }
            )
    return pd.DataFrame(rows)


def cycle_table(study: Study) -> pd.DataFrame:
    """Return cycles.csv: each person's mean response in each of their cycles."""
    tables = []
    for curves in study.curves:
        series = curves.series
        phase = series.phase_of_cycle
        within = np.arange(len(phase)) - series.edges[phase]
        people, cycles = np.nonzero(within < series.lengths[:, phase])
        columns = {
            "phase": study.layout.labels_of_cycles(series)[cycles],
            "cycle": cycles + 1,
            "response": curves.values[people, cycles],
        }
        tables.append(pd.DataFrame(study.whose(people) | columns))
    return pd.concat(tables, ignore_index=True)


def mean_table(study: Study, exponential: Floats) -> pd.DataFrame:
    """Return means.csv: each group's curve by cycle and, unless that is the same, by trial.

    Args:
        study: The study.
        exponential: The fitted curve's value on each row of the table of trials.
    """
    layout = study.layout
    values = (study.prepared.response, exponential)
    tables = []
    for in_cycles in layout.series:
        steps = {"cycle": in_cycles}
        if (in_cycles.sizes > 1).any():
            steps["trial"] = layout.trial_by_trial(in_cycles)
        for step, series in steps.items():
            means = group_means(study.data, layout, series, study.groups, *values)
            tables.append(means.assign(series=series.name, by=step)[["series", "by", *means]])
    return pd.concat(tables, ignore_index=True)


def single_trial_measures(study: Study) -> tuple[list[Measure], pd.DataFrame]:
    """Return the measures of random phases, and single_trials.csv, which lists their errors."""
    layout = study.layout
    response = study.prepared.response * layout.sign  # Errors have their own signs, unflipped.
    measures = []
    sizes = {}
    for number in layout.of_kind(RANDOM):
        imposed = imposed_errors(study.data, layout.phase == number)
        learning = single_trial_learning(study.data, imposed, response)
        for errors, own in learning.groupby("errors", sort=False):
            name = SINGLE_TRIAL + str(errors).replace(" ", "_")
            people = own["person"].to_numpy()
            measures.append(Measure(layout.names[number], name, people, own["value"].to_numpy()))
            sizes[name] = (name, errors, own["size"].iloc[0])
    return measures, pd.DataFrame(sizes.values(), columns=["measure", "errors", "size"])


def measure_table(study: Study, single_trials: Sequence[Measure]) -> pd.DataFrame:
    """Return measures.csv, in the order of the phases. A measure that nobody has is left out."""
    measures = [
        *variability(study.layout, study.prepared),
        *(measure for curves in study.curves for measure in curves.measures()),
        *single_trials,
    ]
    if not measures:
        return pd.DataFrame(columns=list(_MEASURE_COLUMNS)).astype({"value": float})
    counts = [len(measure.people) for measure in measures]
    phases, names, people, values = zip(*measures, strict=True)
    person = np.concatenate(people)
    columns = {"phase": np.repeat(phases, counts), "measure": np.repeat(names, counts)}
    table = pd.DataFrame(study.whose(person) | columns | {"value": np.concatenate(values)})
    by_measure = table.groupby(["phase", "measure"], sort=False)
    table = table.take(np.lexsort((person, by_measure.ngroup())))
    is_known = table["value"].notna().groupby([table["phase"], table["measure"]]).transform("any")
    return table[is_known].reset_index(drop=True)


def exclusion_table(study: Study) -> pd.DataFrame:
    """Return exclusions.csv: how many of each person's responses were missing, or were dropped."""
    data = study.data
    counts = {
        "trials": np.diff(data.stretches).ravel(),
        "missing": data.total(np.isnan(data.response)).astype(int),
        "outliers": data.total(study.prepared.is_outlier).astype(int),
    }
    return pd.DataFrame(study.whose(np.arange(len(data.participants))) | counts)
