"""The options that every command takes, and how they become a scene."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, get_type_hints

import click

from gdviz.options import Flag, Options, flags_of

if TYPE_CHECKING:
    from gdviz.scene.scene import Scene, Slides

Command = TypeVar("Command", bound=Callable[..., Any])

HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
_BY_TYPE: dict[object, dict[str, Any]] = {
    int | None: {"type": int},
    float | None: {"type": float},
    float: {"show_default": True},
    bool: {"is_flag": True},
}


def declared_options(kind: type) -> Callable[[Command], Command]:
    """An option for each of `kind`'s fields."""

    def decorate(command: Command) -> Command:
        hints = get_type_hints(kind)
        for name, flag in reversed(flags_of(kind).items()):
            if not flag.is_typed:
                continue
            command = click.option(
                *(flag.name or _spelling(name, getattr(kind, name, None))).split(),
                name,
                help=flag.about,
                metavar=flag.metavar,
                multiple=flag.repeats,
                default=getattr(kind, name, None),
                callback=partial(_read, flag),
                **_BY_TYPE.get(hints[name], {}),
            )(command)
        return command

    return decorate


def _spelling(name: str, default: object) -> str:
    words = name.replace("_", "-")
    return f"--{words}/--no-{words}" if default is True else f"--{words}"


def _read(flag: Flag, context: click.Context, option: click.Parameter, typed: Any) -> object:
    return typed if flag.read is None else flag.read(typed) if typed else None


class _SceneOptions(Options):
    save: Annotated[Path, Flag("Also write the scene.", "FILE.gdviz", read=lambda name: Path(name.strip()))]


scene_options = declared_options(_SceneOptions)


def opened(source: str, options: dict[str, Any], *inputs: Path) -> "Scene":
    """The slide of SOURCE that was asked for."""
    from gdviz.scene.storage import slide_of

    return slide_of(opened_slides(source, options, *inputs), options["slide"])


def opened_slides(source: str, options: dict[str, Any], *inputs: Path, race: bool = False) -> "Slides":
    """SOURCE before any work is done on it. It knows its input files, and --save has been checked against them."""
    from gdviz.scene import storage
    from gdviz.scene.opening import open_slides
    from gdviz.scene.options import size_of
    from gdviz.scene.scene import with_inputs

    found = open_slides(source, race, size_of(options["start"]))
    inputs = (*map(Path, options["rules"]), *inputs, *map(Path, options["paths"]))
    slides = tuple(with_inputs(scene, *inputs) for scene in found)
    scene = storage.slide_of(slides, options["slide"])
    if path := options["save"]:
        storage.check_target(scene, path)
    return slides


def with_options(scene: "Scene", options: dict[str, Any]) -> "Scene":
    from gdviz.scene import storage
    from gdviz.scene.options import make_scene

    given = {
        name: value for name, value in options.items() if name not in ("save", "slide") and value not in (None, ())
    }
    scene = make_scene(scene, **given)
    if path := options["save"]:
        # A scene that cannot be saved is refused before it is run or exported.
        storage.encode(scene, path.parent)
    return scene


def save_if_asked(scene: "Scene", options: dict[str, Any]) -> None:
    from gdviz.scene import storage
    from gdviz.scene.solving import prepare

    if path := options["save"]:
        # A scene that cannot run would not open again.
        prepare(scene)
        storage.save(scene, path)
