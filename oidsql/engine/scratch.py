"""Private folders that are removed when their owner is done, or by a later process if the owner was killed."""

import os
import shutil
import tempfile
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

from oidsql.engine.system import check_folder_name

PREFIX = ".oidsql-work-"
# Locks are on files, since on a shared file system the lock of a folder stays on one host.
LOCK = ".oidsql-lock"
# A new folder is unlocked for an instant, so the youngest are never taken for abandoned. One without its lock file gets
# far longer, as another host's clock can differ.
GRACE_SECONDS, GRACE_WITHOUT_LOCK = 5, 86_400
_in_use: dict[Path, int] = {}


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for a folder's lock and hold it. It ends with the process."""
    with FileLock(folder / LOCK):
        try:
            yield
        finally:
            with suppress(OSError):  # While it is held, so that whoever waits takes a new one. Windows refuses.
                (folder / LOCK).unlink()


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(PREFIX + "*"):
        with suppress(OSError):  # The lock's Timeout is one.
            if time.time() - folder.stat().st_mtime > (
                GRACE_SECONDS if (folder / LOCK).exists() else GRACE_WITHOUT_LOCK
            ):
                with FileLock(folder / LOCK, blocking=False):
                    pass
                shutil.rmtree(folder)


def remove_all() -> None:
    """Remove this process's folders, though other threads may still be writing in them."""
    for folder, owner in list(_in_use.items()):
        for _ in range(3 if owner == os.getpid() else 0):
            shutil.rmtree(folder, ignore_errors=True)


def _release(folder: Path, lock: FileLock | None, owner: int) -> None:
    if os.getpid() != owner:  # A forked data loader must not remove its parent's files.
        return
    if lock is None:
        with suppress(OSError):
            folder.rmdir()
    else:
        lock.release()
        shutil.rmtree(folder, ignore_errors=True)
        del _in_use[folder]


class Scratch:
    """With `keep`, whatever is written outlives the process, under a name that no later process removes."""

    def __init__(self, parent: str | Path | None = None, *, keep: bool = False) -> None:
        parent = check_folder_name(Path(parent or tempfile.gettempdir()))
        _remove_abandoned(parent)
        self.path = Path(tempfile.mkdtemp(prefix="oidsql-kept-" if keep else PREFIX, dir=parent.resolve()))
        self._numbers = count()
        lock = None
        if not keep:
            _in_use[self.path] = os.getpid()
            lock = FileLock(self.path / LOCK, thread_local=False)
            lock.acquire()
        self.close = weakref.finalize(self, _release, self.path, lock, os.getpid())

    def file(self, suffix: str) -> Path:
        return self.path / f"{next(self._numbers)}{suffix}"
