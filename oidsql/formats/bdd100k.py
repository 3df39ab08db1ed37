"""BDD100K, in Scalabel's JSON: a list of frames, each with its labels. Results give each label a score."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import msgspec

from oidsql.formats.format import Format, Given, Reader
from oidsql.formats.reading.documents import checked, entries
from oidsql.formats.reading.drawings import Drawings, Drawn
from oidsql.formats.reading.json_table import JsonTable

# The benchmark ignores detections of the second class that fall on a box of the first.
_DISTRACTORS = {"other person": "pedestrian", "other vehicle": "car", "trailer": "truck"}


class Box(msgspec.Struct):
    x1: float
    y1: float
    x2: float
    y2: float


class Label(msgspec.Struct):
    category: str
    box2d: Box | None = None
    score: float | None = None
    id: int | str | None = None
    attributes: dict[str, Any] | None = None


class Size(msgspec.Struct):
    width: float
    height: float


class Frame(msgspec.Struct, rename="camel"):
    name: str
    labels: list[Label] | None = None
    size: Size | None = None
    attributes: dict[str, Any] | None = None
    video_name: str | None = None
    frame_index: int | None = None


def _is_frame(entry: object) -> bool:
    """A frame in which nothing was drawn may have no labels at all."""
    if not isinstance(entry, dict) or "name" not in entry or entry.keys() & {"bbox", "box2d", "category", "boxes"}:
        return False
    if labels := entry.get("labels"):
        return isinstance(labels, list) and isinstance(labels[0], dict) and "category" in labels[0]
    return entry.keys() <= {*Frame.__struct_encode_fields__, "url", "timestamp", "index", "video_name"}


def _fits(given: Given) -> bool:
    if not isinstance(table := given.opened, JsonTable):
        return False
    frames = table.first.get("frames")
    return _is_frame(frames[0] if frames and isinstance(frames, list) else table.first)


def _frames(table: JsonTable) -> Iterator[object]:
    for entry in entries(table):
        is_dataset = isinstance(entry, dict) and isinstance(entry.get("frames"), list)
        yield from entry["frames"] if is_dataset else [entry]


def _read(given: Given, distractors: dict[str, str]) -> Drawings:
    table = given.opened
    assert isinstance(table, JsonTable)
    drawings = Drawings(given.reading, table.name)
    for number, entry in enumerate(_frames(table), 1):
        place, shapes = f"{table.name}, frame {number:,}", []
        frame = checked(entry, Frame, place, "BDD100K")
        for index, label in enumerate(frame.labels or (), 1):
            if (box := label.box2d) is None:
                drawings.left_out[label.category] += 1
                continue
            name = distractors.get(label.category, label.category)
            attributes = ({} if label.id is None else {"id": label.id}) | (label.attributes or {})
            corners, is_crowd = (box.x1, box.y1, box.x2, box.y2), name != label.category
            shapes.append(Drawn(f"{place}, label {index}", name, corners, attributes, label.score, is_crowd))
        video = {"video_name": frame.video_name, "frame_index": frame.frame_index} if frame.video_name else {}
        size = (frame.size.width, frame.size.height) if frame.size else (None, None)
        drawings.add(place, frame.name, frame.name, size, video | (frame.attributes or {}), shapes)
    return drawings


FORMAT = Format(
    "bdd100k",
    truth=Reader(_fits, lambda given: _read(given, _DISTRACTORS).truth("bdd100k")),
    predictions=Reader(_fits, lambda given: _read(given, {}).predictions()),
    is_tabular=True,
    refines=("table",),
)
