"""Label Studio's JSON and JSON-MIN exports: a list of tasks, whose regions are in percent of the image."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import unquote

import msgspec

from oidsql.formats.format import Format, GivenTruth, Reader
from oidsql.formats.reading.documents import checked, entries
from oidsql.formats.reading.drawings import Corners, Drawings, Drawn, bounds, check_upright, unreadable
from oidsql.formats.reading.json_table import JsonTable
from oidsql.formats.reading.source import Truth
from oidsql.model.errors import OidsqlError, count

_TOOL = "Label Studio"
_IMAGE = re.compile(r"\.(jpe?g|png|bmp|gif|tiff?|webp)($|\?)", re.IGNORECASE)
_ANSWERS = ("choices", "textarea", "number", "rating", "taxonomy", "datetime")


class Result(msgspec.Struct):
    """One control's answer. Those about one region share its id."""

    type: str
    id: str | int | None = None
    from_name: str = ""
    value: dict[str, Any] = {}
    original_width: float | None = None
    original_height: float | None = None
    item_index: int | None = None


class Annotation(msgspec.Struct):
    result: list[Result] = []
    was_cancelled: bool = False
    ground_truth: bool = False


class Task(msgspec.Struct):
    data: dict[str, Any]
    annotations: list[Annotation] = []


class Outline(msgspec.Struct):
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    rotation: float | None = None
    points: list[list[float]] = []


def _is_minimal(entry: dict[str, Any]) -> bool:
    return {"annotation_id", "annotator", "lead_time"} <= entry.keys()


def _fits(given: GivenTruth) -> bool:
    first = given.opened.first if isinstance(given.opened, JsonTable) else {}
    return _is_minimal(first) or (isinstance(first.get("data"), dict) and "annotations" in first)


def _in_full(entry: Any) -> Any:
    """A JSON-MIN entry, which has each control's values beside the task's data, as a task."""
    if not isinstance(entry, dict) or not _is_minimal(entry):
        return entry
    data, results = {}, []
    for key, values in entry.items():
        if isinstance(values, list) and all(isinstance(value, dict) and "original_width" in value for value in values):
            for value in values:
                kind = next((name for name in value if name.endswith("labels")), "region")
                results.append({**value, "type": kind, "value": value})
        else:
            data[key] = values
    return {"data": data, "annotations": [{"result": results}]}


def _image(place: str, data: dict[str, Any]) -> tuple[str, str]:
    """The key of the task's image, and its file's name without the prefix that an upload gets."""
    keys = [key for key, value in data.items() if isinstance(value, str) and _IMAGE.search(value)]
    keys = ["image"] if isinstance(data.get("image"), str) else keys
    if len(keys) != 1:
        raise OidsqlError(f'{place} names {count(len(keys), "image")}. Give each task one, as "image" in its data.')
    address = data[keys[0]]
    name = re.split(r"[/\\]", unquote(address.split("?d=")[-1].partition("?")[0]))[-1]
    return keys[0], re.sub(r"^[0-9a-f]{8}-", "", name) if "/upload/" in address else name


def _corners(place: str, region: Result) -> Corners:
    shape = checked(region.value, Outline, place, _TOOL)
    check_upright(place, shape.rotation or 0, _TOOL)
    if region.item_index:
        raise OidsqlError(f"{place} is on one of several images of its task. Give each image a task of its own.")
    if region.type.startswith("polygon"):
        left, top, right, bottom = bounds(place, shape.points)
    elif not region.type.startswith("rectangle"):
        raise unreadable(place, f"a {_TOOL} region of the type {region.type!r}")
    elif shape.x is None or shape.y is None or shape.width is None or shape.height is None:
        raise OidsqlError(f"{place} lacks x, y, width or height. Correct or remove it.")
    else:
        left, top, right, bottom = bounds(place, [(shape.x, shape.y), (shape.x + shape.width, shape.y + shape.height)])
    width, height = region.original_width, region.original_height
    if not width or not height:
        raise OidsqlError(f"{place} is in percent, but has no original_width and original_height. Add them.")
    return left * width / 100, top * height / 100, right * width / 100, bottom * height / 100


def _answers(results: list[Result]) -> dict[str, object]:
    answers = {
        result.from_name: result.value.get("text" if result.type == "textarea" else result.type)
        for result in results
        if result.type in _ANSWERS
    }
    return {key: value[0] if isinstance(value, list) and len(value) == 1 else value for key, value in answers.items()}


def _drawn(place: str, region: Result, results: list[Result]) -> Drawn:
    corners = _corners(place, region)
    found = [result.value.get(result.type) for result in results if result.type.endswith("labels")]
    labels = [str(label) for names in found if isinstance(names, list) for label in names]
    if len(labels) != 1:
        raise OidsqlError(f"{place} has {count(len(labels), 'label')}. Give each region one.")
    return Drawn(place, labels[0], corners, _answers(results), is_outline=region.type.startswith("polygon"))


def _add_task(drawings: Drawings, place: str, data: dict[str, Any], annotation: Annotation) -> None:
    key, name = _image(place, data)
    by_region: dict[object, list[Result]] = {}
    for index, result in enumerate(annotation.result):
        if result.type != "relation":
            by_region.setdefault((index,) if result.id is None else result.id, []).append(result)
    facts, shapes = {other: value for other, value in data.items() if other != key}, []
    for number, results in enumerate(by_region.values(), 1):
        regions = [result for result in results if result.type not in _ANSWERS]
        regions = [result for result in regions if result.type != "labels"] or regions
        if not regions:
            facts |= _answers(results)
        elif len({region.type for region in regions}) < len(regions):
            raise OidsqlError(f"{place} has several regions with the id {regions[0].id!r}. Give each its own.")
        elif regions[0].type.startswith("keypoint"):
            drawings.left_out["keypoint"] += 1
        else:
            shapes.append(_drawn(f"{place}, region {number}", regions[0], results))
    sizes = ((item.original_width, item.original_height) for item in annotation.result if item.original_width)
    drawings.add(place, name, name, next(sizes, (None, None)), facts, shapes)


def _read(given: GivenTruth) -> Truth:
    table = given.opened
    assert isinstance(table, JsonTable)
    drawings, unannotated = Drawings(given.reading, table.name), 0
    for number, entry in enumerate(entries(table), 1):
        place = f"{table.name}, task {number:,}"
        task = checked(_in_full(entry), Task, place, _TOOL)
        done = [annotation for annotation in task.annotations if not annotation.was_cancelled]
        done = [annotation for annotation in done if annotation.ground_truth] or done
        if len(done) > 1:
            raise OidsqlError(f"{place} has {len(done)} annotations. Keep one, or mark one as the ground truth.")
        if done:
            _add_task(drawings, place, task.data, done[0])
        else:
            unannotated += 1
    if not drawings.images:
        raise OidsqlError(f"{table.name} is a {_TOOL} export with no annotated task. Submit annotations first.")
    if unannotated:
        drawings.notes.append(f"{count(unannotated, 'task')} left out for being skipped or not annotated.")
    return drawings.truth("label-studio")


FORMAT = Format("label-studio", truth=Reader(_fits, _read), is_tabular=True, refines=("table",))
