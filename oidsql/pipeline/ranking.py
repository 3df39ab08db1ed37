"""Which lanes one use of `sql/rank/average_precision.jinja` computes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from oidsql.rules import Rules


@dataclass(frozen=True)
class Track:
    range_index: int
    # The position of the track's first lane.
    shift: int
    resample: int | None


@dataclass(frozen=True)
class Ranking:
    rules: Rules
    ranges: Sequence[int]
    # One threshold's position, or None for all.
    threshold: int | None = None
    resamples: int = 0
    is_grouped: bool = False
    is_boosted: bool = False
    # The most steps in an all-points curve, or None for one at every hit.
    resolution: int | None = None

    @property
    def first_threshold(self) -> int:
        return self.threshold or 0

    @property
    def width(self) -> int:
        return len(self.rules.thresholds) if self.threshold is None else 1

    @property
    def tracks(self) -> list[Track]:
        resamples: Sequence[int | None] = range(self.resamples) if self.resamples else [None]
        return [
            Track(index, index * len(self.rules.thresholds) + self.first_threshold, resample)
            for index in self.ranges
            for resample in resamples
        ]

    @property
    def lanes(self) -> int:
        return sum(self.rules.lanes(index, self.threshold) for index in self.ranges)

    @property
    def first_lanes(self) -> int:
        return sum(self.rules.lanes(index, self.first_threshold) for index in self.ranges)

    @property
    def is_weighted(self) -> bool:
        return self.rules.weighs_groups

    @property
    def is_tagged(self) -> bool:
        return self.is_grouped or self.is_weighted
