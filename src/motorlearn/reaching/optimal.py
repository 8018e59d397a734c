"""The model-based answers that the learner should reach: Riccati gains and value iteration."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_continuous_are

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.reaching.kernels.learner import MAX_GAIN


class Controller(NamedTuple):
    """The cost-to-go matrix P, and the gain K of u = -K x."""

    value: Floats
    gain: Floats


class Problem(NamedTuple):
    """Minimise the integral of x'Qx + u'Ru - gamma^2 |Delta|^2 for dx/dt = A x + B (u + Delta).

    `robustness` is gamma^-2, and 0 gives the ordinary regulator.
    """

    a: Floats
    b: Floats
    q: Floats
    r: Floats
    robustness: float = 0.0

    def solve(self) -> Controller:
        """Solve A'P + PA - PB (R^-1 - gamma^-2 I) B'P + Q = 0."""
        try:
            value = solve_continuous_are(self.a, self.b, self.q, np.linalg.inv(self._authority()))
        except (np.linalg.LinAlgError, ValueError):
            value = np.full_like(self.q, np.nan)
        controller = self._controller(value)
        if not np.abs(controller.gain).max() <= MAX_GAIN:
            raise InputError(
                "No usable optimal gain exists for this arm, field and cost. Weaken the field, "
                "or bring the arm's settings, the costs and robustness_gain nearer to usual values."
            )
        return controller

    def iterate(self, value: Floats, steps: Iterable[float]) -> Controller:
        """Run value iteration (equation 2.8) from P, once for each step size."""
        reach = self.b @ self._authority() @ self.b.T
        for count, step in enumerate(steps, 1):
            change = self.a.T @ value + value @ self.a - value @ reach @ value + self.q
            value = value + step * (change + change.T) / 2
            if not np.abs(self._controller(value).gain).max() <= MAX_GAIN:
                raise InputError(f"Value iteration diverged at update {count}. Take smaller steps.")
        return self._controller(value)

    def _authority(self) -> Floats:
        return np.linalg.inv(self.r) - self.robustness * np.eye(len(self.r))

    def _controller(self, value: Floats) -> Controller:
        return Controller(value, np.linalg.solve(self.r, self.b.T @ value))
