"""Slides as a PDF with a page for each."""

from collections.abc import Sequence
from dataclasses import replace

from gdviz.analysis.maps.work import Work
from gdviz.figures.marks import Page, Text
from gdviz.figures.paper import paper_of
from gdviz.figures.sheet import TYPE_SIZE
from gdviz.figures.view import Immediate
from gdviz.formula.mathmode import pieces_of
from gdviz.formula.typesetting import function_latex, function_text
from gdviz.notation import printable
from gdviz.options import ExportOptions, FigureOptions
from gdviz.problems.formula import Symbolic
from gdviz.problems.problem import Problem
from gdviz.render.handouts.staging import staged_views
from gdviz.render.stills import Picture, pages_as_pdf
from gdviz.render.text import elided, text_width
from gdviz.scene.results import Result
from gdviz.scene.scene import with_display

_MARGIN = 14.0
_PITCH = 1.45
_MOST_CAPTION = 0.3
"""Of the page's height."""


def deck_pdf(results: Sequence[Result], options: ExportOptions) -> Work[bytes]:
    options = replace(options, size=options.size or "slide")
    options = replace(options, font_size=paper_of(options).font_size or TYPE_SIZE * paper_of(options).inches[0] / 9)
    pages = []
    for result in results:
        # What a slide keeps for a figure of its own would give the pages different sizes.
        result = replace(result, scene=with_display(result.scene, figure=FigureOptions()))
        picture = Picture.of(result, replace(options, view=staged_views(result, options)))
        pages.append(_slide(result, picture))
        yield len(pages) / (len(results) + 1)
    return pages_as_pdf(pages, picture)


def _problem_line(problem: Problem) -> str:
    if not isinstance(problem, Symbolic):
        return problem.title
    line = f"${function_latex(problem.formula)}$"
    return line if all(each.latex for each in pieces_of(line)) else function_text(problem.formula)


def _lines(text: str, size: float, width: float) -> list[str]:
    """Broken at spaces outside mathematics."""
    lines = []
    for paragraph in text.splitlines():
        words = [""]
        for piece in pieces_of(printable(paragraph)):
            first, *others = [f"${piece.latex}$"] if piece.latex else piece.text.split(" ")
            words[-1:] = [words[-1] + first, *others]
        lines.append(words[0])
        for word in words[1:]:
            longer = f"{lines[-1]} {word}"
            lines[-1:] = [longer] if text_width(longer, size) <= width else [lines[-1], word]
    return [elided(line, size, width) for line in lines]


def _slide(result: Result, picture: Picture) -> Page:
    """The title and the problem, then the caption, then the plots."""
    assert picture.paper and picture.font_size
    scene, theme, unit = result.scene, picture.theme, picture.font_size / 72 / TYPE_SIZE
    width, height = (side / unit for side in picture.inches)
    room, texts, top = width - 2 * _MARGIN, [], 0.6 * _MARGIN

    def write(line: str, size: float, is_bold: bool = False) -> None:
        nonlocal top
        size *= min(1, 0.93 * room / max(text_width(line, size), 1)) if is_bold or line.startswith("$") else 1
        pitch = size * (2.2 if r"\frac" in line else _PITCH)
        texts.append(
            Text((_MARGIN, top + pitch / 2), line, theme.ink, (0, 0.5), size=size, face="bold" if is_bold else "sans")
        )
        top += pitch

    if picture.title:
        write(elided(picture.title, TYPE_SIZE, room), 1.5 * TYPE_SIZE, is_bold=True)
    write(elided(_problem_line(result.problem), 0.5 * TYPE_SIZE, room), TYPE_SIZE)
    size = TYPE_SIZE
    while len(lines := _lines(scene.caption, size, room)) * size * _PITCH > _MOST_CAPTION * height:
        size *= 0.9
    for line in lines:
        write(line, size)
    plots = picture.paper._replace(inches=(room * unit, (height - top - _MARGIN) * unit))
    step = next(each for each in (picture.options.step, scene.step, result.last_step) if each is not None)
    page = replace(picture, title="", paper=plots).page(result, min(step, result.last_step), Immediate())
    return _moved(page, _MARGIN, top + 4, (width, height), texts)


def _moved(page: Page, right: float, down: float, size: tuple[float, float], texts: list[Text]) -> Page:
    by = right, down, -right, -down
    return replace(
        page,
        size=size,
        figures=tuple(replace(each, area=each.area.inset(*by)) for each in page.figures),
        legend=tuple((box.inset(*by), entry) for box, entry in page.legend),
        texts=(*texts, *(replace(each, at=(each.at[0] + right, each.at[1] + down)) for each in page.texts)),
        legend_backing=page.legend_backing and page.legend_backing.inset(*by),
    )
