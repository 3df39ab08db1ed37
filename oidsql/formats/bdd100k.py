"""BDD100K, in Scalabel's JSON: a list of frames, or a folder with one for each video or image."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec

from oidsql.formats.format import Format, Given, Reader
from oidsql.formats.reading.documents import checked, entries
from oidsql.formats.reading.drawings import Corners, Drawings, Drawn
from oidsql.formats.reading.json_table import JsonTable, open_json
from oidsql.formats.reading.source import Source, Truth
from oidsql.model.errors import OidsqlError

_FRAME_KEYS = re.compile(r'"(box2d|videoName|video_name)"\s*:|"frames"\s*:\s*\[\s*\{[^{}]*"objects"\s*:')
# The benchmark ignores detections of the second class that fall on a box of the first.
_DISTRACTORS = {"other person": "pedestrian", "other vehicle": "car", "trailer": "truck"}


class Box(msgspec.Struct):
    x1: float
    y1: float
    x2: float
    y2: float

    @property
    def corners(self) -> Corners:
        """Scalabel's x2 and y2 are the last pixel inside the box, so it ends one further."""
        return self.x1, self.y1, self.x2 + 1, self.y2 + 1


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
    return _is_frame(next(_frames(table.first), None))


def _fits_folder(given: Given) -> bool:
    return any(_FRAME_KEYS.search(given.reading.files.head(path)) for path in given.files(".json")[:3])


def _tables(given: Given) -> Iterator[JsonTable]:
    if not given.folder:
        assert isinstance(given.opened, JsonTable)
        yield given.opened
        return
    for path in given.noted(given.folder, given.files(".json")):
        if not isinstance(table := open_json(given.reading, path, str(path)), JsonTable):
            raise OidsqlError(f"{path} is no list of BDD100K frames, as the files beside it are. Move it elsewhere.")
        yield table


def _frames(entry: object) -> Iterator[object]:
    """An entry is a frame or holds them. The first release gives an image's stem, and lists `objects` in one frame."""
    if not isinstance(entry, dict) or not isinstance(entry.get("frames"), list):
        yield entry
        return
    for frame in entry["frames"]:
        if isinstance(frame, dict) and "objects" in frame and "name" in entry:
            name = f"{entry['name']}".removesuffix(".jpg") + ".jpg"
            yield {"name": name, "attributes": entry.get("attributes"), "labels": frame["objects"]}
        else:
            yield frame


def _placed(table: JsonTable) -> Iterator[tuple[str, object]]:
    frames = chain.from_iterable(map(_frames, entries(table)))
    return ((f"{table.name}, frame {number:,}", entry) for number, entry in enumerate(frames, 1))


def _read(given: Given, distractors: dict[str, str]) -> Drawings:
    drawings = Drawings(given.reading, str(given.folder or given.table().name))
    for place, entry in chain.from_iterable(map(_placed, _tables(given))):
        frame, shapes = checked(entry, Frame, place, "BDD100K"), []
        for index, label in enumerate(frame.labels or (), 1):
            if (box := label.box2d) is None:
                drawings.left_out[label.category] += 1
                continue
            name = distractors.get(label.category, label.category)
            attributes = ({} if label.id is None else {"id": label.id}) | (label.attributes or {})
            corners, is_crowd = box.corners, name != label.category
            shapes.append(Drawn(f"{place}, label {index}", name, corners, attributes, label.score, is_crowd))
        video = {"video_name": frame.video_name, "frame_index": frame.frame_index} if frame.video_name else {}
        size = (frame.size.width, frame.size.height) if frame.size else (None, None)
        drawings.add(place, frame.name, frame.name, size, video | (frame.attributes or {}), shapes)
    return drawings


def _read_truth(given: Given) -> Truth:
    return _read(given, _DISTRACTORS).truth("bdd100k")


def _read_predictions(given: Given) -> Source:
    return _read(given, {}).predictions("BDD100K")


FORMAT = Format(
    "bdd100k", Reader(_fits, _read_truth), Reader(_fits, _read_predictions), is_tabular=True, refines=("table",)
)
FOLDER = Format("bdd100k-folder", Reader(_fits_folder, _read_truth), Reader(_fits_folder, _read_predictions))
