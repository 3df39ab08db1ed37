"""Asks a run all that its report shows, several questions at a time."""

from __future__ import annotations

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from oidsql.engine.progress import Progress
from oidsql.engine.relations import AllRows
from oidsql.engine.step import Chosen, Step
from oidsql.model.results import Row
from oidsql.questions.losses import Losses
from oidsql.questions.runs import intervals
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.slices import Selection
from oidsql.questions.runs.views import KeyedLosses, RowAccounts
from oidsql.questions.search.axes import axes_of
from oidsql.questions.search.findings import search
from oidsql.report import charts, run_tables
from oidsql.report.commands import RUN, asking, querying
from oidsql.report.config import Config, blamed_on
from oidsql.report.hierarchy import tree_of
from oidsql.report.pictures import Subject, pictures
from oidsql.report.slice_specs import slice_specs

FIGURES_WITH_INTERVALS = 3
STAGE = "Making the report"
Job = Callable[[Session], dict[str, Any]]


class WorstImages(Step, frozen=True):
    template = "report/worst_images"
    losses: Step
    most: int


def _losses(session: Session, worst_images: int) -> dict[str, Any]:
    by_reason = session.rows(Losses(by=("reason",)).step(session))
    worst = session.rows(WorstImages(KeyedLosses.of(session.protocol, session.data).losses, worst_images))
    return {"losses": run_tables.losses(session.results.headline_name, by_reason), "worst": worst}


def _intervals(session: Session, config: Config, figure: str, *, per_class: bool) -> dict[str, Any]:
    with blamed_on(config.place_of("cluster_by")):
        step = intervals.with_intervals(
            session, Selection(per_class=per_class, figure=figure), config.cluster_by, with_overall=True
        )
        rows = session.rows(step)
    return {f"interval {figure}": rows[0] if rows else None, **({"class intervals": rows} if per_class else {})}


def _weak_slices(session: Session, config: Config) -> dict[str, Any]:
    with blamed_on(config.place_of("cluster_by")):
        rows = search([session], axes_of(session, ()), None, config.cluster_by)
    name, has_joins = session.results.headline_name, bool(session.joins)
    return {"weak slices": run_tables.weak_slices(rows, name, config.cluster_by, [RUN], has_joins=has_joins)}


def _errors(session: Session) -> dict[str, Any]:
    session.materialise("typed_errors")
    return {"errors": run_tables.errors(session), "confusions": run_tables.confusions(session)}


def _classes(session: Session, class_rows: list[Row], *, with_heat_map: bool) -> dict[str, Any]:
    """The best score for all classes, which this finds, is where the pictures and the matrix are cut."""
    table = run_tables.classes(session, class_rows)
    lowest = None if session.results.counts["has_one_score"] else table.rows[0].get("short_threshold")
    matrix = {"heat map": charts.heat_map(session, lowest)} if with_heat_map else {}
    return {"classes": table, "lowest": lowest, **matrix}


def _hierarchy(session: Session) -> dict[str, Any]:
    step = Chosen("report/hierarchy")
    return {"tree": tree_of(session.rows(step)), "tree command": querying(step)}


def _named(name: str, make: Callable[[Session], Any]) -> Job:
    return lambda session: {name: make(session)}


def _figures_with_intervals(session: Session) -> list[str]:
    scoring = session.protocol.scoring
    names = [scoring.headline.name, *(figure.name for figure in scoring.figures if figure.measure in ("ap", "quality"))]
    return list(dict.fromkeys(names))[:FIGURES_WITH_INTERVALS]


def _first_screen(session: Session, config: Config, figures: list[str]) -> list[Job]:
    scoring, wanted, jobs = session.protocol.scoring, config.sections, list[Job]()
    if session.results.headline is not None:
        jobs.append(partial(_losses, worst_images=config.worst_images))
    if "slices" in wanted and config.attribute_slices:
        jobs.append(partial(_weak_slices, config=config))
    for place, name in enumerate(figures):
        per_class = place == 0 and scoring.has_class_figures and "classes" in wanted and not scoring.headline.parts
        jobs.append(partial(_intervals, config=config, figure=name, per_class=per_class))
    return jobs


def _sections(session: Session, config: Config, class_rows: list[Row]) -> list[Job]:
    wanted, has_errors = set(config.sections), session.has("error_costs")
    has_curves = session.protocol.scoring.has_class_figures and session.has("curves_of")
    jobs: dict[Job, object] = {
        _errors: wanted & {"errors", "confusions"} and has_errors,
        partial(_classes, class_rows=class_rows, with_heat_map="confusions" in wanted and has_errors): True,
        _named("curves", charts.curve_paths): "classes" in wanted and has_curves,
        _named("reasons", run_tables.reasons): "reasons" in wanted,
        _hierarchy: "hierarchy" in wanted and session.data.has_hierarchy,
        _named("calibration", run_tables.calibration): "calibration" in wanted and not why_not_calibrated(session),
        _named("statistics", run_tables.statistics): "statistics" in wanted,
    }
    return [job for job, is_wanted in jobs.items() if is_wanted]


def why_not_calibrated(session: Session) -> str | None:
    if not session.has("calibration") or session.results.counts["has_one_score"]:
        return "there are no scores to rank by"
    return None if session.data.has_probabilities else "some scores lie outside 0 to 1"


def gather(
    session: Session, config: Config, folder: Path | None, progress: Progress, *, is_short: bool
) -> dict[str, Any]:
    """The parts of the chosen sections, by name. A summary that `is_short` has few of them."""
    found: dict[str, Any] = {"class rows": session.rows(AllRows("class_metrics"))}
    figures = _figures_with_intervals(session) * (config.intervals and not is_short)
    whole = RowAccounts.of(session.protocol, session.data, None).for_a_report(figures)
    jobs = _first_screen(session, config, figures)
    jobs += [] if is_short else _sections(session, config, found["class rows"])
    if session.passes.is_large and "slices" in config.sections:
        session.materialise("slice_boxes")
    slices = slice_specs(session, config.in_short() if is_short else config) if "slices" in config.sections else None
    specs = slices.specs if slices else []
    jobs += [_named(f"slice {place}", partial(run_tables.slice_table, spec=spec)) for place, spec in enumerate(specs)]
    with session.passes.sharing(whole), ThreadPoolExecutor(session.parallel_queries) as pool:
        futures = [pool.submit(lambda job: job(session.sibling()), job) for job in jobs]
        progress.stage(STAGE, lambda: sum(future.done() for future in futures) / (len(futures) + 1))
        try:
            for future in futures:
                found |= future.result()
        finally:
            pool.shutdown(cancel_futures=True)
    found["slices"] = [found.pop(f"slice {place}") for place in range(len(specs))]
    found["slices note"] = slices.note if slices else ""
    found["own"] = run_tables.own_tables(session, config) if "tables" in config.sections else []
    if "class intervals" in found:
        spans = found["class intervals"]
        found["classes"] = run_tables.with_intervals(
            found["classes"], spans, config.cluster_by, has_joins=bool(session.joins)
        )
    if "images" in config.sections and not is_short and session.protocol.geometry.has_place:
        subjects = [
            Subject(image_id=row["image_id"], facts={"ap_loss": row["ap_loss"]}) for row in found.get("worst", ())
        ]
        lowest = -math.inf if found["lowest"] is None else found["lowest"]
        found["pictures"] = pictures(session, subjects, folder, crops=False, lowest=lowest)
        found["pictures command"] = asking(Losses(by=("image_id",)))
    return found
