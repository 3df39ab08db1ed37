"""Failures that a user can fix. Anything else is a bug and keeps its traceback."""

from collections.abc import Iterable


class OidsqlError(Exception):
    """Bad input or usage. The message says where, what was found and what to do."""


class GateFailed(OidsqlError):
    """A figure is below the floor that was asked for."""


class QueryError(OidsqlError):
    """DuckDB refused a statement."""


def some(values: Iterable[object], most: int = 3) -> str:
    """The first few values, quoted, for a message."""
    listed = [repr(value) for value in values]
    return ", ".join(listed[:most]) + (", ..." if len(listed) > most else "")


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + ('es' if noun.endswith(('x', 's')) else 's')}"
