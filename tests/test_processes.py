"""Threads, forks, signals, pipes, and checkouts and names that are not the usual ones."""

import bz2
import gzip
import io
import lzma
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from support import ROOT, command, random_coco, random_scene, write_json

import oidsql

OIDSQL = [sys.executable, "-m", "oidsql"]


def test_a_run_answers_many_threads(demo, tmp_path):
    def ask(run, comparison, index):
        questions = [
            run.errors,
            run.thresholds,
            lambda: run.slice(by="IsOccluded"),
            lambda: run.per_class,
            lambda: comparison.objects,
        ]
        return questions[index % 5]()

    scene = random_scene(tmp_path)
    alone, shared = scene.evaluate(), scene.evaluate()
    expected = [ask(alone, oidsql.compare(alone, alone), index) for index in range(5)]
    with ThreadPoolExecutor(5) as pool:
        assert (
            list(pool.map(lambda index: ask(shared, oidsql.compare(alone, shared), index), range(10))) == expected * 2
        )


FORKER = """
import os, sys, oidsql
stored = oidsql.open(sys.argv[1])
unstored = oidsql.evaluate(sys.argv[1], progress=False)
before = stored.slice(by="weather")
if os.fork() == 0:
    print(stored.slice(by="weather") == before, flush=True)
    try:
        unstored.slice()
    except oidsql.OidsqlError as error:
        print(error, flush=True)
    unstored.close()
    sys.exit()
print(os.wait()[1], unstored.slice(by="weather") == before)
"""


def test_a_forked_child_queries_a_stored_run_and_is_told_to_store_another(demo):
    done = subprocess.run([sys.executable, "-c", FORKER, demo / "baseline"], capture_output=True, text=True, timeout=60)
    lines = done.stdout.splitlines()
    assert (lines[0], "Store it first" in lines[2], lines[3]) == ("True", True, "0 True")


def test_a_stored_run_can_be_sent_to_another_process(demo):
    run = oidsql.open(demo / "baseline")
    assert run.errors() == pickle.loads(pickle.dumps(run)).errors()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("moment", ["click", "duckdb", "_duckdb", "pyarrow"])
@pytest.mark.parametrize("in_finaliser", [False, True])
def test_a_signal_at_any_moment_ends_with_130_and_no_traceback(
    stop, moment, in_finaliser, demo, tmp_path, private_temp
):
    code = f"""
import runpy, signal, sys
class Signal:
    def send(self):
        signal.raise_signal({int(stop)})
    __del__ = send if {in_finaliser} else lambda self: None
def hook(event, arguments):
    if event == "import" and arguments[0].endswith({moment!r}):
        Signal() if {in_finaliser} else Signal().send()
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(hook)
runpy.run_module("oidsql", run_name="__main__")
"""
    call = [sys.executable, "-c", code, "evaluate", demo / "baseline", "--out", tmp_path / "run"]
    done = subprocess.run(call, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "Interrupted.\n")
    assert [path.name for path in tmp_path.rglob("*")] == ["temp"]


def test_a_bug_does_not_exit_as_a_failed_gate():
    code = "import oidsql.api; oidsql.api.open = None; from oidsql.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "slice", "run"], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (70, True)


def as_parquet(content):
    pq.write_table(pyarrow.csv.read_csv(io.BytesIO(content)), written := io.BytesIO())
    return written.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, as_parquet])
def test_a_pipe_can_carry_a_packed_file(pack, demo):
    call = [*OIDSQL, "evaluate", demo / "baseline", "/dev/stdin", "--format", "csv"]
    done = subprocess.run(call, input=pack((demo / "improved.csv").read_bytes()), capture_output=True)
    assert done.stdout.decode() == command("evaluate", demo / "improved", "--format", "csv").stdout


def test_a_folder_whose_name_is_not_utf8_is_read_or_named(demo, tmp_path):
    odd = tmp_path / os.fsdecode(b"caf\xe9")
    shutil.copytree(demo, odd)
    assert oidsql.evaluate(demo / "baseline", odd / "improved.csv").summary == oidsql.open(demo / "improved").summary
    for arguments in (
        ["slice", odd / "baseline"],
        ["verify", odd / "baseline"],
        ["demo", "--out", odd],
        ["evaluate", demo / "baseline", "--out", odd / "run"],
        ["evaluate", demo / "baseline", "--temp-dir", odd],
        ["sql", demo / "baseline", "from boxes", "--out", odd / "boxes.parquet"],
    ):
        assert "caf\\xe9" in command(*arguments, code=2).stderr
    for arguments in (["sql", demo / "baseline"], ["slice", demo / "baseline", "--by"], ["explain", demo / "baseline"]):
        command(*arguments, os.fsdecode(b"'caf\xe9';"), code=2)


def test_a_checkout_without_links_works_even_with_a_cut_off_template_cache(demo, tmp_path):
    """Git on Windows writes a link as a text file."""
    for name in ("oidsql", "sql", "reports"):
        shutil.copytree(ROOT / name, tmp_path / name, symlinks=True, ignore=shutil.ignore_patterns("*.jinja.*"))
    for link in [path for path in tmp_path.rglob("*") if path.is_symlink()]:
        target = str(link.readlink())
        link.unlink()
        link.write_text(target)
    (tmp_path / "oidsql" / "__pycache__").mkdir(exist_ok=True)
    for length in (20, 5000):
        subprocess.run(
            [*OIDSQL, "report", demo / "baseline", "--out", "r.md"], cwd=tmp_path, check=True, capture_output=True
        )
        cached = list(tmp_path.glob("oidsql/__pycache__/*.jinja"))
        assert cached
        for path in cached:
            os.truncate(path, length)
    assert "mAP" in (tmp_path / "r.md").read_text()


# On a shared file system, another host does not see the lock of a folder.
OTHER_HOST = """
import fcntl, os, stat, sys
flock = fcntl.flock
fcntl.flock = lambda descriptor, how: None if stat.S_ISDIR(os.fstat(descriptor).st_mode) else flock(descriptor, how)
from oidsql.cli.main import main
main()
"""


def test_another_host_spares_working_files_in_use(demo, tmp_path):
    run = oidsql.evaluate(demo / "baseline", temp_dir=tmp_path)
    expected = run.errors()
    for path in tmp_path.iterdir():
        os.utime(path, (time.time() - 200_000,) * 2)
    subprocess.run([sys.executable, "-c", OTHER_HOST, "stats", demo / "baseline", "--temp-dir", tmp_path], check=True)
    assert run.errors() == expected


@pytest.mark.parametrize(
    ("ending", "code"), [(">&-", 0), ("2>&-", 0), (">/dev/full", 2), (">/dev/full 2>/dev/full", 2)]
)
def test_an_output_that_cannot_be_written_is_no_failed_gate(ending, code, demo):
    line = [sys.executable, "-m", "oidsql", "slice", demo / "baseline", "--min-ap", "0"]
    assert subprocess.run(["sh", "-c", f'"$@" {ending}', "sh", *line], capture_output=True).returncode == code


def test_an_evaluation_of_boxes_imports_no_extra(demo):
    code = "import sys, oidsql; oidsql.evaluate(*sys.argv[1:], protocol='voc'); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, demo / "boxes.csv", demo / "baseline.csv"], capture_output=True, text=True
    )
    assert {"duckdb", "numpy", "PIL", "pycocotools", "distributed"} & set(done.stdout.split()) == {"duckdb"}


def test_boxes_from_a_training_loop_need_no_extra():
    code = """
import sys
sys.modules.update(numba=None, pycocotools=None, PIL=None)
import oidsql, oidsql.coco
metric, image = oidsql.Metric(), {"boxes": [[0, 0, 9, 9]], "labels": [1]}
metric.update([image | {"scores": [1]}], [image])
print(round(metric.compute().headline, 9))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "1.0\n", done.stderr


def test_storing_and_reporting_import_no_pandas(demo, tmp_path):
    pytest.importorskip("pandas")
    options = "protocol='voc', out='run', report='report.html'"
    code = f"import sys, oidsql; oidsql.evaluate(*sys.argv[1:], {options}); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, demo / "boxes.csv", demo / "baseline.csv"],
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert {"pyarrow", "pandas"} & set(done.stdout.split()) == {"pyarrow"}


def test_a_run_that_is_dropped_frees_its_files_at_once(tmp_path, private_temp):
    truth, results = random_coco()
    assert oidsql.evaluate(truth, write_json(tmp_path / "results.json", results)).headline
    assert list(private_temp.iterdir()) == []
