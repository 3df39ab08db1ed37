"""Runs tasks on a Dask cluster. Only the workers need oidsql: to the scheduler, a task is a string of bytes."""

from __future__ import annotations

import logging
import math
import pickle
import pkgutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from oidsql.engine.database import Database
from oidsql.engine.progress import Progress
from oidsql.engine.system import require
from oidsql.engine.workers import Task, Threads
from oidsql.model.errors import OidsqlError
from oidsql.model.options import Resources
from oidsql.version import __version__

CONNECT_SECONDS = 10
# How long a cluster may be silent, or without workers. A worker that died is often started again.
PATIENCE_SECONDS = 20
VERSIONS = {"oidsql": __version__, "duckdb": duckdb.__version__}
_INSTALL = "Install the same versions on every worker, and start them again."


class _Call:
    """Unpickling this makes the call."""

    def __init__(self, function: Callable[..., Any], *arguments: object) -> None:
        self.call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self.call


def _check_version(worker: str, package: str, found: object, wanted: str) -> None:
    if isinstance(found, Exception):
        raise OidsqlError(f"{worker} cannot import {package} ({found}).\n{_INSTALL}")
    if found != wanted:
        raise OidsqlError(f"{worker} has {package} {found}, not {wanted}.\n{_INSTALL}")


def _on_worker(versions: dict[str, str], folder: Path, memory: int, work: bytes) -> Any:
    for package, wanted in versions.items():  # It may have joined since the cluster was checked.
        _check_version("A worker", package, VERSIONS[package], wanted)
    if not folder.is_dir():
        raise OidsqlError(f"A worker cannot see {folder}. Give --temp-dir a folder that every worker has at that path.")
    views, task, given = pickle.loads(work)
    db = Database(folder, Resources(threads=1, memory_limit=memory), input_bytes=math.inf)
    try:
        for name, query in views.items():
            db.view(name, query)
        return task(db, *given)
    finally:
        db.close()


class Cluster(Threads):
    """Each task opens its own DuckDB on the shared folder. Dask runs it again elsewhere if its worker dies."""

    def __init__(self, db: Database, progress: Progress, address: str, client: Any) -> None:
        super().__init__(db, progress)
        self.address, self.client = address, client

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        import distributed

        try:
            yield
        except distributed.KilledWorker as error:
            raise OidsqlError(
                f"The cluster could not finish: {error}\nGive its workers more memory, or lower --memory-limit."
            ) from None
        except ImportError as error:
            raise OidsqlError(f"A worker cannot import oidsql ({error}).\n{_INSTALL}") from None
        except (distributed.CancelledError, OSError) as error:
            if getattr(error, "filename", None):  # A worker's complaint about a file.
                raise
            raise self._lost() from None
        except Exception:
            if self.client.status == "running":
                raise
            raise self._lost() from None  # A closed client refuses calls with a bare Exception.

    def _lost(self) -> OidsqlError:
        return OidsqlError(f"The scheduler at {self.address} stopped answering.\nStart it again, and evaluate again.")

    def _has_workers(self) -> bool:
        return bool(self.client.nthreads(callback_timeout=PATIENCE_SECONDS))

    def check_workers(self) -> None:
        with self._explaining():
            if not self._has_workers():
                raise OidsqlError(
                    f"The scheduler at {self.address} has no workers. Start some with: dask worker {self.address}"
                )
            for package, wanted in VERSIONS.items():
                answers = self.client.run(
                    pkgutil.resolve_name, f"{package}:__version__", on_error="return", callback_timeout=PATIENCE_SECONDS
                )
                for worker, found in sorted(answers.items()):
                    if not isinstance(found, OSError):  # One that has just died will get no task.
                        _check_version(f"The worker {worker}", package, found, wanted)

    def _result(self, future: Any) -> Any:
        staffed = time.monotonic()
        while time.monotonic() < staffed + PATIENCE_SECONDS:
            with suppress(TimeoutError):
                return future.result(timeout=1)
            if self._has_workers():
                staffed = time.monotonic()
        raise OidsqlError(
            f"The cluster at {self.address} has had no workers for {PATIENCE_SECONDS} seconds.\n"
            "See their logs for why they stopped. If it was for memory, lower --memory-limit."
        )

    def run(self, stage: str, task: Task, arguments: Sequence[tuple[Any, ...]], workers: int) -> list[Any]:
        db = self.db
        # A view of an input that was since dropped, or that only this process can see, is not needed by any task.
        views = {name: query for name, query in db.shared_views.items() if not name.startswith("own_")}
        calls = [
            pickle.dumps(_Call(_on_worker, VERSIONS, db.folder, db.memory, pickle.dumps((views, task, given))))
            for given in arguments
        ]
        results: list[Any] = []
        with self._explaining():
            futures = [self.client.submit(pickle.loads, call, pure=False) for call in calls]
            self.progress.stage(stage, lambda: len(results) / len(futures))
            for future in futures:
                results.append(self._result(future))
                future.release()
        return results


def _is_plain(record: logging.LogRecord) -> bool:
    return record.exc_info is None


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """Several parts of Dask log a traceback when a connection breaks, which adds nothing to our own message."""
    handlers = logging.getLogger("distributed").handlers[:]
    for handler in handlers:
        handler.addFilter(_is_plain)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(_is_plain)


@contextmanager
def connected(db: Database, progress: Progress, address: str) -> Iterator[Cluster]:
    distributed = require("distributed", "distributed", "--scheduler")
    with _without_tracebacks():
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise OidsqlError(
                f"No Dask scheduler answers at {address}: {error}\nStart one, or leave --scheduler out."
            ) from None
        try:
            cluster = Cluster(db, progress, address, client)
            cluster.check_workers()
            yield cluster
        finally:
            with suppress(OSError):
                client.close(timeout=CONNECT_SECONDS)
