"""Groups' mean curves with their standard errors, lined up phase by phase."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from motorlearn.adaptation.measuring.cycles import Layout, Series
from motorlearn.adaptation.trials import Trials
from motorlearn.core.arrays import Floats, Integers


def group_means(
    data: Trials,
    layout: Layout,
    series: Series,
    groups: Mapping[str, Integers],
    response: Floats,
    fitted: Floats,
) -> pd.DataFrame:
    """Return one row for each group and cycle. People's cycles are averaged first, and then people.

    Args:
        data: People's trials.
        layout: Their phases.
        series: The trials to average, and their cycles.
        groups: The numbers of each group's people, by its name.
        response: Each row's response, flipped so that learning is positive.
        fitted: A fitted curve's value on each row, likewise.

    Returns:
        The columns `group`, `phase`, `number`, `mean`, `standard_error`, `people` and `fitted`, and
        the group's schedule: its mean `perturbation`, and the shares `clamped` and `unseen`.
    """
    feedback = data.table["feedback"]
    shown = (data.table["perturbation"] * layout.sign).mask(feedback == "none", 0)
    is_blind = (feedback != "normal") & (shown == 0)
    # A probe is drawn with the perturbation of the trials that it interrupts.
    in_force = shown.mask(is_blind).groupby([data.person, layout.phase]).ffill().fillna(0)
    others = {
        "fitted": fitted,
        "perturbation": in_force.to_numpy(),
        "clamped": (feedback == "clamp").to_numpy(float),
        "unseen": (feedback == "none").to_numpy(float),
    }
    responses = series.means(response)
    others = {name: series.means(values) for name, values in others.items()}
    tables = []
    for group, members in groups.items():
        own = pd.DataFrame(responses[members])
        columns = {
            "group": group,
            "phase": layout.labels_of_cycles(series),
            "number": np.arange(1, own.shape[1] + 1),
            "mean": own.mean(),
            "standard_error": own.sem(),
            "people": own.count(),
        }
        columns |= {name: pd.DataFrame(values[members]).mean() for name, values in others.items()}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)
