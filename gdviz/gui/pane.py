"""One of the window's plots: a choice of view, its settings, and its canvas."""

import dataclasses
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QWidget

from gdviz.errors import InputError
from gdviz.figures.marks import Box, Figure, Page, Pair
from gdviz.figures.page import compose, message_page
from gdviz.figures.view import Action, Choice, Frame, Gesture, NotReady, Toggle, View, chosen, run_legend
from gdviz.figures.views import OVERVIEW, find_view, panes_of, views_for
from gdviz.gui.document import Document
from gdviz.gui.store import WorkerStore
from gdviz.gui.widgets import Button, Combo, Elided, column, row
from gdviz.render.canvas import Canvas
from gdviz.scene.edits import with_choice, with_overlay
from gdviz.scene.results import Result
from gdviz.scene.scene import Scene, with_display

_CATCH_UP_MILLISECONDS = 120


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
        self.readout = Elided("muted")
        self.fit = Button("fit-to-screen-outline", "Fit to paths", lambda: self._act("Fit to paths"))
        self.options = Button(
            "layers-outline", "Overlays and settings", text="Show", tip="Overlays and settings of this view"
        )
        self.options.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(partial(self.fill_menu, menu))
        self.enlarge = Button("arrow-expand", "Show only this plot", lambda: self.enlarged.emit(self))
        self.header = QWidget()
        self.header.setLayout(tools := row(self.chooser, self.readout, self.fit, self.options, self.enlarge, margin=2))
        tools.setStretchFactor(self.readout, 1)
        self.setLayout(column(self.header, self.canvas, spacing=0))
        self._frame: Frame | None = None
        self._hover: Pair | None = None
        self._grip: tuple[Frame, Figure, object] | None = None
        self._catch_up = QTimer(self, singleShot=True, interval=_CATCH_UP_MILLISECONDS)
        self._catch_up.timeout.connect(self.repaint_view)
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
            self.fit.setVisible(bool(view and self._action("Fit to paths")))
        self.chooser.show_options(
            {each.name: each.title for each in views_for(result.problem) if each is not OVERVIEW}, name
        )
        if not self._is_onlooker(result):
            self.repaint_view()
        elif not self._catch_up.isActive():
            self._catch_up.start()

    def _is_onlooker(self, result: Result) -> bool:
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
            document.result, document.playhead.step, Box(0, 0, *size), document.theme, self.store, self._hover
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
        return (
            next((each for each in self.page.figures if each.area.contains(at)), None)
            if self.page and self._frame
            else None
        )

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

    def _action(self, name: str) -> Action | None:
        controls = self.view.controls(self.document.result) if self.view and self.document.result else ()
        return next((each for each in controls if isinstance(each, Action) and each.label == name), None)

    def _act(self, name: str) -> None:
        if (action := self._action(name)) and (frame := self._current()):
            self.document.attempt(lambda _: action.apply(frame))

    def fill_menu(self, menu: QMenu) -> None:
        document = self.document
        menu.clear()
        for child in menu.findChildren(QMenu):
            child.deleteLater()
        previous: object = None
        for control in self.view.controls(document.result) if self.view and document.result else ():
            if type(control) is not type(previous):
                menu.addSeparator()
            previous = control
            if isinstance(control, Action):
                menu.addAction(control.label, partial(self._act, control.label))
            elif isinstance(control, Toggle):
                is_on = control.name in document.scene.display.overlays
                item = menu.addAction(
                    control.label,
                    partial(document.attempt, partial(with_overlay, name=control.name, shown=not is_on)),
                )
                item.setCheckable(True)
                item.setChecked(is_on)
            else:
                self._add_choice(menu.addMenu(control.label), control)

    def _add_choice(self, menu: QMenu, choice: Choice) -> None:
        group = QActionGroup(menu)
        for value, text in choice.options.items():
            item = menu.addAction(
                text.replace("&", "&&"),
                partial(self.document.attempt, partial(with_choice, name=choice.name, value=value)),
            )
            group.addAction(item).setCheckable(True)
            item.setChecked(value == chosen(self.document.scene, choice))
