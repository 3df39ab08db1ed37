"""What an evaluation found."""

from collections.abc import Mapping
from typing import Any

from oidsql.model.protocol import Protocol
from oidsql.model.value import Value

Row = dict[str, Any]


class Results(Value, frozen=True):
    # With the options applied.
    protocol: Protocol
    options: Mapping[str, Any]
    summary: Mapping[str, float | None]
    counts: Mapping[str, int]
    warnings: tuple[str, ...]

    @property
    def headline_name(self) -> str:
        return self.protocol.scoring.headline.name

    @property
    def headline(self) -> float | None:
        return self.summary[self.headline_name]

    @property
    def is_subset(self) -> bool:
        return bool(self.counts.get("left_out_images"))


class Scores(Value, frozen=True):
    summary: Mapping[str, float | None]
    # The rows of `class_metrics`.
    classes: list[Row]
    # Each tally of `sql/metrics/`, over all classes.
    tallies: Mapping[str, int]
    # The share of the hits whose score a false positive of their class has too.
    tied_share: float
