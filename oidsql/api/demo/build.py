"""Writes the demo's files in Open Images' layouts, then evaluates and reports."""

from __future__ import annotations

import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from oidsql.api.demo import scenes
from oidsql.api.evaluation import evaluate
from oidsql.api.run import Run
from oidsql.engine.templates import RESOURCES
from oidsql.model.errors import OidsqlError
from oidsql.store.commit import replacing_file

NOTICE = "This folder holds synthetic data, written by `oidsql demo`. Running that command again replaces its files.\n"
DETECTORS = {"baseline": scenes.BASELINE, "improved": scenes.IMPROVED}


def _csv(header: str, rows: Iterable[tuple[object, ...]]) -> str:
    lines = (",".join(f"{value:.6f}" if isinstance(value, float) else str(value) for value in row) for row in rows)
    return "\n".join([header, *lines, ""])


def _hierarchy() -> str:
    def under(parent: str | None) -> list[dict[str, object]]:
        return [{"LabelName": label} for label, facts in scenes.CLASSES.items() if facts[0] == parent]

    families = [{"LabelName": parent, "Subcategory": under(parent)} for parent in scenes.PARENTS]
    return json.dumps({"LabelName": "Entity", "Subcategory": [*families, *under(None)]}, indent=1)


def input_files() -> dict[str, str]:
    made = scenes.scenes()
    boxes = (
        (scene.image_id, thing.label, *thing.box, int(thing.is_occluded), int(thing.is_group))
        for scene in made
        for thing in scene.things
    )
    labels = (
        (scene.image_id, label, confidence)
        for scene in made
        for confidence, verified in ((1, sorted({thing.label for thing in scene.things})), (0, scene.absent))
        for label in verified
    )
    images = ((scene.image_id, scenes.WIDTH, scenes.HEIGHT, scene.weather, scene.daylight) for scene in made)
    files = {
        "boxes.csv": _csv("ImageID,LabelName,XMin,XMax,YMin,YMax,IsOccluded,IsGroupOf", boxes),
        "labels.csv": _csv("ImageID,LabelName,Confidence", labels),
        "images.csv": _csv("ImageID,Width,Height,weather,daylight", images),
        "hierarchy.json": _hierarchy(),
        "report.toml": (RESOURCES / "reports" / "example.toml").read_text(encoding="utf-8"),
    }
    for name, detector in DETECTORS.items():
        rows = (
            (scene.image_id, label, score, *box)
            for scene in made
            for label, score, box in scenes.detect(scene, detector)
        )
        files[f"{name}.csv"] = _csv("ImageID,LabelName,Score,XMin,XMax,YMin,YMax", rows)
    return files


def build_demo(folder: Path) -> tuple[Run, Run]:
    notice = folder / "README.txt"
    is_ours = notice.is_file() and notice.read_bytes() == NOTICE.encode()
    if folder.exists() and not is_ours and (not folder.is_dir() or any(folder.iterdir())):
        raise OidsqlError(f"{folder} exists and is not the demo's, so it is left as it is. Give --out a new folder.")
    for name, text in {notice.name: NOTICE, **input_files()}.items():
        with replacing_file(folder / name) as staged:
            staged.write_bytes(text.encode())

    def run(name: str) -> Run:
        sides: dict[str, Any] = {
            "labels": folder / "labels.csv",
            "hierarchy": folder / "hierarchy.json",
            "images": folder / "images.csv",
        }
        return evaluate(folder / "boxes.csv", folder / f"{name}.csv", out=folder / name, progress=False, **sides)

    with ThreadPoolExecutor(1) as pool:
        improved = pool.submit(run, "improved")
        baseline = run("baseline")
        baseline.report(folder / "report.html", config=folder / "report.toml")
        return baseline, improved.result()
