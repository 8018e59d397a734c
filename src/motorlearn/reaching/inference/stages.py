"""The stages of one person's experiment, and the ways of holding some of their trials out."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from motorlearn.core.arrays import Booleans, Integers
from motorlearn.reaching.inference.observed import Observed

STAGES = ("baseline", "first exposure", "late learning", "after-effect")
AFTER_EFFECT_TRIALS = 3
LAST_TRIALS = 5
"""These count recorded trials of one kind: free reaches, or channel trials."""


class Course(NamedTuple):
    """Where each of a person's recorded trials lies in their experiment.

    An *epoch* is a run of trials in one field, or in none, with the channel trials among them.

    Attributes:
        field: A number for the field of each one's epoch, with 0 for none.
        epoch: That epoch's number.
        kind: 1 in the channel, and otherwise 0.
        rank: How many recorded trials of its kind came before it in its epoch.
        count: How many the epoch has.
        exposure: The number of the first epoch in a field that has a recorded trial, or -1.
    """

    field: Integers
    epoch: Integers
    kind: Integers
    rank: Integers
    count: Integers  # type: ignore[assignment]
    exposure: int

    @classmethod
    def of(cls, person: Observed) -> "Course":
        """Find it from the schedule."""
        context = person.fields.context
        epoch = np.cumsum(np.diff(context, prepend=context[0]) != 0)[person.trials]
        field = context[person.trials]
        kind = person.channel.astype(int)
        alike = pd.Series(epoch).groupby([epoch, kind])
        exposure = int(epoch[field > 0].min()) if field.any() else -1
        return cls(
            field,
            epoch,
            kind,
            alike.cumcount().to_numpy(),
            alike.transform("size").to_numpy(),
            exposure,
        )

    @property
    def is_after_effect(self) -> Booleans:
        """Mark the first trials without a field after any epoch with one."""
        follows_a_field = (self.epoch > self.exposure) & (self.exposure >= 0)
        return np.asarray(follows_a_field & (self.field == 0) & (self.rank < AFTER_EFFECT_TRIALS))

    @property
    def blocks(self) -> Integers:
        """A number for each epoch, but with a field's two halves apart, and any after-effect."""
        is_second_half = (self.field > 0) & (2 * self.rank >= self.count)
        return np.asarray(2 * self.epoch + (is_second_half | self.is_after_effect))

    @property
    def is_odd(self) -> Booleans:
        """Mark every other trial of each kind."""
        return np.asarray(pd.Series(self.kind).groupby(self.kind).cumcount() % 2 == 0)

    @property
    def is_early(self) -> Booleans:
        """Mark all up to the middle of the first field or, if there is none, the first half."""
        if self.exposure < 0:
            return np.asarray(2 * self.rank < self.count)
        return np.asarray(self.blocks <= 2 * self.exposure)

    def stages(self) -> list[Booleans]:
        """Mark the trials of each of `STAGES`, which are about the first field."""
        is_last = self.rank >= self.count - LAST_TRIALS
        in_field = self.epoch == self.exposure
        after = self.is_after_effect & (self.rank == 0)
        return [
            is_last & ((self.epoch == self.exposure - 1) | (self.exposure < 0)),
            in_field & (self.rank == 0),
            in_field & is_last & (self.rank > 0),
            after & (self.epoch == self.epoch[after].min(initial=self.epoch.max())),
        ]
