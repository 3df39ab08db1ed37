"""When next to nothing matches, tries the usual mistakes on a sample. A guess is never applied: it is named."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from oidsql.engine.database import Database
from oidsql.engine.relations import constant_rows
from oidsql.engine.step import Chosen, Step
from oidsql.formats.reading.rows import BOX_FORMATS
from oidsql.loading import class_maps
from oidsql.loading.row_checks import EVIDENCE
from oidsql.model.dataset import Dataset, Placing
from oidsql.model.errors import OidsqlError, count, some
from oidsql.model.geometry import Geometry
from oidsql.model.protocol import Judging, Protocol
from oidsql.model.results import Row, Scores
from oidsql.model.value import Value

# Below this share of boxes found, by class, or this AP, the other readings are tried.
SUSPICIOUS = 0.35
SAMPLE_IMAGES = 300
_LETTERS = {
    "xyxy": "left, top, right, bottom",
    "xywh": "left, top, width, height",
    "cxcywh": "centre x, centre y, width, height",
    "yxyx": "top, left, bottom, right (the axes are swapped)",
    "yxhw": "top, left, height, width (the axes are swapped)",
    "xxyy": "left, right, top, bottom (the middle two are swapped)",
    "xwyh": "left, width, top, height",
    "cxwcyh": "centre x, width, centre y, height",
}


class StrayClasses(Step, frozen=True):
    template = "check/stray_classes"
    data: Dataset


class LookalikeClasses(Step, frozen=True):
    template = "check/lookalike_classes"
    data: Dataset


class Fits(Step, frozen=True):
    template = "check/readings"
    # The predictions' four box columns, in the order in which they were given.
    values: list[str]
    formats: Mapping[str, tuple[str, tuple[int, ...]]]
    maps: Step
    truth_placing: Placing
    truth_units: str
    most_images: int


def check_ids(db: Database, data: Dataset, judging: Judging | None) -> list[str]:
    """Refuse image ids or labels that plainly do not belong to the ground truth; warn of the rest."""
    images = db.row(Chosen("check/stray_images"))
    if images["mangled"]:
        raise OidsqlError(
            f"Image ids such as {some(images['mangled'])} are numbers in exponent form, so a "
            "spreadsheet has lost their "
            "digits.\nExport the file again with the id column as text."
        )
    stray, rows = images["detections"] or 0, data.detections.rows
    if stray and images["known"]:
        rule = next((rule for rule in ("stem", "number") if (images[rule] or 0) * 2 > stray), None)
        fault = (
            f"{stray:,} of {rows:,} detections are for {count(images['images'], 'image')} that the ground truth lacks, "
            f"such as {some(images['examples'])}. The ground truth has {some(images['known'])}."
        )
        if rule and "image_ids" not in data.fixes:
            advice = (
                "They fit without folders, "
                f"extensions{' and leading zeros' * (rule == 'number')}: pass --image-ids {rule}."
            )
        else:
            rule, advice = None, "Check that the files are of one split, or choose the images with --image-list."
        must_be_listed = judging and judging.refuses_unknown_images and data.lists_images
        if must_be_listed or (stray >= EVIDENCE and (rule or stray == rows)):
            raise OidsqlError(f"{fault}\n{advice}")
        if judging and (judging.needs_labels or data.lists_images):
            return [f"{fault} They are ignored.{f' {advice}' if rule or stray == rows else ''}"]
        if rule or stray == rows:
            return [f"{fault} They count as false positives. {advice}"]
    return []


def _check_spelling(db: Database, data: Dataset) -> list[str]:
    rows, warnings = db.rows(LookalikeClasses(data)), []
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
    warnings = _check_spelling(db, data) if labels["has_strays"] else []
    if labels["shared_detections"] or not labels["known"] or not data.detections.rows or warnings:
        return warnings
    classes = [(label, name) for label, name in class_maps.named(db, "input_classes") if name != label]
    advice = "Map one to the other with --class-map: a file of label,label rows, or `names` (which needs --classes)."
    if class_maps.by_name(labels["examples"], classes):
        advice = "The predictions seem to use class names: pass --class-map names."
    fault = (
        f"The predictions share no class with the ground truth. They have {some(labels['examples'])}; "
        f"the ground truth has {some(labels['known'])}."
    )
    if data.detections.rows >= EVIDENCE:
        raise OidsqlError(f"{fault}\n{advice}")
    return [f"{fault} {advice}"]


class Interpretation(Value, frozen=True):
    """One way to read the predictions: a key of BOX_FORMATS, units, and a built-in class map or ''."""

    box_format: str
    units: str
    class_map: str


def _fits(db: Database, data: Dataset, geometry: Geometry, given: Interpretation) -> dict[Interpretation, Row]:
    predicted, classes = (
        [label for (label,) in db.values(Chosen("check/predicted_labels"))],
        class_maps.named(db, "input_classes"),
    )
    rules = [] if "class_map" in data.fixes else class_maps.MEANINGS
    maps: dict[str, dict[str, str]] = {"": {}}
    maps |= {rule: found for rule in rules if (found := class_maps.built_in(rule, predicted, classes))}
    mapped = [(rule, label, mapping.get(label, label)) for rule, mapping in maps.items() for label in predicted]
    # The stored values, back in the order in which they were given.
    order = BOX_FORMATS[given.box_format][1]
    values = [data.detections.box_columns[order.index(place)] for place in range(4)]
    table = constant_rows({"class_map": "varchar", "old": "varchar", "new": "varchar"}, mapped)
    placing = Placing(data.objects.box_format, False, geometry.edge)
    rows = db.rows(Fits(values, BOX_FORMATS, table, placing, data.objects.units, SAMPLE_IMAGES))
    return {Interpretation(row["box_format"], row["units"], row["class_map"]): row for row in rows}


def _better_reading(db: Database, data: Dataset, geometry: Geometry) -> str | None:
    table = data.detections
    given = Interpretation(data.fixes.get("box_format") or table.box_format or "", table.units, "")
    fits = _fits(db, data, geometry, given)

    def changes(reading: Interpretation) -> int:
        return (reading.box_format != given.box_format) + (reading.units != given.units) + bool(reading.class_map)

    best = max(
        fits, key=lambda reading: (fits[reading]["share"] * 0.9 ** changes(reading), repr(reading)), default=given
    )
    if best == given:
        return None
    found, now = fits[best], fits.get(given, {"share": 0.0, "found": 0})
    if found["found"] < 10 or found["found"] < now["found"] * 1.2 or found["share"] < max(0.2, 2.5 * now["share"]):
        return None
    signs, flags = [], []
    if best.box_format != given.box_format:
        slots = "XMin, YMin, XMax, YMax" if table.box_format == "xyxy" else "the four box values"
        signs.append(f"{slots} seem to hold {_LETTERS[best.box_format]}")
        flags.append(f"--box-format {best.box_format}")
    if best.units != given.units:
        signs.append(f"the boxes seem to be in {best.units}")
        flags.append(f"--units {best.units}")
    if best.class_map:
        signs.append(f"the labels seem to be {class_maps.MEANINGS[best.class_map]}")
        flags.append(f"--class-map {best.class_map}")
    return (
        f"The predictions do not fit the ground truth as they are read: {', and '.join(signs)}.\n"
        f"In a sample they find {count(now['found'], 'box')} as given, and {found['found']:,} when read that way. "
        f"Pass {' '.join(flags)}, or correct the file."
    )


def check_scores(db: Database, data: Dataset, protocol: Protocol, scores: Scores) -> None:
    tallies, table, scoring = scores.tallies, data.detections, protocol.scoring
    written = tallies.get("written twins", 0)
    if written >= EVIDENCE and written * 4 >= tallies["copies"]:
        raise OidsqlError(
            f"The boxes are expanded already: {written:,} of them repeat another box under a "
            "parent class, and expanding "
            "again would count those twice.\nPass --expanded boxes."
        )
    if (
        table.rows < EVIDENCE
        or not table.box_format
        or not data.objects.box_format
        or not protocol.geometry.has_written_box
    ):
        return
    findings = table.findings
    inverted = findings.get("inverted", 0)
    quality: list[Any] = [row.get("ap50", row["ap"]) for row in scores.classes if row["boxes"]]
    is_poor = not quality or None in quality or sum(quality) < SUSPICIOUS * len(quality)
    if not scoring.has_class_figures:
        is_poor = (scores.summary[scoring.headline.name] or 0) < SUSPICIOUS / 2
    if (is_poor or inverted * 20 > table.rows) and (advice := _better_reading(db, data, protocol.geometry)):
        raise OidsqlError(advice)
    if inverted >= EVIDENCE and inverted * 5 > table.rows * 4:  # Random corners would be inverted three times in four.
        raise OidsqlError(
            f"{findings['first_inverted']}: the box is inverted, as are {inverted:,} of "
            f"{table.rows:,}, so columns must "
            "be swapped.\nSay what the four values are with --box-format, or which column is which with --columns."
        )
