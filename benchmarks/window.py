"""The real window, driven by mouse and key events. Times run from the event to the painted result."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import gdviz
from benchmarks.timing import Row
from gdviz.pauses import without_pauses
from gdviz.render.qt import application

AS_IN_THE_APP = ExitStack()
LEFT = Qt.MouseButton.LeftButton
ZIGZAGS = ["gd:lr=0.066", "momentum:lr=0.1,beta=0.95", "rmsprop:lr=0.3", "adam:lr=0.4,beta1=0.97", "lion:lr=0.25"]
RAVINE = "x^2/4 + 15(y - sin(x)/9)^2"
FRESH = [
    "(x-1)^4 + 3(y+x/2)^2",
    "sin(x y) + x^2/5 + y^2/3",
    "log(1+x^2+4y^2) - cos(2x)",
    "tanh(x-y)^2 + (x+y)^2/7",
    "|x-y| + x^2 y^2",
]
FIRST_PICTURE = """
import sys, time
from gdviz.cli import main
from gdviz.pauses import without_pauses
with without_pauses():
    from gdviz.gui import pane
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
def watch(compose):
    def watched(self, size):
        page = compose(self, size)
        if page and page.figures[0].ground and self.place == 1 and not seen:
            seen.append(QTimer.singleShot(0, lambda: print(time.time(), flush=True)))
            QTimer.singleShot(2000, finish)
        return page
    return watched
def finish():
    print(*(open("/proc/self/status").read().split(name)[1].split()[0] for name in ("VmHWM:", "RssAnon:")))
    QApplication.quit()
seen = []
pane.Pane._compose = watch(pane.Pane._compose)
main([])
"""


def open_window(scene, size=(1280, 720)):
    """A window as `gdviz` would open it, with the playhead at the end."""
    os.environ["GDVIZ_HOME"] = tempfile.mkdtemp()
    application()
    from gdviz.gui.window import Window

    AS_IN_THE_APP.enter_context(without_pauses())
    window = Window(scene)
    window.resize(*size)
    window.show()
    window.document.playhead.seek(None)
    wait_until(lambda: is_painted(window))
    rest(0.5)
    return window


def close_window(window):
    window.document.mark_saved(Path("unused"))
    window.close()


def rest(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def wait_until(condition):
    QApplication.processEvents()
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def is_painted(window):
    panes = [pane for pane in window.panes if pane.isVisible()]
    return not (window.document.is_computing or any(pane.canvas.is_stale or pane.store.is_busy for pane in panes))


def latency(window, actions, average=statistics.median):
    times = []
    for action in actions:
        began = time.perf_counter()
        action()
        wait_until(lambda: is_painted(window))
        times.append(time.perf_counter() - began)
    return average(times)


def _trimmed_mean(times):
    """Without the slowest tenth, in which a first drag compiles its runs."""
    return statistics.fmean(sorted(times)[: len(times) - len(times) // 10])


def dragged(window, widget, start, stride, moves=60):
    """The mean, since a plot that is not under the hand may sit out some frames."""
    QTest.mousePress(widget, LEFT, pos=start)
    places = [start + stride * (5 + move) for move in range(moves)]
    seconds = latency(window, [lambda place=place: QTest.mouseMove(widget, place) for place in places], _trimmed_mean)
    QTest.mouseRelease(widget, LEFT, pos=places[-1])
    return seconds


def playback_fps(window, speed=200, seconds=2.0):
    """Different steps painted a second by the first plot, while it plays. The playhead ticks 62 times a second."""
    playhead, canvas, painted = window.document.playhead, window.panes[0].canvas, {}
    compose = canvas._compose

    def counted(size):
        painted.setdefault(playhead.step, time.perf_counter())
        return compose(size)

    canvas._compose = counted
    playhead.speed = speed
    playhead.restart()
    rest(seconds)
    playhead.seek(None)
    canvas._compose = compose
    return (len(painted) - 1) / (max(painted.values()) - min(painted.values()))


def longest_stall(work):
    """The longest that the window went without answering a 1 ms timer."""
    ticks, timer = [time.perf_counter()], QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    work()
    timer.stop()
    return max(later - earlier for earlier, later in zip(ticks, [*ticks[1:], time.perf_counter()], strict=True))


def edit(window, scene):
    window.document.edit(scene)
    wait_until(lambda: is_painted(window))
    rest(0.3)


def _dragging_within(name, constraints):
    from gdviz.scene.options import make_scene

    scene = make_scene(f"{RAVINE}{constraints}", start=(-4, 1.2), range="-5:5,-2:2", optimizers=ZIGZAGS, tol=0)
    pane = (window := open_window(scene, (1280, 720))).panes[0]
    start = QPoint(*pane.page.figures[0].to_page(window.document.result.runs[0].points[0]).round().astype(int).tolist())
    seconds = dragged(window, pane.canvas.viewport(), start, QPoint(1, 0))
    yield Row(f"Drag the start, 5 projected runs × 500 steps on {name}", seconds, target="16 ms")
    close_window(window)


def _dragging(size):
    from gdviz.scene.options import make_scene

    window = open_window(make_scene(RAVINE, start=(-4, 1.2), range="-5:5,-2:2", optimizers=ZIGZAGS, tol=0), size)
    pane, where = window.panes[0], f"at {size[0]}×{size[1]}"
    start = QPoint(*pane.page.figures[0].to_page(window.document.result.runs[0].points[0]).round().astype(int).tolist())
    yield Row(
        f"Drag the start, 5 zigzags × 500 steps, {where}",
        dragged(window, pane.canvas.viewport(), start, QPoint(1, 0)),
        target="16 ms",
    )
    slider = window.sidebar.run.main.rows["lr"].slider
    yield Row(f"Drag a rate, {where}", dragged(window, slider, QPoint(10, 8), QPoint(1, 0)), target="16 ms")
    yield Row(f"Playback with 3D, {where}", playback_fps(window), "fps", target="60")
    yield Row(
        f"Orbit the surface, {where}",
        dragged(window, window.panes[1].canvas.viewport(), QPoint(100, 100), QPoint(2, 0), 30),
        target="33 ms",
    )
    yield Row(
        f"Pan the contours, {where}",
        dragged(window, pane.canvas.viewport(), QPoint(300, 130), QPoint(1, 0), 30),
        target="16 ms",
    )
    close_window(window)


def _features():
    from gdviz.scene.options import make_scene
    from gdviz.scene.scene import with_display

    window = open_window(make_scene("hills"))
    document = window.document
    typing = [lambda text=text: window.formula.editor.setPlainText(text) or rest(0) for text in FRESH]
    yield Row("A new formula, painted", latency(window, typing), target="150 ms")
    everything = {"overlays": ("arrows", "lens", "field", "critical", "hessian"), "tab": "step", "focus": 3}
    edit(window, with_display(make_scene("hills", tol=0), panes=("landscape", "surface", "directions"), **everything))
    yield Row("Playback with every overlay, the lens and the inspector", playback_fps(window, 60), "fps", target="30")
    hundred = "+".join(f"100(x{i + 1}-x{i}^2)^2+(1-x{i})^2" for i in range(1, 100))
    edit(window, make_scene("bowl"))
    yield Row(
        "Open a 100-variable Rosenbrock",
        latency(window, [lambda: window.formula.editor.setPlainText(hundred)]),
        target="2 s",
    )
    noisy = make_scene(
        RAVINE,
        start=(-4, 1.2),
        optimizers=[f"gd:lr=0.0{n + 1},noise=3" for n in range(6)] + ["adam:lr=0.1,noise=3"] * 2,
        steps=100_000,
    )
    yield Row(
        "Longest stall while 8 × 100,000 noisy steps arrive",
        longest_stall(lambda: edit(window, noisy)),
        target="100 ms",
    )
    seconds = latency(
        window, [lambda step=step: document.playhead.seek(step) for step in range(99_000, 20_000, -1_999)]
    )
    yield Row("Scrub 8 noisy paths of 100,000 steps", 1 / seconds, "fps", target="30")
    close_window(window)


def _launch(**environment):
    """Seconds to the first picture, then the peak and the private memory in MB."""
    environment |= {"GDVIZ_HOME": tempfile.mkdtemp()}
    began = time.time()
    output = subprocess.run(
        [sys.executable, "-c", FIRST_PICTURE], env=os.environ | environment, capture_output=True, check=True
    )
    painted, *kilobytes = map(float, output.stdout.split())
    return painted - began, *(each / 1024 for each in kilobytes)


def _launching():
    # As pip does when it installs.
    compileall.compile_dir(Path(gdviz.__file__).parent, quiet=1)
    seconds, peak, private = map(statistics.median, zip(*(_launch() for _ in range(3)), strict=True))
    yield Row("Launch to the first contours and surface", seconds, target="0.6 s")
    yield Row("Peak memory after launch, with software OpenGL", peak, "MB", target="300 MB")
    yield Row("… not counting shared libraries", private, "MB")
    yield Row("… with `GDVIZ_NO_OPENGL=1`", _launch(GDVIZ_NO_OPENGL="1")[1], "MB", target="300 MB")


def measure():
    yield from _launching()
    yield from _dragging((1280, 720))
    yield from _dragging((1920, 1080))
    yield from _dragging_within("a box", " s.t. -4.5 <= x <= -1, |y| <= 1.5")
    yield from _dragging_within("a ball", " s.t. (x + 3)^2 + y^2 <= 4")
    yield from _features()
