"""Writes the report of a run or of a comparison."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from oidsql.analysis.slices import Slice
from oidsql.errors import OidsqlError, system_errors
from oidsql.folder.commit import replacing_file
from oidsql.readers.files import Files
from oidsql.report import content, findings
from oidsql.report.config import Config, SliceSpec, read_config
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


def _configure(path: str | Path | None, *runs: Run) -> Config:
    config = read_config(Files(runs[0].session.scratch), path)
    for run in runs if config.images else ():
        run.join_images(config.images)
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


def write_run(run: Run, path: Path, config_path: str | Path | None, image_folder: str | Path | None) -> Path:
    with system_errors():
        run.session.need_run("report")
        config = _configure(config_path, run)
        if _is_markdown(path):
            return _save(path, run_markdown(run, config.title))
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


def write_comparison(comparison: Comparison, path: Path, by: list[str], config_path: str | Path | None) -> Path:
    with system_errors():
        a, b = comparison.a, comparison.b
        config, session = _configure(config_path, *{id(run): run for run in (a, b)}.values()), a.session
        context: dict[str, Any] = {
            "a": a,
            "b": b,
            "config": config,
            "group_name": findings.group_name,
            "versions": VERSIONS,
        }
        context |= {"manifests": [run.session.folder.manifest for run in (a, b)], "obstacles": findings.obstacles(a)}
        if not comparison.is_same_protocol:
            context |= {"overall": None, "verdicts": content.ask(session, comparison.verdicts_query)}
        else:
            # Slices that were asked for stand in place of the automatic ones.
            config = replace(config, slices=[*[SliceSpec(", ".join(by), by)] * bool(by), *config.slices])
            config.attribute_slices &= not config.slices and not _is_markdown(path)
            context |= {
                "overall": comparison.summary,
                "classes": session.fetch(f"from ({comparison.per_class_query}) order by difference, label")[
                    : content.MOST_CLASSES * 5
                ],
                "slices": _compared_slices(comparison, config),
                "changes": session.fetch(
                    session.db.sql("analysis/changes_by_class", changes=comparison.objects_query), is_ours=True
                ),
            }
        return _save(path, render_page("comparison.md" if _is_markdown(path) else "comparison.html", **context))


def _compared_slices(comparison: Comparison, config: Config) -> list[content.Table]:
    tables = []
    for spec in content.slice_specs(comparison.a.session, config):
        try:
            tables.append(_compared_slice(comparison, spec))
        except OidsqlError:
            if spec in config.slices:  # Nobody asked for the others, and the runs need not share every column.
                raise
    return tables


def _compared_slice(comparison: Comparison, spec: SliceSpec) -> content.Table:
    session = comparison.a.session
    chosen = Slice(session, spec.where, spec.by)
    rows = [row for row in session.fetch(comparison.query(spec.where, spec.by)) if row["boxes"]][: content.MOST_ROWS]
    with session.showing():
        shown = chosen.sql()
    return content.Table(
        shown, rows, spec.title, keys=tuple(chosen.keys(per_class=False)), is_numbered=spec.is_numbered
    )
