"""`compare`, and what it gives."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from oidsql.api import run as runs
from oidsql.api.answer import Answer
from oidsql.api.keywords import in_turn, takes, turn
from oidsql.api.names import named
from oidsql.api.rule_changes import rule_changes
from oidsql.engine.progress import Progress
from oidsql.engine.step import Step
from oidsql.model.options import File, Option, Options, Several
from oidsql.questions.runs.clusters import ClusterBy
from oidsql.questions.runs.comparison import Pair
from oidsql.questions.runs.intervals import Evidence
from oidsql.questions.runs.slices import Selection
from oidsql.scoring.bridges import can_bridge

if TYPE_CHECKING:
    import pyarrow as pa

    from oidsql.report.config import Config


class Intervals(Options, frozen=True):
    """None leaves the choice to a report's config. By default there are intervals."""

    intervals: Annotated[bool | None, Option("Give 95% intervals, as by default.", type=bool)] = None
    cluster_by: ClusterBy = None

    def evidence(self, config: "Config | None") -> Evidence:
        keys = {name: getattr(config, name, None) if value is None else value for name, value in self.fields().items()}
        return Evidence.of(False, self.cluster_by) if keys["intervals"] is False else Evidence(True, keys["cluster_by"])


class Comparison:
    """Made by `oidsql.compare`. Every difference is B minus A. Tables come back as Arrow."""

    def __init__(self, a: runs.Run, b: runs.Run, intervals: Intervals, *, progress: bool = True) -> None:
        self.a, self.b, self._intervals, self._shows_progress = a, b, intervals, progress
        #: Those of the runs' folders, or "A" and "B".
        self.names = _names(a, b)
        self._evidence = intervals.evidence(None)
        self._config: Config | None = None
        self._has_images = False
        self._rule_changes: Step | None = None
        with turn(self):
            self._made = Pair(a.tables(), b.tables())
        #: False for two protocols, or two sets of options, on the same inputs. Only verdicts can then be compared.
        self.is_same_protocol = self._made.is_same_protocol

    def locks(self) -> list[Any]:
        return [*self.a.locks(), *self.b.locks()]

    def _pair(self) -> Pair:
        if (self._made.a, self._made.b) != (
            self.a.tables(),
            self.b.tables(),
        ):  # After a fork, the runs were opened anew.
            self._made = Pair(self.a.tables(), self.b.tables())
        return self._made

    @contextmanager
    def _progress(self) -> Iterator[Pair]:
        """Nearly all of the time goes to one query on each run."""
        pair, stage = self._pair(), "Comparing the runs"
        with Progress(is_wanted=self._shows_progress, stages={stage: 1}) as progress:
            if progress.is_shown:
                progress.stage(stage, pair.b.db.watch())
            yield pair

    @in_turn
    def _answer(self, step: Callable[[Pair], Step]) -> Answer:
        with self._progress() as pair:
            rows = step(pair)
        return Answer(rows, pair.a.workspace, partial(runs.running, self, pair.a))

    @in_turn
    def configured(self, config: str | Path | None, images: Any = None, encoding: Several = ()) -> "Comparison":
        """The same runs under a report's config. What was given to `compare` goes before the config's keys."""
        from oidsql.report.write import configure

        other = copy.copy(self)
        other._config = configure([self.a.tables(), self.b.tables()], config, images, encoding)
        other._evidence, other._has_images = self._intervals.evidence(other._config), images is not None
        return other

    def rows(self, selection: Selection, *, with_overall: bool = False) -> Answer:
        """A slice's differences. `with_overall` puts the overall row first, and without a slice the classes next."""
        return self._answer(lambda pair: (pair.with_overall if with_overall else pair.rows)(selection, self._evidence))

    def largest_changes(self, most: int) -> Answer:
        order = ("abs(difference) desc", "label")
        return self._answer(lambda pair: pair.classes(self._evidence).replace(order=order, limit=most))

    def changed_objects(self, *, per_class: bool = False) -> Answer:
        """Each, or their numbers in each class."""
        return self._answer(Pair.objects_by_class if per_class else Pair.objects)

    def changed_verdicts(self) -> Answer:
        return self._answer(Pair.verdicts)

    @property
    def has_rules(self) -> bool:
        """Whether the runs differ in rules that can be changed one at a time."""
        return not self.is_same_protocol and can_bridge(self._made.a.protocol) and can_bridge(self._made.b.protocol)

    def _rules(self, pair: Pair) -> Step:
        self._rule_changes = self._rule_changes or rule_changes(pair, self.a.resources)
        return self._rule_changes

    def changed_rules(self) -> Answer:
        return self._answer(self._rules)

    @property
    def rules(self) -> "pa.Table":
        """For two protocols on the same inputs: how the headline figure moves as each of A's rules becomes B's."""
        return self.changed_rules().to_arrow()

    @property
    def difference(self) -> float | None:
        """The change of the headline figure."""
        return self._made.change_of(self.a.headline_name)

    @property
    def summary(self) -> dict[str, Any]:
        """The headline figure of each run, the difference with its interval, and the objects gained and lost."""
        names, rows = self._answer(lambda pair: pair.overall(self._evidence)).head(1)
        return dict(zip(names, rows[0], strict=True))

    @property
    def per_class(self) -> "pa.Table":
        return self._answer(lambda pair: pair.classes(self._evidence)).to_arrow()

    @property
    def objects(self) -> "pa.Table":
        """The objects that B gained or lost."""
        return self.changed_objects().to_arrow()

    @property
    def verdicts(self) -> "pa.Table":
        """For two protocols on the same inputs: how many verdicts changed, by reason."""
        return self.changed_verdicts().to_arrow()

    def slice(self, *where_and_by: Any, **selection: Any) -> "pa.Table":
        """By `where`, `by`, `per_class` and `figure`, as for one run."""
        return self.rows(Selection(*where_and_by, **selection)).to_arrow()

    def losses(self, *where_and_by: Any, **options: Any) -> "pa.Table":
        """The difference in shares that add up, by `where`, `by` and `figure`, as for `Run.losses`."""
        return self.a.losses(*where_and_by, **options, later_run=self.b)

    def find(self, **options: Any) -> "pa.Table":
        """The slices in which B got worse, with the options of `Run.find`."""
        return self.a.find(self.b, **{"cluster_by": self._evidence.cluster_by, **options})

    @in_turn
    def failures(self, max_drop: float, *where_and_by: Any, **selection: Any) -> list[str]:
        """A sentence for each figure that falls by more than `max_drop`: the whole's, and each row's of the slice."""
        with self._progress() as pair:
            return pair.failures(max_drop, Selection(*where_and_by, **selection), self._evidence)

    def passes(self, max_drop: float, *where_and_by: Any, **selection: Any) -> bool:
        """Whether there are no `failures`."""
        return not self.failures(max_drop, *where_and_by, **selection)

    @in_turn
    def _page(self, template: str, selection: Selection, max_drop: float | None, image_folder: File) -> str:
        from oidsql.report.comparison import Compared
        from oidsql.report.config import Config
        from oidsql.report.write import Asked, Gate, comparison_page

        pair = self._pair()
        gate = None if max_drop is None else Gate(max_drop, self.failures(max_drop, **selection.fields()))
        asked = Asked(self._has_images, image_folder, self._shows_progress, selection, gate)
        compared, rules = Compared(pair, self.names, self._evidence), self._rules(pair) if self.has_rules else None
        return comparison_page(compared, self._config or Config(), asked, rules, template)

    @takes(Selection)
    def report(
        self,
        path: str | Path,
        *,
        config: str | Path | None = None,
        max_drop: float | None = None,
        image_folder: File = None,
        **selection: Any,
    ) -> Path:
        """Write an HTML report, or a Markdown summary if the name ends in `.md`. It says how any gate ends."""
        from oidsql.report.pages import is_markdown, save

        own = self if config is None else self.configured(config)
        template = "comparison.md" if is_markdown(Path(path)) else "comparison.html"
        return save(Path(path), own._page(template, Selection(**selection), max_drop, image_folder))

    def _repr_html_(self) -> str:
        return self._page("notebook/comparison.html", Selection(), None, None)


def _names(a: runs.Run, b: runs.Run) -> list[str]:
    if a.path is None or b.path is None:
        return ["A", "B"]
    return [a.path.absolute().name] * 2 if a.path.samefile(b.path) else list(named([a, b]))


@takes(Intervals)
def compare(
    a: runs.Run | str | Path, b: runs.Run | str | Path, *, progress: bool = True, **intervals: Any
) -> Comparison:
    """Compare two runs on the same ground truth.

    There are intervals unless `intervals` is false. They are paired, image by image.
    """
    return Comparison(runs.as_run(a), runs.as_run(b), Intervals(**intervals), progress=progress)
