"""Reaches in force fields, and what is measured of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from motorlearn.core.arrays import Floats, Integers
from motorlearn.reaching.fields import Fields
from motorlearn.reaching.kinematics import Peaks, find_peaks, lateral_force
from motorlearn.reaching.samples import Samples


@dataclass(frozen=True, eq=False)
class Movements:
    """Everyone's trials in SI units, each turned so that its target lies along y.

    Attributes:
        samples: `time`, `in_gap`, `x` and `y` from home, `vx` and `vy`; and, if it was recorded,
            `force`: the lateral force on the hand.
        fields: What each trial exerted.
        distance: Each target's distance.
        edges: Each person's first trial, followed by the number of trials.
        given_onset: Each movement's onset, if the user gave it.
    """

    samples: Samples
    fields: Fields
    distance: Floats
    edges: Integers
    given_onset: Floats | None = None

    def people(self) -> Iterator[slice]:
        """Yield each person's trials."""
        return (slice(first, end) for first, end in pairwise(self.edges))

    @cached_property
    def peaks(self) -> Peaks:
        """Where each trial is fastest, where it begins, and where it is farthest to one side."""
        return find_peaks(self.samples)

    @cached_property
    def onset(self) -> Floats:
        """The time at which each movement began, or NaN."""
        found = self.samples.at("time", self.peaks.onset)
        return (
            found
            if self.given_onset is None
            else np.where(np.isnan(found), found, self.given_onset)
        )

    @cached_property
    def expected_force(self) -> Floats:
        """The lateral force that the schedule says each sample met, from the field or the walls."""
        delay = np.where(self.fields.channel, 0, self.fields.delay)
        return lateral_force(self.samples, self.fields.acting, self.distance, delay)

    @cached_property
    def force(self) -> Floats:
        """The lateral force on the hand at each sample: as recorded, or else as expected."""
        return self.samples.signals.get("force", self.expected_force)

    @cached_property
    def adaptation_index(self) -> Floats:
        """For channel trials, sum(F f) / sum(f f), and otherwise NaN.

        F is the walls' force, and f the force that the person's probed field would have exerted on
        the same movement.
        """
        probed = np.zeros_like(self.fields.force)
        delay = np.zeros(len(self.fields))
        for person in self.people():
            own = self.fields[person]
            if own.probed is not None:
                probed[person] = own.force[own.probed]
                delay[person] = own.delay[own.probed]
        field = lateral_force(self.samples, probed, self.distance, delay)
        return np.where(self.fields.channel, self.slope(self.force, field), np.nan)

    def slope(self, y: Floats, x: Floats) -> Floats:
        """Return each trial's slope through the origin, or NaN if x is 0 or y is not known."""
        is_known = np.isfinite(x + y) & (self.samples["in_gap"] == 0)
        products = self.samples.total(np.where(is_known, x * y, 0))
        squares = self.samples.total(np.where(is_known, x * x, 0))
        return products / np.where(squares > 0, squares, np.nan)

    def measures(self, metres: float) -> dict[str, Floats]:
        """Return the columns for the table of trials, with lengths in a unit of so many metres."""
        samples = self.samples.changed(force=self.force)
        fastest = self.peaks.velocity
        return {
            "adaptation_index": self.adaptation_index,
            "channel_force": np.where(self.fields.channel, samples.at("force", fastest), np.nan),
            "peak_velocity": samples.at("vy", fastest) / metres,
            "lateral_deviation": samples.at("x", self.peaks.deviation) / metres,
            "deviation_at_peak_velocity": samples.at("x", fastest) / metres,
            "onset": self.onset,
            "perturbation": np.concatenate(
                [self.fields[one].perturbation for one in self.people()]
            ),
        }
