"""The iterates as a text table, CSV, JSON or LaTeX. Labels stay text in each."""

import csv
import io
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import msgspec
import numpy as np

from gdviz.arrays import Floats
from gdviz.formula.printing import latex_text, show_name, show_number
from gdviz.notation import rounded, symbol
from gdviz.scene.results import Result, RunResult

TABLE_DIGITS = 9


def columns(result: Result, run: RunResult) -> dict[str, Floats]:
    """The run's numbers by heading."""
    problem, name = result.problem, result.problem.name
    points = dict(zip(problem.variables, run.points.T, strict=True))
    gradients = {f"d{name}/d{each}": column for each, column in zip(problem.variables, run.gradients.T, strict=True)}
    extras = {} if problem.variables else {label: run.trace.extras[key] for key, label in problem.series.items()}
    return points | {name if name not in points else f"{name}()": run.values} | gradients | extras


def _rows(table: Mapping[str, Floats]) -> Iterator[tuple[int, list[float]]]:
    return enumerate(np.column_stack(list(table.values())).tolist())


def _one_line(text: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def describe(value: Any, digits: int = 6) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} = {describe(part, digits)}" for name, part in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(describe(part, digits) for part in value)
    return rounded(value, digits) if isinstance(value, float) else str(value)


def _described(entries: Mapping[str, Any], digits: int) -> list[str]:
    return [f"{name.replace('_', ' ').capitalize()}: {describe(value, digits)}" for name, value in entries.items()]


def findings_lines(run: RunResult, digits: int) -> list[str]:
    findings = dict(run.findings)
    if terms := run.trace.stepper.problem.terms if findings else ():
        findings["coefficients"] = dict(zip(map(symbol, terms), findings["coefficients"], strict=True))
        return _described(findings, digits)
    return _described(findings, min(digits, 4))


def as_table(result: Result, digits: int | None = None) -> str:
    digits = digits or TABLE_DIGITS
    lines = [_one_line(line) for line in (result.problem.title, *_described(result.problem.facts(), digits))]
    for run in result.runs:
        table = columns(result, run)
        widths = [max(digits + 7, len(heading)) for heading in table]
        template = "{:>7} " + " ".join(f"{{:>{width}.{digits}g}}" for width in widths)
        headings = (_one_line(heading).rjust(width) for heading, width in zip(table, widths, strict=True))
        lines += ["", _one_line(run.label), f"{'step':>7} {' '.join(headings)}"]
        lines += [template.format(step, *row).replace("nan", "  -") for step, row in _rows(table)]
        lines += map(
            _one_line,
            filter(None, [f"{run.outcome}: {run.verdict}", run.advice, *findings_lines(run, digits)]),
        )
    return "\n".join(lines) + "\n"


def _inert(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{text}" if text.lstrip()[:1] in tuple("=+-@") else text


def as_csv(result: Result, digits: int | None = None) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for run in result.runs:
        table, label = columns(result, run), _inert(_one_line(run.label))
        if run.index == 0:
            writer.writerow(["run", "step", *map(_inert, table)])
        for step, row in _rows(table):
            writer.writerow([label, step, *((f"{x:.{digits}g}" if digits else x) if x == x else "" for x in row)])
    return text.getvalue()


def as_json(result: Result, digits: int | None = None) -> str:
    def entry(run: RunResult) -> dict[str, Any]:
        series = {"points": run.points, "values": run.values, "gradients": run.gradients}
        numbers = {name: each.tolist() for name, each in series.items() if each.size}
        words = {
            "label": run.label,
            "optimizer": run.method.spec(),
            "outcome": run.outcome,
            "advice": run.advice,
        }
        return words | dict(run.findings) | numbers

    report = {
        "variables": result.variables,
        **result.problem.facts(),
        "runs": [entry(run) for run in result.runs],
    }
    return msgspec.json.encode(report).decode() + "\n"


def as_latex(result: Result, digits: int | None = None) -> str:
    name, variables = (
        show_name(result.problem.name, "latex"),
        [show_name(each, "latex") for each in result.variables],
    )
    lines = []
    for run in result.runs:
        table = columns(result, run)
        headings = [f"${each}$" for each in (*variables, name, *(rf"\partial {name}/\partial {x}" for x in variables))]
        headings += map(latex_text, list(table)[len(headings) :])
        lines += [
            rf"\begin{{tabular}}{{{'r' * (len(table) + 1)}}}",
            rf"\multicolumn{{{len(table) + 1}}}{{l}}{{{latex_text(_one_line(run.label))}: {run.outcome}}} \\ \hline",
            rf"step & {' & '.join(headings)} \\ \hline",
        ]
        for step, row in _rows(table):
            cells = (f"${show_number(x, 'latex', digits or TABLE_DIGITS)}$" if x == x else "--" for x in row)
            lines.append(rf"{step} & {' & '.join(cells)} \\")
        lines += [r"\hline", r"\end{tabular}", ""]
    return "\n".join(lines)


REPORTS: dict[str, Callable[[Result, int | None], str]] = {
    "table": as_table,
    "csv": as_csv,
    "json": as_json,
    "latex": as_latex,
}
REPORT_SUFFIXES = {".txt": "table", ".csv": "csv", ".json": "json", ".tex": "latex"}
