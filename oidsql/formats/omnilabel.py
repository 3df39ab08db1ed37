"""OmniLabel: COCO's layout with descriptions for categories, of which a box can have several."""

from __future__ import annotations

from oidsql.engine.step import Query, Step
from oidsql.formats import coco
from oidsql.formats.format import Format, GivenPredictions, GivenTruth, Reader
from oidsql.formats.reading.json_table import JsonTable
from oidsql.formats.reading.source import Reading, Source, Truth


class LabelSpaces(Step, frozen=True):
    template = "read/omnilabel_labels"
    rows: Query


class Descriptions(Step, frozen=True):
    template = "read/omnilabel_classes"
    rows: Query


class RowPerDescription(Step, frozen=True):
    template = "read/omnilabel_rows"
    rows: Query
    row_column: str
    has_scores: bool


def _boxes(reading: Reading, table: JsonTable, keys: dict[str, tuple[str, str]], kind: str, row_column: str) -> Source:
    keys = {"image_id": ("image_id", "id"), "labels": ("description_ids", "ids"), **keys}
    rows = coco.by_keys(reading, table.expect(["bbox"]), keys)
    rows.take_box()
    source = rows.source(kind, also_attributes=["crowd_flag"])
    source.select = RowPerDescription(source.select, row_column, "scores" in keys)
    source.columns.insert(0, row_column)
    return source


def _read_truth(given: GivenTruth) -> Truth:
    truth, descriptions = coco.with_images(given, "omnilabel", "omnilabel"), coco.section(given, "descriptions")
    keys = {
        "label": ("id", "id"),
        "name": ("text", "id"),
        "info": ("anno_info", "shape"),
        "images": ("image_ids", "ids"),
    }
    truth.classes = coco.by_keys(given.reading, descriptions, keys).source()
    truth.labels = [Source(descriptions, LabelSpaces(truth.classes.select))]
    truth.classes.select = Descriptions(truth.classes.select)
    truth.classes.columns = ["label", "name", "description_type"]

    keys = {"annotation_id": ("id", "id"), "crowd_flag": ("iscrowd", "flag")}
    truth.objects = [_boxes(given.reading, coco.section(given, "annotations"), keys, "objects", "object_id")]
    return truth


def _fits_predictions(given: GivenPredictions) -> bool:
    return isinstance(table := given.table(), JsonTable) and "description_ids" in table.first


def _read_predictions(given: GivenPredictions) -> Source:
    table = given.table()
    assert isinstance(table, JsonTable)
    source = _boxes(given.reading, table, {"scores": ("scores", "numbers")}, "detections", "prediction_id")
    source.spellings |= dict.fromkeys(("label", "score"), "an item of description_ids and scores (of equal length)")
    return source


FORMAT = Format(
    "omnilabel",
    truth=Reader(lambda given: "descriptions" in given.sections, _read_truth),
    predictions=Reader(_fits_predictions, _read_predictions),
    is_tabular=True,
    refines=("coco", "lvis", "table"),
)
