"""The options of the command line, which are also the keywords of the Python API. Quick to import, for --help."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, NamedTuple, Protocol, TypedDict, get_args, get_type_hints, runtime_checkable

from gdviz.errors import InputError, unknown
from gdviz.notation import counted, read_number
from gdviz.problems.settings import Setting, check_fields

MAX_SIDE = 16_000
MAX_FRAMES = 10_000
MAX_PANELS = 12
LEGEND_PLACES = (
    "auto",
    "top",
    "bottom",
    "right",
    "inside",
    "upper-left",
    "upper-right",
    "lower-left",
    "lower-right",
    "none",
)

PathLike = str | os.PathLike[str]
Number = float | str
Limit = str | tuple[str | float | None, ...]
Span = tuple[float | None, float | None]
"""`None` leaves an end open."""


class Flag(NamedTuple):
    about: str
    metavar: str | None = None
    name: str = ""
    """On the command line, if that is not the keyword's. A space parts it from another spelling."""
    repeats: bool = False
    read: Callable[[Any], object] | None = None
    """From what was typed to what the keyword takes."""
    is_typed: bool = True
    """Otherwise only Python has it."""


@runtime_checkable
class Tensor(Protocol):
    requires_grad: bool


Factory = Callable[[Any], Any]
"""From a list of parameters to a torch optimizer."""
Optimizers = str | Factory | Sequence[str | Factory] | Mapping[str, str | Factory] | None


def flags_of(kind: type) -> dict[str, Flag]:
    notes = {name: get_args(hint)[-1] for name, hint in get_type_hints(kind, include_extras=True).items()}
    return {
        name: note if isinstance(note, Flag) else Flag(note.about, "|".join(note.words) or None)
        for name, note in notes.items()
    }


def _pairs(about: str, option: str) -> Flag:
    def read(items: Sequence[str]) -> dict[str, str]:
        if bare := [item for item in items if "=" not in item]:
            raise InputError(f"{option} takes NAME=VALUE, not '{bare[0]}'.")
        return {name.strip(): value.strip() for name, _, value in (item.partition("=") for item in items)}

    return Flag(about, "NAME=VALUE", option, True, read)


def _angles(text: str) -> list[float]:
    return [read_number(part, "Each part of the camera") for part in text.split(",")]


class RunOptions(TypedDict, total=False):
    slide: Annotated[int | None, Flag("One slide of a file or a lesson.  [default: the first with steps]", "N")]
    start: Annotated[
        Tensor | Number | Sequence[Number] | None, Flag("Start point, in the order of the variables.", "X,Y|random")
    ]
    optimizers: Annotated[
        Optimizers,
        Flag(
            "One run; repeatable. Such as adam:lr=0.05,beta1=0.8 or gd:lr=tuned.",
            "NAME[:KEY=VALUE,...]",
            "--optimizer",
            True,
        ),
    ]
    paths: Annotated[
        PathLike | Mapping[str, Any] | Sequence[PathLike] | None,
        Flag("Iterates from elsewhere, a row for each step, to draw and judge; repeatable.", "FILE", "--path", True),
    ]
    gradient: Annotated[
        Callable[[Any], Any] | None,
        Flag("Of a Python function.  [default: by autograd or differences]", is_typed=False),
    ]
    rules: Annotated[
        PathLike | Sequence[PathLike] | Mapping[str, str] | None,
        Flag("Your own update rule, named after its file; repeatable.", "FILE", "--rule", True),
    ]
    steps: Annotated[int | str | None, Flag("Step limit.  [default: 500 for a formula; what a table needs]", "N")]
    stop: Annotated[str | None, Flag("Stopping test.  [default: gradient]", "gradient|step|digits")]
    tol: Annotated[Number | None, Flag("Its tolerance, or its number of digits. 0 runs every step.", "T")]
    maximize: Annotated[bool | None, Flag("Ascent, or descent.", name="--maximize/--minimize")]
    seed: Annotated[int | str | None, Flag("Seed of all randomness.", "S")]
    seeds: Annotated[int | str | None, Flag("Repeat each run from --seed upward, for a median and a band.", "N")]
    range: Annotated[
        str | Sequence[Number] | Sequence[Sequence[Number]] | None,
        Flag("View limits for each variable.", "LOW:HIGH,..."),
    ]


class SourceOptions(TypedDict, total=False):
    sliders: Annotated[
        Mapping[str, Number] | None, _pairs("A formula's slider, or a graph's nodes, hidden…; repeatable.", "--slider")
    ]
    target: Annotated[str | None, Flag("A table's target, or a graph's labels.  [default: the last column]", "COLUMN")]
    edges: Annotated[PathLike | None, Flag("A file of edges, which makes SOURCE the nodes of a graph.", "FILE")]
    id: Annotated[str | None, Flag("The column of a graph's node ids.", "COLUMN")]
    edge_columns: Annotated[str | Sequence[str] | None, Flag("Those of its edges.", "FROM,TO[,WEIGHT]")]
    features: Annotated[
        str | Sequence[str] | None, Flag("A table's features.  [default: the other columns]", "COLUMN,...")
    ]
    model: Annotated[
        str | None,
        Flag(
            "For a table: linear, logistic, softmax, mlp, or a curve such as a*exp(b*x). Also mlp:hidden=8x8,l2=0.1.",
            "MODEL",
        ),
    ]
    validation: Annotated[Number | None, Flag("Hold out this share of a table's rows, such as 0.2.", "SHARE")]
    patience: Annotated[int | str | None, Flag("End at the best validation loss, once N steps bring none better.", "N")]
    standardize: Annotated[
        bool | None,
        Flag("Scale a table's or a graph's features.  [default: on]", name="--standardize/--no-standardize"),
    ]


class Options(RunOptions, SourceOptions):
    """`None` is the same as leaving one out."""


def views_of(text: str) -> list[tuple[str, dict[str, str]]]:
    """`landscape,loss:scale=log` is two views, the second with a setting of its own."""
    views: list[tuple[str, dict[str, str]]] = []
    for part in filter(None, map(str.strip, re.split("[,:]", text))):
        name, equals, value = map(str.strip, part.partition("="))
        if equals and views:
            views[-1][1][name] = value
        else:
            views.append((part, {}))
    if not 1 <= len(views) <= MAX_PANELS:
        raise InputError(f"A picture has from 1 to {MAX_PANELS} panels, not {len(views)}.")
    return views


def each_panel(given: str | Sequence[str], panels: int, name: str) -> list[str]:
    """One text is for every panel."""
    texts = [given] if isinstance(given, str) else list(given) or [""]
    if len(texts) not in (1, panels):
        raise InputError(
            f"Give {name} once, or once for each panel: there are {len(texts)} for {counted(panels, 'panel')}."
        )
    return [text.strip() for text in texts] * (panels // len(texts))


def spans_of(given: Limit, panels: int, name: str) -> list[Span]:
    """From a pair of numbers, or from texts such as `0:100` and `1e-8:`."""
    items = [given] if isinstance(given, str) else list(given)
    texts = [each for each in items if isinstance(each, str)]
    if len(texts) < len(items):
        texts = [":".join("" if each is None else str(each) for each in items)]
    return [_span(text, name) for text in each_panel(texts, panels, name)]


def _span(text: str, name: str) -> Span:
    if len(ends := (text or ":").split(":")) != 2:
        raise InputError(f"Write {name} as LOW:HIGH, such as 0:100 or 1e-8:, not '{text}'.")
    low, high = (read_number(end, f"An end of {name}") if end.strip() else None for end in ends)
    given = [abs(end) for end in (low, high) if end is not None]
    if max(given, default=0) > 1e100:
        raise InputError(f"An end of {name} is past the limit of 1e100.")
    if low is not None and high is not None and high - low <= max(1e-9 * max(given), 1e-100):
        raise InputError(f"{name} must rise from its first end to its second, unlike {text}.")
    return low, high


def _of_each_panel(about: str, metavar: str) -> Flag:
    return Flag(f"{about}; once, or once for each panel.", metavar, repeats=True)


@dataclass(frozen=True)
class FigureOptions:
    """The export options that a scene keeps. One that is left out is the scene's, or else gdviz's choice."""

    view: Annotated[
        str | None,
        Flag(
            "landscape, surface, loss, overview, fit, basins… Several are panels: landscape,loss:scale=log.", "NAME,..."
        ),
    ] = None
    size: Annotated[
        str | tuple[int, int] | None,
        Flag("Pixels, or 3.3x2.4in (cm, mm), or column, page, slide.  [default: 1600x1200; animations 960x720]", "WxH"),
    ] = None
    font_size: Annotated[float | None, Flag("In points.  [default: what suits the size]", "POINTS")] = None
    dpi: Annotated[float | None, Flag("Pixels to the inch.  [default: 300]", "N")] = None
    theme: Annotated[str | None, Flag("print needs no colour.  [default: light]", "light|dark|transparent|print")] = (
        None
    )
    title: Annotated[str | None, Flag("In this and any label, LaTeX between $ signs is typeset.")] = None
    xlabel: Annotated[str | tuple[str, ...], _of_each_panel("The name of the axis across", "TEXT")] = ()
    ylabel: Annotated[str | tuple[str, ...], _of_each_panel("The name of the axis up", "TEXT")] = ()
    xlim: Annotated[Limit, _of_each_panel("Limits across, of which one may be left out", "LOW:HIGH")] = ()
    ylim: Annotated[Limit, _of_each_panel("Limits up", "LOW:HIGH")] = ()
    legend: Annotated[str | None, Flag(f"{', '.join(LEGEND_PLACES)}.", "PLACE")] = None
    colour_bar: Annotated[
        bool | None,
        Flag("Beside the contours.  [default: on]", name="--colour-bar/--no-colour-bar --colorbar/--no-colorbar"),
    ] = None

    def __post_init__(self) -> None:
        for setting in (FONT_SIZE, DPI):
            if (value := getattr(self, setting.name)) is not None:
                setting.check(value)
        if self.legend not in (None, *LEGEND_PLACES):
            raise unknown("legend place", self.legend or "", LEGEND_PLACES)


FONT_SIZE = Setting("font_size", low=2, high=200)
DPI = Setting("dpi", low=10, high=4800)
_animated = partial(Setting, scale="none", only_with=("motion", ("2D", "3D")))
_TEXT_SCALE = Setting(about="Larger or smaller text and lines, by this factor.", low=0.3, high=4, is_minor=True)
_DURATION = _animated(about="Of an animation, in seconds.", low=0, brackets="(]", title="Seconds")
_FPS = _animated(about="Its frames a second.", low=0, brackets="(]", high=60, title="Frames a second")
_PACE = _animated(
    about="motion lingers where the paths move, and even does not.", words=("motion", "even"), title="Pace"
)
_COUNTER = _animated(about="Show the step in an animation.", words=("shown", "hidden"), title="Step counter")
_ORBIT = Setting(
    about="Turn the 3D view slowly as it plays.",
    words=("still", "orbit"),
    only_with=("motion", ("3D",)),
    title="Camera",
)


@dataclass(frozen=True)
class ExportOptions(FigureOptions):
    """One that is a `Setting` also gets a control in the export dialog, unless it is minor."""

    colours: Annotated[
        str | Sequence[str], Flag("Of the runs, in order: black,#d55e00.", "COLOUR,...", "--colours --colors")
    ] = ""
    text_scale: Annotated[float, _TEXT_SCALE] = 1.0
    overlays: Annotated[
        str | Iterable[str], Flag("arrows, lens, field, critical, hessian…", "NAME", "--overlay", True)
    ] = ()
    choices: Annotated[Mapping[str, str] | None, _pairs("A setting of a view, such as height=log.", "--set")] = None
    camera: Annotated[Sequence[float] | None, Flag("In degrees.", "AZIMUTH,ELEVATION", read=_angles)] = None
    step: Annotated[int | None, Flag("Show the paths up to this step.", "N")] = None
    from_step: Annotated[int | None, Flag("Begin an animation at this step.", "N")] = None
    duration: Annotated[float, _DURATION] = 6.0
    fps: Annotated[float, _FPS] = 20.0
    pace: Annotated[str, _PACE] = "motion"
    counter: Annotated[bool, _COUNTER] = True
    orbit: Annotated[bool, _ORBIT] = False
    vary: Annotated[str | None, Flag("A web page's slider: beta, lr=0.1,0.2,0.4 or none.", "NAME[=VALUE,...]")] = None
    worksheet: Annotated[int | None, Flag("Write a worksheet of N steps and its key, as .pdf or .tex.", "N")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_fields(self)
        if min(self.step or 0, self.from_step or 0) < 0:
            raise InputError("The step cannot be negative.")

    @property
    def frame_count(self) -> int:
        if self.duration * self.fps > MAX_FRAMES:
            raise InputError(f"{self.duration * self.fps:,.0f} frames is past the limit of {MAX_FRAMES:,}.")
        return max(2, round(self.duration * self.fps))
