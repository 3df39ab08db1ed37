"""Failure loses nothing, and a released folder always opens."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from support import command, random_scene, rows

import oidsql
from oidsql.engine import scratch
from oidsql.store.write import sha256

RELEASED = Path(__file__).parent / "released"
# Runs a command that stops, in the way given, just before its nth change to a folder.
STOPPER = """
import os, signal, sys
from oidsql.cli.main import main
signal.signal(signal.SIGINT, signal.SIG_DFL)  # A job in the background starts with it ignored.
left, stop = int(sys.argv.pop(1)), int(sys.argv.pop(1))
def count(event, arguments):
    global left
    if event == "os.rename" and "pycache" not in str(arguments) and (left := left - 1) == 0:
        os.kill(os.getpid(), stop)
sys.addaudithook(count)
main()
"""


@pytest.fixture
def stored(tmp_path):
    scene = random_scene(tmp_path / "inputs")
    return scene, scene.evaluate(out=tmp_path / "run").headline, tmp_path / "run"


def is_whole(folder):
    return all(check["ok"] for check in oidsql.verify(folder))


def test_a_run_is_plain_data_that_can_be_moved(stored, tmp_path):
    scene, headline, folder = stored
    manifest = (folder / "manifest.json").read_text()
    assert {path.suffix for path in folder.iterdir()} == {".parquet", ".json"}
    assert str(tmp_path) not in manifest
    assert hashlib.sha256((scene.folder / "boxes.csv").read_bytes()).hexdigest() in manifest
    assert len(pd.read_parquet(folder / "detections.parquet")) == len(scene.predictions)
    shutil.rmtree(scene.folder)
    assert oidsql.evaluate(folder.rename(tmp_path / "moved")).headline == headline


def test_replacing_keeps_the_users_files_and_refuses_other_folders(stored, tmp_path):
    scene, headline, folder = stored
    (folder / "notes.txt").write_text("mine")
    assert oidsql.evaluate(folder, iou=0.9, out=folder).headline < headline
    oidsql.import_dataset(folder, out=folder)
    assert (folder / "notes.txt").read_text() == "mine"
    assert not (folder / "boxes.parquet").exists()

    (folder / "boxes.parquet").write_text("mine too")
    assert "your own 'boxes.parquet'" in scene.refusal(out=folder)
    assert "is left as it is" in scene.refusal(out=scene.folder)
    assert (folder / "boxes.parquet").read_text() == "mine too"
    assert is_whole(folder)


def test_stored_side_files_and_options_apply_until_they_are_replaced(stored, tmp_path):
    scene, headline, folder = stored
    strict = scene.evaluate(iou=0.75, out=tmp_path / "strict").headline
    assert oidsql.evaluate(tmp_path / "strict").headline == strict
    assert oidsql.evaluate(tmp_path / "strict", iou=0.5).headline == headline
    assert (
        oidsql.evaluate(folder, no_hierarchy=True).to_dict()
        == scene.evaluate(hierarchy=None, no_hierarchy=True).to_dict()
    )
    assert rows(oidsql.evaluate(folder, image_list=["0001"]), "select count(IsOccluded) from objects") == [
        (len(scene.boxes),)
    ]


@pytest.mark.parametrize(
    ("change", "stop"),
    [
        (1, signal.SIGKILL),
        (2, signal.SIGKILL),
        (7, signal.SIGKILL),
        (13, signal.SIGKILL),
        (1, signal.SIGINT),
        (5, signal.SIGTERM),
    ],
)
def test_after_a_stop_at_any_point_the_old_run_or_the_new_one_is_whole(change, stop, stored, private_temp, monkeypatch):
    scene, old, folder = stored
    new = scene.evaluate(iou=0.9).headline
    arguments = [str(change), str(int(stop)), "evaluate", folder, "--iou", "0.9", "--out", folder]
    done = subprocess.run([sys.executable, "-B", "-c", STOPPER, *arguments], capture_output=True, text=True)
    assert done.returncode == (-stop if stop == signal.SIGKILL else 130)
    assert "Traceback" not in done.stderr
    assert oidsql.open(folder).headline in ((old,) if (change, stop) == (1, signal.SIGKILL) else (old, new))
    assert is_whole(folder)

    monkeypatch.setattr(scratch, "GRACE_SECONDS", -1)
    assert scene.evaluate(out=folder).headline == old
    assert [path.name for path in folder.glob(".*")] == []
    assert list(private_temp.iterdir()) == []


def test_a_full_disk_leaves_the_earlier_run_whole(stored):
    _, headline, folder = stored
    limited = (
        "import resource; from oidsql.cli.main import main; "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)); main()"
    )
    done = subprocess.run(
        [sys.executable, "-B", "-c", limited, "evaluate", folder, "--iou", "0.9", "--out", folder],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "disk is full" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert oidsql.open(folder).headline == headline
    assert is_whole(folder)


def test_writers_to_one_folder_leave_one_whole_run(tmp_path):
    files = random_scene(tmp_path).files()
    with ThreadPoolExecutor(4) as pool:
        headlines = list(
            pool.map(lambda iou: oidsql.evaluate(**files, iou=iou, out=tmp_path / "run").headline, [0.5, 0.6, 0.7, 0.8])
        )
    assert oidsql.open(tmp_path / "run").headline in headlines
    assert is_whole(tmp_path / "run")


def test_an_open_run_never_reads_its_replacement(stored):
    scene, _, folder = stored
    run = oidsql.open(folder)
    scene.evaluate(iou=0.9, out=folder)
    with pytest.raises(oidsql.OidsqlError, match="was replaced"):
        run.sql("from detections")


def test_sql_cannot_alter_a_run_through_its_views(stored):
    _, _, folder = stored
    with pytest.raises(oidsql.OidsqlError):
        oidsql.open(folder).sql("delete from detections")
    oidsql.open(folder).sql("drop view boxes")
    assert "part of a run" in command("sql", folder, "select 1", "--out", folder / "boxes.parquet", code=2).stderr
    assert is_whole(folder)


def edit_manifest(change):
    def damage(folder):
        manifest = json.loads((folder / "manifest.json").read_text())
        change(manifest)
        (folder / "manifest.json").write_text(json.dumps(manifest))

    return damage


def overwrite_the_end(folder):
    (folder / "detections.parquet").write_bytes((folder / "detections.parquet").read_bytes()[:-300] + bytes(300))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda folder: (folder / "manifest.json").unlink(), "damaged"),
        (lambda folder: (folder / "manifest.json").write_text("{"), "damaged"),
        (lambda folder: (folder / "boxes.parquet").unlink(), "damaged"),
        (lambda folder: os.truncate(folder / "detections.parquet", 100), "damaged"),
        (overwrite_the_end, "damaged"),
        (edit_manifest(lambda manifest: manifest.update(format_version=2)), "upgrade"),
        (edit_manifest(lambda manifest: manifest["files"].update({"../other.parquet": {}})), "damaged"),
        (
            edit_manifest(lambda manifest: manifest["dataset"]["objects"].update(columns=["1); select 1; --"])),
            "damaged",
        ),
    ],
)
def test_a_damaged_or_newer_folder_says_so(damage, words, stored):
    _, _, folder = stored
    damage(folder)
    assert words in command("sql", folder, "select max(score) from detections", code=2).stderr
    assert words in command("evaluate", folder, code=2).stderr


def test_verify_finds_a_changed_file_a_changed_figure_and_changed_verdicts(stored, tmp_path):
    _, _, folder = stored
    command("verify", folder)
    copies = [shutil.copytree(folder, tmp_path / name) for name in "abc"]
    os.truncate(copies[0] / "objects.parquet", 100)
    edit_manifest(lambda manifest: manifest["summary"].update(mAP=0.99))(copies[1])
    pq.write_table(pq.read_table(copies[2] / "matches.parquet").slice(1), changed := copies[2] / "matches.parquet")
    edit_manifest(
        lambda manifest: manifest["files"]["matches.parquet"].update(
            sha256=sha256(changed), size=changed.stat().st_size
        )
    )(copies[2])
    for copy, name in zip(copies, ("objects.parquet", "mAP", "matches rows"), strict=True):
        assert command("verify", copy, code=1).stderr == f"Failed: {name}.\n"


def test_working_files_in_use_are_never_swept(private_temp):
    held = scratch.Scratch()
    os.utime(held.path, (time.time() - 3600,) * 2)
    scratch.Scratch().close()
    assert list(private_temp.iterdir()) == [held.path]


@pytest.mark.parametrize(
    "folder", sorted(RELEASED.glob("*/*/")), ids=lambda folder: f"{folder.parent.name}/{folder.name}"
)
def test_a_released_folder_opens_whole(folder, tmp_path):
    """Each is named after the parity case that it was made from. Never write these again."""
    expected = json.loads(
        (RELEASED.parents[1] / "cases" / folder.name.removesuffix("-dataset") / "expected.json").read_text()
    )
    assert is_whole(folder)
    assert oidsql.evaluate(folder).headline == pytest.approx(next(iter(expected["summary"].values())))
    with oidsql.open(folder) as run:
        for relation in {row["relation"] for row in run.sql().to_pylist() if "(" not in row["relation"]}:
            run.sql(f"from {relation}")
        assert run.sql("from detections").num_rows == pq.read_metadata(folder / "detections.parquet").num_rows
        if run.protocol:
            assert run.losses()["ap_loss"].to_pylist() == pytest.approx([1 - run.headline], abs=1e-5)
            assert oidsql.rank([run]).table["ap"].to_pylist() == pytest.approx([run.headline])
            assert run.find(run).num_rows == 0


def test_a_fix_is_never_applied_to_stored_predictions_twice(stored, tmp_path):
    scene = stored[0]
    scene.predictions = [row for row in scene.predictions if row[1] != "Animal"]
    scene.evaluate(expand_predictions=True, corloc=True, out=tmp_path / "fixed")
    assert (
        "--expand-predictions already" in command("evaluate", tmp_path / "fixed", "--expand-predictions", code=2).stderr
    )
    assert list(oidsql.evaluate(tmp_path / "fixed", corloc=False).summary) == ["mAP"]


def test_a_closed_run_says_so(stored):
    with stored[0].evaluate() as run:
        pass
    assert run.headline == stored[1]
    with pytest.raises(oidsql.OidsqlError, match="is closed"):
        run.sql("from boxes")
