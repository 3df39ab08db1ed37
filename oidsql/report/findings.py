"""The first screen's sentences, computed from the tables."""

from __future__ import annotations

from typing import Any

from oidsql.model.dataset import Dataset
from oidsql.model.errors import count
from oidsql.model.repairs import REPAIRS
from oidsql.model.results import Results, Row
from oidsql.report.content import ReportTable

# Fewer boxes than this are too noisy to single out.
FEWEST_IN_CLASS = 5
MOST_WEAK_SLICES = 2
_ERRORS = {repair.name: repair.subject for repair in REPAIRS if repair.subject}


def group_name(table: ReportTable, row: dict[str, Any]) -> str:
    values = [
        "unknown" if row[key] is None else str(row[key]).lower() if isinstance(row[key], bool) else str(row[key])
        for key in table.keys
    ]
    return (
        ", ".join(value.partition(" ")[2] or value if table.is_numbered else value for value in values)
        or "selected boxes"
    )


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


def findings(run: Results, class_rows: list[Row], tables: dict[str, Any]) -> list[tuple[str, str]]:
    """Each sentence, with the section that shows it."""
    found = []
    costs = (
        [row for row in tables["errors"].rows if row["error"] in _ERRORS and row["cost"]] if "errors" in tables else []
    )
    if costs:
        worst = max(costs, key=lambda row: row["cost"])
        gain = f"raise {baseline_name(run)} by {worst['cost']:.3f}"
        found.append(
            ("errors", f"{_ERRORS[worst['error']]} cost the most: repairing those {worst['count']:,} would {gain}.")
        )

    for row in tables.get("weak slices", [])[:MOST_WEAK_SLICES]:
        size = f"{count(row['boxes'], 'box')} in {count(row['images'], 'image')}"
        cost = f"about {-row['effect']:.3f} of {run.headline_name}"
        found.append(("slices", f"The slice {row['where']} is weak, and costs {cost} ({size})."))

    classes = [row for row in class_rows if row["ap"] is not None and row["ap"] < 1 and row["boxes"] >= FEWEST_IN_CLASS]
    if len(classes) > 3:
        weakest = [
            f"{row['name']} ({row['ap']:.3f})"
            for row in sorted(classes, key=lambda row: (row["ap"], -row["boxes"]))[:3]
        ]
        found.append(("classes", f"The classes that lose most are {weakest[0]}, {weakest[1]} and {weakest[2]}."))

    best = tables["thresholds"].rows[0] if "thresholds" in tables and tables["thresholds"].rows else {"f1": None}
    if best["f1"]:
        found.append(
            (
                "classes",
                f"Keeping scores from {best['threshold']:.3g} up gives the best F1, {best['f1']:.2f}: precision "
                f"{best['precision']:.2f}, recall {best['recall']:.2f}.",
            )
        )
    if run.protocol.judging.needs_labels and (unverified := run.counts.get("ignored: unverified class")):
        share = unverified / run.counts["detections"]
        found.append(
            (
                "reasons",
                f"{share:.0%} of the detections were not judged, because their class was "
                "never verified in their image.",
            )
        )
    return found


def baseline_name(run: Results) -> str:
    """What the error costs are measured in."""
    matching, scoring = run.protocol.matching, run.protocol.scoring
    if len(matching.thresholds) == 1 and not scoring.headline.parts:
        return scoring.headline.name
    return f"{'mAP' if scoring.has_class_figures else 'pooled AP'} at {matching.primary_overlap:g}"
