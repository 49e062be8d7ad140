"""Writes a result to a file of the kind that its name says."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from gdviz.errors import InputError
from gdviz.figures.paper import paper_of
from gdviz.figures.styling import styled
from gdviz.figures.view import Immediate
from gdviz.files import check_writable, replacing, write_bytes
from gdviz.formula.latex import as_document
from gdviz.options import ExportOptions
from gdviz.render.animation import MOVIES, Film, write_frames
from gdviz.render.frames import NUMBERED, check_frames
from gdviz.render.handouts.deck import deck_pdf
from gdviz.render.handouts.exercise import Exercise
from gdviz.render.handouts.page import web_page
from gdviz.render.handouts.worksheet import worksheet_files, worksheet_paths
from gdviz.render.stills import STILLS, Picture
from gdviz.scene.reports import LATEX_PACKAGES, REPORT_SUFFIXES, REPORTS, piece_count
from gdviz.scene.results import Result
from gdviz.scene.scene import Scene, inputs_of
from gdviz.scene.storage import check_count

SUFFIXES = (*STILLS, *MOVIES, *REPORT_SUFFIXES, ".html")


def is_sequence(path: Path) -> bool:
    return path.suffix.lower() == ".png" and bool(NUMBERED.search(path.name))


def is_animation(path: Path) -> bool:
    return path.suffix.lower() in MOVIES or is_sequence(path)


def holds_slides(path: Path, options: ExportOptions) -> bool:
    return path.suffix.lower() in (".html", ".pdf") and options.worksheet is None


def check_target(scene: Scene, path: Path, options: ExportOptions) -> None:
    """Needs no results, so that it can come before the work."""
    paper_of(options, is_animation=is_animation(path))
    inputs, count = inputs_of(scene), options.frame_count
    if scene.origin.scene_file:
        inputs.append(Path(scene.origin.scene_file))
    if is_sequence(path):
        check_frames(path, count, inputs)
    else:
        for each in [path] if options.worksheet is None else worksheet_paths(path):
            check_writable(each, inputs)
    if options.vary is not None and path.suffix.lower() != ".html":
        raise InputError("Only a web page has a slider to vary. End the file's name with .html.")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot tell the format of '{path.name}'. End its name with one of: {', '.join(SUFFIXES)}.")


def _write_report(result: Result, path: Path, kind: str) -> Generator[float, None, None]:
    # Without a byte-order mark, Excel reads a CSV file in the system's code page.
    encoding = "utf-8-sig" if kind == "csv" else "utf-8"
    pieces, report = piece_count(result), REPORTS[kind](result, None)
    with replacing(path) as scratch, scratch.open("w", encoding=encoding, newline="") as file:
        for done, piece in enumerate(as_document(report, LATEX_PACKAGES) if kind == "latex" else report, 1):
            file.write(piece)
            yield min(done / pieces, 1.0)


def _write_worksheet(result: Result, path: Path, options: ExportOptions) -> None:
    """No file is replaced until all are made, so a sheet and its key agree."""
    with ExitStack() as files:
        for name, data in worksheet_files(Exercise.of(result, options), path).items():
            files.enter_context(replacing(name)).write_bytes(data)


def exporting_slides(
    results: Sequence[Result], path: Path, options: ExportOptions, as_slides: bool = False
) -> Generator[float, None, None]:
    """As `exporting`, to a web page or to a PDF with a page for each.

    A single result may go to any format, and in a PDF is a bare figure unless `as_slides`.
    """
    if len(results) == 1 and not as_slides and path.suffix.lower() != ".html":
        yield from exporting(results[0], path, options)
        return
    if not results:
        raise InputError("There is no slide to export.")
    if len(results) > 1 and not holds_slides(path, options):
        raise InputError(
            "Only a web page (.html) and a PDF that is no worksheet hold several slides. Choose one slide."
        )
    check_count(len(results))
    for result in results:
        check_target(result.scene, path, options)
    results = [styled(result, options) for result in results]
    if path.suffix.lower() == ".html":
        write_bytes(path, (yield from web_page(results, options)).encode())
    else:
        write_bytes(path, (yield from deck_pdf(results, options)))


def exporting(result: Result, path: Path, options: ExportOptions) -> Generator[float, None, None]:
    """Yields the share done. Closing it early leaves no file. Any thread may run it once Qt has started.

    Without a step, a still shows the scene's own step and an animation runs to the end.
    """
    check_target(result.scene, path, options)
    if path.suffix.lower() == ".html":
        yield from exporting_slides([result], path, options)
        return
    result, suffix, step = styled(result, options), path.suffix.lower(), options.step
    if options.worksheet is not None:
        _write_worksheet(result, path, options)
        return
    picture = Picture.of(result, options, is_animation(path))
    if suffix in REPORT_SUFFIXES:
        yield from _write_report(result, path, REPORT_SUFFIXES[suffix])
        return
    step = result.scene.step if step is None and not is_animation(path) else step
    step = result.last_step if step is None else min(step, result.last_step)
    if not is_animation(path):
        write_bytes(path, STILLS[suffix](picture.page(result, step, Immediate()), picture))
        return
    if suffix in MOVIES:
        picture = replace(picture, theme=replace(picture.theme, transparent=False))
    with closing(MOVIES.get(suffix, write_frames)(Film(result, step, picture), path)) as frames:
        for done, _ in enumerate(frames, 1):
            yield done / options.frame_count
