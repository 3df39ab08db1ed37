"""Polygons give pycocotools' masks, and a mask counts the same however its result is written."""

import numpy as np
import pyarrow as pa
import pytest
from pycocotools import mask as coco_mask

import oidsql
from oidsql.geometry import polygons

SQUARE = [10, 10, 30, 10, 30, 30, 10, 30]


def encoded(rings, height, width):
    runs = coco_mask.merge(coco_mask.frPyObjects(rings, height, width))
    return {"size": [height, width], "counts": runs["counts"].decode()}


def random_ring(generator, size):
    """Vertices on whole, half and tenth pixels land on each tie of the rounding. Some repeat, and some lie outside."""
    numbers = generator.uniform(-0.4 * size, 1.4 * size, 2 * generator.integers(3, 9))
    numbers = generator.choice(numbers, len(numbers)) if generator.random() < 0.3 else numbers
    step = generator.choice([1, 0.5, 0.1, 1e-9])
    return (np.round(numbers / step) * step).tolist()


@pytest.mark.parametrize("seed", range(3))
def test_polygons_have_the_run_lengths_of_pycocotools(seed):
    generator = np.random.default_rng(seed)
    heights, widths = generator.choice([1, 2, 7, 40, 700], (2, 1500))
    masks = [
        [random_ring(generator, size) for _ in range(generator.integers(1, 4))] for size in np.maximum(heights, widths)
    ]
    found = polygons.rasterise(pa.array(masks), heights, widths).to_pylist()
    wanted = (encoded(*given)["counts"] for given in zip(masks, heights.tolist(), widths.tolist(), strict=True))
    assert found == list(wanted)


@pytest.mark.parametrize("ring", [[18.2, -2.8, 43.2, 20.2, 36.6, 9.6], [55.0, 40.2, 10.2, 8.6, 30.2, 35.6]])
def test_an_edge_that_rounds_otherwise_from_its_other_end(ring):
    found = polygons.rasterise(pa.array([[ring]]), np.array([60]), np.array([60]))
    assert found.to_pylist() == [encoded([ring], 60, 60)["counts"]]


def evaluated(outline, results, **options):
    annotation = {"id": 1, "image_id": 1, "category_id": 1, "bbox": [10, 10, 20, 20], "area": 400}
    truth = {
        "images": [{"id": 1, "width": 60, "height": 50}],
        "categories": [{"id": 1, "name": "a"}],
        "annotations": [annotation | {"segmentation": outline}],
    }
    results = [{"image_id": 1, "category_id": 1, "score": 0.5} | result for result in results]
    return oidsql.evaluate(truth, results, protocol="coco-segm", **options)


def overlaps(run):
    return run.sql("select overlap from detections order by detection_id")["overlap"].to_pylist()


@pytest.mark.parametrize("outline", [[SQUARE], SQUARE, [[*SQUARE, 7]], [[1, 1, 50, 40], SQUARE, []]])
def test_a_lone_ring_an_odd_number_and_a_ring_without_area_change_nothing(outline):
    assert overlaps(evaluated(outline, [{"segmentation": encoded([[10, 10, 30, 10, 30, 25, 10, 25]], 50, 60)}])) == [
        0.75
    ]


@pytest.mark.parametrize("value", [None, "wide", [1, 2], 2e6])
def test_a_polygon_with_anything_but_near_numbers_is_refused(value):
    with pytest.raises(oidsql.OidsqlError, match=r"annotation 1.*polygon"):
        evaluated([[*SQUARE[:-1], value]], [{"segmentation": [SQUARE]}])


def test_a_polygon_past_the_limit_spoils_only_itself(monkeypatch):
    monkeypatch.setattr(polygons, "MOST_CROSSINGS", 2 * 20)
    masks = pa.array([[SQUARE], [[0, 0, 21, 0, 21, 9]], None, [SQUARE]], pa.list_(pa.list_(pa.float64())))
    square = encoded([SQUARE], 50, 60)["counts"]
    assert polygons.rasterise(masks, np.full(4, 50), np.full(4, 60)).to_pylist() == [square, None, None, square]


@pytest.mark.parametrize("box", [{}, {"bbox": [50, 40, 2, 2]}])
def test_a_mask_is_compared_wherever_its_own_box_lies(box, tmp_path):
    half, whole = ({"segmentation": encoded([ring], 50, 60)} for ring in ([10, 10, 30, 10, 30, 20, 10, 20], SQUARE))
    run = evaluated([SQUARE], [half, whole | box, {"segmentation": [SQUARE]}], out=tmp_path / "run")
    assert overlaps(run) == overlaps(oidsql.evaluate(run.path)) == [0.5, 1, 1]
