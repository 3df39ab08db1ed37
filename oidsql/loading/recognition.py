"""Chooses the one format that fits an input."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from oidsql.formats import FORMATS
from oidsql.formats.format import Given, GivenPredictions, GivenTruth, is_path
from oidsql.formats.reading.source import Source, Truth
from oidsql.model.errors import OidsqlError


def _read(given: Given, side: str, named: str | None) -> Any:
    formats, flag = [item for item in FORMATS if getattr(item, side)], f"--{side}-format"
    if named is not None and named not in (names := [item.name for item in formats]):
        raise OidsqlError(f"{flag} is {named!r}. Choose from: {', '.join(names)}.")
    # Opening an input as a table can fail, or take long, so the formats that are told otherwise go first.
    for is_tabular in (False, True):
        tried = [item for item in formats if item.is_tabular == is_tabular and named in (None, item.name)]
        fitting = [item for item in tried if getattr(item, side).fits(given)]
        fitting = [item for item in fitting if not any(item.name in other.refines for other in fitting)]
        if len(fitting) == 1:
            return getattr(fitting[0], side).read(given)
        if fitting:
            choices = " or ".join(f"{flag} {item.name}" for item in fitting)
            raise OidsqlError(f"{_name(given)} fits {len(fitting)} formats.\nSay which it is: {choices}.")
    raise OidsqlError(f"{_name(given)} is not in the format {named}.\nLeave {flag} out, to have it recognised.")


def _name(given: Given) -> str:
    return str(given.value) if is_path(given.value) else f"The {given.role}"


def read_truth(given: GivenTruth, named: str | None) -> Truth:
    truth: Truth = _read(given, "truth", named)
    return truth


def read_predictions(given: GivenPredictions, named: str | None) -> Source:
    source: Source = _read(given, "predictions", named)
    return source


def split_predictions(given: Any) -> list[Any]:
    """One item for each file or table. A list of dicts is one table."""
    if isinstance(given, list | tuple) and given and not isinstance(given[0], Mapping | None):
        return list(given)
    return [] if given is None else [given]
