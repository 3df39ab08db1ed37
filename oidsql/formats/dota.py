"""DOTA: a text file of quadrilaterals for each image, and a `Task1_CLASS.txt` of results for each class."""

from __future__ import annotations

import re
from itertools import islice
from pathlib import Path

from oidsql.engine.relations import AllRows, constant_rows
from oidsql.engine.step import Query, Step
from oidsql.formats import yolo
from oidsql.formats.format import Format, GivenPredictions, GivenTruth, Reader, is_path
from oidsql.formats.reading.documents import first_lines, numbers
from oidsql.formats.reading.files import files_in
from oidsql.formats.reading.parsed import Places, TextLines, stem_of
from oidsql.formats.reading.quadrilaterals import WrittenShape, with_quadrilaterals
from oidsql.formats.reading.source import Reading, Source, Truth
from oidsql.model.errors import OidsqlError, count, some

HEADER_KEYS = ("imagesource", "gsd")
_LABEL_FOLDERS = ("labelTxt", "annfiles")
_RESULT_NAME = re.compile(r"task1_(.+)\.txt(?:\.\w+)?", re.IGNORECASE)


class DotaLines(Step, frozen=True):
    template = "read/dota_lines"
    lines: Query
    has_score: bool


class DotaImages(Step, frozen=True):
    template = "read/dota_images"
    lines: Query
    stems: Query
    keys: tuple[str, ...] = HEADER_KEYS


class FirstFault(Step, frozen=True):
    template = "read/first_fault"
    rows: str


class _Lines(TextLines):
    """The lines that hold a box, parsed once into the relation `table`."""

    def __init__(self, reading: Reading, name: str, paths: list[Path], stems: list[str], *, has_score: bool) -> None:
        super().__init__(reading, name, paths, stems)
        self.table = reading.db.unique("dota_lines")
        reading.db.store(self.table, DotaLines(self.select, has_score))
        for file_index, line, fault in reading.db.values(FirstFault(self.table)):
            raise OidsqlError(f"{paths[file_index]}, line {line}: {fault}.\nCorrect it. Names cannot have spaces.")

    def locate(self, row: int) -> str:
        found = self.reading.db.row(AllRows(self.table, limit=1, offset=row - 1))
        return f"{self.paths[found['file_index']]}, line {found['line']}"

    def boxes(self, source: Source, *kept: str) -> Source:
        with_quadrilaterals(source, [WrittenShape("numbers")], ["image_id", "label", *kept], "a corner")
        return source


def _label_files(given: GivenTruth) -> list[Path]:
    inner = next((Path(given.value, name) for name in _LABEL_FOLDERS if name in given.names), None)
    paths = files_in(inner, ".txt") if inner and inner.is_dir() else given.files(".txt")
    return [path for path in paths if path.name not in yolo.NOT_LABELS]


def _fits_truth(given: GivenTruth) -> bool:
    if given.reading.options.truth_format == "dota":
        return bool(_label_files(given))
    return any(
        " ".join(words).startswith(tuple(f"{key}:" for key in (*HEADER_KEYS, "acquisition dates")))
        or (len(words) > 8 and numbers(words[:8]) and not numbers(words[8:9]) and words[8] != "difficult")
        for words in islice(first_lines(given.reading.files, _label_files(given)), 3)
    )


def _read_truth(given: GivenTruth) -> Truth:
    reading, paths = given.reading, _label_files(given)
    name, stems = str(paths[0].parent), [stem_of(path, ".txt") for path in paths]
    lines = _Lines(reading, name, given.noted(paths[0].parent, paths), stems, has_score=False)
    objects = Source(lines, AllRows(lines.table), ["difficult_flag"], units="pixels", attributes={"difficult": "text"})
    files = constant_rows({"place": "integer", "image_id": "varchar"}, enumerate(stems))
    reading.db.store(table := reading.db.unique("dota_images"), DotaImages(lines.select, files))
    rows = reading.db.rows(AllRows(table))
    stated = {key: "text" for key in HEADER_KEYS if any(row[key] for row in rows)}
    images = Source(Places(name, list(map(str, paths))), AllRows(table), ["image_id"], attributes=stated)
    truth = Truth("dota", "dota", [lines.boxes(objects, "difficult_flag")], images=images, lists_images=True)
    if short := [f"{paths[row['place']].name}, line {row['skipped_line']}" for row in rows if row["skipped_line"]]:
        truth.notes.append(
            f"Lines of under nine values were skipped in {count(len(short), 'label file')}, as in the devkit. "
            f"The first is {short[0]}."
        )
    return truth


def _result_files(given: GivenPredictions) -> list[Path]:
    paths = given.files(".txt") if given.folder else [Path(given.value)] if is_path(given.value) else []
    return [path for path in paths if _RESULT_NAME.fullmatch(path.name)]


def _read_results(given: GivenPredictions) -> Source:
    reading, name = given.reading, str(given.value)
    paths = given.noted(given.folder, _result_files(given)) if given.folder else [reading.files.find(given.role, name)]
    others = set(given.files(".txt")) - set(paths)
    if strays := sorted(path.name for path in others if not path.name.lower().startswith(("task2_", "readme"))):
        raise OidsqlError(
            f"{name} holds DOTA's results, such as {paths[0].name}, but also {some(strays)}.\n"
            "Name each result Task1_CLASS.txt, and move other text files out of the folder."
        )
    labels = [_RESULT_NAME.sub(r"\1", path.name) for path in paths]
    if len(set(labels)) < len(labels):
        raise OidsqlError(f"{name} has several result files for one class. Keep one set of results in a folder.")
    lines = _Lines(reading, name, paths, labels, has_score=True)
    return lines.boxes(Source(lines, AllRows(lines.table), units="pixels"), "score")


FORMAT = Format(
    "dota",
    Reader(_fits_truth, _read_truth),
    Reader(_result_files, _read_results),
    refines=("yolo", "text", "darknet", "voc"),
)
