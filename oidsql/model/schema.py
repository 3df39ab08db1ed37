"""The columns of the input tables. Templates see this module as `schema`."""

import math

# The columns that hold a box as it was written, by box format.
BOX_COLUMNS = {
    "xyxy": ("x_min", "y_min", "x_max", "y_max"),
    "xywh": ("x_min", "y_min", "width", "height"),
    "cxcywh": ("x_center", "y_center", "width", "height"),
}
SECOND_BOX = ("x_min_2", "y_min_2", "x_max_2", "y_max_2")
# COCO's 80 classes are numbered from 1 to 90 with these gaps.
COCO_IDS = [number for number in range(1, 91) if number not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]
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
    "quadrilateral": "double[]",
    "written_angle": "double",
    "png_id": "integer",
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
        "point_answer": "varchar",
        "png_hash": "integer",
    },
    "detections": {
        "prediction_id": "integer",
        **_SHAPES,
        "point_row": "integer",
        "shared_png_ids": "integer[]",
        "shared_pixels": "integer[]",
    },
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
# Computed for slices and searches, unless the user has a column of that name. The first belongs to the geometry.
DERIVED = ("edge_distance", "neighbour_overlap")
UNSHOWN = ("object_id", "png_hash", "point_row", *FLAGS)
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
# What turns the fifth number of an oriented box into radians, clockwise on the screen.
ANGLES = {"radians-cw": 1.0, "radians-ccw": -1.0, "degrees-cw": math.pi / 180, "degrees-ccw": -math.pi / 180}
BOUNDS = ("x_min", "x_max", "y_min", "y_max", "width", "height")
