"""`compare`, `report`, `verify` and `export`."""

from __future__ import annotations

from typing import Any

import click

import oidsql
from oidsql.cli import options, output

SHOWN_CLASSES = 20


def _print_comparison(comparison: oidsql.Comparison, slice_query: str | None) -> None:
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
    if slice_query is None:
        largest = (
            f"select * from ({comparison.per_class_query}) order by abs(difference) desc, label limit {SHOWN_CLASSES}"
        )
        output.print_rows(session.db, largest, "table")
        if overall["classes"] > SHOWN_CLASSES:
            click.echo(f"These are the {SHOWN_CLASSES} largest changes. For every class, add --per-class.")
    else:
        output.print_rows(session.db, slice_query, "table")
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
    "--max-drop", type=float, help="Exit with 1 if the headline figure falls by more than this, on the scale of 0 to 1."
)
@click.option("--report", metavar="FILE", help="Write an HTML report, or a Markdown summary for a .md name.")
@click.option("--config", metavar="report.toml", help="The report's title and slices.")
@options.rows_output
@options.resources
def compare(
    run_a: str, run_b: str, where: str | None, by: tuple[str, ...], max_drop: float | None, **given: Any
) -> None:
    """RUN_B minus RUN_A: overall, by class and by slice. For two protocols, the verdicts that changed."""
    is_sliced = bool(where or by or given["per_class"] or given["figure"])
    if is_sliced and given["objects"]:
        raise click.UsageError("--objects lists every changed object, so it cannot go with a slice.")
    limits = {name: given[name] for name in ("threads", "memory_limit", "temp_dir")}
    with oidsql.open(run_a, **limits) as a, oidsql.open(run_b, **limits) as b:
        for run in (a, b) if given["images"] else ():
            run.join_images(given["images"], encoding=given["encoding"])
        comparison = oidsql.compare(
            a, b, intervals=not given["no_intervals"], resamples=given["resamples"], seed=given["seed"]
        )
        passes = max_drop is None or comparison.passes(max_drop)
        if given["report"]:
            comparison.report(given["report"], by=by, config=given["config"])
        if given["objects"] or not (comparison.is_same_protocol or is_sliced):
            query = comparison.objects_query if given["objects"] else comparison.verdicts_query
            output.answer(a.session, query, given["output_format"], given["out"])
        else:
            sliced = (
                comparison.query(where, by, per_class=given["per_class"], figure=given["figure"]) if is_sliced else None
            )
            if given["output_format"] == "table" and not given["out"]:
                _print_comparison(comparison, sliced)
            else:
                scope = "slice" if where or by else "class"
                output.answer(
                    a.session,
                    comparison.with_overall(sliced or comparison.per_class_query, scope),
                    given["output_format"],
                    given["out"],
                )
        if not passes:
            click.echo(
                f"Failed: {a.headline_name} fell by {-(comparison.difference or 0):.6g}, more "
                f"than --max-drop {max_drop:g}.",
                err=True,
            )
            raise SystemExit(1)


@options.command()
@click.argument("run")
@click.option("--out", metavar="FILE", required=True, help="An .html file, or a .md summary for a pull request.")
@click.option("--config", metavar="report.toml", help="The title, sections, slices and your own SQL tables.")
@click.option("--image-folder", metavar="DIR", help="The image files, to draw the worst images over thumbnails.")
@options.late_images
@options.resources
def report(run: str, out: str, config: str | None, image_folder: str | None, images: str | None, **limits: Any) -> None:
    """Write a run as one offline HTML file."""
    encoding = limits.pop("encoding")
    with oidsql.open(run, **limits) as opened:
        if images:
            opened.join_images(images, encoding=encoding)
        click.echo(f"Wrote {opened.report(out, config=config, image_folder=image_folder)}", err=True)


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
