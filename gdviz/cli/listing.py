"""The command that lists what there is."""

from collections.abc import Callable, Iterator

import click

from gdviz.cli.options import HELP
from gdviz.cli.output import print_pieces
from gdviz.problems.settings import Setting

Rows = Iterator[tuple[str, str]]


def _presets() -> Rows:
    from gdviz.scene.library import presets, slug
    from gdviz.scene.scene import SOURCES

    yield from ((name, preset.formula) for name, preset in presets().items())
    for kind in SOURCES:
        yield from ((slug(title), f"a {kind.__struct_config__.tag}") for title in kind.built_in())


def _lessons() -> Rows:
    from gdviz.scene.library import chapters

    for number, (title, names) in enumerate(chapters().items(), 1):
        yield f"{number}. {title}", ""
        yield from ((f"   {name}", about) for name, about in names.items())


def _with_default(setting: Setting) -> str:
    return f"{setting.name}={'auto' if setting.scale == 'rate' else setting.spell(setting.default)}"


def _optimizers() -> Rows:
    from gdviz.optim.catalogue import built_in, find_optimizer

    for optimizer in (find_optimizer(name, {}) for name in built_in()):
        yield optimizer.name, optimizer.about
        if settings := [each for each in optimizer.settings if optimizer.uses_rate or each.scale != "rate"]:
            yield "", ", ".join(map(_with_default, settings))


def _views() -> Rows:
    """A view's settings depend on the problem, so these are gathered over samples of each kind."""
    from gdviz.figures.view import Choice, Toggle
    from gdviz.figures.views import VIEWS, views_for
    from gdviz.scene.options import make_scene
    from gdviz.scene.scene import SOURCES
    from gdviz.scene.solving import solve

    lines: dict[str, dict[str, str]] = {view.name: {} for view in VIEWS}
    samples = ["x^2 + y^2 + z^2", *(title for kind in SOURCES for title in kind.built_in())]
    for result in (solve(make_scene(each, steps=0, optimizers="gd:lr=0.01")) for each in samples):
        for view in views_for(result.problem):
            for control in view.controls(result):
                if isinstance(control, Choice):
                    lines[view.name].setdefault(control.name, f"--set {control.name}={'|'.join(control.options)}")
                elif isinstance(control, Toggle):
                    lines[view.name].setdefault(control.name, f"--overlay {control.name}")
    for name, settings in lines.items():
        yield name, " or ".join(view.title for view in VIEWS if view.name == name)
        yield from (("", line) for line in settings.values())


_KINDS: dict[str, Callable[[], Rows]] = {
    "presets": _presets,
    "lessons": _lessons,
    "optimizers": _optimizers,
    "views": _views,
}


@click.command("list", context_settings=HELP)
@click.argument("kind", type=click.Choice(list(_KINDS)), required=False)
def listing(kind: str | None) -> None:
    """List what there is, with its settings."""
    for index, name in enumerate([kind] if kind else _KINDS):
        rows = list(_KINDS[name]())
        width = max(len(first) for first, _ in rows)
        heading = [] if kind else ["\n" if index else "", f"{name.capitalize()}\n"]
        print_pieces(
            [*heading, *(f"{'' if kind else '  '}{first:{width}}  {second}".rstrip() + "\n" for first, second in rows)]
        )
