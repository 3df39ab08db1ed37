"""The base of every frozen record."""

from typing import Any, TypeVar

import msgspec

# These are msgspec's dataclasses, which are made some fifty times as fast as the standard library's. There are over a
# hundred, and start-up is a large share of a small command.
Record = TypeVar("Record", bound="Value")


class Value(msgspec.Struct, frozen=True):
    def replace(self: Record, **changes: Any) -> Record:
        """A copy with other values in these fields."""
        return type(self)(**self.fields() | changes)

    def fields(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)
