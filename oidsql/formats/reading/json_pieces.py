"""Cuts a JSON document into files that each hold one short array.

DuckDB parses a top-level object whole, in ten times its size and on one thread. Arrays it streams, a file to a thread.
Nothing is parsed here: only brackets and quotes are followed, a block at a time.
"""

from __future__ import annotations

import codecs
import json
import re
from pathlib import Path
from typing import IO

from oidsql.engine.scratch import Scratch
from oidsql.formats.reading.files import not_utf8
from oidsql.model.errors import OidsqlError

BLOCK = 1 << 16
PIECE, LONGEST_TOKEN = 1 << 22, 1 << 20
MOST_GROWTH = 6
DEEPEST = 100
_ONE_BRACKET = bytes.maketrans(b"{}", b"[]")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_WHOLE_ENTRY = re.compile(rb'\[(?:""|\[(?:""|\[\])*+\])*+\]')
_STRING = rb'"(?:[^"\\]|\\.)*+"'
_KEY = re.compile(rb"(" + _STRING + rb")\s*:")
_SCALAR = re.compile(_STRING + rb"|[-+.\w]+")
# Run lengths are full of backslashes, and can end in an escaped one, but have no quote.
_ESCAPED_QUOTE = re.compile(rb'\\"(?<![^\\]\\\\")')


class Pieces:
    """The files of one array."""

    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch
        self.paths: list[Path] = []
        self._start()

    def _start(self) -> None:
        self.paths.append(self.scratch.file(".json"))
        self.stream = self.paths[-1].open("wb")
        self.size = self.stream.write(b"[")

    def write(self, content: bytes) -> None:
        self.size += self.stream.write(content)

    @property
    def is_full(self) -> bool:
        """Short pieces share a small file among the threads; long ones waste less of the blocks that hold the rows."""
        return self.size > PIECE * min(1 + len(self.paths) // 12, MOST_GROWTH)

    def cut(self) -> None:
        with self.stream:
            self.write(b"]")
        self._start()


class Document:
    def __init__(self, name: str, stream: IO[bytes], scratch: Scratch) -> None:
        self.name, self.stream, self.scratch = name, stream, scratch
        self.buffer, self.offset = b"", 0
        if b"\0" in self.peek(100):
            raise not_utf8(name)
        if self.peek(3) == codecs.BOM_UTF8:
            self.advance(3)

    def peek(self, size: int) -> bytes:
        if len(self.buffer) < size:
            self.buffer += self.stream.read(max(size, BLOCK) - len(self.buffer))
        return self.buffer[:size]

    def advance(self, size: int) -> None:
        self.buffer = self.buffer[size:]
        self.offset += size

    def next_mark(self) -> bytes:
        """The next byte that is not white space, left unread."""
        while (block := self.peek(4096)) and block[:1].isspace():
            self.advance(len(block) - len(block.lstrip()))
        return block[:1]

    def accept(self, mark: bytes) -> bool:
        is_next = self.next_mark() == mark
        self.advance(is_next)
        return is_next

    def broken(self) -> OidsqlError:
        fault = f"is not valid JSON near byte {self.offset:,}" if self.peek(1) else "is cut short: its JSON never ends"
        return OidsqlError(f"{self.name} {fault}. Export or copy it again.")

    def _token(self, pattern: re.Pattern[bytes]) -> re.Match[bytes]:
        self.next_mark()
        found = pattern.match(self.peek(LONGEST_TOKEN))
        if not found:
            raise self.broken()
        self.advance(found.end())
        return found

    def arrays(self, wanted: tuple[str, ...]) -> dict[str, Pieces]:
        """The wanted arrays of the object that starts here."""
        arrays = {}
        if not self.accept(b"{"):
            raise self.broken()
        is_done = self.accept(b"}")
        while not is_done:
            try:
                key = json.loads(self._token(_KEY)[1])
            except UnicodeError:
                raise not_utf8(self.name) from None
            except json.JSONDecodeError:
                raise self.broken() from None
            if key in wanted and self.accept(b"["):
                arrays[key] = self._pieces()
            elif self.accept(b"[") or self.accept(b"{"):
                self._copy_to_closing_bracket(None)
            else:
                self._token(_SCALAR)
            is_done = self.accept(b"}")
            if not is_done and not self.accept(b","):
                raise self.broken()
        return arrays

    def _pieces(self) -> Pieces:
        """Of the array that has just opened."""
        pieces = Pieces(self.scratch)
        try:
            self._copy_to_closing_bracket(pieces)
        finally:
            pieces.stream.close()
        return pieces

    def _copy_to_closing_bracket(self, pieces: Pieces | None) -> None:
        depth, in_string, size = 1, False, BLOCK
        while depth:
            block = self.peek(size)
            if not block:
                raise self.broken()
            block = block[: block.rfind(b"}") + 1] or block
            if (len(block) - len(block.rstrip(b"\\"))) % 2:  # Keep an escape whole.
                block = self.peek(len(block) + 1)
            closed, opened, ends_in_string = self._nesting(block, in_string)
            if closed >= depth and len(block) > 1:
                size = len(block) // 2  # The end is in this block: close in on it.
                continue
            depth, in_string = depth - closed + opened, ends_in_string
            self.advance(len(block))
            if pieces:
                pieces.write(block)
                if pieces.is_full and depth == 1 and not in_string and block[-1:] == b"}" and self.accept(b","):
                    pieces.cut()

    def _nesting(self, block: bytes, in_string: bool) -> tuple[int, int, bool]:
        """How many earlier brackets the block closes, how many it leaves open, and whether it ends inside a string."""
        if b"\\" in block and _ESCAPED_QUOTE.search(block):
            block = block.replace(b"\\\\", b"").replace(b'\\"', b"")
        marks = b'"' * in_string + block.translate(_ONE_BRACKET, _NOT_STRUCTURE)
        # Most blocks are whole entries that are all alike, so the first can stand for them all.
        first = _WHOLE_ENTRY.match(marks, 0, 1000)
        if first and marks == first[0] * (len(marks) // first.end()):
            marks = first[0]
        parts = marks.replace(b'""', b"").split(b'"')
        brackets = b"".join(parts[::2])
        for _ in range(DEEPEST):
            if b"[]" not in brackets and b"[" * DEEPEST not in brackets:
                return brackets.count(b"]"), brackets.count(b"["), len(parts) % 2 == 0
            brackets = brackets.replace(b"[]", b"")
        raise OidsqlError(f"{self.name} nests more than {DEEPEST} levels deep, which is the limit for JSON.")

    def array(self) -> Pieces:
        """The array that fills the document."""
        self.accept(b"[")
        pieces = self._pieces()
        if self.next_mark():
            raise self.broken()
        return pieces
