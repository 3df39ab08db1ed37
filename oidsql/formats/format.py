"""What a format says about itself, and the input that it is shown."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from oidsql.formats.reading import roles
from oidsql.formats.reading.delimited import DelimitedTable
from oidsql.formats.reading.files import files_in, kind_of, names_in
from oidsql.formats.reading.json_table import JsonTable, open_json
from oidsql.formats.reading.source import Reading, Source, Truth
from oidsql.formats.reading.table import InputTable, arrow_table, collected, parquet_table
from oidsql.formats.sides.class_list import ClassList
from oidsql.formats.sides.data_yaml import YAML
from oidsql.model.errors import OidsqlError, some
from oidsql.model.value import Value

Read = TypeVar("Read")
_JSON = (".json", ".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
_UNREAD = {
    ".xlsx": "a workbook",
    ".xls": "a workbook",
    ".pkl": "a pickle",
    ".npy": "a NumPy file",
    ".tar": "an archive",
}
_ONLY_TRUTH = {
    ".xml": "XML but no CVAT export (VOC's annotations are given as their folder, and first)",
    **dict.fromkeys(YAML, "YAML (an Ultralytics dataset is given first, as the ground truth)"),
}


def is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


class Given:
    """One input as the user gave it: a path, or a value in memory. It is opened once, whatever the formats ask."""

    def __init__(self, reading: Reading, role: str, value: Any) -> None:
        self.reading, self.role, self.value = reading, role, collected(value)
        self.folder = Path(value) if is_path(value) and Path(value).is_dir() else None
        self._files: dict[tuple[str, ...], list[Path]] = {}
        # The files that a format chose among them, kept from its test for its reading.
        self.chosen: dict[str, list[Path]] = {}

    @cached_property
    def names(self) -> list[str]:
        """Of all that is in its folder, if it is one."""
        return names_in(self.folder) if self.folder else []

    def files(self, *suffixes: str) -> list[Path]:
        """Those of its folder, if it is one. Several formats ask, so each answer is kept."""
        if suffixes not in self._files:
            self._files[suffixes] = files_in(self.folder, *suffixes, names=self.names) if self.folder else []
        return self._files[suffixes]

    def noted(self, folder: Path, paths: list[Path]) -> list[Path]:
        """The files of a folder that are read, noted for the manifest."""
        self.reading.files.note(self.role, folder.absolute().name, paths)
        return paths

    @cached_property
    def opened(self) -> InputTable | dict[str, JsonTable]:
        """A table or, for a COCO-style object, a table for each of its sections."""
        return self._open_file() if is_path(self.value) else self._open_value()

    @property
    def sections(self) -> dict[str, JsonTable]:
        return self.opened if isinstance(self.opened, dict) else {}

    def table(self, section: str = "annotations") -> InputTable:
        """Of a COCO-style object, the table is one `section`."""
        if not isinstance(self.opened, dict):
            return self.opened
        if section not in self.opened:
            name = next(iter(self.opened.values())).name
            raise OidsqlError(f'{name} has no "{section}" list, so it cannot be the {self.role}.')
        return self.opened[section]

    def header(self, *, overrides: bool = False) -> roles.Header:
        return roles.Header(self.table().name, self.table().names, self.reading.columns, overrides=overrides)

    def _open_value(self) -> InputTable | dict[str, JsonTable]:
        role, value = self.role, self.value
        self.reading.files.note(role, "(in memory)")
        if hasattr(value, "__arrow_c_stream__"):
            if typed := arrow_table(self.reading, f"the {role.removesuffix(' table')} table", value):
                return typed
            value = []
        if not isinstance(value, Mapping | list | tuple):
            raise OidsqlError(f"The {role} is a {type(value).__name__}. Give a path, a table, or COCO-style dicts.")
        dump = self.reading.files.scratch.file(".json")
        try:
            dump.write_text(
                json.dumps(value, default=lambda item: item.decode() if isinstance(item, bytes) else item.tolist())
            )
        except (AttributeError, TypeError, ValueError) as error:
            raise OidsqlError(f"The {role} holds a value that is not a number, text, list or dict: {error}") from None
        return open_json(self.reading, dump, f"the {role}")

    def _open_file(self) -> InputTable | dict[str, JsonTable]:
        reading = self.reading
        path = reading.files.find(self.role, self.value)
        if path.is_dir():
            if not (parts := files_in(path, *PARQUET)):
                seen = f" (it holds {some(self.names)})" if self.names else ""
                raise OidsqlError(
                    f"{path} is a folder with nothing in it that can be the {self.role}{seen}. Name a file."
                )
            return parquet_table(reading, str(path), self.noted(path, parts))
        if kind_of(path) in _UNREAD:
            raise OidsqlError(f"{path} is {_UNREAD[kind_of(path)]}. Save or unpack it as CSV, JSON or Parquet.")
        if kind_of(path) in _ONLY_TRUTH:
            raise OidsqlError(f"{path} is {_ONLY_TRUTH[kind_of(path)]}, so it cannot be the {self.role}.")
        if kind_of(path) in PARQUET or reading.files.is_parquet(path):
            return parquet_table(reading, str(path), [path])
        if kind_of(path) in _JSON:
            return open_json(reading, path, str(path))
        table = DelimitedTable(reading, path)
        # A pipe or an archive has no suffix to go by.
        return open_json(reading, table.path, str(path)) if table.starts_as_json else table


class GivenTruth(Given):
    def __init__(self, reading: Reading, value: Any, classes: ClassList | None) -> None:
        super().__init__(reading, "ground truth", value)
        self.classes = classes


class GivenPredictions(Given):
    """`truth` is the ground truth as it was given, and `truth_format` the name of its format."""

    def __init__(self, reading: Reading, value: Any, truth: Any, truth_format: str, *, needs_place: bool) -> None:
        super().__init__(reading, "predictions", value)
        self.truth, self.truth_format, self.needs_place = truth, truth_format, needs_place


Side = TypeVar("Side", GivenTruth, GivenPredictions)


class Reader(Value, Generic[Side, Read], frozen=True):
    fits: Callable[[Side], object]
    read: Callable[[Side], Read]


class Format(Value, frozen=True):
    name: str
    truth: Reader[GivenTruth, Truth] | None = None
    predictions: Reader[GivenPredictions, Source] | None = None
    # Whether it is told by its rows, so that the input must first be opened as a table or as JSON.
    is_tabular: bool = False
    # The more general formats, which fit whatever this one does.
    refines: tuple[str, ...] = ()
