"""gdviz in the system's launcher and as the opener of its scenes, for the current user.

Each system's module has `add(command)` and `remove()`, and both may be repeated.
"""

import sys
from pathlib import Path
from typing import Protocol

from gdviz.errors import InputError


class System(Protocol):
    def add(self, command: list[str]) -> Path: ...

    def remove(self) -> None: ...

    def identify(self) -> None:
        """Before the first window, so that the taskbar takes it for gdviz's and not for Python's."""


def this_system() -> System:
    if sys.platform == "win32":
        from gdviz.desktop import windows as system
    elif sys.platform == "darwin":
        from gdviz.desktop import macos as system
    else:
        from gdviz.desktop import linux as system
    return system


def window_command() -> list[str]:
    """`gdviz-window`, through this Python, since pip may have put that script anywhere."""
    python = Path(sys.executable)
    if sys.platform == "win32" and (without_console := python.with_name("pythonw.exe")).exists():
        python = without_console
    # -P: a scene's folder becomes the current one, and its Python files must not be imported.
    return [str(python), "-P", "-m", "gdviz.cli.windowed"]


def add_launcher() -> Path:
    command = window_command()
    if not command[0].isprintable():
        raise InputError(f"A launcher cannot name {command[0]!r}. Install gdviz in a folder with a plainer name.")
    return this_system().add(command)
