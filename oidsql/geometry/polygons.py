"""Polygons as COCO's compressed run lengths, equal to pycocotools' pixel for pixel.

COCO rounds the vertices to a grid five times as fine as the pixels, and walks each edge on that grid. Where an edge
crosses the middle of a column of pixels, that column goes into or out of its ring. A mask is the union of its rings.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from oidsql.engine.buffers import filled, is_given, to_strings
from oidsql.geometry.run_lengths import LONGEST_NUMBER, compiled

FINE = 5
# Between this step of the fine grid and the next lies the middle of a pixel.
MIDDLE = 2
FURTHEST_VERTEX, MOST_CROSSINGS = 1e6, 10_000_000


@compiled
def _on_line(start: int, slope: float, steps: int) -> int:
    return int(start + slope * steps + 0.5)


@compiled
def _columns(x: int, other_x: int, width: int) -> tuple[int, int]:
    """The range of the columns whose middle an edge crosses."""
    return max((min(x, other_x) + MIDDLE) // FINE, 0), min((max(x, other_x) + MIDDLE) // FINE, width)


@compiled
def _crossing(x: int, y: int, end_x: int, end_y: int, column: int) -> int:
    """The row at which an edge crosses the middle of a column."""
    before = column * FINE + MIDDLE
    is_flat = abs(end_x - x) >= abs(end_y - y)
    if (x > end_x) if is_flat else (y > end_y):  # Rounding depends on the end from which the edge is walked.
        x, y, end_x, end_y = end_x, end_y, x, y
    if is_flat:
        slope = (end_y - y) / (end_x - x)
        return int(min(_on_line(y, slope, before - x), _on_line(y, slope, before - x + 1)) + MIDDLE) // FINE
    slope = (end_x - x) / (end_y - y)
    steps = max(int((before + 0.5 - x) / slope) - 1, 0)
    while (_on_line(x, slope, steps + 1) > before) != (slope > 0):
        steps += 1
    return (y + steps + MIDDLE) // FINE


@compiled
def _write_number(number: int, text: Any, at: int) -> int:
    """As `run_lengths` reads it. Returns where it ends."""
    while not -16 <= number < 16:
        text[at], number, at = 80 + (number & 31), number >> 5, at + 1
    text[at] = 48 + (number & 31)
    return at + 1


@compiled
def _write_runs(crossings: Any, rings: int, pixels: int, text: Any, at: int) -> int:
    """Each of the sorted `crossings` is its place along the runs, shifted by 32 bits, and the number of its ring."""
    is_inside = np.zeros(rings, np.bool_)
    depth = runs = reached = last = before_last = 0
    for index in range(len(crossings) + 1):
        place = crossings[index] >> 32 if index < len(crossings) else pixels
        if place < pixels:
            ring = crossings[index] & 0xFFFFFFFF
            is_inside[ring] = not is_inside[ring]
            depth += 1 if is_inside[ring] else -1
            if (depth > 0) == runs % 2 or (index + 1 < len(crossings) and crossings[index + 1] >> 32 == place):
                continue
        at = _write_number(place - reached - (before_last if runs > 2 else 0), text, at)
        runs, reached, before_last, last = runs + 1, place, last, place - reached
        if place == pixels:
            break
    return at


@compiled
def _cross(grid: Any, starts: Any, height: int, width: int, crossings: Any) -> int:
    """Count the crossings of the rings of one mask, and write them if given room. A ring needs three vertices."""
    count = 0
    for ring in range(len(starts) - 1):
        vertices = (starts[ring + 1] - starts[ring]) // 2
        for vertex in range(vertices if vertices > 2 else 0):
            one, other = starts[ring] + 2 * vertex, starts[ring] + 2 * (vertex + 1 if vertex + 1 < vertices else 0)
            first, after = _columns(grid[one], grid[other], width)
            for column in range(first, after if len(crossings) else first):
                row = _crossing(grid[one], grid[one + 1], grid[other], grid[other + 1], column)
                crossings[count + column - first] = (column * height + min(max(row, 0), height)) << 32 | ring
            count += max(after - first, 0)
    return count


@compiled
def _count(grid: Any, ring_starts: Any, mask_starts: Any, widths: Any, counts: Any) -> None:
    for mask in range(len(widths)):
        starts = ring_starts[mask_starts[mask] : mask_starts[mask + 1] + 1]
        counts[mask] = _cross(grid, starts, widths[mask], widths[mask], counts[:0])


@compiled
def _rasterise(
    grid: Any, ring_starts: Any, mask_starts: Any, heights: Any, widths: Any, counts: Any, text: Any, ends: Any
) -> None:
    for mask in range(len(heights)):
        ends[mask + 1] = ends[mask]
        if counts[mask] >= 0:
            starts, crossings = (
                ring_starts[mask_starts[mask] : mask_starts[mask + 1] + 1],
                np.empty(counts[mask], np.int64),
            )
            _cross(grid, starts, heights[mask], widths[mask], crossings)
            crossings.sort()
            ends[mask + 1] = _write_runs(crossings, len(starts), heights[mask] * widths[mask], text, ends[mask])


def rasterise(masks: Any, heights: Any, widths: Any) -> Any:
    """Of Arrow's lists of rings, each of x and y in turn. Null for one without a size, or past a limit."""
    rings = masks.values
    ring_starts, mask_starts = (filled(lists.offsets, 0).astype(np.int64) for lists in (rings, masks))
    numbers = filled(rings.values, np.nan)
    is_near = np.abs(numbers) <= FURTHEST_VERTEX
    far_before = np.concatenate([[0], np.cumsum(~is_near)])[ring_starts[mask_starts]]
    grid = (np.where(is_near, numbers, 0) * FINE + 0.5).astype(np.int64)
    counts, ends = np.empty(len(masks), np.int64), np.zeros(len(masks) + 1, np.int64)
    _count(grid, ring_starts, mask_starts, widths, counts)
    is_usable = is_given(masks) & (heights * widths > 0) & (np.diff(far_before) == 0) & (counts <= MOST_CROSSINGS)
    counts[~is_usable] = -1
    text = np.empty((counts.sum() + len(masks)) * LONGEST_NUMBER, np.uint8)
    _rasterise(grid, ring_starts, mask_starts, heights, widths, counts, text, ends)
    return to_strings(text[: ends[-1]], ends, is_usable)
