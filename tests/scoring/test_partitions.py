"""One task, many tasks, working files on disk and a cluster all give the same bytes."""

import json
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster
from support import evaluate_case, random_scene

import oidsql
from oidsql.api import exports
from oidsql.engine import database
from oidsql.engine.workers import Budget
from oidsql.questions.runs import intervals, passes
from oidsql.questions.runs.slices import Selection, divide
from oidsql.questions.runs.views import DrawnCurves, RowAccounts, drawn_measure
from oidsql.scoring import average_precision, plan, ranking
from oidsql.store import write

CASES = [
    "oid-random-ties",
    "coco-random",
    "lvis-fixed-random",
    "omnilabel-random",
    "vrd-random",
    "oidseg-random",
    "voc-weighted-random",
]

SOME = "object_id % 2 = 0"


def manifest(folder):
    """It holds the hash of every other file."""
    return json.loads((folder / "manifest.json").read_text())


@pytest.mark.parametrize("name", CASES)
def test_many_tasks_give_the_bytes_of_one(name, tmp_path, monkeypatch):
    monkeypatch.setattr(write, "ROW_GROUP", 500)
    counts = evaluate_case(name, tmp_path, out=tmp_path / "one").counts
    monkeypatch.setattr(
        plan,
        "TASK_ROWS",
        (counts["detections"] + counts["objects"]) // (1 if "seg" in name else 3) * (4 if "seg" in name else 1),
    )
    monkeypatch.setattr(plan, "MOST_SCANS", 1)
    monkeypatch.setattr(write, "MOST_GROUPS_AT_ONCE", 1)

    for place, largest in (("in memory", 10**9), ("on disk", 0)):
        monkeypatch.setattr(database, "LARGEST_IN_MEMORY", largest)
        run = evaluate_case(name, tmp_path)
        assert len(run._evaluation.plan.matching_tasks) > 2
        run.save(tmp_path / place)
        assert manifest(tmp_path / place) == manifest(tmp_path / "one")


@pytest.fixture
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(**options, worker_dashboard_address="127.0.0.1:0") as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


def test_a_cluster_gives_the_same_bytes_though_a_worker_is_killed(cluster, tmp_path, monkeypatch):
    scene = random_scene(tmp_path, images=600)
    scene.evaluate(out=tmp_path / "local")
    evaluate_case("cocosegm-random", tmp_path, out=tmp_path / "local masks")
    monkeypatch.setattr(plan, "TASK_ROWS", 1000)
    shared, victim, finished_before = tmp_path / "shared", next(iter(cluster.run(os.getpid).values())), []
    shared.mkdir()

    def kill_mid_run():
        deadline = time.monotonic() + 60
        while not (finished := list(shared.glob("*/tallies_*.parquet"))) and time.monotonic() < deadline:
            time.sleep(0.005)
        os.kill(victim, signal.SIGKILL)
        finished_before.extend(finished)

    killer = threading.Thread(target=kill_mid_run)
    killer.start()
    address = cluster.scheduler.address
    scene.evaluate(out=tmp_path / "remote", scheduler=address, temp_dir=shared)
    killer.join()

    assert 0 < len(finished_before) < 8
    assert manifest(tmp_path / "remote") == manifest(tmp_path / "local")
    monkeypatch.undo()
    evaluate_case("cocosegm-random", tmp_path, out=tmp_path / "remote masks", scheduler=address, temp_dir=shared)
    assert manifest(tmp_path / "remote masks") == manifest(tmp_path / "local masks")
    assert list(shared.iterdir()) == []


def test_a_run_opens_no_socket_and_leaves_nothing_behind(tmp_path, private_temp, monkeypatch):
    import socket

    monkeypatch.setattr(socket, "socket", None)
    monkeypatch.setattr(database, "LARGEST_IN_MEMORY", 0)
    scene = random_scene(tmp_path / "inputs")
    monkeypatch.chdir(scene.folder)
    with oidsql.evaluate(**scene.files()) as run:
        assert run.sql("from detections").num_rows == len(scene.predictions)
    assert list(private_temp.iterdir()) == []
    assert sorted(path.name for path in scene.folder.iterdir()) == [
        "boxes.csv",
        "hierarchy.json",
        "labels.csv",
        "predictions.csv",
    ]


@pytest.mark.parametrize("name", ["oid-random-ties", "coco-random"])
def test_a_report_made_in_passes_has_the_same_bytes(name, tmp_path, monkeypatch):
    run = evaluate_case(name, tmp_path, out=tmp_path / "run")
    whole, memory = run.report(tmp_path / "whole.html").read_bytes(), run.tables().db.memory
    views = {name: run.sql(f"from {name} order by all") for name in ("losses", "curve_points")}
    of_some = {name: getattr(run, name)(where=SOME) for name in ("errors", "thresholds", "confusion_matrix")}
    matrix = run.sql("from confusion_matrix(0)")
    monkeypatch.setattr(passes, "BYTES_PER_DETECTION", memory // run.counts["detections"])
    monkeypatch.setattr(ranking, "BYTES_PER_HIT", memory // run.counts["tp"] // 4)
    again = oidsql.open(tmp_path / "run")
    assert again.report(tmp_path / "passes.html").read_bytes() == whole
    assert {name: again.sql(f"from {name} order by all") for name in views} == views
    assert again.confusion_matrix(score=0) == matrix
    assert {name: getattr(again, name)(where=SOME) for name in of_some} == of_some
    assert again.tables().passes.splits(again.tables().definition("error_costs"))


@pytest.mark.parametrize("name", ["oidpoints-random", "cocopan-random", "vrd-random", "omnilabel-random"])
def test_losses_that_are_joined_in_passes_are_the_same(name, tmp_path, monkeypatch):
    run = evaluate_case(name, tmp_path, out=tmp_path / "run")
    whole = run.sql("from losses order by all")
    monkeypatch.setattr(passes, "BYTES_PER_DETECTION", run.tables().db.memory // run.counts["detections"])
    again = oidsql.open(tmp_path / "run")
    assert whole.num_rows and again.tables().passes.splits(again.tables().definition("losses"))
    assert again.sql("from losses order by all") == whole


def test_an_export_in_passes_has_the_same_tables_and_keeps_no_view_in_working_files(tmp_path, monkeypatch):
    def tables(path):
        with duckdb.connect(path, read_only=True) as plain:
            return {name: plain.table(name).to_arrow_table() for (name,) in plain.sql("show tables").fetchall()}

    run = evaluate_case("oid-random-ties", tmp_path, out=tmp_path / "run")
    whole = tables(run.export(tmp_path / "whole.duckdb"))
    monkeypatch.setattr(passes, "BYTES_PER_DETECTION", run.tables().db.memory // run.counts["detections"])
    monkeypatch.setattr(exports, "MOST_SORTED_ROWS", run.counts["detections"] // 3)
    again = oidsql.open(tmp_path / "run")
    assert tables(again.export(tmp_path / "passes.duckdb")) == whole
    assert whole["detections"]["detection_id"].to_pylist() == list(range(1, run.counts["detections"] + 1))
    # Only the error types stay, which several views read.
    left = {column for path in again.tables().scratch.path.rglob("*.parquet") for column in pq.read_schema(path).names}
    assert "error" in left and "ap_loss" not in left


@pytest.mark.parametrize("name", ["cocokp-random", "omnilabel-random"])
def test_ranges_that_are_ranked_apart_give_the_same_bytes(name, tmp_path, monkeypatch):
    evaluate_case(name, tmp_path, out=tmp_path / "together")
    monkeypatch.setattr(average_precision, "SMALLEST_SHARE", 1)
    rank, ranked = average_precision._rank, []
    monkeypatch.setattr(average_precision, "_rank", lambda *given: ranked.append(given) or rank(*given))
    evaluate_case(name, tmp_path, out=tmp_path / "apart", threads=2)
    assert (len(ranked), manifest(tmp_path / "apart")) == (2, manifest(tmp_path / "together"))


@pytest.mark.parametrize("on_disk", [False, True])
def test_tasks_that_each_read_a_stretch_of_the_file_lose_no_row(on_disk, tmp_path, monkeypatch):
    files = random_scene(tmp_path, images=60).files() | {"protocol": "oid-v2"}
    whole = oidsql.evaluate(**files)
    monkeypatch.setattr(plan, "TASK_ROWS", 300)
    monkeypatch.setattr(database, "LARGEST_IN_MEMORY", 0 if on_disk else 10**9)
    parts = oidsql.evaluate(**files)
    assert [task for task in parts._evaluation.plan.matching_tasks if "scan_key" in task.detections][2:]
    assert (parts.summary, parts.counts) == (whole.summary, whole.counts)


@pytest.mark.parametrize("name", ["oid-random-ties", "oid-group-weight-half", "coco-random"])
def test_questions_that_draw_on_a_reports_ranking_give_their_own_rows(name, tmp_path):
    session = evaluate_case(name, tmp_path, out=tmp_path / "run").tables()
    figures = [figure.name for figure in session.protocol.scoring.figures if figure.measure == "ap"][:3]
    steps = [
        *(intervals.with_intervals(session, Selection(figure=figure), None) for figure in figures),
        divide(session, Selection("object_id % 5 > 0", "object_id % 2")).step(session),
        DrawnCurves(session.protocol, session.data, drawn_measure(session.protocol)),
    ]
    alone = list(map(session.rows, steps))
    with session.passes.sharing(RowAccounts.of(session.protocol, session.data, None).for_a_report(figures)):
        assert list(map(session.rows, steps)) == alone
        (ranked,) = session.scratch.path.glob("*.parquet")
        assert all(ranked.name in str(session.passes.fitted(session.db, step, [])) for step in steps)
    assert not ranked.exists()


@pytest.mark.parametrize("name", ["oid-random-ties", "omnilabel-random"])
def test_a_comparison_made_in_passes_has_the_same_bytes(name, tmp_path, monkeypatch):
    runs = [evaluate_case(name, tmp_path, out=tmp_path / "a").path] * 2
    whole = oidsql.compare(*runs).report(tmp_path / "whole.html").read_bytes()
    monkeypatch.setattr(passes, "PASS_ROWS", oidsql.open(runs[0]).counts["fp"] // 3)
    assert oidsql.compare(*runs).report(tmp_path / "passes.html").read_bytes() == whole


def test_tasks_wait_for_room_and_one_that_never_fits_runs_alone():
    budget, held, together = Budget(memory=10, workers=3), [], []

    def work(needed):
        with budget.holding(needed):
            held.append(needed)
            time.sleep(0.01)
            together.append(list(held))
            held.remove(needed)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, [1, 1, 1, 1, 6, 6, 25, 4]))
    assert [25] in together
    assert all(len(some) <= 3 and (sum(some) <= 10 or some == [25]) for some in together)


def test_a_small_memory_limit_takes_fewer_threads(demo):
    limits = {"100MB": 1, "450MB": 3, "2GB": 4}
    assert {
        size: oidsql.open(demo / "baseline", threads=4, memory_limit=size).tables().db.threads for size in limits
    } == limits
