"""report.toml."""

from __future__ import annotations

import logging
import re
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import msgspec

from oidsql.formats.reading.files import Files
from oidsql.model.errors import OidsqlError
from oidsql.model.value import Value
from oidsql.questions.runs.slices import Selection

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
# The section that each key is for.
_SECTION_OF = {
    "slices": "slices",
    "attribute_slices": "slices",
    "tables": "tables",
    "worst_images": "images",
    "image_folder": "images",
}


class SliceSpec(Value, frozen=True):
    title: str
    selection: Selection
    # Where a config has it.
    place: str | None = None

    @classmethod
    def of(cls, selection: Selection, title: str | None = None, place: str | None = None) -> SliceSpec:
        groups = ", ".join([*selection.by, *["class"] * selection.per_class])
        where = selection.where and (f" where {selection.where}" if groups else selection.where)
        return cls(title or groups + (where or "") or "All boxes", selection, place)


class SliceEntry(Value, frozen=True, forbid_unknown_fields=True):
    title: str | None = None
    by: str | tuple[str, ...] = ()
    where: str | None = None

    def __post_init__(self) -> None:
        if not self.by and self.where is None:
            raise ValueError("A slice needs `by`, `where` or both")


class TableEntry(Value, frozen=True, forbid_unknown_fields=True):
    title: str
    sql: str
    note: str = ""


class ConfigFile(Value, frozen=True, forbid_unknown_fields=True):
    title: str | None = None
    sections: tuple[str, ...] = SECTIONS
    intervals: bool = True
    cluster_by: str | None = None
    attribute_slices: bool = True
    worst_images: Annotated[int, msgspec.Meta(ge=0, le=200)] = 9
    images: str | None = None
    image_folder: str | None = None
    slices: tuple[SliceEntry, ...] = ()
    tables: tuple[TableEntry, ...] = ()

    def __post_init__(self) -> None:
        if unknown := [section for section in self.sections if section not in SECTIONS]:
            raise ValueError(f"There is no section {unknown[0]!r}. Choose from: {', '.join(SECTIONS)}")


class Config(ConfigFile, frozen=True):
    """With its paths from the working directory."""

    # The file's name, and the keys that it sets.
    name: str = ""
    keys: tuple[str, ...] = ()

    @property
    def slice_specs(self) -> list[SliceSpec]:
        return [
            SliceSpec.of(Selection(entry.where, entry.by), entry.title, self.entry("slices", number, entry.title))
            for number, entry in enumerate(self.slices, 1)
        ]

    def entry(self, key: str, number: int, title: str | None) -> str:
        return f"{self.name}, [[{key}]] entry {number}{f' ({title!r})' if title else ''}"

    def place_of(self, key: str) -> str | None:
        return f"{self.name}, key {key}" if key in self.keys else None

    def in_short(self) -> Config:
        """With automatic slices only if the file asks for them."""
        return self.replace(attribute_slices=self.attribute_slices and "attribute_slices" in self.keys)

    def warn_of_unused(
        self, report: str, possible: Collection[str], *, has_intervals: bool, reads_images: bool
    ) -> None:
        """One config serves every kind of report, and not each has every section: `possible` are this one's."""
        shown = set(possible) & set(self.sections)
        unused = [
            key
            for key in self.keys
            if (key in _SECTION_OF and _SECTION_OF[key] not in shown and getattr(self, key))
            or (not has_intervals and (key == "cluster_by" or (key == "intervals" and self.intervals)))
        ]
        if "images" in self.keys and not reads_images:
            unused.append("images")
        if "sections" in self.keys:
            unused += [f"the section {name}" for name in self.sections if name not in possible]
        if unused:
            log.warning(f"{self.name} sets what {report} has no place for: {', '.join(unused)}.")


def read_config(files: Files, path: str | Path | None) -> Config:
    if path is None:
        return Config()
    path = files.find("report config", path)
    try:
        given = tomllib.loads(files.text(path))
        found = msgspec.convert(given, ConfigFile).fields()
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise OidsqlError(f"{path} is not valid TOML: {error}") from None
    except msgspec.ValidationError as error:
        fault = str(error).replace("`", "'").replace("Expected", "A value is of the wrong type or size. Expected")
        fault = re.sub(
            r"'\$\.(\w+)\[(\d+)\]\.?(\w*)'", lambda at: f"[[{at[1]}]] entry {int(at[2]) + 1} {at[3]}".strip(), fault
        )
        fault = re.sub(r"'\$\.(\w+)'", r"the key \1", fault)
        raise OidsqlError(f"{path}: {fault}.\nThe keys are: {', '.join(ConfigFile.__struct_fields__)}.") from None
    found |= {key: str(path.parent / given[key]) for key in given.keys() & {"images", "image_folder"}}
    found["sections"] = tuple(dict.fromkeys(found["sections"]))
    return Config(**found, name=path.name, keys=tuple(given))


@contextmanager
def blamed_on(place: str | None) -> Iterator[None]:
    """An error in the config's `place` names its keys, not the options of the same names."""
    try:
        yield
    except OidsqlError as error:
        if place is None:
            raise
        text = str(error)
        for key in ("where", "by", "cluster_by", "image_folder", "images"):
            text = text.replace("--" + key.replace("_", "-"), key)
        raise OidsqlError(f"{place}: {text}") from None
