"""Builds the SQL of a slice from the user's expressions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from oidsql import syntax
from oidsql.analysis.expressions import EVERY_FAMILY, OF_DETECTION, OF_IMAGE, Expressions, Part, Separated
from oidsql.analysis.measure import Measure, Resampling
from oidsql.analysis.session import Session
from oidsql.inputs import several
from oidsql.syntax import Node

# An expression such as `area < pixel_area / 2` is tried on each pair of the values that its two sides take, up to
# this many pairs, or for any number if one side has few values.
MOST_PAIRS, FEW_VALUES = 4_000_000, 16
_RESULTS = """
    images boxes classes ap normalized_ap recall resample place margin difference low high scope figure is_significant
    ap_a ap_b ap_low ap_high normalized_ap_low normalized_ap_high gained lost
"""


@dataclass(frozen=True)
class Selection:
    """Which rows a slice has, and which figure they give."""

    where: str | None = None
    by: tuple[str, ...] = ()
    per_class: bool = False
    figure: str | None = None

    @classmethod
    def of(cls, where: str | None, by: str | Iterable[str], per_class: bool, figure: str | None) -> Selection:
        return cls(where, tuple(several(by)), per_class, figure)

    def __bool__(self) -> bool:
        return self != Selection()


@dataclass(frozen=True)
class Term:
    """A grouping expression, whose value is the column `key`; or, without a key, a condition."""

    name: str
    key: str
    sql: str
    # Whether a false positive has every column that it reads.
    is_shared: bool
    # The same, as a formula over the parts that a false positive knows or not; and those that an image does.
    for_detection: str = ""
    for_image: str = ""


class Slice:
    def __init__(self, session: Session, selection: Selection) -> None:
        session.need_run("slices")
        self.session, self.db, self.selection = session, session.db, selection
        self.terms: list[Term] = []
        self.conditions: list[Term] = []
        self.uses: set[str] = set()
        self.is_by_image = True
        self.of_detection = self.of_image = Separated([], [], [])
        self.box_only: list[Part] = []
        if selection.by or selection.where is not None:
            self._read(Expressions(session), selection.where, list(selection.by))

    def _read(self, expressions: Expressions, where: str | None, by: list[str]) -> None:
        nodes = [expressions.parse("--by", text) for text in by]
        names = _column_names(nodes, by, ["label", "name"] if self.selection.per_class else [])
        if where is not None:
            # Each condition on its own is more often known of a false positive, which saves work.
            parts = syntax.conjuncts(expressions.parse("--where", where))
            nodes += [syntax.parse_expression(self.db, f"({expressions.sql(part)})::boolean") for part in parts]
        for table in ("images", "classes"):
            if not all(expressions.type_within(node, EVERY_FAMILY - {table}) for node in nodes):
                self.uses.add(table)
        self.is_by_image = all(expressions.type_within(node, OF_IMAGE) for node in nodes)
        unshared = [index for index, node in enumerate(nodes) if not expressions.type_within(node, OF_DETECTION)]
        self.of_detection = self._separate(expressions, [nodes[index] for index in unshared], OF_DETECTION, "part")
        self.of_image = self._separate(expressions, nodes, OF_IMAGE, "image_part")
        formulas = dict(zip(unshared, self.of_detection.formulas, strict=True))
        for index, (node, for_image) in enumerate(zip(nodes, self.of_image.formulas, strict=True)):
            name, key = (names[index], f"by_{index}") if index < len(by) else ("", "")
            term = Term(name, key, expressions.sql(node), index not in unshared, formulas.get(index, ""), for_image)
            (self.terms if key else self.conditions).append(term)
        wholes = {f"try({part.name})" for part in self.of_image.unknown} & set(self.of_image.formulas)
        self.box_only = [part for part in self.of_image.unknown if f"try({part.name})" in wholes]

    def _separate(self, expressions: Expressions, nodes: list[Node], known: frozenset[str], prefix: str) -> Separated:
        exact, coarse = (expressions.separate(nodes, known, prefix, is_exact=is_exact) for is_exact in (True, False))
        if exact == coarse or not exact.known:
            return exact
        sizes = self.session.fetch(self.db.sql("analysis/part_values", separated=exact, uses=self.uses))[0]
        is_small = sizes["unknown"] <= FEW_VALUES or sizes["known"] * sizes["unknown"] <= MOST_PAIRS
        return exact if is_small else coarse

    @property
    def keys(self) -> list[str]:
        """The columns that tell the result's rows apart."""
        return [*(term.name for term in self.terms), *(("label", "name") if self.selection.per_class else ())]

    def sql(self, resampling: Resampling | None = None, *, with_overall: bool = False) -> str:
        """One row for each group or, with `resampling`, for each resample of it."""
        per_class = self.selection.per_class
        has_streams = any(term.is_shared for term in self.terms) or bool(self.of_detection.known)
        measure = Measure(
            self.session.rules,
            self.selection.figure,
            overall=with_overall or not per_class,
            per_class=per_class,
            resampling=resampling,
            is_grouped=not all(term.is_shared for term in self.terms),
            is_boosted=bool(self.of_detection.formulas),
            most_streams=self.session.most_groups if has_streams else 1,
        )
        return self.session.ranked("analysis/slice", measure.ranking, terms=self.terms, measure=measure, slice=self)

    def digest(self) -> object:
        """Equal for two runs only if the slice divides their ground truth alike."""
        if not self.terms and not self.conditions:
            return None
        measure = Measure(self.session.rules)
        return self.session.fetch(self.db.sql("analysis/slice_digest", terms=self.terms, measure=measure, slice=self))

    def rows(self, resampling: Resampling | None) -> str:
        """One row for each group, with intervals if there is a `resampling`."""
        if resampling is None:
            return self.sql()
        return self.db.sql(
            "analysis/intervals",
            estimates=self.sql(),
            resamples=self.sql(resampling),
            keys=self.keys,
            groups=[term.name for term in self.terms],
        )


def _column_names(nodes: list[Node], texts: list[str], others: list[str]) -> list[str]:
    """Each group's column is named by its alias, or else as it was typed, and never like another column."""
    names, taken = [], {*_RESULTS.split(), *others}
    for node, text in zip(nodes, texts, strict=True):
        path = node.get("column_names", ())
        name = node["alias"] or (path[0] if len(path) == 1 else text.strip())
        while name.lower() in taken:
            name = f"by_{name}"
        taken.add(name.lower())
        names.append(name)
    return names
