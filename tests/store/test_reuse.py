"""A stored folder gives the figures of the files that it came from, and no detection is counted twice."""

import gzip
import os

import pytest
from support import LEFT, Scene, command, random_coco, random_scene, refusal, write_json

import oidsql

NAMES = ["class 1", "class 2", "class 3"]


@pytest.mark.parametrize("has_new_predictions", [True, False])
@pytest.mark.parametrize("by_name", [True, False])
def test_a_longer_class_list_brings_back_the_classes_that_a_run_left_out(has_new_predictions, by_name, tmp_path):
    truth, results = random_coco()
    expected = oidsql.evaluate(truth, results).summary
    fix = {"class_map": "names"} if by_name else {}
    if by_name:
        results = [result | {"category_id": f"class {result['category_id']}"} for result in results]
    assert oidsql.evaluate(truth, results, classes=NAMES[:2], out=tmp_path / "run", **fix).summary != expected
    again = {"predictions": results, **fix} if has_new_predictions else {}
    assert oidsql.evaluate(tmp_path / "run", classes=NAMES, **again).summary == expected


def test_a_longer_list_of_bare_names_numbers_the_classes_again(tmp_path):
    scene = Scene(tmp_path, [["a", label, *LEFT, 0] for label in range(3)], [["a", 2, 0.9, *LEFT]])
    scene.evaluate(protocol="oid-v2", hierarchy=None, classes=NAMES[:2], out=tmp_path / "run")
    assert oidsql.evaluate(tmp_path / "run", classes=NAMES).headline == pytest.approx(1 / 3)


def test_what_a_folder_cannot_tell_is_refused(tmp_path):
    truth, results = random_coco()
    truth["categories"].pop()
    oidsql.evaluate(truth, results, out=tmp_path / "run")
    assert "does not say" in refusal(tmp_path / "run", classes={1: "a", 3: "c"})
    assert "swap them back" in refusal(tmp_path / "run", truth_box_format="yxhw")

    scene = random_scene(tmp_path, images=3)
    scene.evaluate(expand_predictions=True, out=tmp_path / "expanded")
    other = write_json(tmp_path / "flat.json", {"Subcategory": [{"LabelName": name} for name in ("Dog", "Cat", "Car")]})
    assert "stored hierarchy" in refusal(tmp_path / "expanded", hierarchy=other)


@pytest.mark.parametrize(
    ("name", "repeat"),
    [
        ("link.csv", lambda path, other: other.symlink_to(path)),
        ("hard.csv", os.link),
        ("copy.csv", lambda path, other: other.write_bytes(path.read_bytes())),
        ("packed.csv.gz", lambda path, other: other.write_bytes(gzip.compress(path.read_bytes()))),
    ],
)
def test_the_same_predictions_twice_are_refused(name, repeat, tmp_path):
    scene = random_scene(tmp_path, images=3)
    path = scene.files()["predictions"]
    repeat(path, tmp_path / name)
    assert "iven twice" in scene.refusal(predictions=[path, tmp_path / name])


def test_a_table_twice_is_refused_but_two_halves_are_one_list():
    truth, results = random_coco(images=3)
    assert "iven twice" in refusal(truth, [results, results])
    assert oidsql.evaluate(truth, [results[:4], results[4:8]]).summary == oidsql.evaluate(truth, results[:8]).summary


def test_it_is_said_when_stored_predictions_are_used(demo):
    assert "stored in" in command("evaluate", demo / "baseline").stderr
    assert "'baseline.csv'" in command("evaluate", demo / "baseline", "--format", "json").stderr
    assert command("evaluate", demo / "baseline", demo / "improved.csv").stderr == ""
