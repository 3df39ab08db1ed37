"""What can be refused of a batch at once, so that nothing is left to fail at the end of an epoch."""

from __future__ import annotations

from msgspec.structs import replace

from oidsql.formats.batches import reading, units
from oidsql.formats.batches.columns import box_format_of
from oidsql.formats.batches.image_rows import Batch, ImageRows, Wanted
from oidsql.formats.reading.rows import BOX_FORMATS
from oidsql.geometry.keypoints import Keypoints
from oidsql.loading.in_memory import check_frame
from oidsql.model.errors import OidsqlError, some
from oidsql.model.geometry import Geometry
from oidsql.model.options import Inputs
from oidsql.model.value import Value

# An image's predictions, and its target, which has its id if it has one.
Pair = tuple[ImageRows, ImageRows]


def _by_id_or_place(predictions: Batch, truth: Batch) -> list[Pair]:
    if not all([reading.has_ids(predictions), reading.has_ids(truth), predictions.images]):
        reading.need_same_length(predictions, truth)
        return [
            (found, target if found.image_id is None else replace(target, image_id=found.image_id))
            for found, target in zip(predictions.images, truth.images, strict=True)
        ]
    by_id = {str(image.image_id): image for image in reading.each_once(predictions, truth).images}
    if strays := by_id.keys() - {str(image.image_id) for image in truth.images}:
        raise OidsqlError(f"The predictions are for {some(sorted(strays))}, which the targets of this batch lack.")
    return [(by_id.get(str(target.image_id), ImageRows()), target) for target in truth.images]


class Expected(Value, frozen=True):
    inputs: Inputs
    geometry: Geometry
    wanted: Wanted

    @property
    def rules(self) -> tuple[object, ...]:
        return self.geometry, self.inputs.box_format, self.inputs.truth_box_format, self.inputs.units

    def _check_target(self, place: str, target: ImageRows) -> None:
        if (boxes := target.columns.get("boxes")) is None:
            return
        stored, order = BOX_FORMATS[target.box_format or self.inputs.truth_box_format or "xyxy"]
        is_inverted = (boxes[:, order[2:]] < boxes[:, order[:2]] * (stored == "xyxy")).any(axis=1)
        if is_inverted.any():
            raise OidsqlError(
                f"{place}: box {is_inverted.argmax()}, {boxes[is_inverted.argmax()].tolist()}, is inverted.\n"
                "If the boxes are no corners, say what they are with truth_box_format, such as xywh or cxcywh."
            )

    def _check_skeleton(self, place: str, image: ImageRows) -> None:
        if isinstance(self.geometry, Keypoints) and image.rows:
            points, known = image.columns["keypoints"].shape[1] // 3, len(self.geometry.sigmas)
            if points != known:
                raise OidsqlError(f"{place} has {points} keypoints, not {known}. For another skeleton, give sigmas.")

    def pairs(self, predictions: Batch, truth: Batch, earlier: Pair | None) -> list[Pair]:
        """`earlier` is an image of an earlier batch that has rows on both sides, if there was one."""
        inputs, pairs = self.inputs, _by_id_or_place(predictions, truth)
        for place, (found, target) in enumerate(pairs):
            self._check_target(f"targets[{place}]", target)
            self._check_skeleton(f"targets[{place}]", target)
            self._check_skeleton(f"predictions[{place}]", found)
            check_frame(f"predictions[{place}]", found, target, self.wanted)
        for side, batch, option in ((0, predictions, "box_format"), (1, truth, "truth_box_format")):
            so_far = batch.replace(images=[*batch.images, *([earlier[side]] if earlier else [])])
            box_format_of(so_far, getattr(inputs, option), option)
        if (
            inputs.images is None
            and inputs.units != "pixels"
            and not all(found.size or target.size for found, target in pairs)
        ):
            needs_pixels = self.geometry.needs_pixels
            if inputs.units == "fractions" and (needs_pixels or not units.are_fractions(truth.images)):
                raise OidsqlError(f"The predictions are said to be fractions, but an image has no size.\n{units.SIZES}")
            units.check_units(predictions, truth, inputs.box_format, needs_pixels=needs_pixels)
        return pairs
