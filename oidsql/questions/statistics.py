"""The COCO paper's statistics."""

from typing import Annotated

from oidsql.engine.relations import AllRows
from oidsql.engine.step import Query
from oidsql.model.options import Option
from oidsql.questions.question import Question
from oidsql.questions.runs.session import Session

VIEWS = {
    "dataset": "dataset_statistics",
    "classes": "class_statistics",
    "images": "count_histograms",
    "sizes": "size_histogram",
    "labels": "label_coverage",
}


class Statistics(Question, frozen=True):
    """Statistics of the ground truth, from a run or a dataset folder."""

    method, command = "statistics", "stats"

    by: Annotated[str, Option("Which table.", choices=tuple(VIEWS))] = "dataset"

    def step(self, session: Session) -> Query:
        return AllRows(VIEWS[self.by])
