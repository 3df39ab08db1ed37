"""`oidsql.coco.COCOeval` beside pycocotools' own."""

import pickle

import numpy as np
import pytest
from loops import as_run_lengths, evaluated, figures, loaded, plain_scene, real, reference, with_keypoints, with_masks
from pycocotools import cocoeval
from support import needs_real_data, random_coco, rows

import oidsql
from oidsql.coco import COCOeval


def assert_same(scene, kind="bbox", **params):
    (ours, printed), (theirs, expected) = (
        evaluated(evaluator, loaded(*scene), kind, **params) for evaluator in (COCOeval, cocoeval.COCOeval)
    )
    assert printed == expected
    assert ours.eval["counts"] == theirs.eval["counts"]
    for name in ("precision", "recall", "scores"):
        np.testing.assert_allclose(ours.eval[name], theirs.eval[name], rtol=0, atol=1e-12, err_msg=name)
    np.testing.assert_allclose(ours.stats, theirs.stats, rtol=0, atol=1e-12)
    assert (theirs.eval["precision"] > 0).any()
    return ours


@pytest.mark.parametrize("kind", ["bbox", "segm", "keypoints"])
def test_the_parameters_start_as_pycocotools(kind):
    ours, theirs = vars(oidsql.coco.Params(kind)), vars(cocoeval.Params(kind))
    assert {name: np.asarray(value).tolist() for name, value in ours.items()} == {
        name: np.asarray(value).tolist() for name, value in theirs.items()
    }


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"imgIds": [9, 3, 3, 4, 5, 999], "catIds": [3, 1, 77]},
        {"maxDets": [300, 2, 5], "iouThrs": np.array([0.75, 0.3, 0.5])},
        {"maxDets": [3], "recThrs": np.linspace(0, 1, 11)},
        {"useCats": 0, "catIds": [3, 1]},
        {"areaRng": [[0, 1e10], [0, 1000], [1000, 1200]], "areaRngLbl": ["all", "small", "odd"]},
        {"iouThrs": np.linspace(0.05, 1, 20)},
    ],
    ids=lambda params: ",".join(params) or "defaults",
)
def test_boxes_under_each_parameter(params):
    assert_same(random_coco(len(params), 12, crowded=True), **params)


def test_masks_are_sized_as_their_results_were_loaded():
    truth, results = with_masks(*plain_scene(1, 12))
    truth["annotations"] = as_run_lengths(truth["annotations"], keep=["bbox"])
    by_box, by_mask = (assert_same((truth, as_run_lengths(results, keep=keep)), "segm") for keep in (["bbox"], []))
    assert by_box.stats[3] != by_mask.stats[3]
    with_boxes = as_run_lengths(results, keep=["bbox"])
    run = oidsql.evaluate(truth, with_boxes, protocol="coco-segm", size_by_masks=True)
    assert figures(run) == reference(truth, as_run_lengths(results), "segm")


@pytest.mark.parametrize("params", [{}, {"kpt_oks_sigmas": np.full(17, 0.02)}])
def test_keypoints(params):
    assert_same(with_keypoints(*random_coco(2, 12)), "keypoints", **params)


@needs_real_data
@pytest.mark.parametrize(
    ("name", "results", "kind"),
    [("val2017-200", "dt", "bbox"), ("val2014-100", "dt-segm", "segm"), ("keypoints-crowded", "dt", "keypoints")],
)
def test_real_results(name, results, kind):
    assert_same(real(name, results), kind)


def test_its_run_answers_questions_and_what_it_lacks_names_the_way():
    truth, results = random_coco()
    judge = evaluated(COCOeval, loaded(truth, results))[0]
    assert (judge.run.protocol, figures(judge.run)) == ("coco-bbox", reference(truth, results))
    hidden = sum(row["occluded"] for row in truth["annotations"] if row["image_id"] % 3 == 0)
    query = "select count(*), min(name) from boxes join images using (image_id) where night and occluded"
    assert rows(judge.run, query) == [(hidden, "class 1")]
    with pytest.raises(oidsql.OidsqlError, match=r"evalImgs.*run\.sql.*oidsql\.Metric"):
        _ = judge.evalImgs
    assert pickle.loads(pickle.dumps(judge)).stats.tolist() == judge.stats.tolist()
    judge.params.imgIds = [1]
    with pytest.raises(oidsql.OidsqlError, match="changed since"):
        judge.accumulate()


def test_no_results_score_0_and_swapped_sides_are_refused():
    truth, results = loaded(*random_coco())
    assert evaluated(COCOeval, (truth, type(truth)()))[0].stats[0] == 0
    with pytest.raises(oidsql.OidsqlError, match="swapped"):
        COCOeval(results, truth, "bbox").evaluate()
