"""Open Images' visual relationships: two classes, two boxes and the relationship between them."""

from __future__ import annotations

from oidsql.formats.format import Format, GivenPredictions, GivenTruth, Reader
from oidsql.formats.reading import roles
from oidsql.formats.reading.rows import Columns, predicted
from oidsql.formats.reading.source import Source, Truth
from oidsql.model.schema import BOX_COLUMNS, SECOND_BOX


def _source(rows: Columns, kind: str) -> Source:
    rows.need("relationship", "label")
    rows.need("subject_label")
    rows.need("object_label")
    rows.box_format = "xyxy"
    for names, spellings in ((BOX_COLUMNS["xyxy"], roles.SUBJECT_BOX), (SECOND_BOX, roles.OBJECT_BOX)):
        if absent := rows.header.absent(spellings):
            raise rows.header.missing(*absent)
        rows.add_box(names, rows.header.take_all(spellings) or [])
    return rows.source(kind)


def _read_truth(given: GivenTruth) -> Truth:
    rows = Columns(given.reading, given.table())
    rows.need("image_id")
    return Truth("relationships", "vrd", objects=[_source(rows, "objects")])


def _read_predictions(given: GivenPredictions) -> Source:
    rows = predicted(given.reading, given.table())
    rows.need("score")
    return _source(rows, "detections")


FORMAT = Format(
    "relationships",
    truth=Reader(lambda given: not given.sections and given.header().has("relationship"), _read_truth),
    predictions=Reader(lambda given: given.header(overrides=True).has("relationship"), _read_predictions),
    is_tabular=True,
    refines=("table", "labels"),
)
