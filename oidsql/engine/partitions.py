"""The one partitioner: into how many shares some rows must be cut, for memory or for the cores, and which each has."""

from __future__ import annotations

import math

from oidsql.engine.step import Step
from oidsql.model.value import Value

# Below this many rows, another task costs more to plan than it saves.
SMALLEST_SHARE = 120_000
MOST_WORKERS = 8


class PartSpans(Step, frozen=True):
    template = "scope/parts"
    images: str


class Share(Value, frozen=True):
    index: int = 0
    count: int = 1

    def span(self, first: int, last: int) -> tuple[int, int]:
        """This share of a range of keys, where the shares must follow each other."""
        size = last - first + 1
        return first + size * self.index // self.count, first + size * (self.index + 1) // self.count - 1


def shares(
    rows: float, row_bytes: float, memory: float, *, workers: int = 1, most_rows: float = math.inf
) -> list[Share]:
    """Enough that each worker's fits in its part of the memory, and that no worker is left idle."""
    at_once = max(min(most_rows, memory / workers / row_bytes), 1)
    count = max(math.ceil(rows / at_once), min(workers, int(rows) // SMALLEST_SHARE), 1)
    count = math.ceil(count / workers) * workers if count > workers else count
    return [Share(index, count) for index in range(count)]
