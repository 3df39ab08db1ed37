"""The views and table macros of `sql/views/`. Each file's header gives its description and its parameters."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from oidsql.templates import RESOURCES


@dataclass(frozen=True)
class Entry:
    name: str
    description: str
    parameters: str | None
    is_internal: bool
    needs_run: bool

    @property
    def signature(self) -> str:
        return self.name if self.parameters is None else f"{self.name}({self.parameters})"


@cache
def catalog() -> dict[str, Entry]:
    entries = {}
    for path in sorted((RESOURCES / "sql" / "views").glob("*.sql")):
        header = [line[3:] for line in path.read_text(encoding="utf-8").splitlines()[:4] if line.startswith("-- ")]
        parameters = next(
            (line.removeprefix("Parameters: ") for line in header if line.startswith("Parameters: ")), None
        )
        entries[path.stem] = Entry(
            path.stem, header[0].partition(": ")[2], parameters, "Internal." in header, "Needs a run." in header
        )
    return entries
