"""Oriented boxes, in any of the forms that they are written in, as four corners."""

from __future__ import annotations

from collections.abc import Sequence

from oidsql.engine.step import Query, Step
from oidsql.formats.reading import roles
from oidsql.formats.reading.json_table import JsonTable
from oidsql.formats.reading.rows import Columns, TableSource
from oidsql.formats.reading.source import Source
from oidsql.model.errors import OidsqlError
from oidsql.model.schema import ANGLES, BOX_COLUMNS, FLAGS
from oidsql.model.value import Value

# The lists that can hold one, in the order in which they are tried, each with the angles of the tool that writes it.
LISTS = {"obb": "radians-cw", "rbox": "radians-cw", "poly": "radians-cw", "bbox": "degrees-ccw"}
CORNERS = "x1 y1 x2 y2 x3 y3 x4 y4"
_ANGLE_NAMES = ("angle", "theta", "rotation")
_TURNED = [
    f"{centre} {size} {angle}"
    for centre in (*(names for names, form in roles.ANCHORS.items() if form == "cxcywh"),)
    for size in roles.BARE_SIZES
    for angle in (*_ANGLE_NAMES, "r")
]


class WrittenShape(Value, frozen=True):
    # The SQL of a list.
    numbers: str
    to_radians: float = 1.0
    may_be_upright: bool = False


class Quadrilaterals(Step, frozen=True):
    template = "read/quadrilaterals"
    rows: Query
    shapes: Sequence[WrittenShape]
    kept: Sequence[str]
    has_area: bool = False


def with_quadrilaterals(source: Source, shapes: Sequence[WrittenShape], kept: Sequence[str], what: str) -> None:
    """Changes the source to yield corners and their bounds, beside the columns `kept`. `what` names a faulty shape."""
    others = [name for name in kept if name != "area"]
    source.select = Quadrilaterals(source.select, shapes, [*others, *source.attributes], "area" in kept)
    source.columns = [*source.columns, "quadrilateral"]
    source.box_format = "xyxy"
    source.spellings |= dict.fromkeys(BOX_COLUMNS["xyxy"], what)


def scalar_columns(header: roles.Header) -> str | None:
    """The names of the columns that hold an oriented box together, if there are such."""
    return next((names for names in (CORNERS, *_TURNED) if not header.absent(names)), None)


def _turning_key(rows: Columns) -> str | None:
    """A key beside which a `bbox` of four numbers need not be the whole box."""
    first = getattr(rows.table, "first", {})
    nested = first.get("attributes")
    for name in (*rows.table.names, *(nested if isinstance(nested, dict) else ())):
        if name.lower().rpartition(".")[2] in _ANGLE_NAMES:
            return str(name)
    outlines = first.get("segmentation")
    has_corners = isinstance(outlines, list) and [isinstance(one, list) and len(one) for one in outlines] == [8]
    return "segmentation" if has_corners and not any(first.get(key) for key in LISTS if key != "bbox") else None


def _take_shapes(rows: Columns, option: str, angles: str | None, *, allows_upright: bool) -> list[WrittenShape]:
    header = rows.header
    if names := scalar_columns(header):
        if names != CORNERS and not angles:
            raise OidsqlError(
                f"{rows.table.name} does not say what its column {names.split()[-1]} is.\n"
                f"Pass {option} with one of: {', '.join(ANGLES)}. Clockwise is as seen on the screen."
            )
        fields = [f"shape_{name}" for name in names.split()]
        rows.add_box(fields, header.take_all(names) or [])
        rows.units = None if names == CORNERS else "pixels"
        return [WrittenShape(f"[{', '.join(fields)}]", ANGLES[angles or "radians-cw"])]
    shapes, rows.units = [], "pixels"
    for key, usual in LISTS.items():
        if found := header.take_all(key):
            rows.add(f"shape_{key}", found[0], "numbers")
            shapes.append(WrittenShape(f"shape_{key}", ANGLES[angles or usual], key == "bbox" and allows_upright))
    if not shapes:
        raise OidsqlError(
            f"{rows.table.name} has no oriented boxes. Its columns are: {', '.join(header.names)[:400]}.\n"
            f"Give it {CORNERS.replace(' ', ', ')}; or cx, cy, w, h, angle; or a list named {', '.join(LISTS)}."
        )
    return shapes


def expect_lists(table: object) -> None:
    """Any entry of a JSON file may have a key that the first lacks."""
    if isinstance(table, JsonTable):
        table.expect(LISTS)


def oriented_source(rows: Columns, kind: str) -> TableSource:
    """In place of `take_box` and `source`."""
    options = rows.reading.options
    option, angles = ("--truth-angles", options.truth_angles) if kind == "objects" else ("--angles", options.angles)
    kept = [*rows.fields, *([] if rows.has_class else ["label"])]
    key = _turning_key(rows)
    shapes = _take_shapes(rows, option, angles, allows_upright=key is None)
    source = rows.source(kind, also_attributes=FLAGS)
    short = f"; beside {key}, a bbox of 4 could be turned, so add its angle or write its corners as poly"
    what = f"a part of the box (which has 5 or 8 numbers{short if key else ', or as a bbox 4'})"
    with_quadrilaterals(source, shapes, kept, what)
    if rows.units:
        source.columns = list(dict.fromkeys([*source.columns, "area", "written_angle"]))
    return source


def check_angles_used(option: str, angles: str | None, sources: Sequence[Source]) -> None:
    """`sources` are those just read from the user's files."""
    if angles and not any("written_angle" in source.columns for source in sources):
        raise OidsqlError(f"{option} applies to a file of oriented boxes with five numbers each. Leave it out.")
