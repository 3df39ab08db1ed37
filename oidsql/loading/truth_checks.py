"""Mistakes that show in the ground truth alone, however well the predictions fit it."""

from __future__ import annotations

from collections.abc import Mapping

from oidsql.engine.database import Database
from oidsql.engine.step import Chosen, Step
from oidsql.formats.reading.rows import BOX_FORMATS
from oidsql.loading.readings import LETTERS, Form, as_given
from oidsql.model.dataset import Dataset, Placing
from oidsql.model.errors import OidsqlError, count
from oidsql.model.protocol import Protocol
from oidsql.model.results import Row

FIRST_ROWS = 2000
# Boxes are misread if this share of them, and at least this many, leave their image, and next to none do otherwise.
OUTSIDE, FEWEST_OUTSIDE = 0.15, 3


class BoxFit(Step, frozen=True):
    template = "check/box_fit"
    kind: str
    values: list[str]
    formats: Mapping[str, Form]
    units: str
    placing: Placing
    most_rows: int = FIRST_ROWS


def _fit(db: Database, data: Dataset, kind: str, *, tries_others: bool) -> tuple[Row, list[Row]]:
    """How a table's boxes fit their images as they were read, and the other ways in which next to all of them do."""
    table, option = data.table(kind), data.fixes.get("box_format" if kind == "detections" else "truth_box_format")
    name, values = as_given(table, option)
    names = [name, *(("xyxy", "xywh", "cxcywh", "yxhw", "yxyx") if tries_others and not option else ())]
    formats = {name: BOX_FORMATS[name] for name in names}
    rows = db.rows(BoxFit(kind, values, formats, table.units, Placing(table.box_format, False, 0)))
    rows.sort(key=lambda row: (names.index(row["box_format"]), row["is_swapped"]))
    others = [row for row in rows[1:] if row["box_format"] == name or not row["is_swapped"]]
    return rows[0], [row for row in others if row["outside"] <= 0.01 * row["boxes"]]


def _leaves_images(fit: Row) -> bool:
    return bool(fit["sized"] and fit["outside"] >= max(FEWEST_OUTSIDE, OUTSIDE * fit["sized"]))


def _check_boxes(db: Database, data: Dataset, protocol: Protocol) -> list[str]:
    fit, warnings = _fit(db, data, "objects", tries_others=False)[0], []
    if fit["no_area"] * 2 > fit["boxes"] and protocol.matching.sized_lanes:
        warnings.append(
            f"{fit['no_area']:,} of the first {count(fit['boxes'], 'annotation')} have an area of 0, which the figures "
            "by size go by, as in the reference. Remove the area, or write the right one."
        )
    if not _leaves_images(fit):
        return warnings
    fault = f"{fit['outside']:,} of the first {count(fit['boxes'], 'box')} of the ground truth leave their image"
    better = next(iter(_fit(db, data, "objects", tries_others=True)[1]), None)
    if better is None:
        return [*warnings, f"{fault}. Check the image sizes, and the box format."]
    if better["is_swapped"]:
        fault = f"{fault}, and next to none do if its width and height are swapped."
        if not data.reads_image_sizes(protocol.geometry):
            return [*warnings, f"{fault} No figure depends on them, but slices by shape do."]
        raise OidsqlError(f"{fault}\nCorrect the image sizes, or give the right ones with --images.")
    flags = f"--truth-box-format {better['box_format']}"
    if data.detections.rows and data.detections.box_format:
        predicted, ways = _fit(db, data, "detections", tries_others=True)
        is_alike = predicted["box_format"] == fit["box_format"] and "box_format" not in data.fixes
        if is_alike and (_leaves_images(predicted) or not predicted["sized"]) and (ways or predicted["outside"]):
            flags += f" --box-format {better['box_format']}"
    raise OidsqlError(
        f"{fault}, and next to none do if their four values are {LETTERS[better['box_format']]}.\n"
        f"If they are right, confirm it with --truth-box-format {fit['box_format']}. Otherwise pass {flags}."
    )


def check_truth(db: Database, data: Dataset, protocol: Protocol) -> list[str]:
    objects, geometry = data.objects, protocol.geometry
    if not data.lists_classes and not data.has_hierarchy:
        for label, boxes, meant in db.values(Chosen("check/twin_classes")):
            raise OidsqlError(
                f"The ground truth has {count(boxes, 'box')} of {label!r}, which would be a class apart from "
                f"{meant!r}, and score 0.\n"
                "Correct the spelling or, if they are two classes, list every class with --classes."
            )
    if not objects.rows or not objects.box_format or not geometry.has_place or geometry.columns:
        return []
    if (flat := objects.findings.get("flat", 0)) >= max(FEWEST_OUTSIDE, 0.9 * objects.rows):
        raise OidsqlError(
            f"{flat:,} of the ground truth's {objects.rows:,} boxes have no area, so nothing can find them.\n"
            "Fill in each bbox or, if only the polygons are real, use --protocol coco-segm."
        )
    return _check_boxes(db, data, protocol)
