"""The command that gives a table's rows, as it is typed into a shell."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence

from oidsql.engine.step import Step
from oidsql.model.options import Options, flag
from oidsql.model.value import Value
from oidsql.questions.question import Question

# What stands for a folder or a file whose name the page does not hold.
RUN, IMAGES = "RUN", "IMAGES"


class Word(Value, frozen=True):
    text: str
    # Whether it is a path, which the reader can replace.
    is_path: bool = False


Command = Sequence[Word]


def quoted(text: str) -> str:
    """SQL is full of single quotes, so double ones are used wherever they are as safe."""
    return f'"{text}"' if "'" in text and not re.search(r"""["$`\\!]""", text) else shlex.quote(text)


def options_of(options: Options) -> list[Word]:
    """Those that differ from their defaults."""
    words = []
    for name, (option, default) in options.declared().items():
        value = getattr(options, name)
        if option and value != default:
            for item in value if option.is_repeatable else [value]:
                words += [flag(name)] if item is True else [flag(name), quoted(str(item))]
    return [Word(word) for word in words]


def clustered_by(column: str | None) -> list[Word]:
    return [Word("--cluster-by"), Word(quoted(column))] if column else []


def command(name: str, runs: Sequence[str], *words: Word, has_joins: bool = False) -> Command:
    """`name` is the command, with any flags that choose its rows."""
    first, *flags = name.split()
    joins = [Word("--images"), Word(IMAGES, is_path=True)] * has_joins
    paths = (Word(shlex.quote(run if run[0] != "-" else f"./{run}"), is_path=True) for run in runs)
    return [Word("oidsql"), Word(first), *paths, *map(Word, flags), *words, *joins]


def asking(question: Question, runs: Sequence[str] = (RUN,), *, has_joins: bool = False) -> Command:
    return command(question.command, runs, *options_of(question), has_joins=has_joins and question.reads_joined_images)


def querying(query: Step | str, run: str = RUN, *, has_joins: bool = False) -> Command:
    """One of our own templates is shown without its header. A space keeps a comment from being taken for an option."""
    text = re.sub(r"(?m)^--.*\n", "", str(query)).strip() if isinstance(query, Step) else query
    return command("sql", [run], Word(quoted(" " * text.startswith("-") + text)), has_joins=has_joins)
