"""Joins a table of image attributes to a run that is already made. The folder is not changed."""

from __future__ import annotations

from collections.abc import Iterable

from oidsql.analysis.session import Session
from oidsql.errors import OidsqlError, some
from oidsql.inputs import several
from oidsql.loading import attributes
from oidsql.loading.truth import Loaded
from oidsql.readers import formats, rows
from oidsql.readers.files import Files
from oidsql.readers.source import Reading


def join_images(session: Session, given: object, encoding: str | Iterable[str], files: Files | None = None) -> None:
    """Tables add up. Of two columns with one name, the later table's is shown."""
    db, loaded, name = session.db, Loaded(session.data), f"joined_images_{len(session.joins)}"
    reading = Reading(db, files or Files(session.scratch, several(encoding)))
    source = rows.read_images(reading, formats.open_table(reading, "image table", given, "images"))
    loaded.add_side(db, "image_table", "images", source)
    own = attributes.joins(db, "joined", loaded.attributes["images"], are_stacked=False)
    joined = db.sql("analysis/joined_images", own=own)
    floats = [column for column, kind in db.columns(joined).items() if kind in ("DOUBLE", "FLOAT")]
    db.store(name, db.sql("store/without_nan", rows=f"({joined})", hidden=[], floats=floats))
    ids = session.fetch(
        f"select min(image_id, 3) as ids, count(source_row) as shared from stored_images left join {name} "
        "on image_id = source_row"
    )[0]
    if not ids["shared"]:
        theirs = db.execute(f"select min(source_row, 3) from {name}")[0][0] or []
        raise OidsqlError(
            f"{source.origin.name} shares no image id with the run: it has {some(theirs)}, and the "
            f"run has {some(ids['ids'] or [])}."
        )
    if files is None:
        reading.files.check_encodings_used()
    session.joins[name] = [column for columns in own.values() for column in columns]
    session.remake()
