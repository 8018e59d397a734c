"""Machine code that repeats recorded arithmetic over trials.

A `Program` is written out in the language of LLVM, Numba's compiler. In Python it would read:

    def loop(job_count, jobs, sets, totals, outputs, by_target, *tables):
        for job in range(job_count):
            first_row, end_row, first_output = jobs[job]
            parameters = sets[job]
            by_target[:] = any tabulated parts, from the parameters and each target
            carried = first values, from the parameters
            for row in range(first_row, end_row):
                columns = that row of each table, and its target's row of by_target
                outputs[first_output + row - first_row] = from parameters, columns and carried
                carried = next values, from the same
            totals[job] = from the parameters and carried

Each trial needs the one before, so trials cannot be computed side by side, but sets of parameters
can. Every value is therefore a vector with one *lane* for each set, and one instruction serves them
all. Lanes cannot jump apart, so `where` computes both values, and selects lane by lane. Only a test
of the tables' columns is the same in every lane, and a program may name one to jump on.

Compiling takes a fraction of a second, so nothing is cached on disk, and an edited model can never
meet stale code.
"""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import llvmlite.binding as llvm
from llvmlite import ir

from motorlearn.adaptation.compiler.expressions import Expression, Operand, as_expression
from motorlearn.adaptation.compiler.tabulation import TARGET, tabulated
from motorlearn.adaptation.compiler.traversal import assuming, fold
from motorlearn.adaptation.compiler.vectors import LANE_NUMBER, Vectors

FUNCTION_NAME = "loop"

_INTEGER = ir.IntType(64)
_FLOAT = ir.DoubleType()
_ALIGNMENT = 8  # NumPy aligns an array for one float, where LLVM would assume a whole vector.

_compiling = threading.Lock()


class Recurrence(NamedTuple):
    """A carried variable's value on the first trial, and on the trial after any other."""

    first: Operand
    next: Operand


class Program(NamedTuple):
    """What a loop over trials computes. Each of its variables is in one of the first three fields.

    Attributes:
        parameters: The names of those that stay the same on every trial, but differ between lanes.
        tables: For each table of trials that it reads, the names of those that are its columns.
        carried: Those that pass from trial to trial, by name.
        totals: What to compute after the last trial.
        outputs: What to keep of every trial, before the carried variables move on.
        lanes: How many sets of parameters run side by side.
        branch: A test of the tables' columns alone. The step is written once for each of its
            outcomes, without the arithmetic that the outcome makes needless.
        targets: Every value that the column of targets has, in rising order, if those are known.
    """

    parameters: Sequence[str]
    tables: Sequence[Sequence[str]]
    carried: Mapping[str, Recurrence]
    totals: Sequence[Operand] = ()
    outputs: Sequence[Operand] = ()
    lanes: int = 1
    branch: Expression | None = None
    targets: Sequence[float] = ()


def compile_program(program: Program) -> tuple[llvm.ExecutionEngine, int]:
    """Compile for this computer's processor. The code lives as long as the returned engine.

    Returns:
        The engine, and how many floats of room the function needs in `by_target`.
    """
    writer = _Writer(program)
    text = str(writer.write())
    with _compiling:  # LLVM's state is shared by all threads.
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
            llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), opt=2, jit=True
        )
        module = llvm.parse_assembly(text)
        # The lightest optimisation already keeps carried values in registers, and moves what
        # depends only on the parameters out of the loop over trials.
        tuning = llvm.create_pipeline_tuning_options(speed_level=1)
        passes = llvm.create_pass_builder(machine, tuning)
        passes.getModulePassManager().run(module, passes)
        engine = llvm.create_mcjit_compiler(module, machine)
        engine.finalize_object()
    return engine, len(program.targets) * len(writer.tabulated) * program.lanes


class _Writer:
    """Writes the function that is sketched at the top of this file.

    Nothing is computed here. Each call on `code` appends an instruction, and returns a handle on
    the value that the instruction will have when it runs.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.vector = ir.VectorType(_FLOAT, program.lanes)
        self.module = ir.Module()
        arguments = {
            "job_count": _INTEGER,
            "jobs": _INTEGER.as_pointer(),
            "sets": self.vector.as_pointer(),
            "totals": self.vector.as_pointer(),
            "outputs": self.vector.as_pointer(),
            "by_target": self.vector.as_pointer(),
        }
        tables = [_FLOAT.as_pointer() for _ in program.tables]
        signature = ir.FunctionType(ir.VoidType(), [*arguments.values(), *tables])
        self.function = ir.Function(self.module, signature, FUNCTION_NAME)
        self.code = ir.IRBuilder(self.function.append_basic_block())
        self.vectors = Vectors(self.code, program.lanes)
        self.each_trial = [*(one.next for one in program.carried.values()), *program.outputs]
        self.tabulated: Mapping[str, Expression] = {}
        if program.targets:
            looked_up, self.tabulated = tabulated(self.each_trial, program.parameters)
            self.each_trial = [*looked_up]

    def write(self) -> ir.Module:
        """Return the module that holds the finished function."""
        code = self.code
        program = self.program
        job_count, jobs, sets, totals, outputs, by_target, *tables = self.function.args
        # LLVM's values never change, so each carried variable gets a cell of memory.
        cells = {name: code.alloca(self.vector) for name in program.carried}
        first_values = [recurrence.first for recurrence in program.carried.values()]

        with self.for_range(_INTEGER(0), job_count) as job:
            first_row, end_row, first_output = map(code.load, self.addresses(jobs, job, width=3))
            parameters = self.load_row(sets, job, program.parameters)
            self.store(first_values, list(cells.values()), parameters)
            if self.tabulated:
                self.tabulate(by_target, parameters)

            with self.for_range(first_row, end_row) as row:
                known = dict(parameters)
                for table, names in zip(tables, program.tables, strict=True):
                    columns = self.load_row(table, row, names)
                    known |= {name: self.vectors.broadcast(one) for name, one in columns.items()}
                if self.tabulated:
                    place = self.vectors.count_below(program.targets, known[TARGET])
                    known |= self.load_row(by_target, place, list(self.tabulated))
                known |= {name: code.load(cell) for name, cell in cells.items()}
                output_row = code.add(first_output, code.sub(row, first_row))
                kept = self.addresses(outputs, output_row, len(program.outputs))
                self.step(self.each_trial, [*cells.values(), *kept], known)

            known = parameters | {name: code.load(cell) for name, cell in cells.items()}
            self.store(program.totals, self.addresses(totals, job, len(program.totals)), known)
        code.ret_void()
        return self.module

    def tabulate(self, by_target: ir.Value, parameters: Mapping[str, ir.Value]) -> None:
        """Fill a row of `by_target` with the tabulated parts, for each target in turn."""
        targets = self.program.targets
        angles = ir.VectorType(_FLOAT, len(targets))(list(targets))
        with self.for_range(_INTEGER(0), _INTEGER(len(targets))) as place:
            target = self.vectors.broadcast(self.code.extract_element(angles, place))
            row = self.addresses(by_target, place, len(self.tabulated))
            self.store(list(self.tabulated.values()), row, {**parameters, TARGET: target})

    @contextmanager
    def for_range(self, first: ir.Value, end: ir.Value) -> Iterator[ir.Value]:
        """Make the instructions that are written inside the block run for `range(first, end)`."""
        code = self.code
        before = code.block
        body = self.function.append_basic_block()
        after = self.function.append_basic_block()
        code.cbranch(code.icmp_signed("<", first, end), body, after)
        code.position_at_end(body)
        # A phi takes its value from the way in: `first` from above, and index + 1 from the end.
        index = code.phi(_INTEGER)
        index.add_incoming(first, before)
        yield index
        next_index = code.add(index, _INTEGER(1))
        index.add_incoming(next_index, code.block)
        code.cbranch(code.icmp_signed("<", next_index, end), body, after)
        code.position_at_end(after)

    def addresses(self, array: ir.Value, row: ir.Value, width: int) -> list[ir.Value]:
        """Return the address of each entry in a row of an array. `gep` is LLVM's indexing."""
        start = self.code.gep(array, [self.code.mul(row, _INTEGER(width))])
        return [self.code.gep(start, [_INTEGER(column)]) for column in range(width)]

    def load_row(self, array: ir.Value, row: ir.Value, names: Sequence[str]) -> dict[str, ir.Value]:
        """Read a row of an array whose columns have these names."""
        addresses = zip(names, self.addresses(array, row, len(names)), strict=True)
        return {name: self.code.load(address, align=_ALIGNMENT) for name, address in addresses}

    def step(
        self,
        results: Sequence[Operand],
        addresses: Sequence[ir.Value],
        known: Mapping[str, ir.Value],
    ) -> None:
        """Store a trial's results, in a form of their own for each outcome of any `branch`."""
        test = self.program.branch
        if test is None:
            self.store(results, addresses, known)
            return
        [outcomes] = self.compute([test], known)
        first_lane = self.code.extract_element(outcomes, LANE_NUMBER(0))
        holds = self.code.fcmp_unordered("!=", first_lane, _FLOAT(0))
        with self.code.if_else(holds) as blocks:
            for block, outcome in zip(blocks, (True, False), strict=True):
                with block:
                    self.store(assuming(results, test, outcome), addresses, known)

    def store(
        self,
        results: Sequence[Operand],
        addresses: Sequence[ir.Value],
        known: Mapping[str, ir.Value],
    ) -> None:
        """Compute the results from the variables that are `known`, and write them to memory."""
        for address, value in zip(addresses, self.compute(results, known), strict=True):
            self.code.store(value, address, align=_ALIGNMENT)

    def compute(self, results: Sequence[Operand], known: Mapping[str, ir.Value]) -> list[ir.Value]:
        """Write the operations that lead from the variables that are `known` to the results."""

        def rule(part: Expression, arguments: list[ir.Value]) -> ir.Value:
            if arguments:
                return self.vectors.operate(part.operation, arguments)
            if part.operation == "variable":
                return known[part.value]
            return self.vectors.constant(part.value)

        return fold([as_expression(result) for result in results], rule)
