"""One Euler-Maruyama step of the HML model, in the basis of joint space that makes it cheapest.

HML is the human motor learning model of Kamboj, Ranganathan, Tan and Srivastava (2024), "Human
motor learning dynamics in high-dimensional tasks". In this package "the authors' code" is theirs,
at github.com/nkur/HMLmodel. A person moves m joints to steer a cursor, through an unknown map.

    x, g      the cursor and its target                          screen units
    u         the joints' velocity                               joint units/s
    dq        the joint movement that has just been felt         joint units
    C         the map from u to the cursor's velocity, 2 x m     screen units/joint unit
    Phi       h fixed synergies, as independent rows: h x m
    What      the learned weights on the synergies, 2 x h
    Chat      What Phi, the person's estimate of C               as C
    W         C pinv(Phi), the best weights
    gamma     the forward model's learning rate                  1/s, for a given scaling of Phi
    eta       the inverse model's learning rate                  1/s
    mu        the weight on joint speed
    k_p       the gain from distance to wanted cursor speed      1/s
    a         how fast the sense of movement fades               1/s
    sigma_u   exploration noise                                  joint units/s^1.5
    sigma_q   perceptual noise                                   joint units/s^0.5
    dt        the time step                                      s

Each z is an independent standard normal draw, for every joint and step, and every right-hand side
uses the old state:

    cursor          x    += dt C u
    inverse model   u    += dt eta (Chat' (k_p (g - x) - Chat u) - mu u) + sqrt(dt) sigma_u z
    perception      dq   += dt (u - a dq) + sqrt(dt) sigma_q z
    forward model   What += dt gamma (W - What) (Phi dq) (Phi dq)'

The extended model replaces g by an aim that begins nearer the screen's centre c, for a time t since
the delay ended, and replaces sigma_u by a noise that grows with the distance from that aim:

    aim             g + bow exp(-t / 0.2) (c - g)
    noise           sqrt(sigma_u^2 + sigma_e^2 min(|aim - x|^2, 25))

The noise is alike in all directions, so joint space can be rotated without changing any
distribution. With Phi = U S V', we take as its directions:

1. The h *synergy* directions, the rows of V'. Chat is zero outside them, so only they are steered,
   and only they matter for dq. In them the learning rule needs no product of matrices:
   Chat += dt gamma (C - Chat) dq (S^2 dq)'.
2. At most two *outside* directions, which hold the rest of C. Noise in them moves the cursor.
3. The *spare* directions, which never move it. Only effort and joint angles need them.

Without the spare directions, a step costs about h operations however many joints there are.

Every `Lanes` value holds one number for each of 32 runs (see `core/lanes.py`), and `Rows` are lists
of them. u and dq have one row a direction. Chat has two a synergy direction j: row 2j is its effect
on the cursor's x, and row 2j + 1 on y. `Lanes` are immutable, so after a = b = zero, `a += ...`
leaves b alone.
"""

from typing import NamedTuple

import numpy as np

from motorlearn.bomi.kernels.noise import Noise, draw
from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined
from motorlearn.core.lanes import WIDTH, Lanes, Rows, full, minimum, spectral_norm, sqrt

BOW_SECONDS = 0.2
"""The time constant with which the aim returns to the target."""
_NOISIEST_ERROR = 5.0
"""Noise stops growing a screen's width from the aim. Otherwise it would feed on itself."""
_TINY = 1e-30
"""Added to a squared length before dividing by it, since a row of Chat can be zero."""
_PARALLEL = 1e-12
"""This share of p . p is added to r . r in `squared_driving_speed`, so that r fades out smoothly as
Chat's rows become parallel. It is about what rounding leaves of r . r in single precision."""


class Body(NamedTuple):
    """An interface in the rotated basis.

    Attributes:
        c: C, as (axis, direction), over the synergy and then the outside directions.
        s2: S^2, the squared singular values of Phi. There are h of them.
        outside: The entries (xx, xy, yy) of E E', where E is C over the outside directions. It is
            the part of the forward model's error that no learning can remove.
    """

    c: Floats
    s2: Floats
    outside: Floats


class Rates(NamedTuple):
    """The parameters as the factors of one step, for each lane."""

    dt: Lanes
    learning: Lanes  # dt gamma
    correction: Lanes  # dt eta
    u_kept: Lanes  # 1 - dt eta mu
    dq_kept: Lanes  # 1 - dt a
    k_p: Lanes
    u_noise: Lanes  # sqrt(dt) sigma_u
    dq_noise: Lanes  # sqrt(dt) sigma_q
    bow: Lanes
    bow_kept: Lanes  # exp(-dt / 0.2)
    error_variance: Lanes  # dt sigma_e^2


RATE_INDEX = Rates(*range(0, len(Rates._fields) * WIDTH, WIDTH))
"""The flat index at which each field's lanes start, in an array of (field, lane)."""


def rotated_basis(cursor_map: Floats, phi: Floats) -> Floats:
    """Return the synergy, outside and spare directions of joint space, as orthonormal rows."""
    h = len(phi)
    directions = np.linalg.svd(phi).Vh
    others = directions[h:]
    if len(others):  # Turn the others, so that their first two hold all that is left of C.
        others = np.linalg.svd(cursor_map @ others.T).Vh @ others
    basis = np.vstack([directions[:h], others])
    # LAPACK's signs differ between builds, and would turn one seed into different runs. Where
    # singular values repeat, as for the spare directions, builds may still differ by a rotation.
    # That can change a seed's runs, but not their distribution.
    largest_entries = basis[np.arange(len(basis)), np.abs(basis).argmax(axis=1)]
    return np.asarray(basis * np.sign(largest_entries)[:, None])


def body_in(basis: Floats, cursor_map: Floats, phi: Floats, precision: type) -> Body:
    """Return an interface's C and Phi in their `rotated_basis`."""
    h = len(phi)
    c = (cursor_map @ basis.T)[:, : h + 2]
    (xx, xy), (_, yy) = c[:, h:] @ c[:, h:].T
    return Body(
        c=np.ascontiguousarray(c, precision),
        s2=np.ascontiguousarray(np.linalg.svd(phi).S ** 2, precision),
        outside=np.array([xx, xy, yy], precision),
    )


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
    noise_state: int,
) -> tuple[Lanes, Lanes, int]:
    """Advance u and dq in place, and write the new Chat to `next_chat`. `error` is aim - x.

    Returns:
        The cursor's move in x and in y, and the next state of the noise's generator.
    """
    c = body.c
    h = len(body.s2)

    # First the three products that sum over directions, all from the old state:
    #   velocity = C u                  how the cursor moves
    #   wanted = k_p (g - x) - Chat u   the velocity that the learner believes is still missing
    #   surprise = (C - Chat) dq        the forward model's error, over the synergies only
    velocity_x = velocity_y = surprise_x = surprise_y = full(c, 0)
    wanted_x, wanted_y = rates.k_p * error_x, rates.k_p * error_y
    for j in range(h):
        velocity_x += c[0, j] * u[j]
        velocity_y += c[1, j] * u[j]
        wanted_x -= chat[2 * j] * u[j]
        wanted_y -= chat[2 * j + 1] * u[j]
        surprise_x += (c[0, j] - chat[2 * j]) * dq[j]
        surprise_y += (c[1, j] - chat[2 * j + 1]) * dq[j]
    push_x, push_y = rates.correction * wanted_x, rates.correction * wanted_y
    lesson_x, lesson_y = rates.learning * surprise_x, rates.learning * surprise_y

    # Then each synergy direction, on its own.
    for j in range(h):
        z_u, noise_state = draw(noise, noise_state)
        z_q, noise_state = draw(noise, noise_state)
        old_u = u[j]
        old_dq = dq[j]
        chat_x, chat_y = chat[2 * j], chat[2 * j + 1]
        u[j] = rates.u_kept * old_u + rates.u_noise * z_u + chat_x * push_x + chat_y * push_y
        dq[j] = rates.dq_kept * old_dq + rates.dq_noise * z_q + rates.dt * old_u
        felt = body.s2[j] * old_dq
        next_chat[2 * j] = chat_x + lesson_x * felt
        next_chat[2 * j + 1] = chat_y + lesson_y * felt

    # The outside directions move the cursor too, but the learner does not know of them.
    for j in range(h, c.shape[1]):
        velocity_x += c[0, j] * u[j]
        velocity_y += c[1, j] * u[j]
        noise_state = step_unsteered(rates, u, j, noise, noise_state)
    return rates.dt * velocity_x, rates.dt * velocity_y, noise_state


@inlined
def error_noise(u_noise: Lanes, error_variance: Lanes, error_x: Lanes, error_y: Lanes) -> Lanes:
    """Return the extended model's `u_noise`, at this distance from the aim."""
    squared_error = minimum(error_x * error_x + error_y * error_y, _NOISIEST_ERROR**2)
    return sqrt(u_noise * u_noise + error_variance * squared_error)


@inlined
def step_unsteered(rates: Rates, u: Rows, j: int, noise: Noise, noise_state: int) -> int:
    """Advance u in an outside or spare direction, where it only decays and gathers noise.

    Returns:
        The next state of the noise's generator.
    """
    z_u, noise_state = draw(noise, noise_state)
    u[j] = rates.u_kept * u[j] + rates.u_noise * z_u
    return noise_state


@inlined
def map_error(body: Body, chat: Rows) -> Lanes:
    """Return the spectral norm of C - Chat."""
    c = body.c
    xx, xy, yy = full(c, body.outside[0]), full(c, body.outside[1]), full(c, body.outside[2])
    for j in range(len(body.s2)):
        x, y = c[0, j] - chat[2 * j], c[1, j] - chat[2 * j + 1]
        xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
    return spectral_norm(xx, xy, yy)


@inlined
def weight_error(body: Body, chat: Rows) -> Lanes:
    """Return the spectral norm of W - What, which is that of (C - Chat) / S over the synergies."""
    xx = xy = yy = full(body.c, 0)
    for j in range(len(body.s2)):
        x, y = body.c[0, j] - chat[2 * j], body.c[1, j] - chat[2 * j + 1]
        scale = np.reciprocal(body.s2[j])
        xx, xy, yy = xx + scale * x * x, xy + scale * x * y, yy + scale * y * y
    return spectral_norm(xx, xy, yy)


@inlined
def squared_driving_speed(body: Body, u: Rows, chat: Rows) -> Lanes:
    """Return the squared length of the part of u that the learner expects to move the cursor.

    That is u's projection on the plane of Chat's two rows. Gram-Schmidt makes the rows orthogonal,
    as p (the row for x) and r (what is left of the row for y), so the answer is
    (p . u)^2 / (p . p) + (r . u)^2 / (r . r). Inverting Chat Chat' would lose half the digits.
    """
    p_p = p_y = p_u = full(body.c, 0)
    for j in range(len(body.s2)):
        p = chat[2 * j]
        p_p += p * p
        p_y += p * chat[2 * j + 1]
        p_u += p * u[j]
    overlap = p_y / (p_p + _TINY)
    r_r = r_u = full(body.c, 0)
    for j in range(len(body.s2)):
        r = chat[2 * j + 1] - overlap * chat[2 * j]
        r_r += r * r
        r_u += r * u[j]
    return p_u * p_u / (p_p + _TINY) + r_u * r_u / (r_r + _PARALLEL * p_p + _TINY)
