"""Opens a folder by its manifest, and refuses one that is damaged or from a newer format."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from oidsql.dataset import BOX_COLUMNS, INPUT_TABLES, OPTIONAL_COLUMNS, Dataset
from oidsql.errors import OidsqlError, check_folder_name
from oidsql.options import Options, protocol_named
from oidsql.templates import literal

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
# A replacement is complete once it stands here. Its files then move up, the manifest last.
INCOMING = ".oidsql-incoming"
# Each result table of a run: the relation that it is written from, and its order.
RESULT_TABLES = {
    "boxes": ("box_verdicts", ("box_id",)),
    "matches": ("all_matches", ("detection_id", "box_id", "overlap")),
    "image_labels": ("image_labels", ("image_key", "class_key")),
    "curves": ("class_curves", ("class_key", "range_index", "threshold_index")),
    "class_metrics": ("class_metrics", ("class_key",)),
}


def is_folder(given: object) -> bool:
    """Whether a path is, or by its files once was, a run or dataset folder."""
    if not isinstance(given, str | Path):
        return False
    path = Path(given)
    return any((path / name).exists() for name in (MANIFEST, f"{INCOMING}/{MANIFEST}", "ancestors.parquet"))


def read_manifest(path: Path) -> dict[str, Any]:
    """Raises ValueError if the file is not one of our manifests."""
    manifest = json.loads(path.read_bytes())
    if not isinstance(manifest, dict) or manifest.get("format") != "oidsql":
        raise ValueError("it is not oidsql's")
    if manifest["format_version"] > FORMAT_VERSION:
        raise OidsqlError(
            f"{path.parent} has format version {manifest['format_version']}, but this oidsql "
            f"reads up to {FORMAT_VERSION}. "
            f"It was written by oidsql {manifest.get('oidsql_version')}: upgrade to that or later."
        )
    if not all(re.fullmatch(r"[a-z_]+\.parquet", name) for name in manifest["files"]):
        raise ValueError("it lists a file that cannot be oidsql's")
    return manifest


def _check_facts(data: Dataset) -> None:
    """These go into SQL as they are, so only our own words and whole numbers may pass."""
    protocol_named(data.default_protocol)
    for name in ("images", "classes", "objects", "labels", "detections"):
        table = data.table(name)
        is_sound = (
            type(table.rows) is int
            and table.box_format in (None, *BOX_COLUMNS)
            and table.units in ("pixels", "fractions")
            and set(table.columns) <= set(OPTIONAL_COLUMNS.get(name, ()))
            and all(isinstance(column, str) for column in table.attributes)
            and (name not in OPTIONAL_COLUMNS or isinstance(data.findings[name], dict))
        )
        if not is_sound:
            raise ValueError(f"its facts about the {name} are impossible")


class Folder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        if not is_folder(self.path):
            fault = "is not a run or dataset folder" if self.path.exists() else "does not exist"
            raise OidsqlError(f"{path} {fault}. Make one with `oidsql evaluate ... --out {path}`.")
        self._root = check_folder_name(self.path).absolute()
        try:
            self._stamp = self._current_stamp()
            self.manifest = read_manifest(self.find(MANIFEST))
            self.dataset = Dataset.from_json(self.manifest["dataset"])
            _check_facts(self.dataset)
            self.is_run = self.manifest["kind"] == "run"
            self.options = Options(**self.manifest["options"]).given()
            for key, kind in (("inputs", list), ("warnings", list), ("summary", dict), ("counts", dict)):
                if not isinstance(self.manifest[key], kind):
                    raise ValueError(f"its {key} are impossible")
            if self.is_run:
                protocol_named(self.manifest["protocol"])
                if not all(type(self.manifest["counts"][name]) is int for name in ("tp", "boxes", "images")):
                    raise ValueError("its counts are impossible")
            self.tables = [*INPUT_TABLES, *(RESULT_TABLES if self.is_run else ())]
            sizes = {table: self.manifest["files"][f"{table}.parquet"]["size"] for table in self.tables}
        except FileNotFoundError:
            raise self.damaged(f"{MANIFEST} is missing") from None
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise self.damaged(f"{MANIFEST} cannot be read ({error})") from None
        self.wrong_files = [
            f"{table}.parquet"
            for table, size in sizes.items()
            if not self.file(table).is_file() or self.file(table).stat().st_size != size
        ]

    def moved_to(self, path: str | Path) -> Folder:
        """This folder after it was renamed, even if another writer has replaced it since."""
        self.path, self._root = Path(path), Path(path).absolute()
        return self

    def whole(self) -> Folder:
        if self.wrong_files:
            raise self.damaged(f"{self.wrong_files[0]} is missing, or is not the size that the manifest gives")
        return self

    def damaged(self, fault: str) -> OidsqlError:
        return OidsqlError(
            f"{self.path} is damaged: {fault}.\nCopy the folder again, or evaluate again into a new one."
        )

    def find(self, name: str) -> Path:
        incoming = self._root / INCOMING / name
        return incoming if incoming.exists() else self._root / name

    def _current_stamp(self) -> bytes:
        return self.find(MANIFEST).read_bytes()

    def check_unchanged(self) -> None:
        """Files of another run must never be read as this one's."""
        try:
            is_same = self._current_stamp() == self._stamp
        except OSError:
            is_same = False
        if not is_same:
            raise OidsqlError(f"{self.path} was replaced or removed after it was opened. Open it again.")

    def file(self, table: str) -> Path:
        return self.find(f"{table}.parquet")

    def scan(self, table: str) -> str:
        return f"read_parquet({literal(self.file(table))}, hive_partitioning = false)"
