"""The bar under the plots, which moves the playhead and tells how the run in focus stands."""

from collections.abc import Hashable

from msgspec.structs import replace
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QApplication, QProgressBar

from gdviz.analysis.advice import at_a_glance, verdict
from gdviz.gui.document import Document
from gdviz.gui.keys import native
from gdviz.gui.look import GAP, TIGHT, chrome
from gdviz.gui.panels.panel import Panel
from gdviz.gui.playhead import AUTOMATIC, SPEEDS, Playhead
from gdviz.gui.slider import Slider
from gdviz.gui.spelling import place, with_powers
from gdviz.gui.widgets import Button, Combo, ElidedLabel, described, label, row, toned
from gdviz.optim.stopping import MAX_STEPS
from gdviz.scene.results import RunResult

_SPEEDS = {str(AUTOMATIC): "auto speed"} | {str(speed): f"{speed:,} / s" for speed in SPEEDS}
_PLAY_SIDE = 34
_STATUS_LETTERS = 64


def more_steps(document: Document) -> None:
    """Doubles the limit, and plays on from where the paths stood."""
    scene, playhead = document.scene, document.playhead
    step = playhead.step
    document.edit(replace(scene, steps=min(max(2 * scene.steps, 10), MAX_STEPS)))
    if document.is_computing:
        playhead.set_extent(playhead.last, False)
        playhead.seek(step)
        playhead.play()


def status(run: RunResult, step: int) -> str:
    if step >= run.trace.steps:
        return f"{run.name} {with_powers(verdict(run.trace))}."
    return f"{run.name} at {place(at_a_glance(run.trace, step))}" if run.points.shape[1] else ""


class _Play(Button):
    def __init__(self, playhead: Playhead) -> None:
        super().__init__("", "Play or pause", playhead.toggle, tip=f"Play or pause ({native('Space')})")
        self._is_playing = False

    def _fit_to_font(self) -> None:
        self.setFixedSize(QSize(1, 1) * max(_PLAY_SIDE, round(1.7 * self.fontMetrics().height())))

    def show_playing(self, is_playing: bool) -> None:
        if is_playing != self._is_playing:
            self._is_playing = is_playing
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, radius = chrome(), _PLAY_SIDE / 2 - 1
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(QRectF(self.rect()).center())
            painter.scale(self.width() / _PLAY_SIDE, self.height() / _PLAY_SIDE)
            painter.setPen(QPen(QApplication.palette().text(), 2) if self.hasFocus() else Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.accent).lighter(112 if self.underMouse() else 100))
            painter.drawEllipse(QPointF(), radius, radius)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.on_accent))
            if self._is_playing:
                for left in (-5.5, 1.5):
                    painter.drawRoundedRect(QRectF(left, -6.5, 4, 13), 1, 1)
            else:
                painter.drawPolygon(QPolygonF([QPointF(-4.5, -7.5), QPointF(8, 0), QPointF(-4.5, 7.5)]))


class _Stepper(Button):
    icon_scale = 1.4

    def __init__(self, playhead: Playhead, symbol: str, name: str, steps: int, *keys: str) -> None:
        super().__init__(symbol, name, lambda: playhead.nudge(steps), tip=f"{name} ({native(*keys)})")
        self.setAutoRepeat(True)


class Transport(Panel):
    follows_playhead = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        playhead = document.playhead
        self.play = _Play(playhead)
        self.back = _Stepper(playhead, "chevron-left", "Step back", -1, "Left", "PgUp")
        self.forward = _Stepper(playhead, "chevron-right", "Step forward", 1, "Right", "PgDown")
        self.scrubber = Slider("Playhead", self._scrub, "Drag to move through the steps")
        self.counter, self.verdict = label(), ElidedLabel("muted")
        self.counter.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.speed = toned(Combo("Speed", self._set_speed, "Steps a second (+ and −)"), "bare")
        tip = "Double the step limit and play on (M)"
        self.more = Button("", "More steps", lambda: more_steps(document), "More steps", tip, "link")
        self.progress = described(QProgressBar(textVisible=False), "Progress")
        self.progress.setMaximumWidth(160)
        self.progress.hide()
        self._is_presenting = False
        steppers = row(self.back, self.forward, spacing=0)
        items = self.play, steppers, (self.scrubber, 4), self.counter, self.speed, self.more, (self.verdict, 7)
        self.setLayout(row(*items, self.progress, margin=(0, TIGHT + 1, GAP, TIGHT + 1), spacing=GAP))
        document.progressed.connect(self._show_progress)

    def set_presenting(self, is_presenting: bool) -> None:
        self._is_presenting = is_presenting
        self.setContentsMargins(GAP if is_presenting else 0, 0, 0, 0)
        for widget in (self.speed, self.more):
            widget.setVisible(not is_presenting)

    def _scrub(self, share: float, gesture: Hashable) -> None:
        self.document.playhead.seek(round(share * self.document.playhead.last))

    def _set_speed(self, speed: str) -> None:
        self.document.playhead.speed = int(speed)

    def change_speed(self, notches: int) -> None:
        playhead = self.document.playhead
        further = [speed for speed in SPEEDS[::notches] if notches * speed > notches * playhead.pace]
        playhead.speed = further[0] if further else playhead.speed
        self.refresh()

    def _show_progress(self, share: float | None) -> None:
        self.progress.setVisible(share is not None)
        self.progress.setValue(round(100 * (share or 0)))

    def refresh(self) -> None:
        playhead, result = self.document.playhead, self.document.result
        self.play.show_playing(playhead.is_playing)
        with QSignalBlocker(self.scrubber):
            self.scrubber.setMaximum(max(1, playhead.last))
            self.scrubber.setSingleStep(1)
        self.scrubber.show_share(playhead.step / max(1, playhead.last))
        widest = f"step {max(playhead.last, 100):,} of {max(playhead.last, 100):,}"
        # A fixed width spares the window a new layout at every step.
        self.counter.setFixedSize(self.fontMetrics().horizontalAdvance(widest) + GAP, self.fontMetrics().height())
        self.counter.setText(f"step {playhead.step:,} of {playhead.last:,}")
        self.speed.show_options(_SPEEDS, str(playhead.speed))
        self.speed.setFixedWidth(self.speed.snug_width())
        self.verdict.setMaximumWidth(_STATUS_LETTERS * self.fontMetrics().averageCharWidth())
        # The formula bar, where messages go, is put away while presenting.
        message = self.document.message if self._is_presenting else ""
        self.verdict.setText(message or (self._status(result.focus) if result and result.focus else ""))

    def _status(self, run: RunResult) -> str:
        """An audience cannot hover over a sentence that is cut short."""
        text = status(run, self.document.playhead.step)
        if not self._is_presenting or self.fontMetrics().horizontalAdvance(text) <= self.verdict.width():
            return text
        has_ended = 0 < run.trace.steps <= self.document.playhead.step
        return f"{run.name}: {run.outcome.replace('-', ' ')}" if has_ended and run.outcome else ""
