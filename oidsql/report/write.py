"""Writes the report of a run or of a comparison."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from oidsql.analysis.late_images import join_images
from oidsql.analysis.slices import Selection, Slice
from oidsql.errors import OidsqlError, system_errors
from oidsql.folder.commit import replacing_file
from oidsql.inputs import several
from oidsql.readers.files import Files
from oidsql.report import content, findings
from oidsql.report.config import SECTIONS, Config, SliceSpec, read_config
from oidsql.report.pages import render_page
from oidsql.report.pictures import pictures
from oidsql.report.summaries import run_markdown
from oidsql.run import Run
from oidsql.version import __version__

if TYPE_CHECKING:
    from oidsql.analysis.comparison import Comparison

VERSIONS = {"oidsql": __version__, "DuckDB": duckdb.__version__}


def _is_markdown(path: Path) -> bool:
    return path.suffix.lower() in (".md", ".markdown")


def configure(path: str | Path | None, encoding: str | Iterable[str], *runs: Run, images: object = None) -> Config:
    """Read the config, and join its table of images to the runs, then the one that was given beside it."""
    with system_errors():
        files = Files(runs[0].session.scratch, several(encoding))
        config = read_config(files, path)
        for run in dict.fromkeys(runs):
            for table in (config.images, images):
                if table is not None:
                    join_images(run.session, table, (), files)
        files.check_encodings_used()
        return config


def _save(path: Path, text: str) -> Path:
    with replacing_file(path) as staged:
        staged.write_bytes(text.encode(errors="replace"))
    return path


def _families(table: content.Table) -> dict[str | None, list[dict[str, Any]]]:
    """Each class's children, and under None the top classes, leaving out branches with nothing to show."""
    children: dict[str | None, list[dict[str, Any]]] = {}
    rows = {row["label"]: row for row in table.rows}
    shown = {label for label, row in rows.items() if row["boxes"]}
    while above := {parent for label in shown for parent in rows[label]["parents"]} - shown:
        shown |= above
    for row in table.rows:
        for parent in (row["parents"] or [None]) if row["label"] in shown else ():
            children.setdefault(parent, []).append(row)
    return children


def write_run(run: Run, path: Path, config: Config, image_folder: str | Path | None) -> Path:
    with system_errors():
        run.session.need_run("report")
        draws = not _is_markdown(path) and "images" in config.sections and config.worst_images
        if image_folder and not (draws and run.rules.similarity != "label"):
            raise OidsqlError("--image-folder is for the worst images, which this report does not show. Leave it out.")
        if _is_markdown(path):
            config.warn_of_unused("a Markdown summary", ("slices", "tables"), has_intervals=False)
            return _save(path, run_markdown(run, config))
        config.warn_of_unused("this report", SECTIONS, has_intervals=config.intervals)
        tables = content.gather(run, config)
        folder = Path(image_folder) if image_folder else config.image_folder
        page = render_page(
            "run.html",
            run=run,
            manifest=run.session.folder.manifest,
            config=config,
            tables=tables,
            families=_families(tables["hierarchy"]) if "hierarchy" in tables else {},
            pictures=pictures(tables, folder, in_pixels=run.session.data.units(run.rules) == "pixels"),
            obstacles=findings.obstacles(run),
            findings=findings.findings(run, tables),
            baseline_name=findings.baseline_name(run),
            group_name=findings.group_name,
            versions=VERSIONS,
        )
        return _save(path, page)


def write_comparison(comparison: Comparison, path: Path, asked: Selection) -> Path:
    with system_errors():
        a, b, config, session = comparison.a, comparison.b, comparison.config, comparison.a.session
        is_short, has_figures = _is_markdown(path), comparison.is_same_protocol or bool(asked)
        possible = ["tables", *["classes", "slices"] * has_figures]
        possible += [] if is_short else ["provenance", *["errors"] * has_figures]
        config.warn_of_unused("this comparison", possible, has_intervals=has_figures and bool(comparison.resampling))
        sections = [name for name in config.sections if name in possible]
        own = [
            content.own_table(run.session, entry | {"title": f"{entry['title']}, in {side}"})
            for entry in (config.tables if "tables" in sections else ())
            for side, run in (("A", a), ("B", b))
        ]
        context: dict[str, Any] = {
            "a": a,
            "b": b,
            "config": config,
            "resampling": comparison.resampling,
            "sections": sections,
            "tables": {"own": own},
            "manifests": [run.session.folder.manifest for run in (a, b)],
            "obstacles": findings.obstacles(a),
            "group_name": findings.group_name,
            "versions": VERSIONS,
        }
        if not has_figures:
            context |= {"overall": None, "verdicts": content.ask(session, comparison.verdicts_query)}
        else:
            is_class_table = asked == Selection(per_class=True) and "classes" in sections and not is_short
            wanted = [SliceSpec.of(asked)] if asked and not is_class_table else []
            # Slices that were asked for stand in place of the automatic ones.
            is_chosen = is_short or asked.where or asked.by or config.slices
            config = config.in_short() if is_chosen else config
            others = content.slice_specs(session, config) if "slices" in sections else []
            context |= {
                "overall": comparison.summary,
                "classes": session.fetch(f"from ({comparison.per_class_query}) order by difference, label"),
                "slices": _compared_slices(comparison, [*wanted, *others], [*wanted, *config.slices], asked.figure),
                "changes": session.fetch(session.db.sql("analysis/changes_by_class", changes=comparison.objects_query)),
                "sections": sections if "slices" in sections or not wanted else ["slices", *sections],
            }
        return _save(path, render_page("comparison.md" if is_short else "comparison.html", **context))


def _compared_slices(
    comparison: Comparison, specs: list[SliceSpec], required: list[SliceSpec], figure: str | None
) -> list[content.Table]:
    tables = []
    for spec in specs:
        title = f"{spec.title} ({figure})" if figure else spec.title
        try:
            chosen = replace(spec, title=title, selection=replace(spec.selection, figure=figure))
            tables.append(_compared_slice(comparison, chosen))
        except OidsqlError:
            if spec in required:  # Nobody asked for the others, and the runs need not share every column.
                raise
    return tables


def _compared_slice(comparison: Comparison, spec: SliceSpec) -> content.Table:
    session = comparison.a.session
    query, keys = comparison.query(spec.selection)
    with session.showing():
        shown = Slice(session, spec.selection).sql()
    return content.with_groups(content.Table(shown, session.fetch(query)), spec, keys)
