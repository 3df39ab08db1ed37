"""A progress bar for long work, on standard error when that is a terminal."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Mapping

QUIET_SECONDS = 0.8
# Each stage's share of a typical run, from which the time left is estimated.
STAGES = {"Reading the ground truth": 0.12, "Reading the predictions": 0.38, "Matching": 0.3, "Ranking": 0.2}
WRITING = {"Writing the run": 0.8}


class Progress:
    def __init__(self, *, is_wanted: bool, writes: bool = False, stages: Mapping[str, float] = STAGES) -> None:
        self.is_shown = is_wanted and sys.stderr is not None and sys.stderr.isatty()
        self._shares = {**stages, **(WRITING if writes else {})}
        self._state: tuple[str, Callable[[], float]] = next(iter(stages)), lambda: 0.0
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._draw, daemon=True)

    def stage(self, name: str, done: Callable[[], float] = lambda: 0.0) -> None:
        """`done` gives the share of the stage that is finished."""
        self._state = name, done

    def __enter__(self) -> Progress:
        if self.is_shown:
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        if self.is_shown:
            self._thread.join()

    def _draw(self) -> None:
        if self._finished.wait(QUIET_SECONDS):
            return
        from rich import console, progress

        columns = "{task.description}", progress.BarColumn(), progress.TimeRemainingColumn(), "left"
        with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
            task, furthest = bar.add_task("", total=sum(self._shares.values())), 0.0
            while True:
                name, done = self._state
                before = sum(list(self._shares.values())[: list(self._shares).index(name)])
                furthest = max(furthest, before + self._shares[name] * min(done(), 1.0))
                bar.update(task, description=name, completed=furthest)
                if self._finished.wait(0.1):
                    return
