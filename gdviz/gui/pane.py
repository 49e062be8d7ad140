"""One of the window's plots: a choice of view, its settings, and its canvas."""

import dataclasses
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QWidget

from gdviz.errors import InputError
from gdviz.figures.marks import Box, Figure, Page, Pair
from gdviz.figures.page import compose, message_page
from gdviz.figures.view import Action, Choice, Frame, Gesture, NotReady, Toggle, View, chosen, run_legend
from gdviz.figures.views import OVERVIEW, find_view, panes_of, views_for
from gdviz.gui.document import Document
from gdviz.gui.store import WorkerStore
from gdviz.gui.widgets import Button, Combo, ElidedLabel, column, row, single_shot
from gdviz.render.canvas import Canvas
from gdviz.scene.edits import with_choice, with_overlay
from gdviz.scene.results import Result
from gdviz.scene.scene import Scene, with_display

_CATCH_UP_MILLISECONDS = 120
_FIT = "Fit to paths"


class Pane(QWidget):
    used = Signal(object)
    enlarged = Signal(object)

    def __init__(self, document: Document, place: int) -> None:
        super().__init__()
        self.document, self.place, self.zoom = document, place, 1.0
        self.view: View | None = None
        self.store = WorkerStore(document, self.repaint_view)
        self.canvas = Canvas(self._compose)
        self.canvas.setAccessibleName(f"Plot {place + 1}")
        self.chooser = Combo(f"View of plot {place + 1}", self._choose, "What this plot shows")
        self.chooser.setMinimumContentsLength(14)
        self.readout = ElidedLabel("muted")
        self.fit = Button("fit-to-screen-outline", _FIT, lambda: self._act(self._fitting()))
        self.options = Button(
            "layers-outline", "Overlays and settings", text="Show", tip="Overlays and settings of this view"
        )
        self.options.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(partial(self.fill_menu, menu))
        self.enlarge = Button("arrow-expand", "Show only this plot", lambda: self.enlarged.emit(self))
        self.header = QWidget()
        self.header.setLayout(row(self.chooser, (self.readout, 1), self.fit, self.options, self.enlarge, margin=2))
        self.setLayout(column(self.header, self.canvas, spacing=0))
        self._frame: Frame | None = None
        self._hover: Pair | None = None
        self._grip: tuple[Frame, Figure, object] | None = None
        self._catch_up = single_shot(self, _CATCH_UP_MILLISECONDS, self.repaint_view)
        self.canvas.pressed.connect(self._press)
        self.canvas.gestured.connect(self._gesture)
        self.canvas.hovered.connect(self._hovered)
        document.changed.connect(self._refresh)
        document.playhead.moved.connect(self.repaint_view)

    @property
    def page(self) -> Page | None:
        page: Page | None = self.canvas.item.page
        return page

    def repaint_view(self) -> None:
        self.canvas.invalidate(self.document.theme, self.zoom)

    def _refresh(self) -> None:
        if (result := self.document.result) is None:
            return
        name = panes_of(result)[self.place]
        view = find_view(name, result.problem) if name else None
        if view is not self.view:
            self.view, self._frame, self._grip = view, None, None
            self.store.clear()
            self.readout.clear()
            self.fit.setVisible(self._fitting() is not None)
        self.chooser.show_options(
            {each.name: each.title for each in views_for(result.problem) if each is not OVERVIEW}, name
        )
        if not self._should_throttle(result):
            self.repaint_view()
        elif not self._catch_up.isActive():
            self._catch_up.start()

    def _should_throttle(self, result: Result) -> bool:
        """While another pane is panned or turned, that one gets the frames."""
        if self._frame is None:
            return False
        shown, now = self._frame.scene, result.scene
        if shown != with_display(now, limits=shown.display.limits, camera=shown.display.camera):
            return False
        return any(each.is_held for each in self.window().findChildren(Canvas) if each is not self.canvas)

    def _compose(self, size: Pair) -> Page | None:
        document = self.document
        if document.result is None or self.view is None:
            return None
        frame = Frame(
            document.result,
            document.playhead.step,
            Box(0, 0, *size),
            document.theme,
            self.store,
            self._hover,
            in_pane=True,
        )
        try:
            page = compose(self.view, frame, legend=self.place == 0 or self.view.legend is not run_legend)
        except NotReady:
            return None if self._frame else message_page("Working…", frame)
        except InputError as error:
            self._frame = None
            return message_page(str(error), frame)
        self._frame = frame
        self.store.drop_unasked()
        return page

    def _choose(self, name: str) -> None:
        if result := self.document.result:
            wanted = [name if place == self.place else each for place, each in enumerate(panes_of(result))]
            self.document.edit(with_display(self.document.scene, panes=tuple(wanted)))

    def _figure_at(self, at: Pair) -> Figure | None:
        figures = self.page.figures if self.page and self._frame else ()
        return next((each for each in figures if each.area.contains(at)), None)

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
        self.used.emit(self)

    def _gesture(self, gesture: Gesture) -> None:
        if self._grip is None or self.view is None:
            return
        frame, figure, drag = self._grip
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

    def _hovered(self, at: Pair | None) -> None:
        figure = self._figure_at(at) if at else None
        self._hover = at if figure else None
        with suppress(NotReady):
            self.readout.setText(
                self.view.readout(self._frame, figure, at) if self.view and self._frame and figure and at else ""
            )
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
        def add(menu: QMenu, text: str, is_checked: bool, change: Callable[[Scene], Scene]) -> QAction:
            item = menu.addAction(text.replace("&", "&&"), partial(self.document.attempt, change))
            item.setCheckable(True)
            item.setChecked(is_checked)
            return item

        menu.clear()
        for child in menu.findChildren(QMenu):
            child.deleteLater()
        for _, controls in groupby(self._controls(), type):
            menu.addSeparator()
            for control in controls:
                if isinstance(control, Action):
                    menu.addAction(control.label, partial(self._act, control))
                elif isinstance(control, Toggle):
                    is_on = control.name in self.document.scene.display.overlays
                    add(menu, control.label, is_on, partial(with_overlay, name=control.name, shown=not is_on))
                else:
                    group = QActionGroup(options := menu.addMenu(control.label))
                    for value, text in control.options.items():
                        is_on = value == chosen(self.document.scene, control)
                        group.addAction(add(options, text, is_on, partial(with_choice, name=control.name, value=value)))
