"""Opens the window and runs it until it is closed."""

import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType

from gdviz.desktop import this_system
from gdviz.gui.embedding import leave_open, running_shell
from gdviz.gui.surviving import surviving_errors, without_pretext
from gdviz.pauses import without_pauses
from gdviz.render.qt import Application, windowed_application
from gdviz.scene.deck import Deck
from gdviz.scene.library import FIRST_PRESET, presets
from gdviz.scene.scene import Scene


def launch(scene: Scene | Deck | None, path: Path | None = None) -> None:
    app = windowed_application()
    this_system().identify()
    from gdviz.gui.dialogs import report_error
    from gdviz.gui.window import Window

    window = Window(scene or presets()[FIRST_PRESET].scene(), path)
    if isinstance(app, Application):
        app.file_opened.connect(window.open_later)
    if shell := running_shell():
        leave_open(window, shell)
        return
    reported: set[str] = set()

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        # An error in painting would come back with every frame.
        if (place := "".join(traceback.format_tb(trace)[-1:])) not in reported:
            reported.add(place)
            traceback.print_exception(without_pretext(error))
            report_error(window, error)

    hook, sys.excepthook = sys.excepthook, report
    interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        with without_pauses():
            window.show()
            if scene is None:
                window.hint_once()
            surviving_errors(app.exec)
    finally:
        window.document.close()
        window.collector.finish()
        sys.excepthook = hook
        signal.signal(signal.SIGINT, interrupt)
