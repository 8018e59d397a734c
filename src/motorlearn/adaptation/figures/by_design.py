"""Trials as their design is best read: groups over each other in cycles, or by size of error."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from motorlearn.adaptation.figures.curves import has_conditions
from motorlearn.adaptation.figures.overlay import groups_left_out, learning_by_size, overlaid_curves
from motorlearn.adaptation.figures.schedule import response_label, unit_of
from motorlearn.adaptation.measuring.cycles import Layout
from motorlearn.adaptation.measuring.means import group_means
from motorlearn.adaptation.measuring.phases import RANDOM
from motorlearn.adaptation.measuring.single_trial import imposed_errors, single_trial_learning
from motorlearn.adaptation.protocol import FEEDBACK
from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.result import Result
from motorlearn.report import style
from motorlearn.report.style import ReportFigure


def figures_by_design(result: Result) -> Iterator[ReportFigure]:
    """Draw what the curves by trial hide, beside any model's `predicted` curve.

    That is single-trial learning if the schedule is random, and otherwise all groups in one panel
    if there are several groups or several targets.
    """
    trials = result.trials
    data = Trials(
        trials.assign(
            participant=trials["participant"].astype("category"),
            feedback=pd.Categorical(trials["feedback"], FEEDBACK),
            response=trials["observed"].mask(trials["wild"]),
        )
    )
    targets = int(result.arrays.attrs.get("targets", 1))
    layout = Layout.of(data, targets)
    groups = {"": np.arange(len(data.participants))}
    if "group" in trials and not has_conditions(trials):
        group = trials["group"].to_numpy(str)[data.stretches[:, 0]]
        groups = {name: np.flatnonzero(group == name) for name in pd.unique(group)}
    predicted = trials.get("predicted", pd.Series(np.nan, trials.index)).to_numpy(float)
    if layout.of_kind(RANDOM):
        yield from _by_size(data, layout, groups, predicted, unit_of(result))
    elif targets > 1 or len(groups) > 1:
        yield _in_cycles(data, layout, groups, predicted, response_label(result))


def _in_cycles(
    data: Trials, layout: Layout, groups: Mapping[str, Integers], predicted: Floats, label: str
) -> ReportFigure:
    [main, *others] = layout.series
    size = main.sizes.max()
    flipped = (values * layout.sign for values in (data.response, predicted))
    means = group_means(data, layout, main, groups, *flipped)
    figure, _ = overlaid_curves(means, "Cycle" if size > 1 else "Trial", label, "model")
    style.legend(figure)
    where = f"cycle of {size} trials" if size > 1 else "trial"
    band = ", within one standard error" if means["standard_error"].count() else ""
    caption = (
        f"The mean over people in each {where}{band}, flipped so that learning is positive. Below: "
        "the schedule."
    )
    if others:
        caption += " Probes and catch trials are left out."
    return ReportFigure("cycles", caption + groups_left_out(groups), figure)


def _by_size(
    data: Trials, layout: Layout, groups: Mapping[str, Integers], predicted: Floats, unit: str
) -> Iterator[ReportFigure]:
    imposed = imposed_errors(data, np.isin(layout.phase, layout.of_kind(RANDOM)))
    learning = single_trial_learning(data, imposed, data.response)
    if learning.empty:
        return
    has_model = np.isfinite(predicted).any()
    learning["fitted"] = np.nan
    if has_model:  # On the same trials as people's, so that the two can be compared.
        on_same_trials = np.where(np.isnan(data.response), np.nan, predicted)
        learning["fitted"] = single_trial_learning(data, imposed, on_same_trials)["value"]
    columns = {"mean": ("value", "mean"), "standard_error": ("value", "sem")}
    means = pd.concat(
        learning[learning["person"].isin(members)]
        .groupby("size", as_index=False)
        .agg(**columns, fitted=("fitted", "mean"))
        .assign(group=name)
        for name, members in groups.items()
    )
    labels = dict(zip(learning["size"], learning["errors"], strict=True))
    figure = learning_by_size(means, labels, unit, "model" if has_model else "")
    caption = (
        "The schedule is random, so here is the response after a trial minus that before it, "
        "signed towards correction: the mean over people, with its standard error."
    )
    yield ReportFigure("single-trials", caption + groups_left_out(groups), figure)
