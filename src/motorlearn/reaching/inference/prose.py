"""What a reader of a fit to reaches should know, and how it was made."""

from collections.abc import Iterator, Sequence

import numpy as np

from motorlearn.core.words import counted, listed
from motorlearn.reaching.inference.observed import EVERY, FORCE_UNIT, TIMES, Observed
from motorlearn.reaching.inference.person import NOISE, Job
from motorlearn.reaching.reaches import Reaches

NO_EVIDENCE = (
    "A good fit of adp is no evidence of model-free learning. Its predictions are those of "
    "model-based value iteration, and an internal model makes nearly the same ones."
)


def data_cautions(data: Reaches, people: Sequence[Observed]) -> Iterator[str]:
    """Say what the data leave out."""
    yield from data.cautions
    recorded = sum(len(person.trials) for person in people)
    scheduled = sum(len(person.fields) for person in people)
    if recorded < scheduled / 2:
        yield (
            f"Only {recorded:,} of {scheduled:,} trials were recorded, so how much is learned in a "
            "trial rests on the schedule's trial numbers. If those are assumed, as they are for "
            "the public data of Avraham et al. (2017), do not report a step or a rate."
        )
    jumps = {person.participant: person.numbers[person.jumps] for person in people}
    if places := [f"{name} (from trial {at[0]})" for name, at in jumps.items() if len(at)]:
        yield (
            f"The hand jumps, as when a recorder stalls, in {sum(map(len, jumps.values())):,} of "
            f"the reaches of {listed(places)}. They are fitted, with a loss that resists outliers, "
            "but are left out of a figure's mean paths and speeds."
        )
    names = {person.participant for person in people}
    if absent := [name for name in map(str, data.participants) if name not in names]:
        yield f"Left out, with no usable reach: {listed(absent)}."


def sample_in_words(data: Reaches, people: Sequence[Observed]) -> str:
    """Return sentences on the people, their trials, and all that was left out."""
    recorded = sum(len(person.trials) for person in people)
    in_channel = sum(int(person.channel.sum()) for person in people)
    scheduled = sum(len(person.fields) for person in people)
    sentences = [
        f"The sample was {counted(len(people), 'participant')}, with {recorded:,} usable reaches "
        f"({in_channel:,} in the channel) among {scheduled:,} trials. Every trial taught, whether "
        "it was recorded or not."
    ]
    if unusable := np.count_nonzero(data.samples.counts) - recorded:
        sentences.append(f"Recorded reaches that could not be used: {unusable:,}.")
    openings = {"excluded": "Excluded by name", "only": "Included were only", "dropped": "Left out"}
    sentences += [f"{openings[t]}: {data.reading[t]}." for t in openings if t in data.reading]
    return " ".join([*sentences, f"Movement onset: {data.reading['onset']}."])


def model_in_words(job: Job) -> str:
    """Return a model's equations, with its bounds and its fixed values."""
    space = job.space
    bounds = [f"{p.name} from {p.range[0]:g} to {p.range[1]:g}" for p in space.free]
    fixed = [f"{name} at {value:g}" for name, value in space.fixed.items() if name not in NOISE]
    sentences = [f"In {job.model.name}, {job.model.noise_free_rule}"]
    if bounds:
        sentences.append(f"The bounds were {listed(bounds, len(bounds))}.")
    if fixed:
        sentences.append(f"We fixed {listed(fixed, len(fixed))}.")
    return " ".join(sentences)


def fitting_in_words(people: Sequence[Observed]) -> str:
    """Return sentences on the arm, the loss and the search."""
    windows = sorted({f"{person.window:.2f}" for person in people})
    window = windows[0] if len(windows) == 1 else f"{windows[0]} to {windows[-1]}"
    return (
        "The arm was a point mass without noise, with dp/dt = v, m dv/dt = a − b v + f, tau da/dt "
        "= u − a and u = −K x, which left the start at the onset plus a latency. Q had the lateral "
        "and forward costs of position and the paper's costs of force, and R was the identity. "
        "Its mass and time constant are effective values, and not physiological. "
        "Each person was fitted alone with motorlearn, and predictions ran freely from the "
        f"schedule. Unfiltered positions were compared at {1 + (TIMES - 1) // EVERY} times over "
        f"{window} s from the onset, in cm; in the channel, the walls' force over {FORCE_UNIT:g} N "
        "took the place of x. The sum of 8 (√(1 + r²/4) − 1) over those residuals r was minimised "
        "by damped least squares, from the best of many random starts. If records stopped in full "
        "flight at the target, none was compared after the first few had."
    )
