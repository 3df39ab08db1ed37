"""Chooses the reader for each input: by what it is in Python, then by its name, then by its columns."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oidsql.errors import OidsqlError
from oidsql.readers import arrays, coco, roles, rows, tfrecord, voc, yolo
from oidsql.readers.class_list import ClassList
from oidsql.readers.delimited import DelimitedTable
from oidsql.readers.files import files_in, kind_of
from oidsql.readers.json_table import JsonTable, open_json
from oidsql.readers.source import Reading, Source, Truth
from oidsql.readers.table import Table, arrow_table, parquet_table

_JSON = (".json", ".jsonl", ".ndjson")
_PARQUET = (".parquet", ".pq")
_UNREAD = {
    ".xlsx": "a workbook",
    ".xls": "a workbook",
    ".pkl": "a pickle",
    ".npy": "a NumPy file",
    ".tar": "an archive",
}


def is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def _open(reading: Reading, role: str, given: Any) -> Table | dict[str, JsonTable]:
    files = reading.files
    if not is_path(given):
        name = f"the {role.removesuffix(' table')} table"
        files.note(role, "(in memory)")
        if hasattr(given, "__arrow_c_stream__"):
            if typed := arrow_table(reading, name, given):
                return typed
            given = []
        if not isinstance(given, Mapping | list | tuple):
            raise OidsqlError(f"The {role} is a {type(given).__name__}. Give a path, a table, or COCO-style dicts.")
        dump = files.scratch.file(".json")
        try:
            dump.write_text(
                json.dumps(given, default=lambda value: value.decode() if isinstance(value, bytes) else value.tolist())
            )
        except (AttributeError, TypeError, ValueError) as error:
            raise OidsqlError(f"The {role} holds a value that is not a number, text, list or dict: {error}") from None
        return open_json(reading, dump, f"the {role}")

    path = files.find(role, given)
    if path.is_dir():
        parts = files_in(path, *_PARQUET)
        if not parts:
            raise OidsqlError(f"{path} is a folder with nothing in it that can be the {role}. Name a file.")
        files.note(role, path.absolute().name, parts)
        return parquet_table(reading, str(path), parts)
    if kind_of(path) in _UNREAD:
        raise OidsqlError(f"{path} is {_UNREAD[kind_of(path)]}. Save or unpack it as CSV, JSON or Parquet.")
    if kind_of(path) in _PARQUET or files.is_parquet(path):
        return parquet_table(reading, str(path), [path])
    if kind_of(path) in _JSON:
        return open_json(reading, path, str(path))
    table = DelimitedTable(reading, path)
    # A pipe or an archive has no suffix to go by.
    return open_json(reading, table.path, str(path)) if table.starts_as_json else table


def open_table(reading: Reading, role: str, given: object, section: str = "annotations") -> Table:
    """Of a COCO-style object, the table is one `section`."""
    opened = _open(reading, role, given)
    if not isinstance(opened, dict):
        return opened
    if section not in opened:
        raise OidsqlError(f'{next(iter(opened.values())).name} has no "{section}" list, so it cannot be the {role}.')
    return opened[section]


def _noted(reading: Reading, role: str, folder: Path, paths: list[Path]) -> list[Path]:
    reading.files.note(role, folder.absolute().name, paths)
    return paths


def _yolo_files(folder: Path) -> list[Path]:
    return [path for path in files_in(folder, ".txt") if path.name not in yolo.NOT_LABELS]


def read_truth(reading: Reading, given: Any, classes: ClassList | None) -> Truth:
    role = "ground truth"
    if arrays.is_arrays(given):
        reading.files.note(role, "(in memory)")
        return arrays.read_truth(reading, given)
    patterns = list(given) if isinstance(given, list | tuple) else [given]
    if isinstance(given, tfrecord.Records) or (patterns and all(map(tfrecord.is_tfrecord, patterns))):
        return tfrecord.read_truth(reading, list(map(str, patterns)), classes)
    if is_path(given) and (folder := Path(given)).is_dir():
        folder = folder / "Annotations" if (folder / "Annotations").is_dir() else folder
        if paths := files_in(folder, ".xml"):
            return voc.read_annotations(reading, folder, _noted(reading, role, folder, paths))
        if paths := _yolo_files(folder):
            return yolo.read_labels(reading, folder, _noted(reading, role, folder, paths))

    table = _open(reading, role, given)
    if isinstance(table, dict):
        return coco.read_truth(reading, table)
    header = roles.Header(table.name, table.names, reading.columns)
    if header.has("prediction_string") or (isinstance(table, JsonTable) and "score" in table.first):
        raise OidsqlError(f"{table.name} holds predictions. Name the ground truth first, then the predictions.")
    if (
        header.has("confidence")
        and len(header.absent(roles.BOXES[0][1])) == 4
        and not (header.take_box() or header.has("bbox"))
    ):
        return Truth("labels", "oid-labels", labels=[rows.read_labels(reading, table)])
    objects = rows.read_objects(reading, table)
    if "subject_label" in objects.columns:
        return Truth("relationships", "vrd", objects=[objects])
    is_voc = "difficult_flag" in objects.columns and "group_flag" not in objects.columns
    truth = Truth("table", "coco-bbox" if objects.units else "voc" if is_voc else "oid-challenge", objects=[objects])
    truth.numeric_image_ids = table.has_integers(table.names.index(objects.spellings["image_id"]))
    return truth


def split_predictions(given: Any) -> list[Any]:
    """One item for each file or table. A list of dicts is one table."""
    if isinstance(given, list | tuple) and given and not isinstance(given[0], Mapping):
        return list(given)
    return [] if given is None else [given]


def read_predictions(reading: Reading, given: Any, truth: Any, truth_format: str, *, needs_geometry: bool) -> Source:
    role = "predictions"
    if arrays.is_arrays(given):
        reading.files.note(role, "(in memory)")
        return arrays.read_predictions(reading, given, truth)
    if is_path(given) and voc.RESULT_NAME.fullmatch(Path(given).name):
        return voc.read_results(reading, str(given), [reading.files.find(role, given)])
    if is_path(given) and (folder := Path(given)).is_dir() and not files_in(folder, *_PARQUET):
        texts = _yolo_files(folder)
        if results := [path for path in texts if voc.RESULT_NAME.fullmatch(path.name)]:
            return voc.read_results(reading, str(folder), _noted(reading, role, folder, results))
        if texts or not any(folder.iterdir()):
            return yolo.read_predictions(reading, folder, _noted(reading, role, folder, texts))

    table = open_table(reading, role, given)
    if isinstance(table, JsonTable):
        if "description_ids" in table.first:
            return coco.read_omnilabel_predictions(reading, table)
        if not table.first:
            table.expect(coco.RESULT_KEYS)
        elif "segmentation" in table.first or "keypoints" in table.first:
            table.expect(["bbox"])
    return rows.read_predictions(reading, table, truth_format, needs_geometry=needs_geometry)
