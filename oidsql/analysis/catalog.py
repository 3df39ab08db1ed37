"""The views and table macros of `sql/views/`. Each file's header gives its description and its parameters."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

from oidsql.templates import PACKAGE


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
    for path in sorted((PACKAGE / "sql" / "views").glob("*.sql")):
        header = [line[3:] for line in path.read_text(encoding="utf-8").splitlines()[:4] if line.startswith("-- ")]
        parameters = next(
            (line.removeprefix("Parameters: ") for line in header if line.startswith("Parameters: ")), None
        )
        entries[path.stem] = Entry(
            path.stem, header[0].partition(": ")[2], parameters, "Internal." in header, "Needs a run." in header
        )
    return entries


def relations_read(sql: str) -> list[str]:
    """The names that follow `from` or `join` in one of our own templates."""
    code = re.sub(r"--.*", "", sql)
    own = set(re.findall(r"\b(\w+) as (?:not )?(?:materialized )?\s*\(", code))
    return [name for name in re.findall(r"\b(?:from|join)\s+(\w+)", code) if name not in own]
