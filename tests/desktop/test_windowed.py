"""A start from a launcher: no standard streams, and on a Mac a file that comes as an event."""

import json
import subprocess
import sys

import pytest

import gdviz

PROBE = """
import json, sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QMainWindow, QMessageBox
from gdviz.cli.windowed import main
from gdviz.render.qt import application

app, out, sys.stdout, sys.stderr = application(), sys.stdout, None, None
for name in json.loads(Path("handed.json").read_text()):
    app.postEvent(app, QFileOpenEvent(name))

def look():
    for widget in app.topLevelWidgets():
        if isinstance(widget, QMessageBox) and widget.isVisible():
            print(ascii(widget.text() + widget.detailedText()), file=out)
            widget.close()
        elif isinstance(widget, QMainWindow) and widget.isVisible() and not widget.document.is_computing:
            print(ascii(widget.document.path and widget.document.path.name), widget.document.scene.steps, file=out)
            widget.close()

timer = QTimer(interval=300, timeout=look)
timer.start()
{before}
main()
"""


@pytest.fixture
def start(qapp, tmp_path):
    def run(*arguments, handed=(), before=""):
        (tmp_path / "handed.json").write_text(json.dumps([str(tmp_path / name) for name in handed]))
        command = [sys.executable, "-c", PROBE.format(before=before), *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=100)
        return done.returncode, done.stdout.strip()

    for name, steps in (("η a.gdviz", 7), ("b.gdviz", 9)):
        gdviz.save(gdviz.run("x^2", steps=steps), tmp_path / name)
    return run


def test_a_file_from_finder_opens(start):
    assert start(handed=["η a.gdviz"]) == (0, r"'\u03b7 a.gdviz' 7")


def test_an_argument_that_macos_hands_over_again_keeps_its_options(start):
    assert start("b.gdviz", "--steps", "3", handed=["b.gdviz"]) == (0, "None 3")


def test_a_damaged_scene_is_told_in_a_box(start, tmp_path):
    (tmp_path / "bad.gdviz").write_text("{")
    status, shown = start("bad.gdviz")
    assert (status, "bad.gdviz" in shown) == (2, True)


def test_a_broken_installation_is_told_in_a_box(start):
    status, shown = start(before="sys.modules['msgspec'] = None")
    assert (status, "could not start" in shown, "msgspec" in shown, "Traceback" in shown) == (1, True, True, True)


@pytest.mark.parametrize(("arguments", "hints"), [((), 1), (("b.gdviz",), 0)])
def test_only_a_plain_start_offers_the_first_hints(start, arguments, hints):
    spy = "from gdviz.gui.window import Window; Window.hint_once = lambda _: print('hints', file=out)"
    assert start(*arguments, before=spy)[1].count("hints") == hints
