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


def join_images(session: Session, given: object, encoding: str | Iterable[str]) -> None:
    db, loaded = session.db, Loaded(session.data)
    reading = Reading(db, Files(session.scratch, several(encoding)))
    source = rows.read_images(reading, formats.open_table(reading, "image table", given, "images"))
    loaded.add_side(db, "image_table", "images", source)
    own = attributes.joins(db, "joined", loaded.attributes["images"], are_stacked=False)
    db.store("joined_images", db.sql("analysis/joined_images", own=own))
    ids = session.fetch(
        "select min(image_id, 3) as ids, count(source_row) as shared from stored_images left join joined_images "
        "on image_id = source_row"
    )[0]
    if not ids["shared"]:
        theirs = db.execute("select min(source_row, 3) from joined_images")[0][0] or []
        raise OidsqlError(
            f"{source.origin.name} shares no image id with the run: it has {some(theirs)}, and the "
            f"run has {some(ids['ids'] or [])}."
        )
    db.context |= {"has_joined": True, "joined": [name for names in own.values() for name in names]}
    session.remake()
