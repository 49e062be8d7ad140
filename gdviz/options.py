"""The options of the command line, which are also the keywords of the Python API. Quick to import, for --help."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, NamedTuple, TypedDict, get_args, get_type_hints

from gdviz.errors import InputError
from gdviz.notation import read_number
from gdviz.problems.settings import Setting, check_fields

MAX_SIDE = 16_000
MAX_FRAMES = 10_000

PathLike = str | os.PathLike[str]
Number = float | str
Span = tuple[float | None, float | None]
"""`None` leaves an end open."""


class Flag(NamedTuple):
    about: str
    metavar: str | None = None
    name: str = ""
    """On the command line, if that is not the keyword's."""
    repeats: bool = False
    read: Callable[[Any], object] | None = None
    """From what was typed to what the keyword takes."""


def flags_of(kind: type) -> dict[str, Flag]:
    notes = {name: get_args(hint)[-1] for name, hint in get_type_hints(kind, include_extras=True).items()}
    return {name: note if isinstance(note, Flag) else Flag(note.about) for name, note in notes.items()}


def _pairs(about: str, option: str) -> Flag:
    def read(items: Sequence[str]) -> dict[str, str]:
        if bare := [item for item in items if "=" not in item]:
            raise InputError(f"{option} takes NAME=VALUE, not '{bare[0]}'.")
        return {name.strip(): value.strip() for name, _, value in (item.partition("=") for item in items)}

    return Flag(about, "NAME=VALUE", option, True, read)


def _size(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)):
        raise InputError(f"Write the size as WIDTHxHEIGHT, such as 1600x1200, not '{text.strip()}'.")
    return int(sides[1]), int(sides[2])


def _angles(text: str) -> list[float]:
    return [read_number(part, "Each part of the camera") for part in text.split(",")]


class RunOptions(TypedDict, total=False):
    start: Annotated[
        Number | Sequence[Number] | None, Flag("Start point, in the order of the variables.", "X,Y|random")
    ]
    optimizers: Annotated[
        str | Sequence[str] | None,
        Flag(
            "One run; repeatable. Such as adam:lr=0.05,beta1=0.8 or gd:lr=tuned.",
            "NAME[:KEY=VALUE,...]",
            "--optimizer",
            True,
        ),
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
    target: Annotated[str | None, Flag("A table's target.  [default: the last column]", "COLUMN")]
    features: Annotated[
        str | Sequence[str] | None, Flag("A table's features.  [default: the other numbers]", "COLUMN,...")
    ]
    model: Annotated[
        str | None,
        Flag("For a table: linear, logistic, or a curve such as a*exp(b*x). Also linear:l2=0.1,degree=2.", "MODEL"),
    ]
    standardize: Annotated[
        bool | None,
        Flag("Scale a table's or a graph's features.  [default: on]", name="--standardize/--no-standardize"),
    ]


class Options(RunOptions, SourceOptions):
    """`None` is the same as leaving one out."""


_animated = partial(Setting, low=0, brackets="(]", scale="none", only_with=("motion", ("2D", "3D")))
_TEXT_SCALE = Setting(about="Larger text and lines, for a small print size.", low=0.3, high=4, title="Text")
_DURATION = _animated(about="Of an animation, in seconds.", title="Seconds")
_FPS = _animated(about="Its frames a second.", high=60, title="Fps")
_ORBIT = Setting(
    about="Turn the 3D view slowly as it plays.",
    words=("still", "orbit"),
    only_with=("motion", ("3D",)),
    title="Camera",
)


@dataclass(frozen=True)
class ExportOptions:
    """One that is a `Setting` also gets a control in the export dialog."""

    view: Annotated[
        str | None, Flag("landscape, surface, loss, overview, fit, bounds, basins, sweep, graph…", "NAME")
    ] = None
    size: Annotated[
        tuple[int, int] | None, Flag("In pixels.  [default: 1600x1200; animations 960x720]", "WxH", read=_size)
    ] = None
    step: Annotated[int | None, Flag("Show the paths up to this step.", "N")] = None
    theme: Annotated[str, Flag("print needs no colour.", "light|dark|transparent|print")] = "light"
    title: Annotated[str | None, Flag("Plain text, or a formula to typeset, between $ signs.")] = None
    text_scale: Annotated[float, _TEXT_SCALE] = 1.0
    overlays: Annotated[
        str | Iterable[str], Flag("arrows, lens, field, critical, hessian…", "NAME", "--overlay", True)
    ] = ()
    choices: Annotated[Mapping[str, str] | None, _pairs("A setting of a view, such as height=log.", "--set")] = None
    camera: Annotated[Sequence[float] | None, Flag("In degrees.", "AZIMUTH,ELEVATION", read=_angles)] = None
    duration: Annotated[float, _DURATION] = 6.0
    fps: Annotated[float, _FPS] = 20.0
    orbit: Annotated[bool, _ORBIT] = False

    def __post_init__(self) -> None:
        check_fields(self)
        if self.size and not all(1 <= side <= MAX_SIDE for side in self.size):
            fault = f"past the limit of {MAX_SIDE:,} pixels a side" if min(self.size) > 0 else "empty"
            raise InputError(f"A picture of {self.size[0]} × {self.size[1]} is {fault}.")
        if (self.step or 0) < 0:
            raise InputError("The step cannot be negative.")

    @property
    def frame_count(self) -> int:
        if self.duration * self.fps > MAX_FRAMES:
            raise InputError(f"{self.duration * self.fps:,.0f} frames is past the limit of {MAX_FRAMES:,}.")
        return max(2, round(self.duration * self.fps))
