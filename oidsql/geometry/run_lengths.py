"""Loops over COCO's compressed run-length strings, compiled by Numba, which read Arrow's buffers where they lie.

A mask's runs go down each column in turn, and alternate between background and mask, background first.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from oidsql.engine.system import require

numba = require("numba", "masks", "Evaluating masks")
LONGEST_NUMBER = 7
# An index without a sign spares Numba the test for a negative one.
_index = np.uint64


def compiled(loop: Callable[..., Any]) -> Any:
    try:
        return numba.njit(loop, nogil=True, cache=True)
    except RuntimeError:  # No folder can be written, so each process compiles it.
        return numba.njit(loop, nogil=True)


@compiled
def _ends_of_runs(text: Any, start: int, stop: int, pixels: int, ends: Any) -> int:
    """Write where each run ends, and return their number, or 0 unless they fill exactly so many pixels.

    A number is five bits a character, low bits first, until a character without bit 32; bit 16 is then its sign. From
    the fourth on, it is the change from the run two places earlier.
    """
    count = reached = last = before_last = 0
    at = start
    while at < stop:
        number, bits, code = 0, 0, 32
        while code >= 32:
            if at == stop or bits == 5 * LONGEST_NUMBER or not 48 <= text[_index(at)] < 112:
                return 0
            code = int(text[_index(at)]) - 48
            number, bits, at = number | (code & 31) << bits, bits + 5, at + 1
        run = number - ((code >> 4) << bits) + (before_last if count > 2 else 0)
        reached += run
        if run < 0 or reached > pixels:
            return 0
        ends[_index(count)] = reached
        count, before_last, last = count + 1, last, run
    return count if reached == pixels else 0


@compiled
def _measure(text: Any, offsets: Any, heights: Any, widths: Any, ends: Any, is_whole: Any, found: Any) -> None:
    for row in range(len(heights)):
        height = heights[row]
        count = _ends_of_runs(text, offsets[row], offsets[row + 1], height * widths[row], ends)
        is_whole[row] = count > 0
        area = left = column = column_start = bottom = 0
        top = height
        for run in range(1, count, 2):
            first, after = ends[_index(run - 1)], ends[_index(run)]
            if after == first:
                continue
            # Most runs lie in the column after the last, which spares a division.
            column += 1 if 0 <= first - column_start - height < height else (first - column_start) // height
            column_start = column * height
            left = left if area else column
            area += after - first
            top, bottom = min(top, first - column_start), max(bottom, after - column_start)
            if after - column_start > height:  # A run that goes on in the next column spans the whole height.
                top, column = 0, (after - 1) // height
                column_start = column * height
        if area:
            found[0, row], found[1, row], found[2, row] = area, left, top
            found[3, row], found[4, row] = column + 1 - left, min(bottom, height) - top


@compiled
def _share(text: Any, offsets: Any, other: Any, other_offsets: Any, pixels: Any, ends: Any, found: Any) -> None:
    own_ends, other_ends = ends[0], ends[1]
    for row in range(len(pixels)):
        count = _ends_of_runs(text, offsets[row], offsets[row + 1], pixels[row], own_ends)
        other_count = _ends_of_runs(other, other_offsets[row], other_offsets[row + 1], pixels[row], other_ends)
        run, other_run, shared = 1, 1, 0
        while run < count and other_run < other_count:
            end, other_end = own_ends[run], other_ends[other_run]
            shared += max(min(end, other_end) - max(own_ends[run - 1], other_ends[other_run - 1]), 0)
            run += 2 * (end <= other_end)
            other_run += 2 * (other_end <= end)
        found[row] = shared


@compiled
def _cover(text: Any, offsets: Any, pixels: Any, places: Any, place_offsets: Any, ends: Any, found: Any) -> None:
    for row in range(len(pixels)):
        count = _ends_of_runs(text, offsets[row], offsets[row + 1], pixels[row], ends)
        for at in range(place_offsets[row], place_offsets[row + 1]):
            found[at] = np.searchsorted(ends[:count], places[at], side="right") % 2


def _buffers(strings: Any) -> tuple[Any, Any, int]:
    """The characters, where each string starts, and the longest one's length. A null is an empty string."""
    strings = strings if isinstance(strings, pa.Array) else pa.array(strings, pa.string())
    _, starts, characters = strings.buffers()
    offsets = np.frombuffer(starts, np.int32, len(strings) + 1, 4 * strings.offset).astype(np.int64)
    text = np.frombuffer(characters or b"", np.uint8)
    text.flags.writeable = False  # Otherwise each loop would be compiled twice.
    return text, offsets, int(np.diff(offsets).max(initial=0))


def _whole_numbers(values: Any) -> Any:
    return np.array(values, np.int64)


def measure(strings: Any, heights: Any, widths: Any) -> tuple[Any, ...]:
    """For each mask: whether its runs fill the image exactly, its pixel count, and its tight x, y, width and height."""
    text, offsets, longest = _buffers(strings)
    is_whole, found = np.zeros(len(strings), bool), np.zeros((5, len(strings)))
    _measure(
        text, offsets, _whole_numbers(heights), _whole_numbers(widths), np.empty(longest, np.int64), is_whole, found
    )
    return is_whole, *found


def shared_pixels(strings: Any, others: Any, pixels: Any) -> Any:
    """How many pixels are in both masks of each pair, whose image has so many `pixels`."""
    (text, offsets, longest), (other, other_offsets, other_longest) = _buffers(strings), _buffers(others)
    ends, found = np.empty((2, max(longest, other_longest)), np.int64), np.zeros(len(strings))
    _share(text, offsets, other, other_offsets, _whole_numbers(pixels), ends, found)
    return found


def covers(strings: Any, heights: Any, widths: Any, places: Any, offsets: Any) -> Any:
    """Whether each pixel, given by its place along the runs, is in its mask. `offsets` divide them among the masks."""
    text, starts, longest = _buffers(strings)
    pixels, found = _whole_numbers(heights) * _whole_numbers(widths), np.zeros(len(places), bool)
    _cover(text, starts, pixels, _whole_numbers(places), _whole_numbers(offsets), np.empty(longest, np.int64), found)
    return found
