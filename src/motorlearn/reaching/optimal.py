"""The model-based answers that the learner should reach: Riccati gains and value iteration.

Equation numbers are those of Bian, Wolpert and Jiang (2020).
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_continuous_are

from motorlearn.core.arrays import Floats
from motorlearn.core.errors import InputError
from motorlearn.reaching.kernels.learner import MAX_GAIN


class Controller(NamedTuple):
    """A linear feedback controller.

    Attributes:
        value: The 6 x 6 matrix P, for which x'Px is the cost to go from the state x.
        gain: The 2 x 6 matrix K of the command u = -K x.
    """

    value: Floats
    gain: Floats


class Problem(NamedTuple):
    """The control problem of one arm in one field (equations 2.5 and 4.2).

    For dx/dt = A x + B (u + Delta), the command u minimises the integral of
    x'Qx + u'Ru - gamma^2 |Delta|^2, and the disturbance Delta maximises it. As in the paper, the
    motor noise plays no part.

    Attributes:
        a: A, the dynamics of the arm with the field.
        b: B, how the input enters them.
        q: Q, the cost of the state.
        r: R, the cost of effort.
        robustness: gamma^-2. With 0 there is no disturbance, and this is the ordinary
            linear-quadratic regulator.
    """

    a: Floats
    b: Floats
    q: Floats
    r: Floats
    robustness: float = 0.0

    def solve(self) -> Controller:
        """Return the optimal controller, from the Riccati equation (2.6).

        That is A'P + PA - PB (R^-1 - gamma^-2 I) B'P + Q = 0, and then K = R^-1 B'P.
        """
        try:
            net_effort_cost = np.linalg.inv(self._net_authority())
            value = solve_continuous_are(self.a, self.b, self.q, net_effort_cost)
        except (np.linalg.LinAlgError, ValueError):
            value = np.full_like(self.q, np.nan)
        controller = self._controller(value)
        if not _is_bounded(controller.gain):
            raise InputError(
                "No usable optimal gain exists for this arm, field and cost. Weaken the field, "
                "or bring the arm's settings, the costs and robustness_gain nearer to usual values."
            )
        return controller

    def iterate(self, value: Floats, steps: Iterable[float]) -> Controller:
        """Run value iteration (2.8), which moves P along the Riccati equation's residual.

        Args:
            value: The P to start from.
            steps: The size of each step in turn, in seconds.
        """
        authority = self.b @ self._net_authority() @ self.b.T
        for count, step in enumerate(steps, 1):
            residual = self.a.T @ value + value @ self.a - value @ authority @ value + self.q
            value = value + step * (residual + residual.T) / 2  # Rounding would skew P.
            if not _is_bounded(self._controller(value).gain):
                raise InputError(f"Value iteration diverged at update {count}. Take smaller steps.")
        return self._controller(value)

    def closed_loop(self, gain: Floats) -> Floats:
        """Return A - BK, the dynamics under a gain. Its eigenvalues are the loop's poles."""
        return self.a - self.b @ gain

    def _net_authority(self) -> Floats:
        """Return R^-1 - gamma^-2 I: how cheaply the command acts, less how the disturbance does."""
        return np.linalg.inv(self.r) - self.robustness * np.eye(len(self.r))

    def _controller(self, value: Floats) -> Controller:
        return Controller(value, gain=np.linalg.solve(self.r, self.b.T @ value))


def _is_bounded(gain: Floats) -> bool:
    """Say whether a gain is within the learner's own limit. One that holds a NaN is not."""
    return bool(np.abs(gain).max() <= MAX_GAIN)
