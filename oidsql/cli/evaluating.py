"""`demo`, `evaluate` and `import`."""

from __future__ import annotations

import json
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import oidsql
from oidsql.cli import options, output
from oidsql.errors import count

if TYPE_CHECKING:
    from oidsql.run import Run


def _figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.4f}"


def describe(run: Run) -> str:
    from oidsql.checks.notices import plain_figures

    counts, rules = run.counts, run.rules
    thresholds = f"{rules.thresholds[0]:g}" + f" to {rules.thresholds[-1]:g}" * (len(rules.thresholds) > 1)
    measure = (
        "" if rules.similarity == "label" else f"; {'OKS' if rules.similarity == 'keypoints' else 'IoU'} {thresholds}"
    )
    cap = f"; at most {rules.cap}" if rules.cap else ""
    scope = f"over {counts['scored_classes']:,} of {count(counts['classes'], 'class')}"
    excluded = [
        f"{rows:,} {name.removeprefix('ignored: ')}" for name, rows in counts.items() if name.startswith("ignored: ")
    ]
    if absorbed := counts["ignored"] - sum(rows for name, rows in counts.items() if name.startswith("ignored: ")):
        excluded.append(f"{absorbed:,} by rules for groups, crowds and the like")
    reasons = f" ({', '.join(excluded)})" if excluded else ""
    labels = f" and {count(counts['labels'], 'image label')}" if counts["labels"] else ""
    lines = {
        "Protocol": f"{run.protocol} ({rules.title}{measure}{cap})",
        **({"Unofficial": "; ".join(rules.departures)} if rules.departures else {}),
        "Images": f"{counts['images']:,}{' (a subset)' * run.is_subset}; {counts['covered_images']:,} of the "
        f"{counts['annotated_images']:,} with objects have detections",
        "Truth": f"{count(counts['objects'], 'object')}{labels} read; {count(counts['boxes'], 'box')} counted",
        "Detections": f"{counts['detections']:,} read; {counts['tp'] + counts['fp']:,} judged ({counts['tp']:,} right, "
        f"{counts['fp']:,} wrong); {counts['ignored']:,} ignored{reasons}",
    }
    headline = click.style(f"{run.headline_name} {_figure(run.headline)}", bold=True)
    others = [(name, value) for name, value in run.summary.items() if name != run.headline_name]
    return "\n".join(
        [
            *(f"{name:<11}{text}" for name, text in lines.items()),
            "",
            *([f"Without scores, go by {plain_figures(counts)}."] if counts["has_one_score"] else []),
            f"{headline} {scope}{' of a subset' * run.is_subset}",
            *(["", output.table(("figure", "value"), others)] if others else []),
        ]
    )


def class_table(run: Run) -> str:
    rows = sorted(
        (row for row in run.class_rows if row["boxes"] or row["fp"]),
        key=lambda row: (row["name"].lower(), row["label"]),
    )
    if not rows or not run.rules.has_class_figures:
        return ""
    hidden = {"label"} if all(row["label"] == row["name"] for row in rows) else set()
    names = ["name", *(name for name in rows[0] if name not in {"name", *hidden})]
    notes = ["A class without ground truth has no AP and is left out of the mean."] * any(
        row["ap"] is None for row in rows
    )
    if len(run.rules.thresholds) > 1:
        notes.append(f"The counts, precision and recall are at {run.rules.thresholds[run.rules.primary_threshold]:g}.")
    return "\n".join([output.table(names, ([row[name] for name in names] for row in rows)), *notes, "", ""])


def _print_csv(run: Run) -> None:
    by_class = run.class_rows if run.rules.has_class_figures else []
    rows = [
        *((name, None, None, value) for name, value in run.summary.items()),
        *(("AP", row["label"], row["name"], row["ap"]) for row in by_class),
    ]
    columns = {"protocol": "varchar", "figure": "varchar", "label": "varchar", "name": "varchar", "value": "double"}
    output.print_values(columns, [(run.protocol, *row) for row in rows], "csv")


@options.command()
@options.inputs
@click.option(
    "--protocol",
    metavar="NAME",
    help="oid-challenge, oid-v2, coco-bbox, lvis-bbox, voc2007, ... By default, the ground truth's own.",
)
@click.option("--iou", metavar="T[,T...]", help="The overlap threshold; several under COCO's matching.")
@click.option("--group-weight", type=float, help="What a group-of box counts for.")
@click.option("--corloc/--no-corloc", default=None, help="Add CorLoc.")
@click.option("--max-dets", metavar="N[,N...]", help="The caps on detections, as in 1,10,300.")
@click.option("--class-agnostic/--no-class-agnostic", default=None, help="Match without regard to class.")
@click.option("--dets-per-class", type=int, help="The cap of LVIS AP-fixed.")
@click.option("--sigmas", metavar="S,S,...", help="The keypoint constants of another skeleton.")
@click.option("--sample", metavar="SHARE", help="Evaluate a stable subset of the images, such as 2%.")
@options.fixes
@click.option("--out", metavar="RUN", help="Store the run in this folder, for the other commands.")
@click.option("--report", metavar="FILE", help="Write an HTML report, or a Markdown summary for a .md name.")
@click.option("--metrics-csv", metavar="FILE", help="Write the figures as TensorFlow's scripts do.")
@options.output_format
@click.option("--show-sql", is_flag=True, help="Print the SQL of every step, as a script, instead of the result.")
@options.resources
@click.option("--scheduler", metavar="ADDRESS", help="Run the tasks on a Dask cluster that shares --temp-dir.")
def evaluate(
    predictions: tuple[str, ...], output_format: str, show_sql: bool, metrics_csv: str | None, **given: Any
) -> None:
    """Evaluate PREDICTIONS against GROUND_TRUTH, which can also be a dataset or run folder."""
    trace = sys.stdout.write if show_sql else None
    with oidsql.evaluate(predictions=list(predictions) or None, show_sql=trace, figures_only=True, **given) as run:
        if metrics_csv:
            run.write_metrics_csv(metrics_csv)
        if show_sql:
            from oidsql.templates import render

            click.echo(render("metrics/summary", rules=run.rules) + ";")
        elif output_format == "json":
            click.echo(json.dumps(run.to_dict(), indent=1))
        elif output_format == "csv":
            _print_csv(run)
        else:
            click.echo(class_table(run) + describe(run))


@options.command("import")
@options.inputs
@options.fixes
@click.option("--out", metavar="DIR", required=True, help="The dataset folder to write.")
@options.output_format
@options.resources
def import_(predictions: tuple[str, ...], output_format: str, **given: Any) -> None:
    """Check the inputs and store them as Parquet. The folder can then stand as GROUND_TRUTH."""
    with oidsql.open(oidsql.import_dataset(predictions=list(predictions) or None, **given)) as dataset:
        files = dataset.session.folder.manifest["files"]
        output.print_values(
            {"file": "varchar", "rows": "bigint"},
            [(name, facts["rows"]) for name, facts in files.items()],
            output_format,
        )


@options.command()
@click.option("--out", metavar="DIR", default="oidsql-demo", show_default=True, help="The folder to write.")
def demo(out: str) -> None:
    """Make a small synthetic dataset, evaluate two detectors on it and write a report."""
    from oidsql.demo.build import build

    baseline, improved = build(Path(out))

    def path(name: str) -> str:
        return shlex.quote(str(Path(out) / name))

    click.echo(class_table(baseline) + describe(baseline))
    click.echo(
        f"\nThat is the baseline detector, on synthetic data. The improved one scores {_figure(improved.headline)}."
    )
    click.echo(f"Open the report: {path('report.html')}\n\nThen try:")
    for command in (
        f"slice {path('baseline')} --by weather",
        f'sql {path("baseline")} "select reason, count(*) from detections group by reason order by 2 desc"',
        f"explain {path('baseline')} street_007",
        f"errors {path('baseline')}",
        f"compare {path('baseline')} {path('improved')} --by IsOccluded --report {path('comparison.html')}",
    ):
        click.echo(f"  oidsql {command}")
