"""The manual, read from the pages that come with gdviz."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QTextCursor
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from gdviz.gui.look import GAP, PAD, TIGHT
from gdviz.gui.manual_page import ManualPage, manual_folder
from gdviz.gui.widgets import Dialog, column, described, row

CONTENTS = {
    "Start here": ("tutorial", "gallery", "install"),
    "Looking": ("guide", "homework", "landscapes", "curves", "maps"),
    "Functions": ("formulas", "vectors", "constraints"),
    "Methods": ("optimizers", "solvers", "rules", "tuning", "outcomes", "defaults"),
    "Data": ("data", "table-files", "batches", "theory", "networks", "graphs", "graph-files"),
    "Teaching and publishing": ("lessons", "teaching", "handouts", "figures"),
    "Scripting": ("command-line", "python", "own-code", "training"),
    "Reference": ("scene-files", "performance", "architecture"),
}
_TEXT = Qt.ItemDataRole.UserRole


class Manual(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Manual", 1080, 760)
        self.search = described(QLineEdit(placeholderText="Search"), "Search the manual", "Enter finds the next")
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find)
        self.contents = described(QListWidget(), "Pages")
        self._items: dict[str, QListWidgetItem] = {}
        self._list_pages()
        self.page = ManualPage()
        self.page.anchorClicked.connect(self.follow)
        self.contents.currentItemChanged.connect(lambda item: self.page.show_text(item.data(_TEXT) if item else ""))
        self.follow(QUrl("tutorial.md"))
        sides = (column(self.search, self.contents, spacing=GAP), 2), (self.page, 7)
        self.setLayout(row(*sides, margin=PAD, spacing=PAD))

    def _list_pages(self) -> None:
        bold = self.font()
        bold.setBold(True)
        self.contents.setStyleSheet(
            f"QListWidget {{ background: transparent; border: 0 }} ::item {{ padding: {TIGHT}px {PAD}px }}"
            f"::item:disabled {{ padding-left: 0; color: {self.palette().text().color().name()} }}"
        )
        for title, names in CONTENTS.items():
            part = QListWidgetItem(title, self.contents)
            part.setFont(bold)
            part.setFlags(Qt.ItemFlag.NoItemFlags)
            for name in names:
                text = (manual_folder() / f"{name}.md").read_text(encoding="utf-8")
                self._items[f"{name}.md"] = item = QListWidgetItem(text.partition("\n")[0].lstrip("# "), self.contents)
                item.setData(_TEXT, text)

    def follow(self, link: QUrl) -> None:
        if not link.isRelative():
            QDesktopServices.openUrl(link)
        elif link.path() and link.path() not in self._items:
            QDesktopServices.openUrl(QUrl.fromLocalFile((manual_folder() / link.path()).parent))
        else:
            if link.path():
                self.contents.setCurrentItem(self._items[link.path()])
            self.page.scroll_to(link.fragment())

    def _filter(self, wanted: str) -> None:
        found = [item for item in self._items.values() if wanted.lower() in item.data(_TEXT).lower()]
        for item in map(self.contents.item, range(self.contents.count())):
            item.setHidden(bool(wanted) and item not in found)
        if found and self.contents.currentItem() not in found:
            self.contents.setCurrentItem(found[0])
        self.page.moveCursor(QTextCursor.MoveOperation.Start)
        self.page.find(wanted)

    def _find(self) -> None:
        """The next match, on this page or on the next that has one."""
        if not self.page.find(self.search.text()):
            shown = [item for item in self._items.values() if not item.isHidden()]
            if (current := self.contents.currentItem()) in shown:
                self.contents.setCurrentItem(shown[(shown.index(current) + 1) % len(shown)])
            self._filter(self.search.text())
