"""Each framework's object for one image, as a dict under our keys. No framework is imported."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from oidsql.formats.batches.tensors import as_array

# The fields by which an image is told from any other input, as keys and as attributes.
_KEYS = ("boxes", "bboxes", "masks", "pred_instances", "gt_instances", "instances")
_ATTRIBUTES = ("xyxy", "orig_shape", "pred_boxes", "gt_boxes", "pred_instances", "gt_instances", "bboxes")
_OF_DETECTRON2 = {
    "boxes": ("pred_boxes", "gt_boxes"),
    "labels": ("pred_classes", "gt_classes"),
    "masks": ("pred_masks", "gt_masks"),
    "keypoints": ("pred_keypoints", "gt_keypoints"),
}
# Detectron2 puts a keypoint at the centre of its pixel, and COCO at the corner.
PIXEL_CENTRE = 0.5
Fields = dict[str, Any]


def _field(item: Any, name: str) -> Any:
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def _unwrapped(value: Any) -> Any:
    """Detectron2 and MMDetection wrap their boxes, masks and keypoints."""
    return value.to_ndarray() if hasattr(value, "to_ndarray") else getattr(value, "tensor", value)


def is_image(item: object) -> bool:
    if not isinstance(item, Mapping):
        return any(hasattr(item, name) for name in _ATTRIBUTES) and not hasattr(item, "__arrow_c_stream__")
    has_rows = any(key in item for key in _KEYS) or {"keypoints", "labels"} <= item.keys()
    return (has_rows and "category_id" not in item) or {"annotations", "image_id"} <= item.keys()


def _detectron2(instances: Any, record: Mapping[str, Any]) -> Fields:
    """A mapper's instances are in the resized image, and the record that holds them has the original's size."""
    fields = (
        dict(instances.get_fields()) if hasattr(instances, "get_fields") else {"scores": _field(instances, "scores")}
    )
    for ours, names in _OF_DETECTRON2.items():
        for name in names:
            fields.pop(name, None)
        fields[ours] = next((_unwrapped(getattr(instances, name)) for name in names if hasattr(instances, name)), None)
    height, width = instances.image_size
    size = record.get("width", width), record.get("height", height)
    scale = [size[0] / width, size[1] / height]
    if fields["boxes"] is not None:
        fields["boxes"] = as_array(fields["boxes"], float) * (scale * 2)
    if fields["keypoints"] is not None:
        fields["keypoints"] = as_array(fields["keypoints"], float) * [*scale, 1] - [PIXEL_CENTRE, PIXEL_CENTRE, 0]
    if hasattr(fields["masks"], "polygons"):
        outlines = fields["masks"].polygons
        fields["masks"] = [[(ring.reshape(-1, 2) * scale).ravel().tolist() for ring in rings] for rings in outlines]
    of_image = {key: value for key, value in record.items() if key != "instances"}
    return of_image | fields | {"width": size[0], "height": size[1], "box_format": "xyxy"}


def _mmdetection_instances(instances: Any) -> Fields:
    names = instances.keys() if hasattr(instances, "keys") else vars(instances)
    fields = {name: _unwrapped(_field(instances, name)) for name in names}
    return fields | {"boxes": fields.pop("bboxes", None), "box_format": "xyxy"}


def _mmdetection(sample: Any, has_scores: bool) -> Fields:
    """A sample holds both sides. What it marks as ignored is a crowd."""
    name = "pred_instances" if has_scores else "gt_instances"
    if (instances := _field(sample, name)) is None:
        raise ValueError(f"it has no {name}")
    fields = _mmdetection_instances(instances)
    ignored = None if has_scores else _field(sample, "ignored_instances")
    if ignored is not None and (more := _mmdetection_instances(ignored))["boxes"] is not None and len(more["boxes"]):
        crowds = [0] * len(fields["boxes"]) + [1] * len(more["boxes"])
        for key in (fields.keys() & more.keys()) - {"box_format"}:
            fields[key] = [*as_array(fields[key]), *as_array(more[key])]
        fields["iscrowd"] = crowds
    meta = sample if isinstance(sample, Mapping) else getattr(sample, "metainfo", {})
    own = {key: value for key, value in meta.items() if key not in ("img_id", "img_path")}
    height, width, *_ = _field(sample, "ori_shape") or (None, None)
    of_image = {"image_id": _field(sample, "img_id"), "file_name": _field(sample, "img_path")}
    return own | fields | of_image | {"width": width, "height": height}


def _supervision(found: Any) -> Fields:
    masks = found.mask.to_dense() if hasattr(getattr(found, "mask", None), "to_dense") else _field(found, "mask")
    own = {
        **(_field(found, "metadata") or {}),
        **(_field(found, "data") or {}),
        "tracker_id": _field(found, "tracker_id"),
    }
    return own | {"boxes": found.xyxy, "labels": found.class_id, "scores": found.confidence, "masks": masks}


def _ultralytics(result: Any) -> Fields:
    if result.boxes is None:
        raise ValueError("it has no boxes, as a classifier's or an oriented model's result does not")
    shapes = {name: getattr(_field(result, name), "data", None) for name in ("masks", "keypoints")}
    rows = {"boxes": result.boxes.xyxy, "labels": result.boxes.cls, "scores": result.boxes.conf}
    height, width = result.orig_shape
    return (
        rows
        | shapes
        | {
            "width": width,
            "height": height,
            "file_name": _field(result, "path"),
            "box_format": "xyxy",
            "class_names": _field(result, "names"),
        }
    )


def _hugging_face(target: Mapping[str, Any]) -> Fields:
    """An image processor's target has centres and sizes as fractions, and areas in the pixels of the resized image."""
    fields = {key: value for key, value in target.items() if key not in ("class_labels", "size", "orig_size")}
    boxes = as_array(target["boxes"], float).reshape(-1, 4)
    if boxes.size and boxes.max() > 2:
        raise ValueError(
            "it has class_labels, as an image processor's target does, but its boxes are not fractions. Leave "
            "do_convert_annotations on, or call that key labels and give the boxes in the original's pixels"
        )
    resized = target.get("size")
    if (original := target.get("orig_size", resized)) is not None:
        height, width = as_array(original, float).ravel()
        if resized is not None and len(boxes):
            stretch = [width, height] / as_array(resized, float).ravel()[::-1]
            filled = stretch / stretch.max()
            is_inside = (boxes[:, :2] + boxes[:, 2:] / 2 <= filled + 0.01).all()
            fields["seems_padded"] = bool(is_inside) if filled.min() < 0.97 else None
        boxes = boxes * [width, height, width, height]
        fields |= {"width": width, "height": height}
        if resized is not None and "area" in fields:
            fields["area"] = as_array(fields["area"], float) * (width * height / as_array(resized, float).prod())
    return fields | {"boxes": boxes, "labels": target["class_labels"], "box_format": "cxcywh"}


def _with_declared_format(item: Mapping[str, Any]) -> Fields:
    """torchvision's `BoundingBoxes` know their format and their image's size."""
    boxes = item["boxes"]
    name = str(getattr(boxes.format, "name", boxes.format)).lower()
    if name not in ("xyxy", "xywh", "cxcywh"):
        raise ValueError(f"its boxes are rotated ({name.upper()}), and only upright ones are read")
    height, width = boxes.canvas_size
    return {**item, "box_format": name, "width": width, "height": height}


def fields_of(item: Any, has_scores: bool) -> Mapping[str, Any]:
    """The keys are those of `docs/training.md`, with `box_format` where the source declares one. None is no value."""
    if item is None:
        return {}
    if _field(item, "pred_instances") is not None or _field(item, "gt_instances") is not None:
        return _mmdetection(item, has_scores)
    if isinstance(item, Mapping):
        if hasattr(item.get("instances"), "image_size"):
            return _detectron2(item["instances"], item)
        if "class_labels" in item and "labels" not in item:
            return _hugging_face(item)
        if "bboxes" in item and "boxes" not in item:
            return {"boxes" if key == "bboxes" else key: value for key, value in item.items()}
        return _with_declared_format(item) if hasattr(item.get("boxes"), "canvas_size") else item
    if hasattr(item, "image_size"):
        return _detectron2(item, {})
    for name, read in (("orig_shape", _ultralytics), ("xyxy", _supervision), ("bboxes", _mmdetection_instances)):
        if hasattr(item, name):
            return read(item)
    raise ValueError(f"it is a {type(item).__name__}, not a dict or a framework's result")
