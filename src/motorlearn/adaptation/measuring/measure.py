"""`measure` for a table of trials."""

import pandas as pd

from motorlearn.adaptation.as_read import READING, axis_labels, reading_table
from motorlearn.adaptation.measuring import prose
from motorlearn.adaptation.measuring.cautions import cautions
from motorlearn.adaptation.measuring.study import Study
from motorlearn.adaptation.measuring.tables import (
    cycle_table,
    exclusion_table,
    mean_table,
    measure_table,
    phase_table,
    single_trial_measures,
)
from motorlearn.adaptation.measuring.testing import cluster_table, significance_table
from motorlearn.adaptation.measuring.timecourse import fit_timecourses
from motorlearn.adaptation.options import MeasureOptions
from motorlearn.adaptation.trials import Trials
from motorlearn.analysis.significance import ANOVA
from motorlearn.core.intervals import percent
from motorlearn.core.results import Measurement


def measure(data: Trials, options: MeasureOptions) -> Measurement:
    """Average cycles, take each person's measures, test them, and fit exponentials."""
    study = Study.of(data, options)
    single_trials, sizes = single_trial_measures(study)
    measures = measure_table(study, single_trials)
    tests = significance_table(study, measures)
    exponentials, fitted = fit_timecourses(study)
    is_of_a_group = tests["group"].isin(list(study.groups)) & (tests["test"] != ANOVA)
    tables = {
        "phases": phase_table(study),
        "cycles": cycle_table(study),
        "means": mean_table(study, fitted),
        "measures": measures,
        "single_trials": sizes,
        "tests": tests,
        "summary": prose.in_short(tests[is_of_a_group]),
        "differences": prose.in_short(tests[~is_of_a_group]),
        "clusters": cluster_table(study),
        "exponentials": exponentials,
        "exclusions": exclusion_table(study),
        "preparation": pd.DataFrame(study.prepared.steps.items(), columns=["step", "done"]),
        "reading": reading_table(data),
    }
    unit = f", in {data.unit}" if data.unit else ""
    intervals = f", with {percent(options['level'])} intervals"
    summary = f"Means over people{unit}{intervals} and uncorrected tests against zero"
    if len(data.participants) == 1:
        intervals, summary = "", f"Measures{unit}"
    return Measurement(
        kind="adaptation.measure",
        title="Measures of learning",
        finding=prose.finding(study, tests, tables["clusters"]),
        tables=tables,
        arrays=axis_labels(data),
        shown={
            "phases": "Phases",
            "summary": summary,
            "differences": f"Differences between groups{unit}{intervals}",
            "clusters": "Clusters along the curves. Their edges do not say when a difference began",
            "exponentials": f"Exponential curves{intervals}. Rates are per trial",
            "preparation": "How the responses were prepared",
            **READING,
        },
        cautions=(*data.cautions, *study.prepared.cautions, *cautions(study, tables)),
        methods=prose.methods(study, tables),
    )
