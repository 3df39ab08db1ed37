"""report.toml."""

from __future__ import annotations

import logging
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oidsql.analysis.slices import Selection
from oidsql.errors import OidsqlError
from oidsql.inputs import several
from oidsql.rules import RESAMPLES

if TYPE_CHECKING:
    from oidsql.readers.files import Files

log = logging.getLogger("oidsql")

SECTIONS = (
    "reasons",
    "classes",
    "hierarchy",
    "slices",
    "errors",
    "confusions",
    "calibration",
    "images",
    "statistics",
    "tables",
    "provenance",
)
_KEYS: dict[str, Any] = {
    "title": str,
    "sections": list,
    "intervals": bool,
    "resamples": int,
    "seed": int,
    "attribute_slices": bool,
    "worst_images": int,
    "images": str,
    "image_folder": str,
    "slices": list,
    "tables": list,
}
# The section that each key is for.
_SECTION_OF = {
    "slices": "slices",
    "attribute_slices": "slices",
    "tables": "tables",
    "worst_images": "images",
    "image_folder": "images",
}


@dataclass(frozen=True)
class SliceSpec:
    title: str
    selection: Selection
    # The expression's values start with a number that only orders them.
    is_numbered: bool = False

    @classmethod
    def of(cls, selection: Selection, title: str | None = None) -> SliceSpec:
        groups = ", ".join([*selection.by, *["class"] * selection.per_class])
        where = selection.where and (f" where {selection.where}" if groups else selection.where)
        return cls(title or groups + (where or "") or "All boxes", selection)


@dataclass
class Config:
    title: str | None = None
    sections: list[str] = field(default_factory=lambda: list(SECTIONS))
    intervals: bool = True
    resamples: int = RESAMPLES
    seed: int = 0
    attribute_slices: bool = True
    worst_images: int = 9
    images: Path | None = None
    image_folder: Path | None = None
    slices: list[SliceSpec] = field(default_factory=list)
    tables: list[dict[str, str]] = field(default_factory=list)
    # The file's name, and the keys that it sets.
    name: str = ""
    keys: tuple[str, ...] = ()

    def in_short(self) -> Config:
        """With automatic slices only if the file asks for them."""
        return replace(self, attribute_slices=self.attribute_slices and "attribute_slices" in self.keys)

    def warn_of_unused(self, report: str, possible: Collection[str], *, has_intervals: bool) -> None:
        """One config serves every kind of report, and not each has every section: `possible` are this one's."""
        shown = set(possible) & set(self.sections)
        unused = [
            key
            for key in self.keys
            if (key in _SECTION_OF and _SECTION_OF[key] not in shown and getattr(self, key))
            or (not has_intervals and (key in ("resamples", "seed") or (key == "intervals" and self.intervals)))
        ]
        if "sections" in self.keys:
            unused += [f"the section {name}" for name in self.sections if name not in possible]
        if unused:
            log.warning(f"{self.name} sets what {report} has no place for: {', '.join(unused)}.")


def _checked(where: str, given: object, keys: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise OidsqlError(f"{where} must be a table with the keys {', '.join(keys)}.")
    for key, value in given.items():
        if key not in keys:
            raise OidsqlError(f"{where} has the key {key!r}, which means nothing. The keys are: {', '.join(keys)}.")
        if not isinstance(value, keys[key]) or (isinstance(value, bool) and keys[key] is int):
            raise OidsqlError(
                f"{where}: {key} is {value!r}, which is of the wrong type. See the example in docs/reports.md."
            )
    return given


def read_config(files: Files, path: str | Path | None) -> Config:
    if path is None:
        return Config()
    path = files.find("report config", path)
    try:
        given = _checked(str(path), tomllib.loads(files.text(path)), _KEYS)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise OidsqlError(f"{path} is not valid TOML: {error}") from None
    for key in given.keys() & {"images", "image_folder"}:
        given[key] = path.parent / given[key]
    if unknown := [section for section in given.get("sections", []) if section not in SECTIONS]:
        raise OidsqlError(f"{path}: there is no section {unknown[0]!r}. Choose from: {', '.join(SECTIONS)}.")
    if not 0 <= given.get("worst_images", 0) <= 200:
        raise OidsqlError(f"{path}: worst_images must be from 0 to 200.")
    slices = []
    for number, entry in enumerate(given.get("slices", []), 1):
        entry = _checked(f"{path}, slice {number}", entry, {"title": str, "by": str | list, "where": str})
        by = [str(text) for text in several(entry.get("by", []))]
        if not by and "where" not in entry:
            raise OidsqlError(f"{path}, slice {number} needs `by`, `where` or both.")
        slices.append(SliceSpec.of(Selection(entry.get("where"), tuple(by)), entry.get("title")))
    for number, entry in enumerate(given.get("tables", []), 1):
        if not _checked(f"{path}, table {number}", entry, {"title": str, "sql": str, "note": str}).keys() >= {
            "title",
            "sql",
        }:
            raise OidsqlError(f"{path}, table {number} needs a `title` and its `sql`.")
    given |= {"name": path.name, "keys": tuple(given)}
    given |= {"slices": slices, "sections": list(dict.fromkeys(given.get("sections", SECTIONS)))}
    return Config(**given)
