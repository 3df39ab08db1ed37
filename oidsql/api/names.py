"""Names for several runs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from oidsql.model.errors import OidsqlError


def named(given: Iterable[Any] | Mapping[str, Any]) -> dict[str, Any]:
    """Runs or folders, each by its key, or else by the shortest ends of their paths that tell them apart."""
    if isinstance(given, str | os.PathLike) or not isinstance(given, Iterable):
        raise OidsqlError("Give a list of runs or folders, or a dict of them by name.")
    if isinstance(given, Mapping):
        return {str(name): run for name, run in given.items()}
    runs = list(given)
    places = [run if isinstance(run, str | os.PathLike) else getattr(run, "path", None) for run in runs]
    paths = [Path(os.path.abspath(place)).parts if place else (f"run {n}",) for n, place in enumerate(places, 1)]  # noqa: PTH100
    for length in range(1, max(map(len, paths), default=1) + 1):
        if len(set(names := [Path(*path[-length:]).as_posix() for path in paths])) == len(runs):
            return dict(zip(names, runs, strict=True))
    twice = next(place for place, path in zip(places, paths, strict=True) if paths.count(path) > 1)
    raise OidsqlError(f"{twice} is named twice. Name each run once.")
