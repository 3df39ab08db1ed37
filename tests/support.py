"""Small inputs that can be checked by eye, and seeded synthetic ones."""

import csv
import json
import random
import tarfile
from pathlib import Path

import pyarrow as pa
import pytest
from click.testing import CliRunner

import oidsql
from oidsql.cli.main import cli

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests" / "cases"
SHARED = ROOT.parent / "shared"
needs_real_data = pytest.mark.skipif(not (SHARED / "data").is_dir(), reason="the real annotations are not here")

BOX_HEADER = ["ImageID", "LabelName", "XMin", "XMax", "YMin", "YMax", "IsGroupOf"]
PREDICTION_HEADER = ["ImageID", "LabelName", "Score", "XMin", "XMax", "YMin", "YMax"]
LABEL_HEADER = ["ImageID", "LabelName", "Confidence"]
HIERARCHY = {
    "LabelName": "Entity",
    "Subcategory": [
        {"LabelName": "Animal", "Subcategory": [{"LabelName": "Dog"}, {"LabelName": "Cat"}]},
        {"LabelName": "Car"},
    ],
}
PARENTS = {"Dog": ["Animal"], "Cat": ["Animal"], "Car": []}
LEFT, RIGHT = (0.0, 0.25, 0.0, 0.25), (0.5, 0.75, 0.5, 0.75)


def write_csv(path, header, rows):
    with Path(path).open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream, lineterminator="\n").writerows([header, *rows])
    return path


def write_json(path, value):
    Path(path).write_text(json.dumps(value))
    return path


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8") as stream:
        return list(csv.reader(stream))


def command(*arguments, code=0):
    result = CliRunner().invoke(cli, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def command_rows(*arguments):
    return json.loads(command(*arguments, "--format", "json").stdout)


def rows(run, query):
    return [tuple(row.values()) for row in run.sql(query).to_pylist()]


def by_label(run):
    return {row["label"]: row["ap"] for row in run.per_class.to_pylist()}


def refusal(*arguments, **options):
    with pytest.raises(oidsql.OidsqlError) as caught:
        oidsql.evaluate(*arguments, **options)
    assert type(caught.value) is oidsql.OidsqlError, "DuckDB's own words reached the user"
    return str(caught.value)


class Scene:
    """Rows in Open Images' layouts, which a test can change before it writes them."""

    def __init__(self, folder, boxes=(), predictions=(), labels=None):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)
        self.boxes, self.predictions = [list(row) for row in boxes], [list(row) for row in predictions]
        self.labels = [[row[0], row[1], 1] for row in self.boxes] if labels is None else labels
        self.box_header, self.prediction_header = list(BOX_HEADER), list(PREDICTION_HEADER)

    def files(self):
        return {
            "ground_truth": write_csv(self.folder / "boxes.csv", self.box_header, self.boxes),
            "predictions": write_csv(self.folder / "predictions.csv", self.prediction_header, self.predictions),
            "labels": write_csv(self.folder / "labels.csv", LABEL_HEADER, self.labels),
            "hierarchy": write_json(self.folder / "hierarchy.json", HIERARCHY),
        }

    def arguments(self):
        files = self.files()
        return [
            files["ground_truth"],
            files["predictions"],
            "--labels",
            files["labels"],
            "--hierarchy",
            files["hierarchy"],
        ]

    def evaluate(self, **options):
        return oidsql.evaluate(**self.files() | options)

    def refusal(self, **options):
        return refusal(**self.files() | options)


def _rectangle(generator):
    width, height = generator.uniform(0.08, 0.3), generator.uniform(0.08, 0.3)
    left, top = generator.uniform(0, 1 - width), generator.uniform(0, 1 - height)
    return [round(value, 6) for value in (left, left + width, top, top + height)]


def random_scene(folder, seed=0, images=40, *, perfect=False, groups=0.1, weakness=0.0):
    """Boxes carry a random `IsOccluded`; with `weakness`, that share of the occluded ones gets no detection."""
    generator, scene = random.Random(seed), Scene(folder, labels=[])
    scene.box_header.append("IsOccluded")
    for number in range(images):
        image, present = f"{number:04x}", set()
        for place in range(generator.randint(1, 5)):
            label, box, is_occluded = generator.choice(list(PARENTS)), _rectangle(generator), generator.random() < 0.4
            # One group at most, since a group inside another cannot be told from it.
            scene.boxes.append([image, label, *box, int(place == 0 and generator.random() < groups), int(is_occluded)])
            present.add(label)
            for _ in range(
                1 if perfect else generator.choice([0, 1, 1, 2]) * (generator.random() >= weakness * is_occluded)
            ):
                found = box if perfect else [round(edge + generator.gauss(0, 0.012), 6) for edge in box]
                scene.predictions += [[image, name, generator.random(), *found] for name in (label, *PARENTS[label])]
        for _ in range(0 if perfect else 3):
            scene.predictions.append(
                [image, generator.choice(list(PARENTS)), generator.random() * 0.7, *_rectangle(generator)]
            )
        scene.labels += [
            [image, label, int(label in present)] for label in PARENTS if label in present or generator.random() < 0.6
        ]
    return scene


def random_coco(seed=0, images=30, classes=(1, 2, 3), *, crowded=False, perfect=False):
    """COCO ground truth and results. `crowded` puts boxes on a coarse lattice, which makes ties and long chains."""
    generator, annotations, results = random.Random(seed), [], []

    def box(place):
        if crowded:
            return [
                place * 4 + generator.randrange(3) * 2,
                generator.randrange(2) * 4,
                generator.choice([30, 32, 36, 100]),
                32,
            ]
        return [round(generator.uniform(low, high), 2) for low, high in ((0, 440), (0, 280), (15, 200), (15, 200))]

    for image in range(1, images + 1):
        for place in range(generator.randint(5, 30) if crowded else generator.randint(1, 5)):
            shared = {"image_id": image, "category_id": generator.choice(classes)}
            truth, is_crowd = box(place), int(generator.random() < 0.06 and not perfect)
            extras = {
                "area": truth[2] * truth[3] * generator.choice([1, 0.8]),
                "iscrowd": is_crowd,
                "occluded": generator.random() < 0.4,
            }
            annotations.append({"id": len(annotations) + 1, **shared, "bbox": truth, **extras})
            for _ in range(1 if perfect else generator.choice([0, 1, 1, 3])):
                found = (
                    truth
                    if perfect
                    else box(place)
                    if crowded
                    else [round(abs(value + generator.gauss(0, 4)), 2) for value in truth]
                )
                results.append({**shared, "bbox": found, "score": round(generator.random(), 1 if crowded else 9)})
        for _ in range(0 if perfect else 2):
            results.append(
                {
                    "image_id": image,
                    "category_id": generator.choice(classes),
                    "bbox": box(0),
                    "score": generator.random() / 2,
                }
            )
    generator.shuffle(results)
    truth = {
        "info": {},
        "images": [
            {"id": image, "width": 640, "height": 480, "file_name": f"{image:06}.jpg", "night": image % 3 == 0}
            for image in range(1, images + 1)
        ],
        "categories": [{"id": number, "name": f"class {number}"} for number in classes],
        "annotations": annotations,
    }
    return truth, results


def case_arguments(path, scratch):
    """The keywords of `oidsql.evaluate` for a case's expected file."""
    folder, expected = path.parent, json.loads(path.read_text())
    options = dict(expected.get("options") or {})
    given = {"protocol": expected["protocol"], "class_agnostic": options.pop("use_cats", 1) == 0, **options}

    if "arguments" in expected:
        truth, found, *sides = expected["arguments"]
        given |= {name[2:]: folder / value for name, value in zip(sides[::2], sides[1::2], strict=True)}
        return given | {"ground_truth": folder / truth, "predictions": folder / found}

    def find(name):
        return next(iter(sorted(folder.glob(name + "*"))), None)

    for archive in folder.glob("*.tar.gz"):
        with tarfile.open(archive) as tar:
            tar.extractall(scratch, filter="data")
    if (scratch / "Annotations").exists():
        return given | {"ground_truth": scratch / "Annotations", "predictions": scratch / "results"}
    if (scratch / "labels").exists():
        sides = {"classes": scratch / "classes.txt", "images": scratch / "sizes.csv"}
        return given | sides | {"ground_truth": scratch / "labels", "predictions": scratch / "predictions"}
    if find("detections.tfrecord"):
        return given | {"ground_truth": folder / "detections.tfrecord@2", "classes": find("labelmap")}
    if find("gt.json"):
        return given | {"ground_truth": find("gt.json"), "predictions": find(expected.get("detections", "dt.json"))}
    names = {
        "boxes": "relationships.csv" if expected["protocol"] == "vrd" else "boxes.csv",
        "relationships": "relationships.pbtxt",
    }
    names |= expected.get("files", {})
    keywords = {"ground_truth": "boxes", "classes": "labelmap"}
    for keyword in ("ground_truth", "predictions", "labels", "masks", "classes", "relationships", "hierarchy"):
        kind = keywords.get(keyword, keyword)
        given[keyword] = find(names.get(kind, kind + "."))
    return given | {"no_hierarchy": given["hierarchy"] is None}


def evaluate_case(name, scratch, **options):
    return oidsql.evaluate(**case_arguments(CASES / name / "expected.json", scratch) | options)


def assert_agrees(run, expected, tolerance=1e-9):
    found = run.to_dict()
    for section in ("summary", "per_class", "per_class_corloc", "per_class_phrase"):
        wanted = {key: None if value == -1 else value for key, value in expected.get(section, {}).items()}
        assert {key: found[section].get(key) for key in wanted} == pytest.approx(wanted, abs=tolerance)


def street(images, seed=0, *, fades=lambda image, box: False, frames=1):
    """Tables in which nothing but `fades`, which loses most of a box's detections, bears on the result.

    Each image has two to four boxes of four classes, and each box has its own false positive.
    """
    generator, attributes, truth, found = random.Random(seed), [], [], []
    scene = random.Random(images)
    for clip in range(images):
        image = {
            "clip": clip,
            "camera": scene.randrange(50),
            "speed": round(scene.uniform(0, 120), 1),
            "weather": scene.choice(["sun", "rain", "fog"]),
            "night": scene.random() < 0.3,
        }
        boxes, detections = [], []
        for place in range(scene.randint(2, 4)):
            label, left = scene.choice(["car", "bus", "dog", "cat"]), place * 0.25
            corners = {"XMin": left, "XMax": left + 0.2, "YMin": 0.25, "YMax": 0.5}
            boxes.append(box := {"LabelName": label, **corners, "parked": scene.random() < 0.2})
            if generator.random() < (0.15 if fades(image, box) else 0.9):
                detections.append({"LabelName": label, **corners, "Score": generator.uniform(0.3, 1)})
            stray = corners | {"YMin": 0.5, "YMax": 0.75}
            detections.append({"LabelName": label, **stray, "Score": generator.uniform(0, 0.6)})
        for name in (f"{clip:05}_{frame:02}" for frame in range(frames)):
            attributes.append({"ImageID": name, **image})
            truth += [{"ImageID": name, **row} for row in boxes]
            found += [{"ImageID": name, **row} for row in detections]
    tables = {"ground_truth": truth, "predictions": found, "images": attributes}
    return {name: pa.Table.from_pylist(table) for name, table in tables.items()} | {"protocol": "voc"}
