import numpy as np
import pytest
from PySide6.QtGui import QImage, QPainter

from gdviz.figures.marks import Lines
from gdviz.figures.theme import faded
from gdviz.render.marks import MarkPainter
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
