"""One random scene, written in every format that holds boxes, has the figures that pycocotools gives it."""

import random
import struct
from typing import NamedTuple

import pyarrow as pa
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from support import write_csv, write_json

import oidsql
from oidsql.formats import FORMATS

WITHOUT_PLAIN_BOXES = {"labels", "omnilabel", "relationships", "points", "panoptic", "dota", "oriented", "yolo-obb"}
NAMES = [f"kind{number}" for number in range(80)]
# The classes in use, each with the id that COCO gives the class in that place.
COCO_ID = {0: 1, 11: 13, 12: 14, 79: 90}
CORNERS = ("xmin", "ymin", "xmax", "ymax")


class Box(NamedTuple):
    number: int
    xyxy: list
    size: tuple
    score: float | None = None

    @property
    def name(self):
        return NAMES[self.number]

    @property
    def xywh(self):
        left, top, right, bottom = self.xyxy
        return [left, top, right - left, bottom - top]

    @property
    def cxcywh(self):
        left, top, width, height = self.xywh
        return [left + width / 2, top + height / 2, width, height]

    @property
    def scored(self):
        return [] if self.score is None else [self.score]

    def shares(self, form):
        return [value / side for value, side in zip(getattr(self, form), self.size * 2, strict=True)]


class Picture(NamedTuple):
    id: int
    size: tuple
    truth: list
    found: list

    @property
    def stem(self):
        return f"{self.id:06}"

    @property
    def file(self):
        return f"{self.stem}.jpg"


def random_pictures(seed):
    """The second picture has no objects, and the third no detections."""
    generator, pictures = random.Random(seed), []

    def box(size):
        corner = [generator.uniform(20, side / 2) for side in size]
        far = [start + generator.uniform(25, side / 2 - 20) for start, side in zip(corner, size, strict=True)]
        return Box(generator.choice(list(COCO_ID)), [round(edge, 2) for edge in corner + far], size)

    for place, image_id in enumerate(sorted(generator.sample(range(1, 900), 14))):
        size = generator.randrange(200, 500), generator.randrange(200, 500)
        truth = [box(size) for _ in range(generator.randint(2, 5) * (place != 1))]
        near = [
            true._replace(xyxy=[round(edge + generator.uniform(-8, 8), 2) for edge in true.xyxy])
            for true in truth
            for _ in range(generator.choice([0, 1, 1, 1, 2]))
        ]
        found = [one._replace(score=generator.random()) for one in (*near, box(size)) if place != 2]
        pictures.append(Picture(image_id, size, truth, found))
    return pictures


SCENE = random_pictures(seed=0)
SIZES = [{"image_id": picture.stem, "width": picture.size[0], "height": picture.size[1]} for picture in SCENE]
NUMBERED = {"images": SIZES, "classes": NAMES}


def boxes(side):
    return [(picture, box) for picture in SCENE for box in getattr(picture, side)]


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def lines(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def per_image(folder, side, words):
    for picture in SCENE:
        if side == "truth" or picture.found:
            written(folder / f"{picture.stem}.txt", lines(map(words, getattr(picture, side))))
    return folder


def yolo_lines(folder, side):
    return per_image(folder, side, lambda box: [box.number, *box.shares("cxcywh"), *box.scored])


def corner_table(path, side, key="stem"):
    rows = [[getattr(picture, key), box.name, *box.xyxy, *box.scored] for picture, box in boxes(side)]
    return write_csv(path, ["image", "class", *CORNERS, "score"][: len(rows[0])], rows)


def coco_truth(**of_image):
    images = [{"id": p.id, "file_name": p.file, "width": p.size[0], "height": p.size[1], **of_image} for p in SCENE]
    annotations = [
        row | {"id": number, "iscrowd": 0, "area": row["bbox"][2] * row["bbox"][3]}
        for number, row in enumerate(coco_rows("truth"), 1)
    ]
    categories = [{"id": COCO_ID[number], "name": NAMES[number], "frequency": "f"} for number in COCO_ID]
    return {"info": {}, "images": images, "categories": categories, "annotations": annotations}


def coco_rows(side):
    return [
        {"image_id": picture.id, "category_id": COCO_ID[box.number], "bbox": box.xywh}
        | ({"score": box.score} if box.scored else {})
        for picture, box in boxes(side)
    ]


# Each writer gives the ground truth, the predictions, and the options that the files cannot do without.
WRITERS = []


def writes(truth_format, predictions_format):
    def register(writer):
        WRITERS.append(pytest.param(writer, truth_format, predictions_format, id=writer.__name__))
        return writer

    return register


@writes("table", "table")
def csv_tables(folder):
    return corner_table(folder / "t.csv", "truth"), corner_table(folder / "p.csv", "found"), {"images": SIZES}


@writes("table", "table")
def open_images(folder):
    header = ["ImageID", "LabelName", "XMin", "XMax", "YMin", "YMax"]
    truth, found = (
        [[p.stem, box.name, *box.shares("xyxy")[::2], *box.shares("xyxy")[1::2], *box.scored] for p, box in boxes(side)]
        for side in ("truth", "found")
    )
    paths = write_csv(folder / "t.csv", header, truth), write_csv(folder / "p.csv", [*header, "Score"], found)
    return *paths, {"images": SIZES}


@writes("table", "kaggle")
def kaggle(folder):
    rows = [[p.stem, " ".join(lines([b.name, b.score, *b.shares("xyxy")] for b in p.found).split())] for p in SCENE]
    return open_images(folder)[0], write_csv(folder / "s.csv", ["ImageId", "PredictionString"], rows), {"images": SIZES}


@writes("table", "table")
def hugging_face(folder):
    objects = [{"bbox": [box.xywh for box in p.truth], "category": [box.name for box in p.truth]} for p in SCENE]
    truth = pa.table({"image_id": [picture.stem for picture in SCENE], "objects": objects})
    return truth, corner_table(folder / "p.csv", "found"), {}


def packed(side):
    rows = [(picture.stem, getattr(picture, side)) for picture in SCENE]
    return [
        {"image": stem, "xyxy": [box.xyxy for box in own], "labels": [box.name for box in own]}
        | ({"scores": [box.score for box in own]} if side == "found" else {})
        for stem, own in rows
    ]


@writes("table", "table")
def lists_in_cells(folder):
    found = packed("found")
    paths = (
        write_json(folder / "t.json", packed("truth")),
        write_csv(folder / "p.csv", found[0], map(dict.values, found)),
    )
    return *paths, {"images": SIZES}


@writes("coco", "table")
def coco(folder):
    return write_json(folder / "t.json", coco_truth()), write_json(folder / "p.json", coco_rows("found")), {}


@writes("lvis", "table")
def lvis(folder):
    truth = coco_truth(not_exhaustive_category_ids=[])
    for image, picture in zip(truth["images"], SCENE, strict=True):
        image["neg_category_ids"] = [COCO_ID[n] for n in COCO_ID.keys() - {box.number for box in picture.truth}]
    return write_json(folder / "t.json", truth), write_json(folder / "p.json", coco_rows("found")), {}


@writes("voc", "voc")
def voc(folder):
    def tags(names, values):
        return "".join(f"<{name}>{value}</{name}>" for name, value in zip(names, values, strict=True))

    for picture in SCENE:
        objects = [tags(("name", "bndbox"), (box.name, tags(CORNERS, box.xyxy))) for box in picture.truth]
        body = tags(["size", *["object"] * len(objects)], [tags(("width", "height"), picture.size), *objects])
        written(folder / "Annotations" / f"{picture.stem}.xml", tags(["annotation"], [body]))
    for number in COCO_ID:
        rows = [[picture.stem, box.score, *box.xyxy] for picture, box in boxes("found") if box.number == number]
        written(folder / "results" / f"comp4_det_test_{NAMES[number]}.txt", lines(rows))
    return folder / "Annotations", folder / "results", {}


@writes("yolo", "yolo")
def yolo(folder):
    return yolo_lines(folder / "truth", "truth"), yolo_lines(folder / "found", "found"), NUMBERED


@writes("darknet", "table")
def darknet(folder):
    yolo_lines(folder / "export" / "obj_train_data", "truth")
    written(folder / "export" / "obj.names", "\n".join(NAMES))
    written(folder / "export" / "obj.data", "classes = 80\ntrain = data/train.txt\nnames = data/obj.names\n")
    written(folder / "export" / "train.txt", lines([f"data/obj_train_data/{picture.file}"] for picture in SCENE))
    return folder / "export", corner_table(folder / "p.csv", "found"), {"images": SIZES, "class_map": "names"}


@writes("text", "text")
def text(folder):
    truth, found = (
        per_image(folder / side, side, lambda box: [box.name, *box.scored, *box.xyxy]) for side in ("truth", "found")
    )
    return truth, found, {}


def dataset(root, val="images/val"):
    yolo_lines(root / "labels" / "val", "truth")
    written(root / "val2017.txt", lines([f"./images/val/{picture.file}"] for picture in SCENE))
    (root / "images" / "val").mkdir(parents=True)
    for picture in SCENE:
        Image.new("L", picture.size).save(root / "images" / "val" / picture.file)
    return written(root / "data.yaml", f"val: {val}\nnames: {NAMES}")


def saved(folder, category, *, has_file_names=True):
    rows = [
        row | {"category_id": category(box.number)} | ({"file_name": picture.file} if has_file_names else {})
        for row, (picture, box) in zip(coco_rows("found"), boxes("found"), strict=True)
    ]
    return write_json(folder / "predictions.json", rows)


@writes("ultralytics", "yolo")
def save_txt(folder):
    return dataset(folder / "set"), yolo_lines(folder / "predict" / "labels", "found").parent, {}


@writes("ultralytics", "ultralytics")
def save_json(folder):
    return dataset(folder / "set"), saved(folder, lambda number: number + 1), {}


@writes("ultralytics", "ultralytics")
def save_json_with_91_numbers(folder):
    return dataset(folder / "coco", "val2017.txt"), saved(folder, COCO_ID.get), {}


@writes("coco", "table")
def save_json_against_the_annotations(folder):
    return coco(folder)[0], saved(folder, COCO_ID.get), {}


@writes("cvat", "cvat")
def cvat(folder):
    def shape(box):
        score = "".join(f'<attribute name="score">{score}</attribute>' for score in box.scored)
        return '<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}">{}</box>'.format(box.name, *box.xyxy, score)

    def export(side):
        image = '<image name="{}" width="{}" height="{}">{}</image>'
        images = "".join(image.format(p.file, *p.size, "".join(map(shape, getattr(p, side)))) for p in SCENE)
        return written(folder / f"{side}.xml", f"<annotations><version>1.1</version>{images}</annotations>")

    return export("truth"), export("found"), {}


@writes("labelme", "labelme")
def labelme(folder):
    for side in ("truth", "found"):
        (folder / side).mkdir()
        for picture in SCENE:
            shapes = [
                {"label": b.name, "shape_type": "rectangle", "points": [b.xyxy[:2], b.xyxy[2:]], "score": b.score}
                for b in getattr(picture, side)
            ]
            page = {"shapes": shapes, "imagePath": picture.file, "imageWidth": picture.size[0]}
            write_json(folder / side / f"{picture.stem}.json", page | {"imageHeight": picture.size[1]})
    return folder / "truth", folder / "found", {}


@writes("label-studio", "table")
def label_studio(folder):
    def region(number, box):
        value = {key: share * 100 for key, share in zip(("x", "y", "width", "height"), box.shares("xywh"), strict=True)}
        size = {"original_width": box.size[0], "original_height": box.size[1]}
        return {"id": f"r{number}", "type": "rectanglelabels", "value": value | {"rectanglelabels": [box.name]}} | size

    tasks = [
        {"data": {"image": p.file}, "annotations": [{"result": [region(*pair) for pair in enumerate(p.truth)]}]}
        for p in SCENE
    ]
    return write_json(folder / "tasks.json", tasks), corner_table(folder / "p.csv", "found", "file"), {}


@writes("kitti", "kitti")
def kitti(folder):
    def words(box):
        return [box.name, 0, 0, -10, *box.xyxy, -1, -1, -1, -1000, -1000, -1000, -10, *box.scored]

    return per_image(folder / "label_2", "truth", words), per_image(folder / "data", "found", words), {}


def frames(side):
    def label(box):
        """Scalabel names the last pixel inside the box, so its width is x2 - x1 + 1."""
        left, top, right, bottom = box.xyxy
        corners = {"x1": left, "y1": top, "x2": right - 1, "y2": bottom - 1}
        return {"category": box.name, "box2d": corners, "score": box.score}

    return [{"name": picture.file, "labels": list(map(label, getattr(picture, side)))} for picture in SCENE]


@writes("bdd100k", "bdd100k")
def bdd100k(folder):
    return write_json(folder / "t.json", frames("truth")), write_json(folder / "p.json", frames("found")), {}


@writes("bdd100k-folder", "bdd100k-folder")
def bdd100k_videos(folder):
    for side in ("truth", "found"):
        (folder / side).mkdir()
        for video in range(2):
            write_json(folder / side / f"{video}.json", frames(side)[video::2])
    return folder / "truth", folder / "found", {}


@writes("tfrecord", None)
def tfrecord(folder):
    from crc32c import crc32c
    from tfrecord.example_pb2 import Example

    def framed(block):
        crc = crc32c(block)
        return block + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)

    content = b""
    for picture in SCENE:
        features = (example := Example()).features.feature
        features["image/source_id"].bytes_list.value.append(picture.stem.encode())
        features["image/detection/score"].float_list.value.extend(box.score for box in picture.found)
        for kind, label, side in (("object", "class/label", picture.truth), ("detection", "label", picture.found)):
            features[f"image/{kind}/{label}"].int64_list.value.extend(COCO_ID[box.number] for box in side)
            for place, corner in enumerate(CORNERS):
                features[f"image/{kind}/bbox/{corner}"].float_list.value.extend(b.shares("xyxy")[place] for b in side)
        record = example.SerializeToString()
        content += framed(struct.pack("<Q", len(record))) + framed(record)
    (folder / "both.tfrecord").write_bytes(content)
    items = "".join(f'item {{ id: {COCO_ID[number]} name: "{NAMES[number]}" }}\n' for number in COCO_ID)
    return folder / "both.tfrecord", None, {"classes": written(folder / "map.pbtxt", items), "images": SIZES}


@writes("arrays", "arrays")
def arrays(folder):
    def image(side):
        return {"boxes": [box.xyxy for box in side], "labels": [box.number for box in side]}

    found = [image(picture.found) | {"scores": [box.score for box in picture.found]} for picture in SCENE]
    return [image(picture.truth) for picture in SCENE], found, {}


@pytest.fixture(scope="module")
def reference():
    truth = COCO()
    truth.dataset = coco_truth()
    truth.createIndex()
    judge = COCOeval(truth, truth.loadRes(coco_rows("found")), "bbox")
    judge.evaluate()
    judge.accumulate()
    judge.summarize()
    assert 0.1 < judge.stats[0] < 0.9
    return pytest.approx([None if figure == -1 else figure for figure in judge.stats], abs=1e-9)


@pytest.fixture
def read(monkeypatch):
    """The names of the formats whose readers have run."""
    names = []

    def watched(name, reader):
        return reader and reader.replace(read=lambda given: names.append(name) or reader.read(given))

    formats = [
        item.replace(truth=watched(item.name, item.truth), predictions=watched(item.name, item.predictions))
        for item in FORMATS
    ]
    monkeypatch.setattr("oidsql.loading.recognition.FORMATS", formats)
    return names


@pytest.mark.parametrize(("writer", "truth_format", "predictions_format"), WRITERS)
def test_every_format_gives_the_references_figures(
    writer, truth_format, predictions_format, reference, read, tmp_path_factory
):
    # The folder's name is kept plain, since save_json's numbering depends on the words in a path.
    truth, found, options = writer(tmp_path_factory.mktemp("scene"))
    assert list(oidsql.evaluate(truth, found, protocol="coco-bbox", **options).summary.values()) == reference
    assert read == [name for name in (truth_format, predictions_format) if name]


@pytest.mark.parametrize(("place", "side"), [(1, "truth"), (2, "predictions")])
def test_no_format_is_forgotten(place, side):
    known = {item.name for item in FORMATS if getattr(item, side)}
    assert known - WITHOUT_PLAIN_BOXES == {case.values[place] for case in WRITERS} - {None}
