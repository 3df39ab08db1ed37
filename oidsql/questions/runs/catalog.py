"""The views and table macros of `sql/views/`. Each file's header gives its description and its parameters."""

from __future__ import annotations

from functools import cache

from oidsql.engine.relations import function_call
from oidsql.engine.step import header
from oidsql.engine.templates import RESOURCES
from oidsql.model.protocol import Protocol
from oidsql.model.value import Value

_EXAMPLE_ARGUMENTS = {"iou": 0.5, "some_boxes": "boxes", "min_score": 0}


class CatalogEntry(Value, frozen=True):
    name: str
    description: str
    parameters: str | None
    is_internal: bool
    needs_run: bool
    needs_scores: bool
    needs_overlap: bool

    def meaningless_under(self, protocol: Protocol) -> str | None:
        """Why it has no meaning under the protocol, if it has none."""
        if protocol.scoring.ranks:
            return None
        if self.needs_scores:
            return f"{protocol.name} ranks nothing by score"
        if self.needs_overlap and not protocol.geometry.overlap_name:
            return f"{protocol.geometry.noun} have no overlap"
        return None

    @property
    def signature(self) -> str:
        return self.name if self.parameters is None else f"{self.name}({self.parameters})"

    @property
    def parameter_names(self) -> list[str]:
        return [item.partition(" ")[0] for item in self.parameters.split(", ")] if self.parameters else []

    @property
    def takes_relations(self) -> bool:
        return any(name.startswith("some_") for name in self.parameter_names)

    @property
    def example(self) -> str:
        """The view, or a call of the macro, from which to learn its columns."""
        if self.parameters is None:
            return self.name
        required = [item for item in self.parameters.split(", ") if ":=" not in item]
        return function_call(self.name, *map(_EXAMPLE_ARGUMENTS.get, required))


@cache
def _names() -> list[str]:
    return sorted(path.stem for path in (RESOURCES / "sql" / "views").glob("*.sql"))


def view_named(name: str) -> CatalogEntry | None:
    if name not in _names():
        return None
    found = header(f"views/{name}")
    access = found.lines.get("Access", "")
    needs = ("needs a run" in access, "scores" in access, "overlap" in access)
    return CatalogEntry(name, found.purpose, found.lines.get("Parameters"), "internal" in access, *needs)


def public_views() -> list[CatalogEntry]:
    return [entry for entry in map(view_named, _names()) if entry and not entry.is_internal]
