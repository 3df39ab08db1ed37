"""Writes the report of a run or of a comparison."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from oidsql.engine.progress import Progress
from oidsql.engine.step import Step
from oidsql.formats.reading.files import Files
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Several, several
from oidsql.model.value import Value
from oidsql.questions.runs.clusters import clusters_in_words
from oidsql.questions.runs.late_images import join_images
from oidsql.questions.runs.session import Session, sharing
from oidsql.questions.runs.slices import Selection
from oidsql.report import changes, comparison, content, findings, run_tables
from oidsql.report.comparison import MOST_CHANGED_CLASSES, Compared
from oidsql.report.config import SECTIONS, Config, SliceSpec, blamed_on, read_config
from oidsql.report.pages import is_markdown, render_page, save

MOST_CLASSES_IN_SHORT = 10


class Gate(Value, frozen=True):
    max_drop: float
    failures: Sequence[str]


class Asked(Value, frozen=True):
    """What was given for one report, beside its config."""

    # Whether a table of images was.
    has_images: bool = False
    image_folder: str | Path | None = None
    progress: bool = True
    selection: Selection = Selection()
    gate: Gate | None = None


def configure(sessions: Sequence[Session], path: str | Path | None, images: object, encoding: Several) -> Config:
    """Read the config, and join its table of images to the runs, then the one that was given beside it."""
    files = Files(sessions[0].scratch, several(encoding))
    config = read_config(files, path)
    for session in dict.fromkeys(sessions):
        for table, place in ((config.images, config.place_of("images")), (images, None)):
            if table is not None:
                with blamed_on(place):
                    join_images(session, table, files)
    files.check_encodings_used()
    return config


def _reads_images(config: Config, sections: Collection[str]) -> bool:
    """Whether any table of the report can show a column of the images."""
    return bool(
        ("slices" in sections and (config.slices or config.attribute_slices))
        or ("tables" in sections and config.tables)
    )


def _checked_folder(config: Config, asked: Asked, *, draws: bool, reads_images: bool) -> Path | None:
    """The folder of photographs, once no option is found to be without effect."""
    if asked.image_folder and not draws:
        raise OidsqlError("--image-folder is for pictures, which this report does not have. Leave it out.")
    if asked.has_images and not reads_images:
        raise OidsqlError("--images is for slices and tables, and this report has none. Leave it out, or ask for one.")
    if draws and config.image_folder and not asked.image_folder and not Path(config.image_folder).is_dir():
        raise OidsqlError(f"{config.place_of('image_folder')}: {config.image_folder} is not a folder. Correct it.")
    return Path(folder) if draws and (folder := asked.image_folder or config.image_folder) else None


def run_page(session: Session, config: Config, asked: Asked, *, is_short: bool) -> str:
    session.need_run("report")
    run = session.results
    draws = not is_short and "images" in config.sections and config.worst_images > 0 and run.protocol.geometry.has_place
    reads_images = draws or bool(config.cluster_by and not is_short) or _reads_images(config, config.sections)
    folder = _checked_folder(config, asked, draws=draws, reads_images=reads_images)
    report, possible = ("a Markdown summary", ("slices", "tables")) if is_short else ("this report", SECTIONS)
    config.warn_of_unused(report, possible, has_intervals=config.intervals and not is_short, reads_images=reads_images)
    with Progress(is_wanted=asked.progress, stages={content.STAGE: 1}) as progress:
        parts = content.gather(
            session, config.replace(cluster_by=None) if is_short else config, folder, progress, is_short=is_short
        )
    return render_page(
        "run.md" if is_short else "run.html",
        run=run,
        manifest=session.folder.manifest,
        config=config,
        found=parts,
        obstacles=findings.obstacles(run, session.data),
        findings=findings.findings(run, parts),
        clustering=config.intervals and not is_short and clusters_in_words([session], config.cluster_by),
        baseline_name=findings.baseline_name(run),
        why_not_calibrated=content.why_not_calibrated(session),
    )


def write_run(session: Session, path: Path, config: Config, asked: Asked) -> Path:
    return save(path, run_page(session, config, asked, is_short=is_markdown(path)))


def _changes(
    compared: Compared, config: Config, asked: Asked, sections: list[str], *, is_short: bool
) -> dict[str, Any]:
    pair, selection, evidence = compared.pair, asked.selection, compared.evidence
    is_class_table = selection == Selection(per_class=True) and "classes" in sections and not is_short
    wanted = [SliceSpec.of(selection)] if selection and not is_class_table else []
    # Slices that were asked for stand in place of the automatic ones.
    shown = config.in_short() if selection.has_expressions or config.slices else config
    searches = "slices" in sections and config.attribute_slices and evidence.intervals
    with Progress(is_wanted=asked.progress, stages=comparison.STAGES) as progress, sharing([pair.a, pair.b]):
        parts = comparison.gather(compared, shown, wanted, selection.figure, progress, searches=searches)
    first, second = pair.a.results, pair.b.results
    said = changes.changes(parts, first.headline_name, compared.names, has_same_figures=first.summary == second.summary)
    if is_short and shown is config and config.attribute_slices and "slices" in sections:
        titles = {finding.table for finding in said}
        automatic = [table for table in parts["slices"][len(wanted) :] if table.title in titles]
        parts["slices"] = [*parts["slices"][: len(wanted)], *automatic]
        parts["slices note"] = "Of the automatic slices, only those that a finding names are shown."
    parts["classes"] = parts["classes"].cut(MOST_CLASSES_IN_SHORT if is_short else run_tables.MOST_CLASSES)
    parts["objects"] = parts["objects"].cut(MOST_CHANGED_CLASSES)
    clustering = evidence.intervals and clusters_in_words([pair.a, pair.b], evidence.cluster_by)
    return parts | {"findings": said, "clustering": clustering, "tone": comparison.tone(parts["overall"])}


def comparison_page(compared: Compared, config: Config, asked: Asked, rules: Step | None, template: str) -> str:
    """`rules` splits the gap between two protocols, if it can be split. Any `template` but the HTML page's is short."""
    pair, evidence, is_short = compared.pair, compared.evidence, template != "comparison.html"
    has_figures = pair.is_same_protocol or bool(asked.selection)
    possible = ["tables", *["reasons", "classes", "slices"] * has_figures]
    possible += [] if is_short else ["provenance", *["errors", "images"] * has_figures]
    sections = [name for name in config.sections if name in possible]
    draws = "images" in sections and config.worst_images > 0 and pair.a.protocol.geometry.has_place
    reads_images = asked.selection.has_expressions or evidence.cluster_by is not None or _reads_images(config, sections)
    folder = _checked_folder(config, asked, draws=draws, reads_images=reads_images)
    config.warn_of_unused(
        "this comparison", possible, has_intervals=has_figures and evidence.intervals, reads_images=reads_images
    )
    if has_figures:
        with blamed_on(config.place_of("cluster_by") if evidence.cluster_by == config.cluster_by else None):
            if evidence.cluster_by:
                evidence.clusters([pair.a])
        parts = _changes(compared, config, asked, sections, is_short=is_short)
        parts["pictures"] = (
            compared.lost_pictures(config.worst_images, folder) if draws and parts["overall"]["lost"] else []
        )
    else:
        parts = {"verdicts": compared.verdicts(), "rules": compared.rules(rules) if rules else None}
    by_run = [
        run_tables.own_tables(session, config, name, f", in {name}") if "tables" in sections else []
        for name, session in zip(compared.names, (pair.a, pair.b), strict=True)
    ]
    return render_page(
        template,
        a=pair.a.results,
        b=pair.b.results,
        names=compared.names,
        config=config,
        sections=["slices", *sections] if parts.get("slices") and "slices" not in sections else sections,
        found=parts | {"own": [table for both in zip(*by_run, strict=True) for table in both]},
        gate=asked.gate,
        manifests=[pair.a.folder.manifest, pair.b.folder.manifest],
        obstacles=findings.obstacles(pair.a.results, pair.a.data),
    )
