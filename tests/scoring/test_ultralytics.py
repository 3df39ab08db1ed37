"""The gap between COCO's figure and Ultralytics', rule by rule."""

import json

import pytest
from support import CASES, command, command_rows, evaluate_case, rows

import oidsql


def scene(truth, found):
    """Objects are (left, iscrowd), and detections (left, score)."""
    annotations = [{"image_id": 1, "category_id": 1, "bbox": [x, 0, 50, 50], "iscrowd": crowd} for x, crowd in truth]
    results = [{"image_id": 1, "category_id": 1, "bbox": [x, 0, 50, 50], "score": score} for x, score in found]
    return {"images": [{"id": 1}], "categories": [{"id": 1, "name": "a"}], "annotations": annotations}, results


def changes(first, second, sign):
    return {row["rule"]: sign * row["difference"] for row in oidsql.compare(first, second).rules.to_pylist()}


@pytest.mark.parametrize(
    ("truth", "found", "rule", "change", "last"),
    [
        ([(0, 0), (100, 1)], [(100, 0.9), (0, 0.8)], "ground truth", -0.5, 0.5),
        ([(0, 0), (0, 0)], [(0, 0.9)], "ground truth", 50 / 101, 1),
        ([(0, 0)], [*[(100, 0.9)] * 100, (0, 0.8)], "cap", 1 / 101, 1 / 101),
        ([(0, 0)], [(100, 0.5), (0, 0.5 + 1e-12)], "matching", -0.5, 0.5),
    ],
)
def test_each_rule_gets_its_own_part_of_the_gap(truth, found, rule, change, last):
    wanted = {"ground truth": 0, "cap": 0, "matching": 0, rule: change, "integration": -0.005 * last}
    coco, own = (oidsql.evaluate(*scene(truth, found), protocol=name) for name in ("coco-bbox", "ultralytics"))
    assert [changes(coco, own, 1), changes(own, coco, -1)] == [pytest.approx(wanted)] * 2


def test_the_command_and_the_page_lead_from_one_references_figure_to_the_others(tmp_path):
    expected = json.loads((CASES / "ultralytics-random" / "expected.json").read_text())
    for protocol in ("ultralytics", "coco-bbox"):
        evaluate_case("ultralytics-random", tmp_path, protocol=protocol, out=tmp_path / protocol)
    pair = tmp_path / "ultralytics", tmp_path / "coco-bbox"
    found = command_rows("compare", *pair, "--rules")
    gap = expected["pycocotools"]["AP"] - expected["summary"]["mAP50-95"]
    assert sum(row["difference"] for row in found) == pytest.approx(gap, abs=1e-9)
    assert "trapezoids" in command("compare", *pair, "--report", tmp_path / "page.html").stdout
    assert "trapezoids" in (tmp_path / "page.html").read_text()


def test_the_losses_add_up_to_what_the_figure_lacks_of_a_perfect_one(tmp_path):
    run = evaluate_case("ultralytics-random-ties", tmp_path)
    assert rows(run, "select sum(ap_loss) from losses") == [(pytest.approx(0.995 - run.headline, abs=1e-12),)]


def test_scores_that_tie_in_32_bits_tie_in_a_slice_too():
    run = oidsql.evaluate(*scene([(0, 0)], [(100, 0.5), (0, 0.5 + 1e-12)]), protocol="ultralytics")
    assert [run.headline, run.slice()["ap"][0].as_py()] == pytest.approx([0.4975] * 2)
