"""The tables of a comparison's report. Every difference is the second run's less the first's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from oidsql.engine.progress import Progress
from oidsql.engine.step import Step
from oidsql.model.errors import OidsqlError
from oidsql.model.results import Row
from oidsql.model.value import Value
from oidsql.questions.losses import Losses
from oidsql.questions.runs.comparison import Pair
from oidsql.questions.runs.intervals import Evidence
from oidsql.questions.runs.slices import Selection, divide
from oidsql.questions.search.axes import axes_of
from oidsql.questions.search.findings import search
from oidsql.report import run_tables
from oidsql.report.commands import Command, Word, asking, clustered_by, command, options_of
from oidsql.report.config import Config, SliceSpec, blamed_on
from oidsql.report.gallery import subject_of, with_boxes
from oidsql.report.pictures import Picture, pictures
from oidsql.report.slice_specs import slice_specs
from oidsql.report.tables import Column, Table, group_columns, with_bar

MOST_CHANGED_CLASSES = 15
# Each stage's share of the time.
STAGES = {"Comparing the classes": 2, "Comparing the losses": 2, "Searching the slices": 3, "Comparing the slices": 5}


class LostObjects(Step, frozen=True):
    template = "report/lost_objects"
    changes: Step
    most: int


def tone(row: Row) -> str:
    if not row["difference"] or not row.get("is_significant", True):
        return "noise"
    return "gain" if row["difference"] > 0 else "loss"


class Compared(Value, frozen=True):
    pair: Pair
    names: Sequence[str]
    evidence: Evidence

    def _command(self, name: str, *words: Word, reads_images: bool = False) -> Command:
        return command(name, self.names, *words, has_joins=reads_images and bool(self.pair.a.joins))

    def _differences(self, title: str, groups: list[Column], rows: list[Row], selection: Selection) -> Table:
        intervals, cluster_by = self.evidence.intervals, self.evidence.cluster_by
        columns = [
            *groups,
            Column("difference", "Change", "change"),
            *[Column("low", "95% interval", "change", until="high")] * intervals,
            Column("ap_a", self.names[0]),
            Column("ap_b", self.names[1]),
            Column("boxes", "Boxes", "count"),
            Column("difference", "Drawn", "drawing", source=None),
        ]
        more = clustered_by(cluster_by) or [Word("--no-intervals")] * (not intervals)
        reads_images = selection.has_expressions or cluster_by is not None
        typed = self._command("compare", *options_of(selection), *more, reads_images=reads_images)
        return Table(title, columns, rows, [typed], tones=list(map(tone, rows)))

    def classes(self) -> Table:
        """What is shown to have changed comes first, then the largest changes."""
        rows = self.pair.a.rows(self.pair.classes(self.evidence))
        rows.sort(key=lambda row: (not row.get("is_significant"), -abs(row["difference"] or 0), row["label"]))
        return self._differences("Classes", [Column("name", "Class", "name")], rows, Selection(per_class=True))

    def slices(self, specs: Sequence[SliceSpec], figure: str | None, *, are_required: bool) -> Iterator[Table | str]:
        """Nobody asked for an automatic slice, and the runs need not share its column. Then it gives only its title."""
        for spec in specs:
            selection = spec.selection.replace(figure=figure)
            try:
                with blamed_on(spec.place):
                    rows, keys = (
                        self.pair.a.rows(self.pair.rows(selection, self.evidence)),
                        divide(self.pair.a, selection).keys,
                    )
            except OidsqlError:
                if are_required or spec.place:
                    raise
                yield spec.title
            else:
                title = f"{spec.title} ({figure})" if figure else spec.title
                yield self._differences(
                    title, group_columns(keys, per_class=selection.per_class), rows, selection
                ).cut()

    def reasons(self) -> Table:
        question = Losses(by=("reason",))
        rows = (
            self.pair.a.rows(question.step_between(self.pair))
            if self.pair.change_of(self.pair.a.results.headline_name) is not None
            else []
        )
        columns = [
            Column("reason", "Reason", "name"),
            with_bar(Column("difference", "Change", "change"), rows, "tone"),
            *(Column(f"ap_loss_{side}", f"Lost in {name}") for side, name in zip("ab", self.names, strict=True)),
            run_tables.RULE,
        ]
        rows = run_tables.with_rules(rows)
        return Table("The change by reason", columns, rows, [asking(question, self.names)], tones=list(map(tone, rows)))

    def worse_slices(self) -> Table:
        first, cluster_by = self.pair.a, self.evidence.cluster_by
        rows = search([first, self.pair.b], axes_of(first, (), is_change=True), None, cluster_by)
        return run_tables.weak_slices(
            rows, first.results.headline_name, cluster_by, self.names, has_joins=bool(first.joins)
        )

    def objects(self) -> Table:
        rows = self.pair.a.rows(self.pair.objects_by_class())
        full = max((row[key] for row in rows for key in ("gained", "lost")), default=1)
        columns = [Column("name", "Class", "name"), Column("lost", "Lost", "count", bar="fp", full=full)]
        columns.append(Column("gained", "Gained", "count", bar="tp", full=full))
        return Table("Objects gained and lost", columns, rows, [self._command("compare --objects --per-class")])

    def lost_pictures(self, most: int, folder: Path | None) -> list[Picture]:
        """As the second run sees them."""
        lost = self.pair.a.rows(LostObjects(self.pair.objects(), most))
        subjects = [subject_of({"box_id": row["box_id"]}).replace(facts={}) for row in with_boxes(self.pair.b, lost)]
        return pictures(self.pair.b, subjects, folder, crops=True)

    def verdicts(self) -> Table:
        columns = [
            Column(f"{key}_{side}", f"{key.capitalize()} in {name}", "text")
            for side, name in zip("ab", self.names, strict=True)
            for key in ("verdict", "reason")
        ]
        columns.append(Column("detections", "Detections", "count"))
        return Table(
            "Verdicts that changed", columns, self.pair.a.rows(self.pair.verdicts()), [self._command("compare")]
        )

    def rules(self, rules: Step) -> Table:
        columns = [
            Column("rule", "Rule", "name"),
            Column("difference", "Change", "change"),
            Column("ap", "AP after it"),
        ]
        columns += [Column(f"in_{side}", f"In {name}", "prose") for side, name in zip("ab", self.names, strict=True)]
        return Table("Rules that changed", columns, self.pair.a.rows(rules), [self._command("compare --rules")])


def gather(
    compared: Compared,
    config: Config,
    asked: Sequence[SliceSpec],
    figure: str | None,
    progress: Progress,
    *,
    searches: bool,
) -> dict[str, Any]:
    """What the findings need, and the slices of `config` after those that were `asked` for."""
    pair, stages, tables = compared.pair, iter(STAGES), list[Table | str]()
    progress.stage(next(stages))
    found: dict[str, Any] = {"overall": pair.a.rows(pair.overall(compared.evidence))[0], "classes": compared.classes()}
    progress.stage(next(stages))
    found |= {"reasons": compared.reasons(), "objects": compared.objects()}
    progress.stage(next(stages))
    if searches:
        found["worse slices"] = compared.worse_slices()
    slices = slice_specs(pair.a, config if "slices" in config.sections else Config(attribute_slices=False))
    progress.stage(next(stages), lambda: len(tables) / (len(asked) + len(slices.specs) + 1))
    tables += compared.slices(asked, figure, are_required=True)
    for table in compared.slices(slices.specs, figure, are_required=False):
        tables.append(table)
    unshared = [title for title in tables if isinstance(title, str)]
    notes = [
        slices.note,
        f"The runs do not share the values of {', '.join(unshared)}, so those are left out." * bool(unshared),
    ]
    return found | {
        "slices": [one for one in tables if isinstance(one, Table)],
        "slices note": " ".join(filter(None, notes)),
    }
