"""One scene in each annotation tool's format, and VOC results under their usual names."""

import pytest

import oidsql
from oidsql.formats.tfrecord import shards
from tests.support import refusal, rows, write_csv, write_json

# In an image of 200 by 100: two cars, and a region in which nothing is judged.
NEAR, FAR, REGION = (20, 10, 60, 50), (80, 10, 120, 50), (140, 0, 200, 100)
# The best detection is inside the region, and the other finds one car: precision 1 at 51 of 101 recall points.
FOUND, AP = [(0.9, (150, 20, 170, 40)), (0.8, NEAR)], 51 / 101


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def cvat(folder, more=""):
    boxes = "".join(
        '<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"><attribute name="occluded">{}</attribute></box>'.format(
            label, *box, int(box == FAR)
        )
        for label, box in (("car", NEAR), ("car", FAR), ("ignore", REGION))
    )
    image = f'<image name="a.jpg" width="200" height="100">{boxes}{more}</image>'
    return written(folder / "annotations.xml", f"<annotations>{image}</annotations>")


def labelme(folder, kind="rectangle"):
    shapes = [
        {"label": "car", "shape_type": kind, "points": [NEAR[2:], NEAR[:2]], "flags": {"occluded": 0}},
        {"label": "car", "points": [[80, 10], [90, 10], [90, 20]], "group_id": 1, "flags": {"occluded": 1}},
        {"label": "car", "points": [[100, 50], [120, 50], [120, 20]], "group_id": 1},
        {"label": "__ignore__", "shape_type": "rectangle", "points": [REGION[:2], REGION[2:]]},
        {"label": "wheel", "shape_type": "point", "points": [[30, 40]]},
    ]
    (folder / "truth").mkdir()
    return write_json(folder / "truth" / "a.json", {"shapes": shapes, "imagePath": "a.jpg"}).parent


def kitti_line(label, box, score=""):
    return f"{label} 0 {int(box == FAR)} -10 {' '.join(map(str, box))} -1 -1 -1 -1000 -1000 -1000 -10 {score}\n"


def kitti(folder, more=""):
    lines = kitti_line("car", NEAR) + kitti_line("car", FAR) + kitti_line("DontCare", REGION)
    return written(folder / "label_2" / "a.txt", lines + more).parent


def label_studio(folder, rotation=0, annotators=1):
    results = []
    for number, (label, box) in enumerate((("car", NEAR), ("car", FAR), ("ignore", REGION))):
        place = {"x": box[0] / 2, "y": box[1], "width": (box[2] - box[0]) / 2, "height": box[3] - box[1]}
        region = {"id": f"r{number}", "original_width": 200, "original_height": 100}
        results += [
            region | {"type": "rectanglelabels", "value": place | {"rotation": rotation, "rectanglelabels": [label]}},
            region | {"type": "choices", "from_name": "occluded", "value": place | {"choices": [str(int(box == FAR))]}},
        ]
    task = {"data": {"image": "/data/upload/1/0123abcd-a.jpg"}, "annotations": [{"result": results}] * annotators}
    return write_json(folder / "tasks.json", [task, {"data": {"image": "b.jpg"}, "annotations": []}])


def bdd_label(category, box, **more):
    box = (*box[:2], *(edge and edge - 1 for edge in box[2:]))
    return {"category": category, "box2d": dict(zip(("x1", "y1", "x2", "y2"), box, strict=True)), **more}


def bdd100k(folder, near=NEAR):
    labels = [bdd_label("car", box, attributes={"occluded": int(box == FAR)}) for box in (near, FAR)]
    labels += [bdd_label("other vehicle", REGION), {"category": "lane", "poly2d": []}]
    return write_json(folder / "det_val.json", [{"name": "b.jpg"}, {"name": "a.jpg", "labels": labels}])


def table(folder, image):
    header = ["image_id", "label", "score", "xmin", "ymin", "xmax", "ymax"]
    return write_csv(folder / "found.csv", header, [[image, "car", score, *box] for score, box in FOUND])


def kitti_results(folder, image):
    return written(folder / "found" / f"{image}.txt", "".join(kitti_line("car", b, s) for s, b in FOUND)).parent


def bdd_results(folder, image):
    labels = [bdd_label("car", box, score=score) for score, box in FOUND]
    return write_json(folder / "found.json", {"frames": [{"name": image, "labels": labels}]})


@pytest.mark.parametrize(
    ("truth", "predictions", "image"),
    [
        (cvat, table, "a.jpg"),
        (labelme, table, "a"),
        (kitti, kitti_results, "a"),
        (label_studio, table, "a.jpg"),
        (bdd100k, bdd_results, "a.jpg"),
    ],
)
def test_every_tool_gives_one_figure_and_its_attributes(tmp_path, truth, predictions, image):
    run = oidsql.evaluate(truth(tmp_path), predictions(tmp_path, image))
    assert run.to_dict()["summary"]["AP"] == pytest.approx(AP)
    assert rows(run, "select label, x_min, x_max from boxes where occluded::integer = 1") == [("car", 80, 120)]


@pytest.mark.parametrize(
    ("truth", "change", "words"),
    [
        (cvat, {"more": '<box label="car" rotation="30"/>'}, "image 1, shape 4 is a CVAT shape rotated by 30"),
        (cvat, {"more": '<cuboid label="car"/>'}, "a CVAT <cuboid>"),
        (cvat, {"more": '<box label="car" xtl="left"/>'}, "shape 4: xtl is missing or is not a number"),
        (cvat, {"more": '</image><track/><image name="b">'}, "CVAT for video"),
        (cvat, {"more": '</image><image name="a.jpg">'}, "image 2 is of the image 'a.jpg'"),
        (labelme, {"kind": "oriented_rectangle"}, "a.json, shape 1 is a LabelMe shape of the type"),
        (kitti, {"more": "car 1 2 3 4"}, "a.txt, line 4 has 5 values"),
        (label_studio, {"rotation": 45}, "task 1, region 1 is a Label Studio shape rotated by 45"),
        (label_studio, {"annotators": 2}, "task 1 has 2 annotations"),
        (bdd100k, {"near": (1, 2, 3, None)}, "frame 2 is not as BDD100K writes it"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(tmp_path, truth, change, words):
    assert words in refusal(truth(tmp_path, **change), table(tmp_path, "a"))


def test_a_lone_labelme_file(tmp_path):
    assert oidsql.evaluate(labelme(tmp_path) / "a.json", table(tmp_path, "a")).summary["AP"] == pytest.approx(AP)
    rows = [{"image": "a", "class": "car", "xyxy": box, "shapes": []} for box in (NEAR, FAR)]
    assert oidsql.evaluate(write_json(tmp_path / "t.json", rows), table(tmp_path, "a"), protocol="coco-bbox")


def test_kitti_without_image_boxes_is_named(tmp_path):
    found = written(tmp_path / "found" / "a.txt", "car 0 0 0 0 0 0 0 1.5 2 5 -40 2 17 -3 0.9").parent
    assert "3D boxes only" in refusal(kitti(tmp_path), found)


def test_labels_are_not_results(tmp_path):
    assert "line 1 has no score" in refusal(kitti(tmp_path), kitti(tmp_path))


@pytest.mark.parametrize(
    ("prefix", "image"), [("det_test_", "a"), ("comp4_det_val_", "a 1"), ("", "a 1"), ("my_model_", "a")]
)
def test_voc_results_under_any_usual_name(tmp_path, prefix, image):
    box = "<bndbox><xmin>20</xmin><ymin>10</ymin><xmax>60</xmax><ymax>50</ymax></bndbox>"
    objects = "".join(f"<object><name>{name}</name>{box}</object>" for name in ("traffic light", "stop_sign"))
    written(tmp_path / "xml" / f"{image}.xml", f"<annotation>{objects}</annotation>")
    hit, miss = f"{image} 0.8 20 10 60 50\n", f"{image} 0.9 80 10 120 50\n"
    written(tmp_path / "results" / f"{prefix}traffic_light.txt", hit)
    written(tmp_path / "results" / f"{prefix}stop_sign.txt", miss + hit)
    assert oidsql.evaluate(tmp_path / "xml", tmp_path / "results").to_dict()["summary"]["mAP"] == (1 + 1 / 2) / 2


def test_shards_anywhere_in_a_name(tmp_path):
    assert shards("val@2.tfrecord") == ["val-00000-of-00002.tfrecord", "val-00001-of-00002.tfrecord"]
    assert shards("run@2/val.tfrecord") == ["run@2/val.tfrecord"]
    name = str(written(tmp_path / "val@2.tfrecord", ""))
    assert shards(name) == [name]


@pytest.mark.parametrize("name", ["det_{}_test.txt", "{}_det.txt", "run3-{}.final.txt"])
def test_results_by_class_under_any_shared_name(name, tmp_path):
    classes, line = ("train", "sea otter", "cat"), "a 0.9 20 10 60 50"
    truth = [{"image": "a", "class": label, "xyxy": NEAR} for label in classes]
    for label in classes:
        written(tmp_path / name.format(label.replace(" ", "_")), line)
    assert oidsql.evaluate(truth, tmp_path, protocol="coco-bbox").summary["AP"] == pytest.approx(1)
    written(tmp_path / "others.txt", line)
    assert "but also 'others.txt'" in refusal(truth, tmp_path, protocol="coco-bbox")


def test_bdd100k_with_a_file_for_each_image_and_cvat_as_predictions(tmp_path):
    objects = [{"category": "car", "box2d": {"x1": 20, "y1": 10, "x2": 59, "y2": 49}}]
    (truth := tmp_path / "truth").mkdir()
    write_json(truth / "a.json", {"name": "a", "frames": [{"timestamp": 10000, "objects": objects}]})
    box = '<box label="car" xtl="20" ytl="10" xbr="60" ybr="50"><attribute name="score">1</attribute></box>'
    scored = written(tmp_path / "scored.xml", f'<annotations><image name="a.jpg">{box}</image></annotations>')
    assert oidsql.evaluate(truth, scored).summary["AP"] == pytest.approx(1)
    assert "CVAT annotations" in refusal(truth, cvat(tmp_path))
