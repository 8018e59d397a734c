"""Say what was read from a table of trials."""

import numpy as np
import pandas as pd

from motorlearn.adaptation.inference import tables
from motorlearn.adaptation.inference.cautions import wild_cautions
from motorlearn.adaptation.protocol import FEEDBACK
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import RULE, scatter, wild_trials
from motorlearn.analysis.options import NoOptions
from motorlearn.core.results import Inspection
from motorlearn.core.words import counted, listed


def inspect(data: Trials, options: NoOptions) -> Inspection:
    """Describe the schedule and each participant's responses."""
    wild, lengths = wild_trials(data), np.diff(data.stretches).ravel()
    people = pd.DataFrame(
        {
            "participant": data.participants,
            "trials": lengths,
            "missing": data.total(np.isnan(data.response)).astype(int),
            "wild": data.total(wild).astype(int),
            "noise": [scatter(responses) for responses in data.each(data.response)],
        }
    )
    cautions = [*data.cautions, *wild_cautions(data, wild)]
    if len(noisy := people[people["noise"] > 3 * people["noise"].median()]):
        cautions.append(f"Over three times as noisy as most: {listed(list(noisy['participant']))}.")
    if len(
        sparse := people[people["missing"] / lengths > people["missing"].median() / lengths + 0.25]
    ):
        cautions.append(
            f"Many more missing responses than most: {listed(list(sparse['participant']))}."
        )
    span = f"{lengths.min():,}" + (f" to {lengths.max():,}" if np.ptp(lengths) else "")
    kinds = data.table["feedback"].value_counts(normalize=True)
    feedback = ", ".join(f"{kinds[kind]:.0%} {kind}" for kind in FEEDBACK if kinds[kind])
    return Inspection(
        kind="adaptation.inspect",
        title="A table of trials",
        finding=(
            f"{counted(len(people), 'participant')} with {span} trials, and perturbations up to "
            f"{data.table['perturbation'].abs().max():.4g}. Feedback: {feedback}. "
            f"{np.isnan(data.response).mean():.1%} of responses are missing."
        ),
        tables={
            "reading": tables.reading_table(data),
            "participants": people,
            "trials": tables.trial_table(data, wild),
        },
        shown={**tables.READING, "participants": "Participants"},
        cautions=tuple(cautions),
        methods=(
            f"A response is wild if it lies {RULE}. Noise is estimated from successive responses."
        ),
    )
