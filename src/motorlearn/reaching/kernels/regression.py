"""The least squares of Algorithm 1, Psi M = Phi, in square-root form.

Nothing here knows the arm or the field. A trace holds states and realised inputs, and no more.
Every table has the same columns: padding, 36 of Psi, then 22 of Phi, which fill two `Lanes`.
"""

import numpy as np

from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined, kernel
from motorlearn.core.lanes import WIDTH, full, load, store

STATES, SIGNALS = 6, 8
UNKNOWNS, TARGETS = 36, 22
COLUMNS = 2 * WIDTH
PHI = COLUMNS - TARGETS
PSI = PHI - UNKNOWNS
MAX_CONDITION = 1e8

_ROWS_IN_CACHE = 128


@kernel
def new_table(rows: int) -> Floats:
    """Return zeros whose rows start on cache lines, so that no vector load straddles two."""
    spare = np.zeros(rows * COLUMNS + 8)
    first = (8 - np.int64(spare.ctypes.data) // 8 % 8) % 8
    return spare[first : first + rows * COLUMNS].reshape(rows, COLUMNS)


@kernel
def features(trace: Floats, h: float, interval: int, cost: Floats, table: Floats) -> int:
    """Fill a row of `table` for each whole interval of the trace, and return how many.

    With z = (x, w), and q listing a vector's products (those off the diagonal doubled):
    psi = sum h q(z), and phi = (sum q(x + dx) - q(x) - q(dx), sum h z' diag(cost) z).
    """
    count = (len(trace) - 1) // interval
    z = np.zeros((interval + 1, SIGNALS, WIDTH))  # One lane for each interval.
    sums = np.empty((COLUMNS, WIDTH))
    step = SIGNALS * WIDTH
    for first in range(0, count, WIDTH):
        lanes = min(WIDTH, count - first)
        for lane in range(lanes):
            part = trace[(first + lane) * interval :]
            for n in range(interval + 1):
                for i in range(SIGNALS):
                    z[n, i, lane] = part[n, i]
        psi, phi, spent = PSI, PHI, full(z, 0.0)
        for i in range(SIGNALS):
            for j in range(i, SIGNALS):
                twice, zi, zj = 1.0 if i == j else 2.0, i * WIDTH, j * WIDTH
                total = full(z, 0.0)
                for n in range(interval):
                    total += load(z, zi + n * step) * load(z, zj + n * step)
                store(sums, psi * WIDTH, total * (twice * h))
                psi += 1
                if i == j:
                    spent += total * (h * cost[i])
                if j < STATES:
                    # The Ito-corrected difference is x_i dx_j + x_j dx_i, which cancels less.
                    total, xi, xj = full(z, 0.0), load(z, zi), load(z, zj)
                    for n in range(1, interval + 1):
                        next_i, next_j = load(z, zi + n * step), load(z, zj + n * step)
                        total += xi * (next_j - xj) + xj * (next_i - xi)
                        xi, xj = next_i, next_j
                    store(sums, phi * WIDTH, total * twice)
                    phi += 1
        store(sums, phi * WIDTH, spent)
        for lane in range(lanes):
            row = table[first + lane]
            for column in range(PSI, COLUMNS):
                row[column] = sums[column, lane]
    return count


@kernel
def absorb(factor: Floats, rows: Floats) -> None:
    """Update the triangular factor of the rows so far with more rows, which are overwritten."""
    for first in range(0, len(rows), _ROWS_IN_CACHE):
        _reflect(factor, rows[first : first + _ROWS_IN_CACHE])


@inlined
def _reflect(r: Floats, a: Floats) -> None:
    """Zero Psi's columns in `a` by Householder reflections of [r; a].

    One pass over the rows applies a reflection and gathers the products that the next one needs.
    """
    left = right = full(a, 0.0)
    square = 0.0
    for i in range(len(a)):
        left += a[i, PSI] * load(a, i * COLUMNS)
        right += a[i, PSI] * load(a, i * COLUMNS + WIDTH)
        square += a[i, PSI] * a[i, PSI]
    for k in range(UNKNOWNS):
        column, at = PSI + k, k * COLUMNS
        alpha = r[k, column]
        beta = -np.copysign(np.sqrt(alpha * alpha + square), alpha)
        head, scale = alpha - beta, 1 / (beta * (beta - alpha)) if beta else 0.0
        w_left = (head * load(r, at) + left) * scale
        w_right = (head * load(r, at + WIDTH) + right) * scale
        store(r, at, load(r, at) - head * w_left)
        store(r, at + WIDTH, load(r, at + WIDTH) - head * w_right)
        left = right = full(a, 0.0)
        square = 0.0
        for i in range(len(a)):
            v, at = a[i, column], i * COLUMNS
            new_right = load(a, at + WIDTH) - v * w_right
            store(a, at + WIDTH, new_right)
            if column + 1 < WIDTH:  # Later, the left half is all zeros.
                new_left = load(a, at) - v * w_left
                store(a, at, new_left)
                left += a[i, column + 1] * new_left
            right += a[i, column + 1] * new_right
            square += a[i, column + 1] * a[i, column + 1]


@kernel
def solve(factor: Floats, solution: Floats) -> float:
    """Back-substitute for M, in Phi's columns of `solution`, and return Psi's condition number.

    That is the Frobenius one, with Psi's columns scaled to unit norm. It comes from the factor's
    inverse, which is found alongside M, and is not finite if a column is zero.
    """
    total = 0.0
    for k in range(UNKNOWNS - 1, -1, -1):
        at = k * COLUMNS
        for column in range(PHI, COLUMNS):
            solution[k, column] = factor[k, column]
        for column in range(PHI):
            solution[k, column] = column == PSI + k
        left, right = load(solution, at), load(solution, at + WIDTH)
        for j in range(k + 1, UNKNOWNS):
            left -= factor[k, PSI + j] * load(solution, j * COLUMNS)
            right -= factor[k, PSI + j] * load(solution, j * COLUMNS + WIDTH)
        store(solution, at, left * (1 / factor[k, PSI + k]))
        store(solution, at + WIDTH, right * (1 / factor[k, PSI + k]))
        column_square = inverse_square = 0.0
        for j in range(k + 1):
            column_square += factor[j, PSI + k] ** 2
        for j in range(k, UNKNOWNS):
            inverse_square += solution[k, PSI + j] ** 2
        total += column_square * inverse_square
    return float(np.sqrt(UNKNOWNS * total))
