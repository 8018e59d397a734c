"""Which of the paper's subjects the recordings are, and what stands in when there are none."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

import motorlearn as ml
from motorlearn.bomi.paper import PUBLISHED

_SUBJECT_NUMBERS = range(1, len(PUBLISHED["eta"]) + 1)
# Two of the paper's sessions. It is a judgement: the claims compare a first and a last session.
_FEWEST_TRIALS = 120
# Only the authors' own names count: another lab's p01 is not their subject 1.
_AUTHORS_NAME = re.compile(r"data_save_(\d\d)(?!\d)", re.IGNORECASE)
# The synthetic map draws this much less on each later synergy. It is made up, so that each added
# synergy helps, and the early ones most.
_SYNERGY_FALL_OFF = 0.8


@dataclass(frozen=True)
class Subject:
    """A recording, with its number in the paper's Table 1 if it is one of the authors'."""

    number: int | None
    recording: ml.Recording

    @property
    def name(self) -> str:
        """What the report calls them: "subject 3", or else the recording's own name."""
        return f"subject {self.number}" if self.number else self.recording.participant


def published_parameters(number: int) -> dict[str, float]:
    """Return a subject's column of Table 1."""
    return {name: values[number - 1] for name, values in PUBLISHED.items()}


def identify(data: ml.Data) -> list[Subject]:
    """Return the paper's subjects in order, known by names such as data_save_01, then others."""
    remedy = "Give recordings such as the authors' data_save_01_syn.mat."
    if not isinstance(data, ml.Recordings):
        raise ml.InputError(f"These data hold no cursor movements. {remedy}")
    subjects: dict[str, Subject] = {}
    for person in data.people:
        if person.is_synthetic or person.joints is None or len(person) < _FEWEST_TRIALS:
            raise ml.InputError(
                f"{person.participant}: this is not a person's recording of {_FEWEST_TRIALS} "
                f"trials or more, with joint angles. {remedy}"
            )
        subject = Subject(_number_in_name(person.participant), person)
        if subject.name in subjects:
            raise ml.InputError(
                f"{person.participant}: {subject.name} is given twice. Keep one file."
            )
        subjects[subject.name] = subject
    return sorted(subjects.values(), key=lambda subject: subject.number or math.inf)


def synthetic_interface() -> ml.Interface:
    """Make up an interface whose C, like the released one, lies partly outside four synergies.

    Figure 7 is about that case. The part that is added to each row of C has length 1.
    """
    plain = ml.Interface.synthetic()
    directions = plain.synergies / np.linalg.norm(plain.synergies, axis=1, keepdims=True)
    unused = directions[plain.used :]
    weights = _SYNERGY_FALL_OFF ** np.arange(len(unused))
    outside = weights @ unused
    return replace(plain, cursor_map=plain.cursor_map + outside / np.linalg.norm(outside))


def _number_in_name(participant: str) -> int | None:
    match = _AUTHORS_NAME.search(participant)
    if match and int(match[1]) in _SUBJECT_NUMBERS:
        return int(match[1])
    return None
