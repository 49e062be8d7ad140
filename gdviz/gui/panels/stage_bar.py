"""The formula and the chosen sliders, in an audience's sight and still live."""

import math
from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from itertools import accumulate, product, zip_longest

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
from gdviz.gui.panels.panel import Panel
from gdviz.gui.slider import Slider
from gdviz.gui.widgets import ElidedLabel, Field, described, draw_name, row, toned
from gdviz.problems.formula import Symbolic
from gdviz.problems.problem import Problem
from gdviz.problems.settings import Value
from gdviz.render.painter import paint_svg, svg_size
from gdviz.scene.edits import with_formula
from gdviz.scene.results import Result
from gdviz.scene.sliders import LiveSetting, chosen_sliders
from gdviz.scene.source import FormulaSource

_TYPING = "typing a formula"
_TRACK, _MORE_TRACK = 4, 10
"""A slider's least length, and what spare room may add, in units of the text's size."""
_MOST_ROWS = 4


def _tell(document: Document, fault: str) -> None:
    if fault:
        document.tell(fault)


def _statement(problem: Problem | None) -> tuple[str, str]:
    """The typeset formula, or else a title."""
    if isinstance(problem, Symbolic):
        return typeset(function_latex(problem.formula)), ""
    return "", " ".join(problem.title.split()) if problem else ""


def _name_of(live: LiveSetting, result: Result) -> str:
    return f"{live.run.name} {live.title}" if live.run and len(result.shown) > 1 else live.title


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
        self.svg, self.title = _statement(problem)
        self.update()

    @property
    def _scale(self) -> float:
        return MATH_SCALE * self.fontInfo().pixelSize() / FONT_SIZE

    def size_of(self, svg: str, title: str) -> tuple[int, int]:
        if not svg:
            return self.fontMetrics().horizontalAdvance(title) + GAP, 0
        width, height = svg_size(svg)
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

    def show_value(self, live: LiveSetting, name: str, name_width: int, value_width: int) -> None:
        self.live = live
        self.name.setText(name)
        self.name.setFixedWidth(name_width)
        self.field.show_value(live.setting.spell(live.value))
        self.field.setFixedWidth(value_width)
        share = 1.0
        if not isinstance(live.value, str):
            if not self.slider.is_dragged:
                self._track.follow(live.value)
            share = self._track.share(live.value)
        self.slider.show_share(share, colour=self._document.theme.pen(live.run.run.colour).colour if live.run else "")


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
        if result is None:
            return
        height, formula, places = self._places(result, (self.formula.svg, self.formula.title), list(wanted.values()))
        self.setFixedHeight(height)
        self.formula.setGeometry(formula)
        for control, live, place in zip_longest(self.controls.values(), wanted.values(), places):
            if place:
                name = _name_of(live, result)
                control.show_value(live, name, *self._widths(name))
                control.setGeometry(place)
            control.setVisible(place is not None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.refresh_if_shown()

    def height_for(self, result: Result) -> int:
        return self._places(result, _statement(result.problem), chosen_sliders(result))[0]

    def _widths(self, name: str) -> tuple[int, int]:
        """Of a slider's name and of its value."""
        advance = self.fontMetrics().horizontalAdvance
        return min(advance(name) + TIGHT, 10 * self.fontInfo().pixelSize()), advance("0.00012") + GAP

    def _places(
        self, result: Result, statement: tuple[str, str], sliders: list[LiveSetting]
    ) -> tuple[int, QRect, list[QRect]]:
        """The bar's height, and the places of the formula and of as many sliders as leave the plots their room."""
        size, room, line = self.fontInfo().pixelSize(), self.width() - 2 * PAD, self.fontMetrics().height() + GAP
        width, height = self.formula.size_of(*statement)
        height = max(line + GAP, min(round(height * min(1, room / max(width, 1))), 4 * size))
        # Each with the gap before the next.
        least = [sum(self._widths(_name_of(each, result))) + 2 * GAP + (_TRACK + 1) * size for each in sliders]
        if not sliders:
            return height + 2 * GAP, QRect(PAD, GAP, room, height), []
        if (spare := room - width - sum(least)) >= 0:
            widths = [each + min(_MORE_TRACK * size, spare // len(least)) for each in least]
            lefts = list(accumulate(widths, initial=PAD + room - sum(widths)))
            top = GAP + (height - line) // 2
            places = [QRect(left + size, top, own - size, line) for left, own in zip(lefts, widths, strict=False)]
            return height + 2 * GAP, QRect(PAD, GAP, lefts[0] - PAD, height), places
        most = max(1, (room + size) // max(least))
        rows = min(math.ceil(len(least) / most), _MOST_ROWS)
        columns = min(most, math.ceil(len(least) / rows))
        pitch = (room + size) // columns
        places = [
            QRect(PAD + across * pitch, GAP + height + down * line, min(pitch, own + _MORE_TRACK * size) - size, line)
            for (down, across), own in zip(product(range(rows), range(columns)), least, strict=False)
        ]
        return height + rows * line + 2 * GAP, QRect(PAD, GAP, room, height), places
