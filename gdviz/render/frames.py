"""The files of a numbered sequence, such as frames/%04d.png."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import count, takewhile
from pathlib import Path

from gdviz.files import check_writable, real

NUMBERED = re.compile(r"%(0\d)?d")
_PNG_HEADER_BYTES = 33


def as_target(name: str | os.PathLike[str]) -> Path:
    """A name that ends with a separator is a folder of frames."""
    text = os.fspath(name)
    return Path(text, "%04d.png") if text.endswith(("/", os.sep)) else Path(text)


def frame_paths(pattern: Path, indices: Iterable[int]) -> Iterable[Path]:
    number = NUMBERED.search(pattern.name)
    assert number
    before, after = pattern.name[: number.start()], pattern.name[number.end() :]
    return (pattern.with_name(before + number[0] % index + after) for index in indices)


def _header(path: Path) -> bytes | None:
    """A PNG's says its size and its kind of pixel."""
    try:
        if path.is_symlink() or not path.is_file():
            return None
        with path.open("rb") as file:
            return file.read(_PNG_HEADER_BYTES)
    except OSError:
        return None


def old_tail(pattern: Path, length: int) -> list[Path]:
    """The frames by which the sequence on disk is longer than `length`.

    They carry on from its earlier frames with no gap and at the same size, which a stray 2024.png does not.
    """
    paths = iter(frame_paths(pattern, count(length - 1)))
    header = _header(next(paths))
    return [] if header is None else list(takewhile(lambda path: _header(path) == header, paths))


def check_frames(pattern: Path, length: int, inputs: Sequence[Path]) -> None:
    if not os.path.lexists(pattern.parent):
        # The folder will be made.
        check_writable(real(pattern.parent))
        return
    for path in (*frame_paths(pattern, range(length)), *old_tail(pattern, length)):
        check_writable(path, inputs)
