import pytest
from support import LEFT, RIGHT, Scene, command, command_rows, random_scene

import oidsql


@pytest.fixture
def pair(tmp_path):
    """A finds the dog. B finds the cat and, behind a false positive, the car."""
    boxes = [["a", "Dog", *LEFT, 0], ["b", "Cat", *LEFT, 0], ["c", "Car", *LEFT, 0]]
    Scene(tmp_path, boxes, [["a", "Dog", 0.9, *LEFT], ["a", "Animal", 0.9, *LEFT]]).evaluate(out=tmp_path / "a")
    Scene(
        tmp_path,
        boxes,
        [["b", "Cat", 0.9, *LEFT], ["c", "Car", 0.9, *RIGHT], ["c", "Car", 0.8, *LEFT], ["z", "Moon", 0.5, *LEFT]],
    ).evaluate(out=tmp_path / "b")
    return tmp_path / "a", tmp_path / "b"


def test_differences_are_b_minus_a_and_objects_count_once(pair):
    comparison = oidsql.compare(*pair)
    assert {row["label"]: row["difference"] for row in comparison.per_class.to_pylist()} == {
        "Animal": -0.5,
        "Car": 0.5,
        "Cat": 1,
        "Dog": -1,
    }
    assert [comparison.summary[name] for name in ("difference", "gained", "lost")] == [0, 2, 1]
    assert [(row["change"], row["label"]) for row in comparison.objects.to_pylist()] == [
        ("lost", "Dog"),
        ("gained", "Cat"),
        ("gained", "Car"),
    ]
    assert comparison.slice(by="image_id")["difference"].to_pylist() == [-1, 0.5, 0.5]
    assert [row["scope"] for row in command_rows("compare", *pair, "--by", "image_id")] == [
        "overall",
        "slice",
        "slice",
        "slice",
    ]


def test_the_gate_fails_only_on_a_larger_drop(tmp_path):
    boxes = [[image, "Car", *LEFT, 0] for image in "abcdefghij"]
    for name, found in (("a", 8), ("b", 7)):
        Scene(tmp_path, boxes, [[row[0], "Car", 0.9, *LEFT] for row in boxes[:found]]).evaluate(out=tmp_path / name)
    a, b = tmp_path / "a", tmp_path / "b"
    for first, second, drop, code in ((a, a, 0, 0), (b, a, 0, 0), (a, b, 0.1, 0), (a, b, 0.099, 1), (a, b, 5, 2)):
        command("compare", first, second, "--max-drop", drop, "--no-intervals", code=code)


@pytest.mark.parametrize(
    "change",
    [
        lambda scene: scene.boxes.pop(),
        lambda scene: scene.boxes[0].__setitem__(6, 1 - scene.boxes[0][6]),
        lambda scene: scene.labels.clear(),
    ],
)
def test_runs_on_different_ground_truth_are_refused(change, tmp_path):
    scene = random_scene(tmp_path)
    first = scene.evaluate()
    change(scene)
    with pytest.raises(oidsql.OidsqlError, match="different ground truth"):
        oidsql.compare(first, scene.evaluate())


def test_two_protocols_give_the_verdicts_that_changed(tmp_path):
    scene = Scene(
        tmp_path,
        [["a", "Car", *LEFT, 1]],
        [["a", "Car", 0.9, *LEFT], ["a", "Dog", 0.9, *LEFT], ["a", "Cat", 0.9, *LEFT]],
    )
    comparison = oidsql.compare(scene.evaluate(), scene.evaluate(protocol="oid-v2"))
    assert [tuple(row.values()) for row in comparison.verdicts.to_pylist()] == [
        ("ignored", "unverified class", "fp", "no box of class", 2),
        ("tp", "group hit", "ignored", "inside a group", 1),
    ]
    assert "no box of class" in comparison.report(tmp_path / "report.html").read_text()
    with pytest.raises(oidsql.OidsqlError, match="only their verdicts"):
        comparison.passes(0.01)
    scene.predictions.pop()
    with pytest.raises(oidsql.OidsqlError, match="both in their predictions and in their protocol"):
        oidsql.compare(comparison.a, scene.evaluate(protocol="oid-v2"))


def test_a_slice_by_attributes_that_differ_is_refused_until_both_runs_share_them(tmp_path):
    scene = Scene(tmp_path, [[image, "Car", *LEFT, 0] for image in "ab"], [["a", "Car", 0.9, *LEFT]])
    tables = [
        [{"id": image, "weather": value} for image, value in zip("ab", values, strict=True)]
        for values in (("fog", "sun"), ("sun", "fog"))
    ]
    a, b = (scene.evaluate(images=table) for table in tables)
    with pytest.raises(oidsql.OidsqlError, match="different values"):
        oidsql.compare(a, b).slice(by="weather")
    assert "do not share the values of weather" in oidsql.compare(a, b).report(tmp_path / "report.html").read_text()
    assert oidsql.compare(a, b.join_images(tables[0])).slice(by="weather")["difference"].to_pylist() == [0, 0]
