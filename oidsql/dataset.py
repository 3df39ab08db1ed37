"""What the `input_*` tables hold. A manifest stores these facts, so their names are part of the folder format."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from oidsql.rules import Rules

# The columns that hold a box as it was written, by box format.
BOX_COLUMNS = {
    "xyxy": ("x_min", "y_min", "x_max", "y_max"),
    "xywh": ("x_min", "y_min", "width", "height"),
    "cxcywh": ("x_center", "y_center", "width", "height"),
}
SECOND_BOX = ("x_min_2", "y_min_2", "x_max_2", "y_max_2")
FLAGS = ("group_flag", "crowd_flag", "difficult_flag", "ignore_flag")
# COCO-style files are read with these whether or not they have them.
SHAPE_COLUMNS = ("segmentation", "keypoints", "keypoint_count")

_SHAPES = {
    "area": "double",
    "segmentation": "varchar",
    "mask_width": "integer",
    "mask_height": "integer",
    "keypoints": "double[]",
    "subject_label": "varchar",
    "object_label": "varchar",
    **dict.fromkeys(SECOND_BOX, "double"),
}
# The columns that a table has only if its input did. Where absent they read as null.
OPTIONAL_COLUMNS = {
    "objects": {
        "object_id": "integer",
        "annotation_id": "varchar",
        **dict.fromkeys(FLAGS, "tinyint"),
        **_SHAPES,
        "is_mask_row": "boolean",
        "keypoint_count": "integer",
    },
    "detections": {"prediction_id": "integer", **_SHAPES},
    "labels": {"is_exhaustive": "boolean"},
}
ROW_COLUMNS = {"objects": "object_row", "detections": "detection_id", "labels": "label_row"}
# The column that numbers the rows of the file, where one row of it can become several of ours.
FILE_ROW_COLUMNS = {"objects": "object_id", "detections": "prediction_id"}
KEY_COLUMNS = {**ROW_COLUMNS, "images": "image_key", "classes": "class_key", "ancestors": "class_key"}
INPUT_TABLES = ("images", "classes", "ancestors", "objects", "labels", "detections")
FIXED_COLUMNS = {
    "objects": ("object_row", "image_key", "class_key"),
    "detections": ("detection_id", "image_key", "class_key", "score"),
    "labels": ("label_row", "image_key", "class_key", "confidence"),
    "images": (
        *("image_key", "image_id", "image_rank", "image_row", "width", "height", "file_name"),
        *("in_truth", "is_selected", "object_count", "detection_count", "first_detection", "last_detection"),
    ),
    "classes": (
        *("class_key", "label", "name", "is_listed", "in_hierarchy", "frequency", "description_type"),
        *("object_count", "detection_count"),
    ),
    "ancestors": ("class_key", "ancestor_key", "is_parent"),
}

GEOMETRY = ("x_min", "x_max", "y_min", "y_max", "aspect_ratio", "relative_area", "pixel_area")
_UNSHOWN = ("object_id", *FLAGS)
_VIEW_COLUMNS = """
    image_id label name verdict reason box_id overlap nearest_box_id nearest_overlap annotated_label is_copy kind weight
    aspect_ratio relative_area pixel_area hit_lanes miss_lanes reached_lanes counted_lanes is_evaluated is_present
    ancestors parents description description_words exclusion rowid file_row_number source_row part bucket
    written_image written_label found_lanes image_width image_height late_row side_row
    boxes images classes annotated_key is_group_box subtree_of place suspicion change
"""
# A user's column with one of these names gets the prefix `source_`.
RESERVED = frozenset(_VIEW_COLUMNS.split()).union(
    *BOX_COLUMNS.values(), *FIXED_COLUMNS.values(), *OPTIONAL_COLUMNS.values()
)


@dataclass
class Table:
    rows: int = 0
    box_format: str | None = None
    units: str = "fractions"
    columns: list[str] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)

    @property
    def box_columns(self) -> tuple[str, ...]:
        return BOX_COLUMNS[self.box_format] if self.box_format else ()


@dataclass
class Dataset:
    truth_format: str
    default_protocol: str
    images: Table = field(default_factory=Table)
    classes: Table = field(default_factory=Table)
    objects: Table = field(default_factory=Table)
    labels: Table = field(default_factory=Table)
    detections: Table = field(default_factory=Table)
    lists_images: bool = False
    lists_classes: bool = False
    numeric_image_ids: bool = False
    has_labels: bool = False
    has_predictions: bool = False
    has_image_list: bool = False
    # None until the user has given a hierarchy or said that there is none.
    has_hierarchy: bool | None = None
    expanded: list[str] = field(default_factory=list)
    # The options that changed how the predictions were read.
    fixes: dict[str, Any] = field(default_factory=dict)
    # Warnings from the readers.
    notes: list[str] = field(default_factory=list)
    # What the row checks counted, by table and check.
    findings: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def has_probabilities(self) -> bool:
        found = self.findings["detections"]
        return bool(found.get("lowest_score", 0) >= 0 and found.get("highest_score", 0) <= 1)

    def table(self, name: str) -> Table:
        table: Table = getattr(self, name)
        return table

    def units(self, rules: Rules) -> str:
        """The units in which boxes are compared and shown."""
        differ = self.objects.units != self.detections.units and self.detections.box_format is not None
        return "pixels" if rules.needs_pixels or differ else self.objects.units

    def is_scaled(self, name: str, rules: Rules) -> bool:
        """Whether a table's boxes must be multiplied by the size of their image."""
        return self.table(name).box_format is not None and self.table(name).units != self.units(rules)

    def reads_image_sizes(self, rules: Rules) -> bool:
        """Whether the sizes can change a figure: by scaling boxes, or as the canvas of polygons."""
        is_drawn = rules.similarity == "mask" and "mask_width" not in self.objects.columns
        return is_drawn or self.is_scaled("objects", rules) or self.is_scaled("detections", rules)

    def shown_columns(self, name: str) -> list[str]:
        """The optional and the user's columns that a view shows after its own."""
        table = self.table(name)
        return [*(column for column in table.columns if column not in _UNSHOWN), *table.attributes]

    def stored_columns(self, name: str) -> list[str]:
        """Our own columns of an input table, in the order of its Parquet file."""
        if name == "ancestors":
            return list(FIXED_COLUMNS[name])
        return [*FIXED_COLUMNS[name], *self.table(name).box_columns, *self.table(name).columns]

    @classmethod
    def from_json(cls, facts: dict[str, Any]) -> Dataset:
        tables: dict[str, Any] = {name: Table(**facts[name]) for name in facts.keys() & INPUT_TABLES}
        return cls(**facts | tables)
