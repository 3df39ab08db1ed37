"""YOLO: a folder with one text file for each image."""

from __future__ import annotations

import os
import re
from pathlib import Path

from oidsql.engine.relations import old_and_new
from oidsql.engine.step import Query, Step
from oidsql.formats import voc
from oidsql.formats.format import PARQUET, Format, Given, GivenPredictions, GivenTruth, Reader
from oidsql.formats.reading.box_lines import BoxLines, Layout
from oidsql.formats.reading.documents import first_lines
from oidsql.formats.reading.files import files_in, names_in
from oidsql.formats.reading.parsed import Places, parsed_source, stem_of
from oidsql.formats.reading.source import Source, Truth
from oidsql.formats.sides.pictures import SUFFIXES
from oidsql.model.errors import OidsqlError

# Labelling tools leave their class list and their notes among the labels, and Darknet its lists of images and classes.
NOT_LABELS = ("classes.txt", "README.txt", "README.dataset.txt", "README.roboflow.txt")
_LISTS = tuple(
    f"{end}.txt"
    for end in ("train", "val", "valid", "validation", "test", "labels", "labelmap", "classes", "names", "list")
)
_FEW = 10
_DARKNET_FOLDER = re.compile(r"obj|obj_.+_data", re.IGNORECASE)
_LABEL_FOLDER = re.compile(f"labels?|{_DARKNET_FOLDER.pattern}", re.IGNORECASE)


class SavedOutputs(Step, frozen=True):
    template = "read/saved_outputs"
    rows: Query
    classes: Query
    is_json: bool = False


def _labels_among(given: Given, paths: list[Path]) -> list[Path]:
    """A list is told by its first line. Among many files, only those named like one are looked into."""

    def is_list(path: Path) -> bool:
        is_named = path.name.lower().endswith(_LISTS)
        if not is_named and len(paths) > _FEW:
            return False
        words = next(first_lines(given.reading.files, [path]), None)
        if not words:
            return is_named and any(_LABEL_FOLDER.fullmatch(name) for name in given.names)
        return words[-1].lower().endswith(SUFFIXES) or (is_named and len(re.findall(r"[\d.]+", " ".join(words))) < 2)

    return [path for path in paths if path.name not in NOT_LABELS and not is_list(path)]


def _texts_below(folder: Path) -> list[Path]:
    """Darknet's folders keep the subfolders of their images. Those of `labels` are splits, which are not mixed."""
    if not _DARKNET_FOLDER.fullmatch(folder.name):
        return files_in(folder, ".txt")
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != ".")
        found += files_in(Path(parent), ".txt", names=sorted(name for name in names if name[0] != "."))
    return found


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
        if not inner and (data := given.folder / "data").is_dir():
            inner = [data / name for name in names_in(data) if _DARKNET_FOLDER.fullmatch(name)]
        given.chosen["inner labels"] = _labels_among(given, [path for folder in inner for path in _texts_below(folder)])
    return given.chosen["inner labels"]


def _one_folder(given: Given, paths: list[Path], stems: list[str]) -> Path:
    if not paths or paths[0].parent == paths[-1].parent:
        return paths[0].parent if paths else Path(given.value)
    shared = Path(os.path.commonpath([paths[0], paths[-1]]))
    is_one_set = any(map(_DARKNET_FOLDER.fullmatch, shared.relative_to(given.value).parts))
    if not is_one_set or len(set(stems)) < len(stems):
        raise OidsqlError(
            f"{given.value} has labels in both {paths[0].parent} and {paths[-1].parent}. Name the one to use."
        )
    return shared


def _lines(given: Given, paths: list[Path], stems: list[str]) -> Source:
    folder = _one_folder(given, paths, stems)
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
    protocol = "coco-obb" if "quadrilateral" in objects.columns else protocol
    # The folder is no full list: an image without objects often has no file.
    return Truth(name, protocol, objects=[objects], images=images)


def fits_predictions(given: GivenPredictions) -> bool:
    if given.folder is None:
        return False
    return (bool(label_files(given)) or not any(given.folder.iterdir())) and not voc.results(given)


def read_predictions(given: GivenPredictions) -> Source:
    paths = label_files(given)
    source = _lines(given, paths, [stem_of(path, ".txt") for path in paths])
    if given.truth_format == "ultralytics":
        source.select = SavedOutputs(source.select, old_and_new({}))
    return source


FORMAT = Format("yolo", Reader(fits_truth, read_truth), Reader(fits_predictions, read_predictions))
