"""Results and inputs as other programs' files."""

from __future__ import annotations

import csv
import unicodedata
from collections.abc import Collection
from pathlib import Path

from oidsql.engine.partitions import shares
from oidsql.engine.relations import AllRows, Sorted
from oidsql.engine.step import Chosen, Step, header
from oidsql.engine.system import system_errors
from oidsql.engine.templates import identifier
from oidsql.engine.workspace import Workspace
from oidsql.formats.reading import roles
from oidsql.formats.reading.delimited import DelimitedTable
from oidsql.formats.reading.files import Files
from oidsql.formats.reading.source import Reading, Source
from oidsql.loading.lineage import Lineage
from oidsql.loading.staging import keep
from oidsql.loading.truth import Ancestors, store_hierarchy
from oidsql.model.dataset import Dataset
from oidsql.model.errors import OidsqlError
from oidsql.model.geometry import Geometry
from oidsql.model.results import Results, Row
from oidsql.questions.runs import glossary
from oidsql.questions.runs.catalog import public_views
from oidsql.questions.runs.session import Session
from oidsql.store.commit import check_outputs, replacing_file

# So many detections are sorted without spilling to disk.
BYTES_PER_SORTED_ROW, MOST_SORTED_ROWS = 1000, 4_000_000


class SubmissionRows(Step, frozen=True):
    template = "store/submission"
    data: Dataset
    geometry: Geometry


class UnknownClass(Step, frozen=True):
    template = "check/unknown_class"
    label: int


class ExpandedRows(Step, frozen=True):
    template = "expand/file_rows"
    names: list[str]
    # The positions of these two columns.
    label: int
    confidence: int | None


def _metric_rows(run: Results, class_rows: list[Row], class_key: str) -> list[tuple[str, float | None]]:
    protocol, prefixes = run.protocol, run.protocol.reference.metrics_prefixes
    if not prefixes:
        raise OidsqlError(f"TensorFlow has no metrics.csv for {protocol.name}. Use --format csv or --format json.")
    at = f"@{protocol.matching.thresholds[0]}IOU"
    named = [(unicodedata.normalize("NFKD", row[class_key]), row) for row in class_rows]
    rows: list[tuple[str, float | None]] = []
    if protocol.matching.repeats_boxes:
        for prefix, column in zip(prefixes, ("ap", "phrase_ap"), strict=True):
            rows += [
                (name.replace("@0.5IOU", at), value) for name, value in run.summary.items() if name.startswith(prefix)
            ]
            rows += [(f"{prefix}_AP{at}/{name}", row[column]) for name, row in named if row["boxes"]]
        return rows
    rows += [(f"{prefixes[0]}_Precision/{name}{at}", value) for name, value in run.summary.items()]
    for name, row in named:
        measures = {"AP": row["ap"], **({"CorLoc": row["corloc"]} if "corloc" in row else {})}
        rows += [
            (f"{prefixes[0]}_PerformanceByCategory/{measure}{at}/{name}", value) for measure, value in measures.items()
        ]
    return rows


def write_metrics_csv(run: Results, class_rows: list[Row], path: Path, class_key: str) -> None:
    """Each class is named by its `class_key` column."""
    rows = _metric_rows(run, class_rows, class_key)
    with replacing_file(path) as staged, staged.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows((name, "nan" if value is None else value) for name, value in rows)


def write_submission(session: Session, path: Path) -> None:
    table, geometry = session.data.detections, session.protocol.geometry
    if not table.box_format:
        raise OidsqlError("There are no boxes or masks to export. Import or evaluate the predictions first.")
    if geometry.gives_bounds and "mask_width" not in table.columns:
        raise OidsqlError(
            f"A submission cannot hold COCO-style {geometry.noun}. To export their boxes, use a coco-bbox run."
        )
    if geometry.measured_as != "box":
        raise OidsqlError(f"A submission cannot hold {geometry.noun}. For the run's tables, give --out a .duckdb name.")
    faults = session.rows(Chosen("check/submission"))[0]
    if faults["spaced_label"]:
        raise OidsqlError(
            f"The label {faults['spaced_label']!r} has a space, which a submission cannot hold. Use class ids."
        )
    if faults["sizeless_image"] and session.data.units(geometry) == "pixels":
        raise OidsqlError(
            f"A submission is in fractions, but {faults['sizeless_image']!r} has no size. Import again with --images."
        )
    with session.prepared(SubmissionRows(session.data, geometry)) as sql, replacing_file(path) as staged:
        session.db.write_csv(sql, staged)


def _in_order(session: Session, view: str, columns: Collection[str]) -> list[Step]:
    """A view's rows, in stretches. Its own step, unlike its name, leaves no working files once it has been read."""
    rows = session.definition(view)
    if "\norder by" in str(rows):
        return [rows]
    key = [identifier(name) for name in header(f"views/{view}").key or () if name in columns]
    if view != "detections":
        return [Sorted(rows, key or ["all"])]
    count = session.data.detections.rows
    stretches = shares(count, BYTES_PER_SORTED_ROW, session.db.memory, most_rows=MOST_SORTED_ROWS)
    return [Sorted(rows, key, share.span(1, count)) for share in stretches]


def write_database(session: Session, path: Path) -> None:
    """Each documented view as a table, with its meanings as comments."""
    views = [entry for entry in public_views() if entry.parameters is None and session.gives(entry)]
    with replacing_file(path) as staged, session.db.attached(staged) as database:
        for view in views:
            columns, table = session.columns(AllRows(view.name)), f"{database}.{view.name}"
            for place, stretch in enumerate(_in_order(session, view.name, columns)):
                with session.prepared(stretch) as rows:
                    if place:
                        session.db.append(table, rows)
                    else:
                        session.db.table(table, rows, shared=True)
            session.db.describe(table, view.description, {name: glossary.meaning(view.name, name) for name in columns})


def expand_file(annotations: str | Path, hierarchy: str | Path, out: str | Path, *, kind: str = "boxes") -> Path:
    """Write a CSV of "boxes" (or masks) or of "labels" again, with each row copied to every class that it implies."""
    if kind not in ("boxes", "labels"):
        raise OidsqlError(f"kind is {kind!r}, but must be boxes or labels.")
    with system_errors(), Workspace() as workspace:
        check_outputs([out], [annotations, hierarchy])
        db, files = workspace.db, Files(workspace.scratch)
        table = DelimitedTable(Reading(db, files), files.find("annotations", annotations))
        columns = roles.Header(table.name, table.names, {})
        label, confidence = columns.need("label"), columns.need("confidence") if kind == "labels" else None
        select = table.scan(dict.fromkeys(range(len(table.names)), "attribute"))
        keep(db, "given_rows", Source(table, select), select, "file_row")
        store_hierarchy(db, files, hierarchy)
        db.values(Chosen("expand/file_classes"))
        db.store("input_ancestors", Ancestors(has_hierarchy=True))
        db.store("lineage", Lineage("class_keys", expands=True))
        for row, name in db.values(UnknownClass(label)) if kind == "boxes" else ():
            raise OidsqlError(
                f"{table.locate(row)}: {name!r} is not in the hierarchy. Use the one that goes with the boxes."
            )
        with replacing_file(Path(out)) as staged:
            db.write_csv(ExpandedRows([name or "index" for name in table.names], label, confidence), staged)
    return Path(out)
