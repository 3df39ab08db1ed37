"""Folders of per-image text, and Ultralytics' datasets. The object is 40 by 20 pixels, in an image of 200 by 100."""

import pytest
from PIL import Image
from support import refusal, rows, write_json

import oidsql

BOX, SIZES = "0.7 0.3 0.2 0.2", [{"image_id": "a", "width": 200, "height": 100}]


def write(folder, files):
    for name, text in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            Image.new("L", (200, 100)).save(path)
        else:
            path.write_text(text)


def pair(folder, truth, predictions):
    write(folder, {"truth/a.txt": truth, "found/a.txt": predictions})
    return folder / "truth", folder / "found"


def ap(*arguments, **options):
    return oidsql.evaluate(*arguments, protocol="coco-bbox", **options).summary["AP"]


@pytest.mark.parametrize(
    ("truth", "predictions", "options"),
    [
        ("0 0.6 0.2 0.8 0.2 0.7 0.4", f"0.0 {BOX} 0.9\n0 0 0 0.1 0 0.1 0.1 0.2", {}),
        (f"0 {BOX} 0.1 0.1 2 0 0 0", "0 0.6 0.2 0.8 0.2 0.7 0.4 0.9", {"box_format": "xyxy"}),
        (f"0 {BOX}", f"0 0.9 {BOX}", {"predictions_format": "text", "box_format": "cxcywh"}),
        (
            "sea otter 120 20 40 20\nsea otter 1 1 9 9 difficult\nsea otter 1 1 9 9 difficult",
            "sea otter 0.9 120 20 160 40\n" + "sea otter 0.1 1 1 10 10\n" * 19,
            {"truth_box_format": "xywh"},
        ),
        (f"cat {BOX}", "cat 0.9 0.6 0.2 0.8 0.4\ncat 0.8 0 0 0.1 0.1", {"box_format": "xyxy"}),
        (f"bus 2 {BOX}", "bus 2 120 20 160 40 0.9", {"box_format": "xyxy", "classes": ["bus 2"]}),
    ],
)
def test_each_layout_gives_the_same_box(truth, predictions, options, tmp_path):
    run = oidsql.evaluate(*pair(tmp_path, truth, predictions), images=SIZES, **options)
    assert run.class_rows[0]["ap"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("truth", "predictions", "words"),
    [
        (f"0 {BOX}", f"\n0 {BOX} 0.1 0.9", "a.txt, line 2 has 7 values"),
        (f"0 {BOX}", f"0 {BOX}", "save_conf"),
        (f"0 {BOX}", f"0 {BOX} 17", "track"),
        (f"0 {BOX}", f"0 0.9 {BOX}\n0 0.95 {BOX}", "score second (--predictions-format text)"),
        (f"0 {BOX}", "0 90 120 20 160 40", "which is the score"),
        (f"0 {BOX} 0.9", "", "name the ground truth first"),
        (f"0 {BOX} 0.7 0.3 0.71 0.31", "", "keypoints or a polygon"),
        (f"0 {BOX}\n0 {BOX} 0.7 0.3 2 0 0 0", "", "line 2 has 11 values"),
        ("cat,20,20,60,40", "", "commas"),
        (f"0 {BOX}", "0 0.6 0.2 0.8 0.2 0.7 0.4 0.6 0.4\n0 0 0 0.1 0 0.1 0.1 0 0.1 0 0.05", "save_conf"),
        ("cat 20 20 60 40", "", "--truth-box-format xywh"),
        ("cat 0.2 0.2 0.3 0.3", "", "--truth-box-format xyxy"),
    ],
)
def test_doubtful_lines_are_refused_by_name(truth, predictions, words, tmp_path):
    assert words in refusal(*pair(tmp_path, truth, predictions), images=SIZES)


def test_darknet_root_with_a_folder_of_images_and_digit_names(tmp_path):
    files = {
        "set/train.txt": "data/a.jpg\n",
        "set/obj_train_data/a.txt": f"0 {BOX}\n1 {BOX}",
        "out/a.txt": f"0 {BOX} 1",
    }
    write(tmp_path, files | {"data.yaml": "names: {0: 1, 1: 0}"})
    (exif := Image.Exif())[274] = 6
    Image.new("L", (100, 200)).save(tmp_path / "a.jpg", exif=exif)
    given = tmp_path / "set", tmp_path / "out"
    for classes, names in ((["1", "5"], ["1", "5"]), (tmp_path / "data.yaml", ["1", "0"])):
        run = oidsql.evaluate(*given, images=tmp_path, classes=classes)
        assert [(row["name"], round(row["ap"])) for row in run.class_rows] == [(names[0], 1), (names[1], 0)]
    assert rows(run, "select width, height from images") == [(200, 100)]
    assert "id,name" in refusal(*given, images=tmp_path, classes=["1", "0"])


def test_an_ultralytics_dataset_takes_both_of_its_outputs(tmp_path):
    files = {
        "data.yaml": "val: ../images/val\nnames: [cat]",
        **dict.fromkeys(("images/val/x/007.png", "images/val/bad.png", "images/val/empty.png")),
        "labels/val/x/007.txt": f"0 {BOX}\n0 {BOX}",
        "labels/val/bad.txt": f"0 {BOX}\n4 {BOX}",
        "run/labels/x_007.txt": f"0 {BOX} 0.5",
        "run/labels/bad.txt": f"0 {BOX} 0.9",
        "run/labels/empty.txt": f"0 {BOX} 0.9",
    }
    write(tmp_path, files)
    # The miss in the empty image ranks above the one hit.
    assert ap(tmp_path, tmp_path / "run") == pytest.approx(0.5)
    saved = {"image_id": 7, "file_name": "007.png", "category_id": 1, "bbox": [120, 20, 40, 20], "score": 0.5}
    assert ap(tmp_path / "data.yaml", write_json(tmp_path / "p.json", [saved])) == pytest.approx(1)
    assert "--class-map" in refusal(tmp_path / "data.yaml", [saved | {"category_id": 0}])
    write(tmp_path, {"data.yaml": "val: images/val\nnc: 2\nnames: [cat]"})
    assert "`nc` is 2" in refusal(tmp_path, [])


def test_a_darknet_root_names_its_classes(tmp_path):
    write(tmp_path, {"set/obj.names": "cat\n\nsea otter\n", "set/obj/a.txt": f"2 {BOX}", "out/a.txt": f"2 {BOX} 1"})
    given = tmp_path / "set", tmp_path / "out"
    for classes, name in ((None, "sea otter"), (["x", "y", "z"], "z")):
        run = oidsql.evaluate(*given, images=SIZES, classes=classes)
        assert [row["name"] for row in run.class_rows if row["ap"]] == [name]
    write(tmp_path, {"set/obj.names": "cat\n"})
    assert "has 1 name, numbered from 0, but the labels also use '2'" in refusal(*given, images=SIZES)


def test_line_endings_do_not_choose_the_protocol(tmp_path):
    given = pair(tmp_path, "cat 1 1 9 9\rcat 20 20 60 40\r", "cat 0.9 1 1 9 9")
    assert "mAP" in oidsql.evaluate(*given, truth_box_format="xyxy", box_format="xyxy").summary


@pytest.mark.parametrize(
    "files",
    [
        {"data/obj/a.txt": f"0 {BOX}", "data/obj.names": "cat", "train.txt": "data/obj/a.jpg"},
        {"obj_train_data/one/a.txt": f"0 {BOX}", "obj_train_data/two/b.txt": "", "obj.names": "cat"},
        {"obj_Night_data/a.txt": f"0 {BOX}", "Night.txt": "data/a.jpg", "Validation.txt": ""},
        {"a.txt": f"0 {BOX}", "labels.txt": "cat\nsea otter"},
    ],
)
def test_darknet_roots(files, tmp_path):
    write(tmp_path / "set", files)
    write(tmp_path, {"out/a.txt": f"0 {BOX} 1"})
    assert ap(tmp_path / "set", tmp_path / "out", images=SIZES) == pytest.approx(1)


@pytest.mark.parametrize(
    ("line", "box_format"),
    [
        (f"0 {BOX} 0.7 0.3 2 0.7 0.3 2", None),
        (f"0 {BOX} 0.7 0.3 0.7 0.3", "cxcywh"),
        ("0 0.6 0.2 0.8 0.2 0.8 0.4 0.6 0.4", "xyxy"),
    ],
)
def test_long_lines_under_a_yaml_file_without_kpt_shape(line, box_format, tmp_path):
    files = {"data.yaml": "val: images\nnames: [cat]", "images/a.png": None, "labels/a.txt": line}
    write(tmp_path, files | {"run/a.txt": f"0 {BOX} 1"})
    assert ap(tmp_path, tmp_path / "run", truth_box_format=box_format) == pytest.approx(1)


@pytest.mark.parametrize(
    ("truth", "has_file_name", "number"), [("labels", True, 2), ("labels", True, 1), ("", False, 2), ("", False, 1)]
)
def test_save_json_is_numbered_as_the_images_show(truth, has_file_name, number, tmp_path):
    write(tmp_path, {"data.yaml": "val: images\nnames: [cat, dog, fox]"})
    saved = []
    for image in (7, 8):
        write(tmp_path, {f"images/00{image}.png": None, f"labels/00{image}.txt": f"1 {BOX}"})
        named = {"file_name": f"00{image}.png"} if has_file_name else {}
        saved.append({"image_id": image, "category_id": number, "bbox": [120, 20, 40, 20], "score": 0.5} | named)
    options = {"images": tmp_path / "images"} if truth else {}
    assert ap(tmp_path / truth, saved, **options) == pytest.approx(1)
    if truth:
        assert "--class-map -1" in refusal(tmp_path / truth, [row | {"category_id": 9} for row in saved], **options)
