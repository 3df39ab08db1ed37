"""KITTI's object labels: a folder with one text file for each image. Results add a score to each line."""

from __future__ import annotations

import math
from itertools import islice
from pathlib import Path

from oidsql.formats.format import Format, Given, Reader
from oidsql.formats.reading.documents import first_lines, numbers
from oidsql.formats.reading.drawings import Drawings, Drawn
from oidsql.formats.reading.files import files_in
from oidsql.formats.reading.parsed import stem_of
from oidsql.model.errors import OidsqlError

# What follows the class, before and after the box.
_BEFORE = ("truncated", "occluded", "alpha")
_AFTER = ("height_3d", "width_3d", "length_3d", "x_3d", "y_3d", "z_3d", "rotation_y")


def _paths(given: Given) -> list[Path]:
    is_kit = given.folder and (given.folder / "label_2").is_dir()
    paths = files_in(Path(given.value, "label_2"), ".txt") if is_kit else given.files(".txt")
    return [path for path in paths if path.name != "classes.txt"]


def _fits(given: Given) -> bool:
    """YOLO's polygon and pose lines can be as long, but start with a number or hold only fractions."""
    return any(
        len(words) in (15, 16) and not numbers(words[:1]) and max(numbers(words[1:]), default=0) > 2
        for words in islice(first_lines(given.reading.files, _paths(given)), 3)
    )


def _drawn(place: str, words: list[str], keeps_extras: bool) -> Drawn:
    values = numbers(words[1:])
    if len(words) not in (15, 16) or not values or not math.isfinite(sum(values)):
        raise OidsqlError(
            f"{place} has {len(words)} values, and is no KITTI line: a class without spaces, 14 numbers and, "
            "in results, a score.\nCorrect or remove the line."
        )
    attributes = dict(zip(_BEFORE + _AFTER, words[1:4] + words[8:15], strict=True)) if keeps_extras else {}
    left, top, right, bottom = values[3:7]
    return Drawn(place, words[0], (left, top, right, bottom), attributes, values[14] if len(words) == 16 else None)


def _read(given: Given) -> Drawings:
    drawings, paths = Drawings(given.reading, str(given.value)), _paths(given)
    for path in given.noted(paths[0].parent, paths):
        name, lines = str(path), enumerate(map(str.split, given.reading.files.text(path).splitlines()), 1)
        shapes = [
            _drawn(f"{name}, line {number}", words, given.reading.keeps_extras)
            for number, words in lines
            if words and words[0][0] != "#"
        ]
        drawings.add(name, stem_of(path, ".txt"), None, (None, None), {}, shapes)
    if drawings.shapes and all(max(shape.corners) <= 0 for _, shape in drawings.shapes):
        raise OidsqlError(f"{given.value} has KITTI lines with 3D boxes only. Fill in values 5 to 8, the 2D box.")
    return drawings


FORMAT = Format(
    "kitti",
    truth=Reader(_fits, lambda given: _read(given).truth("kitti")),
    predictions=Reader(_fits, lambda given: _read(given).predictions("KITTI")),
    refines=("yolo", "text", "darknet"),
)
