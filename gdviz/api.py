"""The Python API. Bad input raises `gdviz.InputError`. Qt is loaded only by `export` and `show`."""

from collections.abc import Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Annotated, Any, Unpack

from gdviz.analysis import narration
from gdviz.analysis.maps.basins import Basins as Basins
from gdviz.analysis.maps.swarm import Swarm as Swarm
from gdviz.analysis.maps.sweeps import Sweep as Sweep
from gdviz.analysis.maps.work import finished
from gdviz.analysis.marking import Marking as Marking
from gdviz.analysis.marking import mark_text
from gdviz.analysis.networks.backprop import Pick
from gdviz.arguments import checked
from gdviz.errors import InputError
from gdviz.notation import counted
from gdviz.options import ExportOptions, Optimizers, Options, PathLike
from gdviz.pickling import of_scene
from gdviz.recording.recorder import Recorder as Recorder
from gdviz.scene import maps, storage
from gdviz.scene.deck import Deck
from gdviz.scene.options import Openable, make_scene
from gdviz.scene.path_files import as_work
from gdviz.scene.results import Result as Result
from gdviz.scene.results import RunResult as RunResult
from gdviz.scene.scene import Scene as Scene
from gdviz.scene.solving import prepare, solve
from gdviz.scene.source import Progress, unwatched
from gdviz.scene.tuning import Tuned as Tuned
from gdviz.scene.tuning import tuning
from gdviz.streams import FileObject, into


@checked
def run(source: Openable | Scene, optimizer: Optimizers = None, **options: Unpack[Options]) -> Result:
    """Runs a formula, a preset, a lesson, a scene file, a function of one vector, a table, a frame, (X, y) or a graph.

    Options are as on the command line."""
    return solve(_scene(source, optimizer, options))


def _scene(source: Openable | Scene | Result, optimizer: Optimizers, options: Options) -> Scene:
    if optimizer is not None and options.get("optimizers") is not None:
        raise InputError("Give optimizer or optimizers, not both.")
    options = options if optimizer is None else options | Options(optimizers=optimizer)
    return make_scene(source.scene if isinstance(source, Result) else source, **options)


@checked
def basins(
    source: Openable | Scene | Result,
    optimizer: Optimizers = None,
    *,
    grid: int | None = None,
    progress: Progress = unwatched,
    **options: Unpack[Options],
) -> Basins:
    """Runs one optimizer from `grid` × `grid` starts across the range: 256 a side, or fewer where they cost more."""
    result = prepare(_scene(source, optimizer, options))
    return of_scene(finished(maps.basins_of(result, grid), progress), result.scene)


@checked
def sweep(
    source: Openable | Scene | Result,
    optimizer: Optimizers = None,
    *,
    over: maps.Swept = "lr",
    grid: int | None = None,
    progress: Progress = unwatched,
    **options: Unpack[Options],
) -> Sweep:
    """Runs one optimizer across one setting or two: `over=("lr", "beta")`, or `over={"lr": [0.1, 0.2]}`."""
    result = prepare(_scene(source, optimizer, options))
    return of_scene(finished(maps.sweep_of(result, over, grid), progress), result.scene)


@checked
def swarm(
    source: Openable | Scene | Result,
    optimizer: Optimizers = None,
    *,
    count: int | None = None,
    progress: Progress = unwatched,
    **options: Unpack[Options],
) -> Swarm:
    """Releases `count` starts scattered over the range, and keeps where each is at each step."""
    return finished(maps.swarm_of(prepare(_scene(source, optimizer, options)), count), progress)


@checked
def tune(
    source: Openable | Scene | Result,
    optimizer: Optimizers = None,
    *,
    starts: int = 1,
    progress: Progress = unwatched,
    **options: Unpack[Options],
) -> Tuned:
    """Finds for each run the rate, and the best of `starts` starts, with which it ends lowest."""
    return finished(tuning(prepare(_scene(source, optimizer, options)), starts), progress)


@checked
def save(result: Result | Sequence[Result], path: PathLike, **options: Annotated[Any, ExportOptions]) -> None:
    """Writes the scene of a result as a `.gdviz` file. It keeps the options that say how its figure looks.

    A list of results becomes a list of slides.
    """
    if isinstance(result, Result):
        storage.save(_styled_scene(result, ExportOptions(**options)), Path(path))
    else:
        storage.save_slides([_styled_scene(each, ExportOptions(**options)) for each in result], Path(path))


def _styled_scene(result: Result, options: ExportOptions) -> Scene:
    from gdviz.figures.panels import panels_of
    from gdviz.figures.paper import paper_of
    from gdviz.figures.storable import storable
    from gdviz.figures.styling import styled

    result = styled(result, options)
    paper_of(figure := result.scene.display.figure)
    panels_of(result, figure.view or "overview", figure)
    return storable(result.scene, result)


@checked
def explain(
    run: RunResult,
    step: int,
    digits: int = 6,
    latex: bool = False,
    *,
    row: int | None = None,
    weight: str | None = None,
) -> str:
    """The arithmetic of the step that leads to iterate `step`.

    For a perceptron that is backpropagation on one `row`, counted from 1, to one `weight`, such as `W1[2,1]`.
    """
    if not 1 <= step <= run.trace.steps:
        raise InputError(
            f"There is no step {step} to explain: {run.name} took {counted(run.trace.steps, 'step')}, counted from 1."
        )
    if not 1 <= digits <= 17:
        raise InputError(f"digits must be from 1 to 17, not {digits}.")
    worked = run.replay.explain(step)
    return (narration.as_latex if latex else narration.as_text)(worked, run.label, digits, Pick(row, weight or ""))


@checked
def check(run: RunResult, iterates: Any) -> Marking:
    """Compares iterates, as text or an array and the start first, with a run. See `.first_wrong`, or print it."""
    text = iterates if isinstance(iterates, str) else as_work(iterates, run.points.shape[1])
    return mark_text(run.replay.solver, text, run.label)


@checked
def export(
    result: Result | Sequence[Result] | Basins | Sweep,
    path: PathLike | FileObject,
    view: str | None = None,
    *,
    format: str | None = None,
    progress: Progress = unwatched,
    **options: Annotated[Any, ExportOptions],
) -> None:
    """Writes a picture, an animation or the iterates, as the file's suffix says. Needs no display.

    `.html` is a page that plays. A list of results gives the slides of such a page, or the pages of a PDF. A basin map
    or a sweep is drawn as it was computed. `path` may be a file object, with a `format` such as "svg".
    """
    from gdviz.render.computed import write_computed
    from gdviz.render.exporting import exporting_slides
    from gdviz.render.frames import as_target
    from gdviz.render.qt import application

    application()
    chosen = ExportOptions(view, **options)
    if isinstance(path, FileObject) and chosen.worksheet is not None:
        raise InputError("A worksheet and its key are two files, so they need a path.")
    if not isinstance(path, FileObject) and format is not None:
        raise InputError("Only a file object takes a format. A path's suffix gives its own.")
    with into(path, format) if isinstance(path, FileObject) else nullcontext(as_target(path)) as target:
        if isinstance(result, Basins | Sweep):
            write_computed(result, target, chosen)
            return
        with closing(exporting_slides([result] if isinstance(result, Result) else result, target, chosen)) as shares:
            for share in shares:
                progress(share)


@checked
def show(result: Result | Scene | Sequence[Result | Scene] | None = None, path: PathLike | None = None) -> None:
    """Opens the window, and returns when it is closed, or in IPython at once. `path` is the file that Save writes."""
    from gdviz.gui.launch import launch

    given = [result] if isinstance(result, Result | Scene) else result or []
    if result is not None and not given:
        raise InputError("The list of slides to show is empty.")
    slides = tuple(each.scene if isinstance(each, Result) else each for each in given)
    file = None if path is None else Path(path)
    storage.check_count(len(slides))
    deck = Deck(slides)
    if file and isinstance(result, Result | Scene):
        deck = Deck(storage.among_its_own(deck.scene, file)).at(deck.scene.origin.slide or 0)
    launch(deck if slides else None, file)
