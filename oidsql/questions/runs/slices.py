"""Divides a run into groups by the user's expressions."""

from collections.abc import Collection, Sequence
from typing import Annotated

import msgspec

from oidsql.engine import syntax
from oidsql.engine.step import Step
from oidsql.engine.syntax import Node
from oidsql.engine.templates import identifier
from oidsql.model.dataset import Dataset
from oidsql.model.options import Option, Options, Several, several
from oidsql.model.protocol import Protocol
from oidsql.model.value import Value
from oidsql.questions.runs.expressions import OF_DETECTION, OF_IMAGE, Expressions, Part, Separated
from oidsql.questions.runs.measure import Measure, measure_of
from oidsql.questions.runs.session import Session
from oidsql.questions.runs.views import Measured

# An expression such as `area < pixel_area / 2` is tried on each pair of the values that its two sides take, up to
# this many pairs, or for any number if one side has few values.
MOST_PAIRS, FEW_VALUES = 4_000_000, 16
_RESULTS = """
    images boxes classes ap normalized_ap recall place difference run low high scope figure is_significant
    ap_a ap_b ap_low ap_high normalized_ap_low normalized_ap_high gained lost
"""

FigureName = Annotated[str | None, Option("Another of the protocol's figures, such as AP50.", "NAME")]


class Selection(Options, frozen=True):
    """Which rows a slice has, and which figure they give."""

    where: Annotated[str | None, Option("Keep the boxes for which this holds.", "SQL")] = None
    by: Annotated[Several, Option("Group by this expression. Repeatable.", "SQL", is_repeatable=True)] = ()
    per_class: Annotated[bool, Option("Give each class its own row.", type=bool)] = False
    figure: FigureName = None

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "by", tuple(several(self.by)))

    @property
    def selection(self) -> "Selection":
        """Without the fields that a subclass adds."""
        return Selection(self.where, self.by, self.per_class, self.figure)

    @property
    def has_expressions(self) -> bool:
        return self.where is not None or bool(self.by)

    def __bool__(self) -> bool:
        return self.selection != Selection()


class Term(Value, frozen=True):
    """A grouping expression, whose value is the column `key`; or, without a key, a condition."""

    name: str
    key: str
    sql: str
    # Whether a false positive has every column that it reads.
    is_shared: bool
    # The same, as a formula over the parts that a false positive knows or not; and those that an image does.
    for_detection: str
    for_image: str


class PartValues(Step, frozen=True):
    template = "questions/part_values"
    separated: Separated
    uses: Collection[str]


class SliceRows(Measured, frozen=True):
    template = "questions/slice"
    slice: "Division"

    @property
    def has_all_boxes(self) -> bool:
        return not self.slice.selection.has_expressions

    @property
    def has_all_misses(self) -> bool:
        terms = (*self.slice.terms, *self.slice.conditions)
        return not (self.slice.of_detection.known or any(term.is_shared for term in terms))


class SliceDigest(Step, frozen=True):
    template = "questions/slice_digest"
    slice: "Division"
    protocol: Protocol
    data: Dataset


class Division(Value, frozen=True):
    """A selection, as `sql/questions/slice_rows.jinja` reads it."""

    selection: Selection
    terms: Sequence[Term] = ()
    conditions: Sequence[Term] = ()
    # What the expressions read beside the boxes, and whether they read nothing but `images`.
    uses: Collection[str] = ()
    is_by_image: bool = True
    of_detection: Separated = Separated((), (), ())
    of_image: Separated = Separated((), (), ())

    @property
    def box_only(self) -> list[Part]:
        """The parts that are whole expressions, and of which an image knows nothing."""
        return [part for part in self.of_image.unknown if f"try({identifier(part.name)})" in self.of_image.formulas]

    @property
    def keys(self) -> list[str]:
        """The columns that tell the result's rows apart."""
        return [*(term.name for term in self.terms), *(("label", "name") if self.selection.per_class else ())]

    def step(self, session: Session) -> SliceRows:
        return SliceRows(session.protocol, session.data, self.measure(session), self)

    def measure(
        self, session: Session, *, with_overall: bool = False, is_accounted: bool = False, normalizes: bool = True
    ) -> Measure:
        has_streams = any(term.is_shared for term in self.terms) or bool(self.of_detection.known)
        measure = measure_of(
            session.protocol,
            self.selection.figure,
            overall=with_overall or not self.selection.per_class,
            per_class=self.selection.per_class,
            is_accounted=is_accounted,
            is_grouped=not all(term.is_shared for term in self.terms),
            normalizes=normalizes and bool(self.of_detection.formulas),
            most_streams=session.most_groups if has_streams else 1,
        )
        ranking = measure.ranking.replace(is_by_image=measure.ranking.is_accounted)
        return measure.replace(ranking=ranking, shares_misses=bool(self.of_detection.formulas))

    def digest(self, session: Session) -> object:
        """Equal for two runs only if it divides their ground truth alike."""
        return (
            session.rows(SliceDigest(self, session.protocol, session.data)) if self.selection.has_expressions else None
        )


def divide(session: Session, selection: Selection) -> Division:
    session.need_run("slices")
    if not selection.has_expressions:
        return Division(selection)
    expressions, by = Expressions(session), several(selection.by)
    nodes = [expressions.parse("--by", text) for text in by]
    names = column_names(nodes, by, [*_RESULTS.split(), *["label", "name"] * selection.per_class])
    if selection.where is not None:
        # Each condition on its own is more often known of a false positive, which saves work.
        nodes += [
            syntax.as_condition(session.db, part)
            for part in syntax.conjuncts(expressions.parse("--where", selection.where))
        ]
    uses = expressions.uses(nodes)

    def separate(some_nodes: list[Node], known: frozenset[str], prefix: str) -> Separated:
        exact, coarse = (
            expressions.separate(some_nodes, known, prefix, is_exact=is_exact) for is_exact in (True, False)
        )
        if exact == coarse or not exact.known:
            return exact
        sizes = session.rows(PartValues(exact, uses))[0]
        return exact if sizes["unknown"] <= FEW_VALUES or sizes["known"] * sizes["unknown"] <= MOST_PAIRS else coarse

    unshared = [index for index, node in enumerate(nodes) if not expressions.type_within(node, OF_DETECTION)]
    unshared = [] if session.protocol.geometry.places_misses else unshared
    of_detection, of_image = (
        separate([nodes[index] for index in unshared], OF_DETECTION, "part"),
        separate(nodes, OF_IMAGE, "image_part"),
    )
    formulas = dict(zip(unshared, of_detection.formulas, strict=True))
    terms = [
        Term(
            name=names[index] if index < len(by) else "",
            key=f"by_{index}" if index < len(by) else "",
            sql=expressions.sql(node),
            is_shared=index not in unshared,
            for_detection=formulas.get(index, ""),
            for_image=of_image.formulas[index],
        )
        for index, node in enumerate(nodes)
    ]
    is_by_image = all(expressions.type_within(node, OF_IMAGE) for node in nodes)
    return Division(selection, terms[: len(by)], terms[len(by) :], uses, is_by_image, of_detection, of_image)


def column_names(nodes: list[Node], texts: list[str], others: list[str]) -> list[str]:
    """Each group's column is named by its alias, or else as it was typed, and never like another column."""
    names, taken = [], set(others)
    for node, text in zip(nodes, texts, strict=True):
        path = node.get("column_names", ())
        name = node["alias"] or (path[0] if len(path) == 1 else text.strip())
        while name.lower() in taken:
            name = f"by_{name}"
        taken.add(name.lower())
        names.append(name)
    return names
