"""The two kinds of task. Each runs the same SQL on a thread or on a cluster's worker."""

from __future__ import annotations

from typing import Any

from oidsql import masks
from oidsql.database import Database
from oidsql.errors import OidsqlError
from oidsql.pipeline import outputs
from oidsql.pipeline.plan import Bucket, Part
from oidsql.pipeline.ranking import Ranking
from oidsql.rules import Rules

MOST_PAIRS = 50_000_000
# What a matching task leaves when verdicts are wanted, and the template of each.
EXPLANATIONS = {
    "verdicts": "match/verdicts",
    "box_verdicts": "match/box_verdicts",
    "all_matches": "match/stored_matches",
}


class RowFault(Exception):
    """A task found a bad row: (kind, file_row, fault). Only the driver knows where that row came from."""


def match(db: Database, part: Part, explains: bool) -> dict[str, Any]:
    """Expand, filter, overlap and match the rows of some images. Returns what it left, by name."""
    rules: Rules = db.context["rules"]
    db.context |= {"part": part, "explains": explains}
    db.execute(f"create or replace temp table part_images as from {part.images}")
    db.view("placed_objects", db.sql("expand/placed_objects"))
    db.view("screened", db.sql("filter/screened", detections=part.detections, images="part_images"))
    objects = _mask_objects(db, rules) if rules.similarity == "mask" else "placed_objects"
    if explains or rules.judges in ("label_space", "related"):
        db.build("filter/verified")
    elif rules.judges == "verified":  # It is read once, and as a view only what is read is computed.
        db.view("verified", db.sql("filter/verified"))
    db.build("expand/boxes", objects=objects)
    screened = _check_shapes(db, rules, objects) if rules.similarity in ("mask", "keypoints") else "screened"
    _apply_cap(db, rules, part, screened)
    _check_pairs(db, part)
    db.build("overlap/pairs")
    if rules.matching == "greedy":
        _match_greedily(db)
    else:
        db.build("match/best_box", "matches", stage=0)
        for stage in range(1, len(rules.stages)):
            db.append("match/best_box", "matches", stage=stage)
    left: dict[str, Any] = {"outcomes": outputs.put_outcomes(db, part.index, db.sql("match/outcomes"))}
    queries = {"tallies": db.sql("metrics/tallies")}
    if explains:
        queries |= {name: db.sql(template) for name, template in EXPLANATIONS.items()}
        queries["image_labels"] = "select * exclude (pair_key, open_lanes) from verified"
    return left | {name: outputs.put(db, name, part.index, query) for name, query in queries.items()}


def _mask_objects(db: Database, rules: Rules) -> str:
    """Decode the ground truth's masks, and name the table that holds them."""
    masks.register(db)
    name = "joined_masks" if rules.joins_masks else "masked_objects"
    db.build("expand/joined_masks" if rules.joins_masks else "filter/masked", name, kind="objects")
    return name


def _check_shapes(db: Database, rules: Rules, objects: str) -> str:
    """Refuse masks or keypoints that cannot be compared, and name the relation that holds the detections."""
    screened = "masked_detections" if rules.similarity == "mask" else "screened"
    if rules.similarity == "mask":
        db.build("filter/masked", screened, kind="detections")
    for fault in db.execute(db.sql("check/shapes", objects=objects, detections=screened)):
        raise RowFault(*fault)
    return screened


def _apply_cap(db: Database, rules: Rules, part: Part, screened: str) -> None:
    cuts = None
    if rules.cap and rules.cap.scope == "class":
        cuts = "class_cuts"
    elif rules.cap and part.most_detections > rules.cap.limit and db.build("filter/cap_cuts", screened=screened):
        cuts = "cap_cuts"
    db.view("candidates", db.sql("filter/candidates", screened=screened, cuts=cuts))


def _check_pairs(db: Database, part: Part) -> None:
    for image_id, detections, boxes in db.execute(db.sql("check/most_pairs")) if part.most_pairs > MOST_PAIRS else ():
        if detections * boxes > MOST_PAIRS:
            raise OidsqlError(
                f"Image {image_id!r} has {detections:,} detections and {boxes:,} boxes of one class. The limit is "
                f"{MOST_PAIRS:,} pairs in one image.\nCheck that the image ids are right, or cut the image into tiles."
            )


def _match_greedily(db: Database) -> None:
    has_tangles = db.build("match/tangled_boxes")
    db.build(
        "match/greedy_wins", "matches", round=f"({db.sql('match/greedy_round', previous=None, has_choices=False)})"
    )
    previous = None
    # Every round settles at least the best detection of each chain, so this ends, however long the chains are.
    while has_tangles and db.build("match/greedy_round", previous=previous, has_choices=True):
        previous = "greedy_round"
        db.append("match/greedy_wins", "matches", round=previous)


def rank(db: Database, index: int, bucket: Bucket | None, entries: str) -> tuple[outputs.Output, tuple[int, ...]]:
    """Rank the classes of one bucket, or with None the pool of all. Returns the curves, and `tied_hits.sql`'s row."""
    rules: Rules = db.context["rules"]
    ranking = Ranking(rules, range(len(rules.ranges)))
    query = db.sql("rank/class_curves", entries=entries, bucket=bucket, is_pool=bucket is None, ranking=ranking)
    curves = outputs.put(db, "class_curves", index, query)
    if bucket is None or not rules.unstable_reference:
        return curves, (0, 0)
    return curves, db.execute(db.sql("metrics/tied_hits", entries=entries))[0]
