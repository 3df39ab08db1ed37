"""Short forms of a run: Markdown for a pull request, and HTML for a notebook."""

from __future__ import annotations

from oidsql.analysis import questions
from oidsql.report import content, findings
from oidsql.report.config import Config
from oidsql.report.pages import render_page
from oidsql.run import Run


def run_markdown(run: Run, config: Config | None = None) -> str:
    session, config = run.session, config or Config()
    session.need_run("figures")
    tables = {"errors": content.ask(session, questions.errors())}
    specs = content.slice_specs(session, config.in_short()) if "slices" in config.sections else []
    return render_page(
        "run.md",
        run=run,
        title=config.title,
        obstacles=findings.obstacles(run),
        findings=findings.findings(run, tables),
        slices=[content.slice_table(session, spec) for spec in specs],
        own=[content.own_table(session, entry) for entry in config.tables if "tables" in config.sections],
        group_name=findings.group_name,
    )


def run_html(run: Run) -> str:
    """From the figures alone, so that showing a run never builds its tables."""
    return render_page("notebook.html", run=run)
