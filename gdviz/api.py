"""The Python API. Bad input raises `gdviz.InputError`. Qt is loaded only by `export` and `show`."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Unpack

from gdviz.analysis import narration
from gdviz.analysis.maps.basins import Basins
from gdviz.analysis.maps.swarm import Swarm
from gdviz.analysis.maps.sweeps import Sweep
from gdviz.analysis.maps.work import finished
from gdviz.analysis.marking import Marking, mark_text
from gdviz.arguments import checked
from gdviz.errors import InputError, unknown
from gdviz.notation import counted
from gdviz.scene import maps, storage
from gdviz.scene.options import Options, PathLike, make_scene
from gdviz.scene.results import Result, RunResult
from gdviz.scene.scene import Scene
from gdviz.scene.solving import prepare, solve
from gdviz.scene.source import Progress, unwatched
from gdviz.scene.tuning import Tuned, tuning


@checked
def run(source: PathLike | Scene, **options: Unpack[Options]) -> Result:
    """Runs a formula, a preset, a lesson, a scene file, a table or a graph. Options are as on the command line."""
    return solve(make_scene(source, **options))


def _prepared(source: PathLike | Scene | Result, optimizer: str | None, options: Options) -> Result:
    if optimizer is not None and options.get("optimizers") is not None:
        raise InputError("Give optimizer or optimizers, not both.")
    options = options if optimizer is None else options | Options(optimizers=optimizer)
    return prepare(make_scene(source.scene if isinstance(source, Result) else source, **options))


@checked
def basins(
    source: PathLike | Scene | Result,
    optimizer: str | None = None,
    *,
    grid: int | None = None,
    progress: Progress = unwatched,
    **options: Unpack[Options],
) -> Basins:
    """Runs one optimizer from `grid` × `grid` starts across the range: 256 a side, or 32 if each needs the driver."""
    return finished(maps.basins_of(_prepared(source, optimizer, options), grid), progress)


@checked
def sweep(
    source: PathLike | Scene | Result,
    optimizer: str | None = None,
    *,
    over: maps.Swept = "lr",
    grid: int | None = None,
    progress: Progress = unwatched,
    **options: Unpack[Options],
) -> Sweep:
    """Runs one optimizer across one setting or two: `over=("lr", "beta")`, or `over={"lr": [0.1, 0.2]}`."""
    return finished(maps.sweep_of(_prepared(source, optimizer, options), over, grid), progress)


@checked
def swarm(
    source: PathLike | Scene | Result,
    optimizer: str | None = None,
    *,
    count: int | None = None,
    progress: Progress = unwatched,
    **options: Unpack[Options],
) -> Swarm:
    """Releases `count` starts scattered over the range, and keeps where each is at each step."""
    return finished(maps.swarm_of(_prepared(source, optimizer, options), count), progress)


@checked
def tune(
    source: PathLike | Scene | Result,
    optimizer: str | None = None,
    *,
    starts: int = 1,
    progress: Progress = unwatched,
    **options: Unpack[Options],
) -> Tuned:
    """Finds for each run the rate, and the best of `starts` starts, with which it ends lowest."""
    return finished(tuning(_prepared(source, optimizer, options), starts), progress)


@checked
def save(result: Result, path: PathLike) -> None:
    """Writes the scene of a result as a `.gdviz` file."""
    storage.save(result.scene, Path(path))


@checked
def explain(run: RunResult, step: int, digits: int = 6, latex: bool = False) -> str:
    """The arithmetic of the step that leads to iterate `step`."""
    if not 1 <= step <= run.trace.steps:
        raise InputError(
            f"There is no step {step} to explain: {run.name} took {counted(run.trace.steps, 'step')}, counted from 1."
        )
    if not 1 <= digits <= 17:
        raise InputError(f"digits must be from 1 to 17, not {digits}.")
    worked = run.replay.explain(step)
    return (narration.as_latex if latex else narration.as_text)(worked, run.label, digits)


@checked
def check(run: RunResult, iterates: str) -> Marking:
    """Compares iterates, one a line and the start first, with a run. See `.first_wrong`, or print it."""
    return mark_text(run.replay.solver, iterates, run.label)


@checked
def export(
    result: Result,
    path: PathLike,
    view: str | None = None,
    *,
    size: tuple[int, int] | None = None,
    step: int | None = None,
    theme: str = "light",
    title: str | None = None,
    text_scale: float = 1.0,
    overlays: str | Iterable[str] = (),
    choices: Mapping[str, str] | None = None,
    camera: Sequence[float] | None = None,
    duration: float = 6.0,
    fps: float = 20.0,
    orbit: bool = False,
    progress: Progress = unwatched,
) -> None:
    """Writes a picture, an animation or the iterates, as the file's suffix says. Needs no display."""
    from gdviz.figures.styling import styled
    from gdviz.figures.theme import THEMES
    from gdviz.figures.views import panes_of
    from gdviz.render.animation import Motion
    from gdviz.render.exporting import exporting, is_animation
    from gdviz.render.frames import as_target
    from gdviz.render.qt import application
    from gdviz.render.stills import Picture

    if theme not in THEMES:
        raise unknown("theme", theme, THEMES)
    overlays = [overlays] if isinstance(overlays, str) else overlays
    path = as_target(path)
    size = size or ((960, 720) if is_animation(path) else (1600, 1200))
    title = result.scene.title if title is None else title
    picture = Picture(view or panes_of(result)[0], size, THEMES[theme], title, text_scale)
    application()
    with closing(
        exporting(styled(result, overlays, choices, camera), path, picture, Motion(duration, fps, orbit), step)
    ) as shares:
        for share in shares:
            progress(share)


@checked
def show(result: Result | Scene | None = None, path: PathLike | None = None) -> None:
    """Opens the window, and returns when it is closed. `path` is the file that Save writes."""
    from gdviz.gui.launch import launch

    launch(result.scene if isinstance(result, Result) else result, None if path is None else Path(path))
