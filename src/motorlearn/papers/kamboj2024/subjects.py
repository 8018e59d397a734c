"""Which of the paper's subjects the recordings are, and what stands in when there are none."""

import re
from dataclasses import dataclass, replace

import numpy as np

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.models.hml import PUBLISHED
from motorlearn.bomi.recording import Recording, Recordings
from motorlearn.core.errors import InputError
from motorlearn.core.model import Data

_NUMBERS = range(1, len(PUBLISHED["eta"]) + 1)
_FEWEST_TRIALS = 120
# Only the authors' own names count: another lab's p01 is not their subject 1.
_AUTHORS_NAME = re.compile(r"data_save_(\d\d)(?!\d)", re.IGNORECASE)


@dataclass(frozen=True)
class Subject:
    """A recording, with its number in the paper's Table 1 if it is one of the authors'."""

    number: int | None
    recording: Recording

    @property
    def name(self) -> str:
        return f"subject {self.number}" if self.number else self.recording.participant


def published(number: int) -> dict[str, float]:
    """Return a subject's column of Table 1."""
    return {name: values[number - 1] for name, values in PUBLISHED.items()}


def identify(data: Data) -> list[Subject]:
    """Return the paper's subjects in order, known by names such as data_save_01, then others."""
    remedy = "Give recordings such as the authors' data_save_01_syn.mat."
    if not isinstance(data, Recordings):
        raise InputError(f"These data hold no cursor movements. {remedy}")
    subjects: dict[str, Subject] = {}
    for person in data.people:
        if person.is_synthetic or person.joints is None or len(person) < _FEWEST_TRIALS:
            raise InputError(
                f"{person.participant}: this is not a person's recording of {_FEWEST_TRIALS} "
                f"trials or more, with joint angles. {remedy}"
            )
        named = _AUTHORS_NAME.search(person.participant)
        subject = Subject(int(named[1]) if named and int(named[1]) in _NUMBERS else None, person)
        if subject.name in subjects:
            raise InputError(f"{person.participant}: {subject.name} is given twice. Keep one file.")
        subjects[subject.name] = subject
    return sorted(subjects.values(), key=lambda subject: subject.number or _NUMBERS.stop)


def stand_in() -> Interface:
    """Make up an interface whose C, like the released one, lies partly outside four synergies.

    Figure 7 is about that case. The added part has length 1, and draws less on each later synergy.
    """
    plain = Interface.synthetic()
    directions = plain.synergies / np.linalg.norm(plain.synergies, axis=1, keepdims=True)
    later = directions[plain.used :]
    outside = 0.8 ** np.arange(len(later)) @ later
    return replace(plain, cursor_map=plain.cursor_map + outside / np.linalg.norm(outside))
