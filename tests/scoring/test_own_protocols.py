"""A protocol is a value that a user can change."""

import json

import numpy as np
import pytest
from support import LEFT, RIGHT, Scene, command, random_coco

import oidsql
from oidsql.model.protocol import Cap, Figure

VOC = oidsql.PROTOCOLS["voc"]


@pytest.fixture
def scene(tmp_path):
    """Down the scores: a false positive, a tight hit, and a hit at IoU 0.6."""
    found = [["a", "Car", 0.9, *RIGHT], ["a", "Car", 0.8, *LEFT], ["b", "Car", 0.7, 0, 0.15, 0, 0.25]]
    return Scene(tmp_path, [["a", "Car", *LEFT, 0], ["b", "Car", *LEFT, 0]], found)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [({}, 2 / 3), ({"thresholds": (np.float64(0.75),)}, 1 / 4), ({"interpolation": "none"}, (1 / 2 + 2 / 3) / 2)],
)
def test_its_rules_apply_and_a_folder_keeps_them(changes, expected, scene, tmp_path):
    scene.evaluate(protocol=VOC.replace(name="mine", **changes), out=tmp_path / "run")
    run = oidsql.open(tmp_path / "run")
    assert (run.protocol, run.headline) == ("mine", pytest.approx(expected))
    assert run.slice()["ap"].to_pylist() == [pytest.approx(expected)]
    assert oidsql.evaluate(run.path).headline == pytest.approx(expected)
    command("verify", run.path)


def test_a_blend_needs_no_figure_for_its_parts(scene):
    """AP is 2/3, and the best detection of each image finds one box of two."""
    first = Figure("first", "recall", cap=1, pooled=True)
    figures = (Figure("blend", "weighted", parts=((Figure("ap"), 0.5), (first, 0.5))), first.replace(pooled=False))
    for some in (figures, figures[:1]):
        assert scene.evaluate(protocol=VOC.replace(name="mine", figures=some)).headline == pytest.approx(7 / 12)


def test_no_rule_hangs_on_a_name():
    truth, results = random_coco()
    ours = oidsql.evaluate(truth, results, protocol=oidsql.PROTOCOLS["coco-bbox"])
    renamed = oidsql.evaluate(truth, results, protocol=oidsql.PROTOCOLS["coco-bbox"].replace(name="mine"))
    assert (ours.protocol, ours.summary, ours.errors(tide=True)) == (
        "coco-bbox",
        renamed.summary,
        renamed.errors(tide=True),
    )


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"thresholds": (0.75,)}, "name of its own"),
        ({"name": "mine", "thresholds": (0.5, 0.75)}, "1 to 1 thresholds"),
        ({"name": "mine", "class_agnostic": True}, "is an option"),
        ({"name": "mine", "cap": Cap(0, "image")}, "at least 1"),
        ({"name": "mine", "shown_ranges": 9}, "shown_ranges"),
        ({"name": "mine", "headline_name": "AP"}, "headline_name"),
        ({"name": "mine", "figures": (Figure("a"), Figure("a"))}, "its own name"),
        ({"name": "mine", "figures": (Figure("a", "harmonic"),)}, "two parts"),
        ({"name": "mine", "figures": (Figure("a", cap=1),)}, "only a recall"),
        ({"name": "mine", "match_ties": ("score; drop",)}, "match_ties"),
    ],
)
def test_rules_that_cannot_hold_are_refused(changes, words, scene):
    assert words in scene.refusal(protocol=VOC.replace(**changes))


def test_two_protocols_of_one_name_are_not_compared_as_one(scene):
    runs = [scene.evaluate(protocol=VOC.replace(name="mine", thresholds=(iou,))) for iou in (0.5, 0.75)]
    assert not oidsql.compare(*runs).is_same_protocol


def test_a_stored_declaration_is_checked_too(scene, tmp_path):
    scene.evaluate(protocol=VOC.replace(name="mine"), out=tmp_path / "run")
    manifest = json.loads((path := tmp_path / "run" / "manifest.json").read_text())
    manifest["declaration"]["scoring"]["rank_ties"] = ["1); select 1"]
    path.write_text(json.dumps(manifest))
    assert "is damaged" in command("slice", tmp_path / "run", code=2).stderr


def test_a_manifest_without_its_figures_is_damaged(scene, tmp_path):
    scene.evaluate(out=tmp_path / "run")
    manifest = json.loads((path := tmp_path / "run" / "manifest.json").read_text())
    path.write_text(json.dumps(manifest | {"summary": {}}))
    assert "is damaged" in command("report", tmp_path / "run", "--out", tmp_path / "r.md", code=2).stderr
