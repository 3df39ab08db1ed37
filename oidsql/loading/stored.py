"""A run or dataset folder as the ground truth of a new evaluation."""

from __future__ import annotations

from collections.abc import Mapping

from oidsql.engine.database import Database
from oidsql.engine.relations import AllRows
from oidsql.engine.step import Step
from oidsql.formats.reading.source import Origin, Source, Truth
from oidsql.loading.loaded import Filled, Loaded
from oidsql.model.dataset import Dataset
from oidsql.model.schema import INPUT_TABLES
from oidsql.store.folder import Folder


class StoredIds(Step, frozen=True):
    template = "load/stored_ids"
    stored: Mapping[str, str]


class StoredRows(Step, frozen=True):
    template = "load/stored_rows"
    relation: str
    kind: str
    data: Dataset


def mount(db: Database, folder: Folder) -> Loaded:
    """Use the folder's tables as they are."""
    for table in INPUT_TABLES:
        db.view(f"input_{table}", Filled(folder.scan(table), table, folder.dataset), shared=True)
    db.view("class_keys", AllRows("input_classes"))
    return Loaded(folder.dataset, folder)


def _source(folder: Folder, table: str) -> Source:
    data = folder.dataset
    facts = data.table(table)
    return Source(
        Origin(f"{folder.path} ({table})"),
        StoredRows(folder.scan(table), table, data),
        columns=list(facts.columns),
        box_format=facts.box_format,
        units=facts.units,
        allows_gaps=table == "detections",
        attributes=dict.fromkeys(facts.attributes, "typed"),
    )


def as_truth(db: Database, folder: Folder) -> Truth:
    """The stored rows with their ids written out, so that they can be keyed again together with new inputs."""
    db.values(StoredIds(folder.relations))
    data = folder.dataset
    truth = Truth(data.truth_format, data.default_protocol, lists_images=data.lists_images)
    truth.numeric_image_ids = data.numeric_image_ids
    truth.objects = [_source(folder, "objects")] if data.objects.box_format else []
    truth.labels = [_source(folder, "labels")] if data.has_labels else []
    truth.predictions = [_source(folder, "detections")] if data.has_predictions else []
    truth.images, truth.classes = _source(folder, "images"), _source(folder, "classes")
    truth.images.columns = ["image_id", "image_row", "width", "height", "file_name", "in_truth", "is_selected"]
    truth.classes.columns = ["label", "name", "frequency", "description_type", "is_listed", "in_hierarchy"]
    return truth
