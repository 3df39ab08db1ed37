"""The views and table macros of `sql/views/`. Each file's header gives its description and its parameters."""

from __future__ import annotations

from functools import cache

from oidsql.engine.step import header
from oidsql.engine.templates import RESOURCES
from oidsql.model.value import Value


class CatalogEntry(Value, frozen=True):
    name: str
    description: str
    parameters: str | None
    is_internal: bool
    needs_run: bool

    @property
    def signature(self) -> str:
        return self.name if self.parameters is None else f"{self.name}({self.parameters})"


@cache
def _names() -> list[str]:
    return sorted(path.stem for path in (RESOURCES / "sql" / "views").glob("*.sql"))


def view_named(name: str) -> CatalogEntry | None:
    if name not in _names():
        return None
    found = header(f"views/{name}")
    access = found.lines.get("Access", "")
    return CatalogEntry(
        name, found.purpose, found.lines.get("Parameters"), "internal" in access, "needs a run" in access
    )


def public_views() -> list[CatalogEntry]:
    return [entry for entry in map(view_named, _names()) if entry and not entry.is_internal]
