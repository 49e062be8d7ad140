"""What a figure is made of. Positions are in the figure's data coordinates; sizes are in page units,
which are pixels on an ordinary screen. Colours are `#rrggbb` or `#aarrggbb`."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdviz.arrays import Floats
from gdviz.problems.problem import Limits

Shape = Literal["circle", "square", "triangle", "diamond", "down", "cross", "plus", "star"]
Face = Literal["sans", "bold", "math"]
Pair = tuple[float, float]

FONT_SIZE = 12.0
LETTER_WIDTH = 0.6 * FONT_SIZE
"""A generous average, for laying out text without a font."""


@dataclass(frozen=True, eq=False)
class Lines:
    points: Floats
    """A row of NaN lifts the pen."""
    colour: str
    width: float = 1.0
    dash: tuple[float, ...] = ()
    casing: str = ""
    """The colour of a border. Lines that follow one another share it, so that none erases its neighbour."""
    builds_up: bool = False
    """A translucent line gets darker where it crosses itself."""
    opaque: tuple["Lines", ...] = ()
    """Lines that look the same on their ground. Qt's PDF holds a translucent one as an outline, five times the size."""


@dataclass(frozen=True, eq=False)
class Polygon:
    points: Floats
    """Closed rings parted by rows of NaN. A ring inside another is a hole."""
    colour: str


@dataclass(frozen=True, eq=False)
class Dots:
    points: Floats
    colour: str
    size: float = 6.0
    shape: Shape = "circle"
    outline: str = ""


@dataclass(frozen=True, eq=False)
class Arrows:
    tails: Floats
    heads: Floats
    colour: str
    width: float = 2.0


@dataclass(frozen=True, eq=False)
class Text:
    """Always plain text."""

    at: Pair
    text: str
    colour: str
    anchor: Pair = (0.5, 0.5)
    """The point of the text's box that lies at `at`; (0, 0) is its top left."""
    offset: Pair = (0.0, 0.0)
    size: float = FONT_SIZE
    backing: str = ""
    face: Face = "sans"
    """In `math`, a letter that stands alone is italic."""
    halo: str = ""
    angle: float = 0.0
    """In degrees, anticlockwise."""


@dataclass(frozen=True, eq=False)
class Image:
    pixels: NDArray[np.uint8]
    """RGBA, indexed [y, x] with y rising."""
    extent: Limits
    is_smooth: bool = False


@dataclass(frozen=True, eq=False)
class Shading:
    light: Floats
    """Indexed [y, x] from edge to edge: the opacity of white or, below 0, of black."""
    extent: Limits


@dataclass(frozen=True, eq=False)
class Mesh:
    """A grid of quads, already projected and lit."""

    points: Floats
    """(rows, columns, 3): x, y, and depth away from the viewer within ±3. NaN makes a hole."""
    colours: Floats
    """(rows, columns, 3), from 0 to 1."""
    is_draft: bool = False
    """It is in motion, so speed counts for more than smooth edges."""


Mark = Lines | Polygon | Dots | Arrows | Text | Image | Shading | Mesh


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def inset(self, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> "Box":
        return Box(
            self.left + left,
            self.top + top,
            max(1, self.width - left - right),
            max(1, self.height - top - bottom),
        )

    def split(self, share: float, stacked: bool = False) -> tuple["Box", "Box"]:
        if stacked:
            return self.inset(bottom=(1 - share) * self.height), self.inset(top=share * self.height)
        return self.inset(right=(1 - share) * self.width), self.inset(left=share * self.width)

    def contains(self, place: Pair) -> bool:
        return self.left <= place[0] <= self.right and self.top <= place[1] <= self.bottom


class Axis(NamedTuple):
    label: str
    ticks: tuple[tuple[float, str], ...]


class ColourBar(NamedTuple):
    label: str
    colours: tuple[str, ...]
    """Equal blocks, from the bottom up."""
    ticks: tuple[tuple[float, str], ...]
    """Each at a share of the bar's height."""


@dataclass(frozen=True, eq=False)
class Figure:
    area: Box
    window: Limits
    marks: tuple[Mark, ...] = ()
    ground: tuple[Mark, ...] = ()
    """Under the marks. On screen it is painted again only when these very objects change."""
    axes: tuple[Axis, Axis] | None = None
    grid_lines: bool = False
    colour_bar: ColourBar | None = None
    notes: tuple[str, ...] = ()
    subject: object = None
    """Whatever the view needs to make sense of a pointer on this figure."""
    heading: str = ""
    """One line above the area."""
    notes_on_top: bool = False
    ticks_inside: bool = False
    """The axes and the heading lie on the plot, which then needs no margin."""
    headroom: float = 0.0
    """The height at the top of the area that is kept clear of words."""
    gutter: float | None = None
    """With one, the plot has no frame, and this much of the area's right is for the names of its curves."""
    is_tight: bool = False
    """In a low pane, the heading stands among the pane's controls, and the horizontal axis's name in the gutter."""

    def to_page(self, points: Floats) -> Floats:
        (x0, x1), (y0, y1) = self.window
        area = self.area
        placed = np.empty(np.shape(points))
        with np.errstate(all="ignore"):
            placed[..., 0] = (points[..., 0] - x0) * (area.width / (x1 - x0)) + area.left
            placed[..., 1] = (points[..., 1] - y1) * (area.height / (y0 - y1)) + area.top
        return placed

    def to_data(self, place: Pair) -> Floats:
        (x0, x1), (y0, y1) = self.window
        area = self.area
        return np.array(
            [
                x0 + (place[0] - area.left) / area.width * (x1 - x0),
                y1 - (place[1] - area.top) / area.height * (y1 - y0),
            ]
        )


class Entry(NamedTuple):
    """One item of a legend."""

    text: str
    colour: str
    shape: Shape | None = "circle"
    dash: tuple[float, ...] | None = ()
    """`None` draws no line, and a larger swatch."""


@dataclass(frozen=True, eq=False)
class Page:
    size: Pair
    figures: tuple[Figure, ...]
    legend: tuple[tuple[Box, Entry], ...] = ()
    texts: tuple[Text, ...] = ()
    """Placed on the page: a title, the panels' letters, a step counter."""
    legend_backing: Box | None = None
    type_size: float | None = None
    """The one size of all ordinary words and numbers, where a font size was asked for."""
