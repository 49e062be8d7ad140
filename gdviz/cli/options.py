"""The options that every command takes, and how they become a scene."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from gdviz.errors import InputError

if TYPE_CHECKING:
    from gdviz.scene.scene import Scene

Command = TypeVar("Command", bound=Callable[..., Any])

HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 110}

_SCENE_OPTIONS = [
    click.option("--start", metavar="X,Y|random", help="Start point, in the order of the variables."),
    click.option(
        "--optimizer",
        "optimizers",
        metavar="NAME[:KEY=VALUE,...]",
        multiple=True,
        help="One run; repeatable. Such as adam:lr=0.05,beta1=0.8.",
    ),
    click.option(
        "--rule", "rules", metavar="FILE", multiple=True, help="Your own update rule, named after its file; repeatable."
    ),
    click.option("--steps", metavar="N", help="Step limit.  [default: 500 for a formula; what a table needs]"),
    click.option("--stop", metavar="gradient|step|digits", help="Stopping test.  [default: gradient]"),
    click.option("--tol", metavar="T", help="Its tolerance, or its number of digits. 0 runs every step."),
    click.option("--maximize/--minimize", default=None, help="Ascent, or descent."),
    click.option("--seed", metavar="S", help="Seed of all randomness."),
    click.option("--range", metavar="LOW:HIGH,...", help="View limits for each variable."),
    click.option(
        "--slider",
        "sliders",
        metavar="NAME=VALUE",
        multiple=True,
        help="A formula's slider, or a graph's nodes, hidden…; repeatable.",
    ),
    click.option("--target", metavar="COLUMN", help="A table's target.  [default: the last column]"),
    click.option("--features", metavar="COLUMN,...", help="A table's features.  [default: the other numbers]"),
    click.option(
        "--model",
        metavar="MODEL",
        help="For a table: linear, logistic, or a curve such as a*exp(b*x). Also linear:l2=0.1,degree=2.",
    ),
    click.option(
        "--standardize/--no-standardize", default=None, help="Scale a table's or a graph's features.  [default: on]"
    ),
    click.option("--save", metavar="FILE.gdviz", help="Also write the scene."),
]


def scene_options(command: Command) -> Command:
    for option in reversed(_SCENE_OPTIONS):
        command = option(command)
    return command


def pairs(items: Sequence[str], option: str) -> dict[str, str]:
    for item in items:
        if "=" not in item:
            raise InputError(f"{option} takes NAME=VALUE, not '{item}'.")
    return {name.strip(): value.strip() for name, _, value in (item.partition("=") for item in items)}


def save_path(options: dict[str, Any]) -> Path | None:
    return Path(options["save"].strip()) if options["save"] else None


def opened(source: str, options: dict[str, Any], *inputs: Path, race: bool = False) -> "Scene":
    """SOURCE before any work is done on it. It knows its input files, and --save has been checked against them."""
    from gdviz.scene import storage
    from gdviz.scene.opening import open_source
    from gdviz.scene.scene import with_inputs

    scene = with_inputs(open_source(source, race), *map(Path, options["rules"]), *inputs)
    if path := save_path(options):
        storage.check_target(scene, path)
    return scene


def with_options(scene: "Scene", options: dict[str, Any]) -> "Scene":
    from gdviz.scene import storage
    from gdviz.scene.options import make_scene

    given = {name: value for name, value in options.items() if name != "save" and value not in (None, ())}
    if "sliders" in given:
        given["sliders"] = pairs(given["sliders"], "--slider")
    scene = make_scene(scene, **given)
    if path := save_path(options):
        # A scene that cannot be saved is refused before it is run or exported.
        storage.encode(scene, path.parent)
    return scene


def save_if_asked(scene: "Scene", options: dict[str, Any]) -> None:
    from gdviz.scene import storage
    from gdviz.scene.solving import prepare

    if path := save_path(options):
        # A scene that cannot run would not open again.
        prepare(scene)
        storage.save(scene, path)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """On a terminal, a bar that appears with the first report. In a log, a line for each quarter of a slow job."""
    began, shown = time.monotonic(), 0

    def report(share: float) -> None:
        nonlocal shown
        if sys.stderr.isatty():
            shown = 1
            click.echo(f"\r{label} [{'#' * round(30 * share):-<30}] {share:4.0%}", err=True, nl=False)
        elif time.monotonic() - began > 2 and int(4 * share) > shown:
            shown = int(4 * share)
            click.echo(f"{label}: {share:.0%}", err=True)

    try:
        yield report
    finally:
        if shown and sys.stderr.isatty():
            click.echo("\r\x1b[K", err=True, nl=False)
