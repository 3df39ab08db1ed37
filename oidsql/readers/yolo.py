"""YOLO: a folder with one text file for each image."""

from __future__ import annotations

from pathlib import Path

from oidsql.dataset import BOX_COLUMNS
from oidsql.readers.parsed import Places, TextLines, parsed_source, stem_of
from oidsql.readers.source import Reading, Source, Truth

# Labelling tools leave their class list among the labels.
NOT_LABELS = ("classes.txt",)


def _read(reading: Reading, folder: Path, paths: list[Path], *more_fields: str) -> Source:
    lines = TextLines(reading, str(folder), paths, [stem_of(path, ".txt") for path in paths])
    return lines.source("image_id", ("label", *BOX_COLUMNS["cxcywh"], *more_fields), "cxcywh", "fractions")


def read_labels(reading: Reading, folder: Path, paths: list[Path]) -> Truth:
    stems = [(stem_of(path, ".txt"),) for path in paths]
    images = parsed_source(Places(str(folder), list(map(str, paths))), {"image_id": "varchar"}, stems)
    # The folder is no full list: an image without objects often has no file.
    return Truth("yolo", "coco-bbox", objects=[_read(reading, folder, paths)], images=images)


def read_predictions(reading: Reading, folder: Path, paths: list[Path]) -> Source:
    return _read(reading, folder, paths, "score")
