"""Where a table's rows are: in the scene itself, in a file beside it, or made from a seed."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias

from msgspec import Meta
from msgspec.structs import replace

from gdviz.errors import InputError
from gdviz.files import read_bytes, seen_from, sha256_of
from gdviz.problems.regression.samples import synthetic_table
from gdviz.problems.tables.reading import WORKBOOK_SUFFIXES, parse_table, parse_workbook, read_table
from gdviz.problems.tables.text import file_blocks
from gdviz.problems.tables.types import Table
from gdviz.scene.source import Progress, Value, unwatched

MAX_EMBEDDED_BYTES = 250_000
MAX_SYNTHETIC_ROWS = 1_000_000
MAX_SYNTHETIC_FEATURES = 20

Name = Annotated[str, Meta(max_length=5_000)]


class Rows(Value, frozen=True, tag_field="kind", omit_defaults=True):
    def table(self, progress: Progress) -> Table:
        raise NotImplementedError

    def stored(self, folder: Path) -> Self:
        return self

    def restored(self, folder: Path) -> Self:
        return self


class Embedded(Rows, frozen=True, tag="embedded"):
    """The file as it was, so that messages and the inspector give its own line numbers."""

    name: Name
    text: str = ""
    workbook: bytes = b""
    credit: Name = ""
    lenient: bool = False
    """Read as version 1 scenes were: see `read_table`."""

    def table(self, progress: Progress) -> Table:
        if self.workbook:
            return parse_workbook(self.workbook, self.name, self.lenient)
        return parse_table(self.text, self.name, self.lenient)


class Synthetic(Rows, frozen=True, tag="synthetic", omit_defaults=False):
    shape: Literal["line", "plane", "classes", "growth"]
    rows: Annotated[int, Meta(ge=2, le=MAX_SYNTHETIC_ROWS)] = 60
    features: Annotated[int, Meta(ge=1, le=MAX_SYNTHETIC_FEATURES)] = 2
    noise: Annotated[float, Meta(ge=0, le=5)] = 1.0
    correlation: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    seed: Annotated[int, Meta(ge=0, le=2**53)] = 0

    def table(self, progress: Progress) -> Table:
        return synthetic_table(self.shape, self.rows, self.features, self.noise, self.correlation, self.seed)


class Linked(Rows, frozen=True, tag="file"):
    """Until it is stored, a file is known by its stamp, since a checksum would hold up the window."""

    path: Name
    sha256: Name = ""
    stamp: Name = ""
    lenient: bool = False

    def table(self, progress: Progress) -> Table:
        progress(0.0)
        # Where there is a checksum, a file that was merely touched is still the same.
        checksum = _checksum(self.path, _stamp(self.path) if self.sha256 else self.stamp)
        if self.sha256 not in ("", checksum):
            raise _changed(self.path)
        return read_table(Path(self.path), progress, self.lenient)

    def stored(self, folder: Path) -> Self:
        path = seen_from(folder, self.path)
        return replace(self, path=path, sha256=self.sha256 or _checksum(self.path, self.stamp), stamp="")

    def restored(self, folder: Path) -> Self:
        path = os.path.normpath(folder / self.path)
        # With the stamp, a file that changed is another source, and what was read before is not reused.
        return replace(self, path=path, stamp=_stamp(path))


AnyRows: TypeAlias = Embedded | Synthetic | Linked


def rows_at(path: Path) -> Embedded | Linked:
    if path.stat().st_size > MAX_EMBEDDED_BYTES:
        return Linked(str(path), stamp=_stamp(str(path)))
    name = path.name.encode(errors="replace").decode()
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return Embedded(name, workbook=read_bytes(path, MAX_EMBEDDED_BYTES))
    return Embedded(name, "".join(file_blocks(path, unwatched)))


def _stamp(path: str) -> str:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise InputError(f"The scene's table is not at {path}. If it has moved, move it back, or open it anew.")
    status = Path(path).stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def _changed(path: str) -> InputError:
    return InputError(f"{path} has changed since this scene was made. Put the old file back, or open it anew.")


@lru_cache(maxsize=64)
def _checksum(path: str, stamp: str) -> str:
    """Remembered from when the file was read, so that saving never reads it again."""
    if _stamp(path) != stamp:
        raise _changed(path)
    return sha256_of(Path(path)).hex()
