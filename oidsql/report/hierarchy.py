"""The classes as a tree, in which one with several parents stands under each."""

from __future__ import annotations

from oidsql.model.results import Row
from oidsql.model.value import Value

# Branches that part and meet again and again would double the tree each time.
MOST_NODES = 20_000


class Node(Value, frozen=True):
    row: Row
    children: list[Node]
    is_cut: bool = False


def tree_of(rows: list[Row]) -> list[Node]:
    """Without the branches that have no boxes. At the top, classes with children come first."""
    by_label, children = {row["label"]: row for row in rows}, dict[str | None, list[Row]]()
    shown = {row["label"] for row in rows if row["boxes"]}
    while above := {parent for label in shown for parent in by_label[label]["parents"]} - shown:
        shown |= above
    for row in rows:
        for parent in (row["parents"] or [None]) if row["label"] in shown else ():
            children.setdefault(parent, []).append(row)
    opened: set[str] = set()
    nodes = 0

    def node(row: Row) -> Node:
        nonlocal nodes
        below, nodes = children.get(row["label"], []), nodes + 1
        if below and nodes > MOST_NODES and row["label"] in opened:
            return Node(row, [], is_cut=True)
        opened.add(row["label"])
        return Node(row, list(map(node, below)))

    return list(map(node, sorted(children.get(None, []), key=lambda row: row["label"] not in children)))
