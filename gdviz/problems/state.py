"""Where a run stands, and what is measured there."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from gdviz.arrays import Floats, Mask
from gdviz.problems.layout import Leaves


class State(NamedTuple):
    """All that a run needs to go on. Never changed in place, so that any state is a checkpoint."""

    step: int
    x: Leaves
    gradient: Leaves = ()
    """The estimate at x, if the solver asked for one."""
    slots: Any = ()
    """What the solver carries over."""
    rate: float = float("nan")
    """That of the step which led here."""
    memory: Any = None
    """What the estimator carries over."""
    calls: int = 1
    """The values, gradients and Hessians that the step asked for."""


class States:
    """Consecutive states. They may be given as bare tuples, since naming each would slow the hot loop."""

    def __init__(self, rows: Sequence[tuple[Any, ...]]) -> None:
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> State:
        return State._make(self._rows[index])

    def after(self, first: State) -> "States":
        return States([first, *self._rows])

    def column(self, field: str) -> list[Any]:
        return list(map(itemgetter(State._fields.index(field)), self._rows))


class Measurements(NamedTuple):
    """A row for each of some consecutive steps."""

    points: Floats
    values: Floats
    gradients: Floats
    """True gradients, whatever the estimator. Like the points, they have no columns where there are no variables."""
    gradient_norms: Floats
    measured: Mask | None = None
    """Where values and gradients are worked out only at a stride, which rows have them."""
    extras: Mapping[str, Floats] = {}
    """More series, a number a step."""

    def head(self, count: int) -> "Measurements":
        extras = {name: series[:count] for name, series in self.extras.items()}
        return Measurements._make([*(None if each is None else each[:count] for each in self[:-1]), extras])
