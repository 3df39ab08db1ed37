"""Short forms of a run: Markdown for a pull request, and HTML for a notebook."""

from __future__ import annotations

from oidsql.engine.relations import AllRows
from oidsql.model.results import Results, Row
from oidsql.questions.errors import Errors
from oidsql.questions.runs.session import Session
from oidsql.report import content, findings
from oidsql.report.config import Config
from oidsql.report.pages import render_page


def run_markdown(session: Session, config: Config) -> str:
    run, tables = session.results, {"errors": content.ask(session, Errors())} if session.has("error_costs") else {}
    specs = content.slice_specs(session, config.in_short()) if "slices" in config.sections else []
    return render_page(
        "run.md",
        run=run,
        title=config.title,
        obstacles=findings.obstacles(run, session.data),
        findings=findings.findings(run, session.rows(AllRows("class_metrics")), tables),
        slices=[content.slice_table(session, spec) for spec in specs],
        own=[content.own_table(session, entry) for entry in config.tables if "tables" in config.sections],
        group_name=findings.group_name,
    )


def run_html(run: Results, class_rows: list[Row]) -> str:
    """From the figures alone, so that showing a run never builds its tables."""
    return render_page("notebook.html", run=run, class_rows=class_rows)
