"""Private folders that are removed when their owner is done, or by a later process if the owner was killed."""

import os
import shutil
import sys
import tempfile
import time
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

PREFIX = ".oidsql-scratch-"
# A new folder is unlocked for an instant, so the youngest are never taken for abandoned.
GRACE_SECONDS = 5


@contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold the system's lock on a folder; it ends with the process. Windows has no such lock."""
    if sys.platform == "win32":
        if not wait:
            raise BlockingIOError
        yield
    else:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            yield
        finally:
            os.close(descriptor)


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(PREFIX + "*"):
        with suppress(OSError), locked(folder, wait=False):
            if time.time() - folder.stat().st_mtime > GRACE_SECONDS:
                shutil.rmtree(folder)


def _remove(folder: Path, only_if_empty: bool) -> None:
    if not (only_if_empty and any(folder.iterdir())):
        shutil.rmtree(folder, ignore_errors=True)


def _release(stack: ExitStack, owner: int) -> None:
    if os.getpid() == owner:  # A forked data loader must not remove its parent's files.
        stack.close()


class Scratch:
    """With `keep`, whatever is written outlives the process, under a name that no later process removes."""

    def __init__(self, parent: str | Path | None = None, *, keep: bool = False) -> None:
        parent = Path(parent or tempfile.gettempdir())
        _remove_abandoned(parent)
        self.path = Path(tempfile.mkdtemp(prefix="oidsql-kept-" if keep else PREFIX, dir=parent)).absolute()
        self._numbers = count()
        stack = ExitStack()
        stack.callback(_remove, self.path, keep)
        stack.enter_context(locked(self.path))
        self.close = weakref.finalize(self, _release, stack, os.getpid())

    def file(self, suffix: str) -> Path:
        return self.path / f"{next(self._numbers)}{suffix}"
