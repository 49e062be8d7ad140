"""The gallery of lessons."""

from collections.abc import Iterator

from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QIcon, QImage, QPixmap
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem, QWidget

from gdviz.figures.theme import Theme
from gdviz.gui.document import Document
from gdviz.gui.widgets import Dialog, column, described, label, push_button, row
from gdviz.gui.worker import Job
from gdviz.render.stills import thumbnail
from gdviz.scene.library import lesson, lesson_files
from gdviz.scene.scene import Scene
from gdviz.scene.solving import solving

_THUMBNAIL = QSize(200, 132)
_CELL = _THUMBNAIL + QSize(18, 46)


def _thumbnails(scenes: list[Scene], theme: Theme, size: QSize) -> Iterator[tuple[int, QImage] | None]:
    for index, scene in enumerate(scenes):
        for result in solving(scene):  # noqa: B007
            yield None
        yield index, thumbnail(result, (size.width(), size.height()), theme)


class Gallery(Dialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent, "Lessons", 4 * _CELL.width() + 50, 640)
        self.document, self.scenes = document, [lesson(name) for name in lesson_files()]
        self.list = described(
            QListWidget(),
            "Lessons",
            "Double-click a lesson to open it",
        )
        self.list.setViewMode(QListView.ViewMode.IconMode)
        self.list.setIconSize(_THUMBNAIL)
        self.list.setWordWrap(True)
        self.list.setGridSize(_CELL)
        self.list.setResizeMode(QListView.ResizeMode.Adjust)
        self.list.setMovement(QListView.Movement.Static)
        self.list.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        blank = QPixmap(_THUMBNAIL)
        blank.fill(QColor(document.theme.rule))
        for scene in self.scenes:
            self.list.addItem(QListWidgetItem(QIcon(blank), scene.title))
        self.caption = label(wrap=True)
        self.caption.setFixedHeight(4 * self.fontMetrics().height())
        self.open_button = push_button("Open", "Open the lesson", self._open)
        self.open_button.setDefault(True)
        self.list.itemDoubleClicked.connect(self._open)
        self.list.currentRowChanged.connect(lambda index: self.caption.setText(self.scenes[index].caption))
        self.list.setCurrentRow(0)
        self.setLayout(column(self.list, row((self.caption, 1), self.open_button, spacing=16), margin=10, spacing=8))
        scenes, theme, size = self.scenes, document.theme, _THUMBNAIL * self.devicePixelRatioF()
        self.job = document.export_worker.submit(
            Job(lambda _: _thumbnails(scenes, theme, size), self._show, document.report)
        )

    def _show(self, thumbnails: list[tuple[int, QImage] | None]) -> None:
        for index, image in filter(None, thumbnails):
            self.list.item(index).setIcon(QIcon(QPixmap.fromImage(image)))

    def _open(self) -> None:
        self.document.load(self.scenes[self.list.currentRow()])
        self.accept()

    def done(self, result: int) -> None:
        self.job.cancel()
        super().done(result)
