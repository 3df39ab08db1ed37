"""The SQL behind each question that the command line, the Python API and the report can ask of a run."""

from __future__ import annotations

from oidsql.analysis import glossary
from oidsql.analysis.catalog import catalog
from oidsql.analysis.session import Session
from oidsql.errors import OidsqlError, some
from oidsql.reasons import EXPLANATIONS
from oidsql.templates import constant_rows, literal

STATISTICS = {
    "dataset": "dataset_statistics",
    "classes": "class_statistics",
    "images": "count_histograms",
    "sizes": "size_histogram",
    "labels": "label_coverage",
}
_EXAMPLE_ARGUMENTS = {"iou": "0.5", "some_boxes": "'boxes'", "min_score": "0"}


def _limited(query: str, limit: int | None) -> str:
    if limit is not None and limit < 0:
        raise OidsqlError(f"--limit is {limit}, but cannot be negative.")
    return query if limit is None else f"{query} limit {int(limit)}"


def listing(session: Session) -> str:
    """Every view and macro, then each of its columns."""
    with session.showing():
        rows = _described(session)
    session.remake()
    return constant_rows(dict.fromkeys(("relation", "column", "type", "description"), "varchar"), rows)


def _described(session: Session) -> list[tuple[str, str | None, str | None, str]]:
    rows: list[tuple[str, str | None, str | None, str]] = []
    own = {
        name
        for table in ("objects", "detections", "images", "classes")
        for name in session.data.table(table).attributes
    }
    for entry in catalog().values():
        if entry.is_internal or (entry.needs_run and not session.folder.is_run):
            continue
        required = [name for name in (entry.parameters or "").split(", ") if name and ":=" not in name]
        call = (
            entry.name
            if entry.parameters is None
            else f"{entry.name}({', '.join(map(_EXAMPLE_ARGUMENTS.__getitem__, required))})"
        )
        rows.append((entry.signature, None, None, entry.description))
        for name, kind in session.columns(f"from {call}").items():
            meaning = glossary.OWN_COLUMN if name in own else glossary.MEANINGS.get(name, glossary.OWN_COLUMN)
            if name == "recall":
                meaning = glossary.RECALLS.get(entry.name, meaning)
            rows.append((entry.signature, name, kind.lower(), meaning))
    return rows


def explain(session: Session, image_id: object) -> str:
    session.need_run("verdicts")
    wanted = literal(str(image_id).strip())
    found = session.fetch(
        f"select image_key, first_detection, last_detection from stored_images where {wanted} in (image_id, file_name) "
        f"order by image_id != {wanted}, image_key limit 1",
    )
    if not found:
        near = session.fetch(
            f"select image_id from stored_images order by jaro_winkler_similarity(image_id, {wanted}) desc, 1 limit 3"
        )
        raise OidsqlError(
            f"The run has no image {str(image_id)!r}. The nearest ids are {some(row['image_id'] for row in near)}."
        )
    return session.db.sql("analysis/explain", image=found[0], explanations=EXPLANATIONS)


def errors() -> str:
    return "select * from error_costs"


def confusions(limit: int | None) -> str:
    return _limited(
        "select * from confusions order by objects desc, detections desc, true_label, predicted_label", limit
    )


def label_queue(min_score: float | None, limit: int | None) -> str:
    where = "" if min_score is None else f" where score >= {literal(float(min_score))}"
    return _limited(f"select * from label_queue{where} order by score desc, detection_id", limit)


def thresholds(precision: float | None, recall: float | None, score: float | None) -> str:
    if score is not None:
        if precision is not None or recall is not None:
            raise OidsqlError(
                "--score gives the counts at one threshold, so it cannot go with --precision or --recall."
            )
        return f"select * from counts_at({literal(float(score))})"
    targets = {name: value for name, value in (("precision", precision), ("recall", recall)) if value is not None}
    for name, value in targets.items():
        if not 0 <= value <= 1:
            raise OidsqlError(f"--{name} is {value}, but must be from 0 to 1.")
    return (
        "select * from "
        f"thresholds({', '.join(f'min_{name} := {literal(float(value))}' for name, value in targets.items())})"
    )


def calibration(session: Session, bins: int) -> str:
    if not 1 <= bins <= 10_000:
        raise OidsqlError(f"--bins is {bins}, but must be from 1 to 10,000.")
    if not session.data.has_probabilities:
        raise OidsqlError(
            "Some scores lie outside 0 to 1, so they are no probabilities. Apply a sigmoid and evaluate again."
        )
    return f"select * from calibration(bins := {int(bins)})"


def statistics(by: str) -> str:
    if by not in STATISTICS:
        raise OidsqlError(f"There are no statistics by {by!r}. Choose from: {', '.join(STATISTICS)}.")
    return f"select * from {STATISTICS[by]}"


def mask_quality(session: Session) -> str:
    from oidsql import masks

    data = session.data
    if (
        "segmentation" not in data.objects.columns
        or "segmentation" not in data.detections.columns
        or "is_mask_row" in data.objects.columns
    ):
        raise OidsqlError("Mask quality needs COCO-style masks in both the ground truth and the predictions.")
    masks.register(session.db)
    return session.db.sql("analysis/mask_quality")
