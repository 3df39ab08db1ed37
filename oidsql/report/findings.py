"""The first screen's sentences about one run, computed from its tables."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from oidsql.model.dataset import Dataset
from oidsql.model.errors import count
from oidsql.model.results import Results, Row
from oidsql.model.value import Value
from oidsql.report.numbers import number

# Fewer boxes than this are too noisy to single out.
FEWEST_IN_CLASS = 5
MOST_NAMED = 3
# What loses, by its reason.
LOSERS = {
    "loose box": "loose boxes, which are hits that could fit better",
    "low overlap": "low overlap, where boxes are too loose to be hits",
    "no detection": "objects with no detection",
    "detection taken": "objects whose detection went to another",
    "duplicate": "duplicate detections",
    "no overlap": "detections that touch no object of their class",
    "no box of class": "detections of a class that is not in the image",
    "verified absent": "detections of a class that was verified absent",
    "over the cap": "hits beyond the cap",
}


class Finding(Value, frozen=True):
    sentence: str
    # The section that shows it, and the fewest boxes that its table of classes is then filtered by.
    section: str = ""
    fewest_boxes: int = 0
    # The title of the slice's table that it is from.
    table: str = ""


def listed(items: list[str], total: int | None = None) -> str:
    """In a sentence, with the number of any that are left out."""
    more = (len(items) if total is None else total) - len(items)
    *first, last = [*items, *[f"{more:,} more"] * (more > 0)]
    return f"{', '.join(first)} and {last}" if first else last


def size_of(row: Row) -> str:
    return f"{count(row['boxes'], 'box')} in {count(row['images'], 'image')}"


def obstacles(run: Results, data: Dataset) -> list[str]:
    """Why the figures cannot stand beside published ones."""
    found = list(run.protocol.departures)
    if run.is_subset:
        found.append(f"it covers a subset of {count(run.counts['images'], 'image')}, and small subsets read high")
    if run.protocol.judging.expands and not data.has_hierarchy:
        found.append(
            "no hierarchy was applied, so they hold only if the ground truth was expanded beforehand or has none"
        )
    if data.labels.findings.get("fraction") and run.protocol.judging.needs_labels:
        found.append("some image labels are machine-generated")
    return found


def _where_it_goes(run: Results, losses: list[Row]) -> Finding:
    name, counts = run.headline_name, run.counts
    if run.headline is None:
        return Finding(f"The ground truth has nothing that counts, so {name} is undefined.")
    if not counts["tp"] + counts["fp"]:
        what = "There are no detections" if not counts["detections"] else "None of the detections was judged"
        return Finding(f"{what}, so every box is missed.", "reasons" * bool(counts["detections"]))
    if not losses:
        return Finding(f"Nothing is lost: {name} is as high as it can be.")
    whole, first = number(sum(row["ap_loss"] for row in losses)), losses[0]
    return Finding(
        f"Of the {whole} that {name} lacks, the largest share is {number(first['ap_loss'])}: {LOSERS[first['reason']]}."
    )


def _weak_slices(run: Results, rows: list[Row]) -> Iterator[Finding]:
    for row in rows[:MOST_NAMED]:
        cost = f"about {number(-row['effect'])} of {run.headline_name}"
        yield Finding(f"The slice {row['where']} is weak, and costs {cost} ({size_of(row)}).", "slices")
    if len(rows) > MOST_NAMED:
        yield Finding(f"There are {len(rows):,} weak slices in all.", "slices")


def _weakest_classes(run: Results, class_rows: list[Row]) -> Iterator[Finding]:
    scored = [row for row in class_rows if row["ap"] is not None]
    large = sorted(
        (row for row in scored if row["boxes"] >= FEWEST_IN_CLASS),
        key=lambda row: (row["ap"], -row["boxes"], row["label"]),
    )
    weakest = [f"{row['name']} ({number(row['ap'])})" for row in large[:MOST_NAMED] if row["ap"] < large[-1]["ap"]]
    if len(large) > MOST_NAMED and weakest:
        which = (
            "classes"
            if len(large) == len(scored)
            else f"of the {len(large):,} classes with {FEWEST_IN_CLASS} or more boxes"
        )
        yield Finding(
            f"The weakest {which}: {listed(weakest)}.", "classes", FEWEST_IN_CLASS * (len(large) < len(scored))
        )


def findings(run: Results, parts: dict[str, Any]) -> list[Finding]:
    """`parts` are what `content.gather` gives."""
    found = [_where_it_goes(run, parts["losses"].rows if "losses" in parts else [])]
    found += _weak_slices(run, parts["weak slices"].rows if "weak slices" in parts else [])
    found += _weakest_classes(run, parts["class rows"])
    if run.counts["has_one_score"]:
        found.append(Finding("Every detection has the same score, so the figures depend on the order of the rows."))
    elif parts.get("lowest") is not None:
        whole = parts["classes"].rows[0]
        rates = f"precision {number(whole['precision'])}, recall {number(whole['recall'])}"
        kept = f"Keeping scores from {number(parts['lowest'], 'exact')} up"
        found.append(Finding(f"{kept} gives the best F1 over all classes: {rates}.", "classes"))
    if run.protocol.judging.needs_labels and (unverified := run.counts.get("ignored: unverified class")):
        share = number(unverified / run.counts["detections"], "share")
        found.append(
            Finding(
                f"{share} of the detections were not judged: their class was never verified in their image.", "reasons"
            )
        )
    return found


def baseline_name(run: Results) -> str:
    """What the error costs are measured in."""
    matching, scoring = run.protocol.matching, run.protocol.scoring
    if len(matching.thresholds) == 1 and not scoring.headline.parts:
        return scoring.headline.name
    mean = "mAP" if scoring.has_class_figures else "pooled AP"
    return f"{mean} at {run.protocol.geometry.overlap_name} {matching.primary_overlap:g}"
