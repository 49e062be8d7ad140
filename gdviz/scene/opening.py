"""What a SOURCE means: a preset, a lesson, a file, a folder or a formula."""

import os
import re
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from gdviz.errors import InputError
from gdviz.formula.reading import read_formula
from gdviz.formula.sizing import UnsizedError
from gdviz.notation import GREEK
from gdviz.scene import storage
from gdviz.scene.edits import new_scene
from gdviz.scene.library import lesson_files, lesson_slides, presets, slug
from gdviz.scene.scene import SOURCES, AnySource, Slides, with_inputs
from gdviz.scene.source import FormulaSource

_LOOKS_LIKE_A_PATH = re.compile(
    r"(?<!\bnp)(?<!\bmath)(?<!\bnumpy)(?<!\btorch)\.[A-Za-z][A-Za-z0-9]{1,5}$"
    r"|\.(?i:csv|tsv|txt|dat|xlsx?|gdviz|json)$|^(\.{0,2}|~)/|^[A-Za-z]:\\|^[\w./-]+/$|^[A-Za-z_-]{4,}(/[A-Za-z_][\w-]{3,})+$"
)


def open_slides(text: str, race: bool = False, size: int = 0) -> Slides:
    """With `race`, a problem that brings no runs gets several, where otherwise it gets one.

    `size` is that of a start, if one is given. It sizes a vector that the formula leaves open.
    """
    try:
        found = _find(text.strip(), race)
    except UnsizedError as error:
        if not size:
            raise
        found = _find(f"{text.strip()}\nwhere {error.name} in R^{size}", race)
    return found if isinstance(found, tuple) else (new_scene(found, race=race),)


@cache
def _built_in() -> dict[str, AnySource]:
    return {slug(title): source for kind in SOURCES for title, source in kind.built_in().items()}


def _find(text: str, race: bool) -> Slides | AnySource:
    name = slug(text)
    if name in presets():
        return (presets()[name].scene(),)
    if name in lesson_files():
        return lesson_slides(name)
    if name in (built_in := _built_in()):
        return built_in[name]
    # A file that happens to be called x must not hide the formula x. Path.exists would raise on a long formula.
    if os.path.exists(text) and (len(text) > 2 or Path(text).is_dir()):  # noqa: PTH110
        return open_path(Path(text), race)
    if len(text) < 4096 and _LOOKS_LIKE_A_PATH.search(text) and not re.search(r"[*^+=]|\d\.[exyz]\w*$", text):
        raise InputError(f"No such file: {text}")
    is_a_word = re.fullmatch(r"[a-z][a-z-]{3,}", name) and text not in GREEK
    close = get_close_matches(name, [*presets(), *lesson_files(), *built_in], n=1, cutoff=0.75) if is_a_word else []
    if is_a_word and (close or _is_hyphenated(text) or read_formula(text).typed.op == "name"):
        raise InputError(
            f"There is no preset, lesson or file named {text}." + "".join(f" Did you mean {each}?" for each in close)
        )
    read_formula(text)
    return FormulaSource(text)


def _is_hyphenated(text: str) -> bool:
    """Words, which nobody means as a difference of variables."""
    words = text.split("-")
    return len(words) > 1 and all(map(str.isalpha, words)) and any(len(w) > 4 and w not in GREEK for w in words)


def open_path(path: Path, race: bool = True) -> Slides:
    if path.suffix.lower() in storage.SUFFIXES or not path.exists():
        return storage.load_slides(path)
    for kind in SOURCES:
        if source := kind.at(path.resolve()):
            return (with_inputs(new_scene(source, race=race), path.resolve()),)
    raise InputError(f"{path.name} is not a scene, a table or a graph's folder.")
