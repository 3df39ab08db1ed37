"""LabelMe: one JSON file for each image, alone or in a folder."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import Any

import msgspec

from oidsql.formats.format import Format, Given, Reader, is_path
from oidsql.formats.reading.documents import checked, decoded
from oidsql.formats.reading.drawings import Corners, Drawings, Drawn, bounds, unreadable
from oidsql.formats.reading.files import kind_of
from oidsql.formats.reading.parsed import stem_of

_KEYS = re.compile(r'"shapes"\s*:\s*\[|"imageData"\s*:')
# One of those keys in the outermost object. A lone file could be any JSON, with such a key further in.
_OWN_KEYS = re.compile(r"\s*\{(?:[^{}\[\]]|\{[^{}]*\})*?(?:" + _KEYS.pattern + ")")


class Shape(msgspec.Struct):
    label: str
    points: list[list[float]]
    shape_type: str | None = None
    group_id: int | str | None = None
    description: str | None = None
    flags: dict[str, Any] | None = None
    # X-AnyLabeling adds these three.
    score: float | None = None
    attributes: dict[str, Any] | None = None
    difficult: bool | None = None


class Page(msgspec.Struct, rename="camel"):
    shapes: list[Shape]
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None
    flags: dict[str, Any] | None = None


def _fits(given: Given) -> bool:
    if is_path(given.value) and not given.folder:
        path = Path(given.value).expanduser()
        return kind_of(path) == ".json" and bool(_OWN_KEYS.match(given.reading.files.head(path)))
    return any(_KEYS.search(given.reading.files.head(path)) for path in given.files(".json")[:3])


def _corners(place: str, kind: str, points: list[list[float]]) -> Corners:
    left, top, right, bottom = corners = bounds(place, points)
    if kind == "circle" and len(points) == 2:
        (x, y), radius = points[0], math.dist(*points)
        return x - radius, y - radius, x + radius, y + radius
    if kind == "rectangle" and any(min(x - left, right - x) + min(y - top, bottom - y) > 1 for x, y in points):
        raise unreadable(place, "a rotated LabelMe rectangle")
    if kind not in ("rectangle", "polygon", "mask"):
        raise unreadable(place, f"a LabelMe shape of the type {kind!r}")
    return corners


def _read(given: Given) -> Drawings:
    drawings = Drawings(given.reading, str(given.value))
    folder, files = given.folder, given.reading.files
    for path in given.noted(folder, given.files(".json")) if folder else [files.find(given.role, given.value)]:
        page, shapes = checked(decoded(files.text(path), path), Page, str(path), "LabelMe"), []
        for number, shape in enumerate(page.shapes, 1):
            place, kind = f"{path}, shape {number}", shape.shape_type or "polygon"
            if kind in ("point", "points", "line", "linestrip"):
                drawings.left_out[kind] += 1
                continue
            own = {"group_id": shape.group_id, "description": shape.description or None, "difficult": shape.difficult}
            own = {key: value for key, value in own.items() if value is not None}
            attributes = own | (shape.flags or {}) | (shape.attributes or {})
            corners, is_outline = _corners(place, kind, shape.points), kind != "rectangle"
            shapes.append(
                Drawn(place, shape.label, corners, attributes, shape.score, group=shape.group_id, is_outline=is_outline)
            )
        size = page.image_width, page.image_height
        drawings.add(str(path), stem_of(path, ".json"), page.image_path, size, page.flags or {}, shapes)
    return drawings


FORMAT = Format(
    "labelme",
    # The folder is no full list: an image without shapes often has no file.
    truth=Reader(_fits, lambda given: _read(given).truth("labelme", lists_images=False)),
    predictions=Reader(_fits, lambda given: _read(given).predictions("LabelMe")),
    refines=("yolo", "text", "darknet"),
)
