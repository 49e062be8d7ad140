"""The window's colours, spacing, fonts, style sheet and icons."""

import json
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from gdviz.figures.theme import DARK, LIGHT, Theme
from gdviz.render.qt import MATH, bundled_font

TIGHT, GAP, PAD, WIDE = 3, 6, 12, 18
"""The spacing scale: within a control, between cards, inside a card, and between groups."""
RADIUS = 7
MATH_SCALE = 1.2
"""The mathematical face looks as large as the sans at this multiple of its size."""
_LEAST_TEXT_PIXELS = 13


class Chrome(NamedTuple):
    ground: str
    card: str
    edge: str
    accent: str
    on_accent: str


_CHROME = {
    "light": Chrome("#f5f4f1", "#ffffff", "#e0dfda", "#2156c9", "#ffffff"),
    "dark": Chrome("#1b1f27", "#242935", "#373e4d", "#7db4ff", "#10141c"),
}


def chrome() -> Chrome:
    app = QApplication.instance()
    return _CHROME[(app and app.property("theme")) or "light"]


def theme_for(appearance: str) -> Theme:
    is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    return DARK if appearance == "dark" or (appearance == "system" and is_dark) else LIGHT


def apply_theme(theme: Theme) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    if app.property("theme") == theme.name:
        return
    app.setProperty("theme", theme.name)
    app.setStyle("Fusion")
    app.setPalette(_palette(theme))
    app.setStyleSheet(_style_sheet(theme))
    # Last, since a new style brings back the system's fonts for menus and lists.
    font, least = bundled_font(), _LEAST_TEXT_PIXELS * 72 / app.primaryScreen().logicalDotsPerInch()
    font.setPointSizeF(max(app.font().pointSizeF(), least))
    app.setFont(font)


def math_font(scale: float = 1.0, italic: bool = False) -> QFont:
    font = bundled_font(MATH)
    font.setPointSizeF(scale * MATH_SCALE * QApplication.font().pointSizeF())
    font.setItalic(italic)
    return font


def _palette(theme: Theme) -> QPalette:
    ground, card, edge, accent, on_accent = chrome()
    palette, role = QPalette(QColor(card), QColor(ground)), QPalette.ColorRole
    inked = role.WindowText, role.Text, role.ButtonText, role.ToolTipText
    colours = [
        (theme.ink, inked),
        (card, (role.Base, role.ToolTipBase)),
        (theme.muted, (role.PlaceholderText,)),
        (edge, (role.Mid,)),
        (theme.error, (role.BrightText,)),
        (ground, (role.AlternateBase,)),
        (accent, (role.Highlight, role.Accent, role.Link)),
        (on_accent, (role.HighlightedText,)),
    ]
    for colour, roles in colours:
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in inked:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.muted))
    return palette


def _style_sheet(theme: Theme) -> str:
    ground, card, edge, accent, on_accent = chrome()
    ink, muted, wash, hover = theme.ink, theme.muted, f"#24{accent[1:]}", f"#14{theme.ink[1:]}"
    boxed = f"background: {card}; border: 1px solid {edge}; border-radius: {RADIUS}px;"
    return f"""
        QSplitter::handle, QMainWindow::separator {{ background: {ground}; width: {GAP}px; height: {GAP}px; }}
        QToolBar, QMenuBar {{ background: {ground}; border: 0; padding: 0; spacing: 0; }}
        QMenuBar {{ padding: 1px {GAP}px; }}
        QMenuBar::item {{ padding: 2px 8px; border-radius: 4px; color: {muted}; }}
        QMenuBar::item:selected {{ background: {hover}; color: {ink}; }}
        QMenu {{ background: {card}; border: 1px solid {edge}; padding: 4px; menu-scrollable: 1; }}
        QMenu::item {{ padding: 4px {WIDE}px 4px {PAD}px; border-radius: 4px; }}
        QMenu::item:selected {{ background: {wash}; color: {ink}; }}
        QMenu::item:disabled {{ color: {muted}; }}
        QMenu::indicator {{ left: {GAP}px; }}
        QMenu::indicator:non-exclusive:unchecked {{
            width: 10px; height: 10px; margin: 1px; border: 1px solid {muted}; border-radius: 2px;
        }}
        QMenu::separator {{ height: 1px; background: {edge}; margin: 4px {GAP}px; }}
        QToolTip {{ background: {card}; color: {ink}; border: 1px solid {edge}; padding: 4px; }}

        QToolButton {{ border: 1px solid transparent; border-radius: 5px; padding: 2px; background: transparent; }}
        QToolButton:hover {{ background: {hover}; }}
        QToolButton:pressed {{ background: {wash}; }}
        QToolButton::menu-indicator {{ image: none; width: 0; }}
        QPushButton, QToolButton[tone="boxed"], QToolButton[tone="primary"] {{
            {boxed} padding: 6px {PAD}px; font-weight: 600;
        }}
        QPushButton:hover, QToolButton[tone="boxed"]:hover {{ border-color: {muted}; }}
        QPushButton:default, QToolButton[tone="primary"] {{
            background: {accent}; border-color: {accent}; color: {on_accent};
        }}
        QPushButton:disabled {{ background: {ground}; border-color: {edge}; color: {muted}; }}
        QToolButton[tone="muted"] {{ padding: 1px 0; }}
        QToolButton[tone="link"] {{ color: {accent}; font-weight: 600; }}
        QToolButton[tone="link"]:disabled {{ color: {muted}; }}

        QLineEdit, QComboBox, [tone="field"] {{ {boxed} padding: 3px {GAP}px; }}
        QLineEdit[tone="bare"], QComboBox[tone="bare"] {{ background: transparent; border-color: transparent; }}
        QLineEdit[tone="bare"] {{ padding: 1px 0; border-radius: 4px; }}
        QComboBox[tone="title"] {{ border-color: transparent; border-radius: 5px; padding: 1px {TIGHT}px; }}
        QComboBox[tone="bare"] {{ color: {muted}; }}
        QLineEdit:hover, QComboBox:hover {{ border-color: {muted}; }}
        QComboBox {{ combobox-popup: 0; }}
        QComboBox::drop-down {{ border: 0; width: {PAD}px; }}
        QComboBox QAbstractItemView {{ background: {card}; color: {ink}; border: 1px solid {edge}; outline: 0; }}
        QComboBox QAbstractItemView::item {{ padding: 4px {GAP}px; }}
        QListView::item:selected {{ background: {wash}; color: {ink}; }}
        QLineEdit:focus, QComboBox:focus, QToolButton:focus, QPushButton:focus {{ border-color: {accent}; }}
        QPushButton:default:focus, QToolButton[tone="primary"]:focus {{ border-color: {ink}; }}
        QCheckBox::indicator:unchecked {{ border: 1px solid {muted}; border-radius: 2px; background: {card}; }}
        QProgressBar {{ background: {edge}; border: 0; border-radius: 2px; max-height: 4px; }}
        QProgressBar::chunk {{ background: {accent}; border-radius: 2px; }}

        QTabBar::tab {{
            padding: 6px 1px 4px; margin-right: {PAD}px;
            border: 0; border-bottom: 2px solid transparent; color: {muted};
        }}
        QTabBar::tab:selected {{ color: {ink}; border-bottom-color: {accent}; }}
        QTabBar::tab:selected:focus {{ background: {wash}; }}
        QTableView {{ selection-background-color: {wash}; selection-color: {ink}; outline: 0; }}
        QHeaderView, QTableCornerButton::section {{ background: {card}; border: 0; }}
        QHeaderView::section {{ background: {card}; color: {muted}; border: 0; padding: 3px 5px; }}

        QAbstractScrollArea::corner {{ border: 0; }}
        QScrollBar {{ background: transparent; border: 0; }}
        QScrollBar:vertical {{ width: 9px; }}
        QScrollBar:horizontal {{ height: 9px; }}
        QScrollBar::handle {{ background: #55{muted[1:]}; border-radius: 2px; margin: 2px; }}
        QScrollBar::handle:vertical {{ min-height: 24px; }}
        QScrollBar::handle:horizontal {{ min-width: 24px; }}
        QScrollBar::handle:hover {{ background: {muted}; }}
        QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
        QScrollBar::add-page, QScrollBar::sub-page {{ background: transparent; }}

        [tone="error"] {{ color: {theme.error}; }}
        [tone="muted"] {{ color: {muted}; }}
        [tone="heading"] {{ font-weight: 600; }}
        [tone="card"] {{ {boxed} }}
        [tone="banner"] {{ background: {wash}; border-radius: {RADIUS}px; }}
    """


@cache
def _icon_font() -> tuple[QFont, dict[str, str]]:
    """And each icon's code. Read from qtawesome's folder, since importing it would cost a tenth of a launch."""
    folder = Path(str(find_spec("qtawesome").origin)).parent / "fonts"  # type: ignore[union-attr]
    file, codes = (next(folder.glob(f"materialdesignicons6-*.{suffix}")) for suffix in ("ttf", "json"))
    font = QFont(QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFont(str(file))))
    font.setPixelSize(56)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return font, json.loads(codes.read_bytes())


@cache
def icon(name: str, colour: str) -> QIcon:
    (font, codes), picture = _icon_font(), QPixmap(64, 64)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setFont(font)
        painter.setPen(QColor(colour))
        painter.drawText(picture.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(codes[name], 16)))
    return QIcon(picture)


def app_icon() -> QIcon:
    return QIcon(str(files("gdviz.resources") / "icon.svg"))
