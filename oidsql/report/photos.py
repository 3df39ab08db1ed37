"""Finds each image's photograph in a folder, and prepares it for a page."""

from __future__ import annotations

import base64
import io
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from oidsql.engine.system import require
from oidsql.formats.sides.pictures import SUFFIXES
from oidsql.model.errors import OidsqlError

MOST_PIXELS = 150_000_000
_OF_LABELS = re.compile(r"label|mask|annotation|segmentation|panoptic|\bgt", re.IGNORECASE)


class NoPhoto(Exception):
    """Why an image has none. Its shapes are still drawn."""


def _files(folder: Path) -> Iterator[tuple[str, ...]]:
    """Below it, through links too, but no folder twice."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name[0] != ".")
        above = Path(parent).relative_to(folder).parts
        yield from ((*above, name) for name in sorted(names) if name.lower().endswith(SUFFIXES) and name[0] != ".")


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(SUFFIXES) else name


class Photos:
    """Files are found by listing the folder, so a name from the data is never used as a path."""

    def __init__(self, folder: Path) -> None:
        self.pillow = require("PIL.Image", "images", "Drawing photographs")
        if not folder.is_dir():
            raise OidsqlError(f"{folder} is not a folder. Give --image-folder the folder of image files.")
        self.folder, self.above = folder, Path(os.path.abspath(folder)).parts  # noqa: PTH100
        self.by_stem: dict[str, list[tuple[str, ...]]] = {}
        for parts in _files(folder):
            self.by_stem.setdefault(_stem(parts[-1]), []).append(parts)

    def _fit(self, wanted: tuple[str, ...], parts: tuple[str, ...]) -> tuple[int, bool, bool, bool]:
        """How many folders agree, from the file up; then whether it looks like a photograph of that name."""
        pairs = zip(reversed(wanted[:-1]), reversed((*self.above, *parts[:-1])), strict=False)
        folders = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        is_label = any(_OF_LABELS.search(name) for name in parts[:-1] if name not in wanted)
        return folders, not is_label, parts[-1] == wanted[-1], not parts[-1].lower().endswith(".png")

    def find(self, names: Sequence[str | None], *, has_namesake: bool) -> Path:
        """By the first of an image's names that fits. With a namesake, the name's last folder must agree too."""
        for name in filter(None, names):
            wanted = PurePosixPath(unquote(urlsplit(name).path) if "://" in name else name.replace("\\", "/")).parts
            fits = (
                {parts: self._fit(wanted, parts) for parts in self.by_stem.get(_stem(wanted[-1]), ())} if wanted else {}
            )
            fits = {parts: fit for parts, fit in fits.items() if (fit[0] or not has_namesake) and any(fit[:3])}
            best = [parts for parts, fit in fits.items() if fit == max(fits.values())]
            if len({parts[:-1] for parts in best}) > 1:
                raise NoPhoto(f"{len(best):,} files in different folders fit its name")
            if best:
                return self.folder.joinpath(*best[0])
        raise NoPhoto("no file was found")

    def open(self, path: Path, size: tuple[float, float] | None) -> Any:
        """In RGB, and turned as its EXIF data says, unless the annotations' `size` shows that they are not."""
        from PIL import ImageOps

        try:
            with warnings.catch_warnings(action="ignore"), self.pillow.open(path) as opened:
                if opened.width * opened.height > MOST_PIXELS:
                    raise self.pillow.DecompressionBombError
                stored, turned = opened.copy(), ImageOps.exif_transpose(opened)
        except self.pillow.DecompressionBombError:
            raise NoPhoto(f"its file has over {MOST_PIXELS // 10**6} million pixels") from None
        except (OSError, SyntaxError, ValueError):
            raise NoPhoto("its file cannot be read") from None
        is_unturned = size and stored.size != turned.size and (stored.width - stored.height) * (size[0] - size[1]) > 0
        return self._in_colour(stored if is_unturned else turned)

    def _in_colour(self, picture: Any) -> Any:
        if picture.mode in ("I", "F") or picture.mode.startswith("I;16"):
            low, high = (picture := picture.convert("F")).getextrema()
            scale = 255 / (high - low) if high > low else 0
            return picture.point(lambda value: (value - low) * scale).convert("RGB")
        if not picture.has_transparency_data:
            return picture.convert("RGB")
        white = self.pillow.new("RGBA", picture.size, "white")
        return self.pillow.alpha_composite(white, picture.convert("RGBA")).convert("RGB")


def embedded(picture: Any, shares: tuple[float, float, float, float], longest: int) -> str:
    """A data URL of the part between these left, top, right and bottom shares of the picture."""
    box = [share * side for share, side in zip(shares, picture.size * 2, strict=True)]
    width, height = box[2] - box[0], box[3] - box[1]
    # A small part is enlarged a little, so that its edges fall between its pixels where they should.
    scale = min(longest / max(width, height), 4)
    part = picture.resize((max(round(width * scale), 1), max(round(height * scale), 1)), box=box)
    part.info.clear()  # A comment or a profile is not for the page's readers.
    part.save(encoded := io.BytesIO(), "JPEG", quality=70)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()
