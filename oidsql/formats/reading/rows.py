"""Takes our columns from a table, in any layout whose column names we know."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from oidsql.engine.step import Query, Step
from oidsql.formats.reading import roles
from oidsql.formats.reading.source import Reading, Source, attribute_names
from oidsql.formats.reading.table import InputTable
from oidsql.model.errors import OidsqlError
from oidsql.model.schema import BOX_COLUMNS, FLAGS, OPTIONAL_COLUMNS

# --box-format: the format stored, and which of the four given values goes in each of its places.
BOX_FORMATS = {
    "xyxy": ("xyxy", (0, 1, 2, 3)),
    "xywh": ("xywh", (0, 1, 2, 3)),
    "cxcywh": ("cxcywh", (0, 1, 2, 3)),
    "yxyx": ("xyxy", (1, 0, 3, 2)),
    "yxhw": ("xywh", (1, 0, 3, 2)),
    "xxyy": ("xyxy", (0, 2, 1, 3)),
    "xwyh": ("xywh", (0, 2, 1, 3)),
    "cxwcyh": ("cxcywh", (0, 2, 1, 3)),
}


class Fields(Step, frozen=True):
    template = "read/fields"
    relation: Step
    # Our column, its position in the table, and for a box in a list its position there.
    fields_at: dict[str, tuple[int, int | None]]
    kinds: dict[int, str]
    attributes: dict[str, int]
    constants: dict[str, object]
    skips_blank_rows: bool


class MovedBox(Step, frozen=True):
    template = "read/box_format"
    rows: Query
    moves: dict[str, str]


class Columns:
    """Collects the columns to take from a table, then makes the source."""

    def __init__(self, reading: Reading, table: InputTable, *, overrides: bool = False) -> None:
        self.table, self.keeps_extras = table, reading.keeps_extras
        self.header = roles.Header(table.name, table.names, reading.columns, overrides=overrides)
        reading.used_columns.update(self.header.renamed)
        self.kinds: dict[int, str] = {}
        # Our column, its position in the table, and for a box in a list its position there.
        self.fields: dict[str, tuple[int, int | None]] = {}
        self.box_format: str | None = None
        self.units: str | None = None

    def add(self, name: str, index: int | None, kind: str) -> None:
        if index is not None:
            self.header.taken.add(index)
            self.kinds[index], self.fields[name] = kind, (index, None)

    def need(self, role: str, name: str = "", also: Iterable[str] = ()) -> None:
        index = self.header.need(role, also or (roles.FILE_NAMES if role == "image_id" else ()))
        self.add(name or role, index, roles.ROLES[role][0])
        if role == "image_id":
            self.table.check_image_ids(index)

    def take(self, *wanted: str) -> None:
        for role in wanted:
            self.add(role, self.header.take(role), roles.ROLES[role][0])

    def take_box(self) -> bool:
        if found := self.header.take_box():
            self.box_format = found[0]
            self.add_box(BOX_COLUMNS[found[0]], found[1])
        elif (index := self.header.take("bbox")) is not None:
            self.box_format, self.units, self.kinds[index] = "xywh", "pixels", "numbers"
            self.fields |= {name: (index, place) for place, name in enumerate(BOX_COLUMNS["xywh"], 1)}
        return self.box_format is not None

    def add_box(self, names: Iterable[str], indexes: list[int]) -> None:
        for name, index in zip(names, indexes, strict=True):
            self.add(name, index, "number")

    def source(
        self, kind: str = "", *, also_attributes: Iterable[str] = (), constants: dict[str, object] | None = None
    ) -> Source:
        """`also_attributes` are fields that stay visible under the user's own name too."""
        table = self.table
        is_late = table.attribute_kind == "late"
        if not self.keeps_extras:
            self.header.taken, also_attributes = set(range(len(table.names))), ()
        shown = sorted(
            [*self.header.rest(), *(self.fields[name][0] for name in also_attributes if name in self.fields)]
        )
        own = {} if is_late else dict(zip(attribute_names([table.names[index] for index in shown]), shown, strict=True))
        used = [name for index, name in enumerate(table.names) if index in self.kinds and index not in shown]
        kinds = dict.fromkeys(own.values(), "attribute") | self.kinds
        yielded = [*self.fields, *(constants or {})]
        return Source(
            origin=table,
            select=Fields(table.scan(kinds), self.fields, kinds, own, constants or {}, table.attribute_kind == "text"),
            columns=[name for name in OPTIONAL_COLUMNS.get(kind, yielded) if name in yielded],
            box_format=self.box_format,
            units=self.units,
            attributes=dict.fromkeys(own, table.attribute_kind),
            late_attributes=partial(table.late_attributes, used) if is_late else None,
            spellings={name: table.names[index] for name, (index, _) in self.fields.items()},
        )

    @property
    def box_columns(self) -> tuple[str, ...]:
        return BOX_COLUMNS[self.box_format] if self.box_format else ()

    def missing_box(self) -> OidsqlError:
        return self.header.missing(*self.header.absent(roles.BOXES[0][1]))


def read_objects(reading: Reading, table: InputTable) -> Source:
    rows = Columns(reading, table)
    rows.need("image_id")
    rows.need("label")
    if not rows.take_box():
        raise rows.missing_box()
    rows.take("group_flag", "crowd_flag", "difficult_flag")
    if rows.units:  # A `bbox` list marks COCO's layout, whose other keys have fixed meanings too.
        rows.take("annotation_id", "area", "ignore_flag")
        if reading.keeps_shapes:
            rows.take("segmentation", "keypoints", "keypoint_count")
    return rows.source("objects", also_attributes=FLAGS)


def predicted(reading: Reading, table: InputTable) -> Columns:
    """A table of predictions, with its image ids taken."""
    rows = Columns(reading, table, overrides=True)
    rows.need("image_id", also=[*roles.FILE_NAMES, "id"])
    return rows


def read_labels(reading: Reading, table: InputTable) -> Source:
    rows = Columns(reading, table)
    for role in ("image_id", "label", "confidence"):
        rows.need(role)
    if rows.header.take_box():
        raise OidsqlError(f"{table.name} holds boxes, but --labels takes image labels: ImageID, LabelName, Confidence.")
    return rows.source("labels")


def read_images(reading: Reading, table: InputTable, *, id_key: str = "") -> Source:
    rows = Columns(reading, table)
    if id_key:
        rows.add("image_id", table.names.index(id_key), "id")
    else:
        rows.need("image_id", also=["id", *roles.FILE_NAMES])
    rows.take("width", "height", "file_name")
    return rows.source()


def with_box_format(source: Source, box_format: str | None) -> Source:
    """The source with its four box values read in another format."""
    if box_format is None:
        return source
    if box_format not in BOX_FORMATS:
        raise OidsqlError(f"There is no box format {box_format!r}. Choose from: {', '.join(BOX_FORMATS)}.")
    if source.box_format is None:
        raise OidsqlError(f"{source.origin.name} has no boxes, so --box-format does not apply.")
    stored, order = BOX_FORMATS[box_format]
    given = BOX_COLUMNS[source.box_format]
    moves = {name: given[place] for name, place in zip(BOX_COLUMNS[stored], order, strict=True)}
    source.select = MovedBox(source.select, moves)
    source.spellings |= {name: source.spellings.get(old, old) for name, old in moves.items()}
    source.box_format = stored
    return source
