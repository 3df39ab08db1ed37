"""Losses add up, and influence is a derivative."""

import pytest
from support import LEFT, RIGHT, Scene, command, command_rows, evaluate_case, random_coco, random_scene, rows

import oidsql
from oidsql.questions.runs.intervals import Ledger
from oidsql.questions.runs.slices import Selection, divide

VARIED = """
    oid-random-ties oid-group-weight-half oid-labels oid-no-predictions oidseg-random voc-weighted-random vrd-random
    vrd-recall-at-k coco-random-lattice coco-class-agnostic cocokp-random lvis-fixed-random omnilabel-random
"""


@pytest.fixture(scope="module")
def ranked(tmp_path_factory):
    """Four cars, and in order a hit, two false positives, two hits and a false positive: AP is (1 + 3/5 + 3/5) / 4."""
    places = zip("aabbcc", (LEFT, LEFT, RIGHT, LEFT, LEFT, RIGHT), (0.9, 0.8, 0.7, 0.6, 0.5, 0.4), strict=True)
    found = [[image, "Car", score, *box] for image, box, score in places]
    scene = Scene(tmp_path_factory.mktemp("ranked"), [[image, "Car", *LEFT, 0] for image in "abcd"], found)
    return scene.evaluate(out=scene.folder / "run", images=[{"id": name, "late": name > "b"} for name in "abcd"])


def test_a_false_positive_pays_for_the_corners_after_it_and_a_miss_for_itself(ranked):
    found = rows(ranked, "select image_id, reason, ap_loss from losses order by 1")
    each = pytest.approx(2 / (5 * 4))
    assert found == [("a", "duplicate", each), ("b", "no overlap", each), ("d", "no detection", 0.25)]


def test_each_hit_is_a_point_of_its_curve(ranked):
    found = rows(ranked, "select tp, fp, recall, precision, interpolated_precision from curve_points order by tp")
    assert found == [pytest.approx(row) for row in [(1, 0, 0.25, 1, 1), (2, 2, 0.5, 0.5, 0.6), (3, 2, 0.75, 0.6, 0.6)]]


def test_the_command_groups_by_any_column_and_splits_each_loss(ranked):
    parts = ("late", "ap_loss", "missed_loss", "false_positive_loss", "boxes", "detections")
    found = [[row[name] for name in parts] for row in command_rows("losses", ranked.path, "--by", "late")]
    assert found == [pytest.approx([True, 0.25, 0.25, 0, 1, 0]), pytest.approx([False, 0.2, 0, 0.2, 0, 2])]
    assert ranked.losses("score > 0.75")["ap_loss"].to_pylist() == pytest.approx([0.1])
    assert "The columns are" in command("losses", ranked.path, "--by", "lait", code=2).stderr


def test_a_box_that_is_right_only_at_lower_thresholds_is_loose():
    box = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 100, 100]}
    truth = {"images": [{"id": 1}], "categories": [{"id": 1, "name": "a"}], "annotations": [box | {"id": 1}]}
    run = oidsql.evaluate(truth, [box | {"bbox": [0, 0, 100, 72], "score": 1}])
    assert rows(run, "select reason, ap_loss from losses") == [("loose box", pytest.approx(0.5))]
    assert run.losses(figure="AP50")["ap_loss"].to_pylist() == [0]


@pytest.mark.parametrize("case", VARIED.split())
def test_the_losses_add_up_to_the_top_score_less_the_figure(case, tmp_path):
    run = evaluate_case(case, tmp_path, out=tmp_path / "run")
    top = 2 / 2.00001 if case.startswith("omnilabel") else 1
    assert sum(run.losses(by="reason")["ap_loss"].to_pylist()) == pytest.approx(top - run.headline, abs=1e-12)


@pytest.mark.parametrize("figure", ["AP75", "APm", "AR1", "AR100"])
def test_so_do_those_of_another_figure(figure):
    run = oidsql.evaluate(*random_coco(crowded=True, images=8))
    assert run.losses(figure=figure)["ap_loss"].to_pylist() == pytest.approx([1 - run.summary[figure]], abs=1e-12)


def test_a_change_splits_so_that_it_adds_up(tmp_path):
    scene = random_scene(tmp_path)
    a = scene.evaluate(out=tmp_path / "a")
    scene.predictions = [["zz", "Moon", 0.5, *LEFT], *(row for row in scene.predictions if row[1] != "Cat")]
    b = scene.evaluate(out=tmp_path / "b")
    by_class = command_rows("losses", a.path, b.path, "--by", "name")
    cat = a.to_dict()["per_class"]["Cat"]
    assert [(row["name"], row["difference"]) for row in by_class if row["difference"]] == [
        ("Cat", pytest.approx(-cat / 4))
    ]
    by_reason = oidsql.compare(a, b).losses(by=["reason", "IsOccluded"])["difference"].to_pylist()
    assert sum(by_reason) == pytest.approx(b.headline - a.headline, abs=1e-12)


def weighted_ap(curve, boxes, weights, hit_weight=1.0):
    """All-point AP, where each image counts for its weight. A row is an image and an amount, 0 if false."""
    hits = false = 0.0
    steps = []
    for image, amount in curve:
        hits, false = hits + amount * weights[image], false + weights[image] * (amount == 0)
        steps.append((amount * weights[image], hits * hit_weight / (hits * hit_weight + false)))
    total = sum(amount * weights[image] for image, amount in boxes)
    return sum(width * max(later for _, later in steps[place:]) for place, (width, _) in enumerate(steps)) / total


def assert_derivatives(run, selection, figure, *, is_normalized=False):
    """Where two precisions are equal, AP has a kink, so an influence may be anything between its two slopes."""
    session = run.tables()
    division = divide(session, selection)
    entries = session.rows(
        Ledger(session.protocol, session.data, division.measure(session, is_accounted=True), division)
    )
    images = dict(rows(run, "select image_key, image_id from stored_images"))
    even, step, kinks = dict.fromkeys(images.values(), 1.0), 1e-6, 0
    for key, image in images.items():
        found = sum(
            row["influence"] for row in entries if row["image_key"] == key and row["is_normalized"] == is_normalized
        )
        slopes = sorted((figure(even | {image: 1 + change}) - figure(even)) / change for change in (step, -step))
        assert slopes[0] - 1e-6 <= found <= slopes[1] + 1e-6
        kinks += slopes[1] - slopes[0] > 1e-3
    assert kinks < len(images) / 2


def mean_over_curves(run, sources, amount="1", chosen="true", normalizes=False):
    curves = []
    for detections, boxes in sources:
        for (label,) in rows(run, f"select distinct label from {boxes} where verdict != 'ignored' and {chosen}"):
            every = f"select image_id, {amount}, box_id from {boxes} where verdict != 'ignored' and label = '{label}'"
            own, eligible = rows(run, f"{every} and {chosen}"), rows(run, every)
            amounts = {box: float(size) for _, size, box in own}
            ranks = rows(
                run, f"select image_id, verdict, box_id from {detections} where label = '{label}' order by -score"
            )
            curve = [
                (image, amounts.get(box, 0))
                for image, verdict, box in ranks
                if verdict == "fp" or (verdict == "tp" and box in amounts)
            ]
            curves.append(
                (curve, [(image, float(size)) for image, size, _ in own], len(eligible) / len(own) if normalizes else 1)
            )
    return lambda weights: (
        sum(weighted_ap(curve, boxes, weights, scale) for curve, boxes, scale in curves) / len(curves)
    )


def test_influence_is_the_derivative_with_weighted_groups(tmp_path):
    run = random_scene(tmp_path, images=14, groups=0.5).evaluate(group_weight=0.5)
    figure = mean_over_curves(run, [("detections", "boxes")], "if(kind = 'group', 0.5, 1)")
    assert_derivatives(run, Selection(), figure)


def test_and_over_several_thresholds():
    run = oidsql.evaluate(*random_coco(images=12), iou=[0.5, 0.85])
    figure = mean_over_curves(run, [(f"detections_at({iou})", f"boxes_at({iou})") for iou in (0.5, 0.85)])
    assert_derivatives(run, Selection(), figure)


def test_and_of_normalized_ap_in_a_slice_of_boxes(tmp_path):
    run = random_scene(tmp_path, images=14, groups=0).evaluate(protocol="voc")
    figure = mean_over_curves(run, [("detections", "boxes")], chosen="IsOccluded = 0", normalizes=True)
    assert_derivatives(run, Selection("IsOccluded = 0"), figure, is_normalized=True)
