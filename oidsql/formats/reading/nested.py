"""Hugging Face's layout: one row for each image, with its boxes in a column `objects`."""

from __future__ import annotations

from pathlib import Path

from oidsql.engine.step import Step
from oidsql.formats.reading import roles
from oidsql.formats.reading.json_table import JsonTable
from oidsql.formats.reading.source import Reading
from oidsql.formats.reading.table import InputTable, TypedTable
from oidsql.model.errors import OidsqlError

PLURALS = {"categories": "category", "labels": "label", "scores": "score", "bboxes": "bbox", "classes": "class"}


class InferredJson(Step, frozen=True):
    template = "read/json_inferred"
    paths: list[Path]
    layout: str


class RowPerObject(Step, frozen=True):
    template = "read/nested_objects"
    relation: str
    # The image's columns, each with its name in the result. `picture` holds the image itself, and gives its path.
    outer: dict[str, str]
    picture: str | None
    members: dict[str, str]
    is_list: bool


class _Objects(TypedTable):
    def locate(self, row: int) -> str:
        return f"{self.name}, object {row:,} (an image without objects counts as one)"


def with_inferred_types(reading: Reading, table: JsonTable) -> TypedTable:
    return TypedTable(reading, table.name, f"({InferredJson(table.paths, table.layout)})")


def flattened(reading: Reading, table: InputTable) -> InputTable:
    """A row for each object, and a background row for an image without any. Any other table is left as it is."""
    if "objects" not in table.names or roles.Header(table.name, table.names, reading.columns).take_box():
        return table
    if any(roles.plain(name) in ("bbox", *roles.PACKED) for name in table.names):
        return table
    if isinstance(table, JsonTable):
        table = with_inferred_types(reading, table)
    if not isinstance(table, TypedTable) or not (members := table.member_types(index := table.names.index("objects"))):
        return table
    is_list = table.types[index].endswith("]")
    inner = {name: PLURALS.get(name, name) for name, kind in members.items() if is_list or kind.endswith("]")}
    if not inner:
        raise OidsqlError(f"{table.name}: objects holds no lists. Give it a list of boxes and one of classes.")
    has_picture = "image" in table.names and "path" in table.members(table.names.index("image"))
    taken = {name.lower() for name in inner.values()}
    outer = {
        name: f"image_{name}" if name.lower() in taken or name == "id" else name
        for name in table.names
        if name != "objects" and not (name == "image" and has_picture)
    }
    if "image_id" in table.names:
        outer.pop("id", None)
    select = RowPerObject(table.relation, outer, "image" if has_picture else None, inner, is_list)
    return _Objects(reading, table.name, f"({select})")
