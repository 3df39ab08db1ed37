"""Columns that go in twos, one across and one down, and what their names say that they measure."""

from __future__ import annotations

import re
from collections.abc import Mapping

from oidsql.model.value import Value

FAR_CORNERS = ("x2 y2", "xmax ymax", "right bottom", "xbr ybr", "xend yend", "endx endy", "maxx maxy")
_SIZES = {"width": "height", "wid": "hgt", "wd": "ht", "w": "h"}
_PLACES = {"x": "y", "right": "bottom"}
# What is left of a size's name without the word for width.
_OWNERS = {
    "bare": "",
    "box": "b|bb|b?box|bndbox|boundingbox|obj|object|rect|roi|region|det|detection|ann|annotation",
    "image": "(orig|original)?(im|img|image|frame|pic|picture|photo|page)",
}


class Pair(Value, frozen=True):
    columns: tuple[int, int]
    # A size that is "bare", the "box"'s, the "image"'s or of no known owner ("size"); a far "corner"; or any "point".
    kind: str


def _kind(across: str, down: str, word: str, rest: str) -> str:
    if f"{across} {down}" in FAR_CORNERS:
        return "corner"
    owner = next((kind for kind, owners in _OWNERS.items() if re.fullmatch(owners, rest)), "size")
    return owner if word in _SIZES else "point"


def pairs_in(columns: Mapping[str, int]) -> list[Pair]:
    """`columns` are the places of plain names."""
    found: dict[str, Pair] = {}
    for word, partner in (_SIZES | _PLACES).items():
        for key in (key for key in columns if word in key):
            for match in re.finditer(word, key):
                before, after = key[: match.start()], key[match.end() :]
                if (down := before + partner + after) in columns:
                    found.setdefault(key, Pair((columns[key], columns[down]), _kind(key, down, word, before + after)))
    return list(found.values())
