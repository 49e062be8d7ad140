"""Runs are named by what sets them apart."""

from collections import Counter
from collections.abc import Sequence
from itertools import count

from gdviz.notation import rounded, rounded_point, symbol
from gdviz.optim.solver import Solver
from gdviz.optim.trace import Trace
from gdviz.problems.settings import Setting
from gdviz.scene.scene import Run

_LONGEST_TEXT = 22


def run_names(runs: Sequence[Run], traces: Sequence[Trace]) -> list[str]:
    """A run's own label is its whole name. The other names are unique, and say no more than they need to."""
    solvers = {i: trace.replay.solver for i, trace in enumerate(traces) if trace.replay and not runs[i].name}
    titles = {index: _title(solver) for index, solver in solvers.items()}
    names = [run.name or titles.get(index, "Path") for index, run in enumerate(runs)]
    for title in set(titles.values()):
        alike = [index for index in titles if titles[index] == title]
        for index, details in zip(alike, _details([solvers[index] for index in alike], title), strict=True):
            names[index] = ", ".join([title, *details])
    repeated = {name for name, times in Counter(names).items() if times > 1}
    for index, (run, name) in enumerate(zip(runs, names, strict=True)):
        if name in repeated and not run.name:
            names[index] = next(each for number in count(1) if (each := f"{name} #{number}") not in names)
    return names


def _title(solver: Solver) -> str:
    """Plain descent on an estimated gradient has names of its own, of which the last is the most exact."""
    method = solver.method
    if method.optimizer.name != "gd" or solver.estimator.exact:
        return method.optimizer.title
    variants = [each.variant(method.values[each.name]) for each in method.table if each.variant]
    return next(filter(None, reversed(variants)), method.optimizer.title)


def _details(solvers: Sequence[Solver], title: str) -> list[list[str]]:
    """For each of some runs of one title, the fewest phrases that tell it from the others."""
    details: list[list[str]] = [[] for _ in solvers]
    if len(solvers) == 1:
        return details
    settings = {each.name: each for solver in solvers for each in solver.method.table}
    # Words say the most. A rate comes last, since it tends to differ whenever anything else does.
    ranked = sorted(settings.values(), key=lambda each: (each.scale == "rate", bool(each.only_with), each.numeric))
    columns = [_phrases(solvers, setting, title) for setting in ranked]
    starts = _starts(solvers)
    # A suggested rate follows the start, and so does not explain it.
    columns.insert(sum(each.scale != "rate" for each in ranked), starts)
    for phrases in columns:
        keys = [tuple(each) for each in details]
        for key, own, phrase in zip(keys, details, phrases, strict=True):
            if phrase and any(other != phrase for peer, other in zip(keys, phrases, strict=True) if peer == key):
                own.append(phrase)
    return details


def _phrases(solvers: Sequence[Solver], setting: Setting, title: str) -> list[str]:
    values = [each.method.values.get(setting.name) if setting.applies(each.method.values) else None for each in solvers]
    numbers = {value for value in values if isinstance(value, float | int)}
    digits = next(digits for digits in range(3, 18) if len({rounded(each, digits) for each in numbers}) == len(numbers))

    def phrase(value: float | str | None) -> str:
        is_off = value == setting.default and (isinstance(value, str) or not value)
        if value is None or is_off or (value == setting.low and setting.variant and setting.variant(value) == title):
            return ""
        if isinstance(value, str):
            text = (setting.variant and setting.variant(value)) or value
            return text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 1]}…"
        name, number = symbol(setting.name), f"{value:.0f}" if setting.whole else rounded(value, digits)
        return f"{name} = {number}" if len(name) <= 2 else f"{name.replace('_', ' ')} {number}"

    return list(map(phrase, values))


def _starts(solvers: Sequence[Solver]) -> list[str]:
    starts = [solver.problem.layout.join(solver.start)[:4] for solver in solvers]
    return [f"from {rounded_point(start, 3, 3)}" for start in starts]
