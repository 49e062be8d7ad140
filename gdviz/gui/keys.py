"""Keys as each system binds and spells them."""

import sys

from PySide6.QtGui import QKeySequence

# F11 is macOS's Show Desktop, and a clicker sends F5. The first key is the one that the menu shows.
PRESENT_KEYS = ("Ctrl+Shift+F", "F11", "F5") if sys.platform == "darwin" else ("F11", "Ctrl+Shift+F", "F5")
# A Mac's F1 dims the screen.
MANUAL_KEYS = ("Ctrl+?", "F1") if sys.platform == "darwin" else ("F1",)
HELP_KEYS = ("Ctrl+/",)


def native(*keys: str) -> str:
    """`Ctrl+Shift+S` is ⇧⌘S on a Mac."""
    return ", ".join(QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText) for key in keys)
