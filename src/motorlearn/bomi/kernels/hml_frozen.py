"""What an HML learner would leave of a reach, with its learning frozen and no noise.

From rest, the joint velocity stays u = Chat' z for some z with two entries. With the error
e = g - x, one step of `hml_step.py` is then linear in the four numbers (e, z):

    e <- e - dt C Chat' z
    z <- z + dt eta (k_p e - (Chat Chat' + mu I) z)

So n steps are the n-th power of one 4 x 4 matrix, whose upper left corner takes the first error to
the last. Repeated squaring finds it in about 2 log2(n) products.
"""

from motorlearn.bomi.kernels.hml_step import RATE_INDEX, Body
from motorlearn.core.arrays import Floats
from motorlearn.core.compiled import inlined, kernel
from motorlearn.core.lanes import WIDTH, Rows, full, load, rows, store, where

LOOP_FIELDS = 8
"""All that the loop needs of Chat: C Chat' and then Chat Chat', each row by row."""
_SIZE = 4


@inlined
def loop_products(body: Body, chat: Rows, products: Rows) -> None:
    """Write the `LOOP_FIELDS` of the learners' Chat to `products`."""
    for row in range(2):
        for column in range(2):
            with_c = with_chat = full(body.c, 0)
            for j in range(len(body.s2)):
                with_c += body.c[row, j] * chat[2 * j + column]
                with_chat += chat[2 * j + row] * chat[2 * j + column]
            products[2 * row + column] = with_c
            products[4 + 2 * row + column] = with_chat


@kernel
def remaining_share(products: Floats, rates: Floats, digits: Floats, remaining: Floats) -> None:
    """Fill in the matrix that turns a reach into what is left of it.

    Args:
        products: The `LOOP_FIELDS`, as (trial, field, lane).
        rates: The parameters, as (field of `Rates`, lane).
        digits: The binary digits of each lane's number of steps, lowest first, as (digit, lane).
        remaining: Filled, as (trial, row, column, lane).
    """
    dt, correction = load(rates, RATE_INDEX.dt), load(rates, RATE_INDEX.correction)
    u_kept, k_p = load(rates, RATE_INDEX.u_kept), load(rates, RATE_INDEX.k_p)
    zero = full(rates, 0)
    # All are laid out row by row. Only the first two columns of the power are wanted.
    squared, power, product = rows(rates, 16), rows(rates, 8), rows(rates, 16)
    for trial in range(len(products)):
        for row in range(2):
            for column in range(2):
                identity = full(rates, row == column)
                field = trial * LOOP_FIELDS + 2 * row + column
                with_c = load(products, field * WIDTH)
                with_chat = load(products, (field + 4) * WIDTH)
                squared[_SIZE * row + column] = identity
                squared[_SIZE * row + column + 2] = zero - dt * with_c
                squared[_SIZE * (row + 2) + column] = correction * k_p * identity
                squared[_SIZE * (row + 2) + column + 2] = u_kept * identity - correction * with_chat
                power[2 * row + column] = identity
                power[2 * (row + 2) + column] = zero
        for digit in range(len(digits)):
            is_set = load(digits, digit * WIDTH) > 0
            _multiply(squared, power, 2, product)
            for n in range(2 * _SIZE):
                power[n] = where(is_set, product[n], power[n])
            _multiply(squared, squared, _SIZE, product)
            squared, product = product, squared
        for n in range(4):
            store(remaining, (4 * trial + n) * WIDTH, power[n])


@inlined
def _multiply(left: Rows, right: Rows, columns: int, product: Rows) -> None:
    """Multiply a 4 x 4 matrix by one of 4 rows and so many columns."""
    for row in range(_SIZE):
        for column in range(columns):
            total = left[_SIZE * row] * right[column]
            for k in range(1, _SIZE):
                total += left[_SIZE * row + k] * right[columns * k + column]
            product[columns * row + column] = total
