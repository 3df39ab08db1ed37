"""Joins a table of image attributes to a run that is already made. The folder is not changed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from oidsql.engine.database import Database
from oidsql.engine.step import Step
from oidsql.formats.format import Given
from oidsql.formats.reading.files import Files
from oidsql.formats.reading.rows import read_images
from oidsql.formats.reading.source import Reading
from oidsql.loading import attributes
from oidsql.loading.loaded import load_side
from oidsql.model.errors import OidsqlError, some
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.views import StoredColumns


class JoinedImages(Step, frozen=True):
    template = "questions/joined_images"
    # The views of the user's columns.
    own: Iterable[str]


class JoinFit(Step, frozen=True):
    template = "questions/join_fit"
    joined: str


def join_images(session: Session, given: object, files: Files) -> None:
    join_to_each(session.db, [session], given, files)


def join_to_each(db: Database, sessions: Sequence[Session], given: object, files: Files) -> None:
    """Tables add up. Of two columns with one name, the later table's is shown. Every session must see `db`'s tables."""
    name = db.unique("joined_images")
    reading = Reading(db, files)
    source = read_images(reading, Given(reading, "image table", given).table("images"))
    own = attributes.joins(db, "joined", load_side(db, "image_table", "image_id", source), are_stacked=False)
    joined = f"({JoinedImages(own)})"
    db.store(name, StoredColumns(joined, (), db.without_nan(joined)))
    fits = [session.rows(JoinFit(name))[0] for session in sessions]
    fit = max(fits, key=lambda fit: (bool(fit["resized"]), fit["shared"]))
    if not fit["shared"]:
        raise OidsqlError(
            f"{source.origin.name} shares no image id with the run: it has {some(fit['theirs'] or [])}, and the "
            f"run has {some(fit['ours'] or [])}."
        )
    if fit["resized"]:
        raise OidsqlError(
            f"{source.origin.name} gives the image {fit['resized']!r} another size than the run has.\n"
            "Remove its width and height, or pass it to `evaluate` to use them."
        )
    for session in sessions:
        session.join(name, [column for columns in own.values() for column in columns])
