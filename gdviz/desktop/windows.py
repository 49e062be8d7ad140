"""A Start menu shortcut, and a file type in the user's part of the registry."""

import ctypes
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from gdviz.desktop.parts import APP_ID, NAME, SCENE_NAME, SUMMARY, Location, folder, icon_as, put
from gdviz.files import replacing
from gdviz.scene.storage import SUFFIX

assert sys.platform == "win32"

import winreg  # noqa: E402

_CLASSES = r"Software\Classes"
_SCENE_TYPE = f"{NAME}.Scene"
_ASSOCIATIONS_CHANGED = 0x08000000


def add(command: list[str]) -> Path:
    shortcut, icon = _files()
    put(icon, icon_as("ICO", 256))
    _write_shortcut(shortcut, command, icon)
    arguments = subprocess.list2cmdline(command[1:])
    for key, name, value in (
        (_SCENE_TYPE, "", SCENE_NAME),
        (_SCENE_TYPE, "AppUserModelID", APP_ID),
        (rf"{_SCENE_TYPE}\DefaultIcon", "", f'"{icon}",0'),
        # "Open with" would otherwise offer Python.
        (rf"{_SCENE_TYPE}\Application", "ApplicationName", NAME),
        (rf"{_SCENE_TYPE}\Application", "ApplicationIcon", f'"{icon}",0'),
        (rf"{_SCENE_TYPE}\shell\open\command", "", f'"{command[0]}" {arguments} "%1"'),
        (SUFFIX, "", _SCENE_TYPE),
    ):
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, rf"{_CLASSES}\{key}") as opened:
            winreg.SetValueEx(opened, name, 0, winreg.REG_SZ, value)
    _refresh()
    return shortcut


def remove() -> None:
    for path in _files():
        path.unlink(missing_ok=True)
    _delete_key(_SCENE_TYPE)
    with suppress(FileNotFoundError):
        if winreg.QueryValue(winreg.HKEY_CURRENT_USER, rf"{_CLASSES}\{SUFFIX}") == _SCENE_TYPE:
            _delete_key(SUFFIX)
    _refresh()


def identify() -> None:
    ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID(APP_ID)


def _files() -> tuple[Path, Path]:
    return (
        folder(Location.ApplicationsLocation) / f"{NAME}.lnk",
        folder(Location.GenericDataLocation) / NAME / f"{NAME}.ico",
    )


def _write_shortcut(path: Path, command: list[str], icon: Path) -> None:
    import pythoncom
    from win32com.propsys import propsys, pscon
    from win32com.shell import shell

    link = pythoncom.CoCreateInstance(shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink)
    link.SetPath(command[0])
    link.SetArguments(subprocess.list2cmdline(command[1:]))
    link.SetWorkingDirectory(str(folder(Location.DocumentsLocation)))
    link.SetDescription(SUMMARY)
    link.SetIconLocation(str(icon), 0)
    # With the process's identity, so that pinning the window pins this shortcut.
    properties = link.QueryInterface(propsys.IID_IPropertyStore)
    properties.SetValue(pscon.PKEY_AppUserModel_ID, propsys.PROPVARIANTType(APP_ID, pythoncom.VT_LPWSTR))
    properties.Commit()
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        link.QueryInterface(pythoncom.IID_IPersistFile).Save(str(scratch), False)


def _delete_key(key: str) -> None:
    """With all that is under it, if it is there."""
    ctypes.windll.shlwapi.SHDeleteKeyW(ctypes.c_void_p(winreg.HKEY_CURRENT_USER), rf"{_CLASSES}\{key}")


def _refresh() -> None:
    ctypes.windll.shell32.SHChangeNotify(_ASSOCIATIONS_CHANGED, 0, None, None)
