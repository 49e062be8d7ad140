"""One view as an image, an SVG or a PDF. Any thread may call these once Qt has started."""

import math
from dataclasses import dataclass, field, replace

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRect, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from gdviz.errors import InputError, unknown
from gdviz.figures.marks import Box, Page, Text
from gdviz.figures.page import compose
from gdviz.figures.theme import LIGHT, THEMES, Theme
from gdviz.figures.view import Frame, Immediate, Store
from gdviz.figures.views import find_view, panes_of
from gdviz.options import ExportOptions
from gdviz.render.buffers import encode_png
from gdviz.render.painter import paint_page
from gdviz.scene.results import Result

_PAGE_AREA = 720 * 540


@dataclass(frozen=True)
class Picture:
    """What to draw of a result, and how."""

    view: str = "landscape"
    size: tuple[int, int] = (1600, 1200)
    theme: Theme = LIGHT
    title: str = ""
    options: ExportOptions = field(default_factory=ExportOptions)

    @staticmethod
    def of(result: Result, options: ExportOptions, usual_size: tuple[int, int] = size) -> "Picture":
        """With what the options leave open filled in."""
        if options.theme not in THEMES:
            raise unknown("theme", options.theme, THEMES)
        view, title = (
            options.view or panes_of(result)[0],
            result.scene.title if options.title is None else options.title,
        )
        return Picture(view, options.size or usual_size, THEMES[options.theme], title, options)

    @property
    def scale(self) -> float:
        """Pixels per page unit. The layout depends on the picture's shape alone, not on its size."""
        room = _PAGE_AREA * (2 if self.view == "overview" else 1)
        return min(self.options.text_scale * math.sqrt(self.size[0] * self.size[1] / room), min(self.size) / 160)

    def page(self, result: Result, step: int, store: Store) -> Page:
        box = Box(0, 0, *(round(side / self.scale, 6) for side in self.size))
        frame = Frame(result, step, box, self.theme, store)
        return compose(find_view(self.view, result.problem), frame, title=self.title)

    def blank(self) -> QImage:
        image = QImage(
            *self.size,
            QImage.Format.Format_ARGB32_Premultiplied if self.theme.transparent else QImage.Format.Format_RGB32,
        )
        if image.isNull():
            raise InputError(f"There is not enough memory for a picture of {self.size[0]} × {self.size[1]}.")
        image.fill(QColor("#00000000" if self.theme.transparent else self.theme.paper))
        return image


def _paint(device: QPaintDevice, page: Page, theme: Theme, scale: float) -> None:
    with QPainter(device) as painter:
        painter.scale(scale, scale)
        paint_page(painter, page, theme, vector=not isinstance(device, QImage))


def as_image(page: Page, picture: Picture) -> QImage:
    _paint(image := picture.blank(), page, picture.theme, picture.scale)
    return image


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
    _paint(generator, page, picture.theme, picture.scale)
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
    _paint(writer, page, picture.theme, min(writer.width() / page.size[0], writer.height() / page.size[1]))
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
    _paint(image, Page((width, height), (bare,)), theme, size[0] / width)
    return image
