"""The output of Ultralytics' `save_json`: COCO results, which name images by their files and renumber the classes."""

from __future__ import annotations

from pathlib import PurePath

from oidsql.engine.relations import AllRows, old_and_new
from oidsql.engine.step import Query, Step
from oidsql.formats import ultralytics, yolo
from oidsql.formats.format import Format, GivenPredictions, Reader
from oidsql.formats.reading.box_lines import DistinctLabels
from oidsql.formats.reading.json_table import JsonTable
from oidsql.formats.reading.quadrilaterals import LISTS, oriented_source
from oidsql.formats.reading.rows import Columns
from oidsql.formats.reading.source import Source
from oidsql.model.errors import OidsqlError, QueryError, some
from oidsql.model.schema import COCO_IDS

_AS_WRITTEN = "0"
_FROM_COCO = {str(number): str(index) for index, number in enumerate(COCO_IDS)}
# By the --class-map that undoes each.
_NUMBERINGS = {_AS_WRITTEN: "numbered from 0", "-1": "numbered from 1", "coco91": "COCO's ids"}


class SharedImages(Step, frozen=True):
    template = "read/shared_images"
    rows: Query


def _with_dataset_ids(rows: Query, classes: dict[str, str]) -> Query:
    return yolo.SavedOutputs(rows, old_and_new(classes), is_json=True)


def _fits(given: GivenPredictions) -> bool:
    if given.truth_format not in ("ultralytics", "yolo") or given.sections:
        return False
    if not isinstance(table := given.table(), JsonTable) or not table.first.keys() >= {"category_id", "score"}:
        return False
    if table.first.keys().isdisjoint(LISTS if given.reading.is_oriented else ["bbox"]):
        return False
    first, is_dataset = table.first, given.truth_format == "ultralytics"
    if is_dataset and "file_name" in first:
        return True
    if given.reading.columns or "image_id" not in first or not isinstance(first["category_id"], int):
        return False
    return is_dataset or PurePath(str(first.get("file_name"))).stem.lstrip("0") == str(first["image_id"]).lstrip("0")


def _possible(given: GivenPredictions, written: list[str], *, has_file_name: bool) -> dict[str, dict[str, str]]:
    """The numberings that can have given these labels, each with the map that undoes it.

    The releases that write `file_name` add 1 to each class, or write COCO's ids. Earlier ones add 1 or nothing.
    """
    reading, is_dataset = given.reading, given.truth_format == "ultralytics"
    is_certain = is_dataset and has_file_name
    found = {} if is_certain else {_AS_WRITTEN: {label: label for label in written}}
    if odd := [label for label in written if not label.isdecimal() or int(label) == 0]:
        if is_certain:
            raise OidsqlError(
                f"{given.table().name} looks like Ultralytics' save_json, which numbers classes from 1, but has "
                f"{some(odd)}.\nPass --class-map 0 to take them as they are, or --class-map names."
            )
        return found
    is_coco = ultralytics.is_coco_split(reading, given.truth) if is_dataset else None
    if not is_coco:
        found["-1"] = {label: str(int(label) - 1) for label in written}
    if is_coco or (is_coco is None and _FROM_COCO.keys() >= set(written)):
        found["coco91"] = {label: _FROM_COCO.get(label, label) for label in written}
    if len(found) == 1:
        return found
    classes = {label for (label,) in reading.db.values(DistinctLabels(AllRows("class_keys")))}
    is_listed = is_coco is not None or reading.options.classes is not None
    if not is_coco and (len(classes) > len(COCO_IDS) or (is_listed and len(classes) < len(COCO_IDS))):
        found.pop("coco91", None)
    return {name: undone for name, undone in found.items() if is_listed and classes >= set(undone.values())} or found


def _numbering(given: GivenPredictions, rows: Query, *, has_file_name: bool) -> dict[str, str]:
    """Of several numberings, the one by which the images plainly hold the class of their best detection."""
    db = given.reading.db
    written = sorted(label for (label,) in db.values(DistinctLabels(rows)) if label)
    possible = _possible(given, written, has_file_name=has_file_name)
    first = next(iter(possible.values()))
    if all(undone == first for undone in possible.values()):
        return first
    shared = {(label, true): images for label, true, images in db.values(SharedImages(_with_dataset_ids(rows, {})))}

    def beats(one: dict[str, str], other: dict[str, str]) -> bool:
        labels = [label for label in written if one[label] != other[label]]
        ours, theirs = (sum(shared.get((label, undone[label]), 0) for label in labels) for undone in (one, other))
        return not labels or ours >= 3 * theirs + 2

    for undone in possible.values():
        if all(beats(undone, other) for other in possible.values()):
            return undone
    # Without `file_name` these are COCO results like any other, whose labels are diagnosed as they stand.
    if not has_file_name:
        return {}
    choices = "; ".join(f"--class-map {name} if they are {_NUMBERINGS[name]}" for name in possible)
    raise OidsqlError(f"{given.table().name} does not show how its classes are numbered.\nPass {choices}.")


def _read(given: GivenPredictions) -> Source:
    reading, table = given.reading, given.table()
    rows, has_file_name = Columns(reading, table), "file_name" in table.names
    # Its image_id has lost any leading zeros.
    rows.header.take("image_id")
    rows.add("image_id", table.names.index("file_name" if has_file_name else "image_id"), "id")
    rows.need("score")
    rows.need("label")
    if reading.is_oriented:
        source = oriented_source(rows, "detections")
    else:
        rows.take_box()
        source = rows.source("detections")
    classes = {}
    if reading.options.class_map is None:
        saved = reading.db.unique("saved_json")
        try:
            reading.db.store(saved, source.select)
        except QueryError as error:
            raise table.explain(error) from None
        source.select = AllRows(saved)
        classes = _numbering(given, source.select, has_file_name=has_file_name)
    source.select = _with_dataset_ids(source.select, classes)
    return source


FORMAT = Format("ultralytics", predictions=Reader(_fits, _read), is_tabular=True, refines=("table", "oriented"))
