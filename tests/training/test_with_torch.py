"""Beside real torch, torchmetrics and Lightning, and the manual's examples. They skip where those are not installed."""

import json
import os
import pickle
import re
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from loops import fed, figures, per_image, plain_scene, real, reference, with_masks, without
from support import ROOT, needs_real_data, random_coco, write_json
from vision import import_torchvision

import oidsql

pytestmark = [
    pytest.mark.skipif(not find_spec("torch") and not os.environ.get("CI"), reason="torch is not installed"),
    pytest.mark.xdist_group("torch"),
]
PYCOCOTOOLS, TORCHMETRICS, DISTRIBUTED, LIGHTNING = re.findall(
    r"```python\n(.+?)```", (ROOT / "docs/training.md").read_text(), re.DOTALL
)
THEIR_NAMES = "map map_50 map_75 map_small map_medium map_large mar_1 mar_10 mar_100 mar_small mar_medium mar_large"


@pytest.fixture(scope="module")
def torch():
    import_torchvision()
    return sys.modules["torch"]


def assert_agrees_with_torchmetrics(found, targets, iou_type="bbox"):
    from torchmetrics.detection import MeanAveragePrecision

    # By default it rounds these to float32.
    points = {"iou_thresholds": np.linspace(0.5, 0.95, 10).tolist(), "rec_thresholds": np.linspace(0, 1, 101).tolist()}
    theirs = fed(MeanAveragePrecision(iou_type=iou_type, class_metrics=True, **points), found, targets).compute()
    run = fed(oidsql.Metric(protocol=f"coco-{iou_type}"), found, targets).compute()
    assert 0.02 < run.headline < 0.98
    expected = [float(theirs[name]) for name in THEIR_NAMES.split()]
    assert [-1 if figure is None else figure for figure in figures(run)] == pytest.approx(expected, abs=1e-7)
    by_class = dict(zip(theirs["classes"].tolist(), theirs["map_per_class"].tolist(), strict=True))
    assert {name: ap for name, ap in run.to_log().items() if "/" in name} == pytest.approx(
        {f"AP/{label}": ap for label, ap in by_class.items() if ap >= 0}, abs=1e-7
    )


@pytest.mark.parametrize("seed", range(2))
def test_boxes_agree_with_torchmetrics(seed, torch):
    assert_agrees_with_torchmetrics(*per_image(*random_coco(seed, 12, crowded=bool(seed)), torch.tensor))


def test_masks_agree_with_torchmetrics(torch):
    found, targets = per_image(*with_masks(*plain_scene(1, 12)), torch.tensor)
    assert_agrees_with_torchmetrics(found, without(targets, "area"), "segm")


@needs_real_data
def test_a_real_detector_agrees_with_torchmetrics(torch):
    from torchmetrics.detection import MeanAveragePrecision

    found, targets = per_image(*real("val2017-200"), torch.tensor)
    theirs = fed(MeanAveragePrecision(rec_thresholds=np.linspace(0, 1, 101).tolist()), found, targets).compute()
    expected = [float(theirs[name]) for name in THEIR_NAMES.split()]
    assert figures(fed(oidsql.Metric(), found, targets).compute()) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("declared", ["XYWH", "CXCYWH"])
def test_torchvisions_declared_format_is_used_and_never_overruled(declared, torch):
    from torchvision import ops, tv_tensors

    def boxes(image):
        converted = ops.box_convert(image["boxes"], "xyxy", declared.lower())
        return tv_tensors.BoundingBoxes(converted, format=declared, canvas_size=(480, 640))

    found, targets = per_image(*plain_scene(), torch.tensor)
    targets = [image | {"boxes": boxes(image)} for image in targets]
    for options in ({}, {"truth_box_format": declared.lower()}):
        assert figures(fed(oidsql.Metric(**options), found, targets).compute()) == reference(*plain_scene())
    with pytest.raises(oidsql.OidsqlError, match="Leave truth_box_format out"):
        oidsql.Metric(truth_box_format="xyxy").update(found, targets)


def test_half_precision_and_gradients(torch):
    box = torch.tensor([[8.0, 8, 64, 64]], requires_grad=True)
    found = {"boxes": box.bfloat16(), "labels": torch.tensor([1]), "scores": torch.tensor([0.5]).half()}
    assert oidsql.evaluate([{"boxes": box, "labels": [torch.tensor(1)]}], [found]).headline == 1


RANKS = """
import json, multiprocessing, pickle, sys
import torch, oidsql.api.metric

def work(rank):
    torch.distributed.init_process_group("gloo", "file://" + sys.argv[1] + "/meeting", rank=rank, world_size=3)
    for dataset in datasets:
        exec(example, names := {"dataset": dataset, "model": list})
        run = names["run"]
        print(json.dumps([run.counts["images"], len(names["metric"]), *run.summary.values()]) + "\\n", end="")

example, datasets = pickle.load(sys.stdin.buffer)
ranks = [multiprocessing.get_context("fork").Process(target=work, args=[rank]) for rank in range(3)]
[rank.start() for rank in ranks]
[rank.join() for rank in ranks]
"""


def test_three_ranks_with_a_padded_sampler_each_get_the_single_process_figure(tmp_path):
    scene = random_coco(images=31)
    sides = per_image(*scene)
    datasets = [list(zip(*(without(side, *keys) for side in sides), strict=True)) for keys in ((), ("image_id",))]
    done = subprocess.run(
        [sys.executable, "-c", RANKS, tmp_path],
        input=pickle.dumps((DISTRIBUTED, datasets)),
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        timeout=120,
    )
    answers = [json.loads(line) for line in done.stdout.splitlines() if line.startswith(b"[3")]
    assert [answer[:2] for answer in answers] == [[31, 11]] * 6, done.stderr.decode()
    assert [answer[2:] for answer in answers] == [reference(*scene)] * 6


def test_the_manuals_other_examples(torch, tmp_path, monkeypatch):
    import lightning

    truth, results = random_coco()
    found, targets = per_image(truth, results, torch.tensor)
    monkeypatch.chdir(tmp_path)
    write_json("instances.json", truth), write_json("results.json", results)
    names = {"loader": [(found[:9], targets[:9]), (found[9:], targets[9:])], "model": list}
    for example in (PYCOCOTOOLS, TORCHMETRICS):
        exec(example, names)
        assert figures(names["run"]) == reference(truth, results)
    exec(LIGHTNING, names)
    trainer = lightning.Trainer(accelerator="cpu", logger=False, enable_progress_bar=False)
    loader = torch.utils.data.DataLoader(names["loader"], batch_size=None, collate_fn=tuple)
    assert trainer.validate(names["Detector"](list), loader)[0]["val/AP"] == pytest.approx(names["run"].headline)
