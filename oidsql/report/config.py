"""report.toml."""

from __future__ import annotations

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oidsql.errors import OidsqlError
from oidsql.inputs import several
from oidsql.readers.files import Files
from oidsql.rules import RESAMPLES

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


@dataclass(frozen=True)
class SliceSpec:
    title: str
    by: list[str]
    where: str | None = None
    # The expression's values start with a number that only orders them.
    is_numbered: bool = False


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


def _checked(where: str, given: object, keys: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise OidsqlError(f"{where} must be a table with the keys {', '.join(keys)}.")
    for key, value in given.items():
        if key not in keys:
            raise OidsqlError(f"{where} has the key {key!r}, which means nothing. The keys are: {', '.join(keys)}.")
        if not isinstance(value, keys[key]):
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
        slices.append(SliceSpec(entry.get("title") or ", ".join(by) or entry["where"], by, entry.get("where")))
    for number, entry in enumerate(given.get("tables", []), 1):
        if not _checked(f"{path}, table {number}", entry, {"title": str, "sql": str, "note": str}).keys() >= {
            "title",
            "sql",
        }:
            raise OidsqlError(f"{path}, table {number} needs a `title` and its `sql`.")
    given |= {"slices": slices, "sections": list(dict.fromkeys(given.get("sections", SECTIONS)))}
    return Config(**given)
