"""The `.gdviz` file: a scene as readable JSON, with a format version."""

import re
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gdviz.errors import InputError
from gdviz.files import check_writable, read_text, real, write_bytes
from gdviz.scene.migrations import VERSION, Json, migrated
from gdviz.scene.scene import Origin, Scene, inputs_of
from gdviz.scene.source import Value

SUFFIX = ".gdviz"
SUFFIXES = (SUFFIX, ".json")
MAX_BYTES = 20_000_000

_UNKNOWN = re.compile(r"Object contains unknown field|Invalid (enum )?value")
_TOO_LONG = re.compile(r"Expected `str` of length <= (\d+) - at `\$\.scene\.(.*)`")


class _Header(msgspec.Struct):
    gdviz: int


class _RawFile(Value, frozen=True):
    gdviz: int
    scene: Json


class _File(Value, frozen=True):
    gdviz: int
    scene: Scene


def encode(scene: Scene, folder: Path) -> bytes:
    """Reads back what it made, so that whatever a field or a limit refuses on opening is refused on saving."""
    stored = replace(scene, source=scene.source.stored(folder), origin=msgspec.UNSET)
    try:
        data = msgspec.json.format(msgspec.json.encode(_File(VERSION, stored)), indent=1) + b"\n"
        if len(data) > MAX_BYTES:
            raise _would_not_open(f"its {len(data):,} bytes are past the limit of {MAX_BYTES:,}")
        _parsed(data, "The scene", folder)
    except UnicodeEncodeError:
        raise _would_not_open("a name or a label in it is not valid Unicode") from None
    except msgspec.MsgspecError as error:
        if long := _TOO_LONG.fullmatch(str(error)):
            raise _would_not_open(f"{long[2]} is past the limit of {int(long[1]):,} characters") from None
        raise _would_not_open(str(error)) from None
    return data


def _would_not_open(cause: str) -> InputError:
    return InputError(f"Not saved, since the scene would not open again: {cause}.")


def _parsed(text: str | bytes, name: str, folder: Path) -> Scene:
    version = msgspec.json.decode(text, type=_Header).gdviz
    if not 1 <= version <= VERSION:
        remedy = " Update gdviz to open it." if version > VERSION else ""
        raise InputError(f"{name} has format version {version}, and this gdviz reads 1 to {VERSION}.{remedy}")
    current = migrated(msgspec.json.decode(text, type=_RawFile).scene, version, folder)
    return msgspec.convert({"gdviz": VERSION, "scene": current}, _File).scene


def decode(text: str, name: str, folder: Path) -> Scene:
    try:
        scene = _parsed(text, name, folder)
    except (msgspec.DecodeError, RecursionError) as error:
        if _UNKNOWN.match(str(error)):
            raise InputError(
                f"{name} holds something that this gdviz does not know: {error}. "
                "If a newer gdviz saved it, update gdviz to open it. If it was typed, check the spelling."
            ) from None
        raise InputError(f"{name} is damaged, or not a gdviz scene: {error}.") from None
    return replace(scene, source=scene.source.restored(folder), origin=Origin())


def check_target(scene: Scene, path: Path) -> None:
    check_writable(path, inputs_of(scene))
    if path.suffix.lower() not in SUFFIXES:
        raise _would_not_open(f"the name {path.name} does not end with {SUFFIX}")


def save(scene: Scene, path: Path) -> None:
    check_target(scene, path)
    write_bytes(path, encode(scene, real(path).parent))


def load(path: Path) -> Scene:
    scene = decode(read_text(path, MAX_BYTES), path.name, real(path).parent)
    return replace(scene, origin=Origin(str(real(path))))
