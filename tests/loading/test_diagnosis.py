"""Each usual mistake is refused with the option that mends it, and that option gives the clean result."""

import random
import re

import pytest
from support import LEFT, RIGHT, Scene, by_label, random_coco, random_scene, refusal, rows, write_csv

import oidsql

COCO_IDS = [number for number in range(1, 91) if number not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]


def advice(message):
    """The options that a refusal tells the user to pass, without any less likely ones on a further line."""
    return {
        name.replace("-", "_"): value
        for name, value in re.findall(
            r"--([a-z-]+) ([^\s,.]+)", message.lower().rpartition("pass ")[2].partition("\n")[0]
        )
    }


def box(change):
    return lambda result: {"bbox": change(*result["bbox"])}


COCO_MISTAKES = {
    "corners": (box(lambda x, y, w, h: [x, y, x + w, y + h]), {"box_format": "xyxy"}),
    "centres": (box(lambda x, y, w, h: [x + w / 2, y + h / 2, w, h]), {"box_format": "cxcywh"}),
    "axes": (box(lambda x, y, w, h: [y, x, h, w]), {"box_format": "yxhw"}),
    "fractions": (box(lambda x, y, w, h: [x / 640, y / 480, w / 640, h / 480]), {"units": "fractions"}),
    "TensorFlow's": (
        box(lambda x, y, w, h: [y / 480, x / 640, (y + h) / 480, (x + w) / 640]),
        {"box_format": "yxyx", "units": "fractions"},
    ),
    "ids one too low": (lambda result: {"category_id": result["category_id"] - 1}, {"class_map": "+1"}),
    "ids one too high": (lambda result: {"category_id": result["category_id"] + 1}, {"class_map": "-1"}),
    "80 from 0": (lambda result: {"category_id": COCO_IDS.index(result["category_id"])}, {"class_map": "coco80"}),
    "80 from 1": (
        lambda result: {"category_id": COCO_IDS.index(result["category_id"]) + 1},
        {"class_map": "coco80-from-1"},
    ),
    "names": (lambda result: {"category_id": f"Class {result['category_id']}"}, {"class_map": "names"}),
    "file names": (lambda result: {"image_id": f"val/{result['image_id']:06}.jpg"}, {"image_ids": "stem"}),
    "padded ids": (lambda result: {"image_id": f"{result['image_id']:012}"}, {"image_ids": "number"}),
}


@pytest.fixture(scope="module")
def coco():
    truth, results = random_coco(images=80, classes=COCO_IDS)
    return truth, results, oidsql.evaluate(truth, results).summary


@pytest.mark.parametrize("mistake", COCO_MISTAKES)
def test_mistakes_in_coco_results(mistake, coco):
    truth, results, expected = coco
    change, remedy = COCO_MISTAKES[mistake]
    mistaken = [result | change(result) for result in results]
    assert advice(refusal(truth, mistaken)) == remedy
    assert oidsql.evaluate(truth, mistaken, **remedy).summary == pytest.approx(expected, abs=1e-9)


CSV_MISTAKES = {
    "data in Kaggle's order": (
        lambda image, label, score, x0, x1, y0, y1: [image, label, score, x0, y0, x1, y1],
        {"box_format": "xxyy"},
    ),
    "sizes for maxima": (
        lambda image, label, score, x0, x1, y0, y1: [image, label, score, x0, x1 - x0, y0, y1 - y0],
        {"box_format": "xywh"},
    ),
    "x y w h in a row": (
        lambda image, label, score, x0, x1, y0, y1: [image, label, score, x0, y0, x1 - x0, y1 - y0],
        {"box_format": "xwyh"},
    ),
    "axes": (lambda image, label, score, x0, x1, y0, y1: [image, label, score, y0, y1, x0, x1], {"box_format": "yxyx"}),
    "extensions": (lambda image, *rest: [image + ".jpg", *rest], {"image_ids": "stem"}),
}


@pytest.mark.parametrize("mistake", CSV_MISTAKES)
def test_mistakes_in_open_images_predictions(mistake, tmp_path):
    scene, (change, remedy) = random_scene(tmp_path), CSV_MISTAKES[mistake]
    expected = by_label(scene.evaluate())
    scene.predictions = [change(*row) for row in scene.predictions]
    assert advice(scene.refusal()) == remedy
    assert by_label(scene.evaluate(**remedy)) == pytest.approx(expected)


def test_one_class_in_another_case_is_refused(tmp_path):
    scene = random_scene(tmp_path, images=80)
    expected = by_label(scene.evaluate())
    for row in scene.predictions:
        row[1] = row[1].replace("Car", "car")
    assert "'car' for 'Car'" in scene.refusal()
    assert by_label(scene.evaluate(class_map="names")) == expected


def test_swapping_two_columns_by_name_leaves_the_ground_truth_alone(tmp_path):
    scene = random_scene(tmp_path)
    expected = by_label(scene.evaluate())
    scene.predictions = [CSV_MISTAKES["data in Kaggle's order"][0](*row) for row in scene.predictions]
    assert by_label(scene.evaluate(columns="XMax=YMin,YMin=XMax")) == expected


def test_pixels_against_fractions_are_refused_until_sizes_are_given(tmp_path):
    scene = random_scene(tmp_path)
    expected = by_label(scene.evaluate())
    for row in scene.predictions:
        row[3:] = [row[3] * 1024, row[4] * 1024, row[5] * 512, row[6] * 512]
    assert "--images sizes.csv" in scene.refusal()
    sizes = write_csv(
        tmp_path / "sizes.csv", ["image_id", "image_w", "image_h"], sorted({(row[0], 1024, 512) for row in scene.boxes})
    )
    run = scene.evaluate(images=sizes)
    assert by_label(run) == expected
    assert any("multiplied by the image sizes" in warning for warning in run.warnings)


def test_one_shard_in_pixels_is_refused(tmp_path):
    scene = random_scene(tmp_path)
    shard = write_csv(
        tmp_path / "shard.csv",
        scene.prediction_header,
        [[*row[:3], *(value * 500 for value in row[3:])] for row in scene.predictions],
    )
    assert "shard.csv is in pixels" in scene.refusal(predictions=[tmp_path / "predictions.csv", shard])


@pytest.mark.parametrize("seed", range(3))
def test_a_detector_is_never_refused_for_being_bad(seed, coco):
    truth, _, _ = coco
    unrelated = random_coco(seed + 1, images=80, classes=COCO_IDS)[1]
    assert oidsql.evaluate(truth, unrelated).headline < 0.02
    one_class = random_coco(seed, images=20, classes=(1,), crowded=True)[0]
    generator = random.Random(seed)
    noise = [
        {
            "image_id": generator.randint(1, 20),
            "category_id": 1,
            "bbox": [generator.uniform(0, 120) for _ in range(4)],
            "score": generator.random(),
        }
        for _ in range(900)
    ]
    assert oidsql.evaluate(one_class, noise).headline < 0.2


def test_nothing_in_common_is_refused_on_evidence_and_warned_of_without(tmp_path):
    for column, words in ((0, "that the ground truth lacks"), (1, "share no class")):
        scene = random_scene(tmp_path)
        for row in scene.predictions:
            row[column] = "other " + row[column]
        message = scene.refusal()
        assert words in message
        assert "'other " in message
        del scene.predictions[5:]
        run = scene.evaluate()
        assert run.headline == 0
        assert any(words in warning for warning in run.warnings)


def test_a_name_that_fits_two_ids_lists_both(tmp_path):
    scene = Scene(tmp_path, [["a", "Dog", *LEFT, 0]], [["a", "Pet", 0.9, *LEFT]])
    classes = write_csv(tmp_path / "classes.csv", ["Dog", "Pet"], [["Cat", "Pet"]])
    assert "'Dog', 'Cat'" in scene.refusal(classes=classes, class_map="names")
    assert by_label(scene.evaluate(classes=classes, class_map=write_csv(tmp_path / "map.csv", ["Pet", "Dog"], []))) == {
        "Dog": 1,
        "Cat": None,
    }


def test_expanded_boxes_are_never_expanded_twice(tmp_path):
    scene = random_scene(tmp_path)
    files, expected = scene.files(), by_label(scene.evaluate())
    files["ground_truth"] = oidsql.expand_file(files["ground_truth"], files["hierarchy"], tmp_path / "expanded.csv")
    files["labels"] = oidsql.expand_file(
        files["labels"], files["hierarchy"], tmp_path / "expanded labels.csv", kind="labels"
    )
    assert "--expanded boxes" in refusal(**files)
    assert by_label(oidsql.evaluate(**files, expanded=["boxes", "labels"])) == expected


def test_the_challenge_needs_its_side_files(tmp_path):
    scene = random_scene(tmp_path)
    for absent, flag in (("labels", "--labels"), ("hierarchy", "--no-hierarchy")):
        message = scene.refusal(**{absent: None})
        assert flag in message
        assert "oid-v2" in message
    other_split = write_csv(
        tmp_path / "other.csv",
        ["ImageID", "LabelName", "Confidence"],
        [[f"x{number}", "Car", 1] for number in range(60)],
    )
    assert "labels are not in the ground truth" in scene.refusal(labels=other_split)


def test_missing_parent_classes_are_costed_and_can_be_added(tmp_path):
    scene = random_scene(tmp_path, perfect=True)
    scene.predictions = [row for row in scene.predictions if row[1] != "Animal"]
    run = scene.evaluate()
    assert run.headline == 0.75
    assert any("costs about 0.250" in warning and "--expand-predictions" in warning for warning in run.warnings)
    expanded = scene.evaluate(expand_predictions=True)
    assert expanded.headline == 1
    assert rows(expanded, "select count(distinct prediction_id) from detections") == [(len(scene.predictions),)]


def set_column(table, column, value):
    def change(scene):
        for row in getattr(scene, table):
            row[column] = value(row[column])

    return change


WARNINGS = {
    "Every score is 1.*precision 0.\\d+, recall 0.\\d+, F1": set_column("predictions", 2, lambda _: 1),
    "No score is below 0.5": set_column("predictions", 2, lambda score: 0.5 + score / 2),
    "share their score": set_column("predictions", 2, lambda score: round(score, 1)),
    "reference differs": set_column("predictions", 2, lambda score: score - 20),
    "machine-generated": set_column("labels", 2, lambda _: 0.8),
    "no IsGroupOf column": lambda scene: scene.box_header.__setitem__(6, "other"),
    "IsGroupOf -1": set_column("boxes", 6, lambda _: -1),
    "Only 1 of the 40 images.*--image-list": lambda scene: setattr(
        scene, "predictions", [row for row in scene.predictions if row[0] == "0001"]
    ),
    "no detections": lambda scene: scene.predictions.clear(),
    "1 detection ignored for being flat.*predictions.csv, line 2": lambda scene: scene.predictions.insert(
        0, [*scene.boxes[0][:2], 0.5, 0.9, 0.1, 0, 1]
    ),
    "identical to another": lambda scene: scene.boxes.append(scene.boxes[0]),
    "1 image label of classes outside": lambda scene: scene.labels.append(["0001", "Moon", 1]),
}


@pytest.mark.parametrize("pattern", WARNINGS)
def test_what_may_mislead_gets_one_warning(pattern, tmp_path):
    scene = random_scene(tmp_path)
    assert scene.evaluate().warnings == []
    WARNINGS[pattern](scene)
    assert len([warning for warning in scene.evaluate().warnings if re.search(pattern, warning)]) == 1


def test_empty_inputs_give_zero_or_null_and_a_whole_report(tmp_path):
    unpredicted = Scene(tmp_path, [["a", "Car", *LEFT, 0]]).evaluate(report=tmp_path / "zero.html")
    unannotated = Scene(tmp_path, [], [["a", "Car", 0.9, *RIGHT]], [["a", "Car", 0]]).evaluate(
        report=tmp_path / "null.html"
    )
    assert (unpredicted.headline, unannotated.headline) == (0, None)
    assert [(row["ap"], row["fp"]) for row in unannotated.class_rows if row["label"] == "Car"] == [(None, 1)]
    assert "There are no detections" in (tmp_path / "zero.html").read_text()
    assert "figures are undefined" in (tmp_path / "null.html").read_text()


def test_a_cap_states_its_scope_and_marks_the_figures_unofficial(coco):
    truth, results = random_coco(images=4, classes=(1,), crowded=True)
    run = oidsql.evaluate(truth, results, max_dets="1,3")
    assert (
        f"{len(results) - 12} detections ignored for being over the cap of 3 for each image and class." in run.warnings
    )
    assert list(run.summary)[6:8] == ["AR1", "AR3"]
    assert "Not comparable with published figures: --max-dets 1,3" in run.markdown()


@pytest.mark.parametrize(
    "options",
    [
        {"iou": 50},
        {"iou": "0.5,0.75"},
        {"iou": "half"},
        {"group_weight": -1},
        {"max_dets": 5},
        {"sample": "200%"},
        {"threads": 0},
        {"memory_limit": "lots"},
    ],
)
def test_an_impossible_option_is_named(options, tmp_path):
    assert "--" + next(iter(options)).replace("_", "-") in random_scene(tmp_path, images=2).refusal(**options)


def test_too_many_pairs_in_one_image_are_refused_before_they_are_made(tmp_path):
    scene = Scene(tmp_path, [["a", "Car", *LEFT, 0]] * 8000, [["a", "Car", 0.5, *LEFT]] * 8000)
    assert "50,000,000 pairs" in scene.refusal(memory_limit="200MB")
