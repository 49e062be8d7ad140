"""Slides as a PDF with a page for each."""

from collections.abc import Sequence
from dataclasses import replace

from gdviz.analysis.maps.work import Work
from gdviz.errors import InputError
from gdviz.figures.legend import bounds, in_rows
from gdviz.figures.marks import Box, Face, Page, Text
from gdviz.figures.panels import panels_of
from gdviz.figures.paper import grid_of, paper_of
from gdviz.figures.sheet import TYPE_SIZE
from gdviz.figures.theme import Theme
from gdviz.figures.view import Frame, Immediate, run_legend
from gdviz.figures.views import staged_parts
from gdviz.formula.mathmode import pieces_of, words_of
from gdviz.formula.typesetting import function_latex, function_text
from gdviz.notation import printable
from gdviz.options import ExportOptions, FigureOptions
from gdviz.problems.formula import Symbolic
from gdviz.problems.problem import Problem
from gdviz.render.handouts.staging import fixed_sliders, pane_page, staged_views, theme_of
from gdviz.render.handouts.working import chosen_pick, working_of
from gdviz.render.handouts.written_step import written_step
from gdviz.render.stills import Picture, pages_as_pdf
from gdviz.render.text import elided, text_width
from gdviz.scene.clicks import pauses_of
from gdviz.scene.results import Result, RunResult
from gdviz.scene.scene import with_display

_MARGIN = 16.0
_GUTTER = 10.0
_PLOTS_SHARE = 0.48
"""Of the width, beside the arithmetic."""
_USUAL_AREA = 800 * 450
_PITCH = 1.45
_MOST_CAPTION = 0.3
"""Of the page's height."""


def slide_picture(options: ExportOptions) -> Picture:
    paper = paper_of(replace(options, size=options.size or "slide"))
    usual = 72 * TYPE_SIZE * (paper.inches[0] * paper.inches[1] / _USUAL_AREA) ** 0.5
    paper = paper._replace(font_size=options.font_size or usual)
    return Picture(size=paper.pixels, theme=theme_of(options), options=options, paper=paper)


def deck_pdf(results: Sequence[Result], options: ExportOptions) -> Work[bytes]:
    picture, pages = slide_picture(options), []
    for result in results:
        pages.append(slide_page(result, picture))
        yield len(pages) / (len(results) + 1)
    return pages_as_pdf(pages, picture)


def _problem_line(problem: Problem) -> str:
    if not isinstance(problem, Symbolic):
        return problem.title
    line = f"${function_latex(problem.formula).strip()}$"
    return line if all(each.latex for each in pieces_of(line)) else function_text(problem.formula)


def _lines(text: str, size: float, width: float) -> list[str]:
    """Broken at spaces outside mathematics."""
    lines = []
    for paragraph in text.splitlines():
        words = words_of(printable(paragraph))
        lines.append(words[0])
        for word in words[1:]:
            longer = f"{lines[-1]} {word}"
            lines[-1:] = [longer] if text_width(longer, size) <= width else [lines[-1], word]
    return [elided(line, size, width) for line in lines]


def _heading(result: Result, title: str, box: Box, theme: Theme) -> tuple[list[Text], Box]:
    """The title, the problem and the caption, and the room that they leave."""
    size, texts = 1.15 * TYPE_SIZE, []
    while len(caption := _lines(result.scene.caption, size, box.width)) * size * _PITCH > _MOST_CAPTION * box.height:
        size *= 0.9
    problem = "     ".join(filter(None, (_problem_line(result.problem), fixed_sliders(result))))
    lines: list[tuple[str, float, Face]] = [(title, 1.8 * TYPE_SIZE, "bold")] if title else []
    lines += [(problem, 1.15 * TYPE_SIZE, "sans"), *((line, size, "sans") for line in caption)]
    for line, size, face in lines:
        line = elided(line, size / 2, box.width, face)
        size *= min(1, box.width / max(text_width(line, size, face), 1))
        pitch = size * (2.0 if r"\frac" in line else _PITCH)
        texts.append(Text((box.left, box.top + pitch / 2), line, theme.ink, (0, 0.5), size=size, face=face))
        box = box.inset(top=pitch)
    return texts, box.inset(top=4)


def _cells(box: Box, count: int) -> list[Box]:
    """Of three plots, the first is the largest."""
    if count == 3:
        first, others = box.split(0.52)
        return [first.inset(right=_GUTTER), *others.split(0.62, stacked=True)]
    columns, rows = grid_of(count, box.width / box.height)
    width, height = (box.width + _GUTTER) / columns, box.height / rows
    places = (divmod(index, columns) for index in range(count))
    return [Box(box.left + column * width, box.top + row * height, width - _GUTTER, height) for row, column in places]


def _arithmetic(result: Result, run: RunResult, step: int, box: Box, theme: Theme) -> list[Text]:
    step, size = min(step, run.trace.steps), 1.15 * TYPE_SIZE
    heading = elided(f"{run.name}, {f'step {step:,}' if step else 'the start'}", size, box.width, "bold")
    working = working_of(run, step, result.scene.display.digits, chosen_pick(result.scene, run))
    return [
        Text((box.left, box.top), heading, theme.ink, (0, 0), size=size, face="bold"),
        *written_step(working, box.inset(top=1.8 * size), theme),
    ]


def slide_page(result: Result, picture: Picture) -> Page:
    options, theme, whole = picture.options, picture.theme, Box(0, 0, *(side / picture.scale for side in picture.size))
    if min(whole[2:]) < 200:
        raise InputError("The text leaves no room for a slide's plots. Choose a larger size or a smaller font.")
    result = replace(result, scene=with_display(result.scene, phase=None))
    last = result.last_step
    step = pauses_of(result.scene, last)[-1] if options.step is None else min(options.step, last)
    title = result.scene.title if options.title is None else options.title
    texts, box = _heading(result, title, whole.inset(_MARGIN, 0.7 * _MARGIN, _MARGIN, _MARGIN), theme)
    entries = zip(run_legend(Frame(result, step, box, theme, Immediate())), result.shown, strict=True)
    legend = in_rows([entry._replace(text=run.label) for entry, run in entries], box)
    box = box.inset(top=bounds(legend).height + 4) if legend else box
    views, parts = staged_views(result, options), staged_parts(result)
    if result.focus and not options.view and "details" in parts and result.scene.display.tab == "step":
        views = ",".join(views.split(",")[: len(parts) - 1])
        box, beside = box.split(_PLOTS_SHARE if views else 0)
        texts += _arithmetic(result, result.focus, step, beside.inset(left=_GUTTER), theme)
    elif not (options.view or result.scene.parts):
        plots = staged_parts(replace(result, scene=with_display(result.scene, tab="compare")))
        views = ",".join(views.split(",")[: len(plots)])
    panels = panels_of(result, views, FigureOptions()) if views else []
    cells = _cells(box, len(panels)) if panels else []
    panes = [
        pane_page(result, panel, step, cell, theme, Immediate(), has_title=False)
        for panel, cell in zip(panels, cells, strict=True)
    ]
    figures = tuple(figure for pane in panes for figure in pane.figures)
    return Page(whole[2:], figures, (*legend, *(entry for pane in panes for entry in pane.legend)), tuple(texts))
