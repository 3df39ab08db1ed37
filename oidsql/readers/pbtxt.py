"""Protocol buffer text, as label maps and TensorFlow's configs use it."""

from __future__ import annotations

import codecs
import re
import warnings
from typing import Any

from oidsql.errors import OidsqlError

DEEPEST = 20
Message = dict[str, list[Any]]
_TOKEN = re.compile(
    r"""[\s,;:\[\]]+|#.*|(?P<text>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')|(?P<mark>[{}<>])|(?P<word>[-+.\w]+)"""
)


def _unquote(token: str) -> str:
    """Escapes stand for bytes, so that `\\303\\251` is one letter."""
    with warnings.catch_warnings(action="ignore"):
        return codecs.decode(token[1:-1].encode(), "unicode_escape").encode("latin-1").decode()


def parse(name: str, text: str) -> Message:
    """Each field's values, in order: text, or a nested message."""
    stack: list[Message] = [{}]
    field, position = "", 0

    def fault(problem: str) -> OidsqlError:
        line = text.count("\n", 0, position) + 1
        return OidsqlError(f'{name}, line {line}: {problem}. An entry looks like: item {{ name: "/m/01g317" id: 1 }}')

    last_field = ""
    while position < len(text):
        token = _TOKEN.match(text, position)
        if not token:
            raise fault(f"unexpected {text[position : position + 20].splitlines()[0]!r}")
        if token["mark"] in ("{", "<"):
            if not field or len(stack) > DEEPEST:
                raise fault("this bracket follows no field name, or nests too deep")
            message: Message = {}
            stack[-1].setdefault(field, []).append(message)
            stack.append(message)
            field = last_field = ""
        elif token["mark"]:
            if field or len(stack) == 1:
                raise fault("this bracket closes nothing, or follows a field without a value")
            stack.pop()
            last_field = ""
        elif token["word"] and not field:
            field = token["word"]
        elif token["word"] or token["text"]:
            last_field, field = field or last_field, ""  # A second string continues a list.
            if not last_field:
                raise fault("this value follows no field name")
            try:
                stack[-1].setdefault(last_field, []).append(token["word"] or _unquote(token["text"]))
            except UnicodeError:
                raise fault("this text has a faulty escape") from None
        position = token.end()
    if field or len(stack) > 1:
        raise fault("the file ends inside an entry, so it may be cut short")
    return stack[0]


def text_field(message: object, field: str) -> str | None:
    values = message.get(field, [None]) if isinstance(message, dict) else [None]
    return values[0] if isinstance(values[0], str) else None
