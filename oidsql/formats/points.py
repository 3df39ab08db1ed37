"""Open Images' point labels: whether a class is at a point. Predictions name the points at which they see a class."""

from __future__ import annotations

from oidsql.engine.relations import AllRows
from oidsql.engine.step import Query, Step
from oidsql.formats.format import Format, GivenPredictions, GivenTruth, Reader
from oidsql.formats.reading.rows import Columns, predicted
from oidsql.formats.reading.source import Source, Truth
from oidsql.model.errors import OidsqlError, QueryError, count


class Points(Step, frozen=True):
    template = "read/points"
    rows: Query
    is_truth: bool


class PointSurvey(Step, frozen=True):
    template = "read/point_survey"
    rows: str


class FractionColumns(Step, frozen=True):
    template = "read/fraction_columns"
    cells: Step
    columns: list[int]


def _take_point(rows: Columns) -> None:
    rows.need("label")
    if not (found := rows.header.take_all("X Y")):
        raise rows.header.missing(*rows.header.absent("X Y"))
    rows.add_box(("x_min", "y_min"), found)
    rows.box_format, rows.units = "xyxy", "fractions"


def _read_truth(given: GivenTruth) -> Truth:
    db, table = given.reading.db, given.table()
    rows = Columns(given.reading, table)
    rows.need("image_id")
    rows.need("point_answer")
    _take_point(rows)
    source, numbered = rows.source("objects"), db.unique("point_labels")
    try:
        db.store(numbered, source.select, "object_id")
    except QueryError as error:
        raise table.explain(error) from None
    seen = db.row(PointSurvey(numbered))
    if seen["odd_row"]:
        answer = source.spellings["point_answer"]
        raise OidsqlError(f"{table.locate(seen['odd_row'])}: {answer} is not yes, no or unsure. Correct the row.")
    source.select = Points(AllRows(numbered), is_truth=True)
    source.columns += ["object_id"] * bool(seen["unnamed"])
    notes = [f"{count(seen['unnamed'], 'point')} without a Label left out."] * bool(seen["unnamed"])
    return Truth("points", "oid-points", [source], notes=notes)


def _fits_predictions(given: GivenPredictions) -> bool:
    if given.truth_format != "points":
        return False
    header = given.header(overrides=True)
    return not (
        header.has("segmentation") or header.has("prediction_string") or header.has("bbox") or header.take_box()
    )


def _check_all_are_claims(rows: Columns) -> None:
    table, spare = rows.table, rows.header.rest()
    if (answer := rows.header.peek("point_answer")) is not None:
        raise OidsqlError(
            f"{table.name} has the column {table.names[answer]}, but each row of predictions says that a class is at "
            "its point.\nKeep the rows with yes, and remove the column."
        )
    if spare and "score" not in rows.fields:
        found = table.look(rows.reading, FractionColumns(table.first_cells(spare), spare))
        for name in (table.names[index] for index in spare if found[f"c{index}"]):
            raise OidsqlError(
                f"{table.name} has no Score, but its column {name} could be one.\n"
                f"Pass --columns Score={name}, or add a Score of 1 if every row is a claim."
            )


def _read_predictions(given: GivenPredictions) -> Source:
    rows = predicted(given.reading, given.table())
    rows.take("score")
    _take_point(rows)
    _check_all_are_claims(rows)
    source = rows.source("detections", constants={} if "score" in rows.fields else {"score": 1.0})
    source.select, source.columns = Points(source.select, is_truth=False), ["point_row"]
    return source


FORMAT = Format(
    "points",
    Reader(lambda given: not given.sections and given.header().has("point_answer"), _read_truth),
    Reader(_fits_predictions, _read_predictions),
    is_tabular=True,
    refines=("table", "labels", "oriented"),
)
