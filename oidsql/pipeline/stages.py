"""The pipeline, from the `input_*` tables to the figures."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from oidsql import masks
from oidsql.database import Database, Row
from oidsql.errors import OidsqlError
from oidsql.loading.truth import Loaded
from oidsql.pipeline import outputs, tasks
from oidsql.pipeline.plan import Bucket, Plan
from oidsql.pipeline.workers import Threads
from oidsql.rules import Rules


@dataclass
class Scores:
    summary: dict[str, float | None]
    classes: list[Row]
    # Each tally of `sql/metrics/tallies.sql`, over all classes.
    tallies: dict[str, int]
    # The share of the hits whose score a false positive of their class has too.
    tied_share: float


def match_all(db: Database, loaded: Loaded, plan: Plan, workers: Threads, *, explains: bool) -> list[dict[str, Any]]:
    rules: Rules = db.context["rules"]
    if rules.cap and rules.cap.scope == "class":  # The one rule that looks across images.
        screened = db.sql("filter/screened", detections="input_detections", images="scope_images")
        db.store("class_cuts", db.sql("filter/cap_cuts", screened=f"({screened})"))
    if rules.similarity == "mask":
        masks.register(db)  # Before any thread needs it.
    try:
        matched = workers.run("Matching", tasks.match, [(part, explains) for part in plan.parts], plan.workers)
    except tasks.RowFault as error:
        kind, file_row, fault = error.args
        raise OidsqlError(f"{loaded.locate(kind, file_row)}: {fault}.\nCorrect or remove the entry.") from None
    if explains:
        for name in (*tasks.EXPLANATIONS, "image_labels"):
            db.view(name, f"from {outputs.get(db, [left[name] for left in matched])}")
    return matched


def _entries(db: Database, outcomes: list[Any], bucket: Bucket | None) -> str:
    if db.on_disk:
        return outputs.read_split(db, outcomes, bucket.index if bucket else None)
    where = f" where class_key between {bucket.first_class} and {bucket.last_class}" if bucket else ""
    return f"(from {outputs.get(db, outcomes)}{where})"


def score(db: Database, plan: Plan, workers: Threads, matched: list[dict[str, Any]]) -> Scores:
    rules: Rules = db.context["rules"]
    db.store("tallies", db.sql("metrics/summed_tallies", rows=outputs.get(db, [left["tallies"] for left in matched])))
    db.store("totals", db.sql("metrics/totals"))
    buckets = [*([None] if rules.is_pooled else []), *(plan.buckets if rules.has_class_figures else [])]
    outcomes = [left["outcomes"] for left in matched]
    arguments = [(index, bucket, _entries(db, outcomes, bucket)) for index, bucket in enumerate(buckets)]
    curves, ties = zip(*workers.run("Ranking", tasks.rank, arguments, plan.workers), strict=True)
    hits, tied = map(sum, zip(*ties, strict=True))
    outputs.drop(db, outcomes)

    db.view("class_curves", f"from {outputs.get(db, curves)}")
    for ranked, counted in db.execute(db.sql("check/ranked_hits")):
        raise OidsqlError(
            f"A curve has {ranked:g} hits where matching counted {counted:g}, so working files were lost or changed.\n"
            "No figure is given. Evaluate again, with a --temp-dir that no other program clears."
        )
    db.build("metrics/class_metrics")
    tallies = dict(
        db.execute("select tally, sum(amount)::bigint from tallies where range_index = 0 group by 1 order by 1")
    )
    classes = db.fetch("select * exclude (class_key) from class_metrics order by class_key")
    return Scores(db.row("metrics/summary"), classes, tallies, tied / max(hits, 1))
