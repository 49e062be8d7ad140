"""Writes a result to a file of the kind that its name says."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from gdviz.errors import InputError
from gdviz.figures.view import Immediate
from gdviz.figures.views import find_view
from gdviz.files import write_bytes
from gdviz.render.animation import MOVIES, NUMBERED, Film, Motion, write_frames
from gdviz.render.stills import STILLS, Picture
from gdviz.scene.reports import REPORT_SUFFIXES, REPORTS
from gdviz.scene.results import Result

SUFFIXES = (*STILLS, *MOVIES, *REPORT_SUFFIXES)


def check_name(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot tell the format of '{path.name}'. End its name with one of: {', '.join(SUFFIXES)}.")


def is_animation(path: Path) -> bool:
    return path.suffix.lower() in MOVIES or (path.suffix.lower() == ".png" and bool(NUMBERED.search(path.name)))


def exporting(
    result: Result, path: Path, picture: Picture, motion: Motion, step: int | None = None
) -> Generator[float, None, None]:
    """Yields the share done. Closing it early leaves no file. Any thread may run it once Qt has started.

    Without `step`, a still shows the scene's own step and an animation runs to the end.
    """
    check_name(path)
    suffix = path.suffix.lower()
    if step is not None and step < 0:
        raise InputError("The step cannot be negative.")
    if suffix in REPORT_SUFFIXES:
        write_bytes(path, REPORTS[REPORT_SUFFIXES[suffix]](result, None).encode())
        return
    find_view(picture.view, result.problem)
    step = result.scene.step if step is None and not is_animation(path) else step
    step = result.last_step if step is None else min(step, result.last_step)
    if not is_animation(path):
        write_bytes(path, STILLS[suffix](picture.page(result, step, Immediate()), picture))
        return
    if suffix in MOVIES:
        picture = replace(picture, theme=replace(picture.theme, transparent=False))
    with closing(MOVIES.get(suffix, write_frames)(Film(result, step, picture, motion), path)) as frames:
        for done, _ in enumerate(frames, 1):
            yield done / motion.count
