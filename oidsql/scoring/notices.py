"""Warnings: each kind once, with its count and its effect on the result."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from oidsql.engine.database import Database
from oidsql.engine.step import Chosen, Step
from oidsql.geometry.mask import Mask
from oidsql.loading.row_checks import EVIDENCE
from oidsql.model.dataset import Dataset
from oidsql.model.errors import count, some
from oidsql.model.protocol import Protocol
from oidsql.model.results import Scores

LOW_COVERAGE = 0.75
CUT_OFF_SCORE = 0.2
NOTABLE_TIES = 0.02
_SIMPLIFIED = ("dropped kind", "repeated box")


class ExcludedClasses(Step, frozen=True):
    template = "check/excluded_classes"
    reason: str


class PlainFigures(Step, frozen=True):
    template = "metrics/plain_figures"
    tp: int
    fp: int
    boxes: int


def plain_figures(db: Database, counts: Mapping[str, int]) -> str:
    """What can be said of a detector without scores, over all classes."""
    found = db.row(PlainFigures(counts["tp"], counts["fp"], counts["boxes"]))
    if None in found.values():
        return "the counts of hits and false positives"
    return "precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}".format(**found)


def _truth(db: Database, data: Dataset, protocol: Protocol, tallies: Mapping[str, int]) -> Iterator[str]:
    objects, labels = data.objects.findings, data.labels.findings
    judging = protocol.judging
    if not tallies.get("objects") and not tallies.get("groups") and judging.judges != "label_space":
        effect = "0 or undefined" if protocol.scoring.counts_empty_classes else "undefined"
        yield f"The ground truth has nothing that counts, so the figures are {effect}."
    if data.has_hierarchy and not judging.expands:
        yield f"{protocol.name} does not expand along the hierarchy; it serves only for slices and reports."
    if data.labels.rows and not judging.needs_labels:
        yield f"{protocol.name} does not use the image labels: every detection counts."
    if data.has_mask_rows and not protocol.geometry.joins_boxes:
        yield f"{protocol.name} does not use the masks. To score them, use --protocol oid-seg."
    if protocol.matching.has_groups and data.objects.rows and not judging.flags & set(data.objects.columns):
        yield (
            "The ground truth has no IsGroupOf column, so no box is a group, and extra detections inside one are wrong."
        )
    if (rows := objects.get("unknown_group")) and protocol.matching.has_groups:
        yield f"{count(rows, 'box')} with IsGroupOf -1 or empty read as ordinary; the reference takes them for groups."
    if (rows := objects.get("no_area")) and protocol.matching.sized_lanes:
        yield f"{count(rows, 'annotation')} without an area sized by width times height."
    if objects.get("zero_id") and protocol.reference.keys_by_id:
        yield "An annotation has the id 0. It is scored like any other; the reference never counts it as found."
    if (rows := objects.get("repeated_id")) and protocol.reference.keys_by_id:
        yield f"{count(rows, 'annotation')} with the id of another kept; the reference keeps only the last of each id."
    if (rows := objects.get("marked_ignore")) and "ignore_flag" not in judging.flags:
        yield f"{count(rows, 'annotation')} marked `ignore` counted all the same, as {protocol.name} has no such flag."
    if rows := objects.get("inverted"):
        yield f"{count(rows, 'annotation')} with a negative side can never be found ({objects['first_inverted']})."
    if objects.get("normalised"):
        yield "No coordinate of the ground truth is above 2, so its boxes are read as fractions of the image."
    if rows := tallies.get("twins"):
        yield (
            f"{count(rows, 'box')} identical to another of the same class after expansion "
            "counted, as in the reference, "
            "though only one of each can be found. If the file is expanded already, pass --expanded boxes."
        )
    if rows := tallies.get("masks without a box"):
        yield (
            f"{count(rows, 'mask')} without a box of exactly equal coordinates. "
            "As in the reference, the box then stays "
            "beside the mask and forgives one poor detection, which raises AP."
        )
    for reason in ("class not listed", "unknown image", "outside the label space", "flat box", *_SIMPLIFIED):
        if rows := tallies.get(f"boxes: {reason}"):
            yield f"{count(rows, 'box')} left out of the metric: {reason}."
    if not judging.needs_labels:
        return
    if rows := labels.get("fraction"):
        yield (
            f"{count(rows, 'image label')} with a Confidence between 0 and 1 read as absent, as in the reference. Such "
            "labels are machine-generated and not meant for evaluation: use the human-verified file."
        )
    if rows := labels.get("no_confidence"):
        yield f"{count(rows, 'image label')} without a Confidence left out."
    if judging.judges == "verified" and (rows := db.row(Chosen("check/unused_labels"))["labels"]):
        yield f"{count(rows, 'image label')} of classes outside the hierarchy or the class list left out of the metric."


def _predictions(db: Database, data: Dataset, protocol: Protocol, scores: Scores) -> Iterator[str]:
    tallies, found, rows = scores.tallies, data.detections.findings, data.detections.rows
    if not rows:
        yield "There are no detections, so every class with ground truth scores 0."
        return
    for reason in ("class outside the hierarchy", "class not listed"):
        if tallies.get(reason):
            labels = [row["label"] for row in db.rows(ExcludedClasses(reason))]
            yield f"{count(tallies[reason], 'detection')} ignored: {reason} ({some(labels)})."
    if tallies.get("outside the label space"):
        yield f"{count(tallies['outside the label space'], 'detection')} ignored: not in their image's label space."
    if protocol.judging.judges == "answered" and (unused := tallies.get("unverified class")):
        yield f"{count(unused, 'prediction')} unused: no point there has a yes or a no for its class."
    first = "".join(
        f" (first {kind}: {found[f'first_{kind}']})" for kind in ("inverted", "incomplete") if found.get(kind)
    )
    if tallies.get("flat box"):
        yield (
            f"{count(tallies['flat box'], 'detection')} ignored for being flat, inverted or "
            f"incomplete, as in the reference{first}."
        )
    elif found.get("inverted"):
        yield f"{count(found['inverted'], 'detection')} with a negative side can never match{first}."
    if protocol.judging.cap and tallies.get("over the cap"):
        yield f"{count(tallies['over the cap'], 'detection')} ignored for being over the cap of {protocol.judging.cap}."
    if found.get("other_units") or (data.detections.units == "fractions" and found.get("large")):
        yield (
            f"{count(found.get('large') or rows, 'detection')} seem to be in other units than the ground truth's "
            f"{data.objects.units}, and were compared as they are. With --images sizes.csv whole files are converted."
        )
    elif data.objects.units != data.detections.units and data.detections.box_format and "units" not in data.fixes:
        yield (
            f"The ground truth is in {data.objects.units} and the predictions are in {data.detections.units}, so the "
            "fractions were multiplied by the image sizes."
        )
    if isinstance(protocol.geometry, Mask) and not protocol.geometry.has_own_file:
        if "segmentation" not in data.detections.columns:
            yield "The predictions have no masks, so each box is taken as a filled rectangle, as in the reference."
        elif "area" not in data.detections.columns and not protocol.geometry.sizes_from_masks:
            yield (
                "The masks come with boxes, so as in the reference the size figures sort them by the area of their "
                "box. Detectron2 and MMDetection go by the mask, as --size-by-masks does."
            )


def _scores(
    db: Database, data: Dataset, protocol: Protocol, scores: Scores, counts: Mapping[str, int]
) -> Iterator[str]:
    tallies, tied_share = scores.tallies, scores.tied_share
    found, rows = data.detections.findings, data.detections.rows
    lowest, highest, hits = found["lowest_score"], found["highest_score"], tallies.get("tp", 0)
    if counts["has_one_score"]:
        yield f"Every score is {lowest:g}, so AP depends on the order of the rows. Go by {plain_figures(db, counts)}."
        return
    if rows >= EVIDENCE and lowest >= CUT_OFF_SCORE and highest <= 1:
        yield (
            f"No score is below {lowest:.3g}. If low scores were cut off, AP is too low: keep them down to 0.01 or so."
        )
    if protocol.reference.is_unstable and (
        tallies.get("unscored group hits") or (lowest <= -10 and protocol.judging.cap)
    ):
        lost = count(tallies.get("unscored group hits", 0), "group hit")
        yield (
            "Every finite score counts here. "
            f"The reference differs: it loses {lost} at 0 or less, and scores of -10 or less."
        )
    if tied_share > NOTABLE_TIES:
        yield (
            f"About {tied_share:.0%} of the {hits:,} hits share their score with a false "
            "positive. Ties follow a stable "
            "sort; the reference's order depends on its NumPy version, so its figures can differ a little."
        )


def _parents(db: Database, protocol: Protocol, scores: Scores) -> Iterator[str]:
    parents = {row["label"] for row in db.rows(Chosen("check/parent_classes"))}
    scored = [row for row in scores.classes if row["ap"] is not None]
    of_parents = [row for row in scored if row["label"] in parents]
    others = [row["ap"] for row in scored if row["label"] not in parents]
    unpredicted = [row for row in of_parents if not row["detections"]]
    if any(others) and len(unpredicted) * 2 > len(of_parents):
        cost = sum(others) / len(others) * len(unpredicted) / len(scored)
        yield (
            f"{count(len(unpredicted), 'parent class')} without a single detection, such as "
            f"{some(row['name'] for row in unpredicted)}, score 0. "
            f"That costs about {cost:.3f} of {protocol.scoring.headline.name}. "
            "Pass --expand-predictions to copy each detection to its ancestors."
        )


def _outlines(data: Dataset, protocol: Protocol) -> Iterator[str]:
    for table, noun in ((data.objects, "annotation"), (data.detections, "detection")):
        if (rows := table.findings.get("crossed")) and "quadrilateral" in protocol.geometry.columns:
            yield (
                f"{count(rows, noun)} with an outline that crosses itself ({table.findings['first_crossed']}). As in "
                "the reference, one loop is taken from the other. List the corners in their order around the box."
            )
    if data.is_oriented and "quadrilateral" not in protocol.geometry.columns:
        yield f"{protocol.name} scores the upright box around each oriented one. For their own overlap, use coco-obb."


def _empty_classes(protocol: Protocol, scores: Scores) -> Iterator[str]:
    names = [row["name"] for row in scores.classes if row["fp"] and not row["boxes"]]
    if names and protocol.reference.averages_empty_classes:
        yield (
            f"{count(len(names), 'class')} with detections but nothing to find, such as {some(names)}, left out of the "
            "mean. The reference counts each as 0."
        )


def notices(
    db: Database, data: Dataset, protocol: Protocol, scores: Scores, counts: Mapping[str, int], sample: float | None
) -> list[str]:
    found = [*_truth(db, data, protocol, scores.tallies), *_predictions(db, data, protocol, scores)]
    found += [*_outlines(data, protocol), *_empty_classes(protocol, scores)]
    if data.detections.rows and protocol.scoring.ranks:
        found += _scores(db, data, protocol, scores, counts)
    if protocol.judging.expands and data.has_hierarchy and data.detections.rows:
        found += _parents(db, protocol, scores)
    annotated, covered = counts["annotated_images"], counts["covered_images"]
    if data.detections.rows and annotated >= 10 and covered < annotated * LOW_COVERAGE:
        found.append(
            f"Only {covered:,} of the {annotated:,} images with objects have detections; the others' objects count as "
            "missed. If the model ran on a part of the images, name them with --image-list."
        )
    if counts["left_out_images"]:
        ways = [f"a {sample * 100:g}% sample"] if sample and sample < 1 else []
        how = " of ".join([*ways, *["the image list"] * data.has_image_list]) or "the rest were left out"
        found.append(
            f"This is a subset: {counts['images']:,} images ({how}), with ground truth for "
            f"{counts['scored_classes']:,} of "
            f"{counts['classes']:,} classes. Small subsets read high, so do not compare it with the whole split."
        )
    return found
