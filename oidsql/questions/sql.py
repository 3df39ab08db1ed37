"""The user's own query, or the list of what one can read."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from oidsql.engine.database import Database
from oidsql.engine.relations import AllRows, constant_rows
from oidsql.engine.step import Query
from oidsql.engine.supplied import Parameters, Supplied
from oidsql.model.errors import OidsqlError
from oidsql.questions.question import Question
from oidsql.questions.runs import glossary
from oidsql.questions.runs.catalog import CatalogEntry, public_views
from oidsql.questions.runs.session import Session

if TYPE_CHECKING:
    from oidsql.questions.runs.together import Together

_LISTED = dict.fromkeys(("relation", "column", "type", "description"), "varchar")


class Sql(Question, frozen=True):
    """Run SQL over a run's views and macros. Without a query, list them."""

    method = command = "sql"
    reads_joined_images = True

    query: str | None = None
    # A dict for `$name`, or a list for `?`.
    params: Parameters | None = None
    # Data frames or files, by the names that this query reads them under.
    tables: Mapping[str, Any] | None = None

    def step(self, session: Session) -> Query:
        if self.query is not None:
            return self.query
        entries = [entry for entry in public_views() if session.gives(entry)]
        own = dict.fromkeys(session.data.own_columns, glossary.OWN_COLUMN)
        return constant_rows(_LISTED, _listing(entries, session.columns, own))

    def step_across(self, runs: "Together") -> Query:
        if self.query is not None:
            return self.query
        own = {name: glossary.OWN_COLUMN for member in runs.members.values() for name in member.data.own_columns}
        meanings = own | {"run": "The name of the run.", "source_run": glossary.OWN_COLUMN}
        return constant_rows(_LISTED, _listing(runs.entries(), runs.columns, meanings))

    def supplied(self, db: Database) -> Supplied | None:
        params = () if self.params is None else self.params
        if not isinstance(params, Mapping | list | tuple):
            raise OidsqlError('Give the parameters as a dict for $name, as in {"name": "Dog"}, or as a list for ?.')
        if self.query is None:
            if params or self.tables is not None:
                raise OidsqlError("Parameters and tables have no effect without a query. Give one, or leave them out.")
            return None
        if self.tables is None:
            return Supplied(params)
        from oidsql.questions.runs.own_tables import own_tables

        return Supplied(params, own_tables(db, self.tables))


def _listing(
    entries: Iterable[CatalogEntry], columns: Callable[[Query], dict[str, str]], meanings: Mapping[str, str]
) -> Iterator[tuple[str, str | None, str | None, str]]:
    """Every view and macro, then each of its columns. `meanings` are of the columns that the glossary lacks."""
    for entry in entries:
        yield entry.signature, None, None, entry.description
        for name, kind in columns(str(AllRows(entry.example))).items():
            yield entry.signature, name, kind.lower(), meanings.get(name) or glossary.meaning(entry.name, name)
