"""An application bundle in the user's Applications folder."""

import platform
import plistlib
import shlex
import shutil
import subprocess
from pathlib import Path

from gdviz.desktop.parts import APP_ID, MIME_TYPE, NAME, SCENE_NAME, icon_as, put
from gdviz.errors import InputError
from gdviz.scene.storage import SUFFIX

_LSREGISTER = "/System/Library/Frameworks/CoreServices.framework/Frameworks/LaunchServices.framework/Support/lsregister"
_SCENE_TYPE = f"{APP_ID}.scene"
_ICON = f"{NAME}.icns"


def add(command: list[str]) -> Path:
    contents = _bundle() / "Contents"
    put(contents / "Info.plist", plistlib.dumps(_description()))
    # Apple's icons leave a margin.
    put(contents / "Resources" / _ICON, icon_as("ICNS", 1024, margin=72))
    # With exec, Python is the very process to which Finder sends its files.
    put(program := contents / "MacOS" / NAME, f"#!/bin/sh\ncd\nexec {shlex.join(command)}\n")
    program.chmod(0o755)
    _register("-f", contents.parent)
    return contents.parent


def remove() -> None:
    if (bundle := _bundle()).exists():
        _register("-u", bundle)
        shutil.rmtree(bundle)


def identify() -> None:
    """The Dock knows a window by the bundle that started it."""


def _bundle() -> Path:
    bundle = Path.home() / "Applications" / f"{NAME}.app"
    description = bundle / "Contents" / "Info.plist"
    is_ours = description.is_file() and APP_ID.encode() in description.read_bytes()
    if not is_ours and any(each.is_file() for each in bundle.rglob("*")):
        raise InputError(f"{bundle} was not made by gdviz, and is left as it is. Move or delete it first.")
    return bundle


def _description() -> dict[str, object]:
    return {
        "CFBundleName": NAME,
        "CFBundleIdentifier": APP_ID,
        "CFBundleExecutable": NAME,
        "CFBundleIconFile": _ICON,
        "CFBundlePackageType": "APPL",
        "NSHighResolutionCapable": True,
        # A script has no architecture, and Apple silicon would start it under Rosetta.
        "LSArchitecturePriority": [platform.machine()],
        "CFBundleDocumentTypes": [
            {
                "CFBundleTypeName": SCENE_NAME,
                "CFBundleTypeRole": "Editor",
                "CFBundleTypeIconFile": _ICON,
                "LSHandlerRank": "Owner",
                "LSItemContentTypes": [_SCENE_TYPE],
            }
        ],
        "UTExportedTypeDeclarations": [
            {
                "UTTypeIdentifier": _SCENE_TYPE,
                "UTTypeDescription": SCENE_NAME,
                "UTTypeConformsTo": ["public.json"],
                "UTTypeTagSpecification": {"public.filename-extension": [SUFFIX[1:]], "public.mime-type": MIME_TYPE},
            }
        ],
    }


def _register(option: str, bundle: Path) -> None:
    """Finder would notice by itself, but later."""
    if Path(_LSREGISTER).exists():
        subprocess.run([_LSREGISTER, option, bundle], capture_output=True, check=False)
