"""Commands that ask one run a question."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import oidsql
from oidsql.analysis import questions
from oidsql.cli import options, output

if TYPE_CHECKING:
    from oidsql.run import Run


@contextmanager
def _opened(given: dict[str, Any]) -> Iterator[Run]:
    """Takes the run's own arguments out of `given`, leaving those of `output.answer`."""
    with oidsql.open(
        given.pop("run"), **{name: given.pop(name) for name in ("threads", "memory_limit", "temp_dir")}
    ) as run:
        run.session.runs_passes = not given["show_sql"]
        images, encoding = given.pop("images", None), given.pop("encoding", ())
        if images:
            run.join_images(images, encoding=encoding)
        elif encoding:
            options.refuse("without a file to read", "encoding")
        yield run


def _print_listing(run: Run) -> None:

    for relation, group in groupby(run.session.fetch(questions.listing(run.session)), lambda row: row["relation"]):
        first, *columns = group
        click.echo(f"{click.style(relation, bold=True)}\n  {first['description']}")
        lines = output.table(
            ("", "", ""), [(row["column"], row["type"], row["description"]) for row in columns]
        ).splitlines()
        click.echo("".join(f"    {line}\n" for line in lines[2:]))


@options.command()
@options.question
@click.argument("query", required=False)
@click.option("--file", metavar="FILE.sql", help="Read the query from a file, or from standard input for -.")
@options.late_images
def sql(query: str | None, file: str | None, **given: Any) -> None:
    """Run SQL over a run's views and macros. Without a QUERY, list them."""
    from oidsql.analysis.late_images import join_images
    from oidsql.readers.files import Files

    if query is not None and file:
        raise click.UsageError("Give a QUERY or --file, not both.")
    images, encoding = given.pop("images"), given.pop("encoding")
    with _opened(given) as run:
        files = Files(run.session.scratch, encoding)
        if images:
            join_images(run.session, images, (), files)
        if file:
            query = sys.stdin.read() if file == "-" else files.text(Path(file))
        files.check_encodings_used()
        if query is not None:
            output.answer(run.session, query, **given)
        elif given["output_format"] == "table" and not given["out"] and not given["show_sql"]:
            _print_listing(run)
        else:
            output.answer(run.session, questions.listing(run.session), **given)


@options.command("slice")
@options.question
@options.slicing
@click.option("--intervals", is_flag=True, help="Add 95% intervals, by resampling the images.")
@click.option("--min-ap", type=float, help="Exit with 1 if any row's `ap` is below this, on the scale of 0 to 1.")
def slice_(min_ap: float | None, **given: Any) -> None:
    """AP by SQL expressions over box, image and class columns."""
    from oidsql.analysis.measure import Resampling, recall_in_words
    from oidsql.analysis.slices import Selection, Slice

    selection = Selection(*(given.pop(name) for name in ("where", "by", "per_class", "figure")))
    resampling = Resampling.of(*(given.pop(name) for name in ("intervals", "resamples", "seed")))
    with _opened(given) as run:
        chosen = Slice(run.session, selection)
        query, failures = chosen.rows(resampling), []
        if min_ap is not None:
            query = run.session.kept(query)
            failures = run.below(chosen, query, min_ap)
        output.answer(run.session, query, **given)
        if given["output_format"] == "table" and not given["out"] and not given["show_sql"]:
            click.echo(recall_in_words(run.rules, selection.figure, per_class=selection.per_class))
        output.fail_on(failures)


@options.command()
@options.question
@click.argument("image_id")
def explain(image_id: str, **given: Any) -> None:
    """Every box and detection of one image, with the rule that decided it."""

    with _opened(given) as run:
        query = questions.explain(run.session, image_id)
        if given["output_format"] != "table" or given["out"] or given["show_sql"]:
            output.answer(run.session, query, **given)
            return
        rows = run.session.fetch(query)
        names = [name for name in (rows[0] if rows else ["item"]) if name not in ("rule", "label")]
        click.echo(output.table(names, ([row[name] for name in names] for row in rows)) + "\n")
        click.echo(output.table(("reason", "rule"), {row["reason"]: row["rule"] for row in rows}.items()))


@options.command()
@options.question
@click.option("--tide", is_flag=True, help="Match again by the TIDE toolbox's rules, to get its figures.")
@click.option("--confusions", is_flag=True, help="List the classes that are taken for each other instead.")
@click.option("--labels", is_flag=True, help="List likely label errors instead, the most confident first.")
@click.option("--mask-quality", is_flag=True, help="Give the mask IoU of the detections whose box is right instead.")
@click.option("--min-score", type=float, help="With --labels, the lowest score to list.")
@click.option("--limit", type=int, default=50, show_default=True, help="The most confusions or label errors to list.")
def errors(
    tide: bool, confusions: bool, labels: bool, mask_quality: bool, min_score: float | None, limit: int, **given: Any
) -> None:
    """The types of error, and the AP that each costs."""

    if tide + confusions + labels + mask_quality > 1:
        raise click.UsageError("Give at most one of --tide, --confusions, --labels and --mask-quality.")
    if not labels:
        options.refuse("without --labels", "min_score")
    if not labels and not confusions:
        options.refuse("without --labels or --confusions", "limit")
    with _opened(given) as run:
        run.session.need_run("errors")
        with run.under_tide() if tide else run.under_boxes() if mask_quality else run as asked:
            if mask_quality:
                query = questions.mask_quality(asked.session)
            else:
                query = (
                    questions.label_queue(min_score, limit)
                    if labels
                    else questions.confusions(limit)
                    if confusions
                    else questions.errors()
                )
            output.answer(asked.session, query, **given)


@options.command()
@options.question
@click.option("--precision", type=float, help="The threshold with the most recall at this precision.")
@click.option("--recall", type=float, help="The threshold with the most precision at this recall.")
@click.option("--score", type=float, help="The counts at this threshold.")
def thresholds(precision: float | None, recall: float | None, score: float | None, **given: Any) -> None:
    """The score threshold of best F1, overall and for each class, with the counts there."""

    with _opened(given) as run:
        output.answer(run.session, questions.thresholds(precision, recall, score), **given)


@options.command()
@options.question
@click.option("--bins", type=int, default=10, show_default=True, help="The number of score bands.")
def calibration(bins: int, **given: Any) -> None:
    """The reliability table and the expected calibration error."""

    with _opened(given) as run:
        output.answer(run.session, questions.calibration(run.session, bins), **given)


@options.command()
@options.question
@click.option(
    "--by",
    type=click.Choice(list(questions.STATISTICS)),
    default="dataset",
    help="Which table.",
)
def stats(by: str, **given: Any) -> None:
    """Statistics of the ground truth, from a run or a dataset folder."""

    with _opened(given) as run:
        output.answer(run.session, questions.statistics(by), **given)
