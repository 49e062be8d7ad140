"""For problems that record them: training and validation curves, and what each sampler costs and gets wrong."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gdviz.figures.marks import Box, Entry, Figure, Pair
from gdviz.figures.series import Series, seek, series_figure
from gdviz.figures.summaries import Column, summary_of
from gdviz.figures.theme import Pen, faded
from gdviz.figures.view import Frame, View, run_legend
from gdviz.notation import rounded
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


def _sampling(frame: Frame) -> list[Figure]:
    def figure(box: Box, quantity: str) -> Figure:
        series = [
            Series(run, summary_of(run, Column(quantity)), frame.pen(run), width=1.4) for run in frame.result.shown
        ]
        return series_figure(frame.within(box), series, frame.problem.report.series[quantity])

    first, second = _halves(frame)
    return [figure(first, "error"), figure(second, "nodes")]


def _readout(frame: Frame, figure: Figure, at: Pair, quantities: Sequence[str]) -> str:
    if (run := frame.result.focus) is None:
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
    _records("error", "nodes"),
    _sampling,
    "a graph",
    _sampling_legend,
    respond=seek,
    readout=lambda frame, figure, at: _readout(frame, figure, at, ("error", "nodes")),
)
