"""A desktop entry, a MIME type and an icon, as freedesktop.org specifies them."""

import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtGui import QGuiApplication

from gdviz.desktop.parts import MIME_TYPE, NAME, SCENE_NAME, SUMMARY, Location, folder, icon_svg, put
from gdviz.scene.storage import SUFFIX

_ENTRY = f"applications/{NAME}.desktop"
_ICON = f"icons/hicolor/scalable/apps/{NAME}.svg"
_TYPE = f"mime/packages/{NAME}.xml"
_DEFAULTS = "[Default Applications]"

_ENTRY_TEXT = f"""[Desktop Entry]
Type=Application
Name={NAME}
Comment={SUMMARY}
Exec={{}} %f
Icon={NAME}
Terminal=false
Categories=Education;Science;Math;
Keywords=gradient;descent;optimizer;
MimeType={MIME_TYPE};
StartupWMClass={NAME}
"""
_TYPE_TEXT = f"""<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="{MIME_TYPE}">
    <comment>{SCENE_NAME}</comment>
    <icon name="{NAME}"/>
    <glob pattern="*{SUFFIX}"/>
  </mime-type>
</mime-info>
"""


def add(command: list[str]) -> Path:
    data = folder(Location.GenericDataLocation)
    # GNOME looks for the program before it reads %% as %.
    words = ["env", *command] if "%" in command[0] else command
    put(data / _ICON, icon_svg())
    put(data / _TYPE, _TYPE_TEXT)
    put(data / _ENTRY, _ENTRY_TEXT.format(" ".join(map(_quoted, words))))
    _set_default(True)
    _refresh(data)
    return data / _ENTRY


def remove() -> None:
    data = folder(Location.GenericDataLocation)
    for name in (_ENTRY, _TYPE, _ICON):
        (data / name).unlink(missing_ok=True)
    _set_default(False)
    _refresh(data)


def identify() -> None:
    # Wayland finds a window's icon by this name. Qt would complain of an entry that is not there.
    if QStandardPaths.locate(Location.GenericDataLocation, _ENTRY):
        QGuiApplication.setDesktopFileName(NAME)


def _quoted(word: str) -> str:
    """Escaped as an argument, and again as a value of the file. xdg-open reads a plain word best."""
    if re.fullmatch(r"[\w./-]+", word):
        return word
    return '"' + re.sub(r'["`$\\]', r"\\\g<0>", word).replace("\\", "\\\\").replace("%", "%%") + '"'


def _set_default(is_default: bool) -> None:
    """Line by line, so that the rest of the user's file stays as it is. xdg-mime cannot undo its own entry."""
    path, ours = folder(Location.GenericConfigLocation) / "mimeapps.list", f"{MIME_TYPE}={NAME}.desktop"
    before = path.read_text("utf-8", "surrogateescape").splitlines() if path.exists() else []
    lines, section = [], ""
    for line in before:
        section = line.strip() if line.startswith("[") else section
        is_rival = is_default and section == _DEFAULTS and line.partition("=")[0].strip() == MIME_TYPE
        if line.rstrip(";") != ours and not is_rival:
            lines.append(line)
    if is_default:
        if _DEFAULTS not in map(str.strip, lines):
            lines.append(_DEFAULTS)
        lines.insert([line.strip() for line in lines].index(_DEFAULTS) + 1, ours)
    if lines != before:
        put(path, "".join(f"{line}\n" for line in lines))


def _refresh(data: Path) -> None:
    for tool, place in (("update-mime-database", "mime"), ("update-desktop-database", "applications")):
        if shutil.which(tool):
            subprocess.run([tool, data / place], capture_output=True, check=False)
    # An icon cache counts as stale once its folder is newer.
    with suppress(OSError):
        if (theme := data / "icons" / "hicolor").is_dir():
            theme.touch()
