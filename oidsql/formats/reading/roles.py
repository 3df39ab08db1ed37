"""Finds which of a table's columns plays which part, by name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from oidsql.formats.reading.pairs import FAR_CORNERS, Pair, pairs_in
from oidsql.model.errors import OidsqlError

# Our column: how to read it, then its spellings, the released one first.
ROLES = {
    "image_id": ("id", "ImageID image img_id image_name img image_path"),
    "label": ("id", "LabelName category_id label class_id label_id class cls class_name category category_name name"),
    "score": ("number", "Score confidence conf probability prob"),
    "confidence": ("truth", "Confidence is_present present"),
    "group_flag": ("flag", "IsGroupOf group_of is_group"),
    "crowd_flag": ("flag", "iscrowd crowd"),
    "difficult_flag": ("flag", "IsDifficult difficult"),
    "ignore_flag": ("flag", "ignore"),
    "annotation_id": ("id", "id"),
    "area": ("number", "area"),
    "bbox": ("numbers", "bbox"),
    "segmentation": ("shape", "Mask segmentation"),
    "mask_path": ("id", "MaskPath"),
    "mask_width": ("integer", "ImageWidth"),
    "mask_height": ("integer", "ImageHeight"),
    "keypoints": ("numbers", "keypoints"),
    "keypoint_count": ("integer", "num_keypoints"),
    "point_answer": ("id", "EstimatedYesNo"),
    "prediction_string": ("id", "PredictionString"),
    "relationship": ("id", "RelationshipLabel"),
    "subject_label": ("id", "LabelName1"),
    "object_label": ("id", "LabelName2"),
    "width": ("number", "width image_width image_w img_width w"),
    "height": ("number", "height image_height image_h img_height h"),
    "file_name": ("id", "file_name"),
}
_CENTRES = ("cx cy", "x_center y_center", "center_x center_y", "xc yc", "x_centre y_centre")
_NEAR_CORNERS = ("bbox_x bbox_y", "box_x box_y", "bbox_left bbox_top", "x y", "XMin YMin", "left top", "x1 y1")
# Where a box can start, with its format if a size follows.
ANCHORS = {**dict.fromkeys(_CENTRES, "cxcywh"), **dict.fromkeys(_NEAR_CORNERS, "xywh")}
# These can be the image's as well as the box's.
BARE_SIZES = ("w h", "width height")
# The spellings of a box's four columns, in the order of the format's name.
BOXES = (
    ("xyxy", "XMin YMin XMax YMax"),
    ("xyxy", "BoxXMin BoxYMin BoxXMax BoxYMax"),
    ("xyxy", "x1 y1 x2 y2"),
    ("xyxy", "x0 y0 x1 y1"),
    ("xyxy", "left top right bottom"),
    ("xyxy", "xtl ytl xbr ybr"),
    ("xyxy", "bbox_xmin bbox_ymin bbox_xmax bbox_ymax"),
    ("xyxy", "bbox_x1 bbox_y1 bbox_x2 bbox_y2"),
    *(
        (box_format, f"{corner} {size}")
        for size in ("bbox_w bbox_h", "bbox_width bbox_height", "box_w box_h", "box_width box_height", *BARE_SIZES)
        for corner, box_format in ANCHORS.items()
    ),
    *(("xyxy", f"{near} {far}") for far in FAR_CORNERS for near in _NEAR_CORNERS),
)
# Columns that hold a whole box. Only some names say what its four numbers are.
PACKED = {f"{prefix}{form}": form for form in ("xyxy", "xywh", "cxcywh") for prefix in ("", "bbox", "box")}
UNSAID = ("box", "boxes", "bboxes", "boundingbox", "bndbox", "coordinates", "coords", "rect")
SUBJECT_BOX, OBJECT_BOX = "XMin1 YMin1 XMax1 YMax1", "XMin2 YMin2 XMax2 YMax2"


# An image's id, in a table that has no better column for it.
FILE_NAMES = ("file_name", "file", "path")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name).lower()


def spelling(role: str) -> str:
    return ROLES[role][1].split()[0]


KNOWN = frozenset(
    plain(name)
    for names in (
        *(names for _, names in (*ROLES.values(), *BOXES)),
        SUBJECT_BOX,
        OBJECT_BOX,
        "DisplayName",
        *FILE_NAMES,
    )
    for name in names.split()
)


def parse_columns(given: str | Mapping[str, str] | None) -> dict[str, str]:
    """--columns, as a map from our plain name to the user's name."""
    if isinstance(given, str):
        pairs = [item.partition("=") for item in given.split(",")]
        if not all(ours.strip() and theirs.strip() for ours, _, theirs in pairs):
            raise OidsqlError(f"--columns is {given!r}. Write OURS=YOURS pairs, as in ImageID=frame,Score=p.")
        given = {ours: theirs for ours, _, theirs in pairs}
    for ours in given or {}:
        if plain(ours) not in KNOWN:
            raise OidsqlError(
                f"--columns names {ours!r}, which is not one of our columns. "
                "Write OURS=YOURS, where OURS is a name such as ImageID, LabelName, Score or XMin."
            )
    return {plain(ours): theirs.strip() for ours, theirs in (given or {}).items()}


class Header:
    """A table's column names. Each column is given out for one role; the rest are the user's own."""

    def __init__(
        self, table_name: str, names: list[str], renames: Mapping[str, str], *, overrides: bool = False
    ) -> None:
        """Without `overrides`, a rename applies only if no column has our name already."""
        self.table_name, self.names = table_name, names
        self.keys = [plain(name) for name in names]
        self.taken: set[int] = set()
        renamed = {}
        for ours, theirs in renames.items():
            matches = [index for index, name in enumerate(names) if name.strip() == theirs]
            matches = matches or [index for index, key in enumerate(self.keys) if key == plain(theirs)]
            if matches and (overrides or ours not in self.keys):
                renamed[matches[0]] = ours
        self.renamed = set(renamed.values())
        self.keys = [renamed.get(index, "" if key in self.renamed else key) for index, key in enumerate(self.keys)]

    def _index(self, name: str) -> int | None:
        found = [index for index, key in enumerate(self.keys) if key == plain(name) and index not in self.taken]
        if len(found) > 1:
            raise OidsqlError(f"{self.table_name} has {len(found)} columns named {name}. Remove or rename all but one.")
        return found[0] if found else None

    def candidates(self, role: str, also: Iterable[str] = ()) -> list[int]:
        """The free columns that could play the part, the likeliest first."""
        spellings = sorted([*ROLES[role][1].split(), *also], key=lambda name: plain(name) not in self.renamed)
        return list(dict.fromkeys(index for name in spellings if (index := self._index(name)) is not None))

    def peek(self, role: str, also: Iterable[str] = ()) -> int | None:
        found = self.candidates(role, also)
        if role == "score" and len(found) > 1 and self.keys[found[0]] not in {"score", *self.renamed}:
            names = " and ".join(self.names[index] for index in found)
            raise OidsqlError(f"{self.table_name}: {names} could each be the score. Choose with --columns Score=NAME.")
        return found[0] if found else None

    def has(self, role: str) -> bool:
        return self.peek(role) is not None

    def take(self, role: str, also: Iterable[str] = ()) -> int | None:
        index = self.peek(role, also)
        if index is not None:
            self.taken.add(index)
        return index

    def need(self, role: str, also: Iterable[str] = ()) -> int:
        index = self.take(role, also)
        if index is None:
            raise self.missing(spelling(role))
        return index

    def take_all(self, names: str) -> list[int] | None:
        found = [index for name in names.split() if (index := self._index(name)) is not None]
        if len(found) < len(names.split()):
            return None
        self.taken.update(found)
        return found

    def take_box(self) -> tuple[str, list[int]] | None:
        boxes = (
            sorted(BOXES, key=lambda box: -len(self.renamed & {*map(plain, box[1].split())})) if self.renamed else BOXES
        )
        for box_format, names in boxes:
            if found := self.take_all(names):
                return self._with_own_size(box_format, found)
        own = [pair for pair in self.pairs() if pair.kind == "box"]
        for names, box_format in ANCHORS.items():
            if len(own) == 1 and (found := self.take_all(names)):
                return self.with_end(box_format, found, own[0])
        return None

    def pairs(self) -> list[Pair]:
        """The free columns that go in twos, one across and one down."""
        return pairs_in({key: index for index, key in enumerate(self.keys) if key and index not in self.taken})

    def has_bare_size(self, box: list[int]) -> bool:
        """Whether neither the names nor --columns say that the last two of a box's columns are the box's."""
        keys = [self.keys[index] for index in box[2:]]
        return " ".join(keys) in BARE_SIZES and self.renamed.isdisjoint(keys)

    def with_end(self, box_format: str, box: list[int], end: Pair) -> tuple[str, list[int]]:
        """The box with another size, or a far corner. The columns that this replaces are free again."""
        self.taken = self.taken - set(box[2:]) | set(end.columns)
        return "xyxy" if end.kind == "corner" else box_format, [*box[:2], *end.columns]

    def _with_own_size(self, box_format: str, box: list[int]) -> tuple[str, list[int]]:
        own = [pair for pair in self.pairs() if pair.kind == "box"] if self.has_bare_size(box) else []
        return self.with_end(box_format, box, own[0]) if len(own) == 1 else (box_format, box)

    def hide(self, indexes: Iterable[int]) -> None:
        """These columns are only data, unless --columns gives them a part."""
        for index in indexes:
            if self.keys[index] not in self.renamed:
                self.keys[index] = ""

    def absent(self, names: str) -> list[str]:
        return [name for name in names.split() if self._index(name) is None]

    def missing(self, *names: str) -> OidsqlError:
        if sum(re.fullmatch(r"-?\d*\.?\d+(e-?\d+)?", name) is not None for name in self.names) >= 4:
            return OidsqlError(
                f"{self.table_name} has no header: its columns are named {', '.join(self.names)[:200]}.\n"
                "Add a first line that names them in their order, such as image,xmin,ymin,xmax,ymax,class."
            )
        return OidsqlError(
            f"{self.table_name} has no column {', '.join(names)}. Its columns are: {', '.join(self.names)[:400]}.\n"
            f"Add it, or say which column it is, as in --columns {names[0]}=YOUR_NAME."
        )

    def rest(self) -> list[int]:
        """The columns given to no role, without an unnamed index."""
        unnamed = r"\s*|Unnamed: \d+|__index_level_\d+__"
        return [i for i, name in enumerate(self.names) if i not in self.taken and not re.fullmatch(unnamed, name)]
