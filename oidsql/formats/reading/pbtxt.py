"""Protocol buffer text, as label maps and TensorFlow's configs use it."""

from __future__ import annotations

from functools import cache
from typing import Any

from oidsql.model.errors import OidsqlError

# The fields that are read, of all those files together: text, a number, or nested entries. Any can be repeated.
_TEXT = ("name", "display_name", "metrics_set", "label_map_path", "input_path")
_NESTED = ("item", "eval_config", "eval_input_reader", "tf_record_input_reader")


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
            f'Is it cut short? An entry looks like: item {{ name: "/m/01g317" id: 1 }}'
        ) from None
