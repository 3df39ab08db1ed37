"""Copies, of all that the tests rendered, enough renderings to hold every run of three tokens. Usage: FROM TO

sqlfluff reads 30 KB a second, and the tests render 11 MB, nearly all of it the same clauses in other combinations.
"""

import re
import sys
from pathlib import Path

VALUES = re.compile(r"""--.*|'(?:[^']|'')*'|"(?:[^"]|"")*"|\d+""")
COMMENT = re.compile(r"--.*|(?s:\{#.*?#\})")
TOKEN = re.compile(r"\w+|\S")
WORD = re.compile(r"\b[A-Za-z_]+")
source, target = map(Path, sys.argv[1:])
ours = {"PRS"} | {
    word for path in Path("sql").glob("*/**/*.*") for word in WORD.findall(COMMENT.sub("", path.read_text()))
}

seen, templates = set(), set()
for path in sorted(source.rglob("*.sql"), key=lambda path: (path.stat().st_size, path)):
    # Users' expressions come back from DuckDB in capitals.
    text = WORD.sub(lambda word: word[0] if word[0] in ours else word[0].lower(), path.read_text())
    text = re.sub(r", \((lambda \w+: .*)", r", (\1 -- noqa: PRS", text)  # And its lambdas in brackets.
    shape = WORD.sub(lambda word: word[0] if word[0] in ours else "name", VALUES.sub("", text))
    tokens = TOKEN.findall(shape)
    phrases = set(zip(tokens, tokens[1:], tokens[2:], strict=False))
    if not phrases <= seen or path.parent not in templates:
        seen |= phrases
        templates.add(path.parent)
        (copy := target / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(text)
