"""How one table's boxes look in each format, with no regard to the other table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from oidsql.engine.database import Database
from oidsql.engine.step import Step
from oidsql.formats.reading.rows import BOX_FORMATS
from oidsql.model.dataset import Dataset, Placing, TableFacts
from oidsql.model.results import Row

FIRST_ROWS = 2000
# Boxes are misread if this share of them, and at least this many, leave their image, and next to none do otherwise.
OUTSIDE, FEWEST_OUTSIDE = 0.15, 3
# Sizes are far corners if none is below its position, where this share of them, and at least this many, might well be.
TELLING, FEWEST_TELLING = 0.25, 12
OPTIONS = {"objects": "truth_box_format", "detections": "box_format"}
Form = tuple[str, tuple[int, ...]]


class BoxFit(Step, frozen=True):
    template = "check/box_fit"
    kind: str
    values: list[str]
    formats: Mapping[str, Form]
    units: str
    placing: Placing
    most_rows: int = FIRST_ROWS


class FarCorners(Step, frozen=True):
    template = "check/far_corners"
    values: list[str]
    most_rows: int = FIRST_ROWS


def as_given(table: TableFacts, option: str | None) -> tuple[str, list[str]]:
    """The format that a table was read in, and its box columns, back in the order in which they were given."""
    name = option or table.box_format or ""
    return name, [table.box_columns[BOX_FORMATS[name][1].index(place)] for place in range(4)]


def fits(db: Database, data: Dataset, kind: str, others: Iterable[str] = ()) -> list[Row]:
    """The fit as the table was read, and then in the other formats; each also with the image's sides swapped."""
    table = data.table(kind)
    name, values = as_given(table, data.fixes.get(OPTIONS[kind]))
    formats = {name: BOX_FORMATS[name] for name in (name, *others)}
    rows = db.rows(BoxFit(kind, values, formats, table.units, Placing(table.box_format, False, 0)))
    return sorted(rows, key=lambda row: ([*formats].index(row["box_format"]), row["is_swapped"]))


def leaves_images(fit: Row) -> bool:
    return bool(fit["sized"] and fit["outside"] >= max(FEWEST_OUTSIDE, OUTSIDE * fit["sized"]))


def may_be_corners(fit: Row) -> bool:
    """Whether the format takes for sizes what could be the far corner in every row."""
    return BOX_FORMATS[fit["box_format"]][0] != "xyxy" and fit["ordered"] == fit["boxes"]


def truth_has_corners(db: Database, data: Dataset, fit: Row) -> bool:
    """Large objects in the middle of their images have sizes above their positions too, but not by a little."""
    if "truth_box_format" in data.fixes or fit["boxes"] < FEWEST_TELLING or not may_be_corners(fit):
        return False
    signs = db.row(FarCorners(as_given(data.objects, None)[1]))
    return bool(min(signs["narrowly"], signs["by_chance"]) >= max(FEWEST_TELLING, TELLING * signs["boxes"]))


def oddities(db: Database, data: Dataset, kind: str, name: str) -> int:
    """How many signs speak against a format."""
    fit = next(row for row in fits(db, data, kind, [name]) if row["box_format"] == name)
    return leaves_images(fit) + may_be_corners(fit)
