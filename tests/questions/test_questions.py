"""Errors, operating points, statistics and the catalogue."""

import json
import re

import pytest
from support import (
    LEFT,
    RIGHT,
    ROOT,
    SHARED,
    Scene,
    case_arguments,
    command,
    evaluate_case,
    needs_real_data,
    random_coco,
    random_scene,
    rows,
)

import oidsql
from oidsql.questions.runs import glossary
from oidsql.questions.runs.catalog import public_views


@pytest.fixture
def mistakes(tmp_path):
    """Two dogs and a cat. Only the first dog is found."""
    cat = (0.0, 0.25, 0.5, 0.75)
    predictions = [
        ["a", "Dog", 0.9, *LEFT],
        ["a", "Dog", 0.8, *LEFT],
        ["a", "Dog", 0.7, *cat],
        ["a", "Dog", 0.6, 0.5, 0.6, 0.5, 0.75],
        ["a", "Dog", 0.5, 0.0, 0.1, 0.5, 0.75],
        ["a", "Dog", 0.4, 0.9, 1, 0, 0.1],
        ["a", "Animal", 0.9, *LEFT],
        ["a", "Animal", 0.8, *LEFT],
        ["a", "Car", 0.99, *LEFT],
    ]
    return Scene(
        tmp_path, [["a", "Dog", *LEFT, 0], ["a", "Dog", *RIGHT, 0], ["a", "Cat", *cat, 0]], predictions
    ).evaluate()


def test_each_false_positive_gets_its_type_and_a_duplicate_is_no_confusion_with_its_parent(mistakes):
    assert rows(mistakes, "select error from errors where detection_id is not null order by detection_id") == [
        ("Dupe",),
        ("Cls",),
        ("Loc",),
        ("Both",),
        ("Bkg",),
        ("Dupe",),
    ]
    assert rows(mistakes, "select label, count(*) from errors where error = 'Miss' group by label") == [("Animal", 2)]
    assert rows(mistakes, "select true_label, predicted_label, relation from confusions") == [("Cat", "Dog", "sibling")]


def test_costs_are_what_a_repair_would_gain(mistakes):
    costs = {row["error"]: row["cost"] for row in mistakes.errors().to_pylist()}
    assert mistakes.errors()["baseline"][0].as_py() == pytest.approx((1 / 2 + 0 + 1 / 3) / 3)
    # Cls finds the cat; Loc finds the second dog, behind two false positives; Miss leaves Animal one box.
    expected = {
        "Cls": 1 / 3,
        "Loc": (1 / 2 * 2 / 4) / 3,
        "Both": 0,
        "Dupe": 0,
        "Bkg": 0,
        "Miss": (2 / 3) / 3,
        "FalsePos": 0,
        "FalseNeg": 1 - 5 / 18,
    }
    assert costs == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "figure"),
    [
        ("oid-random-ties", "mAP"),
        ("oid-group-weight-half", "mAP"),
        ("voc-weighted-random", "mAP"),
        ("lvis-random", "AP50"),
        ("coco-class-agnostic", "AP50"),
        ("cocosegm-random", "AP50"),
        ("cocokp-random", "AP50"),
    ],
)
def test_the_baseline_is_the_runs_own_figure(name, figure, tmp_path):
    run = evaluate_case(name, tmp_path)
    errors = run.errors().to_pylist()
    assert errors[0]["baseline"] == pytest.approx(run.summary[figure], abs=1e-12)
    assert sum(row["count"] for row in errors[:5]) == run.counts["fp"]


def test_a_parent_detection_on_an_object_annotated_only_as_that_parent_is_marked(tmp_path):
    run = Scene(tmp_path, [["a", "Animal", *LEFT, 0]], [["a", "Dog", 0.9, *LEFT]], [["a", "Dog", 0]]).evaluate()
    assert rows(run, "select true_label, predicted_label, relation from confusions") == [("Animal", "Dog", "child")]


def test_the_label_queue_holds_confident_unverified_and_untouched_detections(mistakes):
    assert [(row["label"], row["suspicion"]) for row in mistakes.label_errors(min_score=0.6).to_pylist()] == [
        ("Car", "label never verified"),
        ("Dog", "box may be missing"),
    ]


@needs_real_data
@pytest.mark.parametrize("name", ["val2017-200", "val2014-100"])
def test_tides_figures_are_reproduced(name, tmp_path):
    path = SHARED / "data" / "coco" / name / "expected.json"
    expected, found = (
        json.loads(path.read_text())["tide"],
        oidsql.evaluate(**case_arguments(path, tmp_path)).errors(tide=True).to_pylist(),
    )
    assert found[0]["baseline"] * 100 == pytest.approx(expected["AP50"], abs=1e-9)
    assert {row["error"]: row["cost"] * 100 for row in found} == pytest.approx(
        expected["dAP"] | expected["special"], abs=1e-9
    )
    assert {row["error"]: row["count"] for row in found[:6]} == expected["counts"]


@needs_real_data
def test_the_coco_papers_statistics_are_reproduced(tmp_path):
    folder = SHARED / "data" / "coco" / "val2014-100"
    expected = json.loads((folder / "statistics.json").read_text())
    run = oidsql.evaluate(**case_arguments(folder / "expected-segm.json", tmp_path))
    ours = "images, instances, crowds, classes_per_image, instances_per_image, median_relative_area"
    theirs = ("images", "instances", "crowds", "categories_per_image", "instances_per_image", "median_area_fraction")
    assert rows(run, f"select {ours} from dataset_statistics") == [
        pytest.approx([expected[name] for name in theirs], abs=1e-12)
    ]
    assert dict(rows(run, "select label, instances from class_statistics")) == expected["instances_per_category"]
    for counted, name in (("classes", "images_by_category_count"), ("instances", "images_by_instance_count")):
        assert (
            dict(rows(run, f"select per_image::varchar, images from count_histograms where counted = '{counted}'"))
            == expected[name]
        )
    mean, *classes = run.mask_quality().to_pylist()
    quality = expected["mask_quality"]
    assert (mean["pairs"], mean["mask_iou"]) == (
        quality["pairs"],
        pytest.approx(quality["mean_over_classes"], abs=1e-12),
    )
    assert {row["label"]: row["mask_iou"] for row in classes} == pytest.approx(quality["per_class"], abs=1e-12)


def test_statistics_count_an_object_once_whatever_its_ancestors(mistakes):
    assert rows(
        mistakes, "select images, instances, classes_per_image, median_relative_area from dataset_statistics"
    ) == [(1, 3, 2, 0.0625)]
    assert rows(mistakes, "select relative_area_up_to, instances from size_histogram") == [(0.1, 3)]
    assert rows(mistakes, "select present, absent, unverified_detections from label_coverage where label = 'Car'") == [
        (0, 0, 1)
    ]


@pytest.fixture
def ranked(tmp_path):
    """Four boxes. Down the scores: hit, hit and miss tied, miss, hit."""
    boxes = [[image, "Car", *LEFT, 0] for image in "abcd"]
    predictions = [
        ["a", "Car", 0.95, *LEFT],
        ["b", "Car", 0.85, *LEFT],
        ["b", "Car", 0.85, *RIGHT],
        ["c", "Car", 0.35, *RIGHT],
        ["c", "Car", 0.25, *LEFT],
    ]
    return Scene(tmp_path, boxes, predictions).evaluate()


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ({}, (0.25, 3, 2, 1)),
        ({"precision": 0.65}, (0.85, 2, 1, 2)),
        ({"precision": 0.7}, (0.95, 1, 0, 3)),
        ({"recall": 0.5}, (0.85, 2, 1, 2)),
        ({"recall": 0.9}, (None,) * 4),
    ],
)
def test_thresholds_keep_tied_scores_together(target, expected, ranked):
    assert [
        (row["threshold"], row["tp"], row["fp"], row["missed"]) for row in ranked.thresholds(**target).to_pylist()
    ] == [expected] * 2


def test_counts_at_any_score_and_calibration(ranked):
    assert rows(ranked, "select tp, fp, missed, f1 from counts_at(0.3) limit 1") == [(2, 2, 2, 0.5)]
    assert ranked.thresholds(score=0.3) == ranked.sql("from counts_at(0.3)")
    assert rows(ranked, "select image_id, fp, missed from image_metrics(0.3) where mistakes > 0") == [
        ("c", 1, 1),
        ("b", 1, 0),
        ("d", 0, 1),
    ]
    table = ranked.calibration(bins=2).to_pylist()
    assert [(row["detections"], row["precision"]) for row in table] == [(2, 0.5), (3, 2 / 3)]
    assert table[0]["expected_calibration_error"] == pytest.approx(2 / 5 * 0.2 + 3 / 5 * (2.65 / 3 - 2 / 3))


def test_explain_gives_every_row_of_an_image_its_rule(ranked):
    found = [(row["item"], row["verdict"], row["reason"], row["partner"]) for row in ranked.explain("b").to_pylist()]
    assert found == [
        ("box", "found", "matched", 2),
        ("detection", "tp", "matched", 20),
        ("detection", "fp", "no overlap", None),
    ]
    with pytest.raises(oidsql.OidsqlError, match="nearest ids are 'b'"):
        ranked.explain("b'; --")


def test_every_column_of_every_view_is_described_and_documented(tmp_path):
    manual = (ROOT / "docs" / "sql.md").read_text()
    assert [entry.name for entry in public_views() if f"`{entry.name}" not in manual] == []
    for run in (
        random_scene(tmp_path, images=3).evaluate(),
        oidsql.evaluate(*random_coco(images=3)),
        evaluate_case("vrd-labels", tmp_path),
    ):
        own = {row["column"] for row in run.sql().to_pylist() if row["description"] == glossary.OWN_COLUMN}
        assert own <= {"IsOccluded", "IsGroupOf", "iscrowd", "occluded", "night"}


def test_a_dataset_has_statistics_but_no_verdicts(tmp_path):
    folder = oidsql.import_dataset(random_coco()[0], out=tmp_path / "dataset")
    assert oidsql.open(folder).statistics()["images"].to_pylist() == [30]
    for arguments in (
        ["sql", "from boxes"],
        ["slice"],
        ["errors"],
        ["thresholds"],
        ["explain", "1"],
        ["report", "--out", tmp_path / "r.html"],
    ):
        assert "is a dataset, not a run" in command(arguments[0], folder, *arguments[1:], code=2).stderr


COOKBOOK = re.findall(r"## (.+?)\n.*?```sql\n(.+?)```", (ROOT / "docs" / "cookbook.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("query", [query for _, query in COOKBOOK], ids=[title for title, _ in COOKBOOK])
def test_each_cookbook_query_answers_on_the_demo(query, demo, tmp_path, monkeypatch):
    (tmp_path / "oidsql-demo").symlink_to(demo)
    monkeypatch.chdir(tmp_path)
    table = oidsql.open(demo / "baseline").sql(query)
    assert table.num_rows > 0
    assert all(column.null_count < table.num_rows for column in table.columns)
