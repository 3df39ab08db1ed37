"""Checks every staged row in one pass. Faults are refused here; what only merits a warning is counted for later."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

from oidsql.engine.database import Database
from oidsql.engine.step import Step
from oidsql.formats.reading.rows import TableSource
from oidsql.loading.staging import StagedSource
from oidsql.model.errors import OidsqlError
from oidsql.model.results import Row
from oidsql.model.schema import BOX_COLUMNS, FLAGS, SECOND_BOX

# A refusal that rests on a pattern needs this many rows.
EVIDENCE = 50


class RowCounts(Step, frozen=True):
    template = "check/rows"
    kind: str
    part: StagedSource


class FirstRow(Step, frozen=True):
    template = "check/first_row"
    kind: str
    part: StagedSource
    check: str


def _first(db: Database, kind: str, part: StagedSource, check: str) -> tuple[str, Row]:
    row = db.row(FirstRow(kind, part, check))
    return part.source.origin.locate(row["file_row"] - part.file_rows_before), row


def _is_usable(name: str, value: float | None) -> bool:
    return value is not None and abs(value) < (math.inf if name == "score" else 1e12)


def _refuse(db: Database, kind: str, part: StagedSource, check: str, rows: int) -> OidsqlError:
    where, row = _first(db, kind, part, check)
    source = part.source
    box: tuple[str, ...] = BOX_COLUMNS[source.box_format] if source.box_format else ()

    def spelled(name: str) -> str:
        return source.spellings.get(name, name)

    remedy = "Correct or remove the row."
    if check == "no_id":
        has_image = row.get("image_id", row.get("image_key")) is not None or row.get("written_image") is not None
        has_label = row.get("label", row.get("class_key")) is not None or row.get("written_label") is not None
        fault = f"{spelled('image_id' if not has_image else 'subject_label' if has_label else 'label')} is missing"
    elif check in ("bad_number", "incomplete"):
        name = next(n for n in ("score", *box, *SECOND_BOX) if n in row and not _is_usable(n, row[n]))
        found = "missing or not a number" if row[name] is None else f"{row[name]}, which is not a usable number"
        fault = f"{spelled(name)} is {found}" + (" (it must hold exactly four)" if spelled(name) == "bbox" else "")
        remedy += " If the boxes have five numbers, pass --protocol coco-obb." * (spelled(name) == "bbox")
    elif check == "bad_flag":
        name = next(name for name in FLAGS if row.get(name) == 127)
        fault, remedy = f"{spelled(name)} is neither 1, 0 nor -1", "Write 1 for yes, 0 for no, and -1 if unknown."
    elif check == "bad_confidence":
        fault, remedy = f"{spelled('confidence')} is not a number", "Write 1 for present and 0 for absent."
    elif check == "no_mask_size":
        fault = "its mask has no size, or its PNG file is missing or unreadable"
        remedy = "Fill in ImageWidth and ImageHeight, or check --mask-folder."
    else:
        pairs = [(box[0], box[2]), (box[1], box[3]), (SECOND_BOX[0], SECOND_BOX[2]), (SECOND_BOX[1], SECOND_BOX[3])]
        low, high = next((low, high) for low, high in pairs if row[high] < row[low])
        fault = f"{spelled(high)} ({row[high]}) is below {spelled(low)} ({row[low]}), so the box is inverted"
        if rows >= EVIDENCE and rows * 10 > part.rows:
            flag = "--truth-box-format" if kind == "objects" else "--box-format"
            remedy = (
                f"If the columns hold other values than their names say, pass {flag} (xywh, cxcywh, xxyy) or --columns."
            )
    spread = f"{rows:,} of {part.rows:,} rows are like this. " if rows > 1 else ""
    return OidsqlError(f"{where}: {fault}.\n{spread}{remedy}")


def _units(part: StagedSource, counts: Row) -> str:
    """A box is in pixels if it has a coordinate above 2, which no fraction of an image comes near."""
    return part.source.units or ("pixels" if (counts.get("large") or 0) * 2 > part.rows else "fractions")


def check_rows(db: Database, kind: str, parts: list[StagedSource]) -> tuple[str | None, dict[str, Any]]:
    """The units of the boxes, and the counts."""
    totals = Counter[str]()
    found: dict[str, Any] = {}
    by_units: dict[str, list[StagedSource]] = {}
    for part in parts:
        counts = db.row(RowCounts(kind, part))
        refused = ["no_id", "bad_number", "bad_flag", "bad_confidence", "no_mask_size"]
        if part.source.box_format == "xyxy" and (kind == "objects" or "subject_label" in part.source.columns):
            refused.append("inverted")
        for check in refused:
            if counts.get(check):
                raise _refuse(db, kind, part, check, counts[check])
        if (counts.get("incomplete") or 0) >= max(EVIDENCE, part.rows / 2):
            raise _refuse(db, kind, part, "incomplete", counts["incomplete"])
        if not counts.get("with_segmentation"):
            counts.pop("no_mask", None)
        if isinstance(part.source, TableSource) and part.source.no_class and part.source.may_hide_class:
            found["no_class"] = part.source.no_class
        for check in ("inverted", "incomplete", "no_mask", "crossed"):
            if counts.get(check) and f"first_{check}" not in found:
                found[f"first_{check}"] = _first(db, kind, part, check)[0].replace(
                    part.source.origin.name, part.short_name
                )
        for name, choose in (("lowest_score", min), ("highest_score", max)):
            if (score := counts.pop(name, None)) is not None:
                found[name] = choose(score, found[name]) if name in found else score
        totals.update({check: rows for check, rows in counts.items() if rows})
        if part.rows:
            by_units.setdefault(_units(part, counts), []).append(part)

    rows_in = {units: sum(part.rows for part in alike) for units, alike in by_units.items()}
    if len(rows_in) > 1 and min(rows_in.values()) >= EVIDENCE:
        names = {units: alike[0].source.origin.name for units, alike in by_units.items()}
        raise OidsqlError(
            f"{names['pixels']} is in pixels, but {names['fractions']} is in fractions. Convert one of them."
        )
    return max(rows_in, key=rows_in.__getitem__, default=None), dict(sorted((found | totals).items()))
