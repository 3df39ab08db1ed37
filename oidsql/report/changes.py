"""The first screen's sentences about two runs. What is large is always said; the evidence only qualifies it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from oidsql.engine.templates import literal
from oidsql.model.errors import count
from oidsql.model.results import Row
from oidsql.model.value import Value
from oidsql.report.findings import LOSERS, MOST_NAMED, Finding, listed, size_of
from oidsql.report.numbers import number
from oidsql.report.tables import Table, group_name

# A part leads if its share of the change is this far above its share of the figure. Otherwise the change is spread over
# the data, and its reason leads.
CONCENTRATED = 0.3
# A class says more than a slice that only holds it, and a tested part more than one that may be noise.
FOR_A_CLASS, FOR_EVIDENCE = 0.1, 0.15
ROUNDING = 1e-9


class Lead(Value, frozen=True):
    finding: Finding
    # Its share of the change, less its share of the figure.
    excess: float


def evidence(row: Row) -> str:
    """Without intervals, nothing."""
    if "is_significant" not in row:
        return ""
    if row["is_significant"]:
        return " That is more than noise."
    if row["low"] is None:
        return " Its images are too few to tell that from noise."
    span = f"{number(row['low'], 'change')} to {number(row['high'], 'change')}"
    if row["low"] <= 0 <= row["high"]:
        return f" Other images could reverse that: the 95% interval is {span}."
    return f" Its 95% interval is {span}, though that does not allow for picking it from many rows."


def _lead(rows: Sequence[Row], weights: list[float]) -> tuple[Row, float] | None:
    """The row that has the most of a table's change beyond its weight, and that excess."""
    moved = [abs(row["difference"] or 0) * weight for row, weight in zip(rows, weights, strict=True)]
    if sum(moved) <= ROUNDING * sum(weights):
        return None
    excess = [
        amount / sum(moved) - weight / sum(weights) + FOR_EVIDENCE * bool(row.get("is_significant")) if amount else -1
        for row, amount, weight in zip(rows, moved, weights, strict=True)
    ]
    return rows[excess.index(max(excess))], max(excess)


def _moved(row: Row) -> str:
    way = "fell" if row["difference"] < 0 else "rose"
    span = f"from {number(row['ap_a'])} to {number(row['ap_b'])}"
    return f"{way} {span} ({number(row['difference'], 'change')}; {size_of(row)}).{evidence(row)}"


def _by_class(rows: Sequence[Row]) -> Iterator[Lead]:
    if len(rows) > 1 and (found := _lead(rows, [1.0] * len(rows))):
        row, excess = found
        yield Lead(Finding(f"By class, {row['name']} {_moved(row)}", "classes"), excess + FOR_A_CLASS)


def _is_of_classes(table: Table) -> bool:
    return {column.key for column in table.columns if column.kind == "name"} <= {"name", "label"}


def _by_slice(parts: dict[str, Any], name: str, moved: float) -> Iterator[Lead]:
    """`moved` is how far the figure moved, if no gain offset a loss."""
    found_slices = parts["worse slices"].rows if "worse slices" in parts else ()
    of_classes = {f"name = {literal(row['name'])}" for row in parts["classes"].rows}  # Those have their own findings.
    for row in [row for row in found_slices if row["where"] not in of_classes][:MOST_NAMED]:
        effect = f"its part of the change of {name} is {number(row['effect'], 'change')}"
        claim = f"The slice {row['where']} got worse than the rest, by more than noise"
        finding = Finding(f"{claim}: {effect} ({size_of(row)}).", "slices")
        yield Lead(finding, min(-row["effect"] / moved, 1) - row["weight"] + FOR_EVIDENCE)
    for table in (table for table in parts["slices"] if len(table.rows) > 1 and not _is_of_classes(table)):
        if found := _lead(table.rows, [float(row["boxes"]) for row in table.rows]):
            sentence = f"By {table.title}, {group_name(table, found[0])} {_moved(found[0])}"
            yield Lead(Finding(sentence, "slices", table=table.title), found[1])


def _by_reason(rows: Sequence[Row], name: str) -> Iterator[Finding]:
    top = max(rows, key=lambda row: abs(row["difference"]), default=None)
    if top and abs(top["difference"]) > ROUNDING:
        way = "more" if top["difference"] < 0 else "less"
        rest = sum(row["difference"] for row in rows) - top["difference"]
        offset = f" The other reasons offset that by {number(rest, 'change')}." * (rest / top["difference"] < -0.1)
        change = f"{number(top['difference'], 'change')} of {name}"
        yield Finding(f"By reason, {way} is lost to {LOSERS[top['reason']]}: {change}.{offset}", "reasons")


def _clear_classes(rows: Sequence[Row]) -> Iterator[Finding]:
    for word, sign in (("worse", -1), ("better", 1)):
        clear = [row for row in rows if row.get("is_significant") and row["difference"] * sign > 0]
        if clear := sorted(clear, key=lambda row: -abs(row["difference"])):
            names = [f"{row['name']} ({number(row['difference'], 'change')})" for row in clear[:MOST_NAMED]]
            yield Finding(f"Classes that are {word} by more than noise: {listed(names, len(clear))}.", "classes")


def _objects(overall: Row, by_class: Sequence[Row], names: Sequence[str]) -> Finding:
    sentence = f"{names[1]} misses {count(overall['lost'], 'object')} that {names[0]} finds"
    if overall["lost"] and len(by_class) > 1:
        most = max(by_class, key=lambda row: row["lost"])
        sentence += f", {most['lost']:,} of them of the class {most['name']}"
    return Finding(f"{sentence}, and finds {overall['gained']:,} that it misses.", "errors")


def changes(parts: dict[str, Any], name: str, names: Sequence[str], *, has_same_figures: bool) -> list[Finding]:
    """`parts` are what `comparison.gather` gives, and `name` is that of the headline figure."""
    overall, classes = parts["overall"], parts["classes"].rows
    spread = sum(abs(row["difference"] or 0) for row in classes) / max(len(classes), 1)
    if has_same_figures and spread <= ROUNDING and not overall["gained"] + overall["lost"]:
        return [Finding("Nothing changed: both runs have the same figures, and find the same objects.")]
    moved = max(spread, abs(overall["difference"] or 0), ROUNDING)
    of_slices = sorted(_by_slice(parts, name, moved), key=lambda lead: -lead.excess)
    # Some group of any table has moved most, so beside a better lead that says nothing.
    of_slices = [lead for place, lead in enumerate(of_slices[:2]) if lead.excess >= (CONCENTRATED if place else 0.1)]
    leads = sorted([*_by_class(classes), *of_slices], key=lambda lead: -lead.excess)
    return [
        *(lead.finding for lead in leads if lead.excess >= CONCENTRATED + FOR_EVIDENCE),
        *_by_reason(parts["reasons"].rows, name),
        *(lead.finding for lead in leads if lead.excess < CONCENTRATED + FOR_EVIDENCE),
        *_clear_classes(classes),
        _objects(overall, parts["objects"].rows, names),
    ]
