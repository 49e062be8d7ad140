"""Slides as one web page that needs nothing else. Its script only shows what was computed and drawn here."""

import base64
import hashlib
from collections.abc import Hashable, Sequence
from html import escape
from importlib.resources import files
from string import Template

from gdviz.analysis.maps.work import Work, part
from gdviz.formula.mathmode import as_seen
from gdviz.notation import printable
from gdviz.options import ExportOptions
from gdviz.render.handouts.slide import Detail, SlideWriter
from gdviz.render.handouts.staging import theme_of
from gdviz.render.handouts.varying import check_wish
from gdviz.render.handouts.words import font_faces
from gdviz.scene.results import Result

_USUAL = Detail()


def _resource(name: str) -> str:
    return (files("gdviz.resources") / "page" / name).read_text("utf-8")


def web_page(results: Sequence[Result], options: ExportOptions, detail: Detail = _USUAL) -> Work[str]:
    """Yields the share done."""
    check_wish(list(results), options.vary)
    theme, slides, letters = theme_of(options), [], set[str]()
    made: dict[Hashable, str] = {}
    for index, result in enumerate(results):
        writer = SlideWriter(result, options, theme, detail, made, is_in_deck=len(results) > 1)
        data = yield from part(writer.writing(), index, len(results))
        name = escape(printable(as_seen(result.scene.title)))
        slides.append(f'<script type="application/gzip" data-title="{name}">{data}</script>')
        letters |= writer.pool.letters
    script = _resource("canvas.js") + _resource("page.js")
    return Template(_resource("page.html")).substitute(
        title=escape(printable(as_seen(options.title or results[0].scene.title))) or "gdviz",
        theme=theme.name,
        style=font_faces(letters) + _resource("page.css"),
        slides="\n".join(slides),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
