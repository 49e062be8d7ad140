"""Changing slide while presenting, from the key to the painted plots."""

import statistics
import tempfile
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import gdviz
from benchmarks.timing import Row, median_seconds
from benchmarks.window import close_window, is_painted, latency, open_window, rest, wait_until
from gdviz.scene.deck import Deck
from gdviz.scene.notes import Note
from gdviz.scene.options import make_scene
from gdviz.scene.scene import with_display

SOURCES = ("bowl", "two-wells", "rosenbrock", "himmelblau", "x^4 - 3x^2 + x", "noisy-line", "ravine")


def lecture():
    notes = (Note("point", (0, 0), "the origin, $x^*$"), Note("curve", formula="x^2", text="$y = x^2$"))
    for number, source in enumerate(SOURCES):
        scene = with_display(make_scene(source, race=True), tab="step" if number % 3 == 2 else "compare")
        yield replace(scene, title=f"Slide {number + 1}", caption=rf"Is $\eta < 2/{number + 1}$ enough?", notes=notes)


def _turn(window, key):
    """After the lecturer has said a few words."""
    rest(0.6)
    while window.lookahead.is_busy or not is_painted(window):
        rest(0.05)
    press = partial(QTest.keyClick, window.windowHandle(), key, Qt.KeyboardModifier.ControlModifier)
    before = window.document.index
    seconds = latency(window, [press])
    assert window.document.index != before
    return seconds


def measure():
    window = open_window(Deck(tuple(lecture())), (1920, 1080))
    window.toggle_presenting()
    window.activateWindow()
    window.setGeometry(0, 0, 1920, 1080)
    wait_until(lambda: is_painted(window))
    for task, key in (("the next slide", Qt.Key.Key_PageDown), ("the previous slide", Qt.Key.Key_PageUp)):
        times = [_turn(window, key) for _ in SOURCES[1:]]
        yield Row(f"Presenting at 1920×1080: {task}", statistics.median(times), target="100 ms")
        yield Row("… the slowest of six", max(times), target="100 ms")
    close_window(window)
    results = [gdviz.run(scene) for scene in lecture()]
    with tempfile.TemporaryDirectory() as folder:
        seconds = median_seconds(lambda: gdviz.export(results, f"{folder}/talk.html"), 1, warm=False)
    yield Row("A lecture as a web page, for each slide", seconds / len(results))
