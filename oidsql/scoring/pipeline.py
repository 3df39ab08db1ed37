"""The steps that match the rows of some images, in order. `sql/README.md` says what each does."""

from __future__ import annotations

from oidsql.engine.relations import AllRows, Stacked
from oidsql.engine.runner import AddedTo, AsTable, AsView, Check, Entry, Output
from oidsql.engine.step import Chosen
from oidsql.geometry.box import Box
from oidsql.model.errors import OidsqlError
from oidsql.model.geometry import Geometry
from oidsql.model.protocol import Matching, Protocol
from oidsql.scoring.plan import MatchingTask, Plan
from oidsql.scoring.steps import (
    BestBox,
    Boxes,
    Candidates,
    CapCuts,
    GreedyRound,
    GreedyRounds,
    GreedyWins,
    Judged,
    MostPairs,
    OfMatches,
    Outcomes,
    Pairs,
    Shapes,
    Verified,
)

MOST_PAIRS = 50_000_000
# For each rule of judging: what the ground truth has checked, how that changes the boxes, and which detections count.
_JUDGING = {
    "all": ("filter/verified", (), "filter/judged_always"),
    "verified": ("filter/verified", (), "filter/judged_if_verified"),
    "label_space": ("filter/label_space", ("filter/boxes_in_label_space",), "filter/judged_in_label_space"),
    "related": ("filter/related", (), "filter/judged_if_related"),
    "off_void": ("filter/verified", (), "filter/judged_off_void"),
    "answered": ("filter/verified", (), "filter/judged_if_answered"),
}


class RowFault(Exception):
    """A task found a bad row: (kind, file_row, fault). Only the driver knows where that row came from."""


def matching_steps(plan: Plan, task: MatchingTask, *, explains: bool) -> list[Entry]:
    """With `explains`, the task also leaves a verdict and a reason for every row."""
    protocol, data = plan.protocol, plan.data
    geometry, judging, matching = protocol.geometry, protocol.judging, protocol.matching
    verified, restrictions, judged = _JUDGING[judging.judges]
    pair_key, excludes_early = data.pair_key(matching.class_agnostic), _excludes_early(plan)
    expands_boxes, expands_labels = "boxes" not in data.expanded, "labels" not in data.expanded
    labels = task.labels if judging.needs_labels else f"({AllRows('input_labels', limit=0)})"
    # As a view, only what is read of it is computed; but it must not see the boxes change.
    keep_verified = AsTable if explains or restrictions or geometry.box_steps or judging.judges == "related" else AsView

    def shapes(name: str) -> Shapes:
        return Shapes(geometry.template(name), data, geometry, judging, matching)

    placing = data.placing("objects", geometry)
    return [
        AsTable("part_images", AllRows(task.images)),
        # Expand.
        AsTable(
            "boxes",
            Boxes(task.objects, placing, expands_boxes, plan.most_copies, pair_key, geometry, judging, matching),
        ),
        # Filter.
        *[AsTable("boxes", Shapes("filter/simplified_boxes", data, geometry, judging, matching))]
        * judging.simplifies_truth,
        *[keep_verified("verified", Verified(verified, labels, expands_labels, pair_key, matching))]
        * (judging.needs_labels or explains),
        *(AsTable("boxes", Chosen(file)) for file in restrictions),
        *_capped_candidates(plan, task),
        # Prepare and check the shapes.
        *(AsTable("boxes", shapes(name)) for name in geometry.box_steps),
        *(
            entry
            for name in geometry.detection_steps
            for entry in (AsTable(name, shapes(name)), AsView("candidates", AllRows(name)))
        ),
        *(Check(shapes(name), RowFault) for name in geometry.fault_steps),
        # Overlap and match.
        *[Check(MostPairs(MOST_PAIRS), _too_many_pairs)]
        * (task.most_pairs > MOST_PAIRS and not geometry.places_misses),
        *_pairs(protocol, explains),
        *_MATCHING[matching.matches](matching),
        AsView("judged", Judged(judged, matching, excludes_early, explains)),
        *_outcomes(plan, explains),
        # Count, and explain.
        Output("tallies", Stacked([_of_matches(protocol, f"metrics/{name}") for name in _tallies(plan)])),
        *(_explanations(protocol) if explains else ()),
    ]


def _excludes_early(plan: Plan) -> bool:
    cap = plan.protocol.judging.cap
    return plan.excludes_images or plan.excludes_classes or bool(cap and cap.first)


def candidates(plan: Plan, detections: str, images: str) -> Candidates:
    protocol, data = plan.protocol, plan.data
    judging, found = protocol.judging, data.detections.findings
    has_flat = bool(found.get("flat") or found.get("incomplete") or "area" in data.detections.columns)
    return Candidates(
        detections,
        images,
        data.placing("detections", protocol.geometry),
        protocol.geometry.shape_macros,
        data.pair_key(protocol.matching.class_agnostic),
        data.packed(protocol.matching.match_ties),
        judging,
        protocol.matching,
        plan.excludes_images,
        plan.excludes_classes,
        may_be_flat=judging.drops == "flat" and has_flat,
        caps_first=bool(judging.cap and judging.cap.first),
    )


def _capped_candidates(plan: Plan, task: MatchingTask) -> list[Entry]:
    cap, uncapped = plan.protocol.judging.cap, candidates(plan, task.detections, "part_images")
    if cap and cap.scope == "class":  # This cap looks across images, so its cuts were found before the tasks.
        return [AsView("candidates", uncapped.replace(cuts="class_cuts"))]
    if cap is None or task.most_detections <= cap.limit:
        return [AsView("candidates", uncapped)]
    capped = AsView("candidates", uncapped.replace(cuts="cap_cuts"))
    return [AsView("candidates", uncapped), AsTable("cap_cuts", CapCuts("candidates", cap), then=[capped])]


def _too_many_pairs(image_id: str, detections: int, boxes: int) -> OidsqlError:
    return OidsqlError(
        f"Image {image_id!r} has {detections:,} detections and {boxes:,} boxes of one class. The limit is "
        f"{MOST_PAIRS:,} pairs in one image.\nCheck that the image ids are right, or cut the image into tiles."
    )


def _pairs(protocol: Protocol, explains: bool) -> list[Entry]:
    def pairs(geometry: Geometry, stages: tuple[int, int]) -> Pairs:
        return Pairs(geometry.template("pairs"), geometry, protocol.matching, stages, explains)

    # The two later stages are the boxes that no shape was joined to.
    bare = [AddedTo("pairs", pairs(Box(), (2, 3)))] if protocol.geometry.joins_boxes else []
    return [AsTable("pairs", pairs(protocol.geometry, (0, 1))), *bare]


def _best_box(matching: Matching) -> list[Entry]:
    by_lane = len(matching.ranges) > 1
    return [
        AsTable("matches", BestBox(0, by_lane)),
        *(AddedTo("matches", BestBox(stage, by_lane)) for stage in range(1, len(matching.stages))),
    ]


def _greedy(_: Matching) -> list[Entry]:
    rounds = GreedyRounds(str(GreedyRound(True)), str(GreedyRound(True, previous="last_round")))
    return [
        AsTable("tangled_boxes", Chosen("match/tangled_boxes")),
        AsTable("matches", GreedyWins(f"({GreedyRound(False)})")),
        AddedTo("matches", GreedyWins(f"({rounds})")),
    ]


def _paired(_: Matching) -> list[Entry]:
    return [AsView("matches", Chosen("match/paired"))]


_MATCHING = {"best_box": _best_box, "greedy": _greedy, "paired": _paired}


def _outcomes(plan: Plan, explains: bool) -> list[Entry]:
    matching, scoring = plan.protocol.matching, plan.protocol.scoring
    orders = {"class_tie": scoring.rank_ties} if scoring.has_class_figures and scoring.ranks else {}
    orders |= {"pool_tie": scoring.pool_ties} if scoring.is_pooled else {}
    also = ["detection_id", "has_box", "is_present", "is_exhaustive"] if explains else []
    also += ["is_group_hit"] if matching.has_groups else []
    also += [scoring.recall_scope, "tie"] if scoring.recall_caps else []
    matches = "matches" if matching.lanes() == 1 else f"({Chosen('match/merged_matches')})"
    outcomes = Outcomes(matches, matching, {name: plan.data.packed(order) for name, order in orders.items()}, also)
    if not scoring.ranks:
        return [AsTable("outcomes", outcomes)]
    if plan.on_disk:
        return [AsTable("outcomes", outcomes), Output("entries", Chosen("rank/entries"), split_by="bucket")]
    return [Output("outcomes", outcomes, is_read=True)]


def _of_matches(protocol: Protocol, file: str) -> OfMatches:
    return OfMatches(file, protocol.geometry, protocol.matching, protocol.scoring)


def _tallies(plan: Plan) -> list[str]:
    geometry, scoring = plan.protocol.geometry, plan.protocol.scoring
    is_expanded = plan.protocol.judging.expands and plan.data.has_hierarchy
    wanted = {
        "tallies": True,
        "outcome_tallies": True,
        "twin_tallies": is_expanded and not geometry.box_steps,
        "lone_mask_tallies": geometry.joins_boxes,
        "capped_tallies": scoring.recall_caps,
        "corloc_tallies": scoring.has_corloc,
        "overlap_tallies": not scoring.ranks,
    }
    return [name for name, is_wanted in wanted.items() if is_wanted]


def _explanations(protocol: Protocol) -> list[Entry]:
    return [
        Output("verdicts", _of_matches(protocol, "match/verdicts")),
        Output("result_boxes", _of_matches(protocol, "match/box_verdicts")),
        Output("result_matches", Chosen("match/stored_matches")),
        Output("result_image_labels", AllRows("verified", without=("pair_key", "open_lanes"))),
    ]
