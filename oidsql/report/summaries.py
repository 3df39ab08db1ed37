"""Short forms of a run: Markdown for a pull request, and HTML for a notebook."""

from __future__ import annotations

from oidsql.analysis import questions
from oidsql.report import findings
from oidsql.report.content import ask
from oidsql.report.pages import render_page
from oidsql.run import Run


def run_markdown(run: Run, title: str | None = None) -> str:
    run.session.need_run("figures")
    tables = {"errors": ask(run.session, questions.errors())}
    return render_page(
        "run.md", run=run, title=title, obstacles=findings.obstacles(run), findings=findings.findings(run, tables)
    )


def run_html(run: Run) -> str:
    """From the figures alone, so that showing a run never builds its tables."""
    return render_page("notebook.html", run=run)
