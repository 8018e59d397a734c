"""The fit of Kamboj et al. (2024), by the genetic algorithm NSGA-II (Deb et al. 2002).

It has two objectives: the distance, over trials, between one noisy run and the person in reaching
error, and the same in straightness. Each of ten searches offers the member of its last population
that is best in reaching error. Among those that are straighter than their average, the best in
reaching error is the estimate. Every constant of the search is the paper's.
"""

from functools import partial

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.config import Config
from pymoo.core.problem import Problem
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM

from motorlearn.bomi.blocks import Played
from motorlearn.bomi.inference.simulator import Estimate, Simulator
from motorlearn.bomi.metrics import Observed
from motorlearn.core.arrays import Floats
from motorlearn.core.intervals import tails
from motorlearn.core.seeds import child_seed

_SEARCHES = 10
_POPULATION = 100
RUNS_A_GENERATION = _SEARCHES * _POPULATION
_CROSSOVER_PROBABILITY = 0.7
_MUTATION_PROBABILITY = 0.2

_OBJECTIVES = ("reaching_error", "straightness")
_PENALTY = 1e9
"""Both objectives of a run that diverged."""
_ROUNDING = 1e-12
"""The mean of equal numbers can round to just below them all."""

Config.warnings["not_compiled"] = False


def nsga2(simulator: Simulator, generations: int, level: float) -> Estimate:
    """Return the paper's choice among ten searches. Their winners' spread is the interval."""
    problem = Problem(n_var=simulator.dimensions, n_obj=len(_OBJECTIVES), xl=0.0, xu=1.0)
    searches = [
        _new_search(problem, generations, child_seed(simulator.seed, "nsga2", n))
        for n in range(_SEARCHES)
    ]
    # The searches advance together, to fill the lanes and cores. In pymoo, X is a member's point
    # and F its objectives.
    for _ in range(generations):
        offspring = [search.ask() for search in searches]
        points = np.vstack([members.get("X") for members in offspring])
        distances = simulator.run_each_once(points, partial(_distances, simulator.observed))
        by_search = np.split(distances, _SEARCHES)
        for search, members, own in zip(searches, offspring, by_search, strict=True):
            search.tell(infills=members.set("F", own))

    winners = [min(search.pop, key=lambda member: member.F[0]) for search in searches]
    points = np.array([winner.X for winner in winners])
    distances = np.array([winner.F for winner in winners])
    if distances.min() >= _PENALTY:
        raise simulator.divergence_error()
    in_error, in_straightness = distances.T
    straight_enough = in_straightness <= in_straightness.mean() * (1 + _ROUNDING)
    point = points[np.where(straight_enough, in_error, np.inf).argmin()]
    return Estimate(point, np.quantile(points, tails(level), axis=0), points, is_range=True)


def _new_search(problem: Problem, generations: int, seed: int) -> NSGA2:
    search = NSGA2(
        _POPULATION,
        crossover=SBX(prob=_CROSSOVER_PROBABILITY),
        mutation=PM(prob=_MUTATION_PROBABILITY),
        eliminate_duplicates=False,
    )
    return search.setup(problem, termination=("n_gen", generations), seed=seed)


def _distances(observed: Observed, played: Played) -> Floats:
    """Return the objectives, as (lane, objective). One that the model does not give is 0."""
    distances = np.zeros((len(played.diverged), len(_OBJECTIVES)))
    for column, name in enumerate(_OBJECTIVES):
        seen = getattr(observed, name)
        simulated = getattr(played, name)
        if simulated is not None:
            known = np.isfinite(seen)
            distances[:, column] = np.linalg.norm(simulated[known] - seen[known, None], axis=0)
    distances[played.diverged] = _PENALTY
    return distances
