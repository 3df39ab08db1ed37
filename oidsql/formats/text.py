"""Per-image text as mAP scripts write it: `class [score] left top right bottom [difficult]`, or other box forms."""

from __future__ import annotations

import re

from oidsql.formats import yolo
from oidsql.formats.format import Format, Given, GivenPredictions, GivenTruth, Reader
from oidsql.formats.reading.documents import first_lines

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def _starts_as_text(given: Given) -> bool:
    """Whether the first line is short, and has a name or pixels. The reading itself is chosen from all the lines."""
    for words in first_lines(given.reading.files, yolo.label_files(given)):
        numbers = [float(word) for word in words if _NUMBER.fullmatch(word)]
        return len(numbers) <= 6 and (len(numbers) < len(words) or max(numbers[2:5], default=0) > 2)
    return False


def _fits_truth(given: GivenTruth) -> bool:
    return (given.reading.options.truth_format == "text" or _starts_as_text(given)) and yolo.fits_truth(given)


def _fits_predictions(given: GivenPredictions) -> bool:
    is_named = given.reading.options.predictions_format == "text"
    return (is_named or _starts_as_text(given)) and yolo.fits_predictions(given)


FORMAT = Format(
    "text",
    truth=Reader(_fits_truth, lambda given: yolo.read_truth(given, "text")),
    predictions=Reader(_fits_predictions, yolo.read_predictions),
    refines=("yolo",),
)
