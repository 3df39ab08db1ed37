"""The worst images, ready to draw: a frame, its boxes and perhaps a thumbnail."""

from __future__ import annotations

import base64
import io
from pathlib import Path
from typing import Any

from oidsql.engine.system import require
from oidsql.model.errors import OidsqlError
from oidsql.model.results import Row
from oidsql.model.value import Value

FRAME_WIDTH, THUMBNAIL = 400, (560, 560)
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")


class Picture(Value, frozen=True):
    facts: Row
    height: float
    # Each has its outline as `points` in the frame, and its top left corner as x and y.
    shapes: list[Row]
    thumbnail: str | None


class Thumbnails:
    """Finds files by listing the folder, so an image id is never used as a path."""

    def __init__(self, folder: Path) -> None:
        self.image = require("PIL.Image", "images", "Drawing thumbnails")
        if not folder.is_dir():
            raise OidsqlError(f"{folder} is not a folder. Give --image-folder the folder of image files.")
        paths = sorted((path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES), reverse=True)
        self.paths = {name: path for path in paths for name in (path.stem, path.name)}

    def load(self, *names: str | None) -> tuple[str, int, int] | None:
        """A data URL, and the size of the original."""
        path = next((self.paths[Path(name).name] for name in names if name and Path(name).name in self.paths), None)
        if path is None:
            return None
        try:
            with self.image.open(path) as opened:
                width, height = opened.size
                opened.draft("RGB", THUMBNAIL)
                small = opened.convert("RGB")
        except (OSError, SyntaxError, ValueError, self.image.DecompressionBombError) as error:
            raise OidsqlError(f"{path} cannot be read as an image ({error}). Replace or remove it.") from None
        small.thumbnail(THUMBNAIL)
        small.info.clear()  # A comment or a profile is not for the report's readers.
        small.save(encoded := io.BytesIO(), "JPEG", quality=70)
        return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode(), width, height


def _placed(row: Row, across: float, down: float, height: float) -> Row:
    points = [(min(max(x / across, 0), 1) * FRAME_WIDTH, min(max(y / down, 0), 1) * height) for x, y in row["outline"]]
    return {**row, "points": points, "x": min(x for x, _ in points), "y": min(y for _, y in points)}


def pictures(tables: dict[str, Any], folder: Path | None, *, in_pixels: bool) -> list[Picture]:
    if "worst" not in tables:
        return []
    thumbnails, made = Thumbnails(folder) if folder else None, []
    for facts in tables["worst"].rows:
        rows = [row for row in tables["drawn"].rows if row["image_id"] == facts["image_id"]]
        if not rows:
            continue
        found = thumbnails.load(rows[0]["file_name"], facts["image_id"]) if thumbnails else None
        size: tuple[Any, ...] = (rows[0]["image_width"], rows[0]["image_height"])
        if None in size:
            extent = tuple(max(1.0, *(point[axis] for row in rows for point in row["outline"])) for axis in (0, 1))
            size = found[1:] if found else extent if in_pixels else (4, 3)
        height = FRAME_WIDTH * min(max(size[1] / size[0], 0.1), 3)
        across, down = size if in_pixels else (1, 1)
        made.append(
            Picture(facts, height, [_placed(row, across, down, height) for row in rows], found[0] if found else None)
        )
    if folder and made and not any(picture.thumbnail for picture in made):
        raise OidsqlError(
            f"{folder} has no file for images such as {made[0].facts['image_id']!r}. Check --image-folder."
        )
    return made
