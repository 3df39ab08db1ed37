"""Every question, asked of every protocol, has an answer or a refusal that says why it has none."""

import pytest
from support import evaluate_case

import oidsql
from oidsql.questions import QUESTIONS

CASES = {
    "oid-challenge": "oid-random-ties",
    "oid-v2": "oid-v2-random",
    "oid-seg": "oidseg-random",
    "oid-labels": "oid-random-ties",
    "oid-points": "oidpoints-random",
    "vrd": "vrd-random",
    **dict.fromkeys(("voc", "voc-weighted"), "voc-random"),
    **dict.fromkeys(("voc2007", "voc2012", "coco-bbox", "ultralytics"), "coco-random"),
    "coco-segm": "cocosegm-random",
    "coco-keypoints": "cocokp-random",
    "coco-obb": "cocoobb-random",
    "coco-panoptic": "cocopan-random",
    **dict.fromkeys(("dota", "dota-all-points"), "dota-random"),
    **dict.fromkeys(("lvis-bbox", "lvis-fixed-bbox"), "lvis-random"),
    **dict.fromkeys(("lvis-segm", "lvis-fixed-segm"), "lvis-segm-random"),
    "omnilabel": "omnilabel-random",
}
OF_SCORES = {"thresholds", "calibration", "label_errors"}
REFUSED = {"coco-panoptic": OF_SCORES, "oid-points": {*OF_SCORES, "errors", "confusions", "confusion_matrix"}}


def test_no_protocol_is_forgotten():
    assert CASES.keys() == oidsql.PROTOCOLS.keys()


@pytest.mark.parametrize("protocol", CASES)
def test_each_question_is_answered_or_refused_with_its_reason(protocol, tmp_path):
    run, refusals = evaluate_case(CASES[protocol], tmp_path, protocol=protocol), {}
    image_id = run.sql("select min(image_id) from boxes")[0][0].as_py()
    arguments = {"explain": [image_id], "slice": ["x_min is not null", "label", False, None, True]}
    for name in (question.method for question in QUESTIONS):
        try:
            assert getattr(run, name)(*arguments.get(name, ())).num_columns
        except oidsql.OidsqlError as error:
            refusals[name] = error
    if "segm" not in protocol:
        assert "needs COCO-style masks" in str(refusals.pop("mask_quality"))
    assert refusals.keys() == REFUSED.get(protocol, set()), refusals
    assert all("has no meaning for this run, since" in str(error) for error in refusals.values())
    assert oidsql.compare(run, run).summary["difference"] == 0
