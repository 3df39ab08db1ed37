"""The user's own columns keep their values apart, and NaN is missing."""

import math

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import LEFT, Scene, command, random_coco, rows, write_csv

import oidsql


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["1.1", "1.10", "1.2"], None),
        (["1", "1.0", "2"], None),
        (["1e+3", "1000", "2"], None),
        (["1,5", "1.5", "2"], None),
        (["0.12345678901234567891", "0.12345678901234567892", "2"], None),
        (["123456789012345678", "123456789012345679", "0.5"], None),
        (["true", "True", "false"], None),
        (["nan", "en", "de"], None),
        (["1.10", "1.25", "2"], [1.1, 1.25, 2]),
        (["-0.00", "0.00", "0.50"], [0, 0, 0.5]),
        (["40.5", "NaN", "nan"], [40.5, None, None]),
        (["40", "NaN", ""], [40, None, None]),
        (["True", "NaN", "False"], [True, None, False]),
        (["rain", "NaN", ""], ["rain", None, None]),
    ],
)
def test_typing_never_merges_values_that_were_written_differently(written, read, tmp_path):
    scene = Scene(tmp_path, [[image, "Car", *LEFT, 0, value] for image, value in zip("abc", written, strict=True)])
    scene.box_header.append("of_box")
    table = write_csv(tmp_path / "images.csv", ["id", "of_image"], zip("abc", written, strict=True))
    found = rows(
        scene.evaluate(images=table),
        "select of_box, of_image from boxes join images using (image_id) order by image_id",
    )
    assert found == [(value, value) for value in read or written]


@pytest.mark.parametrize("form", ["arrow", "parquet", "json", "joined"])
def test_nan_satisfies_no_comparison(form, tmp_path):
    table = pa.table({"id": ["a", "b", "c", "d"], "lux": [40.0, math.nan, 10, 10.0]})
    pq.write_table(table, tmp_path / "images.parquet")
    given = {"parquet": tmp_path / "images.parquet", "json": table.to_pylist()}.get(form, table)
    scene = Scene(tmp_path, [[image, "Car", *LEFT, 0] for image in "abcd"])
    run = scene.evaluate().join_images(given) if form == "joined" else scene.evaluate(images=given)
    assert [(row["bright"], row["boxes"]) for row in run.slice(by="lux > 30 as bright").to_pylist()] == [
        (False, 2),
        (True, 1),
        (None, 1),
    ]


def test_numbers_in_json_are_numbers_however_they_are_written():
    truth, results = random_coco(images=2)
    for image, lux in zip(truth["images"], (10, 10.0), strict=True):
        image["lux"] = lux
    assert rows(oidsql.evaluate(truth, results), "select distinct lux from images") == [(10,)]


def test_a_report_on_500_columns_needs_little_memory(tmp_path):
    scene = Scene(tmp_path, [[number // 3, "Car", *LEFT, 0, *[number] * 499, number % 2] for number in range(750)])
    scene.box_header += [f"a{number}" for number in range(500)]
    command("evaluate", *scene.arguments(), "--report", tmp_path / "r.html", "--memory-limit", "300MB")
    assert "<h3>a499</h3>" in (tmp_path / "r.html").read_text()


def test_nan_is_missing_inside_lists_and_structs_too(tmp_path):
    images = pa.table({"id": ["a"], "light": [{"lux": float("nan"), "readings": [1.0, float("nan")]}]})
    run = Scene(tmp_path, [["a", "Car", *LEFT, 0]]).evaluate(images=images)
    assert rows(run, "select light from images") == [({"lux": None, "readings": [1.0, None]},)]
