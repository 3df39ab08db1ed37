"""The sizes of images, where a table of boxes repeats them in each row."""

from __future__ import annotations

from oidsql.engine.relations import AllRows
from oidsql.engine.step import Query, Step
from oidsql.formats.reading.rows import Columns
from oidsql.formats.reading.source import Source
from oidsql.model.errors import QueryError


class ImageSizes(Step, frozen=True):
    template = "read/image_sizes"
    rows: Query
    box: tuple[str, ...]
    # Whether the names leave open whose size it is.
    is_bare: bool


def image_sizes(rows: Columns) -> Source | None:
    """Every image of the table, if a spare pair of columns holds their sizes. The columns stay the user's own too."""
    db, pairs = rows.reading.db, rows.header.pairs()
    for pair in (pair for kind in ("image", "bare") for pair in pairs if pair.kind == kind):
        cells = rows.box_with(dict(zip(("across", "down"), pair.columns, strict=True)))
        try:
            images = db.store(
                name := db.unique("image_sizes"), ImageSizes(cells, rows.box_columns, pair.kind == "bare")
            )
        except QueryError as error:
            raise rows.table.explain(error) from None
        if images:
            return Source(rows.table, AllRows(name), ["image_id", "width", "height"])
    return None
