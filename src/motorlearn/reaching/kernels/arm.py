"""The two-axis arm (equations 2.1 to 2.3 and 4.3), as matrices and as one noisy reach."""

from typing import NamedTuple

import numpy as np

from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import kernel

STATES = ("px", "py", "vx", "vy", "ax", "ay")
ARRIVED, ABORTED, TIMED_OUT = range(3)

# The hidden dynamics of section 4.3: A0, and D3 and D4.
HIDDEN_DRIFT = np.array([[-1.0, -10.8], [10.8, -1.0]])
HIDDEN_NOISE = np.array([[[-0.5, 1.0], [1.0, 0.5]], [[1.0, 0.5], [-0.5, 1.0]]])

_REACHES_TO_FAR_WALL = 4.0


class Arm(NamedTuple):
    """A point mass behind a first-order actuator, with its noise and its hidden dynamics."""

    mass: float
    viscosity: float
    time_constant: float
    noise_along: float
    noise_across: float
    uncertainty_gain: float
    uncertainty_time: float

    def matrices(self, force: Floats) -> tuple[Floats, Floats]:
        """Return A and B of dx/dt = A x + B w, with a field's 2 x 4 force folded into A."""
        m, b, tau = self.mass, self.viscosity, self.time_constant
        a: Floats = np.kron(np.array([[0, 1, 0], [0, -b / m, 1 / m], [0, 0, -1 / tau]]), np.eye(2))
        a[2:4, :4] += force / m
        return a, np.eye(6, 2, -4) / tau

    def noise_matrices(self) -> Floats:
        """Return G1 and G2, which make the noise proportional to the command."""
        c1, c2 = self.noise_along, self.noise_across
        return np.array([[[c1, 0], [c2, 0]], [[0, -c2], [0, c1]]])


class Task(NamedTuple):
    """What all trials share."""

    time_step: float
    distance: float
    target_radius: float
    stop_at_target: bool


@kernel
def reach(
    arm: Arm,
    task: Task,
    force: Floats,
    lateral_limit: float,
    gain: Floats,
    noise: Floats,
    trace: Floats,
) -> tuple[int, int, float]:
    """Make one reach by Euler-Maruyama steps, with standard normal `noise` (4, step).

    Row n of `trace` gets the state at step n and the input that was realised over that step.
    Returns the number of steps, how the trial ended, and the signed peak lateral deviation.
    """
    h, k, f = task.time_step, gain, force
    c1, c2 = arm.noise_along / np.sqrt(h), arm.noise_across / np.sqrt(h)
    per_mass, per_tau, b = h / arm.mass, h / arm.time_constant, arm.viscosity
    drift, spread = h / arm.uncertainty_time, np.sqrt(h) / arm.uncertainty_time
    a0, d3, d4 = HIDDEN_DRIFT, HIDDEN_NOISE[0], HIDDEN_NOISE[1]
    px, py, vx, vy, ax, ay = 0.0, -task.distance, 0.0, 0.0, 0.0, 0.0
    sx = sy = peak = 0.0
    n = 0
    while True:
        trace[n, 0], trace[n, 1], trace[n, 2] = px, py, vx
        trace[n, 3], trace[n, 4], trace[n, 5] = vy, ax, ay
        peak = px if abs(px) > abs(peak) else peak
        if abs(px) > lateral_limit or abs(py) > _REACHES_TO_FAR_WALL * task.distance:
            return n, ABORTED, peak
        inside = px * px + py * py < task.target_radius**2
        if n == noise.shape[1] or (inside and task.stop_at_target):
            return n, ARRIVED if inside else TIMED_OUT, peak

        # u = -K x + Delta
        ux = -k[0, 0] * px - k[0, 1] * py - k[0, 2] * vx - k[0, 3] * vy
        uy = -k[1, 0] * px - k[1, 1] * py - k[1, 2] * vx - k[1, 3] * vy
        ux, uy = ux - k[0, 4] * ax - k[0, 5] * ay, uy - k[1, 4] * ax - k[1, 5] * ay
        if arm.uncertainty_gain:
            ux, uy = ux + arm.uncertainty_gain * sx, uy + arm.uncertainty_gain * sy
            # T ds = A0 s dt + D3 a dw3 + D4 a dw4
            n3, n4 = spread * noise[2, n], spread * noise[3, n]
            dsx = n3 * (d3[0, 0] * ax + d3[0, 1] * ay) + n4 * (d4[0, 0] * ax + d4[0, 1] * ay)
            dsy = n3 * (d3[1, 0] * ax + d3[1, 1] * ay) + n4 * (d4[1, 0] * ax + d4[1, 1] * ay)
            dsx += drift * (a0[0, 0] * sx + a0[0, 1] * sy)
            dsy += drift * (a0[1, 0] * sx + a0[1, 1] * sy)
            sx, sy = sx + dsx, sy + dsy
        # w = u + (G1 u n1 + G2 u n2) / sqrt(h)
        n1, n2 = noise[0, n], noise[1, n]
        wx = (1 + c1 * n1) * ux - c2 * n2 * uy
        wy = (1 + c1 * n2) * uy + c2 * n1 * ux
        trace[n, 6], trace[n, 7] = wx, wy

        fx = f[0, 0] * px + f[0, 1] * py + f[0, 2] * vx + f[0, 3] * vy
        fy = f[1, 0] * px + f[1, 1] * py + f[1, 2] * vx + f[1, 3] * vy
        px, py = px + h * vx, py + h * vy
        vx, vy = vx + per_mass * (ax - b * vx + fx), vy + per_mass * (ay - b * vy + fy)
        ax, ay = ax + per_tau * (wx - ax), ay + per_tau * (wy - ay)
        n += 1


@kernel
def adaptation_index(trace: Floats, channel: Floats, probed: Floats) -> float:
    """Regress the channel's lateral force on the probed field's, through the origin.

    At 1 the wall pushes the hand as the field would, so the hand pushes back just enough.
    """
    product = square = 0.0
    for n in range(len(trace)):
        wall = field = 0.0
        for i in range(4):
            wall += channel[0, i] * trace[n, i]
            field += probed[0, i] * trace[n, i]
        product += wall * field
        square += field * field
    return product / square if square else 0.0
