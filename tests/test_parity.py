"""Every protocol gives the official evaluator's result."""

import json

import pytest
from support import CASES, SHARED, assert_agrees, case_arguments, evaluate_case, needs_real_data, refusal, rows

import oidsql

REAL = [*sorted(SHARED.glob("data/*/*/expected*.json")), *SHARED.glob("cases/oid-random-500-classes/expected.json")]
CLASSES = SHARED / "data" / "open-images" / "classes"


@pytest.mark.parametrize(
    "path", [*sorted(CASES.glob("*/expected*.json")), *REAL], ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_figures_are_the_references(path, tmp_path):
    reference = json.loads(path.read_text())
    expected, arguments = reference.get("recommended", reference), case_arguments(path, tmp_path)
    if expected.get("refuse"):
        assert "\n" in refusal(**arguments), "a refusal gives its remedy on a line of its own"
        return
    run = oidsql.evaluate(**arguments)
    assert_agrees(run, expected)
    if "counts" in expected and not arguments.get("group_weight"):
        counted = {row["label"]: {"gt": row["boxes"], "tp": row["tp"], "fp": row["fp"]} for row in run.class_rows}
        for label, wanted in expected["counts"].items():
            found = counted[label] | {"fn": counted[label]["gt"] - counted[label]["tp"]}
            assert all(found[name] == value for name, value in wanted.items() if name != "tn"), label


EVERY_PROTOCOL = [
    *("oid-random-ties", "oid-v2-random", "oid-v2-tfrecord", "oid-group-weight-half", "oidseg-random", "vrd-random"),
    *("voc-random", "voc-weighted-random", "coco-random", "coco-class-agnostic", "cocosegm-random", "cocokp-random"),
    *("lvis-random", "lvis-fixed-random", "lvis-segm-random", "lvis-fixed-segm-area-from-mask", "omnilabel-random"),
    *("dota-random", "cocoobb-random", "cocoobb-yolo-files", "ultralytics-random-ties"),
    *("oidpoints-random", "oidpoints-random-masks", "cocopan-random"),
]


@pytest.mark.parametrize("name", EVERY_PROTOCOL)
def test_a_stored_run_answers_every_question_with_the_same_figures(name, tmp_path):
    reference = json.loads((CASES / name / "expected.json").read_text())
    run = evaluate_case(name, tmp_path, out=tmp_path / "run")
    assert_agrees(run, reference.get("recommended", reference))

    assert rows(run, "select count(*), count(distinct detection_id), count(reason) from detections") == [
        (run.counts["detections"],) * 3
    ]
    assert rows(run, "select count(*) filter (verdict = 'tp'), count(*) filter (verdict = 'fp') from detections") == [
        (run.counts["tp"], run.counts["fp"])
    ]
    assert rows(run, "select count(*) from boxes where verdict = 'found'") == [(run.counts["tp"],)]
    if run.results.protocol.geometry.overlap_name:
        assert rows(run, "from detections except from detections_at(0.5)") == []
        assert rows(run, "from boxes except from boxes_at(0.5)") == []
    for figure, value in run.summary.items():
        if figure != "meanCorLoc" and (
            figure == run.headline_name or figure[-2:] in ("50", "10", "Pm", "Pr", "OU", "st")
        ):
            assert run.slice(figure=figure)["ap"][0].as_py() == pytest.approx(value, abs=1e-12), figure
    assert rows(run, "select ap from ap_of('boxes')") == [(pytest.approx(run.headline, abs=1e-12),)]
    assert all(check["ok"] for check in oidsql.verify(tmp_path / "run"))
    assert run.headline_name in run.report(tmp_path / "report.html").read_text()


@pytest.mark.parametrize("name", EVERY_PROTOCOL)
def test_an_imported_folder_gives_the_same_figures_with_its_own_or_new_predictions(name, tmp_path):
    arguments = case_arguments(CASES / name / "expected.json", tmp_path)
    scoring = {
        key: arguments.pop(key)
        for key in list(arguments)
        if key in ("protocol", "class_agnostic", "corloc", "group_weight", "dets_per_class")
    }
    direct = oidsql.evaluate(**arguments, **scoring)
    stated = {"truth_format": "yolo-obb"} if name == "cocoobb-yolo-files" else {}
    folder = oidsql.import_dataset(**arguments, **stated, out=tmp_path / "dataset")

    assert oidsql.evaluate(folder, **scoring).to_dict() == direct.to_dict()
    if name.startswith("cocopan"):
        assert "PNGs" in refusal(folder, arguments["predictions"])
    elif "predictions" in arguments:
        assert oidsql.evaluate(folder, arguments["predictions"], **scoring).to_dict() == direct.to_dict()


@needs_real_data
def test_voc2012_is_the_kits_all_points_figure(tmp_path):
    path = SHARED / "data" / "voc" / "voc2007-test" / "expected.json"
    run = oidsql.evaluate(**case_arguments(path, tmp_path) | {"protocol": "voc2012"})
    assert_agrees(run, json.loads(path.read_text())["all_points"])


@needs_real_data
class TestReleasedOpenImagesFiles:
    @pytest.fixture
    def files(self, tmp_path):
        # Tortoise is a challenge class; Magpie is only among the 600, under Bird; /m/0zzz is in neither hierarchy.
        (tmp_path / "boxes.csv").write_text(
            "ImageID,LabelName,XMin,XMax,YMin,YMax\na,/m/011k07,0,1,0,1\nb,/m/012074,0,1,0,1\n"
        )
        (tmp_path / "labels.csv").write_text("ImageID,Source,LabelName,Confidence\na,verification,/m/0zzz,1.0\n")
        (tmp_path / "found.csv").write_text("ImageID,LabelName,Score,XMin,XMax,YMin,YMax\nb,/m/015p6,0.9,0,1,0,1\n")
        return {
            "ground_truth": tmp_path / "boxes.csv",
            "predictions": tmp_path / "found.csv",
            "labels": tmp_path / "labels.csv",
        }

    @pytest.mark.parametrize(
        "classes", ["challenge-2019-classes-description-500.csv", "oid_object_detection_challenge_500_label_map.pbtxt"]
    )
    def test_the_600_class_files_narrow_to_the_challenges_500(self, files, classes):
        run = oidsql.evaluate(**files, hierarchy=CLASSES / "bbox_labels_600_hierarchy.json", classes=CLASSES / classes)
        by_name = {row["name"]: row["ap"] for row in run.class_rows}
        assert (len(run.class_rows), by_name["Bird"], by_name["Tortoise"], "Magpie" in by_name) == (500, 1, 0, False)

    def test_the_600_class_boxes_are_refused_with_the_500_class_hierarchy(self, files):
        assert "bbox_labels_600_hierarchy.json" in refusal(
            **files, hierarchy=CLASSES / "challenge-2019-label500-hierarchy.json"
        )

    def test_the_600_class_hierarchy_has_its_920_ancestor_pairs(self, files):
        run = oidsql.evaluate(**files, hierarchy=CLASSES / "bbox_labels_600_hierarchy.json")
        assert rows(
            run,
            "select count(*), sum(len(ancestors)), count(*) filter (len(parents) > 1) from classes where is_evaluated",
        ) == [(601, 920, 45)]
