"""When next to nothing matches, tries the usual mistakes on a sample. A guess is never applied: it is named."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Self

from oidsql.engine.database import Database
from oidsql.engine.relations import constant_rows
from oidsql.engine.step import Chosen, Step
from oidsql.formats.reading.rows import BOX_FORMATS
from oidsql.loading import box_fit, class_maps
from oidsql.loading.box_fit import Form, as_given
from oidsql.model.dataset import Dataset, Placing
from oidsql.model.errors import OidsqlError, count
from oidsql.model.geometry import Geometry
from oidsql.model.results import Row
from oidsql.model.value import Value

SAMPLE_IMAGES = 120
# The usual sides of a network's input.
SIDES = (224, 256, 300, 320, 384, 416, 448, 512, 608, 640, 768, 800, 896, 960, 1024, 1280, 1536)
# A reading is plain if chance would find as many boxes less often than this. Some hundreds of readings are tried.
BY_CHANCE = 2e-5
# The right reading of a working detector has at least this median IoU. One that only offsets another fault has less.
TIGHT = 0.66
RENUMBER = "Number the images as the ground truth does."
LETTERS = {
    "xyxy": "left, top, right, bottom",
    "xywh": "left, top, width, height",
    "cxcywh": "centre x, centre y, width, height",
    "yxyx": "top, left, bottom, right (the axes are swapped)",
    "yxhw": "top, left, height, width (the axes are swapped)",
    "xxyy": "left, right, top, bottom (the middle two are swapped)",
    "xwyh": "left, width, top, height",
    "cxwcyh": "centre x, width, centre y, height",
}


class Sample(Value, frozen=True):
    """How the two sides were read. `values` are a table's four box columns, in the order in which they were given."""

    box_format: str
    units: str
    values: list[str]
    truth_box_format: str
    truth_units: str
    truth_values: list[str]
    placing: Placing
    image_rules: tuple[str, ...] = ()
    most_images: int = SAMPLE_IMAGES


class Fits(Step, frozen=True):
    template = "check/readings"
    sample: Sample
    formats: Mapping[str, Form]
    truth_formats: Mapping[str, Form]
    tried_units: tuple[str, ...]
    sides: tuple[int, ...]
    maps: Step


class AsRead(Step, frozen=True):
    sample: Sample
    form: Form
    truth_form: Form

    @classmethod
    def of(cls, sample: Sample) -> Self:
        return cls(sample, BOX_FORMATS[sample.box_format], BOX_FORMATS[sample.truth_box_format])


class CrossedClasses(AsRead, frozen=True):
    template = "check/crossed_classes"


class ShiftedFrames(AsRead, frozen=True):
    template = "check/shifted_frames"


class Interpretation(Value, frozen=True):
    """One way to read the inputs. The formats are keys of BOX_FORMATS, and '' is no change."""

    box_format: str
    units: str
    truth_box_format: str
    class_map: str = ""
    frame: str = ""
    image_rule: str = ""


def _sample(data: Dataset, geometry: Geometry) -> Sample:
    name, values = as_given(data.detections, data.fixes.get("box_format"))
    truth_name, truth_values = as_given(data.objects, data.fixes.get("truth_box_format"))
    placing = Placing(data.objects.box_format, False, geometry.edge)
    return Sample(name, data.detections.units, values, truth_name, data.objects.units, truth_values, placing)


def is_beyond_chance(found: int, expected: float) -> bool:
    """By the Poisson probability of that many, of which the rest of the tail is a small multiple."""
    expected = max(expected, 0.3)
    return found > 2 * expected and found * math.log(expected) - expected - math.lgamma(found + 1) < math.log(BY_CHANCE)


def _fits(db: Database, data: Dataset, sample: Sample, *, has_written_box: bool) -> dict[Interpretation, Row]:
    """What the user has said is not tried in any other way."""
    said = data.fixes
    predicted = [label for (label,) in db.values(Chosen("check/predicted_labels"))]
    classes, rules = class_maps.named(db, "input_classes"), [] if "class_map" in said else class_maps.MEANINGS
    maps: dict[str, dict[str, str]] = {"": {}}
    maps |= {rule: found for rule in rules if (found := class_maps.built_in(rule, predicted, classes))}
    mapped = [(rule, label, mapping.get(label, label)) for rule, mapping in maps.items() for label in predicted]

    def formats(option: str, given: str) -> dict[str, Form]:
        return {given: BOX_FORMATS[given]} if option in said or not has_written_box else dict(BOX_FORMATS)

    step = Fits(
        sample.replace(image_rules=() if "image_ids" in said else ("+1", "-1", "file")),
        formats("box_format", sample.box_format),
        formats("truth_box_format", sample.truth_box_format),
        (sample.units,) if "units" in said else ("pixels", "fractions"),
        SIDES if sample.units == "pixels" else (),
        constant_rows({"class_map": "varchar", "old": "varchar", "new": "varchar"}, mapped),
    )
    return {Interpretation(*(row[name] for name in Interpretation.__struct_fields__)): row for row in db.rows(step)}


def _in_words(best: Interpretation, given: Interpretation, verb: str = "Pass") -> tuple[list[str], str]:
    """What seems to be so, and what to do."""
    signs, flags, edits = [], [], []
    if best.truth_box_format != given.truth_box_format:
        signs.append(f"the ground truth's four box values seem to hold {LETTERS[best.truth_box_format]}")
        flags.append(f"--truth-box-format {best.truth_box_format}")
    if best.box_format != given.box_format:
        slots = "XMin, YMin, XMax, YMax" if given.box_format == "xyxy" else "the four box values"
        signs.append(f"{slots} seem to hold {LETTERS[best.box_format]}")
        flags.append(f"--box-format {best.box_format}")
    if best.units != given.units:
        signs.append(f"the boxes seem to be in {best.units}")
        flags.append(f"--units {best.units}")
    if best.class_map:
        signs.append(f"the labels seem to be {class_maps.MEANINGS[best.class_map]}")
        flags.append(f"--class-map {best.class_map}")
    if best.frame:
        fitting, side = best.frame.split()
        signs.append(f"the boxes seem to be in the network's frame, the image {fitting} to about {side} x {side}")
        edits.append("Scale them back to the original images.")
    if best.image_rule == "file":
        signs.append("the image ids seem to be the numbers in the file names")
        flags.append("--image-ids file")
    elif best.image_rule:
        signs.append(f"the image ids seem to be one too {'low' if best.image_rule == '+1' else 'high'}")
        edits.append(RENUMBER)
    return signs, " ".join([*edits, *[f"{verb} {' '.join(flags)}, or correct the file."] * bool(flags)])


def _blames_other_side(one: Interpretation, other: Interpretation, given: Interpretation) -> bool:
    """Whether one changes the ground truth's box format, the other the predictions', and nothing else differs."""
    changes = {
        (side.box_format != given.box_format, side.truth_box_format != given.truth_box_format) for side in (one, other)
    }
    is_alike = one.replace(box_format=other.box_format, truth_box_format=other.truth_box_format) == other
    return is_alike and changes == {(True, False), (False, True)}


def check_readings(db: Database, data: Dataset, geometry: Geometry) -> list[str]:
    """Refuse if another reading gives a plainly working detector; warn if the rows are too few to be sure of it."""
    sample = _sample(data, geometry)
    given = Interpretation(sample.box_format, sample.units, sample.truth_box_format)
    fits = _fits(db, data, sample, has_written_box=geometry.has_written_box)

    def merit(reading: Interpretation) -> tuple[float, bool, str]:
        """Fewer changes are likelier, and so are mistakes in the predictions, and plain shifts of the class ids."""
        changes = sum(value != given.fields()[name] for name, value in reading.fields().items())
        changes += (reading.truth_box_format != given.truth_box_format) + bool(reading.frame)
        fit = fits[reading]["share"] * (fits[reading]["overlap"] or 0)
        return fit * 0.9**changes, reading.class_map in ("+1", "-1"), repr(reading)

    def works(reading: Interpretation) -> bool:
        fit = fits[reading]
        finds_more = fit["found"] >= max(2, now["found"] * 1.2) and fit["share"] >= max(0.2, 2.5 * now["share"])
        return bool(finds_more and fit["overlap"] >= TIGHT)

    def oddities(reading: Interpretation) -> int:
        formats = {"objects": reading.truth_box_format, "detections": reading.box_format}
        return sum(box_fit.oddities(db, data, kind, name) for kind, name in formats.items())

    best, now = max(fits, key=merit, default=given), fits.get(given, {"share": 0.0, "found": 0})
    if best == given or not works(best):
        return []
    # Misreading the right side as the wrong one is misread makes them agree too, and can even find more.
    rivals = [reading for reading in fits if _blames_other_side(reading, best, given) and works(reading)]
    if rival := max(rivals, key=merit, default=None):
        best, rival = sorted((best, rival), key=oddities)
    found, (signs, remedy) = fits[best], _in_words(best, given)
    if rival:
        other_signs, other_remedy = _in_words(rival, given, "For that, use")
        remedy += (
            f"\nThey also find {fits[rival]['found']:,} if instead {', and '.join(other_signs)}. "
            f"That is no likelier, and can give another figure. {other_remedy}"
        )
    evidence = (
        f"In a sample they find {count(now['found'], 'box')} as given, and {found['found']:,} when read that way."
    )
    # With one image there is no other to measure chance by.
    chance = max(found["by_chance"], now["found"] / 3, found["boxes"] * (0.1 if found["images"] == 1 else 0.02))
    if is_beyond_chance(found["found"], chance):
        raise OidsqlError(
            f"The predictions do not fit the ground truth as they are read: {', and '.join(signs)}.\n"
            f"{evidence} {remedy}"
        )
    is_hint = found["found"] > 2 * found["by_chance"] and found["share"] >= 0.4
    return [f"The rows are too few to be sure, but {', and '.join(signs)}. {evidence} {remedy}"] * is_hint


def check_crossed_classes(db: Database, data: Dataset, geometry: Geometry) -> list[str]:
    """Refuse classes that are in another order; warn of any that seem to go by another name."""
    rows = db.rows(CrossedClasses.of(_sample(data, geometry)))
    found, by_chance, boxes = (sum(row[name] for row in rows) for name in ("found", "by_chance", "boxes"))
    pairs = ", ".join(f"{row['predicted']!r} on {row['label']!r}" for row in rows[:5]) + ", ..." * (len(rows) > 5)
    fault = f"Detections lie on the boxes of another class, and next to never on their own: {pairs}."
    remedy = f"If the model names or numbers its classes otherwise, give --class-map {class_maps.FILES}."
    # A classifier that guesses between two classes crosses this many once in a thousand times; between more, fewer.
    is_plain = is_beyond_chance(found, max(by_chance, 0.02 * boxes)) and found >= (10 if data.classes.rows == 2 else 7)
    if is_plain and len({row["predicted"] for row in rows} & {row["label"] for row in rows}) >= 2:
        raise OidsqlError(f"{fault}\n{remedy}")
    return [f"{fault} {remedy}"] * (found >= 3 and found > 2 * by_chance)


def check_frames(db: Database, data: Dataset, geometry: Geometry) -> list[str]:
    """On video the next frame's boxes match too, only less well. So a frame past one end has the overlaps compared."""
    ends = db.row(Chosen("check/stray_frames"))
    if ends["early"] == ends["late"]:
        return []
    rule, way, end = (
        ("+1", "low", "before the first") if ends["early"] > ends["late"] else ("-1", "high", "after the last")
    )
    found = db.row(ShiftedFrames.of(_sample(data, geometry).replace(image_rules=(rule,))))
    better, worse = found["better"], found["worse"]
    # In standard deviations of a count of heads and tails.
    lead = (better - worse) / math.sqrt(better + worse or 1)
    if lead < 2.5 or better < max(1.5 * worse, 0.1 * found["boxes"]) or found["overlap"] < TIGHT:
        return []
    fault = (
        f"The predictions' image ids seem to be one too {way}: they name the image {end} of the ground truth's, and in "
        f"a sample {count(better, 'box')} fit better when they are moved by one, and {worse:,} worse."
    )
    if lead < 4.5 or data.has_image_list or "image_ids" in data.fixes:
        return [f"{fault} {RENUMBER}"]
    raise OidsqlError(f"{fault}\n{RENUMBER} If they are right, remove the detections of images that it lacks.")
