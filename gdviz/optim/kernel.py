"""The loops around a step's statements, for one run that is recorded or for many side by side."""

import math
import threading
from collections.abc import Mapping
from functools import lru_cache, reduce
from itertools import accumulate, pairwise, product

import numpy as np

from gdviz.arrays import Floats
from gdviz.formula.compiling import Program, Statement, numbered
from gdviz.formula.tree import CONDITIONS
from gdviz.optim.kernel_code import Assembly, Lanes, MachineCode, Value, calls_library, divides_slowly, register_width
from gdviz.optim.kernel_step import Step
from gdviz.optim.stopping import RUNNING

STATUS, STEPS = -2, -1
"""The last two rows of an array of runs."""
UNSURE = 3
"""The status of a recorded step in which Python would raise an error, and go on with NumPy's functions."""
MOST_STATEMENTS = 16_000
"""Compiling cannot be interrupted, and a longer step would take seconds."""
_SHORT_STEP = 300
_MOST_OPTIMIZED = 1000
_STACK_NUMBERS = 32_768
"""Each statement may keep its lanes on the stack, of which a QThread has only 512 KB on macOS."""
_RAISING = ("/", "sqrt", "floor")
_FIXED, _SHARED, _OWN = range(3)
"""A number is the same throughout, or the same for all runs in a step, or each run's own."""
_POINTERS = [Value("ptr", f"%{name}") for name in ("runs", "constants", "draws", "table", "record")]
_ARGUMENTS = [*_POINTERS, Value("i64", "%columns"), Value("i64", "%done"), Value("i64", "%count")]
_ZERO = Value("i64", "0")


class Kernel:
    """A run is a column: its state but for the rate used, the constants that are `varied`, STATUS and STEPS.

    Compiled on first use, and for a brief job without optimizing. It holds no state, so any thread may use it.
    """

    def __init__(self, step: Step, varied: tuple[str, ...], is_single: bool, is_brief: bool = False) -> None:
        self.step, self.varied = step, varied
        self._code: MachineCode | None = None
        self._compiling = threading.Lock()
        self.rows = [*step.state[:-1], *varied, "#status", "#steps"]
        self.fixed = [name for name in step.constants if name not in varied]
        self.names = numbered([*self.fixed, "t", *step.draws, *self.rows], "v")
        program = Program(self.names)
        self.next_state = [program.add(tree) for tree in step.next_state]
        self.status, alarm = program.add(step.status), program.add(step.alarm)
        self.is_single, size = is_single, len(step.gradient)
        self.recorded = [self.next_state[:size]]
        """The point. Of a single run also the gradient, the value, the rate and the squared gradient mapping."""
        if is_single:
            gradient, value = list(map(program.add, step.gradient)), program.add(step.value)
            square = program.total([program.apply("*", *[program.add(each)] * 2) for each in step.residuals])
            self.recorded += [gradient, [value], self.next_state[-1:], [square]]
        if is_single and any(map(calls_library, moving := _behind(self.next_state, program.statements))):
            risky = [each.target for each in moving if calls_library(each) or each.op in _RAISING]
            doubt = program.total([program.apply("*", "(0.0)", each) for each in risky])
            self.status, alarm = (program.apply("if", doubt, f"({UNSURE})", each) for each in (self.status, alarm))
        self.stops = _is_nonzero(program, alarm)
        self._fade_powers(program)
        self.levels = {self.names[name]: _SHARED for name in ("t", *step.draws)}
        self.levels |= {self.names[name]: _OWN for name in self.rows}
        self.statements: list[list[Statement]] = [[], [], []]
        is_hurried = len(program.statements) <= _SHORT_STEP and divides_slowly()
        for each in program.statements:
            self.levels[each.target] = max(self.levels.get(operand, _FIXED) for operand in each.operands)
            if each.op == "/" and (exact := _exact_reciprocal(each.operands[1])):
                each = Statement(each.target, "*", (each.operands[0], f"({exact!r})"))
            elif each.op == "/" and is_hurried and self.levels[each.target] == _OWN:
                each = self._by_reciprocal(each)
            self.statements[self.levels[each.target]].append(each)
        results = [*self.next_state, self.stops, *(each for group in self.recorded for each in group)]
        self.every_step = _behind(results, self.statements[_OWN])
        usual = set(self.every_step)
        self.on_leaving = [each for each in _behind([self.status], self.statements[_OWN]) if each not in usual]
        self.length, library_calls = len(program.statements), sum(map(calls_library, self.every_step))
        self._is_optimized = self.length <= _MOST_OPTIMIZED and not is_brief
        self.cost = max(20, len(self.every_step)) + 120 * library_calls
        """Of a step of one run, in plain statements."""
        self.lanes = 1 if is_single else register_width()
        while self.lanes > 1 and self.lanes * (self.length + 2 * len(self.rows)) > _STACK_NUMBERS:
            self.lanes //= 2
        turns = 4 if self.length <= _SHORT_STEP // 2 and not library_calls else 2
        self.width = max(8, turns * self.lanes) if self.length <= _SHORT_STEP and not is_single else self.lanes
        """Several registers of runs take turns in a short step, so that one can go on while another waits."""
        used = [operand for each in self.statements[_OWN] for operand in each.operands]
        used += [*results, self.status, self.names["t"]]
        self.inputs = [each for each in dict.fromkeys(used) if self.levels.get(each, _FIXED) != _OWN]
        self.tabled = [each for each in self.inputs if self.levels.get(each) == _SHARED]

    def _by_reciprocal(self, division: Statement) -> Statement:
        divisor = division.operands[1]
        if (level := self.levels.get(divisor, _FIXED)) == _OWN or (self.is_single and level == _FIXED):
            return division
        if self.is_single:
            return Statement(division.target, "quotient", (*division.operands, divisor))
        if (reciprocal := f"1/{divisor}") not in self.levels:
            self.levels[reciprocal] = level
            self.statements[level].append(Statement(reciprocal, "reciprocal", (divisor,)))
        return Statement(division.target, "quotient", (*division.operands, reciprocal))

    def _fade_powers(self, program: Program) -> None:
        """Powers such as β^t would take most of a long run's time, so they are left out once they change nothing.

        One that is only taken from 1 is lost in rounding long before it is 0.
        """
        fixed, statements = {self.names[name] for name in self.fixed}, list(program.statements)
        clocks = {each.target for each in statements if each[1:] == ("*", (self.names["t"], "(1.0)"))}
        results = {*self.next_state, *(each for group in self.recorded for each in group)}
        program.statements.clear()
        for each in statements:
            if each.op == "^" and each.operands[0] in fixed and each.operands[1] in clocks:
                uses = {other[1:] for other in statements if each.target in other.operands}
                is_taken_from_one = each.target not in results and uses == {("-", ("(1.0)", each.target))}
                log, size, is_gone = (f"{each.target} {part}" for part in range(3))
                program.statements += [
                    Statement(log, "log", each.operands[:1]),
                    Statement(size, "*", (log, each.operands[1])),
                    Statement(is_gone, "<", (size, "(-42.0)" if is_taken_from_one else "(-750.0)")),
                    Statement(each.target, "power unless", (is_gone, *each.operands)),
                ]
            else:
                program.statements.append(each)

    def _compiled(self) -> MachineCode:
        with self._compiling:
            self._code = self._code or MachineCode(_Loops(self).module(), _ARGUMENTS, self._is_optimized)
            return self._code

    def advance(
        self, runs: Floats, constants: Mapping[str, float], seed: int, done: int, count: int, records: bool = False
    ) -> list[Floats]:
        """Takes the running columns through `count` more steps, in place.

        With `records`, gives each recorded group as (steps, numbers, runs), which holds for a run until it stops.
        """
        padded, columns = np.ascontiguousarray(runs, dtype=float), runs.shape[1]
        if missing := -columns % self.width:
            padded = np.concatenate([padded, np.ones((len(runs), missing))], axis=1)
        bounds = [0, *accumulate(count * len(group) for group in self.recorded if records)]
        record, table = np.empty((bounds[-1], padded.shape[1])), np.empty(count * len(self.tabled))
        draws = self.step.drawn(seed, done + 1, count) if self.step.draws and count else table
        fixed = np.array([constants[name] for name in self.fixed], dtype=float)
        if columns and count:
            places = [each.ctypes.data for each in (padded, fixed, draws, table)]
            self._compiled()(*places, record.ctypes.data if records else None, padded.shape[1], done, count)
        if padded is not runs:
            runs[...] = padded[:, :columns]
        return [
            record[first:last, :columns].reshape(count, len(group), columns)
            for (first, last), group in zip(pairwise(bounds), self.recorded, strict=False)
        ]


kernel_of = lru_cache(maxsize=64)(Kernel)


def _behind(results: list[str], statements: list[Statement]) -> list[Statement]:
    """Those that the results need."""
    needed = set(results)
    for each in reversed(statements):
        if each.target in needed:
            needed.update(each.operands)
    return [each for each in statements if each.target in needed]


def _is_nonzero(program: Program, operand: str) -> str:
    """Through any choices between statuses, so that a step that goes on never works out which it is."""
    made = next((each for each in reversed(program.statements) if each.target == operand), None)
    if made and made.op == "if":
        return program.apply("choose", made.operands[0], *(_is_nonzero(program, each) for each in made.operands[1:]))
    return operand if made and made.op in CONDITIONS else program.apply("!=", operand, f"({RUNNING})")


class _Loops:
    """First a table of what the runs share in each step. Then each group of runs goes through all the steps."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.code = kernel, Assembly()
        self.single, self.lanes = Lanes(self.code, 1), Lanes(self.code, kernel.lanes)
        self.runs, self.constants, self.draws, self.table, self.record, self.columns, self.done, self.count = _ARGUMENTS
        self.shared: dict[str, Value] = {}
        self.fixed: dict[str, Value] = {}

    def module(self) -> str:
        kernel, code, single, lanes = self.kernel, self.code, self.single, self.lanes
        for index, name in enumerate(kernel.fixed):
            self.shared[kernel.names[name]] = single.load(code.at(self.constants, index))
        self._compute(single, self.shared, kernel.statements[_FIXED])
        for each in kernel.inputs:
            if each not in kernel.tabled:
                self.fixed[each] = lanes.spread(single.number(self.shared.get(each) or _literal(each)))
        self._tabulate()
        before = code.block
        code.begin("group")
        column = code.phi(_ZERO, before)
        self._step_group([code.integer("add", column, each) for each in range(0, kernel.width, kernel.lanes)])
        code.carry(column, following := code.integer("add", column, kernel.width))
        code.begin("end", code.integer("icmp eq", following, self.columns.name), "group")
        return code.module(_ARGUMENTS)

    def _compute(self, lanes: Lanes, values: dict[str, Value], statements: list[Statement]) -> None:
        for target, op, operands in statements:
            values[target] = lanes(op, *(values[each] if each in values else _literal(each) for each in operands))

    def _tabulate(self) -> None:
        kernel, code, single, before = self.kernel, self.code, self.single, self.code.block
        code.begin("tabulate")
        row = code.phi(_ZERO, before)
        following = code.integer("add", row, 1)
        step = code.integer("add", following, self.done.name)
        self.shared[kernel.names["t"]] = code.put("double", f"sitofp {step} to double")
        draws, table = code.at(self.draws, row, len(kernel.step.draws)), code.at(self.table, row, len(kernel.tabled))
        for index, name in enumerate(kernel.step.draws):
            self.shared[kernel.names[name]] = single.load(code.at(draws, index))
        self._compute(single, self.shared, kernel.statements[_SHARED])
        for index, each in enumerate(kernel.tabled):
            code.store(single.number(self.shared[each]), code.at(table, index))
        code.carry(row, following)
        code.begin("tabulated", code.integer("icmp eq", following, self.count.name), "tabulate")

    def _place(self, column: Value, row: int) -> Value:
        offset = self.code.integer("mul", self.columns, row % len(self.kernel.rows))
        return self.code.at(self.code.at(self.runs, column), offset)

    def _is_running(self, column: Value) -> Value:
        return self.lanes("==", self.lanes.load(self._place(column, STATUS)), RUNNING)

    def _any(self, masks: list[Value]) -> Value:
        return self.code.integer("icmp ne", reduce(lambda a, b: self.code.integer("or", a, b.name), masks), 0)

    def _step_group(self, columns: list[Value]) -> None:
        """The state stays in registers until some run stops. Then the running ones are stored, and the rest go on."""
        kernel, code, lanes = self.kernel, self.code, self.lanes
        names = [kernel.names[name] for name in kernel.rows[:STATUS]]
        changes = dict(zip(names, kernel.next_state[:-1], strict=False))
        code.begin("resume")
        first = code.phi(_ZERO, "group")
        lives = [lanes.bits(self._is_running(each)) for each in columns]
        code.begin("load", self._any(lives), "next")
        parts = [{name: lanes.load(self._place(each, row)) for row, name in enumerate(names)} for each in columns]
        code.begin("step")
        row, stops = code.phi(first, "load"), []
        for own in parts:
            own |= {name: code.phi(own[name], "load") for name in changes}
        table = code.at(self.table, row, len(kernel.tabled))
        shared = {each: lanes.spread(self.single.load(code.at(table, i))) for i, each in enumerate(kernel.tabled)}
        for own, lanes.live in zip(parts, lives, strict=True):
            own |= self.fixed | shared
            self._compute(lanes, own, kernel.every_step)
            stops.append(code.integer("and", lanes.bits(lanes.condition(own[kernel.stops])), lanes.live.name))
        code.begin("recording", code.integer("icmp ne", self.record, "null"), "recorded")
        for own, column in zip(parts, columns, strict=True):
            self._record(own, row, column)
        code.begin("recorded")
        code.carry(row, following := code.integer("add", row, 1))
        for own, (name, result) in product(parts, changes.items()):
            code.carry(own[name], lanes.number(own[result]))
        is_last = code.integer("icmp eq", following, self.count.name)
        code.begin("store", code.integer("or", self._any(stops), is_last.name), "step")
        for own, column, lanes.live in zip(parts, columns, lives, strict=True):
            self._compute(lanes, own, kernel.on_leaving)
            is_running = self._is_running(column)
            for index, result in [*enumerate(changes.values()), (STATUS, kernel.status), (STEPS, kernel.names["t"])]:
                code.store(lanes("if", is_running, own[result], lanes.load(place := self._place(column, index))), place)
        code.carry(first, following)
        code.begin("next", is_last, "resume")

    def _record(self, own: dict[str, Value], row: Value, column: Value) -> None:
        code, first = self.code, _ZERO
        columns = Value("i64", "1") if self.kernel.is_single else self.columns
        for group in self.kernel.recorded:
            line = code.integer("add", first, code.integer("mul", row, len(group)).name)
            place = code.at(code.at(self.record, column), code.integer("mul", line, columns.name))
            for each in group:
                code.store(self.lanes.number(own[each]), place)
                place = code.at(place, columns)
            first = code.integer("add", first, code.integer("mul", self.count, len(group)).name)


def _exact_reciprocal(operand: str) -> float | None:
    is_power_of_two = operand[0] == "(" and _literal(operand) >= 1 and math.frexp(_literal(operand))[0] == 0.5
    return 1 / _literal(operand) if is_power_of_two else None


def _literal(operand: str) -> float:
    return float(operand[1:-1])
