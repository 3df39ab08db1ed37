"""YOLO: a folder with one text file for each image."""

from __future__ import annotations

from pathlib import Path

from oidsql.formats import voc
from oidsql.formats.format import PARQUET, Format, Given, GivenPredictions, GivenTruth, Reader
from oidsql.formats.reading.parsed import Places, TextLines, parsed_source, stem_of
from oidsql.formats.reading.source import Source, Truth
from oidsql.model.schema import BOX_COLUMNS

# Labelling tools leave their class list among the labels.
NOT_LABELS = ("classes.txt",)


def _paths(given: Given) -> list[Path]:
    if given.files(*PARQUET):
        return []
    return [path for path in given.files(".txt") if path.name not in NOT_LABELS]


def _lines(given: Given, paths: list[Path], *more_fields: str) -> Source:
    stems = [stem_of(path, ".txt") for path in given.noted(Path(given.value), paths)]
    lines = TextLines(given.reading, str(given.folder), paths, stems)
    return lines.source("image_id", ("label", *BOX_COLUMNS["cxcywh"], *more_fields), "cxcywh", "fractions")


def _fits_truth(given: GivenTruth) -> bool:
    """Beside XML annotations, a text file is taken for labels only if it is of the same image as one of them."""
    stems, others = (
        {stem_of(path, suffix) for path in paths}
        for suffix, paths in ((".txt", _paths(given)), (".xml", voc.annotation_files(given)))
    )
    return bool(stems & others if others else stems)


def _read_truth(given: GivenTruth) -> Truth:
    paths = _paths(given)
    stems = [(stem_of(path, ".txt"),) for path in paths]
    images = parsed_source(Places(str(given.folder), list(map(str, paths))), {"image_id": "varchar"}, stems)
    # The folder is no full list: an image without objects often has no file.
    return Truth("yolo", "coco-bbox", objects=[_lines(given, paths)], images=images)


def _fits_predictions(given: GivenPredictions) -> bool:
    return (
        given.folder is not None and (bool(_paths(given)) or not any(given.folder.iterdir())) and not voc.results(given)
    )


FORMAT = Format(
    "yolo",
    truth=Reader(_fits_truth, _read_truth),
    predictions=Reader(_fits_predictions, lambda given: _lines(given, _paths(given), "score")),
)
