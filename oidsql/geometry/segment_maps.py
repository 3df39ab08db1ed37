"""Panoptic PNGs as runs of equal pixels, row by row. All that follows the decoding works on a batch of runs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from oidsql.engine.system import require
from oidsql.geometry.working_memory import reuse_large_blocks
from oidsql.model.errors import OidsqlError
from oidsql.model.value import Value

MOST_IDS = 20_000
_ID_BITS, _COLOUR = 24, 0xFFFFFF
reuse_large_blocks()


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


def _end_to_end(maps: Sequence[SegmentMap]) -> tuple[Any, Any, Any]:
    """The runs of all, as if of one map: their starts and its end; their ids, above which stands the map's place."""
    ends = np.cumsum([0, *(one.width * one.height for one in maps)])
    places = np.repeat(np.arange(len(maps)), [len(one.ids) for one in maps])
    starts = np.concatenate([one.starts for one in maps]) + ends[places]
    return starts, ends[-1], places << _ID_BITS | np.concatenate([one.ids for one in maps])


def _by_map(count: int, keys: Any, values: Iterable[Any]) -> list[dict[int, Any]]:
    found: list[dict[int, Any]] = [{} for _ in range(count)]
    for key, value in zip(keys.tolist(), values, strict=True):
        found[key >> _ID_BITS][key & _COLOUR] = value
    return found


def _groups(keys: Any) -> tuple[Any, Any]:
    """The order that sorts the keys, and where in it each key is first."""
    bits = len(keys).bit_length()
    packed = np.sort(keys << bits | np.arange(len(keys)))  # Several times as fast as argsort.
    return packed & ((1 << bits) - 1), np.flatnonzero(np.diff(packed >> bits, prepend=-1))


def extents(maps: Sequence[SegmentMap]) -> list[dict[int, list[int]]]:
    """For each map and id: its number of pixels, and the x, y, width and height of its bounds."""
    starts, end, ids = _end_to_end(maps)
    order, firsts = _groups(ids)
    lengths = np.diff(starts, append=end)[order].astype(np.int32)
    widths = np.array([one.width for one in maps], np.int32)[ids[order] >> _ID_BITS]
    local = np.concatenate([one.starts for one in maps])[order]
    top, left = np.divmod(local, widths)
    wraps = left + lengths > widths  # A run that goes on in the next row spans the whole width.
    x, y = np.minimum.reduceat(np.where(wraps, 0, left), firsts), top[firsts]
    right = np.maximum.reduceat(np.minimum(left + lengths, widths), firsts)
    bottom = (np.maximum.reduceat(local + lengths, firsts) - 1) // widths[firsts] + 1
    measures = np.stack([np.add.reduceat(lengths, firsts), x, y, right - x, bottom - y], axis=1)
    return _by_map(len(maps), ids[order[firsts]], measures.tolist())


def shared(maps: Sequence[SegmentMap], others: Sequence[SegmentMap]) -> list[dict[int, tuple[list[int], list[int]]]]:
    """For each map and id: the ids that the other map of that size has on its pixels, and the pixels of each."""
    (starts, end, ids), (other_starts, _, other_ids) = _end_to_end(maps), _end_to_end(others)
    marked = np.sort(np.concatenate([starts << 1, other_starts << 1 | 1]))
    # In the merged order, each side's current run is the number of its starts so far.
    theirs = np.cumsum(marked & 1)
    lengths = np.diff(marked >> 1, append=end)
    kept = np.flatnonzero(lengths)
    pairs = ids[kept - theirs[kept]] << _ID_BITS | other_ids[theirs[kept] - 1] & _COLOUR
    keys = np.sort(pairs)
    keys = keys[np.diff(keys, prepend=-1) > 0]
    pixels = np.bincount(np.searchsorted(keys, pairs), lengths[kept]).astype(int).tolist()
    firsts = np.diff(keys >> _ID_BITS, prepend=-1) > 0
    spans, true_ids = pairwise([*np.flatnonzero(firsts).tolist(), len(keys)]), (keys & _COLOUR).tolist()
    return _by_map(len(maps), keys[firsts] >> _ID_BITS, ((true_ids[at:to], pixels[at:to]) for at, to in spans))


def read_map(path: Path) -> SegmentMap:
    """A pixel's id is R + 256 G + 65536 B."""
    image = require("PIL.Image", "images", "Reading panoptic PNGs")
    try:
        with image.open(path, formats=["PNG"]) as png:
            if png.mode not in ("RGB", "RGBA"):
                raise OidsqlError(f"{path} has no colour channels. Save each id as R + 256 G + 65536 B, in an RGB PNG.")
            pixels = np.frombuffer((png if png.mode == "RGB" else png.convert("RGB")).tobytes("raw", "RGBX"), "<i4")
    except (OSError, SyntaxError, ValueError, image.DecompressionBombError) as error:
        raise OidsqlError(f"{path} cannot be read as a PNG ({error}). Copy or export it again.") from None
    starts = np.concatenate([[0], np.flatnonzero(pixels[1:] != pixels[:-1]) + 1]).astype("<i4")
    ids = pixels[starts] & _COLOUR
    if len(ids) > MOST_IDS and len(np.unique(ids)) > MOST_IDS:
        raise OidsqlError(
            f"{path} has over {MOST_IDS:,} colours, which is the limit. Give the map of ids, not a photograph."
        )
    return SegmentMap(png.width, png.height, starts, ids)
