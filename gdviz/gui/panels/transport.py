"""The bar at the bottom, which moves the playhead."""

from collections.abc import Callable, Hashable

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QProgressBar

from gdviz.gui.document import Document
from gdviz.gui.keys import native
from gdviz.gui.panels.panel import Panel
from gdviz.gui.playhead import AUTOMATIC, SPEEDS
from gdviz.gui.widgets import Button, Combo, ElidedLabel, Slider, described, label, row
from gdviz.optim.stopping import MAX_STEPS

_SPEEDS = {str(AUTOMATIC): "auto speed"} | {str(speed): f"{speed:,}/s" for speed in SPEEDS}


def more_steps(document: Document) -> None:
    """Doubles the limit, and plays on from where the paths stood."""
    scene, playhead = document.scene, document.playhead
    step = playhead.step
    document.edit(replace(scene, steps=min(max(2 * scene.steps, 10), MAX_STEPS)))
    if document.is_computing:
        playhead.set_extent(playhead.last, False)
        playhead.seek(step)
        playhead.play()


def _button(symbol: str, name: str, action: Callable[[], None], *keys: str) -> Button:
    button = Button(symbol, name, action, tip=f"{name} ({native(*keys)})")
    button.setIconSize(button.iconSize() * 1.4)
    return button


class Transport(Panel):
    follows_playhead = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        playhead = document.playhead
        self.first = _button("skip-previous", "To the start", lambda: playhead.seek(0), "Home")
        self.back = _button("step-backward", "Step back", lambda: playhead.nudge(-1), "Left", "PgUp")
        self.play = _button("play", "Play or pause", playhead.toggle, "Space")
        self.forward = _button("step-forward", "Step forward", lambda: playhead.nudge(1), "Right", "PgDown")
        self.last = _button("skip-next", "To the end", lambda: playhead.seek(None), "End")
        self.scrubber = Slider("Playhead", self._scrub, "Drag to move through the steps")
        self.counter, self.verdict = label(), ElidedLabel()
        self.counter.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.speed = Combo("Speed", self._set_speed, "Steps a second (+ and −)")
        self.speed.setMinimumContentsLength(7)
        self.more = Button(
            "",
            "More steps",
            lambda: more_steps(document),
            "More steps",
            "Double the step limit and play on (M)",
        )
        self.progress = described(QProgressBar(), "Progress")
        self.progress.setMaximumWidth(160)
        self.progress.hide()
        buttons = row(self.first, self.back, self.play, self.forward, self.last, spacing=0)
        self.back.setAutoRepeat(True)
        self.forward.setAutoRepeat(True)
        items = buttons, (self.scrubber, 4), self.counter, self.speed, self.more, (self.verdict, 5), self.progress
        self.setLayout(row(*items, margin=3, spacing=8))
        document.progressed.connect(self._show_progress)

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
        self.play.set_symbol("pause" if playhead.is_playing else "play")
        with QSignalBlocker(self.scrubber):
            self.scrubber.setMaximum(max(1, playhead.last))
            self.scrubber.setSingleStep(1)
        self.scrubber.show_share(playhead.step / max(1, playhead.last))
        widest = f"step {max(playhead.last, 100):,} / {max(playhead.last, 100):,}"
        # A fixed width spares the window a new layout at every step.
        self.counter.setFixedSize(self.fontMetrics().horizontalAdvance(widest) + 8, self.fontMetrics().height())
        self.counter.setText(f"step {playhead.step:,} / {playhead.last:,}")
        self.speed.show_options(_SPEEDS, str(playhead.speed))
        run = result.focus if result else None
        self.verdict.setText(
            "" if run is None else run.verdict if playhead.step >= run.trace.steps else run.progress_at(playhead.step)
        )
