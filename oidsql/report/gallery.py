"""Any query's boxes, detections or images as a page of pictures."""

from __future__ import annotations

from pathlib import Path

from oidsql.engine import syntax
from oidsql.engine.database import without_last_semicolon
from oidsql.engine.step import Step
from oidsql.model.errors import OidsqlError, count
from oidsql.model.results import Row
from oidsql.model.schema import SHAPE_COLUMNS
from oidsql.model.value import Value
from oidsql.questions.runs.session import Session
from oidsql.report.pictures import Picture, Subject, pictures

MOST_PICTURES = 1000
_IDS = {"box_id": True, "detection_id": False}


class ObjectBoxes(Step, frozen=True):
    template = "report/object_boxes"
    object_ids: list[int]


class Gallery(Value, frozen=True):
    pictures: list[Picture]
    note: str = ""


def _apart(names: list[str]) -> list[str]:
    """A name that comes again gets a number, as in a subquery."""
    made: list[str] = []
    for name in names:
        others = (f"{name}_{number}" for number in range(1, len(names) + 1))
        made.append(name if name not in made else next(one for one in others if one not in (*made, *names)))
    return made


def own_rows(session: Session, query: str, most: int) -> tuple[list[str], list[Row]]:
    """The columns of a user's query, and its first rows in an order that does not depend on the threads."""
    sql = without_last_semicolon(query).strip()
    with session.prepared(sql):
        names, found = session.db.head(syntax.in_fixed_order(session.db, sql), most)
    names = _apart(names)
    return names, [dict(zip(names, row, strict=True)) for row in found]


def with_boxes(session: Session, rows: list[Row]) -> list[Row]:
    """Rows with an object_id, each with the box_id of that object too."""
    ids = [row["object_id"] for row in rows if isinstance(row["object_id"], int)]
    boxes = {row["object_id"]: row["box_id"] for row in session.rows(ObjectBoxes(ids))}
    return [row | {"box_id": boxes.get(row["object_id"])} for row in rows]


def subject_of(row: Row) -> Subject:
    """The first of its ids is its own, and the other that of its partner."""
    keys = [(_IDS[name], value) for name, value in row.items() if name in _IDS and isinstance(value, int)]
    facts = {
        name: value for name, value in row.items() if value is not None and name not in ("image_id", *SHAPE_COLUMNS)
    }
    is_image = row.keys().isdisjoint(_IDS) and row.get("image_id") is not None
    return Subject(keys, str(row["image_id"]) if is_image else None, facts)


def gallery_of(session: Session, query: str, folder: Path | None, *, whole_images: bool, limit: int) -> Gallery:
    session.need_run("verdicts to show")
    if not session.protocol.geometry.has_place:
        raise OidsqlError(
            f"This run's {session.protocol.geometry.noun} have no place in their images, so none is drawn."
        )
    if not 1 <= limit <= MOST_PICTURES:
        raise OidsqlError(f"--limit is {limit}, but must be from 1 to {MOST_PICTURES:,}.")
    names, found = own_rows(session, query, limit + 1)
    if not {*_IDS, "object_id", "image_id"} & set(names):
        raise OidsqlError(
            f"The query has no id to draw by. Its columns are: {', '.join(names)[:300]}.\n"
            "Select a detection_id, a box_id, an object_id or an image_id."
        )
    rows = (
        with_boxes(session, found[:limit]) if "object_id" in names and not _IDS.keys() & set(names) else found[:limit]
    )
    made = pictures(session, list(map(subject_of, rows)), folder, crops=not whole_images)
    is_by_row = not whole_images or not any(row.keys() & _IDS.keys() for row in rows)
    notes = [f"Only the first {count(limit, 'row')} of the query are shown; --limit sets that."] * (len(found) > limit)
    notes += [f"{count(len(rows) - len(made), 'row')} with no id of this run left out."] * (
        is_by_row and len(made) < len(rows)
    )
    return Gallery(made, " ".join(notes) if rows else "The query has no rows.")
