"""Reads SQL through DuckDB's own parser. A node is a dict of the tree that `json_serialize_sql` gives."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import duckdb

from oidsql.engine.database import Database
from oidsql.engine.templates import identifier, literal
from oidsql.model.errors import QueryError

Node = dict[str, Any]
# Names through which a query can see what the database holds.
_CATALOGS = ("duckdb_", "information_schema", "sqlite_master", "pg_", "pragma_")
# Stands for every relation, among the names that a query reads.
EVERYTHING = "*"


def parse(db: Database, statements: str) -> list[Node] | str:
    """A node for each statement. DuckDB gives trees of selects only; for anything else, this is its complaint."""
    try:
        tree = json.loads(db.values(f"select json_serialize_sql({literal(statements)})")[0][0])
    except RecursionError:
        return "it nests too deep"
    return tree["error_message"] if tree["error"] else [statement["node"] for statement in tree["statements"]]


def parse_expression(db: Database, text: str) -> Node:
    """One expression and no more, with its alias if `as` gives one."""
    nodes = parse(db, f"select {text}")
    if isinstance(nodes, str):
        raise QueryError(nodes)
    if len(nodes) != 1 or nodes[0] | {"select_list": None} != _select(db) | {"select_list": None}:
        raise QueryError("there is more after it")
    if len(nodes[0]["select_list"]) != 1:
        raise QueryError("there are several")
    expression: Node = nodes[0]["select_list"][0]
    if expression["alias"] and [word.lower() for word in _words(text)[-2:-1]] != ["as"]:
        raise QueryError(f"{expression['alias']!r} follows it")
    return expression


def _select(db: Database, clauses: str = "") -> Node:
    return parse(db, f"select 1 {clauses}")[0]  # type: ignore[return-value]


def _unparse(db: Database, select: Node) -> str:
    tree = json.dumps({"statements": [{"node": select}]})
    return str(db.values(f"select json_deserialize_sql({literal(tree)})")[0][0])


def to_sql(db: Database, expression: Node) -> str:
    if expression["class"] == "COLUMN_REF":  # The commonest, and every query costs a millisecond.
        return ".".join(map(identifier, expression["column_names"]))
    return _unparse(db, _select(db) | {"select_list": [{**expression, "alias": ""}]}).removeprefix("SELECT ")


def as_condition(db: Database, expression: Node) -> Node:
    return parse_expression(db, f"({to_sql(db, expression)})::boolean")


def over_values(db: Database, expression: Node, tables: Mapping[str, Mapping[str, str]]) -> Node:
    """The expression in a subquery where each of these tables has one row, with these values in its columns."""
    rows = ", ".join(
        f"(select null{''.join(f', {value} as {identifier(name)}' for name, value in columns.items())}) as {table}"
        for table, columns in tables.items()
    )
    return parse_expression(db, f"(select {to_sql(db, expression)} from {rows})") | {"alias": expression["alias"]}


def plain_name(db: Database, name: str) -> str:
    """A column's name as a user would write it: in quotes only if it needs them."""
    nodes = parse(db, f"select {name} = 1") if name.isascii() and name.isidentifier() else ""
    is_plain = not isinstance(nodes, str) and nodes[0]["select_list"][0].get("left", {}).get("column_names") == [name]
    return name if is_plain else identifier(name)


def column(name: str, alias: str = "") -> Node:
    return {"class": "COLUMN_REF", "type": "COLUMN_REF", "alias": alias, "column_names": [name]}


def walk(tree: object, *, enters_subqueries: bool = True) -> Iterator[Node]:
    pending = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield item
            pending += [value for key, value in item.items() if enters_subqueries or key != "subquery"]
        elif isinstance(item, list):
            pending += item


def map_operands(expression: Node, change: Callable[[Node], Node]) -> Node:
    """A copy with each operand changed. Lambdas and subqueries have names of their own, and stay as they are."""

    def changed(item: Any) -> Any:
        if isinstance(item, list):
            return [changed(value) for value in item]
        if not isinstance(item, dict) or item.get("class") in ("LAMBDA", "TYPE"):
            return item
        return change(item) if "class" in item else fields(item)

    def fields(node: Node) -> Node:
        return {key: value if key == "subquery" else changed(value) for key, value in node.items()}

    return fields(expression)


def conjuncts(expression: Node) -> list[Node]:
    """The conditions that must all hold for this one to."""
    if expression["type"] != "CONJUNCTION_AND":
        return [expression]
    return [part for child in expression["children"] for part in conjuncts(child)]


def column_names(tree: object) -> set[str]:
    """In lower case, every name that could be a column's. In `name.upper()`, the parser takes `name` for a schema."""
    paths = (node.get("column_names") or node.get("qualified_name", {}).get("path", [])[:-1] for node in walk(tree))
    return {name.lower() for path in paths for name in path}


def _words(statements: str) -> list[str]:
    text = statements.encode()
    tokens = duckdb.tokenize(statements)
    ends = [*(start for start, _ in tokens[1:]), len(text)]
    return [
        text[start:end].decode().strip()
        for (start, kind), end in zip(tokens, ends, strict=False)
        if kind != duckdb.token_type.comment
    ]


def relations_named(db: Database, statements: str) -> set[str]:
    """In lower case, the tables, views and table macros that the statements may read, other than their own CTEs."""
    trees = parse(db, statements)
    if isinstance(trees, str):  # Without a tree, any word could be one.
        words = _words(statements)
        names = {word.strip("\"'").lower() for word in words}
        names.update(*(relations_named(db, word[1:-1].replace("''", "'")) for word in words if word[:1] == "'"))
        lists_all = "show" in names
    else:
        names, lists_all = _relations_in(db, trees, frozenset()), False
    return names | {EVERYTHING} if lists_all or any(name.startswith(_CATALOGS) for name in names) else names


def _relations_in(db: Database, tree: Any, defined: frozenset[str]) -> set[str]:
    if isinstance(tree, list):
        return set().union(*(_relations_in(db, item, defined) for item in tree if isinstance(item, dict | list)))
    names: set[str] = set()
    for cte in tree.get("cte_map", {}).get("map", ()):
        names |= _relations_in(db, cte["value"], defined)
        defined |= {cte["key"].lower()}
    kind = tree.get("type")
    if kind == "BASE_TABLE":
        path = [name.lower() for name in tree["qualified_name"]["path"]]
        names |= set(path) - (defined if len(path) == 1 else set())
    elif kind == "SHOW_REF" and not tree["query"]:
        names.add(EVERYTHING)
    elif kind == "TABLE_FUNCTION":
        # As in `ap_of('boxes')` or `query('from boxes')`, an argument can name a relation or be a query.
        function = tree["function"]["function_name"].lower()
        arguments = list(walk(tree["function"]))
        texts = [node["text"] for node in arguments if node.get("kind") == "STRING"]
        names |= {function, *(text.lower() for text in texts), *column_names(tree["function"])}
        names.update(*(relations_named(db, text) for text in texts if function == "query"))
        if function in ("query", "query_table") and any(node.get("class") == "FUNCTION" for node in arguments[1:]):
            names.add(EVERYTHING)
    return names | _relations_in(db, [value for key, value in tree.items() if key != "cte_map"], defined)


def in_fixed_order(db: Database, query: str) -> str:
    """The query, ordered by all its columns after whatever order it has, so that no tie is left to the threads."""
    trees = parse(db, query)
    if isinstance(trees, str) or len(trees) != 1:
        return f"select * from (\n{query}\n) order by all"
    node = trees[0]
    order = next((item for item in node["modifiers"] if item["type"] == "ORDER_MODIFIER"), None)
    if order is None:
        order = {"type": "ORDER_MODIFIER", "orders": []}
        node["modifiers"].insert(sum(item["type"] == "DISTINCT_MODIFIER" for item in node["modifiers"]), order)
    if not any(item["expression"]["class"] == "STAR" for item in order["orders"]):
        positions = ", ".join(str(place) for place in range(1, len(db.columns(query)) + 1))
        order["orders"] += _select(db, f"order by {positions}")["modifiers"][0]["orders"]
    return _unparse(db, node)
