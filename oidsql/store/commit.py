"""Puts a finished folder in place. After a kill at any point, the old folder or the new one opens whole."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from oidsql.engine.scratch import Scratch, locked
from oidsql.engine.system import check_folder_name
from oidsql.model.errors import OidsqlError, some
from oidsql.store.folder import INCOMING, MANIFEST, Folder, read_listing


def _our_files(folder: Path) -> set[str] | None:
    """The files that the folder's manifest lists, or None if it has no manifest of ours."""
    try:
        return {MANIFEST, *read_listing(folder, (folder / MANIFEST).read_bytes()).files}
    except (OSError, ValueError, RecursionError):
        return None


def check_destination(destination: Path) -> None:
    check_folder_name(destination)
    if destination.exists() and not destination.is_dir():
        raise OidsqlError(f"{destination} is a file. Give --out the name of a folder.")
    if not destination.is_dir() or _our_files(destination) or _our_files(destination / INCOMING):
        return
    others = sorted(path.name for path in destination.iterdir() if not path.name.startswith(".oidsql-"))
    if others:
        raise OidsqlError(
            f"{destination} holds {some(others)} and is not a run or dataset folder, so it is left as it is. "
            "Give --out a new or empty folder."
        )


def check_outputs(outputs: Iterable[object], inputs: Iterable[object]) -> None:
    """Refuse to write over a file that is being read. Either can hold other values than paths, and lists."""

    def files(values: Iterable[object]) -> list[Path]:
        flat = [item for value in values for item in (value if isinstance(value, list | tuple) else [value])]
        return [Path(item) for item in flat if isinstance(item, str | Path) and os.path.isfile(item)]  # noqa: PTH113

    for output in files(outputs):
        if any(map(output.samefile, files(inputs))):
            raise OidsqlError(
                f"{output} is one of the inputs, so it is not written over. Give the output another name."
            )


def _finish_replacement(destination: Path) -> None:
    incoming = destination / INCOMING
    if new := _our_files(incoming):
        for name in (_our_files(destination) or set()) - new:
            (destination / name).unlink(missing_ok=True)
        for name in sorted(new, key=lambda name: name == MANIFEST):
            if (incoming / name).exists():
                (incoming / name).replace(destination / name)
    if incoming.exists():
        incoming.rmdir()


def sync(path: Path) -> None:
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())


@contextmanager
def replacing(destination: Path) -> Iterator[Path]:
    """Yields an empty folder to fill. If all goes well, it becomes `destination`, whose other files are kept."""
    destination = destination.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    # The same file system as the destination, so that every move is a rename.
    scratch = Scratch(destination if destination.is_dir() else destination.parent)
    try:
        staged = scratch.path / "folder"
        staged.mkdir()
        yield staged
        if not destination.exists():
            try:
                staged.rename(destination)
                return
            except OSError:
                if not destination.is_dir():  # Otherwise another writer came first, and this replaces its run.
                    raise
        with locked(destination):
            _finish_replacement(destination)
            check_destination(destination)
            ours = _our_files(destination) or set()
            if theirs := [
                path.name for path in staged.iterdir() if path.name not in ours and (destination / path.name).exists()
            ]:
                raise OidsqlError(
                    f"{destination} holds your own {some(theirs)}, a name that a run needs. Rename that file."
                )
            staged.rename(destination / INCOMING)
            _finish_replacement(destination)
    finally:
        scratch.close()


def copy_folder(folder: Folder, destination: Path) -> None:
    check_destination(destination)
    with replacing(destination) as staged:
        for source in [*map(folder.file, folder.tables), folder.find(MANIFEST)]:
            sync(Path(shutil.copyfile(source, staged / source.name)))
        folder.check_unchanged()


@contextmanager
def replacing_file(destination: Path) -> Iterator[Path]:
    """Yields a path to write. If all goes well, that file becomes `destination`."""
    if destination.is_dir():
        raise OidsqlError(f"{destination} is a folder. Give the name of a file.")
    destination = destination.resolve()
    if destination.name in (_our_files(destination.parent) or ()):
        raise OidsqlError(f"{destination} is part of a run or dataset folder. Give another name.")
    if destination.exists() and not destination.is_file():  # A device or a pipe.
        yield destination
        return
    destination.parent.mkdir(parents=True, exist_ok=True)
    scratch = Scratch(destination.parent)
    try:
        yield (staged := scratch.file(".part"))
        staged.replace(destination)
    finally:
        scratch.close()
