"""PASCAL VOC: a folder of XML annotations, and a file of results for each class."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container
from itertools import islice, product
from pathlib import Path
from xml.etree import ElementTree

from oidsql.engine.relations import AllRows
from oidsql.engine.step import Chosen, Query, Step
from oidsql.formats.format import Format, GivenPredictions, GivenTruth, Reader, is_path
from oidsql.formats.reading.documents import first_lines, numbers
from oidsql.formats.reading.files import Files, files_in, kind_of
from oidsql.formats.reading.parsed import Places, TextLines, parsed_source, stem_of
from oidsql.formats.reading.source import Source, Truth
from oidsql.formats.reading.xml_tree import parse_xml
from oidsql.model.errors import OidsqlError, some

RESULT_NAME = re.compile(r"comp\d+[^_]*_(?:.*_)?det_[^_]+_(.+)\.txt(?:\.\w+)?")
_SHORT_NAME = re.compile(r"(?:.*_)?det_(?:train|val|test)[^_]*_(.+)\.txt(?:\.\w+)?")
_USUAL_WORDS = re.compile(r"(?:[_. -]|dets?|detections?|results?|pred(?:iction)?s?|train|val|test)*", re.IGNORECASE)
_SAMPLE = 20
_CORNERS = {"x_min": "xmin", "y_min": "ymin", "x_max": "xmax", "y_max": "ymax"}


class FromText(Step, frozen=True):
    template = "read/from_text"
    rows: Query
    numbers: list[str]
    flags: list[str]


class KnownImages(Step, frozen=True):
    template = "read/voc_images"
    stems: list[str]
    words: list[str]


class SpacedResults(Step, frozen=True):
    template = "read/voc_results"
    lines: Query
    names: list[str]


def _parse(files: Files, path: Path) -> ElementTree.Element:
    root = parse_xml(files, path)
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


def _spelled_alike(name: str) -> str:
    return name.replace("_", " ")


def _classes(given: GivenPredictions) -> set[str]:
    rows = given.reading.db.rows(AllRows("class_keys"))
    return {row[column] for row in rows for column in ("label", "name") if row[column]}


def _affixes(stems: list[str], spellings: Container[str]) -> tuple[str, str]:
    """What most often stands before and after a class's name. One file alone shows only the usual words to be such."""
    votes: Counter[tuple[str, str]] = Counter()
    for stem in stems:
        marks = [mark.start() for mark in re.finditer("[_. -]", stem)]
        spans = product([0, *(at + 1 for at in marks)], [*marks, len(stem)])
        votes.update((stem[:at], stem[to:]) for at, to in spans if _spelled_alike(stem[at:to]) in spellings)
    for before, after in sorted(votes, key=lambda pair: (-votes[pair], len("".join(pair)))):
        carriers = (stem for stem in stems if stem.startswith(before) and stem.endswith(after))
        if _USUAL_WORDS.fullmatch(before + after) or len(list(islice(carriers, 2))) > 1:
            return before, after
    return "", ""


def _labels(paths: list[Path], classes: set[str]) -> list[str]:
    """Each file's class, as the ground truth spells it: its name without what the files share, or a usual prefix."""
    spellings = {_spelled_alike(name): name for name in sorted(classes)}
    stems = [stem_of(path, ".txt") for path in paths]
    before, after = _affixes(stems, spellings)
    shared = re.compile(f"{re.escape(before)}(.+){re.escape(after)}")
    labels = []
    for path, stem in zip(paths, stems, strict=True):
        found = shared.fullmatch(stem) if before or after else None
        found = found or RESULT_NAME.fullmatch(path.name) or _SHORT_NAME.fullmatch(path.name)
        name = found[1] if found else stem
        labels.append(name if name in classes else spellings.get(_spelled_alike(name), name))
    return labels


def _refuse_strays(paths: list[Path], labels: list[str], classes: set[str]) -> None:
    """Among files with a prefix or a suffix, one that has none and is not named after a class."""
    bare = {path: label for path, label in zip(paths, labels, strict=True) if label == stem_of(path, ".txt")}
    strays = [path.name for path, label in bare.items() if label not in classes]
    if strays and (usual := next((path for path in paths if path not in bare), None)):
        raise OidsqlError(
            f"{usual.parent} holds results by class, such as {usual.name}, but also {some(strays)}.\n"
            "Name all the results alike, and move other text files out of the folder."
        )


def _are_by_class(given: GivenPredictions, paths: list[Path]) -> bool:
    """A file for each image has lines of the same form, so the ground truth tells which word is the image."""
    lines = islice(first_lines(given.reading.files, paths), _SAMPLE)
    words = [" ".join(line[:-5]) for line in lines if len(line) > 5 and max(numbers(line[-5:])[1:], default=0) > 2]
    if not words:
        return False
    found = given.reading.db.row(KnownImages([stem_of(path, ".txt") for path in paths[:_SAMPLE]], words))
    if found["in_names"]:
        return False
    if all(_SHORT_NAME.fullmatch(path.name) for path in paths):
        return True
    classes = _classes(given)
    return bool(found["in_lines"]) and not classes.isdisjoint(_labels(paths, classes))


def results(given: GivenPredictions) -> list[Path]:
    if given.folder:
        paths = [path for path in given.files(".txt") if path.name != "classes.txt"]
    else:
        paths = [Path(given.value)] if is_path(given.value) and kind_of(Path(given.value)) == ".txt" else []
    is_named = any(RESULT_NAME.fullmatch(path.name) for path in paths)
    return paths if is_named or _are_by_class(given, paths) else []


def _read_results(given: GivenPredictions) -> Source:
    reading, name = given.reading, str(given.value)
    paths = given.noted(given.folder, results(given)) if given.folder else [reading.files.find(given.role, name)]
    labels = _labels(paths, classes := _classes(given))
    _refuse_strays(paths, labels, classes)
    if len(set(labels)) < len(labels):
        label = next(label for label in labels if labels.count(label) > 1)
        raise OidsqlError(f"{name} has several result files for {label!r}. Keep one set of results in a folder.")
    lines = TextLines(reading, name, paths, labels)
    source = lines.source("label", ("image_id", "score", *_CORNERS), "xyxy", "pixels")
    if reading.db.row(Chosen("read/voc_spaces"))["has_spaces"]:
        source.select = SpacedResults(lines.select, ["score", *_CORNERS])
    return source


FORMAT = Format("voc", Reader(annotation_files, _read_annotations), Reader(results, _read_results))
