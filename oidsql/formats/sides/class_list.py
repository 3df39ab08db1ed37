"""--classes: a label map, a data.yaml, a CSV of ids and names, or one name a line."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from oidsql.formats.reading import pbtxt, roles
from oidsql.formats.reading.delimited import DELIMITERS, split_line
from oidsql.formats.reading.files import Files, kind_of
from oidsql.formats.reading.parsed import parsed_source
from oidsql.formats.reading.source import Origin, Source
from oidsql.formats.reading.table import arrow_rows, collected
from oidsql.formats.sides.data_yaml import YAML, class_names, read_settings
from oidsql.model.errors import OidsqlError

_NAME_COLUMNS = ("displayname", "name", "classname", "categoryname", "description", "label", "class")
_LABEL_COLUMNS = ("labelname", "id", "mid", "classid", "categoryid", "labelid", "index", "label", "class")


class ClassList(msgspec.Struct):
    labels: list[str]
    names: list[str | None]
    # A label map's own ids, by which TFRecords name classes.
    ids: list[int] = []
    # Whether the lines are bare names, so that the ground truth decides what they stand for.
    is_names_only: bool = False
    attributes: dict[str, list[str | None]] = {}
    # Whether the file says that the names are numbered from 0, so that a name of digits is no id.
    is_numbered: bool = False


def numbered_classes(origin: str, names: list[str]) -> Source:
    """A ground truth's own classes, which it numbers from 0."""
    rows = [(str(number), name) for number, name in enumerate(names)]
    return parsed_source(Origin(origin), {"label": "varchar", "name": "varchar"}, rows)


def class_list_of(files: Files, role: str, given: object) -> ClassList | None:
    """From a path, a table, a list of names, or a map from label to name."""
    if given is None or isinstance(given, str | os.PathLike):
        return None if given is None else read_class_list(files, files.find(role, os.fspath(given)))
    if hasattr(given := collected(given), "__arrow_c_stream__") and hasattr(given, "columns"):
        return _frame(f"the {role}", given)
    if not isinstance(given, Iterable) or not (labels := [str(label) for label in given]):
        raise OidsqlError(f"The {role} is empty or of no known kind. Give a path, a list of names or a dict of them.")
    if isinstance(given, Mapping):
        return ClassList(labels, [str(name) for name in given.values()])
    return ClassList(labels, list(labels), is_names_only=True)


def read_class_list(files: Files, path: Path) -> ClassList:
    if kind_of(path) in YAML:
        names = class_names(path, read_settings(files, path))
        return ClassList(names, list(names), is_names_only=True, is_numbered=True)
    text = files.text(path)
    is_label_map = kind_of(path) == ".pbtxt" or re.search(r"^\s*item\s*:?\s*[{<]", text, re.MULTILINE)
    classes = _label_map(str(path), text) if is_label_map else _lines(path, text)
    if not classes.labels:
        raise OidsqlError(f"{path} lists no class. Give a label map, a CSV of ids and names, or one name a line.")
    return classes


def _frame(where: str, frame: Any) -> ClassList:
    table = arrow_rows(where, frame)
    if not table.num_rows:
        raise OidsqlError(f"There are no rows in {where}. Give it one for each class.")
    columns = [["" if cell is None else str(cell) for cell in column.to_pylist()] for column in table.columns]
    if len(columns) == 1:
        return ClassList(columns[0], list(columns[0]), is_names_only=True)
    if not _header(table.column_names):
        raise OidsqlError(f"The columns of {where} are {', '.join(table.column_names)}. Name two of them id and name.")
    return _table(where, [table.column_names, *map(list, zip(*columns, strict=True))])


def _label_map(name: str, text: str) -> ClassList:
    items = {}
    for place, (names, ids, shown) in enumerate(pbtxt.items(name, text), 1):
        if len(names) != 1 or not names[0] or len(ids) != 1 or not 0 <= ids[0] < 1_000_000:
            raise OidsqlError(f"{name}, item {place}: every item needs one name, and one whole id below a million.")
        if ids[0] in items:
            raise OidsqlError(f"{name}, item {place}: the id {ids[0]} is used twice. Give each item its own.")
        items[ids[0]] = names[0], next(iter(shown), None)
    ids = sorted(items)
    return ClassList([items[key][0] for key in ids], [items[key][1] for key in ids], ids)


def _lines(path: Path, text: str) -> ClassList:
    lines = [line for line in re.split(r"\r\n?|\n", text) if line.strip(' \t,;"')]
    # A text file is a table only if every line is divided: a name such as "bat, animal" is still one name.
    share = 0.5 if kind_of(path) in (".csv", ".tsv") else 0.999
    marks = [mark for mark in DELIMITERS if sum(len(split_line(line, mark)) > 1 for line in lines) > share * len(lines)]
    if not marks:
        names = [split_line(line, "\t")[0] for line in lines]
        names = names[1:] if names and roles.plain(names[0]) in ("labelname", "displayname", "classname") else names
        return ClassList(names, list(names), is_names_only=True)
    return _table(str(path), [split_line(line, marks[0]) for line in lines])


def _header(row: list[str]) -> tuple[int, int] | None:
    """The places of the id and the name, if the row is a header."""
    keys = [roles.plain(cell) for cell in row]
    label = next((keys.index(key) for key in _LABEL_COLUMNS if key in keys), None)
    name = next((keys.index(key) for key in _NAME_COLUMNS if key in keys and keys.index(key) != label), None)
    if label is None or (name is None and keys[label] != "labelname"):
        return None
    return label, label if name is None else name


def _table(where: str, rows: list[list[str]]) -> ClassList:
    width = max(len(row) for row in rows)
    rows = [row + [""] * (width - len(row)) for row in rows]
    label, name, extras = 0, 1, {}
    for number, row in enumerate(rows[:10]):
        if places := _header(row):
            (label, name), rows = places, rows[number + 1 :]
            extras = {cell: index for index, cell in enumerate(row) if cell and index not in (label, name)}
            break
    if blank := next((row for row in rows if not row[label]), None):
        raise OidsqlError(
            f"{where}: the row {','.join(blank)[:80]!r} has no class id. Put the id first, then the name."
        )
    attributes = {column: [row[index] or None for row in rows] for column, index in extras.items()}
    return ClassList([row[label] for row in rows], [row[name] or None for row in rows], attributes=attributes)
