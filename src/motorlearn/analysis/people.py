"""Many people's fits side by side, here or on a cluster. One that fails does not stop the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import TypeAlias, TypeVar

from motorlearn.core.errors import InputError
from motorlearn.core.parallel import parallel_map, worker_count
from motorlearn.core.progress import progress
from motorlearn.core.words import counted, who

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

ReportShare: TypeAlias = Callable[[float], None]
"""What a job calls with the share of itself that is done, from 0 to 1."""

_STEPS_A_JOB = 1000
"""The progress bar counts in whole steps, so each job is cut into this many."""
_MOST_NOTES = 10


def attempt_each(
    function: Callable[[Job, ReportShare], Outcome], jobs: Sequence[Job], executor: Executor | None
) -> list[Outcome | InputError]:
    """Run every job under one progress bar.

    Args:
        function: Does one job, and reports its progress to its second argument.
        jobs: One for each fit.
        executor: Where to run them, if not here.

    Returns:
        For each job its outcome, or the error that says why it has none.
    """
    label = "Fitting" if len(jobs) == 1 else f"{len(jobs)} fits"
    with progress(label, len(jobs) * _STEPS_A_JOB) as advance:
        if executor is None:
            return _attempt_here(function, jobs, advance)
        attempts = []
        for attempt in parallel_map(partial(_attempt, function, None), jobs, executor):
            attempts.append(attempt)
            advance(_STEPS_A_JOB)
        return attempts


def all_or_error(attempts: Iterable[Outcome | InputError]) -> list[Outcome] | InputError:
    """Return one person's outcomes, or the first error, where a result needs them all."""
    outcomes = []
    for attempt in attempts:
        if isinstance(attempt, InputError):
            return attempt
        outcomes.append(attempt)
    return outcomes


def attempt_all(
    function: Callable[[Job, ReportShare], Outcome], jobs: Sequence[Job], executor: Executor | None
) -> list[Outcome]:
    """Do as `attempt_each` does, but stop with the first error if any job fails."""
    outcomes = all_or_error(attempt_each(function, jobs, executor))
    if isinstance(outcomes, InputError):
        raise outcomes
    return outcomes


def successes(
    participants: Iterable[str], attempts: Iterable[Outcome | InputError]
) -> tuple[list[Outcome], list[str]]:
    """Return the outcomes, and cautions that say who is left out. Stop if nobody is left."""
    outcomes = []
    reasons = []
    for participant, attempt in zip(participants, attempts, strict=True):
        if isinstance(attempt, InputError):
            reasons.append((participant, str(attempt)))
        else:
            outcomes.append(attempt)
    if not outcomes:
        participant, reason = reasons[0]
        raise InputError(f"{participant}: {reason}")
    return outcomes, [f"Left out {reason}" for reason in grouped_notes(reasons)]


def grouped_notes(notes: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Join the (participant, note) pairs that say the same thing, the most common first."""
    concerned: dict[str, list[str]] = {}
    for participant, note in notes:
        concerned.setdefault(note, []).append(participant)
    ranked = sorted(concerned.items(), key=lambda entry: -len(entry[1]))
    for note, participants in ranked[:_MOST_NOTES]:
        yield f"{who(participants)}: {note}"
    if rest := ranked[_MOST_NOTES:]:
        others = list(dict.fromkeys(name for _, participants in rest for name in participants))
        yield f"{counted(len(rest), 'more note')} on {who(others)}. Inspect them one by one."


def _attempt_here(
    function: Callable[[Job, ReportShare], Outcome],
    jobs: Sequence[Job],
    advance: Callable[[int], None],
) -> list[Outcome | InputError]:
    # A single fit already uses every core, but whole fits side by side leave fewer idle.
    if len(jobs) < 2 * worker_count():
        return [_attempt(function, advance, job) for job in jobs]
    stopped = Event()

    def advance_unless_stopped(steps: int) -> None:
        if stopped.is_set():  # After Ctrl-C, nobody should wait for the running fits to end.
            raise CancelledError
        advance(steps)

    with ThreadPoolExecutor(worker_count()) as pool:
        try:
            attempt = partial(_attempt, function, advance_unless_stopped)
            return list(parallel_map(attempt, jobs, pool))
        finally:
            stopped.set()


def _attempt(
    function: Callable[[Job, ReportShare], Outcome], advance: Callable[[int], None] | None, job: Job
) -> Outcome | InputError:
    reported = 0

    def report(share: float) -> None:
        nonlocal reported
        steps = int(min(share, 1) * _STEPS_A_JOB)
        if advance and steps > reported:
            advance(steps - reported)
            reported = steps

    try:
        return function(job, report)
    except InputError as error:
        return error
    finally:
        report(1)
