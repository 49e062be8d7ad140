"""What the loss view can plot, and the lines of theory that go with each quantity."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdviz.analysis.convergence import bowl_curvatures, predicted_rate, stable_sharpness
from gdviz.analysis.optimum import Optimum, exact_optimum, find_optimum
from gdviz.analysis.sharpness import Samples, sharpness_along
from gdviz.arrays import Floats, norms
from gdviz.figures.axes import number
from gdviz.figures.paths import settled_steps
from gdviz.figures.series import Guide, Series
from gdviz.figures.summaries import Column, Coordinate, Measure, Summary, summary_of
from gdviz.figures.terrain import is_sound
from gdviz.figures.view import Choice, Frame, Toggle
from gdviz.notation import rounded, symbol
from gdviz.optim.outcomes import Outcome
from gdviz.optim.trace import Trace
from gdviz.problems.problem import ESTIMATED, VALIDATION, HasVariables, Problem
from gdviz.problems.stored import Stored, needs_original
from gdviz.scene.results import Result

THEORY = Toggle("theory", "The rate that theory predicts")
_COLUMNS = {"slopes": "gradient_norms"}
_POWERS = {"gap": 2, "distance": 1, "slopes": 1}
"""How each goes with the distance from a quadratic's minimum."""


class Plot(NamedTuple):
    series: list[Series]
    label: str
    scale: str = "auto"
    guides: tuple[Guide, ...] = ()
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Gap:
    problem: Problem
    best: float

    def __call__(self, trace: Trace, rows: slice) -> Floats:
        with np.errstate(all="ignore"):
            # A run on a penalty records other values than f's, and may lie on either side of f*.
            values = (
                Column("values")(trace, rows)
                if trace.problem is self.problem
                else self.problem.values(trace.points[rows])
            )
            gaps = np.abs(values - self.best)
        # Below this, only rounding is left.
        return np.where(gaps <= 8 * np.spacing(abs(self.best)), 0.0, gaps)


@dataclass(frozen=True)
class Distance:
    """To the one among equally good points that the run ends nearest."""

    points: tuple[tuple[float, ...], ...]

    def __call__(self, trace: Trace, rows: slice) -> Floats:
        goals = np.array(self.points)
        with np.errstate(all="ignore"):
            return norms(trace.points[rows] - goals[np.argmin(norms(goals - trace.points[-1]))])


def _sign(result: Result) -> int:
    return -1 if result.scene.maximize else 1


def quantities(result: Result) -> Choice:
    name = symbol(result.value_name)
    options = {
        "auto": "Automatic",
        "values": f"loss {name}" if name == "f" else name,
        "gap": f"{name}* − {name}" if result.scene.maximize else f"{name} − {name}*",
    }
    if result.variables:
        point = "θ" if result.variables[0].startswith("theta") else "x"
        options["distance"] = f"distance ‖{point} − {point}*‖"
    options |= {"slopes": f"gradient norm ‖∇{name}‖", "sharpness": "sharpness", "rates": "learning rate η"}
    if result.variables:
        options["coordinate"] = "one coordinate"
    return Choice("quantity", "Quantity", options | dict(result.problem.report.series))


def coordinates(result: Result) -> Choice:
    return Choice("coordinate", "Coordinate", {name: symbol(name) for name in result.variables})


def curvatures_of(result: Result) -> Floats | None:
    """Where the problem is a quadratic bowl whose own minimum is the answer."""
    problem, sign = result.problem, _sign(result)
    return (
        bowl_curvatures(problem, sign) if isinstance(problem, HasVariables) and exact_optimum(problem, sign) else None
    )


def _optimum(frame: Frame) -> Optimum | None:
    result, sign = frame.result, _sign(frame.result)
    if exact := exact_optimum(result.problem, sign):
        return exact
    traces = tuple(trace for trace in result.all_traces if trace.count)
    key = traces, tuple(map(settled_steps, result.shown)), result.finished, result.limits
    return frame.once("optimum", key, lambda: find_optimum(result.problem, traces, result.limits, sign))


def _usual_quantity(frame: Frame) -> str:
    """The gap where losses level off above zero, since on a log axis they would all look alike."""
    result = frame.result
    exact, starts = exact_optimum(result.problem, _sign(result)), [run.values[0] for run in result.shown]
    if exact and frame.shows(THEORY):
        return "gap"
    if result.scene.maximize or not result.variables or not starts or VALIDATION in result.problem.report.series:
        return "values"
    if exact:
        return "gap" if exact.value > 1e-14 * max(starts) else "values"
    if not (sound := [run for run in result.shown if is_sound(run)]):
        return "values"
    best = min(sound, key=lambda run: run.values[-1])
    late, end = best.values[best.trace.count // 2 :], best.values[-1]
    is_level = best.outcome == Outcome.MINIMUM or np.nanmedian(late) < 1.05 * end < best.values[0]
    if not (is_level and end > 1e-9 * max(starts)):
        return "values"
    found = _optimum(frame)
    return "gap" if found and found.value > 0.5 * end else "values"


def plot_of(frame: Frame) -> Plot:
    result, offered = frame.result, quantities(frame.result)
    quantity, name = frame.choice(offered), symbol(result.value_name)
    quantity = _usual_quantity(frame) if quantity == "auto" else quantity
    label = name if quantity == "values" else offered.options[quantity]

    def measured(measure: Measure, column: str = "values") -> list[Series]:
        runs = [run for run in result.shown if column in run.trace.columns]
        return [Series(run, summary_of(run, measure), frame.pen(run), run.name) for run in runs]

    if quantity in ("sharpness", "distance") and isinstance(result.problem, Stored):
        raise needs_original(f"The {quantity}")
    if quantity == "sharpness":
        return _sharpness(frame)
    if quantity == "coordinate":
        variable = frame.choice(coordinates(result))
        return Plot(measured(Coordinate(result.variables.index(variable))), symbol(variable), "linear")
    if quantity not in ("gap", "distance"):
        column = _COLUMNS.get(quantity, quantity)
        plot = Plot(measured(Column(column), column), label)
        if column == "values" and (held := measured(Column(VALIDATION), VALIDATION)):
            dashed = [each._replace(pen=each.pen._replace(dash=(2, 1.5)), name="", width=1.5) for each in held]
            plot = Plot([*plot.series, *dashed], label, remarks=("solid: training, dashed: validation",))
    elif (optimum := _optimum(frame)) is None:
        return Plot([], label)
    else:
        measure = Gap(result.problem, optimum.value) if quantity == "gap" else Distance(optimum.points)
        value = f"{name}* = {number(optimum.value, 6)}"
        plot = Plot(measured(measure), label, "log", (), (value if optimum.is_exact else f"{value}, the best found",))
    if quantity in ("values", "gap", "slopes") and any(
        f"{ESTIMATED}values" in run.trace.columns for run in result.shown
    ):
        plot = plot._replace(remarks=(*plot.remarks, "on batches, estimated from a sample of rows"))
    return _with_theory(frame, plot, _POWERS[quantity]) if frame.shows(THEORY) and quantity in _POWERS else plot


def _with_theory(frame: Frame, plot: Plot, power: int) -> Plot:
    if (curvatures := curvatures_of(frame.result)) is None:
        return plot
    guides = []
    for each in plot.series:
        run, steps, values = each.run, each.summary.steps, each.summary.values
        if (
            run.trace.replay
            and run.trace.problem is frame.result.problem
            and len(steps) > 1
            and (rate := predicted_rate(run.method, curvatures))
        ):
            digits = 2 + int(np.clip(-np.log10(abs(1 - rate) or 1), 1, 12))
            with np.errstate(all="ignore"):
                guides.append(Guide(each, steps, values[0] * rate ** (power * steps), f"ρ = {rounded(rate, digits)}"))
    remark = f"dashed: ρ{'²ᵗ' if power == 2 else 'ᵗ'} by theory" if guides else "theory has no rate for these runs"
    return plot._replace(guides=tuple(guides), remarks=(*plot.remarks, remark))


def _sharpness(frame: Frame) -> Plot:
    runs, sign = frame.result.shown, _sign(frame.result)
    extents = tuple((run.trace, settled_steps(run)) for run in runs)

    def produce() -> Iterator[dict[Trace, Samples]]:
        found: dict[Trace, Samples] = {}
        for trace, last in extents:
            for samples in sharpness_along(trace, last, sign):
                found = found if samples is None else found | {trace: samples}
                yield found
        yield found

    found, series, guides = frame.store.need("sharpness", extents, produce, slow=True), [], []
    for run in runs:
        if run.trace not in found:
            continue
        steps, values = found[run.trace]
        kept = np.abs(values) < 1e300
        series.append(Series(run, Summary(steps[kept], values[kept]), frame.pen(run), run.name))
        if run.trace.replay and (edge := stable_sharpness(run.method)):
            span = np.array([0, min(1, frame.result.last_step), frame.result.last_step])
            guides.append(Guide(series[-1], span, np.full(3, edge[1]), f"{edge[0]} = {rounded(edge[1], 4)}"))
    remarks = [f"the largest eigenvalue of {'−' if sign < 0 else ''}∇²{symbol(frame.problem.name)}"]
    if any(run.repeats for run in runs):
        remarks.append("first seed only")
    if len(series) < len(runs):
        remarks.append("measuring…")
    return Plot(series, "sharpness", "auto", tuple(guides), tuple(remarks))
