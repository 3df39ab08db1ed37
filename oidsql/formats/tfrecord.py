"""TFRecord files of ground truth and detections, as TensorFlow's inference tool writes them."""

from __future__ import annotations

import re
import struct
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from oidsql.engine.buffers import to_arrow
from oidsql.engine.step import Step
from oidsql.engine.system import require
from oidsql.formats.format import Format, GivenTruth, Reader, is_path
from oidsql.formats.reading.files import Files
from oidsql.formats.reading.parsed import parsed_source
from oidsql.formats.reading.source import Origin, Reading, Source, Truth
from oidsql.formats.sides.class_list import ClassList
from oidsql.model.errors import OidsqlError, count

LARGEST_RECORD = 1 << 30
_CORNERS = {"x_min": "xmin", "y_min": "ymin", "x_max": "xmax", "y_max": "ymax"}
# Our column and its feature, for each of the three tables in a record.
_OBJECTS = {"label": "image/object/class/label", **{ours: f"image/object/bbox/{key}" for ours, key in _CORNERS.items()}}
_FLAGS = {"group_flag": "image/object/group_of", "difficult_flag": "image/object/difficult"}
_DETECTIONS = {
    "label": "image/detection/label",
    "score": "image/detection/score",
    **{ours: f"image/detection/bbox/{key}" for ours, key in _CORNERS.items()},
}
_LABELS = {"label": "image/class/label"}
_REQUIRED = ("image/source_id", *_OBJECTS.values(), *_DETECTIONS.values())


class RecordRows(Step, frozen=True):
    template = "read/tfrecord"
    relation: str
    lists: list[str]
    # Each class's label, at the position of its id.
    labels: list[str | None]


class Records(list[str]):
    """Paths that are TFRecord files whatever their names."""


def _patterns(given: GivenTruth) -> list[Any]:
    return list(given.value) if isinstance(given.value, list | tuple) else [given.value]


def _fits(given: GivenTruth) -> bool:
    named = [
        is_path(item)
        and (re.search(r"(\.(tf)?records?(-\d+-of-\d+)?(\.gz)?|@\d+)$", str(item)) or _has_shards(str(item)))
        for item in _patterns(given)
    ]
    return isinstance(given.value, Records) or bool(named and all(named))


def _has_shards(pattern: str) -> bool:
    first = shards(pattern)[0]
    return first != pattern and Path(first).expanduser().exists()


def shards(pattern: str) -> list[str]:
    """`@N` in a file's name stands for N shards, unless a file has that very name."""
    found = re.fullmatch(r"(.*)@([1-9]\d{0,4})(?!\d)([^/\\]*)", pattern)
    if not found or Path(pattern).expanduser().is_file():
        return [pattern]
    return [f"{found[1]}-{shard:05}-of-{int(found[2]):05}{found[3]}" for shard in range(int(found[2]))]


def _records(files: Files, path: Path) -> Iterator[tuple[str, Any]]:
    example = require("tfrecord.example_pb2", "tfrecord", "Reading TFRecord files").Example
    crc32c = require("crc32c", "tfrecord", "Reading TFRecord files").crc32c
    from google.protobuf.message import DecodeError

    def checked(block: bytes, size: int, where: str) -> bytes:
        if len(block) < size + 4:
            raise OidsqlError(f"{where}: the file is cut short. Copy it again.")
        crc = crc32c(block[:size])
        if ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32 != int.from_bytes(block[size:], "little"):
            raise OidsqlError(f"{where}: the checksum is wrong, so the file is damaged or no TFRecord. Copy it again.")
        return block[:size]

    with files.open(path, is_text=False) as stream:
        for number, head in enumerate(iter(lambda: stream.read(12), b""), 1):
            where = f"{path}, record {number:,}"
            (size,) = struct.unpack("<Q", checked(head, 8, where))
            if size > LARGEST_RECORD:
                raise OidsqlError(f"{where} is over 1 GB, which is the limit.")
            try:
                yield where, example.FromString(checked(stream.read(size + 4), size, where)).features.feature
            except DecodeError:
                raise OidsqlError(f"{where} is not a tf.train.Example. Is this the inference tool's output?") from None


class _Columns:
    """One of the three tables, as a list for each image."""

    def __init__(self, features: dict[str, str]) -> None:
        self.features = features
        self.values = {ours: array("q" if ours in ("label", *_FLAGS) else "d") for ours in features}
        self.offsets = array("i", [0])

    def add(self, where: str, record: Any) -> None:
        size = len(record[self.features["label"]].int64_list.value)
        for ours, key in self.features.items():
            column = self.values[ours]
            values = (record[key].int64_list if column.typecode == "q" else record[key].float_list).value[:]
            if ours in _FLAGS and not values:
                values = [0] * size
            if len(values) != size:
                raise OidsqlError(f"{where}: {key} has {len(values)} values for {size} labels. Write the file again.")
            column.fromlist(values)
        self.offsets.append(self.offsets[-1] + size)

    def source(self, reading: Reading, name: str, image_ids: list[str], classes: ClassList) -> Source:
        import numpy as np
        import pyarrow as pa

        offsets = to_arrow(np.asarray(self.offsets))
        lists = {ours: pa.ListArray.from_arrays(offsets, to_arrow(np.asarray(v))) for ours, v in self.values.items()}
        relation = reading.db.register(pa.table({"image_id": pa.array(image_ids, pa.string()), **lists}))
        by_id = dict(zip(classes.ids, classes.labels, strict=True))
        labels = [by_id.get(number) for number in range(classes.ids[-1] + 1)]
        select = RecordRows(relation, list(lists), labels)
        flags = [flag for flag in _FLAGS if flag in lists]
        return Source(
            Origin(name), select, flags, "xyxy" if "x_min" in lists else None, "fractions", spellings=self.features
        )


def _read(given: GivenTruth) -> Truth:
    reading, patterns, classes = given.reading, list(map(str, _patterns(given))), given.classes
    name = patterns[0]
    if not classes or not classes.ids:
        raise OidsqlError(f"{name} names classes by number. Pass its label map: --classes labelmap.pbtxt.")
    tables = [_Columns(_OBJECTS | _FLAGS), _Columns(_DETECTIONS), _Columns(_LABELS)]
    seen: dict[str, None] = {}
    incomplete, repeated, has_labels = [], 0, False
    for path in [reading.files.find("ground truth", shard) for pattern in patterns for shard in shards(pattern)]:
        for where, record in _records(reading.files, path):
            absent = next((key for key in _REQUIRED if key not in record), None)
            if absent or not record[_REQUIRED[0]].bytes_list.value:
                incomplete.append(f"{where.replace(str(path), path.name)} lacks {absent or _REQUIRED[0]}")
            elif (image_id := record[_REQUIRED[0]].bytes_list.value[0].decode(errors="backslashreplace")) in seen:
                repeated += 1
            else:
                seen[image_id] = None
                has_labels |= _LABELS["label"] in record
                for table in tables:
                    table.add(where, record)
    if incomplete and not seen:
        raise OidsqlError(f"{incomplete[0]}, and no record is complete. Each needs both ground truth and detections.")
    notes = []
    if incomplete:
        notes.append(f"{count(len(incomplete), 'record')} skipped, as the reference skips them: {incomplete[0]}.")
    if repeated:
        notes.append(f"{count(repeated, 'record')} skipped for repeating an earlier image/source_id.")

    objects, detections, labels = (table.source(reading, name, list(seen), classes) for table in tables)
    images = parsed_source(Origin(name), {"image_id": "varchar"}, [(image_id,) for image_id in seen])
    protocol = "oid-challenge" if has_labels else "oid-v2"
    return Truth(
        "tfrecord",
        protocol,
        [objects],
        [labels] if has_labels else [],
        images,
        None,
        [detections],
        True,
        has_hierarchy=False,
        notes=notes,
    )


FORMAT = Format("tfrecord", truth=Reader(_fits, _read))
