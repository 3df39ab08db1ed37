"""Seeded synthetic workloads for every protocol. They have the sizes of public splits, and no real model."""

from __future__ import annotations

import json
import struct
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import tool_formats

WIDTH, HEIGHT = 640, 480


@dataclass(frozen=True)
class Shape:
    layout: str
    images: int
    classes: int
    objects: int
    detections: int


# Objects and detections are per image.
SHAPES = {
    "oid": Shape("oid", 41_620, 500, 7, 100),
    "coco": Shape("coco", 5_000, 80, 7, 100),
    "objects365": Shape("coco", 80_000, 365, 15, 100),
    "dense": Shape("coco", 3_000, 1, 147, 300),
    "lvis": Shape("lvis", 20_000, 1_203, 12, 300),
    "omnilabel": Shape("omnilabel", 12_000, 15_000, 14, 200),
    "masks": Shape("masks", 5_000, 80, 7, 100),
    "keypoints": Shape("keypoints", 5_000, 1, 3, 20),
    "oid-masks": Shape("oid-masks", 5_000, 300, 4, 30),
    "relationships": Shape("relationships", 40_000, 60, 3, 50),
    "tfrecord": Shape("tfrecord", 40_000, 500, 7, 100),
    "voc": Shape("voc", 5_000, 20, 3, 20),
    "yolo": Shape("yolo", 5_000, 80, 7, 100),
    "oriented": Shape("oriented", 5_000, 15, 20, 100),
    "dota": Shape("dota", 5_000, 15, 20, 100),
    "points": Shape("points", 40_000, 2_000, 7, 0),
    "point-masks": Shape("point-masks", 5_000, 300, 7, 30),
    "panoptic": Shape("panoptic", 5_000, 133, 7, 10),
    "crowded-detections": Shape("coco", 1_000, 80, 7, 1_000),
    "one-class": Shape("oid", 10_000, 1, 7, 100),
    "many-classes": Shape("oid", 10_000, 20_000, 7, 100),
    **{layout: Shape(layout, 5_000, 80, 7, 20) for layout in tool_formats.LAYOUTS},
}

# An image has about three classes, from a long tail. A third of its detections at most lie near its objects.
SCENES = """
create macro chance(key, salt) as (hash(key, salt, {seed}) >> 11) / pow(2, 53);
create macro spread(key, salt) as (chance(key, salt) + chance(key, salt || '+') - 1) * 2.45;
create macro any_class(key) as (pow({classes} + 1, chance(key, 'class')))::integer % {classes};
create macro side(key, salt) as least(exp(-1.8 + 0.8 * spread(key, 'size') + 0.3 * spread(key, salt)) * {shrink}, 0.95);

create table objects as
with placed as (
    select image, unnest(range(1 + (chance(image, 'count') * 2 * ({objects} - 1) + 0.5)::integer)) as place
    from range({images}) as images (image)
)
select
    image, image * 1000 + place as key, any_class(image * 4 + (pow(chance(key, 'kind'), 2) * 3.99)::integer) as class,
    side(key, 'w') as w, side(key, 'h') as h, chance(key, 'x') * (1 - w) as x, chance(key, 'y') * (1 - h) as y,
    (chance(key, 'group') < 0.04)::integer as is_group, (chance(key, 'hidden') < 0.4)::integer as is_occluded
from placed order by key;

create table detections as
with near as (
    select * exclude (key), key * 8 + unnest(range((chance(key, 'copies') * 6)::integer)) as key from objects
),
jittered as (
    select
        image, key, 0.01 + 0.25 * chance(key, 'noise') as noise,
        if(chance(key, 'confused') < 0.1, any_class(key), class) as class,
        1 / (1 + exp(noise * 16 - 2 + spread(key, 'score'))) as score,
        x + w * noise * spread(key, 'dx') as x, y + h * noise * spread(key, 'dy') as y,
        w * exp(noise * spread(key, 'dw')) as w, h * exp(noise * spread(key, 'dh')) as h
    from near
    union all
    select
        image, -1 - image * {detections} - place as key, 0,
        if(chance(key, 'present') < 0.35, any_class(image * 4 + place % 3), any_class(key)),
        1 / (1 + exp(3.6 + 1.2 * spread(key, 'score'))), chance(key, 'x') * 0.8, chance(key, 'y') * 0.8,
        side(key, 'w'), side(key, 'h')
    from range({images}) as images (image), range({detections}) as places (place)
),
kept as (
    select
        image, key, class, round(score, 7) as score, w, h,
        least(greatest(x, 0), 0.99) as x, least(greatest(y, 0), 0.99) as y
    from jittered qualify row_number() over (partition by image order by jittered.score desc, key) <= {detections}
)
select * replace (least(w, 1 - x) as w, least(h, 1 - y) as h) from kept order by image, score desc, key;

create table absent as
select distinct image, any_class(image * 7 + place + 1e9::bigint) as class
from range({images}) as images (image), range(3) as places (place)
except select image, class from objects;

create macro image_id(image) as md5(image::varchar)[:16];
create macro mid(class) as printf('/m/0%x', class + 4096);
create macro pixels(x, y, w, h) as [round(x * 640, 2), round(y * 480, 2), round(w * 640, 2), round(h * 480, 2)];
create macro outline(x, y, w, h) as [flatten(list_transform(range(24), lambda turn: [
    round((x + w * (1 + cos(turn * pi() / 12)) / 2) * 640, 2),
    round((y + h * (1 + sin(turn * pi() / 12)) / 2) * 480, 2)]))];
create macro turn(key, noise) as round(chance(key // 8, 'turn') * pi() + noise * spread(key, 'dt'), 4);
create macro oriented(x, y, w, h, t) as [
    round((x + w / 2) * 640, 2), round((y + h / 2) * 480, 2), round(w * 640, 2), round(h * 480, 2), t];
create macro corners(box) as array_to_string(flatten(list_transform([[-1, -1], [1, -1], [1, 1], [-1, 1]], lambda way: [
    round(box[1] + (way[1] * box[3] * cos(box[5]) - way[2] * box[4] * sin(box[5])) / 2, 1),
    round(box[2] + (way[1] * box[3] * sin(box[5]) + way[2] * box[4] * cos(box[5])) / 2, 1)])), ' ');
create macro skeleton(x, y, w, h) as flatten(list_transform(range(17), lambda joint: [
    round((x + w * chance(joint, 'jx')) * 640, 1), round((y + h * joint / 16) * 480, 1), 2]));
"""
CORNERS = "round(x, 6) as XMin, round(x + w, 6) as XMax, round(y, 6) as YMin, round(y + h, 6) as YMax"
TRUE_TURNED, FOUND_TURNED = "oriented(x, y, w, h, turn(key * 8, 0))", "oriented(x, y, w, h, turn(key, 0.05))"
KEYS = "image_id(image) as ImageID, mid(class) as LabelName"


def _parent(index: int, classes: int) -> int | None:
    """A fifth of the classes are parents, in two levels."""
    return None if index % 5 == 0 or classes < 30 or index < classes // 25 else index // 5


def _side_files(db: duckdb.DuckDBPyConnection, folder: Path, shape: Shape) -> list[str]:
    nodes = [{"LabelName": f"/m/0{index + 4096:x}"} for index in range(shape.classes)]
    root: dict = {"LabelName": "/m/0bl9f"}
    for index, node in enumerate(nodes):
        parent = _parent(index, shape.classes)
        (root if parent is None else nodes[parent]).setdefault("Subcategory", []).append(node)
    (folder / "hierarchy.json").write_text(json.dumps(root))
    items = (
        f'item {{ name: "{node["LabelName"]}" id: {index + 1} display_name: "Class {index}" }}\n'
        for index, node in enumerate(nodes)
    )
    (folder / "labelmap.pbtxt").write_text("".join(items))
    labels = "select distinct image, class, 1 as Confidence from objects union all select *, 0 from absent"
    db.execute(f"copy (select {KEYS}, Confidence from ({labels}) order by image, class) to '{folder}/labels.csv'")
    return ["--labels", "labels.csv", "--hierarchy", "hierarchy.json", "--classes", "labelmap.pbtxt"]


def _run_lengths(db: duckdb.DuckDBPyConnection, *, packed: bool) -> None:
    from pycocotools import mask

    from oidsql.geometry.mask_functions import pack

    def encode(rings: list[list[float]]) -> str:
        runs = mask.frPyObjects(rings, HEIGHT, WIDTH)[0]["counts"]
        return pack(runs) if packed else runs.decode()

    db.create_function("runs", encode, [duckdb.sqltype("double[][]")], duckdb.sqltype("varchar"))


def _open_images(db: duckdb.DuckDBPyConnection, folder: Path, shape: Shape) -> list[str]:
    sides = _side_files(db, folder, shape)
    flags = "is_occluded as IsOccluded, is_group as IsGroupOf, key % 50 as Camera"
    db.execute(f"copy (select {KEYS}, {CORNERS}, {flags} from objects) to '{folder}/boxes.csv'")
    geometry = CORNERS
    if shape.layout == "oid-masks":
        _run_lengths(db, packed=True)
        geometry = f"{WIDTH} as ImageWidth, {HEIGHT} as ImageHeight, runs(outline(x, y, w, h)) as Mask"
        db.execute(
            f"copy (select {KEYS}, {CORNERS}, {geometry} from objects where is_group = 0) to '{folder}/masks.csv'"
        )
        sides += ["--masks", "masks.csv"]
    # Some detections name the parent class, as a detector for the challenge must.
    lifted = (
        f"select * replace (if(chance(key, 'up') < 0.3 and class % 5 > 0 and class >= {shape.classes // 25}, "
        "class // 5, class) as class) from detections"
    )
    db.execute(f"copy (select {KEYS}, score as Score, {geometry} from ({lifted})) to '{folder}/predictions.csv'")
    return ["boxes.csv", "predictions.csv", *sides]


def _relationships(db: duckdb.DuckDBPyConnection, folder: Path, shape: Shape) -> list[str]:
    _side_files(db, folder, shape)
    pair = """image_id(image) as ImageID, mid(class) as LabelName1, mid(class // 2) as LabelName2,
        x as XMin1, x + w as XMax1, y as YMin1, y + h as YMax1,
        x as XMin2, x + w / 2 as XMax2, y as YMin2, y + h as YMax2,
        'relation_' || class % 10 as RelationshipLabel"""
    for table, name, score in (("objects", "boxes", ""), ("detections", "predictions", ", score as Score")):
        rounded = (
            f"select * replace (round(x, 5) as x, round(y, 5) as y, round(w, 5) as w, round(h, 5) as h) from {table}"
        )
        db.execute(f"copy (select {pair}{score} from ({rounded})) to '{folder}/{name}.csv'")
    return ["boxes.csv", "predictions.csv", "--labels", "labels.csv"]


def _coco(db: duckdb.DuckDBPyConnection, folder: Path, shape: Shape) -> list[str]:
    layout = shape.layout
    images = f"select range + 1 as id, {WIDTH} as width, {HEIGHT} as height from range({shape.images})"
    classes = (
        "select range + 1 as id, 'class ' || range as name, ['f', 'c', 'r'][1 + range * 3 // "
        "{0}] as frequency from range({0})"
    )
    sections = {"images": images, "categories": classes.format(shape.classes)}
    label, found = "class + 1 as category_id", "pixels(x, y, w, h) as bbox, score"
    truth = (
        f"pixels(x, y, w, h) as bbox, round(w * h * {WIDTH * HEIGHT * 0.78}, 2) as area, is_occluded "
        "as occluded, key % 50 as camera"
    )
    truth += "" if layout == "lvis" else ", (is_group = 1 and key % 3 = 0)::integer as iscrowd"
    if layout == "lvis":
        negatives = "select image + 1 as id, list(class + 1 order by class) as listed from absent group by image"
        sections[
            "images"
        ] = f"""select images.*, coalesce(listed, []) as neg_category_ids, [any_class((id - 1) * 4 + 2) + 1]
            as not_exhaustive_category_ids from ({images}) as images left join ({negatives}) using (id) order by id"""
    elif layout == "masks":
        _run_lengths(db, packed=False)
        truth += ", outline(x, y, w, h) as segmentation"
        found = f"{{'size': [{HEIGHT}, {WIDTH}], 'counts': runs(outline(x, y, w, h))}} as segmentation, score"
    elif layout == "oriented":
        truth = truth.replace("pixels(x, y, w, h) as bbox", f"{TRUE_TURNED} as obb")
        found = f"{FOUND_TURNED} as obb, score"
    elif layout == "keypoints":
        truth += ", skeleton(x, y, w, h) as keypoints, 17 as num_keypoints"
        found = "skeleton(x, y, w, h) as keypoints, score"
    elif layout == "omnilabel":
        del sections["categories"]
        label, found = "[class + 1] as description_ids", "pixels(x, y, w, h) as bbox, [score] as scores"
        sections["descriptions"] = """select class + 1 as id, repeat('word ', 1 + class % 11) as text,
            {'type': if(class % 3 = 0, 'object_category', 'object_description')} as anno_info,
            list(image + 1 order by image) as image_ids
            from (select image, class from objects union select image, class from detections)
            group by class order by class"""
    sections["annotations"] = f"select rowid + 1 as id, image + 1 as image_id, {label}, {truth} from objects"
    with (folder / "gt.json").open("w") as stream:
        stream.write('{"info": {}')
        for name, query in sections.items():
            db.execute(f"copy ({query}) to '{folder}/part.json' (array true)")
            stream.write(f', "{name}": {(folder / "part.json").read_text()}')
        stream.write("}")
    (folder / "part.json").unlink()
    db.execute(
        f"copy (select image + 1 as image_id, {label}, {found} from detections) to '{folder}/dt.json' (array true)"
    )
    protocol = {"masks": "coco-segm", "keypoints": "coco-keypoints"}.get(layout)
    return ["gt.json", "dt.json", *(["--protocol", protocol] if protocol else [])]


def _tfrecord(db: duckdb.DuckDBPyConnection, folder: Path, shape: Shape) -> list[str]:
    from crc32c import crc32c
    from tfrecord.example_pb2 import Example

    def checksum(content: bytes) -> bytes:
        crc = crc32c(content)
        return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)

    _side_files(db, folder, shape)
    lists = (
        "select image, list(class + 1), list(x), list(x + w), list(y), list(y + h), list({}) from "
        "{} group by image order by image"
    )
    results = [
        db.cursor().execute(lists.format(*names)) for names in (("is_group", "objects"), ("score", "detections"))
    ]
    corners = ["bbox/xmin", "bbox/xmax", "bbox/ymin", "bbox/ymax"]
    keys = [f"image/object/{key}" for key in ("class/label", *corners, "group_of")] + [
        f"image/detection/{key}" for key in ("label", *corners, "score")
    ]
    with (folder / "detections.tfrecord").open("wb") as stream:
        for truth, found in zip(*(iter(result.fetchone, None) for result in results), strict=True):
            example = Example()
            example.features.feature["image/source_id"].bytes_list.value.append(b"%d" % truth[0])
            for key, values in zip(keys, (*truth[1:], *found[1:]), strict=True):
                feature = example.features.feature[key]
                (feature.int64_list if isinstance(values[0], int) else feature.float_list).value.extend(values)
            payload = example.SerializeToString()
            length = struct.pack("<Q", len(payload))
            stream.write(length + checksum(length) + payload + checksum(payload))
    return ["detections.tfrecord", "--classes", "labelmap.pbtxt"]


def _folders(db: duckdb.DuckDBPyConnection, folder: Path, shape: Shape) -> list[str]:
    box = "(x * 640)::integer + 1, (y * 480)::integer + 1, ((x + w) * 640)::integer + 1, ((y + h) * 480)::integer + 1"
    xml = "<object><name>class{}</name><difficult>{}</difficult>"
    xml += "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>"
    size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
    centre = "class, round(x + w / 2, 6), round(y + h / 2, 6), round(w, 6), round(h, 6)"
    files = {
        "voc": [
            f"select image || '.xml', '<annotation>{size}' || string_agg(format('{xml}', class, is_group, {box}), "
            "'') || '</annotation>' from objects group by 1",
            f"select 'comp4_det_test_class' || class || '.txt', string_agg(concat_ws(' ', image, score, {box}), "
            "chr(10)) from detections group by 1",
        ],
        "dota": [
            f"select image || '.txt', string_agg(concat_ws(' ', corners({TRUE_TURNED}), 'class' || class, is_group), "
            "chr(10)) from objects group by 1",
            "select 'Task1_class' || class || '.txt', "
            f"string_agg(concat_ws(' ', image, score, corners({FOUND_TURNED})), chr(10)) from detections group by 1",
        ],
        "yolo": [
            f"select image || '.txt', string_agg(concat_ws(' ', {centre}), chr(10)) from objects group by 1",
            f"select image || '.txt', string_agg(concat_ws(' ', {centre}, score), chr(10)) from detections group by 1",
        ],
    }
    for name, query in zip(("truth", "found"), files[shape.layout], strict=True):
        (folder / name).mkdir(exist_ok=True)
        for file_name, text in db.execute(query).fetchall():
            (folder / name / file_name).write_text(text)
    db.execute(
        f"copy (select range as image, {WIDTH} as width, {HEIGHT} as height from "
        f"range({shape.images})) to '{folder}/sizes.csv'"
    )
    return ["truth", "found", *["--images", "sizes.csv"] * (shape.layout == "yolo")]


def _points(db: duckdb.DuckDBPyConnection, folder: Path, shape: Shape) -> list[str]:
    """A hundred points an image, around its objects. Those inside one are a yes; most of those are predicted."""
    db.execute("""create table points as
        with asked as (
            select *, unnest(range(key * 100, key * 100 + 100 // count(*) over (partition by image) + 1)) as point
            from objects
        )
        select
            image, class, point, chance(point, 'u') * 1.4 - 0.2 as u, chance(point, 'v') * 1.4 - 0.2 as v,
            least(greatest(x + u * w, 0), 1)::float as across, least(greatest(y + v * h, 0), 1)::float as down,
            pow(u - 0.5, 2) + pow(v - 0.5, 2) < 0.25 as is_inside
        from asked order by point""")
    place = "image_id(image) as ImageId, across as X, down as Y, mid(class) as Label"
    answer = "if(chance(point, 'unsure') < 0.05, 'unsure', if(is_inside, 'yes', 'no')) as EstimatedYesNo"
    votes = "['ih', 'cc'][1 + point % 2] as Source, 3 * is_inside::integer as YesVotes, 3 - YesVotes as NoVotes"
    db.execute(f"copy (select {place}, {answer}, {votes} from points) to '{folder}/points.csv'")
    found = f"select {place}, round(0.3 * is_inside::integer + 0.7 * chance(point, 's'), 4) as Score from points"
    if shape.detections:
        _run_lengths(db, packed=True)
        mask = f"{WIDTH} as ImageWidth, {HEIGHT} as ImageHeight, runs(outline(x, y, w, h)) as Mask"
        found = f"select {KEYS}, score as Score, {mask} from detections"
    db.execute(f"copy ({found}) to '{folder}/predictions.csv'")
    return ["points.csv", "predictions.csv"]


def _panoptic(db: duckdb.DuckDBPyConnection, folder: Path, shape: Shape) -> list[str]:
    """Four bands of stuff with rough borders, and the objects over them as ellipses."""
    import numpy as np
    from PIL import Image, ImageDraw

    def entry(side: str, image: int, classes: list[int], outlines: list[list[list[float]]]) -> dict:
        picture = Image.new("I", (WIDTH, HEIGHT))
        pen, rough = ImageDraw.Draw(picture), np.random.default_rng([image, len(side)])
        for band in range(4):
            tops = 10 + band * 110 + np.cumsum(rough.integers(-2, 3, WIDTH // 4 + 1))
            pen.polygon(
                [*zip(range(0, WIDTH + 1, 4), tops.tolist(), strict=True), (WIDTH, HEIGHT), (0, HEIGHT)], fill=band + 1
            )
        for place, outline in enumerate(outlines):
            pen.polygon(outline[0], fill=place + 5)
        places, labels = np.asarray(picture), [0, *(80 + (image + band * 13) % 53 for band in range(4)), *classes]
        colours = (places * 700_001 % 2**24).astype("<u4").view(np.uint8).reshape(HEIGHT, WIDTH, 4)[..., :3]
        Image.fromarray(colours).save(folder / side / f"{image}.png")
        segments = [
            {"id": place * 700_001 % 2**24, "category_id": labels[place] + 1, "area": area, "iscrowd": 0}
            for place, area in enumerate(np.bincount(places.ravel()).tolist())
            if place and area
        ]
        return {"image_id": image + 1, "file_name": f"{image}.png", "segments_info": segments}

    lists = "select image, list(class % 80 order by {0}), list(outline(x, y, w, h) order by {0}) from {1} group by 1"
    images = [{"id": image + 1, "width": WIDTH, "height": HEIGHT} for image in range(shape.images)]
    categories = [{"id": label + 1, "name": f"class {label}", "isthing": int(label < 80)} for label in range(133)]
    for side, query in (("gt", ("key", "objects")), ("found", ("score, key", "detections"))):
        (folder / side).mkdir(exist_ok=True)
        with ThreadPoolExecutor() as pool:
            rows = db.execute(lists.format(*query) + " order by 1").fetchall()
            annotations = list(pool.map(lambda row, side=side: entry(side, *row), rows))
        document = {"images": images, "categories": categories, "annotations": annotations}
        (folder / f"{side}.json").write_text(json.dumps(document))
    return ["gt.json", "found.json"]


def _of_a_tool(db: duckdb.DuckDBPyConnection, folder: Path, shape: Shape) -> list[str]:
    return tool_formats.write(db, folder, shape.layout, shape.images, shape.classes)


WRITERS = {
    **dict.fromkeys(tool_formats.LAYOUTS, _of_a_tool),
    "dota": _folders,
    "points": _points,
    "point-masks": _points,
    "panoptic": _panoptic,
    "oid": _open_images,
    "oid-masks": _open_images,
    "relationships": _relationships,
    "tfrecord": _tfrecord,
    "voc": _folders,
    "yolo": _folders,
}


def workload(name: str, parent: Path, scale: float = 1.0, seed: int = 0) -> tuple[Path, list[str]]:
    """The workload's folder, written unless it is there, and the arguments of `oidsql evaluate` from inside it."""
    shape = replace(SHAPES[name], images=max(1, round(SHAPES[name].images * scale)))
    folder = parent.absolute() / f"{name}-x{scale:g}-seed{seed}"
    if not (folder / "arguments.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with duckdb.connect(config={"temp_directory": str(folder / "spill")}) as db:
            db.execute("set enable_progress_bar = false")
            db.execute(SCENES.format(seed=seed, shrink=min(1.0, (7 / shape.objects) ** 0.5), **vars(shape)))
            arguments = WRITERS.get(shape.layout, _coco)(db, folder, shape)
        (folder / "arguments.json").write_text(json.dumps(arguments))
    return folder, json.loads((folder / "arguments.json").read_text())


if __name__ == "__main__":
    import sys

    workload(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4]))
