"""Loads the ground truth and its side files, and gives every image and class an integer key."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

from oidsql.database import Database
from oidsql.dataset import SHAPE_COLUMNS, Dataset
from oidsql.errors import OidsqlError, some
from oidsql.folder.manifest import Folder
from oidsql.inputs import Inputs, several
from oidsql.loading import stored
from oidsql.loading.attributes import Pending
from oidsql.loading.row_checks import EVIDENCE, check_rows
from oidsql.loading.staging import Staged, keep, stage
from oidsql.readers import formats, rows
from oidsql.readers.class_list import ClassList, class_list_of
from oidsql.readers.hierarchy import read_hierarchy
from oidsql.readers.mask_files import read_masks
from oidsql.readers.parsed import parsed_source
from oidsql.readers.source import Origin, Reading, Source, Truth
from oidsql.templates import constant_rows

# The formats whose files list their classes.
OWN_LISTS = ("coco", "lvis", "omnilabel")
_IMAGE_COLUMNS = {
    "width": "double",
    "height": "double",
    "file_name": "varchar",
    "in_truth": "boolean",
    "is_selected": "boolean",
}
_CLASS_COLUMNS = {
    **dict.fromkeys(("name", "frequency", "description_type"), "varchar"),
    **dict.fromkeys(("is_listed", "in_hierarchy"), "boolean"),
}


@dataclass
class Loaded:
    """A dataset in the database, with what is needed to store it and to point at its rows."""

    data: Dataset
    staged: dict[str, Staged] = field(default_factory=dict)
    attributes: dict[str, list[Pending]] = field(default_factory=dict)
    # The small tables that were given, of: listed_images, image_table, image_list, listed_classes, class_list,
    # hierarchy.
    sides: set[str] = field(default_factory=set)
    # Predictions that came with the ground truth.
    predictions: list[Source] = field(default_factory=list)

    def locate(self, kind: str, file_row: int) -> str:
        return self.staged[kind].locate(file_row) if kind in self.staged else f"the stored {kind}, row {file_row:,}"

    def add(self, db: Database, kind: str, sources: list[Source], **context: object) -> str | None:
        """Stage and check one input table, and return the units of its boxes."""
        staged = self.staged[kind] = stage(db, kind, sources, **context)
        setattr(self.data, kind, staged.describe())
        units, self.data.findings[kind] = check_rows(db, staged)
        table = self.data.table(kind)
        empty = [name for name in SHAPE_COLUMNS if not self.data.findings[kind].pop(f"with_{name}", 0)]
        if table.rows and "mask_width" not in table.columns:
            table.columns = [name for name in table.columns if name not in empty]
        self.attributes[kind] = [
            Pending(
                part.source, part.name, part.file_row, f"{part.file_row} - {part.file_rows_before}", part.has_repeats
            )
            for part in staged.parts
        ]
        return units

    def add_side(self, db: Database, name: str, table: str, source: Source | None) -> None:
        if source is None:
            return
        key, columns = ("image_id", _IMAGE_COLUMNS) if table == "images" else ("label", _CLASS_COLUMNS)
        keep(db, name, source, db.sql("load/side_table", source=source, key=key, columns=columns), "side_row")
        fault = db.row("check/side_table", name=name, key=key, columns=[*columns, *source.attributes])
        if fault["no_id"]:
            raise OidsqlError(
                f"{source.origin.locate(fault['no_id'])}: the id is missing. Correct or remove the entry."
            )
        if fault["conflict"] and name != "class_list":
            raise OidsqlError(
                f"{source.origin.locate(fault['conflict'])}: the id {fault['repeated_id']!r} was given before, with "
                "other values. Keep one entry for each id."
            )
        self.sides.add(name)
        self.attributes.setdefault(table, []).append(Pending(source, name, key, "side_row", has_repeats=True))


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


def _class_list(db: Database, loaded: Loaded, listed: ClassList | None, named: ClassList | None) -> Source | None:
    """`listed` chooses the classes of the metric; `named` only gives names."""
    if listed and listed.is_names_only:
        known = db.row("load/label_kinds", sides=loaded.sides, names=listed.labels)
        # Without a list in the ground truth, stored names came from an earlier list, and a longer one replaces them.
        is_longer = (
            loaded.data.truth_format not in OWN_LISTS and known["are_numbers"] and None in (known["by_name"] or ())
        )
        if "listed_classes" in loaded.sides and known["by_name"] and not is_longer:
            listed.labels = [label or name for label, name in zip(known["by_name"], listed.labels, strict=True)]
        elif known["are_numbers"] and not all(name.isdigit() for name in listed.labels):
            listed.labels = [str(index) for index in range(len(listed.labels))]
    entries = [
        (label, name, given is listed)
        for given in (listed, named)
        if given
        for label, name in zip(given.labels, given.names, strict=True)
    ]
    attributes = listed.attributes if listed and not named else None
    columns = {"label": "varchar", "name": "varchar", "is_listed": "boolean"}
    return parsed_source(Origin("the class list"), columns, entries, attributes) if entries else None


def _read(reading: Reading, inputs: Inputs, folder: Folder | None, classes: ClassList | None) -> Truth:
    truth = stored.as_truth(reading.db, folder) if folder else formats.read_truth(reading, inputs.ground_truth, classes)
    if inputs.mask_folder is not None and inputs.masks is None:
        raise OidsqlError("--mask-folder applies only to the PNG files that --masks lists. Leave it out.")
    if folder and rows.BOX_FORMATS.get(inputs.truth_box_format or "", ("", (0, 1, 2, 3)))[1] != (0, 1, 2, 3):
        raise OidsqlError(
            f"The boxes of {folder.path} may have been read with this --truth-box-format already, and a second time "
            "would swap them back.\nLeave it out, or evaluate from the annotations file."
        )
    if inputs.truth_box_format and not truth.objects:
        raise OidsqlError("The ground truth has no boxes, so --truth-box-format does not apply. Leave it out.")
    truth.objects = [rows.with_box_format(source, inputs.truth_box_format) for source in truth.objects]
    if inputs.labels is not None:
        if truth.format == "labels":
            raise OidsqlError("The ground truth is a table of image labels already. Leave --labels out.")
        truth.labels = [rows.read_labels(reading, formats.open_table(reading, "labels", inputs.labels))]
    if inputs.masks is not None:
        if folder and "is_mask_row" in folder.dataset.objects.columns:
            raise OidsqlError(f"{folder.path} holds masks already. To use others, start from the boxes file.")
        beside = Path(inputs.masks).parent if formats.is_path(inputs.masks) else None
        table = formats.open_table(reading, "masks", inputs.masks)
        truth.objects.append(read_masks(reading, table, inputs.mask_folder, beside))
        truth.default_protocol = "oid-seg"
    return truth


def load_truth(reading: Reading, inputs: Inputs, folder: Folder | None) -> Loaded:
    db, files = reading.db, reading.files
    classes = class_list_of(files, "class list", inputs.classes)
    relationships = class_list_of(files, "relationship list", inputs.relationships)
    truth = _read(reading, inputs, folder, classes)
    before = folder.dataset if folder else Dataset("", "", has_hierarchy=False if truth.format == "tfrecord" else None)
    data = Dataset(
        truth.format,
        truth.default_protocol,
        lists_images=truth.lists_images,
        numeric_image_ids=truth.numeric_image_ids,
        has_labels=bool(truth.labels),
        has_image_list=before.has_image_list or inputs.image_list is not None,
        has_hierarchy=True if inputs.hierarchy else False if inputs.no_hierarchy else before.has_hierarchy,
        expanded=sorted(
            {*several(inputs.expanded), *(kind for kind in before.expanded if kind == "boxes" or inputs.labels is None)}
        ),
        notes=[*before.notes, *truth.notes],
        fixes={} if inputs.predictions is not None else dict(before.fixes),
    )
    if "labels" in several(inputs.expanded) and not truth.labels:
        raise OidsqlError("--expanded labels applies to image labels, and there are none. Pass --labels.")
    loaded = Loaded(data, predictions=truth.predictions)
    db.context["data"] = data

    units = loaded.add(db, "objects", truth.objects) or "fractions"
    if units == "pixels" and data.objects.rows >= EVIDENCE and not data.findings["objects"].get("large"):
        units, data.findings["objects"]["normalised"] = "fractions", data.objects.rows
    data.objects.units = (
        units if data.objects.rows else next((source.units for source in truth.objects if source.units), units)
    )
    loaded.add(db, "labels", truth.labels)

    loaded.add_side(db, "listed_images", "images", truth.images)
    if inputs.images is not None:
        table = formats.open_table(reading, "image table", inputs.images, "images")
        loaded.add_side(db, "image_table", "images", rows.read_images(reading, table))
    loaded.add_side(db, "image_list", "images", _image_list(reading, inputs.image_list))

    if relationships and truth.format != "relationships":
        raise OidsqlError("--relationships applies only to ground truth with a RelationshipLabel column.")
    listed, named = (relationships, classes) if truth.format == "relationships" else (classes, None)
    loaded.add_side(db, "listed_classes", "classes", truth.classes)
    loaded.add_side(db, "class_list", "classes", _class_list(db, loaded, listed, named))
    has_own_list = before.lists_classes if folder else truth.classes is not None
    data.lists_classes = has_own_list or listed is not None
    if inputs.hierarchy:
        places = read_hierarchy(files, files.find("hierarchy", inputs.hierarchy))
        db.store("hierarchy", constant_rows({"label": "varchar", "ancestors": "varchar[]"}, places))
        loaded.sides.add("hierarchy")

    choices = {
        "has_new_list": listed is not None,
        "narrows": has_own_list and truth.format in OWN_LISTS,
        "is_stored": folder is not None,
    }
    db.store("image_keys", db.sql("load/image_keys", sides=loaded.sides))
    db.store("class_keys", db.sql("load/class_keys", sides=loaded.sides, **choices))
    if folder and listed and choices["narrows"] and (unclear := db.execute(db.sql("check/unnamed_classes"))):
        raise OidsqlError(
            f"{folder.path} left out the class {unclear[0][0]!r}, and does not say whether its ground truth lists it.\n"
            "Evaluate from the annotations file."
        )
    db.execute(db.sql("load/key_types"))
    old = folder.scan("ancestors") if folder and data.has_hierarchy and not inputs.hierarchy else None
    db.store("input_ancestors", db.sql("load/ancestors", sides=loaded.sides, old=old, folder=folder))
    for kind in ("objects", "labels"):
        db.store(f"keyed_{kind}", db.sql("load/keyed", kind=kind))
        db.view(f"input_{kind}", db.sql("load/filled", rows=f"keyed_{kind}", kind=kind), shared=True)
    _check_sides(db, loaded)
    return loaded


def _check_sides(db: Database, loaded: Loaded) -> None:
    """A side file whose ids match nothing would change the result without a sign."""
    if not loaded.sides & {"image_table", "image_list", "class_list"} and not loaded.data.labels.rows:
        return
    for row in db.rows("check/side_ids", sides=loaded.sides):
        name, is_fatal = row["side"], row["shared"] == 0
        if name == "image list":
            is_fatal |= loaded.data.lists_images and row["shared"] < row["ids"]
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
