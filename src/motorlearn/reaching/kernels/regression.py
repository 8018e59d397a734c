"""The least squares of Algorithm 1 in Bian, Wolpert and Jiang (2020), in square-root form.

The idea (section 3.1): for any cost-to-go matrix P, the change in x'Px over an interval, plus the
cost paid in it, is the integral of z'Fz. Here z = (x, w) is the state and the realised input, and

    F = [PA + A'P + Q   PB]
        [B'P            R ]

is the advantage matrix, which is all that value iteration needs of the arm and the field. One side
is linear in P and the other in F, so each interval gives a row of the regression Psi M = Phi, and
its solution gives F for every P at once: vech(F) = M [vech(P); 1]. vech lists the upper triangle
of a matrix row by row.

The paper solves this by updating the inverse of Psi'Psi, whose condition number is 1e17 or more. We
keep the triangular factor of Psi's QR decomposition instead, whose condition number is the root of
that, as a square-root information filter does (Bierman 1977).

Nothing here knows the arm or the field. A trace holds states and realised inputs, and no more.
"""

import numpy as np

from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined, kernel
from motorlearn.core.lanes import WIDTH, full, load, store

STATE_SIZE = 6
"""The length of x."""
SIGNAL_SIZE = STATE_SIZE + 2
"""The length of z = (x, w), and so the width of a trace."""
REGRESSORS = SIGNAL_SIZE * (SIGNAL_SIZE + 1) // 2
"""The columns of Psi: the 36 products of z, one for each entry of vech(F)."""
RESPONSES = STATE_SIZE * (STATE_SIZE + 1) // 2 + 1
"""The columns of Phi: the changes in the 21 products of x, and then the cost."""

# Every table has the same columns: padding, Psi's from `PSI` on, and Phi's from `PHI` on. The
# padding makes a row exactly two `Lanes`, which the code calls its left and right halves.
COLUMNS = 2 * WIDTH
PHI = COLUMNS - RESPONSES
PSI = PHI - REGRESSORS

MAX_CONDITION = 1e8
"""The rank gate: a fit is trusted only if the condition number from `solve` is below this.

It is a judgement: rounding may then cost half of the 16 digits. An ordinary trial gives 1e3 to
1e5. A lower limit would reject more short trials, and a higher one would let rounding into the fit.
"""

# Rows are absorbed this many at a time, so that they stay in the cache over all 36 reflections.
_ROWS_IN_CACHE = 128
_BYTES_A_NUMBER = 8
_NUMBERS_A_CACHE_LINE = 8


@kernel
def new_table(rows: int) -> Floats:
    """Return zeros whose rows start on cache lines, so that no vector load straddles two."""
    memory = np.zeros(rows * COLUMNS + _NUMBERS_A_CACHE_LINE)
    address = np.int64(memory.ctypes.data) // _BYTES_A_NUMBER
    first = -address % _NUMBERS_A_CACHE_LINE
    return memory[first : first + rows * COLUMNS].reshape(rows, COLUMNS)


@kernel
def fill_rows(
    trace: Floats, time_step: float, interval_steps: int, cost: Floats, table: Floats
) -> int:
    """Turn each whole interval of a trial into a row of the regression.

    With q listing a vector's products, those off the diagonal doubled, and with sums over the
    interval's steps of length h:

        psi = sum h q(z)
        phi = (sum q(x + dx) - q(x) - q(dx), sum h z' diag(cost) z)

    Taking away q(dx) is Ito's correction. The paper prints the cost on the command u, but that
    makes F's last block singular, so here it is on the realised input w.

    Args:
        trace: z at each step of the trial, as (step, `SIGNAL_SIZE`).
        time_step: h, in seconds.
        interval_steps: How many steps make an interval. Any that are left over are dropped.
        cost: The diagonal of Q, and then that of R.
        table: From `new_table`. Its first rows are overwritten.

    Returns:
        How many rows were filled.
    """
    intervals = (len(trace) - 1) // interval_steps
    # `WIDTH` intervals are summed at once, one in each lane.
    z = np.zeros((interval_steps + 1, SIGNAL_SIZE, WIDTH))
    sums = np.empty((COLUMNS, WIDTH))
    for first in range(0, intervals, WIDTH):
        lanes = min(WIDTH, intervals - first)
        for lane in range(lanes):
            interval = trace[(first + lane) * interval_steps :]
            for step in range(interval_steps + 1):
                for i in range(SIGNAL_SIZE):
                    z[step, i, lane] = interval[step, i]
        _sum_intervals(z, time_step, cost, sums)
        for lane in range(lanes):
            row = table[first + lane]
            for column in range(PSI, COLUMNS):
                row[column] = sums[column, lane]
    return intervals


@inlined
def _sum_intervals(z: Floats, h: float, cost: Floats, sums: Floats) -> None:
    """Set `sums` (column, lane) to psi and phi of each lane of `z` (step, signal, lane)."""
    steps = len(z) - 1
    stride = SIGNAL_SIZE * WIDTH  # From one step to the next, in the flat indices that lanes use.
    psi_column = PSI
    phi_column = PHI
    paid = full(z, 0.0)
    for i in range(SIGNAL_SIZE):
        for j in range(i, SIGNAL_SIZE):
            doubling = 1.0 if i == j else 2.0
            at_i, at_j = i * WIDTH, j * WIDTH

            product = full(z, 0.0)
            for step in range(steps):
                product += load(z, at_i + step * stride) * load(z, at_j + step * stride)
            store(sums, psi_column * WIDTH, product * (doubling * h))
            psi_column += 1
            if i == j:
                paid += product * (h * cost[i])

            if j < STATE_SIZE:
                # The corrected change equals x_i dx_j + x_j dx_i, which loses fewer digits.
                change = full(z, 0.0)
                x_i, x_j = load(z, at_i), load(z, at_j)
                for step in range(1, steps + 1):
                    next_i = load(z, at_i + step * stride)
                    next_j = load(z, at_j + step * stride)
                    change += x_i * (next_j - x_j) + x_j * (next_i - x_i)
                    x_i, x_j = next_i, next_j
                store(sums, phi_column * WIDTH, change * doubling)
                phi_column += 1
    store(sums, phi_column * WIDTH, paid)


@kernel
def absorb(factor: Floats, rows: Floats) -> None:
    """Add rows to the regression, by updating the factor that stands for all earlier rows.

    Args:
        factor: A table of `REGRESSORS` rows, [U C] with U upper triangular, such that U M = C has
            the same solution as the rows so far. With none so far, it is zero.
        rows: The new rows, which are overwritten.
    """
    for first in range(0, len(rows), _ROWS_IN_CACHE):
        _reflect(factor, rows[first : first + _ROWS_IN_CACHE])


@inlined
def _reflect(factor: Floats, rows: Floats) -> None:
    """Make the stack [factor; rows] triangular again, by one Householder reflection a column.

    A reflection keeps lengths, and so leaves the least-squares solution as it is (Golub and Van
    Loan, Matrix Computations, chapter 5). Number k touches only Y, which is row k of the factor on
    top of the new rows. It turns Y's column k, (alpha, a), into (beta, 0):

        beta = -sign(alpha) sqrt(alpha^2 + a'a)        v = (alpha - beta, a)
        Y -= v w'                                      w' = v'Y / (beta (beta - alpha))

    The sign keeps alpha - beta from cancelling. One pass over the rows applies a reflection, and
    also gathers what the next one needs: a'a in `square`, and a' rows in `left` and `right`.
    """
    left = right = full(rows, 0.0)
    square = 0.0
    for i in range(len(rows)):
        left += rows[i, PSI] * load(rows, i * COLUMNS)
        right += rows[i, PSI] * load(rows, i * COLUMNS + WIDTH)
        square += rows[i, PSI] * rows[i, PSI]

    for k in range(REGRESSORS):
        column = PSI + k
        alpha = factor[k, column]
        beta = -np.copysign(np.sqrt(alpha * alpha + square), alpha)
        v_first = alpha - beta
        scale = 1 / (beta * (beta - alpha)) if beta else 0.0  # A zero column is left as it is.

        start = k * COLUMNS
        w_left = (v_first * load(factor, start) + left) * scale
        w_right = (v_first * load(factor, start + WIDTH) + right) * scale
        store(factor, start, load(factor, start) - v_first * w_left)
        store(factor, start + WIDTH, load(factor, start + WIDTH) - v_first * w_right)

        left = right = full(rows, 0.0)
        square = 0.0
        following = column + 1
        for i in range(len(rows)):
            start = i * COLUMNS
            v_i = rows[i, column]
            new_right = load(rows, start + WIDTH) - v_i * w_right
            store(rows, start + WIDTH, new_right)
            if following < WIDTH:  # Later, the left half is all zeros.
                new_left = load(rows, start) - v_i * w_left
                store(rows, start, new_left)
                left += rows[i, following] * new_left
            right += rows[i, following] * new_right
            square += rows[i, following] * rows[i, following]


@kernel
def solve(factor: Floats, solution: Floats) -> float:
    """Back-substitute for M, and return the condition number that the rank gate judges.

    Psi's columns differ in size by many orders, which does no harm, so the condition number is
    that with each scaled to unit length. Column k of U is as long as Psi's, d_k, and so in the
    Frobenius norm

        condition^2 = 36 sum_k d_k^2 |row k of U^-1|^2

    Solving U X = [I C] gives U^-1 alongside M, since the lanes have room for both.

    Args:
        factor: [U C], from `absorb`.
        solution: A table of the same shape. Psi's columns are set to U^-1, and Phi's to M.

    Returns:
        The condition number. It is not finite if a column of Psi is zero.
    """
    total = 0.0
    for k in range(REGRESSORS - 1, -1, -1):
        for column in range(PHI, COLUMNS):
            solution[k, column] = factor[k, column]
        for column in range(PHI):
            solution[k, column] = 1.0 if column == PSI + k else 0.0

        start = k * COLUMNS
        left = load(solution, start)
        right = load(solution, start + WIDTH)
        for j in range(k + 1, REGRESSORS):
            left -= factor[k, PSI + j] * load(solution, j * COLUMNS)
            right -= factor[k, PSI + j] * load(solution, j * COLUMNS + WIDTH)
        reciprocal = 1 / factor[k, PSI + k]
        store(solution, start, left * reciprocal)
        store(solution, start + WIDTH, right * reciprocal)

        column_square = 0.0
        for j in range(k + 1):
            column_square += factor[j, PSI + k] ** 2
        inverse_row_square = 0.0
        for j in range(k, REGRESSORS):
            inverse_row_square += solution[k, PSI + j] ** 2
        total += column_square * inverse_row_square
    return float(np.sqrt(REGRESSORS * total))
