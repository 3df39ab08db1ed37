"""--class-map: from the labels that predictions use to the ground truth's."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from oidsql.engine.database import Database
from oidsql.engine.step import Step
from oidsql.formats.reading import roles
from oidsql.formats.reading.files import Files, kind_of
from oidsql.formats.sides.class_list import read_class_list
from oidsql.loading import spelling
from oidsql.model.errors import OidsqlError, some
from oidsql.model.schema import COCO_IDS

_BY_NUMBER = {
    "coco80": dict(enumerate(COCO_IDS)),
    "coco80-from-1": dict(enumerate(COCO_IDS, 1)),
    "coco91": {coco_id: index for index, coco_id in enumerate(COCO_IDS)},
}
MEANINGS = {
    "names": "class names where the ground truth has ids",
    "+1": "class ids that are one too low",
    "-1": "class ids that are one too high",
    "coco80": "COCO's classes numbered 0 to 79, where the ground truth numbers them 1 to 90",
    "coco80-from-1": "COCO's classes numbered 1 to 80, where the ground truth numbers them 1 to 90",
    "coco91": "COCO's classes numbered 1 to 90, where the ground truth numbers them 0 to 79",
}
FILES = "a CSV of predicted,true rows, or the model's data.yaml, label map or list of names (numbered from 0)"


class ClassNames(Step, frozen=True):
    template = "load/class_names"
    classes: str
    is_listed: bool


def named(db: Database, classes: str, *, is_listed: bool = True) -> list[tuple[str, str]]:
    return [(label, name) for label, name in db.values(ClassNames(classes, is_listed))]


def _loosely(name: str) -> str:
    return roles.plain(spelling.plain(name))


def by_name(written: Iterable[str], classes: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """The labels that each written name could mean. An exact spelling goes before a loose one."""
    exact: dict[str, list[str]] = {}
    loose: dict[str, list[str]] = {}
    for label, name in classes:
        exact.setdefault(name, []).append(label)
        for spelled in {_loosely(name), _loosely(label)}:
            loose.setdefault(spelled, []).append(label)
    exact |= {label: [label] for labels in list(exact.values()) for label in labels}  # An id is never a name.
    return {name: found for name in written if (found := exact.get(name) or loose.get(_loosely(name)))}


def built_in(rule: str, written: list[str], classes: list[tuple[str, str]]) -> dict[str, str]:
    """`classes` are the ground truth's labels and names. A label that the rule does not cover stays as it is."""
    if rule == "names":
        return {name: labels[0] for name, labels in by_name(written, classes).items() if len(labels) == 1}
    numbers = {label: int(label) for label in written if re.fullmatch(r"-?[0-9]{1,18}", label)}
    if rule in _BY_NUMBER:
        # A number outside the table must not pass for a class of the other numbering.
        return {label: str(_BY_NUMBER[rule].get(number, f"unmapped {label}")) for label, number in numbers.items()}
    return {label: str(number + int(rule)) for label, number in numbers.items()}


def advice(written: list[str], classes: list[tuple[str, str]]) -> str:
    """What to do about predicted labels that are none of the ground truth's."""
    if by_name(written, [(label, name) for label, name in classes if name != label]):
        return "The predictions seem to use class names: pass --class-map names."
    if all(label.isdigit() for label in written):
        return f"Say what the numbers mean: give --class-map {FILES}."
    if all(name.isdigit() for _, name in classes):
        return "Name the ground truth's classes with --classes, and pass --class-map names."
    return "Give --class-map a CSV of predicted,true rows."


def _by_number(names: Iterable[tuple[int, str]], classes: list[tuple[str, str]]) -> dict[str, str]:
    """A model's list names its classes, where the ground truth may have ids."""
    numbered = {str(number): name for number, name in names}
    labels = built_in("names", [name for name in numbered.values() if not re.fullmatch(r"/.*|[-\d]+", name)], classes)
    return {number: labels.get(name, name) for number, name in numbered.items()}


def resolve(files: Files, given: object, written: list[str], classes: list[tuple[str, str]]) -> dict[str, str]:
    if isinstance(given, Mapping):
        return {str(old): str(new) for old, new in given.items()}
    if given == "names":
        for name, labels in by_name(written, classes).items():
            if len(labels) > 1:
                raise OidsqlError(
                    f"The predictions name the class {name!r}, which could be any of {some(labels, 10)}.\n"
                    "Use ids in the predictions, or give --class-map a CSV of name,id rows."
                )
    if str(given) in MEANINGS or re.fullmatch(r"[-+]?[0-9]{1,9}", str(given)):
        return built_in(str(given), written, classes)
    if not Path(str(given)).exists():
        raise OidsqlError(f"--class-map is {str(given)!r}. Give a CSV or JSON file, or one of: {', '.join(MEANINGS)}.")
    path = files.find("class map", str(given))
    if kind_of(path) != ".json":
        pairs = read_class_list(files, path)
        if pairs.is_names_only:  # One label a line, for a model that numbers its classes from 0.
            return _by_number(enumerate(pairs.labels), classes)
        mapping = {old: new or old for old, new in zip(pairs.labels, pairs.names, strict=True)}
        if len(mapping) < len({*zip(pairs.labels, pairs.names, strict=True)}):
            raise OidsqlError(f"{path} maps one label to two others. Keep one row for each label of the predictions.")
        if pairs.ids and all(label.isdigit() for label in written) and not mapping.keys() & set(written):
            known = by_name(pairs.labels, classes)
            names = [name if name in known else mapping[name] for name in pairs.labels]
            return _by_number(zip(pairs.ids, names, strict=True), classes)
        return mapping
    try:
        return {old: str(new) for old, new in json.loads(files.text(path)).items()}
    except (ValueError, AttributeError, RecursionError):
        raise OidsqlError(f'{path} must be one JSON object, such as {{"0": "/m/01g317"}}.') from None
