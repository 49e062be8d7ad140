"""The window beside IPython, whose prompt stays free."""

import atexit
import gc
from functools import cache
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, QTimer

from gdviz.displayed import ipython_shell

if TYPE_CHECKING:
    from gdviz.gui.window import Window

_OPEN: list["Window"] = []


def running_shell() -> Any:
    """IPython's, if there is one that can turn Qt's event loop while it waits for input."""
    shell = ipython_shell()
    is_able = hasattr(shell, "kernel") or getattr(shell, "simple_prompt", True) is False
    # A shell turns one toolkit's loop at a time.
    return shell if is_able and (shell.active_eventloop or "qt").startswith("qt") else None


def _stop_workers() -> None:
    for window in _OPEN:
        window.document.close()


@cache
def _heartbeat(kernel: Any) -> QTimer:
    """ipykernel can enter Qt's loop with a cell half begun, and then waits for ever. This hands the turn back to it."""

    def hand_back() -> None:
        if loop := getattr(getattr(kernel, "app", None), "qt_event_loop", None):
            loop.quit()

    timer = QTimer(interval=100)
    timer.timeout.connect(hand_back)
    return timer


def _collect_as_usual(_: object) -> None:
    """The window collects garbage itself, but rests while a cell runs."""
    gc.enable()


def leave_open(window: "Window", shell: Any) -> None:
    """The window lasts until it is closed."""
    _OPEN[:] = [*(each for each in _OPEN if each.isVisible()), window]
    # Closing the last window must not end the loop that the shell is turning.
    window.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
    window.show()
    # Qt aborts the process if a worker is still running at its end. This goes before PySide's own farewell.
    atexit.unregister(_stop_workers)
    atexit.register(_stop_workers)
    shell.events.register("pre_run_cell", _collect_as_usual)
    if not shell.active_eventloop:
        shell.enable_gui("qt")
    if hasattr(shell, "kernel"):
        _heartbeat(shell.kernel).start()
