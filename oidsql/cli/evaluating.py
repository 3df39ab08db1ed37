"""`demo`, `evaluate` and `import`."""

from __future__ import annotations

import json
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

import click

from oidsql import api
from oidsql.cli import options, output


def describe(run: api.Run) -> str:
    counts, protocol = run.counts, run.results.protocol
    limits, overlap = protocol.matching.thresholds, protocol.geometry.overlap_name
    measure = overlap and f"; {overlap} {limits[0]:g}" + f" to {limits[-1]:g}" * (len(limits) > 1)
    cap = f"; at most {protocol.judging.cap}" if protocol.judging.cap else ""
    scope = f"over {counts['scored_classes']:,} of {api.count(counts['classes'], 'class')}"
    excluded = [
        f"{rows:,} {name.removeprefix('ignored: ')}" for name, rows in counts.items() if name.startswith("ignored: ")
    ]
    if absorbed := counts["ignored"] - sum(rows for name, rows in counts.items() if name.startswith("ignored: ")):
        excluded.append(f"{absorbed:,} by rules for groups, crowds and the like")
    reasons = f" ({', '.join(excluded)})" if excluded else ""
    labels = f" and {api.count(counts['labels'], 'image label')}" if counts["labels"] else ""
    given = "read, counting each claimed point" if protocol.geometry.places_misses else "read"
    lines = {
        "Protocol": f"{run.protocol} ({protocol.title}{measure}{cap})",
        **({"Unofficial": "; ".join(protocol.departures)} if protocol.departures else {}),
        "Images": f"{counts['images']:,}{' (a subset)' * run.is_subset}; {counts['covered_images']:,} of the "
        f"{counts['annotated_images']:,} with objects have detections",
        "Truth": f"{api.count(counts['objects'], 'object')}{labels} read; {api.count(counts['boxes'], 'box')} counted",
        "Detections": f"{counts['detections']:,} {given}; {counts['tp'] + counts['fp']:,} judged "
        f"({counts['tp']:,} right, {counts['fp']:,} wrong); {counts['ignored']:,} ignored{reasons}",
    }
    headline = click.style(f"{run.headline_name} {output.figure(run.headline)}", bold=True)
    others = [(name, value) for name, value in run.summary.items() if name != run.headline_name]
    return "\n".join(
        [
            *(f"{name:<11}{text}" for name, text in lines.items()),
            "",
            *([f"Without scores, go by {run.plain_figures()}."] if counts["has_one_score"] else []),
            f"{headline} {scope}{' of a subset' * run.is_subset}",
            *(["", output.table(("figure", "value"), others)] if others else []),
        ]
    )


def class_table(run: api.Run) -> str:
    rows = sorted(
        (row for row in run.class_rows if row["boxes"] or row["fp"]),
        key=lambda row: (row["name"].lower(), row["label"]),
    )
    if not rows or not run.results.protocol.scoring.has_class_figures:
        return ""
    hidden = {"label"} if all(row["label"] == row["name"] for row in rows) else set()
    names = ["name", *(name for name in rows[0] if name not in {"name", *hidden})]
    figure = run.results.protocol.scoring.class_figure
    notes = [f"A class without ground truth has no {figure} and is left out of the mean."] * any(
        row["ap"] is None for row in rows
    )
    if len((matching := run.results.protocol.matching).thresholds) > 1:
        notes.append(f"The counts, precision and recall are of all scores, at {matching.primary_overlap:g}.")
    titles = [figure.lower() if name == "ap" else name for name in names]
    return "\n".join([output.table(titles, ([row[name] for name in names] for row in rows)), *notes, "", ""])


def _print_csv(run: api.Run) -> None:
    by_class = run.class_rows if run.results.protocol.scoring.has_class_figures else []
    rows = [
        *((name, None, None, value) for name, value in run.summary.items()),
        *((run.results.protocol.scoring.class_figure, row["label"], row["name"], row["ap"]) for row in by_class),
    ]
    columns = {"protocol": "varchar", "figure": "varchar", "label": "varchar", "name": "varchar", "value": "double"}
    output.show(api.constant_answer(columns, [(run.protocol, *row) for row in rows]), "csv")


_inputs = options.together(
    [click.argument("ground_truth"), click.argument("predictions", nargs=-1), options.of(api.Inputs)]
)


@options.command()
@_inputs
@click.option(
    "--protocol",
    metavar="NAME",
    help="oid-challenge, oid-v2, coco-bbox, lvis-bbox, voc2007, ... By default, the ground truth's own.",
)
@options.of(api.Choices)
@click.option("--out", metavar="RUN", help="Store the run in this folder, for the other commands.")
@click.option("--report", metavar="FILE", help="Write an HTML report, or a Markdown summary for a .md name.")
@click.option("--metrics-csv", metavar="FILE", help="Write the figures as TensorFlow's scripts do.")
@options.output_format
@click.option("--show-sql", is_flag=True, help="Print the SQL of every step, as a script, instead of the result.")
@options.of(api.Resources)
@click.option("--scheduler", metavar="ADDRESS", help="Run the tasks on a Dask cluster that shares --temp-dir.")
def evaluate(
    predictions: tuple[str, ...], output_format: str | None, show_sql: bool, metrics_csv: str | None, **given: Any
) -> None:
    """Evaluate PREDICTIONS against GROUND_TRUTH, which can also be a dataset or run folder."""
    if show_sql:
        options.refuse("with --show-sql", "output_format")
    trace = sys.stdout.write if show_sql else None
    run = api.evaluate(predictions=list(predictions) or None, show_sql=trace, figures_only=True, **options.typed(given))
    with run if show_sql else options.held(run):
        if metrics_csv:
            run.write_metrics_csv(metrics_csv)
        if show_sql:
            click.echo(run.figures_sql())
        elif output_format == "json":
            click.echo(json.dumps(run.to_dict(), indent=1))
        elif output_format == "csv":
            _print_csv(run)
        else:
            click.echo(class_table(run) + describe(run))


@options.command("import")
@_inputs
@click.option("--out", metavar="DIR", required=True, help="The dataset folder to write.")
@options.output_format
@options.of(api.Resources)
def import_(predictions: tuple[str, ...], output_format: str | None, **given: Any) -> None:
    """Check the inputs and store them as Parquet. The folder can then stand as GROUND_TRUTH."""
    with api.open(api.import_dataset(predictions=list(predictions) or None, **options.typed(given))) as dataset:
        output.show(
            api.constant_answer({"file": "varchar", "rows": "bigint"}, dataset.stored_rows.items()), output_format
        )


def _program() -> str:
    """As it must be typed, which outside an activated environment is with its folder."""
    started = Path(sys.argv[0])
    return shlex.quote(sys.argv[0]) if started.stem == "oidsql" and not shutil.which("oidsql") else "oidsql"


@options.command()
@click.option("--out", metavar="DIR", default="oidsql-demo", show_default=True, help="The folder to write.")
def demo(out: str) -> None:
    """Make a small synthetic dataset, evaluate two detectors on it and write a report."""
    baseline, improved = api.build_demo(Path(out))

    def path(name: str) -> str:
        return shlex.quote(str(Path(out) / name))

    click.echo(class_table(baseline) + describe(baseline))
    better = output.figure(improved.headline)
    click.echo(f"\nThat is the baseline detector, on synthetic data. The improved one scores {better}.")
    click.echo(f"Open the report: {path('report.html')}\n\nThen try:")
    for command in (
        f"slice {path('baseline')} --by weather",
        f'sql {path("baseline")} "select reason, count(*) from detections group by reason order by 2 desc"',
        f"explain {path('baseline')} street_007",
        f"errors {path('baseline')}",
        f"compare {path('baseline')} {path('improved')} --by IsOccluded --report {path('comparison.html')}",
    ):
        click.echo(f"  {_program()} {command}")
