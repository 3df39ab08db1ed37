"""What the user gives, and how it is to be read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from oidsql.errors import OidsqlError

# A path, anything with the Arrow stream interface, COCO-style dicts, or a list of per-image dicts of arrays.
Data = Any


@dataclass(frozen=True)
class Inputs:
    ground_truth: Data
    predictions: Data = None

    labels: Data = None
    hierarchy: str | Path | None = None
    no_hierarchy: bool = False
    classes: Data = None
    images: Data = None
    image_list: str | Path | Iterable[object] | None = None
    masks: Data = None
    mask_folder: str | Path | None = None
    relationships: str | Path | None = None

    columns: str | Mapping[str, str] | None = None
    box_format: str | None = None
    truth_box_format: str | None = None
    units: str | None = None
    class_map: str | Path | Mapping[Any, Any] | None = None
    image_ids: str | None = None
    encoding: str | Iterable[str] = ()
    expanded: str | Iterable[str] = ()
    expand_predictions: bool = False

    def __post_init__(self) -> None:
        if self.hierarchy and self.no_hierarchy:
            raise OidsqlError("Give --hierarchy or --no-hierarchy, not both.")
        for flag, values, choices in (
            ("--units", [self.units], ("pixels", "fractions")),
            ("--image-ids", [self.image_ids], ("stem", "number")),
            ("--expanded", several(self.expanded), ("boxes", "labels")),
        ):
            for value in values:
                if value is not None and value not in choices:
                    raise OidsqlError(f"{flag} is {value!r}, but must be {' or '.join(choices)}.")

    @property
    def is_truth_alone(self) -> bool:
        """Whether nothing but the ground truth was given, so that a stored folder can be used as it is."""
        return all(
            (value := getattr(self, option.name)) is None or value is False or (isinstance(value, tuple) and not value)
            for option in fields(self)[1:]
        )


def several(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)
