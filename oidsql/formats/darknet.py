"""A Darknet export: YOLO's label files, and an `obj.names` that names their classes."""

from __future__ import annotations

from pathlib import Path

from oidsql.formats import text, yolo
from oidsql.formats.format import Format, GivenTruth, Reader
from oidsql.formats.reading.box_lines import DistinctLabels
from oidsql.formats.reading.source import Truth
from oidsql.formats.sides.class_list import numbered_classes
from oidsql.model.errors import OidsqlError, count, some

NAMES = "obj.names"


def _names_file(root: Path) -> Path:
    return root / NAMES if (root / NAMES).is_file() else root / "data" / NAMES


def _fits(given: GivenTruth) -> bool:
    if not given.folder or not _names_file(given.folder).is_file():
        return False
    return yolo.fits_truth(given) and not (text.FORMAT.truth and text.FORMAT.truth.fits(given))


def _read(given: GivenTruth) -> Truth:
    reading, truth = given.reading, yolo.read_truth(given)
    if given.classes:
        return truth
    path = reading.files.find("class list", _names_file(Path(given.value)))
    # A line's place is its class's number, so a blank line still counts.
    names = [line.strip() or str(number) for number, line in enumerate(reading.files.text(path).rstrip().splitlines())]
    used = {label for (label,) in reading.db.values(DistinctLabels(truth.objects[0].select))}
    if unnamed := sorted(used - {None, *map(str, range(len(names)))}):
        raise OidsqlError(
            f"{path} has {count(len(names), 'name')}, numbered from 0, but the labels also use {some(unnamed)}.\n"
            "Complete it, or pass --classes, or --truth-format yolo to do without names."
        )
    truth.classes = numbered_classes(str(path), names)
    return truth


FORMAT = Format("darknet", truth=Reader(_fits, _read), refines=("yolo",))
