"""The two-axis arm of Bian, Wolpert and Jiang (2020), as matrices and as one noisy reach.

The hand is a point mass with position p and velocity v, driven by an actuator with force a, in a
field that exerts the force f (equations 2.1 to 2.3):

    dp/dt = v        m dv/dt = a - b v + f        tau da/dt = w - a

The actuator does not receive the command u itself but the realised input w, which adds white noise
in proportion to the command. Hidden dynamics s, which the learner cannot sense, may disturb the
command too (equations 4.1 and 4.3):

    u = -K x + gamma0 s        w = u + G1 u xi1 + G2 u xi2
    T ds/dt = A0 s + D3 a xi3 + D4 a xi4
"""

from typing import NamedTuple

import numpy as np

from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import kernel

STATES = ("px", "py", "vx", "vy", "ax", "ay")
"""The entries of the state x: position from the target (m), velocity (m/s) and force (N)."""
NOISES = 4
"""How many white noises there are: two of the command, then two of the hidden dynamics."""
HIDDEN_DRIFT = np.array([[-1.0, -10.8], [10.8, -1.0]])
"""A0 of equation 4.3, a lightly damped oscillator."""
HIDDEN_NOISE = np.array([[[-0.5, 1.0], [1.0, 0.5]], [[1.0, 0.5], [-0.5, 1.0]]])
"""D3 and D4 of equation 4.3."""

# How a trial can end.
ARRIVED, ABORTED, TIMED_OUT = range(3)

# A trial is aborted this many reach lengths from the target along y. The paper has no such limit;
# this one is far enough to stop only a hand that is running away.
_REACHES_TO_FAR_WALL = 4.0


class Arm(NamedTuple):
    """A point mass behind a first-order actuator, with its noise and its hidden dynamics.

    Attributes:
        mass: m, in kg.
        viscosity: b, in N s/m.
        time_constant: The actuator's tau, in seconds.
        noise_along: c1, the size of the motor noise along each axis of the command.
        noise_across: c2, its size across that axis.
        uncertainty_gain: gamma0, how strongly the hidden dynamics disturb the command.
        uncertainty_time: T, their time constant in seconds.
    """

    mass: float
    viscosity: float
    time_constant: float
    noise_along: float
    noise_across: float
    uncertainty_gain: float
    uncertainty_time: float

    def matrices(self, force: Floats) -> tuple[Floats, Floats]:
        """Return A (6 x 6) and B (6 x 2) of dx/dt = A x + B w, with a field folded into A.

        Args:
            force: The field, as the 2 x 4 matrix that turns (px, py, vx, vy) into newtons.
        """
        one_axis = np.array(
            [
                [0, 1, 0],
                [0, -self.viscosity / self.mass, 1 / self.mass],
                [0, 0, -1 / self.time_constant],
            ]
        )
        a: Floats = np.kron(one_axis, np.eye(2))
        a[2:4, :4] += force / self.mass  # The field accelerates the hand.
        b = np.zeros((len(STATES), 2))
        b[4:] = np.eye(2) / self.time_constant  # The input drives the actuator.
        return a, b

    def noise_matrices(self) -> Floats:
        """Return G1 and G2, stacked, which make the noise proportional to the command."""
        g1 = [[self.noise_along, 0], [self.noise_across, 0]]
        g2 = [[0, -self.noise_across], [0, self.noise_along]]
        return np.array([g1, g2])


class Task(NamedTuple):
    """What all trials share: the model's time step, and three settings of `ReachingProtocol`."""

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
    """Make one reach from rest, by Euler-Maruyama steps of the equations above.

    Args:
        arm: The arm that reaches.
        task: The time step and the target.
        force: The field, as the 2 x 4 matrix that turns (px, py, vx, vy) into newtons.
        lateral_limit: The metres to either side at which the trial is aborted.
        gain: K, which is 2 x 6 and stays fixed during the trial.
        noise: Standard normal numbers, as (`NOISES`, step). Their length is the time limit.
        trace: Row n is set to the state at step n, then the input realised over that step. The
            row at which the trial ends gets no input.

    Returns:
        The number of steps, how the trial ended, and the peak lateral deviation in metres, which is
        positive to the right.
    """
    h = task.time_step
    k = gain
    b = arm.viscosity
    h_over_m = h / arm.mass
    h_over_tau = h / arm.time_constant
    # Over a step of h, white noise averages to a standard normal number divided by sqrt(h).
    c1 = arm.noise_along / np.sqrt(h)
    c2 = arm.noise_across / np.sqrt(h)
    a0 = HIDDEN_DRIFT
    d3, d4 = HIDDEN_NOISE[0], HIDDEN_NOISE[1]
    drift_scale = h / arm.uncertainty_time
    noise_scale = np.sqrt(h) / arm.uncertainty_time

    # Each step waits for the one before, so the state is kept in scalars, which stay in registers.
    px = vx = vy = ax = ay = sx = sy = 0.0
    py = -task.distance
    peak = 0.0
    step = 0
    while True:
        trace[step, 0], trace[step, 1] = px, py
        trace[step, 2], trace[step, 3] = vx, vy
        trace[step, 4], trace[step, 5] = ax, ay
        peak = px if abs(px) > abs(peak) else peak
        if abs(px) > lateral_limit or abs(py) > _REACHES_TO_FAR_WALL * task.distance:
            return step, ABORTED, peak
        in_target = px * px + py * py < task.target_radius**2
        if step == noise.shape[1] or (in_target and task.stop_at_target):
            return step, ARRIVED if in_target else TIMED_OUT, peak

        # u = -K x + gamma0 s
        ux = -k[0, 0] * px - k[0, 1] * py - k[0, 2] * vx - k[0, 3] * vy
        uy = -k[1, 0] * px - k[1, 1] * py - k[1, 2] * vx - k[1, 3] * vy
        ux = ux - k[0, 4] * ax - k[0, 5] * ay
        uy = uy - k[1, 4] * ax - k[1, 5] * ay
        if arm.uncertainty_gain:
            ux += arm.uncertainty_gain * sx
            uy += arm.uncertainty_gain * sy
            # T ds = h A0 s + sqrt(h) (D3 a n3 + D4 a n4)
            n3 = noise_scale * noise[2, step]
            n4 = noise_scale * noise[3, step]
            dsx = n3 * (d3[0, 0] * ax + d3[0, 1] * ay) + n4 * (d4[0, 0] * ax + d4[0, 1] * ay)
            dsy = n3 * (d3[1, 0] * ax + d3[1, 1] * ay) + n4 * (d4[1, 0] * ax + d4[1, 1] * ay)
            dsx += drift_scale * (a0[0, 0] * sx + a0[0, 1] * sy)
            dsy += drift_scale * (a0[1, 0] * sx + a0[1, 1] * sy)
            sx += dsx
            sy += dsy

        # w = u + (G1 u n1 + G2 u n2) / sqrt(h)
        n1, n2 = noise[0, step], noise[1, step]
        wx = (1 + c1 * n1) * ux - c2 * n2 * uy
        wy = (1 + c1 * n2) * uy + c2 * n1 * ux
        trace[step, 6], trace[step, 7] = wx, wy

        # In this order, each line reads only values from the start of the step.
        fx = force[0, 0] * px + force[0, 1] * py + force[0, 2] * vx + force[0, 3] * vy
        fy = force[1, 0] * px + force[1, 1] * py + force[1, 2] * vx + force[1, 3] * vy
        px += h * vx
        py += h * vy
        vx += h_over_m * (ax - b * vx + fx)
        vy += h_over_m * (ay - b * vy + fy)
        ax += h_over_tau * (wx - ax)
        ay += h_over_tau * (wy - ay)
        step += 1


@kernel
def adaptation_index(trace: Floats, channel_force: Floats, probed_force: Floats) -> float:
    """Return how much of a field the hand expected in a channel trial: 0 for none, 1 for all.

    The index is sum(F f) / sum(f f), the slope through the origin of the wall's lateral force F on
    the lateral force f that the field would exert on the same movement. At 1 the wall pushes the
    hand as the field would, so the hand pushes back just enough.

    Args:
        trace: The trial, as `reach` gives it.
        channel_force: The channel's walls, as a 2 x 4 field.
        probed_force: The field that is being probed, likewise.
    """
    products = squares = 0.0
    for step in range(len(trace)):
        wall = field = 0.0
        for i in range(4):  # Position and velocity.
            wall += channel_force[0, i] * trace[step, i]
            field += probed_force[0, i] * trace[step, i]
        products += wall * field
        squares += field * field
    return products / squares if squares else 0.0
