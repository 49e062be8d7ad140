"""For problems that record them: training and validation curves, and what each sampler costs and gets wrong."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from gdviz.figures.axes import linear_axis, plot_area
from gdviz.figures.marks import Axis, Box, Entry, Figure, Mark, Pair, Polygon, Text
from gdviz.figures.series import Series, seek, series_figure
from gdviz.figures.summaries import Column, summary_of
from gdviz.figures.theme import Pen, faded
from gdviz.figures.view import Frame, View, has, run_legend
from gdviz.notation import rounded
from gdviz.problems.graphs.classifier import ClassifiesNodes
from gdviz.problems.problem import Problem
from gdviz.scene.results import RunResult

_LOW = 330
_TRAINING_DASH = (4.0, 3.0)


def _records(*names: str) -> Callable[[Problem], bool]:
    return lambda problem: all(name in problem.report.series for name in names)


def _halves(frame: Frame) -> tuple[Box, Box]:
    return frame.box.split(0.5, stacked=frame.box.width < 1.65 * frame.box.height)


def _training(frame: Frame) -> list[Figure]:
    def figure(box: Box, measure: str, label: str) -> Figure:
        pens = [(run, frame.pen(run)) for run in frame.result.shown]
        series = [Series(run, summary_of(run, Column(f"train_{measure}")), _faint(pen), width=1.0) for run, pen in pens]
        series += [Series(run, summary_of(run, Column(f"val_{measure}")), pen) for run, pen in pens]
        return series_figure(frame.within(box), series, label)

    first, second = _halves(frame)
    style = "thin" if frame.theme.patterned else "dashed"
    validation = "validation" if first.height > 200 else "val."
    return [
        replace(figure(first, "loss", f"{validation} loss"), notes=(f"{style}: training",)),
        figure(second, "accuracy", f"{validation} accuracy"),
    ]


def _faint(pen: Pen) -> Pen:
    return Pen(faded(pen.colour, 0.85), pen.dash or _TRAINING_DASH, pen.shape)


def _sampling_legend(frame: Frame) -> list[Entry]:
    def with_mean(entry: Entry, run: RunResult) -> Entry:
        errors = run.trace.extras["error"]
        errors = errors[errors < 1e100]
        has_mean = frame.box.height > _LOW and run.outcome and errors.any()
        return entry._replace(text=f"{entry.text}: mean error {rounded(errors.mean(), 2)}") if has_mean else entry

    return list(map(with_mean, run_legend(frame), frame.result.shown))


def _bias_and_spread(frame: Frame) -> Figure:
    """Two bars a run, at the last of the steps 0, 1, 2, 4, … that it has reached, since each takes many subgraphs."""
    problem, theme, runs = frame.problem_as(ClassifiesNodes), frame.theme, frame.result.shown
    asked = tuple((run.replay, (1 << frame.step_of(run).bit_length()) // 2) for run in runs)

    def study() -> Iterator[tuple[int, list[tuple[float, float]]]]:
        with np.errstate(all="ignore"):
            found = [problem.bias_and_spread(replay.state_at(step)) for replay, step in asked]
        yield max((step for _, step in asked), default=0), found

    step, found = frame.store.need("bias and spread", asked, study, slow=True)
    area = plot_area(frame.box.inset(top=10))
    top = 1.3 * max((each for pair in found for each in pair if 0 < each < 1e100), default=1.0)
    marks: list[Mark] = []
    for index, (run, pair) in enumerate(zip(runs, found, strict=False)):
        for kind, size in enumerate(pair):
            left, colour = kind + 0.1 + 0.8 * index / len(runs), frame.pen(run).colour
            right, height = left + 0.72 / len(runs), min(size, top)
            marks.append(Polygon(np.array([(left, 0), (right, 0), (right, height), (left, height)]), colour))
            if 0.8 * area.width / 2 / len(runs) > 30:
                marks.append(
                    Text(
                        ((left + right) / 2, height),
                        rounded(size, 2) if size else "≈ 0",
                        theme.ink,
                        (0.5, 1),
                        (0, -2),
                        10,
                    )
                )
    axes = Axis("", ((0.5, "bias"), (1.5, "√variance"))), linear_axis(f"at step {step:,}", (0, top), area.height)
    return Figure(area, ((0, 2), (0, top)), tuple(marks), (), axes, subject="bars", gutter=0)


def _sampling(frame: Frame) -> list[Figure]:
    def figure(box: Box, quantity: str) -> Figure:
        series = [
            Series(run, summary_of(run, Column(quantity)), frame.pen(run), width=1.4) for run in frame.result.shown
        ]
        return series_figure(frame.within(box), series, frame.problem.report.series[quantity])

    first, second = _halves(frame)
    is_row = second.height <= 0.6 * second.width
    if is_row and second.top == first.top:
        first, second = frame.box.split(1 / 3)
    upper, lower = second.split(0.5, stacked=not is_row)
    return [figure(first, "error"), _bias_and_spread(frame.within(upper)), figure(lower, "nodes")]


def _readout(frame: Frame, figure: Figure, at: Pair, quantities: Sequence[str]) -> str:
    if (run := frame.result.focus) is None or figure.subject == "bars":
        return ""
    measured = np.flatnonzero(~np.isnan(run.values))
    if not len(measured):
        return ""
    step = int(measured[np.abs(measured - figure.to_data(at)[0]).argmin()])
    parts = (f"{frame.problem.report.series[name]} {rounded(run.trace.extras[name][step], 4)}" for name in quantities)
    return f"{run.name}, step {step:,}:  {', '.join(parts)}"


TRAINING = View(
    "training",
    "Loss and accuracy",
    _records("val_loss", "val_accuracy"),
    _training,
    "a graph",
    run_legend,
    respond=seek,
    readout=lambda frame, figure, at: _readout(frame, figure, at, ("val_accuracy", "val_loss")),
)
SAMPLING = View(
    "sampling",
    "Sampling error",
    has(ClassifiesNodes),
    _sampling,
    "a graph",
    _sampling_legend,
    respond=seek,
    readout=lambda frame, figure, at: _readout(frame, figure, at, ("error", "nodes")),
)
