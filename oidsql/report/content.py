"""Asks the run every question that its report answers. Each table keeps the SQL that made it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any

from oidsql import syntax
from oidsql.analysis import questions
from oidsql.analysis.measure import Resampling
from oidsql.analysis.session import Session
from oidsql.analysis.slices import Selection, Slice
from oidsql.database import Row, without_last_semicolon
from oidsql.errors import OidsqlError, QueryError
from oidsql.report.config import Config, SliceSpec
from oidsql.run import Run
from oidsql.templates import identifier, literal

MOST_CLASSES, MOST_CONFUSIONS, MOST_ROWS = 2000, 15, 500
MOST_ATTRIBUTES, MOST_VALUES, COLUMNS_AT_ONCE = 10, 12, 8
FIGURES_WITH_INTERVALS = 3
_SIZES = {
    "relative_area": (
        (0.001, "1 under 0.1%"),
        (0.01, "2 0.1% to 1%"),
        (0.1, "3 1% to 10%"),
        (None, "4 over 10%"),
    ),
    "pixel_area": ((1024, "1 under 32 x 32 pixels"), (9216, "2 up to 96 x 96"), (None, "3 larger")),
}


@dataclass
class Table:
    sql: str
    rows: list[Row]
    title: str = ""
    note: str = ""
    # For a slice, the columns that name its groups.
    keys: tuple[str, ...] = ()
    is_numbered: bool = False

    @property
    def shown_sql(self) -> str:
        return "\n".join(line.rstrip() for line in self.sql.splitlines() if line.strip())


def ask(session: Session, sql: str, **about: Any) -> Table:
    return Table(sql, session.fetch(sql), **about)


def _ask_ranked(session: Session, build: Callable[[], str], **about: Any) -> Table:
    """The SQL that is shown must not depend on how many passes this machine needs."""
    rows = session.fetch(build())
    with session.showing():
        return Table(build(), rows, **about)


def _with_few_values(session: Session, names: dict[str, list[str]], skipped: set[str]) -> Iterator[tuple[str, str]]:
    for scope, every in names.items():
        columns = [name for name in every if name.lower() not in skipped]
        for start in range(0, len(columns), COLUMNS_AT_ONCE):
            some = columns[start : start + COLUMNS_AT_ONCE]
            query = session.db.sql("analysis/attribute_values", scope=scope, names=some)
            counts = session.fetch(query)[0].values()
            yield from ((scope, name) for name, values in zip(some, counts, strict=True) if 2 <= values <= MOST_VALUES)


def slice_specs(session: Session, config: Config) -> list[SliceSpec]:
    """The user's slices, then one for each attribute with a few values, then size."""
    if not config.attribute_slices:
        return config.slices
    joined = [name for names in session.joins.values() for name in names]
    names = {
        "boxes": session.data.objects.attributes,
        "images": list(dict.fromkeys([*session.data.images.attributes, *joined])),
    }
    names["classes"] = [
        "frequency",
        *session.data.classes.attributes,
        *["description_type"] * (session.data.truth_format == "omnilabel"),
    ]
    written = {
        text.strip('"').lower() for spec in config.slices if not spec.selection.where for text in spec.selection.by
    }
    specs = [
        SliceSpec(name, Selection(by=(f"{scope}.{identifier(name)} as value",)))
        for scope, name in islice(_with_few_values(session, names, written), MOST_ATTRIBUTES + 1)
    ]
    if size := session.fetch(session.db.sql("analysis/size_measure"))[0]["size"]:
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
    return [*config.slices, *specs[: MOST_ATTRIBUTES + 1]]


def with_groups(table: Table, spec: SliceSpec, keys: list[str]) -> Table:
    """A slice's table: its groups that have boxes, each class by its name."""
    rows = [row for row in table.rows if row["boxes"]]
    note = f"Only the first {MOST_ROWS} of {len(rows):,} groups are shown." * (len(rows) > MOST_ROWS)
    shown = (*keys[:-2], "name") if spec.selection.per_class else tuple(keys)
    return Table(table.sql, rows[:MOST_ROWS], spec.title, note if rows else "No box is in it.", shown, spec.is_numbered)


def slice_table(session: Session, spec: SliceSpec) -> Table:
    chosen = Slice(session, spec.selection)
    return with_groups(_ask_ranked(session, chosen.sql), spec, chosen.keys)


def own_table(session: Session, entry: dict[str, str]) -> Table:
    sql = without_last_semicolon(entry["sql"]).strip()
    try:
        with session.prepared(sql), session.db.relation(syntax.in_fixed_order(session.db, sql)) as relation:
            assert relation is not None
            found = relation.limit(MOST_ROWS + 1).fetchall()
            rows = [dict(zip(relation.columns, row, strict=True)) for row in found]
    except QueryError as error:
        raise OidsqlError(f"The report's table {entry['title']!r} failed: {error}") from None
    note = entry.get("note", "") + f" Only the first {MOST_ROWS} rows are shown." * (len(rows) > MOST_ROWS)
    return Table(sql, rows[:MOST_ROWS], entry["title"], note.strip())


def _intervals(session: Session, config: Config, figure: str, *, per_class: bool) -> Table:
    def build() -> str:
        whole = Slice(session, Selection(per_class=per_class, figure=figure))
        resamples = whole.sql(Resampling(config.resamples, config.seed), with_overall=True)
        return session.db.sql("analysis/margins", resamples=resamples, per_class=per_class)

    return _ask_ranked(session, build)


def _errors(session: Session) -> dict[str, Table]:
    session.materialise("typed_errors")
    return {
        "errors": ask(session, questions.errors()),
        "confusions": ask(session, questions.confusions(MOST_CONFUSIONS)),
    }


def _operating_points(session: Session, config: Config) -> dict[str, Table]:
    best = ask(session, questions.thresholds(None, None, None))
    best.rows.sort(key=lambda row: row["label"] is not None)  # The row for all classes first.
    if "images" not in config.sections or session.rules.similarity == "label":
        return {"thresholds": best}
    lowest = literal(float("-inf") if best.rows[0]["threshold"] is None else best.rows[0]["threshold"])
    worst = ask(
        session,
        f"select * from image_metrics({lowest}) where mistakes > 0 "
        f"order by mistakes desc, image_id limit {config.worst_images}",
    )
    drawn = ask(
        session,
        session.db.sql("analysis/drawn_boxes", image_ids=[row["image_id"] for row in worst.rows], lowest=lowest),
    )
    return {"thresholds": best, "worst": worst, "drawn": drawn}


def gather(run: Run, config: Config) -> dict[str, Any]:
    """The tables of the chosen sections, by name. The findings on the first screen draw on whichever there are."""
    session, rules, wanted = run.session, run.rules, set(config.sections)
    work: dict[str, Callable[[Session], Any]] = {}

    def simple(name: str, sql: str) -> None:
        work[name] = lambda own: ask(own, sql)

    if config.intervals:
        names = [rules.headline.name, *(figure.name for figure in rules.plain_figures if figure.measure == "ap")]
        for index, name in enumerate(list(dict.fromkeys(names))[:FIGURES_WITH_INTERVALS]):
            by_class = (
                index == 0 and rules.has_class_figures and "classes" in wanted and rules.headline in rules.plain_figures
            )
            work[f"interval {name}"] = lambda own, name=name, by_class=by_class: _intervals(
                own, config, name, per_class=by_class
            )  # type: ignore[misc]
    if wanted & {"errors", "confusions"}:
        work["error tables"] = _errors
    work["threshold tables"] = lambda own: _operating_points(own, config)
    specs = slice_specs(session, config) if "slices" in wanted else []
    for index, spec in enumerate(specs):
        work[f"slice {index}"] = lambda own, spec=spec: slice_table(own, spec)  # type: ignore[misc]
    simple("reasons", "select * from reasons")
    simple(
        "classes",
        f"select * from class_metrics where boxes > 0 or fp > 0 order by boxes desc, label limit {MOST_CLASSES}",
    )
    if "classes" in wanted and rules.has_class_figures:
        simple("curves", session.db.sql("analysis/curve_paths"))
    if "hierarchy" in wanted and session.data.has_hierarchy:
        simple(
            "hierarchy",
            "select label, name, parents, ap, boxes from classes left join class_metrics using "
            "(label, name) order by name, label",
        )
    if "calibration" in wanted and session.data.has_probabilities:
        simple("calibration", questions.calibration(session, 10))
    if "statistics" in wanted:
        for by in ("dataset", "images", "sizes"):
            simple(f"statistics by {by}", questions.statistics(by))
        simple("statistics by classes", questions.statistics("classes") + " order by instances desc, label limit 12")

    with ThreadPoolExecutor(session.parallel_queries) as pool:
        tables = dict(zip(work, pool.map(lambda job: job(session.sibling()), work.values()), strict=True))
    tables |= tables.pop("error tables", {}) | tables.pop("threshold tables")
    tables["slices"] = [tables.pop(f"slice {index}") for index in range(len(specs))]
    tables["own"] = [own_table(session, entry) for entry in config.tables] if "tables" in wanted else []
    return tables
