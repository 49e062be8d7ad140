"""Work done before it is asked for: the results of the neighbouring slides, their plots' parts, and thumbnails."""

from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QSize, Signal
from PySide6.QtGui import QColor, QImage, QPainter

from gdviz.analysis.narration import narrate
from gdviz.errors import InputError
from gdviz.figures.marks import Box, Page
from gdviz.figures.page import compose
from gdviz.figures.phases import explanation_of
from gdviz.figures.theme import Theme
from gdviz.figures.view import Draft, Frame, Immediate, NotReady, Refinement, View
from gdviz.figures.views import find_view, panes_of
from gdviz.formula.mathmode import pieces_of
from gdviz.formula.typesetting import function_latex, typeset
from gdviz.gui.document import Document
from gdviz.gui.pane import Pane
from gdviz.gui.widgets import single_shot
from gdviz.gui.worker import Job
from gdviz.problems.formula import Symbolic
from gdviz.problems.problem import is_cheap
from gdviz.render.gl import render_mesh
from gdviz.render.mathematics import math_outline
from gdviz.render.painter import CachingPainter, paint_page
from gdviz.scene.deck import seen_as, substance
from gdviz.scene.results import Result
from gdviz.scene.scene import Scene
from gdviz.scene.solving import solving
from gdviz.scene.source import Progress

T = TypeVar("T")
_LULL_MILLISECONDS = 250
_THUMBNAIL_WIDTH = 330
"""In page units."""


class _Gathering(Immediate):
    """A store that does its work between yields, so that the job can be dropped."""

    def __init__(self) -> None:
        super().__init__()
        self.values: dict[str, tuple[Hashable, Any]] = {}
        self._wanted: dict[str, tuple[Hashable, Callable[[], Iterable[Any]]]] = {}

    def need(self, name: str, key: Hashable, produce: Callable[[], Iterable[T]], slow: bool = False) -> T:
        if name not in self.values:
            self._wanted[name] = key, produce
            raise NotReady
        value: T = self.values[name][1]
        return value

    def refine(self, name: str, key: Hashable, work: Refinement[T]) -> Draft[T]:
        # Under a key that nobody asks for, so that a pane shows this sketch and goes on to the finer drafts.
        return self.need(name, object(), work.sketch)

    def gathered(self, build: Callable[[], T]) -> Generator[None, None, T]:
        while True:
            with suppress(NotReady):
                built = build()
                if not self._wanted:
                    return built
            if not self._wanted:
                raise InputError("The plot is not ready.")
            while self._wanted:
                name, (key, produce) = self._wanted.popitem()
                for value in produce():
                    self.values[name] = key, value
                    yield


def _first_frame(result: Result, theme: Theme, size: QSize, store: _Gathering) -> tuple[View, Frame]:
    box = Box(0, 0, _THUMBNAIL_WIDTH, _THUMBNAIL_WIDTH * size.height() / size.width())
    step = result.last_step if result.scene.step is None else min(result.scene.step, result.last_step)
    frame = Frame(
        result, step, box, theme, store, in_pane=True, has_controls=False, for_audience=True, names_runs=False
    )
    return find_view(panes_of(result)[0], result.problem), frame


def _thumbnail(result: Result, theme: Theme, size: QSize) -> Generator[None, None, QImage]:
    view, frame = _first_frame(result, theme, size, store := _Gathering())
    page = yield from store.gathered(lambda: compose(view, frame, legend=False))
    bare = (replace(each, notes=(), axes=None if each.ticks_inside else each.axes) for each in page.figures)
    image = QImage(size, QImage.Format.Format_RGB32)
    image.fill(QColor(theme.paper))
    with QPainter(image) as painter:
        painter.scale(size.width() / frame.box.width, size.height() / frame.box.height)
        paint_page(painter, replace(page, figures=tuple(bare)), theme)
    return image


def _prepare_words(result: Result) -> Iterator[None]:
    """What is typeset or tidied once is remembered."""
    scene, run = result.scene, result.focus
    if scene.display.tab == "step" and run and run.trace.replay and run.trace.steps and is_cheap(result.problem):
        narrate(explanation_of(run.replay, 1), "text", scene.display.digits, None if len(result.variables) < 4 else [0])
        yield
    if isinstance(result.problem, Symbolic):
        typeset(function_latex(result.problem.formula))
    for text in (scene.title, scene.caption, *(note.text for note in scene.notes)):
        for piece in pieces_of(text):
            if piece.latex:
                math_outline(piece.latex, 1.0)
                yield


@dataclass
class _Prepared:
    """What is known of a slide. With a fault, or before it has run, that is only the scene."""

    scene: Scene
    filled: Scene | None = None
    result: Result | None = None
    is_faulty: bool = False
    picture: QImage | None = None
    drawn_as: Hashable = None
    parts: list[dict[str, tuple[Hashable, Any]]] = field(default_factory=list)
    """For each pane's store."""
    laid_out_as: Hashable = None
    unpainted: list[tuple[int, Page]] = field(default_factory=list)
    painters: dict[int, CachingPainter] = field(default_factory=dict)
    """By a pane's place. Each has already painted the ground that an audience will see there."""


class Lookahead(QObject):
    """Main thread only. It rests while there is one slide, and whenever the window is busy."""

    pictured = Signal()

    def __init__(self, document: Document, panes: Sequence[Pane]) -> None:
        super().__init__(document)
        self._document, self._panes = document, panes
        self._known: list[_Prepared] = []
        self._job: Job | None = None
        self.thumbnails_wanted: Callable[[], tuple[Sequence[int], QSize]] = lambda: ((), QSize())
        self.staging: Callable[[Result], list[QSize | None]] | None = None
        """While presenting: the panes' sizes on a slide."""
        self._lull = single_shot(self, _LULL_MILLISECONDS, self._work)
        self._soon = single_shot(self, 10, self._work)
        document.result_for = self._result_for
        document.turning.connect(self._remember_present)
        document.turned.connect(self._supply_panes)
        document.changed.connect(self.wake)
        document.playhead.moved.connect(self.wake)

    @property
    def is_busy(self) -> bool:
        return self._lull.isActive() or self._soon.isActive() or bool(self._job and self._job.is_active)

    def wake(self) -> None:
        if len(self._document.deck.slides) > 1:
            if not self._lull.isActive():
                self._lull.start()
        else:
            self._known = []

    def picture(self, scene: Scene) -> QImage | None:
        known = self._find(scene, scene.step, by_step=True)
        return known.picture if known else None

    def _find(self, scene: Scene, step: int | None = None, by_step: bool = False) -> _Prepared | None:
        wanted = substance(scene)
        alike = [each for each in self._known if wanted in (substance(each.scene), each.filled)]
        if by_step:
            return next((each for each in alike if each.scene.step == step), None)
        return next((each for each in alike if each.result), None)

    def _record(self, scene: Scene) -> _Prepared:
        if (known := self._find(scene, scene.step, by_step=True)) is None:
            self._known.append(known := _Prepared(scene))
        return known

    def _result_for(self, scene: Scene) -> Result | None:
        known = self._find(scene)
        return known.result and replace(known.result, scene=seen_as(known.result.scene, scene)) if known else None

    def _remember_present(self) -> None:
        document = self._document
        if self._job:
            self._job.cancel()
        if (result := document.result) and result.finished and result.scene == document.scene:
            known = self._record(document.snapshots()[document.index] if not document.is_trying else document.scene)
            if substance(known.scene) == substance(result.scene) or known.filled == substance(result.scene):
                known.result, known.parts = result, [pane.store.contents() for pane in self._panes]
                known.laid_out_as, known.unpainted = self._layout(), []
                if self.staging:
                    known.painters = {pane.place: pane.canvas.item.pages for pane in self._panes if pane.isVisible()}

    def _supply_panes(self) -> None:
        known, result = self._find(self._document.scene), self._document.result
        is_same = known and known.result and result and known.result.traces is result.traces
        for place, pane in enumerate(self._panes):
            pane.store.preload(known.parts[place] if known and known.parts and is_same else {})
            if self.staging:
                pane.canvas.item.pages = (known and known.painters.pop(place, None)) or CachingPainter(render_mesh)

    def _layout(self) -> Hashable:
        return self._document.theme, self._panes[0].zoom, self._panes[0].window().size().toTuple()

    def _work(self) -> None:
        document = self._document
        if self._job and self._job.is_active:
            return
        if document.is_computing or document.playhead.is_playing or any(each.canvas.is_held for each in self._panes):
            self._lull.start()
            return
        deck, (rows, size) = document.as_shown(), self.thumbnails_wanted()
        near = [index for index in (deck.index + 1, deck.index - 1) if 0 <= index < len(deck.slides)]
        records = {index: self._record(deck.slides[index]) for index in (*near, deck.index, *rows)}
        self._forget_all_but(deck.slides, [records[index] for index in (*near, deck.index)])
        for index, known in records.items():
            if known.unpainted:
                self._paint_one(known)
                return
            needs_parts = index in near and (known.result is None or known.laid_out_as != self._layout())
            needs_picture = index in rows and known.drawn_as != (document.theme, size.toTuple())
            if (needs_parts or needs_picture) and not known.is_faulty:
                self._start(known, needs_parts, size if needs_picture else None)
                return

    def _paint_one(self, known: _Prepared) -> None:
        """Here, since OpenGL needs the main thread, and one at a time, so that a click need not wait."""
        place, page = known.unpainted.pop()
        pane, known.painters[place] = self._panes[place], CachingPainter(render_mesh)
        known.painters[place].image(page, self._document.theme, pane.zoom * pane.devicePixelRatioF())
        self._soon.start()

    def _forget_all_but(self, slides: Sequence[Scene], near: list[_Prepared]) -> None:
        """A result may take much memory, and a picture takes little."""
        used = [self._find(scene, scene.step, by_step=True) for scene in slides]
        self._known = [each for each in self._known if any(each is other for other in used)]
        for known in self._known:
            if not any(known is each for each in near):
                known.result, known.parts, known.laid_out_as = None, [], None
                known.unpainted, known.painters = [], {}

    def _start(self, known: _Prepared, needs_parts: bool, size: QSize | None) -> None:
        document, scene, layout = self._document, known.scene, self._layout()
        theme, ready = document.theme, self._result_for(scene)
        # A slide's layout follows from its result, so its parts wait for another turn.
        needs_parts = needs_parts and ready is not None
        sizes = self.staging(ready) if self.staging and ready and needs_parts else [None] * len(self._panes)
        builders = [pane.builder(own) for pane, own in zip(self._panes, sizes, strict=True)] if needs_parts else []
        present = document.result if document.result and document.result.finished else None

        def produce(progress: Progress) -> Iterator[Any]:
            result = ready
            if result is None:
                for result in solving(scene, progress, present):  # noqa: B007
                    yield None
            assert result is not None
            stores, picture, pages = [_Gathering() for _ in builders], None, []
            yield from _prepare_words(result)
            for place, (build, store) in enumerate(zip(builders, stores, strict=True)):
                with suppress(InputError):
                    page = yield from store.gathered(partial(build, result, store))
                    pages += [(place, page)] if page and sizes[place] else []
            if size:
                with suppress(InputError):
                    picture = yield from _thumbnail(result, theme, size)
            yield result, [store.values for store in stores], pages, picture

        def deliver(items: list[Any]) -> None:
            if items[-1] is not None:
                known.result, parts, pages, picture = items[-1]
                known.filled = substance(items[-1][0].scene)
                if needs_parts:
                    known.parts, known.unpainted, known.laid_out_as = parts, pages, layout
                if size:
                    known.picture, known.drawn_as = picture, (theme, size.toTuple())
                    self.pictured.emit()

        def finish(error: InputError | None) -> None:
            known.is_faulty = job.has_failed
            self._work()

        self._job = job = document.ahead_worker.submit(Job(produce, deliver, finish))
