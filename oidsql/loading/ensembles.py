"""Tells the shards of one model's predictions from the predictions of several models.

Sharing images and classes is not enough, since the pieces of a list in no order do too. But those have alike detections
within a piece as readily as across two, whereas two models repeat each other far more than themselves.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from math import sqrt

from oidsql.engine.database import Database
from oidsql.engine.step import Step
from oidsql.loading.staging import StagedSource
from oidsql.model.dataset import Dataset
from oidsql.model.errors import OidsqlError
from oidsql.model.results import Row

SAMPLED_ROWS, FEWEST_SAMPLED_IMAGES = 20_000, 20


class RepeatedGround(Step, frozen=True):
    template = "check/repeated_ground"
    rows: str
    box_format: str | None
    # The last `detection_id` of each source.
    last_rows: Sequence[int]
    stride: int


def _are_two_models(found: Row) -> bool:
    across, within = found["pairs_across"], found["pairs_within"]
    fewest = 3 if found["shared"] == 1 else 5
    if found["shared"] >= 0.7 and across >= max(fewest, 4 * within):  # Plain even in a handful of rows.
        return True
    one, other = found["earlier_rows"], found["later_rows"]
    if found["are_cut_by_score"] or across * 20 < min(one, other):
        return False
    # The share of pairs that would lie across, had the rows of one list been dealt out at random.
    chance = 2 * one * other / (one + other) ** 2
    excess = across - chance * (across + within)
    is_large = across * (1 - chance) > 1.3 * within * chance
    return bool(is_large and excess > 4 * sqrt((across + within) * chance * (1 - chance)))


def refuse_several_models(db: Database, rows: str, parts: Sequence[StagedSource], data: Dataset) -> None:
    """`rows` are the detections of all the parts, with their keys."""
    if sum(part.rows > 0 for part in parts) < 2:
        return
    table, images = data.detections, db.extent("all_image_keys", "image_key")[2]
    stride = max(1, min(table.rows // SAMPLED_ROWS, images // FEWEST_SAMPLED_IMAGES))
    step = RepeatedGround(rows, table.box_format, list(accumulate(part.rows for part in parts)), stride)
    for found in filter(_are_two_models, db.rows(step)):
        places = found["earlier"], found["later"]
        names = [parts[place].source.origin.name for place in places]
        both = " and ".join(names) if names[0] != names[1] else f"Predictions {places[0] + 1} and {places[1] + 1}"
        raise OidsqlError(
            f"{both} cover the same images and classes, as two models do. Merged, each would make duplicates of the "
            "other's hits.\nTo compare them, evaluate each with --out, then run `oidsql rank` on the folders. To score "
            "them as one detector, pass --ensemble (in Python, ensemble=True)."
        )
