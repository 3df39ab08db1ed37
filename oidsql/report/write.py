"""Writes the report of a run or of a comparison."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from oidsql.engine import database
from oidsql.engine.relations import AllRows
from oidsql.engine.step import Step
from oidsql.formats.reading.files import Files
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Several, several
from oidsql.questions.runs.clusters import clusters_in_words
from oidsql.questions.runs.comparison import OfChanges, Pair
from oidsql.questions.runs.intervals import Evidence
from oidsql.questions.runs.late_images import join_images
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.slices import Selection, divide
from oidsql.report import content, findings
from oidsql.report.config import SECTIONS, Config, SliceSpec, read_config
from oidsql.report.pages import render_page
from oidsql.report.pictures import pictures
from oidsql.report.summaries import run_markdown
from oidsql.store.commit import replacing_file
from oidsql.version import __version__

VERSIONS = {"oidsql": __version__, "DuckDB": database.VERSION}


def is_markdown(path: Path) -> bool:
    return path.suffix.lower() in (".md", ".markdown")


def configure(sessions: Sequence[Session], path: str | Path | None, images: object, encoding: Several) -> Config:
    """Read the config, and join its table of images to the runs, then the one that was given beside it."""
    files = Files(sessions[0].scratch, several(encoding))
    config = read_config(files, path)
    for session in dict.fromkeys(sessions):
        for table in (config.images, images):
            if table is not None:
                join_images(session, table, files)
    files.check_encodings_used()
    return config


def _reads_images(config: Config, sections: Collection[str]) -> bool:
    """Whether any table of the report can show a column of the images."""
    return bool(
        ("slices" in sections and (config.slices or config.attribute_slices))
        or ("tables" in sections and config.tables)
    )


def _unused_images() -> OidsqlError:
    return OidsqlError("--images is for slices and tables, and this report has none. Leave it out, or ask for one.")


def save(path: Path, text: str) -> Path:
    with replacing_file(path) as staged:
        staged.write_bytes(text.encode(errors="replace"))
    return path


def _families(table: content.ReportTable) -> dict[str | None, list[dict[str, Any]]]:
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


def write_run(
    session: Session, path: Path, config: Config, image_folder: str | Path | None, *, has_images: bool
) -> Path:
    """`has_images` says that a table of images was given for this report."""
    session.need_run("report")
    run, is_short = session.results, is_markdown(path)
    draws = not is_short and "images" in config.sections and config.worst_images and run.protocol.geometry.has_place
    if image_folder and not draws:
        raise OidsqlError("--image-folder is for the worst images, which this report does not show. Leave it out.")
    reads_images = bool(draws or (config.cluster_by and not is_short)) or _reads_images(
        config.in_short() if is_short else config, config.sections
    )
    if has_images and not reads_images:
        raise _unused_images()
    if is_short:
        config.warn_of_unused(
            "a Markdown summary", ("slices", "tables"), has_intervals=False, reads_images=reads_images
        )
        return save(path, run_markdown(session, config))
    config.warn_of_unused("this report", SECTIONS, has_intervals=config.intervals, reads_images=reads_images)
    tables, folder = content.gather(session, config), image_folder or config.image_folder
    in_pixels = session.data.units(run.protocol.geometry) == "pixels"
    page = render_page(
        "run.html",
        run=run,
        manifest=session.folder.manifest,
        config=config,
        tables=tables,
        families=_families(tables["hierarchy"]) if "hierarchy" in tables else {},
        pictures=pictures(tables, Path(folder) if folder else None, in_pixels=in_pixels),
        obstacles=findings.obstacles(run, session.data),
        findings=findings.findings(run, session.rows(AllRows("class_metrics")), tables),
        clustering=config.intervals and clusters_in_words([session], config.cluster_by),
        baseline_name=findings.baseline_name(run),
        group_name=findings.group_name,
        versions=VERSIONS,
    )
    return save(path, page)


def write_comparison(
    pair: Pair,
    path: Path,
    config: Config,
    asked: Selection,
    evidence: Evidence,
    rules: Step | None,
    *,
    has_images: bool,
) -> Path:
    """`rules` splits the gap between two protocols, if it can be split."""
    is_short, has_figures = is_markdown(path), pair.is_same_protocol or bool(asked)
    possible = [
        "tables",
        *["classes", "slices"] * has_figures,
        *([] if is_short else ["provenance", *["errors"] * has_figures]),
    ]
    sections = [name for name in config.sections if name in possible]
    # Slices that were asked for stand in place of the automatic ones.
    shown = config.in_short() if is_short or asked.has_expressions or config.slices else config
    reads_images = asked.has_expressions or evidence.cluster_by is not None or _reads_images(shown, sections)
    if has_images and not reads_images:
        raise _unused_images()
    config.warn_of_unused(
        "this comparison", possible, has_intervals=has_figures and evidence.intervals, reads_images=reads_images
    )
    own = [
        content.own_table(session, entry.replace(title=f"{entry.title}, in {side}"))
        for entry in (config.tables if "tables" in sections else ())
        for side, session in (("A", pair.a), ("B", pair.b))
    ]
    context: dict[str, Any] = {
        "a": pair.a.results,
        "b": pair.b.results,
        "config": config,
        "sections": sections,
        "tables": {"own": own},
        "manifests": [pair.a.folder.manifest, pair.b.folder.manifest],
        "obstacles": findings.obstacles(pair.a.results, pair.a.data),
        "group_name": findings.group_name,
        "versions": VERSIONS,
    }
    if not has_figures:
        context |= {"overall": None, "verdicts": content.ask(pair.a, pair.verdicts())}
        context["rules"] = pair.a.rows(rules) if rules else []
    else:
        is_class_table = asked == Selection(per_class=True) and "classes" in sections and not is_short
        wanted = [SliceSpec.of(asked)] if asked and not is_class_table else []
        specs = [*wanted, *(content.slice_specs(pair.a, shown) if "slices" in sections else ())]
        context |= {
            "overall": pair.a.rows(pair.overall(evidence))[0],
            "clustering": evidence.intervals and clusters_in_words([pair.a, pair.b], evidence.cluster_by),
            "classes": pair.a.rows(pair.classes(evidence).replace(order=("difference", "label"))),
            "slices": list(_compared_slices(pair, specs, [*wanted, *config.slice_specs], asked.figure, evidence)),
            "changes": pair.a.rows(OfChanges("questions/changes_by_class", pair.objects())),
            "sections": sections if "slices" in sections or not wanted else ["slices", *sections],
        }
    return save(path, render_page("comparison.md" if is_short else "comparison.html", **context))


def _compared_slices(
    pair: Pair, specs: list[SliceSpec], required: list[SliceSpec], figure: str | None, evidence: Evidence
) -> Iterator[content.ReportTable]:
    for spec in specs:
        selection = spec.selection.replace(figure=figure)
        try:
            rows, division = pair.a.rows(pair.rows(selection, evidence)), divide(pair.a, selection)
        except OidsqlError:
            if spec in required:  # Nobody asked for the others, and the runs need not share every column.
                raise
        else:
            titled = spec.replace(title=f"{spec.title} ({figure})" if figure else spec.title)
            yield content.with_groups(content.ReportTable(division.step(pair.a), rows), titled, division.keys)
