import io

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

import gdviz
from gdviz.render import stills
from gdviz.render.png import encode_png
from tests.support import rgb


@pytest.mark.parametrize("size", [(1, 1), (7, 128), (33, 129), (50, 300)])
@pytest.mark.parametrize("has_alpha", [False, True])
def test_a_png_gives_back_its_pixels(size, has_alpha):
    pixels = np.random.default_rng(0).integers(0, 256, (size[1], size[0], 4), dtype=np.uint8)
    image = QImage(pixels.data, *size, QImage.Format.Format_RGBA8888 if has_alpha else QImage.Format.Format_RGBX8888)
    Image.open(io.BytesIO(encode_png(image))).verify()
    assert np.array_equal(Image.open(io.BytesIO(encode_png(image))), pixels[..., : 3 + has_alpha])


def test_a_surface_as_svg_is_small_and_looks_as_qt_wrote_it(qapp, tmp_path, monkeypatch):
    def exported(name):
        gdviz.export(gdviz.run("hills", steps=20), path := tmp_path / name, "surface")
        image = QImage(800, 600, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            QSvgRenderer(str(path)).render(painter)
        return path.stat().st_size, rgb(image).astype(int)

    size, small = exported("small.svg")
    monkeypatch.setattr(stills, "compacted", lambda svg: svg)
    assert size < 1_200_000
    assert np.abs(small - exported("whole.svg")[1]).max() < 24
