"""A picture as an image, an SVG or a PDF. Any thread may call these once Qt has started."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRect, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from gdviz.errors import InputError
from gdviz.figures.marks import Box, Page, Pair, Text
from gdviz.figures.panels import panels_of
from gdviz.figures.paper import PRINT_DPI, USUAL_SIZE, Paper, grid_of, paper_of
from gdviz.figures.sheet import TYPE_SIZE, Sheet
from gdviz.figures.styling import with_figure
from gdviz.figures.theme import LIGHT, Theme, find_theme
from gdviz.figures.view import Frame, Immediate, Store
from gdviz.figures.views import find_view, panes_of
from gdviz.options import ExportOptions, views_of
from gdviz.render.painter import paint_page
from gdviz.render.png import encode_png
from gdviz.render.ruler import PageRuler
from gdviz.render.svg import compacted
from gdviz.scene.results import Result

_PAGE_AREA = 720 * 540
_PANEL_AREA = 520 * 440
_SMALLEST_PANEL = 110
_METRES_AN_INCH = 0.0254
_RULER = PageRuler()


@dataclass(frozen=True)
class Picture:
    """What to draw of a result, and how."""

    view: str = "landscape"
    size: tuple[int, int] = USUAL_SIZE
    theme: Theme = LIGHT
    title: str = ""
    options: ExportOptions = field(default_factory=ExportOptions)
    paper: Paper | None = None
    """Its size in print. `size` may be that of a preview."""

    @staticmethod
    def of(result: Result, options: ExportOptions, is_animation: bool = False) -> "Picture":
        """With what the options leave open taken from the scene, or else chosen."""
        options = replace(options, **vars(with_figure(result.scene, options).display.figure))
        theme = find_theme(options.theme)
        view, title = (
            options.view or panes_of(result)[0],
            result.scene.title if options.title is None else options.title,
        )
        paper = paper_of(options, len(panels_of(result, view, options)), is_animation)
        return Picture(view, paper.pixels, theme, title, options, paper)

    @property
    def inches(self) -> Pair:
        return self.paper.inches if self.paper else (self.size[0] / PRINT_DPI, self.size[1] / PRINT_DPI)

    @property
    def font_size(self) -> float | None:
        return self.paper and self.paper.font_size and self.paper.font_size * self.options.text_scale

    @property
    def scale(self) -> float:
        """Pixels per page unit. Without a font size, the layout depends on the picture's shape alone."""
        if self.font_size:
            return self.size[0] / self.inches[0] * self.font_size / 72 / TYPE_SIZE
        count = len(views_of(self.view))
        room = count * _PANEL_AREA if count > 1 else _PAGE_AREA * (2 if self.view == "overview" else 1)
        return min(self.options.text_scale * math.sqrt(self.size[0] * self.size[1] / room), min(self.size) / 160)

    @property
    def box(self) -> Box:
        """The whole page, in its own units."""
        width, height = (side / self.scale for side in self.size)
        if self.font_size:
            width, height = (side * 72 / self.font_size * TYPE_SIZE for side in self.inches)
            columns, rows = grid_of(len(views_of(self.view)), width / height)
            if min(width / columns, height / rows) < _SMALLEST_PANEL:
                raise InputError(
                    f"Text of {self.font_size:g} pt leaves no room for the plots in {self.inches[0]:.3g} × "
                    f"{self.inches[1]:.3g} in. Choose a larger size or a smaller font."
                )
        return Box(0, 0, round(width, 6), round(height, 6))

    def page(self, result: Result, step: int, store: Store, counter: str = "") -> Page:
        frame = Frame(result, step, self.box, self.theme, store)
        return Sheet(self.view, self.title, self.options, self.font_size, _RULER).page(frame, counter)

    def encoded(self, image: QImage) -> bytes:
        """As a PNG that knows its size in print."""
        per_metre = round(self.size[0] / self.inches[0] / _METRES_AN_INCH)
        image.setDotsPerMeterX(per_metre)
        image.setDotsPerMeterY(per_metre)
        return encode_png(image)

    def blank(self) -> QImage:
        image = QImage(
            *self.size,
            QImage.Format.Format_ARGB32_Premultiplied if self.theme.transparent else QImage.Format.Format_RGB32,
        )
        if image.isNull():
            raise InputError(f"There is not enough memory for a picture of {self.size[0]} × {self.size[1]}.")
        image.fill(QColor("#00000000" if self.theme.transparent else self.theme.paper))
        return image


def _paint(device: QPaintDevice, pages: Sequence[Page], theme: Theme, scale: float, top: float = 0) -> None:
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        painter.translate(0, top)
        painter.scale(scale, scale)
        for index, page in enumerate(pages):
            if index and isinstance(device, QPdfWriter):
                device.newPage()
            paint_page(painter, page, theme, vector=not isinstance(device, QImage))


def as_image(page: Page, picture: Picture) -> QImage:
    _paint(image := picture.blank(), [page], picture.theme, picture.scale)
    return image


def as_png(page: Page, picture: Picture) -> bytes:
    return picture.encoded(as_image(page, picture))


def as_svg(page: Page, picture: Picture) -> bytes:
    buffer, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    generator.setOutputDevice(buffer)
    generator.setResolution(96)
    generator.setSize(QSize(*picture.size))
    generator.setViewBox(QRect(0, 0, *picture.size))
    generator.setTitle("gdviz")
    generator.setDescription(f"The {picture.view} view")
    _paint(generator, [page], picture.theme, picture.scale)
    data = compacted(bytes(buffer.data().data()))
    if not (picture.font_size or picture.options.dpi):
        return data
    width, height = (72 * side for side in picture.inches)
    return re.sub(
        rb'<svg width="[^"]*" height="[^"]*"', b'<svg width="%.6gpt" height="%.6gpt"' % (width, height), data, count=1
    )


def as_pdf(page: Page, picture: Picture) -> bytes:
    return pages_as_pdf([page], picture)


def pages_as_pdf(pages: Sequence[Page], picture: Picture) -> bytes:
    """They have one size."""
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    # Qt's pages are whole points. The picture goes in the lower left of one, whose boxes are then cut to size.
    width, height = (max(3, round(72 * side, 4)) for side in picture.inches)
    whole = QSizeF(math.ceil(width), math.ceil(height))
    writer.setPageSize(QPageSize(whole, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(4 * 72)
    writer.setCreator("gdviz")
    scale = 4 * min(width / pages[0].size[0], height / pages[0].size[1])
    _paint(writer, pages, picture.theme, scale, 4 * (whole.height() - height))

    def cut(box: re.Match[bytes]) -> bytes:
        # The file's index counts bytes, so the length must stay.
        return (b"%s [0 0 %.6f %.6f" % (box[1], width, height)).ljust(len(box[0]))

    return re.sub(rb"(/(?:Media|Trim|Crop)Box) \[0 0 \d+\.\d{6} \d+\.\d{6}", cut, bytes(buffer.data().data()))


STILLS = {".png": as_png, ".svg": as_svg, ".pdf": as_pdf}


def thumbnail(result: Result, size: tuple[int, int], theme: Theme) -> QImage:
    """The first view's plot alone, with no axes or words."""
    width, height = 1.5 * 200, 1.5 * 200 * size[1] / size[0]
    frame = Frame(result, result.last_step, Box(0, 0, width + 130, height + 55), theme, Immediate())
    figure = find_view(panes_of(result)[0], result.problem).build(frame)[0]
    marks = tuple(mark for mark in figure.marks if not isinstance(mark, Text))
    bare = replace(figure, area=Box(0, 0, width, height), marks=marks, axes=None, colour_bar=None, notes=())
    image = Picture(size=size, theme=theme).blank()
    _paint(image, [Page((width, height), (bare,))], theme, size[0] / width)
    return image
