"""Boxes and detections as pictures: a crop around each, or whole images. `reports/parts.html` draws them."""

from __future__ import annotations

import logging
import math
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

from oidsql.engine.step import Step
from oidsql.model.dataset import Dataset
from oidsql.model.errors import OidsqlError, count
from oidsql.model.protocol import Protocol
from oidsql.model.results import Row
from oidsql.model.value import Value
from oidsql.questions.runs.session import Session
from oidsql.report.drawing import HEIGHT, WIDTH, Frame, Paths, Point, corners_of, paths_of
from oidsql.report.numbers import number
from oidsql.report.photos import NoPhoto, Photos, embedded

log = logging.getLogger("oidsql")

MOST_SHAPES, MOST_TAGS = 2000, 12
# A tag keeps its size however small the picture is, so each has a cell of a grid that fits the smallest picture.
TAG_COLUMNS, TAG_ROWS = 12, 9
CROP_PIXELS, WHOLE_PIXELS = 560, 900
_ADDRESSES = ("coco_url", "url", "image_url", "flickr_url", "originalurl")
# Whether it is a box, and its id.
Key = tuple[bool, int]
NO_FACTS: Row = {}


class DrawnShapes(Step, frozen=True):
    template = "report/drawn_shapes"
    protocol: Protocol
    data: Dataset
    box_ids: list[int]
    detection_ids: list[int]
    image_ids: list[str]
    # In those images, false positives are drawn from this score up.
    lowest: float


class DrawnImages(Step, frozen=True):
    template = "report/drawn_images"
    image_ids: list[str]
    addresses: list[str]


class Subject(Value, frozen=True):
    """What one row asks to see: a box or a detection, perhaps with its partner; or with no `keys`, a whole image."""

    keys: Sequence[Key] = ()
    image_id: str | None = None
    # What is said of it. A verdict, reason or overlap here goes before the stored one.
    facts: Row = NO_FACTS


class Shape(Value, frozen=True):
    verdict: str
    words: str
    paths: Paths
    facts: Row = NO_FACTS
    # The tag's place, as percentages of the frame.
    tag: Point | None = None


class Picture(Value, frozen=True):
    image_id: str
    shapes: list[Shape]
    # The x, y, width and height of the image in the frame, and its photograph.
    place: tuple[float, ...]
    photo: str | None
    facts: Row
    notes: list[str]


class _Painter:
    def __init__(self, session: Session, shapes: list[Row], image_ids: list[str], folder: Path | None) -> None:
        self.protocol, self.photos = session.protocol, Photos(folder) if folder else None
        self.in_pixels = session.data.units(session.protocol.geometry) == "pixels"
        self.shapes = {(row["is_box"], row["id"]): row for row in shapes}
        addresses = [name for name in session.data.images.attributes if name.lower() in _ADDRESSES]
        wanted = sorted({*image_ids, *(row["image_id"] for row in shapes)})
        self.images = {row["image_id"]: row for row in session.rows(DrawnImages(wanted, addresses))}
        self.without_photo: dict[str, str] = {}
        self.opened: tuple[str, Any] = "", None

    def _photo(self, image: Row) -> Any:
        if self.photos and self.opened[0] != image["image_id"]:
            try:
                path = self.photos.find(image["names"], has_namesake=image["has_namesake"])
                size = (image["width"], image["height"]) if image["width"] and image["height"] else None
                self.opened = image["image_id"], self.photos.open(path, size)
            except NoPhoto as reason:
                self.opened, self.without_photo[image["image_id"]] = (image["image_id"], None), str(reason)
        return self.opened[1]

    def _size(self, image: Row, photo: Any, rows: list[Row]) -> Point:
        if image["width"] and image["height"]:
            return image["width"], image["height"]
        if photo or not self.in_pixels:
            return photo.size if photo else (640, 480)
        points: list[list[float]] = [[1, 1], *(point for row in rows for point in corners_of(row))]
        return max(x for x, _ in points), max(y for _, y in points)

    def _words(self, row: Row) -> str:
        overlap = self.protocol.geometry.overlap_name
        score = f" {number(row['score'])}" if row["score"] is not None and self.protocol.scoring.ranks else ""
        verdict = {"tp": "right", "fp": "wrong"}.get(row["verdict"], row["verdict"])
        measured = f", {overlap} {number(row['overlap'])}" if overlap and row["overlap"] else ""
        return f"{row['name']}{score}: {verdict}, {row['reason']}{measured}"

    def paint(self, image_id: str, tagged: list[Row], others: list[Row], facts: Row, *, is_crop: bool) -> Picture:
        """The first few of `tagged` get a number and a line of the caption."""
        image, rows, notes = self.images[image_id], [*tagged, *others], []
        photo = self._photo(image)
        size = self._size(image, photo, rows)
        units = (1, 1) if self.in_pixels else size
        points = [(x * units[0], y * units[1]) for row in rows for x, y in corners_of(row)] if is_crop else []
        frame = Frame.around(points or [(0, 0), size], 0.2 if points else 0, size, units)
        free, shapes, drawn = set(product(range(TAG_COLUMNS), range(TAG_ROWS))), [], set()
        for place, row in enumerate(rows[:MOST_SHAPES]):
            paths, is_tagged = paths_of(row, frame), place < min(len(tagged), MOST_TAGS)
            if is_tagged or (paths, row["verdict"]) not in drawn:  # Copies under parent classes are drawn once.
                tag = _nearest_cell(frame.placed(corners_of(row)), free) if is_tagged else None
                shapes.append(Shape(row["verdict"], self._words(row), paths, row.get("facts", {}), tag))
            drawn.add((paths, row["verdict"]))
        notes += [f"{len(tagged) - MOST_TAGS:,} more are drawn without a number."] * (len(tagged) > MOST_TAGS)
        notes += [f"Only {MOST_SHAPES:,} of its {len(rows):,} shapes are drawn."] * (len(rows) > MOST_SHAPES)
        notes += [f"No photograph: {reason}." for reason in [self.without_photo.get(image_id)] if reason]
        if photo and abs(math.log(photo.width / photo.height * size[1] / size[0])) > 0.05:
            notes.append(f"The photograph is {photo.width} x {photo.height}, but the image {size[0]:g} x {size[1]:g}.")
        left, top, right, bottom = frame.seen
        shares = left / size[0], top / size[1], right / size[0], bottom / size[1]
        is_seen = photo and right > left and bottom > top
        source = embedded(photo, shares, CROP_PIXELS if is_crop else WHOLE_PIXELS) if is_seen else None
        (x, y), (far_x, far_y) = frame.at(left, top), frame.at(right, bottom)
        return Picture(
            image_id, shapes, (x, y, max(round(far_x - x, 1), 0), max(round(far_y - y, 1), 0)), source, facts, notes
        )

    def rows_of(self, subject: Subject) -> list[Row]:
        """Its own row, under what the query says of it; then its partner."""
        if not (rows := [self.shapes[key] for key in subject.keys if key in self.shapes]):
            return []
        said = {name: subject.facts[name] for name in ("verdict", "reason", "overlap") if subject.facts.get(name)}
        partner = self.shapes.get((not rows[0]["is_box"], rows[0]["partner"]))
        facts = {
            name: value for name, value in subject.facts.items() if name not in said and value != rows[0].get(name)
        }
        return [rows[0] | said | {"facts": facts}, *(rows[1:] or filter(None, [partner]))]

    def whole_image(self, subject: Subject) -> Picture:
        rows = [row for row in self.shapes.values() if row["image_id"] == subject.image_id]
        wrong, missed = ([row for row in rows if row["verdict"] == verdict] for verdict in ("fp", "missed"))
        first = max(MOST_TAGS // 2, MOST_TAGS - len(missed))
        others = [row for row in rows if row["verdict"] == "tp"]
        return self.paint(
            str(subject.image_id), [*wrong[:first], *missed, *wrong[first:]], others, subject.facts, is_crop=False
        )


def _nearest_cell(corners: list[Point], free: set[tuple[int, int]]) -> Point:
    """To a shape's topmost corner. It is then no longer free."""
    x, y = min(corners, key=lambda point: point[::-1], default=(0, 0))
    wanted = x / WIDTH * TAG_COLUMNS - 0.5, y / HEIGHT * TAG_ROWS - 1
    free.remove(cell := min(sorted(free), key=lambda cell: math.dist(cell, wanted)))
    return round(cell[0] / TAG_COLUMNS * 100, 1), round(cell[1] / TAG_ROWS * 100, 1)


def pictures(
    session: Session, subjects: Sequence[Subject], folder: Path | None, *, crops: bool, lowest: float = -math.inf
) -> list[Picture]:
    """One for each subject or, without `crops`, for each of their images. Subjects that the run lacks have none."""
    keys, image_ids = {key for one in subjects for key in one.keys}, [one.image_id for one in subjects if one.image_id]
    box_ids, detection_ids = (sorted(row for kind, row in keys if kind == is_box) for is_box in (True, False))
    session.protocol.geometry.register(session.db)
    shapes = session.rows(DrawnShapes(session.protocol, session.data, box_ids, detection_ids, image_ids, lowest))
    painter = _Painter(session, shapes, image_ids, folder)
    groups: dict[object, list[list[Row]]] = {}
    for place, rows in enumerate(map(painter.rows_of, subjects)):
        if rows:
            groups.setdefault(place if crops else rows[0]["image_id"], []).append(rows)
    made = [painter.whole_image(one) for one in subjects if one.image_id in painter.images]
    for group in groups.values():
        own, partners = [rows[0] for rows in group], [row for rows in group for row in rows[1:]]
        tagged, others = (own + partners, []) if crops else (own, partners)
        made.append(painter.paint(own[0]["image_id"], tagged, others, {}, is_crop=crops))
    if lacking := painter.without_photo:
        first = next(iter(lacking))
        if folder and not any(picture.photo for picture in made) and set(lacking.values()) == {"no file was found"}:
            raise OidsqlError(f"{folder} has no file for images such as {first!r}. Check --image-folder.")
        log.warning(f"No photograph for {count(len(lacking), 'image')}, such as {first!r}: {lacking[first]}.")
    return made
