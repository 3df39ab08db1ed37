"""Takes our columns from a table, in any layout whose column names we know."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from pathlib import PurePath

from oidsql.engine.step import Query, Step
from oidsql.formats.reading import box_size, roles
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


# The label of every box in a table without classes.
ONLY_CLASS = "object"
_NEVER_CLASSES = {"width", "height", "imagewidth", "imageheight", "area", "id"}


class TableSource(Source):
    """A table's rows, with what only the loader can settle."""

    # Whether a row without a box stands for an image with nothing in it. The loader lists such images.
    has_background: bool = False
    background_images: Source | None = None
    # For a table without classes: what to say if it needs them, and whether a column of its own could hold them.
    no_class: str | None = None
    may_hide_class: bool = False
    needs_box_format: bool = False
    # The lists of a whole COCO file, which say what its ids mean.
    own_images: Source | None = None
    own_classes: Source | None = None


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


class KnownLabels(Step, frozen=True):
    template = "read/known_labels"
    cells: Step
    columns: list[int]


class Columns:
    """Collects the columns to take from a table, then makes the source."""

    def __init__(self, reading: Reading, table: InputTable, *, overrides: bool = False) -> None:
        self.reading, self.table, self.keeps_extras = reading, table, reading.keeps_extras
        self.header = roles.Header(table.name, table.names, reading.columns, overrides=overrides)
        reading.used_columns.update(self.header.renamed)
        self.kinds: dict[int, str] = {}
        # Our column, its position in the table, and for a box in a list its position there.
        self.fields: dict[str, tuple[int, int | None]] = {}
        self.box_format: str | None = None
        self.units: str | None = None
        self.has_class = True

    def add(self, name: str, index: int | None, kind: str) -> None:
        if index is not None:
            self.header.taken.add(index)
            self.kinds[index], self.fields[name] = kind, (index, None)

    def need(self, role: str, name: str = "", also: Iterable[str] = ()) -> None:
        also = also or (roles.FILE_NAMES if role == "image_id" else ())
        index = self.table.text_index() if role == "image_id" and self.header.peek(role, also) is None else None
        index = self.header.need(role, also) if index is None else index
        self.add(name or role, index, roles.ROLES[role][0])
        if role == "image_id":
            self.table.check_image_ids(index)

    def take(self, *wanted: str) -> None:
        for role in wanted:
            self.add(role, self.header.take(role), roles.ROLES[role][0])

    def take_class(self) -> None:
        self.take("label")
        self.has_class = "label" in self.fields

    def take_known_class(self) -> None:
        """Of several columns that could hold a prediction's class, the first with any label of the ground truth."""
        found = self.header.candidates("label")
        if len(found) > 1 and self.header.keys[found[0]] not in self.header.renamed:
            known = self.table.look(self.reading, KnownLabels(self.table.first_cells(found), found))
            self.add("label", next((index for index in found if known[f"c{index}"]), found[0]), "id")
        else:
            self.take_class()

    def _take_cell(self, index: int, box_format: str | None) -> None:
        """A box in one column: a list, or an object whose fields' names give the format."""
        if members := self.table.members(index):
            inner = roles.Header(self.table.name, members, {})
            if not (found := inner.take_box()):
                raise OidsqlError(
                    f"{self.table.locate(1)}: {self.table.names[index]} has the fields {', '.join(members)[:200]}, "
                    "which are no box.\nName them x, y, width, height or xmin, ymin, xmax, ymax."
                )
            box_format, self.table.picked[index] = found[0], [members[place] for place in found[1]]
        if box_format:
            self.header.taken.add(index)
            self.box_format, self.kinds[index] = box_format, "numbers"
            self.fields |= {name: (index, place) for place, name in enumerate(BOX_COLUMNS[box_format], 1)}

    def take_box(self) -> bool:
        if found := self.header.take_box():
            found = box_size.settled(self.reading, self.table, self.header, self.fields["image_id"][0], *found)
            self.box_format = found[0]
            self.add_box(BOX_COLUMNS[found[0]], found[1])
        elif (index := self.header.take("bbox")) is not None:
            self.units = "pixels"
            self._take_cell(index, "xywh")
        for index, key in enumerate(self.header.keys):
            if not self.box_format and key in (*roles.PACKED, *roles.UNSAID) and index not in self.header.taken:
                self._take_cell(index, roles.PACKED.get(key))
        return self.box_format is not None

    def add_box(self, names: Iterable[str], indexes: list[int]) -> None:
        for name, index in zip(names, indexes, strict=True):
            self.add(name, index, "number")

    def box_with(self, more: dict[str, int]) -> Fields:
        """The image and the box of each row, with some more columns as text."""
        fields = {name: self.fields[name] for name in ("image_id", *self.box_columns)}
        kinds = {index: self.kinds[index] for index, _ in fields.values()} | dict.fromkeys(more.values(), "id")
        fields |= {name: (index, None) for name, index in more.items()}
        return Fields(self.table.scan(kinds), fields, kinds, {}, {}, skips_blank_rows=False)

    def source(
        self, kind: str = "", *, also_attributes: Iterable[str] = (), constants: dict[str, object] | None = None
    ) -> TableSource:
        """`also_attributes` are fields that stay visible under the user's own name too."""
        table = self.table
        is_late = table.attribute_kind == "late"
        has_spare = any(self.header.keys[index] not in _NEVER_CLASSES for index in self.header.rest())
        if not self.has_class:
            constants = {**(constants or {}), "label": ONLY_CLASS}
        if not self.keeps_extras:
            self.header.taken, also_attributes = set(range(len(table.names))), ()
        shown = sorted(
            [*self.header.rest(), *(self.fields[name][0] for name in also_attributes if name in self.fields)]
        )
        own = {} if is_late else dict(zip(attribute_names([table.names[index] for index in shown]), shown, strict=True))
        used = [name for index, name in enumerate(table.names) if index in self.kinds and index not in shown]
        kinds = dict.fromkeys(own.values(), "attribute") | self.kinds
        yielded = [*self.fields, *(constants or {})]
        return TableSource(
            origin=table,
            select=Fields(table.scan(kinds), self.fields, kinds, own, constants or {}, table.attribute_kind == "text"),
            columns=[name for name in OPTIONAL_COLUMNS.get(kind, yielded) if name in yielded],
            box_format=self.box_format,
            units=self.units,
            attributes=dict.fromkeys(own, table.attribute_kind),
            late_attributes=partial(table.late_attributes, used) if is_late else None,
            spellings={name: table.names[index] for name, (index, _) in self.fields.items()},
            no_class=None if self.has_class else self._no_class(),
            may_hide_class=has_spare,
        )

    def _no_class(self) -> str:
        """Without the file's folder, since it is stored with a run."""
        fault = str(self.header.missing("LabelName")).replace(self.table.name, PurePath(self.table.name).name)
        return f"{fault} If classes play no part, pass --class-agnostic, under one of COCO's protocols."

    @property
    def shows_empty_boxes(self) -> bool:
        """Whether a row that has no box can be told from one whose box cannot be read."""
        places = [self.fields[name] for name in self.box_columns if name in self.fields]
        is_exact = all(place or self.table.is_read_exactly(index) for index, place in places)
        return bool(places) and self.table.attribute_kind != "late" and (self.has_class or is_exact)

    @property
    def box_columns(self) -> tuple[str, ...]:
        return BOX_COLUMNS[self.box_format] if self.box_format else ()

    def missing_box(self) -> OidsqlError:
        for name in (name for name in self.table.names if name.lower() in ("obb", "rbox", "poly")):
            return OidsqlError(f"{self.table.name} has oriented boxes, in {name}. Pass --protocol coco-obb.")
        for name in (name for name in self.table.names if roles.plain(name) in roles.UNSAID):
            return OidsqlError(
                f"{self.table.name} has a column {name}, whose name does not say what its numbers are.\n"
                f"Rename it to xyxy, xywh or cxcywh. --columns bbox={name} reads x, y, width, height."
            )
        return self.header.missing(*self.header.absent(roles.BOXES[0][1]))


def object_columns(reading: Reading, table: InputTable, *, only_data: Iterable[int] = ()) -> Columns:
    """`only_data` are columns that play no part, whatever their names."""
    rows = Columns(reading, table)
    rows.header.hide(only_data)
    rows.need("image_id")
    rows.take_class()
    if not rows.take_box():
        raise rows.missing_box()
    rows.take("group_flag", "crowd_flag", "difficult_flag")
    if rows.units:  # A `bbox` list marks COCO's layout, whose other keys have fixed meanings too.
        rows.take("annotation_id", "area", "ignore_flag")
        if reading.keeps_shapes:
            rows.take("segmentation", "keypoints", "keypoint_count")
    return rows


def read_objects(rows: Columns) -> TableSource:
    source = rows.source("objects", also_attributes=FLAGS)
    source.has_background = rows.shows_empty_boxes
    return source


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
    if "quadrilateral" in source.columns:
        raise OidsqlError(f"{source.origin.name} has oriented boxes, so a box format does not apply. Leave it out.")
    stored, order = BOX_FORMATS[box_format]
    given = BOX_COLUMNS[source.box_format]
    moves = {name: given[place] for name, place in zip(BOX_COLUMNS[stored], order, strict=True)}
    source.select = MovedBox(source.select, moves)
    source.spellings |= {name: source.spellings.get(old, old) for name, old in moves.items()}
    source.box_format = stored
    return source
