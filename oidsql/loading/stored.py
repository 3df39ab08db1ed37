"""A run or dataset folder as the ground truth of a new evaluation."""

from __future__ import annotations

from oidsql.database import Database
from oidsql.dataset import INPUT_TABLES
from oidsql.folder.manifest import Folder
from oidsql.readers.source import Origin, Source, Truth


def mount_inputs(db: Database, folder: Folder) -> None:
    for table in INPUT_TABLES:
        db.view(
            f"input_{table}",
            db.sql("load/filled", rows=folder.scan(table), kind=table, data=folder.dataset),
            shared=True,
        )
    db.view("class_keys", "from input_classes")


def _source(db: Database, folder: Folder, table: str) -> Source:
    data = folder.dataset
    facts = data.table(table)
    return Source(
        Origin(f"{folder.path} ({table})"),
        db.sql("load/stored_rows", folder=folder, kind=table, data=data),
        columns=list(facts.columns),
        box_format=facts.box_format,
        units=facts.units,
        allows_gaps=table == "detections",
        attributes=dict.fromkeys(facts.attributes, "typed"),
    )


def as_truth(db: Database, folder: Folder) -> Truth:
    """The stored rows with their ids written out, so that they can be keyed again together with new inputs."""
    db.execute(db.sql("load/stored_ids", folder=folder))
    data = folder.dataset
    truth = Truth(data.truth_format, data.default_protocol, lists_images=data.lists_images)
    truth.numeric_image_ids = data.numeric_image_ids
    truth.objects = [_source(db, folder, "objects")] if data.objects.box_format else []
    truth.labels = [_source(db, folder, "labels")] if data.has_labels else []
    truth.predictions = [_source(db, folder, "detections")] if data.has_predictions else []
    truth.images, truth.classes = _source(db, folder, "images"), _source(db, folder, "classes")
    truth.images.columns = ["image_id", "image_row", "width", "height", "file_name", "in_truth", "is_selected"]
    truth.classes.columns = ["label", "name", "frequency", "description_type", "is_listed", "in_hierarchy"]
    return truth


def attribute_joins(db: Database, folder: Folder) -> dict[str, dict[str, list[str]]]:
    """The user's columns of a mounted folder, in the form of `attributes.joins`."""
    joins = {}
    for table in INPUT_TABLES:
        if table != "ancestors" and (names := folder.dataset.table(table).attributes):
            db.view(f"own_{table}", db.sql("store/stored_attributes", kind=table, folder=folder))
            joins[table] = {f"own_{table}": names}
    return joins
