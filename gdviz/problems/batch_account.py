"""For the inspector: the rows behind a step's gradient, and their sum."""

from collections.abc import Iterator

import numpy as np

from gdviz.arrays import Floats, Ints
from gdviz.notation import counted, listed, rounded, rounded_point
from gdviz.problems.batches import Memory
from gdviz.problems.problem import State
from gdviz.problems.regression_losses import Loss
from gdviz.problems.table_dataset import Dataset

_MOST_LISTED = 8


def account(loss: Loss, data: Dataset, state: State) -> list[str]:
    with np.errstate(all="ignore"):
        return list(_lines(loss, data, state[0], state[1][0], state[2][0], state[4]))


def _lines(loss: Loss, data: Dataset, step: int, point: Floats, estimate: Floats, memory: Memory) -> Iterator[str]:
    batches, g = memory.batches, rounded_point(estimate)
    if batches.uses_all(step):
        why = "" if batches.estimator == "plain" else f"{batches.estimator.upper()} starts an inner loop. "
        yield f"{why}g is the mean gradient of all {batches.count:,} rows."
        if batches.count <= _MOST_LISTED:
            yield from _row_lines(loss, data, point, np.arange(batches.count))
        yield f"Their sum is {rounded_point(estimate * batches.count)}, so g = sum / {batches.count:,} = {g}."
        return
    rows = batches.rows(step)
    yield f"The batch is {counted(len(rows), 'row')} of {batches.count:,}: {_places(data, rows)}."
    yield from _row_lines(loss, data, point, rows)
    mean = loss.batch_gradient(point, rows)
    summed = f"Their sum is {rounded_point(mean * len(rows))}"
    if memory.anchor is None:
        yield f"{summed}, so g = sum / {len(rows):,} = {g}."
        return
    place, known = memory.anchor
    where, what = ("the snapshot", "full gradient") if batches.estimator == "svrg" else ("the last iterate", "estimate")
    parts = (rounded_point(part) for part in (mean, loss.batch_gradient(place, rows), known))
    yield f"{summed}. g is their mean, less their mean at {where} {rounded_point(place)}, plus the {what} there:"
    yield "g = {} − {} + {} = {}.".format(*parts, g)


def _places(data: Dataset, rows: Ints) -> str:
    return f"line{'s' * (len(rows) > 1)} {listed(map(str, data.lines[rows].tolist()), 40)}"


def _row_lines(loss: Loss, data: Dataset, point: Floats, rows: Ints) -> Iterator[str]:
    shown = rows[:_MOST_LISTED]
    predictions = loss.predictions(point, loss.inputs[shown])
    for row, prediction, gradient in zip(shown, predictions, loss.row_gradients(point, shown), strict=True):
        numbers = f"x = {rounded_point(data.features[row])}, y = {rounded(data.target[row])}, h = {rounded(prediction)}"
        yield f"Line {data.lines[row]}: {numbers}, gradient {rounded_point(gradient)}"
    if len(rows) > len(shown):
        yield f"… and {counted(len(rows) - len(shown), 'more row')}."
