"""The export dialog: a live preview, and an export that runs in a worker and can be cancelled."""

import os
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QDialog,
    QFrame,
    QLabel,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QTabWidget,
    QWidget,
)

from gdviz.errors import InputError
from gdviz.figures.marks import Page
from gdviz.figures.sheet import TYPE_SIZE
from gdviz.figures.view import Immediate
from gdviz.figures.views import views_for
from gdviz.gui.document import Document
from gdviz.gui.figure_form import FigureForm
from gdviz.gui.file_actions import ask_save_path
from gdviz.gui.form import Form
from gdviz.gui.widgets import Combo, Field, column, described, fitted, label, row, show_text
from gdviz.gui.worker import Job
from gdviz.notation import listed
from gdviz.optim.stopping import MAX_STEPS
from gdviz.options import MAX_FRAMES, ExportOptions
from gdviz.problems.settings import Setting, settings_of
from gdviz.render.exporting import check_target, exporting_slides, holds_slides, is_animation, is_sequence
from gdviz.render.frames import frame_paths
from gdviz.render.handouts.deck import slide_page, slide_picture
from gdviz.render.handouts.exercise import MAX_WORKED, Exercise
from gdviz.render.handouts.varying import numeric_sliders
from gdviz.render.handouts.worksheet import worksheet_paths
from gdviz.render.stills import Picture, as_image
from gdviz.scene.reports import REPORT_SUFFIXES
from gdviz.scene.results import Result
from gdviz.scene.scene import with_inputs
from gdviz.scene.solving import solving
from gdviz.scene.source import Progress

_FORMATS = {
    ".png": "PNG image", ".svg": "SVG (vector)", ".pdf": "PDF (vector)",
    ".gif": "GIF animation", ".mp4": "MP4 video", "-%04d.png": "Numbered frames",
    ".html": "Web page that plays", "-slides.pdf": "PDF with a page for each slide",
    "-worksheet.pdf": "Worksheet and key (PDF)", "-worksheet.tex": "Worksheet and key (LaTeX)",
    ".csv": "Iterates as CSV", ".json": "Iterates as JSON", ".tex": "Iterates as a LaTeX table",
}  # fmt: skip
_FIRST_STEP = Setting(
    "from_step", 0, "The step at which it begins", low=0, high=MAX_STEPS, whole=True, title="From step"
)
_LAST_STEP = Setting(
    "step", "end", "The step at which it ends", ("end",), low=0, high=MAX_STEPS, whole=True, title="To step"
)
_MOTION = (_FIRST_STEP, _LAST_STEP, *(each for each in settings_of(ExportOptions) if not each.is_minor))
_HANDOUTS = {
    ".html": "One file with every slide. It works offline, in any browser.",
    "-slides.pdf": "Each page has a slide's title, caption and plots.",
    "-worksheet.pdf": "For the chosen run of this slide. The key is a second file, whose name ends with -key.",
}
_HANDOUTS["-worksheet.tex"] = _HANDOUTS["-worksheet.pdf"]
_WORKSHEET = Setting("worksheet", 3, "How many steps to work out", low=1, high=MAX_WORKED, whole=True, title="Steps")
_VARY = Setting("vary", "automatic", "What the page's slider moves", ("automatic", "none"), False, title="Slider")
_PREVIEW, _AROUND_PREVIEW = QSize(680, 520), QSize(390, 32)
_SIDE_WIDTH = 340


class ExportDialog(QDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.document = document
        self.values: dict[str, Any] = {"format": ".png"} | {
            each.name: each.default for each in (*_MOTION, _WORKSHEET, _VARY)
        }
        self.fault = label(tone="error", wrap=True)
        self.figure = FigureForm(document, partial(show_text, self.fault), self)
        self.combos = self.figure.combos | {"format": Combo("Format", partial(self._change, "format"))}
        self.form, self.handout_form = Form(self._change), Form(self._change)
        self.handout_note = label(tone="muted", wrap=True)
        self.tabs = described(QTabWidget(documentMode=True), "Settings of the export")
        self.measures = label(tone="muted")
        self.preview = described(QLabel(alignment=Qt.AlignmentFlag.AlignCenter), "Preview")
        self.preview.setFixedSize(fitted(_PREVIEW + _AROUND_PREVIEW, self) - _AROUND_PREVIEW)
        self.progress = described(QProgressBar(), "Progress of the export")
        self.status = label(tone="muted", wrap=True)
        self.save = described(QPushButton("Export…", default=True), "Export", "Choose a file and write it")
        self.cancel = described(QPushButton("Close", autoDefault=False), "Close or cancel")
        self.save.clicked.connect(self._ask)
        self.cancel.clicked.connect(self.reject)
        self._lay_out()
        self._store = Immediate()
        self._previewing: Job | None = None
        self._exporting: Job | None = None
        self._export_error: Exception | None = None
        """Kept until the next change, so that a preview that ends later does not wipe it."""
        self.figure.changed.connect(self._retry)
        document.changed.connect(self._refresh)
        document.playhead.moved.connect(self._follow_playhead)

    def _lay_out(self) -> None:
        motion = QWidget()
        motion.setLayout(column(self.form, None, margin=(0, 10, 0, 0)))
        handout = QWidget()
        handout.setLayout(column(self.handout_note, self.handout_form, None, margin=(0, 10, 0, 0)))
        pages = {"Figure": self.figure.figure_page, "Axes and legend": self.figure.axes_page, "Animation": motion}
        for title, page in (pages | {"Handout": handout}).items():
            scroller = QScrollArea(widgetResizable=True)
            scroller.setFrameShape(QFrame.Shape.NoFrame)
            scroller.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            scroller.setWidget(page)
            self.tabs.addTab(scroller, title)
        (policy := self.tabs.sizePolicy()).setRetainSizeWhenHidden(True)
        self.tabs.setSizePolicy(policy)
        side = QWidget()
        side.setFixedWidth(_SIDE_WIDTH)
        kind, buttons = row(label("Format"), (self.combos["format"], 1), spacing=12), row(None, self.cancel, self.save)
        side.setLayout(column(kind, (self.tabs, 1), self.fault, self.status, self.progress, buttons, spacing=8))
        self.measures.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(row(column(self.preview, self.measures), side, margin=12, spacing=16))
        self.progress.hide()
        self.fault.hide()

    def open_on(self, view: str) -> None:
        """A figure that the scene keeps comes before `view`."""
        self.figure.view, self._export_error = view, None
        self.show()
        self.raise_()
        self._refresh()

    @property
    def is_busy(self) -> bool:
        return any(job and job.is_active for job in (self._previewing, self._exporting))

    @property
    def _is_animation(self) -> bool:
        return is_animation(Path(f"name{self.values['format']}"))

    def _options(self, is_animation: bool) -> ExportOptions:
        motion = {each.name: self.values[each.name] for each in _MOTION if is_animation}
        step = motion.pop("step", "end")
        return ExportOptions(**vars(self.figure.options), **motion, step=None if step == "end" else int(step))

    def _handout_options(self) -> ExportOptions:
        kind, vary = self.values["format"], self.values["vary"]
        if "worksheet" in kind:
            return ExportOptions(worksheet=int(self.values["worksheet"]))
        vary = vary if kind == ".html" and vary != _VARY.default else None
        return ExportOptions(theme=self.document.theme.name if kind == ".html" else None, vary=vary)

    def _refresh_handout(self, result: Result) -> None:
        kind = self.values["format"]
        names = dict.fromkeys(each.setting.name for each in numeric_sliders(result))
        settings = {".html": [replace(_VARY, words=(*_VARY.words, *names))], "-slides.pdf": []}
        if self.values["vary"] not in (*_VARY.words, *names):
            self.values["vary"] = _VARY.default
        self.handout_form.show_values(settings.get(kind, [_WORKSHEET]), self.values)
        self.handout_note.setText(_HANDOUTS.get(kind, ""))
        for index, is_shown in ((3, kind in _HANDOUTS), (0, kind not in _HANDOUTS), (1, kind not in _HANDOUTS)):
            self.tabs.setTabVisible(index, is_shown)

    def _change(self, name: str, value: object, gesture: Hashable = None) -> None:
        self.values[name] = value
        self._retry()

    def _retry(self) -> None:
        self._export_error = None
        self._refresh()

    def _follow_playhead(self) -> None:
        if not self.document.playhead.is_playing:
            self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible() or (result := self.document.result) is None:
            return
        self.combos["format"].show_options(_FORMATS, self.values["format"])
        self.figure.refresh(result, self._is_animation)
        views = {each.partition(":")[0] for each in self.figure.panels}
        has_surface = any(view.name == "surface" for view in views_for(result.problem))
        self.form.show_values(
            _MOTION, self.values | {"motion": "3D" if has_surface and views & {"surface", "overview"} else "2D"}
        )
        self.tabs.setTabVisible(2, self._is_animation)
        self._refresh_handout(result)
        is_data = self.values["format"] in REPORT_SUFFIXES
        self.tabs.setVisible(not is_data)
        if is_data:
            if self._previewing:
                self._previewing.cancel()
            self.preview.setText("This format holds the runs' numbers, and no picture.")
            self.measures.clear()
            self._show_fault(None)
        elif result.finished:
            try:
                self._preview(result)
            except InputError as error:
                self._show_fault(error)

    def _preview(self, result: Result) -> None:
        step, ratio, kind = self.document.playhead.step, self.devicePixelRatioF(), self.values["format"]
        draw: Callable[[Picture], Page]
        if "worksheet" in kind:
            exercise = Exercise.of(result, self._handout_options())
            picture, draw = exercise.picture, lambda _: exercise.plot(is_key=False)
        elif kind in _HANDOUTS:
            options = replace(self._handout_options(), step=step)
            picture, draw = slide_picture(options), lambda picture: slide_page(result, picture)
        else:
            picture = Picture.of(result, self._options(self._is_animation), self._is_animation)
            draw = partial(Picture.page, result=result, step=step, store=self._store)
        shrink = ratio * min(self.preview.width() / picture.size[0], self.preview.height() / picture.size[1])
        small = replace(
            picture, size=(max(1, round(shrink * picture.size[0])), max(1, round(shrink * picture.size[1])))
        )
        points = picture.font_size or TYPE_SIZE * picture.scale * 72 * picture.inches[0] / picture.size[0]
        (width, height), pixels = picture.inches, "{:,} × {:,} pixels".format(*picture.size)
        in_print = f"{width:.3g} × {height:.3g} in ({2.54 * width:.3g} × {2.54 * height:.3g} cm), text {points:.2g} pt"
        self.measures.setText("" if kind in _HANDOUTS else pixels if self._is_animation else f"{in_print}  ·  {pixels}")

        def show(images: list[QImage]) -> None:
            images[0].setDevicePixelRatio(ratio)
            self.preview.setPixmap(QPixmap.fromImage(images[0]))

        if self._previewing:
            self._previewing.cancel()
        job = Job(lambda _: [as_image(draw(small), small)], show, self._show_fault)
        self._previewing = self.document.export_worker.submit(job)

    def _show_fault(self, error: InputError | None) -> None:
        show_text(self.fault, str(error or self._export_error or ""))

    def _ask(self) -> None:
        if faulty := next((each for each in self.findChildren(Field) if each.is_faulty and each.isVisible()), None):
            # The file would not be what the dialog shows.
            faulty.setFocus()
            return
        ending, saved = self.values["format"], self.document.path
        suffix = Path(f"name{ending}").suffix
        suggested = (
            saved.parent if saved else Path.cwd()
        ) / f"{saved.stem if saved else self.figure.panels[0].partition(':')[0]}{ending}"
        if path := ask_save_path(self, "Export", suggested, f"{_FORMATS[ending]} (*{suffix})", suffix):
            path = path.with_name(path.stem + ending) if "%" in ending and not is_animation(path) else path
            if self._may_replace_frames(path) if is_sequence(path) else self._may_replace_key(path):
                self.export_to(path)

    def _may_replace_key(self, path: Path) -> bool:
        is_worksheet = "worksheet" in self.values["format"] and self.values["format"].endswith(path.suffix.lower())
        taken = [each.name for each in worksheet_paths(path)[1:] if os.path.lexists(each)] if is_worksheet else []
        question = f"The worksheet also writes {listed(taken)}. Replace what is there?" if taken else ""
        return not taken or QMessageBox.question(self, "Export", question) == QMessageBox.StandardButton.Yes

    def _may_replace_frames(self, pattern: Path) -> bool:
        """The file dialog asks only about the pattern's own name."""
        taken = next((path for path in frame_paths(pattern, range(MAX_FRAMES)) if os.path.lexists(path)), None)
        if taken is None:
            return True
        question = f"There are frames of this name already, from {taken.name} on. Replace them?"
        return QMessageBox.question(self, "Export", question) == QMessageBox.StandardButton.Yes

    def export_to(self, path: Path) -> None:
        is_handout, earlier = self.values["format"] in _HANDOUTS, self.document.result
        options = self._handout_options() if is_handout else self._options(is_animation(path))
        has_slides = is_handout and holds_slides(path, options)
        scenes = self.document.snapshots() if has_slides else (self.document.snapshot(),)
        if self.document.path:
            scenes = tuple(with_inputs(scene, self.document.path) for scene in scenes)

        def produce(progress: Progress) -> Iterator[float]:
            results = []
            for scene in scenes:
                check_target(scene, path, options)
                for result in solving(scene, progress, earlier):  # noqa: B007
                    yield 0.0
                results.append(result)
            yield from exporting_slides(results, path, options, as_slides=has_slides)

        def finish(error: InputError | None) -> None:
            self._show_running(False, "" if job.has_failed else f"Wrote {path}")
            self._export_error = error
            self._show_fault(error)

        self._show_running(True, f"Writing {path.name}…")
        job = Job(produce, lambda shares: self.progress.setValue(round(100 * shares[-1])), finish)
        self._exporting = self.document.export_worker.submit(job)

    def _show_running(self, running: bool, status: str) -> None:
        self.progress.setValue(0)
        self.progress.setVisible(running)
        self.save.setEnabled(not running)
        self.cancel.setText("Cancel" if running else "Close")
        self.status.setText(status)

    def reject(self) -> None:
        if self._exporting and self._exporting.is_active:
            self._exporting.cancel()
            self._show_running(False, "Cancelled. No file was written.")
        else:
            super().reject()
