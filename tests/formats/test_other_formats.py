"""Class lists, hierarchies, VOC and YOLO folders, arrays, masks and TFRecords. Format and protocol are independent."""

import base64
import json
import random
import shutil
import sys
import zlib
from itertools import product

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask
from support import (
    BOX_HEADER,
    CASES,
    LEFT,
    PREDICTION_HEADER,
    SHARED,
    Scene,
    by_label,
    evaluate_case,
    needs_real_data,
    random_coco,
    read_csv,
    refusal,
    rows,
    write_csv,
    write_json,
)

import oidsql
from oidsql.geometry import mask_functions
from oidsql.geometry.run_lengths import measure, shared_pixels

CLASS_LISTS = {
    "plain.csv": 'Dog,"Dog, domestic"\nCar,Café\n',
    "v7.csv": '\ufeffLabelName,DisplayName\r\nDog,"Dog, domestic"\r\nCar,Café\r\n',
    "excel.csv": "My classes;\nDisplayName;LabelName\nDog, domestic;Dog\n;\nCafé;Car\n",
    "map.pbtxt": (
        "# a comment\nitem { id: 9, display_name: 'Caf\\303\\251' name: \"Car\" }\nitem {\n name: 'Dog'\n id: 2\n"
        ' display_name: "Dog, domestic"\n}'
    ),
}


@pytest.mark.parametrize("name", CLASS_LISTS)
def test_class_lists_choose_and_name_the_classes(name, tmp_path):
    (path := tmp_path / name).write_text(CLASS_LISTS[name], newline="")
    run = Scene(tmp_path, [["a", "Dog", *LEFT, 0], ["a", "Cat", 0, 1, 0, 1, 0]]).evaluate(classes=path)
    assert [(row["label"], row["name"]) for row in run.class_rows] == [("Dog", "Dog, domestic"), ("Car", "Café")]
    assert any("3 boxes left out of the metric: class not listed" in warning for warning in run.warnings)


def test_faulty_label_maps_and_hierarchies_are_refused(tmp_path):
    scene = Scene(tmp_path, [["a", "Dog", *LEFT, 0]])
    (tmp_path / "map.pbtxt").write_text('item {\n name: "Dog"\n id: 1\n}\nitem {\n name: "Ca')
    assert "map.pbtxt, line 6" in scene.refusal(classes=tmp_path / "map.pbtxt")
    (tmp_path / "other.txt").write_text("Moon\nStar\n")
    assert "class list are not in the ground truth" in scene.refusal(classes=tmp_path / "other.txt")

    def nested(labels):
        return {"LabelName": labels[0], "Subcategory": [nested(labels[1:])] if labels[1:] else []}

    def with_tree(labels):
        return scene.refusal(hierarchy=write_json(tmp_path / "tree.json", nested(["Entity", *labels])))

    assert "Dog > Pet > Dog" in with_tree(["Dog", "Pet", "Dog"])
    assert "50 levels" in with_tree([*map(str, range(60)), "Dog"])
    assert "Their parents would be lost" in with_tree(["Cat"])
    split_cycle = {"LabelName": "Entity", "Subcategory": [nested(["Dog", "Pet"]), nested(["Pet", "Dog"])]}
    assert "own ancestor" in scene.refusal(hierarchy=write_json(tmp_path / "tree.json", split_cycle))


def voc_file(*objects):
    boxes = "".join(
        f"<object><name>{name}</name><pose>Left</pose><difficult>{hard}</difficult><part><name>head</name></part>"
        f"<bndbox><xmin>{left}</xmin><ymin>1</ymin><xmax>{left + 9}</xmax><ymax>10</ymax></bndbox></object>"
        for name, left, hard in objects
    )
    return f"<annotation><size><width>100</width><height>50</height></size>{boxes}</annotation>"


@pytest.fixture
def voc(tmp_path):
    for name in ("Annotations", "results"):
        (tmp_path / name).mkdir()
    (tmp_path / "Annotations" / "001.xml").write_text(voc_file(("dog", 1, 0), ("dog", 50, 1)))
    (tmp_path / "Annotations" / "002.xml").write_text(voc_file(("dog", 1, 0)))
    (tmp_path / "results" / "comp4_det_test_dog.txt").write_text("001 0.9 50 1 59 10\r\n\r\n001\t0.8  1 1 6 10\r\n")
    return tmp_path / "Annotations", tmp_path / "results"


def test_voc_folders_with_an_image_list(voc, tmp_path):
    assert oidsql.evaluate(*voc).to_dict()["summary"] == {"mAP": 0.5}
    (tmp_path / "test.txt").write_text("001  1\n")
    run = oidsql.evaluate(*voc, image_list=tmp_path / "test.txt")
    assert (run.protocol, run.headline, run.is_subset) == ("voc2012", 1, True)
    assert rows(run, "select reason, overlap from detections order by detection_id") == [
        ("difficult", 1),
        ("matched", 0.6),
    ]
    assert rows(run, "select distinct pose, pixel_area, relative_area from boxes") == [("Left", 100, 0.02)]
    assert "'003'" in refusal(*voc, image_list=["001", "003"])


def test_faulty_voc_files_are_named(voc):
    annotations, results = voc
    (results / "comp4_det_test_cat.txt").write_text("001 0.9 1 1 5 5\n\n002 0.9 1 1 5\n")
    assert "comp4_det_test_cat.txt, line 3: y_max" in refusal(*voc)
    (annotations / "003.xml").write_text(
        voc_file(("dog", 1, 0), ("dog", 1, 0)).replace("<ymax>10</ymax></bndbox></object></a", "</bndbox></object></a")
    )
    assert "003.xml, object 2: <ymax> is missing" in refusal(*voc)
    (annotations / "003.xml").write_text(voc_file()[:-5])
    assert "003.xml is not well-formed XML" in refusal(*voc)
    (annotations / "003.xml").write_text('<!DOCTYPE a [<!ENTITY e "x">]><annotation>&e;</annotation>')
    assert "entities" in refusal(*voc)


@pytest.fixture(scope="module")
def coco():
    """Whole-pixel boxes in an image whose sides are powers of two, so that every conversion is exact."""
    truth, results = random_coco(classes=(0, 1, 2))
    for row in (*truth["annotations"], *results):
        row["bbox"] = [round(value) + 1 for value in row["bbox"]]
        row |= {"area": row["bbox"][2] * row["bbox"][3], "iscrowd": 0}
    for image in truth["images"]:
        image |= {"width": 1024, "height": 512}
    return truth, results


def test_yolo_folders_give_cocos_figures(coco, tmp_path):
    truth, results = coco
    for name, entries in (("labels", truth["annotations"]), ("predictions", results)):
        (tmp_path / name).mkdir()
        for entry in entries:
            x, y, width, height = entry["bbox"]
            values = [
                entry["category_id"],
                (x + width / 2) / 1024,
                (y + height / 2) / 512,
                width / 1024,
                height / 512,
                entry.get("score", ""),
            ]
            with (tmp_path / name / f"{entry['image_id']}.txt").open("a") as stream:
                print(*values, file=stream)
    (tmp_path / "labels" / "classes.txt").write_text("cat\ndog\nfox\n")
    folders = tmp_path / "labels", tmp_path / "predictions"
    assert "--images sizes.csv" in refusal(*folders)
    run = oidsql.evaluate(*folders, images=truth["images"], classes=tmp_path / "labels" / "classes.txt")
    assert run.summary == oidsql.evaluate(*coco).summary
    assert [row["name"] for row in run.class_rows] == ["cat", "dog", "fox"]


@pytest.mark.parametrize("protocol", ["coco-bbox", "voc", "voc2007", "oid-v2"])
def test_open_images_csv_and_coco_json_give_the_same_figures(protocol, coco, tmp_path):
    def corners(entry):
        x, y, width, height = entry["bbox"]
        return x / 1024, (x + width) / 1024, y / 512, (y + height) / 512

    truth, results = coco
    boxes = write_csv(
        tmp_path / "b.csv",
        BOX_HEADER,
        [[row["image_id"], row["category_id"], *corners(row), 0] for row in truth["annotations"]],
    )
    found = write_csv(
        tmp_path / "p.csv",
        PREDICTION_HEADER,
        [[row["image_id"], row["category_id"], row["score"], *corners(row)] for row in results],
    )
    expected = oidsql.evaluate(*coco, protocol=protocol).summary
    for pair in ((boxes, found), (truth, found), (boxes, results)):
        assert oidsql.evaluate(*pair, protocol=protocol, images=truth["images"]).summary == expected


@pytest.mark.parametrize(
    ("protocol", "words"),
    [
        ("lvis-bbox", "neg_category_ids"),
        ("coco-segm", "needs masks"),
        ("coco-keypoints", "needs keypoints"),
        ("omnilabel", "descriptions"),
        ("vrd", "relationships"),
        ("oid-seg", "--masks"),
        ("cocoa", "Choose from"),
    ],
)
def test_a_protocol_that_the_data_cannot_serve_is_refused(protocol, words, coco):
    assert words in refusal(*coco, protocol=protocol)


@pytest.mark.parametrize("convert", [np.array, list])
def test_a_training_loops_arrays_give_cocos_figures(convert, coco):
    def per_image(entries, **keys):
        for image in coco[0]["images"]:
            own = [entry for entry in entries if entry["image_id"] == image["id"]]
            boxes = [[x, y, x + width, y + height] for x, y, width, height in (entry["bbox"] for entry in own)]
            yield {
                "boxes": convert(boxes),
                **{key: convert([entry[name] for entry in own]) for key, name in keys.items()},
            }

    targets = list(per_image(coco[0]["annotations"], labels="category_id", occluded="occluded"))
    outputs = list(per_image(coco[1], labels="category_id", scores="score"))
    run = oidsql.evaluate(targets, outputs)
    assert run.summary == oidsql.evaluate(*coco).summary
    assert run.slice(by="occluded")["ap"] == oidsql.evaluate(*coco).slice(by="occluded")["ap"]
    assert "no image_id to pair them by" in refusal(targets, outputs[1:])
    outputs[3]["scores"] = outputs[3]["scores"][1:]
    assert "predictions[3]" in refusal(targets, outputs)


@pytest.mark.parametrize("seed", range(5))
def test_run_lengths_measure_as_pycocotools_does(seed):
    generator = np.random.default_rng(seed)
    encoded = []
    for share in (0, 1, 0.02, 0.5, 0.98, 0.001):
        height, width = generator.integers(1, 400, 2)
        encoded.append(coco_mask.encode(np.asfortranarray(generator.random((height, width)) < share, dtype=np.uint8)))
    is_whole, area, *box = measure(
        [item["counts"].decode() for item in encoded], *zip(*(item["size"] for item in encoded), strict=True)
    )
    assert is_whole.all()
    assert area.tolist() == coco_mask.area(encoded).tolist()
    assert np.array(box).T.tolist() == coco_mask.toBbox(encoded).tolist()


def test_a_faulty_run_length_string_spoils_only_itself():
    generator = random.Random(0)
    faulty = [
        "",
        "4",
        "é",
        "42101",
        "4210o",
        "ooooooooooo1",
        *("".join(map(chr, generator.choices(range(40, 120), k=9))) for _ in range(200)),
    ]
    strings = [text for pair in zip(faulty, ["42102"] * len(faulty), strict=True) for text in pair]
    is_whole, area, *_ = measure(strings, [3] * len(strings), [4] * len(strings))
    assert (is_whole[::2].any(), is_whole[1::2].all(), set(area[1::2])) == (False, True, {4})


@pytest.mark.parametrize(
    ("mask", "words"),
    [
        ("not base64!", "mask|segmentation"),
        (mask_functions.pack(b"42101"), "do not add up"),
        (base64.b64encode(zlib.compress(b"0" * 17_000_000)).decode(), "16 MB"),
    ],
    ids=["text", "short runs", "bomb"],
)
def test_a_faulty_mask_is_refused_by_line(mask, words, tmp_path):
    table = read_csv(CASES / "oidseg-stages" / "predictions.csv")
    table[3][-1] = mask
    with pytest.raises(oidsql.OidsqlError, match=f"line 4: .*({words})"):
        evaluate_case("oidseg-stages", tmp_path, predictions=write_csv(tmp_path / "p.csv", table[0], table[1:]))


def test_png_masks_with_their_index_give_the_figures_of_encoded_ones(tmp_path):
    header, *table = read_csv(CASES / "oidseg-mask-iou" / "masks.csv")
    (tmp_path / "pngs").mkdir()
    index = []
    for number, row in enumerate(dict(zip(header, row, strict=True)) for row in table):
        runs = {
            "size": [int(row["ImageHeight"]), int(row["ImageWidth"])],
            "counts": zlib.decompress(base64.b64decode(row["Mask"])),
        }
        Image.fromarray(coco_mask.decode(runs) * 255).convert("1").save(tmp_path / "pngs" / f"{number}.png")
        index.append(
            [f"{number}.png", *(row[name] for name in ("ImageID", "LabelName", "XMin", "XMax", "YMin", "YMax")), 0.9]
        )
    path = write_csv(
        tmp_path / "index.csv",
        ["MaskPath", "ImageID", "LabelName", "BoxXMin", "BoxXMax", "BoxYMin", "BoxYMax", "PredictedIoU"],
        index,
    )
    expected = json.loads((CASES / "oidseg-mask-iou" / "expected.json").read_text())["per_class"]
    assert by_label(evaluate_case("oidseg-mask-iou", tmp_path, masks=path)) == pytest.approx(expected)
    (tmp_path / "pngs" / "1.png").unlink()
    with pytest.raises(oidsql.OidsqlError, match=r"line 3: .*PNG file is missing"):
        evaluate_case("oidseg-mask-iou", tmp_path, masks=path)


@needs_real_data
def test_real_masks_decode_to_their_pixel_counts_and_their_unjoined_boxes_are_pointed_out(tmp_path):
    folder = SHARED / "data" / "open-images" / "segmentation-sample"
    header, *table = read_csv(folder / "masks.csv")
    found = write_csv(
        tmp_path / "p.csv", [*header, "Score"], [[*row, 0.9 - number / 10] for number, row in enumerate(table)]
    )
    run = oidsql.evaluate(
        folder / "boxes.csv", found, masks=folder / "masks.csv", labels=folder / "labels.csv", no_hierarchy=True
    )
    assert rows(run, "select area, verdict from detections order by detection_id") == [(127_754, "tp"), (234_046, "tp")]
    assert any("2 masks without a box" in warning for warning in run.warnings)


@pytest.mark.parametrize(
    ("damage", "words"),
    [(lambda content: content[:-9], "cut short"), (lambda content: content[:200] + b"x" + content[201:], "checksum")],
)
def test_a_damaged_tfrecord_is_refused(damage, words, tmp_path):
    folder = shutil.copytree(CASES / "oid-v2-tfrecord", tmp_path / "case")
    shard = folder / "detections.tfrecord-00001-of-00002"
    shard.write_bytes(damage(shard.read_bytes()))
    assert words in refusal(folder / "detections.tfrecord@2", classes=folder / "labelmap.pbtxt")


@pytest.mark.parametrize(
    ("case", "module", "extra"),
    [("cocosegm-rle-forms", "pycocotools.mask", "masks"), ("oid-v2-tfrecord", "tfrecord.example_pb2", "tfrecord")],
)
def test_a_missing_extra_gives_its_install_command(case, module, extra, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(oidsql.OidsqlError, match=rf'pip install "\.\[{extra}\]"'):
        evaluate_case(case, tmp_path)


@pytest.mark.parametrize("classes", [["background", "cat"], {1: "cat"}])
def test_tiny_arrays_are_pixels_and_their_classes_can_be_named_in_python(classes):
    run = oidsql.evaluate(
        [{"boxes": [[0, 0, 1, 1]], "labels": [1]}],
        [{"boxes": [[0, 0, 1, 1]], "labels": [1], "scores": [1]}],
        classes=classes,
    )
    assert (run.summary["APs"], run.class_rows[-1]["name"]) == (1, "cat")


def test_the_shared_pixels_of_two_masks_are_those_of_their_bitmaps():
    generator = np.random.default_rng(0)
    for height, width in ((1, 9), (9, 1), (7, 13), (40, 900)):
        # From empty to full, so that runs start at the first pixel and go on through several columns.
        bitmaps = [generator.random((height, width)) < share for share in (0, 0.02, 0.5, 0.98, 1)]
        runs = [coco_mask.encode(np.asfortranarray(one, np.uint8))["counts"].decode() for one in bitmaps]
        pairs = list(product(range(len(runs)), repeat=2))
        found = shared_pixels(*([runs[pair[side]] for pair in pairs] for side in (0, 1)), [height * width] * len(pairs))
        assert found.tolist() == [(bitmaps[one] & bitmaps[other]).sum() for one, other in pairs]
