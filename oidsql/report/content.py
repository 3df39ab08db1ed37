"""Asks the run every question that its report answers. Each table keeps the SQL that made it."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any

from oidsql.engine import syntax
from oidsql.engine.database import without_last_semicolon
from oidsql.engine.relations import AllRows
from oidsql.engine.step import Chosen, Query, Step, shown
from oidsql.engine.templates import identifier, literal
from oidsql.model.errors import OidsqlError, QueryError
from oidsql.model.protocol import Protocol
from oidsql.model.results import Row
from oidsql.model.value import Value
from oidsql.questions.calibration import Calibration
from oidsql.questions.confusions import Confusions
from oidsql.questions.errors import Errors
from oidsql.questions.question import Question
from oidsql.questions.runs.intervals import with_intervals
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.slices import Selection, divide
from oidsql.questions.search.axes import axes_of
from oidsql.questions.search.findings import search
from oidsql.questions.statistics import Statistics
from oidsql.questions.thresholds import Thresholds
from oidsql.report.config import Config, SliceSpec, TableEntry

MOST_CLASSES, MOST_CONFUSIONS, MOST_ROWS = 2000, 15, 500
MOST_ATTRIBUTES, MOST_VALUES, COLUMNS_AT_ONCE = 10, 12, 8
FIGURES_WITH_INTERVALS, COMMONEST_CLASSES = 3, 12
_SIZES = {
    "relative_area": (
        (0.001, "1 under 0.1%"),
        (0.01, "2 0.1% to 1%"),
        (0.1, "3 1% to 10%"),
        (None, "4 over 10%"),
    ),
    "pixel_area": ((1024, "1 under 32 x 32 pixels"), (9216, "2 up to 96 x 96"), (None, "3 larger")),
}


class ReportTable(Value, frozen=True):
    query: Query
    rows: list[Row]
    title: str = ""
    note: str = ""
    # For a slice, the columns that name its groups.
    keys: tuple[str, ...] = ()
    is_numbered: bool = False

    @property
    def shown_sql(self) -> str:
        return "\n".join(line.rstrip() for line in shown(self.query).splitlines() if line.strip())


class AttributeValues(Step, frozen=True):
    template = "questions/attribute_values"
    scope: str
    names: list[str]


class LargestClasses(Step, frozen=True):
    template = "questions/report_classes"
    most: int


class CurvePaths(Step, frozen=True):
    template = "questions/curve_paths"
    curves: Step


class WorstImages(Step, frozen=True):
    template = "questions/worst_images"
    lowest: float
    most: int


class DrawnBoxes(Step, frozen=True):
    template = "questions/drawn_boxes"
    protocol: Protocol
    image_ids: list[str]
    lowest: float


def ask(session: Session, query: Query | Question) -> ReportTable:
    step = query.step(session) if isinstance(query, Question) else query
    return ReportTable(step, session.rows(step))


def _with_few_values(session: Session, names: dict[str, list[str]], skipped: set[str]) -> Iterator[tuple[str, str]]:
    for scope, every in names.items():
        columns = [name for name in every if name.lower() not in skipped]
        for start in range(0, len(columns), COLUMNS_AT_ONCE):
            some = columns[start : start + COLUMNS_AT_ONCE]
            counts = session.rows(AttributeValues(scope, some))[0].values()
            yield from ((scope, name) for name, values in zip(some, counts, strict=True) if 2 <= values <= MOST_VALUES)


def slice_specs(session: Session, config: Config) -> list[SliceSpec]:
    """The user's slices, then one for each attribute with a few values, then size."""
    if not config.attribute_slices:
        return config.slice_specs
    joined = [name for names in session.joins.values() for name in names]
    names = {
        "boxes": list(session.data.objects.attributes),
        "images": list(dict.fromkeys([*session.data.images.attributes, *joined])),
    }
    names["classes"] = [
        "frequency",
        *session.data.classes.attributes,
        *["description_type"] * session.data.has_descriptions,
    ]
    written = {
        text.strip('"').lower() for spec in config.slice_specs if not spec.selection.where for text in spec.selection.by
    }
    specs = [
        SliceSpec(name, Selection(by=(f"{scope}.{identifier(name)} as value",)))
        for scope, name in islice(_with_few_values(session, names, written), MOST_ATTRIBUTES + 1)
    ]
    if size := session.rows(Chosen("questions/size_measure"))[0]["size"]:
        bands = " ".join(
            f"when {size} {'is not null' if top is None else f'< {top}'} then {literal(name)}"
            for top, name in _SIZES[size]
        )
        specs.insert(
            min(len(specs), MOST_ATTRIBUTES),
            SliceSpec(
                "Size (share of the image)" if size == "relative_area" else "Size",
                Selection(by=(f"case {bands} end as value",)),
                is_numbered=True,
            ),
        )
    return [*config.slice_specs, *specs[: MOST_ATTRIBUTES + 1]]


def with_groups(table: ReportTable, spec: SliceSpec, keys: list[str]) -> ReportTable:
    """A slice's table: its groups that have boxes, each class by its name."""
    rows = [row for row in table.rows if row["boxes"]]
    note = f"Only the first {MOST_ROWS} of {len(rows):,} groups are shown." * (len(rows) > MOST_ROWS)
    shown = (*keys[:-2], "name") if spec.selection.per_class else tuple(keys)
    return ReportTable(
        table.query, rows[:MOST_ROWS], spec.title, note if rows else "No box is in it.", shown, spec.is_numbered
    )


def slice_table(session: Session, spec: SliceSpec) -> ReportTable:
    division = divide(session, spec.selection)
    return with_groups(ask(session, division.step(session)), spec, division.keys)


def own_table(session: Session, entry: TableEntry) -> ReportTable:
    sql = without_last_semicolon(entry.sql).strip()
    try:
        with session.prepared(sql):
            names, found = session.db.head(syntax.in_fixed_order(session.db, sql), MOST_ROWS + 1)
    except QueryError as error:
        raise OidsqlError(f"The report's table {entry.title!r} failed: {error}") from None
    note = entry.note + f" Only the first {MOST_ROWS} rows are shown." * (len(found) > MOST_ROWS)
    return ReportTable(
        sql, [dict(zip(names, row, strict=True)) for row in found[:MOST_ROWS]], entry.title, note.strip()
    )


def _intervals(session: Session, config: Config, figure: str, per_class: bool) -> ReportTable:
    selection = Selection(per_class=per_class, figure=figure)
    return ask(session, with_intervals(session, selection, config.cluster_by, with_overall=True))


def _weak_slices(session: Session, config: Config) -> list[Row]:
    return search([session], axes_of(session, ()), None, config.cluster_by)


def _errors(session: Session) -> dict[str, ReportTable]:
    session.materialise("typed_errors")
    return {"errors": ask(session, Errors()), "confusions": ask(session, Confusions(MOST_CONFUSIONS))}


def _operating_points(session: Session, config: Config) -> dict[str, ReportTable]:
    best = ask(session, Thresholds()) if session.protocol.scoring.ranks else ReportTable("", [])
    best.rows.sort(key=lambda row: row["label"] is not None)  # The row for all classes first.
    if "images" not in config.sections or not session.protocol.geometry.has_place:
        return {"thresholds": best}
    lowest = next((row["threshold"] for row in best.rows[:1] if row["threshold"] is not None), -math.inf)
    worst = ask(session, WorstImages(lowest, config.worst_images))
    drawn = ask(session, DrawnBoxes(session.protocol, [row["image_id"] for row in worst.rows], lowest))
    return {"thresholds": best, "worst": worst, "drawn": drawn}


def _plain_tables(session: Session, wanted: Collection[str]) -> dict[str, Query | Question]:
    tables: dict[str, Query | Question] = {"reasons": AllRows("reasons"), "classes": LargestClasses(MOST_CLASSES)}
    if "classes" in wanted and session.protocol.scoring.has_class_figures and session.has("curves_of"):
        tables["curves"] = CurvePaths(session.definition("curves_of").replace(is_whole=True))
    if "hierarchy" in wanted and session.data.has_hierarchy:
        tables["hierarchy"] = Chosen("questions/hierarchy")
    if "calibration" in wanted and session.data.has_probabilities and session.has("calibration"):
        tables["calibration"] = Calibration()
    if "statistics" in wanted:
        tables |= {f"statistics by {by}": Statistics(by) for by in ("dataset", "images", "sizes")}
        tables["statistics by classes"] = AllRows(
            "class_statistics", order=("instances desc", "label"), limit=COMMONEST_CLASSES
        )
    return tables


def gather(session: Session, config: Config) -> dict[str, Any]:
    """The tables of the chosen sections, by name. The findings on the first screen draw on whichever there are."""
    scoring, wanted = session.protocol.scoring, set(config.sections)
    work: dict[str, Callable[[Session], Any]] = {}
    names = [scoring.headline.name, *(figure.name for figure in scoring.figures if figure.measure in ("ap", "quality"))]
    for index, name in enumerate(list(dict.fromkeys(names))[:FIGURES_WITH_INTERVALS] if config.intervals else ()):
        by_class = index == 0 and scoring.has_class_figures and "classes" in wanted and not scoring.headline.parts
        work[f"interval {name}"] = partial(_intervals, config=config, figure=name, per_class=by_class)
    if wanted & {"errors", "confusions"} and session.has("error_costs"):
        work["error tables"] = _errors
    work["threshold tables"] = partial(_operating_points, config=config)
    specs = slice_specs(session, config) if "slices" in wanted else []
    work |= {f"slice {index}": partial(slice_table, spec=spec) for index, spec in enumerate(specs)}
    if "slices" in wanted and config.attribute_slices:
        work["weak slices"] = partial(_weak_slices, config=config)
    work |= {name: partial(ask, query=query) for name, query in _plain_tables(session, wanted).items()}

    with ThreadPoolExecutor(session.parallel_queries) as pool:
        tables = dict(zip(work, pool.map(lambda job: job(session.sibling()), work.values()), strict=True))
    tables |= tables.pop("error tables", {}) | tables.pop("threshold tables")
    tables["slices"] = [tables.pop(f"slice {index}") for index in range(len(specs))]
    tables["own"] = [own_table(session, entry) for entry in config.tables] if "tables" in wanted else []
    return tables
