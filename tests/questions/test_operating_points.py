"""Thresholds, errors and the confusion matrix: within a predicate, with a bound, and carried to another run."""

import random
from collections import Counter

import pyarrow as pa
import pytest
from support import LEFT, RIGHT, Scene, command, command_rows, evaluate_case, random_scene, rows, write_csv

import oidsql

NOWHERE, Z = (0.8, 0.9, 0.0, 0.1), 1.959964
NONE = "(background)"


def picked(table, *names):
    return [tuple(row[name] for name in names) for row in table.to_pylist()]


def matrix(run, **options):
    cells = picked(run.confusion_matrix(**options), "true_name", "predicted_name", "count")
    return {(actual, predicted): count for actual, predicted, count in cells}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """In `a` two classes want one cat; in `b` a low score finds the car; in `c` two cats lie on each other."""
    folder = tmp_path_factory.mktemp("small")
    boxes = [("a", "Dog", LEFT, 1), ("a", "Cat", RIGHT, 0), ("b", "Car", LEFT, 0), *[("c", "Cat", LEFT, 1)] * 2]
    found = [
        ("a", "Dog", 0.1 + 0.8, LEFT),
        ("a", "Car", 0.7, RIGHT),
        ("a", "Dog", 0.8, RIGHT),
        ("b", "Dog", 0.6, LEFT),
        ("b", "Car", 0.1 + 0.2, LEFT),
        ("b", "Cat", 0.95, NOWHERE),
        *[("c", "Car", 0.65, LEFT)] * 2,
    ]
    labels = [[image, label, 1] for image, label, *_ in boxes] + [["a", "Car", 0], ["b", "Dog", 0], ["c", "Car", 0]]
    scene = Scene(
        folder,
        [[image, label, *box, 0, hidden] for image, label, box, hidden in boxes],
        [[image, label, score, *box] for image, label, score, box in found],
        labels,
    )
    scene.box_header.append("IsOccluded")
    with scene.evaluate(hierarchy=None, no_hierarchy=True, out=folder / "run") as run:
        yield run


def test_an_image_predicate_gives_what_those_images_give_alone(tmp_path):
    scene, kept = random_scene(tmp_path), [f"{number:04x}" for number in range(0, 40, 2)]
    whole = scene.evaluate().join_images([{"id": image, "camera": "rear"} for image in kept])
    alone = scene.evaluate(image_list=kept)
    for method, options in [
        ("thresholds", {"precision": 0.7}),
        ("thresholds", {"score": 0.4}),
        ("errors", {}),
        ("confusions", {}),
        ("confusion_matrix", {}),
    ]:
        assert getattr(whole, method)(where="camera = 'rear'", **options) == getattr(alone, method)(**options), method
    columns = ("suspicion", "image_id", "label", "score")
    suspects = picked(whole.label_errors(where="camera = 'rear'"), *columns)
    assert suspects == picked(alone.label_errors(), *columns)
    assert "label never verified" in {row[0] for row in suspects}


def test_a_box_predicate_drops_other_boxes_and_their_hits_but_no_false_positive(small):
    assert picked(small.thresholds(score=0, where="IsOccluded = 1"), "tp", "fp", "missed")[0] == (1, 5, 2)
    assert picked(small.confusions(where="IsOccluded = 0"), "true_label", "predicted_label") == [
        ("Car", "Dog"),
        ("Cat", "Car"),
        ("Cat", "Dog"),
    ]
    assert picked(small.confusions(where="IsOccluded = 1"), "true_label", "detections") == [("Cat", 2)]
    assert picked(small.thresholds(score=0, where="IsOccluded = 1 or image_id = 'z'"), "tp", "fp")[0] == (1, 5)
    assert picked(small.thresholds(score=0, where="IsOccluded = 1 and image_id = 'a'"), "tp", "fp")[0] == (1, 2)


def test_the_command_joins_images_and_refuses_what_would_have_no_effect(small, tmp_path):
    images = write_csv(tmp_path / "images.csv", ["id", "camera"], [["b", "rear"]])
    where = ("--where", "camera = 'rear'", "--images", images)
    assert command_rows("thresholds", small.path, *where)[0]["threshold"] == 0.1 + 0.2
    assert [row["image_id"] for row in command_rows("errors", small.path, "--labels", *where)] == ["b", "b"]
    assert "without --where" in command("errors", small.path, "--images", images, code=2).output
    assert "--where has no effect" in command("errors", small.path, "--mask-quality", *where, code=2).output
    assert "without --matrix" in command("errors", small.path, "--score", 1, code=2).output
    assert "leave out" in command("thresholds", small.path, "--apply", images, "--score", 1, code=2).output


def test_a_few_hits_do_not_read_as_certain(tmp_path):
    scene = Scene(tmp_path, [[n, "Car", *LEFT, 0] for n in "abc"], [[n, "Car", 0.5, *LEFT] for n in "abc"])
    run = scene.evaluate()
    for table in (run.thresholds(), run.thresholds(score=0.5)):
        assert picked(table, "tp", "precision", "precision_low")[0] == (3, 1, pytest.approx(3 / (3 + Z**2)))
    assert picked(run.thresholds(score=0.6), "precision_low")[0] == (None,)


def bound_coverage(detections, target, classes=400):
    """A score is its chance of being a hit, and scores are uniform, so the true precision from t up is (1 + t) / 2."""
    generator, truth, found = random.Random(0), [], []
    for label in range(classes):
        for image in range(detections):
            score = generator.random()
            truth.append({"image_id": image, "label": str(label), "confidence": int(generator.random() < score)})
            found.append({"image_id": image, "label": str(label), "score": score})
    run = oidsql.evaluate(pa.Table.from_pylist(truth), pa.Table.from_pylist(found), no_hierarchy=True)
    chosen = picked(run.thresholds(precision=target), "threshold", "precision_low")[1:]
    held = [low <= (1 + threshold) / 2 for threshold, low in chosen if threshold is not None]
    return sum(held) / len(held)


def test_the_bound_holds_at_a_threshold_chosen_on_the_same_data():
    assert 0.94 <= bound_coverage(100, 0.8) < 1


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_thresholds_survive_a_file_exactly(suffix, tmp_path, small, caplog):
    command("thresholds", small.path, "--out", path := tmp_path / f"thresholds.{suffix}")
    applied = small.thresholds(apply=path)
    assert "no threshold for 1 class ('Cat')" in caplog.text
    assert picked(applied, "label", "threshold", "tp", "fp", "missed") == [
        (None, None, 2, 3, 3),
        ("Car", 0.1 + 0.2, 1, 3, 0),
        ("Cat", None, 0, 0, 3),
        ("Dog", 0.1 + 0.8, 1, 0, 0),
    ]


def test_labels_and_scores_that_a_file_could_spoil(tmp_path):
    truth = [{"image_id": 1, "label": label, "confidence": 1} for label in ("-x", "007")]
    found = pa.table({"image_id": [1, 1], "label": ["-x", "007"], "score": pa.array([0.7, 0.1], pa.float32())})
    run = oidsql.evaluate(truth, found, no_hierarchy=True, out=tmp_path / "run")
    command("thresholds", run.path, "--out", tmp_path / "thresholds.csv")
    for table in (tmp_path / "thresholds.csv", run.thresholds(), found.rename_columns(["_", "name", "threshold"])):
        assert picked(run.thresholds(apply=table), "tp") == [(2,), (1,), (1,)]


def test_a_table_that_does_not_fit_is_reported(small, tmp_path):
    path = write_csv(tmp_path / "t.csv", ["name", "threshold"], [["Dog", 0.7], ["Car", 0.7], ["Yak", 0.1]])
    errors = command("thresholds", small.path, "--apply", path, "--format", "csv").stderr
    assert "lacks ('Yak')" in errors and "1 class ('Cat')" in errors
    first = command_rows("thresholds", small.path, "--apply", path, "--where", "image_id = 'a'")[0]
    assert (first["tp"], first["fp"], first["missed"]) == (1, 2, 1)
    for table, words in [
        ({"label": ["Yak"], "threshold": [0.5]}, "names no class"),
        ({"label": ["Dog", "Dog"], "threshold": [0.5, 0.6]}, "several thresholds"),
        ({"label": ["Dog"], "threshold": ["high"]}, "Write a number"),
        ({"label": ["Dog"], "score": [0.5]}, "needs the columns"),
    ]:
        with pytest.raises(oidsql.OidsqlError, match=words):
            small.thresholds(apply=pa.table(table))


def test_the_matrix_pairs_one_to_one_the_best_score_first(small):
    always = {("Dog", "Dog"): 1, ("Cat", "Dog"): 1, ("Cat", "Car"): 2, (NONE, "Car"): 1}
    assert matrix(small, score=0.5) == always | {("Car", "Dog"): 1}
    assert matrix(small, score=0.2) == always | {("Car", "Car"): 1, (NONE, "Dog"): 1}
    assert matrix(small, score=1) == {("Dog", NONE): 1, ("Cat", NONE): 3, ("Car", NONE): 1}
    assert small.confusion_matrix(0.5) == small.sql("from confusion_matrix(0.5)")


def test_without_a_score_the_matrix_names_the_threshold_of_best_f1(small):
    """F1 is 2/6 at the first hit, and 4/12 at the second; the higher threshold wins the tie."""
    assert matrix(small) == {("Dog", "Dog"): 1, ("Cat", NONE): 3, ("Car", NONE): 1}
    assert "--score 0.9," in command("errors", small.path, "--matrix").stdout
    assert "--score 0.9," in command("errors", small.path, "--matrix", "--format", "csv").stderr


def test_a_label_of_the_object_itself_is_no_confusion(tmp_path):
    run = Scene(tmp_path, [["a", "Dog", *LEFT, 0]], [["a", "Dog", 0.9, *LEFT]] * 2).evaluate()
    assert matrix(run, score=0) == {("Dog", "Dog"): 1, ("Animal", NONE): 1, (NONE, "Dog"): 1}


def assert_adds_up(run, where=None):
    found, boxes, detections = Counter(), Counter(), Counter()
    for actual, predicted, count in picked(run.confusion_matrix(0.3, where), "true_label", "predicted_label", "count"):
        found[actual] += count * (actual == predicted)
        boxes[actual] += count
        detections[predicted] += count
    counts = picked(run.thresholds(score=0.3, where=where), "label", "tp", "fp", "missed")
    assert counts[0][1]
    for label, tp, fp, missed in counts[1:]:
        assert (found[label], boxes[label], detections[label]) == (tp, tp + missed, tp + fp)


@pytest.mark.parametrize("case", ["oid-random-ties", "coco-random", "omnilabel-random", "vrd-random"])
def test_the_matrix_holds_each_box_and_detection_once(case, tmp_path):
    run = evaluate_case(case, tmp_path)
    assert_adds_up(run)
    halves = [run.thresholds(score=0.3, where=f"x_min {sign} y_min") for sign in ("<", ">=")]
    totals = [sum(pair) for pair in zip(*(picked(half, "tp", "fp", "missed")[0] for half in halves), strict=True)]
    assert [tuple(totals)] == rows(run, "select tp, fp, missed from counts_at(0.3) limit 1")
