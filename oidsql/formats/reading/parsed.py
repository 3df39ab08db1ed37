"""Sources for rows that Python parsed, and for folders of text files."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from oidsql.engine.relations import AllRows, constant_rows
from oidsql.engine.step import Step
from oidsql.formats.reading.files import not_utf8
from oidsql.formats.reading.source import Origin, Reading, Source, attribute_names

LARGEST_FILE, BLOCK_LINES, PACK_BYTES = 1_000_000_000, 2000, 2_000_000


class Lines(Step, frozen=True):
    template = "read/text_lines"
    blocks: Sequence[Path]


class Words(Step, frozen=True):
    template = "read/words"
    lines: Lines
    stem: str
    names: Sequence[str]


class ParsedBlocks(Step, frozen=True):
    template = "read/parsed_blocks"
    file: Path
    # Names, with their SQL types.
    columns: Mapping[str, str]
    longest_line: int


class Places(Origin):
    """Rows that each know where they stand."""

    def __init__(self, name: str, places: Sequence[str]) -> None:
        super().__init__(name)
        self.places = places

    def locate(self, row: int) -> str:
        return self.places[row - 1]


def parsed_source(
    origin: Origin,
    columns: Mapping[str, str],
    rows: Sequence[Sequence[object]],
    attributes: Mapping[str, Sequence[str | None]] | None = None,
) -> Source:
    own = dict(zip(attribute_names(list(attributes or {})), (attributes or {}).values(), strict=True))
    wide_rows = [(*row, *(values[index] for values in own.values())) for index, row in enumerate(rows)]
    select = constant_rows({**columns, **dict.fromkeys(own, "varchar")}, wide_rows)
    return Source(origin, select, columns=list(columns), attributes=dict.fromkeys(own, "text"))


def source_of_columns(
    reading: Reading,
    origin: Origin,
    columns: Mapping[str, tuple[str, Sequence[object]]],
    attributes: Mapping[str, Sequence[str | None]],
) -> Source:
    """For many rows, which as a part of the SQL would take kilobytes each. `columns` have their types and values."""
    own = dict(zip(attribute_names(list(attributes)), attributes.values(), strict=True))
    every = {**columns, **{name: ("varchar", values) for name, values in own.items()}}
    rows, longest = len(next(iter(every.values()))[1]), 0
    with (path := reading.files.scratch.file(".jsonl")).open("wb") as stream:
        for start in range(0, rows, BLOCK_LINES):
            block = {
                f"c{place}": values[start : start + BLOCK_LINES] for place, (_, values) in enumerate(every.values())
            }
            try:
                line = msgspec.json.encode(block)
            except UnicodeEncodeError:
                raise not_utf8(origin.name) from None
            longest = max(longest, stream.write(line + b"\n"))
    select = ParsedBlocks(path, {name: kind for name, (kind, _) in every.items()}, longest)
    return Source(origin, select, columns=list(columns), attributes=dict.fromkeys(own, "text"))


class TextLines(Origin):
    """The lines of many text files, as `stem` (the file's name) and `words`."""

    def __init__(self, reading: Reading, name: str, paths: list[Path], stems: list[str]) -> None:
        super().__init__(name)
        self.reading, self.paths = reading, paths
        # DuckDB reads a few files of blocks many times faster than thousands of small files, and one to a thread.
        packs, pack = [], bytearray()
        for index, (path, stem) in enumerate(zip(paths, stems, strict=True)):
            lines = reading.files.text(path, LARGEST_FILE).replace("\t", " ").splitlines()
            for start in range(0, len(lines), BLOCK_LINES):
                # msgspec is faster, but only json can write a file's name that is not UTF-8.
                block = {"file_index": index, "stem": msgspec.Raw(json.dumps(stem)), "lines_before": start}
                pack += msgspec.json.encode(block | {"lines": lines[start : start + BLOCK_LINES]}) + b"\n"
                if len(pack) > PACK_BYTES:
                    packs.append(self._written(pack))
                    pack.clear()
        self.select = Lines([*packs, self._written(pack)])

    def _written(self, pack: bytearray) -> Path:
        (path := self.reading.files.scratch.file(".jsonl")).write_bytes(pack)
        return path

    def source(self, stem: str, fields: Sequence[str], box_format: str, units: str) -> Source:
        """A row for each line: its words are `fields`, and its file's stem is the column `stem`."""
        select = Words(self.select, stem, fields)
        spellings = {field: f"{field} (a line holds: {' '.join(fields)})" for field in fields}
        return Source(self, select, box_format=box_format, units=units, spellings=spellings)

    def locate(self, row: int) -> str:
        found = self.reading.db.row(AllRows(f"({self.select})", limit=1, offset=row - 1))
        return f"{self.paths[found['file_index']]}, line {found['line']}"


def stem_of(path: Path, suffix: str) -> str:
    return path.name[: path.name.lower().rindex(suffix)]
