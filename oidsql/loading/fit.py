"""Whether a protocol can be applied to a dataset at all."""

from __future__ import annotations

from oidsql.engine.database import Database
from oidsql.engine.step import Chosen, Step
from oidsql.model.dataset import Dataset, TableFacts
from oidsql.model.errors import OidsqlError, count, some
from oidsql.model.protocol import Judging, Protocol


class MissingSizes(Step, frozen=True):
    template = "check/missing_sizes"
    # The tables whose boxes must be scaled.
    kinds: list[str]
    judges_strays: bool


def judges_strays(data: Dataset, judging: Judging) -> bool:
    """Whether detections count in an image that the ground truth never names."""
    return judging.judges == "all" and not data.lists_images


def _check_kind(data: Dataset, protocol: Protocol) -> None:
    name, geometry, judges = protocol.name, protocol.geometry, protocol.judging.judges
    own = f"--protocol {data.default_protocol}"
    if (
        (data.has_relationships and judges != "related")
        or (data.has_descriptions and judges != "label_space")
        or (data.has_only_labels and geometry.has_place)
        or (data.has_points and "point_answer" not in geometry.columns)
        or (data.has_segments and "png_id" not in geometry.columns)
    ):
        raise OidsqlError(f"This ground truth can only be evaluated with {own}, not {name}.")
    if judges == "label_space" and not data.has_descriptions:
        raise OidsqlError(f"{name} needs OmniLabel's JSON, with descriptions. For this ground truth use {own}.")
    if geometry.joins_boxes and not data.has_mask_rows:
        raise OidsqlError(f"{name} needs the ground truth's masks. Pass them with --masks, or use {own}.")
    if "segmentation" in geometry.columns and not geometry.joins_boxes and data.has_mask_rows:
        raise OidsqlError(
            f"{name} needs COCO-style masks inside the ground truth. With --masks, use --protocol oid-seg."
        )
    if geometry.columns and geometry.columns[0] not in data.objects.columns:
        raise OidsqlError(f"{name} needs {geometry.noun} in the ground truth, which has none. Use {own}.")


def _check_classes(table: TableFacts, protocol: Protocol) -> None:
    if "no_class" in table.findings and not protocol.matching.class_agnostic:
        raise OidsqlError(table.findings["no_class"])


def check_truth(db: Database, data: Dataset, protocol: Protocol) -> None:
    _check_classes(data.objects, protocol)
    _check_kind(data, protocol)
    if "segmentation" in protocol.geometry.columns and (bare := data.objects.findings.get("no_mask")):
        raise OidsqlError(
            f"{data.objects.findings['first_no_mask']}: its segmentation is empty or missing, so no mask could match "
            f"it ({bare:,} of {data.objects.rows:,} annotations).\n"
            "Give each a mask or remove it, or score the boxes with --protocol coco-bbox or lvis-bbox."
        )
    name, judging, reference = protocol.name, protocol.judging, protocol.reference
    if judging.needs_labels and not data.has_labels:
        instead = (
            reference.without_labels
            and f"\nTo count every detection instead, use --protocol {reference.without_labels}."
        )
        raise OidsqlError(
            f"{name} needs {reference.labels_source}: it judges a detection only where its class was verified in that "
            f"image, and without the image labels the number would look right but be wrong.{instead}"
        )
    if judging.expands and data.has_hierarchy is None:
        raise OidsqlError(
            f"{name} needs --hierarchy FILE, or --no-hierarchy if your classes have none: without expansion the number "
            "would look right but be wrong.\n"
            "For a metric with neither hierarchy nor image labels, use --protocol oid-v2."
        )
    if judging.expands and data.has_hierarchy and (outside := db.rows(Chosen("check/outside_hierarchy"))):
        raise OidsqlError(
            f"The ground truth has {count(sum(row['boxes'] for row in outside), 'box')} of "
            f"{count(len(outside), 'class')} that the hierarchy lacks, "
            f"such as {some(row['label'] for row in outside)}. "
            "Their parents would be lost.\nUse the hierarchy that goes with the boxes. For the 600-class boxes that "
            "is bbox_labels_600_hierarchy.json; --classes then narrows the metric to the challenge's 500."
        )


def check_predictions(db: Database, data: Dataset, protocol: Protocol) -> None:
    if not data.has_predictions:
        raise OidsqlError("No predictions were given. Name them after the ground truth.")
    name, geometry, table = protocol.name, protocol.geometry, data.detections
    _check_classes(table, protocol)
    if table.findings.get("incomplete") and protocol.judging.drops != "flat" and geometry.has_place:
        raise OidsqlError(
            f"{table.findings['first_incomplete']}: a coordinate is missing or not a number.\n"
            "Correct or remove the row."
        )
    if table.rows and geometry.has_place:
        is_optional = geometry.takes_boxes and not geometry.joins_boxes
        if geometry.columns and geometry.columns_of("detections")[0] not in table.columns and not is_optional:
            raise OidsqlError(
                f"{name} needs {geometry.noun} in the predictions, which have none. "
                "Check the file, or choose another --protocol."
            )
        if table.box_format is None:
            raise OidsqlError(f"{name} needs boxes in the predictions, which have none. Use --protocol oid-labels.")
        if "subject_label" in table.columns and "subject_label" not in geometry.columns:
            raise OidsqlError("The predictions are relationships, but the ground truth is not. Check the two files.")

    scaled = [kind for kind in ("objects", "detections") if data.placing(kind, geometry).is_scaled]
    if scaled and (missing := db.row(MissingSizes(scaled, judges_strays(data, protocol.judging))))["images"]:
        lack = f"{count(missing['images'], 'image')} without a size, such as {some(missing['examples'])}"
        remedy = "Pass --images sizes.csv, with the columns ImageID, Width and Height, to have the boxes converted."
        if data.objects.units == table.units:
            raise OidsqlError(f"{name} measures in pixels, but the boxes are fractions of {lack}.\n{remedy}")
        raise OidsqlError(
            f"The ground truth is in {data.objects.units}, but the predictions are in {table.units}, and there are "
            f"{lack}.\n{remedy}"
        )


def missing_classes(data: Dataset) -> list[str]:
    """Without a protocol these are only warnings, since one that ignores classes can be chosen later."""
    return [table.findings["no_class"] for table in (data.objects, data.detections) if "no_class" in table.findings]
