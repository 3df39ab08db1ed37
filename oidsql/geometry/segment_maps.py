"""Panoptic PNGs as runs of equal pixels, row by row. All that follows the decoding works on those few runs."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from oidsql.engine.system import require
from oidsql.model.errors import OidsqlError
from oidsql.model.value import Value

_COLOUR = 0xFFFFFF


class SegmentMap(Value, frozen=True):
    width: int
    height: int
    # Each run's first pixel, and its segment's id.
    starts: Any
    ids: Any

    def to_bytes(self) -> bytes:
        return bytes(self.starts.tobytes() + self.ids.tobytes())

    @classmethod
    def from_bytes(cls, width: int, height: int, content: bytes) -> SegmentMap:
        starts, ids = np.frombuffer(content, "<i4").reshape(2, -1)
        return cls(width, height, starts, ids)

    def extents(self) -> dict[int, tuple[int, ...]]:
        """For each id, its number of pixels, and the x, y, width and height of its bounds."""
        order = np.argsort(self.ids, kind="stable")
        ids, starts, lengths = self.ids[order], self.starts[order], _lengths(self.starts, self)[order]
        firsts = np.flatnonzero(np.concatenate([[True], ids[1:] != ids[:-1]]))
        (top, left), (bottom, right) = np.divmod(starts, self.width), np.divmod(starts + lengths - 1, self.width)
        wraps = bottom > top  # A run that goes on in the next row spans the whole width.
        x, y = np.minimum.reduceat(np.where(wraps, 0, left), firsts), top[firsts]
        width = np.maximum.reduceat(np.where(wraps, self.width - 1, right), firsts) + 1 - x
        columns = (np.add.reduceat(lengths, firsts), x, y, width, np.maximum.reduceat(bottom, firsts) + 1 - y)
        return dict(zip(ids[firsts].tolist(), zip(*(column.tolist() for column in columns), strict=True), strict=True))

    def shared_with(self, other: SegmentMap) -> dict[int, tuple[list[int], list[int]]]:
        """For each id, the other map's ids on its pixels, and the number of pixels of each."""
        both = np.concatenate([self.starts, other.starts])
        order = np.argsort(both, kind="stable")
        # In the merged order, each map's current run is the number of its starts so far.
        own = np.cumsum(order < len(self.starts))
        theirs = np.arange(len(both)) - own
        pairs = self.ids[own - 1].astype(np.int64) << 24 | other.ids[theirs]
        keys, places = np.unique(pairs, return_inverse=True)
        pixels = np.bincount(places, _lengths(both[order], self)).astype(np.int64)
        found: dict[int, tuple[list[int], list[int]]] = {}
        for key, count in zip(keys[pixels > 0].tolist(), pixels[pixels > 0].tolist(), strict=True):
            ids, counts = found.setdefault(key >> 24, ([], []))
            ids.append(key & _COLOUR)
            counts.append(count)
        return found


def _lengths(starts: Any, whole: SegmentMap) -> Any:
    return np.concatenate([starts[1:], [whole.width * whole.height]]) - starts


def read_map(path: Path) -> SegmentMap:
    """A pixel's id is R + 256 G + 65536 B."""
    image = require("PIL.Image", "images", "Reading panoptic PNGs")
    try:
        with image.open(path, formats=["PNG"]) as png:
            if png.mode not in ("RGB", "RGBA"):
                raise OidsqlError(f"{path} has no colour channels. Save each id as R + 256 G + 65536 B, in an RGB PNG.")
            content = (png if png.mode == "RGB" else png.convert("RGB")).tobytes("raw", "RGBX")
    except (OSError, SyntaxError, ValueError, image.DecompressionBombError) as error:
        raise OidsqlError(f"{path} cannot be read as a PNG ({error}). Copy or export it again.") from None
    pixels = np.frombuffer(content, "<i4")
    starts = np.concatenate([[0], np.flatnonzero(pixels[1:] != pixels[:-1]) + 1]).astype("<i4")
    return SegmentMap(png.width, png.height, starts, pixels[starts] & _COLOUR)
