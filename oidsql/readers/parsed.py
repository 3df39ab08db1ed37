"""Sources for rows that Python parsed, and for folders of text files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from oidsql.errors import OidsqlError, QueryError
from oidsql.readers.files import not_utf8
from oidsql.readers.source import Origin, Reading, Source, attribute_names
from oidsql.templates import constant_rows, render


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


class TextLines(Origin):
    """The lines of many text files, as `stem` (the file's name) and `words`."""

    def __init__(self, reading: Reading, name: str, paths: list[Path], stems: list[str]) -> None:
        super().__init__(name)
        self.reading, self.paths = reading, paths
        plain = [reading.files.plain(path) for path in paths]
        self.select = render("read/text_lines", paths=plain, stems=stems)

    def locate(self, row: int) -> str:
        index, line = self.reading.db.execute(f"select file_index, line from ({self.select}) limit 1 offset {row - 1}")[
            0
        ]
        return f"{self.paths[index - 1]}, line {line}"

    def explain(self, error: QueryError) -> OidsqlError:
        for path in self.paths:
            self.reading.files.text(path)  # Raises for the first file that is not UTF-8.
        return not_utf8(self.name) if "UTF-8" in str(error) else super().explain(error)


def stem_of(path: Path, suffix: str) -> str:
    return path.name[: path.name.lower().rindex(suffix)]
