"""For the inspector: the rows behind a step's gradient, and their sum."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from gdviz.arrays import Floats, Ints
from gdviz.notation import counted, equals_sign, listed, rounded, rounded_point
from gdviz.problems.state import State
from gdviz.problems.sums.batches import Memory
from gdviz.problems.sums.loss import Loss
from gdviz.problems.tables.dataset import Dataset

_MOST_WORKED = 8
_MOST_NAMED = 40


def describe_batch(loss: Loss, data: Dataset, state: State, digits: int = 6) -> list[str]:
    lines, memory = _BatchDescription(loss, data, state.x[0], state.gradient[0], digits), state.memory
    with np.errstate(all="ignore"):
        return list(lines.of_all(memory) if memory.batches.uses_all(state.step) else lines.of_batch(memory, state.step))


@dataclass(frozen=True)
class _BatchDescription:
    loss: Loss
    data: Dataset
    point: Floats
    estimate: Floats
    digits: int

    def of_all(self, memory: Memory) -> Iterator[str]:
        count, estimator = memory.batches.count, memory.batches.estimator
        why = "" if estimator == "plain" else f"{estimator.upper()} starts an inner loop. "
        yield f"{why}g is the mean gradient of all {count:,} rows."
        if count <= _MOST_WORKED:
            yield from self._worked(np.arange(count))
        yield self._mean_of(np.arange(count) if count <= _MOST_WORKED else None, count)

    def of_batch(self, memory: Memory, step: int) -> Iterator[str]:
        rows = memory.batches.rows(step)
        lines = listed(map(str, self.data.lines[rows].tolist()), _MOST_NAMED)
        lines = f"lines {lines}" if len(rows) > 1 else f"line {lines}"
        yield f"The batch is {len(rows):,} of the {memory.batches.count:,} rows: {lines}."
        yield from self._worked(rows)
        if memory.anchor is None:
            yield self._mean_of(rows, len(rows))
            return
        (place, known), mean = memory.anchor, self.loss.batch_gradient(self.point, rows)
        is_svrg = memory.batches.estimator == "svrg"
        where, what = ("the snapshot", "full gradient") if is_svrg else ("the last iterate", "estimate")
        yield f"{self._sum(mean * len(rows), rows)}."
        yield f"g is their mean, less their mean at {where} {self._spelled(place)}, plus the {what} there:"
        parts = mean, self.loss.batch_gradient(place, rows), known, self.estimate
        sign = equals_sign(lambda now, then, base: now - then + base, self.digits, *parts)
        yield "g = {} − {} + {} {sign} {}.".format(*map(self._spelled, parts), sign=sign)

    def _mean_of(self, rows: Ints | None, count: int) -> str:
        total = self.estimate * count
        sign = equals_sign(lambda each: each / count, self.digits, total, self.estimate)
        return f"{self._sum(total, rows)}, so g = sum / {count:,} {sign} {self._spelled(self.estimate)}."

    def _sum(self, total: Floats, rows: Ints | None) -> str:
        """A reader can add the rows up only where all of them are shown."""
        if rows is not None and len(rows) <= _MOST_WORKED:
            terms = self.loss.row_gradients(self.point, rows)
            if equals_sign(lambda *each: sum(each, Decimal()), self.digits, *terms, total) == "≈":
                return f"Their sum is ≈ {self._spelled(total)}"
        return f"Their sum is {self._spelled(total)}"

    def _worked(self, rows: Ints) -> Iterator[str]:
        loss, data, shown = self.loss, self.data, rows[:_MOST_WORKED]
        predictions = loss.predictions(self.point, loss.inputs[shown])
        for row, h, gradient in zip(shown, predictions, loss.row_gradients(self.point, shown), strict=True):
            x, inputs = data.features[row], loss.inputs[row]
            is_plain = len(inputs) <= len(x) + 1 and np.array_equal(inputs[-len(x) :], x)
            terms = self._spelled(x) + ("" if is_plain else f" → {self._spelled(inputs[1:])}")
            numbers = f"y = {rounded(data.target[row], self.digits)}, h = {self._spelled(np.atleast_1d(h))}"
            yield f"Line {data.lines[row]}: x = {terms}, {numbers}, gradient {self._spelled(gradient)}"
        if len(rows) > len(shown):
            yield f"… and {counted(len(rows) - len(shown), 'more row')}."

    def _spelled(self, vector: Floats) -> str:
        return rounded_point(vector, self.digits)
