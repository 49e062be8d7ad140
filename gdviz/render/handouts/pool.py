"""A slide's data, in which whatever recurs is kept once and named by its index."""

import base64
import io
import zlib
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
from PIL import Image
from PySide6.QtGui import QImage

from gdviz.arrays import Floats

GRAIN = 10
"""Points are whole numbers of these parts of a page unit."""
_GAP = np.iinfo(np.int32).min
_USUAL_CHUNK = 29
_GZIP = 31


class Pool:
    def __init__(self) -> None:
        self.letters: set[str] = set()
        """Those that the page's fonts must have."""
        self._indices: dict[bytes, int] = {}
        self._chunks: dict[bytes, int] = {}
        self._paths: dict[bytes, list[int]] = {}
        self._packer, self._packed = zlib.compressobj(6, wbits=_GZIP), bytearray()

    @property
    def size(self) -> int:
        """In the page's bytes, but for the little that is still to be compressed."""
        return len(self._packed) * 4 // 3

    def add(self, value: Any) -> int:
        if (data := msgspec.json.encode(value)) not in self._indices:
            self._packed += self._packer.compress((b"," if self._indices else b"[") + data)
            self._indices[data] = len(self._indices)
            if not data.isascii():
                self.letters.update(data.decode())
        return self._indices[data]

    def points(self, points: Floats) -> list[int]:
        """Chunks of moves, with null where the pen lifts.

        The points themselves decide where the cuts fall, so a path that grows at either end keeps its other chunks.
        """
        if (key := points.tobytes()) not in self._paths:
            self._paths[key] = self._cut(points)
        return self._paths[key]

    def _cut(self, points: Floats) -> list[int]:
        is_gap = ~np.isfinite(points[:, 0] + points[:, 1])
        whole = np.rint(GRAIN * np.clip(np.where(is_gap[:, None], 0, points), -1e5, 1e5)).astype(np.int32)
        whole[is_gap] = _GAP
        whole = whole[np.append(True, (whole[1:] != whole[:-1]).any(axis=1))[: len(whole)]]
        cuts = np.flatnonzero((7 * whole[:, 0] + 13 * whole[:, 1]) % _USUAL_CHUNK == 1)
        return [
            self._chunk(whole[first:end]) for first, end in pairwise([0, *cuts.tolist(), len(whole)]) if end > first
        ]

    def _chunk(self, whole: Any) -> int:
        if (key := whole.tobytes()) not in self._chunks:
            moves: list[int | None] = []
            x = y = 0
            for to_x, to_y in whole.tolist():
                if to_x == _GAP:
                    moves.append(None)
                else:
                    moves += to_x - x, to_y - y
                    x, y = to_x, to_y
            self._chunks[key] = self.add(moves)
        return self._chunks[key]

    def image(self, image: QImage, quality: int | None = None) -> int:
        return self.add(image_address(image, quality))

    def closed_with(self, root: Any) -> str:
        """A JSON list that ends with `root`, as gzip in base 64."""
        self.add(root)
        return base64.b64encode(self._packed + self._packer.compress(b"]") + self._packer.flush()).decode()


def image_address(image: QImage, quality: int | None = None) -> str:
    """Without a quality, nothing is lost."""
    image, file = image.convertToFormat(QImage.Format.Format_RGBA8888), io.BytesIO()
    pixels = Image.frombytes("RGBA", (image.width(), image.height()), bytes(image.constBits()))
    pixels.save(
        file, "WEBP", lossless=quality is None, quality=quality or 30, alpha_quality=60 if quality else 100, method=3
    )
    return f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"
