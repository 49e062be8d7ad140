"""The commands that open the window, and run, export or tune a scene."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gdviz.cli.launcher import launcher
from gdviz.cli.listing import listing
from gdviz.cli.options import HELP, declared_options, opened, opened_slides, save_if_asked, scene_options, with_options
from gdviz.cli.output import print_pieces
from gdviz.errors import InputError
from gdviz.options import ExportOptions, flags_of
from gdviz.progress import progress_bar
from gdviz.version import VERSION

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
@click.version_option(VERSION, prog_name="gdviz")
def window(source: str | None, **options: Any) -> None:
    """See gradient descent at work. With no command, gdviz opens its window.

    SOURCE is a formula, the name of a preset or lesson, a .gdviz scene, a table, or a graph's folder.

    \b
    Commands, each with its own --help:
      gdviz run SOURCE              print the iterates
      gdviz export SOURCE -o FILE   write a figure or an animation
      gdviz tune SOURCE             find each run's best learning rate
      gdviz list                    the presets, lessons, optimizers and views
      gdviz launcher add|remove     put gdviz in the system's launcher
    """
    from gdviz.gui.launch import launch
    from gdviz.scene.deck import Deck
    from gdviz.scene.library import FIRST_PRESET
    from gdviz.scene.solving import prepare
    from gdviz.scene.storage import SUFFIX, save_slides, slide_index

    slides = opened_slides(source or FIRST_PRESET, options, race=True)
    # A lecture opens at its beginning, unless there are options, which are meant for a run.
    is_plain = all(value in (None, ()) for name, value in options.items() if name != "save")
    deck = Deck(slides, 0 if is_plain else slide_index(slides, options["slide"]))
    deck = deck.with_scene(with_options(deck.scene, options))
    is_as_saved = all(value in (None, ()) for name, value in options.items() if name != "slide")
    if not is_as_saved:
        # A mistake in the options is reported here, and not in a window.
        deck = deck.with_scene(prepare(deck.scene).scene)
    if options["save"]:
        save_slides(deck.slides, options["save"])
    own_file = Path(source.strip()) if source and is_as_saved and source.lower().endswith(SUFFIX) else None
    launch(None if source is None and is_as_saved else deck, options["save"] or own_file)


@click.command(context_settings=HELP)
@click.argument("source")
@scene_options
@click.option(
    "--format", "kind", type=click.Choice(["table", "csv", "json", "latex"]), default="table", show_default=True
)
@click.option("--digits", type=click.IntRange(1, 17), help="Significant digits to print.")
@click.option("--explain", type=int, metavar="N", help="Print the arithmetic of step N instead.")
@click.option("--row", type=int, metavar="N", help="With --explain on a perceptron: the row to follow, from 1.")
@click.option("--weight", metavar="W1[2,1]", help="With --explain on a perceptron: the weight to follow.")
@click.option("--check", metavar="FILE", help="Compare your own iterates with the first run instead.")
@click.option("--all", "in_full", is_flag=True, help="Print every step on a terminal too.")
def run(
    source: str, kind: str, digits: int | None, explain: int | None, check: str | None, in_full: bool, **options: Any
) -> None:
    """Run SOURCE and print its iterates."""
    from gdviz import api
    from gdviz.analysis.homework import MAX_BYTES
    from gdviz.files import read_text
    from gdviz.scene.edits import with_work
    from gdviz.scene.networks import pick_of
    from gdviz.scene.reports import REPORTS, as_table

    row, weight = options.pop("row"), options.pop("weight")
    if explain is None and (row, weight) != (None, None):
        raise InputError("--row and --weight choose what --explain follows, so they need it.")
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
        runs = [each for each in result.runs if each.trace.replay] or result.runs
        runs = [each for each in runs if each.trace.steps >= explain] or runs
        saved = pick_of(result.scene, result.problem)
        row, weight = saved.row if row is None else row, weight or saved.weight
        pieces = [
            "\n".join(api.explain(each, explain, digits or 6, kind == "latex", row=row, weight=weight) for each in runs)
        ]
    elif kind == "table" and sys.stdout.isatty() and not in_full:
        pieces = as_table(result, digits, is_abridged=True)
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
    help=".png .svg .pdf, .gif .mp4, .html, frames/%04d.png, or .csv .json .tex",
)
@declared_options(ExportOptions)
def export(source: str, output: str, **options: Any) -> None:
    """Write a view of SOURCE, or its iterates, to a file. Needs no display."""
    from gdviz import api
    from gdviz.figures.styling import styled
    from gdviz.files import is_same_file
    from gdviz.render.exporting import check_target, holds_slides
    from gdviz.render.frames import as_target
    from gdviz.render.qt import application
    from gdviz.scene.storage import slide_index

    wanted = ExportOptions(**{name: options.pop(name) for name in flags_of(ExportOptions)})
    path, slides = as_target(output.strip()), opened_slides(source, options)
    index = slide_index(slides, options["slide"])
    scene = slides[index]
    check_target(scene, path, wanted)
    if options["save"] and is_same_file(path, options["save"]):
        raise InputError(f"-o and --save both name {path}. Give each its own file.")
    # Styled here, so that --save keeps the figure as it is drawn.
    result = styled(_solved(with_options(scene, options)), wanted)
    results = [result]
    if holds_slides(path, wanted) and options["slide"] is None:
        results = [result if at == index else _solved(with_options(each, options)) for at, each in enumerate(slides)]
    application(offscreen=True)
    with progress_bar(f"Writing {path.name}") as progress:
        api.export(results, path, progress=progress, **vars(wanted))
    save_if_asked(result.scene, options)


@click.command(context_settings=HELP)
@click.argument("source")
@scene_options
@click.option("--starts", type=int, default=1, metavar="N", help="Try N starts: the run's own, and more in the range.")
@click.option("--format", "kind", type=click.Choice(["table", "json"]), default="table", show_default=True)
def tune(source: str, starts: int, kind: str, **options: Any) -> None:
    """Find the learning rate with which each run of SOURCE ends lowest. Ties go to the faster."""
    from gdviz import api

    scene = with_options(opened(source, options), options)
    with progress_bar("Tuning") as progress:
        tuned = api.tune(scene, starts=starts, progress=progress)
    save_if_asked(tuned.scene, options)
    print_pieces([tuned.as_json() if kind == "json" else tuned.as_table()])


COMMANDS = {"run": run, "export": export, "tune": tune, "list": listing, "launcher": launcher}
