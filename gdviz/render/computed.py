"""A basin map or a sweep as a still, with the very runs that Python was given."""

from dataclasses import fields, replace
from pathlib import Path

from gdviz.analysis.maps.basins import Basins
from gdviz.analysis.maps.sweeps import Sweep
from gdviz.errors import InputError
from gdviz.figures.maps.computed import computed_page
from gdviz.figures.marks import Page
from gdviz.figures.paper import paper_of
from gdviz.figures.sheet import Sheet
from gdviz.figures.theme import find_theme
from gdviz.files import check_writable, write_bytes
from gdviz.options import ExportOptions
from gdviz.render.ruler import PageRuler
from gdviz.render.stills import STILLS, Picture

_APPLY = ("size", "dpi", "font_size", "text_scale", "theme", "title")


def drawn(found: Basins | Sweep, options: ExportOptions) -> tuple[Page, Picture]:
    paper, view = paper_of(options), "basins" if isinstance(found, Basins) else "sweep"
    picture = Picture(view, paper.pixels, find_theme(options.theme), options.title or "", options, paper)
    sheet, box = Sheet(view, picture.title, options, picture.font_size, PageRuler()), picture.box
    texts, room = sheet.titled(picture.theme, box)
    page = computed_page(found, room, picture.theme)
    return replace(page, size=box[2:], texts=tuple(texts), type_size=sheet.type_size), picture


def write_computed(found: Basins | Sweep, path: Path, options: ExportOptions) -> None:
    usual = ExportOptions()
    for name in (each.name for each in fields(options) if each.name not in _APPLY):
        if getattr(options, name) != getattr(usual, name):
            raise InputError(f"A computed map takes no {name}. It takes: {', '.join(_APPLY)}.")
    if path.suffix.lower() not in STILLS:
        raise InputError(f"A computed map is a still. End its name with one of: {', '.join(STILLS)}.")
    check_writable(path)
    write_bytes(path, STILLS[path.suffix.lower()](*drawn(found, options)))
