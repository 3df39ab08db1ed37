"""Collects the images and shapes of an annotation tool's export, as boxes in pixels."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from oidsql.formats.reading.documents import numbers
from oidsql.formats.reading.parsed import Places, parsed_source
from oidsql.formats.reading.roles import plain
from oidsql.formats.reading.source import Reading, Source, Truth
from oidsql.model.errors import OidsqlError, count
from oidsql.model.schema import BOX_COLUMNS

Corners = tuple[float, float, float, float]
# Labels of regions in which no class is judged, and attributes that make a box such a region for its own class.
_REGIONS = ("dontcare", "ignore", "ignored", "ignoreregion", "ignoredregion")
_CROWDS = ("crowd", "iscrowd", "ignore", "ignored")


class Drawn(msgspec.Struct):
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
    if len(points) < 2 or any(len(point) != 2 or not math.isfinite(point[0] + point[1]) for point in points):
        raise OidsqlError(f"{place}: a shape needs two or more points, each of two numbers. Correct or remove it.")
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def unreadable(place: str, what: str) -> OidsqlError:
    return OidsqlError(f"{place} is {what}, which is not read as an upright box.\nRedraw it as one, or remove it.")


def check_upright(place: str, degrees: float, tool: str) -> None:
    if degrees % 360:
        raise unreadable(place, f"a {tool} shape rotated by {degrees:g} degrees")


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _is_set(attributes: Mapping[str, object], names: Sequence[str]) -> bool:
    return any(plain(key) in names and str(value).lower() in ("true", "1", "yes") for key, value in attributes.items())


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
        keys = dict.fromkeys(key for record in records for key in record) if self.reading.keeps_extras else {}
        if len(keys) > 1000:
            raise OidsqlError(f"{self.name} has over 1,000 different attributes, which is the limit. Remove some.")
        return {key: [_text(record.get(key)) for record in records] for key in keys}

    def _source(self, shapes: list[tuple[str, Drawn]], more: Mapping[str, tuple[str, Sequence[object]]]) -> Source:
        columns = {"image_id": "varchar", "label": "varchar", **dict.fromkeys(BOX_COLUMNS["xyxy"], "double")}
        source = parsed_source(
            Places(self.name, [shape.place for _, shape in shapes]),
            columns | {name: kind for name, (kind, _) in more.items()},
            [
                (image_id, shape.label, *shape.corners, *(values[index] for _, values in more.values()))
                for index, (image_id, shape) in enumerate(shapes)
            ],
            self._columns([shape.attributes for _, shape in shapes]),
        )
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
        flags = {
            "crowd_flag": [int(shape.is_crowd or _is_set(shape.attributes, _CROWDS)) for _, shape in shapes],
            "difficult_flag": [int(_is_set(shape.attributes, ("difficult",))) for _, shape in shapes],
        }
        objects = self._source(shapes, {name: ("tinyint", values) for name, values in flags.items() if any(values)})
        images = parsed_source(
            Places(self.name, list(self.places.values())),
            {"image_id": "varchar", "file_name": "varchar", "width": "double", "height": "double"},
            self.images,
            self._columns(self.image_attributes),
        )
        return Truth(format_name, "coco-bbox", [objects], images=images, lists_images=lists_images, notes=notes)
