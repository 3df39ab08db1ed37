"""Where code may stand, and how much of it the Open Images metric takes. import-linter checks the packages' order."""

import ast
import graphlib
import re

import pytest
from jinja2 import nodes
from support import ROOT

import oidsql
from oidsql.engine.templates import sql_environment

MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_text())
    for path in (ROOT / "oidsql").rglob("*.py")
}
STATEMENT = re.compile(
    r"(?s)(^|\()\s*(select\s.*\b(from|as)\s|from \S+( where|\)|$)|with \w+ as|insert into|"
    r"(create|drop) (or replace |temp )*(table|view|macro|type)|copy \(|describe |set \w+ =)"
)


def texts(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "x" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def test_no_module_imports_itself_by_any_route():
    def imported(tree):
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                names = [f"{node.module}.{item.name}" for item in node.names]
                yield from (name if name in MODULES else node.module for name in names)
            elif isinstance(node, ast.Import):
                yield from (item.name for item in node.names)

    order = list(
        graphlib.TopologicalSorter({name: set(imported(tree)) for name, tree in MODULES.items()}).static_order()
    )
    assert order.index("oidsql.model.value") < order.index("oidsql.api.run")


def test_the_top_level_has_at_most_five_modules():
    assert len(list((ROOT / "oidsql").glob("*.py"))) <= 5


def test_only_the_engine_has_sql_statements():
    having = {name for name, tree in MODULES.items() if any(map(STATEMENT.search, texts(tree)))}
    assert "oidsql.engine.database" in having
    assert {name for name in having if not name.startswith("oidsql.engine.")} == set()


def test_nothing_asks_which_protocol_or_matching_it_has():
    names = {*oidsql.PROTOCOLS, "tide", "greedy", "best_box"}
    test = re.compile(r"""(protocol\.name|\.matches)\b[^\n"']{0,20}(==|!=| in |startswith)[^\n"']{0,3}["']([\w-]+)""")
    sources = [*(ROOT / "oidsql").rglob("*.py"), *(ROOT / "sql").rglob("*.*"), *(ROOT / "reports").rglob("*.html")]
    assert [
        (path.name, found[0]) for path in sources for found in test.finditer(path.read_text()) if found[3] in names
    ] == []


def test_the_open_images_metric_is_short():
    table = (ROOT / "sql" / "README.md").read_text().partition("\n## The Open")[2].partition("Another protocol")[0]
    files = set(re.findall(r"`([\w/]+\.(?:sql|jinja))`", table))
    sources = [(ROOT / "sql" / name).read_text() for name in files]
    assert len(files) <= 15
    assert sum(len(text.splitlines()) for text in sources) <= 500
    assert sum(len(list(sql_environment().parse(text).find_all((nodes.If, nodes.CondExpr)))) for text in sources) <= 40


@pytest.mark.parametrize("page", ["sql/README.md", "docs/architecture.md"])
def test_the_files_that_a_page_names_exist(page):
    named = re.findall(r"`((?:\w+/)+\w*(?:\.\w+)?)`", (ROOT / page).read_text())
    folders = [ROOT, ROOT / "sql", ROOT / "oidsql" / "formats", ROOT / "oidsql" / "questions"]
    assert named
    assert [name for name in named if "NAME" not in name and not any((base / name).exists() for base in folders)] == []
