"""--classes: which of the ground truth's labels each entry stands for, and which number a model would give it."""

from __future__ import annotations

from collections.abc import Mapping

from oidsql.engine.database import Database
from oidsql.engine.relations import AllRows
from oidsql.engine.step import Step
from oidsql.formats.reading.box_lines import DistinctLabels
from oidsql.formats.reading.parsed import parsed_source
from oidsql.formats.reading.source import Origin, Source
from oidsql.formats.sides.class_list import ClassList
from oidsql.model.dataset import Dataset
from oidsql.model.errors import OidsqlError, some
from oidsql.model.value import Value


class LabelKinds(Step, frozen=True):
    template = "load/label_kinds"
    sides: set[str]
    names: list[str]


class Numbering(Value, frozen=True):
    """The label of each number. The numbers of bare lines are only their places, which the file does not state."""

    labels: Mapping[str, str] = {}
    is_stated: bool = False


def _used(db: Database) -> set[str]:
    return {label for (label,) in db.values(DistinctLabels(AllRows("staged_objects")))}


def _are_ids(db: Database, data: Dataset, listed: ClassList) -> bool:
    """Whether bare lines are the ground truth's class numbers, and not the names of its classes 0, 1, 2 and so on."""
    if listed.is_numbered or not all(name.isdigit() for name in listed.labels):
        return False
    places = [str(index) for index in range(len(listed.labels))]
    if data.truth_format not in ("yolo", "text", "ultralytics") or listed.labels == places:
        return True
    used = _used(db)
    if used and used <= set(places) & set(listed.labels):
        raise OidsqlError(
            f"The class list holds only numbers, such as {some(listed.labels)}, which may be class ids or the names of "
            "the classes 0, 1, 2 and so on.\nGive --classes a CSV of id,name rows, or a data.yaml."
        )
    return not used <= set(places)


def _settle_names(db: Database, data: Dataset, sides: set[str], listed: ClassList) -> None:
    known = db.row(LabelKinds(sides, listed.labels))
    # Without a list in the ground truth, stored names came from an earlier list, and a longer one replaces them.
    is_longer = not data.has_categories and known["are_numbers"] and None in (known["by_name"] or ())
    if "listed_classes" in sides and known["by_name"] and not is_longer:
        listed.labels = [label or name for label, name in zip(known["by_name"], listed.labels, strict=True)]
    elif known["are_numbers"] and not _are_ids(db, data, listed):
        listed.labels = [str(index) for index in range(len(listed.labels))]


def _settle_label_map(db: Database, sides: set[str], listed: ClassList, *, has_class_map: bool) -> None:
    """Against class numbers, an item stands for the class of its name or, if they have no names, of its id."""
    used, ids = _used(db), [str(number) for number in listed.ids]
    if not used or used & set(listed.labels) or not all(label.isdigit() for label in used):
        return
    names = [shown or name for shown, name in zip(listed.names, listed.labels, strict=True)]
    found = db.row(LabelKinds(sides, names))["by_name"] or db.row(LabelKinds(sides, listed.labels))["by_name"]
    if not found:
        if used <= set(ids) and "listed_classes" not in sides:
            listed.labels, listed.names = ids, list(names)
        return
    for name, number, label in zip(names, ids, found, strict=True):
        if label not in (None, number) and not has_class_map:
            raise OidsqlError(
                f"The label map gives {name!r} the id {number}, and the ground truth gives it {label}.\n"
                "Pass --class-map names if the predictions use the label map's ids, or --class-map=+0 if they use the "
                "ground truth's."
            )
    listed.labels, listed.names = [label or name for label, name in zip(found, names, strict=True)], list(names)


def settle(db: Database, data: Dataset, sides: set[str], listed: ClassList, *, has_class_map: bool) -> Numbering:
    """Give the list the ground truth's labels."""
    if listed.is_names_only:
        _settle_names(db, data, sides, listed)
        if not listed.is_numbered and all(name and name.isdigit() for name in listed.names):
            return Numbering()
        return Numbering({str(place): label for place, label in enumerate(listed.labels)}, listed.is_numbered)
    if listed.ids:
        # Records and Open Images' files go by a label map's names.
        if data.has_categories or not (data.has_labels or data.has_relationships or data.truth_format == "tfrecord"):
            _settle_label_map(db, sides, listed, has_class_map=has_class_map)
        return Numbering(dict(zip(map(str, listed.ids), listed.labels, strict=True)), True)
    if not data.has_categories and all(label.isdigit() for label in listed.labels):
        numbers, used = listed.labels, _used(db)
        if used & set(listed.names) and not used & set(numbers):
            listed.labels = [name or number for name, number in zip(listed.names, numbers, strict=True)]
            return Numbering(dict(zip(numbers, listed.labels, strict=True)), True)
    return Numbering()


def as_source(listed: ClassList | None, named: ClassList | None) -> Source | None:
    """`listed` chooses the classes of the metric; `named` only gives names."""
    entries = [
        (label, name, given is listed)
        for given in (listed, named)
        if given
        for label, name in zip(given.labels, given.names, strict=True)
    ]
    attributes = listed.attributes if listed and not named else None
    columns = {"label": "varchar", "name": "varchar", "is_listed": "boolean"}
    return parsed_source(Origin("the class list"), columns, entries, attributes) if entries else None
