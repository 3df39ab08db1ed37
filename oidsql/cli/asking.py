"""Commands that ask one run a question. Each is made from the questions that name it."""

from __future__ import annotations

import inspect
import sys
from functools import partial
from itertools import groupby
from typing import Any

import click

from oidsql import api
from oidsql.cli import options, output

_EVERY_ROW = 10**9


def _print_listing(answer: api.Answer) -> None:
    for relation, group in groupby(answer.head(_EVERY_ROW)[1], lambda row: row[0]):
        first, *columns = group
        click.echo(f"{click.style(relation, bold=True)}\n  {first[-1]}")
        lines = output.table(("", "", ""), [row[1:] for row in columns]).splitlines()
        click.echo("".join(f"    {line}\n" for line in lines[2:]))


def _print_explanation(answer: api.Answer) -> None:
    names, found = answer.head(_EVERY_ROW)
    rows, shown = (
        [dict(zip(names, row, strict=True)) for row in found],
        [name for name in names if name not in ("rule", "label")],
    )
    click.echo(output.table(shown, ([row[name] for name in shown] for row in rows)) + "\n")
    click.echo(output.table(("reason", "rule"), {row["reason"]: row["rule"] for row in rows}.items()))


def _chosen(variants: dict[str, type[api.Question]], given: dict[str, Any]) -> type[api.Question]:
    """`variants` has the command's own question under '', and the others under their flags."""
    flags = [flag for flag in variants if flag and given.get(flag[2:].replace("-", "_"))]
    if len(flags) > 1:
        raise click.UsageError(f"Give at most one of {' and '.join(flags)}.")
    question = variants[flags[0] if flags else ""]
    for name in {name for other in variants.values() for name in other.declared()} - question.declared().keys():
        takers = [flag for flag, other in variants.items() if name in other.declared()]
        options.refuse(f"without {' or '.join(takers)}" if all(takers) else f"with {flags[0]}", name)
    return question


def _by_name(_: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, sign, value in (pair.partition("=") for pair in pairs):
        if not (name and sign):
            raise click.BadParameter(f"Write it as {option.metavar}.")
        if name in found:
            raise click.BadParameter(f"{name} is given twice. Give it once.")
        found[name] = value
    return found


def _query_options() -> dict[str, options.Decorator]:
    pairs = partial(click.option, multiple=True, callback=_by_name)
    return {
        "params": pairs("--param", "params", metavar="NAME=VALUE", help="The value of $NAME in the query, as text."),
        "tables": pairs("--table", "tables", metavar="NAME=FILE", help="A CSV, Parquet or JSON file, as a table."),
        "also": click.option(
            "--also", metavar="RUN", multiple=True, help="Another run. The views then have a first column, run."
        ),
    }


def _ask(
    variants: dict[str, type[api.Question]],
    run: str,
    output_format: str | None,
    out: str | None,
    show_sql: bool,
    **rest: Any,
) -> None:
    given = options.typed(rest)
    kind, images, file = _chosen(variants, given), given.get("images"), given.get("file")
    if show_sql:
        options.refuse("with --show-sql", "output_format", "out", "min_ap", "params", "tables", "also")
        if not kind.is_one_query or "later_run" in given:
            raise click.UsageError("This answer takes several queries, so --show-sql cannot give it. Leave it out.")
    if variants[""].reads_images_only_in_where and "where" not in given:
        options.refuse("without --where", "images")
    if file and "query" in given:
        raise click.UsageError("Give a QUERY or --file, not both.")
    if out and "tables" in given:
        api.check_outputs([out], given["tables"].values())
    runs = [run, *given["also"]] if "also" in given else run
    source: Any = api.open(runs, **api.Resources.among(given).fields())
    with options.held(source) as opened:
        if images or file or "encoding" in given:
            text = opened.read_beside(images, None if file == "-" else file, given.get("encoding", ()))
            given |= {"query": sys.stdin.read() if file == "-" else text} if file else {}
        answer = opened.ask(kind.among(given))
        if show_sql:
            click.echo(answer.sql)
        elif output.is_table(output_format, out) and kind.method == "sql" and "query" not in given:
            _print_listing(answer)
        elif output.is_table(output_format, out) and kind.method == "explain":
            _print_explanation(answer)
        else:
            output.show(answer, output_format, out)
        if kind.states_note and answer.note and (show_sql or not output.is_table(output_format, out)):
            click.echo(answer.note, err=True)
        output.warn_of_subset(opened)
        output.fail_on(answer.failures)


def names() -> list[str]:
    return [question.command for question in api.QUESTIONS if " " not in question.command]


def command_named(name: str) -> click.Command:
    variants = {
        question.command[len(name) + 1 :]: question for question in api.QUESTIONS if question.command.split()[0] == name
    }
    fields: dict[str, options.Decorator] = {}
    for flag, question in variants.items():
        if flag:
            fields[flag] = click.option(flag, is_flag=True, help=f"{(question.__doc__ or '').rstrip('.')} instead.")
        for field, (option, default) in question.declared().items():
            is_required = default is inspect.Parameter.empty
            fields[field] = (
                options.of_field(field, option, default) if option else click.argument(field, required=is_required)
            )
    if "query" in fields:
        fields |= _query_options()
        fields["file"] = click.option(
            "--file", metavar="FILE.sql", help="Read the query from a file, or from standard input for -."
        )

    @options.command(name, help=variants[""].__doc__)
    @click.argument("run")
    @options.together([*fields.values(), *[options.late_images] * variants[""].reads_joined_images])
    @options.rows_output
    @click.option("--show-sql", is_flag=True, help="Print the query, for `oidsql sql`, instead of its result.")
    @options.of(api.Resources)
    def ask(**given: Any) -> None:
        _ask(variants, **given)

    return ask
