"""People's raw reaches: a table of trials, and the samples of each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Never

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.model import Data, Model
from motorlearn.core.questions import Question
from motorlearn.reaching.landmarks import AngleRule
from motorlearn.reaching.samples import Samples


@dataclass(frozen=True, eq=False, repr=False)
class Reaches(Data):
    """How people's hands moved, sample by sample.

    Attributes:
        trials: One row a trial, recorded or not, person by person: `participant`, `trial`, `target`
            (an angle as the file counts it) and the file's other columns.
        samples: Each trial's `time`, in seconds from its go signal, and the hand's `x` and `y`, in
            the file's unit from home, with y up or away from the body.
        direction: Each trial's target, in degrees counter-clockwise from +x in those coordinates.
        distance: Each target's distance from home.
        faults: Why a trial's samples cannot be used, or "" if they can.
        rule: Where on each path the hand angle is read.
        waits_for_go: Whether samples before the go signal are passed over.
        length_unit: The file's unit of length, or "" if nothing says.
        trial_options: What the table of trials still needs in order to be read.
        reading: What was taken for what.
        cautions: What looked wrong.
        inputs: The SHA-256 of each file that was read, by file name.
        doubts: What the files left open.
    """

    family: ClassVar[str] = "reaching"
    trials: pd.DataFrame
    samples: Samples
    direction: Floats
    distance: Floats
    faults: np.ndarray
    rule: AngleRule
    waits_for_go: bool = False
    length_unit: str = ""
    trial_options: Mapping[str, object] = field(default_factory=dict)
    reading: Mapping[str, str] = field(default_factory=dict)
    cautions: tuple[str, ...] = ()
    inputs: Mapping[str, str] = field(default_factory=dict)
    doubts: tuple[Question, ...] = ()

    @property
    def participants(self) -> list[str]:
        """People's names, in the order of the table."""
        return list(self.trials["participant"].unique())

    @property
    def protocol(self) -> Never:
        """Raw reaches give no protocol of forces. Trial models replay their table of trials."""
        raise InputError("Only a trial model can replay raw reaches. Give a protocol instead.")

    def questions(
        self, models: Iterable[Model] = (), columns: Iterable[str] = ()
    ) -> list[Question]:
        """Return what must be settled before the reaches are measured."""
        return list(self.doubts)

    def __repr__(self) -> str:
        recorded = np.count_nonzero(self.samples.counts)
        return f"Reaches({len(self.participants):,} participants, {recorded:,} reaches)"
