"""The formula and the chosen sliders, in an audience's sight and still live."""

import math
from collections.abc import Hashable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtGui import QColor, QFocusEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gdviz.errors import InputError
from gdviz.figures.marks import Box
from gdviz.formula.reading import MAX_LENGTH, read_formula
from gdviz.formula.typesetting import FONT_SIZE, function_latex, typeset
from gdviz.gui.document import Document
from gdviz.gui.form import Track
from gdviz.gui.look import GAP, MATH_SCALE, PAD, TIGHT
from gdviz.gui.panels.caption import readable_title
from gdviz.gui.panels.panel import Panel
from gdviz.gui.slider import Slider
from gdviz.gui.widgets import ElidedLabel, Field, described, draw_name, row, toned
from gdviz.problems.formula import Symbolic
from gdviz.problems.problem import Problem
from gdviz.problems.settings import Value
from gdviz.render.painter import paint_svg, svg_size
from gdviz.scene.edits import with_formula
from gdviz.scene.sliders import LiveSetting, chosen_sliders
from gdviz.scene.source import FormulaSource

_TYPING = "typing a formula"
_TRACK_LETTERS, _LONGEST_TRACK = 4.5, 14
"""In units of the text's size."""
_MOST_ROWS = 4


def _tell(document: Document, fault: str) -> None:
    if fault:
        document.tell(fault)


class _Formula(QWidget):
    """A click opens its text."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        described(self, "The formula", "Click to try another formula")
        self._document = document
        self.svg = self.title = ""
        self.field = Field("Formula to try", self._typed, partial(_tell, document))
        self.field.setMaxLength(MAX_LENGTH)
        self.field.installEventFilter(self)
        self.setLayout(row(self.field))
        self.field.hide()

    def show_problem(self, problem: Problem | None) -> None:
        self.svg = typeset(function_latex(problem.formula)) if isinstance(problem, Symbolic) else ""
        self.title = " ".join(readable_title(problem).split()) if problem and not self.svg else ""
        self.update()

    @property
    def _scale(self) -> float:
        return MATH_SCALE * self.fontInfo().pixelSize() / FONT_SIZE

    def wanted_size(self) -> tuple[int, int]:
        if not self.svg:
            return self.fontMetrics().horizontalAdvance(self.title) + GAP, 0
        width, height = svg_size(self.svg)
        return math.ceil(self._scale * width), math.ceil(self._scale * height)

    def edit(self) -> None:
        if isinstance(source := self._document.scene.source, FormulaSource):
            self.field.show_value(source.text)
            self.field.revert()
            self.field.show()
            self.field.setFocus()

    def mousePressEvent(self, event: QEvent) -> None:
        self.edit()

    def _typed(self, text: str, gesture: Hashable) -> None:
        read_formula(text)
        self._document.edit(with_formula(self._document.before(_TYPING), text), _TYPING)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent) and event.lostFocus() and event.reason() != Qt.FocusReason.PopupFocusReason:
            self.field.hide()
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.field.isVisible():
            return
        ink = self._document.theme.ink
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.svg:
                paint_svg(painter, self.svg, Box(0, 0, self.width(), self.height()), ink, self._scale, align=0)
            else:
                painter.setPen(QColor(ink))
                draw_name(painter, self.rect(), self.title)


class _Control(QWidget):
    def __init__(self, document: Document, live: LiveSetting, parent: QWidget) -> None:
        super().__init__(parent)
        self._document, self.live = document, live
        self._track = Track.around(live.setting, live.value)
        name = live.setting.name
        self.name = ElidedLabel()
        self.name.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        self.slider = Slider(f"{name} slider", self._slid, live.setting.about)
        self.field = toned(Field(name, self._typed, partial(_tell, document)), "bare")
        self.setLayout(row(self.name, (self.slider, 1), self.field, spacing=GAP))

    def _move(self, value: Value, gesture: Hashable) -> None:
        self._document.edit(self.live.moved(self._document.scene, value), gesture)

    def _typed(self, text: str, gesture: Hashable) -> None:
        self._move(self.live.setting.check(text), gesture)

    def _slid(self, share: float, gesture: Hashable) -> None:
        with suppress(InputError):
            self._move(self.live.setting.check(self._track.value(share)), gesture)

    def show_value(self, live: LiveSetting, names_run: bool) -> None:
        self.live, setting, size = live, live.setting, self.fontInfo().pixelSize()
        self.name.setText(f"{live.run.name} {live.title}" if live.run and names_run else live.title)
        self.name.setFixedWidth(min(self.fontMetrics().horizontalAdvance(self.name.text()) + TIGHT, 10 * size))
        self.field.show_value(text := setting.spell(live.value))
        if not self.slider.is_dragged:
            self.field.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * min(max(len(text), 6), 10)) + GAP)
        share = 1.0
        if not isinstance(live.value, str):
            if not self.slider.is_dragged:
                self._track.follow(live.value)
            share = self._track.share(live.value)
        self.slider.show_share(share, colour=self._document.theme.pen(live.run.run.colour).colour if live.run else "")

    def width_for(self, track_letters: float) -> int:
        return self.name.width() + self.field.width() + 2 * GAP + round(track_letters * self.fontInfo().pixelSize())


class StageBar(Panel):
    """The sliders stand beside the formula if all of them fit there, and otherwise below it."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        toned(self, "card")
        self.formula = _Formula(document)
        self.formula.setParent(self)
        self.controls: dict[Hashable, _Control] = {}
        self._shown: object = None
        document.turning.connect(self._clear)

    def _clear(self) -> None:
        """Each slide's sliders have ranges of their own."""
        self._drop(*self.controls)
        self.formula.field.hide()

    def _drop(self, *keys: Hashable) -> None:
        for key in keys:
            self.controls[key].hide()
            self.controls.pop(key).deleteLater()

    def refresh(self) -> None:
        result = self.document.result
        if (shown := (result and result.problem, self.document.theme)) != self._shown:
            self._shown = shown
            self.formula.show_problem(result.problem if result else None)
        wanted: dict[Hashable, LiveSetting] = {
            (each.run and each.run.index, each.setting.name): each
            for each in (chosen_sliders(result) if result else ())
        }
        self._drop(*self.controls.keys() - wanted.keys())
        self.controls = {
            key: self.controls.get(key) or _Control(self.document, live, self) for key, live in wanted.items()
        }
        for key, control in self.controls.items():
            control.ensurePolished()
            control.show_value(wanted[key], names_run=bool(result and len(result.shown) > 1))
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        size, controls = self.fontInfo().pixelSize(), list(self.controls.values())
        room, line = self.width() - 2 * PAD, self.fontMetrics().height() + GAP
        width, height = self.formula.wanted_size()
        height = max(line + GAP, min(round(height * min(1, room / max(width, 1))), 4 * size))
        spare = room - width - sum(each.width_for(_TRACK_LETTERS) + size for each in controls)
        if spare >= 0 and controls:
            letters = min(_LONGEST_TRACK, _TRACK_LETTERS + spare / size / len(controls))
            right = PAD + room
            for control in reversed(controls):
                right -= control.width_for(letters)
                control.setGeometry(right, GAP + (height - line) // 2, control.width_for(letters), line)
                control.show()
                right -= size
            self.formula.setGeometry(PAD, GAP, right - PAD, height)
        else:
            self.formula.setGeometry(PAD, GAP, room, height)
            height += self._arrange_below(controls, QRect(PAD, GAP + height, room + size, line), size)
        self.setFixedHeight(height + 2 * GAP)

    def _arrange_below(self, controls: list[_Control], first: QRect, gap: int) -> int:
        """In equal columns, and gives their height. The plots keep their room, so dozens of sliders do not all show."""
        if not controls:
            return 0
        most = max(1, first.width() // (max(each.width_for(_TRACK_LETTERS) for each in controls) + gap))
        rows = min(math.ceil(len(controls) / most), _MOST_ROWS)
        columns = min(most, math.ceil(len(controls) / rows))
        pitch = first.width() // columns
        for index, control in enumerate(controls):
            down, across = divmod(index, columns)
            width = min(pitch - gap, control.width_for(_LONGEST_TRACK))
            control.setGeometry(
                first.left() + across * pitch, first.top() + down * first.height(), width, first.height()
            )
            control.setVisible(down < rows)
        return rows * first.height()
