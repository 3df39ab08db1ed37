"""Protocol buffer text, as label maps and TensorFlow's configs use it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from oidsql.model.errors import OidsqlError

# The fields that are read, of all those files together: text, a number, or nested entries. Any can be repeated.
_TEXT = ("name", "display_name", "metrics_set", "label_map_path", "input_path")
_NESTED = ("item", "eval_config", "eval_input_reader", "tf_record_input_reader")
# protobuf parses in pure Python: 1 s for 20,000 classes, half of their evaluation. So a label map that is nothing but
# items in TensorFlow's own layout, without escapes or comments, is read by this pattern.
_PLAIN_ITEM = re.compile(
    r'item \{\s*name: "([^"\\\n]*)"\s*id: (0|[1-9][0-9]{0,8})\s+(?:display_name: "([^"\\\n]*)"\s*)?\}'
)


@cache
def _entry_class() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file, kinds = descriptor_pb2.FileDescriptorProto(name="entry.proto"), descriptor_pb2.FieldDescriptorProto
    entry = file.message_type.add(name="Entry")
    types = {
        **dict.fromkeys(_TEXT, kinds.TYPE_STRING),
        "id": kinds.TYPE_INT64,
        **dict.fromkeys(_NESTED, kinds.TYPE_MESSAGE),
    }
    for number, (name, kind) in enumerate(types.items(), 1):
        nested = "Entry" if name in _NESTED else None
        entry.field.add(name=name, number=number, type=kind, type_name=nested, label=kinds.LABEL_REPEATED)
    (pool := descriptor_pool.DescriptorPool()).Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Entry"))


def parse(name: str, text: str, *, skips_other_fields: bool = True) -> Any:
    """A message in which each field is a list."""
    from google.protobuf import text_format

    try:
        return text_format.Parse(text, _entry_class()(), allow_unknown_field=skips_other_fields)
    except (text_format.ParseError, RecursionError, ValueError) as error:
        line = getattr(error, "GetLine", lambda: None)()
        fault = str(error).rpartition(" : ")[2][:200].rstrip(".")
        raise OidsqlError(
            f"{name}{f', line {line}' if line else ''}: {fault}.\n"
            f'Check that it is whole, with text in quotes. An entry looks like: item {{ name: "/m/01g317" id: 1 }}'
        ) from None


def items(name: str, text: str) -> list[tuple[Sequence[str], Sequence[int], Sequence[str]]]:
    """The names, ids and display names that each item of a label map has."""
    if _PLAIN_ITEM.sub("", text).strip():
        return [(item.name, item.id, item.display_name) for item in parse(name, text).item]
    found = (item.groups() for item in _PLAIN_ITEM.finditer(text))
    return [([label], [int(number)], [] if shown is None else [shown]) for label, number, shown in found]
