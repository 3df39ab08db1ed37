"""Runs tasks side by side, on threads of this process."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from oidsql.engine.database import Database
from oidsql.engine.progress import Progress

Task = Callable[..., Any]


class Threads:
    def __init__(self, db: Database, progress: Progress) -> None:
        self.db, self.progress = db, progress

    def run(self, stage: str, task: Task, arguments: Sequence[tuple[Any, ...]], workers: int) -> list[Any]:
        """Call `task(database, *arguments)` for each. Results, and so the error raised, keep their order."""
        running: list[Database] = []

        def run_one(given: tuple[Any, ...]) -> Any:
            session = self.db.sibling()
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
