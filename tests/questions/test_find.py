"""`find` names what was planted, and nothing else."""

import random
from datetime import datetime, timedelta

import pyarrow as pa
import pytest
from support import LEFT, Scene, command, command_rows, rows, street

import oidsql

PLANTED = {
    "camera = 7": lambda image, _: image["camera"] == 7,
    "weather = 'fog' and night = true": lambda image, _: image["weather"] == "fog" and image["night"],
    "parked = true": lambda _, box: box["parked"],
    "night = true and name = 'dog'": lambda image, box: image["night"] and box["LabelName"] == "dog",
    "edge_distance < 0.05": lambda _, box: box["XMin"] == 0,
}


@pytest.mark.parametrize("where", PLANTED)
def test_a_planted_weakness_is_the_one_finding_and_is_a_slice(where):
    run = oidsql.evaluate(**street(2000, fades=PLANTED[where]))
    first, *others = run.find().to_pylist()
    if where.startswith("edge"):  # Any bound below the next boxes' distance will do.
        assert first["where"].startswith("edge_distance < 0.0")
    else:
        assert (first["where"], others) == (where, [])
    sliced = run.slice(first["where"]).to_pylist()[0]
    assert (first["images"], first["boxes"]) == (sliced["images"], sliced["boxes"])
    assert sliced["recall"] < 0.3 and first["effect"] < 0


def test_a_numeric_band_is_found_with_its_ends():
    run = oidsql.evaluate(**street(2000, fades=lambda image, _: 40 <= image["speed"] < 55))
    where = run.find()["where"][0].as_py()
    assert rows(run, f"select min(speed), max(speed) from images where {where}")[0] == pytest.approx((40, 55), abs=3)


@pytest.mark.parametrize("shape", [{"images": 800}, {"images": 60, "frames": 30}])
def test_random_attributes_give_no_rows(shape):
    assert oidsql.evaluate(**street(**shape)).find().num_rows == 0


def test_bookkeeping_is_no_finding_and_is_named(tmp_path):
    tables = street(400, fades=lambda image, _: image["night"])
    night, ids = tables["images"]["night"], tables["images"]["ImageID"]
    columns = {"license": night, "coco_url": night, "caption": ids, "site": ["a"] * 400, "tags": [[1]] * 400}
    oidsql.evaluate(**tables | {"images": pa.table({"ImageID": ids, **columns})}, out=tmp_path / "run")
    result = command("find", tmp_path / "run", "--format", "json")
    assert result.stdout.split() == ["[", "]"]
    for words in ("(bookkeeping): license, coco_url", "(one value): site", "5 rows): caption", "records): tags"):
        assert words in result.stderr
    assert command_rows("find", tmp_path / "run", "--by", "license")[0]["where"] == "license = true"


def test_odd_names_and_values_stay_text():
    tables = street(400, fades=lambda image, _: image["night"])
    values = ["it's; --" if night else "day" for night in tables["images"]["night"].to_pylist()]
    run = oidsql.evaluate(
        **tables | {"images": pa.table({"ImageID": tables["images"]["ImageID"], 'group "a"': values})}
    )
    assert run.slice(run.find()["where"][0].as_py())["images"].to_pylist() == [values.count("it's; --")]


def test_between_two_runs_it_names_where_the_later_got_worse(tmp_path):
    def weak(image, _):
        return image["weather"] == "fog"

    a = oidsql.evaluate(**street(600, fades=weak), out=tmp_path / "a")
    b = oidsql.evaluate(
        **street(600, 1, fades=lambda image, box: weak(image, box) or box["LabelName"] == "cat"), out=tmp_path / "b"
    )
    assert command_rows("find", a.path, b.path)[0]["where"].endswith("name = 'cat'")
    assert oidsql.compare(b, a).find().num_rows == 0


def test_the_overlap_with_other_objects_is_a_column_of_slices(tmp_path):
    boxes = [["a", "Car", *LEFT, 0], ["a", "Car", 0.125, 0.375, 0, 0.25, 0], ["b", "Car", *LEFT, 0]]
    table = Scene(tmp_path, boxes, [["a", "Car", 1, *LEFT]]).evaluate().slice(by="neighbour_overlap")
    assert (table["neighbour_overlap"].to_pylist(), table["boxes"].to_pylist()) == ([0, pytest.approx(1 / 3)], [1, 2])


def test_the_report_leads_with_it(tmp_path):
    run = oidsql.evaluate(**street(1500, fades=PLANTED["camera = 7"]))
    assert "The slice camera = 7 is weak" in run.report(tmp_path / "report.html").read_text()


def test_a_blind_camera_comes_before_a_mild_weakness_that_costs_more():
    def fades(image, box):
        return image["camera"] == 7 or (box["parked"] and image["clip"] * 7919 % 101 < 50)

    found = oidsql.evaluate(**street(3000, fades=fades)).find().to_pylist()
    assert [row["where"] for row in found] == ["camera = 7", "parked = true"]
    assert found[0]["effect"] > found[1]["effect"]


def test_a_general_fall_is_not_laid_on_the_rare_classes():
    def run(seed, recall):
        generator, boxes = random.Random(seed), []
        for number in range(6000):
            label = {0: "bus", 1: "van"}.get(number * 7919 % 10, "car")
            boxes.append([f"{number * 7919 % 6007:04}", label, *LEFT])
        found = [[*box, 0.9] for box in boxes if generator.random() < recall]
        names = ["ImageID", "LabelName", "XMin", "XMax", "YMin", "YMax", "Score"]
        truth, found = (pa.table(dict(zip(names, zip(*side, strict=True), strict=False))) for side in (boxes, found))
        return oidsql.evaluate(truth, found, protocol="voc")

    assert run(0, 0.9).find(run(1, 0.7), cluster_by="image_id").num_rows == 0


def test_false_positives_on_images_without_objects_are_found_in_one_run_and_between_two():
    tables = street(400)
    empty = [f"empty {number}" for number in range(60)]
    images = pa.table({"ImageID": [*tables["images"]["ImageID"].to_pylist(), *empty], "site": [*"ab" * 200, *"e" * 60]})
    ghosts = [
        row | {"ImageID": name, "Score": 0.95}
        for row, name in zip(tables["predictions"].to_pylist(), empty * 3, strict=False)
    ]
    later = pa.Table.from_pylist(tables["predictions"].to_pylist() + ghosts)
    a = oidsql.evaluate(**tables | {"images": images})
    b = oidsql.evaluate(**tables | {"images": images, "predictions": later})
    for found in (b.find(by="site"), a.find(b, by="site")):
        assert [found[name][0].as_py() for name in ("where", "images", "boxes")] == ["site = 'e'", 60, 0]


@pytest.mark.parametrize("cameras", [4, 50])
def test_a_weak_camera_whose_images_follow_each_other_is_not_taken_for_a_clip(cameras, caplog):
    tables = street(2000, fades=lambda image, _: image["clip"] * cameras // 2000 == 1)
    found = oidsql.evaluate(**tables).find(by=f"clip * {cameras} // 2000")
    assert found["images"][0].as_py() == 2000 // cameras
    assert not any("--cluster-by" in message for message in caplog.messages)


@pytest.mark.parametrize("kind", [pa.string(), pa.timestamp("s", "UTC")])
def test_dates_are_cut_into_bands_even_as_text(kind):
    tables = street(800, fades=lambda image, _: image["speed"] < 24)
    taken = [datetime(2024, 1, 1) + timedelta(days=speed) for speed in tables["images"]["speed"].to_pylist()]
    images = pa.table({"ImageID": tables["images"]["ImageID"], "taken": pa.array(taken, pa.timestamp("s")).cast(kind)})
    run = oidsql.evaluate(**tables | {"images": images})
    found = run.find().to_pylist()[0]
    assert found["where"].startswith("taken < '2024-01-2")
    assert run.slice(found["where"])["boxes"].to_pylist() == [found["boxes"]]
