"""What looks wrong in recordings and interfaces, said once for all whom it concerns."""

from collections.abc import Iterator, Sequence

import numpy as np

from motorlearn.analysis.people import grouped_notes
from motorlearn.bomi.recording import LONGEST_BRIDGED_GAP, Recording
from motorlearn.bomi.stability import NOMINAL_TIME_STEP, Judgement
from motorlearn.core.words import counted, who

_HIGH_FLOOR = 0.3
_FEWEST_SAMPLES = 100


def of_recordings(people: Sequence[Recording]) -> Iterator[str]:
    """Say what the reader assumed, and what is irregular."""
    yield from grouped_notes(
        (p.participant, note) for p in people for note in (*_faults(p), *p.remarks)
    )
    tallies = [_irregular_trials(person) for person in people]
    for what in tallies[0]:
        if names := [p.participant for p, own in zip(people, tallies, strict=True) if own[what]]:
            yield f"{who(names)}: {counted(sum(own[what] for own in tallies), 'trial')} {what}"


def if_synthetic(people: Sequence[Recording]) -> Iterator[str]:
    """Say so if a model made the data."""
    if any(synthetic := [person.is_synthetic for person in people]):
        yield f"{'These' if all(synthetic) else 'Some of these'} data are synthetic."


def of_interface(judgement: Judgement) -> Iterator[str]:
    """Say what would hinder a learner, or its simulation."""
    if judgement.error_floor > _HIGH_FLOOR:
        yield (
            "Much of C lies outside the synergies, so forward model error cannot fall below "
            f"{judgement.error_floor:.2f}."
        )
    if judgement.growth_rate >= 0:
        yield "With these synergies a learner cannot steer the cursor in every direction. Use more."
    elif judgement.longest_time_step < NOMINAL_TIME_STEP:
        yield f"The usual step is too long. Set dt={judgement.longest_time_step / 3:.1g}."


def _faults(person: Recording) -> Iterator[str]:
    if fault := person.unit_fault():
        yield f"A fit will be refused: {fault}"
    if person.joints is not None:
        # About each trial's own mean, since the cursor may be put back between trials.
        both = np.hstack([person.cursor, person.joints @ person.interface.cursor_map.T])
        means = np.add.reduceat(both, person.edges[:-1]) / person.counts[:, None]
        both -= means[person.sample_trial]
        cursor, mapped = np.hsplit(both[np.isfinite(both).all(axis=1)], 2)
        if len(cursor) > _FEWEST_SAMPLES and np.sum((cursor - mapped) ** 2) > np.sum(cursor**2) / 2:
            yield "The cursor does not follow C times the joints. Check C and the joints' order."


def _irregular_trials(person: Recording) -> dict[str, int]:
    short = (person.duration < person.error_time) & (not person.entry_radius)
    gaps = (np.diff(person.time) > LONGEST_BRIDGED_GAP) & (np.diff(person.sample_trial) == 0)
    on_target = person.schedule.distance == 0
    gapped = np.unique(person.sample_trial[1:][gaps])
    return {
        "ended before the time of reaching error, which is then read at the end.": int(short.sum()),
        f"had a gap of over {LONGEST_BRIDGED_GAP} s, in which the path is not scored.": len(gapped),
        "started on the target, so there is no straightness.": int(on_target.sum()),
    }
