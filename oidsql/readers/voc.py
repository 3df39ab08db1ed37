"""PASCAL VOC: a folder of XML annotations, and `comp4_*` result files."""

from __future__ import annotations

import re
from pathlib import Path
from xml.etree import ElementTree

from oidsql.errors import OidsqlError
from oidsql.readers.files import LARGEST_TEXT_FILE, Files, read_at_most
from oidsql.readers.parsed import Places, TextLines, parsed_source, stem_of
from oidsql.readers.source import Reading, Source, Truth
from oidsql.templates import render

RESULT_NAME = re.compile(r"comp\d+[^_]*_(?:.*_)?det_[^_]+_(.+)\.txt(?:\.\w+)?")
_CORNERS = {"x_min": "xmin", "y_min": "ymin", "x_max": "xmax", "y_max": "ymax"}


def _parse(files: Files, path: Path) -> ElementTree.Element:
    with files.open(path) as stream:
        content = read_at_most(stream, LARGEST_TEXT_FILE, path)
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise OidsqlError(f"{path} declares XML entities, which are not allowed. Write their values out.")
    try:
        root = ElementTree.fromstring(content.decode() if files.encoding(path) else content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise OidsqlError(
            f"{path} is not well-formed XML: {error}.\nCorrect it. If it is not UTF-8, name its --encoding."
        ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag != "annotation":
        raise OidsqlError(f"{path} is <{root.tag}>, not a VOC <annotation>. Move it out of the folder.")
    return root


def _leaves(element: ElementTree.Element | None) -> dict[str, str | None]:
    return {
        child.tag: (child.text or "").strip() or None
        for child in (() if element is None else element)
        if not len(child)
    }


def _by_column(records: list[dict[str, str | None]]) -> dict[str, list[str | None]]:
    keys = dict.fromkeys(key for record in records for key in record)
    return {key: [record.get(key) for record in records] for key in keys}


def read_annotations(reading: Reading, folder: Path, paths: list[Path]) -> Truth:
    images, image_extras, objects, object_extras, places = [], [], [], [], []
    for path in paths:
        root = _parse(reading.files, path)
        image_id, size, extras = stem_of(path, ".xml"), _leaves(root.find("size")), _leaves(root)
        images.append((image_id, size.get("width"), size.get("height"), extras.pop("filename", None)))
        image_extras.append(extras)
        # Only the root's own children: an object's <part> has a name and a box too, but is no object.
        for number, element in enumerate(root.findall("object"), 1):
            extras, box = _leaves(element), _leaves(element.find("bndbox"))
            objects.append(
                (image_id, extras.pop("name", None), *map(box.get, _CORNERS.values()), extras.get("difficult"))
            )
            object_extras.append(extras)
            places.append(f"{path}, object {number}")

    columns = dict.fromkeys(("image_id", "label", *_CORNERS, "difficult_flag"), "varchar")
    boxes = parsed_source(Places(str(folder), places), columns, objects, _by_column(object_extras))
    boxes.select = render("read/from_text", rows=boxes.select, numbers=list(_CORNERS), flags=["difficult_flag"])
    boxes.columns, boxes.box_format, boxes.units = ["difficult_flag"], "xyxy", "pixels"
    boxes.spellings = {
        name: f"<{tag}>" for name, tag in (_CORNERS | {"label": "name", "difficult_flag": "difficult"}).items()
    }

    columns = dict.fromkeys(("image_id", "width", "height", "file_name"), "varchar")
    sizes = parsed_source(Places(str(folder), list(map(str, paths))), columns, images, _by_column(image_extras))
    sizes.select = render("read/from_text", rows=sizes.select, numbers=["width", "height"], flags=[])
    return Truth("voc", "voc2012", objects=[boxes], images=sizes, lists_images=True)


def read_results(reading: Reading, name: str, paths: list[Path]) -> Source:
    labels = [found[1] for path in paths if (found := RESULT_NAME.fullmatch(path.name))]
    if len(set(labels)) < len(labels):
        label = next(label for label in labels if labels.count(label) > 1)
        raise OidsqlError(f"{name} has several result files for {label!r}. Keep one set of results in a folder.")
    return TextLines(reading, name, paths, labels).source("label", ("image_id", "score", *_CORNERS), "xyxy", "pixels")
