"""A gate covers all that was asked, and a comparison's page says what its terminal does."""

import copy
import csv
import gzip
import json
import re

import pytest
from support import CASES, LEFT, Scene, case_arguments, command, command_rows, random_coco, write_csv

import oidsql


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Ten cars by day and two dogs at night. A finds no car and both dogs; B finds every car and one dog."""
    folder = tmp_path_factory.mktemp("pair")
    cars, dogs = (
        [[f"{label}{number}", label, *LEFT, 0] for number in range(many)] for label, many in (("Car", 10), ("Dog", 2))
    )
    images = [{"id": row[0], "light": "day" if row in cars else "night"} for row in cars + dogs]
    for name, found in (("a", dogs), ("b", cars + dogs[:1])):
        scene = Scene(folder, cars + dogs, [[*row[:2], 0.9, *LEFT] for row in found])
        scene.evaluate(protocol="oid-v2", images=images, out=folder / name)
    return folder / "a", folder / "b"


@pytest.mark.parametrize(
    ("arguments", "row"),
    [
        (["--where", "name = 'Dog' and light = 'night'"], "where name = 'Dog' and light = 'night'"),
        (["--by", "light"], "for light = night"),
        (["--per-class"], "for class Dog"),
        (["--by", "light", "--per-class", "--format", "csv"], "for light = night, class Dog"),
    ],
)
def test_the_gate_covers_every_row_that_was_asked_for(arguments, row, pair):
    failed = command("compare", *pair, *arguments, "--max-drop", 0.01, code=1)
    assert failed.stderr == f"Failed: mAP {row} fell by 0.5, more than --max-drop 0.01.\n"
    command("compare", *pair, *arguments, "--max-drop", 0.5)


def test_the_whole_is_gated_beside_the_slice(pair):
    assert oidsql.compare(*pair).passes(0)
    assert not oidsql.compare(*pair).passes(0.4, by="light")
    assert oidsql.compare(*reversed(pair)).failures(0.2, "light = 'night'") == [
        "mAP overall fell by 0.25, more than --max-drop 0.2."
    ]


def test_a_floor_covers_every_row(pair):
    command("slice", pair[1], "--min-ap", 0.75)
    command("slice", pair[1], "--by", "light", "--min-ap", 0.5, "--intervals")
    failed = command("slice", pair[1], "--by", "light", "--min-ap", 0.6, "--format", "json", code=1)
    assert failed.stderr == "Failed: mAP for light = night is 0.5, below --min-ap 0.6.\n"
    assert [row["ap"] for row in json.loads(failed.stdout)] == [1, 0.5]
    assert not oidsql.open(pair[1]).passes(0.76)
    assert "from 0 to 1" in command("slice", pair[1], "--min-ap", 50, code=2).stderr


@pytest.mark.parametrize("more", [[], ["--by", "light"], ["--per-class"]])
def test_a_gate_on_nothing_is_an_error(more, pair):
    for gate in (["compare", *pair, "--max-drop", 1], ["slice", pair[0], "--min-ap", 0]):
        assert "nothing to check" in command(*gate, "--where", "light = 'nihgt'", *more, code=2).stderr


@pytest.mark.parametrize("name", ["page.html", "page.md"])
def test_the_page_shows_the_slice_that_the_terminal_does(name, tmp_path):
    truth, results = random_coco()
    runs = [
        oidsql.evaluate(truth, found, out=tmp_path / side).path for side, found in (("a", results), ("b", results[::2]))
    ]
    asked = ["--where", "occluded", "--by", "night", "--per-class", "--figure", "AP75"]
    overall, *sliced = command_rows("compare", *runs, *asked, "--report", tmp_path / name)
    page = (tmp_path / name).read_text()
    assert (overall["figure"], len(sliced), "night, class where occluded (AP75)" in page) == ("AP", 6, True)
    for row in sliced:
        [line] = [
            part
            for part in page.split("<tr" if "html" in name else "\n")
            if re.search(rf"(>|\| ){str(row['night']).lower()}[< ].{{1,30}}[> ]{row['name']}[< ]", part)
        ]
        assert f"{row['difference']:+.3f}".replace("-", "\N{MINUS SIGN}") in line
    assert "AP75 overall fell" in command("compare", *runs, "--figure", "AP75", "--max-drop", 0, code=1).stderr


def test_a_comparison_follows_the_config_and_names_the_keys_that_it_cannot(pair, tmp_path):
    write_csv(tmp_path / "more.csv", ["id", "camera"], [["Dog0", "rear"]])
    (config := tmp_path / "report.toml").write_text(
        'sections = ["tables", "slices", "calibration"]\nintervals = false\nworst_images = 3\nimages = "more.csv"\n'
        '[[tables]]\ntitle = "Hits"\nsql = "select 1000 + count(*) as n from detections"\n'
    )
    result = command("compare", *pair, "--by", "camera", "--report", tmp_path / "r.html", "--config", config)
    page = (tmp_path / "r.html").read_text()
    assert page.index(">1002<") < page.index(">1011<") < page.index(">rear<")
    assert ('id="classes"' in page, 'id="provenance"' in page, "interval" in result.stdout) == (False, False, False)
    assert "worst_images, the section calibration" in result.stderr

    config.write_text("cluster_by = 'light'\n")
    configured = command_rows("compare", *pair, "--report", tmp_path / "r.html", "--config", config)
    assert configured == command_rows("compare", *pair, "--cluster-by", "light") != command_rows("compare", *pair)
    assert "cluster_by" in command("report", pair[0], "--out", tmp_path / "r.md", "--config", config).stderr


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("compare A B --config report.toml", "--config"),
        ("compare A B --no-intervals --cluster-by light", "--cluster-by"),
        ("compare A B --objects --cluster-by light", "--cluster-by"),
        ("compare A B --images images.csv", "--images"),
        ("compare A B --encoding cp1252", "--encoding"),
        ("slice A --cluster-by light", "--cluster-by"),
        ("slice A --where true --where false", "--where"),
        ("slice A --encoding cp1252", "--encoding"),
        ("slice A --show-sql --out o.csv", "--out"),
        ("slice A --show-sql --min-ap 1", "--min-ap"),
        ("slice A --format json --out o.csv", "--format"),
        ("errors A --min-score 0.5", "--min-score"),
        ("errors A --limit 3", "--limit"),
        ("report A --out r.md --image-folder .", "--image-folder"),
        ("compare A B --image-folder .", "--image-folder"),
        ("plot A curves --score 0.5 --out c.svg", "--score"),
        ("evaluate A --show-sql --format json", "--format"),
        ("evaluate A --iou 0.5 --iou 0.7", "--iou"),
        ("evaluate A --mask-folder .", "--mask-folder"),
        ("evaluate A --expanded boxes", "--expanded"),
        ("evaluate BOXES FOUND --protocol oid-v2 --encoding other.csv=cp1252", "--encoding"),
        ("evaluate BOXES FOUND --protocol oid-v2 --class-map +1", "--class-map"),
        ("import BOXES --box-format xywh --out d", "--box-format"),
        ("import BOXES --expanded labels --out d", "--expanded"),
    ],
)
def test_no_option_is_silently_ignored(line, option, pair, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "report.toml").write_text("")
    write_csv(tmp_path / "images.csv", ["id", "camera"], [["Dog0", "rear"]])
    names = {
        "A": pair[0],
        "B": pair[1],
        "BOXES": pair[0].parent / "boxes.csv",
        "FOUND": pair[0].parent / "predictions.csv",
    }
    assert (
        option
        in command(*(names.get(word, word) for word in line.split()), code=2).stderr.splitlines()[
            -1 if "class-map" not in line else 0
        ]
    )


def unpacked(path):
    return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()


def swap(items, key):
    """Between two annotations of one image and class, so that every count stays."""
    first, second = next(
        (one, other)
        for one in items
        for other in items
        if (one["image_id"], one["category_id"]) == (other["image_id"], other["category_id"]) and one[key] != other[key]
    )
    first[key], second[key] = second[key], first[key]


def nudge(values, place):
    values[place] += 1


def person(truth):
    return next(item for item in truth["annotations"] if item["num_keypoints"])


JSON_CHANGES = {
    **{
        f"coordinate {place}": ("coco-random", lambda truth, place=place: nudge(truth["annotations"][0]["bbox"], place))
        for place in range(4)
    },
    "which is the crowd": ("coco-random", lambda truth: swap(truth["annotations"], "iscrowd")),
    "masks": ("cocosegm-random", lambda truth: swap(truth["annotations"], "segmentation")),
    "a keypoint": ("cocokp-random", lambda truth: nudge(person(truth)["keypoints"], 0)),
    "a person's scale": ("cocokp-random", lambda truth: nudge(person(truth), "area")),
    "frequencies": ("lvis-random", lambda truth: [item.update(frequency="r") for item in truth["categories"]]),
    "descriptions": ("omnilabel-random", lambda truth: [item.update(text="word") for item in truth["descriptions"]]),
}


@pytest.mark.parametrize("name", JSON_CHANGES)
def test_whatever_scoring_reads_of_the_ground_truth_must_be_equal(name, tmp_path):
    case, change = JSON_CHANGES[name]
    given = case_arguments(CASES / case / "expected.json", tmp_path)
    truth = json.loads(unpacked(given["ground_truth"]))
    change(truth)
    with pytest.raises(oidsql.OidsqlError, match="different ground truth"):
        oidsql.compare(oidsql.evaluate(**given), oidsql.evaluate(**given | {"ground_truth": truth}))


@pytest.mark.parametrize(
    ("case", "role", "column"),
    [
        ("vrd-random", "ground_truth", "XMax2"),
        ("vrd-random", "ground_truth", "LabelName2"),
        ("oidseg-random", "masks", "Mask"),
    ],
)
def test_second_boxes_and_encoded_masks_must_be_equal(case, role, column, tmp_path):
    given = case_arguments(CASES / case / "expected.json", tmp_path)
    header, *lines = csv.reader(unpacked(given[role]).splitlines())
    place = header.index(column)
    one, other = next(
        (a, b) for a in lines for b in lines if a[0] == b[0] and a[place] != b[place] and a[place] and b[place]
    )
    one[place] = "1" if column == "XMax2" else other[place]
    changed = oidsql.evaluate(**given | {role: write_csv(tmp_path / "changed.csv", header, lines)})
    with pytest.raises(oidsql.OidsqlError, match="different ground truth"):
        oidsql.compare(oidsql.evaluate(**given), changed)


def test_sizes_must_be_equal_where_they_scale_boxes_and_unread_masks_need_not(tmp_path):
    scene = Scene(tmp_path, [["a", "Car", *LEFT, 0]], [["a", "Car", 0.9, *LEFT]])
    a, b = (
        scene.evaluate(protocol="voc2012", images=[{"id": "a", "width": side, "height": 100}]) for side in (100, 200)
    )
    with pytest.raises(oidsql.OidsqlError, match="image sizes differ"):
        oidsql.compare(a, b)

    truth, results = random_coco(images=3)
    masked = copy.deepcopy(truth)
    masked["annotations"][0]["segmentation"] = [[0, 0, 0, 9, 9, 9]]
    assert oidsql.compare(oidsql.evaluate(truth, results), oidsql.evaluate(masked, results)).difference == 0


def test_an_attribute_that_moved_between_two_boxes_of_an_image_is_noticed():
    truth, results = random_coco()
    first = oidsql.evaluate(truth, results)
    swap(truth["annotations"], "occluded")
    with pytest.raises(oidsql.OidsqlError, match="different values"):
        oidsql.compare(first, oidsql.evaluate(truth, results)).slice(by="occluded")


def test_a_class_with_another_name_is_still_gated(tmp_path):
    boxes = [["a", "Car", *LEFT, 0], ["b", "Dog", *LEFT, 0]]
    a, b = (
        Scene(tmp_path, boxes, [[*row[:2], 1, *LEFT]]).evaluate(protocol="voc", classes={"Car": name, "Dog": "Dog"})
        for row, name in zip(boxes, ("Car", "Automobile"), strict=True)
    )
    assert oidsql.compare(a, b).failures(0.1, per_class=True) == [
        "mAP for class Car fell by 1, more than --max-drop 0.1."
    ]


@pytest.mark.parametrize(
    "change", [{"labels": [{"image_id": "a", "label": "Dog", "confidence": 0}]}, {"image_list": ["a"]}]
)
def test_under_other_options_the_ground_truth_must_be_equal_too(change, tmp_path):
    scene = Scene(
        tmp_path, [["a", "Car", *LEFT, 0], ["b", "Car", *LEFT, 0]], [["a", "Dog", 1, *LEFT], ["a", "Car", 1, *LEFT]]
    )
    with pytest.raises(oidsql.OidsqlError, match="different ground truth"):
        oidsql.compare(scene.evaluate(), scene.evaluate(iou=0.7, **change))
