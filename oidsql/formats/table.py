"""A table with one box in each row: Open Images' files, COCO's results, and any other whose column names we know."""

from __future__ import annotations

from oidsql.formats.coco import by_keys
from oidsql.formats.format import Format, GivenPredictions, GivenTruth, Reader
from oidsql.formats.reading.image_sizes import image_sizes
from oidsql.formats.reading.json_table import JsonTable
from oidsql.formats.reading.nested import flattened
from oidsql.formats.reading.packed import unpacked
from oidsql.formats.reading.roles import plain
from oidsql.formats.reading.rows import TableSource, object_columns, predicted, read_objects
from oidsql.formats.reading.source import Source, Truth
from oidsql.model.errors import OidsqlError

RESULT_KEYS = ("image_id", "category_id", "bbox", "score")


def _read_truth(given: GivenTruth) -> Truth:
    table = flattened(given.reading, given.table())
    if given.header().has("prediction_string") or (isinstance(table, JsonTable) and "score" in table.first):
        raise OidsqlError(f"{table.name} holds predictions. Name the ground truth first, then the predictions.")
    whole, table = table, unpacked(given.reading, table)
    # Beside a list of boxes, an id is the row's, so it is no annotation's.
    row_ids = [index for index, name in enumerate(table.names) if table is not whole and plain(name) == "id"]
    rows = object_columns(given.reading, table, only_data=row_ids)
    images, objects = image_sizes(rows), read_objects(rows)
    is_voc = "difficult_flag" in objects.columns and "group_flag" not in objects.columns
    truth = Truth(
        "table", "coco-bbox" if objects.units else "voc" if is_voc else "oid-challenge", [objects], images=images
    )
    truth.numeric_image_ids = table.has_integers(table.names.index(objects.spellings["image_id"]))
    if objects.no_class and objects.may_hide_class:
        truth.notes.append(
            "No column of the ground truth is known as its class, so all its boxes have one class. "
            "If a column holds the class, name it: --columns LabelName=YOUR_NAME."
        )
    return truth


def _own_list(given: GivenPredictions, section: str, key: str, name: str) -> Source | None:
    table = given.sections.get(section)
    if table is None or not {"id", name} <= table.first.keys():
        return None
    return by_keys(given.reading, table, {key: ("id", "id"), name: (name, "id")}).source()


def with_own_lists(given: GivenPredictions, source: TableSource) -> TableSource:
    """A whole COCO file says what its ids mean."""
    if source.spellings["image_id"] == "image_id":
        source.own_images = _own_list(given, "images", "image_id", "file_name")
    if source.spellings.get("label") == "category_id":
        source.own_classes = _own_list(given, "categories", "label", "name")
    return source


def _read_detections(given: GivenPredictions) -> TableSource:
    reading = given.reading
    table = unpacked(reading, flattened(reading, given.table()), overrides=True)
    if isinstance(table, JsonTable):
        if not table.first:
            table.expect(RESULT_KEYS)
        elif "segmentation" in table.first or "keypoints" in table.first:
            table.expect(["bbox"])
    rows = predicted(reading, table)
    header = rows.header
    rows.need("score")
    # A class map is the user's own word on the labels.
    if reading.options.class_map is None:
        rows.take_known_class()
    else:
        rows.take_class()
    if not given.needs_place and not rows.has_class:
        raise header.missing("LabelName")
    if header.has("segmentation") and header.has("mask_width"):
        # The challenge takes a mask's box from the mask, whatever the other columns say.
        rows.take("segmentation", "mask_width")
        rows.need("mask_height")
        source = rows.source("detections")
        source.sized_by, source.units = "segmentation", "fractions"
        return source
    # As in COCO's tools, the first result decides what gives every result its size.
    first = getattr(table, "first", {})
    shapes = [shape for shape in ("segmentation", "keypoints") if header.has(shape) and (not first or first.get(shape))]
    has_box = rows.take_box() and (not first or rows.units is None or bool(first.get("bbox")))
    if given.needs_place and not has_box and not shapes and not rows.box_format:
        raise rows.missing_box()
    if reading.keeps_shapes or not has_box:
        rows.take(*shapes)
    source = rows.source("detections")
    source.allows_gaps = rows.units is None and all(
        table.is_read_exactly(rows.fields[name][0]) for name in rows.box_columns
    )
    source.has_background = has_box and rows.shows_empty_boxes
    if shapes and not has_box:
        source.sized_by, source.units = shapes[0], "pixels"
    return source


FORMAT = Format(
    "table",
    truth=Reader(lambda given: not given.sections, _read_truth),
    predictions=Reader(lambda given: True, lambda given: with_own_lists(given, _read_detections(given))),
    is_tabular=True,
)
