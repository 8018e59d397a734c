"""The trial-by-trial model of Pierella et al. (2019), which Kamboj et al. use as a baseline."""

from collections.abc import Callable, Sequence
from typing import ClassVar

import numpy as np

from motorlearn.bomi.blocks import chosen_targets
from motorlearn.bomi.criterion import TestReaches
from motorlearn.bomi.derived.batch import divergence_radius, per_lane
from motorlearn.bomi.derived.end_points import EndPoints, check_request
from motorlearn.bomi.interface import Interface
from motorlearn.bomi.kernels.noise import Noise, draw, noise_for
from motorlearn.bomi.model import Block, CursorModel, Measures, Played
from motorlearn.bomi.order import WorstFirst, choose_next
from motorlearn.bomi.protocol import GameProtocol
from motorlearn.bomi.schedule import Schedule
from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined, kernel
from motorlearn.core.lanes import WIDTH, full, lane, load, rows, spectral_norm, sqrt, store
from motorlearn.core.parameters import Parameter
from motorlearn.core.seeds import stream

_INITIAL_SCALE = 1e-3
"""H starts at this times uniform numbers, and G at this times the pseudo-inverse of H."""
_UNTESTED = np.empty((0, 2, 2, WIDTH))
_choose_next = inlined(choose_next)


class Pierella(CursorModel):
    """A learner who updates a forward map H and an inverse map G once a trial.

    With target g and standard normal z:

        posture   q = G g + exploration z
        cursor    p = C q
        forward   H += forward_rate (p - H q) q'
        inverse   G -= inverse_rate H' (p - g) g'

    It gives each trial's end point, and nothing of the movement there.
    """

    name: ClassVar[str] = "pierella"
    citation: ClassVar[str] = (
        "Pierella C, Casadio M, Mussa-Ivaldi FA, Solla SA (2019). The dynamics of motor learning "
        "through the formation of internal models. PLoS Computational Biology 15(12):e1007118."
    )
    parameters: ClassVar[tuple[Parameter, ...]] = (
        Parameter("forward_rate", 0.025, (1e-4, 1), "log", "", "Learning rate of the forward map"),
        Parameter("inverse_rate", 0.00844, (1e-5, 0.1), "log", "", "That of the inverse map"),
        Parameter("exploration", 0.1, (1e-3, 2), "log", "joint units", "Noise on each joint"),
    )
    has_paths: ClassVar[bool] = False

    def player(
        self, interface: Interface, schedule: Schedule, times: Floats
    ) -> Callable[[Block], Played]:
        """Return the function that replays a recording's trials with the compiled kernel."""
        return lambda block: (
            _end_points(interface, [schedule], block, WorstFirst.unused(), _UNTESTED).played
        )

    def measurer(
        self, protocol: GameProtocol, trajectories: bool, joints: bool
    ) -> Callable[[Block], Measures]:
        """Return the function that plays a protocol with the compiled kernel."""
        check_request(self.name, protocol, joints)
        # Its reaches all leave from the origin, and with the right G they have no error.
        reaches = TestReaches(protocol.points)
        tested_trials = 0 if protocol.recorded else protocol.sessions * protocol.trials

        @np.errstate(all="ignore")  # A run that diverges overflows, and is marked.
        def measure(block: Block) -> Measures:
            order = protocol.worst_first(WIDTH) or WorstFirst.unused()
            remaining = np.empty((tested_trials, 2, 2, WIDTH))
            ends = _end_points(
                protocol.interface, block.schedules(protocol), block, order, remaining
            )
            measures = ends.measures(trajectories) | chosen_targets(order)
            if tested_trials:
                measures |= reaches.measures(remaining, 0.0, ends.played.diverged, timed=True)
            return measures

        return measure


def _end_points(
    interface: Interface,
    schedules: Sequence[Schedule],
    block: Block,
    order: WorstFirst,
    remaining: Floats,
) -> EndPoints:
    """Run a block, through one schedule for all lanes or one for each run. See `_learn`."""
    forward, inverse = _initial_maps(block, interface.joints)
    targets = np.ascontiguousarray(per_lane(schedules, "target"), float)
    cursor = np.empty_like(targets)
    map_error = np.empty((len(targets), WIDTH))
    _learn(
        np.array(interface.cursor_map, order="C"),
        forward,
        inverse,
        targets,
        np.array([block.values[parameter.name] for parameter in Pierella.parameters]),
        noise_for(block.seed, block.first_run, block.repeats, np.float64),
        order,
        cursor,
        map_error,
        remaining,
    )
    forward_model_error = map_error / np.linalg.norm(interface.cursor_map, 2)
    return EndPoints(cursor, targets, divergence_radius(schedules), forward_model_error)


def _initial_maps(block: Block, joints: int) -> tuple[Floats, Floats]:
    """Return the first H and G', each as (axis, joint, lane)."""
    # They are drawn for a whole group of runs, so that a run's own do not depend on its block.
    random = stream(block.seed, "start", block.first_run // WIDTH)
    forward = _INITIAL_SCALE * random.random((WIDTH, 2, joints))
    inverse = _INITIAL_SCALE * np.linalg.solve(forward @ forward.mT, forward)  # pinv(H)'

    def by_lane(maps: Floats) -> Floats:
        return np.ascontiguousarray(np.moveaxis(maps[block.run_numbers % WIDTH], 0, -1))

    return by_lane(forward), by_lane(inverse)


@kernel
def _learn(
    c: Floats,
    forward: Floats,
    inverse: Floats,
    targets: Floats,
    parameters: Floats,
    noise: Noise,
    order: WorstFirst,
    cursor: Floats,
    map_error: Floats,
    remaining: Floats,
) -> None:
    """Apply the equations of `Pierella` to 32 runs at once, one in each lane (`core/lanes.py`).

    Args:
        c: C, as (axis, joint).
        forward: The first H, as (axis, joint, lane).
        inverse: The first G', in the same shape.
        targets: Each trial's g, as (trial, axis, lane).
        parameters: The two rates and the exploration, as (parameter, lane).
        noise: The source of z.
        order: If it has any points, it chooses each next target, which is written into `targets`.
        cursor: Filled with each trial's p, as (trial, axis, lane).
        map_error: Filled with the spectral norm of C - H after each trial, as (trial, lane).
        remaining: Unless empty, filled with I - C G after each trial, as (trial, 2, 2, lane).
    """
    joints = c.shape[1]
    forward_rate = load(parameters, 0)
    inverse_rate = load(parameters, WIDTH)
    exploration = load(parameters, 2 * WIDTH)
    noise_state = noise.task_state

    # The rows of H and the columns of G that belong to the screen's x and y, by joint.
    h_x, h_y = rows(c, joints), rows(c, joints)
    g_x, g_y = rows(c, joints), rows(c, joints)
    for j in range(joints):
        h_x[j], h_y[j] = load(forward, j * WIDTH), load(forward, (joints + j) * WIDTH)
        g_x[j], g_y[j] = load(inverse, j * WIDTH), load(inverse, (joints + j) * WIDTH)
    q = rows(c, joints)

    for trial in range(len(targets)):
        at_x, at_y = 2 * trial * WIDTH, (2 * trial + 1) * WIDTH
        target_x, target_y = load(targets, at_x), load(targets, at_y)

        # Move: q = G g + exploration z. The cursor lands on p = C q, where H q was predicted.
        p_x = p_y = predicted_x = predicted_y = full(c, 0)
        for j in range(joints):
            z, noise_state = draw(noise, noise_state)
            q[j] = g_x[j] * target_x + g_y[j] * target_y + exploration * z
            p_x, p_y = p_x + c[0, j] * q[j], p_y + c[1, j] * q[j]
            predicted_x, predicted_y = predicted_x + h_x[j] * q[j], predicted_y + h_y[j] * q[j]

        # Learn H, and then G through the new H. Meanwhile sum E E', for E = C - H.
        xx = xy = yy = full(c, 0)
        for j in range(joints):
            h_x[j] += forward_rate * (p_x - predicted_x) * q[j]
            h_y[j] += forward_rate * (p_y - predicted_y) * q[j]
            blame = inverse_rate * (h_x[j] * (p_x - target_x) + h_y[j] * (p_y - target_y))
            g_x[j], g_y[j] = g_x[j] - blame * target_x, g_y[j] - blame * target_y
            e_x, e_y = c[0, j] - h_x[j], c[1, j] - h_y[j]
            xx, xy, yy = xx + e_x * e_x, xy + e_x * e_y, yy + e_y * e_y

        store(cursor, at_x, p_x)
        store(cursor, at_y, p_y)
        store(map_error, trial * WIDTH, spectral_norm(xx, xy, yy))

        if len(remaining):
            for row in range(2):
                left_x, left_y = full(c, row == 0), full(c, row == 1)
                for j in range(joints):
                    left_x, left_y = left_x - c[row, j] * g_x[j], left_y - c[row, j] * g_y[j]
                store(remaining, (4 * trial + 2 * row) * WIDTH, left_x)
                store(remaining, (4 * trial + 2 * row + 1) * WIDTH, left_y)
        if len(order.points) and trial + 1 < len(targets):
            miss_x, miss_y = p_x - target_x, p_y - target_y
            error = sqrt(miss_x * miss_x + miss_y * miss_y)
            for n in range(WIDTH):
                point = order.points[_choose_next(order, trial, n, lane(error, n))]
                targets[trial + 1, 0, n], targets[trial + 1, 1, n] = point[0], point[1]
