"""Writes the report of several runs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import groupby, islice
from pathlib import Path

from oidsql.engine.step import Step
from oidsql.questions.runs.clusters import clusters_in_words
from oidsql.questions.runs.measure import figure_named
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.slices import Selection, divide
from oidsql.report import findings
from oidsql.report.content import ReportTable
from oidsql.report.pages import render_page
from oidsql.report.write import VERSIONS, is_markdown, save

MOST_GROUPS = 60


def write_standings(
    runs: Mapping[str, Session],
    selection: Selection,
    cluster_by: str | None,
    rows_of: Callable[[Selection], Step],
    path: Path,
) -> Path:
    first, whole = next(iter(runs.values())), Selection(figure=selection.figure)
    groups, count = [], 0
    if selection != whole:
        keys = divide(first, selection).keys
        rows = [row for row in first.rows(rows_of(selection)) if row["boxes"]]
        shown = ReportTable("", [], keys=(*keys[:-2], "name") if selection.per_class else tuple(keys))
        by_group = (list(group) for _, group in groupby(rows, lambda row: [row[key] for key in keys]))
        groups = [(findings.group_name(shown, group[0]), group) for group in islice(by_group, MOST_GROUPS)]
        count = len(rows) // len(runs)
    page = render_page(
        "standings.md" if is_markdown(path) else "standings.html",
        run=first.results,
        figure=figure_named(first.protocol, selection.figure).name,
        names=list(runs),
        overall=first.rows(rows_of(whole)),
        selection=selection,
        clustering=clusters_in_words(list(runs.values()), cluster_by),
        groups=groups,
        left_out=count - len(groups),
        obstacles=findings.obstacles(first.results, first.data),
        warnings=list(dict.fromkeys(warning for session in runs.values() for warning in session.results.warnings)),
        manifests={name: session.folder.manifest for name, session in runs.items()},
        versions=VERSIONS,
    )
    return save(path, page)
