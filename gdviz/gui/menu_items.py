"""Pieces of the menus that are filled anew each time they open."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QWidget


def filled_on_opening(parent: QWidget, fill: Callable[[QMenu], object]) -> QMenu:
    def refill() -> None:
        menu.clear()
        for child in menu.findChildren(QMenu):
            child.deleteLater()
        fill(menu)

    menu = QMenu(parent)
    menu.setToolTipsVisible(True)
    menu.aboutToShow.connect(refill)
    return menu


def add_check(menu: QMenu, text: str, is_checked: bool, action: Callable[[], object]) -> QAction:
    item = menu.addAction(text.replace("&", "&&"), lambda: action())
    item.setCheckable(True)
    item.setChecked(is_checked)
    return item


def add_choice(menu: QMenu, title: str, options: Mapping[str, str], now: str, choose: Callable[[str], object]) -> None:
    """A submenu whose title tells what is chosen."""
    group = QActionGroup(submenu := menu.addMenu(f"{title}: {options.get(now, '')}".replace("&", "&&")))
    for value, text in options.items():
        group.addAction(add_check(submenu, text, value == now, partial(choose, value)))
