"""Adding, picking, dragging and rewording the notes of one pane."""

import dataclasses
from collections.abc import Callable, Hashable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from gdviz.arrays import Floats
from gdviz.figures.geometry import subdivided
from gdviz.figures.marks import Arrows, Dots, Figure, Lines, Mark, Pair, Text
from gdviz.figures.notes import Chart
from gdviz.figures.view import Gesture
from gdviz.gui.document import Document
from gdviz.gui.look import GAP, chrome
from gdviz.gui.widgets import Field, column, label, show_text, toned
from gdviz.render.text import text_width
from gdviz.scene.notes import MAX_NOTE_LENGTH, MAX_NOTES, Note, NoteKind

_KINDS: dict[NoteKind, str] = {
    "text": "Text…",
    "arrow": "Arrow…",
    "point": "Marked point…",
    "curve": "Reference curve…",
}
_REACH = 8.0
_ARROW_LENGTH = 80.0
_EDITOR_LETTERS = 44

_Part = Literal["at", "to", "whole", "line"]


class _Hit(NamedTuple):
    chart: Chart
    number: int
    part: _Part


def _text_box(mark: Text, chart: Chart) -> Floats:
    """Its two corners on the page, where the painter puts it."""
    size, area = chart.type_size or mark.size, chart.figure.area
    extent = np.array([text_width(mark.text, size), 1.2 * size])
    corner = chart.figure.to_page(np.array(mark.at)) + mark.offset - mark.anchor * extent
    corner = np.maximum((area.left + 2, area.top + 1), np.minimum(corner, (area.right - 2, area.bottom - 1) - extent))
    return np.array([corner - (4, 2), corner + extent + (4, 2)])


def _part_at(chart: Chart, note: Note, at: Pair) -> _Part | None:
    def is_near(points: Floats) -> bool:
        return bool((np.hypot(*(points - at).T) <= _REACH).any())

    to_page, area = chart.figure.to_page, chart.figure.area
    for mark in reversed(chart.marks(note)):
        match mark:
            case Text():
                low, high = _text_box(mark, chart)
                if (low <= at).all() and (at <= high).all():
                    return "at"
            case Dots() if is_near(to_page(mark.points)):
                return "at"
            case Arrows() if len(mark.heads):
                tail, head = to_page(mark.tails), to_page(mark.heads)
                if is_near(head) or is_near(tail):
                    return "to" if is_near(head) else "at"
                if is_near(np.linspace(tail[0], head[0], 300)):
                    return "whole"
            case Lines() if note.kind == "curve":
                reach = np.clip(
                    to_page(mark.points), (area.left - 50, area.top - 50), (area.right + 50, area.bottom + 50)
                )
                if is_near(subdivided(reach, _REACH)):
                    return "line"
    return None


class _NoteEditor(QWidget):
    """Floats on the plot. What is typed shows at once, Enter ends, and Esc puts back what was there."""

    def __init__(self, pane: QWidget, change: Callable[[str, str], None], end: Callable[[bool], None]) -> None:
        super().__init__(pane)
        toned(self, "card")
        self._end = end
        self.fault = label(tone="error", wrap=True)
        tell = self._tell
        self.formula = Field("Formula of the curve", lambda text, _: change("formula", text), tell)
        self.text = Field("Text of the note", lambda text, _: change("text", text), tell)
        self.text.setPlaceholderText("Text, with $mathematics$")
        for field in (self.formula, self.text):
            field.setMaxLength(MAX_NOTE_LENGTH)
            field.installEventFilter(self)
        self.setLayout(column(self.formula, self.text, self.fault, margin=GAP))
        self.hide()

    def _tell(self, fault: str) -> None:
        show_text(self.fault, fault)
        self._fit(self.pos())

    def _fit(self, corner: QPoint) -> None:
        room = self.parentWidget().size()  # type: ignore[union-attr]
        width = min(_EDITOR_LETTERS * self.fontMetrics().averageCharWidth(), room.width() - 2 * GAP)
        self.resize(width, max(self.heightForWidth(width), self.minimumSizeHint().height()))
        left, top = min(corner.x(), room.width() - width - GAP), min(corner.y(), room.height() - self.height() - GAP)
        self.move(max(GAP, left), max(GAP, top))

    def open_on(self, text: str, formula: str | None, example: str, near: QPoint) -> None:
        for field, value in ((self.text, text), (self.formula, formula or "")):
            field.revert()
            field.show_value(value)
        self.formula.setVisible(formula is not None)
        self.formula.setPlaceholderText(example)
        self.fault.hide()
        self._fit(near)
        is_low = 2 * near.y() > self.parentWidget().height()  # type: ignore[union-attr]
        gap = 3 * self.fontMetrics().height()
        self._fit(near + QPoint(-self.width() // 2, -gap - self.height() if is_low else gap))
        self.show()
        self.raise_()
        (field := self.text if formula is None else self.formula).setFocus()
        field.selectAll()

    def eventFilter(self, field: object, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab) and self.formula.isVisible():
                (self.text if field is self.formula else self.formula).setFocus(Qt.FocusReason.TabFocusReason)
                return True
            is_entered = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not self.formula.is_faulty
            if is_entered or event.key() == Qt.Key.Key_Escape:
                self._end(is_entered)
                return True
        elif event.type() == QEvent.Type.FocusOut:
            now = QApplication.focusWidget()
            if now and now.window() is self.window() and not self.isAncestorOf(now):
                self._end(True)
        return False


class NoteTool:
    def __init__(self, pane: QWidget, document: Document, repaint: Callable[[], None]) -> None:
        self._pane, self._document, self._repaint = pane, document, repaint
        self.editor: _NoteEditor | None = None
        self.selected: int | None = None
        self._grip: tuple[_Hit, Note, object] | None = None
        self._editing: tuple[Chart, tuple[Note, ...], int, object] | None = None
        """The notes as they were, the place of the one being edited, and the gesture."""
        self._draft: dict[str, object] = {}
        document.restored.connect(self.let_go)

    def let_go(self) -> None:
        self._grip = self._editing = None
        self._select(None)
        if self.editor:
            self.editor.hide()

    def _select(self, number: int | None) -> None:
        if number != self.selected:
            self.selected = number
            self._repaint()

    def _put(self, notes: tuple[Note, ...], gesture: Hashable = None) -> None:
        self._document.edit(replace(self._document.scene, notes=notes), gesture)

    def hit(self, chart: Chart | None, at: Pair) -> _Hit | None:
        """The last note is on top, and the line of a curve is under all else."""
        if chart is None or chart.slide_notes != self._document.scene.notes:
            return None
        parts = [(number, _part_at(chart, note, at)) for number, note in chart.notes()]
        found = [_Hit(chart, number, part) for number, part in reversed(parts) if part]
        return min(found, key=lambda hit: hit.part == "line", default=None)

    def press(self, chart: Chart | None, at: Pair) -> bool:
        """Whether the press belongs to a note. One that puts the editor away moves nothing."""
        was_busy, hit = self._editing is not None, self.hit(chart, at)
        self._end(True)
        hit = hit if hit and hit.part != "line" else None
        self._grip = hit and (hit, self._document.scene.notes[hit.number], object())
        self._select(hit and hit.number)
        return was_busy or hit is not None

    def drag(self, gesture: Gesture) -> None:
        if self._grip is None or gesture.kind != "drag":
            return
        (chart, number, part), note, token = self._grip
        notes, shift = self._document.scene.notes, np.subtract(gesture.at, gesture.pressed_at)
        for name in ("at", "to") if part == "whole" else (part,):
            # A curve's label goes wherever the pointer is nearest to the curve.
            x, y = gesture.at if note.kind == "curve" else chart.on_page(chart.point(getattr(note, name))) + shift
            if (place := chart.place((x, y))) is None:
                return
            note = replace(note, **{name: place})
        if number < len(notes):
            self._put((*notes[:number], note, *notes[number + 1 :]), token)

    def delete(self, number: int) -> None:
        notes = self._document.scene.notes
        self._leave_only(notes[:number] + notes[number + 1 :])

    def fill_menu(self, menu: QMenu, chart: Chart | None, at: Pair, zoom: float) -> None:
        if chart is None:
            return
        if hit := self.hit(chart, at):
            menu.addAction("Edit the note…", partial(self.edit, hit, at, zoom))
            menu.addAction("Delete the note", partial(self.delete, hit.number))
        adding = menu.addMenu("Add a note")
        adding.setEnabled(chart.place(at) is not None)
        for kind, title in _KINDS.items():
            adding.addAction(title, partial(self._add, chart, kind, at, zoom))
        notes = self._document.scene.notes
        if (others := tuple(each for each in notes if each.view != chart.view)) != notes:
            menu.addAction("Delete this plot's notes", partial(self._leave_only, others))
        menu.addSeparator()

    def _leave_only(self, notes: tuple[Note, ...]) -> None:
        self.let_go()
        self._put(notes)

    def _add(self, chart: Chart, kind: NoteKind, at: Pair, zoom: float) -> None:
        notes, place, area = self._document.scene.notes, chart.place(at), chart.figure.area
        if len(notes) >= MAX_NOTES:
            self._document.tell(f"That is past the limit of {MAX_NOTES} notes on a slide.")
            return
        draft: dict[str, object] = {"kind": kind, "at": place, "view": chart.view, "axes": chart.axes}
        if kind == "arrow":
            inward = np.where(np.less(at, (area.left + area.width / 2, area.top + area.height / 2)), 1, -1)
            shaft = inward * (0.7, 0.7) * min(_ARROW_LENGTH, 0.4 * area.height)
            # Paths gather in the middle, so it comes from outside if its words have room there.
            x, y = at - shaft if area.contains(tuple(at - 1.6 * shaft)) else at + shaft
            draft |= {"at": chart.place((x, y)) or place, "to": place}
        self._open(chart, len(notes), draft, at, zoom)

    def edit(self, hit: _Hit, at: Pair, zoom: float) -> None:
        if hit.number < len(notes := self._document.scene.notes):
            note = notes[hit.number]
            self._open(hit.chart, hit.number, {name: getattr(note, name) for name in note.__struct_fields__}, at, zoom)

    def _open(self, chart: Chart, number: int, draft: dict[str, object], at: Pair, zoom: float) -> None:
        self._editing, self._draft, self._grip = (chart, self._document.scene.notes, number, object()), draft, None
        self.editor = self.editor or _NoteEditor(self._pane, self._change, self._end)
        (across, *_), (up, *_) = chart.names
        self._change("text", text := str(draft.get("text", "")))
        formula = str(draft.get("formula", "")) if draft["kind"] == "curve" else None
        example = f"{up} = {across}^2, or {across}^2 + {up}^2 = 1" if across != "k" else f"10 * 0.9^{across}"
        self.editor.open_on(text, formula, example, QPoint(round(zoom * at[0]), round(zoom * at[1])))

    def _change(self, name: str, value: str) -> None:
        """A note that says nothing is left out."""
        if self._editing is None:
            return
        chart, notes, number, token = self._editing
        if name == "formula" and value.strip():
            chart.curve(value)
        self._draft[name] = value.strip()
        needed = {"text": "text", "curve": "formula"}.get(str(self._draft["kind"]), "at")
        made = [Note(**self._draft)] if self._draft.get(needed) else []  # type: ignore[arg-type]
        self._put((*notes[:number], *made, *notes[number + 1 :]), token)
        self._select(number if made else None)

    def _end(self, is_kept: bool) -> None:
        if self._editing and self.editor:
            _, notes, _, token = self._editing
            has_keys = self.editor.isAncestorOf(QApplication.focusWidget() or self._pane)
            self._editing = None
            if has_keys:
                self._pane.window().setFocus()
            self.let_go()
            if not is_kept:
                self._put(notes, token)

    def with_handles(self, chart: Chart | None, figure: Figure) -> Figure:
        """Shows which note Delete would remove."""
        marks: list[Mark] = []
        for mark in (
            (m for number, note in chart.notes() if number == self.selected for m in chart.marks(note)) if chart else ()
        ):
            if isinstance(mark, Text) and chart:
                (left, top), (right, bottom) = _text_box(mark, chart).tolist()
                corners = (left, top), (right, top), (right, bottom), (left, bottom), (left, top)
                marks.append(Lines(np.array([figure.to_data(each) for each in corners]), chrome().accent, 1.2))
            elif isinstance(mark, Arrows | Dots):
                points = mark.points if isinstance(mark, Dots) else np.concatenate([mark.tails, mark.heads])
                marks.append(Dots(points, chrome().accent, 6.0, "square"))
        return dataclasses.replace(figure, marks=(*figure.marks, *marks)) if marks else figure
