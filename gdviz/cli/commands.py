"""The commands that open the window, run a scene, and export one."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gdviz.cli.options import HELP, opened, pairs, progress_bar, save_if_asked, save_path, scene_options, with_options
from gdviz.cli.output import print_pieces
from gdviz.cli.tune import tune
from gdviz.errors import InputError

if TYPE_CHECKING:
    from gdviz.scene.results import Result
    from gdviz.scene.scene import Scene


def _solved(scene: "Scene") -> "Result":
    from gdviz.scene.solving import solve

    with progress_bar("Reading") as progress:
        return solve(scene, progress)


@click.command(context_settings=HELP)
@click.argument("source", required=False)
@scene_options
@click.version_option(package_name="gdviz")
def window(source: str | None, **options: Any) -> None:
    """See gradient descent at work. With no command, gdviz opens its window.

    SOURCE is a formula, the name of a preset or lesson, a .gdviz scene, a table, or a graph's folder.

    \b
    Commands, each with its own --help:
      gdviz run SOURCE              print the iterates
      gdviz export SOURCE -o FILE   write a figure or an animation
      gdviz tune SOURCE             find each run's best learning rate
    """
    from gdviz import api
    from gdviz.scene.library import FIRST_PRESET
    from gdviz.scene.solving import prepare
    from gdviz.scene.storage import SUFFIX

    scene = with_options(opened(source or FIRST_PRESET, options, race=True), options)
    is_as_saved = all(value in (None, ()) for value in options.values())
    if not is_as_saved:
        # A mistake in the options is reported here, and not in a window.
        save_if_asked(scene := prepare(scene).scene, options)
    saved_at = options["save"] or (source if is_as_saved and source and source.lower().endswith(SUFFIX) else None)
    api.show(scene, Path(saved_at.strip()) if saved_at else None)


@click.command(context_settings=HELP)
@click.argument("source")
@scene_options
@click.option(
    "--format",
    "kind",
    type=click.Choice(["table", "csv", "json", "latex"]),
    default="table",
    show_default=True,
)
@click.option("--digits", type=click.IntRange(1, 17), help="Significant digits to print.")
@click.option("--explain", type=int, metavar="N", help="Print the arithmetic of step N instead.")
@click.option("--check", metavar="FILE", help="Compare your own iterates with the first run instead.")
def run(source: str, kind: str, digits: int | None, explain: int | None, check: str | None, **options: Any) -> None:
    """Run SOURCE and print its iterates."""
    from gdviz import api
    from gdviz.analysis.homework import MAX_BYTES
    from gdviz.files import read_text
    from gdviz.scene.edits import with_work
    from gdviz.scene.reports import REPORTS

    if (check or explain is not None) and kind in ("csv", "json"):
        raise InputError("--explain and --check print text, so they do not go with --format csv or json.")
    work = [Path(check.strip())] if check else []
    scene = with_options(opened(source, options, *work), options)
    if work:
        scene = with_work(scene, read_text(work[0], MAX_BYTES), adopt_start=options["start"] is None)
    result = _solved(scene)
    pieces: Iterable[str]
    if check and result.focus:
        pieces = [str(api.check(result.focus, scene.work))]
    elif explain is not None:
        runs = [each for each in result.runs if each.trace.steps >= explain] or result.runs
        pieces = ["\n".join(api.explain(each, explain, digits or 6, kind == "latex") for each in runs)]
    else:
        pieces = REPORTS[kind](result, digits)
    save_if_asked(result.scene, options)
    print_pieces(pieces)


@click.command(context_settings=HELP)
@click.argument("source")
@scene_options
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    required=True,
    help=".png .svg .pdf, .gif .mp4, frames/%04d.png, or .csv .json .tex",
)
@click.option("--view", metavar="NAME", help="landscape, surface, loss, overview, fit, bounds, basins, sweep, graph…")
@click.option("--size", metavar="WxH", help="In pixels.  [default: 1600x1200; animations 960x720]")
@click.option("--step", type=int, metavar="N", help="Show the paths up to this step.")
@click.option("--theme", default="light", metavar="light|dark|transparent|print", help="print needs no colour.")
@click.option("--title", help="Plain text, or a formula to typeset, between $ signs.")
@click.option("--text-scale", type=float, default=1.0, help="Larger text and lines, for a small print size.")
@click.option("--overlay", "overlays", metavar="NAME", multiple=True, help="arrows, lens, field, critical, hessian…")
@click.option("--set", "choices", metavar="NAME=VALUE", multiple=True, help="A setting of a view, such as height=log.")
@click.option("--camera", metavar="AZIMUTH,ELEVATION", help="In degrees.")
@click.option("--duration", type=float, default=6.0, show_default=True, help="Of an animation, in seconds.")
@click.option("--fps", type=float, default=20.0, show_default=True, help="Its frames a second.")
@click.option("--orbit", is_flag=True, help="Turn the 3D view slowly as it plays.")
def export(
    source: str, output: str, size: str | None, choices: tuple[str, ...], camera: str | None, **options: Any
) -> None:
    """Write a view of SOURCE, or its iterates, to a file. Needs no display."""
    from gdviz import api
    from gdviz.figures.styling import styled
    from gdviz.files import is_same_file
    from gdviz.notation import read_number
    from gdviz.render.animation import Motion
    from gdviz.render.exporting import check_target
    from gdviz.render.frames import as_target
    from gdviz.render.qt import application
    from gdviz.render.stills import Picture

    names = ("view", "step", "theme", "title", "text_scale", "duration", "fps", "orbit")
    looks, overlays = {name: options.pop(name) for name in names}, options.pop("overlays")
    path, scene = as_target(output.strip()), opened(source, options)
    check_target(scene, path, Motion(looks["duration"], looks["fps"]))
    if (saved := save_path(options)) and is_same_file(path, saved):
        raise InputError(f"-o and --save both name {path}. Give each its own file.")
    if size:
        if not (sides := re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", size)):
            raise InputError(f"Write the size as WIDTHxHEIGHT, such as 1600x1200, not '{size.strip()}'.")
        looks["size"] = Picture(size=(int(sides[1]), int(sides[2]))).size
    angles = [read_number(part, "Each part of the camera") for part in camera.split(",")] if camera else None
    result = styled(_solved(with_options(scene, options)), overlays, pairs(choices, "--set"), angles)
    application(offscreen=True)
    with progress_bar(f"Writing {path.name}") as progress:
        api.export(result, path, progress=progress, **looks)
    save_if_asked(result.scene, options)


COMMANDS = {"run": run, "export": export, "tune": tune}
