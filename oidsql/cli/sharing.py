"""`compare`, `report`, `verify` and `export`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import oidsql
from oidsql.cli import options, output

if TYPE_CHECKING:
    from oidsql.analysis.slices import Selection

SHOWN_CLASSES = 20


def _print_comparison(comparison: oidsql.Comparison, selection: Selection) -> None:
    session, overall = comparison.a.session, comparison.summary
    name = comparison.a.headline_name
    line = f"{name} {output.cell(overall['ap_a'])} -> {output.cell(overall['ap_b'])}"
    if overall["difference"] is not None:
        line += f": {overall['difference']:+.4f}"
    if overall.get("low") is not None:
        line += (
            f" (95% interval {overall['low']:+.4f} to "
            f"{overall['high']:+.4f}{'' if overall['is_significant'] else '; within noise'})"
        )
    if selection.figure not in (None, name):
        before, after = (output.cell(run.summary[selection.figure]) for run in (comparison.a, comparison.b))
        line += f"\n{selection.figure}, which the table gives: {before} -> {after} overall"
    if not selection:
        largest = (
            f"select * from ({comparison.per_class_query}) order by abs(difference) desc, label limit {SHOWN_CLASSES}"
        )
        output.print_rows(session.db, largest, "table")
        if overall["classes"] > SHOWN_CLASSES:
            click.echo(f"These are the {SHOWN_CLASSES} largest changes. For every class, add --per-class.")
    else:
        output.print_rows(session.db, comparison.query(selection)[0], "table")
    click.echo(
        f"\n{click.style(line, bold=True)}\nObjects: {overall['gained']:,} gained, {overall['lost']:,} lost. "
        "List them with --objects."
    )
    output.warn(["These runs are subsets, and small subsets read high."] * comparison.a.is_subset)


@options.command()
@click.argument("run_a")
@click.argument("run_b")
@options.slicing
@click.option("--no-intervals", is_flag=True, help="Skip the resampling, which takes most of the time.")
@click.option("--objects", is_flag=True, help="List the objects gained and lost instead.")
@click.option(
    "--max-drop",
    type=float,
    help="Exit with 1 if the whole, or any row of the slice, falls by more than this (0 to 1).",
)
@click.option("--report", metavar="FILE", help="Write an HTML report, or a Markdown summary for a .md name.")
@click.option("--config", metavar="report.toml", help="The report's title, sections, slices and tables.")
@options.rows_output
@options.resources
def compare(run_a: str, run_b: str, max_drop: float | None, report: str | None, **given: Any) -> None:
    """RUN_B minus RUN_A: overall, by class and by slice. For two protocols, the verdicts that changed."""
    from oidsql.analysis.slices import Selection

    selection = Selection(*(given[name] for name in ("where", "by", "per_class", "figure")))
    if selection and given["objects"]:
        raise click.UsageError("--objects lists every changed object, so it cannot go with a slice.")
    if not report:
        options.refuse("without --report", "config")
    if not report and selection.where is None and not selection.by:
        options.refuse("without --where, --by or --report", "images")
    limits = {name: given[name] for name in ("threads", "memory_limit", "temp_dir")}
    with oidsql.open(run_a, **limits) as a, oidsql.open(run_b, **limits) as b:
        intervals = False if given["no_intervals"] else None
        comparison = oidsql.compare(a, b, intervals=intervals, resamples=given["resamples"], seed=given["seed"])
        if not comparison.is_same_protocol or (given["objects"] and not report):
            options.refuse("where no figures are compared", "resamples", "seed")
        if given["config"] or given["images"] or given["encoding"]:
            comparison = comparison.configured(given["config"], given["encoding"], given["images"])
        failures = [] if max_drop is None else comparison.failures(max_drop, **vars(selection))
        if report:
            comparison.report(report, **vars(selection))
        if given["objects"] or not (comparison.is_same_protocol or selection):
            query = comparison.objects_query if given["objects"] else comparison.verdicts_query
            output.answer(a.session, query, given["output_format"], given["out"])
        elif given["output_format"] == "table" and not given["out"]:
            _print_comparison(comparison, selection)
        else:
            output.answer(a.session, comparison.with_overall(selection), given["output_format"], given["out"])
        output.fail_on(failures)


@options.command()
@click.argument("run")
@click.option("--out", metavar="FILE", required=True, help="An .html file, or a .md summary for a pull request.")
@click.option("--config", metavar="report.toml", help="The title, sections, slices and your own SQL tables.")
@click.option("--image-folder", metavar="DIR", help="The image files, to draw the worst images over thumbnails.")
@options.late_images
@options.resources
def report(run: str, out: str, **given: Any) -> None:
    """Write a run as one offline HTML file."""
    limits = {name: given.pop(name) for name in ("threads", "memory_limit", "temp_dir")}
    with oidsql.open(run, **limits) as opened:
        click.echo(f"Wrote {opened.report(out, **given)}", err=True)


@options.command()
@click.argument("run")
@options.output_format
@options.resources
def verify(run: str, output_format: str, **limits: Any) -> None:
    """Check the files against the manifest and recompute the results. Exit with 1 on a difference."""
    checks = oidsql.verify(run, **limits)
    columns = {"check": "varchar", "ok": "boolean", "detail": "varchar"}
    output.print_values(columns, [tuple(check.values()) for check in checks], output_format)
    if failed := [check["check"] for check in checks if not check["ok"]]:
        click.echo(f"Failed: {', '.join(failed)}.", err=True)
        raise SystemExit(1)


@options.command()
@click.argument("run")
@click.option("--out", metavar="FILE.csv", required=True, help="The submission to write.")
@options.resources
def export(run: str, out: str, **limits: Any) -> None:
    """Write the detections of a run or dataset folder as a Kaggle submission."""
    with oidsql.open(run, **limits) as opened:
        click.echo(f"Wrote {opened.write_submission(out)}", err=True)
