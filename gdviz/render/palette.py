"""A GIF's one palette."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gdviz.arrays import Ints
from gdviz.figures.theme import blend

UNCHANGED = 255
"""The index of a pixel that stays as it was in the last frame."""
_ROUNDS = 6
_MOST_SAMPLED = 12_000


class Palette:
    """Each ink, whole and fading into the paper, and then the colours that best cover some sample pixels.

    Pillow's own lookup drops two bits a channel, which turns white paper grey and merges bands.
    """

    def __init__(self, samples: NDArray[np.uint32], inks: Sequence[str], paper: str) -> None:
        from PIL import Image

        strengths = np.array([1, 0.6, 0] if len(inks) <= 16 else [1, 0])
        kept = np.unique(np.rint(255 * np.vstack([blend((paper, ink), strengths) for ink in inks])), axis=0)
        packed, counts = np.unique(samples, return_counts=True)
        commonest = np.argsort(counts)[-_MOST_SAMPLED:]
        rgb, counts = _channels(packed[commonest]), counts[commonest]
        # By their counts alone, the ground's many shades would leave nothing for thin lines.
        spread = Image.fromarray(np.repeat(rgb, np.ceil(np.sqrt(counts)).astype(int), axis=0).astype(np.uint8)[None])
        others = spread.quantize(UNCHANGED - len(kept), Image.Quantize.MEDIANCUT).getpalette() or []
        self._colours = np.vstack([kept, np.reshape(others, (-1, 3))])[:UNCHANGED].astype(np.float32)
        for _ in range(_ROUNDS):
            # Lloyd's algorithm, with the kept colours held fast.
            nearest, size = self._nearest(rgb), len(self._colours)
            totals = np.bincount(nearest, counts, size)
            sums = np.column_stack([np.bincount(nearest, counts * channel, size) for channel in rgb.T])
            moves = (totals > 0) & (np.arange(size) >= len(kept))
            self._colours[moves] = np.rint(sums[moves] / totals[moves, None])
        self._known = np.full(1 << 24, UNCHANGED, dtype=np.uint8)
        self.bytes = self._colours.astype(np.uint8).tobytes().ljust(768, b"\0")

    def _nearest(self, rgb: NDArray[np.float32]) -> Ints:
        return np.asarray(((self._colours**2).sum(axis=1) - 2 * rgb @ self._colours.T).argmin(axis=1))

    def nearest(self, pixels: NDArray[np.uint32]) -> NDArray[np.uint8]:
        packed = pixels & 0xFFFFFF
        if len(new := np.unique(packed[self._known[packed] == UNCHANGED])):
            self._known[new] = self._nearest(_channels(new))
        return np.asarray(self._known[packed])


def _channels(packed: NDArray[np.uint32]) -> NDArray[np.float32]:
    return np.column_stack([packed >> 16 & 255, packed >> 8 & 255, packed & 255]).astype(np.float32)
