"""The tables of a run's report. Each is made from the question that its command asks."""

from __future__ import annotations

from collections.abc import Sequence

from oidsql.engine.database import without_last_semicolon
from oidsql.engine.relations import AllRows
from oidsql.engine.step import Step
from oidsql.model.errors import count
from oidsql.model.reasons import EXPLANATIONS, LOOSE
from oidsql.model.results import Row
from oidsql.questions.calibration import Calibration
from oidsql.questions.confusions import Confusions
from oidsql.questions.errors import Errors
from oidsql.questions.find import Find
from oidsql.questions.losses import Losses
from oidsql.questions.question import Question
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.slices import divide
from oidsql.questions.slice import Slice
from oidsql.questions.statistics import Statistics
from oidsql.report.commands import RUN, asking, querying
from oidsql.report.config import Config, SliceSpec, blamed_on
from oidsql.report.gallery import own_rows
from oidsql.report.tables import MOST_ROWS, Column, Table, group_columns, plain_columns, with_bar

MOST_CLASSES, MOST_CONFUSIONS, COMMONEST_CLASSES = 2000, 15, 9
_EXTRAS = {"ap50": "AP50", "phrase_ap": "Phrase AP", "corloc": "CorLoc", "sq": "SQ", "rq": "RQ"}
RULE = Column("rule", "Rule", "prose", source=None)


class ClassRows(Step, frozen=True):
    template = "report/classes"
    headline: str
    ranks: bool
    extras: Sequence[str]


class CountBands(Step, frozen=True):
    template = "report/count_bands"
    counted: str


class CommonestClasses(Step, frozen=True):
    template = "report/commonest_classes"
    most: int


def asked(session: Session, title: str, question: Question, *columns: Column) -> Table:
    return Table(title, columns, session.rows(question.step(session)), [asking(question)])


def queried(session: Session, title: str, step: Step, *columns: Column) -> Table:
    return Table(title, columns, session.rows(step), [querying(step)])


def barred(table: Table, key: str, colour: str = "tp") -> Table:
    return table.replace(
        columns=[with_bar(one, table.rows, colour) if one.key == key else one for one in table.columns]
    )


def with_rules(rows: list[Row]) -> list[Row]:
    return [row | {"rule": (EXPLANATIONS | LOOSE)[row["reason"]]} for row in rows]


def losses(name: str, rows: list[Row]) -> Table:
    columns = [
        Column("reason", "Reason", "name"),
        with_bar(Column("ap_loss", f"{name} lost"), rows, "fp"),
        Column("boxes", "Boxes", "count"),
        Column("detections", "Detections", "count"),
        RULE,
    ]
    return Table(f"Where the {name} goes", columns, with_rules(rows), [asking(Losses(by=("reason",)))])


def reasons(session: Session) -> Table:
    columns = Column("verdict", "Verdict", "text"), Column("detections", "Detections", "count")
    share = Column("share", "Share", "share", bar="tone")
    table = queried(
        session, "Detections by reason", AllRows("reasons"), Column("reason", "Reason", "name"), *columns, share, RULE
    )
    return table.replace(rows=with_rules(list(table.rows)), tones=[row["verdict"] for row in table.rows])


def classes(session: Session, class_rows: list[Row]) -> Table:
    """The weakest first, under the row for all."""
    scoring = session.protocol.scoring
    extras = [name for name in _EXTRAS if class_rows and name in class_rows[0]]
    figures = [Column("ap", scoring.class_figure, bar="tp"), *(Column(name, _EXTRAS[name]) for name in extras)]
    columns = [
        Column("name", "Class", "name"),
        *figures * scoring.has_class_figures,
        Column("boxes", "Boxes", "count"),
        *[Column("short_threshold", "Lowest score", "exact")]
        * (scoring.ranks and not session.results.counts["has_one_score"]),
        *(Column(key, title, "count") for key, title in {"tp": "Right", "fp": "Wrong", "missed": "Missed"}.items()),
        Column("precision", "Precision"),
        Column("recall", "Recall"),
    ]
    table = queried(session, "Classes", ClassRows(scoring.headline.name, scoring.ranks, extras), *columns)
    if empty := sum(row["ap"] is None and not row["boxes"] and row["fp"] > 0 for row in class_rows):
        table = table.replace(note=f"It leaves out {count(empty, 'class')} with false positives but no boxes.")
    if len(table.rows) > MOST_CLASSES:
        table = table.replace(rows=sorted(table.rows, key=lambda row: -row["boxes"])).cut(MOST_CLASSES, "largest")
        table = table.replace(rows=sorted(table.rows, key=lambda row: (row["label"] is not None, row["ap"] or 0)))
    return table.replace(tones=["total" * (row["label"] is None) for row in table.rows])


def with_intervals(table: Table, rows: list[Row], cluster_by: str | None, *, has_joins: bool) -> Table:
    """The table of classes, with the intervals of these rows of a slice by class."""
    spans = {row["label"]: {key: row[key] for key in ("ap_low", "ap_high")} for row in rows if row["label"] is not None}
    column = Column("ap_low", "95% interval", until="ap_high", source=1)
    question = Slice(per_class=True, intervals=True, cluster_by=cluster_by)
    return table.replace(
        columns=[*table.columns[:2], column, *table.columns[2:]],
        rows=[row | spans.get(row["label"], {}) for row in table.rows],
        commands=[*table.commands, asking(question, has_joins=has_joins and cluster_by is not None)],
    )


def slice_table(session: Session, spec: SliceSpec) -> Table:
    name, selection = session.protocol.scoring.class_figure, spec.selection
    with blamed_on(spec.place):
        division = divide(session, selection)
        rows = session.rows(division.step(session))
    columns = [
        *group_columns(division.keys, per_class=selection.per_class),
        Column("normalized_ap", f"Normalized {name}", bar="tp"),
        Column("ap", name),
        Column("boxes", "Boxes", "count"),
        Column("classes", "Classes", "count"),
    ]
    command = asking(Slice(**selection.fields()), has_joins=bool(session.joins))
    return Table(
        spec.title, columns, rows, [command], "No box is in it." * (not any(row["boxes"] for row in rows))
    ).cut()


def weak_slices(rows: list[Row], name: str, cluster_by: str | None, runs: Sequence[str], *, has_joins: bool) -> Table:
    """The findings of one run, or of the change between two."""
    columns = [
        Column("where", "Where", "code"),
        Column("effect", f"Effect on {name}", "change"),
        Column("images", "Images", "count"),
        Column("boxes", "Boxes", "count"),
        *[Column("missed", "Missed", "count")] * (len(runs) == 1),
    ]
    return Table("Weak slices", columns, rows, [asking(Find(cluster_by=cluster_by), runs, has_joins=has_joins)])


def errors(session: Session) -> Table:
    columns = Column("error", "Type", "name"), Column("cost", "Gain", "change"), Column("count", "Count", "count")
    return barred(
        asked(session, "Error types", Errors(), *columns, Column("meaning", "Meaning", "prose")), "cost", "fp"
    )


def confusions(session: Session) -> Table:
    columns = [
        Column("true_name", "True class", "name"),
        Column("predicted_name", "Taken for", "text"),
        Column("objects", "Objects", "count"),
        Column("detections", "Detections", "count"),
        Column("relation", "Which is its", "text"),
    ]
    table = asked(session, "Confusions", Confusions(MOST_CONFUSIONS + 1), *columns).replace(
        commands=[asking(Confusions())]
    )
    return barred(table.cut(MOST_CONFUSIONS, is_whole=False), "objects", "fp")


def calibration(session: Session) -> Table:
    columns = [
        Column("score_from", "Scores", "plain", until="score_to"),
        Column("detections", "Detections", "count"),
        Column("mean_score", "Mean score"),
        Column("precision", "Right"),
        Column("gap", "Gap", "change"),
    ]
    return asked(session, "Reliability table", Calibration(), *columns)


def statistics(session: Session) -> list[Table]:
    session.materialise("image_statistics")
    titles = {"images": "Images", "instances": "Instances", "crowds": "Crowds and groups", "classes": "Classes"}
    titles |= {"instances_per_image": "Instances an image", "classes_per_image": "Classes an image"}
    whole = asked(
        session, "The ground truth", Statistics(), *(Column(key, title, "count") for key, title in titles.items())
    )
    instances, images = Column("instances", "Instances", "count"), Column("images", "Images", "count")
    name, size = Column("name", "Class", "name"), Column("relative_area_up_to", "Share of the image, up to", "share")
    parts = [
        queried(
            session, f"The {COMMONEST_CLASSES} commonest classes", CommonestClasses(COMMONEST_CLASSES), name, instances
        ),
        asked(session, "Instance size", Statistics("sizes"), size, instances),
        *(
            queried(
                session,
                f"{kind} in an image",
                CountBands(kind.lower()),
                Column("up_to", f"{kind}, up to", "count"),
                images,
            )
            for kind in ("Instances", "Classes")
        ),
    ]
    return [whole, *(barred(table, table.columns[-1].key) for table in parts if table.rows)]


def own_tables(session: Session, config: Config, run: str = RUN, ending: str = "") -> list[Table]:
    tables = []
    for place, entry in enumerate(config.tables, 1):
        with blamed_on(config.entry("tables", place, entry.title)):
            names, rows = own_rows(session, entry.sql, MOST_ROWS + 1)
        command = querying(without_last_semicolon(entry.sql).strip(), run, has_joins=bool(session.joins))
        table = Table(entry.title + ending, plain_columns(names, rows), rows, [command], entry.note)
        tables.append(table.cut(is_whole=False))
    return tables
