"""The iterates as a text table, CSV, JSON or LaTeX. Labels stay text in each.

A report comes in pieces, since the text of a long run is many times larger than its numbers.
"""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import msgspec
import numpy as np

from gdviz.arrays import Floats
from gdviz.formula.latex import latex_label, latex_text, needing
from gdviz.formula.printing import show_name, show_number
from gdviz.notation import printable, rounded, symbol
from gdviz.scene.results import Result, RunResult

Report = Callable[[Result, int | None], Iterator[str]]

TABLE_DIGITS = 9
LATEX_PACKAGES = "amsmath,amssymb,longtable"
_ENDS = 12
"""The rows kept at each end of an abridged table."""
_NUMBERS_A_PIECE = 16_384
_ROWS_A_PAGE = 40
_LETTERS_A_ROW = 90


def _spans(rows: int, width: int) -> Iterator[slice]:
    stride = max(1, _NUMBERS_A_PIECE // width)
    return (slice(first, min(first + stride, rows)) for first in range(0, rows, stride))


def _blocks(table: Mapping[str, Floats]) -> Iterator[Floats]:
    """Some rows at a time, each with its step first."""
    for span in _spans(len(next(iter(table.values()))), len(table)):
        yield np.column_stack([np.arange(span.start, span.stop), *(column[span] for column in table.values())])


def _formatted(line: str, block: Floats) -> str:
    return line * len(block) % tuple(block.ravel().tolist())


def piece_count(result: Result) -> int:
    """About how many pieces a report has."""
    return sum(4 + run.trace.count * len(result.columns_of(run)) // _NUMBERS_A_PIECE for run in result.runs) + 2


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def describe(value: Any, digits: int = 6) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} = {describe(part, digits)}" for name, part in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(describe(part, digits) for part in value)
    return rounded(value, digits) if isinstance(value, float) else str(value)


def _described(entries: Mapping[str, Any], digits: int) -> list[str]:
    return [f"{name.replace('_', ' ').capitalize()}: {describe(value, digits)}" for name, value in entries.items()]


def named_findings(run: RunResult) -> dict[str, Any]:
    """Coefficients go by their terms."""
    findings = dict(run.findings)
    if terms := run.trace.problem.report.terms if findings else ():
        findings["coefficients"] = dict(zip(map(symbol, terms), findings["coefficients"], strict=True))
    metrics = findings.pop("metrics", {})
    for key, name in {"r2": "R²", "accuracy": "accuracy"}.items():
        if key in metrics.get("train", ()):
            parts = {part: "undefined" if each[key] is None else each[key] for part, each in metrics.items()}
            both = {"train": parts["train"], "validation": parts.get("val")}
            findings = {name: both if "val" in parts else parts["train"]} | findings
    return findings


def findings_lines(run: RunResult, digits: int) -> list[str]:
    return _described(named_findings(run), digits if run.trace.problem.report.terms else min(digits, 4))


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{_one_line(line)}\n" for line in lines)


def as_table(result: Result, digits: int | None = None, is_abridged: bool = False) -> Iterator[str]:
    digits = digits or TABLE_DIGITS
    yield _lines([result.problem.title, *_described(result.problem.facts(), digits)])
    for run in result.runs:
        table = result.columns_of(run)
        widths = [max(digits + 7, len(heading)) for heading in table]
        line = "%7d " + " ".join(f"%{width}.{digits}g" for width in widths) + "\n"
        headings = (_one_line(heading).rjust(width) for heading, width in zip(table, widths, strict=True))
        yield f"\n{_one_line(run.label)}\n{'step':>7} {' '.join(headings)}\n"
        count = run.trace.count
        if is_abridged and count > 3 * _ENDS:
            for first in (0, count - _ENDS):
                ends = [np.arange(first, first + _ENDS), *(column[first : first + _ENDS] for column in table.values())]
                yield _formatted(line, np.column_stack(ends)).replace("nan", "  -")
                if not first:
                    yield f"{'⋮':>7}   {count - 2 * _ENDS:,} more steps; --all prints them\n"
        else:
            yield from (_formatted(line, block).replace("nan", "  -") for block in _blocks(table))
        yield _lines(
            filter(None, [f"{run.outcome}: {run.verdict}", run.advice, run.spread, *findings_lines(run, digits)])
        )


def _inert(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{text}" if text.lstrip()[:1] in tuple("=+-@") else text


def _csv_line(cells: Iterable[str]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(map(_inert, cells))
    return text.getvalue()


def as_csv(result: Result, digits: int | None = None) -> Iterator[str]:
    for run in result.runs:
        table, label = result.columns_of(run), _csv_line([_one_line(run.label), ""]).removesuffix("\n")
        line = "%d" + (f",%.{digits}g" if digits else ",%r") * len(table) + "\n"
        if run.index == 0:
            yield _csv_line(["run", "step", *table])
        for block in _blocks(table):
            yield label + label.join(_formatted(line, block).replace("nan", "").splitlines(keepends=True))


def _json(value: Any) -> Iterator[str]:
    """Arrays go a block of rows at a time."""
    if isinstance(value, np.ndarray):
        yield "["
        for span in _spans(len(value), value[:1].size):
            yield ("," if span.start else "") + msgspec.json.encode(value[span].tolist()).decode()[1:-1]
        yield "]"
    elif isinstance(value, dict) and value:
        for index, (name, part) in enumerate(value.items()):
            yield ("," if index else "{") + msgspec.json.encode(str(name)).decode() + ":"
            yield from _json(part)
        yield "}"
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for index, part in enumerate(value):
            yield "," if index else "["
            yield from _json(part)
        yield "]"
    else:
        yield msgspec.json.encode(value).decode()


def as_json(result: Result, digits: int | None = None) -> Iterator[str]:
    def entry(run: RunResult) -> dict[str, Any]:
        series = {"points": run.points, "values": run.values, "gradients": run.gradients}
        numbers = {name: each for name, each in series.items() if each.size}
        words = {
            "label": run.label,
            "name": run.name,
            "optimizer": run.trace.spec,
            "outcome": run.outcome,
            "advice": run.advice,
        }
        if run.seeds > 1:
            numbers["final_values"] = run.final_values
        return words | dict(run.findings) | numbers

    yield from _json({"variables": result.variables, **result.problem.facts(), "runs": list(map(entry, result.runs))})
    yield "\n"


def _latex_row(step: float, *numbers: float, digits: int) -> str:
    cells = (f"${show_number(x, 'latex', digits)}$" if x == x else "--" for x in numbers)
    return f"{step:.0f} & {' & '.join(cells)} \\\\\n"


def _latex_table(caption: str, table: Mapping[str, Floats], rows: int, digits: int) -> Iterator[str]:
    """One too long for a page breaks across pages, and repeats its headings. A wide one spreads into both margins."""
    layout, headings = "r" * (len(table) + 1), rf"step & {' & '.join(table)} \\ \hline"
    yield f"\\par\\medskip\\noindent {caption}\\par\\nopagebreak\n"
    if rows > _ROWS_A_PAGE:
        yield "{\\footnotesize\\setlength\\LTleft{0pt plus 1fill minus 1fill}\\setlength\\LTright{\\LTleft}\n"
        yield f"\\begin{{longtable}}{{{layout}}}\n\\hline\n{headings}\n\\endhead\n"
    else:
        yield f"\\smallskip\\centerline{{\\footnotesize\n\\begin{{tabular}}{{{layout}}}\n\\hline\n{headings}\n"
    for block in _blocks(table):
        yield "".join(_latex_row(*row, digits=digits) for row in block.tolist())
    yield f"\\hline\n\\end{{{'longtable' if rows > _ROWS_A_PAGE else 'tabular'}}}}}\n"


def as_latex(result: Result, digits: int | None = None) -> Iterator[str]:
    digits, name = digits or TABLE_DIGITS, show_name(result.value_name, "latex")
    variables = [show_name(each, "latex") for each in result.variables]
    yield needing(LATEX_PACKAGES)
    for run in result.runs:
        table = result.columns_of(run)
        headings = [f"${each}$" for each in (*variables, name, *(rf"\partial {name}/\partial {x}" for x in variables))]
        headings += map(latex_text, list(table)[len(headings) :])
        parts: list[dict[str, Floats]] = [{}]
        letters = 0
        for heading, (plain, column) in zip(headings, table.items(), strict=True):
            # Columns that the page has no room for go on in a further table.
            if (letters := letters + (width := max(digits + 9, len(plain) + 3))) > _LETTERS_A_ROW and parts[-1]:
                parts, letters = [*parts, {}], width
            parts[-1][f"{heading}{{}}" if heading in parts[-1] else heading] = column
        for index, part in enumerate(parts):
            caption = f"{latex_label(run.label)}: {'continued' if index else run.outcome}"
            yield from _latex_table(caption, part, run.trace.count, digits)


def _in_flat_memory(report: Report) -> Report:
    def pieces(result: Result, digits: int | None) -> Iterator[str]:
        for piece in report(result, digits):
            yield piece
            for trace in result.traces:
                trace.release()

    return pieces


REPORTS = {
    name: _in_flat_memory(report)
    for name, report in {"table": as_table, "csv": as_csv, "json": as_json, "latex": as_latex}.items()
}
REPORT_SUFFIXES = {".txt": "table", ".csv": "csv", ".json": "json", ".tex": "latex"}
