"""Keeps a copy of an unsaved scene, and offers it back after a crash."""

import uuid
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QStandardPaths, Qt, QTimer
from PySide6.QtWidgets import QPushButton, QWidget

from gdviz.errors import InputError
from gdviz.gui.document import Document
from gdviz.gui.filing import Filing
from gdviz.gui.widgets import described, label, row
from gdviz.scene import storage

_AUTOSAVE_MILLISECONDS = 1000


def recovery_folder() -> Path:
    return Path(
        QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation),
        "gdviz",
        "recovery",
    )


def _lock(copy: Path) -> QLockFile | None:
    """A copy is locked for as long as the window that it belongs to lives."""
    lock = QLockFile(str(copy.with_suffix(".lock")))
    lock.setStaleLockTime(0)
    return lock if lock.tryLock(0) else None


class Recovery(QWidget):
    """Shows as a banner only while there is something to offer."""

    def __init__(self, document: Document, filing: Filing) -> None:
        super().__init__()
        self.document, self.filing = document, filing
        self.setProperty("tone", "banner")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.restore_button = described(QPushButton("Restore it"), "Restore the unsaved scene")
        self.discard_button = described(QPushButton("Discard it"), "Discard the unsaved scene")
        self.restore_button.clicked.connect(self._restore)
        self.discard_button.clicked.connect(self._drop_offer)
        self.setLayout(
            row(
                label("gdviz closed last time with an unsaved scene."),
                self.restore_button,
                self.discard_button,
                None,
                margin=5,
                spacing=8,
            )
        )
        self._copy = recovery_folder() / f"{uuid.uuid4().hex}{storage.SUFFIX}"
        self._own_lock: QLockFile | None = None
        self._offer: tuple[Path, QLockFile] | None = None
        self._is_restoring = False
        self._timer = QTimer(self, singleShot=True, interval=_AUTOSAVE_MILLISECONDS)
        self._timer.timeout.connect(self._keep_copy)
        document.changed.connect(self._schedule)
        document.restored.connect(self._restored)
        self._find_offer()

    def finish(self) -> None:
        """After an orderly close there is nothing to recover."""
        self._timer.stop()
        self._drop_copy()
        for lock in filter(None, (self._own_lock, self._offer and self._offer[1])):
            lock.unlock()

    def _schedule(self) -> None:
        self._is_restoring &= self.document.is_computing
        if not self._timer.isActive():
            self._timer.start()

    def _keep_copy(self) -> None:
        if not self.document.is_modified:
            self._drop_copy()
        elif not self.document.fault:
            # With nowhere to keep a copy, the user can still work and save.
            with suppress(InputError, OSError):
                self._copy.parent.mkdir(parents=True, exist_ok=True)
                self._own_lock = self._own_lock or _lock(self._copy)
                storage.save(self.document.snapshot(), self._copy)

    def _drop_copy(self) -> None:
        with suppress(OSError):
            self._copy.unlink()

    def _find_offer(self) -> None:
        self._offer = None
        with suppress(OSError):
            copies = sorted(recovery_folder().glob(f"*{storage.SUFFIX}"), key=lambda copy: -copy.stat().st_mtime)
            self._offer = next(((copy, lock) for copy in copies if (lock := _lock(copy))), None)
        self.setHidden(self._offer is None)

    def _restore(self) -> None:
        if self._offer and self.filing.may_discard():
            try:
                self.document.load(storage.load(self._offer[0]), is_new_document=True, is_unsaved=True)
                self._is_restoring = True
            except InputError as error:
                self.document.tell(str(error))

    def _restored(self) -> None:
        if self._is_restoring:
            self._is_restoring = False
            self._keep_copy()
            self._drop_offer()

    def _drop_offer(self) -> None:
        if self._offer:
            self._offer[0].unlink(missing_ok=True)
            self._offer[1].unlock()
        self._find_offer()
