import re

import pyarrow as pa
import pytest
from support import LEFT, RIGHT, ROOT, Scene, by_label, evaluate_case, random_coco, random_scene, rows

import oidsql
from oidsql.formats.reading import roles


def column(table, name, key=None):
    values = table[name].to_pylist()
    return values if key is None else dict(zip(table[key].to_pylist(), values, strict=True))


@pytest.mark.parametrize(
    "name",
    [
        "oid-random-ties",
        "oid-group-weight-half",
        "voc-weighted-random",
        "coco-random",
        "omnilabel-random",
        "vrd-random",
        "oidseg-random",
    ],
)
def test_an_image_slice_equals_evaluating_those_images(name, tmp_path):
    run = evaluate_case(name, tmp_path)
    sliced = run.slice(by="ascii(md5(image_id)) % 2 as half")
    for half, ap, images in zip(*(column(sliced, name) for name in ("half", "ap", "images")), strict=True):
        chosen = [
            image
            for (image,) in rows(
                run, f"select image_id from images where is_evaluated and ascii(md5(image_id)) % 2 = {half}"
            )
        ]
        subset = evaluate_case(name, tmp_path, image_list=chosen)
        assert (ap, images) == (pytest.approx(subset.headline, abs=1e-12), subset.counts["images"])


def test_a_class_slice_equals_evaluating_those_classes(tmp_path):
    scene = random_scene(tmp_path)
    run = scene.evaluate()
    (tmp_path / "animals.txt").write_text("Animal\nDog\nCat\n")
    [row] = run.slice("'Animal' in subtree_of").to_pylist()
    assert (row["classes"], row["ap"]) == (3, pytest.approx(scene.evaluate(classes=tmp_path / "animals.txt").headline))
    assert column(run.slice(per_class=True), "ap", "label") == pytest.approx(by_label(run))
    assert column(run.slice(by="label"), "ap", "label") == pytest.approx(by_label(run))


@pytest.mark.parametrize(
    "by",
    ["IsOccluded", "IsGroupOf", "relative_area < 0.03", "IsOccluded = 1 and relative_area < 0.03", "annotated_label"],
)
def test_a_perfect_detector_is_perfect_in_every_slice(by, tmp_path):
    sliced = random_scene(tmp_path, perfect=True).evaluate().slice(by=by)
    assert sliced.num_rows > 1
    assert {*column(sliced, "ap"), *column(sliced, "normalized_ap"), *column(sliced, "recall")} == {1}


def test_a_perfect_detector_is_perfect_in_every_coco_slice():
    assert set(column(oidsql.evaluate(*random_coco(perfect=True)).slice(by=["occluded", "night"]), "ap")) == {1}


@pytest.fixture
def worked(tmp_path):
    """One small false positive on top, then a hit on a small occluded box and a hit on a large plain one."""
    large = (0.3, 1, 0.3, 1)
    scene = Scene(
        tmp_path,
        [["a", "Car", *LEFT, 0, 1], ["a", "Car", *large, 0, 0]],
        [["a", "Car", 0.9, 0.75, 1, 0, 0.25], ["a", "Car", 0.8, *LEFT], ["a", "Car", 0.7, *large]],
    )
    scene.box_header.append("IsOccluded")
    return scene.evaluate()


def test_a_false_positive_counts_under_both_values_of_a_box_column(worked):
    sliced = worked.slice(by="IsOccluded")
    assert column(sliced, "ap") == [1 / 2, 1 / 2]
    assert column(sliced, "normalized_ap") == pytest.approx([2 / 3, 2 / 3]), "each hit stands for two boxes"


def test_a_false_positive_counts_only_in_its_own_size_and_region(worked):
    assert column(worked.slice(by="relative_area < 0.1 as is_small"), "ap", "is_small") == {False: 1, True: 1 / 2}
    assert column(worked.slice("x_max < 0.5"), "ap") == [1]
    assert column(worked.slice("IsOccluded = 0 and relative_area > 0.1"), "ap") == [1]
    assert column(worked.slice(by="IsOccluded = 0 and relative_area > 0.1 as is_easy"), "ap", "is_easy") == {
        False: 1 / 2,
        True: 1,
    }


@pytest.mark.parametrize(
    "by", ["case when IsOccluded = 1 then 'hard' else 'easy' end", "coalesce(IsOccluded, 0) = 1 and label = 'Car'"]
)
def test_an_expression_that_hides_nulls_does_not_hide_false_positives(by, worked):
    assert column(worked.slice(by=by), "ap") == [1 / 2, 1 / 2]


def test_a_random_attribute_leaves_normalized_ap_level_and_a_weakness_shows(tmp_path):
    level = random_scene(tmp_path, images=2500).evaluate()
    sliced = level.slice(by="IsOccluded")
    assert column(sliced, "normalized_ap") == pytest.approx([level.headline] * 2, abs=0.02)
    assert max(column(sliced, "ap")) < level.headline - 0.05
    plain, occluded = column(
        random_scene(tmp_path, images=2500, weakness=0.5).evaluate().slice(by="IsOccluded"), "normalized_ap"
    )
    assert occluded < plain - 0.2


def test_the_macros_give_a_slices_figure_and_curve(tmp_path, worked):
    run = oidsql.evaluate(*random_coco())
    assert rows(run, "with mine as (from boxes where occluded) select ap from ap_of('mine')") == [
        (pytest.approx(run.slice("occluded")["ap"][0].as_py()),)
    ]
    assert dict(rows(run, "select label, ap from class_ap_of('boxes')")) == pytest.approx(by_label(run))
    assert rows(worked, "select recall, precision from curves_of()") == [
        (0.5, pytest.approx(2 / 3)),
        (1, pytest.approx(2 / 3)),
    ]


def test_image_attributes_can_be_joined_afterwards(tmp_path):
    scene = Scene(
        tmp_path,
        [["a", "Car", *LEFT, 0], ["b", "Car", *LEFT, 0], ["c", "Car", *LEFT, 0]],
        [["a", "Car", 0.9, *LEFT], ["b", "Car", 0.95, *RIGHT], ["c", "Car", 0.5, *LEFT]],
    )
    run = scene.evaluate()
    run.slice(by="image_id")
    run.join_images(pa.table({"ImageID": ["a", "b"], "weather": ["sun", "rain"]}))
    assert column(run.slice(by="weather"), "ap", "weather") == {"rain": 0, "sun": 1, None: 1}
    run.join_images(pa.table({"ImageID": ["a"], "camera": [1]}))
    assert column(run.slice(by="camera"), "images", "camera") == {1: 1, None: 2}
    with pytest.raises(oidsql.OidsqlError, match="shares no image id"):
        run.join_images(pa.table({"ImageID": ["a.jpg"], "weather": ["sun"]}))


@pytest.mark.parametrize(
    ("by", "words"),
    [
        ("IsOcluded", "IsOccluded.*\n.*image_id.*\n.*label"),
        ("1; drop view boxes", "not one SQL expression"),
        ("count(*)", "aggregates"),
        ("verdict", "not found"),
    ],
)
def test_a_faulty_expression_lists_the_columns(by, words, worked):
    with pytest.raises(oidsql.OidsqlError, match=words):
        worked.slice(by=by)


def test_pixel_sizes_are_null_without_image_sizes(worked):
    assert rows(worked, "select distinct pixel_area, aspect_ratio from boxes") == [(None, None)]


def test_a_sample_is_stable_nested_and_marked(tmp_path):
    scene = random_scene(tmp_path, images=300)
    small, large = (scene.evaluate(sample=share) for share in ("10%", 0.5))
    chosen = [
        {image for (image,) in rows(run, "select image_id from images where is_evaluated")} for run in (small, large)
    ]
    assert chosen[0] < chosen[1]
    assert 120 < len(chosen[1]) < 180
    assert small.headline == scene.evaluate(image_list=chosen[0]).headline
    assert small.to_dict()["is_subset"]
    assert any("4 of 4 classes" in warning and "read high" in warning for warning in small.warnings)
    assert "a subset" in small.report(tmp_path / "report.html").read_text()


def test_no_name_of_a_users_column_changes_an_answer(tmp_path):
    """Every word of our own SQL becomes a column of every input."""
    words = {
        word
        for path in (ROOT / "sql").glob("*/*")
        if path.parent.name in ("views", "questions", "rank", "macros")
        for word in re.findall(r"\bas (\w+)", path.read_text())
    }
    extras = dict.fromkeys(
        sorted(
            (words | {"bins", "iou", "min_score", "boxes"})
            - {"id", "name", "label", "score", "area", "width", "height", "frequency", "file_name"}
        ),
        "x",
    )
    extras = {word: value for word, value in extras.items() if roles.plain(word) not in roles.KNOWN}
    truth, results = random_coco(images=12)
    plain = oidsql.evaluate(truth, results)
    for entry in (*truth["images"], *truth["categories"], *truth["annotations"], *results):
        entry |= extras
    odd = oidsql.evaluate(truth, results)
    for relation in (
        "ap_of('boxes')",
        "error_costs",
        "confusions",
        "calibration()",
        "thresholds()",
        "image_metrics()",
        "dataset_statistics",
        "class_statistics",
        "size_histogram",
    ):
        assert odd.sql(f"from {relation}") == plain.sql(f"from {relation}"), relation
    assert odd.slice(by=["occluded", "night", "name"], intervals=True) == plain.slice(
        by=["occluded", "night", "name"], intervals=True
    )
    assert odd.explain(1) == plain.explain(1)
    assert odd.sql("from detections_at(0.75)").num_rows == len(results)
    assert odd.slice(by="boxes.source_classes")["ap"] == plain.slice()["ap"]
    assert "Worst images" in odd.report(tmp_path / "report.html").read_text()
