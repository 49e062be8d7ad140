"""A run's card: its name, its live value and its rate. In focus, it opens its other settings."""

import math
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from html import escape
from itertools import groupby

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit, QMenu, QSizePolicy, QWidget

from gdviz.analysis.advice import stable_limit
from gdviz.errors import InputError
from gdviz.figures.marks import Dots
from gdviz.figures.overlays import HESSIAN
from gdviz.figures.probe import LENS, point_in_focus
from gdviz.figures.theme import LIGHT
from gdviz.gui.document import Document
from gdviz.gui.form import Form
from gdviz.gui.look import GAP, PAD, RADIUS, TIGHT, WIDE, chrome
from gdviz.gui.menu_items import filled_on_opening
from gdviz.gui.panels.start import StartField
from gdviz.gui.spelling import number
from gdviz.gui.widgets import Button, Fold, column, described, draw_name, hand_back_keys, label, row, show_text
from gdviz.optim.catalogue import built_in, find_optimizer
from gdviz.optim.optimizer import RATE
from gdviz.problems.problem import HasVariables
from gdviz.problems.settings import Value
from gdviz.render.marks import MarkPainter
from gdviz.scene import edits
from gdviz.scene.results import RunResult
from gdviz.scene.scene import Run, Scene, with_display
from gdviz.scene.solving import method_of

_LONGEST_NAME = 200
_MOST_WITH_RATES = 7
"""With more runs, only the card in focus has settings, so that all stay in sight."""


def fill_methods(menu: QMenu, scene: Scene, choose: Callable[[str], object]) -> None:
    optimizers = [find_optimizer(name, {}) for name in built_in()]
    for family, members in groupby(optimizers, lambda each: each.family):
        submenu = menu.addMenu(family)
        submenu.setToolTipsVisible(True)
        for each in members:
            submenu.addAction(each.title, partial(choose, each.name)).setToolTip(each.about)
    menu.addSeparator()
    for name in scene.rules:
        menu.addAction(name.replace("&", "&&"), partial(choose, name)).setToolTip("Your own rule")


def add_run(document: Document, run: Run) -> None:
    document.attempt(lambda scene: with_display(edits.with_new_run(scene, run), focus=len(scene.runs)))


class _Swatch(QAbstractButton):
    """The run's marker, which is hollow while the run is hidden."""

    pen = LIGHT.pen(0)

    def __init__(self) -> None:
        super().__init__()
        described(self, "Show this run", "Click to hide or show this run").setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCheckable(True)
        self.setFixedSize(WIDE, WIDE)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            colour, centre = self.pen.colour, np.full((1, 2), WIDE / 2)
            if self.hasFocus():
                painter.setPen(QColor(colour))
                painter.drawEllipse(QRectF(self.rect()).adjusted(1, 1, -1, -1))
            fill = colour if self.isChecked() else chrome().card
            MarkPainter(painter, quick=False).dots(centre, Dots(centre, fill, 10, self.pen.shape, colour))


class _Title(QAbstractButton):
    """The name gives way to the value. Painted, since a label's new text would lay the sidebar out at every step."""

    value = ""

    def __init__(self) -> None:
        super().__init__()
        described(self, "Run").setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(self.fontMetrics().height() + GAP)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.name = ""

    def show_run(self, name: str, value: str) -> None:
        if name != self.name:
            self.setAccessibleName(f"Run {name}")
            self.setToolTip(f"<p>{escape(name)}</p><p>Click for its settings. Double-click or F2 renames it.</p>")
        if (name, value) != (self.name, self.value):
            self.name, self.value = name, value
            self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, middle = QApplication.palette(), Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(chrome().card))
            painter.setPen(palette.placeholderText().color())
            taken = painter.drawText(
                self.rect().adjusted(0, 0, -TIGHT, 0), middle | Qt.AlignmentFlag.AlignRight, self.value
            ).width()
            font = self.font()
            font.setBold(True)
            font.setUnderline(self.hasFocus())
            painter.setFont(font)
            painter.setPen(palette.text().color())
            draw_name(painter, self.rect().adjusted(0, 0, -taken - GAP, 0), self.name)


class RunCard(QWidget):
    def __init__(self, document: Document, index: int) -> None:
        super().__init__()
        self.document, self.index = document, index
        self.swatch, self.title = _Swatch(), _Title()
        self.swatch.clicked.connect(lambda shown: self._edit(edits.with_run, visible=shown))
        self.title.clicked.connect(self.take_focus)
        self.name_field = described(QLineEdit(maxLength=_LONGEST_NAME), "Name of the run", "Empty for the usual name")
        self.name_field.editingFinished.connect(self._renamed)
        self.name_field.hide()
        self.menu = filled_on_opening(self, self._fill_menu)
        self.main, self.limit = Form(self._change), label(tone="muted", wrap=True)
        self.limit.hide()
        top = row(self.swatch, (self.title, 1), (self.name_field, 1))
        self._column = column(top, self.main, self.limit, margin=(PAD - TIGHT, GAP, PAD - TIGHT, GAP), spacing=TIGHT)
        self.setLayout(self._column)
        self._extras: QWidget | None = None
        self._shown: object = None
        self._colour, self._is_in_focus = "", False

    def _make_extras(self) -> QWidget:
        """Only once the card comes into focus."""
        self.more, self.start = Form(self._change), StartField(self.document, own=True)
        folded, extras = QWidget(), QWidget()
        folded.setLayout(column(self.more, self.start))
        self.fold = Fold("More settings", folded)
        self.options = Button("dots-horizontal", "Rename, duplicate, remove or change this run")
        self.options.setMenu(self.menu)
        self.fold.heading.addWidget(self.options)
        extras.setLayout(column(self.fold))
        self._column.addWidget(extras)
        return extras

    def _edit(self, change: Callable[..., Scene], *args: object, **changes: object) -> None:
        if self.index < len(self.document.scene.runs):
            self.document.attempt(lambda scene: change(scene, self.index, *args, **changes))

    def take_focus(self) -> None:
        if not self._is_in_focus:
            self._edit(lambda scene, index: with_display(scene, focus=index, phase=None))

    def _fill_menu(self, menu: QMenu) -> None:
        document = self.document
        menu.addAction("Rename\tF2", self.rename)
        if not document.scene.runs[self.index].path:
            menu.addAction("Duplicate", lambda: add_run(document, document.scene.runs[self.index]))
            fill_methods(menu.addMenu("Change the method"), document.scene, partial(self._edit, edits.with_rule))
            show_rule = partial(self._edit, lambda scene, index: with_display(scene, focus=index, tab="rule"))
            menu.addAction("Show its equations", show_rule)
        menu.addSeparator()
        menu.addAction("Remove\tDel", partial(self._edit, edits.without_run))

    def rename(self) -> None:
        self.name_field.setText(self.title.name)
        self.name_field.show()
        self.name_field.setFocus()
        self.name_field.selectAll()
        self.title.hide()

    def _renamed(self) -> None:
        if self.title.isHidden():
            self.title.show()
            hand_back_keys(self.name_field)
            self.name_field.hide()
            if (name := self.name_field.text().strip()) != self.title.name:
                self._edit(edits.with_run, name=name)

    def _change(self, name: str, value: Value, gesture: Hashable) -> None:
        document, index = self.document, self.index
        if index >= len(document.scene.runs):
            return
        scene = edits.with_setting(document.scene, index, name, value)
        if result := document.result:
            scene = edits.with_run(scene, index, settings=edits.applicable_settings(result.problem, scene.runs[index]))
            method_of(scene, result.problem, scene.runs[index])
        document.edit(scene, gesture if not isinstance(gesture, str) else f"{gesture} of run {index}")

    def _result(self, run: Run) -> RunResult | None:
        """Results may lag behind the scene, and then belong to another run."""
        result = self.document.result
        found = result.runs[self.index] if result and self.index < len(result.runs) else None
        return found if found and (found.run.rule, found.run.colour) == (run.rule, run.colour) else None

    def refresh(self) -> None:
        scene, result = self.document.scene, self.document.result
        run, is_in_focus = scene.runs[self.index], self.index == edits.focus_of(scene)
        found, colour = self._result(run), self.document.theme.pen(run.colour).colour
        self.title.show_run(run.name or (found.name if found else run.rule), self._live_value(found))
        if result is None:
            return
        limit = self._stable_limit() if is_in_focus else None
        is_crowded = len(scene.runs) > _MOST_WITH_RATES
        shown = (
            run,
            is_in_focus,
            is_crowded,
            colour,
            scene.rules,
            scene.steps,
            result.problem.settings,
            result.variables,
            limit,
        )
        if shown == self._shown:
            return
        self._shown = shown
        self.swatch.setChecked(run.visible)
        if (self.document.theme.pen(run.colour), is_in_focus) != (
            self.swatch.pen,
            self._is_in_focus,
        ) or not self._colour:
            self._colour, self.swatch.pen = colour, self.document.theme.pen(run.colour)
            self._is_in_focus = is_in_focus
            self.update()
        if is_in_focus:
            self._extras = self._extras or self._make_extras()
            self.start.setVisible(bool(result.variables))
        if self._extras:
            self._extras.setVisible(is_in_focus and not run.path)
        show_text(self.limit, f"▼ unstable past {limit[0]} = {number(limit[1])} here" if limit else "")
        if run.path:
            self.main.hide()
            return
        with suppress(InputError):
            method = method_of(scene, result.problem, run)
            usual = (*method.optimizer.settings, *result.problem.settings)
            table = method.table[not method.optimizer.uses_rate :]
            main = [each for each in table if each in usual and not each.is_minor]
            if is_in_focus:
                self.more.show_values([each for each in table if each not in main], method.values, colour=colour)
            else:
                main = [each for each in main if each.name == RATE.name and not is_crowded]
            ink = colour if run.visible else self.document.theme.muted
            self.main.show_values(main, method.values, {RATE.name: limit[1]} if limit else None, ink)
            self.main.setVisible(bool(main))

    def _live_value(self, run: RunResult | None) -> str:
        if run is None or not run.trace.count:
            return ""
        step = min(self.document.playhead.step, run.trace.steps)
        # On batches the loss is measured only now and then.
        if math.isnan(run.values[step]) and not (run.outcome and step == run.trace.steps):
            step -= int(np.isnan(run.values[step::-1]).argmin())
        return number(run.values[step])

    def _stable_limit(self) -> tuple[str, float] | None:
        result = self.document.result
        if not (
            result
            and {HESSIAN.name, LENS.name} & set(result.scene.display.overlays)
            and result.focus
            and result.focus.trace.replay
            and isinstance(result.problem, HasVariables)
        ):
            return None
        return stable_limit(
            result.problem.subsampled(), result.focus.method, point_in_focus(result, self.document.playhead.step)
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.take_focus()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.title.geometry().contains(event.position().toPoint()):
            self.rename()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_F2:
            self.rename()
        elif event.key() == Qt.Key.Key_Delete and self.title.hasFocus():
            self._edit(edits.without_run)
        elif event.key() == Qt.Key.Key_Escape and self.name_field.hasFocus():
            self.name_field.setText(self.title.name)
            self._renamed()
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        width = 1.6 if self._is_in_focus else 1.0
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(self._colour if self._is_in_focus else chrome().edge), width))
            painter.setBrush(QColor(chrome().card))
            inset = width / 2
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(inset, inset, -inset, -inset), RADIUS, RADIUS)
