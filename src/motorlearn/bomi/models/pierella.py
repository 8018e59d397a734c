"""The trial-by-trial model of Pierella et al. (2019), which Kamboj et al. use as a baseline."""

from collections.abc import Callable, Sequence
from typing import ClassVar

import numpy as np
import xarray as xr

from motorlearn.bomi.interface import Interface
from motorlearn.bomi.kernels.noise import Noise, draw, noise_for
from motorlearn.bomi.model import FAR, Block, CursorModel, Played, Samples, by_lane
from motorlearn.bomi.protocol import GameProtocol, Schedule
from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import kernel
from motorlearn.core.errors import InputError
from motorlearn.core.lanes import WIDTH, full, load, rows, spectral_norm, store
from motorlearn.core.parameters import Parameter
from motorlearn.core.seeds import stream

_INITIAL_SCALE = 1e-3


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
        return lambda block: _play(interface, [schedule], block)[0]

    def measurer(
        self, protocol: GameProtocol, trajectories: bool, joints: bool
    ) -> Callable[[Block], dict[str, xr.Variable]]:
        if joints or protocol.checkpoints:
            raise InputError("pierella has no movement in a trial, so no joints or checkpoints.")

        def measure(block: Block) -> dict[str, xr.Variable]:
            played, cursor = _play(protocol.interface, block.schedules(protocol), block)
            return {
                "reaching_error": by_lane(played.reaching_error, "trial"),
                "forward_model_error": by_lane(played.forward_model_error, "trial"),
                **({"cursor": by_lane(cursor, "step", "axis")} if trajectories else {}),
                "diverged": by_lane(played.diverged),
            }

        return measure

    def samples(self, interface: Interface, schedule: Schedule, run: xr.Dataset) -> Samples:
        time = np.full(len(schedule), schedule.nominal_error_time)
        return Samples(np.ones(len(schedule), int), time, run["cursor"].to_numpy(), None)


@np.errstate(all="ignore")
def _play(
    interface: Interface, schedules: Sequence[Schedule], block: Block
) -> tuple[Played, Floats]:
    """Return a block's measures and its end points, (trial, axis, lane)."""
    group, position = divmod(block.first_run, WIDTH)
    forward = _INITIAL_SCALE * stream(block.seed, "start", group).random(
        (WIDTH, 2, interface.joints)
    )
    inverse = _INITIAL_SCALE * np.linalg.solve(forward @ forward.mT, forward)  # pinv(H)'
    runs = (position + np.arange(WIDTH) // block.repeats) % WIDTH
    maps = np.ascontiguousarray(np.moveaxis(np.hstack([forward, inverse])[runs], 0, -1))
    targets = np.stack([schedule.target for schedule in schedules], axis=-1)
    targets = np.ascontiguousarray(np.repeat(targets, WIDTH // len(schedules), axis=-1), float)
    rates = np.array([block.values[parameter.name] for parameter in Pierella.parameters])
    noise = noise_for(block.seed, block.first_run, block.repeats, np.float64)
    logged = np.empty((len(targets), 3, WIDTH))
    _learn(np.array(interface.cursor_map, order="C"), maps, targets, rates, noise, logged)
    cursor, map_error = logged[:, :2], logged[:, 2] / np.linalg.norm(interface.cursor_map, 2)
    error = np.linalg.norm(cursor - targets, axis=1)
    sound = (error < FAR * max(np.abs(targets).max(), 5)) & (map_error < FAR)
    return Played(~sound.all(axis=0), error, map_error), cursor


@kernel
def _learn(
    c: Floats, maps: Floats, targets: Floats, rates: Floats, noise: Noise, logged: Floats
) -> None:
    """Write each trial's p and |C - H|. `maps` holds the starting rows of H, then of G'."""
    m, state = c.shape[1], noise.task_state
    h_x, h_y, g_x, g_y, q = rows(c, m), rows(c, m), rows(c, m), rows(c, m), rows(c, m)
    for j in range(m):
        h_x[j], h_y[j] = load(maps, j * WIDTH), load(maps, (m + j) * WIDTH)
        g_x[j], g_y[j] = load(maps, (2 * m + j) * WIDTH), load(maps, (3 * m + j) * WIDTH)
    forward_rate, inverse_rate = load(rates, 0), load(rates, WIDTH)
    for trial in range(len(targets)):
        goal_x, goal_y = load(targets, 2 * trial * WIDTH), load(targets, (2 * trial + 1) * WIDTH)
        p_x = p_y = seen_x = seen_y = xx = xy = yy = full(c, 0)
        for j in range(m):
            z, state = draw(noise, state)
            q[j] = g_x[j] * goal_x + g_y[j] * goal_y + load(rates, 2 * WIDTH) * z
            p_x, p_y = p_x + c[0, j] * q[j], p_y + c[1, j] * q[j]
            seen_x, seen_y = seen_x + h_x[j] * q[j], seen_y + h_y[j] * q[j]
        for j in range(m):
            h_x[j] += forward_rate * (p_x - seen_x) * q[j]
            h_y[j] += forward_rate * (p_y - seen_y) * q[j]
            blame = inverse_rate * (h_x[j] * (p_x - goal_x) + h_y[j] * (p_y - goal_y))
            g_x[j], g_y[j] = g_x[j] - blame * goal_x, g_y[j] - blame * goal_y
            x, y = c[0, j] - h_x[j], c[1, j] - h_y[j]
            xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
        store(logged, 3 * trial * WIDTH, p_x)
        store(logged, (3 * trial + 1) * WIDTH, p_y)
        store(logged, (3 * trial + 2) * WIDTH, spectral_norm(xx, xy, yy))
