"""Reading text and writing files atomically."""

import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gdviz.errors import InputError


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > limit:
                raise InputError(f"{path.name} is past the limit of {limit:,} bytes.")
            return file.read(limit)
    except FileNotFoundError:
        raise InputError(f"No such file: {path}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def sha256_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def seen_from(folder: Path, path: str) -> str:
    """Relative where it can be: on Windows there is no relative path to another drive."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:
        return path


def decode(data: bytes) -> str:
    """By its byte-order mark, else as UTF-8, else as Windows-1252. Statistical detectors mistake mathematics."""
    from bs4 import UnicodeDammit

    # It would print a remark on an empty or binary file, which gets a better message from its reader.
    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_text(path: Path, limit: int) -> str:
    return decode(read_bytes(path, limit))


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns the system's refusals into messages."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path to write. It becomes `path` only if the block finishes."""
    target = path.resolve()
    with writing(path), tempfile.TemporaryDirectory(dir=target.parent, prefix=".gdviz-") as folder:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is not an ordinary file.")
        scratch = Path(folder, target.name)
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)
