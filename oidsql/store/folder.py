"""Opens a folder by its manifest, and refuses one that is damaged or from a newer format."""

from __future__ import annotations

import json
from pathlib import Path

import msgspec

from oidsql.engine.relations import parquet
from oidsql.engine.system import check_folder_name
from oidsql.model.errors import OidsqlError
from oidsql.model.manifest import FORMAT_VERSION, Listing, Manifest
from oidsql.model.schema import INPUT_TABLES

MANIFEST = "manifest.json"
# A replacement is complete once it stands here. Its files then move up, the manifest last.
INCOMING = ".oidsql-incoming"
# Each result table of a run, with its order.
RESULT_TABLES = {
    "boxes": ("box_id",),
    "matches": ("detection_id", "box_id", "overlap"),
    "image_labels": ("image_key", "class_key"),
    "curves": ("class_key", "range_index", "threshold_index"),
    "class_metrics": ("class_key",),
}


def is_folder(given: object) -> bool:
    """Whether a path is, or by its files once was, a run or dataset folder."""
    if not isinstance(given, str | Path):
        return False
    path = Path(given)
    return any((path / name).exists() for name in (MANIFEST, f"{INCOMING}/{MANIFEST}", "ancestors.parquet"))


def read_listing(folder: Path, content: bytes) -> Listing:
    """Raises ValueError if the content is not one of our manifests."""
    listing = msgspec.convert(json.loads(content), Listing)
    if listing.format_version > FORMAT_VERSION:
        raise OidsqlError(
            f"{folder} has format version {listing.format_version}, but this oidsql reads up to {FORMAT_VERSION}. "
            f"It was written by oidsql {listing.oidsql_version}: upgrade to that or later."
        )
    return listing


class Folder:
    """With `written`, the manifest is that which was just written there, even if another writer has replaced it."""

    def __init__(self, path: str | Path, written: bytes | None = None) -> None:
        self.path = Path(path)
        if not is_folder(self.path):
            fault = "is not a run or dataset folder" if self.path.exists() else "does not exist"
            raise OidsqlError(f"{path} {fault}. Make one with `oidsql evaluate ... --out {path}`.")
        self.root = check_folder_name(self.path).resolve()
        try:
            self._content = written or self.find(MANIFEST).read_bytes()
            read_listing(self.path, self._content)
            self.manifest = msgspec.convert(json.loads(self._content), Manifest)
            self.is_run = self.manifest.kind == "run"
            self.tables = [*INPUT_TABLES, *(RESULT_TABLES if self.is_run else ())]
            sizes = {table: self.manifest.files[f"{table}.parquet"].size for table in self.tables}
        except FileNotFoundError:
            raise self.damaged(f"{MANIFEST} is missing") from None
        except (ValueError, KeyError, RecursionError) as error:
            raise self.damaged(f"{MANIFEST} cannot be read ({error})") from None
        self.dataset = self.manifest.dataset.dataset()
        self.wrong_files = [
            f"{table}.parquet"
            for table, size in sizes.items()
            if not written and (not self.file(table).is_file() or self.file(table).stat().st_size != size)
        ]

    def whole(self) -> Folder:
        if self.wrong_files:
            raise self.damaged(f"{self.wrong_files[0]} is missing, or is not the size that the manifest gives")
        return self

    def damaged(self, fault: str) -> OidsqlError:
        return OidsqlError(
            f"{self.path} is damaged: {fault}.\nCopy the folder again, or evaluate again into a new one."
        )

    def find(self, name: str) -> Path:
        incoming = self.root / INCOMING / name
        return incoming if incoming.exists() else self.root / name

    def check_unchanged(self) -> None:
        """Files of another run must never be read as this one's."""
        try:
            is_same = self.find(MANIFEST).read_bytes() == self._content
        except OSError:
            is_same = False
        if not is_same:
            raise OidsqlError(f"{self.path} was replaced or removed after it was opened. Open it again.")

    def file(self, table: str) -> Path:
        return self.find(f"{table}.parquet")

    def scan(self, table: str) -> str:
        return parquet(self.file(table))

    @property
    def relations(self) -> dict[str, str]:
        return {table: self.scan(table) for table in self.tables}
