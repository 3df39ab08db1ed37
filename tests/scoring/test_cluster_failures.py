"""A cluster that cannot do the work says so. Each is started here, on the loopback address."""

import json
import subprocess
import sys

import pytest
from support import random_scene

# Runs the command, but first does something to the cluster as the first task is handed to it.
DRIVER = """
import logging, os, signal, sys, distributed
from oidsql.cli.main import main
def broken():
    try:
        raise OSError("Stream is closed")
    except OSError as error:
        return error
victim, submit = int(sys.argv.pop(1)), distributed.Client.submit
def submit_after_a_death(*arguments, **options):
    global victim
    if victim:
        from oidsql.engine import cluster
        cluster.PATIENCE_SECONDS = 2
        victim = os.kill(victim, signal.SIGKILL)
        # Dask does this only when a write meets the broken connection, which is a matter of timing.
        logging.getLogger("distributed.batched").info("Batched Comm Closed", exc_info=broken())
    return submit(*arguments, **options)
distributed.Client.submit = submit_after_a_death
main()
"""
WITHOUT_OIDSQL = "sys.modules['oidsql'] = None"


@pytest.fixture
def evaluate_on(tmp_path):
    processes, card = {}, tmp_path / "scheduler.json"

    def start(role, setup, *arguments):
        code = f"import sys\n{setup}\nfrom distributed.cli.dask_{role} import main\nmain()"
        local = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            card,
        ]
        processes[role] = subprocess.Popen(
            [sys.executable, "-c", code, *local, *arguments], stderr=subprocess.DEVNULL, cwd=tmp_path
        )

    def evaluate(scheduler="", worker="", victim=None):
        from distributed import Client

        start("scheduler", scheduler, "--port", "0")
        start("worker", worker, "--no-nanny", "--nthreads", "1")
        with Client(scheduler_file=str(card), timeout=60, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=60)
            address = client.scheduler.address
        arguments = ["evaluate", *random_scene(tmp_path).arguments(), "--scheduler", address, "--format", "json"]
        call = [sys.executable, "-c", DRIVER, str(processes[victim].pid if victim else 0), *arguments]
        return subprocess.run(call, capture_output=True, text=True, timeout=60)

    yield evaluate
    for process in processes.values():
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"worker": WITHOUT_OIDSQL}, "cannot import oidsql"),
        ({"worker": "import duckdb; duckdb.__version__ = '2.9.9'"}, "has duckdb 2.9.9"),
        ({"victim": "worker"}, "has had no workers"),
        ({"victim": "scheduler"}, "stopped answering"),
    ],
)
def test_a_faulty_cluster_ends_the_command_with_its_cause(fault, words, evaluate_on):
    done = evaluate_on(**fault)
    assert (done.returncode, words in done.stderr, "Traceback" in done.stderr) == (2, True, False), done.stderr


def test_the_scheduler_needs_no_oidsql(evaluate_on, tmp_path):
    assert (
        json.loads(evaluate_on(scheduler=WITHOUT_OIDSQL).stdout)["summary"] == random_scene(tmp_path).evaluate().summary
    )
