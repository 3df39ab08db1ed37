"""A row's shape as SVG paths, within a frame that shows a part of its image."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from oidsql.model.results import Row
from oidsql.model.schema import SECOND_BOX
from oidsql.model.value import Value

WIDTH, HEIGHT = 400, 300
# A mask is drawn in at most so many cells along its longer side.
MASK_CELLS = 120
# The limbs of COCO's 17 keypoints, from the nose to the ankles.
_LIMBS = (
    *((0, 1), (0, 2), (1, 3), (2, 4), (5, 6), (5, 7), (7, 9), (6, 8), (8, 10)),
    *((5, 11), (6, 12), (11, 12), (11, 13), (13, 15), (12, 14), (14, 16)),
)
Point = tuple[float, float]


class Frame(Value, frozen=True):
    """What is seen of an image. All is in its pixels, and `units` turn the rows' coordinates into those."""

    left: float
    top: float
    width: float
    size: Point
    units: Point

    @classmethod
    def around(cls, points: Sequence[Point], margin: float, size: Point, units: Point) -> Frame:
        """The smallest that holds these pixels, with a `margin` as a share of their extent."""
        (left, right), (top, bottom) = ((min(axis), max(axis)) for axis in zip(*points, strict=True))
        width = max(right - left, (bottom - top) * WIDTH / HEIGHT) * (1 + 2 * margin)
        width = max(width, min(size[0], 64) if width else size[0] / 3)
        return cls((left + right - width) / 2, (top + bottom - width * HEIGHT / WIDTH) / 2, width, size, units)

    def at(self, x: float, y: float) -> Point:
        """Of a pixel. One that is far outside is brought near, since browsers draw huge shapes badly."""
        scale = WIDTH / self.width
        across, down = (min(max(value * scale, -20 * WIDTH), 20 * WIDTH) for value in (x - self.left, y - self.top))
        return round(across, 1), round(down, 1)

    def placed(self, points: Iterable[Sequence[float]]) -> list[Point]:
        return [self.at(x * self.units[0], y * self.units[1]) for x, y in points]

    @property
    def seen(self) -> tuple[float, float, float, float]:
        """The left, top, right and bottom of the part of the image that is in it."""
        right, bottom = self.left + self.width, self.top + self.width * HEIGHT / WIDTH
        return max(self.left, 0), max(self.top, 0), min(right, self.size[0]), min(bottom, self.size[1])


class Paths(Value, frozen=True):
    line: str = ""
    fill: str = ""
    dots: str = ""


def _joined(points: Iterable[Point], end: str = "") -> str:
    return "M" + "L".join(f"{x:g} {y:g}" for x, y in points) + end


def corners_of(row: Row) -> list[list[float]]:
    """Of its outline, and of a relationship's second box."""
    left, top, right, bottom = (row.get(name) for name in SECOND_BOX)
    second: list[Any] = [] if left is None else [[left, top], [right, top], [right, bottom], [left, bottom]]
    return [
        point for point in (*row["outline"], *second) if all(value is not None and value == value for value in point)
    ]


def _skeleton(row: Row, frame: Frame) -> Paths:
    """A true point is drawn only if it was labelled."""
    values = row["keypoints"]
    placed = frame.placed(zip(values[::3], values[1::3], strict=True))
    shown = {place: point for place, point in enumerate(placed) if not row["is_box"] or values[3 * place + 2] > 0}
    limbs = [limb for limb in _LIMBS if len(placed) == 17 and shown.keys() >= set(limb)]
    line = "".join(_joined(shown[end] for end in limb) for limb in limbs)
    return Paths(line, dots="".join(_joined([point], "h0") for point in shown.values()))


def _runs_of(cells: Any) -> Iterable[tuple[int, int, int]]:
    """Each stretch of true cells: its row, its first column and its length."""
    import numpy as np

    rows, ends = np.nonzero(np.diff(cells.astype(np.int8), prepend=0, append=0))
    return zip(rows[::2].tolist(), ends[::2].tolist(), (ends[1::2] - ends[::2]).tolist(), strict=True)


def _mask(row: Row, frame: Frame) -> Paths:
    """Sampled on a grid over its own extent, so that no mask is unpacked whole."""
    import numpy as np

    from oidsql.geometry import run_lengths

    mask = [row["runs"]], [row["mask_rows"]], [row["mask_columns"]]
    _, area, left, top, width, height = (values[0] for values in run_lengths.measure(*mask))
    if not area:
        return Paths()
    step = -(-max(width, height) // MASK_CELLS)
    across, down = (
        np.append(np.arange(low, low + side, step), low + side).astype(int)
        for low, side in ((left, width), (top, height))
    )
    pixels = (across[:-1] + across[1:]) // 2 * row["mask_rows"] + (down[:-1, None] + down[1:, None]) // 2
    cells = run_lengths.covers(*mask, pixels.ravel(), [0, pixels.size]).reshape(pixels.shape)
    xs = [frame.at(x * frame.size[0] / row["mask_columns"], 0)[0] for x in across.tolist()]
    ys = [frame.at(0, y * frame.size[1] / row["mask_rows"])[1] for y in down.tolist()]
    fill = (f"M{xs[x]:g} {ys[y]:g}H{xs[x + run]:g}V{ys[y + 1]:g}H{xs[x]:g}Z" for y, x, run in _runs_of(cells))
    padded = np.pad(cells, 1)
    level = (f"M{xs[x]:g} {ys[y]:g}H{xs[x + run]:g}" for y, x, run in _runs_of(padded[1:, 1:-1] ^ padded[:-1, 1:-1]))
    upright = (
        f"M{xs[x]:g} {ys[y]:g}V{ys[y + run]:g}" for x, y, run in _runs_of((padded[1:-1, 1:] ^ padded[1:-1, :-1]).T)
    )
    return Paths("".join([*level, *upright]), "".join(fill))


def paths_of(row: Row, frame: Frame) -> Paths:
    own = _mask(row, frame) if row.get("runs") else _skeleton(row, frame) if row.get("keypoints") else Paths()
    corners = frame.placed(corners_of(row))
    if own != Paths() or not corners:
        return own
    if len(corners) == 1:
        return Paths(dots=_joined(corners, "h0"))
    line = "".join(_joined(corners[start : start + 4], "Z") for start in range(0, len(corners), 4))
    return Paths(line, line)
