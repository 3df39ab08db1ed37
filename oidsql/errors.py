"""Failures that a user can fix. Anything else is a bug and keeps its traceback."""

import errno
import importlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType


class OidsqlError(Exception):
    """Bad input or usage. The message says where, what was found and what to do."""


class QueryError(OidsqlError):
    """DuckDB refused a statement."""


@contextmanager
def system_errors() -> Iterator[None]:
    """A file that cannot be read or written is the user's to fix, too."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise disk_full(error) from None
        where = f"{error.filename}: " if error.filename else ""
        raise OidsqlError(f"{where}{error.strerror or error}. Check the path and its permissions.") from None


def check_folder_name(folder: Path) -> Path:
    """DuckDB and pyarrow take paths as UTF-8 text, so they cannot work in a folder whose name is not."""
    try:
        str(folder.resolve()).encode()
    except UnicodeEncodeError:
        shown = os.fsencode(folder.resolve()).decode(errors="backslashreplace")
        raise OidsqlError(f"The path {shown} is not UTF-8.\nRename that folder, or use another.") from None
    return folder


def disk_full(error: Exception) -> OidsqlError:
    return OidsqlError(
        f"The disk is full ({str(error).splitlines()[0]}). Nothing was replaced.\n"
        "Free some space, or move --out or --temp-dir."
    )


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise OidsqlError(
            f'{purpose} needs the `{extra}` extra ({error}).\nIn a clone of oidsql, run: pip install ".[{extra}]"'
        ) from None


def some(values: Iterable[object], most: int = 3) -> str:
    """The first few values, quoted, for a message."""
    listed = [repr(value) for value in values]
    return ", ".join(listed[:most]) + (", ..." if len(listed) > most else "")


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + ('es' if noun.endswith(('x', 's')) else 's')}"
