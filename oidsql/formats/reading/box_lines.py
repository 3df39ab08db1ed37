"""Folders with a text file for each image and a box on each line. All the lines together decide what the values are."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from oidsql.engine.relations import AllRows
from oidsql.engine.step import Query, Step
from oidsql.formats.reading.parsed import Lines, TextLines
from oidsql.formats.reading.quadrilaterals import WrittenShape, with_quadrilaterals
from oidsql.formats.reading.rows import BOX_FORMATS
from oidsql.formats.reading.source import Reading, Source
from oidsql.model.errors import OidsqlError, count

# So many lines that could all be corners are corners: some width would be less than its left edge.
ENOUGH_CORNERS = 20
CORNER_NUMBERS = 8
_FORMS = {"cxcywh": "centre x, centre y, width, height", "xyxy": "corners", "xywh": "left, top, width, height"}
# By the place of the box's first value among the numbers.
_SCORES = {1: "the score last (--predictions-format yolo)", 2: "the score second (--predictions-format text)"}


class NumberedLines(Step, frozen=True):
    template = "read/numbered_lines"
    lines: Lines
    # The known class names that end in a number, and how many numbers follow a name.
    names: list[str]
    needed: int


class Survey(Step, frozen=True):
    template = "read/line_survey"
    lines: str
    scores: int
    layouts: Sequence[tuple[int, str, tuple[int, ...]]]


class LongLines(Step, frozen=True):
    template = "read/long_lines"
    lines: str


class OddLine(Step, frozen=True):
    template = "read/odd_line"
    lines: str
    counts: list[int]


class LineBoxes(Step, frozen=True):
    template = "read/line_boxes"
    lines: str
    box_format: str = "cxcywh"
    first: int = 1
    has_score: bool = False
    # The box format that long lines are turned into, or '' if they are no polygons.
    polygons: str = ""


class DistinctLabels(Step, frozen=True):
    template = "read/distinct_labels"
    rows: Query


class BoxLines(TextLines):
    """The lines, parsed once into the relation `table`."""

    def __init__(self, reading: Reading, name: str, paths: list[Path], stems: list[str], *, has_score: bool) -> None:
        super().__init__(reading, name, paths, stems)
        self.has_score = has_score
        names = [name for name in reading.class_names if re.search(r" [-+.0-9]+$", name)]
        self.table = self.kept = reading.db.unique("box_lines")
        reading.db.store(self.table, NumberedLines(self.select, names, 4 + has_score))

    def with_corners(self, rows: Query, units: str) -> Source:
        """`rows` have the lines' `numbers`, of which the first eight are an oriented box."""
        source, kept = Source(self, rows, units=units), ["image_id", "label", *["score"] * self.has_score]
        with_quadrilaterals(source, [WrittenShape(f"numbers[:{CORNER_NUMBERS}]")], kept, "a corner")
        return source

    def place(self, file_index: int, line: int) -> str:
        return f"{self.paths[file_index]}, line {line}"

    def locate(self, row: int) -> str:
        found = self.reading.db.row(AllRows(self.kept, limit=1, offset=row - 1))
        return self.place(found["file_index"], found["line"])


class Layout:
    """Chooses the one reading of the lines, or refuses. What an option states is taken as it is."""

    def __init__(self, lines: BoxLines) -> None:
        self.lines, self.db, self.has_score = lines, lines.reading.db, lines.has_score
        options, has_score = lines.reading.options, lines.has_score
        self.flag = "--box-format" if has_score else "--truth-box-format"
        self.stated = options.box_format if has_score else options.truth_box_format
        self.named = options.predictions_format if has_score else options.truth_format
        firsts = [2] if has_score and self.named == "text" else [1, 2] if has_score and not self.named else [1]
        forms = [self.stated] if self.stated in BOX_FORMATS else list(_FORMS)
        self.readings = [(first, form) for first in firsts for form in forms]
        layouts = [(first, *BOX_FORMATS[form]) for first, form in self.readings]
        self.seen = self.db.row(Survey(lines.table, int(has_score), layouts))
        seen_units = "pixels" if self.seen["large"] * 2 > self.seen["lines"] else "fractions"
        self.units = (options.units if has_score else None) or seen_units

    @property
    def has_corners(self) -> bool:
        """Whether oriented boxes are wanted, and the lines hold them. Each is also a polygon of four points."""
        sizes = set(self.seen["sizes"])
        if self.lines.reading.is_oriented and CORNER_NUMBERS in sizes and len(sizes) > 1:
            raise self._wrong_length(sizes - {CORNER_NUMBERS})
        return self.lines.reading.is_oriented and sizes <= {CORNER_NUMBERS}

    def source(self) -> Source:
        if self.has_corners:
            return self.lines.with_corners(LineBoxes(self.lines.table, has_score=self.has_score), self.units)
        polygons, first, form = self.long_lines(), 1, "cxcywh"
        if self.units == "pixels" and self.seen["lines"]:
            first, form = self._in_pixels()
        elif self.seen["lines"]:
            first = self._in_fractions()
        return Source(
            self.lines,
            LineBoxes(self.lines.table, form, first, self.has_score, polygons),
            columns=["difficult_flag"] if self.seen["difficult"] and not self.has_score else [],
            box_format=form,
            units=self.units,
        )

    def long_lines(self) -> str:
        """Refuses lines of a wrong length. Gives the box format for polygons, if there are any."""
        sizes = set(self.seen["sizes"])
        if sizes <= {4}:
            return ""
        can_be_long = not self.seen["named"] and self.units == "fractions" and self.readings[0][0] == 1
        if not can_be_long or self.stated not in (None, "cxcywh", "xyxy"):
            raise self._wrong_length(sizes - {4})
        size = min(sizes)
        if len(sizes) == 1 and size > 5 and self.stated != "xyxy":
            if self.stated or (not self.has_score and size % 6 == 1):
                return ""
            long = self.db.row(LongLines(self.lines.table))
            if long["has_visibility"] and not self.has_score:
                return ""
            if self.has_score or (size % 2 == 0 and long["share_in_box"] >= 0.8):
                raise OidsqlError(
                    f"{self.lines.locate(1)} has {size + self.has_score + 1} values, like every line, so it may be a "
                    f"box with keypoints or a polygon.\nPass {self.flag} cxcywh if the box comes first, or {self.flag} "
                    f"xyxy for the corners around a polygon.{' The score must be last (save_conf).' * self.has_score}"
                    f"{' For oriented boxes, pass --protocol coco-obb.' * (size == CORNER_NUMBERS)}"
                )
        if (
            len(sizes) == 2
            and size == 4
            and max(sizes) > 5
            and self.db.row(LongLines(self.lines.table))["has_visibility"]
        ):
            raise self._wrong_length(sizes - {4})
        if odd := {size for size in sizes if size < 4 or size % 2}:
            raise self._wrong_length(odd)
        return self.stated or "cxcywh"

    def _wrong_length(self, sizes: set[int]) -> OidsqlError:
        row = self.db.row(OddLine(self.lines.table, [size + self.has_score for size in sizes]))
        numbers, wanted = row["numbers"], "a class, a score and" if self.has_score else "a class and"
        advice = "Correct or remove the line."
        shape = "eight numbers of an oriented box" if self.lines.reading.is_oriented else "four numbers of a box"
        if re.search(r"\d[,;|]|[,;|] ?[-.\d]", row["label"]):
            return OidsqlError(
                f"{self.lines.place(row['file_index'], row['line'])} has commas, semicolons or bars among its values, "
                f"as in {row['label'][:60]!r}.\nSeparate the values with spaces, and write decimals with a point."
            )
        if self.has_score and numbers == 4:
            advice = "It has no score. Ultralytics writes one only with save_conf=True."
        elif self.has_score and numbers == 6:
            advice = "One more may be an angle or a track number. Write upright boxes and their scores alone."
        elif numbers == 5:
            advice = "If one is a score, name the ground truth first, then the predictions. Otherwise remove it."
        if self.has_score and numbers >= 6 and numbers % 2 == 0 and not self.seen["named"]:
            advice += " If it is a polygon, it has no score. Ultralytics writes one only with save_conf=True."
        if self.seen["named"] and numbers > 4 + self.has_score:
            advice += " If a class name ends in a number, list the names with --classes."
        return OidsqlError(
            f"{self.lines.place(row['file_index'], row['line'])} has {count(numbers + 1, 'value')}, the first being "
            f"{row['label'][:60]!r}, but should hold {wanted} the {shape}.\n{advice}"
        )

    def _in_pixels(self) -> tuple[int, str]:
        seen, firsts = self.seen, {first for first, _ in self.readings}
        if len(firsts) > 1:
            if seen["first_is_share"] == seen["last_is_share"]:
                raise OidsqlError(
                    f"{self.lines.name} has boxes in pixels, and the values do not show which is the score.\n"
                    f"Say whether the lines have {' or '.join(_SCORES.values())}."
                )
            firsts = {2 if seen["first_is_share"] else 1}
        first = firsts.pop()
        inverted = seen[f"inverted_{first}"]
        if self.stated or (seen["lines"] >= ENOUGH_CORNERS and inverted * 100 <= seen["lines"]):
            return first, "xyxy"
        choices = "; ".join(f"{self.flag} {form} for {_FORMS[form]}" for form in ("xyxy", "xywh", "cxcywh"))
        doubt = f", and {inverted:,} of {seen['lines']:,} would be inverted as corners" if inverted else ""
        raise OidsqlError(
            f"{self.lines.name} has boxes in pixels, but does not say what the four values are{doubt}.\nPass {choices}."
        )

    def _in_fractions(self) -> int:
        """The first reading is YOLO's, or the one stated. It stands unless another fits the images plainly better."""
        seen, usual = self.seen, self.readings[0]
        if self.has_score and not self.named and seen["last_is_whole"] and not seen["last_is_share"]:
            raise OidsqlError(
                f"{self.lines.name} has a whole number where each score belongs, as a tracker writes its track "
                "numbers.\nSave the scores (save_conf=True), or if these are scores, pass --predictions-format yolo."
            )
        misfits = {reading: seen[f"misfits_{index}"] for index, reading in enumerate(self.readings)}
        is_doubtful = misfits[usual] > max(1, seen["lines"] / 10)
        # Without class numbers, nothing says that these are YOLO's lines.
        is_open = seen["named"] or self.named == "text"
        rivals = [
            (first, form)
            for first, form in self.readings[1:]
            if (is_doubtful and misfits[first, form] * 10 < misfits[usual])
            or (is_open and not misfits[first, form] and (first != usual[0] or form == "xyxy"))
        ]
        if not rivals or self.named == "yolo":
            return usual[0]
        if self.stated and not misfits[rivals[0]] and misfits[usual] > max(1, seen["lines"] / 2):
            return rivals[0][0]
        choices = "\n".join(
            f"  {_FORMS.get(form, form)} ({self.flag} {form}){f', with {_SCORES[first]}' * self.has_score}: "
            f"{misfits[first, form]:,} of {seen['lines']:,} boxes do not fit their image"
            for first, form in (*rivals, usual)
        )
        raise OidsqlError(f"The lines of {self.lines.name} can be read in several ways. Say which:\n{choices}")
