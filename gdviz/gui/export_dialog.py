"""The export dialog: a live preview, and an export that runs in a worker and can be cancelled."""

import os
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QDialog, QFormLayout, QLabel, QMessageBox, QProgressBar, QPushButton, QWidget

from gdviz.errors import InputError
from gdviz.figures.view import Immediate
from gdviz.figures.views import views_for
from gdviz.gui.document import Document
from gdviz.gui.file_actions import ask_save_path
from gdviz.gui.form import Form
from gdviz.gui.widgets import Button, Combo, Field, column, described, fitted, label, row, show_text
from gdviz.gui.worker import Job
from gdviz.options import MAX_FRAMES, MAX_SIDE, ExportOptions
from gdviz.problems.formula import Symbolic
from gdviz.problems.settings import Setting, settings_of
from gdviz.render.exporting import check_target, exporting, is_animation, is_sequence
from gdviz.render.frames import frame_paths
from gdviz.render.stills import Picture, as_image
from gdviz.scene.reports import REPORT_SUFFIXES
from gdviz.scene.results import Result
from gdviz.scene.scene import with_inputs
from gdviz.scene.solving import solving
from gdviz.scene.source import Progress

_FORMATS = {
    ".png": "PNG image", ".svg": "SVG (vector)", ".pdf": "PDF (vector)",
    ".gif": "GIF animation", ".mp4": "MP4 video", "-%04d.png": "Numbered frames",
    ".csv": "Iterates as CSV", ".json": "Iterates as JSON", ".tex": "Iterates as a LaTeX table",
}  # fmt: skip
# A paper's sizes are its usual widths at 300 pixels to the inch, with text that prints at about 8 points.
_SIZES = {
    "Standard, 4:3": (1600, 1200, 1.0),
    "Slide, 16:9": (1920, 1080, 1.1),
    "Paper column, 3.4 in": (1020, 840, 1.7),
    "Paper page, 7 in": (2100, 1200, 1.1),
    "Web, 960 × 720": (960, 720, 1.0),
}
_FOR_ANIMATION = "Web, 960 × 720"
_CUSTOM = "Custom"
_GROUNDS = {"light": "Light", "dark": "Dark", "transparent": "Transparent", "print": "Print, without colour"}
_SIDES = [
    Setting(name, side, "In pixels", low=16, high=MAX_SIDE, whole=True, title=name.capitalize())
    for name, side in zip(("width", "height"), Picture.size, strict=True)
]
_SIZE_NAMES = ("width", "height", "text_scale")
_PREVIEW, _AROUND_PREVIEW = QSize(600, 440), QSize(316, 24)


class ExportDialog(QDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.document = document
        self.settings = (*_SIDES, *settings_of(ExportOptions))
        self.values: dict[str, Any] = {each.name: each.default for each in self.settings}
        self.values |= {"view": "landscape", "format": ".png", "theme": "light", "title": ""}
        titles = {"view": "View", "format": "Format", "theme": "Ground"}
        self.combos = {name: Combo(title, partial(self._change, name)) for name, title in titles.items()}
        self.sizes = Combo("Size", self._choose_size)
        self.fault = label(tone="error", wrap=True)
        tip = "Plain text, or a formula between $ signs"
        self.title = Field("Title", partial(self._change, "title"), lambda _: None, tip)
        self.use_formula = Button("function-variant", "Use the formula as the title", self._title_from_formula)
        self.form = Form(self._change)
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
        document.changed.connect(self._refresh)
        document.playhead.moved.connect(self._follow_playhead)

    def _lay_out(self) -> None:
        fields = QFormLayout()
        for combo in (*self.combos.values(), self.sizes):
            fields.addRow(combo.accessibleName(), combo)
        fields.addRow("Title", row(self.title, self.use_formula))
        side = QWidget()
        side.setFixedWidth(280)
        buttons = row(None, self.cancel, self.save)
        side.setLayout(column(fields, self.form, self.fault, None, self.status, self.progress, buttons, spacing=8))
        self.setLayout(row(self.preview, side, margin=12, spacing=12))
        self.progress.hide()

    def open_on(self, view: str) -> None:
        self.values |= {"view": view, "title": self.values["title"] or self.document.scene.title}
        self._export_error = None
        self.show()
        self.raise_()
        self._refresh()

    @property
    def is_busy(self) -> bool:
        return any(job and job.is_active for job in (self._previewing, self._exporting))

    def _options(self) -> ExportOptions:
        given = {name: value for name, value in self.values.items() if hasattr(ExportOptions, name)}
        return ExportOptions(size=(self.values["width"], self.values["height"]), **given)

    def _change(self, name: str, value: object, gesture: Hashable = None) -> None:
        self.values[name], self._export_error = value, None
        if name == "format" and is_animation(Path(f"name{value}")) and self.sizes.currentIndex() == 0:
            self._choose_size(_FOR_ANIMATION)
        self._refresh()

    def _choose_size(self, name: str) -> None:
        self.values |= dict(zip(_SIZE_NAMES, _SIZES.get(name, ()), strict=False))
        self._refresh()

    def _title_from_formula(self) -> None:
        if self.document.result and isinstance(problem := self.document.result.problem, Symbolic):
            header = f"f({', '.join(problem.variables)}) = " if "=" not in problem.title else ""
            self._change("title", f"${header}{problem.title.strip('$ ')}$")

    def _follow_playhead(self) -> None:
        if not self.document.playhead.is_playing:
            self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible() or (result := self.document.result) is None:
            return
        views = {view.name: view.title for view in views_for(result.problem)}
        self.values["view"] = self.values["view"] if self.values["view"] in views else "overview"
        for name, options in (("view", views), ("format", _FORMATS), ("theme", _GROUNDS)):
            self.combos[name].show_options(options, self.values[name])
        size = tuple(self.values[name] for name in _SIZE_NAMES)
        self.sizes.show_options(
            {name: name for name in (*_SIZES, _CUSTOM)},
            next((name for name, each in _SIZES.items() if each == size), _CUSTOM),
        )
        self.title.show_value(self.values["title"])
        motion = "3D" if "surface" in views and self.values["view"] in ("surface", "overview") else "2D"
        moves = is_animation(Path(f"name{self.values['format']}"))
        self.form.show_values(self.settings, self.values | {"motion": motion if moves else ""})
        for widget in (self.form, self.sizes, self.title, self.preview, self.combos["view"], self.combos["theme"]):
            widget.setEnabled(self.values["format"] not in REPORT_SUFFIXES)
        if result.finished:
            self._preview(result)

    def _preview(self, result: Result) -> None:
        picture = Picture.of(result, self._options())
        step, ratio = self.document.playhead.step, self.devicePixelRatioF()
        shrink = ratio * min(self.preview.width() / picture.size[0], self.preview.height() / picture.size[1])
        small = replace(
            picture, size=(max(1, round(shrink * picture.size[0])), max(1, round(shrink * picture.size[1])))
        )

        def show(images: list[QImage]) -> None:
            images[0].setDevicePixelRatio(ratio)
            self.preview.setPixmap(QPixmap.fromImage(images[0]))

        if self._previewing:
            self._previewing.cancel()
        job = Job(lambda _: [as_image(small.page(result, step, self._store), small)], show, self._show_fault)
        self._previewing = self.document.export_worker.submit(job)

    def _show_fault(self, error: InputError | None) -> None:
        show_text(self.fault, str(error or self._export_error or ""))

    def _ask(self) -> None:
        ending, saved = self.values["format"], self.document.path
        suffix = Path(f"name{ending}").suffix
        suggested = (saved.parent if saved else Path.cwd()) / f"{saved.stem if saved else self.values['view']}{ending}"
        if path := ask_save_path(self, "Export", suggested, f"{_FORMATS[ending]} (*{suffix})", suffix):
            path = path.with_name(path.stem + ending) if ending != suffix and not is_animation(path) else path
            if not is_sequence(path) or self._may_replace_frames(path):
                self.export_to(path)

    def _may_replace_frames(self, pattern: Path) -> bool:
        """The file dialog asks only about the pattern's own name."""
        taken = next((path for path in frame_paths(pattern, range(MAX_FRAMES)) if os.path.lexists(path)), None)
        if taken is None:
            return True
        question = f"There are frames of this name already, from {taken.name} on. Replace them?"
        return QMessageBox.question(self, "Export", question) == QMessageBox.StandardButton.Yes

    def export_to(self, path: Path) -> None:
        options, earlier, scene = self._options(), self.document.result, self.document.snapshot()
        if self.document.path:
            scene = with_inputs(scene, self.document.path)

        def produce(progress: Progress) -> Iterator[float]:
            check_target(scene, path, options)
            for result in solving(scene, progress, earlier):  # noqa: B007
                yield 0.0
            yield from exporting(result, path, options)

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
