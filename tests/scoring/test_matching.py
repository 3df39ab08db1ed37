"""Matching, against pycocotools and scikit-learn, and on rows small enough to check by eye."""

import contextlib
import copy
import io
import random

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from sklearn.metrics import average_precision_score
from support import HIERARCHY, LABEL_HEADER, evaluate_case, random_coco, refusal, rows, write_csv, write_json

import oidsql


def reference(truth, results, kind="bbox", **parameters):
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = copy.deepcopy(truth)
        coco.createIndex()
        evaluation = COCOeval(coco, coco.loadRes(copy.deepcopy(results)), kind)
        vars(evaluation.params).update(parameters)
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return pytest.approx([None if value == -1 else value for value in evaluation.stats], abs=1e-12)


def figures(*arguments, **options):
    return list(oidsql.evaluate(*arguments, **options).summary.values())


@pytest.mark.parametrize("seed", range(8))
def test_crowded_scenes_with_ties_agree_with_pycocotools(seed):
    truth, results = random_coco(seed, images=8, classes=(1, 2), crowded=True)
    assert figures(truth, results) == reference(truth, results)


@pytest.mark.parametrize("seed", range(2))
def test_other_thresholds_and_no_classes_agree_with_pycocotools(seed):
    truth, results = random_coco(seed, images=6, crowded=True)
    thresholds = [0.1, 0.3, 0.5, 0.75, 1.0]
    assert figures(truth, results, iou=thresholds) == reference(truth, results, iouThrs=np.array(thresholds))
    assert figures(truth, results, class_agnostic=True) == reference(truth, results, useCats=0)


def test_a_long_chain_needs_as_many_rounds_as_it_has_links():
    truth, _ = random_coco(images=1, classes=(1,))
    shared = {"image_id": 1, "category_id": 1}
    truth["annotations"] = [
        {"id": link + 1, **shared, "bbox": [link * 10, 0, 100, 50], "area": 5000, "iscrowd": 0} for link in range(90)
    ]
    # Each prefers the box that the one before it took, and so falls to the next.
    results = [{**shared, "bbox": [max(link * 10 - 7, 0), 0, 100, 50], "score": 1 - link / 100} for link in range(90)]
    assert figures(truth, results) == reference(truth, results)


def test_another_skeleton_takes_its_own_sigmas():
    generator, (truth, _) = random.Random(0), random_coco(images=10, classes=(1,))
    results, sigmas = [], [0.05, 0.1, 0.2]
    for annotation in truth["annotations"]:
        points = [value for _ in sigmas for value in (generator.uniform(0, 400), generator.uniform(0, 400), 2)]
        annotation |= {"keypoints": points, "num_keypoints": 3}
        moved = [value + generator.gauss(0, 8) for value in points]
        results.append(
            {"image_id": annotation["image_id"], "category_id": 1, "keypoints": moved, "score": generator.random()}
        )
    assert figures(truth, results, protocol="coco-keypoints", sigmas=sigmas) == reference(
        truth, results, "keypoints", kpt_oks_sigmas=np.array(sigmas)
    )
    assert "--sigmas" in refusal(truth, results, protocol="coco-keypoints")


def test_a_verdict_can_change_with_the_threshold():
    truth, _ = random_coco(images=1, classes=(1,))
    shared = {"image_id": 1, "category_id": 1}
    truth["annotations"] = [{"id": 1, **shared, "bbox": [0, 0, 100, 100], "area": 10000}]
    run = oidsql.evaluate(
        truth, [{**shared, "bbox": [0, 0, 100, 60], "score": 0.9}, {**shared, "bbox": [0, 0, 100, 80], "score": 0.8}]
    )

    def reasons(relation):
        return [reason for (reason,) in rows(run, f"select reason from {relation} order by detection_id")]

    assert reasons("detections") == ["matched", "duplicate"]
    assert reasons("detections_at(0.75)") == ["low overlap", "matched"]
    assert reasons("detections_at(0.9)") == ["low overlap", "low overlap"]
    assert reasons("detections_at(0.5, range_name := 'small')") == ["size out of range"] * 2
    assert rows(run, "select verdict, reason, overlap from boxes_at(0.9)") == [("missed", "low overlap", 0.8)]
    with pytest.raises(oidsql.OidsqlError, match="no such lane"):
        run.sql("from detections_at(0.51)")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("coco-crowd-absorbs-many", "crowd"),
        ("coco-maxdets-per-image-and-class", "over the cap"),
        ("lvis-not-exhaustive", "not exhaustive"),
        ("lvis-ignore-field", "marked ignore"),
        ("lvis-fixed-class-cap", "over the cap"),
        ("omnilabel-outside-label-space", "outside the label space"),
        ("voc-difficult", "difficult"),
        ("oidseg-stages", "no mask"),
        ("cocokp-no-keypoints-ignored", "no keypoints"),
        ("vrd-labels", "unverified class"),
    ],
)
def test_each_protocols_own_rule_is_named(name, reason, tmp_path):
    assert ("ignored", reason) in rows(evaluate_case(name, tmp_path), "select verdict, reason from reasons")


def test_omnilabel_descriptions_are_columns_and_one_box_stays_one_object(tmp_path):
    run = evaluate_case("omnilabel-repeated-description-id", tmp_path)
    assert rows(run, "select description, description_type, description_words from classes order by label") == [
        ("cat", "category", 1),
        ("the black cat", "free-form", 3),
    ]
    assert rows(run, "select object_id from boxes order by box_id") == [(1,), (1,), (1,), (2,)]
    assert rows(run, "select prediction_id from detections order by detection_id") == [(1,), (1,), (1,), (2,)]


def test_image_labels_agree_with_scikit_learn_on_the_verified_ones(tmp_path):
    generator, labels, predictions = random.Random(0), [], []
    for image in range(80):
        for label in ("Dog", "Cat", "Car"):
            is_present = generator.random() < 0.4
            predictions.append([f"i{image}", label, generator.random() + 0.4 * is_present])
            labels += [[f"i{image}", label, int(is_present)]] * (generator.random() < 0.7)
    files = (
        write_csv(tmp_path / "labels.csv", LABEL_HEADER, labels),
        write_csv(tmp_path / "scores.csv", ["ImageID", "LabelName", "Score"], predictions),
    )
    run = oidsql.evaluate(*files, no_hierarchy=True)

    scores = {(image, label): score for image, label, score in predictions}

    def expected(*names):
        return average_precision_score(
            *zip(*[(value, scores[image, label]) for image, label, value in labels if label in names], strict=True)
        )

    assert run.protocol == "oid-labels"
    assert run.to_dict()["per_class"] == pytest.approx(
        {name: expected(name) for name in ("Dog", "Cat", "Car")}, abs=1e-12
    )
    assert run.summary["pooledAP"] == pytest.approx(expected("Dog", "Cat", "Car"), abs=1e-12)
    assert run.slice()["ap"][0].as_py() == pytest.approx(run.headline, abs=1e-12)
    assert "oid-labels" in run.report(tmp_path / "report.html").read_text()


def test_two_present_children_make_one_present_parent(tmp_path):
    labels = write_csv(tmp_path / "labels.csv", LABEL_HEADER, [["a", "Dog", 1], ["a", "Cat", 1], ["b", "Animal", 0]])
    scores = write_csv(
        tmp_path / "scores.csv",
        ["ImageID", "LabelName", "Score"],
        [["a", "Animal", 0.9], ["b", "Dog", 0.9], ["a", "Dog", 0.8]],
    )
    run = oidsql.evaluate(labels, scores, hierarchy=write_json(tmp_path / "hierarchy.json", HIERARCHY))
    assert run.to_dict()["per_class"] == {"Animal": 1, "Car": None, "Cat": 0, "Dog": 0.5}
