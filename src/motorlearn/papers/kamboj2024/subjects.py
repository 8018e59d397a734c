"""Which of the paper's subjects the recordings are, and what stands in when there are none."""

import re
from dataclasses import dataclass, replace

import numpy as np

from motorlearn.bomi.hml import PUBLISHED
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.recording import Recording, Recordings
from motorlearn.core.errors import InputError
from motorlearn.core.model import Data

_NUMBERS = range(1, len(PUBLISHED["eta"]) + 1)
_FEWEST_TRIALS = 120


@dataclass(frozen=True)
class Subject:
    """A recording, with its number in the paper's Table 1."""

    number: int
    recording: Recording


def published(number: int) -> dict[str, float]:
    """Return a subject's column of Table 1."""
    return {name: values[number - 1] for name, values in PUBLISHED.items()}


def identify(data: Data) -> list[Subject]:
    """Return the subjects in order. Each one's number is in its name, as in data_save_01.mat."""
    remedy = "Give the authors' recordings, named like data_save_01_syn.mat."
    if not isinstance(data, Recordings):
        raise InputError(f"These data hold no cursor movements. {remedy}")
    subjects: dict[int, Subject] = {}
    for person in data.people:
        numbers = [int(digits) for digits in re.findall(r"\d{1,9}", person.participant)]
        if person.is_synthetic or person.joints is None or len(person) < _FEWEST_TRIALS:
            raise InputError(
                f"{person.participant}: this is not a person's recording of {_FEWEST_TRIALS} "
                f"trials or more, with joint angles. {remedy}"
            )
        if len(numbers) != 1 or numbers[0] not in _NUMBERS:
            raise InputError(
                f"{person.participant}: the name does not say which of the paper's subjects, "
                f"1 to {_NUMBERS[-1]}, this is. {remedy}"
            )
        if numbers[0] in subjects:
            raise InputError(f"Subject {numbers[0]} is given twice. Give one file a subject.")
        subjects[numbers[0]] = Subject(numbers[0], person)
    return [subjects[number] for number in sorted(subjects)]


def stand_in() -> Interface:
    """Make up an interface whose C, like the released one, lies partly outside four synergies.

    Figure 7 is about that case. The added part has length 1, and draws less on each later synergy.
    """
    plain = Interface.synthetic()
    directions = plain.synergies / np.linalg.norm(plain.synergies, axis=1, keepdims=True)
    later = directions[plain.used :]
    outside = 0.8 ** np.arange(len(later)) @ later
    return replace(plain, cursor_map=plain.cursor_map + outside / np.linalg.norm(outside))
