"""A JSON array of objects, or JSON Lines, as a table."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from oidsql.engine.step import Step
from oidsql.formats.reading.files import Files, not_utf8
from oidsql.formats.reading.json_pieces import Document, Pieces
from oidsql.formats.reading.source import Attributes, Reading, attribute_names
from oidsql.formats.reading.table import InputTable
from oidsql.model.errors import OidsqlError, QueryError

SECTIONS = ("images", "annotations", "categories", "descriptions")
LARGEST_ELEMENT = 16 << 20
MOST_KEYS = 1000


class JsonColumns(Step, frozen=True):
    template = "read/json"
    paths: list[Path]
    layout: str
    names: list[str]
    kinds: dict[int, str]
    picked: dict[int, list[str]]


class JsonEntries(Step, frozen=True):
    template = "read/json_entries"
    paths: list[Path]


class JsonKeys(Step, frozen=True):
    template = "read/json_keys"
    paths: list[Path]
    layout: str
    most: int
    is_nested: bool = False


class JsonAttributes(Step, frozen=True):
    template = "read/json_attributes"
    paths: list[Path]
    layout: str
    # Each column's key.
    keys: dict[str, str]
    # The columns whose key is inside `attributes`.
    flattened: tuple[str, ...] = ()


class JsonTable(InputTable):
    """Its columns are the keys of the first object, and whichever others `expect` adds."""

    attribute_kind = "late"

    def __init__(self, reading: Reading, name: str, content: Pieces | Path, noun: str = "entry") -> None:
        super().__init__(name)
        self.reading, self.noun = reading, noun
        self.pieces = content if isinstance(content, Pieces) else None
        self.paths = content.paths if isinstance(content, Pieces) else [content]
        self.layout = "array" if self.pieces else "newline_delimited"
        self.first = self._first_object()
        self.names = list(self.first)

    def _first_object(self) -> dict[str, Any]:
        for size in (1 << 14, LARGEST_ELEMENT):
            with self.paths[0].open("rb") as stream:
                head = stream.read(size).decode("utf-8-sig", errors="replace")[bool(self.pieces) :].lstrip()
            if head[:1] in ("]", ""):
                return {}
            try:
                first = json.JSONDecoder().raw_decode(head)[0]
            except (ValueError, RecursionError):
                continue
            if isinstance(first, dict):
                return first
            raise OidsqlError(f"{self.locate(1)} is {json.dumps(first)[:60]}, but must be an object with named keys.")
        raise OidsqlError(f"{self.locate(1)} is not valid JSON, is cut short or is over 16 MB. Export the file again.")

    def expect(self, names: Iterable[str]) -> JsonTable:
        present = {name.lower() for name in self.names}
        self.names += [name for name in names if name.lower() not in present]
        return self

    def scan(self, kinds: dict[int, str]) -> Step:
        return JsonColumns(self.paths, self.layout, list(self.names), kinds, self.picked)

    def members(self, index: int) -> list[str]:
        return list(value) if isinstance(value := self.first.get(self.names[index]), dict) else []

    def has_integers(self, index: int) -> bool:
        return isinstance(self.first.get(self.names[index]), int | float)

    def _keys(self, *, is_nested: bool = False) -> list[str]:
        found = [key for (key,) in self.reading.db.values(JsonKeys(self.paths, self.layout, MOST_KEYS + 1, is_nested))]
        if len(found) > MOST_KEYS:
            raise OidsqlError(f"{self.name} has over {MOST_KEYS:,} different keys, which is the limit. Remove some.")
        return found

    def late_attributes(self, used: list[str]) -> Attributes:
        keys = [key for key in dict.fromkeys([*self.first, *self._keys()]) if key not in used]
        inner = self._keys(is_nested=True) if "attributes" in keys else []
        names = attribute_names([*keys, *inner])
        columns = dict(zip(names, [*keys, *inner], strict=True))
        select = JsonAttributes(self.paths, self.layout, columns, tuple(names[len(keys) :]))
        return Attributes(select, dict.fromkeys(names, "json"))

    def locate(self, row: int) -> str:
        return f"{self.name}, {self.noun} {row:,}"

    def _entries_before(self, text: str) -> int:
        """DuckDB counts the entries of each piece from 1. These are in the pieces before the one it names."""
        place = next((place for place, path in enumerate(self.paths) if str(path) in text), 0)
        return self.reading.db.row(JsonEntries(self.paths[:place]))["entries"] if place else 0

    def explain(self, error: QueryError) -> OidsqlError:
        text = str(error).splitlines()[0]
        if "UTF-8" in text or "unicode" in text:
            return not_utf8(self.name)
        found = re.search(r"(?:record/value|line) (\d+): (.*)", text)
        if "maximum_object_size" in text:
            return OidsqlError(
                f"{self.name} has an entry over 16 MB, which is the limit, or a bracket that never closes."
            )
        entry = int(found[1]) + self._entries_before(text) if found else 0
        if found and "transform" in text:
            return OidsqlError(f"{self.locate(entry)}: {found[2][:200]}\nCorrect the value, or remove the entry.")
        where = f" near {self.noun} {entry:,} ({found[2][:100].strip()})" if found else ""
        return OidsqlError(f"{self.name} is cut short or is not valid JSON{where}. Export or copy it again.")


def starts_with_box(path: Path, files: Files) -> bool:
    """Whether a quick look shows a list of results whose first has a `bbox`."""
    try:
        return bool(json.JSONDecoder().raw_decode(files.head(path).lstrip("[ \t\r\n"))[0]["bbox"])
    except (ValueError, RecursionError, LookupError, TypeError):
        return False


def cut(path: Path, files: Files, name: str) -> Pieces | dict[str, Pieces]:
    with files.open(path) as stream:
        document = Document(name, stream, files.scratch)
        if not document.next_mark():
            raise OidsqlError(f"{name} is empty. For no rows, write [].")
        if document.next_mark() == b"[":
            return document.array()
        arrays = document.arrays(SECTIONS)
        if arrays and document.next_mark():
            raise document.broken()
        return arrays


def open_json(reading: Reading, path: Path, name: str) -> JsonTable | dict[str, JsonTable]:
    """A table for an array or for JSON Lines; for a COCO-style object, a table for each of its sections."""
    files = reading.files
    arrays = files.outcome(cut, path, files, name)
    if isinstance(arrays, Pieces):
        return JsonTable(reading, name, arrays)
    if arrays:
        nouns = {key: "category" if key == "categories" else key[:-1] for key in arrays}
        return {key: JsonTable(reading, name, pieces, nouns[key]) for key, pieces in arrays.items()}
    lines = files.scratch.file(".jsonl")  # A copy, because the user's keys are read later.
    with files.open(path) as stream, lines.open("wb") as target:
        target.write(stream.read(3).removeprefix(b"\xef\xbb\xbf"))
        target.writelines(iter(lambda: stream.read(1 << 20), b""))
    return JsonTable(reading, name, lines, "line")
