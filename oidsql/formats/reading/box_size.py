"""Settles whether a bare width and height are the box's or the image's, where other columns could be the box's."""

from __future__ import annotations

from oidsql.engine.step import Step
from oidsql.formats.reading.pairs import Pair
from oidsql.formats.reading.roles import Header
from oidsql.formats.reading.source import Reading
from oidsql.formats.reading.table import InputTable
from oidsql.model.errors import OidsqlError


class Enclosing(Step, frozen=True):
    template = "read/enclosing"
    cells: Step
    image: int
    anchor: list[int]
    # Each is tried as the image's size, with the other as the box's.
    first: tuple[int, int]
    second: tuple[int, int]


def _refusal(header: Header, box_format: str, bare: Pair, rivals: list[Pair]) -> OidsqlError:
    def reading(pair: Pair, meaning: str, ours: tuple[str, str]) -> str:
        across, down = (header.names[index] for index in pair.columns)
        return f"  {across} and {down} are its {meaning}: --columns {ours[0]}={across},{ours[1]}={down}"

    choices = [reading(pair, "size", ("bbox_w", "bbox_h")) for pair in (bare, *rivals) if pair.kind != "corner"]
    corners = [pair for pair in rivals if pair.kind in ("corner", "point") and box_format == "xywh"]
    choices += [reading(pair, "far corner", ("x2", "y2")) for pair in corners]
    return OidsqlError("\n".join([f"{header.table_name}: a box can be read in several ways. Say which:", *choices]))


def settled(
    reading: Reading, table: InputTable, header: Header, image: int, box_format: str, box: list[int]
) -> tuple[str, list[int]]:
    """The format and the columns of the box. The bare size stands unless the first rows show it to be the image's."""
    if not header.has_bare_size(box):
        return box_format, box
    bare, rivals, is_image = Pair((box[2], box[3]), "bare"), [], False
    for pair in header.pairs():
        if pair.kind == "image" or (pair.kind == "corner" and box_format != "xywh"):
            continue
        cells = table.first_cells([image, *box, *pair.columns])
        seen = table.look(reading, Enclosing(cells, image, box[:2], bare.columns, pair.columns))
        is_image |= seen["first_encloses"]
        if seen["first_encloses"] or (pair.kind in ("bare", "box") and seen["differ"] and not seen["second_encloses"]):
            rivals.append(pair)
    named = [pair for pair in rivals if pair.kind in ("bare", "box", "corner")]
    # A far corner is the box's whatever its size is called.
    named = [pair for pair in named if pair.kind == "corner"] or named
    if is_image and len(named) == 1:
        return header.with_end(box_format, box, named[0])
    if rivals:
        raise _refusal(header, box_format, bare, rivals)
    return box_format, box
