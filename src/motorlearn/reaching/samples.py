"""The samples of many reaches, end to end."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from motorlearn.core.arrays import Booleans, Floats, Integers


@dataclass(frozen=True, eq=False)
class Samples:
    """Signals of unequal length, with one stretch for each trial.

    Attributes:
        signals: Arrays of equal length by name, such as "time", "x" and "y".
        edges: Trial i has the samples from `edges[i]` up to `edges[i + 1]`, which may be none.
    """

    signals: Mapping[str, Floats]
    edges: Integers

    @classmethod
    def of_lengths(cls, signals: Mapping[str, Floats], counts: Integers) -> "Samples":
        """Cut signals into stretches of these lengths."""
        return cls(signals, np.append(0, np.cumsum(counts, dtype=np.int64)))

    def __getitem__(self, name: str) -> Floats:
        return self.signals[name]

    @cached_property
    def counts(self) -> Integers:
        """How many samples each trial has."""
        return np.diff(self.edges)

    def at(self, name: str, index: Integers) -> Floats:
        """Return a signal at some samples, with NaN for the index -1."""
        return np.where(index >= 0, self[name][index], np.nan)

    def first(self, name: str) -> Floats:
        """Return each trial's first sample of a signal, or NaN if it has none."""
        return self.at(name, np.where(self.counts > 0, self.edges[:-1], -1))

    def last(self, name: str) -> Floats:
        """Return each trial's last sample of a signal, or NaN if it has none."""
        return self.at(name, np.where(self.counts > 0, self.edges[1:] - 1, -1))

    @property
    def positions(self) -> Integers:
        """Each sample's position in its trial, from 0."""
        return np.arange(self.edges[-1]) - self.edges[:-1].repeat(self.counts)

    def total(self, values: Floats) -> Floats:
        """Return each trial's sum of an array with one entry a sample."""
        trials = len(self.counts)
        return np.bincount(np.arange(trials).repeat(self.counts), values, trials).astype(float)

    def largest(self, values: np.ndarray) -> Integers:
        """Return the index of each trial's first largest value, or -1 if it has no samples."""
        found = np.full(len(self.counts), -1)
        has_any = self.counts > 0
        firsts = self.edges[:-1][has_any]
        peaks = np.maximum.reduceat(values, firsts).repeat(self.counts[has_any])
        at_a_peak = np.flatnonzero(values == peaks)
        found[has_any] = at_a_peak[np.searchsorted(at_a_peak, firsts)]
        return found

    def interpolated(self, name: str, trials: Integers, times: Floats) -> Floats:
        """Return a signal in some trials at some times. Beyond a record, its end's value holds."""
        first = np.nan_to_num(self.first("time"))
        last = np.nan_to_num(self.last("time"))
        # The trials are laid end to end on one clock, a second apart, for a single interpolation.
        shift = np.cumsum(last - first + 1) - last
        clock = self["time"] + shift.repeat(self.counts)
        within = np.clip(times, first[trials], last[trials])
        return np.asarray(np.interp(within + shift[trials], clock, self[name]))

    def trial_of(self, index: Integers) -> Integers:
        """Return the trial to which each of some samples belongs."""
        return np.searchsorted(self.edges, index, side="right") - 1

    def changed(self, **signals: Floats) -> "Samples":
        """Return the samples with some signals replaced."""
        return Samples({**self.signals, **signals}, self.edges)

    def of_trials(self, trials: Integers) -> "Samples":
        """Return the stretches of some trials, in that order. The trial -1 has no samples."""
        if np.array_equal(trials, np.arange(len(self.counts))):
            return self
        counts = np.where(trials >= 0, self.counts[trials], 0)
        shifts = self.edges[trials] - (np.cumsum(counts) - counts)
        index = np.repeat(shifts, counts) + np.arange(counts.sum())
        return self.of_lengths({name: own[index] for name, own in self.signals.items()}, counts)

    def without(self, is_unwanted: Booleans) -> "Samples":
        """Return the trials with some of their samples left out."""
        unwanted = np.flatnonzero(is_unwanted)
        if not len(unwanted):
            return self
        signals = {name: own[~is_unwanted] for name, own in self.signals.items()}
        return Samples(signals, self.edges - np.searchsorted(unwanted, self.edges))
