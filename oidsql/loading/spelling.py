"""Labels that are one word in two spellings."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from oidsql.model.dataset import Dataset
from oidsql.model.errors import OidsqlError, count
from oidsql.model.results import Row

_INVISIBLE = re.compile("[\0-\x08\x0e-\x1f\x7f\u00ad\u200b-\u200f\u2060\ufeff]")
_ACCENTS_AND_SPACING = re.compile(r"[\u0300-\u036f\u2010-\u2015\s_-]+")


def _typed(label: str) -> str:
    """In one Unicode form and width, and without a last full stop."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", label)).strip()
    return text.rstrip(".\u3002") or text


def plain(label: str) -> str:
    """Without case, accents and spacing too. A sign tells two numbers apart, and an underscore two Open Images ids."""
    text = _typed(label).casefold()
    if re.fullmatch(r"/.*|[-+.\d]+", text):
        return text
    return _ACCENTS_AND_SPACING.sub("", unicodedata.normalize("NFD", text)) or text


def lookalikes(strays: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """The known label that each stray one is another spelling of."""
    meant = {plain(label): label for label in sorted(known, reverse=True)}
    return {label: meant[spelled] for label in strays if (spelled := plain(label)) in meant}


def check_twins(data: Dataset, classes: list[Row]) -> list[str]:
    """Refuse a class of the ground truth that only its spelling keeps from being found; warn of other such pairs."""
    # Classes that are listed by their labels are meant to be apart, and a description can be any text.
    if data.has_descriptions or (data.lists_classes and all(row["name"] == row["label"] for row in classes)):
        return []
    usual: dict[str, Row] = {}
    warnings = []
    for row in sorted((row for row in classes if row["boxes"]), key=lambda row: (-row["detections"], -row["boxes"])):
        # Where the classes are characters, case and accents tell them apart.
        first = usual.setdefault(spelled if len(spelled := plain(row["name"])) > 1 else _typed(row["name"]), row)
        if first["name"] == row["name"]:
            continue
        fault = f"The ground truth has {count(row['boxes'], 'box')} of {_shown(row['name'], first['name'])}"
        if first["detections"] and not row["detections"] and not data.lists_classes:
            raise OidsqlError(
                f"{fault}, which would be a class apart from {first['name']!r}, and score 0.\n"
                "Correct the spelling or, if they are two classes, list every class with --classes."
            )
        warnings.append(f"{fault}, which is a class apart from {first['name']!r}. If they are one, correct the file.")
    return warnings[:1]


def _shown(label: str, other: str) -> str:
    """With escapes, if the two would look the same."""
    return ascii(label) if unicodedata.normalize("NFC", label) == unicodedata.normalize("NFC", other) else repr(label)
