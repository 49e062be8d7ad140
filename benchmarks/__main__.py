"""Times every feature, with its peers in the same run, and prints Markdown tables.

Usage: xvfb-run python -m benchmarks [MODULE ...]
"""

import importlib
import subprocess
import sys

from benchmarks.timing import Row

MODULES = (
    "runs",
    "solvers",
    "functions",
    "constraints",
    "window",
    "slides",
    "exports",
    "maps",
    "tables",
    "networks",
    "graphs",
    "recording",
)


def _amount(value: float, unit: str) -> str:
    if unit != "s":
        return f"{value:.1f}%" if unit == "%" else f"{value:,.0f} {unit}"
    scale, name = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{value * scale:.3g} {name}"


def _line(row: Row) -> str:
    peer = "" if row.theirs is None else f"{row.peer}: {_amount(row.theirs, row.unit)}"
    ratio = (
        f"{row.theirs / row.ours:.{1 if row.theirs > 0.3 * row.ours else 2}f}×"
        if row.theirs is not None and row.unit == "s"
        else ""
    )
    return f"| {row.task} | {_amount(row.ours, row.unit)} | {peer} | {ratio} | {row.target} |"


def main(names: list[str]) -> None:
    if len(names) != 1:
        # A process each, so that one module's imports and threads do not slow the next.
        for name in names or MODULES:
            subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
        return
    print(f"\n### {names[0].capitalize()}\n\n| task | gdviz | peer | ratio | target |\n|---|---|---|---|---|")
    for row in importlib.import_module(f"benchmarks.{names[0]}").measure():
        print(_line(row), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
