"""Where a table's rows are: in the scene itself, in a file beside it, or made from a seed."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias

from msgspec import Meta
from msgspec.structs import replace

from gdviz.errors import InputError
from gdviz.files import changed_error, checksum, read_bytes, seen_from, stamp_of
from gdviz.problems.regression.samples import synthetic_table
from gdviz.problems.settings import Setting, check_fields
from gdviz.problems.tables import frames
from gdviz.problems.tables.reading import WORKBOOK_SUFFIXES, parse_frame, parse_table, parse_workbook, read_table
from gdviz.problems.tables.text import file_blocks
from gdviz.problems.tables.types import Table
from gdviz.scene.source import Progress, Value, unwatched

MAX_EMBEDDED_BYTES = 250_000
_several = partial(Setting, only_with=("shape", ("plane", "classes")))
_CORRELATION = _several(about="Between any two features", low=0, high=1, brackets="[)", title="corr.")

Name = Annotated[str, Meta(max_length=5_000)]


class TableData(Value, frozen=True, tag_field="kind", omit_defaults=True):
    def table(self, progress: Progress) -> Table:
        raise NotImplementedError


class Embedded(TableData, frozen=True, tag="embedded"):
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


class Packed(TableData, frozen=True, tag="frame"):
    """A data frame or arrays."""

    arrow: bytes

    def table(self, progress: Progress) -> Table:
        return parse_frame(self.arrow, frames.NAME)


class Synthetic(TableData, frozen=True, tag="synthetic", omit_defaults=False):
    shape: Literal["line", "plane", "classes", "growth", "xor", "moons", "circles", "spirals", "wave"]
    rows: Annotated[int, Setting(about="How many rows to make", low=2, high=1_000_000)] = 60
    noise: Annotated[float, Setting(about="Standard deviation of the noise", low=0, high=5)] = 1.0
    seed: Annotated[int, Setting(about="One seed gives one table", low=0, high=2**53, title="data seed")] = 0
    features: Annotated[int, _several(about="How many features to make", low=1, high=20)] = 2
    correlation: Annotated[float, _CORRELATION] = 0.0

    def __post_init__(self) -> None:
        check_fields(self)

    def table(self, progress: Progress) -> Table:
        return synthetic_table(self.shape, self.rows, self.features, self.noise, self.correlation, self.seed)


class Linked(TableData, frozen=True, tag="file"):
    """Until it is stored, a file is known by its stamp, since a checksum would hold up the window."""

    path: Name
    sha256: Name = ""
    stamp: Name = ""
    lenient: bool = False

    def table(self, progress: Progress) -> Table:
        progress(0.0)
        path, stamp = Path(self.path), _stamp(self.path)
        # Where there is a checksum, a file that was merely touched is still the same.
        found = checksum(path, stamp if self.sha256 else self.stamp).hex()
        if self.sha256 not in ("", found):
            raise changed_error(path)
        return read_table(path, progress, self.lenient)

    def stored(self, folder: Path) -> Self:
        sha256 = self.sha256 or checksum(Path(self.path), self.stamp).hex()
        return replace(self, path=seen_from(folder, self.path), sha256=sha256, stamp="")

    def restored(self, folder: Path) -> Self:
        path = os.path.normpath(folder / self.path)
        # With the stamp, a file that changed is another source, and what was read before is not reused.
        return replace(self, path=path, stamp=_stamp(path))


AnyTableData: TypeAlias = Embedded | Packed | Synthetic | Linked


def table_data_at(path: Path) -> Embedded | Linked:
    if path.stat().st_size > MAX_EMBEDDED_BYTES:
        return Linked(str(path), stamp=_stamp(str(path)))
    name = path.name.encode(errors="replace").decode()
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return Embedded(name, workbook=read_bytes(path, MAX_EMBEDDED_BYTES))
    return Embedded(name, "".join(file_blocks(path, unwatched)))


def _stamp(path: str) -> str:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise InputError(f"The scene's table is not at {path}. If it has moved, move it back, or open it anew.")
    return stamp_of(Path(path))
