"""Whether a protocol can be applied to a dataset at all."""

from __future__ import annotations

from oidsql.database import Database
from oidsql.dataset import Dataset
from oidsql.errors import OidsqlError, count, some
from oidsql.rules import Rules

_NEEDED_COLUMN = {"mask": "segmentation", "keypoints": "keypoints", "box_pair": "subject_label"}
_NEEDED_THING = {"mask": "masks", "keypoints": "keypoints", "box_pair": "relationships"}


def check_truth(db: Database, data: Dataset, rules: Rules) -> None:
    name, own = rules.name, f"--protocol {data.default_protocol}"
    if data.truth_format in ("relationships", "omnilabel", "labels") and name != data.default_protocol:
        raise OidsqlError(f"This ground truth can only be evaluated with {own}, not {name}.")
    if rules.judges == "label_space" and data.truth_format != "omnilabel":
        raise OidsqlError(f"{name} needs OmniLabel's JSON, with descriptions. For this ground truth use {own}.")
    if rules.joins_masks and "is_mask_row" not in data.objects.columns:
        raise OidsqlError(f"{name} needs the ground truth's masks. Pass them with --masks, or use {own}.")
    if rules.similarity == "mask" and not rules.joins_masks and "is_mask_row" in data.objects.columns:
        raise OidsqlError(
            f"{name} needs COCO-style masks inside the ground truth. With --masks, use --protocol oid-seg."
        )
    if rules.similarity in _NEEDED_COLUMN and _NEEDED_COLUMN[rules.similarity] not in data.objects.columns:
        raise OidsqlError(
            f"{name} needs {_NEEDED_THING[rules.similarity]} in the ground truth, which has none. Use {own}."
        )

    if rules.needs_labels and not data.has_labels:
        if rules.matching == "greedy":
            raise OidsqlError(
                f"{name} needs each image's neg_category_ids, or a --labels file, to know which classes were checked.\n"
                "To count every detection instead, use --protocol coco-bbox."
            )
        instead = "" if rules.similarity != "box" else "\nTo count every detection instead, use --protocol oid-v2."
        raise OidsqlError(
            f"{name} needs --labels: it judges a detection only where its class was verified in that image, and "
            f"without the image labels the number would look right but be wrong.{instead}"
        )
    if rules.expands and data.has_hierarchy is None:
        raise OidsqlError(
            f"{name} needs --hierarchy FILE, or --no-hierarchy if your classes have none: without expansion the number "
            "would look right but be wrong.\n"
            "For a metric with neither hierarchy nor image labels, use --protocol oid-v2."
        )
    if rules.expands and data.has_hierarchy:
        outside = db.rows("check/outside_hierarchy")
        if outside:
            raise OidsqlError(
                f"The ground truth has {count(sum(row['boxes'] for row in outside), 'box')} of "
                f"{count(len(outside), 'class')} that the hierarchy lacks, such as "
                f"{some(row['label'] for row in outside)}. "
                "Their parents would be lost.\nUse the hierarchy that goes with the boxes. "
                "For the 600-class boxes that "
                "is bbox_labels_600_hierarchy.json; --classes then narrows the metric to the challenge's 500."
            )


def check_predictions(db: Database, data: Dataset, rules: Rules) -> None:
    if not data.has_predictions:
        raise OidsqlError("No predictions were given. Name them after the ground truth.")
    table, found = data.detections, data.findings["detections"]
    if found.get("incomplete") and rules.drops != "flat" and rules.similarity != "label":
        raise OidsqlError(
            f"{found['first_incomplete']}: a coordinate is missing or not a number.\nCorrect or remove the row."
        )
    if table.rows and rules.similarity != "label":
        is_optional = rules.similarity == "mask" and not rules.joins_masks
        if (
            rules.similarity in _NEEDED_COLUMN
            and _NEEDED_COLUMN[rules.similarity] not in table.columns
            and not is_optional
        ):
            raise OidsqlError(
                f"{rules.name} needs {_NEEDED_THING[rules.similarity]} in the predictions, which have none. "
                "Check the file, or choose another --protocol."
            )
        if table.box_format is None:
            raise OidsqlError(
                f"{rules.name} needs boxes in the predictions, which have none. Use --protocol oid-labels."
            )
        if "subject_label" in table.columns and rules.similarity != "box_pair":
            raise OidsqlError("The predictions are relationships, but the ground truth is not. Check the two files.")

    scaled = [kind for kind in ("objects", "detections") if data.is_scaled(kind, rules)]
    if scaled and (missing := db.row("check/missing_sizes", kinds=scaled))["images"]:
        lack = f"{count(missing['images'], 'image')} without a size, such as {some(missing['examples'])}"
        remedy = "Pass --images sizes.csv, with the columns ImageID, Width and Height, to have the boxes converted."
        if data.objects.units == table.units:
            raise OidsqlError(f"{rules.name} measures in pixels, but the boxes are fractions of {lack}.\n{remedy}")
        raise OidsqlError(
            f"The ground truth is in {data.objects.units}, but the predictions are in {table.units}, and there are "
            f"{lack}.\n{remedy}"
        )
