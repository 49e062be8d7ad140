"""A rule's update of a long vector as one compiled loop, where NumPy would make a pass for each operation.

Only plain arithmetic is compiled, so it gives NumPy's numbers to the last bit, and either may take any step.
"""

import ctypes
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from gdviz.formula.compiling import Compiled, Function, Program, numbered
from gdviz.formula.tree import Node, fold, named
from gdviz.optim.kernel_code import Assembly, Lanes, MachineCode, Value, calls_library, register_width
from gdviz.optim.recipe import Recipe
from gdviz.optim.unrolling import Unrolled, unroll
from gdviz.problems.layout import Layout, Leaves

LEAST_SIZE = 1500
"""On a shorter vector the call costs what the loop saves."""


def fused_update(recipe: Recipe, layout: Layout, constants: Sequence[float], plain: Compiled) -> Compiled:
    """What `plain` does, sooner where that is possible."""
    if layout.size < LEAST_SIZE or layout.shapes != ((layout.size,),) or not (loop := _loop(recipe, layout)):
        return plain
    (code, shared_of), size = loop, layout.size
    shared = shared_of.for_arrays(*constants)
    # Several times quicker than an array's own `ctypes`.
    buffer: Any = ctypes.c_char.from_buffer

    def update(step: int, x: Leaves, g: Leaves, slots: Any) -> tuple[Leaves, Any]:
        vectors = x[0], g[0], *slots[:-1]
        for each in vectors:
            # A rule's state may begin as a single number.
            if getattr(each, "nbytes", 0) != 8 * size or not each.flags.carray:
                found: tuple[Leaves, Any] = plain(step, x, g, slots)
                return found
        rate, numbers = shared(step, slots[-1])
        moved, numbers = [np.empty(size) for _ in slots], np.array(numbers, float)
        code(*[ctypes.addressof(buffer(each)) for each in (numbers, *vectors, *moved)])
        return (moved[0],), (*moved[1:], rate)

    return update


@lru_cache(maxsize=16)
def _loop(recipe: Recipe, layout: Layout) -> tuple[MachineCode, Function] | None:
    """With the function from t and the last rate to the rate, and to the numbers that all coordinates share."""
    step = unroll(recipe, layout)
    vectors = [*step.x, *step.g, *step.slots[:-1]]
    if step.requests or not (parted := _parted(step, vectors)):
        return None
    results, shared = parted
    program = Program(names := numbered([*shared, *vectors], "v"))
    outputs = list(map(program.add, results))
    if any(map(calls_library, program.statements)):
        return None
    code = Assembly()
    lanes = Lanes(code, width := register_width())
    arguments = [Value("ptr", f"%p{index}") for index in range(1 + len(vectors) + len(outputs))]
    numbers, sources, targets = arguments[0], arguments[1 : 1 + len(vectors)], arguments[1 + len(vectors) :]
    values = {
        names[name]: lanes.spread(code.put("double", f"load double, {code.at(numbers, place)}"))
        for place, name in enumerate(shared)
    }

    def value(operand: str) -> Value:
        return values.get(operand) or lanes.number(float(operand[1:-1]))

    code.begin("loop")
    done, last = code.phi(Value("i64", "0"), "entry"), layout.size - width
    # The last lanes overlap those before them, which does no harm since nothing is changed in place.
    first = code.put("i64", f"select {code.integer('icmp slt', done, last)}, {done}, i64 {last}")
    values |= {names[name]: lanes.load(code.at(source, first)) for name, source in zip(vectors, sources, strict=True)}
    for target, op, operands in program.statements:
        values[target] = lanes(op, *map(value, operands))
    for output, place in zip(outputs, targets, strict=True):
        code.store(lanes.number(value(output)), code.at(place, first))
    code.carry(done, following := code.integer("add", done, width))
    code.begin("end", code.integer("icmp sge", following, layout.size), "loop")
    shared_of = Function(["t", step.slots[-1]], (step.next_slots[-1], list(shared.values())), recipe.parameters)
    return MachineCode(code.module(arguments), arguments, True), shared_of


def _parted(step: Unrolled, vectors: list[str]) -> tuple[list[Node], dict[str, Node]] | None:
    """The next x and state over the vectors and some named numbers, and those numbers' trees.

    None if a part of the state is one number for all, or the rate is not.
    """
    shared: dict[str, Node] = {}
    seen: dict[Node, Node | None] = {}

    def outside(node: Node) -> Node:
        if node.op == "number":
            return node
        shared[name := f"#shared {len(shared)}"] = node
        return named(name)

    def visit(node: Node, args: list[Node | None]) -> Node | None:
        if not any(args):
            return node if node.op == "name" and node.name in vectors else None
        return node.with_args([new or outside(old) for old, new in zip(node.args, args, strict=True)])

    *results, rate = (fold(tree, visit, seen) for tree in (*step.next_x, *step.next_slots))
    found = [each for each in results if each]
    return (found, shared) if len(found) == len(results) and not rate and shared else None
