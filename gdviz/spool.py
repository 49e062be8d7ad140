"""Rows of numbers that are kept in a temporary file, where they are too many for memory."""

import math
import mmap
import tempfile
import weakref

import numpy as np

from gdviz.arrays import Floats
from gdviz.errors import InputError


class Spool:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)
        self._file.truncate(size := 8 * math.prod(shape))
        self._map = mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ)
        self._rows = np.frombuffer(self._map).reshape(shape)

    def __getitem__(self, rows: slice) -> Floats:
        return self._rows[rows]

    def __setitem__(self, rows: slice, numbers: Floats) -> None:
        # Not through the map, where a full disk would be a crash.
        try:
            self._file.seek(rows.start * self._rows.strides[0])
            self._file.write(np.ascontiguousarray(numbers, float).data)
            self._file.flush()
        except OSError as error:
            raise InputError(f"Cannot keep so many iterates in {tempfile.gettempdir()}: {error.strerror}.") from None

    def release(self) -> None:
        """Gives back the memory of the rows that were read. Windows does that by itself."""
        if hasattr(self._map, "madvise"):
            self._map.madvise(mmap.MADV_DONTNEED)
