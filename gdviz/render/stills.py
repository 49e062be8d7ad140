"""One view as an image, an SVG or a PDF. Any thread may call these once Qt has started."""

import math
from dataclasses import dataclass, replace

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRect, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from gdviz.errors import InputError
from gdviz.figures.marks import Box, Page, Text
from gdviz.figures.page import compose
from gdviz.figures.theme import LIGHT, Theme
from gdviz.figures.view import Frame, Immediate, Store
from gdviz.figures.views import find_view, panes_of
from gdviz.render.painter import paint_page
from gdviz.scene.results import Result

MAX_SIDE = 16_000
_PAGE_AREA = 720 * 540


@dataclass(frozen=True)
class Picture:
    """What to draw of a result, and how."""

    view: str = "landscape"
    size: tuple[int, int] = (1600, 1200)
    theme: Theme = LIGHT
    title: str = ""
    text_scale: float = 1.0

    def __post_init__(self) -> None:
        if not all(1 <= side <= MAX_SIDE for side in self.size):
            fault = f"past the limit of {MAX_SIDE:,} pixels a side" if min(self.size) > 0 else "empty"
            raise InputError(f"A picture of {self.size[0]} × {self.size[1]} is {fault}.")
        if not 0.3 <= self.text_scale <= 4:
            raise InputError("The text scale must be from 0.3 to 4.")

    @property
    def scale(self) -> float:
        """Pixels per page unit. The layout depends on the picture's shape alone, not on its size."""
        room = _PAGE_AREA * (2 if self.view == "overview" else 1)
        return min(self.text_scale * math.sqrt(self.size[0] * self.size[1] / room), min(self.size) / 160)

    def page(self, result: Result, step: int, store: Store) -> Page:
        box = Box(0, 0, *(round(side / self.scale, 6) for side in self.size))
        return compose(
            find_view(self.view, result.problem),
            Frame(result, step, box, self.theme, store),
            title=self.title,
        )

    def blank(self) -> QImage:
        image = QImage(
            *self.size,
            QImage.Format.Format_ARGB32_Premultiplied if self.theme.transparent else QImage.Format.Format_RGB32,
        )
        if image.isNull():
            raise InputError(f"There is not enough memory for a picture of {self.size[0]} × {self.size[1]}.")
        image.fill(QColor("#00000000" if self.theme.transparent else self.theme.paper))
        return image


def as_image(page: Page, picture: Picture) -> QImage:
    image = picture.blank()
    with QPainter(image) as painter:
        painter.scale(picture.scale, picture.scale)
        paint_page(painter, page, picture.theme)
    return image


def encode_png(image: QImage) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    # Qt reads a PNG's "quality" as less compression; this is several times faster than its default.
    image.save(buffer, "PNG", 70)  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def as_png(page: Page, picture: Picture) -> bytes:
    return encode_png(as_image(page, picture))


def as_svg(page: Page, picture: Picture) -> bytes:
    buffer, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    generator.setOutputDevice(buffer)
    generator.setResolution(96)
    generator.setSize(QSize(*picture.size))
    generator.setViewBox(QRect(0, 0, *picture.size))
    generator.setTitle("gdviz")
    generator.setDescription(f"The {picture.view} view")
    with QPainter(generator) as painter:
        painter.scale(picture.scale, picture.scale)
        paint_page(painter, page, picture.theme, vector=True)
    return bytes(buffer.data().data())


def as_pdf(page: Page, picture: Picture) -> bytes:
    """At 300 pixels to the inch."""
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    points = QSizeF(*(max(3, round(side * 72 / 300)) for side in picture.size))
    writer.setPageSize(QPageSize(points, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(300)
    writer.setCreator("gdviz")
    with QPainter(writer) as painter:
        scale = min(writer.width() / page.size[0], writer.height() / page.size[1])
        painter.scale(scale, scale)
        paint_page(painter, page, picture.theme, vector=True)
    return bytes(buffer.data().data())


STILLS = {".png": as_png, ".svg": as_svg, ".pdf": as_pdf}


def thumbnail(result: Result, size: tuple[int, int], theme: Theme) -> QImage:
    """The first view's plot alone, with no axes or words."""
    width, height = 1.5 * 200, 1.5 * 200 * size[1] / size[0]
    frame = Frame(result, result.last_step, Box(0, 0, width + 130, height + 55), theme, Immediate())
    figure = find_view(panes_of(result)[0], result.problem).build(frame)[0]
    marks = tuple(mark for mark in figure.marks if not isinstance(mark, Text))
    bare = replace(figure, area=Box(0, 0, width, height), marks=marks, axes=None, colour_bar=None, notes=())
    image = Picture(size=size, theme=theme).blank()
    with QPainter(image) as painter:
        painter.scale(size[0] / width, size[0] / width)
        paint_page(painter, Page((width, height), (bare,)), theme)
    return image
