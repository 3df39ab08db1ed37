"""Oriented boxes: their overlap against shapely's, each way of writing one, and the mistakes in their angles."""

import math
import random

import pyarrow as pa
import pytest
from PIL import Image
from shapely import Polygon
from support import command, refusal, rows, write_csv, write_json

import oidsql

SIDE = 1000


def corners(x, y, width, height, turn):
    cos, sin = math.cos(turn), math.sin(turn)
    ways = [(across * width / 2, down * height / 2) for across, down in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    return [value for u, v in ways for value in (x + u * cos - v * sin, y + u * sin + v * cos)]


def polygon(numbers):
    return Polygon(zip(numbers[::2], numbers[1::2], strict=True))


def scene(seed=0, images=30):
    """Rows of (image, class, box, score), where an object has no score. Most objects have a detection near them."""
    generator, truth, found = random.Random(seed), [], []
    for image in range(1, images + 1):
        for place in range(3):
            box = [
                200 + 300 * place,
                generator.uniform(200, 800),
                generator.uniform(90, 160),
                40,
                generator.uniform(-3, 3),
            ]
            truth.append((image, place % 2, box, None))
            near = [value + generator.gauss(0, noise) for value, noise in zip(box, (3, 3, 5, 2, 0.05), strict=True)]
            found += [(image, place % 2, near, generator.random())] * (generator.random() < 0.85)
    return truth, found


def as_coco(truth, found, written):
    def entries(given):
        return [
            {"image_id": image, "category_id": label, **written(box), **({} if score is None else {"score": score})}
            for image, label, box, score in given
        ]

    images = [{"id": image, "width": SIDE, "height": SIDE} for image in sorted({row[0] for row in truth})]
    categories = [{"id": label, "name": f"kind{label}"} for label in (0, 1)]
    return {"images": images, "categories": categories, "annotations": entries(truth)}, entries(found)


def radians(box):
    return {"obb": box}


def detectron2(box):
    return {"bbox": [*box[:4], -math.degrees(box[4])]}


def test_the_overlap_of_any_two_simple_outlines_is_shapelys():
    generator, outlines = random.Random(0), []
    while len(outlines) < 1200:
        # Whole numbers make shared corners, upright edges and edges on one line.
        numbers = [generator.choice([generator.randrange(5), generator.uniform(0, 4)]) for _ in range(8)]
        numbers = [100 + 10 * (round(value) if len(outlines) % 4 < 2 else value) for value in numbers]
        outlines += [numbers] * (polygon(numbers).is_valid and polygon(numbers).area > 1)
    truth, found = (
        [(image, 0, numbers, score) for image, numbers in enumerate(outlines[side::2])]
        for side, score in ((0, None), (1, 0.5))
    )
    run = oidsql.evaluate(*as_coco(truth, found, lambda numbers: {"poly": numbers}))
    shapes = [(polygon(one[2]), polygon(other[2])) for one, other in zip(truth, found, strict=True)]
    assert [value for (value,) in rows(run, "select coalesce(overlap, 0) from detections order by detection_id")] == [
        pytest.approx((one & other).area / (one | other).area, abs=1e-11) for one, other in shapes
    ]
    assert rows(run, "select pixel_area from boxes order by box_id") == [
        pytest.approx((one.area,)) for one, _ in shapes
    ]


def _in_columns(folder, truth, found, names, written):
    def table(given):
        return pa.Table.from_pylist(
            [
                {"image_id": image, "label": str(label), **dict(zip(names.split(), written(box), strict=True))}
                | ({} if score is None else {"score": score})
                for image, label, box, score in given
            ]
        )

    return table(truth), table(found)


def _dota(folder, truth, found):
    for name in ("labelTxt", "results"):
        (folder / name).mkdir()
    for image, label, box, score in [*truth, *found]:
        numbers = " ".join(map(repr, corners(*box)))
        path = folder / (f"labelTxt/{image}.txt" if score is None else f"results/Task1_kind{label}.txt")
        with path.open("a") as stream:
            stream.write(f"{numbers} kind{label} 0\n" if score is None else f"{image} {score!r} {numbers}\n")
    return folder, folder / "results"


def _ultralytics(folder, truth, found, *, as_json=False):
    for name in ("images/val", "labels/val", "found"):
        (folder / name).mkdir(parents=True)
    for image, label, box, score in [*truth, *found]:
        numbers = [value / SIDE for value in corners(*box)] + [score] * (score is not None)
        with (folder / ("labels/val" if score is None else "found") / f"{image}.txt").open("a") as stream:
            stream.write(f"{label} {' '.join(map(repr, numbers))}\n")
    for image in {row[0] for row in truth}:
        Image.new("1", (SIDE, SIDE)).save(folder / f"images/val/{image}.png")
    (folder / "data.yaml").write_text("val: images/val\nnames: [kind0, kind1]\n")
    saved = [
        {"image_id": image, "file_name": f"{image}.png", "category_id": label + 1, "score": score}
        | {"rbox": box, "poly": corners(*box)}
        for image, label, box, score in found
    ]
    return folder / "data.yaml", write_json(folder / "predictions.json", saved) if as_json else folder / "found"


WAYS = {
    "detectron2": (lambda _, *sides: as_coco(*sides, detectron2), {}),
    "mmrotate": (
        lambda _, *sides: as_coco(*sides, lambda box: {"bbox": box}),
        {"angles": "radians-cw", "truth_angles": "radians-cw"},
    ),
    "poly": (lambda _, *sides: as_coco(*sides, lambda box: {"poly": corners(*box)}), {}),
    "beside a bbox": (lambda _, *sides: as_coco(*sides, lambda box: {"bbox": [0, 0, 9, 9], "obb": box}), {}),
    "corners": (lambda *given: _in_columns(*given, "x1 y1 x2 y2 x3 y3 x4 y4", lambda box: corners(*box)), {}),
    "angle": (
        lambda *given: _in_columns(*given, "cx cy w h angle", lambda box: [*box[:4], math.degrees(box[4])]),
        {"angles": "degrees-cw", "truth_angles": "degrees-cw"},
    ),
    "dota": (_dota, {}),
    "save_txt": (_ultralytics, {}),
    "save_json": (lambda *given: _ultralytics(*given, as_json=True), {}),
}


@pytest.mark.parametrize("way", WAYS)
def test_one_scene_has_shapelys_overlaps_however_it_is_written(way, tmp_path):
    (write, options), (truth, found) = WAYS[way], scene()
    run = oidsql.evaluate(*write(tmp_path, truth, found), protocol="coco-obb", **options)
    shapes = {(image, round(box[0], -2)): polygon(corners(*box)) for image, _, box, _ in truth}
    pairs = [
        (shapes[image, round(box[0], -2)], polygon(corners(*box)))
        for image, _, box, _ in sorted(found, key=lambda row: row[3])
    ]
    assert rows(run, "select overlap from detections order by score") == [
        pytest.approx(((one & other).area / (one | other).area,), abs=1e-9) for one, other in pairs
    ]
    assert [warning for warning in run.warnings if "multiplied by the image sizes" not in warning] == []


@pytest.mark.parametrize(
    ("of_truth", "of_found", "remedy"),
    [
        (radians, lambda box: {"obb": [*box[:4], -box[4]]}, "--angles radians-ccw"),
        (radians, lambda box: {"obb": [*box[:4], math.degrees(box[4])]}, "--angles degrees-cw"),
        (detectron2, lambda box: {"bbox": [*box[:4], math.degrees(box[4])]}, "--angles degrees-cw"),
        (detectron2, lambda box: {"bbox": box}, "--angles radians-cw"),
        (lambda box: {"bbox": box}, lambda box: {"bbox": box}, "--truth-angles radians-cw --angles radians-cw"),
        (lambda box: {"obb": [*box[:4], math.degrees(box[4])]}, radians, "--truth-angles degrees-cw"),
    ],
)
def test_a_wrong_convention_is_refused_with_the_option_that_mends_it(of_truth, of_found, remedy):
    given = as_coco(*scene(), of_truth)[0], as_coco(*scene(), of_found)[1]
    assert f"Pass {remedy}" in refusal(*given)
    words = remedy.split()
    options = {name[2:].replace("-", "_"): value for name, value in zip(words[::2], words[1::2], strict=True)}
    assert oidsql.evaluate(*given, **options).summary == oidsql.evaluate(*as_coco(*scene(), radians)).summary


def test_a_detector_that_guesses_its_angles_is_not_refused():
    (truth, found), generator = scene(images=100), random.Random(1)
    found = [(image, label, [*box[:4], generator.uniform(-3, 3)], score) for image, label, box, score in found]
    assert oidsql.evaluate(*as_coco(truth, found, radians)).headline < 0.2


def test_error_types_and_confusions_go_by_the_outlines_not_their_bounds():
    diagonal, other_diagonal = ([500, 500, 300, 20, way * math.pi / 4] for way in (1, -1))
    truth = [(1, 0, diagonal, None), (2, 0, diagonal, None), (2, 1, [100, 100, 50, 50, 0], None)]
    run = oidsql.evaluate(*as_coco(truth, [(1, 1, other_diagonal, 0.9), (2, 1, diagonal, 0.8)], radians))
    assert rows(run, "select image_id, error from errors where detection_id is not null order by 1") == [
        ("1", "Bkg"),
        ("2", "Cls"),
    ]
    assert rows(run, "select count from confusion_matrix(0) where true_label = '0' and predicted_label = '1'") == [(1,)]


def test_an_upright_protocol_keeps_to_the_bbox_beside_an_obb():
    given = as_coco(*scene(), lambda box: {"bbox": [box[0] // 100 * 100, 5, 50, 50], "obb": box})
    run = oidsql.evaluate(*given)
    assert (run.protocol, rows(run, "select distinct y_max from boxes")) == ("coco-bbox", [(55,)])


def test_dotas_headers_and_flags_are_columns_and_its_faults_have_their_place(tmp_path):
    truth, results = _dota(tmp_path, *scene(images=2))
    path = truth / "labelTxt" / "1.txt"
    path.write_text(f"imagesource:GF\ngsd:0.5\n{path.read_text()}0 0 9 9 9 0 0 9 kind0 2\n1 2 3\n")
    run = oidsql.evaluate(truth, results)
    assert rows(run, "select imagesource, gsd from images order by image_id") == [("GF", 0.5), (None, None)]
    assert rows(run, "select difficult, reason from boxes where verdict = 'ignored'") == [(2, "difficult")]
    assert [word in " ".join(run.warnings) for word in ("crosses itself (labelTxt", "1.txt, line 7")] == [True, True]
    path.write_text("0 0 9 0 9 9 0 9 storage tank 0\n")
    assert "1.txt, line 1: it has 11 values" in refusal(truth, results)
    path.write_text("0 0 9 0 9 9 0 9 kind0\n0 0 9 0 nine 9 0 9 kind0\n")
    assert "1.txt, line 2: a corner is missing or not a number" in refusal(truth, results)


def test_an_angle_option_is_never_ignored(tmp_path):
    boxes = write_csv(
        tmp_path / "a.csv", ["image", "label", "x1", "y1", "x2", "y2", "score"], [[1, "a", 0, 0, 9, 9, 1]]
    )
    assert (
        "--angles applies"
        in command("evaluate", boxes, boxes, "--protocol", "voc", "--angles", "degrees-cw", code=2).stderr
    )


@pytest.mark.parametrize(
    ("more", "key"),
    [
        ({"angle": 0.5}, "angle"),
        ({"attributes": {"rotation": 30}}, "rotation"),
        ({"segmentation": [corners(50, 50, 40, 20, 0.5)]}, "segmentation"),
    ],
)
def test_a_bbox_of_four_numbers_is_not_taken_as_upright_beside_a_key_that_could_turn_it(more, key):
    truth, found = as_coco(*scene(images=2), radians)
    upright, _ = as_coco(*scene(images=2), lambda box: {"bbox": box[:4], **more})
    assert f"{key}, a bbox of 4 could be turned" in refusal(upright, found, protocol="coco-obb")
    found = as_coco(*scene(images=2), lambda box: {"bbox": box[:4]})[1]
    assert "no box of the predictions" in refusal(truth, found, protocol="coco-obb", angles="degrees-cw")


def test_the_aspect_ratio_is_that_of_the_box_not_of_its_bounds():
    truth, found = scene(images=3)
    run = oidsql.evaluate(*as_coco(truth, found, radians))
    ratios = sorted(box[2] / box[3] for _, _, box, _ in truth)
    assert [value for (value,) in rows(run, "select aspect_ratio from boxes order by 1")] == pytest.approx(ratios)
    assert run.slice(where="aspect_ratio > 3")["boxes"].to_pylist() == [sum(ratio > 3 for ratio in ratios)]


def test_oriented_predictions_for_upright_truth_name_their_protocol():
    truth, _ = as_coco(*scene(images=2), lambda box: {"bbox": box[:4]})
    assert "--protocol coco-obb" in refusal(truth, as_coco(*scene(images=2), lambda box: {"rbox": box})[1])


def test_a_dota_file_can_begin_with_its_date(tmp_path):
    (tmp_path / "a.txt").write_text("acquisition dates:2016-05-04\n0 0 9 0 9 9 0 9 ship 0\n")
    (tmp_path / "results").mkdir()
    (tmp_path / "results" / "Task1_ship.txt").write_text("a 0.9 0 0 9 0 9 9 0 9\n")
    assert oidsql.evaluate(tmp_path, tmp_path / "results").headline == pytest.approx(1)
