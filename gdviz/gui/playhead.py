"""The one playhead that every view follows. Moving it computes nothing."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

AUTOMATIC = 0
SPEEDS = (1, 2, 5, 10, 30, 60, 200, 1000, 10_000)
_TICK_MILLISECONDS = 16
_LONGEST_CLICK_SECONDS = 3


class Playhead(QObject):
    moved = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.speed = AUTOMATIC
        self.last = 0
        self.place: int | None = None
        """`None` rests at the end, wherever that moves to."""
        self.goal: int | None = None
        """The step at which playing stops, if a clicker has set one."""
        self._is_complete, self._goal_pace = False, 0.0
        self._owed, self._ticked = 0.0, 0.0
        self._timer = QTimer(self, interval=_TICK_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def step(self) -> int:
        return self.last if self.place is None else min(self.place, self.last)

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    @property
    def pace(self) -> float:
        """Steps a second. Left to itself, a short run plays slowly and a long one takes 20 seconds."""
        return self.speed or max(min(max(self.last / 6, 3), 30), self.last / 20)

    def set_extent(self, last: int, is_complete: bool) -> None:
        self.last, self._is_complete = last, is_complete

    def seek(self, step: int | None) -> None:
        self._timer.stop()
        self.goal = None
        self.place = None if step is None or (step >= self.last > 0 and self._is_complete) else max(0, step)
        self.moved.emit()

    def nudge(self, steps: int) -> None:
        self.seek(self.step + steps)

    def play(self) -> None:
        self.place = 0 if self.step >= self.last and self._is_complete else self.step
        self._owed, self._ticked = 0.0, time.perf_counter()
        self._timer.start()
        self.moved.emit()

    def play_to(self, step: int) -> None:
        if (distance := step - self.step) <= 1:
            self.seek(step)
            return
        self.goal, self._goal_pace = step, self.speed or max(self.pace, 6, distance / _LONGEST_CLICK_SECONDS)
        self.play()

    def restart(self, at_once: bool = False) -> None:
        """`at_once` takes the first step with the next frame, however slow the pace."""
        self.place, self.goal = 0, None
        self.play()
        self._owed = float(at_once)

    def toggle(self) -> None:
        if self.is_playing:
            self.seek(self.step)
        else:
            self.play()

    def _tick(self) -> None:
        now = time.perf_counter()
        # After a hitch the paths go on from where they were, and do not leap.
        pace = self.pace if self.goal is None else self._goal_pace
        steps, self._owed = divmod(self._owed + min(now - self._ticked, 0.1) * pace, 1)
        self._ticked = now
        if self.goal is not None and self.step + steps >= self.goal:
            self.seek(self.goal)
        elif self.step + steps >= self.last and self._is_complete:
            self.seek(None)
        elif steps:
            self.place = min(self.step + int(steps), self.last)
            self.moved.emit()
