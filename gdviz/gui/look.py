"""The window's font, palette, style sheet and icons."""

from functools import cache
from importlib.resources import files
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from gdviz.figures.theme import DARK, LIGHT, Theme
from gdviz.render.qt import bundled_font

_CHROME = {"light": ("#f3f4f7", "#ffffff", "#2563c9"), "dark": ("#21252e", "#2c313c", "#5c9bff")}


def theme_for(appearance: str) -> Theme:
    is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    return DARK if appearance == "dark" or (appearance == "system" and is_dark) else LIGHT


def apply_theme(theme: Theme) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    if app.property("theme") == theme.name:
        return
    app.setProperty("theme", theme.name)
    window, button, accent = _CHROME[theme.name]
    palette, role = QPalette(QColor(button), QColor(window)), QPalette.ColorRole
    colours = {
        theme.ink: (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        theme.paper: (role.Base, role.ToolTipBase),
        theme.muted: (role.PlaceholderText,),
        theme.rule: (role.Mid,),
        theme.error: (role.BrightText,),
        window: (role.AlternateBase,),
        accent: (role.Highlight, role.Accent, role.Link),
    }
    for colour, roles in colours.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    palette.setColor(role.HighlightedText, QColor(theme.paper))
    for each in colours[theme.ink]:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.muted))
    app.setStyle("Fusion")
    app.setPalette(palette)
    app.setStyleSheet(f"""
        QSplitter::handle, QMainWindow::separator {{ background: {theme.rule}; width: 1px; height: 1px; }}
        QToolBar {{ background: {window}; border: 0; padding: 0; }}
        QTabWidget::pane {{ border: 0; }}
        QTabBar::tab {{ padding: 5px 10px; border: 0; border-bottom: 2px solid transparent; color: {theme.muted}; }}
        QTabBar::tab:selected {{ color: {theme.ink}; border-bottom-color: {accent}; }}
        QTabBar::tab:focus {{ background: {theme.rule}; }}
        QTreeView::item:selected {{ background: #33{accent[1:]}; color: {theme.ink}; }}
        QHeaderView::section {{ background: {theme.paper}; color: {theme.muted}; border: 0; padding: 3px 5px; }}
        QCheckBox::indicator:unchecked {{ border: 1px solid {theme.muted}; background: {theme.paper}; }}
        QToolButton::menu-indicator {{ image: none; }}
        [tone="error"] {{ color: {theme.error}; }}
        [tone="muted"] {{ color: {theme.muted}; }}
        [tone="heading"] {{ font-weight: 600; }}
        [tone="banner"] {{ background: #26{accent[1:]}; }}
    """)
    # Last, since a new style brings back the system's fonts for menus and lists.
    font = bundled_font()
    font.setPointSizeF(app.font().pointSizeF())
    app.setFont(font)


@cache
def _icon_font() -> Any:
    """qtawesome's own functions would load all its fonts, at 20 MB."""
    from qtawesome import _BUNDLED_FONTS, IconicFont

    return IconicFont(*(font for font in _BUNDLED_FONTS if font[0] == "mdi6"))


@cache
def icon(name: str, colour: str) -> QIcon:
    found: QIcon = _icon_font().icon(f"mdi6.{name}", color=colour)
    return found


def app_icon() -> QIcon:
    return QIcon(str(files("gdviz.resources") / "icon.svg"))
