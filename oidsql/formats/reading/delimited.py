"""CSV and its relatives. Python finds the header; DuckDB reads the rows, with no type guessed.

DuckDB's sniffer is not used. It adds 25 to 60 ms for each file, a tenth of a small command, and it takes a title above
the header, such as `My export,,`, for the header.
"""

from __future__ import annotations

import csv
import re
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from oidsql.engine.step import Step
from oidsql.formats.reading import roles
from oidsql.formats.reading.files import not_utf8
from oidsql.formats.reading.source import Reading
from oidsql.formats.reading.table import InputTable
from oidsql.model.errors import OidsqlError, QueryError

DELIMITERS = ",;\t|"
HEAD_LINES, BLOCK = 200, 1 << 18
_BLANK_ROW = re.compile(rb'\n[ \t,;|"]+\r?(?:\n|\Z)')
LONGEST_LINE = 16_000_000
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


def split_line(line: str, delimiter: str) -> list[str]:
    return [
        cell.strip() for cell in next(csv.reader([line.rstrip("\r\n")], delimiter=delimiter, skipinitialspace=True))
    ]


def line_ending(path: Path) -> str | None:
    """None if they are mixed, or if a blank row is not empty. DuckDB has no strict option for either."""
    endings = set()
    with path.open("rb") as stream:
        while block := stream.read(BLOCK) + stream.readline(LONGEST_LINE):
            if b"\r" not in block:
                endings |= {"\n"} if b"\n" in block else set()
            elif block.count(b"\r") == block.count(b"\r\n") == block.count(b"\n"):
                endings.add("\r\n")
            else:
                return None
            if _BLANK_ROW.search(block) or _BLANK_ROW.match(b"\n" + block[: block.find(b"\n") + 1 or None]):
                return None
            time.sleep(0)  # It runs beside the loading of the ground truth, which would otherwise never get the GIL.
    return None if len(endings) > 1 else min(endings, default="\n")


class DelimitedColumns(Step, frozen=True):
    template = "read/delimited"
    file: Path
    names: list[str]
    kinds: dict[int, str]
    skip: int
    delimiter: str
    decimal_mark: str
    longest_line: int | None
    has_returns: bool


class DelimitedTable(InputTable):
    attribute_kind = "text"

    def __init__(self, reading: Reading, path: Path) -> None:
        super().__init__(str(path))
        self.reading = reading
        self.path = reading.files.plain(path)
        head = self._head()
        self.starts_as_json = re.match(r'\s*(\[\s*[{\]]|\{\s*")', "".join(head[:3])) is not None
        known = roles.KNOWN | {roles.plain(name) for name in reading.columns.values()}
        candidates = [
            (number, mark, split_line(line, mark)) for number, line in enumerate(head[:30]) for mark in DELIMITERS
        ]
        # The header is the first line that names the most columns we know; above it may stand a title.
        self.skip, self.delimiter, self.names = max(
            candidates,
            key=lambda found: (sum(roles.plain(name) in known for name in found[2]), -found[0], len(found[2])),
        )
        self._sample = [split_line(line, self.delimiter) for line in head[self.skip + 1 :]]
        self.ending = "\n" if self.starts_as_json else reading.files.outcome(line_ending, self.path)
        if self.ending is None:
            self.path = self._tidy_copy()

    def _tidy_copy(self) -> Path:
        tidy, blank = self.reading.files.scratch.file(".csv"), f' \t\n"{self.delimiter}'
        with self.path.open(encoding="latin-1") as stream, tidy.open("w", encoding="latin-1", newline="") as target:
            target.writelines(line if line.strip(blank) or line.count('"') % 2 else "\n" for line in stream)
        return tidy

    def _head(self) -> list[str]:
        try:
            with self.path.open(encoding="utf-8-sig") as stream:
                head = list(islice(iter(lambda: stream.readline(20_000), ""), HEAD_LINES))
        except UnicodeError:
            raise not_utf8(self.name) from None
        if any("\0" in line for line in head):
            raise not_utf8(self.name)
        if not "".join(head).strip():
            raise OidsqlError(f"{self.name} is empty. Even a file without rows needs its header line.")
        return head

    def scan(self, kinds: dict[int, str]) -> Step:
        numbers = [index for index, kind in kinds.items() if kind == "number"]
        values = [row[index] for row in self._sample for index in numbers if index < len(row)]
        with_commas = [value for value in values if re.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?", value)]
        # Between commas, a quoted "1,234" is as likely to be a thousand.
        has_decimal_commas = any(
            self.delimiter != "," or not re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", value) for value in with_commas
        )
        has_long_lines = any(roles.plain(name) in ("mask", "predictionstring", "segmentation") for name in self.names)
        decimal_mark, longest_line = "," if has_decimal_commas else ".", LONGEST_LINE if has_long_lines else None
        return DelimitedColumns(
            self.path, self.names, kinds, self.skip, self.delimiter, decimal_mark, longest_line, self.ending == "\r\n"
        )

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each record below the header, with the line on which it starts."""
        with self.path.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
            reader = csv.reader(islice(stream, self.skip + 1, None), delimiter=self.delimiter)
            line = 0
            try:
                for record in reader:
                    yield line + self.skip + 2, record
                    line = reader.line_num
            except csv.Error:
                yield line + self.skip + 2, ["?"]

    def locate(self, row: int) -> str:
        lines = (line for line, record in self._records() if "".join(record).strip())
        return f"{self.name}, line {next(islice(lines, row - 1, None), row + self.skip + 1)}"

    def explain(self, error: QueryError) -> OidsqlError:
        text = str(error)
        if re.search("unicode|utf-8", text, re.IGNORECASE) and "converting column" not in text:
            return not_utf8(self.name)
        found = re.search(r"CSV Error on Line: (\d+)", text)
        record = next(islice(self._records(), max(int(found[1]) - self.skip - 2, 0), None), None) if found else None
        where = f"{self.name}, line {record[0]}" if record else self.name
        if record and (column := re.search(r'converting column "c(\d+)"', text)):
            index = int(column[1])
            value = record[1][index][:60] if index < len(record[1]) else ""
            return OidsqlError(
                f"{where}: {self.names[index]} is {value!r}, which is not a number.\n"
                "Correct the value, or remove the row. Write numbers plainly, without units or thousands marks."
            )
        if "Expected Number of Columns" in text:
            return OidsqlError(
                f"{where}: the row has {len(record[1]) if record else 'another number of'} fields, but the header has "
                f"{len(self.names)}.\nIf it is the last row, the file may be cut short. Otherwise put quotes around "
                f"values that hold {self.delimiter!r}."
            )
        if "line size" in text:
            return OidsqlError(f"{where}: the line is too long. The limit is 2 MB, or 16 MB for masks and submissions.")
        return OidsqlError(f"{where}: this is not well-formed CSV. Look for a quote that is never closed.")
