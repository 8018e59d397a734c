"""Say what was read from a table of trials."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from motorlearn.adaptation.as_read import (
    READING,
    axis_labels,
    reading_table,
    schedule_in_words,
    trials_a_person,
)
from motorlearn.adaptation.inference import tables
from motorlearn.adaptation.inference.cautions import wild_cautions
from motorlearn.adaptation.protocol import FEEDBACK
from motorlearn.adaptation.trials import Trials
from motorlearn.adaptation.wild import RULE, scatter, wild_trials
from motorlearn.analysis.options import NoOptions
from motorlearn.core.results import Inspection
from motorlearn.core.words import counted, listed

# How far a person must stand out from the median person to be named. Both are judgements.
_TIMES_AS_NOISY = 3
_FURTHER_SHARE_MISSING = 0.25


def inspect(data: Trials, options: NoOptions) -> Inspection:
    """Describe the schedule and each participant's responses."""
    wild = wild_trials(data)
    people = pd.DataFrame(
        {
            "participant": data.participants,
            "trials": np.diff(data.stretches).ravel(),
            "missing": data.total(np.isnan(data.response)).astype(int),
            "wild": data.total(wild).astype(int),
            "noise": [scatter(responses) for responses in data.each(data.response)],
        }
    )
    return Inspection(
        kind="adaptation.inspect",
        title="A table of trials",
        finding=_finding(data, people),
        tables={
            "reading": reading_table(data),
            "participants": people,
            "trials": tables.trial_table(data, wild),
        },
        arrays=axis_labels(data),
        shown={**READING, "participants": "Participants"},
        cautions=(*data.cautions, *wild_cautions(data, wild), *_unusual_people(people)),
        methods=(
            f"A response is wild if it lies {RULE}. Noise is estimated from successive responses."
        ),
    )


def _finding(data: Trials, people: pd.DataFrame) -> str:
    shares = data.table["feedback"].value_counts(normalize=True)
    feedback = ", ".join(f"{shares[kind]:.0%} {kind}" for kind in FEEDBACK if shares[kind])
    return (
        f"{counted(len(people), 'participant')} with {trials_a_person(data)}, and perturbations "
        f"up to {data.table['perturbation'].abs().max():.4g}. Feedback: {feedback}. "
        f"{np.isnan(data.response).mean():.1%} of responses are missing. "
        f"{schedule_in_words(data)}"
    )


def _unusual_people(people: pd.DataFrame) -> Iterator[str]:
    names = people["participant"]
    noisy = people["noise"] > _TIMES_AS_NOISY * people["noise"].median()
    if noisy.any():
        yield f"Over three times as noisy as most: {listed(list(names[noisy]))}."
    usual_share = people["missing"].median() / people["trials"]
    sparse = people["missing"] / people["trials"] > usual_share + _FURTHER_SHARE_MISSING
    if sparse.any():
        yield f"Many more missing responses than most: {listed(list(names[sparse]))}."
