"""Writes the scene of workloads.py as annotation tools and trainers save theirs."""

import io
from pathlib import Path

import duckdb

MACROS = """
create macro file(image) as image || '.jpg';
create macro edges(x, y, w, h) as [
    round(x * 640, 2), round(y * 480, 2), round((x + w) * 640, 2), round((y + h) * 480, 2)];
create macro lines(line) as string_agg(line, chr(10));
create view truth as select *, 'class' || class as name, edges(x, y, w, h) as box, null::double as score from objects;
create view found as select *, 'class' || class as name, edges(x, y, w, h) as box from detections;
"""
_WORDS = "array_to_string(box, ' ')"
_YOLO = "lines(concat_ws(' ', class, round(x + w / 2, 6), round(y + h / 2, 6), round(w, 6), round(h, 6)))"
_CVAT = """format('<image name="{}" width="640" height="480">{}</image>', file(image), lines(format(
    '<box label="{}" occluded="0" xtl="{}" ytl="{}" xbr="{}" ybr="{}"><attribute name="parked">false</attribute></box>',
    name, box[1], box[2], box[3], box[4])))"""
_LABELME = """to_json({'imagePath': file(image), 'imageWidth': 640, 'imageHeight': 480,
    'shapes': list({'label': name, 'shape_type': 'rectangle', 'points': [box[1:2], box[3:4]], 'score': score})})"""
_STUDIO = """to_json({'data': {'image': file(image)}, 'annotations': [{'result': list({
    'id': key::varchar, 'type': 'rectanglelabels', 'original_width': 640, 'original_height': 480,
    'value': {'x': x * 100, 'y': y * 100, 'width': w * 100, 'height': h * 100, 'rectanglelabels': [name]}})}]})"""
_BDD = """to_json({'name': file(image), 'attributes': {'weather': 'clear'}, 'labels': list({
    'category': name, 'score': score, 'box2d': {'x1': box[1], 'y1': box[2], 'x2': box[3], 'y2': box[4]}})})"""
# Each image's text. It goes in a file of its own under a name with {}, and otherwise all are joined by a frame.
TEXTS = {
    "text": ("{}.txt", f"lines(concat_ws(' ', name, score, {_WORDS}))"),
    "kitti": ("{}.txt", f"lines(concat_ws(' ', name, '0 0 -10', {_WORDS}, '-1 -1 -1 -1000 -1000 -1000 -10', score))"),
    "labelme": ("{}.json", _LABELME),
    "bdd100k": (".json", _BDD),
    "cvat": (".xml", _CVAT),
    "label-studio": (".json", _STUDIO),
}
_FRAMES = {".json": ("[", ",", "]"), ".xml": ("<annotations><version>1.1</version>", "\n", "</annotations>")}
HAS_PREDICTIONS = ("text", "kitti", "labelme", "bdd100k")
LAYOUTS = (*TEXTS, "darknet", "ultralytics", "kaggle", "parquet")


def _write(db: duckdb.DuckDBPyConnection, path: Path, side: str, name: str, text: str) -> str:
    rows = db.execute(f"select image, {text} from {side} group by image order by image").fetchall()
    if name in _FRAMES:
        start, between, end = _FRAMES[name]
        (path := path.with_suffix(name)).write_text(start + between.join(text for _, text in rows) + end)
    else:
        path.mkdir(parents=True, exist_ok=True)
        for image, content in rows:
            (path / name.format(image)).write_text(content)
    return path.name


def _table(db: duckdb.DuckDBPyConnection, path: Path, side: str, image: str = "file(image)") -> str:
    corners = "box[1] as xmin, box[2] as ymin, box[3] as xmax, box[4] as ymax" + ", score" * (side == "found")
    db.execute(f"copy (select {image} as image, name as class, {corners} from {side}) to '{path}'")
    return path.name


def _with_pictures(db: duckdb.DuckDBPyConnection, labels: Path, pictures: Path, images: int) -> None:
    from PIL import Image

    _write(db, labels, "truth", "{}.txt", _YOLO)
    Image.new("L", (640, 480)).save(picture := io.BytesIO(), "JPEG", optimize=True)
    pictures.mkdir(parents=True, exist_ok=True)
    for image in range(images):
        (pictures / f"{image}.jpg").write_bytes(picture.getvalue())


def write(db: duckdb.DuckDBPyConnection, folder: Path, layout: str, images: int, classes: int) -> list[str]:
    """Returns the arguments of `oidsql evaluate`."""
    db.execute(MACROS)
    names = [f"class{number}" for number in range(classes)]
    if layout in TEXTS:
        truth = _write(db, folder / "truth", "truth", *TEXTS[layout])
        if layout in HAS_PREDICTIONS:
            return [truth, _write(db, folder / "found", "found", *TEXTS[layout])]
        return [truth, _table(db, folder / "found.csv", "found")]
    if layout == "darknet":
        _with_pictures(db, *[folder / "export" / "obj_train_data"] * 2, images)
        (folder / "export" / "obj.names").write_text("\n".join(names))
        (folder / "export" / "obj.data").write_text(
            f"classes = {classes}\ntrain = data/train.txt\nnames = data/obj.names"
        )
        (folder / "export" / "train.txt").write_text("".join(f"data/obj_train_data/{n}.jpg\n" for n in range(images)))
        return [
            "export",
            _table(db, folder / "found.csv", "found", "image"),
            "--class-map",
            "names",
            "--images",
            "export/obj_train_data",
        ]
    if layout == "ultralytics":
        _with_pictures(db, folder / "labels" / "val", folder / "images" / "val", images)
        (folder / "data.yaml").write_text(f"val: images/val\nnames: {names}")
        rows = (
            "image as image_id, file(image) as file_name, class + 1 as category_id, pixels(x, y, w, h) as bbox, score"
        )
        db.execute(f"copy (select {rows} from found) to '{folder}/predictions.json' (array true)")
        return ["data.yaml", "predictions.json"]
    if layout == "kaggle":
        box = "x as XMin, x + w as XMax, y as YMin, y + h as YMax"
        db.execute(f"copy (select image as ImageID, name as LabelName, {box} from truth) to '{folder}/truth.csv'")
        words = "string_agg(concat_ws(' ', name, score, x::float, y::float, (x + w)::float, (y + h)::float), ' ')"
        db.execute(
            f"copy (select image as ImageId, {words} as PredictionString from found group by 1) to '{folder}/s.csv'"
        )
        return ["truth.csv", "s.csv", "--protocol", "oid-v2"]
    return [*(_table(db, folder / f"{side}.parquet", side) for side in ("truth", "found")), "--protocol", "coco-bbox"]
