"""What a view is, and what its builder is given."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar, cast

from gdviz.figures.marks import Box, Entry, Figure, Pair
from gdviz.figures.theme import Pen, Theme
from gdviz.options import Span
from gdviz.problems.problem import HasVariables, Problem
from gdviz.scene.edits import focus_of
from gdviz.scene.results import Result, RunResult
from gdviz.scene.scene import Scene

T = TypeVar("T")
Capability = TypeVar("Capability", bound=Problem)


class NotReady(Exception):
    """A builder needs something that a worker is still making. The last picture stays meanwhile."""


class Draft(NamedTuple, Generic[T]):
    value: T | None = None
    note: str = ""
    """What is still to come."""


class Hint(Enum):
    FLUSH = "A long call comes next: show the last draft first, and drop the work if it is out of date."


class Refinement(Protocol[T]):
    """Work that is too long to wait for, unless nobody is watching."""

    @property
    def is_slow(self) -> bool: ...
    def sketch(self) -> Iterable[Draft[T]]: ...
    def finer(self) -> Iterable[Draft[T] | Hint]: ...
    def final(self) -> Draft[T]: ...


class Store(Protocol):
    def need(self, name: str, key: Hashable, produce: Callable[[], Iterable[T]], slow: bool = False) -> T:
        """The latest value of `produce`, which yields ever better ones and is run again when `key` changes.

        In an export this is the final value. In the window a worker thread runs `produce`, and until
        it yields, this is the last value under `name` for the same problem, or else raises NotReady.
        Work that may hold its thread for long between yields must say it is `slow`.
        """

    def refine(self, name: str, key: Hashable, work: Refinement[T]) -> Draft[T]:
        """The best draft so far, which may be that of an earlier key."""

    def steady(self, name: str, value: T) -> T:
        """The value as it was when it last came to rest, so that what is built on it holds still during a drag."""

    def is_still(self, name: str, value: object) -> bool:
        """Whether the value has lasted a moment, so that slow, fine work on it is worth doing."""


class Immediate:
    """The store that does the work at once."""

    def __init__(self) -> None:
        self._values: dict[str, tuple[Hashable, Any]] = {}

    def need(self, name: str, key: Hashable, produce: Callable[[], Iterable[T]], slow: bool = False) -> T:
        if name not in self._values or self._values[name][0] != key:
            for value in produce():
                latest = value
            self._values[name] = key, latest
        found: T = self._values[name][1]
        return found

    def refine(self, name: str, key: Hashable, work: Refinement[T]) -> Draft[T]:
        return self.need(name, key, lambda: [work.final()])

    def steady(self, name: str, value: T) -> T:
        return value

    def is_still(self, name: str, value: object) -> bool:
        return True


class Choice(NamedTuple):
    """A setting of a view, kept in the scene under `name`. The first option is the default."""

    name: str
    label: str
    options: Mapping[str, str]
    matters: Callable[[Result], bool] = lambda result: True
    """Otherwise it would change nothing, and is left out of the window's menu."""


class Toggle(NamedTuple):
    """An overlay that the user turns on."""

    name: str
    label: str


@dataclass(frozen=True)
class Frame:
    result: Result
    step: int
    box: Box
    theme: Theme
    store: Store
    hover: Pair | None = None
    """The pointer's place on the page, for views that preview."""
    in_pane: bool = False
    """A landscape then fills its box, under the pane's floating controls."""
    has_controls: bool = True
    for_audience: bool = False
    """Presented or handed out, where nothing may give away the answer to a question."""
    takes_clicks: bool = False
    type_size: float | None = None
    """The one size that the painter will give all ordinary text, if it will."""
    is_under_controls: bool = False
    """The box begins below a pane's controls, between which there is room for a heading."""
    on_paper: bool = False
    """What a network's landscape would say about itself is left to the author's caption."""
    colour_bar: bool = True
    names_runs: bool = True
    """Beside their lines. Otherwise that is left to a legend."""
    axis_names: tuple[str, str] = ("", "")
    """In place of the usual ones, for the surface, which has no `Figure.axes` to rename."""
    limits: tuple[Span, Span] = ((None, None), (None, None))
    """Of a plot against the step, across and up, in the data's own values."""

    @property
    def headroom(self) -> float:
        return 44.0 if self.in_pane and self.has_controls else 0.0

    @property
    def scene(self) -> Scene:
        return self.result.scene

    @property
    def problem(self) -> Problem:
        """What the run in focus descends, which may have a penalty or a barrier added."""
        traces = self.result.traces
        return traces[focus_of(self.scene)].problem if traces else self.result.problem

    def problem_as(self, capability: Callable[..., Capability]) -> Capability:
        """For a view that applies only where the problem has the capability."""
        return cast(Capability, self.problem)

    @property
    def variables(self) -> tuple[str, ...]:
        return self.problem_as(HasVariables).variables

    @property
    def subsampled(self) -> HasVariables:
        """The problem, or for a large table a sample of it that is quick enough for every frame."""
        return self.problem_as(HasVariables).subsampled()

    def within(self, box: Box) -> "Frame":
        return replace(self, box=box)

    def once(self, name: str, key: Hashable, compute: Callable[[], T]) -> T:
        return self.store.need(name, key, lambda: [compute()])

    def choice(self, choice: Choice) -> str:
        return chosen(self.scene, choice)

    def shows(self, toggle: Toggle) -> bool:
        return toggle.name in self.scene.display.overlays

    def pen(self, run: RunResult) -> Pen:
        if isinstance(colour := run.run.colour, str) and self.theme.patterned:
            return self.theme.pen(run.index)._replace(colour=colour)
        return self.theme.pen(colour)

    def step_of(self, run: RunResult) -> int:
        """Where the run stands. While a step is walked through, it has not yet been taken."""
        return min(max(0, self.step - (self.scene.display.phase is not None)), run.trace.steps)


def has(capability: type, least_size: int = 1) -> Callable[[Problem], bool]:
    """For what a view or an overlay applies to."""
    return lambda problem: isinstance(problem, capability) and problem.layout.size >= least_size


def chosen(scene: Scene, choice: Choice) -> str:
    value = scene.display.choices.get(choice.name, "")
    return value if value in choice.options else next(iter(choice.options))


class Gesture(NamedTuple):
    """Places are on the page. A drag is always measured from its press, on the frame of that moment."""

    kind: Literal["click", "drag", "wheel"]
    at: Pair
    pressed_at: Pair
    zoom: float = 1.0
    """Above 1 is closer."""
    trail: tuple[Pair, ...] = ()
    """Where a drag has been since its press."""


class Action(NamedTuple):
    label: str
    apply: Callable[[Frame], Scene]


def run_legend(frame: Frame) -> list[Entry]:
    def entry(run: RunResult) -> Entry:
        colour, dash, shape = frame.pen(run)
        return Entry(run.name, colour, shape, dash)

    return [entry(run) for run in frame.result.shown]


@dataclass(frozen=True)
class View:
    """Two views may share a name if they never apply to the same problem."""

    name: str
    title: str
    applies: Callable[[Problem], bool]
    build: Callable[[Frame], Sequence[Figure]]
    needs: str = ""
    """What kind of problem it is for, to finish `The view … needs`."""
    legend: Callable[[Frame], Sequence[Entry]] = run_legend
    controls: Callable[[Result], Sequence[Choice | Toggle | Action]] = lambda result: ()
    respond: Callable[[Frame, Figure, Gesture], Scene | int | None] = lambda frame, figure, gesture: None
    """A new scene, or a step to move the playhead to."""
    readout: Callable[[Frame, Figure, Pair], str] = lambda frame, figure, at: ""
    previews: bool = False
    """It is built again as the pointer moves, with `Frame.hover` set."""
    nudge: Callable[[Frame, int, int], Scene] | None = None
    """What Shift and an arrow key do, given right and up, if they do not move the start."""
    fills: bool = False
    """It fills a pane from edge to edge, and keeps its own words clear of the floating controls."""
