"""The window beside IPython, whose prompt stays free."""

import sys
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

_OPEN: list[QWidget] = []


def running_shell() -> Any:
    """IPython's, if there is one that can turn Qt's event loop while it waits for input."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    is_able = hasattr(shell, "kernel") or getattr(shell, "simple_prompt", True) is False
    # A shell turns one toolkit's loop at a time.
    return shell if is_able and (shell.active_eventloop or "qt").startswith("qt") else None  # type: ignore[union-attr]


def leave_open(window: QWidget, shell: Any) -> None:
    """The window lasts until it is closed."""
    _OPEN[:] = [*(each for each in _OPEN if each.isVisible()), window]
    # Closing the last window must not end the loop that the shell is turning.
    window.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
    window.show()
    if not shell.active_eventloop:
        shell.enable_gui("qt")
