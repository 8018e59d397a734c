"""How often the questions before a fit are asked needlessly or missed, and their cost in time.

The synthetic studies are well specified, have no feedback column, and come from the simulator
below, which shares no code with motorlearn's.

    python -m benchmarks.adaptation_questions [STUDIES] [SEED]
"""

import cProfile
import pstats
import sys
from collections import Counter

import numpy as np
import pandas as pd

import motorlearn as ml
from benchmarks.measure import SHARED, core_seconds, show

DATA = SHARED / "data"
CLAMP = {"feedback": "clamp"}
UNSEEN = {"feedback": "none"}
KIM = [{"trials": 5} | UNSEEN, {"trials": 5}, {"trials": 200, "perturbation": 1.75} | CLAMP]
LIDDY = [{"trials": 10}, {"trials": 40, "perturbation": 45} | CLAMP, {"trials": 1} | UNSEEN]
REAL = {
    "damario2024/aiming_reaches.csv": {},
    "damario2024/aiming_aiming.csv": {
        "response": "aimingdeviation_deg",
        "schedule": {"blocks": [{"trials": 20}, {"trials": 100, "perturbation": 45}]},
    },
    "kim2019/tgtSwitch_data.mat": {
        "response": "handAngle_s2b,handAngle_b2s",
        "schedule": {"blocks": KIM},
        "trials": "1:210",
    },
    "kim2019-exp1/exp1.csv.gz": {},
    "liddy2026/data_reaching.xlsx": {"schedule": {"blocks": LIDDY}},
    "liddy2026/results_model_published.mat": {"response": "HA_Cycle"},
    "ruttle-varied/Reaches.csv": {"codes": "360=clamp"},
    "ruttle2021/active_reaches.csv": {},
    "stepped2rate/reachdevs_steps_30.csv": {},
}
"""Each real table, with the options that its authors' description calls for."""

LEARNERS = {"usual": (0.08, 0.3), "fast": (0.4, 0.9), "slow": (0.005, 0.04)}
"""The range of the typical person's rate."""
PLANTED = {
    "errors as responses": "rotation - hand_angle",
    "responses a fifth of their size": "hand_angle / 5",
}


def schedules(rng):
    """Return (perturbation, is_clamp) for each design, with lengths and sizes drawn afresh."""
    size = rng.choice([10, 15, 30, 45]) * rng.choice([-1, 1])
    start, long, end = rng.integers(10, 50), rng.integers(50, 200), rng.integers(20, 60)
    step = np.repeat([0, size, 0], [start, long, end])
    rebound = np.repeat([0, size, -size, 0], [start, long, 15, end])
    ramp = np.r_[np.zeros(start), np.linspace(0, size, long), np.full(end, size)]
    probes = rng.random(len(step)) < 0.15
    never = np.zeros(len(step), bool)
    return {
        "step": (step, never),
        "rebound": (rebound, np.arange(len(rebound)) >= len(rebound) - end),
        "ramp": (ramp, never),
        "clamped error": (step, step != 0),
        "channels among trials": (step * ~probes, probes),
        "random": (rng.choice([-size, 0, size], len(step)), never),
        "random walk": (np.cumsum(rng.normal(0, abs(size) / 8, len(step))), never),
    }


def study(rng, perturbation, is_clamp, rates):
    """Return people who have a fast memory and, in half of the studies, a slow one."""
    people = rng.choice([1, 2, 4, 8, 16, 32])
    rate = np.exp(rng.uniform(*np.log(rates)) + rng.normal(0, 0.4, people)).clip(max=0.95)
    forgetting = np.exp(rng.uniform(*np.log([0.005, 0.08])) + rng.normal(0, 0.4, people))
    learning = np.stack([rate, rate / 6 * rng.integers(2)])
    retention = 1 - np.stack([forgetting, forgetting / 10])
    noise = rng.uniform(1.5, 5)
    bias = rng.normal(0, 1, people)
    states = np.zeros((2, people))
    responses = []
    for size, clamped in zip(perturbation, is_clamp, strict=True):
        responses.append(states.sum(axis=0) + bias + rng.normal(0, noise, people))
        error = size if clamped else size - responses[-1]
        states = retention * states + learning * error + rng.normal(0, noise / 10, states.shape)
    return pd.DataFrame(
        {
            "subject": np.arange(people).repeat(len(perturbation)),
            "rotation": np.tile(perturbation, people),
            "clamp": np.tile(is_clamp, people),
            "hand_angle": np.transpose(responses).ravel().round(2),
        }
    )


def asked(source, **options):
    """Return what a fit would stop for."""
    try:
        return sorted({question.asks for question in ml.read(source, **options).questions()})
    except ml.InputError as error:
        return [f"Reading stops: {str(error).partition(': ')[2][:35]}..."]


def synthetic(studies, seed):
    rng = np.random.default_rng(seed)
    for learners, rates in LEARNERS.items():
        counts = Counter()
        stopped = 0
        for number in range(studies):
            designs = list(schedules(rng).items())
            design, schedule = designs[number % len(designs)]
            questions = asked(study(rng, *schedule, rates))
            stopped += bool(questions)
            counts.update((question, design) for question in questions)
        show(f"Synthetic studies of {learners} learners that stop", f"{stopped} of {studies}")
        for (question, design), count in sorted(counts.items()):
            show(f"  {question} ({design})", count)


def planted(studies, seed):
    """Count the stops for usual learners who saw every trial, with their responses misrecorded."""
    rng = np.random.default_rng(seed)
    designs = ("step", "ramp", "random")
    stopped = Counter()
    for number in range(studies):
        design = designs[number % len(designs)]
        table = study(rng, *schedules(rng)[design], LEARNERS["usual"])
        for fault, formula in PLANTED.items():
            stopped[fault, design] += bool(asked(table.eval(f"hand_angle = {formula}")))
    for (fault, design), count in sorted(stopped.items()):
        show(f"Studies that stop for {fault} ({design})", f"{count} of {studies // len(designs)}")


def share_of_time(file):
    """Show the questions' share of reading, from a profile, and reading's share of a fit."""
    with cProfile.Profile() as profile:
        data = ml.read(file)
    calls = pstats.Stats(profile).get_stats_profile().func_profiles
    questions = calls["column_questions"].cumtime + calls["reading_questions"].cumtime
    seconds = questions / calls["read_trials"].cumtime * core_seconds(lambda: ml.read(file))
    fit = core_seconds(lambda: ml.fit(data, workers=1), repeats=1)
    show(
        "The questions about ruttle2021", f"{1e3 * seconds:.0f} ms", f"{seconds / fit:.1%} of a fit"
    )


if __name__ == "__main__":
    given = [int(argument) for argument in sys.argv[1:]]
    studies, seed = *given, *(210, 0)[len(given) :]
    synthetic(studies, seed)
    planted(studies, seed)
    for name, options in REAL.items():
        show(name, "", " ".join(asked(DATA / name, **options)) or "no question")
    share_of_time(DATA / "ruttle2021/active_reaches.csv")
