"""People's raw reaches: a table of trials, and the samples of each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.core.model import Data, Model
from motorlearn.core.questions import Question, require_answers
from motorlearn.reaching.fields import Fields
from motorlearn.reaching.landmarks import AngleRule
from motorlearn.reaching.movements import Movements
from motorlearn.reaching.protocol import ReachingProtocol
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
        fields: The force field of each trial, if the table of trials names any.
        movements: The reaches in the frame of those fields, once their unit is known.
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
    fields: Fields | None = None
    movements: Movements | None = None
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
    def suits_own_models(self) -> bool:
        """Whether they were made in force fields. Other reaches are for trial models."""
        return self.fields is not None

    @property
    def protocol(self) -> ReachingProtocol:
        """The first person's force fields, as `simulate` takes them."""
        movements = self.in_fields()
        first = next(movements.people())
        distance = float(np.nanmedian(movements.distance[first]))
        return ReachingProtocol.of(movements.fields[first], distance)

    def in_fields(self) -> Movements:
        """Return the movements, or stop if a model of reaches in force fields cannot take them."""
        require_answers(self.doubts)
        if self.movements is None:
            raise InputError(
                "These reaches have no force fields that a model could meet. Give `schedule` a "
                "reaching protocol, or a table with the columns field and strength. For rotations, "
                "use a trial model such as two-rate."
            )
        return self.movements

    def questions(
        self, models: Iterable[Model] = (), columns: Iterable[str] = ()
    ) -> list[Question]:
        """Return what must be settled before the reaches are measured."""
        return list(self.doubts)

    def __repr__(self) -> str:
        recorded = np.count_nonzero(self.samples.counts)
        return f"Reaches({len(self.participants):,} participants, {recorded:,} reaches)"
