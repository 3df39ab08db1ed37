"""PASCAL VOC: a folder of XML annotations, and `comp4_*` result files."""

from __future__ import annotations

import importlib
import re
from pathlib import Path
from types import ModuleType
from xml.etree import ElementTree

from defusedxml import DefusedXmlException

from oidsql.engine.step import Query, Step
from oidsql.formats.format import Format, GivenPredictions, GivenTruth, Reader, is_path
from oidsql.formats.reading.files import LARGEST_TEXT_FILE, Files, files_in, read_at_most
from oidsql.formats.reading.parsed import Places, TextLines, parsed_source, stem_of
from oidsql.formats.reading.source import Source, Truth
from oidsql.model.errors import OidsqlError

RESULT_NAME = re.compile(r"comp\d+[^_]*_(?:.*_)?det_[^_]+_(.+)\.txt(?:\.\w+)?")
_CORNERS = {"x_min": "xmin", "y_min": "ymin", "x_max": "xmax", "y_max": "ymax"}


class FromText(Step, frozen=True):
    template = "read/from_text"
    rows: Query
    numbers: list[str]
    flags: list[str]


def _parser_for(content: bytes) -> ModuleType:
    """defusedxml takes three times as long, a tenth of a VOC evaluation, and nothing can be declared without a `!`."""
    return importlib.import_module("defusedxml.ElementTree") if b"!" in content else ElementTree


def _parse(files: Files, path: Path) -> ElementTree.Element:
    with files.open(path) as stream:
        content = read_at_most(stream, LARGEST_TEXT_FILE, path)
    try:
        root: ElementTree.Element = _parser_for(content).fromstring(
            content.decode() if files.encoding(path) else content
        )
    except DefusedXmlException:
        raise OidsqlError(f"{path} declares XML entities, which are not allowed. Write their values out.") from None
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


def annotation_files(given: GivenTruth) -> list[Path]:
    is_kit = given.folder and (given.folder / "Annotations").is_dir()
    return files_in(Path(given.value, "Annotations"), ".xml") if is_kit else given.files(".xml")


def _read_annotations(given: GivenTruth) -> Truth:
    reading, paths = given.reading, annotation_files(given)
    given.noted(folder := paths[0].parent, paths)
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
    boxes.select = FromText(boxes.select, numbers=list(_CORNERS), flags=["difficult_flag"])
    boxes.columns, boxes.box_format, boxes.units = ["difficult_flag"], "xyxy", "pixels"
    boxes.spellings = {
        name: f"<{tag}>" for name, tag in (_CORNERS | {"label": "name", "difficult_flag": "difficult"}).items()
    }

    columns = dict.fromkeys(("image_id", "width", "height", "file_name"), "varchar")
    sizes = parsed_source(Places(str(folder), list(map(str, paths))), columns, images, _by_column(image_extras))
    sizes.select = FromText(sizes.select, numbers=["width", "height"], flags=[])
    return Truth("voc", "voc2012", objects=[boxes], images=sizes, lists_images=True)


def results(given: GivenPredictions) -> list[Path]:
    paths = given.files(".txt") if given.folder else [Path(given.value)] if is_path(given.value) else []
    return [path for path in paths if RESULT_NAME.fullmatch(path.name)]


def _read_results(given: GivenPredictions) -> Source:
    reading, name = given.reading, str(given.value)
    paths = given.noted(given.folder, results(given)) if given.folder else [reading.files.find(given.role, name)]
    labels = [found[1] for path in paths if (found := RESULT_NAME.fullmatch(path.name))]
    if len(set(labels)) < len(labels):
        label = next(label for label in labels if labels.count(label) > 1)
        raise OidsqlError(f"{name} has several result files for {label!r}. Keep one set of results in a folder.")
    return TextLines(reading, name, paths, labels).source("label", ("image_id", "score", *_CORNERS), "xyxy", "pixels")


FORMAT = Format("voc", Reader(annotation_files, _read_annotations), Reader(results, _read_results))
