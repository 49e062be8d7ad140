"""Keeps a copy of an unsaved scene, and offers it back after a crash."""

import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QStandardPaths
from PySide6.QtWidgets import QWidget

from gdviz.errors import InputError
from gdviz.gui.document import Document
from gdviz.gui.file_actions import FileActions, chosen_home
from gdviz.gui.look import GAP, PAD
from gdviz.gui.widgets import label, push_button, row, single_shot, toned
from gdviz.scene import storage
from gdviz.scene.deck import Deck
from gdviz.scene.scene import Slides, is_live

_AUTOSAVE_MILLISECONDS = 1000


def recovery_folder() -> Path:
    if home := chosen_home():
        return Path(home, "recovery")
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


@dataclass
class _Copy:
    """A recovery file that this window writes or offers."""

    path: Path = field(default_factory=lambda: recovery_folder() / f"{uuid.uuid4().hex}{storage.SUFFIX}")
    slides: Slides = ()
    lock: QLockFile | None = None

    def keep(self, slides: Slides) -> None:
        # With nowhere to keep a copy, the user can still work and save.
        with suppress(InputError, OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.lock = self.lock or _lock(self.path)
            storage.save_slides(slides, self.path)
            self.slides = slides

    def holds(self, slides: Slides) -> bool:
        return Deck(self.slides).substance == Deck(slides).substance

    def drop(self) -> None:
        self.slides = ()
        with suppress(OSError):
            self.path.unlink()
        self.release()

    def release(self) -> None:
        if self.lock:
            self.lock.unlock()
        self.lock = None


class Recovery(QWidget):
    """Shows as a banner only while there is something to offer."""

    def __init__(self, document: Document, files: FileActions) -> None:
        super().__init__()
        self.document, self.files = document, files
        toned(self, "banner")
        self.restore_button = push_button("Restore it", "Restore the unsaved scene", self._restore)
        self.discard_button = push_button("Discard it", "Discard the unsaved scene", self._drop_offer)
        notice = label("gdviz closed last time with an unsaved scene.")
        self.setLayout(
            row(notice, self.restore_button, self.discard_button, None, margin=(PAD, GAP, PAD, GAP), spacing=GAP)
        )
        self._copy = _Copy()
        self._set_aside: list[_Copy] = []
        """Unsaved work whose place a lesson or an example took."""
        self._offer: _Copy | None = None
        self._is_restoring = False
        self._timer = single_shot(self, _AUTOSAVE_MILLISECONDS, self._keep_copy)
        document.changed.connect(self._schedule)
        document.leaving.connect(self._put_aside)
        document.restored.connect(self._restored)
        self._find_offer()

    def finish(self) -> None:
        """At an orderly close. Work that was set aside stays to be offered, unless the user just chose Discard."""
        self._timer.stop()
        self._copy.drop()
        for copy in self._set_aside:
            if self.document.is_modified:
                copy.drop()
            copy.release()
        if self._offer:
            self._offer.release()

    def _schedule(self) -> None:
        self._is_restoring &= self.document.is_computing
        if not self._timer.isActive():
            self._timer.start()

    def _keep_copy(self) -> None:
        document = self.document
        # Sampling a landscape from Python would hold up the window, and the program that made it can make it again.
        slides = tuple(scene for scene in document.snapshots() if not is_live(scene))
        if not document.has_unsaved_work:
            self._copy.drop()
        elif slides and (not document.fault or document.is_trying or len(slides) > 1):
            # Several slides open even if one has a fault.
            self._copy.keep(slides)

    def _put_aside(self) -> None:
        self._keep_copy()
        if self._copy.slides:
            self._set_aside.append(self._copy)
            self._copy = _Copy()

    def _find_offer(self) -> None:
        self._offer = None
        with suppress(OSError):
            copies = sorted(recovery_folder().glob(f"*{storage.SUFFIX}"), key=lambda copy: -copy.stat().st_mtime)
            self._offer = next((_Copy(copy, lock=lock) for copy in copies if (lock := _lock(copy))), None)
        self.setHidden(self._offer is None)

    def _restore(self) -> None:
        def load(path: Path) -> None:
            slides, self._is_restoring = storage.load_slides(path), True
            self.document.load(slides, is_new_document=True, is_unsaved=True)

        if self._offer and self.files.may_discard():
            self.document.succeeds(partial(load, self._offer.path))

    def _restored(self) -> None:
        for copy in self._set_aside:
            if copy.holds(self.document.snapshots()):
                # Undo has brought that work back.
                self._copy.drop()
                self._set_aside.remove(copy)
                self._copy = copy
                break
        if self._is_restoring:
            self._is_restoring = False
            self._keep_copy()
            # The offer stays if it is still the only copy.
            if self._copy.holds(self.document.snapshots()):
                self._drop_offer()

    def _drop_offer(self) -> None:
        if self._offer:
            self._offer.drop()
        self._find_offer()
