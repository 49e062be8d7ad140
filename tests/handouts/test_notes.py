import pytest
from msgspec.structs import replace

import gdviz
from gdviz.scene.notes import Note
from gdviz.scene.options import make_scene
from tests.handouts.test_paper import needs_poppler, pages_of
from tests.support import rgb

NOTES = [
    Note("text", (1, -1), "<i>low & $x^2$"),
    Note("arrow", (1, -1), to=(-1, -1)),
    Note("point", (1, -1)),
    Note("curve", formula="y = -1"),
]


def result(**fields):
    return gdviz.run(replace(make_scene("x^2 + y^2", start=(1, 1), range="-2:2,-2:2", steps=2), **fields))


@pytest.mark.parametrize("note", NOTES, ids=lambda note: note.kind)
def test_a_note_is_drawn_at_its_place_in_a_picture(tmp_path, note):
    for name, notes in (("bare", ()), ("noted", (note,))):
        gdviz.export(result(notes=notes), tmp_path / f"{name}.png", "landscape", size="600x600")
    rows, _ = (rgb(tmp_path / "bare.png") != rgb(tmp_path / "noted.png")).any(axis=-1).nonzero()
    # y = −1 is three quarters of the way down the axes, which nearly fill the picture.
    assert len(rows) > 30
    assert 390 < rows.min() < rows.max() < 470


def test_a_note_stays_text_in_an_svg(tmp_path):
    gdviz.export(result(notes=(Note("text", (0, 0), "<i>low & slow"),)), tmp_path / "a.svg", "landscape")
    assert "&lt;i&gt;low &amp; slow" in (tmp_path / "a.svg").read_text(encoding="utf-8")


@needs_poppler
def test_a_pdf_has_the_notes_and_typesets_a_caption_that_ends_in_a_command(tmp_path):
    slide = result(notes=(Note("point", (0, 0), "the bottom"),), caption=r"Raise $2\eta$ a bit past $\eta$ now")
    gdviz.export([slide, slide], tmp_path / "a.pdf")
    text = " ".join(pages_of(tmp_path / "a.pdf")[1].split())
    assert ("the bottom" in text, "a bit past" in text, "eta" in text) == (True, True, False)
