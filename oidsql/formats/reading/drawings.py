"""Collects the images and shapes of an annotation tool's export, as boxes in pixels."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import msgspec

from oidsql.formats.reading.documents import numbers
from oidsql.formats.reading.parsed import Places, parsed_source, source_of_columns
from oidsql.formats.reading.roles import plain
from oidsql.formats.reading.source import Reading, Source, Truth
from oidsql.model.errors import OidsqlError, count
from oidsql.model.schema import BOX_COLUMNS

Corners = tuple[float, float, float, float]
# Labels of regions in which no class is judged, and attributes that make a box such a region for its own class.
_REGIONS = ("dontcare", "ignore", "ignored", "ignoreregion", "ignoredregion")
_CROWDS = ("crowd", "iscrowd", "ignore", "ignored")
_json = json.JSONEncoder(ensure_ascii=False).encode


class Drawn(msgspec.Struct, gc=False):
    place: str
    label: str
    corners: Corners
    attributes: Mapping[str, object]
    score: float | None = None
    is_crowd: bool = False
    # Outlines of one image that share a label and a group are parts of one object.
    group: object = None
    is_outline: bool = False


def bounds(place: str, points: Sequence[Sequence[float]]) -> Corners:
    if len(points) < 2 or set(map(len, points)) != {2} or not math.isfinite(sum(map(sum, points))):
        raise OidsqlError(
            f"{place}: a shape needs two or more points, each of two finite numbers. Correct or remove it."
        )
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def unreadable(place: str, what: str) -> OidsqlError:
    return OidsqlError(f"{place} is {what}, which is not read as an upright box.\nRedraw it as one, or remove it.")


def check_upright(place: str, degrees: float, tool: str) -> None:
    if degrees % 360:
        raise unreadable(place, f"a {tool} shape rotated by {degrees:g} degrees")


def _keys(records: Sequence[Mapping[str, object]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(records)))


def _texts(records: Sequence[Mapping[str, object]], key: str) -> list[str | None]:
    return [value if isinstance(value := record.get(key), str) or value is None else _json(value) for record in records]


def _are_set(records: Sequence[Mapping[str, object]], names: Sequence[str]) -> list[bool]:
    keys = [key for key in _keys(records) if plain(key) in names]
    return [
        bool(keys) and any(str(record.get(key)).lower() in ("true", "1", "yes") for key in keys) for record in records
    ]


def _score(shape: Drawn, tool: str) -> float:
    """Its own, or its one attribute that is named like a score."""
    if shape.score is not None:
        return shape.score
    written = [str(value) for key, value in shape.attributes.items() if plain(key) in ("score", "confidence")]
    if len(found := numbers(written)) != 1:
        raise OidsqlError(
            f"{shape.place} has no score, so these look like {tool} annotations.\n"
            "Name the ground truth first, then the predictions, which need a score for each box."
        )
    return found[0]


def _whole_objects(shapes: list[Drawn]) -> Iterable[Drawn]:
    """Grouped outlines become one box; where the group has a box of their label, that is the object."""
    boxed = {(shape.label, shape.group) for shape in shapes if not shape.is_outline}
    firsts: dict[object, Drawn] = {}
    for shape in shapes:
        key = shape.label, shape.group
        if shape.group is None or not shape.is_outline:
            yield shape
        elif key in firsts:
            a, b = firsts[key].corners, shape.corners
            firsts[key].corners = bounds(shape.place, [a[:2], a[2:], b[:2], b[2:]])
        elif key not in boxed:
            yield firsts.setdefault(key, shape)


class Drawings:
    def __init__(self, reading: Reading, name: str) -> None:
        self.reading, self.name = reading, name
        self.places: dict[str, str] = {}
        self.images: list[tuple[object, ...]] = []
        self.image_attributes: list[Mapping[str, object]] = []
        self.shapes: list[tuple[str, Drawn]] = []
        # Shapes that enclose nothing, by kind.
        self.left_out: Counter[str] = Counter()
        self.notes: list[str] = []

    def add(
        self,
        place: str,
        image_id: str,
        file_name: str | None,
        size: tuple[float | None, float | None],
        attributes: Mapping[str, object],
        shapes: list[Drawn],
    ) -> None:
        if image_id in self.places:
            raise OidsqlError(
                f"{place} is of the image {image_id!r}, as is {self.places[image_id]}.\n"
                "Keep one set of annotations for each image, and give different images different names."
            )
        self.places[image_id] = place
        self.images.append((image_id, file_name, *(side or None for side in size)))
        self.image_attributes.append(attributes)
        self.shapes += [(image_id, shape) for shape in _whole_objects(shapes)]

    def _columns(self, records: Sequence[Mapping[str, object]]) -> dict[str, list[str | None]]:
        keys = _keys(records) if self.reading.keeps_extras else []
        if len(keys) > 1000:
            raise OidsqlError(f"{self.name} has over 1,000 different attributes, which is the limit. Remove some.")
        return {key: _texts(records, key) for key in keys}

    def _source(self, shapes: list[tuple[str, Drawn]], more: Mapping[str, tuple[str, Sequence[object]]]) -> Source:
        columns: dict[str, tuple[str, Sequence[object]]] = {
            "image_id": ("varchar", [image_id for image_id, _ in shapes]),
            "label": ("varchar", [shape.label for _, shape in shapes]),
            **{
                name: ("double", [shape.corners[place] for _, shape in shapes])
                for place, name in enumerate(BOX_COLUMNS["xyxy"])
            },
            **more,
        }
        places, records = [shape.place for _, shape in shapes], [shape.attributes for _, shape in shapes]
        source = source_of_columns(self.reading, Places(self.name, places), columns, self._columns(records))
        source.columns, source.box_format, source.units = [name for name in more if name != "score"], "xyxy", "pixels"
        return source

    def _left_out(self) -> list[str]:
        kinds = ", ".join(f"{kind} ({number:,})" for kind, number in self.left_out.items())
        if kinds and not self.shapes:
            raise OidsqlError(f"{self.name} has no boxes, only {kinds}. Give an export with boxes.")
        return [f"Shapes that are no boxes were left out of the ground truth: {kinds}."] if kinds else []

    def predictions(self, tool: str) -> Source:
        self._left_out()
        scores = [_score(shape, tool) for _, shape in self.shapes]
        return self._source(self.shapes, {"score": ("double", scores)})

    def truth(self, format_name: str, *, lists_images: bool = True) -> Truth:
        notes = [*self.notes, *self._left_out()]
        labels = dict.fromkeys(shape.label for _, shape in self.shapes)
        classes = [label for label in labels if plain(label) not in _REGIONS]
        shapes, regions = [], []
        for image_id, shape in self.shapes:
            if plain(shape.label) in _REGIONS:
                regions.append(shape.label)
                shapes += [(image_id, msgspec.structs.replace(shape, label=name, is_crowd=True)) for name in classes]
            else:
                shapes.append((image_id, shape))
        if regions:
            notes.append(f"{count(len(regions), 'region')} labelled {regions[0]!r}: read as a crowd of every class.")
        if outlines := sum(shape.is_outline for _, shape in self.shapes):
            notes.append(f"{count(outlines, 'outline')} in the ground truth: read as the box around each.")
        records = [shape.attributes for _, shape in shapes]
        crowds = zip(shapes, _are_set(records, _CROWDS), strict=True)
        flags = {
            "crowd_flag": [int(shape.is_crowd or is_set) for (_, shape), is_set in crowds],
            "difficult_flag": list(map(int, _are_set(records, ("difficult",)))),
        }
        objects = self._source(shapes, {name: ("tinyint", values) for name, values in flags.items() if any(values)})
        images = parsed_source(
            Places(self.name, list(self.places.values())),
            {"image_id": "varchar", "file_name": "varchar", "width": "double", "height": "double"},
            self.images,
            self._columns(self.image_attributes),
        )
        return Truth(format_name, "coco-bbox", [objects], images=images, lists_images=lists_images, notes=notes)
