"""Screens every slice of some axes at once, then tests the weakest one by one, each outside those found before it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import combinations

from oidsql.engine.step import Chosen, Step
from oidsql.model.dataset import Dataset
from oidsql.model.results import Row
from oidsql.model.value import Value
from oidsql.questions.runs.clusters import clusters_of
from oidsql.questions.runs.intervals import FEWEST, FEWEST_TO_TEST
from oidsql.questions.runs.measure import measure_of
from oidsql.questions.runs.session import Session, sharing
from oidsql.questions.runs.views import RowAccounts
from oidsql.questions.search.axes import Axes, Axis, Condition

LEVEL = 0.05
# In a pair, an axis has at most this many bands.
PAIRED_BANDS = 5
# The most conditions among all the slices that are tested.
MOST_CONDITIONS = 62
# Each family keeps a hash table on each thread.
BYTES_PER_FAMILY, MOST_FAMILIES_AT_ONCE = 6_000_000, 150
# The code that stands for every code of an axis.
ANY = -3


class Family(Value, frozen=True):
    """The slices of one axis, or of two."""

    axes: tuple[Axis, ...]

    @property
    def is_pair(self) -> bool:
        return len(self.axes) == 2

    @property
    def units(self) -> str:
        """The coarsest rows of `candidates.sql` that have its axes. False positives have no columns of a box."""
        kinds = {axis.column.family for axis in self.axes}
        if "box" in kinds or ("geometry" in kinds and self.is_pair):
            return "by_box"
        return "by_row" if "geometry" in kinds else "by_class" if "classes" in kinds else "by_image"

    def step(self, axis: Axis) -> int:
        """How many of an axis's bands make one of this family's."""
        return math.ceil((len(axis.edges) + 1) / PAIRED_BANDS) if self.is_pair else 1

    def bands(self, axis: Axis) -> int:
        return math.ceil((len(axis.edges) + 1) / self.step(axis)) if axis.edges else 0

    def conditions(self, found: Row) -> Iterator[Condition]:
        for axis, side in zip(self.axes, "ab", strict=False):
            low, high, step = found[f"low_{side}"], found[f"high_{side}"], self.step(axis)
            yield Condition(axis, low, high) if low < 0 else Condition(axis, low * step, (high + 1) * step - 1)


class Moves(Chosen, frozen=True):
    """Those of the boxes, or of the false positives."""

    data: Dataset
    accounts: RowAccounts


class Changes(Chosen, frozen=True):
    earlier: Step
    later: Step


class CodedImages(Step, frozen=True):
    template = "search/coded_images"
    axes: Sequence[Axis]
    clusters: Step | None
    later: Step | None


class CodedClasses(Step, frozen=True):
    template = "search/coded_classes"
    axes: Sequence[Axis]


class CodedMoves(Chosen, frozen=True):
    axes: Sequence[Axis]
    uses: Sequence[str]
    moves: Step


class CodedRows(Step, frozen=True):
    template = "search/coded_rows"
    boxes: Step
    misses: Step


class OverCodes(Step, frozen=True):
    images: Step
    classes: Step
    rows: Step


class Candidates(OverCodes, frozen=True):
    template = "search/candidates"
    # Some of the families, the place of the first, and how many there are in all of one axis and of two.
    families: Sequence[Family]
    first_family: int
    singles: int
    pairs: int
    # The places of those whose axes are all of images.
    of_images: list[int]
    has_class_axes: bool
    is_change: bool
    # A larger slice says only that the rest is strong.
    largest_share: float = 0.8
    fewest: int = FEWEST_TO_TEST
    any: int = ANY
    most_of_single: int = 8
    most_of_pair: int = 2


class OverRows(OverCodes, frozen=True):
    # The column of influences.
    value: str


class SliceTotals(OverRows, frozen=True):
    template = "search/slice_totals"
    slice: list[Condition]
    is_by_image: bool


class ClassMeans(OverRows, frozen=True):
    template = "search/class_means"
    explained: list[list[Condition]]


class Evidence(SliceTotals, frozen=True):
    template = "search/evidence"
    wider: list[list[Condition]]
    explained: list[list[Condition]]
    means: Step | None
    tests: int
    is_change: bool
    has_clusters: bool
    fewest: int = FEWEST_TO_TEST


def _families(axes: Axes, *, tells_classes: bool) -> list[Family]:
    """Unless the figure `tells_classes` apart, a slice of whole classes has no influence."""
    groups = [*((axis,) for axis in axes.axes), *combinations(axes.axes, 2)]
    return [
        Family(group)
        for group in groups
        if len({axis.column.sql for axis in group}) == len(group)
        and any(axis.column.family != "classes" or (tells_classes and len(group) == 1) for axis in group)
    ]


def _screened(
    session: Session, codes: OverCodes, families: list[Family], *, has_class_axes: bool, is_change: bool
) -> list[Row]:
    pairs, at_once = (
        sum(family.is_pair for family in families),
        session.db.memory // session.db.threads // BYTES_PER_FAMILY,
    )
    of_images = [place for place, family in enumerate(families) if family.units == "by_image"]
    step = Candidates(
        codes.images,
        codes.classes,
        codes.rows,
        [],
        0,
        len(families) - pairs,
        pairs,
        of_images,
        has_class_axes,
        is_change,
    )
    size = min(max(at_once, 1), MOST_FAMILIES_AT_ONCE)
    return [
        row
        for first in range(0, len(families), size)
        for row in session.rows(step.replace(families=families[first : first + size], first_family=first))
    ]


def _shortlist(families: list[Family], candidates: list[Row]) -> list[Row]:
    """As many candidates as their conditions allow, single ones first."""
    conditions: list[Condition] = []
    chosen = []
    for row in sorted(candidates, key=lambda row: (families[row["family"]].is_pair, -row["fit"])):
        own = list(families[row["family"]].conditions(row))
        new = [condition for condition in own if condition not in conditions]
        if len(conditions) + len(new) <= MOST_CONDITIONS:
            conditions += new
            chosen.append(row | {"where": " and ".join(condition.text for condition in own), "conditions": own})
    return sorted(chosen, key=lambda row: -row["fit"])


def _is_like(one: Row, other: Row) -> bool:
    """Whether they are only other bands of the same axes, which overlap."""
    pairs = zip(one["conditions"], other["conditions"], strict=False)
    return one["family"] == other["family"] and all(first.meets(second) for first, second in pairs)


def _weakest_first(findings: list[Row], images: int) -> list[Row]:
    """By effect alone, a mild weakness of many boxes, such as small ones, would stand above a camera that is blind.

    A pair that only narrows another finding comes after it.
    """

    def gap(row: Row) -> float:
        return float(row["effect"] / max(row["weight"], (row["images"] - row["boxes"]) / images, 1e-12))

    def place(row: Row) -> tuple[float, int, float]:
        wider = [
            old
            for old in findings
            if len(old["conditions"]) == 1 and any(map(old["conditions"][0].meets, row["conditions"]))
        ]
        return max(map(gap, [row, *wider] if len(row["conditions"]) == 2 else [row])), len(row["conditions"]), gap(row)

    return sorted(findings, key=place)


def _codes(
    sessions: Sequence[Session], axes: Axes, figure: str | None, clusters: Step | None, held: Callable[[Step], Step]
) -> OverCodes:
    session = sessions[0]

    def apart(step: Step) -> Step:
        """In one query, the steps over a large run's boxes would need too many hash tables at once."""
        return held(session.spooled(step)) if session.passes.is_large else step

    def moves(kind: str, done: Callable[[Step], Step]) -> Step:
        first, *others = (
            Moves(f"search/{kind}_moves", run.data, RowAccounts.of(run.protocol, run.data, figure)) for run in sessions
        )
        if not others:
            return done(first)
        later = held(session.taken_from(sessions[1], others[0], ["image_key", "class_key"]))
        return done(Changes(f"search/{kind}_changes", done(first), later))

    with sharing(sessions, figure):
        of_boxes, of_misses = moves("box", apart), moves("miss", lambda step: step)
        coded = [
            held(session.spooled(CodedMoves(file, axes.of(*families), axes.uses, rows)))
            for file, families, rows in (
                ("search/coded_boxes", ("box", "geometry"), of_boxes),
                ("search/coded_misses", ("geometry",), of_misses),
            )
        ]
    later = of_misses.later if isinstance(of_misses, Changes) else None
    images = held(session.kept(CodedImages(axes.of("images"), clusters, later)))
    return OverCodes(images, held(session.kept(CodedClasses(axes.of("classes")))), CodedRows(*coded))


def search(sessions: Sequence[Session], axes: Axes, figure: str | None, cluster_by: str | None) -> list[Row]:
    """The findings of one run or, for two, of the change to the second. The weakest comes first."""
    session, is_change = sessions[0], len(sessions) > 1
    tells_classes = is_change or measure_of(session.protocol, figure).has_pool
    families = _families(axes, tells_classes=tells_classes)
    if not families or session.folder.manifest.counts["images"] < FEWEST:
        return []
    with ExitStack() as stack:

        def held(step: Step) -> Step:
            stack.callback(session.drop, [step])
            return step

        codes = _codes(sessions, axes, figure, clusters := clusters_of(sessions, cluster_by), held)
        candidates = _screened(session, codes, families, has_class_axes=bool(axes.of("classes")), is_change=is_change)
        findings: list[Row] = []
        # For each column of influences, outside the findings so far.
        means: dict[str, Step] = {}
        for row in _shortlist(families, candidates):
            if any(_is_like(row, old) for old in findings):
                continue
            family, explained = families[row["family"]], [old["conditions"] for old in findings]
            rows, value = (
                (codes.rows.nested()["boxes"], "own") if family.units == "by_box" else (codes.rows, "influence")
            )
            over = codes.images, codes.classes, rows, value
            if findings and not tells_classes and value not in means:
                means[value] = held(session.kept(ClassMeans(*over, explained)))
            totals = SliceTotals(*over, row["conditions"], is_by_image=family.units == "by_image")
            evidence = Evidence(
                **totals.fields(),
                wider=[[], *([one] for one in row["conditions"] if family.is_pair)],
                explained=explained,
                means=means.get(value),
                tests=row["tests"],
                is_change=is_change,
                has_clusters=clusters is not None,
            )
            tested = session.rows(evidence)[0]
            if tested["p_value"] <= LEVEL and (found := session.rows(totals)[0])["effect"] < 0:
                findings.append(row | tested | found)
                means.clear()
    return _weakest_first(findings, session.folder.manifest.counts["images"])
