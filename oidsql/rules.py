"""What a protocol can choose. `protocols.py` makes the choices; the templates in `sql/` act on them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

# Lanes are the bits of a BIGINT, and ranking packs two bits for each threshold beside a 31-bit count.
MOST_LANES = 62
MOST_THRESHOLDS = 15
PRIMARY_THRESHOLD = 0.5
# How many times the images are resampled for an interval.
RESAMPLES = 24


@dataclass(frozen=True)
class Range:
    """A part of the objects that is matched and ranked on its own: a size range, or one of OmniLabel's groups."""

    name: str
    sizes: tuple[float, float] | None = None
    descriptions: Literal["categories", "free_form", "positive"] | None = None
    words: tuple[int, int] | None = None


@dataclass(frozen=True)
class Cap:
    """Only the best `limit` detections of each scope are judged. With `first`, before any is dropped for its class."""

    limit: int
    scope: Literal["image_and_class", "image", "class"]
    first: bool = False

    def __str__(self) -> str:
        return f"{self.limit:,} for each {self.scope.replace('_', ' ')}"


@dataclass(frozen=True)
class Figure:
    """A named number: a mean over thresholds and, unless pooled, over the classes that have ground truth."""

    name: str
    measure: Literal["ap", "recall", "corloc"] = "ap"
    range: int = 0
    threshold: float | None = None
    cap: int | None = None
    frequency: str | None = None
    pooled: bool = False


@dataclass(frozen=True)
class Blend:
    """A figure made of other figures."""

    name: str
    rule: Literal["harmonic", "weighted"]
    parts: tuple[tuple[Figure, float], ...]


@dataclass(frozen=True)
class Rules:
    """A protocol, with the user's options applied."""

    name: str
    title: str
    figures: tuple[Figure | Blend, ...]
    headline_name: str = ""

    expands: bool = False
    judges: Literal["all", "verified", "label_space", "related"] = "all"
    needs_labels: bool = False
    refuses_unknown_images: bool = True
    cap: Cap | None = None
    drops: Literal["flat", "empty"] | None = None
    # The first flag that is set on an object gives its kind; an object with none is ordinary.
    kinds: dict[str, str] = field(default_factory=dict)
    group_weight: float = 0.0

    similarity: Literal["box", "mask", "keypoints", "box_pair", "label"] = "box"
    needs_pixels: bool = False
    inclusive_pixels: bool = False
    sizes_from_masks: bool = False
    sigmas: tuple[float, ...] = ()

    matching: Literal["best_box", "greedy"] = "best_box"
    stages: tuple[str, ...] = ("ordinary",)
    thresholds: tuple[float, ...] = (PRIMARY_THRESHOLD,)
    above_threshold: bool = False
    ranges: tuple[Range, ...] = (Range("all"),)
    class_agnostic: bool = False

    # Orders among equal scores or overlaps. A leading minus reverses a column.
    match_ties: tuple[str, ...] = ("detection_id",)
    rank_ties: tuple[str, ...] = ("detection_id",)
    pool_ties: tuple[str, ...] = ("detection_id",)
    last_box_wins: bool = False
    unstable_reference: bool = False

    interpolation: Literal["all_points", "sampled", "none"] = "all_points"
    recall_points: tuple[float, ...] = ()
    pools_empty_classes: bool = True
    has_class_figures: bool = True
    recall_scope: Literal["image_and_class", "image"] = "image_and_class"

    # Options that make the figures differ from published ones, in words.
    departures: tuple[str, ...] = ()

    @property
    def headline(self) -> Figure | Blend:
        return next((figure for figure in self.figures if figure.name == self.headline_name), self.figures[0])

    @property
    def plain_figures(self) -> list[Figure]:
        return [figure for figure in self.figures if isinstance(figure, Figure)]

    @property
    def is_pooled(self) -> bool:
        return any(figure.pooled for figure in self.plain_figures)

    @property
    def recall_caps(self) -> list[Figure]:
        return [figure for figure in self.plain_figures if figure.cap]

    @property
    def has_corloc(self) -> bool:
        return any(figure.measure == "corloc" for figure in self.plain_figures)

    @property
    def weighs_groups(self) -> bool:
        return self.group_weight not in (0, 1)

    @property
    def joins_masks(self) -> bool:
        return "bare" in self.stages

    @property
    def variances(self) -> list[float]:
        return [(sigma * 2) ** 2 for sigma in self.sigmas]

    @property
    def compared_columns(self) -> tuple[str, ...]:
        """The columns of a box that the similarity reads."""
        corners = ("x_min", "x_max", "y_min", "y_max", "width", "height")
        return {
            "box": corners,
            "mask": (*corners, "mask", "mask_rows", "mask_columns"),
            "keypoints": (*corners, "keypoints", "size"),
            "box_pair": (*corners, "subject_label", "object_label", "x_min_2", "x_max_2", "y_min_2", "y_max_2"),
            "label": (),
        }[self.similarity]

    @property
    def shape_columns(self) -> tuple[str, ...]:
        """The optional columns of an input that the similarity reads."""
        return {
            "mask": ("segmentation", "mask_width", "mask_height"),
            "keypoints": ("keypoints", "area"),
            "box_pair": ("subject_label", "object_label", "x_min_2", "x_max_2", "y_min_2", "y_max_2"),
        }.get(self.similarity, ())

    def threshold_index(self, threshold: float) -> int | None:
        return next((index for index, known in enumerate(self.thresholds) if abs(known - threshold) < 1e-9), None)

    @property
    def primary_threshold(self) -> int:
        """The position of the threshold that the views show."""
        return self.threshold_index(PRIMARY_THRESHOLD) or 0

    @property
    def primary_ranges(self) -> list[int]:
        """The ranges that together hold every object once."""
        return [0, 1] if self.judges == "label_space" else [0]

    @property
    def primary_lanes(self) -> int:
        return sum(self.lanes(index, self.primary_threshold) for index in self.primary_ranges)

    def lanes(self, range_index: int | None = None, threshold: int | None = None) -> int:
        """The bits of one range or of all, at one threshold or at all."""
        width = len(self.thresholds)
        ranges = range(len(self.ranges)) if range_index is None else [range_index]
        bits = (1 << width) - 1 if threshold is None else 1 << threshold
        return sum(bits << (index * width) for index in ranges)

    @property
    def lanes_type(self) -> str:
        """The narrowest SQL type for a mask of lanes."""
        return "tinyint" if self.lanes() < 128 else "bigint"

    def lanes_up_to(self, threshold: int) -> int:
        return sum(self.lanes(None, lower) for lower in range(threshold + 1))
