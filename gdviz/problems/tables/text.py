"""A table's text in blocks of whole lines, so that a big file is never in memory at once."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gdviz.errors import InputError
from gdviz.files import Progress, decode, reading
from gdviz.problems.tables.types import MAX_ROWS, too_many_rows

BLOCK_SIZE = 2 << 20
_OPENING_SIZE = 4096
_SPARE_LINES = 1000  # for titles and comments, when lines stand in for rows
_LONGEST_LINE = 4_000_000
_LONGEST_QUOTED_CELL = 100  # lines


def file_blocks(path: Path, progress: Progress) -> Iterator[str]:
    with reading(path) as file:
        size = os.fstat(file.fileno()).st_size
        _refuse_too_many_lines(file, size, path.name)
        for block in _whole_lines(_decoded(file, path.name), path.name):
            yield block
            progress(min(file.tell() / max(size, 1), 1.0))


def text_blocks(text: str, name: str) -> Iterator[str]:
    text = text.removeprefix("\N{BYTE ORDER MARK}")
    return _whole_lines((text[at : at + BLOCK_SIZE] for at in range(0, len(text), BLOCK_SIZE)), name)


def _refuse_too_many_lines(file: BinaryIO, size: int, name: str) -> None:
    """Counts lines ahead of any parsing, where the opening suggests that there may be too many."""
    if size < MAX_ROWS:
        return
    if file.read(1 << 16).count(b"\n") * size / (1 << 16) > MAX_ROWS / 2:
        lines = 0
        while data := file.read(BLOCK_SIZE):
            lines += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
            if lines > MAX_ROWS + _SPARE_LINES:
                raise too_many_rows(name)
    file.seek(0)


def _decoded(file: BinaryIO, name: str) -> Iterator[str]:
    # Every block is decoded behind the file's opening, which holds the byte-order mark.
    opening = _read_whole_characters(file, _OPENING_SIZE)
    known = decode(opening)
    yield known + _decode_after(opening, known, _read_whole_characters(file, BLOCK_SIZE), name)
    while data := _read_whole_characters(file, BLOCK_SIZE):
        yield _decode_after(opening, known, data, name)


def _decode_after(opening: bytes, known: str, data: bytes, name: str) -> str:
    text = decode(opening + data)
    if not text.startswith(known):
        raise InputError(f"{name} is not text in one encoding. Save it again as CSV in UTF-8.")
    return text[len(known) :]


def _read_whole_characters(file: BinaryIO, size: int) -> bytes:
    """No character of any encoding runs on past four aligned bytes below 128."""
    parts = [file.read(size)]
    while not parts[-1][-4:].isascii():
        parts.append(file.read(_OPENING_SIZE))
    return b"".join(parts)


def _whole_lines(pieces: Iterable[str], name: str) -> Iterator[str]:
    rest = ""
    for piece in pieces:
        if len(rest) >= BLOCK_SIZE // 2:
            end = _end_of_rows(rest)
            if end:
                yield rest[:end]
            elif len(rest) > _LONGEST_LINE:
                raise InputError(f"{name} has a line past the limit of {_LONGEST_LINE:,} characters.")
            rest = rest[end:]
        rest = _plain_line_ends(rest + piece)
    if rest := rest.rstrip("\r\n\x1a"):
        yield rest + "\n"


def _plain_line_ends(text: str) -> str:
    if "\r" not in text:
        return text
    # Closing CRs wait for the LF that may follow. Python's csv module on Windows writes two of them.
    body = text.rstrip("\r")
    return body.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") + text[len(body) :]


def _end_of_rows(text: str) -> int:
    """Just after the last line end that is outside quotes."""
    last = end = text.rfind("\n") + 1
    quotes = text.count('"', 0, end) if '"' in text else 0
    for _ in range(_LONGEST_QUOTED_CELL):
        if quotes % 2 == 0:
            return end
        start = text.rfind("\n", 0, end - 1) + 1
        quotes, end = quotes - text.count('"', start, end), start
    return last  # the odd one was an inch mark or the like
