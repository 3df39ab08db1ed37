"""Tables of boxes, predictions, image labels and images, in any layout whose column names we know."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from oidsql.dataset import BOX_COLUMNS, FLAGS, OPTIONAL_COLUMNS, SECOND_BOX
from oidsql.errors import OidsqlError
from oidsql.readers import roles
from oidsql.readers.source import Reading, Source, attribute_names
from oidsql.readers.table import Table
from oidsql.templates import render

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
# The fields of one group in a Kaggle submission, by track.
KAGGLE_BOXES = ("label", "score", *BOX_COLUMNS["xyxy"])
KAGGLE_MASKS = ("label", "score", "segmentation")
KAGGLE_RELATIONSHIPS = ("score", "subject_label", *BOX_COLUMNS["xyxy"], "object_label", *SECOND_BOX, "label")


class Selection:
    """Collects the columns to take from a table, then makes the source."""

    def __init__(self, reading: Reading, table: Table, *, overrides: bool = False) -> None:
        self.table, self.keeps_extras = table, reading.keeps_extras
        self.header = roles.Header(table.name, table.names, reading.columns, overrides=overrides)
        reading.used_columns |= self.header.renamed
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
            self._add_box(BOX_COLUMNS[found[0]], found[1])
        elif (index := self.header.take("bbox")) is not None:
            self.box_format, self.units, self.kinds[index] = "xywh", "pixels", "numbers"
            self.fields |= {name: (index, place) for place, name in enumerate(BOX_COLUMNS["xywh"], 1)}
        return self.box_format is not None

    def _add_box(self, names: Iterable[str], indexes: list[int]) -> None:
        for name, index in zip(names, indexes, strict=True):
            self.add(name, index, "number")

    def need_relationship(self) -> None:
        self.need("relationship", "label")
        self.need("subject_label")
        self.need("object_label")
        self.box_format = "xyxy"
        for names, spellings in ((BOX_COLUMNS["xyxy"], roles.SUBJECT_BOX), (SECOND_BOX, roles.OBJECT_BOX)):
            if absent := self.header.absent(spellings):
                raise self.header.missing(*absent)
            self._add_box(names, self.header.take_all(spellings) or [])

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
            select=render(
                "read/fields",
                relation=table.scan(kinds),
                fields=self.fields,
                kinds=kinds,
                attributes=own,
                constants=constants or {},
                skips_blank_rows=table.attribute_kind == "text",
            ),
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


def read_objects(reading: Reading, table: Table) -> Source:
    rows = Selection(reading, table)
    rows.need("image_id")
    if rows.header.has("relationship"):
        rows.need_relationship()
        return rows.source("objects")
    rows.need("label")
    if not rows.take_box():
        raise rows.missing_box()
    rows.take("group_flag", "crowd_flag", "difficult_flag")
    if rows.units:  # A `bbox` list marks COCO's layout, whose other keys have fixed meanings too.
        rows.take("annotation_id", "area", "ignore_flag")
        if reading.keeps_shapes:
            rows.take("segmentation", "keypoints", "keypoint_count")
    return rows.source("objects", also_attributes=FLAGS)


def read_predictions(reading: Reading, table: Table, truth_format: str, *, needs_geometry: bool) -> Source:
    rows = Selection(reading, table, overrides=True)
    header = rows.header
    rows.need("image_id", also=[*roles.FILE_NAMES, "id"])
    if header.has("prediction_string"):
        return _read_submission(rows, truth_format)
    rows.need("score")
    if header.has("relationship"):
        rows.need_relationship()
        return rows.source("detections")
    rows.need("label")
    if header.has("segmentation") and header.has("mask_width"):
        # The challenge takes a mask's box from the mask, whatever the other columns say.
        rows.take("segmentation", "mask_width")
        rows.need("mask_height")
        source = rows.source("detections")
        source.sized_by, source.units = "segmentation", "fractions"
        return source
    # As in COCO's tools, the first result decides what gives every result its size.
    first = getattr(table, "first", {})
    shapes = [shape for shape in ("segmentation", "keypoints") if header.has(shape) and (not first or first.get(shape))]
    has_box = rows.take_box() and (not first or rows.units is None or bool(first.get("bbox")))
    if needs_geometry and not has_box and not shapes and not rows.box_format:
        raise rows.missing_box()
    if reading.keeps_shapes or not has_box:
        rows.take(*shapes)
    source = rows.source("detections")
    source.allows_gaps = rows.units is None and all(
        table.is_read_exactly(rows.fields[name][0]) for name in rows.box_columns
    )
    if shapes and not has_box:
        source.sized_by, source.units = shapes[0], "pixels"
    return source


def _read_submission(rows: Selection, truth_format: str) -> Source:
    rows.take("prediction_string", "mask_width", "mask_height")
    has_masks = "mask_width" in rows.fields
    if has_masks and "mask_height" not in rows.fields:
        raise rows.header.missing("ImageHeight")
    group = KAGGLE_MASKS if has_masks else KAGGLE_RELATIONSHIPS if truth_format == "relationships" else KAGGLE_BOXES
    source = rows.source("detections")
    source.select = render("read/submission", rows=source.select, group=group)
    yielded = {"prediction_id", *group, *source.columns}
    source.columns = [name for name in OPTIONAL_COLUMNS["detections"] if name in yielded]
    source.spellings |= {
        name: f"a {name} in PredictionString (groups of {len(group)}: {' '.join(group)})" for name in group
    }
    if has_masks:
        source.sized_by, source.units = "segmentation", "fractions"
    else:
        source.box_format = "xyxy"
    return source


def read_labels(reading: Reading, table: Table) -> Source:
    rows = Selection(reading, table)
    for role in ("image_id", "label", "confidence"):
        rows.need(role)
    if rows.header.take_box():
        raise OidsqlError(f"{table.name} holds boxes, but --labels takes image labels: ImageID, LabelName, Confidence.")
    return rows.source("labels")


def read_images(reading: Reading, table: Table, *, id_key: str = "") -> Source:
    rows = Selection(reading, table)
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
    source.select = render("read/box_format", rows=source.select, moves=moves)
    source.spellings |= {name: source.spellings.get(old, old) for name, old in moves.items()}
    source.box_format = stored
    return source
