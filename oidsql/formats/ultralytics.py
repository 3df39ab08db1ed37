"""Ultralytics: a `data.yaml` or a dataset's root, whose images define the set."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from oidsql.engine.relations import AllRows
from oidsql.engine.step import Query, Step
from oidsql.formats import voc, yolo
from oidsql.formats.format import Format, GivenTruth, Reader, is_path
from oidsql.formats.reading.box_lines import CORNER_NUMBERS, BoxLines, Layout, LineBoxes
from oidsql.formats.reading.documents import first_lines
from oidsql.formats.reading.files import kind_of
from oidsql.formats.reading.source import Reading, Source, Truth
from oidsql.formats.sides.class_list import numbered_classes
from oidsql.formats.sides.data_yaml import YAML, class_names, read_settings
from oidsql.formats.sides.pictures import SUFFIXES, Pictures, pictures_in
from oidsql.model.errors import OidsqlError, count

SMALLEST_SIDE = 10
_SPLITS = ("images/val", "images/valid", "val/images", "valid/images")


class CorruptLabels(Step, frozen=True):
    template = "read/corrupt_labels"
    boxes: Query
    # How many classes there are, and how many numbers follow a class. Each is 0 if the dataset does not say.
    classes: int
    size: int


class SoundLabels(Step, frozen=True):
    template = "read/sound_labels"
    boxes: Query
    corrupt: Query
    # Whether all the numbers of a line tell it from another, not only its box.
    keeps_numbers: bool


def _yaml_of(value: Any) -> Path | None:
    if not is_path(value):
        return None
    if not (path := Path(value)).is_dir():
        return path if kind_of(path) in YAML else None
    return next((path / name for name in ("data.yaml", "data.yml", "dataset.yaml") if (path / name).is_file()), None)


def _label_path(image: Path) -> Path:
    return Path("/labels/".join(image.as_posix().rsplit("/images/", 1))).with_suffix(".txt")


def _bare_split(root: Path) -> Path | None:
    """The images of a root that has no YAML file."""
    splits = (root.absolute() / name for name in (*_SPLITS, "images"))
    return next((split for split in splits if split.is_dir() and _label_path(split / "any").parent.is_dir()), None)


def _fits_truth(given: GivenTruth) -> bool:
    if not given.folder:
        return bool(_yaml_of(given.value))
    is_root = _yaml_of(given.value) or _bare_split(given.folder)
    return bool(is_root) and not yolo.own_files(given) and not voc.annotation_files(given)


def _splits(path: Path, settings: dict[str, Any]) -> list[Path]:
    """The folders and lists of the validation images."""
    entries = settings.get("val") or settings.get("validation")
    if not entries:
        raise OidsqlError(f"{path} has no `val`. Add one that names the images to evaluate.")
    stated = Path(str(settings.get("path") or "")).expanduser()
    # A dataset that was moved keeps its old `path`, so the YAML's own folder is tried too.
    roots = [path.parent / stated, *([stated] if settings.get("path") else []), path.parent]
    found = []
    for entry in map(str, entries if isinstance(entries, list) else [entries]):
        tried = [root / name for root in roots for name in (entry, entry.removeprefix("../"))]
        if not (split := next((place for place in tried if os.path.exists(place)), None)):  # noqa: PTH110
            raise OidsqlError(f"{path}: `val` names {tried[0]}, which does not exist. Correct `path` or `val`.")
        found.append(Path(os.path.normpath(split.absolute())))
    return found


def _images(reading: Reading, split: Path) -> list[Path]:
    if split.is_dir():
        return pictures_in(split)
    lines = [line.strip() for line in reading.files.text(split).splitlines()]
    paths = [Path(line) for line in lines if line.lower().endswith(SUFFIXES)]
    return [beside if (beside := split.parent / path).exists() else path.absolute() for path in paths]


def _line_size(path: Path, settings: dict[str, Any]) -> int:
    match settings.get("kpt_shape"):
        case None:
            return 0
        case [int(points), int(values)]:
            return 4 + points * values
    raise OidsqlError(f"{path}: `kpt_shape` must be two whole numbers, such as [17, 3].")


def _shown_layout(lines: BoxLines, *, is_stated: bool) -> tuple[int, str]:
    """Without a `kpt_shape`: how many numbers follow every class, or else the box format for polygons.

    Under a YAML file, which `is_stated` says there is, a line of a wrong length only leaves its image out.
    """
    if is_stated and len(next(first_lines(lines.reading.files, lines.paths), ())) < 7:
        return 0, "cxcywh"
    layout = Layout(lines)
    if is_stated and len(layout.seen["sizes"]) > 1:
        return 0, "xyxy" if layout.stated == "xyxy" else "cxcywh"
    polygons = layout.long_lines()
    return 0 if polygons else max(layout.seen["sizes"], default=0), polygons


def _read_truth(given: GivenTruth) -> Truth:
    reading, name = given.reading, str(given.value)
    names: list[str] = []
    if path := _yaml_of(given.value):
        settings = read_settings(reading.files, path := reading.files.find(given.role, path))
        names, splits, size = class_names(path, settings), _splits(path, settings), _line_size(path, settings)
    else:
        splits, size = [_bare_split(Path(name)) or Path(name)], 0
        if (splits[0] / "train").is_dir():
            raise OidsqlError(f"{splits[0]} has `train` but no `val`. Give a data.yaml whose `val` names the images.")
    if not (paths := sorted({image for split in splits for image in _images(reading, split)})):
        raise OidsqlError(f"{splits[0]} has no images. Without them, name the label folder and pass --images a table.")
    pictures = Pictures(name, paths)
    faults = {
        image_id: f"{image}: it is missing, unreadable or under {SMALLEST_SIDE} pixels a side"
        for image_id, image, sides in zip(pictures.ids, paths, pictures.sizes, strict=True)
        if not sides or min(sides) < SMALLEST_SIDE
    }
    labels = {key: _label_path(image) for key, image in zip(pictures.ids, paths, strict=True) if key not in faults}
    if not (files := {key: label for key, label in labels.items() if label.is_file()}) and labels:
        raise OidsqlError(
            f"No image of {name} has a label file, such as {next(iter(labels.values()))}. Put them there."
        )
    label_paths = given.noted(Path(name), list(files.values()))
    lines = BoxLines(reading, name, label_paths, list(files), has_score=False)
    if is_oriented := reading.is_oriented and CORNER_NUMBERS in Layout(lines).seen["sizes"]:
        size, polygons = CORNER_NUMBERS, "cxcywh"
    else:
        size, polygons = (size, "") if size else _shown_layout(lines, is_stated=path is not None)
    boxes = LineBoxes(lines.table, polygons=polygons)
    corrupt = CorruptLabels(boxes, len(names), size)
    for row in reading.db.rows(corrupt):
        faults[row["image_id"]] = f"{lines.place(row['file_index'], row['line'])}: {row['fault']}"
    first_fault = next(iter(faults.values()), "")
    if faults and faults.keys() >= files.keys():
        raise OidsqlError(f"{first_fault}.\nNo labelled image of {name} can be used. Correct them.")
    lines.kept = reading.db.unique("sound_labels")
    reading.db.store(lines.kept, SoundLabels(boxes, corrupt, size > 0))
    objects = Source(lines, AllRows(lines.kept), box_format="cxcywh", units="fractions")
    objects = lines.with_corners(objects.select, "fractions") if is_oriented else objects
    protocol = "coco-obb" if is_oriented else "coco-bbox"
    truth = Truth("ultralytics", protocol, objects=[objects], images=pictures.source(faults), lists_images=True)
    if names:
        truth.classes = numbered_classes(name, names)
    if faults:
        shown = first_fault.rpartition(os.sep)[2]
        truth.notes = [f"Left out, as Ultralytics does: {count(len(faults), 'image')}. The first is {shown}."]
    return truth


def is_coco_split(reading: Reading, truth: Any) -> bool | None:
    """Whether `save_json` writes COCO's class ids for this ground truth. None if it has no YAML file to tell by."""
    if not (path := _yaml_of(truth)):
        return None
    split = _splits(path, read_settings(reading.files, path))[0]
    return "coco" in str(split) and split.name in ("val2017.txt", "test-dev2017.txt")


FORMAT = Format("ultralytics", truth=Reader(_fits_truth, _read_truth), refines=("yolo", "text", "darknet"))


def _fits_oriented(given: GivenTruth) -> bool:
    return given.reading.options.truth_format == "yolo-obb" and (_fits_truth(given) or yolo.fits_truth(given))


def _read_oriented(given: GivenTruth) -> Truth:
    given.reading = given.reading.replace(is_oriented=True)
    return _read_truth(given) if _fits_truth(given) else yolo.read_truth(given)


# The same files, where no protocol says that their polygons are oriented boxes.
ORIENTED = Format("yolo-obb", truth=Reader(_fits_oriented, _read_oriented))
