"""A recorded step as a compiled loop over trials, for several parameter sets at once.

The step is handed straight to LLVM, Numba's compiler. That takes a fraction of a second, so
nothing is cached on disk, and an edited model can never meet stale code.
"""

import ctypes
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir

from motorlearn.adaptation.compiler.expressions import Expression, expression, fold
from motorlearn.core.arrays import Floats, Integers
from motorlearn.core.parallel import parallel_map, worker_count

LANES = 8
"""How many parameter sets share each vector instruction."""

_TRIALS_WORTH_A_THREAD = 100_000
_ARITHMETIC = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv"}
_TESTS = {"less": "<", "less_equal": "<=", "equal": "=="}
_INDEX, _FLOAT = ir.IntType(64), ir.DoubleType()
_compiling = threading.Lock()


class Loop:
    """Repeats a step along stretches of a table of trials.

    Args:
        constants: The variables that stay the same, and have a value for each lane.
        inputs: The variables that are the table's columns.
        carried: For every other variable, its first value and its value on the next trial.
        totals: What to compute after the last trial.
        outputs: What to keep of every trial.
        lanes: How many sets of constants run side by side.
    """

    def __init__(
        self,
        constants: Sequence[str],
        inputs: Sequence[str],
        carried: Mapping[str, tuple[Any, Any]],
        *,
        totals: Sequence[Any] = (),
        outputs: Sequence[Any] = (),
        lanes: int = 1,
    ) -> None:
        self.lanes, self._sizes = lanes, (len(constants), len(inputs), len(totals), len(outputs))
        writer = _Writer(lanes)
        writer.write(constants, inputs, carried, totals, outputs)
        with _compiling:
            self._engine = _compile(str(writer.module))
        signature = ctypes.CFUNCTYPE(None, ctypes.c_int64, *[ctypes.c_void_p] * 5)
        self._function = signature(self._engine.get_function_address("loop"))

    def __call__(self, table: Floats, stretches: Integers, sets: Floats) -> tuple[Floats, Floats]:
        """Run each stretch, a (first, end) pair of rows, with its sets (stretch, lane, constant).

        Returns the totals (stretch, lane, total) and the outputs (trial, output, lane).
        """
        constants, inputs, total_count, output_count = self._sizes
        count, lengths = len(stretches), stretches[:, 1] - stretches[:, 0]
        if sets.shape != (count, self.lanes, constants) or table.shape[1] != inputs:
            raise ValueError("The arrays do not have the shapes that the loop was compiled for.")
        trials = int(lengths.sum())
        jobs = np.empty((count, 3), dtype=np.int64)
        jobs[:, :2], jobs[:, 2] = stretches, lengths.cumsum() - lengths
        table = np.ascontiguousarray(table, dtype=float)
        values = np.ascontiguousarray(sets.transpose(0, 2, 1), dtype=float)
        totals = np.empty((count, total_count, self.lanes))
        outputs = np.empty((trials, output_count, self.lanes))

        def run(part: slice) -> None:
            arrays = (jobs[part], table, values[part], totals[part], outputs)
            self._function(len(arrays[0]), *(array.ctypes.data for array in arrays))

        if trials < _TRIALS_WORTH_A_THREAD:
            run(slice(None))
        else:
            size = -(-count // worker_count())
            list(parallel_map(run, [slice(i, i + size) for i in range(0, count, size)]))
        return totals.transpose(0, 2, 1), outputs


class _Writer:
    """Writes `loop(count, jobs, table, constants, totals, outputs)` in LLVM's language."""

    def __init__(self, lanes: int) -> None:
        self.lanes, self.vector = lanes, ir.VectorType(_FLOAT, lanes)
        self.module = ir.Module()
        pointers = [kind.as_pointer() for kind in (_INDEX, _FLOAT, *[self.vector] * 3)]
        signature = ir.FunctionType(ir.VoidType(), [_INDEX, *pointers])
        self.function = ir.Function(self.module, signature, "loop")
        self.code = ir.IRBuilder(self.function.append_basic_block())

    def write(
        self,
        constants: Sequence[str],
        inputs: Sequence[str],
        carried: Mapping[str, tuple[Any, Any]],
        totals: Sequence[Any],
        outputs: Sequence[Any],
    ) -> None:
        code = self.code
        count, jobs, table, sets, total_array, output_array = self.function.args
        cells = {name: code.alloca(self.vector) for name in carried}

        def store(pointers: Any, results: Sequence[Any], known: Mapping[str, Any]) -> None:
            for pointer, value in zip(pointers, self.compute(results, known), strict=True):
                code.store(value, pointer, align=8)

        def each_job(job: Any) -> None:
            first, end, written = map(code.load, self.row(jobs, job, 3))
            values = (code.load(cell, align=8) for cell in self.row(sets, job, len(constants)))
            fixed = dict(zip(constants, values, strict=True))
            store(cells.values(), [start for start, _ in carried.values()], fixed)

            def each_trial(trial: Any) -> None:
                row = (self.spread(code.load(cell)) for cell in self.row(table, trial, len(inputs)))
                known = fixed | dict(zip(inputs, row, strict=True))
                known |= {name: code.load(cell) for name, cell in cells.items()}
                kept = self.row(
                    output_array, code.add(written, code.sub(trial, first)), len(outputs)
                )
                following = [step for _, step in carried.values()]
                store([*cells.values(), *kept], [*following, *outputs], known)

            self.repeat(first, end, each_trial)
            last = fixed | {name: code.load(cell) for name, cell in cells.items()}
            store(self.row(total_array, job, len(totals)), totals, last)

        self.repeat(_INDEX(0), count, each_job)
        code.ret_void()

    def repeat(self, first: Any, end: Any, body: Any) -> None:
        code, before = self.code, self.code.block
        inside, after = self.function.append_basic_block(), self.function.append_basic_block()
        code.cbranch(code.icmp_signed("<", first, end), inside, after)
        code.position_at_end(inside)
        index = code.phi(_INDEX)
        body(index)
        following = code.add(index, _INDEX(1))
        index.add_incoming(first, before)
        index.add_incoming(following, code.block)
        code.cbranch(code.icmp_signed("<", following, end), inside, after)
        code.position_at_end(after)

    def row(self, array: Any, index: Any, width: int) -> list[Any]:
        start = self.code.gep(array, [self.code.mul(index, _INDEX(width))])
        return [self.code.gep(start, [_INDEX(column)]) for column in range(width)]

    def spread(self, number: Any) -> Any:
        first = self.code.insert_element(self.vector(ir.Undefined), number, ir.IntType(32)(0))
        return self.code.shuffle_vector(
            first, first, ir.VectorType(ir.IntType(32), self.lanes)(None)
        )

    def compute(self, results: Sequence[Any], known: Mapping[str, Any]) -> list[Any]:
        def rule(part: Expression, arguments: list[Any]) -> Any:
            if arguments:
                return self.operate(part.operation, arguments)
            return known[part.value] if part.operation == "variable" else self.all(part.value)

        return fold([expression(result) for result in results], rule)

    def all(self, number: float) -> Any:
        return self.vector([number] * self.lanes)

    def operate(self, operation: str, arguments: list[Any]) -> Any:
        code, a = self.code, arguments[0]
        if operation in _ARITHMETIC:
            return getattr(code, _ARITHMETIC[operation])(*arguments, flags=["contract"])
        if operation in _TESTS:
            test = code.fcmp_ordered(_TESTS[operation], *arguments)
            return code.select(test, self.all(1.0), self.all(0.0))
        if operation == "where":
            return code.select(code.fcmp_unordered("!=", a, self.all(0.0)), *arguments[1:])
        if operation in ("mantissa", "exponent"):
            return self.split(a, operation)
        name = f"llvm.{'pow' if operation == 'power' else operation}.v{self.lanes}f64"
        if name not in self.module.globals:
            kind = ir.FunctionType(self.vector, [self.vector] * len(arguments))
            ir.Function(self.module, kind, name)
        return code.call(self.module.globals[name], arguments)

    def split(self, number: Any, half: str) -> Any:
        """Take m or e of a positive m 2^e from its bits, where m is from 1 to 2."""
        code, integers = self.code, ir.VectorType(_INDEX, self.lanes)
        bits, mask, one, shift = code.bitcast(number, integers), 2**52 - 1, 1023 << 52, 52
        if half == "mantissa":
            fraction = code.and_(bits, integers([mask] * self.lanes))
            return code.bitcast(code.or_(fraction, integers([one] * self.lanes)), self.vector)
        biased = code.lshr(bits, integers([shift] * self.lanes))
        return code.fsub(code.sitofp(biased, self.vector), self.all(1023.0))


def _compile(text: str) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), opt=2, jit=True
    )
    module = llvm.parse_assembly(text)
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
    passes.getModulePassManager().run(module, passes)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine
