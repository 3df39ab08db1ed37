"""COCO's annotations: one JSON object with lists of images, annotations and categories. Its results are a table."""

from __future__ import annotations

from collections.abc import Callable

from oidsql.formats.format import Format, GivenTruth, Reader
from oidsql.formats.reading import roles
from oidsql.formats.reading.json_table import JsonTable
from oidsql.formats.reading.rows import Columns, object_columns, read_images, read_objects
from oidsql.formats.reading.source import Reading, Source, Truth
from oidsql.model.errors import OidsqlError

ANNOTATION_KEYS = ("id", "image_id", "category_id", "bbox", "area", "iscrowd", "ignore")
SHAPE_KEYS = ("segmentation", "keypoints", "num_keypoints")


def section(given: GivenTruth, key: str) -> JsonTable:
    if key not in given.sections:
        name = next(iter(given.sections.values())).name
        advice = (
            "A test set's file has none and cannot be scored." if key == "annotations" else "Ground truth needs one."
        )
        raise OidsqlError(f'{name} has no "{key}" list. {advice}')
    return given.sections[key]


def by_keys(reading: Reading, table: JsonTable, keys: dict[str, tuple[str, str]]) -> Columns:
    """`keys` gives each of our columns its JSON key and how to read it."""
    rows = Columns(reading, table.expect(key for key, _ in keys.values()))
    lowered = [name.lower() for name in table.names]
    for name, (key, kind) in keys.items():
        rows.add(name, lowered.index(key), kind)
    return rows


def with_images(given: GivenTruth, name: str, default_protocol: str) -> Truth:
    """A ground truth that so far has only its list of images."""
    images, _ = section(given, "images"), section(given, "annotations")
    if images.first and "id" not in images.first:
        raise OidsqlError(f'{images.locate(1)} has no "id". Give every image one.')
    images.expect(("id", "width", "height", "file_name"))
    truth = Truth(name, default_protocol, images=read_images(given.reading, images, id_key="id"), lists_images=True)
    truth.numeric_image_ids = images.has_integers(images.names.index("id"))
    return truth


def _only_data(table: JsonTable) -> list[int]:
    """The keys that mean something in a table, but not in COCO's format."""
    flags = {roles.plain(name) for role in ("group_flag", "difficult_flag") for name in roles.ROLES[role][1].split()}
    is_standard = {"image_id", "category_id", "bbox"} <= table.first.keys()
    return [
        index
        for index, name in enumerate(table.names)
        if name.lower() not in (*ANNOTATION_KEYS, *SHAPE_KEYS)
        and (is_standard or roles.plain(name) in flags)
        and (roles.plain(name) != "iscrowd" or "iscrowd" in table.first)
    ]


def _boxes(given: GivenTruth, annotations: JsonTable, only_data: list[int]) -> Source:
    annotations.expect(SHAPE_KEYS if given.reading.keeps_shapes else ())
    return read_objects(object_columns(given.reading, annotations, only_data=only_data))


def read_truth(
    given: GivenTruth,
    name: str = "coco",
    default_protocol: str = "coco-bbox",
    objects: Callable[[GivenTruth, JsonTable, list[int]], Source] = _boxes,
) -> Truth:
    truth = with_images(given, name, default_protocol)
    keys = {"label": ("id", "id"), "name": ("name", "id"), "frequency": ("frequency", "id")}
    truth.classes = by_keys(given.reading, section(given, "categories"), keys).source()
    annotations = section(given, "annotations").expect(ANNOTATION_KEYS)
    truth.objects = [objects(given, annotations, _only_data(annotations))]
    return truth


FORMAT = Format("coco", truth=Reader(lambda given: given.sections, read_truth), is_tabular=True)
