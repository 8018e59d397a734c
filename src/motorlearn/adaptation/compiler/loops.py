"""Calling a compiled loop over trials from Python."""

import ctypes
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from motorlearn.adaptation.compiler.codegen import FUNCTION_NAME, Program, compile_program
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.parallel import parallel_map, worker_count

_TRIALS_WORTH_A_THREAD = 100_000
"""A judgement: with fewer, starting threads costs about as much as they save."""


class LoopResults(NamedTuple):
    """What a loop computed.

    Attributes:
        totals: The program's totals, as (stretch, lane, total).
        outputs: Its outputs, as (trial, output, lane), with the stretches' trials end to end.
    """

    totals: Floats
    outputs: Floats


class Loop:
    """A compiled `Program`, which runs along stretches of rows in tables of trials."""

    def __init__(self, program: Program) -> None:
        # Only the sizes are kept, since the program's expressions can take much memory.
        self._set_shape = (program.lanes, len(program.parameters))
        self._table_widths = [len(names) for names in program.tables]
        self._total_shape = (len(program.totals), program.lanes)
        self._output_shape = (len(program.outputs), program.lanes)
        self._engine, self._room = compile_program(program)
        # The number of jobs, then addresses: the jobs, sets, totals, outputs, room and tables.
        addresses = [ctypes.c_void_p] * (5 + len(program.tables))
        signature = ctypes.CFUNCTYPE(None, ctypes.c_int64, *addresses)
        self._function = signature(self._engine.get_function_address(FUNCTION_NAME))

    def __call__(self, tables: Sequence[Floats], stretches: Integers, sets: Floats) -> LoopResults:
        """Run the program along each stretch, from its first values.

        Args:
            tables: The program's tables, each as (row, column). They have the same rows.
            stretches: Each stretch's first row and the row after its last, as (stretch, 2).
            sets: The parameters' values, as (stretch, lane, parameter).
        """
        return self.along(tables, stretches)(sets)

    def along(
        self, tables: Sequence[Floats], stretches: Integers
    ) -> Callable[[Floats], LoopResults]:
        """Return the loop as a function of its sets alone, with all else checked and laid out once.

        For a few people that work takes as long as the loop itself, which a sampler calls often.
        """
        # Machine code checks nothing, and would read beyond an array that is too small.
        if [t.shape for t in tables] != [(len(tables[0]), width) for width in self._table_widths]:
            raise ValueError("The tables do not have the shapes that the loop was compiled for.")
        lengths = stretches[:, 1] - stretches[:, 0]
        if ((stretches[:, 0] < 0) | (lengths < 0) | (stretches[:, 1] > len(tables[0]))).any():
            raise ValueError("A stretch does not lie within the tables' rows.")
        count = len(stretches)
        trials = int(lengths.sum())
        jobs = np.empty((count, 3), dtype=np.int64)  # A job is a stretch, and where its outputs go.
        jobs[:, :2] = stretches
        jobs[:, 2] = lengths.cumsum() - lengths
        # An array's `ctypes` stands for its address, and keeps it alive.
        table_addresses = [np.ascontiguousarray(table, dtype=float).ctypes for table in tables]

        def run(sets: Floats) -> LoopResults:
            if sets.shape != (count, *self._set_shape):
                raise ValueError("The sets do not have the shape that the loop was compiled for.")
            # In memory the lanes come last, so that a parameter's lanes are read as one vector.
            vectors = np.ascontiguousarray(sets.mT, dtype=float)
            totals = np.empty((count, *self._total_shape))
            outputs = np.empty((trials, *self._output_shape))

            def run_share(share: slice) -> None:
                arrays = (jobs[share], vectors[share], totals[share], outputs, np.empty(self._room))
                addresses = [array.ctypes.data for array in arrays]
                self._function(len(arrays[0]), *addresses, *table_addresses)

            if trials < _TRIALS_WORTH_A_THREAD:
                run_share(slice(None))
            else:  # ctypes releases the interpreter's lock, so threads run at once.
                size = math.ceil(count / worker_count())
                shares = [slice(first, first + size) for first in range(0, count, size)]
                list(parallel_map(run_share, shares))
            return LoopResults(totals.mT, outputs)

        return run
