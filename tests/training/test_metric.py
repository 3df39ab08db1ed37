"""`Metric` counts each image once, never raises for a bad model, and refuses a malformed batch at once."""

import gc
import pickle
from datetime import date

import numpy as np
import pytest
from loops import fed, figures, per_image, plain_scene, reference, without
from support import random_coco, refusal, rows

import oidsql
from oidsql.engine import database

BOX = [[10.0, 10, 50, 50]]
TARGET, FOUND = {"boxes": BOX, "labels": [1]}, {"boxes": BOX, "labels": [1], "scores": [0.9]}


@pytest.fixture(scope="module")
def scene():
    return random_coco()


def test_batches_pickles_merges_and_repeats_give_one_figure(scene):
    (found, targets), expected = per_image(*scene), reference(*scene)
    first, second = fed(oidsql.Metric(), found[:20], targets[:20]), fed(oidsql.Metric(), found[15:], targets[15:], 1)
    merged = pickle.loads(pickle.dumps(second)).merge(first)
    assert (len(merged), figures(merged.compute())) == (30, expected)
    assert figures(oidsql.evaluate(targets + targets[:7], found + found[:7])) == expected
    assert figures(oidsql.evaluate(scene[0], found + found[:7])) == expected
    unnamed = [without(side, "image_id") for side in (found, targets)]
    assert figures(fed(oidsql.Metric(), *unnamed).compute()) == expected
    merged.reset()
    assert (len(merged), merged.compute().headline) == (0, None)


def test_a_repeated_id_takes_the_later_predictions_but_needs_the_same_objects():
    metric, target = oidsql.Metric(), TARGET | {"image_id": 7}
    metric.update([{}], [target])
    metric.update([FOUND], [target])
    assert metric.compute().headline == 1
    with pytest.raises(oidsql.OidsqlError, match="7 was given before, with other objects"):
        metric.update([FOUND, FOUND], [target | {"image_id": 8}, target | {"labels": [2]}])
    assert len(metric) == 1
    assert "given before" in refusal([target], [FOUND | {"image_id": 7}, FOUND | {"image_id": 7, "scores": [0.1]}])


def test_the_arrays_are_copied():
    found = {key: np.array(value) for key, value in FOUND.items()}
    (metric := oidsql.Metric()).update([found], [TARGET])
    found["boxes"][:] = 0
    assert metric.compute().headline == 1


def test_keys_of_images_and_of_boxes_become_columns_and_classes_get_names(scene):
    found, targets = per_image(*scene)
    targets = [target | {"camera": np.array([target["image_id"] % 3]), "pixels": np.ones((3, 2))} for target in targets]
    found = [image | {"site": "north", "spread": image["scores"] * 2} for image in found]
    run = fed(oidsql.Metric(classes={1: "cat", 2: "dog", 3: "dog"}), found, targets).compute()
    plain = oidsql.evaluate(*scene)
    assert run.slice("camera = 0 and site = 'north'", "occluded")["ap"] == plain.slice("night", "occluded")["ap"]
    assert rows(run, "select bool_and(spread = 2 * score) from detections") == [(True,)]
    by_class = dict(zip(("AP/cat", "AP/dog (2)", "AP/dog (3)"), plain.per_class["ap"].to_pylist(), strict=True))
    defined = {name: value for name, value in (plain.summary | by_class).items() if value is not None}
    assert run.to_log("val/") == {f"val/{name}": value for name, value in defined.items()}


BAD_MODELS = {
    "nothing": lambda image: {},
    "empty": lambda image: {key: image[key][:0] for key in ("boxes", "labels", "scores")},
    "zeros": lambda image: image | {"boxes": image["boxes"] * 0},
    "tiny": lambda image: image | {"boxes": image["boxes"] * 1e-6},
    "one box": lambda image: image | {"boxes": image["boxes"] * 0 + [0.1, 0.1, 0.9, 0.9]},
    "inverted": lambda image: image | {"boxes": image["boxes"][:, [2, 3, 0, 1]]},
    "not numbers": lambda image: image | {"boxes": image["boxes"] * np.nan},
    "no scores": lambda image: image | {"scores": image["scores"] * np.nan},
    "huge": lambda image: image | {"boxes": image["boxes"] * 1e30, "scores": image["scores"] * np.inf},
    "another class": lambda image: image | {"labels": image["labels"] * 0},
}


@pytest.mark.parametrize("model", BAD_MODELS)
def test_a_bad_model_scores_0_with_a_warning(model, scene):
    found, targets = per_image(*scene)
    run = fed(oidsql.Metric(), list(map(BAD_MODELS[model], without(found, "image_id"))), targets).compute()
    assert run.headline == 0
    assert run.warnings


def test_a_box_that_is_no_number_is_a_false_positive():
    lost = {"boxes": [[np.nan] * 4, *BOX], "labels": [1, 1], "scores": [1, 0.5]}
    assert oidsql.evaluate([TARGET], [lost]).headline == 0.5


def test_one_wild_box_among_fractions_is_one_false_positive():
    wild = {"boxes": [[0, 0, 9, 9], *SPREAD["boxes"]], "labels": [1] * 4, "scores": [2, 1, 1, 1]}
    assert fed(oidsql.Metric(protocol="voc"), [wild], without([SPREAD], "scores")).compute().headline == 0.75


def test_an_object_with_a_mask_is_no_padding_whatever_its_box():
    masks = np.eye(2, dtype=bool)[:, None]
    target = {"boxes": [[0, 0, 1, 1], [0, 0, 0, 0]], "labels": [1, 1], "masks": masks}
    run = oidsql.evaluate([target], [FOUND | {"masks": masks[:1]}], protocol="coco-segm")
    assert run.summary["AR100"] == 0.5


def test_dates_and_file_names_that_are_not_utf8_are_kept():
    facts = {"file_name": "caf\udce9.jpg", "day": date(2024, 5, 6), "taken": np.datetime64("2024-05-06T07", "ns")}
    run = oidsql.evaluate([TARGET | facts], [FOUND])
    assert rows(run, "select file_name, month(day), hour(taken) from images") == [("caf\\udce9.jpg", 5, 7)]


def test_a_likely_mistake_of_the_model_is_named_but_does_not_raise():
    found, targets = per_image(*plain_scene())
    run = fed(oidsql.Metric(), [image | {"labels": image["labels"] - 1} for image in found], targets).compute()
    assert any("--class-map +1" in warning for warning in run.warnings)


SPREAD = {"boxes": [[0.1, 0.1, 0.5, 0.5], [0.2, 0.2, 0.9, 0.6], [0, 0, 0.3, 0.3]], "labels": [1] * 3, "scores": [1] * 3}
MASKS = {"masks": np.ones((1, 8, 9), bool)}


@pytest.mark.parametrize(
    ("found", "target", "options", "words"),
    [
        (FOUND | {"scores": [1, 2]}, TARGET, {}, r"predictions\[1\].*2 scores but 1 boxes"),
        (FOUND | {"boxes": [[1, 2, 3, 4, 5]]}, TARGET, {}, r"shape \(1, 5\)"),
        (FOUND | {"labels": [0.5]}, TARGET, {}, "whole numbers"),
        ({"pred": BOX}, TARGET, {}, "no boxes and no labels, only pred"),
        (np.ones((1, 6)), TARGET, {}, "a ndarray"),
        (FOUND, TARGET | {"boxes": [[1, 2, np.nan, 4]]}, {}, r"targets\[1\].*not a usable number"),
        (FOUND, TARGET | {"boxes": [[30, 30, 5, 5]]}, {}, "(?s)inverted.*truth_box_format"),
        (FOUND | {"labels": [" "]}, TARGET, {}, "is empty"),
        (FOUND | {"masks": [{"size": [8, 9], "counts": "4"}]}, TARGET, {}, "do not each add up"),
        (FOUND, TARGET | {"iscrowd": [2]}, {}, "iscrowd"),
        (FOUND, TARGET | {"image_id": 3}, {}, "no image_id, but others"),
        (SPREAD, TARGET, {}, "(?s)predicted ones in fractions.*width and height"),
        (SPREAD, without([SPREAD], "scores")[0], {}, "measures in pixels"),
        (FOUND | {"width": 99, "height": 99}, TARGET | {"width": 64, "height": 64}, {}, "99 x 99"),
        (FOUND, TARGET | MASKS, {"protocol": "coco-segm"}, "no masks"),
        (FOUND | {"masks": np.ones((1, 4, 4))}, TARGET | MASKS, {"protocol": "coco-segm"}, "4 x 4.*9 x 8"),
        (FOUND | {"keypoints": np.ones((1, 5, 3))}, {}, {"protocol": "coco-keypoints"}, "5 keypoints, not 17"),
    ],
)
def test_a_malformed_batch_is_refused_at_once_and_adds_nothing(found, target, options, words):
    metric = oidsql.Metric(**options)
    with pytest.raises(oidsql.OidsqlError, match=words):
        metric.update([{}, found], [{}, target])
    assert len(metric) == 0


def test_wrong_options_are_refused_before_any_batch():
    for options in (
        {"protocol": "cocoa"},
        {"iou": 3},
        {"box_format": "wxyz"},
        {"sigmas": [1]},
        {"classes": "missing.txt"},
    ):
        with pytest.raises(oidsql.OidsqlError):
            oidsql.Metric(**options)
    with pytest.raises(TypeError, match="iou_type"):
        oidsql.Metric(iou_type="segm")


def test_an_epoch_leaves_no_database_and_no_file(private_temp):
    gc.collect()
    metric, before = oidsql.Metric(), len(database._connections)
    gc.disable()
    try:
        for _ in range(3):
            metric.update([FOUND], [TARGET])
            assert metric.compute().slice()["ap"].to_pylist() == [1]
            metric.reset()
        assert (len(database._connections), list(private_temp.iterdir())) == (before, [])
    finally:
        gc.enable()
