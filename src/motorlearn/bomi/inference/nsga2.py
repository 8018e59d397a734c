"""The fit of Kamboj et al. (2024): NSGA-II on the distances of one noisy run to RE and SoT."""

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.config import Config
from pymoo.core.problem import Problem
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM

from motorlearn.bomi.inference.simulator import Found, Simulator
from motorlearn.bomi.model import Played
from motorlearn.core.arrays import Floats
from motorlearn.core.result import TAILS
from motorlearn.core.seeds import child_seed

_SEARCHES, _POPULATION = 10, 100
RUNS_A_GENERATION = _SEARCHES * _POPULATION
_PENALTY = 1e9

Config.warnings["not_compiled"] = False


def nsga2(simulator: Simulator, generations: int) -> Found:
    """Return the paper's choice among ten searches. Their winners' spread is the interval."""
    observed = simulator.observed

    def objectives(played: Played) -> Floats:
        distances = []
        for name in ("reaching_error", "straightness"):
            seen, simulated = getattr(observed, name), getattr(played, name)
            known = np.isfinite(seen)
            misses = np.zeros((1, len(played.diverged)))
            if simulated is not None:
                misses = simulated[known] - seen[known, None]
            distances.append(np.where(played.diverged, _PENALTY, np.linalg.norm(misses, axis=0)))
        return np.column_stack(distances)

    problem = Problem(n_var=simulator.dimensions, n_obj=2, xl=0.0, xu=1.0)
    searches = [
        NSGA2(
            _POPULATION, crossover=SBX(prob=0.7), mutation=PM(prob=0.2), eliminate_duplicates=False
        ).setup(
            problem, termination=("n_gen", generations), seed=child_seed(simulator.seed, "nsga2", n)
        )
        for n in range(_SEARCHES)
    ]
    for _ in range(generations):  # The searches advance together, to fill the lanes and cores.
        broods = [search.ask() for search in searches]
        scores = simulator.once(np.vstack([brood.get("X") for brood in broods]), objectives)
        for search, brood, own in zip(searches, broods, np.split(scores, _SEARCHES), strict=True):
            search.tell(infills=brood.set("F", own))

    winners = [min(search.pop, key=lambda individual: individual.F[0]) for search in searches]
    points, scores = np.array([w.X for w in winners]), np.array([w.F for w in winners])
    if scores.min() >= _PENALTY:
        raise simulator.hopeless()
    straight = scores[:, 1] <= scores[:, 1].mean() * (1 + 1e-12)
    estimate = points[np.where(straight, scores[:, 0], np.inf).argmin()]
    return Found(estimate, np.quantile(points, TAILS, axis=0), points, is_range=True)
