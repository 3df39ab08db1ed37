"""`rank`, and what it gives."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oidsql.api.answer import Answer
from oidsql.api.keywords import in_turn, takes, turn
from oidsql.api.names import named
from oidsql.api.run import Run, as_run, running
from oidsql.engine.step import Step
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Options, Resources
from oidsql.questions.runs.clusters import ClusterBy
from oidsql.questions.runs.slices import Selection
from oidsql.questions.runs.standings import check_alike, standings

if TYPE_CHECKING:
    import pyarrow as pa


class Clustering(Options, frozen=True):
    cluster_by: ClusterBy = None


class Standings:
    """Made by `oidsql.rank`."""

    def __init__(self, runs: Mapping[str, Run], selection: Selection, cluster_by: str | None) -> None:
        #: By name, in the order given.
        self.runs = dict(runs)
        self._selection, self._cluster_by, self._kept = selection, cluster_by, dict[Selection, Step]()
        with turn(self):
            self._sessions = {name: run.tables() for name, run in runs.items()}
            self._first = next(iter(self._sessions.values()))
            check_alike(self._sessions)
            self._rows(selection)

    def locks(self) -> list[Any]:
        return [lock for run in self.runs.values() for lock in run.locks()]

    def _rows(self, selection: Selection) -> Step:
        if selection not in self._kept:
            self._kept[selection] = standings(self._sessions, selection, self._cluster_by)
        return self._kept[selection]

    def answer(self) -> Answer:
        note = "Each difference is from the best. is_significant allows for the number of runs and rows."
        return Answer(self._kept[self._selection], self._first.workspace, partial(running, self, self._first), note)

    @property
    def table(self) -> "pa.Table":
        """The runs of each group, the best first."""
        return self.answer().to_arrow()

    @in_turn
    def _page(self, template: str) -> str:
        from oidsql.report.standings import standings_page

        return standings_page(self._sessions, self._selection, self._cluster_by, self._rows, template)

    def report(self, path: str | Path) -> Path:
        """Write an HTML page, or Markdown if the name ends in `.md`. Its trend follows the order of the runs."""
        from oidsql.report.pages import is_markdown, save

        return save(Path(path), self._page("standings.md" if is_markdown(Path(path)) else "standings.html"))

    def _repr_html_(self) -> str:
        return self._page("notebook/standings.html")


@takes(Selection, Clustering, Resources)
def rank(runs: Iterable[Run | str | Path] | Mapping[str, Run | str | Path], **options: Any) -> Standings:
    """Order runs on one ground truth by their figure, overall or in each group of a slice."""
    opened = {name: as_run(run, Resources.among(options)) for name, run in named(runs).items()}
    if not opened:
        raise OidsqlError("There is no run to rank. Name two or more.")
    return Standings(opened, Selection.among(options), Clustering.among(options).cluster_by)
