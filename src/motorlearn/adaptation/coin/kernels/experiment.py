"""Runs of the learner through a schedule, and the likelihood of a person's responses.

The learner is a particle filter, and what its particles hold is hidden from us. So the likelihood
needs a second filter, whose particles are whole runs: each is weighed by how well it predicted the
responses so far, and they are resampled when few carry the weight.
"""

import math

from motorlearn.adaptation.coin.constants import MAX_CONTEXTS, PARTICLES
from motorlearn.adaptation.coin.kernels.contexts import (
    IMPOSSIBLE,
    act_and_observe,
    draw_context,
    draw_dynamics,
    update_states,
    weigh_candidates,
)
from motorlearn.adaptation.coin.kernels.frequencies import Outcomes, redraw_frequencies
from motorlearn.adaptation.coin.kernels.layout import (
    BLOCK,
    CONTEXTS,
    CREATED,
    CUE_COUNTS,
    CUE_FREQUENCY,
    FIRST_BLOCK,
    FREQUENCY,
    IS_LIVE,
    OUTPUT,
    RECORDS,
    ROW,
    TRANSITIONS,
    WEIGHT,
    Learner,
    Trial,
)
from motorlearn.adaptation.coin.kernels.noise import (
    FOR_FEEDBACK,
    FOR_RUNS,
    NORMAL,
    UNIFORM,
    hashed,
    place,
)
from motorlearn.adaptation.coin.kernels.resampling import (
    CHILD,
    PARENT,
    plan_copies,
    resample_particles,
)
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.compiled import inlined, uncounted_kernel
from motorlearn.core.lane_functions import total
from motorlearn.core.lanes import WIDTH, bits, full, load, store

_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


@inlined
def _most_created(particles: Floats, group: int) -> int:
    created = load(particles, group + CREATED)
    most = 0
    for count in range(MAX_CONTEXTS):
        most += bits(created > count) != 0
    return most


@inlined
def _of_group(trial: Trial, particles: Floats, group: int) -> Trial:
    """Return the trial with only as many candidates as these particles need."""
    candidates = min(_most_created(particles, group) + 1, MAX_CONTEXTS)
    return Trial(trial.key, trial.has_feedback, trial.y, trial.cue, trial.cues_seen, candidates)


@uncounted_kernel
def count_candidates(particles: Floats) -> int:
    """Return the most contexts that any particle weighs: those that it has, and a new one."""
    created = 0
    for group in range(0, ROW, WIDTH):
        created = max(created, _most_created(particles, group))
    return min(created + 1, MAX_CONTEXTS)


@uncounted_kernel
def take_trial(
    particles: Floats,
    noise: Floats,
    p: Learner,
    trial: Trial,
    copies: Integers,
    record: Floats,
) -> None:
    """Take one run through one trial, and fill its record with means over the particles."""
    for group in range(0, ROW, WIDTH):
        own = _of_group(trial, particles, group)
        draw_dynamics(particles, noise, group, p, own)
        all_weights = weigh_candidates(particles, group, p, own)
        act_and_observe(particles, group, p, own, all_weights, record)
        for j in range(own.candidates, trial.candidates):  # A copy may join a group with more.
            store(particles, group + j * BLOCK + WEIGHT, full(particles, 0.0))
    if trial.has_feedback or trial.cue >= 0:
        resample_particles(particles, noise, p, trial, copies)

    cues = Outcomes(CUE_FREQUENCY, ROW, CUE_COUNTS, trial.cues_seen + 1, p.alpha_e, 0.0)
    for group in range(0, ROW, WIDTH):
        own = _of_group(trial, particles, group)
        chosen = draw_context(particles, noise, group, own)
        update_states(particles, noise, group, p, own, chosen)
        own = _of_group(trial, particles, group)
        contexts = Outcomes(FREQUENCY, BLOCK, TRANSITIONS, own.candidates, p.alpha, p.kappa)
        created = load(particles, group + CREATED)
        record[CONTEXTS] += total(created * load(particles, group + IS_LIVE))
        for of_cues in range(2 if trial.cue >= 0 else 1):  # As a loop, it is compiled only once.
            known = full(particles, trial.cues_seen) if of_cues else created
            redraw_frequencies(particles, noise, group, own, cues if of_cues else contexts, known)
    for n in range(RECORDS):
        record[n] /= PARTICLES


@uncounted_kernel
def weigh_runs(weights: Floats, records: Floats, p: Learner, response: float) -> float:
    """Weigh the runs by a response, in place, and return its log density."""
    largest = IMPOSSIBLE
    for run in range(len(weights)):
        error = (response - p.bias - records[run, OUTPUT]) / p.sigma_m
        weights[run] = math.log(weights[run]) - 0.5 * error * error
        largest = max(largest, weights[run])
    density = 0.0
    for run in range(len(weights)):
        weights[run] = math.exp(weights[run] - largest)
        density += weights[run]
    for run in range(len(weights)):
        weights[run] /= density
    return largest + math.log(density / p.sigma_m) - _LOG_ROOT_TWO_PI


@uncounted_kernel
def resample_runs(runs: Floats, weights: Floats, offset: float, copies: Integers) -> None:
    """Resample whole runs, if their effective number has fallen below half."""
    sum_of_squares = 0.0
    for weight in weights:
        sum_of_squares += weight * weight
    if sum_of_squares * len(runs) <= 2:
        return
    for n in range(plan_copies(weights, 0, len(runs), offset, copies)):
        parent = runs[copies[n, PARENT]]
        child = runs[copies[n, CHILD]]
        blocks = max(count_candidates(parent), count_candidates(child))
        for at in range(FIRST_BLOCK + blocks * BLOCK):
            child[at] = parent[at]
    for run in range(len(runs)):
        weights[run] = 1 / len(runs)


@uncounted_kernel
def run_together(
    runs: Floats,
    keys: Integers,
    noise: Floats,
    p: Learner,
    perturbations: Floats,
    cues: Integers,
    responses: Floats,
    weights: Floats,
    copies: Integers,
    records: Floats,
    expected: Floats,
    log_densities: Floats,
) -> None:
    """Step runs through a schedule. Without any responses they are independent.

    Args:
        runs: Each run's particles, as they start.
        keys: Each run's random stream. A copy goes on with the stream of the run that it replaces.
        noise: The tables of random numbers.
        p: The parameters.
        perturbations: Each trial's perturbation, or NaN without feedback.
        cues: Each trial's cue, numbered in order of first appearance, or -1.
        responses: Each trial's response, or NaN.
        weights: Each run's weight. They start equal, and sum to 1.
        copies: Room for `plan_copies`.
        records: Zeros, which are given each run's record, as (trial, run, entry).
        expected: Zeros, which are given each response as it is predicted from those before.
        log_densities: Is given the log density of each response that there is.
    """
    cues_seen = 0
    for t in range(len(perturbations)):
        has_feedback = not math.isnan(perturbations[t])
        cues_seen = max(cues_seen, cues[t] + 1)
        for run in range(len(runs)):
            key = hashed(keys[run] + t)
            y = perturbations[t] + math.sqrt(p.r) * noise[NORMAL + place(key + FOR_FEEDBACK)]
            candidates = count_candidates(runs[run])
            trial = Trial(
                key, has_feedback, y if has_feedback else 0.0, cues[t], cues_seen, candidates
            )
            take_trial(runs[run], noise, p, trial, copies, records[t, run])
            expected[t] += weights[run] * (records[t, run, OUTPUT] + p.bias)
        if not math.isnan(responses[t]):
            log_densities[t] = weigh_runs(weights, records[t], p, responses[t])
            offset = noise[UNIFORM + place(hashed(keys[0] + t) + FOR_RUNS)]
            resample_runs(runs, weights, offset, copies)
