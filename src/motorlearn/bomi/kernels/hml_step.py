"""The HML model's Euler-Maruyama step, in the joint basis that makes it cheapest.

With Phi = U S V', take the rows of V' as the first h directions of joint space, then the (at most
two) further directions that C needs, then the rest. Noise is alike in all directions, so nothing
changes in distribution, and no matrix product is left:

- Chat = What Phi is zero outside the first h directions, and only these matter for dq.
- The learning rule becomes dChat/dt = gamma (C - Chat) dq (S^2 dq)', over those h.
- The remaining, spare directions never touch the cursor. Only effort and joint output need them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from motorlearn.bomi.kernels.noise import Noise, draw
from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined
from motorlearn.core.lanes import Lanes, Rows, full, spectral_norm


class Body(NamedTuple):
    """An interface in that basis."""

    c: Floats
    """C: 2 x the directions that touch the cursor."""
    s2: Floats
    """The squared singular values of Phi."""
    outside: Floats
    """The entries (xx, xy, yy) of E E', for the part E of C outside the synergies."""


class Rates(NamedTuple):
    """The parameters as factors of one step, for each lane."""

    dt: Lanes
    learning: Lanes  # dt gamma
    correction: Lanes  # dt eta
    u_kept: Lanes  # 1 - dt eta mu
    dq_kept: Lanes  # 1 - dt a
    k_p: Lanes
    u_noise: Lanes  # sqrt(dt) sigma_u
    dq_noise: Lanes  # sqrt(dt) sigma_q


def reduce(cursor_map: Floats, phi: Floats, precision: type) -> tuple[Body, Floats]:
    """Return the body and the basis, whose rows are orthonormal directions of joint space."""
    h = len(phi)
    _, singular, directions = np.linalg.svd(phi)
    others = directions[h:]
    if len(others):
        others = np.linalg.svd(cursor_map @ others.T)[2] @ others
    basis = np.vstack([directions[:h], others])
    # LAPACK's signs differ between builds, and would turn one seed into different runs.
    basis *= np.sign(basis[np.arange(len(basis)), np.abs(basis).argmax(axis=1)])[:, None]
    c = (cursor_map @ basis.T)[:, : h + 2]
    outside = (c[:, h:] @ c[:, h:].T).ravel()[[0, 1, 3]]
    parts: Iterator[Floats] = (
        np.ascontiguousarray(part, precision) for part in (c, singular**2, outside)
    )
    return Body(*parts), basis


@inlined
def step(
    body: Body,
    rates: Rates,
    error_x: Lanes,
    error_y: Lanes,
    u: Rows,
    dq: Rows,
    chat: Rows,
    next_chat: Rows,
    noise: Noise,
    state: int,
) -> tuple[Lanes, Lanes, int]:
    """Advance u and dq in place and Chat into `next_chat`; return the cursor's move.

    Every right-hand side uses the old state. `error` is g - x; Chat's rows are interleaved.
    """
    c, h = body.c, len(body.s2)
    v_x = v_y = miss_x = miss_y = full(c, 0)
    want_x, want_y = rates.k_p * error_x, rates.k_p * error_y
    for j in range(h):
        v_x += c[0, j] * u[j]  # v = C u
        v_y += c[1, j] * u[j]
        want_x -= chat[2 * j] * u[j]  # want = k_p (g - x) - Chat u
        want_y -= chat[2 * j + 1] * u[j]
        miss_x += (c[0, j] - chat[2 * j]) * dq[j]  # miss = (C - Chat) dq
        miss_y += (c[1, j] - chat[2 * j + 1]) * dq[j]
    want_x, want_y = rates.correction * want_x, rates.correction * want_y
    miss_x, miss_y = rates.learning * miss_x, rates.learning * miss_y
    for j in range(h):
        z_u, state = draw(noise, state)
        z_q, state = draw(noise, state)
        u_j, dq_j, chat_x, chat_y = u[j], dq[j], chat[2 * j], chat[2 * j + 1]
        u[j] = rates.u_kept * u_j + rates.u_noise * z_u + chat_x * want_x + chat_y * want_y
        dq[j] = rates.dq_kept * dq_j + rates.dq_noise * z_q + rates.dt * u_j
        felt = body.s2[j] * dq_j
        next_chat[2 * j] = chat_x + miss_x * felt
        next_chat[2 * j + 1] = chat_y + miss_y * felt
    for j in range(h, c.shape[1]):
        v_x += c[0, j] * u[j]
        v_y += c[1, j] * u[j]
        state = wander(rates, u, j, noise, state)
    return rates.dt * v_x, rates.dt * v_y, state


@inlined
def wander(rates: Rates, u: Rows, j: int, noise: Noise, state: int) -> int:
    """Advance a direction of u that the learner does not steer."""
    z_u, state = draw(noise, state)
    u[j] = rates.u_kept * u[j] + rates.u_noise * z_u
    return state


@inlined
def map_error(body: Body, chat: Rows) -> Lanes:
    """Return |C - Chat|, the spectral norm."""
    c, outside = body.c, body.outside
    xx, xy, yy = full(c, outside[0]), full(c, outside[1]), full(c, outside[2])
    for j in range(len(body.s2)):
        x, y = c[0, j] - chat[2 * j], c[1, j] - chat[2 * j + 1]
        xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
    return spectral_norm(xx, xy, yy)


@inlined
def weight_error(body: Body, chat: Rows) -> Lanes:
    """Return |W - What|, which is |(C - Chat) / S| over the synergies' directions."""
    xx = xy = yy = full(body.c, 0)
    for j in range(len(body.s2)):
        x, y = body.c[0, j] - chat[2 * j], body.c[1, j] - chat[2 * j + 1]
        scale = np.reciprocal(body.s2[j])
        xx, xy, yy = xx + scale * x * x, xy + scale * x * y, yy + scale * y * y
    return spectral_norm(xx, xy, yy)


@inlined
def driving_part(body: Body, u: Rows, chat: Rows) -> Lanes:
    """Return the squared length of u's projection on the row space of Chat."""
    xx = xy = along = full(body.c, 0)
    for j in range(len(body.s2)):
        x = chat[2 * j]
        xx, xy, along = xx + x * x, xy + x * chat[2 * j + 1], along + x * u[j]
    rest = across = full(body.c, 0)
    tiny = 1e-30  # A row of Chat can be zero.
    overlap = xy / (xx + tiny)
    for j in range(len(body.s2)):  # Gram-Schmidt: inverting Chat Chat' would lose half the digits.
        y = chat[2 * j + 1] - overlap * chat[2 * j]
        rest, across = rest + y * y, across + y * u[j]
    return along * along / (xx + tiny) + across * across / (rest + 1e-12 * xx + tiny)
