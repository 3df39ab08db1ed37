"""Panoptic quality and the IoU of points: slices, losses and repairs against plain counting."""

import json
import random
from collections import Counter
from statistics import mean

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image
from support import refusal, rows, write_json

import oidsql

CLASSES = (1, 2, 3, 4, 5, 6)


def random_maps(seed=0, images=24):
    """For each image and side: the pixels' ids, and the segments. The predictions are the truth, moved and damaged."""
    generator, made = np.random.default_rng(seed), []
    for _ in range(images):
        truth = np.kron(generator.integers(0, 5, (3, 3)), np.ones((6, 7), int)) * 70_001
        found = np.roll(truth, generator.integers(0, 3), axis=1)
        found[: generator.integers(0, 7)] = 9
        labels = {int(png_id): int(generator.choice(CLASSES[:4])) for png_id in np.unique(truth) if png_id}
        crowd = max(labels) if generator.random() < 0.3 else None
        guesses = {
            int(png_id): labels[png_id]
            if png_id in labels and generator.random() < 0.8
            else int(generator.choice(CLASSES))
            for png_id in np.unique(found)
            if png_id
        }
        made.append((truth, labels, crowd, found, guesses))
    return made


def write_maps(folder, maps):
    for side in ("gt", "dt"):
        (folder / side).mkdir(parents=True)
        annotations = []
        for image, (truth, labels, crowd, found, guesses) in enumerate(maps):
            ids, classes = (truth, labels) if side == "gt" else (found, guesses)
            colours = np.stack([ids % 256, ids // 256 % 256, ids // 65536], axis=2).astype(np.uint8)
            Image.fromarray(colours).save(folder / side / f"{image}.png")
            segments = [
                {
                    "id": png_id,
                    "category_id": label,
                    "area": int((ids == png_id).sum()),
                    "iscrowd": int(png_id == crowd),
                }
                | {"shiny": png_id % 2 == 0}
                for png_id, label in classes.items()
            ]
            annotations.append({"image_id": image, "file_name": f"{image}.png", "segments_info": segments})
        images = [{"id": image, "camera": image % 3} for image in range(len(maps))]
        categories = [{"id": label, "name": f"kind{label}", "isthing": label % 2} for label in CLASSES]
        write_json(folder / f"{side}.json", {"images": images, "categories": categories, "annotations": annotations})
    return folder / "gt.json", folder / "dt.json"


def panoptic_quality(maps, *, counts_false=True):
    """Each class's PQ, pixel by pixel."""
    overlaps, divisors = Counter(), Counter()
    for truth, labels, crowd, found, guesses in maps:
        unfound = set(labels) - {crowd}
        for png_id, label in guesses.items():
            own = found == png_id
            ious = {
                other: (own & (truth == other)).sum() / ((own & (truth > 0)) | (truth == other)).sum()
                for other in unfound
                if labels[other] == label
            }
            if hit := next((other for other, iou in ious.items() if iou > 0.5), None):
                unfound.remove(hit)
                overlaps[label] += ious[hit]
                divisors[label] += 1
            elif np.isin(truth[own], [0, crowd if labels.get(crowd) == label else 0]).mean() <= 0.5 and counts_false:
                divisors[label] += 0.5
        for other in unfound:
            divisors[labels[other]] += 0.5
    return {label: overlaps[label] / divisor for label, divisor in divisors.items()}


@pytest.fixture(scope="module")
def panoptic(tmp_path_factory):
    return oidsql.evaluate(*write_maps(tmp_path_factory.mktemp("maps"), random_maps()))


def test_a_slice_of_images_or_classes_is_their_own_panoptic_quality(panoptic):
    maps, whole = random_maps(), panoptic_quality(random_maps())
    assert whole.keys() == set(CLASSES), "two classes have only false segments"
    assert panoptic.headline == pytest.approx(mean(whole.values()))
    assert panoptic.slice(by="camera")["ap"].to_pylist() == [
        pytest.approx(mean(panoptic_quality(maps[camera::3]).values())) for camera in range(3)
    ]
    assert panoptic.slice(by="isthing")["ap"].to_pylist() == [
        pytest.approx(mean(whole[label] for label in CLASSES if label % 2 == isthing)) for isthing in (0, 1)
    ]
    assert panoptic.slice(per_class=True)["ap"].to_pylist() == [pytest.approx(whole[label]) for label in CLASSES]
    assert panoptic.slice(by="name")["ap"].to_pylist() == [pytest.approx(whole[label]) for label in CLASSES]


def test_a_class_that_only_one_run_predicts_has_a_row_in_their_comparison(panoptic, tmp_path):
    maps = [(*rest, {png_id: min(label, 5) for png_id, label in guesses.items()}) for *rest, guesses in random_maps()]
    comparison = oidsql.compare(oidsql.evaluate(*write_maps(tmp_path, maps)), panoptic)
    for table in (comparison.per_class, comparison.slice(by="name")):
        assert {row["name"]: (row["ap_a"], row["ap_b"]) for row in table.to_pylist()}["kind6"] == (None, 0)


def test_panoptic_predictions_with_other_ids_are_refused(tmp_path):
    truth, found = write_maps(tmp_path, random_maps(images=2))
    assert "--image-ids does not apply" in refusal(truth, found, image_ids="stem")
    write_json(found, json.loads(found.read_text()) | {"categories": [{"id": 1, "name": "kind2"}]})
    assert "gives 'kind2' the id 1" in refusal(truth, found)


def test_a_slice_of_segments_has_only_their_classes(panoptic):
    assert panoptic.slice(by="shiny")["classes"].to_pylist() == [4, 4]


@pytest.mark.parametrize("figure", ["PQ", "SQ", "RQ", "PQ_st"])
def test_the_losses_of_each_quality_add_up(panoptic, figure):
    lost = panoptic.losses(by="reason", figure=figure)["ap_loss"].to_pylist()
    assert sum(lost) == pytest.approx(1 - panoptic.summary[figure], abs=1e-9)


def test_repairing_false_segments_gains_what_removing_them_does(panoptic):
    costs = {row["error"]: row["cost"] for row in panoptic.errors().to_pylist()}
    without = mean(panoptic_quality(random_maps(), counts_false=False).values())
    assert costs["FalsePos"] == pytest.approx(without - panoptic.headline)


def test_error_types_go_by_the_pixels_not_the_bounds(tmp_path):
    checked = np.indices((8, 8)).sum(axis=0) % 2 + 1
    maps = [(checked, {1: 1, 2: 2}, 2, np.where(checked == png_id, 7, 0), {7: 3}) for png_id in (1, 2)]
    run = oidsql.evaluate(*write_maps(tmp_path, maps))
    assert rows(run, "select error from errors where detection_id is not null order by image_id") == [
        ("Cls",),
        ("Bkg",),
    ]


def test_a_segment_on_void_says_so(tmp_path):
    truth = np.array([[1, 0, 0, 0]])
    run = oidsql.evaluate(*write_maps(tmp_path, [(truth, {1: 1}, None, np.array([[1, 2, 2, 2]]), {1: 1, 2: 1})]))
    assert rows(run, "select reason from detections order by png_id") == [("matched",), ("void",)]


def test_runs_on_other_true_pixels_cannot_be_compared(tmp_path):
    runs = [
        oidsql.evaluate(*write_maps(tmp_path / str(place), [(truth, {1: 1}, None, np.ones((2, 2), int), {1: 1})]))
        for place, truth in enumerate((np.eye(2, dtype=int), 1 - np.eye(2, dtype=int)))
    ]
    with pytest.raises(oidsql.OidsqlError, match="different ground truth"):
        oidsql.compare(*runs)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda folder: Image.new("RGB", (5, 5)).save(folder / "dt/0.png"), "0.png is 5 x 5"),
        (lambda folder: Image.new("L", (21, 18)).save(folder / "dt/0.png"), "no colour channels"),
        (lambda folder: (folder / "gt/1.png").write_bytes(b"\x89PNG"), "1.png cannot be read"),
        (lambda folder: (folder / "dt").rename(folder / "other"), "needs its PNGs in the folder"),
        (lambda folder: _change(folder / "dt.json", lambda segments: segments.append(segments[0])), "2 segments with"),
        (
            lambda folder: _change(folder / "gt.json", lambda segments: [one.update(area=0) for one in segments]),
            "area is far",
        ),
    ],
)
def test_damaged_panoptic_files_are_refused_by_name(damage, words, tmp_path):
    files = write_maps(tmp_path, random_maps(images=4))
    damage(tmp_path)
    assert words in refusal(*files)


def _change(path, change):
    document = json.loads(path.read_text())
    for annotation in document["annotations"]:
        change(annotation["segments_info"])
    write_json(path, document)


def random_points(seed=0, images=60, weak_source=""):
    generator, points = random.Random(seed), []
    for number in range(images * 12):
        answer, source = generator.choice(["yes", "yes", "no", "unsure"]), generator.choice(["ih", "cc"])
        is_right = generator.random() < (0.3 if source == weak_source else 0.85)
        place = {
            "ImageId": f"i{generator.randrange(images)}",
            "X": number / 1e4,
            "Y": 0.5,
            "Label": generator.choice("abc"),
        }
        points.append((place, answer, source, (answer == "yes") == is_right))
    return points


def evaluate_points(points):
    truth = [place | {"EstimatedYesNo": answer, "Source": source} for place, answer, source, _ in points]
    found = [place for place, _, _, is_claimed in points if is_claimed]
    return oidsql.evaluate(pa.Table.from_pylist(truth), pa.Table.from_pylist(found))


def mean_iou(points):
    counts = Counter((place["Label"], answer, is_claimed) for place, answer, _, is_claimed in points)
    return mean(
        counts[label, "yes", True]
        / (counts[label, "yes", True] + counts[label, "yes", False] + counts[label, "no", True])
        for label in "abc"
    )


def test_a_slice_of_points_has_its_own_false_claims_and_no_others():
    points = random_points(weak_source="cc")
    run = evaluate_points(points)
    wanted = [mean_iou([point for point in points if point[2] == source]) for source in ("cc", "ih")]
    assert run.slice(by="Source")["ap"].to_pylist() == pytest.approx(wanted)
    lost = {row["Source"]: row["ap_loss"] for row in run.losses(by="Source").to_pylist()}
    assert (lost.keys(), sum(lost.values())) == ({"cc", "ih"}, pytest.approx(1 - mean_iou(points)))
    assert run.find()["where"][0].as_py() == "Source = 'cc'"
    assert "Not comparable with published figures" in run.markdown()


def test_the_interval_of_a_ratio_is_as_wide_as_the_jackknifes():
    points = random_points()
    row, images = (
        evaluate_points(points).slice(intervals=True).to_pylist()[0],
        {point[0]["ImageId"] for point in points},
    )
    without = [mean_iou([point for point in points if point[0]["ImageId"] != image]) for image in images]
    error = (np.var(without) * (len(images) - 1)) ** 0.5
    assert (row["ap_high"] - row["ap_low"]) / 2 == pytest.approx(2.0 * error, rel=0.05)


def test_each_point_and_claim_has_its_reason():
    truth = [
        {"ImageId": "a", "X": x, "Y": 0.5, "Label": "dog", "EstimatedYesNo": answer}
        for x, answer in ((0.1, "yes"), (0.2, "Yes"), (0.3, "no"), (0.4, "unsure"))
    ]
    found = [
        {"ImageId": "a", "X": x, "Y": 0.5, "Label": "dog", "Score": score}
        for x, score in ((0.1, 0.5), (0.1, 0.9), (0.2, 0.4), (0.3, 0.9), (0.4, 0.9))
    ]
    run = oidsql.evaluate(truth, found)
    assert run.sql("select reason from boxes order by box_id")[0].to_pylist() == [
        *("matched", "no detection", "verified absent", "unsure")
    ]
    assert run.sql("select reason from detections order by detection_id")[0].to_pylist() == [
        *("matched", "repeated claim", "low score", "verified absent", "unverified class")
    ]
    assert "entry 2: EstimatedYesNo is not yes, no" in refusal([truth[0], truth[1] | {"EstimatedYesNo": "1"}], found)
    assert "not fractions" in refusal(truth, [row | {"X": 64} for row in found])
    assert "neither points nor" in refusal(truth, [{"image_id": "a", "label": "dog", "score": 1, "bbox": [0, 0, 1, 1]}])


def test_a_segment_has_the_bounds_of_its_pixels_even_where_a_run_goes_on_in_the_next_row(tmp_path):
    truth = np.zeros((2100, 2100), int)
    truth[1800:2000, 100:], truth[5, 2099], truth[6, 0] = 1, 2, 2
    run = oidsql.evaluate(*write_maps(tmp_path, [(truth, {1: 1, 2: 1}, None, np.roll(truth, 20, 0), {1: 1, 2: 1})]))
    assert rows(run, "select x_min, y_min, x_max, y_max, overlap from boxes order by png_id") == [
        (100, 1800, 2100, 2000, 0.9),
        (0, 5, 2100, 7, None),
    ]


@pytest.mark.parametrize(("more", "words"), [({"EstimatedYesNo": "no"}, "rows with yes"), ({"p": 0.1}, "Score=p")])
def test_predicted_points_that_may_not_all_be_claims_are_refused(more, words):
    place = {"ImageId": "a", "X": 0.5, "Y": 0.5, "Label": "b"}
    assert words in refusal(*(pa.Table.from_pylist([place | own]) for own in ({"EstimatedYesNo": "yes"}, more)))
