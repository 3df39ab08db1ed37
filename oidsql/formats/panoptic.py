"""COCO's panoptic format: `NAME.json` lists each image's segments, and the folder `NAME` has a PNG of their ids.

Each PNG is decoded once. The ground truth's maps wait in a working file until the predictions are read.
"""

from __future__ import annotations

import os
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from oidsql.engine.relations import AllRows
from oidsql.engine.step import Query, Step
from oidsql.formats import coco
from oidsql.formats.format import Format, Given, GivenPredictions, GivenTruth, Reader, is_path
from oidsql.formats.reading.documents import checked, entries
from oidsql.formats.reading.json_table import JsonTable
from oidsql.formats.reading.rows import read_images
from oidsql.formats.reading.source import Source, Truth
from oidsql.model.errors import OidsqlError, count, some
from oidsql.model.results import Row

Result = TypeVar("Result")
MAPS_IN_BATCH = 24
_BOX = ("x_min", "y_min", "width", "height")
_COMMON_KEYS = {
    "image_id": ("image_id", "id"),
    "label": ("category_id", "id"),
    "png_id": ("id", "integer"),
    **{name: (name, "number") for name in ("area", *_BOX)},
}


class _Segment(msgspec.Struct, gc=False):
    id: Annotated[int, msgspec.Meta(ge=1, lt=1 << 24)]
    category_id: int | str
    area: Annotated[float, msgspec.Meta(ge=0)] | None = None
    iscrowd: int | bool | None = None


class _Annotation(msgspec.Struct):
    image_id: int | str
    file_name: str
    segments_info: list[_Segment]


class _Map(msgspec.Struct):
    """One image's entry. `segments` are those of its `annotation` as they were written, with the user's keys."""

    place: str
    image_id: str
    annotation: _Annotation
    segments: list[Row]
    path: Path


class ThingsAndStuff(Step, frozen=True):
    template = "read/things_and_stuff"
    rows: Query


def _fits(given: Given) -> bool:
    return "annotations" in given.sections and "segments_info" in given.sections["annotations"].first


def _maps(given: Given, is_wanted: Callable[[str], bool] = lambda _: True) -> Iterator[_Map]:
    table = given.table()
    assert isinstance(table, JsonTable)
    if not is_path(given.value):
        raise OidsqlError(f"The {given.role} is in COCO's panoptic format, which needs its PNGs. Give the file's path.")
    path, seen = Path(given.value).expanduser(), set()
    if not (folder := path.with_name(path.name.rpartition(".json")[0] or path.stem)).is_dir():
        raise OidsqlError(
            f"{path} needs its PNGs in the folder {folder}. Move them there, or make that a link to them."
        )
    paths, folder = [], folder.absolute()
    for number, entry in enumerate(entries(table), 1):
        annotation = checked(entry, _Annotation, place := table.locate(number), "panopticapi")
        if (image_id := str(annotation.image_id)) in seen:
            raise OidsqlError(f"{place}: the image {image_id!r} was given before. Keep one entry for each image.")
        seen.add(image_id)
        if len({segment.id for segment in annotation.segments_info}) < len(annotation.segments_info):
            png_id, times = Counter(segment.id for segment in annotation.segments_info).most_common(1)[0]
            raise OidsqlError(f"{place} has {times} segments with the id {png_id}. Give each its own.")
        if is_wanted(image_id):
            paths.append(folder / annotation.file_name)
            yield _Map(place, image_id, annotation, entry["segments_info"], paths[-1])
    given.reading.files.note(f"{given.role} maps", folder.name, filter(os.path.exists, paths))


def _in_parallel(
    given: Given, work: Callable[[list[_Map]], Iterable[Result]], maps: Iterable[_Map]
) -> Iterator[tuple[_Map, Result]]:
    """In order, with only a few batches under way."""
    remaining, threads = iter(maps), given.reading.db.threads
    started: deque[Future[list[tuple[_Map, Result]]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        while batch := list(islice(remaining, MAPS_IN_BATCH)):
            started.append(pool.submit(lambda batch: list(zip(batch, work(batch), strict=True)), batch))
            yield from started.popleft().result() if len(started) > 2 * threads else ()
        for future in started:
            yield from future.result()


def _line(entry: _Map, written: Row, box: Iterable[int], **measured: object) -> bytes:
    """A segment with what its pixels show, which takes the place of any `bbox`."""
    own = written | dict(zip(_BOX, box, strict=True), image_id=entry.image_id, **measured)
    own.pop("bbox", None)
    return msgspec.json.encode(own) + b"\n"


def _segments(given: Given, lines: Path, kind: str, keys: dict[str, tuple[str, str]], **constants: object) -> Source:
    rows = coco.by_keys(
        given.reading, JsonTable(given.reading, str(given.value), lines, "segment"), _COMMON_KEYS | keys
    )
    rows.box_format, rows.units = "xywh", "pixels"
    return rows.source(kind, also_attributes=["crowd_flag"], constants=constants)


def _classes(given: GivenTruth) -> Source:
    table = coco.section(given, "categories")
    if table.first and "isthing" not in table.first:
        raise OidsqlError(f'{table.locate(1)} has no "isthing". Write 1 for a class of things, and 0 for stuff.')
    keys = {"label": ("id", "id"), "name": ("name", "id"), "frequency": ("isthing", "flag")}
    source = coco.by_keys(given.reading, table, keys).source(also_attributes=["frequency"])
    source.select = ThingsAndStuff(source.select)
    return source


def _read_truth(given: GivenTruth) -> Truth:
    from oidsql.geometry import segment_maps

    def work(batch: list[_Map]) -> Any:
        found = [segment_maps.read_map(entry.path) for entry in batch]
        return zip(found, segment_maps.extents(found), strict=True)

    reading, scratch = given.reading, given.reading.files.scratch
    listed = entries(given.sections["images"]) if "images" in given.sections else ()
    own = {str(image.get("id")): image for image in listed if isinstance(image, dict)}
    lines, image_lines, runs = scratch.file(".jsonl"), scratch.file(".jsonl"), scratch.file(".runs")
    wrong_areas, crowded = [], []
    with lines.open("wb") as segments, image_lines.open("wb") as images, runs.open("wb") as kept:
        for entry, (found, extents) in _in_parallel(given, work, _maps(given)):
            content, width, height = found.to_bytes(), found.width, found.height
            reading.segment_maps[entry.image_id] = runs, kept.tell(), kept.write(content), width, height
            facts = {"id": entry.annotation.image_id, "width": width, "height": height}
            images.write(msgspec.json.encode(own.get(entry.image_id, {}) | facts) + b"\n")
            png_hash = zlib.crc32(content) >> 1
            for segment, written in zip(entry.annotation.segments_info, entry.segments, strict=True):
                pixels, *box = extents.get(segment.id, (0,) * 5)
                area = pixels if segment.area is None else segment.area
                wrong_areas += [f"image {entry.image_id}, id {segment.id}"] * (area != pixels)
                segments.write(_line(entry, written, box, area=area, png_hash=png_hash))
            crowds = [segment.category_id for segment in entry.annotation.segments_info if segment.iscrowd]
            crowded += [entry.image_id] * (len(set(crowds)) < len(crowds))
    objects = _segments(
        given, lines, "objects", {"crowd_flag": ("iscrowd", "flag"), "png_hash": ("png_hash", "integer")}
    )
    table = JsonTable(reading, str(given.value), image_lines, "annotation").expect(("id", "file_name"))
    truth = Truth("panoptic", "coco-panoptic", [objects], images=read_images(reading, table, id_key="id"))
    truth.classes, truth.lists_images, truth.has_settled_units = _classes(given), True, True
    truth.numeric_image_ids = table.has_integers(table.names.index("id"))
    if wrong_areas:
        truth.notes.append(
            f"{count(len(wrong_areas), 'segment')} with an area other than its pixels in the PNG (first: "
            f"{wrong_areas[0]}). As in the reference, IoU goes by the area. Correct it, or remove the key."
        )
    if crowded:
        truth.notes.append(
            f"{count(len(crowded), 'image')} with several crowds of one class, such as {some(crowded)}. As in the "
            "reference, only the last of them excuses a predicted segment."
        )
    return truth


def _predicted_lines(
    entry: _Map, extents: dict[int, list[int]], shared: dict[int, tuple[list[int], list[int]]]
) -> bytes:
    listed, drawn = {segment.id for segment in entry.annotation.segments_info}, extents.keys() - {0}
    if unlisted := drawn - listed:
        raise OidsqlError(
            f"{entry.path} has the id {min(unlisted)}, which {entry.place} lacks.\nList it, or make it 0."
        )
    if empty := listed - drawn:
        raise OidsqlError(f"{entry.place} lists the id {min(empty)}, which {entry.path} lacks.\nRemove the segment.")
    lines = []
    for segment, written in zip(entry.annotation.segments_info, entry.segments, strict=True):
        (area, *box), (true_ids, pixels) = extents[segment.id], shared[segment.id]
        lines.append(_line(entry, written, box, area=area, shared_png_ids=true_ids, shared_pixels=pixels))
    return b"".join(lines)


def _check_classes(given: GivenPredictions, maps: Iterable[_Map]) -> Iterator[_Map]:
    known = {row["label"]: row["name"] for row in given.reading.db.rows(AllRows("class_keys"))}
    listed = entries(given.sections["categories"]) if "categories" in given.sections else ()
    for own in (own for own in listed if isinstance(own, dict) and given.reading.options.class_map is None):
        true_name, name = known.get(str(own.get("id"))), str(own.get("name"))
        if name != true_name and name in known.values():
            raise OidsqlError(
                f"{given.value} gives {name!r} the id {own.get('id')}, which is not the ground truth's.\n"
                "Write the ground truth's category ids, or translate them with --class-map."
            )
    for entry in maps:
        strays = {str(segment.category_id) for segment in entry.annotation.segments_info} - known.keys()
        if strays and given.reading.options.class_map is None:
            raise OidsqlError(
                f"{entry.place} has the category {min(strays)}, which the ground truth lacks.\n"
                "Write the ground truth's category ids, or translate them with --class-map."
            )
        yield entry


def _read_predictions(given: GivenPredictions) -> Source:
    from oidsql.geometry import segment_maps

    reading, true_maps = given.reading, given.reading.segment_maps
    if not _fits(given):
        raise OidsqlError(f'{given.table().name} has no "annotations" with "segments_info", so it is not panoptic.')
    if reading.options.image_ids:
        raise OidsqlError("--image-ids does not apply to panoptic predictions. Write the ground truth's image ids.")
    if not true_maps:
        raise OidsqlError(
            "Panoptic predictions need the ground truth's PNGs. Name its own JSON file first, not a folder."
        )

    def read_pair(entry: _Map) -> tuple[Any, Any]:
        found, (runs, start, size, width, height) = segment_maps.read_map(entry.path), true_maps[entry.image_id]
        if (found.width, found.height) != (width, height):
            raise OidsqlError(
                f"{entry.path} is {found.width} x {found.height}, but the ground truth's PNG is {width} x {height}.\n"
                "Resize it to that, by the nearest pixel."
            )
        with runs.open("rb", buffering=0) as kept:
            kept.seek(start)
            return found, segment_maps.SegmentMap.from_bytes(width, height, kept.read(size))

    def work(batch: list[_Map]) -> Iterator[bytes]:
        found, truth = zip(*map(read_pair, batch), strict=True)
        return map(_predicted_lines, batch, segment_maps.extents(found), segment_maps.shared(found, truth))

    missing = {
        row["image_id"] for row in reading.db.rows(AllRows("image_keys")) if row["is_selected"] and row["in_truth"]
    }
    maps = _check_classes(given, _maps(given, true_maps.__contains__))
    with (lines := reading.files.scratch.file(".jsonl")).open("wb") as segments:
        for entry, content in _in_parallel(given, work, maps):
            segments.write(content)
            missing.discard(entry.image_id)
    if missing:
        raise OidsqlError(
            f"{given.value} has no prediction for {count(len(missing), 'image')}, such as {some(sorted(missing))}.\n"
            "Give each an entry and a PNG, which can be all 0, or name the images to evaluate with --image-list."
        )
    lists = {name: (name, "numbers") for name in ("shared_png_ids", "shared_pixels")}
    return _segments(given, lines, "detections", lists, score=1.0)


FORMAT = Format(
    "panoptic",
    Reader(_fits, _read_truth),
    Reader(lambda given: _fits(given) or given.truth_format == "panoptic", _read_predictions),
    is_tabular=True,
    refines=("coco", "table", "oriented"),
)
