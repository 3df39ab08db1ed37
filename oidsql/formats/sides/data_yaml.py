"""Ultralytics' `data.yaml`. Its `download` holds code, which is never run."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from oidsql.formats.reading.files import Files
from oidsql.model.errors import OidsqlError

YAML = (".yaml", ".yml")


def read_settings(files: Files, path: Path) -> dict[str, Any]:
    import yaml

    try:
        settings = yaml.safe_load(files.text(path))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise OidsqlError(f"{path} is not valid YAML: {' '.join(str(error).split())[:300]}\nCorrect it.") from None
    if not isinstance(settings, dict) or not settings.keys() & {"names", "nc"}:
        raise OidsqlError(f"{path} has neither `names` nor `nc`. Give the data.yaml of an Ultralytics dataset.")
    return settings


def class_names(path: Path, settings: dict[str, Any]) -> list[str]:
    """In the order of their numbers, from 0."""
    names, number = settings.get("names"), settings.get("nc")
    if names is None and isinstance(number, int) and number < 1_000_000:
        names = list(range(number))
    if isinstance(names, dict):
        by_number = {str(key): name for key, name in names.items()}
        names = [by_number.get(str(index)) for index in range(len(names))]
    if not isinstance(names, list) or not names or any(isinstance(name, list | dict | None) for name in names):
        raise OidsqlError(f"{path}: `names` must be a list of names, or a map to them from 0, 1, 2 and so on.")
    if number is not None and str(number) != str(len(names)):
        raise OidsqlError(f"{path}: `nc` is {number}, but `names` has {len(names)}. Make them agree.")
    return [str(name) for name in names]
