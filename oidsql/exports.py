"""Results and inputs as other programs' files."""

from __future__ import annotations

import csv
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING

from oidsql.database import Database, Resources
from oidsql.errors import OidsqlError, system_errors
from oidsql.folder.commit import check_outputs, replacing_file
from oidsql.templates import constant_rows, literal

if TYPE_CHECKING:
    from oidsql.run import Run

# The prefix of each row of TensorFlow's metrics.csv.
_PREFIXES = {
    "oid-challenge": "OpenImagesDetectionChallenge",
    "oid-seg": "OpenImagesInstanceSegmentationChallenge",
    "oid-v2": "OpenImagesV2",
    "voc": "PascalBoxes",
    "voc-weighted": "WeightedPascalBoxes",
}


def _copy_csv(db: Database, query: str, destination: Path) -> None:
    with replacing_file(destination) as staged:
        db.execute(f"copy ({query}) to {literal(str(staged))} (format csv, use_tmp_file false)")


def _metric_rows(run: Run, class_key: str) -> list[tuple[str, float | None]]:
    at = f"@{run.rules.thresholds[0]}IOU"
    named = [(unicodedata.normalize("NFKD", row[class_key]), row) for row in run.class_rows]
    rows: list[tuple[str, float | None]] = []
    if run.protocol == "vrd":
        for prefix, column in (("VRDMetric_Relationships", "ap"), ("VRDMetric_Phrases", "phrase_ap")):
            rows += [
                (name.replace("@0.5IOU", at), value) for name, value in run.summary.items() if name.startswith(prefix)
            ]
            rows += [(f"{prefix}_AP{at}/{name}", row[column]) for name, row in named if row["boxes"]]
        return rows
    if run.protocol not in _PREFIXES:
        raise OidsqlError(f"TensorFlow has no metrics.csv for {run.protocol}. Use --format csv or --format json.")
    prefix = _PREFIXES[run.protocol]
    rows += [(f"{prefix}_Precision/{name}{at}", value) for name, value in run.summary.items()]
    for name, row in named:
        measures = {"AP": row["ap"], **({"CorLoc": row["corloc"]} if "corloc" in row else {})}
        rows += [(f"{prefix}_PerformanceByCategory/{measure}{at}/{name}", value) for measure, value in measures.items()]
    return rows


def write_metrics_csv(run: Run, path: Path, *, display_names: bool) -> None:
    rows = _metric_rows(run, "name" if display_names else "label")
    with system_errors(), replacing_file(path) as staged, staged.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows((name, "nan" if value is None else value) for name, value in rows)


def write_submission(run: Run, path: Path) -> None:
    session = run.session
    table = session.data.detections
    if not table.box_format:
        raise OidsqlError("There are no boxes or masks to export. Import or evaluate the predictions first.")
    if session.rules.similarity in ("mask", "keypoints") and "mask_width" not in table.columns:
        raise OidsqlError(
            "A submission cannot hold COCO-style masks or keypoints. To export their boxes, use a coco-bbox run."
        )
    faults = session.fetch(session.db.sql("check/submission"))[0]
    if faults["spaced_label"]:
        raise OidsqlError(
            f"The label {faults['spaced_label']!r} has a space, which a submission cannot hold. Use class ids."
        )
    if faults["sizeless_image"] and session.data.units(session.rules) == "pixels":
        raise OidsqlError(
            f"A submission is in fractions, but {faults['sizeless_image']!r} has no size. Import again with --images."
        )
    query = session.db.sql("store/submission")
    with system_errors(), session.prepared(query):
        _copy_csv(session.db, query, path)


def expand_file(annotations: str | Path, hierarchy: str | Path, out: str | Path, *, kind: str = "boxes") -> Path:
    """Write a CSV of "boxes" (or masks) or of "labels" again, with each row copied to every class that it implies."""
    from oidsql.loading.staging import keep
    from oidsql.options import protocol_named
    from oidsql.readers import roles
    from oidsql.readers.delimited import DelimitedTable
    from oidsql.readers.files import Files
    from oidsql.readers.hierarchy import read_hierarchy
    from oidsql.readers.source import Reading, Source
    from oidsql.scratch import Scratch

    if kind not in ("boxes", "labels"):
        raise OidsqlError(f"kind is {kind!r}, but must be boxes or labels.")
    with system_errors():
        check_outputs([out], [annotations, hierarchy])
        scratch = Scratch()
        db, files = Database(scratch.path, Resources()), Files(scratch)
        table = DelimitedTable(Reading(db, files), files.find("annotations", annotations))
        header = roles.Header(table.name, table.names, {})
        label, confidence = header.need("label"), header.need("confidence") if kind == "labels" else None
        select = table.scan(dict.fromkeys(range(len(table.names)), "attribute"))
        keep(db, "given_rows", Source(table, select), select, "file_row")
        places = read_hierarchy(files, files.find("hierarchy", hierarchy))
        db.store("hierarchy", constant_rows({"label": "varchar", "ancestors": "varchar[]"}, places))
        db.execute(db.sql("expand/file_classes"))
        db.store("input_ancestors", db.sql("load/ancestors", sides={"hierarchy"}))
        db.store("lineage", db.sql("expand/lineage", rules=protocol_named("oid-challenge")))
        outside = db.execute(
            f"select file_row, c{label} from given_rows where trim(c{label}) not in (select label from "
            "class_keys) order by 1 limit 1"
        )
        if outside and kind == "boxes":
            raise OidsqlError(
                f"{table.locate(outside[0][0])}: {outside[0][1]!r} is not in the hierarchy. "
                "Use the one that goes with the boxes."
            )
        _copy_csv(
            db,
            db.sql(
                "expand/file_rows", names=[name or "index" for name in table.names], label=label, confidence=confidence
            ),
            Path(out),
        )
    return Path(out)
