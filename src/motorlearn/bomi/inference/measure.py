"""`measure` for cursor recordings: each trial's duration, reaching error and straightness."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from motorlearn.analysis.options import NoOptions
from motorlearn.bomi.inference import cautions
from motorlearn.bomi.metrics import reaching_error, straightness
from motorlearn.bomi.recording import CursorData, Recording
from motorlearn.core.results import Measurement
from motorlearn.core.words import counted, who


def measure(data: CursorData, options: NoOptions) -> Measurement:
    """Measure every trial, and average each person's sessions."""
    people = data.people
    trials = trial_table(people)
    by_session = trials.drop(columns="trial").groupby(["participant", "session"], sort=False)
    sessions = by_session.mean().reset_index()
    errors = sessions.groupby("participant")["reaching_error"]
    finding = f"Measured {counted(len(trials), 'trial')} of {who([p.participant for p in people])}."
    if len(sessions) > len(people):
        finding += (
            f" Mean reaching error went from {errors.first().mean():.3g} in the first session to "
            f"{errors.last().mean():.3g} in the last."
        )
    return Measurement(
        kind="bomi.measure",
        title="Measures of cursor recordings",
        finding=finding,
        tables={"trials": trials, "sessions": sessions},
        shown={"sessions": "Means over each session's trials"},
        cautions=(*cautions.if_synthetic(people), *cautions.of_recordings(people)),
        methods=(
            "Trials were measured with motorlearn. Reaching error is the cursor's distance from "
            f"the target {people[0].error_time:g} s into a trial, or at its end if that came "
            "sooner. Straightness is the path's largest distance from the line between the start "
            "and the target, over the length of that line."
        ),
    )


def trial_table(people: Sequence[Recording]) -> pd.DataFrame:
    """Return one row a trial, with its measures."""
    tables = [
        pd.DataFrame(
            {
                "participant": person.participant,
                "session": person.session,
                "trial": np.arange(1, len(person) + 1),
                "duration": person.duration,
                "reaching_error": reaching_error(person),
                "straightness": straightness(person),
            }
        )
        for person in people
    ]
    return pd.concat(tables, ignore_index=True)
