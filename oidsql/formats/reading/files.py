"""Opens the user's files as plain UTF-8 bytes, and remembers them for the manifest."""

from __future__ import annotations

import codecs
import gzip
import hashlib
import lzma
import os
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import msgspec

from oidsql.engine.scratch import Scratch
from oidsql.model.errors import OidsqlError
from oidsql.model.manifest import StoredInput

Outcome = TypeVar("Outcome")
COMPRESSED = (".gz", ".zst", ".bz2", ".xz", ".zip")
# How each of those starts. A pipe has no name to go by.
_SIGNATURES = {b"\x1f\x8b": ".gz", b"\x28\xb5\x2f\xfd": ".zst", b"\xfd7zXZ\0": ".xz", b"PK\3\4": ".zip"}
_SIGNATURES |= {b"BZh%d1AY&SY" % level: ".bz2" for level in range(1, 10)}
_PACKED = tuple(_SIGNATURES)
LARGEST_TEXT_FILE, HEAD_BYTES = 64_000_000, 1 << 14


def kind_of(path: Path) -> str:
    """The suffix that names the format: `.csv` for `boxes.csv.gz`."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in COMPRESSED else suffix


def not_utf8(name: str) -> OidsqlError:
    return OidsqlError(
        f"{name} is not UTF-8 text.\n"
        f"Save it as UTF-8, or name its encoding, as in --encoding {Path(name).name}=cp1252 (or utf-16)."
    )


def _packing(path: Path, stream: BufferedReader) -> str:
    """One of COMPRESSED, or ''."""
    if (suffix := path.suffix.lower()) in COMPRESSED:
        return suffix
    head = stream.peek(10)
    return (
        next(packing for start, packing in _SIGNATURES.items() if head.startswith(start))
        if head.startswith(_PACKED)
        else ""
    )


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


class Input(msgspec.Struct):
    """One input of a run: a file, the files of a folder, or a table in memory."""

    role: str
    name: str
    stamps: dict[Path, tuple[int, int]]

    def describe(self) -> StoredInput:
        """Its name, size and SHA-256. The hash is null for a table, and for a file changed since it was read."""
        digests = []
        for path, stamp in self.stamps.items():
            if path.is_file() and _stamp(path) == stamp:
                with path.open("rb") as stream:
                    digests.append((path.name, hashlib.file_digest(stream, "sha256").hexdigest()))
        digest = None
        if digests and len(digests) == len(self.stamps):
            listing = "".join(f"{value}  {name}\n" for name, value in digests).encode(errors="replace")
            digest = digests[0][1] if len(digests) == 1 else hashlib.sha256(listing).hexdigest()
        size = sum(size for size, _ in self.stamps.values()) if self.stamps else None
        return StoredInput(self.role, self.name, size, digest)


class Files:
    def __init__(self, scratch: Scratch, encodings: Iterable[str] = ()) -> None:
        self.scratch = scratch
        self.inputs: list[Input] = []
        self.encodings = {name: encoding for name, _, encoding in (item.rpartition("=") for item in encodings)}
        self._started: dict[tuple[object, ...], Future[Any]] = {}
        self._piped: dict[Path, Path] = {}
        self._used_encodings: set[str | None] = set()
        for encoding in self.encodings.values():
            try:
                "".encode(encoding)
            except LookupError:
                raise OidsqlError(
                    f"--encoding names {encoding!r}, which is no encoding. Try cp1252 or utf-16."
                ) from None

    def start(self, pool: Executor, work: Callable[..., object], path: Path, *more: object) -> None:
        """Begin work on a file before its `outcome` is needed."""
        self._started[work, path] = pool.submit(work, path, *more)

    def outcome(self, work: Callable[..., Outcome], path: Path, *more: object) -> Outcome:
        started: Future[Outcome] | None = self._started.get((work, path))
        return started.result() if started else work(path, *more)

    def note(self, role: str, name: str, paths: Iterable[Path] = ()) -> None:
        self.inputs.append(Input(role, name, {path.absolute(): _stamp(path) for path in paths}))

    def find(self, role: str, given: str | Path) -> Path:
        """An existing file or folder. A file is noted here; whoever reads a folder notes the files that it uses."""
        path = Path(given).expanduser()
        if not path.exists():
            raise OidsqlError(f"{given}: no such file or folder. Check the path given for the {role}.")
        if not path.is_dir():
            self.note(role, path.name, [path])
        return path

    def encoding(self, path: Path) -> str | None:
        names = (
            (str(path), path.name, path.parent.name, "") if self.encodings and path.parent != self.scratch.path else ()
        )
        name = next((name for name in names if name in self.encodings), None)
        self._used_encodings.add(name)
        return None if name is None else self.encodings[name]

    def check_encodings_used(self) -> None:
        for name in self.encodings.keys() - self._used_encodings:
            fault = (
                f"names {name!r}, but no text file of that name is read" if name else "applies to no file that is read"
            )
            raise OidsqlError(f"--encoding {fault}. Correct it, or leave it out.")

    def _regular(self, path: Path) -> Path:
        """The file itself or, for a pipe, which can be read only once, a copy."""
        if path.is_file():
            return path
        if path not in self._piped:
            with (
                path.open("rb") as stream,
                self._piped.setdefault(path, self.scratch.file(".piped")).open("wb") as copy,
            ):
                shutil.copyfileobj(stream, copy, 1 << 20)
        return self._piped[path]

    def is_parquet(self, path: Path) -> bool:
        with self._regular(path).open("rb") as stream:
            return stream.read(5) == b"PAR1\x15"

    @contextmanager
    def open(self, path: Path, *, is_text: bool = True) -> Iterator[IO[bytes]]:
        """The file's bytes, decompressed, and in UTF-8 if --encoding names another."""
        encoding = self.encoding(path) if is_text else None
        with ExitStack() as stack:
            try:
                stream = _decompressed(self._regular(path), stack)
                if encoding:
                    import pyarrow as pa

                    stream = pa.transcoding_input_stream(pa.input_stream(stream), encoding, "utf-8")
                yield stream
            except UnicodeError:
                if not encoding:
                    raise not_utf8(str(path)) from None
                raise OidsqlError(
                    f"{path} is not {encoding} text. To give --encoding for one file alone, write FILE={encoding}."
                ) from None
            except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError) as error:
                if getattr(error, "errno", None):
                    raise
                raise OidsqlError(f"{path} is damaged or cut short ({error}). Copy or download it again.") from None

    def plain(self, path: Path, *, is_text: bool = True) -> Path:
        """A regular file of those bytes, for DuckDB: the file itself where it can be."""
        regular = self._regular(path)
        with regular.open("rb") as head:
            is_plain = not _packing(regular, head) and not (is_text and self.encoding(path))
        # DuckDB takes a backslash for a separator, and cannot be given a name that is not UTF-8.
        if is_plain and regular.absolute().as_posix().isprintable() and "\\" not in regular.absolute().as_posix():
            return regular
        copy = self.scratch.file(".plain")
        with self.open(path, is_text=is_text) as stream, copy.open("wb") as target:
            shutil.copyfileobj(stream, target, 1 << 20)
        return copy

    def text(self, path: Path, largest: int = LARGEST_TEXT_FILE) -> str:
        with self.open(path) as stream:
            content = read_at_most(stream, largest, path)
            if b"\0" in content:
                raise not_utf8(str(path))
            return content.removeprefix(codecs.BOM_UTF8).decode()

    def head(self, path: Path) -> str:
        """The start of a text file, for telling what it is. Reading it whole reports any fault."""
        if path.is_dir() or not path.exists():
            return ""
        with self.open(path) as stream:
            return stream.read(HEAD_BYTES).decode("utf-8-sig", errors="replace")


def read_at_most(stream: IO[bytes], largest: int, path: Path) -> bytes:
    blocks = list(islice(iter(lambda: stream.read(100_000), b""), largest // 100_000 + 1))
    if sum(map(len, blocks)) > largest:
        raise OidsqlError(
            f"{path} is over {largest // 10**6:,} MB, the limit for this kind of file. Is it the right one?"
        )
    return b"".join(blocks)


def _decompressed(path: Path, stack: ExitStack) -> IO[bytes]:
    stream = stack.enter_context(path.open("rb"))
    match packing := _packing(path, stream):
        case ".gz":
            return cast(IO[bytes], stack.enter_context(gzip.open(stream)))
        case ".xz":
            return stack.enter_context(lzma.open(stream))
        case ".zst" | ".bz2":
            import pyarrow as pa

            codec = "zstd" if packing == ".zst" else "bz2"
            return cast(IO[bytes], stack.enter_context(pa.input_stream(stream, compression=codec)))
        case ".zip":
            archive = stack.enter_context(zipfile.ZipFile(stream))
            members = [item for item in archive.infolist() if not item.is_dir() and "__MACOSX" not in item.filename]
            if len(members) != 1 or members[0].flag_bits & 1:
                raise OidsqlError(
                    f"{path} does not hold exactly one unencrypted file. Unpack it and name the one to read."
                )
            return stack.enter_context(archive.open(members[0]))
    return stream


def names_in(folder: Path) -> list[str]:
    """In order, without the hidden ones."""
    return sorted(name for name in os.listdir(folder) if name[0] != ".")  # noqa: PTH208


def files_in(folder: Path, *suffixes: str, names: Iterable[str] | None = None) -> list[Path]:
    """`names` are the folder's, if they have been listed."""
    endings = tuple(suffix + packing for suffix in suffixes for packing in ("", *COMPRESSED))
    return [folder / name for name in (names_in(folder) if names is None else names) if name.lower().endswith(endings)]
