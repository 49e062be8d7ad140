"""`gdviz-window`: the command line for a launcher, where nobody sees what is printed."""

import ctypes
import os
import sys
import traceback
from pathlib import Path


def main() -> None:
    for name in ("stdout", "stderr"):
        # pythonw has neither.
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    try:
        from gdviz import cli

        cli.main(complain=alert)
    except Exception as error:
        alert(f"It could not start. {traceback.format_exception_only(error)[-1].strip()}", traceback.format_exc())
        sys.exit(1)


def alert(message: str, details: str = "") -> None:
    print(f"{details}gdviz: {message}", file=sys.stderr)
    try:
        from gdviz.gui.alert import show_alert

        show_alert(message, details)
    except ImportError:
        _alert_without_qt(message)


def _alert_without_qt(message: str) -> None:
    import shutil
    import subprocess

    if sys.platform == "win32":
        error_icon = 0x10
        ctypes.windll.user32.MessageBoxW(None, message, "gdviz", error_icon)
    elif sys.platform == "darwin":
        script = 'on run words_\ndisplay alert "gdviz" message (item 1 of words_)\nend run'
        subprocess.run(["osascript", "-e", script, "--", message], check=False)
    elif shutil.which("notify-send"):
        subprocess.run(["notify-send", "--", "gdviz", message], check=False)


if __name__ == "__main__":
    main()
