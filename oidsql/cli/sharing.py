"""`compare`, `rank`, `report`, `verify` and `export`."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import click

from oidsql import api
from oidsql.cli import options, output

SHOWN_CLASSES = 20


def _print_comparison(comparison: api.Comparison, selection: api.Selection) -> None:
    name, overall = comparison.a.headline_name, comparison.summary
    line = f"{name} {output.cell(overall['ap_a'])} -> {output.cell(overall['ap_b'])}"
    if overall["difference"] is not None:
        line += f": {overall['difference']:+.4f}"
    if overall.get("low") is not None and overall["low"] != overall["high"]:
        line += (
            f" (95% interval {overall['low']:+.4f} to "
            f"{overall['high']:+.4f}{'' if overall['is_significant'] else '; within noise'})"
        )
    elif overall.get("low", 0) is None:
        line += " (too few images for an interval)"
    if selection.figure not in (None, name):
        before, after = (output.cell(run.summary[selection.figure]) for run in (comparison.a, comparison.b))
        line += f"\n{selection.figure}, which the table gives: {before} -> {after} overall"
    if not selection:
        output.show(comparison.largest_changes(SHOWN_CLASSES))
        if overall["classes"] > SHOWN_CLASSES:
            click.echo(f"These are the {SHOWN_CLASSES} largest changes. For every class, add --per-class.")
    else:
        output.show(comparison.rows(selection))
    click.echo(
        f"\n{click.style(line, bold=True)}\nObjects: {overall['gained']:,} gained, {overall['lost']:,} lost. "
        "List them with --objects."
    )


def _print_rules(comparison: api.Comparison) -> None:
    output.show(comparison.changed_verdicts())
    figures = [
        f"{run.headline_name} {output.figure(run.headline)} ({run.protocol})" for run in (comparison.a, comparison.b)
    ]
    click.echo(f"\nFrom {figures[0]} to {figures[1]}, with one more rule changed in each row:")
    output.show(comparison.changed_rules())


@options.command()
@click.argument("run_a")
@click.argument("run_b")
@options.of(api.Selection)
@options.of(api.Intervals)
@options.late_images
@click.option("--objects", is_flag=True, help="List the objects gained and lost instead; with --per-class, count them.")
@click.option("--rules", is_flag=True, help="For two protocols, give only how each rule moves the figure.")
@click.option(
    "--max-drop",
    type=float,
    help="Exit with 1 if the whole, or any row of the slice, falls by more than this (0 to 1).",
)
@click.option("--report", metavar="FILE", help="Write an HTML report, or a Markdown summary for a .md name.")
@click.option("--config", metavar="report.toml", help="The report's title, sections, slices and tables.")
@click.option("--image-folder", metavar="DIR", help="The image files, for the report's pictures of lost objects.")
@options.rows_output
@options.of(api.Resources)
def compare(run_a: str, run_b: str, max_drop: float | None, report: str | None, **given: Any) -> None:
    """RUN_B minus RUN_A: overall, by class and by slice. For two protocols, the rules and verdicts that differ."""
    selection, limits = api.Selection.among(options.typed(given)), api.Resources.among(given).fields()
    counts_objects = given["objects"] and selection == api.Selection(per_class=True)
    selection = api.Selection() if counts_objects else selection
    if selection and given["objects"]:
        raise click.UsageError("--objects lists every changed object, so it cannot go with a slice.")
    if selection or given["objects"]:
        options.refuse("with a slice or --objects", "rules")
    if not report:
        options.refuse("without --report", "config", "image_folder")
    if not report and not selection.has_expressions and given["cluster_by"] is None:
        options.refuse("without --where, --by, --cluster-by or --report", "images")
    with api.open(run_a, **limits) as a, api.open(run_b, **limits) as b:
        comparison = api.compare(a, b, **api.Intervals.among(given).fields())
        if not comparison.is_same_protocol or (given["objects"] and not report):
            options.refuse("where no figures are compared", "cluster_by")
        if given["config"] or given["images"] or given["encoding"]:
            comparison = comparison.configured(given["config"], given["images"], given["encoding"])
        failures = [] if max_drop is None else comparison.failures(max_drop, **selection.fields())
        if report:
            comparison.report(report, max_drop=max_drop, image_folder=given["image_folder"], **selection.fields())
        printing = given["output_format"], given["out"]
        if given["rules"]:
            output.show(comparison.changed_rules(), *printing)
        elif comparison.has_rules and output.is_table(*printing) and not (given["objects"] or selection):
            _print_rules(comparison)
        elif given["objects"] or not (comparison.is_same_protocol or selection):
            output.show(
                comparison.changed_objects(per_class=counts_objects)
                if given["objects"]
                else comparison.changed_verdicts(),
                *printing,
            )
        elif output.is_table(*printing):
            _print_comparison(comparison, selection)
        else:
            output.show(comparison.rows(selection, with_overall=True), *printing)
        output.warn_of_subset(a)
        output.fail_on(failures)


@options.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@options.of(api.Selection)
@options.of(api.Clustering)
@options.late_images
@click.option("--report", metavar="FILE", help="Write an HTML report with the trend, or Markdown for a .md name.")
@options.rows_output
@options.of(api.Resources)
def rank(runs: tuple[str, ...], report: str | None, **given: Any) -> None:
    """Several runs or checkpoints, the best first, each with its difference from that one."""
    selection, limits = api.Selection.among(options.typed(given)), api.Resources.among(given).fields()
    if not selection.has_expressions and given["cluster_by"] is None:
        options.refuse("without --where, --by or --cluster-by", "images")
    with ExitStack() as stack:
        opened = {name: stack.enter_context(api.open(run, **limits)) for name, run in api.named(runs).items()}
        for run in opened.values() if given["images"] or given["encoding"] else ():
            run.join_images(given["images"], encoding=given["encoding"])
        standings = api.rank(opened, cluster_by=given["cluster_by"], **selection.fields())
        if report:
            standings.report(report)
        output.show(standings.answer(), given["output_format"], given["out"])
        output.warn_of_subset(next(iter(opened.values())))


@options.command()
@click.argument("run")
@click.option("--out", metavar="FILE", required=True, help="An .html file, or a .md summary for a pull request.")
@click.option("--config", metavar="report.toml", help="The title, sections, slices and your own SQL tables.")
@click.option("--image-folder", metavar="DIR", help="The image files, to draw the worst images over thumbnails.")
@options.late_images
@options.of(api.Resources)
def report(run: str, out: str, **given: Any) -> None:
    """Write a run as one offline HTML file."""
    limits = {name: given.pop(name) for name in api.Resources.declared()}
    with api.open(run, **limits) as opened:
        click.echo(f"Wrote {opened.report(out, **given)}", err=True)


@options.command()
@click.argument("run")
@options.output_format
@options.of(api.Resources)
def verify(run: str, output_format: str | None, **limits: Any) -> None:
    """Check the files against the manifest and recompute the results. Exit with 1 on a difference."""
    checks = api.verify(run, **limits)
    columns = {"check": "varchar", "ok": "boolean", "detail": "varchar"}
    output.show(api.constant_answer(columns, [tuple(check.values()) for check in checks]), output_format)
    if failed := [check["check"] for check in checks if not check["ok"]]:
        output.fail_on([f"{', '.join(failed)}."])


@options.command()
@click.argument("run")
@click.option("--out", metavar="FILE", required=True, help="A .duckdb file, or a .csv submission.")
@options.of(api.Resources)
def export(run: str, out: str, **limits: Any) -> None:
    """Write the views as the tables of a DuckDB file, or the detections as a Kaggle submission."""
    with api.open(run, **limits) as opened:
        write = opened.export if out.lower().endswith((".duckdb", ".ddb", ".db")) else opened.write_submission
        click.echo(f"Wrote {write(out)}", err=True)
