"""A run in a notebook."""

from __future__ import annotations

from oidsql.model.results import Results, Row
from oidsql.report.pages import render_page
from oidsql.report.tables import Column, Table

MOST_CLASSES = 10


def run_html(run: Results, class_rows: list[Row]) -> str:
    """From the figures alone, so that showing a run never builds its tables."""
    rows = sorted((row for row in class_rows if row["ap"] is not None), key=lambda row: (row["ap"], -row["boxes"]))
    columns = [
        Column("name", "Class", "name"),
        Column("ap", run.protocol.scoring.class_figure, bar="tp"),
        *(Column(key, title, "count") for key, title in {"boxes": "Boxes", "tp": "Right", "fp": "Wrong"}.items()),
    ]
    return render_page(
        "notebook/run.html", run=run, classes=Table("Classes", columns, rows, []).cut(MOST_CLASSES, "weakest")
    )
