"""Reading files, telling whether they have changed, and writing them atomically."""

import hashlib
import logging
import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import BufferedReader
from pathlib import Path

from gdviz.errors import InputError

Progress = Callable[[float], None]
"""Told the share done so far. It may raise, to cancel."""


def unwatched(share: float) -> None:
    """The progress of a caller who does not care."""


@contextmanager
def reading(path: Path) -> Iterator[BufferedReader]:
    """Turns the system's refusals into messages."""
    try:
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:
        raise InputError(f"No such file: {path}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


def read_bytes(path: Path, limit: int) -> bytes:
    with reading(path) as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise InputError(f"{path.name} is past the limit of {limit:,} bytes.")
        return file.read(limit)


def _sha256(path: Path) -> bytes:
    with reading(path) as file:
        return hashlib.file_digest(file, "sha256").digest()


def stamp_of(path: Path) -> str:
    """Changes when the file does, and costs no reading."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def changed_error(path: Path) -> InputError:
    return InputError(f"{path} has changed since this scene was made. Put the old file back, or open it anew.")


@lru_cache(maxsize=64)
def checksum(path: Path, stamp: str) -> bytes:
    """Of the file as it was at `stamp`. Remembered, so that saving need not read it again."""
    digest = _sha256(path)
    if stamp_of(path) != stamp:
        raise changed_error(path)
    return digest


def fingerprint(path: Path | None) -> bytes | None:
    """Tells later whether a file has changed. None if there is nothing to read."""
    with suppress(InputError):
        return _sha256(path) if path else None
    return None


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


def real(path: Path) -> Path:
    """Where a path leads. `Path.resolve` would raise on a loop of links."""
    return Path(os.path.realpath(path))


def is_same_file(one: Path, other: Path) -> bool:
    """Through symbolic links, hard links, and names that differ in case where the disk ignores case."""
    try:
        first, second = one.stat(), other.stat()
    except OSError:
        return os.path.normcase(real(one)) == os.path.normcase(real(other))
    # Some network drives give every file the same number.
    return os.path.samestat(first, second) and (first.st_size, first.st_mtime) == (second.st_size, second.st_mtime)


def check_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuses what can be known before any work: one of `inputs`, a read-only file, a missing folder."""
    for each in inputs:
        if is_same_file(path, each):
            raise InputError(f"Cannot write {path}: that would overwrite the input {each.name}. Choose another name.")
    with writing(path):
        try:
            mode = path.stat().st_mode
        except FileNotFoundError:
            if not real(path).parent.is_dir():
                raise InputError(f"Cannot write {path}: there is no folder {real(path).parent}.") from None
            return
    if not stat.S_ISREG(mode):
        raise InputError(f"Cannot write {path}: it is not an ordinary file.")
    # Renaming over a file asks only its folder's permission, and the system lets root write anything.
    if not (mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) and os.access(path, os.W_OK)):
        raise InputError(f"Cannot write {path}: it is read-only.")


@contextmanager
def replacing(path: Path, sync: bool = True) -> Iterator[Path]:
    """Yields a scratch path to write. It becomes `path` only if the block finishes."""
    check_writable(path)
    target = real(path)
    # Not from tempfile, whose files and folders are private: this one takes the permissions that its folder gives.
    scratch = target.with_name(f".gdviz-{secrets.token_hex(8)}.tmp")
    try:
        with writing(path):
            scratch.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, scratch)
            yield scratch
            if sync:
                with scratch.open("rb+") as file:
                    os.fsync(file.fileno())
            scratch.replace(target)
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)
