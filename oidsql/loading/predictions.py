"""Loads the predictions, keyed in the same scan that reads them, and completes the `input_*` tables."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from oidsql.engine.database import Database
from oidsql.engine.relations import old_and_new
from oidsql.engine.step import Chosen, Step
from oidsql.formats.format import GivenPredictions
from oidsql.formats.reading import rows
from oidsql.formats.reading.files import kind_of
from oidsql.formats.reading.quadrilaterals import check_angles_used
from oidsql.formats.reading.source import Reading, Source
from oidsql.geometry import GEOMETRIES
from oidsql.loading import claims, class_maps, ensembles, own_ids, recognition
from oidsql.loading.class_lists import Numbering
from oidsql.loading.lineage import Lineage
from oidsql.loading.loaded import Filled, Loaded, load_table
from oidsql.loading.row_checks import EVIDENCE
from oidsql.loading.staging import StagedSource
from oidsql.model.dataset import Dataset
from oidsql.model.errors import OidsqlError, some
from oidsql.model.geometry import Geometry
from oidsql.model.options import Inputs

_FIXES = ("box_format", "angles", "units", "image_ids", "expand_predictions", "class_map", "ensemble")
# The default protocols of one family, by what the results hold.
_BY_SHAPE: tuple[dict[str | None, str], ...] = (
    {None: "coco-bbox", "segmentation": "coco-segm", "keypoints": "coco-keypoints"},
    {None: "lvis-bbox", "segmentation": "lvis-segm"},
)
_TWICE = "would make every detection a duplicate.\nName it once."


class RowsDigest(Step, frozen=True):
    template = "check/rows_digest"
    part: StagedSource


class ImageAliases(Step, frozen=True):
    template = "load/image_aliases"
    rule: str | None


class ClassAliases(Step, frozen=True):
    template = "load/class_aliases"
    mapped: Step


class Aliased(Step, frozen=True):
    template = "load/aliased_detections"
    rows: str


class AllKeys(Step, frozen=True):
    template = "load/all_keys"
    kind: str
    has_strays: bool
    data: Dataset


class Bounds(Step, frozen=True):
    geometry: Geometry
    rows: Step

    @property
    def path(self) -> str:
        return self.geometry.template("bounds")


class Measured(Step, frozen=True):
    template = "load/measured_detections"
    bounds: Bounds
    box_format: str
    data: Dataset


class Expanded(Step, frozen=True):
    template = "load/expanded_detections"
    rows: str
    lineage: Lineage
    data: Dataset


class Images(Step, frozen=True):
    template = "load/images"
    data: Dataset


def _refuse_repeated_files(reading: Reading) -> None:
    seen: set[object] = set()
    for path in (path for item in reading.files.inputs if item.role == "predictions" for path in item.stamps):
        status = path.stat()
        # A text file's name is part of what it says, so two names for equal lines are no mistake.
        identity = status.st_dev, status.st_ino or path.resolve(), path.name if kind_of(path) == ".txt" else ""
        if identity in seen:
            raise OidsqlError(f"{path.name} is given twice, by its name or through a link, which {_TWICE}")
        seen.add(identity)


def _refuse_repeated_rows(db: Database, parts: list[StagedSource]) -> None:
    seen: dict[object, StagedSource] = {}
    for part in parts:
        if part.rows and sum(other.rows == part.rows for other in parts) > 1:
            first = seen.setdefault(db.values(RowsDigest(part))[0], part)
            if first is not part:
                names = f"{part.source.origin.name} has the same rows as {first.source.origin.name}"
                raise OidsqlError(f"{names}. Given twice, they {_TWICE}")


def _read(reading: Reading, inputs: Inputs, loaded: Loaded, *, needs_place: bool) -> list[Source]:
    sources = [
        recognition.read_predictions(
            GivenPredictions(reading, value, inputs.ground_truth, loaded.data.truth_format, needs_place=needs_place),
            inputs.predictions_format,
        )
        for value in recognition.split_predictions(inputs.predictions)
    ]
    if inputs.predictions_format and not sources:
        raise OidsqlError("--predictions-format applies to a file of predictions, and none is named. Leave it out.")
    if inputs.ensemble and len(sources) < 2:
        raise OidsqlError("--ensemble has no effect without two or more predictions. Leave it out.")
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
    check_angles_used("--angles", inputs.angles, sources)
    _refuse_repeated_files(reading)
    if unused := reading.columns.keys() - reading.used_columns:
        raise OidsqlError(f"--columns names {reading.columns[min(unused)]!r}, but no input has such a column.")
    for source in sources:
        if isinstance(source, rows.TableSource):
            own_ids.settle(reading.db, source, inputs)
    return [rows.with_box_format(source, inputs.box_format) for source in sources or loaded.predictions]


def _class_map(reading: Reading, inputs: Inputs, numbering: Numbering) -> Mapping[str, str]:
    db, given = reading.db, inputs.class_map
    # Numbers can mean nothing else if --classes states them, and the ground truth has only names.
    is_certain = numbering.is_stated and not any(label.isdigit() for label in numbering.labels.values())
    if given is None and not is_certain:
        return {}
    written = [label for (label,) in db.values(Chosen("load/written_labels"))]
    are_numbered = bool(written) and set(written) <= numbering.labels.keys()
    if given is None:
        return numbering.labels if are_numbered and not db.row(Chosen("check/keyed_labels"))["has_any"] else {}
    if given == "names" and are_numbered:
        return numbering.labels
    listed, others = (class_maps.named(db, "class_keys", is_listed=is_listed) for is_listed in (True, False))
    mapping = class_maps.resolve(reading.files, given, written, listed)
    if given == "names":  # A stored run can later be evaluated on more of its classes.
        mapping = class_maps.built_in("names", written, others) | mapping
    if written and not mapping.keys() & set(written):
        advice = "Give the predicted label first and the true one second, or leave the option out."
        raise OidsqlError(
            f"--class-map applies to none of the predicted labels, such as {some(written)}.\n"
            f"{class_maps.advice(written, listed) if given == 'names' else advice}"
        )
    return mapping


def _resolve_strays(reading: Reading, inputs: Inputs, numbering: Numbering) -> None:
    """Key every id that the scan did not find: with a known key if only its spelling differs, else a new one."""
    db = reading.db
    db.store("image_aliases", ImageAliases(inputs.image_ids))
    for (written,) in db.values(Chosen("check/ambiguous_image")) if inputs.image_ids else ():
        raise OidsqlError(f"With --image-ids {inputs.image_ids}, {written!r} fits several images. Use their exact ids.")
    db.store("class_aliases", ClassAliases(old_and_new(_class_map(reading, inputs, numbering))))


def _with_units(data: Dataset, inputs: Inputs, seen: str | None, sources: list[Source], *, has_sizes: bool) -> Dataset:
    """`seen` are the units that the predicted boxes seem to be in."""
    objects, detections = data.objects, data.detections
    if inputs.units or not seen:
        return data.with_table("detections", units=inputs.units or objects.units)
    if objects.findings.get("normalised") and not detections.findings.get("large"):
        return data.with_table("detections", units="fractions")
    if not objects.rows and data.truth_format == "table":
        return data.with_table("objects", units=seen).with_table("detections", units=seen)
    is_guess = all(source.units is None for source in sources)
    # Evidence is many rows, against a side with next to no coordinate that could be a pixel.
    in_fractions = detections if seen == "fractions" else objects
    is_mixed = in_fractions.findings.get("large", 0) * 20 > in_fractions.rows
    if is_guess and seen != objects.units and (is_mixed or (detections.rows < EVIDENCE and not has_sizes)):
        return data.with_table(
            "detections", units=objects.units, findings={**detections.findings, "other_units": detections.rows}
        )
    return data.with_table("detections", units=seen)


def _bounded_by(column: str) -> Geometry:
    return next(kind for kind in GEOMETRIES if kind.gives_bounds and kind.columns[0] == column)()


def _measure(db: Database, loaded: Loaded, current: str, column: str) -> Dataset:
    """Results without a box take their box and their size from their shape, as `measured_detections`."""
    geometry = _bounded_by(column)
    geometry.register(db)
    data = loaded.data.with_column("detections", "area")
    box_format = "xyxy" if data.detections.units == "fractions" else "xywh"
    db.store(
        "measured_detections", Measured(Bounds(geometry, Filled(current, "detections", loaded.data)), box_format, data)
    )
    found = db.row(Chosen("check/measured"))
    if found["fault"]:
        where = loaded.locate("detections", found["file_row"])
        raise OidsqlError(f"{where}: its {column} cannot be used: {found['fault']}.\nCorrect or remove the entry.")
    findings = data.detections.findings
    if column == "segmentation" and box_format == "xywh" and not found["has_own_box"]:
        findings = {**findings, "bounded_by_masks": data.detections.rows}
    return data.with_table("detections", box_format=box_format, findings=findings)


def _default_protocol(data: Dataset, shape: str | None) -> str:
    """Results that hold only masks or keypoints are scored as such, if the ground truth has them too."""
    family = next((family for family in _BY_SHAPE if data.default_protocol in family.values()), {})
    return family.get(shape if shape in data.objects.columns else None, data.default_protocol)


def load_predictions(reading: Reading, inputs: Inputs, truth: Loaded, geometry: Geometry | None) -> Loaded:
    """`geometry` is that of the protocol, where there is one."""
    needs_place = geometry.has_place if geometry else not truth.data.has_only_labels
    db, sources = reading.db, _read(reading, inputs, truth, needs_place=needs_place)
    is_rewritten = {"images": inputs.image_ids is not None, "classes": inputs.class_map is not None}
    with ThreadPoolExecutor(1) as pool:
        for needed in filter(
            None, [geometry, *(_bounded_by(source.sized_by) for source in sources if source.sized_by)]
        ):
            pool.submit(needed.warm_up)  # If this fails, so will `register`.
        parts, table, units = load_table(db, "detections", sources, is_rewritten)
    _refuse_repeated_rows(db, parts)
    findings = dict(table.findings)
    has_strays = bool(findings.pop("stray", 0))
    fixes = {name: getattr(inputs, name) for name in _FIXES if getattr(inputs, name)}
    if "class_map" in fixes and inputs.class_map not in [*class_maps.MEANINGS]:
        fixes["class_map"] = "given"
    data = truth.data.replace(
        has_predictions=bool(sources), detections=table.replace(findings=findings), fixes={**truth.data.fixes, **fixes}
    )
    has_sizes = data.lists_images or any("width" in side.source.columns for side in truth.sides["images"])
    data, staged = (
        _with_units(data, inputs, units, sources, has_sizes=has_sizes or inputs.images is not None),
        {**truth.staged, "detections": parts},
    )

    current = "staged_detections"
    if has_strays:
        # A file's own categories have said what its numbers mean.
        has_own = any(isinstance(source, rows.TableSource) and source.own_classes for source in sources)
        _resolve_strays(reading, inputs, Numbering() if has_own else truth.numbering)
        db.store("aliased_detections", Aliased(current))
        current = "aliased_detections"
    for kind in ("image", "class"):
        db.view(f"all_{kind}_keys", AllKeys(kind, has_strays, data), shared=True)
    if column := next((part.source.sized_by for part in parts if part.rows), None):
        data, current = _measure(db, truth.replace(data=data, staged=staged), current, column), "measured_detections"
    if len(sources) > 1 and not inputs.ensemble:
        ensembles.refuse_several_models(db, current, parts, data)
    if inputs.predictions is not None:
        data = data.replace(default_protocol=_default_protocol(data, column))
    if inputs.expand_predictions:
        if not data.has_hierarchy:
            raise OidsqlError("--expand-predictions needs --hierarchy.")
        copies = db.store("expanded_detections", Expanded(current, Lineage("every_class", True), data))
        data = data.with_column("detections", "prediction_id").with_table("detections", rows=copies)
        current = "expanded_detections"
    if data.has_points and inputs.predictions is None:
        claims.check_stored(inputs)
    elif data.has_points:
        data, current = claims.store_claims(db, data, current), "claims"
    scan_key = "scan_key" if current == "staged_detections" else "detection_id"
    db.view("input_detections", Filled(current, "detections", data, scan_key), shared=True)
    reading.files.check_encodings_used()
    data = data.with_table("images", rows=db.store("input_images", Images(data)))
    data = data.with_table("classes", rows=db.store("input_classes", Chosen("load/classes")))
    return truth.replace(data=data, staged=staged, inputs=tuple(reading.files.inputs))
