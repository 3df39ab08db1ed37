"""The report of several runs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby, islice

from oidsql.engine.step import Step
from oidsql.model.errors import count
from oidsql.model.results import Row
from oidsql.questions.runs.clusters import clusters_in_words
from oidsql.questions.runs.measure import figure_named
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.slices import Selection, divide
from oidsql.report import findings
from oidsql.report.commands import clustered_by, command, options_of
from oidsql.report.pages import render_page
from oidsql.report.tables import Column, Table, group_columns

MOST_GROUPS = 60


def standings_page(
    runs: Mapping[str, Session],
    selection: Selection,
    cluster_by: str | None,
    rows_of: Callable[[Selection], Step],
    template: str,
) -> str:
    first, whole = next(iter(runs.values())), Selection(figure=selection.figure)
    figure = figure_named(first.protocol, selection.figure).name
    columns = [
        Column("run", "Run", "name"),
        Column("difference", "From the best", "change"),
        Column("low", "Its 95% interval", "change", until="high"),
        Column("ap", figure, bar="tp"),
        Column("ap_low", "95% interval", until="ap_high"),
    ]

    def table(title: str, rows: Sequence[Row], asked: Selection, note: str = "") -> Table:
        words = [*options_of(asked), *clustered_by(cluster_by)]
        typed = command(
            "rank", list(runs), *words, has_joins=bool(first.joins and (asked.has_expressions or cluster_by))
        )
        tones = ["", *("loss" if row["is_significant"] else "noise" for row in rows[1:])]
        return Table(title, columns, rows, [typed], note, tones)

    groups, total = [], 0
    if selection != whole:
        keys, rows = divide(first, selection).keys, first.rows(rows_of(selection))
        named, total = group_columns(keys, per_class=selection.per_class), len(rows) // len(runs)
        for group in islice(
            (list(group) for _, group in groupby(rows, lambda row: [row[key] for key in keys])), MOST_GROUPS
        ):
            title = ", ".join(f"{column.title}: {column.text(group[0])}" for column in named) or "The slice"
            note = f"Only this group's rows are shown. It has {count(group[0]['boxes'], 'box')}."
            groups.append(table(title, group, selection, note))
    return render_page(
        template,
        run=first.results,
        figure=figure,
        names=list(runs),
        overall=table("Runs", first.rows(rows_of(whole)), whole),
        selection=selection,
        clustering=clusters_in_words(list(runs.values()), cluster_by),
        groups=groups,
        left_out=total - len(groups),
        obstacles=findings.obstacles(first.results, first.data),
        warnings=list(dict.fromkeys(warning for session in runs.values() for warning in session.results.warnings)),
        manifests={name: session.folder.manifest for name, session in runs.items()},
    )
