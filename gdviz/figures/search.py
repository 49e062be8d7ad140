"""The line search of the latest step: f against the rate, the trials, and the conditions that they had to meet."""

from collections.abc import Iterator, Sequence

import numpy as np

from gdviz.analysis.grids import defined, robust_range
from gdviz.arrays import Floats, Mask
from gdviz.figures.axes import linear_axes, padded, plot_area
from gdviz.figures.curve import through
from gdviz.figures.geometry import inside
from gdviz.figures.ideas import latest_step
from gdviz.figures.layer import label
from gdviz.figures.marks import Dots, Entry, Figure, Lines, Mark
from gdviz.figures.theme import Theme, faded
from gdviz.figures.view import Frame, View, has
from gdviz.notation import counted, rounded, symbol
from gdviz.optim.searches import FLATTENING, SUFFICIENT_DECREASE, Line, Trial
from gdviz.optim.solver import Explanation
from gdviz.problems.problem import HasVariables, is_cheap

_WIDEST = 9.0
"""How far the axis may reach, in rates taken."""


def _build(frame: Frame) -> list[Figure]:
    step, run = latest_step(frame, "search"), frame.result.focus
    if step and step.line and step.trials and any(0 < trial.rate < 1e300 for trial in step.trials):
        line = step.line
        if is_cheap(frame.problem):
            return [_figure(frame, step, line)]
        return [frame.once("search", (step, frame.box, frame.theme), lambda: _figure(frame, step, line))]
    if run and (last := min(frame.step, run.trace.steps)):
        return [_unsearched(frame, run.points[last - 1], run.points[last], last)]
    note = "Step forward to see step 1."
    return [Figure(plot_area(frame.box), ((0, 1), (0, 1)), notes=(note,), notes_on_top=True)]


def _unsearched(frame: Frame, before: Floats, after: Floats, step: int) -> Figure:
    """What a search would have had to choose from."""
    theme, area, shares = frame.theme, plot_area(frame.box.inset(top=16)), np.linspace(0, 3, 61)
    with np.errstate(all="ignore"):
        values = defined(frame.subsampled.values(before + shares[:, None] * (after - before)))
        curve, window = np.column_stack([shares, values]), ((0.0, 3.0), padded(*robust_range(values), 0.14))
    marks = Lines(curve, theme.muted, 2.2), Dots(curve[shares == 1], theme.step, 10.0)
    axes = linear_axes(("multiple of the step", symbol(frame.problem.name)), window, area)
    return Figure(area, window, marks, (), axes, True, heading=f"Step {step} was taken without a line search")


def _figure(frame: Frame, step: Explanation, line: Line) -> Figure:
    theme, area, method, trials = frame.theme, plot_area(frame.box.inset(top=16)), step.solver.method, step.trials
    sign, name, taken = method.sign, symbol(frame.problem.name), trials[-1].rate or trials[0].rate
    span = 0.0, 1.12 * max([1.9 * taken, *(each.rate for each in trials if each.rate < _WIDEST * taken)])
    with np.errstate(all="ignore"):
        rates = np.linspace(*span, 161 if is_cheap(frame.problem) else 41)
        values = defined(np.array([line.value(rate) for rate in rates.tolist()]))
        lowest = float(np.nanmin([line.start_value, *values]))
        # A wall must not flatten the dip.
        highest = min(float(np.nanmax([line.start_value, *values])), 4 * line.start_value - 3 * lowest)
        low, high = sorted(sign * each for each in padded(lowest, highest, 0.14))
        window, curve, start = (
            (span, (low, high)),
            np.column_stack([rates, sign * values]),
            (0, sign * line.start_value),
        )
        marks: list[Mark] = []
        if method.search != "exact":
            is_met = values <= line.start_value + SUFFICIENT_DECREASE * rates * line.start_slope
            if method.search == "wolfe":
                is_met &= np.abs(np.gradient(values, rates)) <= -FLATTENING * line.start_slope
            bound = through(np.array(start), sign * SUFFICIENT_DECREASE * line.start_slope, span)
            marks += [
                Lines(np.where(is_met[:, None], curve, np.nan), faded(theme.scaled, 0.3), 9.0),
                Lines(bound, theme.carried, 1.4, (2, 3)),
            ]
        marks += [
            Lines(through(np.array(start), sign * line.start_slope, span), theme.gradient, 1.4, (5, 3)),
            Lines(curve, theme.muted, 2.2),
        ]
        places = np.array([(each.rate, sign * each.value) for each in trials])
        # A trial too high to show sits at the edge.
        places[:, 1] = np.clip(np.nan_to_num(places[:, 1], nan=sign * np.inf), *padded(low, high, -0.03))
        marks += _trial_marks(trials, places, inside(places, window), span[1], sign, theme)
        if method.search != "armijo":
            around = taken - 0.1 * span[1], taken + 0.1 * span[1]
            marks.append(Lines(through(places[-1], sign * line.slope(trials[-1].rate), around), theme.step, 1.4))
    beyond = sum(each.rate > span[1] for each in trials)
    heading = f"Step {step.step}: η = {rounded(trials[-1].rate, 4)} after {counted(len(trials), 'trial')}"
    axes = linear_axes(("rate η", f"{name} after the step"), window, area)
    heading += f", {beyond} off to the right" if beyond else ""
    return Figure(area, window, tuple(marks), (), axes, True, heading=heading)


def _trial_marks(
    trials: Sequence[Trial], places: Floats, shown: Mask, width: float, sign: int, theme: Theme
) -> Iterator[Mark]:
    yield Dots(places[:-1], theme.error, 9.0, "cross")
    yield Dots(places[-1:], theme.step, 10.0)
    numbered: list[float] = []
    for index in reversed(range(len(trials))):
        if shown[index] and all(abs(trials[index].rate - other) > 0.04 * width for other in numbered):
            numbered.append(trials[index].rate)
            yield label(places[index], str(index + 1), theme.ink, theme, np.array([0.6, -sign]))


def _legend(frame: Frame) -> list[Entry]:
    run, theme = frame.result.focus, frame.theme
    if (search := run.method.search if run and run.trace.replay else "none") == "none":
        return []
    entries = [Entry("first slope", theme.gradient, None, (5, 3)), Entry("rejected", theme.error, "cross", None)]
    if search == "exact":
        return [*entries, Entry("taken: the slope is zero", theme.step)]
    met = "good enough" if search == "armijo" else "good and flat enough"
    bound = Entry("Armijo's bound", theme.carried, None, (2, 3))
    return [*entries, bound, Entry(met, faded(theme.scaled, 0.4), "square", None)]


VIEW = View("search", "Line search", has(HasVariables), _build, "a function of named variables", _legend)
