"""What readers hand to the loader."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import msgspec

from oidsql.engine.database import Database
from oidsql.engine.step import Query
from oidsql.formats.reading.files import Files
from oidsql.model.errors import OidsqlError, QueryError
from oidsql.model.options import Inputs
from oidsql.model.schema import RESERVED
from oidsql.model.value import Value


class Reading(Value, frozen=True):
    """What every reader needs."""

    db: Database
    files: Files
    # Which of the user's columns plays which part, from --columns.
    columns: dict[str, str] = msgspec.field(default_factory=dict)
    used_columns: set[str] = msgspec.field(default_factory=set)
    # Whether to read masks and keypoints, and the user's own columns. Bare figures often need neither.
    keeps_shapes: bool = True
    keeps_extras: bool = True
    # What the user stated, which no reader then guesses.
    options: Inputs = msgspec.field(default_factory=lambda: Inputs(None))
    # The names in --classes, once it is read.
    class_names: list[str] = msgspec.field(default_factory=list)
    # Whether oriented boxes are wanted of a file that can also be read as upright ones.
    is_oriented: bool = False
    # Where each image's panoptic map was left: a file, an offset and a size; then the map's width and height.
    segment_maps: dict[str, tuple[Path, int, int, int, int]] = msgspec.field(default_factory=dict)


class Attributes(Value, frozen=True):
    """The user's own columns of one source: a select of `source_row` and the columns, by how each is written."""

    select: Query
    kinds: dict[str, str]


class Origin:
    """Where a source's rows come from, for messages."""

    def __init__(self, name: str) -> None:
        self.name = name

    def locate(self, row: int) -> str:
        return f"{self.name}, row {row:,}"

    def explain(self, error: QueryError) -> OidsqlError:
        return OidsqlError(f"{self.name} cannot be read: {str(error).splitlines()[0]}\nExport or copy it again.")


class Source(msgspec.Struct):
    """A select that yields one input's rows, in file order, under our column names."""

    origin: Origin
    select: Query
    # The optional columns of `schema.OPTIONAL_COLUMNS` that it yields.
    columns: list[str] = []
    box_format: str | None = None
    # None where the format allows either, so that the values decide.
    units: str | None = None
    # Rows without a box take it from their mask or keypoints.
    sized_by: str | None = None
    # Whether a null coordinate means that none was written, not that one could not be read.
    allows_gaps: bool = False
    # The user's columns among those it yields, each "text" (its type is still to be found) or "typed".
    attributes: dict[str, str] = {}
    # JSON keys are only searched for when a run is stored, since that takes another pass.
    late_attributes: Callable[[], Attributes] | None = None
    # How the file spells our columns.
    spellings: dict[str, str] = {}


class Truth(msgspec.Struct):
    """Everything that a ground-truth file or folder holds."""

    format: str
    default_protocol: str
    objects: list[Source] = []
    labels: list[Source] = []
    images: Source | None = None
    classes: Source | None = None
    predictions: list[Source] = []
    lists_images: bool = False
    numeric_image_ids: bool = False
    # Whether its boxes are pixels where its source says so, however small they are.
    has_settled_units: bool = False
    # False where the format's rows are expanded already, or never need it.
    has_hierarchy: bool | None = None
    notes: list[str] = []


def attribute_names(names: list[str]) -> list[str]:
    """The user's column names, made distinct from ours and from each other, whatever their case."""
    taken = set(RESERVED)
    distinct = []
    for name in names:
        name = name.strip() or "unnamed"
        while name.lower() in taken:
            name = f"source_{name}"
        taken.add(name.lower())
        distinct.append(name)
    return distinct
