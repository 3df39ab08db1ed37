"""The rows of a question, before they are computed: as SQL, as Arrow, or written straight to a file."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from oidsql.engine.relations import constant_rows
from oidsql.engine.step import Query, shown
from oidsql.engine.workspace import Workspace
from oidsql.model.errors import OidsqlError
from oidsql.store.commit import replacing_file

if TYPE_CHECKING:
    import pyarrow as pa

FILE_FORMATS = ("csv", "json", "parquet")


class Answer:
    """`running` makes what the query reads, and yields the SQL to run on `workspace`."""

    def __init__(
        self,
        query: Query,
        workspace: Workspace,
        running: Callable[[Query], AbstractContextManager[Query]] = nullcontext,
        note: str | None = None,
        failures: Sequence[str] = (),
        warnings: Sequence[str] = (),
    ) -> None:
        self._query, self._workspace, self._running = query, workspace, running
        #: What a reader of the table must know, and a sentence for each row that failed a gate.
        self.note, self.failures = note, list(failures)
        self.warnings = list(warnings)

    @property
    def sql(self) -> str:
        return shown(self._query)

    def to_arrow(self) -> pa.Table:
        with self._running(self._query) as sql:
            return self._workspace.db.arrow(sql)

    def head(self, most: int) -> tuple[list[str], list[tuple[Any, ...]]]:
        """The names of the columns, and the first rows."""
        with self._running(self._query) as sql:
            return self._workspace.db.head(sql, most)

    def _export(self, file_format: str, path: Path) -> None:
        with self._running(self._query) as sql:
            self._workspace.db.export(sql, file_format, path)

    def save(self, path: str | Path, file_format: str | None = None) -> None:
        """Without a `file_format`, the name's ending gives it."""
        suffix = Path(path).suffix[1:].lower()
        if suffix in FILE_FORMATS and file_format not in (None, suffix):
            raise OidsqlError(
                f"--format {file_format} has no effect with an --out that ends in .{suffix}. Leave it out."
            )
        if (file_format or suffix) not in FILE_FORMATS:
            raise OidsqlError(f"--out {path} must end in .csv, .json or .parquet, or go with --format csv or json.")
        with replacing_file(Path(path)) as staged:
            self._export(file_format or suffix, staged)

    def write(self, stream: IO[bytes], file_format: str) -> None:
        self._export(file_format, staged := self._workspace.scratch.file(".rows"))
        with staged.open("rb") as rows:
            shutil.copyfileobj(rows, stream)


def constant_answer(columns: Mapping[str, str], rows: Iterable[Sequence[object]]) -> Answer:
    """Rows that come from no run. `columns` maps names to SQL types."""
    return Answer(constant_rows(columns, rows), Workspace())
