"""Tables with a list of boxes in each cell, beside lists of classes and scores, or one for all."""

from __future__ import annotations

import re

from oidsql.engine.relations import AllRows
from oidsql.engine.step import Step
from oidsql.formats.reading import roles
from oidsql.formats.reading.json_table import JsonTable
from oidsql.formats.reading.nested import PLURALS, with_inferred_types
from oidsql.formats.reading.source import Reading
from oidsql.formats.reading.table import InputTable, TypedTable
from oidsql.model.errors import OidsqlError, QueryError

_PER_BOX = ("label", "score", "group_flag", "crowd_flag", "difficult_flag", "ignore_flag", "area")


class PackedSample(Step, frozen=True):
    template = "read/packed_sample"
    cells: Step
    index: int


class PackedBoxes(Step, frozen=True):
    template = "read/packed_boxes"
    cells: str
    types: list[str]
    box: int
    # The columns that can hold an item for each box.
    per_box: list[int]


class UnevenLists(Step, frozen=True):
    template = "read/uneven_lists"
    boxes: str


class _Boxes(TypedTable):
    """The result of `PackedBoxes`, under the names of the table that it came from."""

    def __init__(self, reading: Reading, packed: InputTable, relation: str, names: list[str]) -> None:
        super().__init__(reading, packed.name, relation)
        self.packed, self.stored = packed, self.names[: len(names)]
        self.names, self.types = names, self.types[: len(names)]
        self.attribute_kind = "text" if packed.attribute_kind == "text" else "typed"

    def column(self, index: int) -> str:
        return self.stored[index]

    def locate(self, row: int) -> str:
        found = self.reading.db.row(AllRows(self.relation, limit=1, offset=row - 1))
        return f"{self.packed.locate(found['packed_row'])}, box {found['place']:,}"


def _packing(reading: Reading, table: InputTable, index: int) -> InputTable | None:
    """The table to take the cells from, if this column holds lists of boxes."""
    if isinstance(table, JsonTable):
        # Beside a mask or keypoints, an empty list is how COCO's results leave the box out.
        first, has_shape = table.first.get(table.names[index]), table.first.keys() & {"segmentation", "keypoints"}
        if has_shape or not isinstance(first, list) or (first and not isinstance(first[0], list | dict)):
            return None
        typed = with_inferred_types(reading, table)
        return _packing(reading, typed, index) if typed.names[: index + 1] == table.names[: index + 1] else None
    if isinstance(table, TypedTable) and table.types[index] != "VARCHAR":
        return table if re.search(r"[\])]\[\d*\]$", table.types[index]) else None
    return table if reading.db.row(PackedSample(table.scan({index: "id"}), index))["is_packed"] else None


def unpacked(reading: Reading, table: InputTable, *, overrides: bool = False) -> InputTable:
    """A row for each box. A table with one box in each row is left as it is."""
    header, db = roles.Header(table.name, table.names, reading.columns, overrides=overrides), reading.db
    keys = ("bbox", *roles.PACKED, *roles.UNSAID)
    box = next((header.keys.index(key) for key in keys if key in header.keys), None)
    if box is None or header.take_box():
        return table
    try:
        if not (packed := _packing(reading, table, box)):
            return table
        scan = packed.scan(dict.fromkeys(range(len(packed.names)), "attribute"))
        db.store(cells := db.unique("packed_cells"), scan, "packed_row")
    except QueryError as error:
        raise table.explain(error) from None
    names, header = list(packed.names), roles.Header(table.name, packed.names, reading.columns, overrides=overrides)
    for index, key in enumerate(header.keys):
        if key in PLURALS and key not in keys and PLURALS[key] not in header.keys:
            names[index] = header.keys[index] = PLURALS[key]
    per_box = sorted({found for role in _PER_BOX if (found := header.peek(role)) is not None})
    db.store(boxes := db.unique("packed_boxes"), PackedBoxes(cells, list(db.columns(scan).values()), box, per_box))
    for row in db.rows(UnevenLists(boxes)):
        raise OidsqlError(
            f"{table.locate(row['packed_row'])}: {packed.names[box]} is a list of {row['box_count']:,}, but "
            f"{packed.names[row['uneven']]} is not.\nGive it an item for each box, between commas, or a single value."
        )
    return _Boxes(reading, table, boxes, names)
