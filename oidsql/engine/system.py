"""Faults of the machine that a user can fix: paths, the disk and missing packages."""

import errno
import glob
import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from oidsql.model.errors import OidsqlError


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
    """DuckDB and pyarrow take paths as UTF-8 text, and DuckDB as patterns, so some folders are out of their reach."""
    try:
        str(folder.resolve()).encode()
    except UnicodeEncodeError:
        shown = os.fsencode(folder.resolve()).decode(errors="backslashreplace")
        raise OidsqlError(f"The path {shown} is not UTF-8.\nRename that folder, or use another.") from None
    if os.sep != "\\" and "\\" in str(folder.resolve()) and glob.has_magic(str(folder.resolve())):
        raise OidsqlError(
            f"The path {folder} has both a backslash and one of *?[.\nRename that folder, or use another."
        )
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
