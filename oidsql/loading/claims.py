"""Predictions for point labels become claims, one for each point, so that every claim has a verdict of its own."""

from __future__ import annotations

from oidsql.engine.database import Database
from oidsql.engine.step import Step
from oidsql.geometry import mask_functions
from oidsql.loading.loaded import Filled
from oidsql.model.dataset import Dataset
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Inputs, flag

# These would move a prediction to other points than those that it was found to claim.
_MOVING = ("class_map", "image_ids", "expand_predictions")


class Claims(Step, frozen=True):
    template = "load/claims"
    rows: Step
    data: Dataset


def check_stored(inputs: Inputs) -> None:
    for option in (option for option in _MOVING if getattr(inputs, option)):
        raise OidsqlError(f"Stored predictions of points cannot take {flag(option)}. Name the predictions file too.")


def store_claims(db: Database, data: Dataset, current: str) -> Dataset:
    """From the detections in the table `current` to the table `claims`."""
    table = data.detections
    if table.rows and not {"point_row", "mask_width"} & set(table.columns):
        raise OidsqlError(
            "The ground truth has point labels, but the predictions are neither points nor Open Images' masks.\n"
            "Give ImageId, X, Y, Label and Score; or ImageID, ImageWidth, ImageHeight, LabelName, Score and Mask."
        )
    for facts, side in ((data.objects, "ground truth"), (table, "predictions")):
        if facts.findings.get("large") or facts.units != "fractions":
            raise OidsqlError(
                f"X and Y in the {side} are not fractions of the image. Divide them by its width and height."
            )
    if "segmentation" in table.columns:
        mask_functions.register(db)
    claimed = data.with_column("detections", "prediction_id").with_column("detections", "point_row")
    return claimed.with_table("detections", rows=db.store("claims", Claims(Filled(current, "detections", data), data)))
