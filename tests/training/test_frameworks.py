"""Each framework's objects give pycocotools' figures. The stand-ins have the fields of the frameworks' own classes."""

from types import SimpleNamespace

import numpy as np
import pytest
from loops import (
    as_run_lengths,
    fed,
    figures,
    loaded,
    per_image,
    plain_scene,
    reference,
    with_keypoints,
    with_masks,
    without,
)
from support import random_coco, refusal

import oidsql

SIZE = np.array([640, 480, 640, 480])


class Instances(SimpleNamespace):
    """Detectron2's."""

    def get_fields(self):
        return {name: value for name, value in vars(self).items() if name != "image_size"}


def wrapped(values):
    return SimpleNamespace(tensor=values)


def by_id(found, targets):
    return {image["image_id"]: rest for image, rest in zip(found, without(found, "image_id"), strict=True)}, targets[
        ::-1
    ]


def hugging_face(found, targets):
    def target(image):
        low, high = image["boxes"][:, :2], image["boxes"][:, 2:]
        sizes = {"size": np.array([960, 1280]), "orig_size": np.array([480, 640]), "area": image["area"] * 4}
        boxes = np.hstack([(low + high) / 2, high - low]) / SIZE
        return sizes | {"image_id": np.array([image["image_id"]]), "class_labels": image["labels"], "boxes": boxes}

    return without(found, "image_id"), list(map(target, targets))


def detectron2_outputs(found):
    fields = ({"pred_boxes": wrapped(i["boxes"]), "scores": i["scores"], "pred_classes": i["labels"]} for i in found)
    return [{"instances": Instances(image_size=(480, 640), **own)} for own in fields]


def detectron2_inputs(found, targets):
    resized = (
        Instances(image_size=(240, 1280), gt_boxes=wrapped(i["boxes"] * [2, 0.5, 2, 0.5]), gt_classes=i["labels"])
        for i in targets
    )
    return detectron2_outputs(found), [{"instances": own, "width": 640, "height": 480} for own in resized]


def detectron2_dicts(found, targets):
    def rows(image):
        return [
            {"bbox": box, "bbox_mode": 0, "category_id": label}
            for box, label in zip(image["boxes"], image["labels"], strict=True)
        ]

    return detectron2_outputs(found), [{"image_id": image["image_id"], "annotations": rows(image)} for image in targets]


def mmdetection(found, targets, kind=dict):
    def instances(image, chosen=slice(None)):
        return kind(
            bboxes=wrapped(image["boxes"][chosen]),
            **{key: image[key][chosen] for key in image.keys() & {"labels", "scores"}},
        )

    samples = [
        kind(
            img_id=target["image_id"],
            ori_shape=(480, 640),
            pred_instances=instances(image),
            gt_instances=instances(target, target["iscrowd"] == 0),
            ignored_instances=instances(target, target["iscrowd"] == 1),
        )
        for image, target in zip(found, targets, strict=True)
    ]
    return samples, samples


def supervision(found, targets):
    return [
        [
            SimpleNamespace(xyxy=i["boxes"], class_id=i["labels"], confidence=i.get("scores"), mask=None, data={})
            for i in side
        ]
        for side in (found, targets)
    ]


def ultralytics(found, targets):
    def result(image):
        boxes = SimpleNamespace(xyxy=image["boxes"], cls=image["labels"].astype(np.float32), conf=image["scores"])
        return SimpleNamespace(boxes=boxes, masks=None, orig_shape=(480, 640), path=f"val/{image['image_id']}.jpg")

    return list(map(result, found)), targets


def padded(found, targets, fill=-1, **more):
    def stacked(images, keys):
        def pad(values):
            return np.pad(values, [(0, 20 - len(values)), (0, 0)][: values.ndim], constant_values=fill)

        counts = {name: np.array([len(image["labels"]) for image in images]) for name in more.get("counts", ())}
        return {key: np.stack([pad(image[key]) for image in images]) for key in keys} | counts

    return stacked(found, ("boxes", "labels", "scores")), stacked(targets, ("boxes", "labels"))


def fractions(found, targets):
    return [i | {"boxes": i["boxes"] / SIZE} for i in found], [i | {"width": 640, "height": 480} for i in targets]


SHAPES = {
    "torchvision": lambda found, targets: (without(found, "image_id"), targets),
    "by id": by_id,
    "hugging face": hugging_face,
    "detectron2 inputs": detectron2_inputs,
    "detectron2 dicts": detectron2_dicts,
    "mmdetection dicts": mmdetection,
    "mmdetection samples": lambda *sides: mmdetection(*sides, SimpleNamespace),
    "supervision": supervision,
    "ultralytics": ultralytics,
    "padded with -1": padded,
    "padded with 0": lambda *sides: padded(*sides, 0),
    "padded and counted": lambda *sides: padded(*sides, 1, counts=["num_boxes"]),
    "fractions": fractions,
}


@pytest.fixture(scope="module")
def scene():
    return plain_scene()


@pytest.fixture(scope="module")
def expected(scene):
    return reference(*scene)


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_references_figures_through_both(shape, scene, expected):
    found, targets = SHAPES[shape](*per_image(*scene))
    (metric := oidsql.Metric()).update(found, targets)
    assert figures(metric.compute()) == expected
    assert figures(oidsql.evaluate(targets, found)) == expected
    if found is not targets:
        with pytest.raises(oidsql.OidsqlError, match=r"swapped\? `update` takes the predictions first"):
            metric.update(targets, found)
        assert "swapped? `evaluate` takes the ground truth first" in refusal(found, targets)


def test_what_mmdetection_ignores_is_a_crowd():
    truth, results = plain_scene(3)
    for row in truth["annotations"][::4]:
        row["iscrowd"] = 1
    samples = mmdetection(*per_image(truth, results))[0]
    assert figures(oidsql.evaluate(samples, samples)) == reference(truth, results)


def test_coco_objects_and_results_named_by_their_files(scene, expected):
    truth, results = loaded(*scene)
    assert figures(oidsql.evaluate(truth, results)) == expected
    found = ultralytics(*per_image(*scene))[0]
    assert figures(oidsql.evaluate(truth, found)) == expected
    for result, image in zip(found, scene[0]["images"], strict=True):
        result.names, result.path = {0: "class 3", 1: "class 2", 2: "class 1"}, f"/data/{image['file_name']}"
        result.boxes.cls = 3 - result.boxes.cls
    assert figures(oidsql.evaluate(truth, found)) == expected
    (metric := oidsql.Metric()).update(results, truth)
    assert figures(metric.compute()) == expected


@pytest.mark.parametrize("form", ["binary", "probabilities", "logits", "no boxes"])
def test_masks_are_scored_and_sized_by_their_pixels(form):
    truth, results = with_masks(*plain_scene(1, 12))
    found, targets = per_image(truth, results)
    soft = {
        "probabilities": lambda masks: np.where(masks, 0.6, np.resize([0.4, -0.1], masks.shape))[:, None],
        "logits": lambda masks: masks - 0.7,
    }
    found = [image | {"masks": soft.get(form, np.copy)(image["masks"])} for image in found]
    dropped, options = (["boxes"], {}) if form == "no boxes" else ([], {"protocol": "coco-segm"})
    run = fed(oidsql.Metric(**options), without(found, *dropped), without(targets, "area", *dropped)).compute()
    truth["annotations"] = as_run_lengths(truth["annotations"], keep=["bbox"])
    assert (run.protocol, figures(run)) == ("coco-segm", reference(truth, as_run_lengths(results), "segm"))


def test_keypoints_and_detectron2s_half_pixel():
    truth, results = with_keypoints(*random_coco(2))
    found, targets = per_image(truth, results)
    expected = reference(truth, results, "keypoints")
    assert figures(fed(oidsql.Metric(protocol="coco-keypoints"), found, targets).compute()) == expected
    outputs = detectron2_outputs(found)
    for output, image in zip(outputs, found, strict=True):
        output["image_id"] = image["image_id"]
        output["instances"].pred_keypoints = image["keypoints"].reshape(-1, 17, 3) + np.array([0.5, 0.5, 0])
    assert figures(oidsql.evaluate(truth, outputs, protocol="coco-keypoints")) == expected


@pytest.mark.parametrize(("box", "warns"), [([0.2, 0.2, 0.2, 0.2], True), ([0.2, 0.8, 0.2, 0.2], False)])
def test_targets_that_leave_the_padding_of_their_canvas_free_get_a_warning(box, warns):
    target = {"class_labels": [1], "boxes": [box], "orig_size": [480, 640], "size": [640, 640]}
    assert any("do_pad=False" in warning for warning in oidsql.evaluate([target], [{}]).warnings) == warns
