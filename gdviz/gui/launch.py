"""Opens the window and runs it until it is closed."""

import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType

from gdviz.render.qt import windowed_application
from gdviz.scene.library import FIRST_PRESET, presets
from gdviz.scene.scene import Scene

SWITCH_SECONDS = 0.0005
"""Python's usual 5 ms is how long the window would wait for a worker, at each of a frame's many turns."""


def launch(scene: Scene | None, path: Path | None = None) -> None:
    app = windowed_application()
    from gdviz.gui.dialogs import report_error
    from gdviz.gui.window import Window

    window = Window(scene or presets()[FIRST_PRESET].scene(), path)
    reported: set[str] = set()

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        # An error in painting would come back with every frame.
        if (place := "".join(traceback.format_tb(trace)[-1:])) not in reported:
            reported.add(place)
            traceback.print_exception(error)
            report_error(window, error)

    hook, sys.excepthook = sys.excepthook, report
    interval, interrupt = sys.getswitchinterval(), signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        window.show()
        app.exec()
    finally:
        window.document.close()
        sys.excepthook = hook
        sys.setswitchinterval(interval)
        signal.signal(signal.SIGINT, interrupt)
