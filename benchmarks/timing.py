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


def command_seconds(*arguments: str, repeats: int = 3) -> float:
    """The whole `gdviz` command, from starting Python to its exit."""
    command = [sys.executable, "-m", "gdviz", *arguments]
    return median_seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats, warm=False)
