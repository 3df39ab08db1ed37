"""Nested JSON as checked Python values, and first looks into files."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from oidsql.formats.reading.files import Files
from oidsql.formats.reading.json_table import JsonTable
from oidsql.formats.reading.parsed import LARGEST_FILE
from oidsql.model.errors import OidsqlError

Shape = TypeVar("Shape")


def first_lines(files: Files, paths: Sequence[Path]) -> Iterator[list[str]]:
    """The words of the first line of each file that has one."""
    for path in paths:
        lines = (line.split() for line in files.head(path).splitlines())
        if words := next((words for words in lines if words and words[0][0] != "#"), None):
            yield words


def numbers(words: Sequence[str]) -> list[float]:
    """Empty unless all are numbers."""
    try:
        return list(map(float, words))
    except ValueError:
        return []


def decoded(text: str, where: object) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "it cannot be decoded")
        raise OidsqlError(f"{where} is cut short or is not valid JSON ({reason}). Export or copy it again.") from None


def checked(value: object, shape: type[Shape], where: str, tool: str) -> Shape:
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise OidsqlError(f"{where} is not as {tool} writes it: {error}.\nCorrect it, or export it again.") from None


def entries(table: JsonTable) -> Iterator[Any]:
    """A table's objects, a piece of the file at a time. A lone object is one entry."""
    for path in table.paths:
        try:
            text = table.reading.files.text(path, LARGEST_FILE)
        except OidsqlError as error:
            raise OidsqlError(str(error).replace(str(path), table.name)) from None
        if table.pieces:
            yield from decoded(text, table.name)
        elif text.lstrip().partition("\n")[0].rstrip().endswith("}"):
            yield from (decoded(line, table.name) for line in text.split("\n") if line.strip())
        else:
            yield decoded(text, table.name)
