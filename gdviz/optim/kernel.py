"""Machine code for a step's statements. numba is imported when the first kernel is compiled, and not before.

Nothing is reordered or fused, so a kernel gives the Python loop's numbers to the last bit. As in
`formula.compiling`, no typed text reaches the source.
"""

import gc
import math
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np

from gdviz.arrays import Floats
from gdviz.formula.compiling import FLOAT_NAMES, Statement
from gdviz.optim.kernel_step import SplitStep, callee
from gdviz.optim.stopping import RUNNING

BLOCK = 256
"""This many runs are stepped side by side, and stay in the first-level cache."""
# Rows a power of two apart would compete for the same cache sets.
_STRIDE = BLOCK + 8
_MOST_KEPT = 64
_compiled: dict[str, Any] = {}
_compiling = threading.Lock()


def is_compiled(source: str) -> bool:
    return source in _compiled


def machine_code(source: str) -> Any:
    """`source` defines `kernel(numbers, count, inputs, one)` over two pointers to doubles, which returns an integer."""
    if (found := _compiled.get(source)) is None:
        with _compiling, _without_long_pauses():
            found = _compiled[source] = _compiled.get(source) or _compile(source)
            if len(_compiled) > _MOST_KEPT:
                del _compiled[next(iter(_compiled))]
    return found


@contextmanager
def _without_long_pauses() -> Iterator[None]:
    """Loading numba makes so many lasting objects that each full garbage collection would freeze a waiting window.

    So in a worker they are put out of the collector's sight, once.
    """
    if threading.current_thread() is threading.main_thread() or _compiled or not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _compile(source: str) -> Any:
    import numba

    namespace = FLOAT_NAMES | {
        "floor": np.floor,
        "cbrt": numba.types.ExternalFunction("cbrt", numba.float64(numba.float64)),
        "pow": math.pow,
    }
    exec(compile(source, "<gdviz kernel>", "exec"), namespace)
    doubles = numba.types.CPointer(numba.float64)
    signature = numba.int64(doubles, numba.int64, doubles, numba.float64)
    return numba.cfunc(signature, error_model="numpy")(namespace["kernel"])


def spelled(statements: Iterable[Statement]) -> list[str]:
    """LLVM would turn pow(2, u) into exp2(u), which rounds differently, so it must not see the literals."""
    return [
        str(each._replace(operands=tuple(f"{operand}*one" for operand in each.operands)))
        if callee(each) == "pow"
        else str(each)
        for each in statements
    ]


def function_source(before: list[str], loop: str, body: list[str], after: list[str]) -> str:
    lines = [*before, f"for {loop} in range(count):", *(f" {line}" for line in body), *after]
    return "\n ".join(["def kernel(numbers, count, inputs, one):", *lines])


def block_source(split: SplitStep) -> str:
    """One step of a block of runs, in a loop that vectorises. Gives how many of them stopped."""
    *changed, status = split.operands
    body = [
        *(f"v{row} = numbers[{row * _STRIDE} + run]" for row in range(len(split.own))),
        *spelled(split.statements),
        *(f"numbers[{row * _STRIDE} + run] = {operand}" for row, operand in enumerate(changed)),
        f"numbers[{len(split.own) * _STRIDE} + run] = {status}",
        f"stopped += {status} != {RUNNING}",
    ]
    shared = [f"s{index} = inputs[{index}]" for index in range(len(split.common))]
    return function_source([*shared, "stopped = 0"], "run", body, ["return stopped"])


def _in_blocks(step: Any, runs: Floats, shared: Floats, done: int) -> None:
    """Steps the running columns once for each row of `shared`.

    The last two rows of `runs` are the status and the steps taken. A run that stops leaves its block at once.
    """
    status, first, last = runs.shape[0] - 2, 0, runs.shape[1]
    block, columns = np.empty((status + 1, _STRIDE)), np.empty(BLOCK, np.int64)
    while first < last:
        live = 0
        while first < last and live < BLOCK:
            if runs[status, first] == RUNNING:
                for row in range(status):
                    block[row, live] = runs[row, first]
                columns[live] = first
                live += 1
            first += 1
        taken = 0
        while live:
            stopped = step(block.ctypes, live, shared[taken].ctypes, 1.0)
            taken += 1
            is_last = taken == shared.shape[0]
            place = live if stopped or is_last else 0
            while place:
                place -= 1
                if is_last or block[status, place] != RUNNING:
                    live -= 1
                    for row in range(status + 1):
                        runs[row, columns[place]] = block[row, place]
                        block[row, place] = block[row, live]
                    runs[status + 1, columns[place]] = done + taken
                    columns[place] = columns[live]


@cache
def _compiled_blocks() -> Any:
    idle = machine_code(function_source([], "run", ["pass"], ["return 0"]))
    import numba

    in_blocks = numba.njit(nogil=True)(_in_blocks)
    in_blocks(idle.ctypes, np.ones((2, 1)), np.empty((1, 1)), 0)
    return in_blocks


def block_kernel(source: str) -> Callable[[Floats, Floats, int], None]:
    """`_in_blocks` for a step's source. It releases the GIL."""
    # In this order, so that whoever finds the step compiled never has to wait.
    in_blocks, step = _compiled_blocks(), machine_code(source)
    return partial(in_blocks, step.ctypes)
