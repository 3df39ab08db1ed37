"""What must hold for any input."""

import math
import random

import pytest
from support import LEFT, RIGHT, Scene, by_label, random_coco, random_scene, rows

import oidsql

SEEDS = range(3)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("protocol", ["oid-challenge", "oid-v2", "voc", "voc-weighted"])
def test_perfect_detections_score_one(tmp_path, seed, protocol):
    assert (
        random_scene(tmp_path, seed, perfect=True)
        .evaluate(protocol=protocol, **_own_classes(tmp_path, protocol))
        .headline
        == 1
    )


def _own_classes(tmp_path, protocol):
    """Without expansion, the detections of the parent class have no boxes."""
    (tmp_path / "classes.txt").write_text("Dog\nCat\nCar\n")
    return {} if protocol == "oid-challenge" else {"classes": tmp_path / "classes.txt"}


@pytest.mark.parametrize("protocol", ["coco-bbox", "voc2007", "voc2012"])
def test_coco_ground_truth_scores_one_against_itself_even_with_an_id_of_zero(protocol):
    truth, results = random_coco(perfect=True)
    truth["annotations"][0]["id"] = 0
    assert oidsql.evaluate(truth, results, protocol=protocol).headline == 1


@pytest.mark.parametrize("seed", SEEDS)
def test_a_monotone_change_of_scores_and_the_row_order_change_nothing(tmp_path, seed):
    scene = random_scene(tmp_path, seed)
    before = by_label(scene.evaluate())
    for row in scene.predictions:
        row[2] = 30 * math.log(row[2])
    for table in (scene.predictions, scene.labels):
        random.Random(seed).shuffle(table)
    assert by_label(scene.evaluate()) == before


def test_every_input_detection_appears_once_with_its_reason(tmp_path):
    boxes = [["a", "Dog", *LEFT, 0], ["a", "Car", 0.5, 1, 0.5, 1, 1], ["b", "Cat", *LEFT, 0]]
    judged = [
        (["a", "Dog", 0.9, *LEFT], "tp", "matched"),
        (["a", "Dog", 0.8, *LEFT], "fp", "duplicate"),
        (["a", "Dog", 0.7, 0, 0.1, 0, 0.25], "fp", "low overlap"),
        (["a", "Dog", 0.6, *RIGHT], "fp", "no overlap"),
        (["a", "Car", 0.9, *RIGHT], "tp", "group hit"),
        (["a", "Car", 0.8, *RIGHT], "ignored", "inside a group"),
        (["a", "Cat", 0.5, *LEFT], "ignored", "unverified class"),
        (["b", "Car", 0.5, *LEFT], "fp", "verified absent"),
        (["b", "Dog", 0.5, *LEFT], "fp", "no box of class"),
        (["b", "Cat", 0.5, 0.2, 0.2, 0, 1], "ignored", "flat box"),
        (["b", "Moon", 0.5, *LEFT], "ignored", "class outside the hierarchy"),
        (["c", "Dog", 0.5, *LEFT], "ignored", "unknown image"),
    ]
    run = Scene(tmp_path, boxes, [row for row, *_ in judged], [["b", "Car", 0], ["b", "Dog", 1]]).evaluate()

    found = rows(
        run,
        "select image_id, label, score, x_min, x_max, y_min, y_max, verdict, reason from "
        "detections order by detection_id",
    )
    assert found == [(*row, verdict, reason) for row, verdict, reason in judged]
    assert rows(run, "select object_id, label, annotated_label, verdict, reason from boxes order by box_id") == [
        (1, "Dog", "Dog", "found", "matched"),
        (1, "Animal", "Dog", "missed", "no detection"),
        (2, "Car", "Car", "found", "group hit"),
        (3, "Cat", "Cat", "missed", "no detection"),
        (3, "Animal", "Cat", "missed", "no detection"),
    ]
    assert rows(run, "select overlap from detections where reason = 'low overlap'") == [(pytest.approx(0.4),)]


def test_threads_and_memory_change_no_byte_of_a_run(tmp_path):
    scene = random_scene(tmp_path, images=300)
    for name, limits in {"one": {"threads": 1}, "many": {"threads": 4, "memory_limit": "200MB"}}.items():
        scene.evaluate(out=tmp_path / name, **limits)
    for path in (tmp_path / "one").iterdir():
        assert path.read_bytes() == (tmp_path / "many" / path.name).read_bytes(), path.name


def test_a_run_without_a_folder_saves_the_same_bytes_later(tmp_path):
    scene = random_scene(tmp_path)
    scene.evaluate(out=tmp_path / "direct")
    scene.evaluate().save(tmp_path / "saved")
    assert (tmp_path / "saved" / "manifest.json").read_bytes() == (tmp_path / "direct" / "manifest.json").read_bytes()


def test_a_run_keeps_its_rows_when_the_file_is_overwritten_before_they_are_asked_for(tmp_path):
    scene = Scene(tmp_path, [["a", "Car", *LEFT, 0]], [["a", "Car", 0.9, *LEFT]])
    run = scene.evaluate()
    (tmp_path / "predictions.csv").write_text("something else")
    assert rows(run, "select score, verdict from detections") == [(0.9, "tp")]
    assert [item.sha256 for item in run.tables().folder.manifest.inputs if item.role == "predictions"] == [None]
