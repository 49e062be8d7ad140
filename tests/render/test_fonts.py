import os
import re
import subprocess
import sys
from unicodedata import east_asian_width

import numpy as np
import pytest
from PySide6.QtCore import QByteArray
from PySide6.QtGui import QFont, QFontDatabase, QFontInfo, QFontMetricsF, QImage, QPainter, QRawFont, QTextLayout
from PySide6.QtSvg import QSvgRenderer

import gdviz
from gdviz.render.qt import MATH, SANS, SYMBOLS, bundled_font, platform_options
from tests.support import HERE, rgb

pytestmark = pytest.mark.usefixtures("qapp")

ROOT = HERE.parent
NOTATION = "∇‖←≈≤ᵀ⋯⌘⇧⌥⌃αωΩ₀₉⁰⁹⁻Жğ"


def faces_used(text, font):
    """(family, whether it had every glyph) for each run of the text."""
    layout = QTextLayout(text, font)
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    return {(run.rawFont().familyName(), 0 not in run.glyphIndexes()) for run in layout.glyphRuns()}


@pytest.mark.parametrize("family", [SANS, MATH])
def test_every_character_of_the_product_is_in_its_own_fonts(family):
    sources = [each for each in (ROOT / "gdviz").rglob("*.py") if each.name != "lexer.py"]
    sources += [each for kind in ("*.json", "*.gdviz", "*.rule") for each in (ROOT / "resources").rglob(kind)]
    text = NOTATION + "".join(each.read_text(encoding="utf-8") for each in sources)
    # Full-width forms, like the lexer's patterns, are only ever read.
    characters = {each for each in text if each.isprintable() and east_asian_width(each) not in "FW"}
    own, font = {(name, True) for name in (SANS, MATH, SYMBOLS)}, bundled_font(family)
    assert characters > set(NOTATION + "η∂√")
    assert [each for each in sorted(characters) if not faces_used(f"m{each}", font) <= own] == []
    assert not faces_used("m学", font) <= own


def test_bold_and_italic_are_real_faces():
    font = bundled_font(MATH)
    assert set(QFontDatabase.styles(MATH)) == {"Regular", "Italic", "Bold", "Bold Italic"}
    font.setItalic(True)
    assert QRawFont.fromFont(font).styleName() == "Italic"
    font = bundled_font()
    font.setWeight(QFont.Weight.DemiBold)
    assert (QFontInfo(font).family(), QRawFont.fromFont(font).styleName()) == (SANS, "Bold")


def test_digits_line_up_and_typed_text_is_not_restyled():
    font = bundled_font()
    font.setPixelSize(48)
    assert len({QFontMetricsF(font).horizontalAdvance(digit * 4) for digit in "0123456789"}) == 1
    layout = QTextLayout("2x3->4", font)
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    (run,) = layout.glyphRuns()
    assert run.glyphIndexes() == run.rawFont().glyphIndexesForString("2x3->4")


@pytest.mark.skipif(sys.platform != "linux", reason="Hides the system's fonts through fontconfig.")
def test_a_figure_is_the_same_on_a_system_with_no_fonts(tmp_path):
    (tmp_path / "fonts.conf").write_text("<fontconfig></fontconfig>")
    for name, extra in {"usual": {}, "bare": {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")}}.items():
        arguments = ["export", "bowl", "--title", NOTATION, "--size", "640x480", "-o", tmp_path / f"{name}.png"]
        subprocess.run([sys.executable, "-m", "gdviz", *arguments], env=os.environ | extra, check=True)
    assert np.abs(rgb(tmp_path / "usual.png") - rgb(tmp_path / "bare.png")).max() < 64


def test_an_svg_needs_no_font(tmp_path):
    result = gdviz.run("bowl")
    for name in ("figure.svg", "figure.png"):
        gdviz.export(result, tmp_path / name, size=(1600, 1200), title="Steepest ‖∇f‖ at θ₁")
    elsewhere = re.sub(rb'font-family="[^"]*"', b'font-family="monospace"', (tmp_path / "figure.svg").read_bytes())
    image = QImage(1600, 1200, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        QSvgRenderer(QByteArray(elsewhere)).render(painter)
    drawn, wanted = (each[:70].mean(axis=-1) < 128 for each in (rgb(image), rgb(tmp_path / "figure.png")))
    assert wanted.sum() > 1000
    assert (drawn & wanted).sum() > 0.7 * (drawn | wanted).sum()


@pytest.mark.parametrize(
    ("system", "environment", "offscreen", "platform"),
    [
        ("linux", {"WAYLAND_DISPLAY": "wayland-0", "DISPLAY": ":0"}, False, "wayland;xcb;offscreen"),
        ("linux", {"DISPLAY": ":0"}, False, "xcb;offscreen"),
        ("linux", {"WAYLAND_DISPLAY": "wayland-0", "QT_QPA_PLATFORM": "xcb"}, False, "xcb;offscreen"),
        ("linux", {}, False, "offscreen"),
        ("linux", {"DISPLAY": ":0"}, True, "offscreen"),
        ("darwin", {}, True, "offscreen"),
        ("darwin", {}, False, None),
        ("win32", {}, True, None),
    ],
)
def test_the_platform(system, environment, offscreen, platform):
    assert platform_options(system, environment, offscreen) == (["-platform", platform] if platform else [])
