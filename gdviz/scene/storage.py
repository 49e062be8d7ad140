"""The `.gdviz` file: one scene or a list of slides, as readable JSON with a format version."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from gdviz.errors import InputError
from gdviz.files import check_writable, is_same_file, read_text, real, write_bytes
from gdviz.notation import counted
from gdviz.scene.migrations import VERSION, Json, migrated
from gdviz.scene.scene import Origin, Scene, Slides, inputs_of, is_live
from gdviz.scene.source import Value

SUFFIX = ".gdviz"
SUFFIXES = (SUFFIX, ".json")
MAX_BYTES = 20_000_000
MAX_SLIDES = 200

_UNKNOWN = re.compile(r"Object contains unknown field|Invalid (enum )?value")
_TOO_LONG = re.compile(r"Expected `str` of length <= (\d+) - at `\$\.(?:scene|slides\[(\d+)\])\.(.*)`")


class _Header(msgspec.Struct):
    gdviz: int


class _RawFile(Value, frozen=True):
    gdviz: int
    scene: Json | None = None
    slides: list[Json] = []


class _File(Value, frozen=True):
    scene: Scene | None = None
    slides: Slides = ()


def check_count(count: int) -> None:
    if count > MAX_SLIDES:
        raise InputError(f"{count:,} slides is past the limit of {MAX_SLIDES}.")


def slide_index(slides: Sequence[Scene], number: int | None) -> int:
    """`number` counts from 1. Without one, the first slide that takes steps, since one with none only sets a scene."""
    if number is None:
        return next((index for index, scene in enumerate(slides) if scene.steps), 0)
    if not 1 <= number <= len(slides):
        raise InputError(f"There is no slide {number}: this has {counted(len(slides), 'slide')}, counted from 1.")
    return number - 1


def slide_of(slides: Sequence[Scene], number: int | None) -> Scene:
    return slides[slide_index(slides, number)]


def encode(scene: Scene, folder: Path) -> bytes:
    return encode_slides([scene], folder)


def encode_slides(slides: Sequence[Scene], folder: Path) -> bytes:
    """Reads back what it made, so that whatever a field or a limit refuses on opening is refused on saving."""
    if not slides:
        raise _would_not_open("there is no slide")
    check_count(len(slides))
    if any(map(is_live, slides)):
        raise _would_not_open("it holds objects from Python")
    stored = [replace(scene, source=scene.source.stored(folder), origin=msgspec.UNSET) for scene in slides]
    try:
        body = {"scene": stored[0]} if len(stored) == 1 else {"slides": _sharing_tables(msgspec.to_builtins(stored))}
        data = msgspec.json.format(msgspec.json.encode({"gdviz": VERSION} | body), indent=1) + b"\n"
        if len(data) > MAX_BYTES:
            raise _would_not_open(f"its {len(data):,} bytes are past the limit of {MAX_BYTES:,}")
        _parsed(data, "The scene", folder)
    except UnicodeEncodeError:
        raise _would_not_open("a name or a label in it is not valid Unicode") from None
    except msgspec.MsgspecError as error:
        if long := _TOO_LONG.fullmatch(str(error)):
            field = f"{long[3]} on slide {int(long[2]) + 1}" if long[2] else long[3]
            raise _would_not_open(f"{field} is past the limit of {int(long[1]):,} characters") from None
        raise _would_not_open(str(error)) from None
    return data


def _would_not_open(cause: str) -> InputError:
    return InputError(f"Not saved, since the scene would not open again: {cause}.")


def _sharing_tables(slides: list[Json]) -> list[Json]:
    """An embedded table is written once, and later slides name the one that has it."""
    first_with: dict[object, int] = {}
    for number, slide in enumerate(slides, 1):
        match slide["source"]:
            case {"data": {"kind": "embedded"} as table}:
                if (first := first_with.setdefault(tuple(table.items()), number)) != number:
                    slide["source"]["data"] = {"like": first}
    return slides


def _written_out(slides: list[Json]) -> list[Json]:
    """With each `like` replaced by what it stands for."""
    whole: list[Json] = []

    def earlier(number: Any) -> Json:
        if type(number) is not int or not 1 <= number <= len(whole):
            raise msgspec.ValidationError(f"On slide {len(whole) + 1}, `like` must be the number of an earlier slide")
        return whole[number - 1]

    for slide in slides:
        if "like" in slide:
            slide = _laid_over(earlier(slide.pop("like")), slide)
        match slide.get("source"):
            case {"data": {"like": number, **others}} if not others:
                match earlier(number):
                    case {"source": {"data": table}}:
                        slide["source"] = slide["source"] | {"data": table}
                    case _:
                        raise msgspec.ValidationError(f"Slide {number} has no table for slide {len(whole) + 1} to use")
        whole.append(slide)
    return whole


def _laid_over(model: Json, slide: Json) -> Json:
    """A display, and a source that names no kind, change only the fields that they give."""
    merged = model | slide
    for name in ("display", "source"):
        under, over = model.get(name), slide.get(name)
        if isinstance(under, dict) and isinstance(over, dict) and "kind" not in over:
            merged[name] = under | over
    return merged


def _parsed(text: str | bytes, name: str, folder: Path) -> Slides:
    version = msgspec.json.decode(text, type=_Header).gdviz
    if not 1 <= version <= VERSION:
        remedy = " Update gdviz to open it." if version > VERSION else ""
        raise InputError(f"{name} has format version {version}, and this gdviz reads 1 to {VERSION}.{remedy}")
    raw = msgspec.json.decode(text, type=_RawFile)
    if (raw.scene is None) == (not raw.slides):
        raise msgspec.ValidationError("Expected either a `scene` or a list of `slides`")
    if raw.slides and version == 1:
        raise msgspec.ValidationError('A list of `slides` needs `"gdviz": 2`')
    check_count(len(raw.slides))
    if raw.scene is None:
        body: Json = {"slides": [migrated(each, version, folder) for each in _written_out(raw.slides)]}
    else:
        body = {"scene": migrated(raw.scene, version, folder)}
    file = msgspec.convert(body, _File)
    try:
        # As the keys of computations will be.
        for scene in (file.scene, *file.slides):
            msgspec.msgpack.encode(scene, enc_hook=id)
    except OverflowError:
        raise msgspec.ValidationError("A whole number in it has too many digits") from None
    return file.slides if file.scene is None else (file.scene,)


def decode(text: str, name: str, folder: Path) -> Scene:
    """The first slide."""
    return decode_slides(text, name, folder)[0]


def decode_slides(text: str, name: str, folder: Path) -> Slides:
    try:
        slides = _parsed(text, name, folder)
    except (msgspec.DecodeError, RecursionError) as error:
        if _UNKNOWN.match(str(error)):
            raise InputError(
                f"{name} holds something that this gdviz does not know: {error}. "
                "If a newer gdviz saved it, update gdviz to open it. If it was typed, check the spelling."
            ) from None
        cause = re.sub(r"\(byte (\d+)\)", lambda at: f"(line {_line_at(text, int(at[1]))})", str(error))
        raise InputError(f"{name} is damaged, or not a gdviz scene: {cause}.") from None
    return tuple(replace(scene, source=scene.source.restored(folder), origin=Origin()) for scene in slides)


def _line_at(text: str, byte: int) -> int:
    return text.encode()[:byte].count(b"\n") + 1


def check_target(scene: Scene, path: Path) -> None:
    check_writable(path, inputs_of(scene))
    if path.suffix.lower() not in SUFFIXES:
        raise _would_not_open(f"the name {path.name} does not end with {SUFFIX}")


def save(scene: Scene, path: Path) -> None:
    """A slide that is saved to the file that it came from takes its own place there, and the others stay."""
    save_slides(among_its_own(scene, path), path)


def among_its_own(scene: Scene, path: Path) -> Slides:
    """With the other slides of that file, if it is one of them."""
    if (at := scene.origin.slide) is None or not (is_same_file(path, Path(scene.origin.scene_file)) and path.exists()):
        return (scene,)
    slides = load_slides(path)
    return *slides[:at], scene, *slides[at + 1 :]


def save_slides(slides: Sequence[Scene], path: Path) -> None:
    for scene in slides:
        check_target(scene, path)
    write_bytes(path, encode_slides(slides, real(path).parent))


def load(path: Path) -> Scene:
    """The first slide."""
    return load_slides(path)[0]


def load_slides(path: Path) -> Slides:
    slides = decode_slides(read_text(path, MAX_BYTES), path.name, real(path).parent)
    linked = tuple(dict.fromkeys(str(each) for scene in slides for each in scene.source.linked_files()))
    if len(slides) == 1:
        return (replace(slides[0], origin=Origin(str(real(path)))),)
    # Writing from one slide must spare the inputs of the others too.
    return tuple(replace(scene, origin=Origin(str(real(path)), linked, at)) for at, scene in enumerate(slides))
