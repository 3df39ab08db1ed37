"""COCO, LVIS and OmniLabel JSON."""

from __future__ import annotations

from oidsql.errors import OidsqlError
from oidsql.readers.json_table import JsonTable
from oidsql.readers.rows import Selection, read_images, read_objects
from oidsql.readers.source import Reading, Source, Truth
from oidsql.templates import render

ANNOTATION_KEYS = ("id", "image_id", "category_id", "bbox", "area", "iscrowd", "ignore")
SHAPE_KEYS = ("segmentation", "keypoints", "num_keypoints")
RESULT_KEYS = ("image_id", "category_id", "bbox", "score")
LVIS_LISTS = ("neg_category_ids", "not_exhaustive_category_ids")


def _section(sections: dict[str, JsonTable], key: str) -> JsonTable:
    if key not in sections:
        name = next(iter(sections.values())).name
        advice = (
            "A test set's file has none and cannot be scored." if key == "annotations" else "Ground truth needs one."
        )
        raise OidsqlError(f'{name} has no "{key}" list. {advice}')
    return sections[key]


def _select(reading: Reading, table: JsonTable, keys: dict[str, tuple[str, str]]) -> Selection:
    """`keys` gives each of our columns its JSON key and how to read it."""
    rows = Selection(reading, table.expect(key for key, _ in keys.values()))
    lowered = [name.lower() for name in table.names]
    for name, (key, kind) in keys.items():
        rows.add(name, lowered.index(key), kind)
    return rows


def read_truth(reading: Reading, sections: dict[str, JsonTable]) -> Truth:
    images, annotations = _section(sections, "images"), _section(sections, "annotations")
    if images.first and "id" not in images.first:
        raise OidsqlError(f'{images.locate(1)} has no "id". Give every image one.')
    images.expect(("id", "width", "height", "file_name"))
    truth = Truth("coco", "coco-bbox", images=read_images(reading, images, id_key="id"), lists_images=True)
    truth.numeric_image_ids = images.has_integers(images.names.index("id"))
    if "descriptions" in sections:
        return _read_omnilabel(reading, truth, annotations, sections["descriptions"])

    keys = {"label": ("id", "id"), "name": ("name", "id"), "frequency": ("frequency", "id")}
    truth.classes = _select(reading, _section(sections, "categories"), keys).source()
    annotations.expect([*ANNOTATION_KEYS, *(SHAPE_KEYS if reading.keeps_shapes else ())])
    truth.objects = [read_objects(reading, annotations)]
    if any(key in images.first for key in LVIS_LISTS):
        truth.format, truth.default_protocol = "lvis", "lvis-bbox"
        keys = {"image_id": ("id", "id"), "absent": (LVIS_LISTS[0], "ids"), "partial": (LVIS_LISTS[1], "ids")}
        lists = _select(reading, images, keys).source()
        truth.labels = [Source(images, render("read/lvis_labels", rows=lists.select), ["is_exhaustive"])]
    return truth


def _read_omnilabel(reading: Reading, truth: Truth, annotations: JsonTable, descriptions: JsonTable) -> Truth:
    truth.format = truth.default_protocol = "omnilabel"
    keys = {
        "label": ("id", "id"),
        "name": ("text", "id"),
        "info": ("anno_info", "shape"),
        "images": ("image_ids", "ids"),
    }
    truth.classes = _select(reading, descriptions, keys).source()
    truth.labels = [Source(descriptions, render("read/omnilabel_labels", rows=truth.classes.select))]
    truth.classes.select = render("read/omnilabel_classes", rows=truth.classes.select)
    truth.classes.columns = ["label", "name", "description_type"]

    keys = {"annotation_id": ("id", "id"), "crowd_flag": ("iscrowd", "flag")}
    truth.objects = [_one_row_per_description(reading, annotations, keys, "objects", "object_id")]
    return truth


def read_omnilabel_predictions(reading: Reading, table: JsonTable) -> Source:
    source = _one_row_per_description(reading, table, {"scores": ("scores", "numbers")}, "detections", "prediction_id")
    source.spellings |= dict.fromkeys(("label", "score"), "an item of description_ids and scores (of equal length)")
    return source


def _one_row_per_description(
    reading: Reading, table: JsonTable, keys: dict[str, tuple[str, str]], kind: str, row_column: str
) -> Source:
    keys = {"image_id": ("image_id", "id"), "labels": ("description_ids", "ids"), **keys}
    rows = _select(reading, table.expect(["bbox"]), keys)
    rows.take_box()
    source = rows.source(kind, also_attributes=["crowd_flag"])
    source.select = render(
        "read/omnilabel_rows", rows=source.select, row_column=row_column, has_scores="scores" in keys
    )
    source.columns.insert(0, row_column)
    return source
