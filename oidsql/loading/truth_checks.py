"""Mistakes that show in the ground truth alone, however well the predictions fit it."""

from __future__ import annotations

from oidsql.engine.database import Database
from oidsql.loading import box_fit, spelling
from oidsql.loading.box_fit import FEWEST_OUTSIDE, leaves_images
from oidsql.loading.readings import LETTERS
from oidsql.model.dataset import Dataset
from oidsql.model.errors import OidsqlError, count
from oidsql.model.protocol import Protocol
from oidsql.model.results import Row, Scores

# From this share on, boxes without an area can show in a figure.
NOTABLE = 0.005


def _better(db: Database, data: Dataset, kind: str) -> tuple[Row, list[Row]]:
    """How a table's boxes fit their images as they were read, and the other ways in which next to all of them do."""
    names = () if box_fit.OPTIONS[kind] in data.fixes else ("xyxy", "xywh", "cxcywh", "yxhw", "yxyx")
    given, *rows = box_fit.fits(db, data, kind, names)
    others = [row for row in rows if row["box_format"] == given["box_format"] or not row["is_swapped"]]
    return given, [row for row in others if row["outside"] <= 0.01 * row["boxes"]]


def _misread(db: Database, data: Dataset, fault: str, given: str, better: str) -> OidsqlError:
    """The remedy covers the predictions too, if they show the same fault."""
    flags = f"--truth-box-format {better}"
    if data.detections.rows and data.detections.box_format and "box_format" not in data.fixes:
        predicted, ways = _better(db, data, "detections")
        is_outside = (leaves_images(predicted) or not predicted["sized"]) and (ways or predicted["outside"])
        if better == "xyxy":
            is_alike = box_fit.may_be_corners(predicted) or (
                leaves_images(predicted) and predicted["box_format"] == given
            )
        else:
            is_alike = bool(is_outside) and predicted["box_format"] == given
        flags += f" --box-format {better}" * is_alike
    return OidsqlError(
        f"{fault}\nIf they are right, confirm it with --truth-box-format {given}. Otherwise pass {flags}."
    )


def _check_boxes(db: Database, data: Dataset, protocol: Protocol) -> list[str]:
    fit, warnings = box_fit.fits(db, data, "objects")[0], []
    if fit["no_area"] > NOTABLE * fit["boxes"] and protocol.matching.sized_lanes:
        warnings.append(
            f"{fit['no_area']:,} of the first {count(fit['boxes'], 'annotation')} have an area of 0, which the figures "
            "by size go by, as in the reference. Remove the area, or write the right one."
        )
    if not leaves_images(fit):
        if box_fit.truth_has_corners(db, data, fit):
            fault = (
                f"In each of the ground truth's first {fit['boxes']:,} boxes the width is at least x and the height at "
                f"least y, so their four values seem to be {LETTERS['xyxy']}."
            )
            raise _misread(db, data, fault, fit["box_format"], "xyxy")
        return warnings
    fault = f"{fit['outside']:,} of the first {count(fit['boxes'], 'box')} of the ground truth leave their image"
    better = next(iter(_better(db, data, "objects")[1]), None)
    if better is None:
        return [*warnings, f"{fault}. Check the image sizes, and the box format."]
    if better["is_swapped"]:
        fault = f"{fault}, and next to none do if its width and height are swapped."
        if not data.reads_image_sizes(protocol.geometry):
            return [*warnings, f"{fault} No figure depends on them, but slices by shape do."]
        raise OidsqlError(f"{fault}\nCorrect the image sizes, or give the right ones with --images.")
    fault = f"{fault}, and next to none do if their four values are {LETTERS[better['box_format']]}."
    raise _misread(db, data, fault, fit["box_format"], better["box_format"])


def check_truth(db: Database, data: Dataset, protocol: Protocol, scores: Scores) -> list[str]:
    objects, geometry = data.objects, protocol.geometry
    twins = spelling.check_twins(data, scores.classes) if protocol.scoring.has_class_figures else []
    if not objects.rows or not objects.box_format or not geometry.has_place or geometry.columns:
        return twins
    if (flat := objects.findings.get("flat", 0)) >= max(FEWEST_OUTSIDE, 0.9 * objects.rows):
        raise OidsqlError(
            f"{flat:,} of the ground truth's {objects.rows:,} boxes have no area, so nothing can find them.\n"
            "Fill in each bbox or, if only the polygons are real, use --protocol coco-segm."
        )
    warnings = [*twins, *_check_boxes(db, data, protocol)]
    # Inverted boxes, and flat ones that the protocol leaves out, have their own warnings.
    empty = flat - objects.findings.get("inverted", 0)
    if empty > NOTABLE * objects.rows and not scores.tallies.get("boxes: flat box"):
        warnings.append(
            f"{empty:,} of the ground truth's {count(objects.rows, 'box')} have no width or no height. As in the "
            "reference, each counts as missed unless it is found, which lowers AP. Fill them in, or remove them."
        )
    return warnings
