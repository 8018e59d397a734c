"""Populations of one-rate and two-rate learners, simulated in NumPy without motorlearn."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.adaptation_reference import CENTRE, SCHEDULE, SPREAD, parameter_values, responses

NOISES = ["motor_noise", "state_noise"]


def normal(random, shape):
    return random.standard_normal(shape)


def skewed(random, shape):
    """An exponential's long tail, towards poor learners. The median lies 0.31 SD above the mean."""
    return 1 - random.standard_exponential(shape)


def bimodal(random, shape):
    """Two equally common kinds of people, who differ in every parameter by four of their SDs."""
    kinds = random.choice([-2, 2], (shape[0], 1))
    return (kinds + random.standard_normal(shape)) / np.sqrt(5)


LOG_DENSITIES = {
    normal: lambda x: -0.5 * (x**2).sum(axis=-1),
    skewed: lambda x: np.where(x <= 1, x, -np.inf).sum(axis=-1),
    bimodal: lambda x: np.logaddexp(
        *(-0.5 * ((5**0.5 * x - k) ** 2).sum(axis=-1) for k in (-2, 2))
    ),
}
"""Those of each shape's deviations (..., parameter), but for a constant."""


@dataclass(frozen=True)
class Population:
    """People who vary about a centre, in their learning's logits and their noises' logarithms.

    Attributes:
        centre: Their mean on that scale, which is the typical person. Four values make a
            single-rate population, and six a two-rate one.
        spread: Their standard deviations.
        schedule: Each trial's rotation, with NaN for a clamp.
        shape: Draws deviations, whose mean is 0 and whose standard deviation is 1.
    """

    centre: tuple[float, ...]
    spread: tuple[float, ...]
    schedule: np.ndarray
    shape: Callable = normal

    @property
    def model(self):
        return "single-rate" if len(self.centre) == 4 else "two-rate"

    @property
    def typical(self):
        """The typical person's learning parameters."""
        return self.values(np.array([self.centre])).iloc[0].drop(["bias", *NOISES])

    def with_spread(self, learning):
        """Return the population with this standard deviation in all its learning parameters."""
        return replace(self, spread=(*[learning] * (len(self.centre) - 2), *self.spread[-2:]))

    def values(self, unbounded):
        """Turn rows of that scale into a table of parameters."""
        if self.model == "two-rate":
            return parameter_values(unbounded)
        columns = np.column_stack([expit(unbounded[:, :2]), np.exp(unbounded[:, 2:])])
        return pd.DataFrame(columns, columns=["retention", "rate", *NOISES]).assign(bias=0.0)

    def draw(self, people, random):
        """Return a long table of synthetic people, and their true parameters."""
        deviations = self.shape(random, (people, len(self.centre)))
        truth = self.values(self.centre + deviations * self.spread)
        table = {
            "participant": np.arange(people).repeat(len(self.schedule)),
            "rotation": np.tile(self.schedule, people),
            "response": responses(truth, self.schedule, random).ravel(),
        }
        return pd.DataFrame(table), truth


def single_rate(retention, rate, motor_noise, state_noise):
    return (*logit([retention, rate]), *np.log([motor_noise, state_noise]))


def two_rate(retention_slow, retention_fast, rate_slow, rate_fast, motor_noise, state_noise):
    shares = [retention_slow, retention_fast / retention_slow, rate_slow / rate_fast, rate_fast]
    return (*logit(shares), *np.log([motor_noise, state_noise]))


STEP = np.repeat([0.0, 30, 0], [30, 100, 50])
LIKE_RUTTLE = Population(tuple(CENTRE), tuple(SPREAD), SCHEDULE)
ONE_RATE = Population(single_rate(0.97, 0.15, 3, 0.6), (0.6, 0.6, 0.25, 0.3), STEP)


def in_parallel(study, seeds):
    """Return the tables that `study` makes of these seeds, as one."""
    with ProcessPoolExecutor() as pool:
        tables = pool.map(study, seeds)
        return pd.concat([t.assign(study=s) for s, t in zip(seeds, tables, strict=True)])
