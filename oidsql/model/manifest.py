"""The schema of `manifest.json`. Its names are the folder format, so they stay when those of `Dataset` change."""

from typing import Annotated, Any, Literal

import msgspec

from oidsql.model.dataset import Dataset, TableFacts
from oidsql.model.schema import OPTIONAL_COLUMNS
from oidsql.model.value import Value

FORMAT_VERSION = 1
_TABLES = ("images", "classes", "objects", "labels", "detections")


class StoredTable(Value, frozen=True):
    """Some of these go into SQL as they are, so only our own words and whole numbers may pass."""

    rows: int
    box_format: Literal["xyxy", "xywh", "cxcywh"] | None
    units: Literal["pixels", "fractions"]
    columns: tuple[str, ...]
    attributes: tuple[str, ...]


class StoredDataset(Value, frozen=True):
    truth_format: str
    default_protocol: str
    images: StoredTable
    classes: StoredTable
    objects: StoredTable
    labels: StoredTable
    detections: StoredTable
    lists_images: bool
    lists_classes: bool
    numeric_image_ids: bool
    has_labels: bool
    has_predictions: bool
    has_image_list: bool
    has_hierarchy: bool | None
    expanded: tuple[str, ...]
    fixes: dict[str, Any]
    notes: tuple[str, ...]
    findings: dict[str, dict[str, Any]]

    def __post_init__(self) -> None:
        for name in _TABLES:
            if not set(getattr(self, name).columns) <= set(OPTIONAL_COLUMNS.get(name, ())):
                raise ValueError(f"its facts about the {name} are impossible")
        if self.findings.keys() != OPTIONAL_COLUMNS.keys():
            raise ValueError("its findings are impossible")

    @classmethod
    def of(cls, data: Dataset) -> "StoredDataset":
        findings = {name: data.table(name).findings for name in ("objects", "labels", "detections")}
        return msgspec.convert(msgspec.to_builtins(data) | {"findings": findings}, cls)

    def dataset(self) -> Dataset:
        facts = self.fields()
        findings = facts.pop("findings")
        tables = {name: TableFacts(**facts[name].fields(), findings=findings.get(name, {})) for name in _TABLES}
        facts |= tables
        return Dataset(**facts)


class StoredInput(Value, frozen=True):
    role: str
    name: str
    size: int | None
    sha256: str | None


class StoredFile(Value, frozen=True):
    rows: int
    size: int
    sha256: str


class Listing(Value, frozen=True):
    """What every format version has, and all that replacing a folder needs."""

    format: Literal["oidsql"]
    format_version: int
    files: dict[Annotated[str, msgspec.Meta(pattern=r"^[a-z_]+\.parquet\Z")], Any]
    oidsql_version: Any = None


class Manifest(Value, frozen=True, omit_defaults=True):
    format: Literal["oidsql"]
    format_version: int
    kind: Literal["run", "dataset"]
    oidsql_version: str
    protocol: str | None
    options: dict[str, Any]
    summary: dict[str, float | None]
    counts: dict[str, int]
    warnings: tuple[str, ...]
    inputs: tuple[StoredInput, ...]
    dataset: StoredDataset
    files: dict[str, StoredFile]
    # The whole declaration of a protocol that is not one of ours.
    declaration: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.kind == "run" and (self.protocol is None or not self.counts.keys() >= {"tp", "boxes", "images"}):
            raise ValueError("it lacks a run's protocol or counts")
