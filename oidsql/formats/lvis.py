"""LVIS: COCO's layout, where each image lists the classes that are absent and those not fully annotated."""

from __future__ import annotations

from oidsql.engine.step import Query, Step
from oidsql.formats import coco
from oidsql.formats.format import Format, GivenTruth, Reader
from oidsql.formats.reading.source import Source, Truth

LISTS = ("neg_category_ids", "not_exhaustive_category_ids")


class LvisLabels(Step, frozen=True):
    template = "read/lvis_labels"
    rows: Query


def _fits(given: GivenTruth) -> bool:
    return "images" in given.sections and any(key in given.sections["images"].first for key in LISTS)


def _read(given: GivenTruth) -> Truth:
    truth, images = coco.read_truth(given, "lvis", "lvis-bbox"), coco.section(given, "images")
    keys = {"image_id": ("id", "id"), "absent": (LISTS[0], "ids"), "partial": (LISTS[1], "ids")}
    lists = coco.by_keys(given.reading, images, keys).source()
    truth.labels = [Source(images, LvisLabels(lists.select), ["is_exhaustive"])]
    return truth


FORMAT = Format("lvis", truth=Reader(_fits, _read), is_tabular=True, refines=("coco",))
