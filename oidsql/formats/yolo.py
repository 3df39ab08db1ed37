"""YOLO: a folder with one text file for each image."""

from __future__ import annotations

import re
from pathlib import Path

from oidsql.engine.relations import old_and_new
from oidsql.engine.step import Query, Step
from oidsql.formats import voc
from oidsql.formats.format import PARQUET, Format, Given, GivenPredictions, GivenTruth, Reader
from oidsql.formats.reading.box_lines import BoxLines, Layout
from oidsql.formats.reading.files import files_in
from oidsql.formats.reading.parsed import Places, parsed_source, stem_of
from oidsql.formats.reading.source import Source, Truth
from oidsql.formats.sides.pictures import SUFFIXES
from oidsql.model.errors import OidsqlError

# Labelling tools leave their class list and their notes among the labels, and Darknet its lists of images.
NOT_LABELS = ("classes.txt", "README.txt", "README.dataset.txt", "README.roboflow.txt")
_LISTS = ("train.txt", "val.txt", "valid.txt", "test.txt", "trainval.txt")
_LABEL_FOLDER = re.compile(r"labels?|obj|obj_\w+_data", re.IGNORECASE)


class SavedOutputs(Step, frozen=True):
    template = "read/saved_outputs"
    rows: Query
    classes: Query


def with_dataset_ids(source: Source, classes: dict[str, str]) -> Source:
    source.select = SavedOutputs(source.select, old_and_new(classes))
    return source


def _labels_among(given: Given, paths: list[Path]) -> list[Path]:
    def is_list(path: Path) -> bool:
        return path.name in _LISTS and given.reading.files.text(path).rstrip().lower().endswith(SUFFIXES)

    odd = {*NOT_LABELS, *_LISTS}
    return [path for path in paths if path.name not in odd or not (path.name in NOT_LABELS or is_list(path))]


def own_files(given: Given) -> list[Path]:
    if "labels" not in given.chosen:
        given.chosen["labels"] = [] if given.files(*PARQUET) else _labels_among(given, given.files(".txt"))
    return given.chosen["labels"]


def label_files(given: Given) -> list[Path]:
    """The folder's own or, of an export's root, those of its label folders."""
    if (paths := own_files(given)) or not given.folder or given.files(*PARQUET):
        return paths
    if "inner labels" not in given.chosen:
        names = [name for name in given.names if given.folder.name == "labels" or _LABEL_FOLDER.fullmatch(name)]
        inner = [path for name in names if (path := given.folder / name).is_dir()]
        paths = [path for folder in inner for path in files_in(folder, ".txt")]
        given.chosen["inner labels"] = _labels_among(given, paths)
    return given.chosen["inner labels"]


def _lines(given: Given, paths: list[Path], stems: list[str]) -> Source:
    folder = paths[0].parent if paths else Path(given.value)
    if paths and paths[-1].parent != folder:
        raise OidsqlError(f"{given.value} has labels in both {folder} and {paths[-1].parent}. Name the one to use.")
    has_score = isinstance(given, GivenPredictions)
    return Layout(BoxLines(given.reading, str(folder), given.noted(folder, paths), stems, has_score=has_score)).source()


def fits_truth(given: GivenTruth) -> bool:
    """Beside XML annotations, a text file is taken for labels only if it is of the same image as one of them."""
    if not (others := {stem_of(path, ".xml") for path in voc.annotation_files(given)}):
        return bool(label_files(given))
    return any(stem_of(path, ".txt") in others for path in own_files(given))


def read_truth(given: GivenTruth, name: str = "yolo") -> Truth:
    paths = label_files(given)
    stems = [stem_of(path, ".txt") for path in paths]
    places = Places(str(given.folder), list(map(str, paths)))
    images = parsed_source(places, {"image_id": "varchar"}, [(stem,) for stem in stems])
    objects = _lines(given, paths, stems)
    protocol = "voc2012" if name == "text" and objects.units == "pixels" else "coco-bbox"
    # The folder is no full list: an image without objects often has no file.
    return Truth(name, protocol, objects=[objects], images=images)


def fits_predictions(given: GivenPredictions) -> bool:
    if given.folder is None:
        return False
    return (bool(label_files(given)) or not any(given.folder.iterdir())) and not voc.results(given)


def read_predictions(given: GivenPredictions) -> Source:
    paths = label_files(given)
    source = _lines(given, paths, [stem_of(path, ".txt") for path in paths])
    return with_dataset_ids(source, {}) if given.truth_format == "ultralytics" else source


FORMAT = Format("yolo", Reader(fits_truth, read_truth), Reader(fits_predictions, read_predictions))
