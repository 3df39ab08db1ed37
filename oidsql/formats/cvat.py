"""CVAT for images: one XML file, with the shapes of each image."""

from __future__ import annotations

import math
import re
from pathlib import Path
from xml.etree.ElementTree import Element

from oidsql.formats.format import Format, Given, Reader, is_path
from oidsql.formats.reading.documents import numbers
from oidsql.formats.reading.drawings import Corners, Drawings, Drawn, bounds, check_upright, unreadable
from oidsql.formats.reading.files import kind_of
from oidsql.formats.reading.parsed import LARGEST_FILE
from oidsql.formats.reading.xml_tree import parse_xml
from oidsql.model.errors import OidsqlError

_GEOMETRY = {
    "box": ("xtl", "ytl", "xbr", "ybr"),
    "ellipse": ("cx", "cy", "rx", "ry"),
    "mask": ("left", "top", "width", "height"),
}
_NOT_ATTRIBUTES = {"label", "points", "rle", "rotation"}.union(*_GEOMETRY.values())


def _export(given: Given) -> Path | None:
    """The file, the zip that CVAT gives it in, or the file of the folder that this unpacks to."""
    if not is_path(given.value):
        return None
    path = Path(given.value).expanduser()
    if given.folder:
        paths = given.files(".xml")
        path = paths[0] if len(paths) == 1 else path / "annotations.xml"
    is_candidate = kind_of(path) == ".xml" or path.suffix.lower() == ".zip"
    root = re.search(r"<(\w+)", given.reading.files.head(path)) if is_candidate else None
    return path if root and root[1] == "annotations" else None


def _number(place: str, element: Element, key: str, default: str = "") -> float:
    found = numbers([element.get(key, default)])
    if not found or not math.isfinite(found[0]):
        raise OidsqlError(f"{place}: {key} is missing or is not a number. Correct or remove the <{element.tag}>.")
    return found[0]


def _corners(place: str, element: Element) -> Corners:
    check_upright(place, _number(place, element, "rotation", "0"), "CVAT")
    if element.tag == "polygon":
        return bounds(place, [numbers(point.split(",")) for point in element.get("points", "").split(";")])
    if element.tag not in _GEOMETRY:
        raise unreadable(place, f"a CVAT <{element.tag}>")
    a, b, c, d = (_number(place, element, key) for key in _GEOMETRY[element.tag])
    return {"box": (a, b, c, d), "ellipse": (a - c, b - d, a + c, b + d), "mask": (a, b, a + c, b + d)}[element.tag]


def _attributes(element: Element) -> dict[str, object]:
    return {child.get("name", ""): (child.text or "").strip() or None for child in element.findall("attribute")}


def _add_image(drawings: Drawings, place: str, image: Element) -> None:
    if not (name := image.get("name")):
        raise OidsqlError(f"{place} has no name. Export the task again as CVAT for images.")
    facts: dict[str, object] = {key: value for key, value in image.items() if key not in ("name", "width", "height")}
    shapes, tags = [], []
    for number, element in enumerate(image, 1):
        if element.tag == "tag":
            tags.append(element.get("label", ""))
            facts |= _attributes(element)
        elif element.tag in ("points", "polyline", "skeleton"):
            drawings.left_out[element.tag] += 1
        elif element.get("outside") != "1":
            where, group = f"{place}, shape {number}", element.get("group_id", "0")
            own = {key: value for key, value in element.items() if key not in _NOT_ATTRIBUTES}
            shape = Drawn(where, element.get("label", ""), _corners(where, element), {**own, **_attributes(element)})
            shape.group, shape.is_outline = None if group == "0" else group, element.tag != "box"
            shapes.append(shape)
    if tags:
        facts["tags"] = ", ".join(sorted(tags))
    size = _number(place, image, "width", "0"), _number(place, image, "height", "0")
    drawings.add(place, name, name, size, facts, shapes)


def _read(given: Given) -> Drawings:
    path = _export(given)
    assert path
    root = parse_xml(given.reading.files, given.reading.files.find(given.role, path), LARGEST_FILE)
    if root.find("track") is not None:
        raise OidsqlError(
            f'{path} is a "CVAT for video" export, whose tracks name no images.\n'
            'Export the task as "CVAT for images", which has the same boxes frame by frame.'
        )
    if root.find("image") is None:
        raise OidsqlError(f'{path} has no <image>. Export the task as "CVAT for images".')
    drawings = Drawings(given.reading, str(path))
    for number, image in enumerate(root.findall("image"), 1):
        _add_image(drawings, f"{path}, image {number:,}", image)
    return drawings


FORMAT = Format(
    "cvat",
    truth=Reader(_export, lambda given: _read(given).truth("cvat")),
    predictions=Reader(_export, lambda given: _read(given).predictions("CVAT")),
    refines=("voc", "yolo", "text", "darknet"),
)
