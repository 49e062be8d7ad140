"""One of the window's plots: a choice of view, its settings, and its canvas."""

import dataclasses
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import groupby

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QMenu, QWidget

from gdviz.errors import InputError
from gdviz.figures.marks import Box, Figure, Page, Pair
from gdviz.figures.notes import Chart, chart_of
from gdviz.figures.page import compose, message_page
from gdviz.figures.sheet import TYPE_SIZE
from gdviz.figures.view import Action, Choice, Frame, Gesture, NotReady, Store, Toggle, View, chosen, run_legend
from gdviz.figures.views import OVERVIEW, find_view, panes_of, staged_parts, views_for
from gdviz.gui.document import Document
from gdviz.gui.menu_items import add_check, add_choice, filled_on_opening
from gdviz.gui.note_editing import NoteTool
from gdviz.gui.nudging import nudged
from gdviz.gui.pane_chrome import CONTROLS_HEIGHT, PaneControls, RoundedCanvas
from gdviz.gui.spelling import with_powers
from gdviz.gui.store import WorkerStore
from gdviz.gui.widgets import Button, Combo, column, single_shot
from gdviz.scene.edits import with_choice, with_overlay
from gdviz.scene.results import Result
from gdviz.scene.scene import PARTS, Scene, with_display

_CATCH_UP_MILLISECONDS = 120
_FIT = "Fit to paths"


def _lists_the_runs(view: View, frame: Frame) -> bool:
    colours = [frame.pen(run).colour for run in frame.result.shown]
    if view.legend is run_legend:
        return True
    entries = view.legend(frame)
    return [each.colour for each in entries] == colours and all(
        each.text.startswith(run.name) for each, run in zip(entries, frame.result.shown, strict=True)
    )


def _page_of(view: View, whole: Frame, is_presenting: bool) -> tuple[Frame, Page]:
    fills = view.fills
    is_under_controls = not (fills or is_presenting)
    frame = dataclasses.replace(
        whole,
        box=whole.box.inset(top=CONTROLS_HEIGHT if is_under_controls else 0),
        in_pane=fills,
        has_controls=not is_presenting,
        for_audience=is_presenting,
        takes_clicks=True,
        type_size=TYPE_SIZE if is_presenting else None,
        is_under_controls=is_under_controls,
    )
    # The cards are the runs' legend, and a landscape names them too.
    legend = (is_presenting and not fills) or not (fills or _lists_the_runs(view, frame))
    return frame, dataclasses.replace(compose(view, frame, legend), size=whole.box[2:], type_size=frame.type_size)


def _message(text: str, size: Pair) -> Page:
    return message_page(text, Box(0, 0, *size))


class Pane(QWidget):
    used = Signal(object)
    enlarged = Signal(object)
    copy_asked = Signal()
    export_asked = Signal()

    def __init__(self, document: Document, place: int) -> None:
        super().__init__()
        self.document, self.place, self.zoom = document, place, 1.0
        self.view: View | None = None
        self.store = WorkerStore(document, self.repaint_view)
        self.canvas = RoundedCanvas(self._compose)
        self.canvas.setAccessibleName(f"Plot {place + 1}")
        self.chooser = Combo(f"View of plot {place + 1}", self._choose, "What this plot shows")
        self.fit = Button("fit-to-screen-outline", _FIT, lambda: self._act(self._fitting()))
        self.options = Button("tune-variant", "Overlays and settings", tip="Overlays and settings of this view")
        self.options.setMenu(filled_on_opening(self, self.fill_menu))
        self.context_menu = filled_on_opening(self, self._fill_context_menu)
        self.canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.canvas.customContextMenuRequested.connect(self._open_context_menu)
        self.enlarge = Button("arrow-expand", "Show only this plot", lambda: self.enlarged.emit(self))
        self.setLayout(column(self.canvas))
        self.controls = PaneControls(self, self.canvas, self.chooser, self.fit, self.options, self.enlarge)
        self.readout, self._is_presenting = self.controls.readout, False
        self._frame: Frame | None = None
        self._hover: Pair | None = None
        self._is_on_note = False
        self._grip: tuple[Frame, Figure, object] | None = None
        self._catch_up = single_shot(self, _CATCH_UP_MILLISECONDS, self.repaint_view)
        self.notes, self._menu_at = NoteTool(self, document, self.repaint_view), (0.0, 0.0)
        self.canvas.viewport().installEventFilter(self)
        self.canvas.pressed.connect(self._press)
        self.canvas.gestured.connect(self._gesture)
        self.canvas.hovered.connect(self._hovered)
        document.changed.connect(self._refresh)
        document.playhead.moved.connect(self.repaint_view)

    @property
    def page(self) -> Page | None:
        page: Page | None = self.canvas.item.page
        return page

    def set_presenting(self, is_presenting: bool, zoom: float) -> None:
        self._is_presenting, self.zoom = is_presenting, zoom
        self.controls.set_shown(not is_presenting)
        self.repaint_view()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.controls.arrange()

    def repaint_view(self) -> None:
        self._catch_up.stop()
        self.canvas.invalidate(self.document.theme, self.zoom)

    def _refresh(self) -> None:
        if (result := self.document.result) is None:
            self.repaint_view()
            return
        name = panes_of(result)[self.place]
        view = find_view(name, result.problem) if name else None
        self.chooser.show_options(
            {each.name: each.title for each in views_for(result.problem) if each is not OVERVIEW}, name
        )
        if view is not self.view:
            self.view, self._frame, self._grip = view, None, None
            self.store.clear()
            self.notes.let_go()
            self.controls.tell("")
            self.fit.setVisible(self._fitting() is not None)
            self.controls.arrange()
        if not self._should_throttle(result):
            self.repaint_view()
        elif not self._catch_up.isActive():
            self._catch_up.start()

    def _should_throttle(self, result: Result) -> bool:
        """In a drag, the plot under the hand, or else the first, gets every frame. The others follow as they can."""
        if self._frame is None or QGuiApplication.mouseButtons() == Qt.MouseButton.NoButton:
            return False
        shown_panes = [pane for pane in self._peers if pane.isVisible()]
        held = next((pane for pane in shown_panes if pane.canvas.is_held), None)
        if self is (held or next(iter(shown_panes), self)):
            return False
        shown, now = self._frame.scene, result.scene
        is_navigating = shown == with_display(now, limits=shown.display.limits, camera=shown.display.camera)
        return self.canvas.is_resting or (held is not None and is_navigating)

    @cached_property
    def _peers(self) -> list["Pane"]:
        return sorted(self.window().findChildren(Pane), key=lambda pane: pane.place)

    @property
    def is_behind(self) -> bool:
        return self.canvas.is_stale or self._catch_up.isActive()

    def builder(self, pixels: QSize | None = None) -> Callable[[Result, Store], Page | None]:
        """For any thread: builds this pane's plot of another slide, which leaves its parts in the store."""
        pixels = pixels or self.size()
        box = Box(0, 0, pixels.width() / self.zoom, pixels.height() / self.zoom)
        place, theme, is_presenting = self.place, self.document.theme, self._is_presenting

        def build(result: Result, store: Store) -> Page | None:
            if not (name := panes_of(result)[place]) or (is_presenting and PARTS[place] not in staged_parts(result)):
                return None
            return _page_of(find_view(name, result.problem), Frame(result, 0, box, theme, store), is_presenting)[1]

        return build

    def _compose(self, size: Pair) -> Page | None:
        document = self.document
        if document.result is None:
            self._frame = None
            return _message(document.fault, size) if document.fault else None
        if self.view is None:
            return None
        frame = Frame(
            document.result, document.playhead.step, Box(0, 0, *size), document.theme, self.store, self._hover
        )
        try:
            frame, page = _page_of(self.view, frame, self._is_presenting)
        except NotReady:
            return None if self._frame else _message("Working…", size)
        except InputError as error:
            self._frame = None
            return _message(str(error), size)
        self._frame = frame
        self.store.drop_unasked()
        if self.notes.selected is not None:
            figures = (self.notes.with_handles(self._chart(each), each) for each in page.figures)
            page = dataclasses.replace(page, figures=tuple(figures))
        return page

    def _choose(self, name: str) -> None:
        if result := self.document.result:
            wanted = [name if place == self.place else each for place, each in enumerate(panes_of(result))]
            self.document.edit(with_display(self.document.scene, panes=tuple(wanted)))

    def _figure_at(self, at: Pair) -> Figure | None:
        figures = self.page.figures if self.page and self._frame else ()
        return next((each for each in figures if each.area.contains(at)), None)

    def _chart(self, figure: Figure | None) -> Chart | None:
        return chart_of(self.view.name, self._frame, figure) if self.view and self._frame and figure else None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A press on a note is the note's, and does not reach the plot."""
        kinds = QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick
        if isinstance(event, QMouseEvent) and event.type() in kinds and event.button() == Qt.MouseButton.LeftButton:
            at = event.position().x() / self.zoom, event.position().y() / self.zoom
            chart = self._chart(self._figure_at(at)) if self.document.scene.notes else None
            if event.type() == kinds[1] and (hit := self.notes.hit(chart, at)):
                self.notes.edit(hit, at, self.zoom)
                return True
            self._is_on_note = self.notes.press(chart, at)
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and self.notes.selected is not None:
            self.notes.delete(self.notes.selected)
        else:
            event.ignore()

    def _current(self) -> Frame | None:
        """The frame on screen, with the newest scene, unless that is of another problem."""
        frame, scene = self._frame, self.document.scene
        if frame is None or scene.source != frame.scene.source or len(scene.runs) != len(frame.scene.runs):
            return None
        starts = [scene.start or (), *(run.start for run in scene.runs if run.start)]
        is_filled_in = all(len(each) == len(frame.result.variables) for each in (*starts, scene.display.limits or ()))
        return (
            dataclasses.replace(frame, result=dataclasses.replace(frame.result, scene=scene)) if is_filled_in else None
        )

    def _press(self, at: Pair) -> None:
        frame, figure = self._current(), self._figure_at(at)
        self._grip = (frame, figure, object()) if frame and figure else None
        self._trail: tuple[Pair, ...] = ()
        self.used.emit(self)

    def _gesture(self, gesture: Gesture) -> None:
        if self._is_on_note and gesture.kind != "wheel":
            self.notes.drag(gesture)
            return
        if self._grip is None or self.view is None:
            return
        frame, figure, drag = self._grip
        if gesture.kind == "drag":
            gesture, self._trail = gesture._replace(trail=self._trail), (*self._trail, gesture.at)
        try:
            answer = self.view.respond(frame, figure, gesture)
        except NotReady:
            return
        if isinstance(answer, Scene):
            self.document.edit(answer, "zooming" if gesture.kind == "wheel" else drag)
        elif answer is not None:
            self.document.playhead.seek(answer)

    def steer(self, across: float = 0, down: float = 0, zoom: float = 1) -> None:
        """Pans, orbits or zooms from the keyboard."""
        if self.page:
            area = self.page.figures[0].area
            x, y = area.left + area.width / 2, area.top + area.height / 2
            self._press((x, y))
            self._gesture(Gesture("wheel", (x + across, y + down), (x, y), zoom))

    def nudge(self, right: int, up: int) -> None:
        if self.view and (frame := self._current()):
            self.document.edit(nudged(frame, self.view, right, up), "nudging")

    def _hovered(self, at: Pair | None) -> None:
        figure = self._figure_at(at) if at else None
        self._hover = at if figure else None
        with suppress(NotReady):
            text = self.view.readout(self._frame, figure, at) if self.view and self._frame and figure and at else ""
            self.controls.tell(with_powers(text))
        if self.view and self.view.previews:
            self.repaint_view()

    def _controls(self) -> Sequence[Choice | Toggle | Action]:
        return self.view.controls(self.document.result) if self.view and self.document.result else ()

    def _fitting(self) -> Action | None:
        return next((each for each in self._controls() if isinstance(each, Action) and each.label == _FIT), None)

    def _act(self, action: Action | None) -> None:
        if action and (frame := self._current()):
            self.document.attempt(lambda _: action.apply(frame))

    def fill_menu(self, menu: QMenu) -> None:
        document = self.document

        def choose(name: str, value: str) -> None:
            document.attempt(partial(with_choice, name=name, value=value))

        for _, controls in groupby(self._controls(), type):
            menu.addSeparator()
            for control in controls:
                if isinstance(control, Action):
                    menu.addAction(control.label, partial(self._act, control))
                elif isinstance(control, Toggle):
                    is_on = control.name in document.scene.display.overlays
                    change = partial(with_overlay, name=control.name, shown=not is_on)
                    add_check(menu, control.label, is_on, partial(document.attempt, change))
                elif document.result and control.matters(document.result):
                    now = chosen(document.scene, control)
                    add_choice(menu, control.label, control.options, now, partial(choose, control.name))

    def _open_context_menu(self, at: QPoint) -> None:
        self.used.emit(self)
        self._menu_at = at.x() / self.zoom, at.y() / self.zoom
        self.context_menu.popup(self.canvas.mapToGlobal(at))

    def _fill_context_menu(self, menu: QMenu) -> None:
        self.notes.fill_menu(menu, self._chart(self._figure_at(self._menu_at)), self._menu_at, self.zoom)
        menu.addAction("Copy the picture", self.copy_asked.emit)
        menu.addAction("Export…", self.export_asked.emit)
        self.fill_menu(menu)
