"""What looks wrong in recordings and interfaces, said once for all whom it concerns."""

from collections.abc import Iterator, Sequence

import numpy as np

from motorlearn.analysis.people import grouped_notes
from motorlearn.bomi.interface import UnknownInterface
from motorlearn.bomi.paper import TIME_STEP
from motorlearn.bomi.recording import LONGEST_BRIDGED_GAP, Recording
from motorlearn.bomi.stability import Learnability
from motorlearn.core.words import counted, who

_HIGH_FLOOR = 0.3
"""An error floor above this is worth a caution. The threshold is a judgement."""
_STEP_MARGIN = 3
"""The step that is advised is this many times shorter than the longest stable one, which leaves
room for parameters other than the defaults."""
_FEWEST_SAMPLES = 100
"""With fewer, the cursor is not checked against the joints."""
_LEAST_EXPLAINED = 0.5
"""C times the joints should explain all the cursor's variance. Noise and lag cost some of that, but
a wrong C or a wrong order of joints costs nearly all."""


def of_recordings(people: Sequence[Recording]) -> Iterator[str]:
    """Say what the reader assumed, and what is irregular."""
    yield from grouped_notes(
        (person.participant, note)
        for person in people
        for note in (*_faults(person), *person.interface.origin, *person.remarks)
    )
    tallies = [_irregular_trials(person) for person in people]
    for irregularity in tallies[0]:
        counts = [tally[irregularity] for tally in tallies]
        names = [person.participant for person, count in zip(people, counts, strict=True) if count]
        if names:
            yield f"{who(names)}: {counted(sum(counts), 'trial')} {irregularity}"


def if_synthetic(people: Sequence[Recording]) -> Iterator[str]:
    """Say so if a model made the data."""
    synthetic = [person.is_synthetic for person in people]
    if all(synthetic):
        yield "These data are synthetic."
    elif any(synthetic):
        yield "Some of these data are synthetic."


def of_interface(learner: Learnability) -> Iterator[str]:
    """Say what would hinder a learner, or its simulation."""
    if learner.error_floor > _HIGH_FLOOR:
        yield (
            "Much of C lies outside the synergies, so forward model error cannot fall below "
            f"{learner.error_floor:.2f}."
        )
    if learner.growth_rate >= 0:
        yield "With these synergies a learner cannot steer the cursor in every direction. Use more."
    elif learner.longest_time_step < TIME_STEP:
        advised = learner.longest_time_step / _STEP_MARGIN
        yield f"The usual step is too long. Set dt={advised:.1g}."


def _faults(person: Recording) -> Iterator[str]:
    if fault := person.unit_fault():
        yield f"A fit will be refused: {fault}"
    if isinstance(person.interface, UnknownInterface):
        yield f"No model can be fitted: {person.interface.reason}"
    elif not _cursor_follows_joints(person):
        yield "The cursor does not follow C times the joints. Check C and the joints' order."


def _cursor_follows_joints(person: Recording) -> bool:
    """Return False only if there are enough joint angles to show that it does not."""
    if person.joints is None:
        return True
    # Both are taken about each trial's own mean, since the cursor may be put back between trials.
    both = np.hstack([person.cursor, person.joints @ person.interface.cursor_map.T])
    trial_means = np.add.reduceat(both, person.edges[:-1]) / person.counts[:, None]
    both -= trial_means[person.sample_trial]
    cursor, from_joints = np.hsplit(both[np.isfinite(both).all(axis=1)], 2)
    if len(cursor) <= _FEWEST_SAMPLES:
        return True
    return bool(np.sum((cursor - from_joints) ** 2) <= (1 - _LEAST_EXPLAINED) * np.sum(cursor**2))


def _irregular_trials(person: Recording) -> dict[str, int]:
    """Count the trials with each irregularity, by the words that end a sentence about them."""
    short = (person.duration < person.error_time) & (not person.entry_radius)
    gaps = (np.diff(person.time) > LONGEST_BRIDGED_GAP) & (np.diff(person.sample_trial) == 0)
    on_target = person.schedule.distance == 0
    gapped = np.unique(person.sample_trial[1:][gaps])
    return {
        "ended before the time of reaching error, which is then read at the end.": int(short.sum()),
        f"had a gap of over {LONGEST_BRIDGED_GAP} s, in which the path is not scored.": len(gapped),
        "started on the target, so there is no straightness.": int(on_target.sum()),
    }
