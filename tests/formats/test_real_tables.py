"""Tables and COCO files as other tools write them. The scene has two boxes, and the first is found."""

import copy

import pyarrow as pa
import pytest
from support import command, command_rows, refusal, rows, write_csv, write_json

import oidsql

# Recall reaches a half, so 51 of COCO's 101 points have a precision of 1.
HALF = pytest.approx(51 / 101)
A, B = [10, 10, 40, 40], [100, 100, 50, 50]
TRUTH = {
    "images": [{"id": n, "file_name": f"{name}.jpg", "width": 200, "height": 200} for n, name in enumerate("ab", 1)],
    "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}],
    "annotations": [
        {"id": n, "image_id": n, "category_id": 1, "bbox": box, "area": box[2] * box[3], "iscrowd": 0}
        for n, box in enumerate((A, B), 1)
    ],
}
RESULTS = [{"image_id": 1, "category_id": 1, "bbox": A, "score": 0.9}]
FOUND = pa.table({"image": ["a"], "class": ["cat"], "bbox": [A], "score": [0.9]})


def ap(truth, found, **options):
    return oidsql.evaluate(truth, found, **options).summary["AP"]


def truth_with(first, second):
    truth = copy.deepcopy(TRUTH)
    for annotation, keys in zip(truth["annotations"], (first, second), strict=True):
        annotation.update(keys)
    return truth


def test_a_bare_width_beside_the_boxs_own_is_the_images(tmp_path):
    header = ["image", "width", "height", "class", "bbox_x", "bbox_y", "bbox_width", "bbox_height"]
    truth = write_csv(tmp_path / "t.csv", header, [["a", 200, 200, "cat", *A], ["b", 200, 200, "cat", *B]])
    assert ap(truth, FOUND, protocol="coco-bbox") == HALF


def test_other_keys_of_a_coco_file_are_only_data():
    extra = {"IsGroupOf": 1, "difficult": 1, "LabelName": "x", "attributes": {"occluded": True}}
    run = oidsql.evaluate(truth_with(extra | {"attributes": {}}, extra), RESULTS)
    assert run.summary["AP"] == HALF
    assert rows(run, "select occluded, difficult from boxes order by image_id") == [(None, 1), (True, 1)]


def test_a_difficult_box_of_a_table_does_not_count_under_coco(tmp_path):
    truth = pa.table({"image": ["a", "b"], "class": ["cat"] * 2, "bbox": [A, B], "difficult": [0, 1]})
    assert ap(truth, FOUND, out=tmp_path / "run") == pytest.approx(1)
    assert ap(tmp_path / "run", None) == pytest.approx(1)


def test_results_with_only_masks_are_scored_as_masks(tmp_path):
    # The two triangles have one box, and next to no pixel in common.
    upper, lower = [[10, 10, 50, 10, 50, 50]], [[10, 10, 10, 50, 50, 50]]
    truth = write_json(tmp_path / "t.json", truth_with({"segmentation": upper}, {"segmentation": lower, "bbox": A}))
    found = [{"image_id": image, "category_id": 1, "segmentation": upper, "score": 1 / image} for image in (1, 2)]
    assert ap(truth, found) == HALF
    assert command_rows("evaluate", truth, write_json(tmp_path / "p.json", found))["summary"]["AP"] == HALF


def test_an_empty_segmentation_is_no_mask():
    empty, drawn = {"segmentation": []}, {"segmentation": [[10, 10, 50, 10, 50, 50]]}
    assert "needs masks in the ground truth" in refusal(truth_with(empty, empty), RESULTS, protocol="coco-segm")
    assert "annotation 2: its segmentation is empty" in refusal(truth_with(drawn, empty), RESULTS, protocol="coco-segm")


def test_a_box_as_an_object_is_read_by_its_names():
    boxes = [{"bbox": {"ymin": y, "xmin": x, "ymax": y + h, "xmax": x + w}} for x, y, w, h in (A, B)]
    assert ap(truth_with(*boxes), pa.Table.from_pylist([RESULTS[0] | boxes[0]])) == HALF
    assert "has the fields p" in refusal(truth_with({"bbox": {"p": 1}}, {}), RESULTS)


def test_a_whole_coco_file_is_matched_through_its_own_lists():
    found = {
        "images": [{"id": 2, "file_name": "val/a.png"}, {"id": 1, "file_name": "b.jpg"}],
        "categories": [{"id": 2, "name": "Cat"}],
        "annotations": [RESULTS[0] | {"image_id": 2, "category_id": 2}],
    }
    assert ap(TRUTH, found) == HALF
    assert "lists its own images" in refusal(TRUTH, found | {"images": [{"id": 2, "file_name": "z.jpg"}]})
    twice = [{"id": 2, "file_name": "x/a.jpg"}, {"id": 1, "file_name": "y/a.jpg"}]
    assert "exactly one" in refusal(TRUTH, found | {"images": twice})
    unknown = found | {"categories": [{"id": 1, "name": "x"}], "annotations": [RESULTS[0] | {"image_id": 2}]}
    assert "--class-map=+0" in refusal(TRUTH, unknown)
    assert ap(TRUTH, unknown, class_map="+0") == HALF


def test_a_row_without_a_box_is_an_image_without_objects(tmp_path):
    header, lines = ["image", "class", "bbox", "note"], [["c", "", "", "x"], ["a", "cat", "10 10 40 40", "y"]]
    found = [["a", "", "", ""], ["c", "cat", "(10, 10, 40, 40)", 0.9], ["a", "cat", "[ 10.  10. 40. 40.]", 0.8]]
    found = write_csv(tmp_path / "p.csv", ["image", "class", "bbox", "score"], found)
    run = oidsql.evaluate(write_csv(tmp_path / "t.csv", header, lines), found)
    assert run.summary["AP"] == pytest.approx(0.5)
    assert rows(run, "select image_id, note from boxes") == [("a", "y")]
    assert "line 4: bbox is missing" in refusal(
        write_csv(tmp_path / "t.csv", header, [*lines, ["b", "cat", "", ""]]), found
    )


def test_a_table_without_classes(tmp_path):
    truth, found = pa.table({"image": ["a", "b"], "bbox": [A, B]}), FOUND.drop_columns("class")
    assert ap(truth, found) == HALF
    with_species = truth.append_column("species", [["x", "y"]])
    assert "--class-agnostic" in refusal(with_species, found)
    assert ap(with_species, found, class_agnostic=True) == HALF
    assert "row 2: bbox" in refusal(pa.table({"image": ["a", "b"], "bbox": [str(A), str(A + B)]}), found)
    submission = write_csv(tmp_path / "p.csv", ["image_id", "PredictionString"], [[1, "0.9 10 10 40 40"]])
    assert "--box-format xywh" in refusal(TRUTH, submission)
    assert "--class-agnostic" in refusal(TRUTH, submission, box_format="xywh")


def test_a_file_without_a_header_is_named_as_such(tmp_path):
    assert "has no header" in refusal(write_csv(tmp_path / "t.csv", ["a.jpg", *A, "cat"], []), FOUND)


@pytest.mark.parametrize("as_json", [False, True])
def test_hugging_faces_nested_objects(as_json):
    boxes = {"a": [A], "c": [], "b": [B]}
    if as_json:
        truth = [
            {"file_name": name, "objects": [{"bbox": box, "category": "cat"} for box in found]}
            for name, found in boxes.items()
        ]
    else:
        objects = [{"bbox": found, "categories": ["cat"] * len(found)} for found in boxes.values()]
        truth = pa.table({"image": [{"bytes": b"", "path": name} for name in boxes], "objects": objects})
    run = oidsql.evaluate(truth, FOUND)
    assert run.summary["AP"] == HALF
    assert rows(run, "select count(*) from images") == [(3,)]


def test_a_pandas_index_and_columns_of_any_type(tmp_path):
    pandas = pytest.importorskip("pandas")
    truth = pandas.DataFrame({"class": "cat", "bbox": [A, B], "odd": [tmp_path, 1j]}, index=["a", "b"])
    assert ap(truth, FOUND) == HALF


def test_polars_categoricals_and_lazy_frames():
    polars = pytest.importorskip("polars")
    truth = polars.LazyFrame({"image": ["a", "b"], "class": ["cat"] * 2, "bbox": [A, B]})
    assert ap(truth.cast({"class": polars.Categorical}), FOUND) == HALF


@pytest.mark.parametrize("library", ["pandas.DataFrame", "polars.LazyFrame", "pyarrow.table"])
def test_classes_as_a_table(library):
    module, name = library.split(".")
    frame = getattr(pytest.importorskip(module), name)
    run = oidsql.evaluate(TRUTH, RESULTS, classes=frame({"name": ["tabby"], "id": [1]}))
    assert [(row["name"], row["ap"]) for row in run.class_rows] == [("tabby", HALF)]
    assert "Name two of them id and name" in refusal(TRUTH, RESULTS, classes=frame({"a": ["tabby"], "b": [1]}))


@pytest.mark.parametrize(
    "cells",
    [
        [[], [A, B]],
        ["[]", str([tuple(A), tuple(B)])],
        ["[]", "[[ 10.  10.  40.  40.]\n [100. 100.  50.  50.]]"],
        [[], [dict(zip("xywh", box, strict=True)) for box in (A, B)]],
    ],
)
@pytest.mark.parametrize("as_json", [False, True])
def test_a_list_of_boxes_with_one_class(cells, as_json):
    truth = pa.table({"image": ["c", "a"], "class": ["cat"] * 2, "bbox": cells, "id": ["x", "y"]})
    as_json &= not isinstance(cells[0], str)
    run = oidsql.evaluate(truth.to_pylist() if as_json else truth, FOUND)
    assert run.summary["AP"] == HALF
    assert rows(run, "select x_min, id from boxes order by x_min") == [(10, "y"), (100, "y")]
    assert rows(run, "select count(*) from images") == [(2,)]


@pytest.mark.parametrize(
    ("labels", "cell", "words"),
    [
        (["cat"], [A, B], "line 3: bbox is a list of 2, but labels is not"),
        (["cat"], [], "line 3: bbox is a list of 0, but labels is not"),
        ("cat", [A, B[:3]], "line 3, box 2: bbox"),
        ("cat", str([A, B])[:-6], "line 3, box 1: bbox"),
        ("cat", "", "line 3, box 1: bbox"),
    ],
)
def test_a_faulty_list_of_boxes_is_located(labels, cell, words, tmp_path):
    lines = [["a", "cat", [A, B]], ["b", labels, cell]]
    assert words in refusal(write_csv(tmp_path / "t.csv", ["image", "labels", "bbox"], lines), FOUND)


def test_import_says_when_it_finds_no_class(tmp_path):
    truth = write_csv(tmp_path / "t.csv", ["image", "species", "bbox"], [["a", "cat", A], ["b", "dog", B]])
    assert "--columns LabelName=" in command("import", truth, "--out", tmp_path / "one").output
    named = command("import", truth, "--out", tmp_path / "two", "--columns", "LabelName=species")
    assert "--columns" not in named.output


def test_of_two_class_columns_the_one_with_the_truths_labels_is_read():
    truth = [{"image": "a", "class": "cat", "bbox": box} for box in (A, B)]
    assert ap(truth, [truth[0] | {"class": 15, "name": "cat", "score": 0.9}]) == HALF


def test_polars_side_tables_can_be_lazy_and_unused_columns_of_any_type():
    pl = pytest.importorskip("polars")
    found = pl.DataFrame(RESULTS).with_columns(unused=pl.lit(1, pl.Int128))
    assert ap(TRUTH, found, images=pl.LazyFrame(TRUTH["images"])) == HALF
