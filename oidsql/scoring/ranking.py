"""Which lanes one use of `sql/rank/average_precision.jinja` computes, and how."""

from __future__ import annotations

from collections.abc import Sequence

from oidsql.model.protocol import Protocol
from oidsql.model.value import Value

# What a hit takes in the lists that ranking keeps, which cannot spill to disk.
BYTES_PER_HIT = 80


class Ranking(Value, frozen=True):
    protocol: Protocol
    ranges: Sequence[int]
    # One threshold's position, or None for all.
    threshold: int | None = None
    # Whether the hits of one curve belong to several groups of boxes.
    is_grouped: bool = False
    # The most steps in an all-points curve, or None for one at every hit.
    resolution: int | None = None
    # Whether `sql/rank/accounts.jinja` follows, and gives each row its loss and its influence.
    is_accounted: bool = False
    # Whether those accounts are only each image's influence.
    is_by_image: bool = False
    # Of several thresholds, the positions of those whose own influences are wanted too.
    also_at: Sequence[int] = ()
    # Whether it also gives its skeleton, or has one in place of its entries. See `sql/rank/in_passes.jinja`.
    gives_skeleton: bool = False
    is_on_skeleton: bool = False
    # Whether the question reads the curves' points, and not only what they add up to.
    lists_hits: bool = False

    @property
    def first_threshold(self) -> int:
        return self.threshold or 0

    @property
    def width(self) -> int:
        return len(self.protocol.matching.thresholds) if self.threshold is None else 1

    @property
    def variants(self) -> list[int]:
        """For each range, the position of its first lane."""
        return [index * len(self.protocol.matching.thresholds) + self.first_threshold for index in self.ranges]

    @property
    def lanes(self) -> int:
        return sum(self.protocol.matching.lanes(index, self.threshold) for index in self.ranges)

    @property
    def first_lanes(self) -> int:
        return sum(self.protocol.matching.lanes(index, self.first_threshold) for index in self.ranges)

    @property
    def lanes_type(self) -> str:
        """The narrowest type for its lanes, since they are sorted."""
        return "tinyint" if self.lanes < 2**7 else "smallint" if self.lanes < 2**15 else "bigint"

    @property
    def group_weight(self) -> float:
        return self.protocol.judging.group_weight

    @property
    def is_weighted(self) -> bool:
        return self.protocol.judging.weighs_groups

    @property
    def is_tagged(self) -> bool:
        return self.is_grouped or self.is_weighted

    @property
    def interpolates(self) -> bool:
        return self.protocol.scoring.interpolation != "none"

    @property
    def drops_followed_hits(self) -> bool:
        return self.interpolates and not (self.lists_hits or self.resolution or self.is_weighted)

    @property
    def points(self) -> tuple[float, ...]:
        """The recall points that AP is a mean over, if it is one."""
        return self.protocol.scoring.recall_points if self.protocol.scoring.interpolation == "sampled" else ()

    @property
    def recall_axis(self) -> str:
        """The SQL of the reach of a curve that finds everything."""
        return str(self.protocol.scoring.point_weights) if self.points else "total"

    @property
    def steps(self) -> str | None:
        """The template that merges hits into steps, unless each is a step."""
        return "rank/sampled_steps.jinja" if self.points else "rank/bounded_steps.jinja" if self.resolution else None

    @property
    def fraction_bits(self) -> int:
        """For an exact sum of the steps' areas. A bounded step can be many boxes wide."""
        return 32 if self.resolution and not self.points else 54

    @property
    def bytes_per_hit(self) -> float:
        """For each of its ranges."""
        return (2 if self.is_tagged or self.is_accounted else 1) * (1 + self.width / 4) * BYTES_PER_HIT
