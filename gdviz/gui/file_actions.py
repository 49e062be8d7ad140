"""New, Open, Save and the recent files."""

import os
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QDialog, QFileDialog, QMenu, QMessageBox, QWidget

from gdviz.errors import InputError
from gdviz.figures.storable import storable
from gdviz.files import fingerprint, is_same_file
from gdviz.gui.document import Document
from gdviz.gui.editor import Editor
from gdviz.gui.widgets import Field
from gdviz.scene import storage
from gdviz.scene.edits import new_scene
from gdviz.scene.graph_source import GraphSource
from gdviz.scene.opening import open_path
from gdviz.scene.scene import computation_key
from gdviz.scene.solving import prepare
from gdviz.scene.source import FormulaSource

_MOST_RECENT = 8
_SCENES = f"gdviz scenes (*{storage.SUFFIX})"
_OPENABLE = f"Scenes and tables (*{storage.SUFFIX} *.csv *.tsv *.txt *.dat *.xlsx);;All files (*)"


def chosen_home() -> str:
    """A folder for the settings and the recovery files, in place of the system's own."""
    return os.environ.get("GDVIZ_HOME", "")


def settings() -> QSettings:
    if home := chosen_home():
        return QSettings(str(Path(home, "gdviz.ini")), QSettings.Format.IniFormat)
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "gdviz", "gdviz")


def recent_files() -> list[str]:
    return str(settings().value("recent", "")).splitlines()


def ask_save_path(parent: QWidget, title: str, suggested: Path, kind: str, suffix: str) -> Path | None:
    """The dialog itself adds the suffix, so that its question about overwriting is about the real name."""
    dialog = QFileDialog(parent, title, str(suggested), kind)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path


class FileActions:
    def __init__(self, document: Document, parent: QWidget) -> None:
        self.document, self.parent = document, parent

    @property
    def folder(self) -> Path:
        return self.document.path.parent if self.document.path else Path.cwd()

    def may_discard(self) -> bool:
        if not self.document.is_modified:
            return True
        buttons = QMessageBox.StandardButton
        choices = buttons.Save | buttons.Discard | buttons.Cancel
        what = "these slides" if len(self.document.snapshots()) > 1 else "this scene"
        answer = QMessageBox.question(self.parent, "gdviz", f"Save the changes to {what}?", choices, buttons.Save)
        return answer == buttons.Discard or (answer == buttons.Save and self.save())

    def new(self) -> None:
        if self.may_discard():
            self.document.load(new_scene(FormulaSource("x^2 + y^2"), ["gd"]), is_new_document=True)

    def ask_to_open(self) -> None:
        if name := QFileDialog.getOpenFileName(self.parent, "Open", str(self.folder), _OPENABLE)[0]:
            self.open(Path(name))

    def ask_to_insert(self) -> None:
        if name := QFileDialog.getOpenFileName(self.parent, "Insert as slides", str(self.folder), _OPENABLE)[0]:
            self.document.rearrange(lambda deck: deck.inserted(*open_path(Path(name))))

    def ask_to_open_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self.parent, "Open a graph's folder", str(self.folder)):
            self.open(Path(name))

    def ask_to_open_graph(self) -> None:
        from gdviz.gui.graph_chooser import GraphChooser

        def load(source: GraphSource) -> None:
            if self.may_discard():
                self.document.load(new_scene(source), is_new_document=True)

        GraphChooser(self.parent, self.folder, load).open()

    def open(self, path: Path) -> None:
        def load() -> None:
            open_path(path)
            if self.may_discard():
                # Read again, since the answer may have been to save to this very file.
                own = path if path.suffix.lower() == storage.SUFFIX else None
                self.document.load(open_path(path), own, is_new_document=True)
                self._remember(path)

        self.document.succeeds(load)

    def save(self) -> bool:
        return self.save_to(self.document.path) if self.document.path else self.save_as()

    def save_as(self) -> bool:
        if not self.document.succeeds(self._check_savable):
            return False
        suggested = self.document.path or self.folder / f"scene{storage.SUFFIX}"
        path = ask_save_path(self.parent, "Save the scene", suggested, _SCENES, storage.SUFFIX)
        return path is not None and self.save_to(path)

    def save_to(self, path: Path) -> bool:
        def write() -> None:
            document = self.document
            slides = [storable(each, document.result_for(each) or document.result) for each in document.snapshots()]
            storage.save_slides(slides, path)
            self.document.mark_saved(path)
            self._remember(path)

        if not self.document.succeeds(self._check_savable):
            return False
        if self._has_changed_elsewhere(path):
            buttons = QMessageBox.StandardButton
            question = (
                f"Another window or program has changed {path.name}. Replace its changes with yours?\n\n"
                "To keep both, choose No and save under another name."
            )
            choices = buttons.Yes | buttons.No | buttons.Cancel
            answer = QMessageBox.question(self.parent, "gdviz", question, choices, buttons.No)
            if answer != buttons.Yes:
                return answer == buttons.No and self.save_as()
        return self.document.succeeds(write)

    def _has_changed_elsewhere(self, path: Path) -> bool:
        own = self.document.path
        return bool(own and is_same_file(path, own)) and fingerprint(path) not in (None, self.document.fingerprint)

    def _check_savable(self) -> None:
        """What is saved is what the window shows, and it can run, or else it would not open again."""
        document = self.document
        if not document.is_trying:
            self._check_slide_in_view()
        as_saved = document.ledger.saved.slides if document.ledger.saved else ()
        sound = {computation_key(scene) for scene in (*as_saved, *([] if document.is_trying else [document.scene]))}
        for number, scene in enumerate(document.snapshots(), 1):
            if computation_key(scene) not in sound and not document.result_for(scene):
                try:
                    prepare(scene)
                except InputError as error:
                    raise InputError(f"Not saved, since slide {number} has a fault: {error}") from None
                sound.add(computation_key(scene))

    def _check_slide_in_view(self) -> None:
        boxes: list[Editor | Field] = [*self.parent.findChildren(Editor), *self.parent.findChildren(Field)]
        for box in boxes:
            # The export dialog's boxes are no part of the scene.
            if box.isVisible() and box.is_faulty and not isinstance(box.window(), QDialog):
                raise InputError(f"Not saved, since the box “{box.accessibleName()}” has a fault.")
        scene, result, fault = self.document.scene, self.document.result, self.document.fault
        if not fault and (result is None or computation_key(result.scene) != computation_key(scene)):
            # The worker has not yet judged the last edit.
            try:
                prepare(scene, result)
            except InputError as error:
                fault = str(error)
        if fault:
            raise InputError(f"Not saved, since the scene has a fault: {fault}")

    def fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for name in recent_files():
            menu.addAction(name.replace("&", "&&"), partial(self.open, Path(name)))
        if menu.isEmpty():
            menu.addAction("No recent files").setEnabled(False)

    def _remember(self, path: Path) -> None:
        names = dict.fromkeys([str(path.resolve()), *recent_files()])
        settings().setValue("recent", "\n".join(list(names)[:_MOST_RECENT]))
