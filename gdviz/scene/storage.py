"""The `.gdviz` file: a scene as readable JSON, with a format version."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from gdviz.errors import InputError
from gdviz.files import read_text, write_bytes
from gdviz.scene.migrations import VERSION, Json, migrated
from gdviz.scene.scene import Scene
from gdviz.scene.source import Value

SUFFIX = ".gdviz"
MAX_BYTES = 20_000_000


class _Header(msgspec.Struct):
    gdviz: int


class _RawFile(Value, frozen=True):
    gdviz: int
    scene: Json


class _File(Value, frozen=True):
    gdviz: int
    scene: Scene


def encode(scene: Scene, folder: Path) -> bytes:
    stored = _File(VERSION, replace(scene, source=scene.source.stored(folder)))
    return msgspec.json.format(msgspec.json.encode(stored), indent=1) + b"\n"


def decode(text: str, name: str, folder: Path) -> Scene:
    try:
        version = msgspec.json.decode(text, type=_Header).gdviz
        if not 1 <= version <= VERSION:
            remedy = " Update gdviz to open it." if version > VERSION else ""
            raise InputError(f"{name} has format version {version}, and this gdviz reads 1 to {VERSION}.{remedy}")
        current = migrated(msgspec.json.decode(text, type=_RawFile).scene, version)
        scene = msgspec.convert({"gdviz": VERSION, "scene": current}, _File).scene
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{name} is damaged, or not a gdviz scene: {error}.") from None
    return replace(scene, source=scene.source.restored(folder))


def save(scene: Scene, path: Path) -> None:
    write_bytes(path, encode(scene, path.resolve().parent))


def load(path: Path) -> Scene:
    return decode(read_text(path, MAX_BYTES), path.name, path.resolve().parent)
