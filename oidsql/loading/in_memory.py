"""Inputs that are arrays or the frameworks' objects: reads them, and pairs their images."""

from __future__ import annotations

from pathlib import PurePath

from msgspec.structs import replace

from oidsql.formats.batches import reading, units
from oidsql.formats.batches.columns import padded_targets, unusable_rows
from oidsql.formats.batches.image_rows import Batch, ImageId, ImageRows, Wanted
from oidsql.model.errors import OidsqlError
from oidsql.model.geometry import Geometry
from oidsql.model.options import Inputs

_ORDER = "`evaluate` takes the ground truth first, and then the predictions."


def wanted_for(geometry: Geometry | None, *, has_scores: bool) -> Wanted:
    """`geometry` is that of the protocol, if one was named."""
    needed = geometry.columns[0] if geometry and geometry.gives_bounds else None
    return Wanted(has_scores, needed, keeps_shapes=geometry is None)


def with_facts_of(target: ImageRows, found: ImageRows) -> ImageRows:
    """What only the predictions say of an image holds for it too."""
    if not found.facts and (target.size or not found.size):
        return target
    facts = {key: value for key, value in found.facts.items() if key not in target.own and found.own[key] is None}
    own = dict.fromkeys(facts) | target.own
    return replace(target, size=target.size or found.size, facts=facts | target.facts, own=own)


def check_frame(place: str, found: ImageRows, target: ImageRows, wanted: Wanted) -> None:
    """Refuse two sides that say that they are of different sizes."""
    size: tuple[float, float] | None
    if wanted.needed == "segmentation":
        words, size = "its masks are", found.mask_size
    else:
        words, size = "it is for an image of", found.size if found.rows else None
    if size and target.size and size != target.size:
        raise OidsqlError(
            f"{place}: {words} {size[0]:g} x {size[1]:g}, but its target is {target.size[0]:g} x "
            f"{target.size[1]:g}.\nScale both to the original image. In Ultralytics, pass retina_masks=True."
        )


def _numbered(batch: Batch, ids: list[ImageId]) -> Batch:
    return batch.replace(images=[replace(image, image_id=key) for image, key in zip(batch.images, ids, strict=True)])


def _paired(predictions: Batch, truth: Batch, wanted: Wanted) -> tuple[Batch, Batch]:
    """Without ids on both sides, the images are paired by their places."""
    places, own_ids = list[ImageId](range(len(truth.images))), [image.image_id for image in predictions.images]
    if not reading.has_ids(truth):
        adopts_ids = reading.has_ids(predictions) and not set(own_ids) <= set(places)
        if adopts_ids:
            reading.need_same_length(predictions, truth)
        truth = _numbered(truth, [key for key in own_ids if key is not None] if adopts_ids else places)
    if not reading.has_ids(predictions):
        reading.need_same_length(predictions, truth)
        predictions = _numbered(predictions, [image.image_id for image in truth.images if image.image_id is not None])
    predictions, truth = reading.each_once(predictions, truth), reading.each_once(truth)
    by_id, targets = {str(image.image_id): image for image in predictions.images}, []
    for target in truth.images:
        if found := by_id.get(str(target.image_id)):
            check_frame(f"The prediction for image {target.image_id!r}", found, target, wanted)
        targets.append(with_facts_of(target, found) if found else target)
    return predictions, truth.replace(images=targets)


def _named_by_files(predictions: Batch) -> Batch:
    """Ultralytics' results have only a path. Where the ground truth has no file names, its stem is the id."""
    if reading.has_ids(predictions):
        return predictions
    if not all(names := [str(image.facts.get("file_name", "")) for image in predictions.images]):
        raise OidsqlError(
            "predictions[0] has no image_id. Each image needs one, unless the ground truth is a list too."
        )
    return _numbered(predictions, [PurePath(name).stem for name in names])


def read(inputs: Inputs, geometry: Geometry | None) -> tuple[Inputs, list[str]]:
    """The inputs with a `Batch` for each side that is one, and warnings."""
    truth, predictions, wanted = inputs.ground_truth, inputs.predictions, wanted_for(geometry, has_scores=True)
    is_checked = isinstance(truth, Batch)
    if reading.is_batch(predictions):
        predictions = reading.read_batch("predictions", predictions, wanted, _ORDER)
    if reading.is_coco_object(truth):
        truth = truth.dataset
    elif reading.is_batch(truth):
        truth = reading.read_batch("ground_truth", truth, wanted.replace(has_scores=False), _ORDER)

    if isinstance(truth, Batch):
        found, truth = _paired(
            predictions if isinstance(predictions, Batch) else Batch("predictions", []), truth, wanted
        )
        can_convert = inputs.images is not None or units.has_sizes(truth.images)
        if inputs.units != "pixels":
            if not can_convert and not inputs.units and not is_checked:
                units.check_units(found, truth, inputs.box_format, needs_pixels=False)
            found, truth = units.with_units(found, truth, can_convert=can_convert)
        predictions = found if isinstance(predictions, Batch) else predictions
    elif isinstance(predictions, Batch):
        predictions = reading.each_once(_named_by_files(predictions))
        predictions = predictions.replace(units=units.units_of(predictions))
    warnings = unusable_rows(predictions) if isinstance(predictions, Batch) else []
    warnings += padded_targets(truth) if isinstance(truth, Batch) else []
    return inputs.replace(ground_truth=truth, predictions=predictions), warnings
