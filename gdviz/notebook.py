"""How results show themselves in a notebook. It needs no display."""

import math
from base64 import b64encode
from html import escape

from gdviz.analysis.maps.basins import Basins
from gdviz.analysis.maps.sweeps import Sweep
from gdviz.analysis.maps.work import finished
from gdviz.figures.view import Immediate
from gdviz.options import ExportOptions
from gdviz.render.computed import drawn
from gdviz.render.handouts.page import web_page
from gdviz.render.handouts.slide import Detail
from gdviz.render.qt import application
from gdviz.render.stills import Picture, as_png
from gdviz.scene.results import Result

_DETAIL = Detail(own=41)
_HEIGHT = 560
_SIZE, _STRIP = (640, 480), (640, 220)


def bundle_of(value: Result | Basins | Sweep) -> tuple[dict[str, object], dict[str, object]]:
    """Its forms by media type, and their metadata. The picture is also what a viewer without scripts shows."""
    application()
    width, height = _STRIP if isinstance(value, Basins) and len(value.window) == 1 else _SIZE
    forms: dict[str, object] = {}
    if isinstance(value, Result):
        picture = Picture.of(value, ExportOptions(size=_SIZE))
        page = picture.page(value, value.last_step, Immediate())
        # The frame keeps the page's styles, keys and script apart from the notebook's.
        forms["text/html"] = (
            f'<iframe title="gdviz" sandbox="allow-scripts" width="100%" height="{_HEIGHT}" style="border: 0" '
            f'srcdoc="{escape(finished(web_page([value], ExportOptions(vary="none"), _DETAIL)))}"></iframe>'
        )
    else:
        text_scale = math.sqrt(_SIZE[1] / height) * 1.1
        page, picture = drawn(value, ExportOptions(size=(2 * width, 2 * height), text_scale=text_scale))
    forms["image/png"] = b64encode(as_png(page, picture)).decode()
    return forms, {"image/png": {"width": width, "height": height}}
