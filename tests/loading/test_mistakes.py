"""At any size, a mistake on either side is named, and a detector that is only bad is never refused."""

import copy
import random

import pytest
from support import LEFT, Scene, random_scene, refusal, write_csv

import oidsql
from oidsql.loading import diagnosis

WIDTH, HEIGHT, CLASSES = 800, 600, (1, 2, 3)


def anywhere(generator, low=40, high=260):
    width, height = generator.uniform(low, high), generator.uniform(low, high)
    return [generator.uniform(0, WIDTH - width), generator.uniform(0, HEIGHT - height), width, height]


def scene(rows, seed=0):
    """Two boxes in each image, each found once, a little off."""
    generator, images = random.Random(seed), rows // 2
    annotations = [
        {"id": row + 1, "image_id": row // 2 + 1, "category_id": CLASSES[row % 3], "bbox": anywhere(generator)}
        for row in range(rows)
    ]
    results = [
        {
            "image_id": item["image_id"],
            "category_id": item["category_id"],
            "bbox": [value + generator.uniform(-2, 2) for value in item["bbox"]],
            "score": generator.random(),
        }
        for item in annotations
    ]
    listed = [
        {"id": image, "width": WIDTH, "height": HEIGHT, "file_name": f"{images + 2 - image}.jpg"}
        for image in range(images + 2)
    ]
    categories = [{"id": number, "name": f"class {number}"} for number in CLASSES]
    return {"images": listed, "annotations": annotations, "categories": categories}, results


def change(rows, key, how):
    for row in rows:
        row[key] = how(*row[key]) if key == "bbox" else how(row[key])


FORMS = {
    "xyxy": lambda x, y, w, h: [x, y, x + w, y + h],
    "cxcywh": lambda x, y, w, h: [x + w / 2, y + h / 2, w, h],
    "yxhw": lambda x, y, w, h: [y, x, h, w],
    "xxyy": lambda x, y, w, h: [x, x + w, y, y + h],
}
OF_PREDICTIONS = {
    **{f"--box-format {name}": ("bbox", how) for name, how in FORMS.items()},
    "--units fractions": ("bbox", lambda x, y, w, h: [x / WIDTH, y / HEIGHT, w / WIDTH, h / HEIGHT]),
    "stretched to about 416": ("bbox", lambda x, y, w, h: [x * 0.52, y * 416 / 600, w * 0.52, h * 416 / 600]),
    "centred to about 320": ("bbox", lambda x, y, w, h: [x * 0.4, y * 0.4 + 40, w * 0.4, h * 0.4]),
    "--class-map +1": ("category_id", lambda label: label - 1),
    "--class-map a CSV": ("category_id", lambda label: {1: 2, 2: 1}.get(label, label)),
    "one too high": ("image_id", lambda image: image + 1),
}


def answer(*inputs, **options):
    """The refusal, or else the warnings."""
    try:
        return " ".join(oidsql.evaluate(*inputs, **options).warnings)
    except oidsql.OidsqlError as error:
        return f"Refused: {error}"


@pytest.fixture(scope="module", params=[10, 100, 10_000])
def inputs(request):
    return scene(request.param)


@pytest.mark.parametrize("words", OF_PREDICTIONS)
def test_a_mistake_in_the_predictions_is_refused_by_name(words, inputs):
    truth, results = inputs[0], copy.deepcopy(inputs[1])
    change(results, *OF_PREDICTIONS[words])
    assert words in refusal(truth, results)


@pytest.mark.parametrize("name", ["xyxy", "cxcywh", "xxyy"])
def test_a_mistake_in_the_ground_truth_is_refused_by_name(name, inputs):
    truth, results = copy.deepcopy(inputs[0]), inputs[1]
    change(truth["annotations"], "bbox", FORMS[name])
    assert f"--truth-box-format {name}" in refusal(truth, results)


def test_ids_that_are_the_numbers_of_the_files(inputs):
    truth, results = inputs[0], copy.deepcopy(inputs[1])
    change(results, "image_id", lambda image: len(results) // 2 + 2 - image)
    assert "--image-ids file" in refusal(truth, results)
    assert oidsql.evaluate(truth, results, image_ids="file").summary["AP50"] == pytest.approx(1)


def test_corners_on_both_sides_are_seen_by_leaving_the_image(inputs):
    truth, results = copy.deepcopy(inputs)
    change([*truth["annotations"], *results], "bbox", FORMS["xyxy"])
    assert "pass --truth-box-format xyxy --box-format xyxy" in refusal(truth, results)
    assert "leave their image" in oidsql.evaluate(truth, results, truth_box_format="xywh").warnings[0]


def test_swapped_sizes_are_refused_where_they_scale_the_boxes():
    truth, results = scene(100)
    for image in truth["images"]:
        image["width"], image["height"] = HEIGHT, WIDTH
    assert "No figure depends on them" in answer(truth, results)
    change(results, *OF_PREDICTIONS["--units fractions"])
    assert "width and height are swapped" in refusal(truth, results, units="fractions")


def test_boxes_or_areas_that_are_all_zero():
    truth, results = scene(10)
    for item in truth["annotations"]:
        item["area"] = 0
    assert "10 of the first 10 annotations have an area of 0" in answer(truth, results)
    change(truth["annotations"], "bbox", lambda *_: [0] * 4)
    assert "Fill in each bbox" in refusal(truth, results)


def test_fractions_where_no_size_is_known():
    truth, results = scene(10)
    change(results, *OF_PREDICTIONS["--units fractions"])
    assert "--units fractions" in refusal(
        truth | {"images": [{"id": image["id"]} for image in truth["images"]]}, results
    )


def test_a_true_label_in_another_spelling_is_refused_until_it_is_listed(tmp_path):
    given = Scene(tmp_path, [["a", "Car", *LEFT, 0], ["b", "car ", *LEFT, 0]], [["a", "Car", 1, *LEFT]])
    assert "'car', which would be a class apart from 'Car'" in given.refusal(protocol="voc", hierarchy=None)
    assert given.evaluate(protocol="voc", hierarchy=None, classes=["Car", "car"]).headline == 0.5


def test_predictions_for_far_more_images_need_a_list(tmp_path):
    given = random_scene(tmp_path, images=20, perfect=True)
    images = sorted({row[0] for row in given.boxes})[:5]
    given.boxes = [row for row in given.boxes if row[0] in images]
    assert "--image-list" in given.refusal(protocol="oid-v2", labels=None)
    assert given.evaluate(protocol="oid-v2", labels=None, image_list=images).headline == 1


def test_an_option_that_was_given_is_not_second_guessed():
    truth, results = scene(100)
    change(results, "bbox", FORMS["cxcywh"])
    assert oidsql.evaluate(truth, results, box_format="xywh").headline < 0.05


BAD = {
    "random": anywhere,
    "tiny": lambda generator: anywhere(generator, 0.1, 3),
    "collapsed": lambda generator: [270 + generator.random(), 170, 260, 260],
    "untrained": lambda generator: [generator.uniform(0, WIDTH) for _ in range(4)],
}


@pytest.mark.parametrize("kind", [*BAD, "sloppy"])
@pytest.mark.parametrize(("rows", "seed"), [(10, 0), (10, 1), (100, 2), (1000, 3)])
def test_a_bad_detector_is_never_refused_and_never_passes_without_a_word(kind, rows, seed):
    (truth, results), generator = scene(rows, seed), random.Random(-seed - 1)
    if kind == "collapsed":  # As in a set of portraits, where every object is near the middle.
        change(truth["annotations"][::2], "bbox", lambda *_: [400 + generator.uniform(0, 40), 300, 260, 260])
    results = [item | {"category_id": generator.choice(CLASSES)} for item in results for _ in range(3)]
    sloppy = lambda x, y, w, h: [x + generator.gauss(0, w / 2), y + generator.gauss(0, h / 2), w, h]  # noqa: E731
    change(results, "bbox", sloppy if kind == "sloppy" else lambda *_: BAD[kind](generator))
    run = oidsql.evaluate(truth, results)
    assert run.summary["AP50"] >= 0.03 or any("found" in warning or "too few" in warning for warning in run.warnings)


def test_a_run_that_an_earlier_release_accepted_still_verifies(tmp_path, monkeypatch):
    truth, results = scene(10)
    change(truth["annotations"], "bbox", FORMS["xyxy"])
    with monkeypatch.context() as patch:
        patch.setattr(diagnosis, "check_scores", lambda *_: [])
        oidsql.evaluate(truth, results, out=tmp_path / "run")
    assert all(check["ok"] for check in oidsql.verify(tmp_path / "run"))


def as_tables(folder, rows, true_header, true_form, header, form):
    """The scene as two CSV files, which give no image sizes."""
    truth, results = scene(rows)
    boxes = [[item["image_id"], item["category_id"], *true_form(*item["bbox"])] for item in truth["annotations"]]
    found = [[item["image_id"], item["category_id"], item["score"], *form(*item["bbox"])] for item in results]
    return (
        write_csv(folder / "truth.csv", ["image", "class", *true_header.split()], boxes),
        write_csv(folder / "found.csv", ["image", "class", "score", *header.split()], found),
    )


SIZES, CORNERS = "x y w h", "xmin ymin xmax ymax"


@pytest.mark.parametrize(
    ("headers", "likelier", "other"),
    [
        ((SIZES, CORNERS), "--truth-box-format xyxy", "--box-format xywh"),
        ((CORNERS, SIZES), "--box-format xyxy", "--truth-box-format xywh"),
    ],
)
def test_where_either_side_can_be_wrong_both_are_named_and_the_likelier_first(headers, likelier, other, tmp_path):
    message = refusal(
        *as_tables(tmp_path, 10, headers[0], FORMS["xyxy"], headers[1], FORMS["xyxy"]), protocol="coco-bbox"
    )
    assert message.index(f"Pass {likelier}") < message.index(f"use {other}")


@pytest.mark.parametrize(("header", "more"), [(CORNERS, "."), (SIZES, " --box-format xyxy.")])
def test_corners_in_the_ground_truth_show_without_image_sizes(header, more, tmp_path):
    files = as_tables(tmp_path, 100, SIZES, FORMS["xyxy"], header, FORMS["xyxy"])
    assert refusal(*files, protocol="coco-bbox").endswith(f"pass --truth-box-format xyxy{more}")
    assert "Refused" not in answer(*files, protocol="coco-bbox", truth_box_format="xywh", box_format="xywh")


@pytest.mark.parametrize(
    "form", [lambda x, y, w, h: [x / 9, y / 9, w + 300, h + 300], lambda x, y, w, h: [99, 99, 100 + w / 9, h + 99]]
)
def test_large_or_steady_objects_are_not_taken_for_corners(form, tmp_path):
    assert oidsql.evaluate(*as_tables(tmp_path, 100, SIZES, form, SIZES, form), protocol="coco-bbox").headline > 0.9


def test_a_headline_near_zero_brings_a_word_whatever_ap50_is():
    truth, results = scene(100)
    change(results, "bbox", lambda x, y, w, h: [x, y, w * 1.9, h])
    run = oidsql.evaluate(truth, results[:12], box_format="xywh")
    assert run.headline < 0.03 < run.summary["AP50"]
    assert any("Next to nothing" in warning and "tried for --box-format" in warning for warning in run.warnings)


@pytest.mark.parametrize(
    ("how", "is_doubted"),
    [(lambda score: int(score * 200), True), (lambda score: score * 800, True), (lambda score: score * 100, False)],
)
def test_scores_that_look_like_another_column_are_doubted(how, is_doubted):
    truth, results = scene(10)
    change(results, "score", how)
    assert any("--columns Score=" in warning for warning in oidsql.evaluate(truth, results).warnings) == is_doubted


def test_a_few_boxes_or_areas_of_zero_are_counted():
    truth, results = scene(100)
    change(truth["annotations"][:2], "bbox", lambda *_: [0] * 4)
    truth["annotations"][5]["area"] = 0
    warnings = answer(truth, results)
    assert "2 of the ground truth's 100 boxes have no width" in warnings
    assert "1 of the first 100 annotations have an area of 0" in warnings


def video(folder, name, frames):
    """Three cars that move 9 pixels a frame. `frames` pairs each predicted number with the frame that it shows."""

    def cars(frame):
        return [[frame * 9 + left, 50, frame * 9 + left + 80, 130] for left in (0, 150, 300)]

    boxes = [[name.format(frame), "car", *box] for frame in range(1, 21) for box in cars(frame)]
    found = [[name.format(number), "car", 0.5, *box] for number, frame in frames for box in cars(frame)]
    return (
        write_csv(folder / "truth.csv", ["image", "class", *CORNERS.split()], boxes),
        write_csv(folder / "found.csv", ["image", "class", "score", *CORNERS.split()], found),
    )


@pytest.mark.parametrize(
    ("name", "shift", "words"), [("{}", -1, "one too low"), ("cam2/f_{:04}.jpg", 1, "one too high")]
)
def test_frames_that_are_one_off_are_refused_though_they_match(name, shift, words, tmp_path):
    files = video(tmp_path, name, [(frame + shift, frame) for frame in range(1, 21)])
    assert words in refusal(*files, protocol="coco-bbox")


def test_one_more_frame_is_no_shift(tmp_path):
    assert "one too" not in answer(
        *video(tmp_path, "{}", [(frame, frame) for frame in range(20)]), protocol="coco-bbox"
    )
