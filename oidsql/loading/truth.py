"""Loads the ground truth and its side files, and gives every image and class an integer key."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from oidsql.engine.database import Database
from oidsql.engine.relations import constant_rows
from oidsql.engine.step import Chosen, Step
from oidsql.formats.format import PARQUET, Given, GivenTruth, is_path
from oidsql.formats.reading import rows
from oidsql.formats.reading.files import Files
from oidsql.formats.reading.parsed import parsed_source
from oidsql.formats.reading.quadrilaterals import check_angles_used
from oidsql.formats.reading.source import Origin, Reading, Source, Truth
from oidsql.formats.sides.class_list import ClassList, class_list_of
from oidsql.formats.sides.hierarchy import read_hierarchy
from oidsql.formats.sides.mask_files import read_masks
from oidsql.formats.sides.pictures import read_sizes
from oidsql.loading import class_lists, recognition, stored
from oidsql.loading.loaded import Filled, Loaded, load_side, load_table
from oidsql.loading.row_checks import EVIDENCE
from oidsql.model.dataset import Dataset, TableFacts
from oidsql.model.errors import OidsqlError, some
from oidsql.model.options import Inputs, several
from oidsql.store.folder import Folder

_FIXES = ("truth_box_format", "truth_angles")


class WithSides(Step, frozen=True):
    """`sides` are those given of: listed_images, image_table, image_list, listed_classes, class_list, hierarchy."""

    data: Dataset
    sides: set[str]


class ImageKeys(WithSides, frozen=True):
    template = "load/image_keys"


class ClassKeys(WithSides, frozen=True):
    template = "load/class_keys"
    has_new_list: bool
    is_stored: bool


class SideIds(WithSides, frozen=True):
    template = "check/side_ids"


class Ancestors(Step, frozen=True):
    template = "load/ancestors"
    has_hierarchy: bool
    # The tables of a folder whose hierarchy is kept.
    stored: Mapping[str, str] | None = None


class Keyed(Step, frozen=True):
    template = "load/keyed"
    kind: str


def _image_list(reading: Reading, given: object) -> Source | None:
    if given is None:
        return None
    if isinstance(given, str | Path):
        lines = reading.files.text(reading.files.find("image list", given)).splitlines()
        # VOC's per-class lists put 1, 0 or -1 after each id.
        ids = [re.sub(r"\s+(-1|0|1)$", "", line.strip()) for line in lines if line.strip()]
        ids = ids[1:] if ids[:1] in (["ImageID"], ["image_id"]) else ids
    else:
        ids = [str(image_id) for image_id in given]  # type: ignore[attr-defined]
    if not ids:
        raise OidsqlError("The image list is empty. Give one image id a line.")
    return parsed_source(Origin("the image list"), {"image_id": "varchar"}, [(image_id,) for image_id in ids])


def _image_table(reading: Reading, value: object) -> Source:
    given = Given(reading, "image table", value)
    if given.folder and not given.files(*PARQUET):
        reading.files.note(given.role, given.folder.absolute().name)
        return read_sizes(given.folder)
    return rows.read_images(reading, given.table("images"))


def _read(reading: Reading, inputs: Inputs, folder: Folder | None, classes: ClassList | None) -> Truth:
    if folder:
        truth = stored.as_truth(reading.db, folder)
    else:
        truth = recognition.read_truth(GivenTruth(reading, inputs.ground_truth, classes), inputs.truth_format)
    if folder and inputs.truth_format:
        raise OidsqlError(f"{folder.path} is a run or dataset folder, so --truth-format does not apply. Leave it out.")
    if inputs.mask_folder is not None and inputs.masks is None:
        raise OidsqlError("--mask-folder applies only to the PNG files that --masks lists. Leave it out.")
    if folder and rows.BOX_FORMATS.get(inputs.truth_box_format or "", ("", (0, 1, 2, 3)))[1] != (0, 1, 2, 3):
        raise OidsqlError(
            f"The boxes of {folder.path} may have been read with this --truth-box-format already, and a second time "
            "would swap them back.\nLeave it out, or evaluate from the annotations file."
        )
    if inputs.truth_box_format and not truth.objects:
        raise OidsqlError("The ground truth has no boxes, so --truth-box-format does not apply. Leave it out.")
    check_angles_used("--truth-angles", inputs.truth_angles, [] if folder else truth.objects)
    truth.objects = [rows.with_box_format(source, inputs.truth_box_format) for source in truth.objects]
    if inputs.labels is not None:
        if truth.format == "labels":
            raise OidsqlError("The ground truth is a table of image labels already. Leave --labels out.")
        truth.labels = [rows.read_labels(reading, Given(reading, "labels", inputs.labels).table())]
    if inputs.masks is not None:
        if folder and folder.dataset.has_mask_rows:
            raise OidsqlError(f"{folder.path} holds masks already. To use others, start from the boxes file.")
        beside = Path(inputs.masks).parent if is_path(inputs.masks) else None
        table = Given(reading, "masks", inputs.masks).table()
        truth.objects.append(read_masks(reading, table, inputs.mask_folder, beside))
        truth.default_protocol = "oid-seg"
    return truth


def _facts(truth: Truth, inputs: Inputs, folder: Folder | None) -> Dataset:
    """What is known before a row is read. A folder's own side files apply unless others are given."""
    if "labels" in several(inputs.expanded) and not truth.labels:
        raise OidsqlError("--expanded labels applies to image labels, and there are none. Pass --labels.")
    before = folder.dataset if folder else Dataset("", "", has_hierarchy=truth.has_hierarchy)
    still_expanded = [kind for kind in before.expanded if kind == "boxes" or inputs.labels is None]
    # New predictions replace the stored ones, and how those were read.
    fixes = {name: value for name, value in before.fixes.items() if inputs.predictions is None or name in _FIXES}
    fixes |= {name: getattr(inputs, name) for name in _FIXES if getattr(inputs, name)}
    return Dataset(
        truth.format,
        truth.default_protocol,
        lists_images=truth.lists_images,
        lists_classes=before.lists_classes if folder else truth.classes is not None,
        numeric_image_ids=truth.numeric_image_ids,
        has_labels=bool(truth.labels),
        has_image_list=before.has_image_list or inputs.image_list is not None,
        has_hierarchy=True if inputs.hierarchy else False if inputs.no_hierarchy else before.has_hierarchy,
        expanded=tuple(sorted({*several(inputs.expanded), *still_expanded})),
        notes=(*before.notes, *truth.notes),
        fixes=fixes,
    )


def _with_units(objects: TableFacts, seen: str | None, truth: Truth) -> TableFacts:
    if not objects.rows:
        return objects.replace(units=next((source.units for source in truth.objects if source.units), "fractions"))
    if (
        seen == "pixels"
        and not truth.has_settled_units
        and objects.rows >= EVIDENCE
        and not objects.findings.get("large")
    ):
        return objects.replace(units="fractions", findings={**objects.findings, "normalised": objects.rows})
    return objects.replace(units=seen)


def store_hierarchy(db: Database, files: Files, given: str | Path) -> None:
    places = read_hierarchy(files, files.find("hierarchy", given))
    db.store("hierarchy", constant_rows({"label": "varchar", "ancestors": "varchar[]"}, places))


def load_truth(reading: Reading, inputs: Inputs, folder: Folder | None) -> Loaded:
    db, files = reading.db, reading.files
    classes = class_list_of(files, "class list", inputs.classes)
    relationships = class_list_of(files, "relationship list", inputs.relationships)
    reading.class_names.extend(name for name in (classes.names if classes else ()) if name)
    truth = _read(reading, inputs, folder, classes)
    data = _facts(truth, inputs, folder)
    object_parts, objects, units = load_table(db, "objects", truth.objects)
    label_parts, labels, _ = load_table(db, "labels", truth.labels)
    data = data.replace(objects=_with_units(objects, units, truth), labels=labels)

    background = (source.background_images for source in truth.objects if isinstance(source, rows.TableSource))
    of_images = load_side(db, "listed_images", "image_id", truth.images or next(background, None))
    if inputs.images is not None:
        of_images += load_side(db, "image_table", "image_id", _image_table(reading, inputs.images))
    of_images += load_side(db, "image_list", "image_id", _image_list(reading, inputs.image_list))

    if relationships and not data.has_relationships:
        raise OidsqlError("--relationships applies only to ground truth with a RelationshipLabel column.")
    listed, named = (relationships, classes) if data.has_relationships else (classes, None)
    of_classes = load_side(db, "listed_classes", "label", truth.classes)
    numbering = class_lists.Numbering()
    if listed:
        own = {side.rows for side in of_classes}
        numbering = class_lists.settle(db, data, own, listed, has_class_map=inputs.class_map is not None)
    of_classes += load_side(db, "class_list", "label", class_lists.as_source(listed, named))
    data = data.replace(lists_classes=data.lists_classes or listed is not None)
    sides = {side.rows for side in (*of_images, *of_classes)}
    if inputs.hierarchy:
        store_hierarchy(db, files, inputs.hierarchy)
        sides.add("hierarchy")

    _give_keys(db, data, sides, folder, has_new_list=listed is not None)
    _check_sides(db, data, sides)
    staged = {"objects": object_parts, "labels": label_parts}
    return Loaded(
        data, folder, staged, {"images": of_images, "classes": of_classes}, truth.predictions, numbering=numbering
    )


def _give_keys(db: Database, data: Dataset, sides: set[str], folder: Folder | None, *, has_new_list: bool) -> None:
    db.store("image_keys", ImageKeys(data, sides))
    db.store("class_keys", ClassKeys(data, sides, has_new_list, folder is not None))
    if folder and has_new_list and data.has_categories and (unclear := db.values(Chosen("check/unnamed_classes"))):
        raise OidsqlError(
            f"{folder.path} left out the class {unclear[0][0]!r}, and does not say whether its ground truth lists it.\n"
            "Evaluate from the annotations file."
        )
    db.values(Chosen("load/key_types"))
    db.store(
        "input_ancestors", Ancestors("hierarchy" in sides, folder.relations if folder and data.has_hierarchy else None)
    )
    for kind in ("objects", "labels"):
        db.store(f"keyed_{kind}", Keyed(kind))
        db.view(f"input_{kind}", Filled(f"keyed_{kind}", kind, data), shared=True)


def _check_sides(db: Database, data: Dataset, sides: set[str]) -> None:
    """A side file whose ids match nothing would change the result without a sign."""
    if not sides & {"image_table", "image_list", "class_list"} and not data.labels.rows:
        return
    for row in db.rows(SideIds(data, sides)):
        name, is_fatal = row["side"], row["shared"] == 0
        if name == "image list":
            is_fatal |= data.lists_images and row["shared"] < row["ids"]
        elif name == "labels":
            is_fatal &= row["ids"] >= EVIDENCE
        if not row["ids"]:
            raise OidsqlError(f"The {name} has no rows. Check the file, or leave it out.")
        if is_fatal and row["truth_ids"]:
            raise OidsqlError(
                f"{row['ids'] - row['shared']:,} of the {row['ids']:,} ids in the {name} are not in the ground truth, "
                f"such as {some(row['strays'] or [])}.\n"
                f"The ground truth has {some(row['truth_ids'])}. Check that the two "
                "files belong together and spell their ids alike."
            )
