"""Loads the templates in `sql/`. Values reach SQL only through the `literal` and `identifier` filters."""

import glob
import os
import pickle
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from oidsql.model import reasons, schema

PACKAGE = Path(__file__).parents[1]
# A wheel has `sql` and `reports` inside the package; a checkout has them beside it.
RESOURCES = PACKAGE if (PACKAGE / "sql").is_dir() else PACKAGE.parent


def literal(value: object) -> str:
    """A Python value as a SQL constant. Floats are doubles, never decimals."""
    match value:
        case None:
            return "null"
        case bool() | int():
            return str(value).lower()
        case float():
            return f"'{value!r}'::double"
        case Path():
            return literal(glob.escape(str(value.absolute())))  # DuckDB reads every path as a pattern.
        case str():
            return "'" + value.replace("'", "''").replace("\0", "\ufffd") + "'"
        case Mapping():
            return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
        case Iterable():
            return "[" + ", ".join(map(literal, value)) + "]"
    raise TypeError(f"no SQL constant for {value!r}")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""').replace("\0", "\ufffd") + '"'


FILTERS = {"literal": literal, "identifier": identifier, "reason": reasons.constant}


class _Cache(jinja2.FileSystemBytecodeCache):
    """The cache only saves time, so a file that is cut off, or cannot be written, means compiling again."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def environment(folder: str, *, autoescape: bool = False) -> jinja2.Environment:
    # Compiling the templates costs more than a small evaluation, so they are cached as Python caches its modules.
    cache_folder = PACKAGE / "__pycache__"
    is_cached = os.access(cache_folder, os.W_OK)
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES / folder),
        bytecode_cache=_Cache(str(cache_folder), "%s.jinja") if is_cached else None,
        undefined=jinja2.StrictUndefined,
        autoescape=autoescape,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )


@cache
def sql_environment() -> jinja2.Environment:
    sql = environment("sql")
    sql.filters.update(FILTERS)
    sql.globals.update(schema=schema, exclusions=tuple(reasons.EXCLUSIONS))
    return sql
