"""Reads COCO's compressed run-length strings, a batch at a time, to check them and to find each mask's extent."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from oidsql.geometry.working_memory import reuse_large_blocks

LONGEST_NUMBER = 7
# Characters read at once: few enough for the working arrays to stay in the processor's cache.
BATCH = 200_000
reuse_large_blocks()


def _running_sums(values: Any, starts: Any, lengths: Any) -> Any:
    """Cumulative sums that begin again at each start."""
    sums = np.cumsum(values)
    return sums - np.repeat(sums[starts] - values[starts], lengths)


def _batches(strings: list[str]) -> Iterator[tuple[int, int]]:
    sizes = np.cumsum([len(text) + 1 for text in strings])
    return pairwise([0, *(np.flatnonzero(np.diff(sizes // BATCH)) + 1), len(strings)])


def measure(strings: list[str], heights: list[int], widths: list[int]) -> tuple[Any, ...]:
    """For each mask: whether its runs fill the image exactly, its pixel count, and its tight x, y, width and height."""
    parts = [_measure(strings[start:end], heights[start:end], widths[start:end]) for start, end in _batches(strings)]
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def covers(strings: list[str], heights: list[int], widths: list[int], pixels: Any, offsets: Any) -> Any:
    """Whether each pixel is in its mask, which must be whole. `offsets` divide the pixels among the masks.

    A pixel is given by its place in the mask, counted down each column in turn.
    """
    found = []
    for start, end in _batches(strings):
        height, width = np.array(heights[start:end], np.int64), np.array(widths[start:end], np.int64)
        _, stops, runs, _, pairs = _runs(strings[start:end], height, width)
        # The masks are laid end to end, so that one search serves them all.
        before = np.cumsum(height * width) - height * width
        stops = stops + np.repeat(before, pairs)
        places = pixels[offsets[start] : offsets[end]] + np.repeat(before, np.diff(offsets[start : end + 1]))
        run = np.searchsorted(stops, places, side="right")
        found.append(places >= stops[run] - runs[run])
    return np.concatenate(found)


def _runs(strings: list[str], height: Any, width: Any) -> tuple[Any, ...]:
    """For each mask, whether it is whole; each run's stop and length; each mask's first run and number of runs."""
    # Each string is followed by a separator that reads as the number 0.
    strings = [text if text and text.isascii() else "~" for text in strings]
    codes = np.frombuffer(("0".join(strings) + "0").encode(), np.uint8) - np.uint8(48)
    mask_ends = np.cumsum([len(text) + 1 for text in strings]) - 1
    mask_starts = np.concatenate([[0], mask_ends[:-1] + 1])
    is_whole = (np.maximum.reduceat(codes, mask_starts) < 64) & (codes[mask_ends - 1] < 32)
    codes[mask_ends - 1] &= 31  # Even a faulty string must end in a number of its own.

    # A number is five bits a character, low bits first, until a character without bit 32; bit 16 is then its sign.
    ends = np.flatnonzero(codes < 32)
    numbers = codes[ends].astype(np.int64)
    numbers -= (numbers & 16) << 1
    sizes = np.diff(ends, prepend=-1)
    longer = np.flatnonzero(sizes > 1)
    for back in range(1, LONGEST_NUMBER):
        numbers[longer] = numbers[longer] << 5 | codes[ends[longer] - back] & 31
        longer = longer[sizes[longer] > back + 1]
    is_whole[np.searchsorted(mask_ends, ends[longer])] = False

    # Runs pair up as (background, mask). The separator completes an odd count and is dropped from an even one.
    last = np.searchsorted(ends, mask_ends)
    counts = np.diff(last, prepend=-1)
    numbers = np.delete(numbers, last[counts % 2 == 1])
    pairs = counts // 2
    firsts = np.cumsum(pairs) - pairs
    gaps, runs = numbers[::2].copy(), numbers[1::2]
    # From the fourth on, a number is the change from two places earlier.
    first_gaps = gaps[firsts]
    gaps[firsts] = 0
    gaps, runs = _running_sums(gaps, firsts, pairs), _running_sums(runs, firsts, pairs)
    gaps[firsts] = first_gaps
    runs[(firsts + pairs - 1)[counts % 2 == 0]] = 0

    stops = _running_sums(gaps + runs, firsts, pairs)
    is_whole &= (stops[firsts + pairs - 1] == height * width) & (
        np.minimum.reduceat(np.minimum(gaps, runs), firsts) >= 0
    )
    return is_whole, stops, runs, firsts, pairs


def _measure(strings: list[str], heights: list[int], widths: list[int]) -> tuple[Any, ...]:
    height = np.array(heights, np.int64)
    is_whole, stops, runs, firsts, pairs = _runs(strings, height, np.array(widths, np.int64))
    rows = np.repeat(height.astype(np.int32), pairs)
    column, top = np.divmod((stops - runs).astype(np.int32), rows)
    bottom, is_set = top + runs.astype(np.int32), runs > 0
    wraps = bottom > rows  # A run that goes on in the next column spans the whole height.
    area = np.add.reduceat(runs, firsts)
    x = np.minimum.reduceat(np.where(is_set, column, 2**31 - 1), firsts)
    y = np.minimum.reduceat(np.where(is_set, np.where(wraps, 0, top), 2**31 - 1), firsts)
    right = (np.maximum.reduceat(np.where(is_set, stops, 0), firsts) - 1) // height + 1
    lowest = np.maximum.reduceat(np.where(is_set, np.minimum(bottom, rows), 0), firsts)
    return is_whole, *(np.where(area > 0, value, 0).astype(np.float64) for value in (area, x, y, right - x, lowest - y))
