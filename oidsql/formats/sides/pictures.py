"""Image sizes, from the image files themselves."""

from __future__ import annotations

import os
import warnings
from collections.abc import Collection
from pathlib import Path

from oidsql.engine.system import require
from oidsql.formats.reading.parsed import Places, parsed_source
from oidsql.formats.reading.source import Source
from oidsql.model.errors import OidsqlError

SUFFIXES = tuple(f".{name}" for name in "avif bmp dng heic heif jp2 jpeg jpg mpo png tif tiff webp".split())  # noqa: SIM905
_ORIENTATION = 274


def pictures_in(folder: Path) -> list[Path]:
    """Those of its subfolders too, without hidden ones."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name[0] != "."]
        found += [Path(parent, name) for name in names if name.lower().endswith(SUFFIXES) and name[0] != "."]
    return sorted(found)


class Pictures:
    """Each has its stem as its id or, if stems repeat, its subfolders too: `a/1.jpg` is `a_1`."""

    def __init__(self, name: str, paths: list[Path]) -> None:
        self.name, self.paths = name, paths
        shared = len(Path(os.path.commonpath([path.parent for path in paths])).parts)
        self.file_names = ["/".join(path.parts[shared:]) for path in paths]
        self.ids = [path.stem for path in paths]
        if len(set(self.ids)) < len(paths):
            self.ids = [name.rpartition(".")[0].replace("/", "_") for name in self.file_names]
        owners: dict[str, Path] = {}
        for image_id, path in zip(self.ids, paths, strict=True):
            if owners.setdefault(image_id, path) != path:
                raise OidsqlError(f"{owners[image_id]} and {path} would both be the image {image_id!r}. Rename one.")
        self.sizes = _sizes(paths)

    def source(self, left_out: Collection[str] | None = None) -> Source:
        columns = {"image_id": "varchar", "file_name": "varchar", "width": "double", "height": "double"}
        rows = [
            (image_id, name, *(size or (None, None)), *([] if left_out is None else [image_id not in left_out]))
            for image_id, name, size in zip(self.ids, self.file_names, self.sizes, strict=True)
        ]
        columns |= {} if left_out is None else {"is_selected": "boolean"}
        return parsed_source(Places(self.name, list(map(str, self.paths))), columns, rows)


def _sizes(paths: list[Path]) -> list[tuple[int, int] | None]:
    """As each is shown, or None if it cannot be read. Only the headers are."""
    pillow = require("PIL.Image", "images", "Reading the sizes of images")
    sizes: list[tuple[int, int] | None] = []
    with warnings.catch_warnings(action="ignore"):
        for path in paths:
            try:
                with pillow.open(path) as image:
                    # Pillow turns a TIFF itself, and would decode a whole PNG to look for EXIF data at its end.
                    has_exif = "exif" in image.info and image.format != "TIFF"
                    is_turned = has_exif and image.getexif().get(_ORIENTATION) in (5, 6, 7, 8)
                    sizes.append(image.size[::-1] if is_turned else image.size)
            except (OSError, ValueError, SyntaxError, pillow.DecompressionBombError):
                sizes.append(None)
    return sizes


def read_sizes(folder: Path) -> Source:
    if not (paths := pictures_in(folder)):
        raise OidsqlError(f"{folder} holds no images. Give --images a folder of them, or a table of ids and sizes.")
    pictures = Pictures(str(folder), paths)
    if None in pictures.sizes:
        raise OidsqlError(f"{paths[pictures.sizes.index(None)]} cannot be read as an image. Replace or remove it.")
    return pictures.source()
