"""Makes docs/pictures. A picture that a page's own example writes is made by it, and the rest by using the window."""

import re
import subprocess
import sys
from contextlib import chdir, contextmanager
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec.structs import replace
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QPainter, QPen, QPolygon
from PySide6.QtTest import QTest
from pytestqt.qt_compat import qt_api
from pytestqt.qtbot import QtBot

import gdviz
from gdviz.figures.theme import LIGHT
from gdviz.gui.file_actions import settings
from gdviz.gui.gallery import Gallery
from gdviz.gui.window import Window
from gdviz.render.palette import Palette
from gdviz.render.qt import application
from gdviz.scene.notes import Note
from gdviz.scene.options import make_scene
from gdviz.scene.scene import with_display
from tests.handouts.conftest import start_browser
from tests.support import Driver
from tests.test_docs import PAGES, blocks, commands

PICTURES = Path(__file__).parent.parent / "docs" / "pictures"
Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton
BOT = QtBot(None)
_POINTER = [(0, 0), (0, 20), (5, 16), (8, 23), (12, 21), (9, 15), (15, 14)]


def in_256_colours(images):
    """A third of the size, with the runs' colours kept exact."""
    frames = [np.array(each.convert("RGB")) @ np.uint32([1 << 16, 1 << 8, 1]) for each in images]
    palette = Palette(np.stack(frames[:: 1 + len(frames) // 4]), [*LIGHT.runs[:6], LIGHT.ink], LIGHT.paper)
    for pixels in frames:
        small = Image.fromarray(palette.nearest(pixels))
        small.putpalette(palette.bytes)
        yield small


def keep(name, image):
    next(in_256_colours([image])).save(PICTURES / name, optimize=True)


def snap(name, widget):
    BOT.wait(500)
    keep(name, Image.fromqpixmap(widget.grab()))


@contextmanager
def opened(scene, size=(1200, 720)):
    window = Window(scene)
    window.resize(*size)
    window.show()
    window.activateWindow()
    window.document.playhead.seek(None)
    yield Driver(BOT, window).settle()
    window.files.may_discard = lambda: True
    window.close()
    settings().clear()


def from_examples(is_wanted):
    for page in PAGES:
        shown = set(filter(is_wanted, re.findall(r"pictures/([\w.-]+)\)", page.read_text(encoding="utf-8"))))
        for arguments in commands(page):
            if shown & set(arguments):
                subprocess.run([sys.executable, "-m", "gdviz", *arguments], check=True)
        for code in blocks(page, "python"):
            if any(f'"{name}"' in code for name in shown):
                subprocess.run([sys.executable, "-c", code], check=True)
        for made in filter(Path.exists, map(Path, shown)):
            if made.suffix == ".png":
                keep(made.name, Image.open(made))
            else:
                (PICTURES / made.name).write_bytes(made.read_bytes())


def window_in_motion():
    """Drags the start, plays the race, and steps through it. Each frame waits for the window, however slow that is."""
    frames, durations = [], []
    with opened(with_display(make_scene("two-wells", race=True, steps=80), digits=4), (1240, 780)) as app:
        window, playhead, pane = app.window, app.document.playhead, app.window.panes[0]
        canvas = pane.canvas.viewport()

        def shoot(milliseconds, widget, at):
            app.settle()
            with QPainter(picture := window.grab()) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.translate(widget.mapTo(window, at))
                painter.setPen(QPen(Qt.GlobalColor.white, 1.5))
                painter.setBrush(Qt.GlobalColor.black)
                painter.drawPolygon(QPolygon([QPoint(*corner) for corner in _POINTER]))
            frames.append(Image.fromqpixmap(picture))
            durations.append(milliseconds)

        app.click(window.sidebar.runs.cards[1].title)
        window.details.select("step")
        playhead.seek(40)
        home = app.document.scene.start
        stops = [app.place(pane, each) for each in (home, (-2.4, 2), (-0.8, 2.3), (-2, 2.1), home)]
        shoot(700, canvas, stops[0])
        QTest.mousePress(canvas, LEFT, pos=stops[0])
        for here, there in pairwise(stops):
            for move in range(1, 7):
                QTest.mouseMove(canvas, at := here + (there - here) * (move / 6))
                shoot(80, canvas, at)
        QTest.mouseRelease(canvas, LEFT, pos=at)
        BOT.wait(1000)
        play, forward = window.transport.play, window.transport.forward
        for step in range(37):
            playhead.seek(step)
            shoot(100 if step else 600, play, play.rect().center())
        for _ in range(4):
            app.click(forward)
            shoot(800, forward, forward.rect().center())
    first, *rest = in_256_colours(frames)
    first.save(PICTURES / "window.gif", save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def tutorial():
    """Does what docs/tutorial.md says."""
    with opened(make_scene("two-wells", race=True)) as app:
        window, sidebar = app.window, app.window.sidebar
        app.press(Key.Key_L, Qt.KeyboardModifier.ControlModifier).type(window.formula.editor, "x^2 + 5y^2")
        app.type(sidebar.start.field, "-4, 1.5")
        for card in sidebar.runs.cards[3], sidebar.runs.cards[2]:
            app.pick(card.menu, "Remove\tDel")
        app.click(sidebar.runs.cards[0].title)
        app.type(sidebar.runs.cards[0].main.rows["lr"].field, "0.18").press(Key.Key_End)
        snap("tutorial-race.png", window)
        app.press(Key.Key_2, Qt.KeyboardModifier.ControlModifier).press(Key.Key_Home).press(Key.Key_Right, times=2)
        snap("tutorial-step.png", window.details)
        app.press(Key.Key_5, Qt.KeyboardModifier.ControlModifier)
        window.details.panels["check"].editor.setPlainText(blocks(PICTURES.parent / "tutorial.md", "text")[0].strip())
        BOT.wait(1500)
        snap("tutorial-check.png", app.settle().window)
        window.details.panels["check"].editor.setPlainText("")
        BOT.wait(1500)
        app.document.playhead.seek(None)
        app.press(Key.Key_E, Qt.KeyboardModifier.ControlModifier)
        BOT.wait(3000)
        snap("tutorial-export.png", app.settle().window.export_dialog)
        window.export_dialog.close()


def network():
    with opened(make_scene("moons")) as app:
        app.document.playhead.seek(130)
        snap("network.png", app.settle().window)


def lessons():
    with opened(make_scene("bowl")) as app:
        app.window.header.lessons.click()
        BOT.wait(10_000)
        snap("lessons.png", gallery := app.window.findChild(Gallery))
        gallery.close()


def presenting():
    scene = make_scene("x^2 + 5y^2", start=(-4, 1.5), optimizers="momentum:lr=0.15,beta=0.5", steps=20)
    notes = (
        Note("arrow", (-1.5, -2), "it overshoots", (-2.7, -0.85)),
        Note("curve", (1.5, 1), "the floor", formula="y = 0"),
    )
    words = {"title": "A narrow valley", "caption": r"Why does the path cross the floor? Try a smaller $\eta$."}
    with opened(replace(with_display(scene, tab="step"), notes=notes, **words)) as app:
        app.window.toggle_presenting()
        app.window.setGeometry(0, 0, 1920, 1080)
        app.document.playhead.seek(3)
        BOT.wait(3000)
        keep("presenting.png", Image.fromqpixmap(app.settle().window.grab()).resize((1120, 630), Image.LANCZOS))


def handout():
    gdviz.export(gdviz.run("two-wells", optimizers=["momentum", "gd", "adam"]), "page.html", step=26)
    browser = start_browser()
    browser.open(Path("page.html").resolve(), 1280, 710)
    browser.driver.save_screenshot("page.png")
    browser.driver.quit()
    keep("handout.png", Image.open("page.png"))


SCENES = {"window.gif": window_in_motion, "tutorial": tutorial}
SCENES |= {f"{make.__name__}.png": make for make in (network, lessons, presenting, handout)}


def main(names):
    def is_wanted(name):
        return not names or name in names

    application()
    qt_api.set_qt_api("pyside6")
    with TemporaryDirectory() as scratch, chdir(scratch):
        from_examples(is_wanted)
        for name in filter(is_wanted, SCENES):
            SCENES[name]()


main(sys.argv[1:])
