"""Cuts all that the tests rendered into its different selects, for sqlfluff. Usage: FROM TO

sqlfluff reads 30 KB a second, and the tests render over 10 MB, nearly all of it the same subqueries in other
combinations. So each subquery becomes a statement of its own, with `select 1` in its place, and is linted once. Two are
the same if they differ only in values, in the names of users' columns, or in how often an item of a list is repeated.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

VALUE = r"""'(?:[^']|'')*+'|"(?:[^"]|"")*+\""""
TOKEN = re.compile(rf"--.*|{VALUE}|\w+|\s+|\S")
COMMENT = re.compile(r"--.*|(?s:\{#.*?#\})")
WORD = re.compile(r"\b[A-Za-z_]+")
source, target = map(Path, sys.argv[1:])
ours = {word for path in Path("sql").glob("*/**/*.*") for word in WORD.findall(COMMENT.sub("", path.read_text()))}
ours.add("PRS")


def shape(sql: str) -> str:
    plain = WORD.sub(lambda word: word[0] if word[0] in ours else "name", re.sub(rf"{VALUE}|\d+", "", sql))
    return " ".join(plain.split())


def without_repeats(tokens: list[str]) -> str:
    items = [""]
    for token in tokens:
        if token == ",":
            items.append("")
        else:
            items[-1] += token
    return ",".join(item for _, alike in groupby(items, shape) for item in list(alike)[:2])


def selects(text: str) -> Iterator[str]:
    open_groups: list[list[str]] = [[]]
    for token in TOKEN.findall(text):
        if token in "([{":
            open_groups.append([token])
        elif token in ")]}":
            opening, *tokens = open_groups.pop()
            inner = without_repeats(tokens)
            if re.match(r"\s*(select|from|with)\s", inner):
                yield inner
                inner = "select 1"
            open_groups[-1].append(opening + inner + token)
        elif not token.startswith("--") or "noqa" in token:
            open_groups[-1].append("'text'" if token[0] == "'" else token)
    yield without_repeats(open_groups.pop())


seen: set[str] = set()
by_template = defaultdict(list)
for path in sorted(source.rglob("*.sql")):
    # Users' expressions come back from DuckDB in capitals, and their lambdas in brackets.
    text = WORD.sub(lambda word: word[0] if word[0] in ours else word[0].lower(), path.read_text())
    for select in selects(re.sub(r", \(lambda (\w+): ", r", lambda \1: (", text)):
        if shape(select) not in seen:
            seen.add(shape(select))
            by_template[path.parent.relative_to(source)].append(f"{select.strip().removesuffix(';')}\n;\n")
for template, statements in by_template.items():
    (target / template).mkdir(parents=True, exist_ok=True)
    # A statement that cannot be parsed hides those after it, so each that has a `noqa` stands alone.
    plain = [statement for statement in statements if "noqa" not in statement]
    files = ["".join(plain[start : start + 20]) for start in range(0, len(plain), 20)]
    for number, text in enumerate([*files, *(statement for statement in statements if "noqa" in statement)]):
        (target / template / f"{number}.sql").write_text(text)
