"""The one frozen value that says everything. `None` leaves a choice to gdviz."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, TypeAlias, get_args

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from gdviz.optim.stopping import MAX_STEPS, StopTest
from gdviz.options import FigureOptions
from gdviz.problems.settings import Setting, settings_of
from gdviz.scene.graph_source import GraphSource
from gdviz.scene.live import LiveSource, StoredSource
from gdviz.scene.notes import MAX_NOTES, Note
from gdviz.scene.recorded import Live, RecordedPath
from gdviz.scene.source import FormulaSource, Value
from gdviz.scene.table_source import TableSource

MAX_RUNS = 32
MAX_SEEDS = 100

AnySource: TypeAlias = FormulaSource | GraphSource | TableSource | LiveSource | StoredSource
"""A path is offered to each in turn."""
SOURCES: tuple[type[AnySource], ...] = get_args(AnySource)
Part = Literal["first", "second", "third", "details"]
"""Of the window: a pane, or the open tab."""
PARTS: tuple[Part, ...] = get_args(Part)
Point = tuple[float, ...]
Ranges = tuple[tuple[float, float], ...]
Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Line = Annotated[str, Meta(max_length=5_000)]

_DIRECTION = Setting(about="Minimise or maximise", words=("descent", "ascent"), title="direction")
_STEPS = Setting(
    about="The most steps that a run may take",
    low=0,
    high=MAX_STEPS,
    below="{} steps is below 0.",
    above=f"{{}} steps is past the limit of {MAX_STEPS:,}.",
)
_minor = partial(Setting, is_minor=True, low=0)
_STOP = _minor(
    about="Stop on a small gradient, a short step, or equal digits", words=get_args(StopTest), title="stop on"
)
_TOLERANCE = _minor(
    about="Stop when the length is at most this; 0 runs every step",
    title="tolerance",
    below="The tolerance must be positive, or 0 to run every step.",
)
_DIGITS = _minor(
    "tol", 6.0, "Stop when two iterates agree to this many significant digits", high=17, whole=True, title="digits"
)
_SEED = _minor(about="One seed gives one path", high=2**63 - 1)
_SEEDS = _minor(
    about="Repeat each run on so many seeds, and plot the median with a band",
    low=1,
    high=MAX_SEEDS,
    above=f"{{}} seeds is past the limit of {MAX_SEEDS}.",
)


class Run(Value, frozen=True):
    rule: Line = "gd"
    settings: dict[str, float | Line] = {}
    name: Line = ""
    colour: Count | Annotated[str, Meta(pattern="^#[0-9a-f]{6}$")] = 0
    """One of the theme's, or the user's own."""
    visible: bool = True
    start: Point | None = None
    """Its own start, in place of the scene's."""
    rate_is_suggested: bool = False
    """The user did not choose `lr`, so a new problem gets a new one."""
    suggested: tuple[Line, ...] = ()
    """Other settings that the user did not choose. They follow the problem."""
    path: RecordedPath | None = None
    """Its iterates, in place of a rule."""
    factory: Live | None = None
    """What makes its torch optimizer, in place of a rule."""


class Camera(Value, frozen=True):
    azimuth: Annotated[float, Meta(ge=-360, le=360)] = -35.0
    elevation: Annotated[float, Meta(ge=0, le=90)] = 42.0
    zoom: Annotated[float, Meta(ge=0.4, le=8)] = 1.0
    is_suggested: bool = False
    """The user did not place it, so it stands where it shows the paths."""


SUGGESTED_CAMERA = Camera(is_suggested=True)


class Display(Value, frozen=True):
    """How results are shown. Nothing here changes a path."""

    limits: Ranges | None = None
    """For each variable."""
    plane_limits: Annotated[Ranges, Meta(min_length=2, max_length=2)] | None = None
    """On a principal plane."""
    graph_limits: dict[str, Annotated[Ranges, Meta(min_length=2, max_length=2)]] = {}
    """By the name of the layout."""
    camera: Camera = SUGGESTED_CAMERA
    figure: FigureOptions = FigureOptions()
    panes: tuple[str, str, str] | None = None
    tab: Line = "compare"
    choices: dict[str, Line] = {}
    overlays: tuple[str, ...] = ()
    focus: Count = 0
    """The run that the inspector and the lens follow."""
    digits: Annotated[int, Meta(ge=2, le=17)] = 6
    phase: Count | None = None
    """Set while a step is walked phase by phase."""
    probe: Point | None = None
    angle: Annotated[float, Meta(ge=-360, le=360)] | None = None
    """The direction dial, in degrees. Without one, it points along the run's step."""
    secant: Annotated[float, Meta(ge=-1e100, le=1e100)] | None = None


@dataclass(frozen=True)
class Origin:
    """The files that a scene was read from, so that nothing is written over them. Never saved or compared."""

    scene_file: str = field(default="", compare=False)
    inputs: tuple[str, ...] = field(default=(), compare=False)
    """Those whose contents the scene has taken in: a small table, rules, iterates."""
    slide: int | None = field(default=None, compare=False)
    """Its index in the scene file, if that has several."""


class Scene(Value, frozen=True):
    source: AnySource
    runs: tuple[Run, ...] = ()
    start: Point | None = None
    start_is_suggested: bool = False
    maximize: Annotated[bool, _DIRECTION] = False
    steps: Annotated[Count, _STEPS] = 500
    stop: Annotated[StopTest, _STOP] = "gradient"
    tol: Annotated[float, _TOLERANCE] = 1e-6
    tol_is_suggested: bool = False
    """The user did not choose `tol`, so a new problem gets a new one."""
    unchosen: tuple[Literal["steps", "tol", "runs"], ...] = ()
    """What the problem's own plan may still set."""
    seed: Annotated[Count, _SEED] = 0
    seeds: Annotated[Count, _SEEDS] = 1
    rules: dict[str, Line] = {}
    """The texts of the user's own rules, by name."""
    work: str = ""
    """Iterates to check, as typed."""
    display: Display = Display()
    step: Count | None = None
    """The playhead. Without one, the end."""
    title: Line = ""
    caption: Line = ""
    notes: Annotated[tuple[Note, ...], Meta(max_length=MAX_NOTES)] = ()
    sliders: tuple[Line, ...] | None = None
    """The names of the settings that an audience sees: the problem's, and those of each visible run."""
    parts: tuple[Part, ...] = ()
    """Those that an audience sees. Without any, gdviz chooses."""
    pauses: tuple[Count, ...] = ()
    """The steps at which a clicker stops. Without any, gdviz chooses some from the start to the playhead."""
    origin: Origin = Origin()


Slides = tuple[Scene, ...]


def scene_settings(stop: StopTest) -> list[Setting]:
    """To stop on digits, the tolerance is their number."""
    return [_DIGITS if (each.name, stop) == (_DIGITS.name, "digits") else each for each in settings_of(Scene)]


def computation_key(scene: Scene) -> bytes:
    """Equal for scenes that have the same paths."""
    runs = [(run.rule, run.settings, run.start, run.path, run.factory) for run in scene.runs]
    parts = scene.start, scene.steps, scene.stop, scene.tol, scene.maximize, scene.seed, scene.rules, scene.unchosen
    return msgspec.msgpack.encode(
        (scene.source, runs, parts, scene.seeds, scene.tol_is_suggested, scene.display.limits is None), enc_hook=id
    )


def takes_runs(scene: Scene) -> bool:
    """Whether gdviz can run an optimizer on its problem."""
    source = scene.source
    return source.takes_runs if isinstance(source, LiveSource) else not isinstance(source, StoredSource)


def is_live(scene: Scene) -> bool:
    """It has objects from Python, which no file can hold."""
    return isinstance(scene.source, LiveSource) or any(run.factory for run in scene.runs)


def with_inputs(scene: Scene, *paths: Path) -> Scene:
    inputs = dict.fromkeys([*scene.origin.inputs, *(str(path.absolute()) for path in paths)])
    return replace(scene, origin=Origin(scene.origin.scene_file, tuple(inputs), scene.origin.slide))


def inputs_of(scene: Scene) -> list[Path]:
    """Without the scene's own file, which saving may update."""
    return [*map(Path, scene.origin.inputs), *scene.source.linked_files()]


def with_display(scene: Scene, **changes: object) -> Scene:
    return replace(scene, display=replace(scene.display, **changes))
