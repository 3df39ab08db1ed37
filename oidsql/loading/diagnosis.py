"""Whether the predictions belong to the ground truth, by their ids and by the result."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from oidsql.engine.database import Database
from oidsql.engine.relations import old_and_new
from oidsql.engine.step import Chosen, Step
from oidsql.loading import angles, class_maps, readings, spelling, truth_checks
from oidsql.loading.fit import MissingSizes, judges_strays
from oidsql.loading.row_checks import EVIDENCE
from oidsql.model.dataset import Dataset
from oidsql.model.errors import OidsqlError, QueryError, count, some
from oidsql.model.geometry import Geometry
from oidsql.model.protocol import Judging, Protocol
from oidsql.model.results import Row, Scores

# Below this AP at IoU 0.5 the other readings are tried. If it or the headline is below the second, there is a warning.
SUSPICIOUS, NEAR_ZERO = 0.35, 0.03
# With fewer boxes or detections than this, no reading can be told from another.
FEWEST_ROWS = 3
# What becomes of a likely mistake. An error would end a training, and a stored run was judged before.
Doubts = Literal["refuse", "warn", "ignore"]


class StrayClasses(Step, frozen=True):
    template = "check/stray_classes"
    data: Dataset


class LookalikeClasses(Step, frozen=True):
    template = "check/lookalike_classes"
    pairs: Step


def under(doubts: Doubts, check: Callable[..., list[str]], *arguments: object) -> list[str]:
    """The warnings of one of this module's checks."""
    try:
        return [] if doubts == "ignore" else check(*arguments)
    except OidsqlError as error:
        if doubts == "refuse" or isinstance(error, QueryError):
            raise
        return [str(error).replace("\n", " ")]


def check_ids(db: Database, data: Dataset, protocol: Protocol | None) -> list[str]:
    """Refuse image ids or labels that plainly do not belong to the ground truth; warn of the rest."""
    images = db.row(Chosen("check/stray_images"))
    if images["mangled"]:
        raise OidsqlError(
            f"Image ids such as {some(images['mangled'])} are numbers in exponent form, so a "
            "spreadsheet has lost their "
            "digits.\nExport the file again with the id column as text."
        )
    if not images["detections"] or not images["known"]:
        return []
    has_boxes = data.objects.box_format and data.detections.box_format
    is_placed = protocol and has_boxes and protocol.geometry.overlap_name
    hints = readings.check_frames(db, data, protocol.geometry) if protocol and is_placed else []
    return [*hints, *_check_strays(data, images, protocol.judging if protocol else None)]


def _check_strays(data: Dataset, images: Row, judging: Judging | None) -> list[str]:
    stray, rows = images["detections"], data.detections.rows
    rule = next((rule for rule in ("stem", "number") if (images[rule] or 0) * 2 > stray), None)
    fault = (
        f"{stray:,} of {rows:,} detections are for {count(images['images'], 'image')} that the ground truth lacks, "
        f"such as {some(images['examples'])}. The ground truth has {some(images['known'])}."
    )
    must_be_listed = judging and judging.refuses_unknown_images and data.lists_images
    if rule and "image_ids" not in data.fixes:
        advice = (
            f"They fit without folders, extensions{' and leading zeros' * (rule == 'number')}: pass --image-ids {rule}."
        )
    else:
        remedy = (
            "remove those detections"
            if must_be_listed or data.has_image_list
            else "choose the images with --image-list"
        )
        rule, advice = None, f"Check that the files are of one split, or {remedy}."
    if must_be_listed or (stray >= EVIDENCE and (rule or stray == rows)):
        raise OidsqlError(f"{fault}\n{advice}")
    if judging and not judges_strays(data, judging):
        return [f"{fault} They are ignored.{f' {advice}' if rule or stray == rows else ''}"]
    if judging and not data.has_image_list and images["images"] > max(images["known_images"], FEWEST_ROWS):
        raise OidsqlError(
            f"{fault}\nThey can be images without objects, whose detections are false, or of another split. "
            "Name the images to evaluate, with any that have no objects, in --image-list."
        )
    if rule or stray == rows or (not data.has_image_list and images["images"] * 4 > images["known_images"]):
        return [f"{fault} They count as false positives. {advice}"]
    return []


def _check_spelling(db: Database, labels: Row) -> list[str]:
    pairs = spelling.lookalikes(labels["strays"] or (), labels["true_labels"] or ())
    rows, warnings = db.rows(LookalikeClasses(old_and_new(pairs))) if pairs else [], []
    for column, noun, advice in (
        ("detections", "detection", "Pass --class-map names, or correct the file."),
        ("labels", "image label", "Correct the labels file."),
    ):
        if misspelt := [row for row in rows if row[column]]:
            total = sum(row[column] for row in misspelt)
            fault = (
                f"{count(total, noun)} with a class spelled unlike the ground truth's, such as "
                f"{misspelt[0]['label']!r} for {misspelt[0]['meant']!r}, would not count for it."
            )
            if total >= EVIDENCE:
                raise OidsqlError(f"{fault}\n{advice}")
            warnings.append(f"{fault} {advice}")
    return warnings


def check_labels(db: Database, data: Dataset) -> list[str]:
    labels = db.row(StrayClasses(data))
    warnings = _check_spelling(db, labels)
    if labels["shared_detections"] or not labels["known"] or not data.detections.rows or warnings:
        return warnings
    advice = class_maps.advice(labels["examples"], class_maps.named(db, "class_keys"))
    fault = (
        f"The predictions share no class with the ground truth. They have {some(labels['examples'])}; "
        f"the ground truth has {some(labels['known'])}."
    )
    if data.detections.rows >= EVIDENCE:
        raise OidsqlError(f"{fault}\n{advice}")
    return [f"{fault} {advice}"]


def _quality(protocol: Protocol, scores: Scores) -> float | None:
    """About the mean AP at IoU 0.5. None without ground truth."""
    if not protocol.scoring.has_class_figures:
        return None if (headline := scores.summary[protocol.scoring.headline.name]) is None else 2 * headline
    rows = [row for row in scores.classes if row["boxes"]]
    by_class = [row.get("ap50") or row["ap"] or 0.0 for row in rows]
    return sum(by_class) / len(by_class) if by_class else None


def _may_be_crossed(data: Dataset, protocol: Protocol, scores: Scores) -> bool:
    """Whether some class is never found while another is never right. Along a hierarchy that is usual."""
    if "class_map" in data.fixes or data.has_hierarchy or not protocol.scoring.has_class_figures:
        return False
    fewest = max(2, sum(row["boxes"] for row in scores.classes) / 300)
    lost = [row for row in scores.classes if row["tp"] <= 0.1 * row["boxes"]]
    return any(row["boxes"] >= fewest for row in lost) and any(row["fp"] >= 2 for row in lost)


def _check_fractions(db: Database, data: Dataset) -> None:
    """Without image sizes, the sample cannot show that the predictions are fractions."""
    table, found = data.detections, data.detections.findings
    are_small = not found.get("large") and found.get("flat", 0) * 2 < table.rows and "units" not in data.fixes
    are_pixels = table.units == data.objects.units == "pixels" and data.objects.findings.get("large")
    if are_small and are_pixels and db.row(MissingSizes(["detections"], judges_strays=False))["images"]:
        raise OidsqlError(
            "No predicted coordinate is above 2, so the boxes seem to be fractions, but the ground truth is in "
            "pixels.\nPass --units fractions, and give each image's width and height with --images."
        )


def _check_score_column(db: Database, data: Dataset) -> list[str]:
    """Only the order of the scores counts, so any other column in their place gives a plausible figure."""
    lowest, highest = (data.detections.findings.get(name, 0) for name in ("lowest_score", "highest_score"))
    if highest <= 1 or lowest == highest:
        return []
    if lowest % 1 == highest % 1 == 0 and db.row(Chosen("check/whole_scores"))["are_whole"]:
        fault = f"Every score is a whole number, from {lowest:g} to {highest:g}, as track, class or row numbers are."
    elif highest > 100:
        fault = f"The scores run from {lowest:g} to {highest:g}, as coordinates or areas do."
    else:
        return []
    return [f"{fault} If they are not confidences, AP is wrong: name the right column with --columns Score=NAME."]


def _what_was_tried(data: Dataset, geometry: Geometry) -> str:
    formats = "box formats on either side, " * geometry.has_written_box
    tried = f"Other {formats}units, network frames, class numberings and image ids fit no better."
    said = [f"--{name.replace('_', '-')}" for name in data.fixes if name not in ("expand_predictions", "ensemble")]
    return f"{tried} No other value was tried for {', '.join(said)}." if said else tried


def check_scores(db: Database, data: Dataset, protocol: Protocol, scores: Scores, is_hasty: bool) -> list[str]:
    """If it `is_hasty`, other readings are tried only where next to nothing is found."""
    tallies, table, geometry = scores.tallies, data.detections, protocol.geometry
    written = tallies.get("written twins", 0)
    if written >= EVIDENCE and written * 4 >= tallies["copies"]:
        raise OidsqlError(
            f"The boxes are expanded already: {written:,} of them repeat another box under a "
            "parent class, and expanding "
            "again would count those twice.\nPass --expanded boxes."
        )
    warnings = [*truth_checks.check_truth(db, data, protocol, scores), *_check_score_column(db, data)]
    warnings += angles.check_angles(db, data, geometry)
    quality, headline = _quality(protocol, scores), scores.summary[protocol.scoring.headline.name]
    is_near_zero = any(figure is not None and figure < NEAR_ZERO for figure in (quality, headline))
    if not table.rows:
        return warnings
    if not table.box_format or not data.objects.box_format or not geometry.overlap_name:
        return (
            warnings + ["Next to nothing is found. Check that both sides name images and classes alike."] * is_near_zero
        )
    findings, hints = table.findings, []
    inverted, is_poor = findings.get("inverted", 0), is_near_zero or ((quality or 0) < SUSPICIOUS and not is_hasty)
    is_tried = min(table.rows, data.objects.rows) >= FEWEST_ROWS
    if is_tried and (is_poor or inverted * 20 > table.rows):
        hints = readings.check_readings(db, data, geometry)
        _check_fractions(db, data)
    if is_tried and not hints and (is_near_zero or not is_hasty) and _may_be_crossed(data, protocol, scores):
        hints = readings.check_crossed_classes(db, data, geometry)
    if not hints and is_near_zero:
        tried = _what_was_tried(data, geometry) if is_tried else "The rows are too few to look for a cause."
        hints = [f"Next to nothing is found. {tried}"]
    # Random corners would be inverted three times in four.
    if inverted >= EVIDENCE and inverted * 10 > table.rows * 9 and "box_format" not in data.fixes:
        raise OidsqlError(
            f"{findings['first_inverted']}: the box is inverted, as are {inverted:,} of "
            f"{table.rows:,}, so columns must "
            "be swapped.\nSay what the four values are with --box-format, or which column is which with --columns."
        )
    return [*warnings, *hints]
