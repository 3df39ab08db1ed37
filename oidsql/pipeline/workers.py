"""Runs tasks side by side: on threads of this process, or on a Dask cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from oidsql.database import Database, Resources
from oidsql.errors import OidsqlError, require
from oidsql.progress import Progress
from oidsql.version import __version__

Task = Callable[..., Any]
CONNECT_SECONDS = 10


class Threads:
    def __init__(self, db: Database, progress: Progress) -> None:
        self.db, self.progress = db, progress

    def run(self, stage: str, task: Task, arguments: Sequence[tuple[Any, ...]], workers: int) -> list[Any]:
        """Call `task(database, *arguments)` for each. Results, and so the error raised, keep their order."""
        running: list[Database] = []

        def run_one(given: tuple[Any, ...]) -> Any:
            session = self.db.session()
            running.append(session)
            try:
                return task(session, *given)
            finally:
                running.remove(session)
                session.close()

        with ThreadPoolExecutor(workers) as pool:
            futures = [pool.submit(run_one, given) for given in arguments]
            self.progress.stage(stage, lambda: sum(future.done() for future in futures) / len(futures))
            try:
                return [future.result() for future in futures]
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                for session in list(running):
                    session.cancel()
                raise


def _on_worker(setup: dict[str, Any], task: Task, given: tuple[Any, ...]) -> Any:
    folder: Path = setup["folder"]
    if setup["version"] != __version__:
        raise OidsqlError(f"A worker has oidsql {__version__}, not {setup['version']}. Install one version everywhere.")
    if not folder.is_dir():
        raise OidsqlError(f"A worker cannot see {folder}. Give --temp-dir a folder that every worker has at that path.")
    db = Database(folder, Resources(threads=1, memory_limit=setup["memory"]))
    try:
        db.on_disk, db.context = True, dict(setup["context"])
        db.keep_join_order()
        for name, query in setup["views"].items():
            db.view(name, query)
        return task(db, *given)
    finally:
        db.close()


class Cluster(Threads):
    """Each task opens its own DuckDB on the shared folder. Dask runs it again elsewhere if its worker dies."""

    def __init__(self, db: Database, progress: Progress, client: Any) -> None:
        super().__init__(db, progress)
        self.client = client

    def run(self, stage: str, task: Task, arguments: Sequence[tuple[Any, ...]], workers: int) -> list[Any]:
        db = self.db
        # A view of an input that was since dropped, or that only this process can see, is not needed by any task.
        views = {name: query for name, query in db.shared_views.items() if not name.startswith("own_")}
        setup = {
            "folder": db.folder,
            "version": __version__,
            "memory": db.memory,
            "context": db.context,
            "views": views,
        }
        futures = [self.client.submit(_on_worker, setup, task, given, pure=False) for given in arguments]
        self.progress.stage(stage, lambda: sum(future.done() for future in futures) / len(futures))
        distributed = require("distributed", "distributed", "--scheduler")
        try:
            return [future.result() for future in futures]
        except (distributed.KilledWorker, distributed.CancelledError, distributed.comm.CommClosedError) as error:
            raise OidsqlError(
                f"The cluster could not finish: {error}\nGive its workers more memory, or lower --memory-limit."
            ) from None


@contextmanager
def workers_for(db: Database, progress: Progress, scheduler: str | None) -> Iterator[Threads]:
    if scheduler is None:
        yield Threads(db, progress)
        return
    distributed = require("distributed", "distributed", "--scheduler")
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OidsqlError(
            f"No Dask scheduler answers at {scheduler}: {error}\nStart one, or leave --scheduler out."
        ) from None
    with client:
        if not client.nthreads():
            raise OidsqlError(f"The scheduler at {scheduler} has no workers. Start some with: dask worker {scheduler}")
        yield Cluster(db, progress, client)
