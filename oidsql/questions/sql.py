"""The user's own query, or the list of what one can read."""

from collections.abc import Iterator

from oidsql.engine.relations import AllRows, constant_rows, function_call
from oidsql.engine.step import Query
from oidsql.questions.question import Question
from oidsql.questions.runs import glossary
from oidsql.questions.runs.catalog import public_views
from oidsql.questions.runs.session import Session

_EXAMPLE_ARGUMENTS = {"iou": 0.5, "some_boxes": "boxes", "min_score": 0}


class Sql(Question, frozen=True):
    """Run SQL over a run's views and macros. Without a query, list them."""

    method = command = "sql"
    reads_joined_images = True

    query: str | None = None

    def step(self, session: Session) -> Query:
        if self.query is not None:
            return self.query
        return constant_rows(dict.fromkeys(("relation", "column", "type", "description"), "varchar"), _listing(session))


def _listing(session: Session) -> Iterator[tuple[str, str | None, str | None, str]]:
    """Every view and macro, then each of its columns."""
    own = {
        name
        for table in ("objects", "detections", "images", "classes")
        for name in session.data.table(table).attributes
    }
    for entry in public_views():
        if entry.needs_run and not session.folder.is_run:
            continue
        required = [name for name in (entry.parameters or "").split(", ") if name and ":=" not in name]
        call = function_call(entry.name, *map(_EXAMPLE_ARGUMENTS.get, required)) if entry.parameters else entry.name
        yield entry.signature, None, None, entry.description
        for name, kind in session.columns(str(AllRows(call))).items():
            yield (
                entry.signature,
                name,
                kind.lower(),
                glossary.OWN_COLUMN if name in own else glossary.meaning(entry.name, name),
            )
