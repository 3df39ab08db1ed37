"""--masks: the challenge's CSV of encoded masks, or the released index of PNG files."""

from __future__ import annotations

from pathlib import Path

from oidsql import masks
from oidsql.errors import OidsqlError
from oidsql.readers.rows import Selection
from oidsql.readers.source import Reading, Source
from oidsql.readers.table import Table
from oidsql.templates import render


def read_masks(reading: Reading, table: Table, folder: Path | None) -> Source:
    """`folder` holds the PNG files, at any depth."""
    rows = Selection(reading, table)
    rows.need("image_id")
    rows.need("label")
    if not rows.take_box():
        raise rows.missing_box()
    rows.take("group_flag")
    if rows.header.has("segmentation") or not rows.header.has("mask_path"):
        for role in ("segmentation", "mask_width", "mask_height"):
            rows.need(role)
        return rows.source("objects", also_attributes=["group_flag"], constants={"is_mask_row": True})

    rows.need("mask_path")
    source = rows.source("objects", also_attributes=["group_flag", "mask_path"], constants={"is_mask_row": True})
    if folder is None or not folder.is_dir():
        raise OidsqlError(f"{table.name} names PNG files. Say where they are with --mask-folder.")
    masks.register_png_reader(reading.db, folder)
    source.select = render("read/png_masks", rows=source.select)
    source.columns += ["segmentation", "mask_width", "mask_height"]
    return source
