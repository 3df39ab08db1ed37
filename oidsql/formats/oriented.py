"""Oriented boxes in COCO's layout or in a table, as Detectron2, MMRotate, hotcoco and Ultralytics write them."""

from __future__ import annotations

from oidsql.formats import coco, table
from oidsql.formats.format import Format, Given, GivenPredictions, GivenTruth, Reader
from oidsql.formats.reading import quadrilaterals
from oidsql.formats.reading.json_table import JsonTable
from oidsql.formats.reading.quadrilaterals import CORNERS, LISTS, expect_lists, oriented_source
from oidsql.formats.reading.rows import Columns, predicted
from oidsql.formats.reading.source import Source, Truth


def _has_only_oriented_boxes(given: Given) -> bool:
    if given.sections and "annotations" not in given.sections:
        return False
    header = given.header()
    if isinstance(rows := given.table(), JsonTable) and isinstance(box := rows.first.get("bbox"), list) and box:
        return len(box) == 5
    has_list = any(not header.absent(key) for key in LISTS if key != "bbox")
    return not header.absent(CORNERS) or (has_list and not header.take_box())


def _fits_truth(given: GivenTruth) -> bool:
    options = given.reading.options
    is_wanted = given.reading.is_oriented or options.truth_format == "oriented" or options.truth_angles
    return bool(is_wanted) or _has_only_oriented_boxes(given)


def _objects(given: GivenTruth, annotations: JsonTable | None = None, only_data: list[int] | None = None) -> Source:
    expect_lists(found := annotations or given.table())
    rows = Columns(given.reading, found)
    rows.header.hide(index for index in only_data or () if found.names[index].lower() not in LISTS)
    rows.need("image_id")
    rows.take_class()
    rows.take("crowd_flag", "difficult_flag", *(("annotation_id", "area", "ignore_flag") if annotations else ()))
    return oriented_source(rows, "objects")


def _read_truth(given: GivenTruth) -> Truth:
    if given.sections:
        return coco.read_truth(given, "coco", "coco-obb", _objects)
    objects, rows = _objects(given), given.table()
    truth = Truth("table", "coco-obb", [objects])
    truth.numeric_image_ids = rows.has_integers(rows.names.index(objects.spellings["image_id"]))
    return truth


def _fits_predictions(given: GivenPredictions) -> bool:
    if given.reading.options.predictions_format == "oriented":
        return True
    if not given.reading.is_oriented:
        return not given.header().absent(CORNERS)
    header = given.header(overrides=True)
    is_empty = isinstance(rows := given.table(), JsonTable) and not rows.first
    return is_empty or bool(quadrilaterals.scalar_columns(header)) or any(not header.absent(key) for key in LISTS)


def _read_predictions(given: GivenPredictions) -> Source:
    if isinstance(found := given.table(), JsonTable) and not found.first:
        found.expect(table.RESULT_KEYS)
    expect_lists(found)
    rows = predicted(given.reading, found)
    rows.need("score")
    rows.take_known_class()
    return table.with_own_lists(given, oriented_source(rows, "detections"))


FORMAT = Format(
    "oriented",
    Reader(_fits_truth, _read_truth),
    Reader(_fits_predictions, _read_predictions),
    is_tabular=True,
    refines=("table", "coco", "lvis", "labels"),
)
