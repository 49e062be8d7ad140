"""Garbage collection on the window's thread alone.

Python would collect on whichever thread allocates, and a worker that destroys a Qt object can deadlock or crash.
"""

import gc

from PySide6.QtCore import QObject, QTimer

from gdviz.pauses import COLLECTION_THRESHOLDS

_MILLISECONDS = 100


class Collector(QTimer):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=_MILLISECONDS)
        self._collections = 0
        self.timeout.connect(self._collect)
        gc.disable()
        self.start()

    def _collect(self) -> None:
        # A notebook's cell, or the closing of another window, may have turned it on again.
        gc.disable()
        objects, young, old = COLLECTION_THRESHOLDS
        if gc.get_count()[0] > objects:
            self._collections += 1
            gc.collect(0 if self._collections % young else 1 if self._collections % (young * old) else 2)

    def finish(self) -> None:
        self.stop()
        gc.enable()
