"""Runs tasks side by side, on threads of this process."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from oidsql.engine.database import Database
from oidsql.engine.progress import Progress

Task = Callable[..., Any]
Arguments = tuple[Any, ...]


def side_by_side(
    db: Database,
    task: Task,
    arguments: Sequence[Arguments],
    workers: int,
    *,
    first: Callable[[Arguments], float] = lambda _: 0,
    watch: Callable[[Callable[[], float]], object] = lambda _: None,
) -> list[Any]:
    """Call `task(sibling, *arguments)` for each. Results, and so the error raised, keep their order.

    Tasks start in the order of `first`. `watch` is given a function for the share that is done.
    """
    running: list[Database] = []

    def run_one(given: Arguments) -> Any:
        sibling = db.sibling()
        running.append(sibling)
        try:
            return task(sibling, *given)
        finally:
            running.remove(sibling)
            sibling.close()

    with ThreadPoolExecutor(workers) as pool:
        places = sorted(range(len(arguments)), key=lambda place: first(arguments[place]))
        futures = {place: pool.submit(run_one, arguments[place]) for place in places}
        watch(lambda: sum(future.done() for future in futures.values()) / len(futures))
        try:
            return [futures[place].result() for place in sorted(futures)]
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            for sibling in list(running):
                sibling.cancel()
            raise


class Threads:
    def __init__(self, db: Database, progress: Progress) -> None:
        self.db, self.progress = db, progress

    def run(self, stage: str, task: Task, arguments: Sequence[Arguments], workers: int) -> list[Any]:
        return side_by_side(self.db, task, arguments, workers, watch=lambda done: self.progress.stage(stage, done))


class Budget:
    """Lets only so many tasks run at once, and as many as fit in memory. One that does not fit runs alone."""

    def __init__(self, memory: float, workers: int) -> None:
        self._memory, self._workers = memory, workers
        self._held: list[float] = []
        self._changed = threading.Condition()

    @contextmanager
    def holding(self, needed: float) -> Iterator[None]:
        held = self._held
        with self._changed:
            self._changed.wait_for(
                lambda: not held or (len(held) < self._workers and sum(held) + needed <= self._memory)
            )
            held.append(needed)
        try:
            yield
        finally:
            with self._changed:
                held.remove(needed)
                self._changed.notify_all()
