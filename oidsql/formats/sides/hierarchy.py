"""Open Images' class hierarchy."""

from __future__ import annotations

import json
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from oidsql.formats.reading.files import Files
from oidsql.model.errors import OidsqlError

DEEPEST = 50


def read_hierarchy(files: Files, path: Path) -> list[tuple[str, list[str]]]:
    """Each place where a class is written, with the classes around it, outermost first. The root is no class."""
    too_deep = OidsqlError(f"{path} nests more than {DEEPEST} levels deep, which is the limit for a hierarchy.")
    try:
        root = json.loads(files.text(path))
    except json.JSONDecodeError as error:
        raise OidsqlError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Copy it again.") from None
    except (RecursionError, ValueError):
        raise too_deep from None

    def children(node: object, under: str) -> list[object]:
        found = (node.get("Subcategory") or []) if isinstance(node, dict) else None
        if not isinstance(found, list):
            raise OidsqlError(f'{path}: {under} must be an object with "LabelName" and a list "Subcategory".')
        return found

    places = []
    parents: TopologicalSorter[str] = TopologicalSorter()
    pending: list[tuple[object, list[str]]] = [(node, []) for node in reversed(children(root, "the top level"))]
    while pending:
        node, ancestors = pending.pop()
        label = node.get("LabelName") if isinstance(node, dict) else None
        if not isinstance(label, str | int) or label == "":
            raise OidsqlError(
                f'{path}: an entry under {ancestors[-1] if ancestors else "the root"} has no "LabelName".'
            )
        label = str(label).strip()
        parents.add(label, *ancestors[-1:])
        if len(ancestors) >= DEEPEST:
            raise too_deep
        places.append((label, ancestors))
        pending += [(child, [*ancestors, label]) for child in reversed(children(node, label))]
    if not places:
        raise OidsqlError(f'{path} has no classes under "Subcategory". Is it the hierarchy file?')
    try:
        parents.prepare()
    except CycleError as error:
        cycle = error.args[1]
        raise OidsqlError(
            f"{path}: {cycle[0]} is its own ancestor ({' > '.join(cycle)}). Remove one of those links."
        ) from None
    return places
