"""What the `input_*` tables hold."""

import math
from collections.abc import Mapping
from typing import Any

from oidsql.model.geometry import Geometry
from oidsql.model.schema import BOX_COLUMNS, DERIVED, FIXED_COLUMNS, GEOMETRY, OPTIONAL_COLUMNS, UNSHOWN
from oidsql.model.value import Value


class Placing(Value, frozen=True):
    """How a table's written boxes become bounds in the units of an evaluation."""

    box_format: str | None
    is_scaled: bool
    edge: int
    # The columns that list x and y in turn, and are scaled with the box.
    lists: tuple[str, ...] = ()

    @property
    def written(self) -> tuple[str, ...]:
        return BOX_COLUMNS[self.box_format] if self.box_format else ()

    @property
    def replaced(self) -> tuple[str, ...]:
        return (*self.written, *self.lists)


class PackedKey(Value, frozen=True):
    """Several whole numbers as one that sorts as they do: each column times its weight."""

    weights: tuple[tuple[str, int], ...]
    type: str


class TableFacts(Value, frozen=True):
    rows: int = 0
    box_format: str | None = None
    units: str = "fractions"
    # Its optional columns, and the user's own.
    columns: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    # What the row checks counted.
    findings: Mapping[str, Any] = {}

    @property
    def box_columns(self) -> tuple[str, ...]:
        return BOX_COLUMNS[self.box_format] if self.box_format else ()


class Dataset(Value, frozen=True):
    truth_format: str
    default_protocol: str
    images: TableFacts = TableFacts()
    classes: TableFacts = TableFacts()
    objects: TableFacts = TableFacts()
    labels: TableFacts = TableFacts()
    detections: TableFacts = TableFacts()
    lists_images: bool = False
    lists_classes: bool = False
    numeric_image_ids: bool = False
    has_labels: bool = False
    has_predictions: bool = False
    has_image_list: bool = False
    # None unless the user has given a hierarchy or said that there is none.
    has_hierarchy: bool | None = None
    expanded: tuple[str, ...] = ()
    # The options that changed how the boxes and the predictions were read.
    fixes: Mapping[str, Any] = {}
    # Warnings from the readers.
    notes: tuple[str, ...] = ()

    @property
    def has_probabilities(self) -> bool:
        found = self.detections.findings
        return bool(found.get("lowest_score", 0) >= 0 and found.get("highest_score", 0) <= 1)

    @property
    def has_descriptions(self) -> bool:
        return self.truth_format == "omnilabel"

    @property
    def has_relationships(self) -> bool:
        return self.truth_format == "relationships"

    @property
    def has_only_labels(self) -> bool:
        return self.truth_format == "labels"

    @property
    def has_points(self) -> bool:
        return self.truth_format == "points"

    @property
    def has_segments(self) -> bool:
        return self.truth_format == "panoptic"

    @property
    def has_categories(self) -> bool:
        """Whether the ground truth's own file lists its classes."""
        return self.truth_format in ("coco", "lvis", "omnilabel", "panoptic")

    @property
    def has_yolo_labels(self) -> bool:
        return self.truth_format in ("yolo", "ultralytics", "darknet")

    @property
    def has_mask_rows(self) -> bool:
        return "is_mask_row" in self.objects.columns

    @property
    def is_oriented(self) -> bool:
        return "quadrilateral" in self.objects.columns

    @property
    def derived(self) -> list[str]:
        tables = (self.images, self.classes, self.objects, self.detections)
        return [name for name in DERIVED if all(name != own.lower() for table in tables for own in table.attributes)]

    @property
    def geometry(self) -> list[str]:
        """The columns that boxes and detections both have in the views."""
        return [*GEOMETRY, *(name for name in DERIVED[:1] if name in self.derived)]

    def table(self, name: str) -> TableFacts:
        table: TableFacts = getattr(self, name)
        return table

    @property
    def own_columns(self) -> set[str]:
        """The names of the user's columns that the views show."""
        tables = ("objects", "detections", "images", "classes")
        return {name for table in tables for name in self.table(table).attributes}

    def with_table(self, name: str, **changes: Any) -> "Dataset":
        return self.replace(**{name: self.table(name).replace(**changes)})

    def with_column(self, table: str, column: str) -> "Dataset":
        wanted = (column, *self.table(table).columns)
        return self.with_table(table, columns=tuple(name for name in OPTIONAL_COLUMNS[table] if name in wanted))

    def units(self, geometry: Geometry) -> str:
        """The units in which boxes are compared and shown."""
        differ = self.objects.units != self.detections.units and self.detections.box_format is not None
        return "pixels" if geometry.needs_pixels or differ else self.objects.units

    def placing(self, name: str, geometry: Geometry) -> Placing:
        table = self.table(name)
        is_scaled = table.box_format is not None and table.units != self.units(geometry)
        lists = tuple(name for name in geometry.coordinate_lists if is_scaled and name in table.columns)
        return Placing(table.box_format, is_scaled, geometry.edge, lists)

    def reads_image_sizes(self, geometry: Geometry) -> bool:
        """Whether the sizes can change a figure."""
        return geometry.reads_image_size or any(
            self.placing(name, geometry).is_scaled for name in ("objects", "detections")
        )

    def packed(self, columns: tuple[str, ...]) -> PackedKey:
        """One key for these columns, of which a leading minus reverses one."""
        sizes = {
            "detection_id": self.detections.rows + 1,
            **dict.fromkeys(("image_key", "image_rank", "image_row"), self.images.rows + 1),
            "class_key": self.classes.rows,
            "is_group_hit": 2,
        }
        names = [column.lstrip("-") for column in columns]
        weights = [math.prod(sizes[name] for name in names[place + 1 :]) for place in range(-1, len(names))]
        signed = (
            weight if column == name else -weight
            for column, name, weight in zip(columns, names, weights[1:], strict=True)
        )
        kind = "integer" if weights[0] < 2**31 else "bigint" if weights[0] < 2**63 else "hugeint"
        return PackedKey(tuple(zip(names, signed, strict=True)), kind)

    def pair_key(self, class_agnostic: bool) -> PackedKey:
        """The key of the (image, class) within which detections and boxes are matched."""
        return self.packed(("image_key",) if class_agnostic else ("image_key", "class_key"))

    def shown_columns(self, name: str) -> list[str]:
        """The optional and the user's columns that a view shows after its own."""
        table = self.table(name)
        return [*(column for column in table.columns if column not in UNSHOWN), *table.attributes]

    def stored_columns(self, name: str) -> list[str]:
        """Our own columns of an input table, in the order of its Parquet file."""
        if name == "ancestors":
            return list(FIXED_COLUMNS[name])
        return [*FIXED_COLUMNS[name], *self.table(name).box_columns, *self.table(name).columns]
