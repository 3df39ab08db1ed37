"""Loads the predictions, keyed in the same scan that reads them, and completes the `input_*` tables."""

from __future__ import annotations

from oidsql import masks
from oidsql.database import Database
from oidsql.dataset import OPTIONAL_COLUMNS
from oidsql.errors import OidsqlError, some
from oidsql.inputs import Inputs
from oidsql.loading import class_maps
from oidsql.loading.row_checks import EVIDENCE
from oidsql.loading.staging import Part
from oidsql.loading.truth import Loaded
from oidsql.readers import formats, rows
from oidsql.readers.files import kind_of
from oidsql.readers.source import Reading, Source
from oidsql.templates import constant_rows

_FIXES = ("box_format", "units", "image_ids", "expand_predictions", "class_map")
_TWICE = "would make every detection a duplicate.\nName it once."


def _refuse_repeated_files(reading: Reading) -> None:
    seen: set[object] = set()
    for path in (path for item in reading.files.inputs if item.role == "predictions" for path in item.stamps):
        status = path.stat()
        # A text file's name is part of what it says, so two names for equal lines are no mistake.
        identity = status.st_dev, status.st_ino or path.resolve(), path.name if kind_of(path) == ".txt" else ""
        if identity in seen:
            raise OidsqlError(f"{path.name} is given twice, by its name or through a link, which {_TWICE}")
        seen.add(identity)


def _refuse_repeated_rows(db: Database, parts: list[Part]) -> None:
    seen: dict[object, Part] = {}
    for part in parts:
        if part.rows and sum(other.rows == part.rows for other in parts) > 1:
            first = seen.setdefault(db.execute(db.sql("check/rows_digest", part=part))[0], part)
            if first is not part:
                names = f"{part.source.origin.name} has the same rows as {first.source.origin.name}"
                raise OidsqlError(f"{names}. Given twice, they {_TWICE}")


def read_sources(reading: Reading, inputs: Inputs, loaded: Loaded, *, needs_geometry: bool) -> list[Source]:
    sources = [
        formats.read_predictions(
            reading, given, inputs.ground_truth, loaded.data.truth_format, needs_geometry=needs_geometry
        )
        for given in formats.split_predictions(inputs.predictions)
    ]
    for fix in ("box_format", "class_map", "expand_predictions"):
        if getattr(inputs, fix) and fix in loaded.data.fixes:
            raise OidsqlError(
                f"The stored predictions were read with --{fix.replace('_', '-')} already, and a second time would "
                "change them again.\nLeave it out, or name the predictions file too."
            )
    if not sources and inputs.hierarchy and "expand_predictions" in loaded.data.fixes:
        raise OidsqlError(
            "The stored predictions were expanded along the stored hierarchy, so they do not fit another.\n"
            "Name the predictions file too."
        )
    for fix in _FIXES if not sources and not loaded.predictions else ():
        if getattr(inputs, fix):
            raise OidsqlError(f"--{fix.replace('_', '-')} applies to predictions, and there are none. Leave it out.")
    _refuse_repeated_files(reading)
    if unused := reading.columns.keys() - reading.used_columns:
        raise OidsqlError(f"--columns names {reading.columns[min(unused)]!r}, but no input has such a column.")
    return [rows.with_box_format(source, inputs.box_format) for source in sources or loaded.predictions]


def _resolve_strays(reading: Reading, inputs: Inputs) -> None:
    """Key every id that the scan did not find: with a known key if only its spelling differs, else a new one."""
    db = reading.db
    db.store("image_aliases", db.sql("load/image_aliases", rule=inputs.image_ids))
    if inputs.image_ids and (
        clash := db.execute("select written from image_aliases where choices > 1 order by 1 limit 1")
    ):
        raise OidsqlError(
            f"With --image-ids {inputs.image_ids}, {clash[0][0]!r} fits several images. Use their exact ids."
        )
    mapping = {}
    if inputs.class_map is not None:
        written = [row["label"] for row in db.rows("load/written_labels")]
        classes = db.execute("select label, coalesce(name, label) from class_keys where is_listed order by class_key")
        mapping = class_maps.resolve(reading.files, inputs.class_map, written, classes)
        if inputs.class_map == "names":  # A stored run can later be evaluated on more of its classes.
            others = db.execute("select label, coalesce(name, label) from class_keys where not is_listed order by 1")
            mapping = class_maps.built_in("names", written, others) | mapping
        if written and not mapping.keys() & set(written):
            raise OidsqlError(
                f"--class-map applies to none of the predicted labels, such as {some(written)}.\n"
                "Give the predicted label first and the true one second, or leave the option out."
            )
    mapped = constant_rows({"old": "varchar", "new": "varchar"}, mapping.items())
    db.store("class_aliases", db.sql("load/class_aliases", mapped=mapped))


def _units(loaded: Loaded, inputs: Inputs, found: str | None) -> str:
    data = loaded.data
    if inputs.units or not found:
        return inputs.units or data.objects.units
    if data.findings["objects"].get("normalised") and not data.findings["detections"].get("large"):
        return "fractions"
    is_guess = all(part.source.units is None for part in loaded.staged["detections"].parts)
    if not data.objects.rows and data.truth_format == "table":
        data.objects.units = found
    has_sizes = inputs.images is not None or data.lists_images
    # Evidence is many rows, against a side with next to no coordinate that could be a pixel.
    in_fractions = "detections" if found == "fractions" else "objects"
    is_mixed = data.findings[in_fractions].get("large", 0) * 20 > data.table(in_fractions).rows
    if is_guess and found != data.objects.units and (is_mixed or (data.detections.rows < EVIDENCE and not has_sizes)):
        data.findings["detections"]["other_units"] = data.detections.rows
        return data.objects.units
    return found


def _replace(db: Database, template: str, rows_name: str, **context: object) -> str:
    name = template.partition("/")[2]
    db.store(name, db.sql(template, rows=rows_name, **context))
    return name


def load_predictions(reading: Reading, inputs: Inputs, loaded: Loaded, sources: list[Source]) -> None:
    db, data = reading.db, loaded.data
    data.has_predictions = bool(sources)
    is_rewritten = {"images": inputs.image_ids is not None, "classes": inputs.class_map is not None}
    data.detections.units = _units(loaded, inputs, loaded.add(db, "detections", sources, is_rewritten=is_rewritten))
    _refuse_repeated_rows(db, loaded.staged["detections"].parts)
    fixes = {name: getattr(inputs, name) for name in ("box_format", "units", "image_ids", "expand_predictions")}
    fixes["class_map"] = inputs.class_map and (
        inputs.class_map if inputs.class_map in [*class_maps.MEANINGS] else "given"
    )
    data.fixes |= {name: value for name, value in fixes.items() if value}

    has_strays = bool(data.findings["detections"].pop("stray", 0))
    current = "staged_detections"
    if has_strays:
        _resolve_strays(reading, inputs)
        current = _replace(db, "load/aliased_detections", current)
    db.view("all_image_keys", db.sql("load/all_keys", kind="image", has_strays=has_strays), shared=True)
    db.view("all_class_keys", db.sql("load/all_keys", kind="class", has_strays=has_strays), shared=True)

    shape = next((part.source.sized_by for part in loaded.staged["detections"].parts if part.rows), None)
    if shape:
        current = _measure(db, loaded, current, shape)
    if inputs.expand_predictions:
        if not data.has_hierarchy:
            raise OidsqlError("--expand-predictions needs --hierarchy.")
        current = _replace(db, "load/expanded_detections", current)
        data.detections.rows = db.execute(f"select count(*) from {current}")[0][0]
        _add_column(loaded, "prediction_id")
    db.view("input_detections", db.sql("load/filled", rows=current, kind="detections"), shared=True)
    reading.files.check_encodings_used()
    data.images.rows = db.store("input_images", db.sql("load/images"))
    data.classes.rows = db.store("input_classes", db.sql("load/classes"))


def _add_column(loaded: Loaded, name: str) -> None:
    table = loaded.data.detections
    table.columns = [column for column in OPTIONAL_COLUMNS["detections"] if column in (name, *table.columns)]


def _measure(db: Database, loaded: Loaded, current: str, shape: str) -> str:
    """Results without a box take their box and their size from their mask or their keypoints."""
    table = loaded.data.detections
    if shape == "segmentation":
        masks.register(db)
    filled = db.sql("load/filled", rows=current, kind="detections")
    _add_column(loaded, "area")
    box_format = "xyxy" if table.units == "fractions" else "xywh"
    current = _replace(db, "load/measured_detections", f"({filled})", shape=shape, box_format=box_format)
    table.box_format = box_format
    if faults := db.execute(f"select file_row, fault from {current} where fault is not null order by 1 limit 1"):
        where = loaded.locate("detections", faults[0][0])
        raise OidsqlError(f"{where}: its {shape} cannot be used: {faults[0][1]}.\nCorrect or remove the entry.")
    return current
