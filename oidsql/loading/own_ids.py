"""Gives predictions the ground truth's ids, where their own file says what its ids mean or has no classes."""

from __future__ import annotations

from oidsql.engine.database import Database
from oidsql.engine.relations import AllRows, old_and_new
from oidsql.engine.step import Query, Step
from oidsql.formats.reading.rows import ONLY_CLASS, TableSource
from oidsql.formats.reading.source import Source
from oidsql.loading import class_maps
from oidsql.loading.staging import keep
from oidsql.model.errors import OidsqlError, some
from oidsql.model.options import Inputs


class OwnImages(Step, frozen=True):
    template = "load/own_images"
    rows: Query


class OwnImageFacts(Step, frozen=True):
    template = "load/own_image_facts"
    pairs: str


class OwnClasses(Step, frozen=True):
    template = "load/own_classes"
    rows: Query


class Translated(Step, frozen=True):
    template = "load/translated"
    rows: Query
    column: str
    pairs: Query


def _match_images(db: Database, source: Source, own: Source, inputs: Inputs) -> None:
    keep(db, name := db.unique("own_image_ids"), own, OwnImages(own.select), "")
    facts, where = db.row(OwnImageFacts(name)), source.origin.name
    if facts["unclear"]:
        raise OidsqlError(
            f"{where}: its image {facts['unclear']!r} cannot be paired with exactly one of the ground truth's.\n"
            "Give each image one id, and the file_name that the ground truth gives it."
        )
    if not facts["matched"] and not (inputs.image_ids and facts["truth_name"]):
        if not facts["truth_name"]:
            return
        raise OidsqlError(
            f"{where} lists its own images, such as {facts['own_name']!r}, and none is among the ground truth's, such "
            f'as {facts["truth_name"]!r}.\nCorrect the file names or, to match by id, remove its "images" list.'
        )
    if facts["changed"]:
        source.select = Translated(source.select, "image_id", AllRows(name))


def _match_classes(db: Database, source: Source, own: Source) -> None:
    keep(db, table := db.unique("own_class_ids"), own, OwnClasses(own.select), "")
    listed: list[tuple[str, str]] = db.values(AllRows(table))
    classes = [pair for flag in (True, False) for pair in class_maps.named(db, "class_keys", is_listed=flag)]
    found, where = class_maps.by_name([name for _, name in listed], classes), source.origin.name
    if not found:
        if not listed or all(name == label and label.isdigit() for label, name in classes):
            return
        raise OidsqlError(
            f"{where} lists its own categories, such as {some(name for _, name in listed)}, and none is among the "
            f"ground truth's, such as {some(name for _, name in classes)}.\n"
            "Give --class-map a CSV from its ids to the ground truth's, or pass --class-map=+0 if they are the same."
        )
    mapping: dict[str, str] = {}
    for label, name in listed:
        # An unknown name must not pass for one of the ground truth's ids.
        choices = found.get(name, [f"unmapped {name}" if name.isdigit() else name])
        chosen = label if label in choices else choices[0]
        if (len(choices) > 1 and label not in choices) or mapping.setdefault(label, chosen) != chosen:
            raise OidsqlError(
                f"{where}: its category {label} ({name!r}) fits several classes.\n"
                "Give --class-map a CSV from its ids to the ground truth's."
            )
    if any(old != new for old, new in mapping.items()):
        source.select = Translated(source.select, "label", old_and_new(mapping))


def settle(db: Database, source: TableSource, inputs: Inputs) -> None:
    if source.needs_box_format and not inputs.box_format:
        raise OidsqlError(
            f"{source.origin.name} has a score and four numbers for each detection, which could be corners or sizes.\n"
            "Pass --box-format xywh for x, y, width, height, or --box-format xyxy for corners."
        )
    if source.own_images:
        _match_images(db, source, source.own_images, inputs)
    # Any other class map is the user's own word on the ids.
    if source.own_classes and inputs.class_map in (None, "names"):
        _match_classes(db, source, source.own_classes)
    if source.no_class and (classes := class_maps.named(db, "class_keys")):
        source.may_hide_class |= len(classes) > 1
        if classes[0][0] != ONLY_CLASS:
            source.select = Translated(source.select, "label", old_and_new({ONLY_CLASS: classes[0][0]}))
