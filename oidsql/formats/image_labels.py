"""A table of image labels as the ground truth: a confidence, and no box."""

from __future__ import annotations

from oidsql.formats.format import Format, GivenTruth, Reader
from oidsql.formats.reading import roles
from oidsql.formats.reading.rows import read_labels
from oidsql.formats.reading.source import Truth


def _fits(given: GivenTruth) -> bool:
    if given.sections or not (header := given.header()).has("confidence"):
        return False
    return len(header.absent(roles.BOXES[0][1])) == 4 and not (header.take_box() or header.has("bbox"))


def _read(given: GivenTruth) -> Truth:
    return Truth("labels", "oid-labels", labels=[read_labels(given.reading, given.table())])


FORMAT = Format("labels", truth=Reader(_fits, _read), is_tabular=True, refines=("table",))
