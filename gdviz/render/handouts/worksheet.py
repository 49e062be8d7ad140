"""A worksheet and its key, as PDF or as LaTeX."""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, QSizeF, QUrl
from PySide6.QtGui import QImage, QPageSize, QPainter, QPdfWriter, QTextDocument

from gdviz.analysis import narration
from gdviz.errors import InputError
from gdviz.formula.latex import as_document, latex_label, latex_text, needing
from gdviz.formula.mathmode import as_seen
from gdviz.formula.typesetting import function_latex, gradient_latex, typeset
from gdviz.markup import math_html, with_powers
from gdviz.notation import printable
from gdviz.render.handouts.exercise import Exercise
from gdviz.render.handouts.working import line_html, working_of
from gdviz.render.painter import svg_image
from gdviz.render.qt import MATH, SYMBOLS, bundled_font
from gdviz.render.stills import as_image, as_pdf

_PACKAGES = "amsmath,amssymb,array,graphicx,longtable"
_WIDE_PAGE = r"\usepackage[margin=2.4cm]{geometry}"
_SPACED = "line-height: 125%"
_MARGIN = 60
_ROOM = QSizeF(660, 930)
"""Pixels of 96 to the inch. It fits A4 and US Letter alike."""
_SYMBOLS = "θ is the point, g the gradient there and t the number of the step. The rule, and its first values:"


def worksheet_paths(path: Path) -> list[Path]:
    """The sheet and the key, and for LaTeX the plot of each, under a name that LaTeX can read."""
    if path.suffix.lower() not in (".pdf", ".tex"):
        raise InputError(f"A worksheet is a .pdf or a .tex file, unlike '{path.name}'.")
    pair = [path, path.with_stem(f"{path.stem}-key")]
    plots = [each.with_name(re.sub(r"[^\w-]", "-", each.stem) + "-plot.pdf") for each in pair]
    return pair if path.suffix.lower() == ".pdf" else pair + plots


def worksheet_files(exercise: Exercise, path: Path) -> dict[Path, bytes]:
    paths, kinds = worksheet_paths(path), (False, True)
    if len(paths) == len(kinds):
        return {each: _as_pdf(exercise, is_key) for each, is_key in zip(paths, kinds, strict=True)}
    texts = [
        "".join(as_document(_latex(exercise, is_key, paths[2 + is_key].name), _PACKAGES, _WIDE_PAGE)).encode()
        for is_key in kinds
    ]
    return dict(
        zip(paths, [*texts, *(as_pdf(exercise.plot(is_key), exercise.picture) for is_key in kinds)], strict=True)
    )


def _latex(exercise: Exercise, is_key: bool, plot: str) -> Iterator[str]:
    def listed(parts: list[str]) -> str:
        return r",\quad ".join(f"${each}$" for each in parts)

    def displayed(latex: str) -> str:
        # A long one shrinks to the line.
        return (
            rf"\par\medskip\sbox0{{$\displaystyle {latex}$}}"
            r"\centerline{\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi}\medskip"
            "\n"
        )

    yield needing(_PACKAGES)
    yield f"\\section*{{{latex_label(exercise.title(is_key))}}}\n{latex_text(exercise.task)}\n"
    yield displayed(function_latex(exercise.formula))
    if is_key:
        yield displayed(gradient_latex(exercise.formula))
    yield f"{{\\raggedright Start with {listed(exercise.givens('latex'))}.\\par\\smallskip\n"
    if rule := exercise.rule("latex"):
        yield f"{latex_text(_SYMBOLS)}\\par\n"
        yield from (f"{{\\everymath{{\\displaystyle}}\\smallskip {listed(each)}.\\par}}\\smallskip\n" for each in rule)
    yield f"{latex_text(exercise.instruction)}\\par}}\\medskip\n"
    yield f"\\centerline{{\\includegraphics[width=0.85\\linewidth]{{{plot}}}}}\n"
    headings = exercise.table("latex")[0]
    heading = f"\\hline\nstep & {' & '.join(f'${each}$' for each in headings)} \\\\ \\hline\n"
    if is_key:
        yield "\\medskip\\centerline{\\footnotesize\\renewcommand\\arraystretch{1.3}\n"
        yield f"\\begin{{tabular}}{{|c|{'r|' * len(headings)}}}\n{heading}"
    else:
        # With fixed widths, a table that may break across pages is right on the first run.
        column = r">{{\centering\arraybackslash}}p{{{:.2f}cm}}|".format
        yield "{\\footnotesize\\renewcommand\\arraystretch{2.2}"
        yield "\\setlength\\LTleft{0pt plus 1fill minus 1fill}\\setlength\\LTright{\\LTleft}\n"
        yield f"\\begin{{longtable}}{{|{column(0.7)}{column(min(2.4, 12 / len(headings))) * len(headings)}}}\n"
        yield f"{heading}\\endhead\n"
    for step, row in enumerate(exercise.cells("latex", is_key)):
        yield f"{step} & {' & '.join(each and f'${each}$' for each in row)} \\\\ \\hline\n"
    yield "\\end{tabular}}\\bigskip\n" if is_key else "\\end{longtable}}\n"
    for step in range(1, exercise.steps + 1) if is_key else ():
        yield narration.as_latex(exercise.run.replay.explain(step), exercise.run.label, exercise.digits)


def _maths(html: str) -> str:
    return f"<span style=\"font-family: '{MATH}', '{SYMBOLS}'; font-size: 15px\">{html}</span>"


def _html(exercise: Exercise, is_key: bool, document: QTextDocument) -> Iterator[str]:
    def centred(name: str, image: QImage, width: float) -> str:
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
        width = min(width, _ROOM.width() - 20)
        height = width * image.height() / image.width()
        return f'<p align=center><img src="{name}" width={width:.0f} height={height:.0f}></p>'

    def displayed(name: str, latex: str) -> str:
        return centred(name, image := svg_image(typeset(latex), "black", 0.7, 5), image.width() / 5)

    def cells(row: list[str]) -> str:
        return "".join(f"<td align=center width={92 // len(row)}%>{_maths(math_html(each))}</td>" for each in row)

    def listed(parts: list[str]) -> str:
        return _maths(", &nbsp; ".join(f"<nobr>{math_html(each)}</nobr>" for each in parts))

    yield f"<p style='font-size: 21px'><b>{escape(printable(as_seen(exercise.title(is_key))))}</b></p>"
    yield f"<p>{escape(exercise.task)}</p>"
    yield displayed("function", function_latex(exercise.formula))
    if is_key:
        yield displayed("gradient", gradient_latex(exercise.formula))
    yield f"<p>Start with {listed(exercise.givens('text'))}.</p>"
    if rule := exercise.rule("text"):
        yield f"<p style='{_SPACED}'>{'<br>'.join([_SYMBOLS, *(f'{listed(each)}.' for each in rule)])}</p>"
    yield f"<p>{exercise.instruction}</p>"
    page, picture = exercise.plot(is_key), exercise.picture
    yield centred("plot", as_image(page, picture), 96 * picture.inches[0])
    headings = exercise.table("text")[0]
    yield f"<table width=100% border=1 cellpadding={3 if is_key else 8} "
    yield "style='border-collapse: collapse; border-color: #888; margin-top: 18px'>"
    yield f"<thead><tr><td align=center>step</td>{cells(headings)}</tr></thead>"
    for step, row in enumerate(exercise.cells("text", is_key)):
        yield f"<tr><td align=center>{step}</td>{cells(row)}</tr>"
    yield "</table>"
    for step in range(1, exercise.steps + 1) if is_key else ():
        parts = working_of(exercise.run, step, exercise.digits)
        lines = (with_powers(escape(each)) if isinstance(each, str) else _maths(line_html(each)) for each in parts)
        yield f"<p style='{_SPACED}'><b>Step {step}</b><br>{'<br>'.join(lines)}</p>"


def _as_pdf(exercise: Exercise, is_key: bool) -> bytes:
    document, font, buffer = QTextDocument(), bundled_font(), QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(96)
    writer.setCreator("gdviz")
    font.setPixelSize(13)
    font.setHintingPreference(font.HintingPreference.PreferNoHinting)
    document.setDefaultFont(font)
    document.setUseDesignMetrics(True)
    document.documentLayout().setPaintDevice(writer)
    document.setPageSize(_ROOM)
    document.setHtml(f"<body style='color: black'>{''.join(_html(exercise, is_key, document))}</body>")
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for page in range(document.pageCount()):
            if page:
                writer.newPage()
            painter.resetTransform()
            painter.translate((writer.width() - _ROOM.width()) / 2, _MARGIN - page * _ROOM.height())
            document.drawContents(painter, QRectF(0, page * _ROOM.height(), _ROOM.width(), _ROOM.height()))
    return bytes(buffer.data().data())
