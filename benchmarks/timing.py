"""What the benchmarks share. Each module has `measure()`, which yields rows; `python -m benchmarks` prints them."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    task: str
    ours: float
    unit: str = "s"
    """`s`, `MB`, `fps` or `%`."""
    peer: str = ""
    theirs: float | None = None
    target: str = ""


def median_seconds(work: Callable[[], object], repeats: int = 9, warm: bool = True) -> float:
    if warm:
        work()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def first_seconds(module: str, making: str, repeats: int = 3) -> float:
    """The least time that the work takes as the first in a process. `making` gives it, and does the imports."""
    code = f"from {module} import *; print(median_seconds({making}, 1, warm=False))"
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(repeats))


def best_in_turns(repeats: int, *works: Callable[[], object]) -> list[float]:
    """In turns, so that a busy moment slows each of them."""
    times = [[median_seconds(work, 1, warm=False) for work in works] for _ in range(repeats + 1)]
    return list(map(min, zip(*times[1:], strict=True)))


def command_seconds(*arguments: str, repeats: int = 3) -> float:
    """The whole `gdviz` command, from starting Python to its exit."""
    command = [sys.executable, "-m", "gdviz", *arguments]
    return median_seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats, warm=False)
