import numpy as np
import pytest
from PySide6.QtGui import QImage, QPainter

from gdviz.figures.marks import Box, Figure, Lines, Page, Polygon
from gdviz.figures.theme import LIGHT, faded
from gdviz.render.marks import MarkPainter
from gdviz.render.painter import CachingPainter
from tests.support import rgb


@pytest.mark.parametrize("ratio", [1, 1.25, 1.5, 2, 3])
@pytest.mark.parametrize(("width", "opacity"), [(0.8, 0.22), (1, 0.25), (1, 0.6), (2, 0.45), (2, 0.85)])
def test_a_translucent_line_has_its_ink_at_any_pixel_ratio(qapp, ratio, width, opacity):
    image = QImage(round(240 * ratio), round(60 * ratio), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    image.fill(0xFFFFFF)
    points = np.linspace((20, 20), (220, 40), 100)
    with QPainter(image) as painter:
        MarkPainter(painter, quick=True).lines(points, Lines(points, faded("#000000", opacity), width))
    ink = (1 - rgb(image)[..., 0] / 255).sum() / ratio**2
    assert ink == pytest.approx(np.hypot(200, 20) * width * opacity, rel=0.2)


@pytest.mark.parametrize("ratio", [1, 1.5, 2])
@pytest.mark.parametrize("angle", [0, 20, 45, 90])
def test_a_cased_line_on_screen_has_the_ink_of_an_exported_one(qapp, ratio, angle):
    way = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    line = Lines(20.3 + np.outer(np.linspace(0, 160, 40), way), "#ff0000", 2.4, casing="#0000ff")

    def ink(quick):
        image = QImage(round(200 * ratio), round(200 * ratio), QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(ratio)
        image.fill(0)
        with QPainter(image) as painter:
            MarkPainter(painter, quick).paint(Figure(Box(0, 0, 200, 200), ((0, 200), (0, 200))), (line,))
        return rgb(image).sum(axis=(0, 1))

    assert ink(quick=True) == pytest.approx(ink(quick=False), rel=0.35)


@pytest.mark.parametrize("ratio", [1, 2])
def test_a_panned_ground_looks_like_one_painted_afresh(qapp, ratio):
    blocks = np.array([(0, 0), (40, 0), (40, 30), (0, 30), (0, 0)])
    ground = tuple(Polygon(blocks + np.array((70 * n, 13 * n)), f"#{40 * n + 90:02x}4080") for n in range(-2, 5))
    kept = CachingPainter()
    for across, up in [(0, 0), (3, 1), (9, -6), (25, 12), (70, 20), (72, 21), (-60, -30)]:
        window = (across, across + 200), (up, up + 100)
        page = Page((200, 100), (Figure(Box(0, 0, 200, 100), window, (), ground, ticks_inside=True),))
        fresh = rgb(CachingPainter().image(page, LIGHT, ratio)).astype(int)
        assert np.abs(rgb(kept.image(page, LIGHT, ratio)) - fresh).max() <= 2


@pytest.mark.parametrize("scale", [2.7, 3.5, 5])
def test_wide_edges_have_no_streaks(qapp, scale):
    edge = np.column_stack([np.linspace(2, 58, 12), np.full(12, 10.0)])
    points = np.vstack([edge, [np.nan, np.nan], edge + np.array([0, 20])])
    image = QImage(300, 200, QImage.Format.Format_RGB32)
    image.fill(0xFFFFFF)
    with QPainter(image) as painter:
        painter.scale(scale, scale)
        MarkPainter(painter, quick=True).lines(points, Lines(points, "#cc000000", 4.0))
    # Black at four fifths, on white.
    assert np.abs(rgb(image)[round(8.5 * scale) : round(11.5 * scale), round(30 * scale)] - 51).max() <= 2
