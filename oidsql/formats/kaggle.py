"""A Kaggle submission: one row for each image, with all its detections in one string."""

from __future__ import annotations

from oidsql.engine.step import Query, Step
from oidsql.formats.format import Format, GivenPredictions, Reader
from oidsql.formats.reading.rows import Columns, predicted
from oidsql.formats.reading.source import Source
from oidsql.model.errors import QueryError
from oidsql.model.schema import BOX_COLUMNS, OPTIONAL_COLUMNS, SECOND_BOX

# The words of one detection, in each of the challenge's three tasks.
BOXES = ("label", "score", *BOX_COLUMNS["xyxy"])
MASKS = ("label", "score", "segmentation")
RELATIONSHIPS = ("score", "subject_label", *BOX_COLUMNS["xyxy"], "object_label", *SECOND_BOX, "label")


class Submission(Step, frozen=True):
    template = "read/submission"
    rows: Query
    group: tuple[str, ...]


class LacksClasses(Step, frozen=True):
    template = "read/submission_groups"
    rows: Query


def _lacks_classes(given: GivenPredictions, rows: Columns) -> bool:
    """Competitions with one class write only a score and a box."""
    index = rows.fields["prediction_string"][0]
    try:
        return bool(given.reading.db.values(LacksClasses(rows.table.scan({index: "id"})))[0][0])
    except QueryError as error:
        raise rows.table.explain(error) from None


def _read(given: GivenPredictions) -> Source:
    rows = predicted(given.reading, given.table())
    rows.take("prediction_string", "mask_width", "mask_height")
    has_masks = "mask_width" in rows.fields
    if has_masks and "mask_height" not in rows.fields:
        raise rows.header.missing("ImageHeight")
    group: tuple[str, ...] = MASKS if has_masks else RELATIONSHIPS if given.truth_format == "relationships" else BOXES
    if group is BOXES and _lacks_classes(given, rows):
        group, rows.has_class = BOXES[1:], False
    source = rows.source("detections")
    if not rows.has_class:
        source.needs_box_format, source.may_hide_class = True, False
        source.no_class = (
            "PredictionString has a score and a box for each detection, but no class, and the ground truth has "
            "several.\nPut the class before each score, or pass --class-agnostic, under one of COCO's protocols."
        )
    source.select = Submission(source.select, group)
    yielded = {"prediction_id", *group, *source.columns}
    source.columns = [name for name in OPTIONAL_COLUMNS["detections"] if name in yielded]
    source.spellings |= {
        name: f"a {name} in PredictionString (groups of {len(group)}: {' '.join(group)})" for name in group
    }
    if has_masks:
        source.sized_by, source.units = "segmentation", "fractions"
    else:
        source.box_format = "xyxy"
    return source


FORMAT = Format(
    "kaggle",
    predictions=Reader(lambda given: given.header(overrides=True).has("prediction_string"), _read),
    is_tabular=True,
    refines=("table",),
)
