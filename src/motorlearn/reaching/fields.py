"""The forces that each trial of an experiment exerts, whether it was recorded or not."""

from dataclasses import dataclass, fields

import numpy as np

from motorlearn.core.arrays import Booleans, Floats, Integers


@dataclass(frozen=True, eq=False)
class Fields:
    """One entry a trial, in SI units, and in the frame of a reach along y with x to its right.

    Attributes:
        force: The matrix (2, 4) that turns (px, py, vx, vy) into newtons, with p measured from the
            target. It is 0 in the channel.
        channel: Whether the trial is in the force channel.
        learning: Whether the learner may change after it. Only a simulation can forbid that.
        walls: The channel's stiffness and damping, or NaN if they are not known.
        delay: The seconds by which the field lags behind the movement.
    """

    force: Floats
    channel: Booleans
    learning: Booleans
    walls: Floats
    delay: Floats

    def __len__(self) -> int:
        return len(self.channel)

    def __getitem__(self, trials: slice | Integers) -> "Fields":
        return Fields(*(getattr(self, field.name)[trials] for field in fields(self)))

    @property
    def acting(self) -> Floats:
        """The force on the hand in each trial: the field's, or the walls'."""
        acting = self.force.copy()
        acting[self.channel, 0, ::2] = -self.walls[self.channel]
        return acting

    @property
    def probed(self) -> int | None:
        """The first trial in the field that an adaptation index of 1 cancels."""
        return probed_among(self.force)

    @property
    def side(self) -> float:
        """1 if the probed field pushes a reach to the right or there is none, and otherwise -1."""
        if self.probed is None:
            return 1
        by_position, by_velocity = sideways_push(self.force[self.probed])
        return float(np.sign(by_velocity or -by_position))  # py is negative until the target.

    @property
    def perturbation(self) -> Floats:
        """Each trial's sideways push, as a signed share of the probed field's."""
        probed = self.probed
        return np.zeros(len(self)) if probed is None else shares_of(self.force, self.force[probed])

    @property
    def context(self) -> Integers:
        """A number for each trial's field, with 0 for none. A channel trial has the last one's."""
        _, number = np.unique(self.force.reshape(len(self), -1), axis=0, return_inverse=True)
        number = np.where(self.force.any(axis=(1, 2)), number + 1, 0)
        last_free = np.maximum.accumulate(np.where(self.channel, 0, np.arange(len(self))))
        return np.asarray(number[last_free])


def sideways_push(force: Floats) -> Floats:
    """Return the force along x for each unit of py and of vy: what a straight reach meets."""
    return force[..., 0, [1, 3]]


def probed_among(forces: Floats) -> int | None:
    """Return the first of the strongest fields that push the way of the first, if any pushes.

    So a field that is ramped up counts at its full strength, and a reversed one as negative.
    """
    pushing = forces[sideways_push(forces).any(axis=-1)]
    return int(shares_of(forces, pushing[0]).argmax()) if len(pushing) else None


def shares_of(forces: Floats, probed: Floats) -> Floats:
    """Return the multiple of the probed field's sideways push that is nearest each field's."""
    push = sideways_push(probed)
    # Rounding makes the probed field's own share exactly 1, and adding zero turns -0 into 0.
    return np.asarray((sideways_push(forces) @ push / (push @ push)).round(12) + 0.0)
