"""SQL over several runs, a query's parameters and tables, and several predictions in one evaluation."""

import json
import random
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import LEFT, RIGHT, ROOT, Scene, command, command_rows, random_coco, refusal, rows, write_csv, write_json

import oidsql
from oidsql.loading.ensembles import RepeatedGround
from oidsql.questions.runs.catalog import public_views


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Of two dogs, `a` finds one and `b` both. `c` has another ground truth and protocol, and a column `Run`."""
    home = tmp_path_factory.mktemp("runs")
    dogs = [["12e3", "Dog", *LEFT, 0], ["0012", "Dog", *RIGHT, 0]]
    hits = [["12e3", "Dog", 0.9, *LEFT], ["0012", "Dog", 0.4, *RIGHT]]
    for name, found in (("a", hits[:1]), ("b", hits)):
        Scene(home / "inputs", dogs, found).evaluate(protocol="voc", out=home / name).close()
    box = {"image_id": 7, "category_id": 1, "bbox": [0, 0, 50, 50]}
    truth = {
        "images": [{"id": 7, "width": 100, "height": 100}],
        "categories": [{"id": 1, "name": "Cat"}],
        "annotations": [{"id": 1, "area": 2500, "iscrowd": 0, **box}],
    }
    oidsql.evaluate(truth, [{**box, "score": 0.7, "Run": "night"}], out=home / "c").close()
    return [home / name for name in "abc"]


@pytest.fixture(scope="module")
def runs(folders):
    with oidsql.open(folders) as opened:
        yield opened


def complaint(call, *arguments, **keywords):
    with pytest.raises(oidsql.OidsqlError) as caught:
        call(*arguments, **keywords)
    return str(caught.value)


def test_views_and_macros_have_each_runs_own_rows(runs):
    assert rows(runs, "select run, ap from class_metrics where boxes > 0") == [("a", 0.5), ("b", 1), ("c", 1)]
    assert rows(runs, "select run, sum(ap_loss) from losses group by run") == [("a", 0.5)]
    counts = "select run, tp, missed from counts_at({}) where label is null"
    assert rows(runs, counts.format(0.8)) == [("a", 1, 1), ("b", 1, 1), ("c", 0, 1)]
    assert rows(runs, counts.format(0.3)) == [("a", 1, 1), ("b", 2, 0), ("c", 1, 0)]
    assert rows(runs, "select threshold from thresholds() where label is null") == [(0.9,), (0.4,), (0.7,)]
    assert rows(runs, "select run, count(*) from boxes_at(0.5) group by run order by run") == [
        ("a", 2),
        ("b", 2),
        ("c", 1),
    ]


def test_every_view_and_macro_of_values_is_there_with_run_first(folders):
    with oidsql.open(folders[1:]) as two:
        listed = two.sql().to_pylist()
    firsts = {row["relation"]: row["column"] for row in reversed(listed) if row["column"]}
    assert set(firsts.values()) == {"run"}
    missing = {entry.name for entry in public_views() if entry.signature not in firsts}
    assert missing == {"ap_of", "class_ap_of", "curves_of"}


def test_what_cannot_be_asked_across_runs_is_refused(runs, folders, tmp_path):
    assert "takes relations of one run" in complaint(runs.sql, "from ap_of('boxes')")
    assert "Across runs there are: boxes" in complaint(runs.sql, "from nothing_here")
    assert "no run to open" in complaint(oidsql.open, [])
    with oidsql.open([folders[0], oidsql.import_dataset(random_coco(images=3)[0], out=tmp_path / "d")]) as mixed:
        assert rows(mixed, "select count(*) from images") == [(2 + 3,)]
        assert "is a dataset" in complaint(mixed.sql, "from boxes")
    assert "closed" in complaint(mixed.sql, "select 1")


def test_an_own_column_named_run_makes_way(runs):
    assert rows(runs, "select run, source_run from detections where score < 0.8") == [("b", None), ("c", "night")]


def test_only_what_is_named_is_made_and_filters_reach_the_files(folders):
    with oidsql.open(folders[:2], memory_limit="200MB") as two:
        plan = rows(two, "explain (format json) select score from detections where score > 0.5")[0][1]
        assert len(re.findall(r'"Filters": "[^\n]*score', plan)) == 2
        assert "x_min" not in plan
        made = {name for member in two._together.members.values() for name in member.db.shared_views}
        assert "detections" in made and "boxes" not in made
        assert rows(two, "select current_setting('memory_limit')") == [("190.7 MiB",)]


def test_runs_keep_their_joined_images_and_take_more(folders, tmp_path):
    own = Scene(tmp_path, [["x", "Dog", *LEFT, 0]], [["x", "Dog", 1, *LEFT]]).evaluate()
    own.join_images([{"image_id": "x", "camera": "rear"}])
    with oidsql.open({"it's": own, "old": folders[0]}) as two:
        two.join_images([{"image_id": "0012", "lux": 5}])
        found = rows(two, "select run, camera, lux from images where image_id != '12e3' order by run")
        assert found == [("it's", "rear", None), ("old", None, 5)]
        assert "shares no image id" in complaint(two.join_images, [{"image_id": "none", "lux": 5}])
    assert "lux" not in own.sql("from images").column_names


def test_parameters_are_bound(runs, folders):
    with oidsql.open(folders[1]) as run:
        for name, boxes in (("Dog", 2), ("Dog' or true --", 0)):
            assert run.sql("from boxes where name = $name", {"name": name}).num_rows == boxes
        assert run.sql("from detections where score between ? and ?", [np.float32(0.3), 0.5]).num_rows == 1
        script = "create temp table t as select $a as a; select a + $B as sum, '$c?' as text from t; -- end"
        assert run.sql(script, {"a": 1, "b": 2}).to_pylist() == [{"sum": 3, "text": "$c?"}]
        for source, hits in ((run, [1]), (runs, [1, 1, 0])):
            assert source.sql("from counts_at($s) where label is null", {"s": 0.8})["tp"].to_pylist() == hits


@pytest.mark.parametrize(
    ("query", "given", "said"),
    [
        ("select $a", {}, "$a has no value"),
        ("select $a", {"params": {"a": 1, "b": 2}}, "has no $b"),
        ("select ?, ?", {"params": [1]}, "2 parameters, and was given 1 value"),
        ("select ?", {"params": {"a": 1}}, "have no names"),
        ("select $a", {"params": [1]}, "give a dict"),
        ("select ?", {"params": "Dog"}, "as a list"),
        ("select $a", {"params": {"a": object()}}, "no SQL type"),
        (None, {"params": [1]}, "without a query"),
        ("select 1", {"tables": {"Boxes": pa.table({"a": [1]})}}, "is taken"),
        ("select 1", {"tables": {"mine": 3}}, "pandas, polars or Arrow"),
        ("select 1", {"tables": {"mine": "absent.csv"}}, "no file"),
    ],
)
def test_mistakes_in_parameters_and_tables(runs, query, given, said):
    assert said in complaint(runs.sql, query, **given)


@pytest.mark.parametrize("frame", [pa.table, pd.DataFrame, pl.DataFrame, pl.LazyFrame])
def test_a_table_lasts_for_one_query(frame, runs, folders):
    query, mine = "select sum(lux) from images join mine using (image_id)", frame({"image_id": ["0012"], "lux": [5]})
    with oidsql.open(folders[0]) as run:
        for source, total in ((run, 5), (runs, 5 + 5)):
            assert source.sql(query, tables={"mine": mine})[0].to_pylist() == [total]
            assert "no view, macro or function `mine`" in complaint(source.sql, query)


def test_the_command_line_has_it_all(folders, tmp_path):
    table = write_csv(tmp_path / "mine.csv", ["image_id", "lux"], [["12e3", 5]])
    query = "select run, lux from detections join mine using (image_id) where score > $least order by run"
    arguments = ["sql", folders[0], query, "--also", folders[1], "--param", "least=0.5", "--table", f"mine={table}"]
    assert command_rows(*arguments) == [{"run": "a", "lux": 5}, {"run": "b", "lux": 5}]
    assert command(*arguments).stdout.split()[-4:] == ["a", "5", "b", "5"]
    ids = command_rows("sql", folders[0], "select image_id from mine", "--table", f"mine={table}")
    assert ids == [{"image_id": "12e3"}]
    assert "one of the inputs" in command(*arguments, "--out", table, code=2).stderr
    assert "NAME=VALUE" in command(*arguments, "--param", "bare", code=2).stderr


def checkpoints():
    """Two models that find the same objects, each with false positives of its own."""
    truth, first = random_coco(images=80)
    generator = random.Random(1)
    second = [
        {**row, "score": generator.random(), "bbox": [value + generator.random() for value in row["bbox"]]}
        for row in first
    ]
    return truth, first, second[:-20] + random_coco(seed=1, images=80)[1][:40]


def test_two_models_are_refused_unless_they_are_an_ensemble(tmp_path):
    truth, first, second = checkpoints()
    assert "Predictions 1 and 2 cover" in refusal(truth, [first, second])
    files = [write_json(tmp_path / f"{n}.json", value) for n, value in (("gt", truth), ("a", first), ("b", second))]
    for name in ("evaluate", "import"):
        said = command(name, *files, "--out", tmp_path / name, code=2).stderr
        assert all(word in said for word in ("a.json", "b.json", "oidsql rank", "--ensemble"))
    run = oidsql.evaluate(truth, [first, second], ensemble=True, out=tmp_path / "run")
    assert run.summary == oidsql.evaluate(truth, first + second).summary
    assert json.loads((tmp_path / "run" / "manifest.json").read_text())["dataset"]["fixes"] == {"ensemble": True}
    assert "no effect" in command("evaluate", *files[:2], "--ensemble", code=2).stderr


def test_so_are_two_models_of_three_detections(tmp_path):
    scene = Scene(tmp_path, [[image, "Dog", *LEFT, 0] for image in "xyz"])
    files = [
        write_csv(tmp_path / f"{score}.csv", scene.prediction_header, [[image, "Dog", score, *LEFT] for image in "xyz"])
        for score in (0.8, 0.9)
    ]
    assert "oidsql rank" in scene.refusal(predictions=files)


@pytest.mark.parametrize("order", ["image_id", "category_id", "score", None])
def test_shards_need_no_option(order):
    truth, results = random_coco(images=80)
    if order == "score":  # Every detection has a weaker double, which the cut puts in the other shard.
        results = [{**row, "score": row["score"] / 2 + lift} for row in results for lift in (0, 0.5)]
    results = sorted(results, key=lambda row: row[order]) if order else results
    half = len(results) // 2
    assert oidsql.evaluate(truth, [results[:half], results[half:]]).counts["detections"] == len(results)


def test_one_input_is_not_looked_at(monkeypatch):
    monkeypatch.setattr(RepeatedGround, "__str__", lambda _: pytest.fail("It was queried."))
    truth, results = random_coco(images=3)
    oidsql.evaluate(truth, [results])


RECIPES = re.findall(r"```python\n(.+?)```", (ROOT / "docs" / "cookbook.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("recipe", [text for text in RECIPES if "rows = " in text], ids=lambda _: "recipe")
def test_the_cookbooks_python_answers_on_the_demo(recipe, demo, monkeypatch):
    monkeypatch.chdir(demo.parent)
    exec(recipe, names := {})
    assert names["rows"].num_rows > 0
