"""--masks: the challenge's CSV of encoded masks, or the released index of PNG files."""

from __future__ import annotations

from pathlib import Path

from oidsql.engine.step import Query, Step
from oidsql.formats.reading.rows import Columns
from oidsql.formats.reading.source import Reading, Source
from oidsql.formats.reading.table import InputTable
from oidsql.geometry import mask_functions
from oidsql.model.errors import OidsqlError


class PngMasks(Step, frozen=True):
    template = "read/png_masks"
    rows: Query


def read_masks(reading: Reading, table: InputTable, given_folder: str | Path | None, beside: Path | None) -> Source:
    """PNG files are looked for at any depth of the given folder, or else of the one `beside` the table."""
    folder = Path(given_folder) if given_folder else beside
    rows = Columns(reading, table)
    rows.need("image_id")
    rows.need("label")
    if not rows.take_box():
        raise rows.missing_box()
    rows.take("group_flag")
    if rows.header.has("segmentation") or not rows.header.has("mask_path"):
        if given_folder:
            raise OidsqlError(f"{table.name} holds its masks itself, so --mask-folder does not apply. Leave it out.")
        for role in ("segmentation", "mask_width", "mask_height"):
            rows.need(role)
        return rows.source("objects", also_attributes=["group_flag"], constants={"is_mask_row": True})

    rows.need("mask_path")
    source = rows.source("objects", also_attributes=["group_flag", "mask_path"], constants={"is_mask_row": True})
    if folder is None or not folder.is_dir():
        raise OidsqlError(f"{table.name} names PNG files. Say where they are with --mask-folder.")
    mask_functions.register_png_reader(reading.db, folder)
    source.select = PngMasks(source.select)
    source.columns += ["segmentation", "mask_width", "mask_height"]
    return source
