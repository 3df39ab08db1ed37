"""Input tables in the database, with what is needed to store them and to point at their rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from oidsql.engine.database import Database
from oidsql.engine.step import Step
from oidsql.formats.reading.files import Input
from oidsql.formats.reading.source import Source
from oidsql.loading import attributes
from oidsql.loading.attributes import Pending
from oidsql.loading.class_lists import Numbering
from oidsql.loading.row_checks import check_rows
from oidsql.loading.staging import StagedSource, keep, stage
from oidsql.model.dataset import Dataset, TableFacts
from oidsql.model.errors import OidsqlError
from oidsql.model.manifest import StoredInput
from oidsql.model.schema import INPUT_TABLES, SHAPE_COLUMNS
from oidsql.model.value import Value
from oidsql.store.folder import Folder

_SIDE_COLUMNS = {
    "image_id": {
        "width": "double",
        "height": "double",
        "file_name": "varchar",
        "in_truth": "boolean",
        "is_selected": "boolean",
    },
    "label": {
        **dict.fromkeys(("name", "frequency", "description_type"), "varchar"),
        **dict.fromkeys(("is_listed", "in_hierarchy"), "boolean"),
    },
}


class Filled(Step, frozen=True):
    template = "load/filled"
    rows: str
    kind: str
    data: Dataset
    # The column by which a stretch of detections is found fastest. It is their number, or 1 less.
    scan_key: str = "detection_id"


class SideRows(Step, frozen=True):
    template = "load/side_table"
    source: Source
    key: str
    columns: dict[str, str]


class SideFaults(Step, frozen=True):
    template = "check/side_table"
    name: str
    key: str
    columns: list[str]


class StoredAttributes(Step, frozen=True):
    template = "store/stored_attributes"
    relation: str
    kind: str
    data: Dataset


class Loaded(Value, frozen=True):
    data: Dataset
    # The folder that stands as the ground truth, if one does.
    folder: Folder | None = None
    # The sources of the objects, labels and detections, unless the folder's tables are used as they are.
    staged: Mapping[str, list[StagedSource]] = {}
    # The small tables of images and of classes that were given.
    sides: Mapping[str, list[Pending]] = {}
    # Predictions that came with the ground truth.
    predictions: Sequence[Source] = ()
    inputs: Sequence[Input] = ()
    # How --classes numbers the classes.
    numbering: Numbering = Numbering()

    def locate(self, kind: str, file_row: int) -> str:
        if kind not in self.staged:
            return f"the stored {kind}, row {file_row:,}"
        part = [part for part in self.staged[kind] if part.file_rows_before < file_row][-1]
        return part.source.origin.locate(file_row - part.file_rows_before)

    def describe_inputs(self) -> tuple[StoredInput, ...]:
        described = [item.describe() for item in self.inputs]
        replaced = {item.role for item in described}
        kept = [item for item in (self.folder.manifest.inputs if self.folder else ()) if item.role not in replaced]
        return (*kept, *described)

    def attribute_joins(self, db: Database) -> dict[str, dict[str, list[str]]]:
        """For each table, the views of the user's columns, each with the columns to take from it."""
        if self.folder and not self.staged:
            own = {
                kind: names
                for kind in INPUT_TABLES
                if kind != "ancestors" and (names := self.data.table(kind).attributes)
            }
            for kind in own:
                db.view(f"own_{kind}", StoredAttributes(self.folder.scan(kind), kind, self.data))
            return {kind: {f"own_{kind}": list(names)} for kind, names in own.items()}
        joins = {kind: attributes.joins(db, kind, pending, are_stacked=False) for kind, pending in self.sides.items()}
        for kind, parts in self.staged.items():
            pending = [
                Pending(
                    part.source,
                    part.name,
                    part.file_row,
                    f"{part.file_row} - {part.file_rows_before}",
                    part.has_repeats,
                )
                for part in parts
            ]
            joins[kind] = attributes.joins(db, kind, pending, are_stacked=True)
        return joins


def load_table(
    db: Database, kind: str, sources: list[Source], is_rewritten: Mapping[str, bool] | None = None
) -> tuple[list[StagedSource], TableFacts, str | None]:
    """Stage and check one input table. Returns its sources, its facts, and the units that its boxes seem to be in."""
    parts, table = stage(db, kind, sources, is_rewritten or {})
    units, findings = check_rows(db, kind, parts)
    empty = [name for name in SHAPE_COLUMNS if not findings.pop(f"with_{name}", 0)]
    if table.rows and "mask_width" not in table.columns:
        table = table.replace(columns=tuple(name for name in table.columns if name not in empty))
    return parts, table.replace(findings=findings), units


def load_side(db: Database, name: str, key: str, source: Source | None) -> list[Pending]:
    """Keep a small table of images or classes, if there is one, as `name`. `key` is image_id or label."""
    if source is None:
        return []
    keep(db, name, source, SideRows(source, key, _SIDE_COLUMNS[key]), "side_row")
    fault = db.row(SideFaults(name, key, [*_SIDE_COLUMNS[key], *source.attributes]))
    if fault["no_id"]:
        raise OidsqlError(f"{source.origin.locate(fault['no_id'])}: the id is missing. Correct or remove the entry.")
    if fault["conflict"] and name != "class_list":
        raise OidsqlError(
            f"{source.origin.locate(fault['conflict'])}: the id {fault['repeated_id']!r} was given before, with "
            "other values. Keep one entry for each id."
        )
    return [Pending(source, name, key, "side_row", has_repeats=True)]
