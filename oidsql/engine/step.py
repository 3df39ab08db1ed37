"""A step: one template of `sql/`, with everything that it sees."""

from __future__ import annotations

import re
from functools import cache
from typing import ClassVar

from oidsql.engine.templates import RESOURCES, sql_environment
from oidsql.model.value import Value


class Header(Value, frozen=True):
    """The comment that opens a template: its purpose, then lines such as `Grain: ...` and `Reads: ...`."""

    purpose: str
    lines: dict[str, str]

    @property
    def key(self) -> list[str] | None:
        """The columns that tell its rows apart: none if it has one row, and None if no columns do."""
        grain = self.lines["Grain"]
        return [] if grain.startswith(("one row.", "at most one row")) else re.findall(r"`(\w+)`", grain) or None

    @property
    def reads(self) -> list[str]:
        return re.findall(r"`(\w+)`", self.lines["Reads"])


@cache
def header(template: str) -> Header:
    lines: dict[str, str] = {"": ""}
    with (RESOURCES / "sql" / f"{template}.sql").open(encoding="utf-8") as stream:
        while (line := stream.readline()).startswith("--"):
            if entry := re.fullmatch(r"-- (Grain|Reads|Parameters|Access): (.*)\n", line):
                lines[entry[1]] = entry[2]
            else:
                lines[next(reversed(lines))] += line[2:].rstrip()
    return Header(lines.pop("").partition(": ")[2], lines)


class Step(Value, frozen=True):
    """A subclass names a template. Its fields are the template's variables, and `str` gives the SQL."""

    template: ClassVar[str]

    @property
    def path(self) -> str:
        """Below `sql/`. A step that chooses between files overrides this."""
        return self.template

    def __str__(self) -> str:
        return sql_environment().get_template(f"{self.path}.sql").render(self.fields()) + "\n"

    def nested(self) -> dict[str, Step]:
        return {name: value for name, value in self.fields().items() if isinstance(value, Step)}

    def inner(self) -> list[Step]:
        """The steps whose SQL stands inside its own."""
        return list(self.nested().values())

    @property
    def reads(self) -> set[str]:
        """The relations that its header names, and those of the steps inside it."""
        return set(header(self.path).reads).union(*(step.reads for step in self.inner()))


class Chosen(Step, frozen=True):
    """A step whose template is given as `file`: one of several, or one that has no parameters."""

    file: str

    @property
    def path(self) -> str:
        return self.file


# A step, or SQL that is rendered already or is the user's own.
Query = Step | str


def shown(query: Query) -> str:
    """With the name of its file, in a kind of comment that a command line does not take for an option."""
    return f"/* sql/{query.path}.sql */\n{query}".rstrip() if isinstance(query, Step) else query
