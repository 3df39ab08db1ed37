"""What a protocol can choose. `scoring/protocols.py` makes the choices; the templates in `sql/` act on them."""

import math
import struct
from typing import Any, Literal, Self, get_args

from oidsql.model.geometry import Geometry
from oidsql.model.value import Value

# Lanes are the bits of a BIGINT, and ranking packs two bits for each threshold beside a 31-bit count.
MOST_LANES = 62
MOST_THRESHOLDS = 15
PRIMARY_THRESHOLD = 0.5

Flag = Literal["group_flag", "crowd_flag", "difficult_flag", "ignore_flag"]
Kind = Literal["group", "crowd", "difficult", "marked ignore"]
# Quality is the sum of a class's hits' overlaps, over its hits and weighted errors. SQ leaves the errors out, and RQ
# takes each overlap for 1.
Ratio = Literal["quality", "sq", "rq"]
# A column that orders equal scores. A leading minus reverses it.
Tie = Literal[
    "detection_id",
    "-detection_id",
    "image_rank",
    "-image_rank",
    "image_row",
    "class_key",
    "-class_key",
    "-is_group_hit",
]


class Cap(Value, frozen=True):
    """Only the best `limit` detections of each scope are judged. With `first`, before any is dropped for its class."""

    limit: int
    scope: Literal["image_and_class", "image", "class"]
    first: bool = False

    @property
    def key(self) -> str:
        return {"image_and_class": "pair_key", "image": "image_key", "class": "class_key"}[self.scope]

    def __str__(self) -> str:
        return f"{self.limit:,} for each {self.scope.replace('_', ' ')}"


class Judging(Value, frozen=True):
    """Which boxes and detections count."""

    # Every detection; those of classes verified in their image; OmniLabel's rule; that of relationships; segments that
    # are not mostly on void; or claims to points that have an answer.
    judges: Literal["all", "verified", "label_space", "related", "off_void", "answered"] = "all"
    expands: bool = False
    refuses_unknown_images: bool = True
    cap: Cap | None = None
    # "flat" drops detections with a side of 0 or less; "empty" drops boxes and detections of no size.
    drops: Literal["flat", "empty"] | None = None
    # Whether an inverted box has the size 0, and so lies in a range, in place of a negative one.
    clamps_sizes: bool = False
    # The first flag that is set on an object gives its kind; an object with none is ordinary.
    kinds: tuple[tuple[Flag, Kind], ...] = ()
    group_weight: float = 0.0
    # Whether the objects are those that Ultralytics' loader is given: none with a kind, and none twice.
    simplifies_truth: bool = False

    @property
    def needs_labels(self) -> bool:
        return self.judges in ("verified", "label_space", "related")

    @property
    def flags(self) -> set[str]:
        return {flag for flag, _ in self.kinds}

    @property
    def weighs_groups(self) -> bool:
        return self.group_weight not in (0, 1)

    @property
    def smallest_size(self) -> float:
        return 0.0 if self.clamps_sizes else -math.inf


class Range(Value, frozen=True):
    """A part of the objects that is matched and ranked on its own: a size range, or one of OmniLabel's groups."""

    name: str
    sizes: tuple[float, float] | None = None
    descriptions: Literal["categories", "free_form", "positive"] | None = None
    words: tuple[int, int] | None = None


class Matching(Value, frozen=True):
    """How detections take boxes. A lane is one (range, threshold), and one bit of a mask of lanes."""

    # "paired" is for a geometry whose pairs never compete.
    matches: Literal["best_box", "greedy", "paired"] = "best_box"
    # Best-box matching goes through these kinds of box in turn.
    stages: tuple[Literal["ordinary", "group", "bare", "bare_group"], ...] = ("ordinary",)
    thresholds: tuple[float, ...] = (PRIMARY_THRESHOLD,)
    above_threshold: bool = False
    # An overlap within this of a threshold equals it.
    tolerance: float = 0.0
    # A threshold of 1 can be lowered to this, so that rounding cannot make it unreachable.
    highest_threshold: float = 1.0
    ranges: tuple[Range, ...] = (Range("all"),)
    # How many ranges, from the first, together hold every object once. The views show those.
    shown_ranges: int = 1
    # Whether the ranges are several measures of the same boxes.
    repeats_boxes: bool = False
    class_agnostic: bool = False
    match_ties: tuple[Tie, ...] = ("detection_id",)
    last_box_wins: bool = False
    # Whether scores and thresholds are first rounded to 32 bits.
    single_precision: bool = False

    @property
    def has_groups(self) -> bool:
        return "group" in self.stages

    @property
    def most_thresholds(self) -> int:
        """Other matchings work in one lane of each range."""
        return {"greedy": min(MOST_THRESHOLDS, MOST_LANES // max(len(self.ranges), 1))}.get(self.matches, 1)

    @property
    def most_ranges(self) -> int:
        """Best-box matching takes several only as several measures of the same boxes."""
        return {"best_box": 2 if self.repeats_boxes else 1, "greedy": MOST_LANES, "paired": 1}[self.matches]

    @property
    def least_overlaps(self) -> list[float]:
        """For each threshold, the lowest overlap that passes it."""
        passing = (min(threshold, self.highest_threshold) for threshold in self.thresholds)
        if self.single_precision:
            passing = (struct.unpack("f", struct.pack("f", threshold))[0] for threshold in list(passing))
        if self.above_threshold:
            return [math.nextafter(overlap + self.tolerance, 2) for overlap in passing]
        return [max(overlap - self.tolerance, math.ulp(0)) for overlap in passing]

    def threshold_index(self, threshold: float) -> int | None:
        return next((index for index, known in enumerate(self.thresholds) if abs(known - threshold) < 1e-9), None)

    def threshold_indexes(self, threshold: float | None) -> list[int]:
        """The position of one threshold, if it has one; for None, of all."""
        every = range(len(self.thresholds))
        return [index for index in every if threshold is None or index == self.threshold_index(threshold)]

    @property
    def primary_threshold(self) -> int:
        """The position of the threshold that the views show."""
        return self.threshold_index(PRIMARY_THRESHOLD) or 0

    @property
    def primary_overlap(self) -> float:
        return self.thresholds[self.primary_threshold]

    @property
    def primary_ranges(self) -> list[int]:
        return list(range(self.shown_ranges))

    @property
    def primary_lanes(self) -> int:
        return sum(self.lanes(index, self.primary_threshold) for index in self.primary_ranges)

    def lanes(self, range_index: int | None = None, threshold: int | None = None) -> int:
        """The bits of one range or of all, at one threshold or at all."""
        width = len(self.thresholds)
        ranges = range(len(self.ranges)) if range_index is None else [range_index]
        bits = (1 << width) - 1 if threshold is None else 1 << threshold
        return sum(bits << (index * width) for index in ranges)

    def lanes_up_to(self, threshold: int) -> int:
        return sum(self.lanes(None, lower) for lower in range(threshold + 1))

    @property
    def sized_lanes(self) -> dict[int, tuple[float, float]]:
        """The lanes of each range that goes by size, with its smallest and largest."""
        return {self.lanes(index): part.sizes for index, part in enumerate(self.ranges) if part.sizes}

    @property
    def lanes_type(self) -> str:
        """The narrowest SQL type for a mask of lanes."""
        return "tinyint" if self.lanes() < 128 else "bigint"


class Figure(Value, frozen=True):
    """A named number: a mean over thresholds and, unless pooled, over the classes that have ground truth.

    A "harmonic" or "weighted" one is made of its `parts`, each with a weight. The two "best" ones are at the one score
    at which the classes' mean F1 is highest.
    """

    name: str
    measure: Literal["ap", "recall", "corloc", "best_precision", "best_recall", "harmonic", "weighted", Ratio] = "ap"
    range: int = 0
    threshold: float | None = None
    cap: int | None = None
    frequency: str | None = None
    pooled: bool = False
    parts: "tuple[tuple[Figure, float], ...]" = ()

    @property
    def plain(self) -> "list[Figure]":
        return [part for part, _ in self.parts] or [self]

    @property
    def is_ratio(self) -> bool:
        return self.measure in get_args(Ratio)

    @property
    def is_at_best_f1(self) -> bool:
        return self.measure in ("best_precision", "best_recall")

    @property
    def can_be_sliced(self) -> bool:
        return self.measure != "corloc" and not self.is_at_best_f1

    @property
    def found_column(self) -> str:
        return f"found_in_{self.cap}" if self.cap else "found"

    def by_class(self) -> "Figure":
        return self.replace(pooled=False, parts=tuple((part.by_class(), weight) for part, weight in self.parts))


class Scoring(Value, frozen=True):
    """How matches become figures. `scores` names the rule, which `scoring/scores.py` looks up."""

    figures: tuple[Figure, ...]
    scores: Literal["average_precision", "ratio"] = "average_precision"
    headline_name: str = ""
    # What one class's figure is called.
    class_figure: str = "AP"
    # For a ratio: what a false positive or a missed box counts for, and whether a class with only the first scores 0.
    error_weight: float = 1.0
    counts_empty_classes: bool = False
    rank_ties: tuple[Tie, ...] = ("detection_id",)
    pool_ties: tuple[Tie, ...] = ("detection_id",)
    interpolation: Literal["all_points", "sampled", "none"] = "all_points"
    recall_points: tuple[float, ...] = ()
    # The trapezoid rule gives the first and the last point half the weight. The last must then be beyond reach.
    is_trapezoid: bool = False
    pools_empty_classes: bool = True
    has_class_figures: bool = True
    recall_scope: Literal["pair_key", "image_key"] = "pair_key"
    # The TIDE toolbox types what a crowd absorbs, and has its own rules for repaired curves.
    follows_tide: bool = False

    @property
    def headline(self) -> Figure:
        return next((figure for figure in self.figures if figure.name == self.headline_name), self.figures[0])

    @property
    def ranks(self) -> bool:
        """Whether the order of the scores counts."""
        return self.scores == "average_precision"

    @property
    def other_ratios(self) -> list[str]:
        """Those that its figures measure beside "quality"."""
        return list(dict.fromkeys(figure.measure for figure in self.figures if figure.measure in ("sq", "rq")))

    @property
    def point_weights(self) -> int:
        """The sum of the recall points' weights."""
        return len(self.recall_points) - self.is_trapezoid

    @property
    def top_ap(self) -> float:
        return 1 - 0.5 / self.point_weights if self.is_trapezoid else 1.0

    @property
    def plain_figures(self) -> list[Figure]:
        return [figure for figure in self.figures if not figure.parts]

    @property
    def measured(self) -> list[Figure]:
        """Every figure that has no parts, and every part."""
        return [part for figure in self.figures for part in figure.plain]

    @property
    def is_pooled(self) -> bool:
        return any(figure.pooled for figure in self.measured)

    @property
    def recall_caps(self) -> list[Figure]:
        """One figure for each cap and range."""
        return list({(figure.cap, figure.range): figure for figure in self.measured if figure.cap}.values())

    @property
    def has_corloc(self) -> bool:
        return any(figure.measure == "corloc" for figure in self.figures)


class Reference(Value, frozen=True):
    """What warnings and exports must know of the official evaluator."""

    # Its order of tied scores depends on its NumPy build, and it loses hits with low scores.
    is_unstable: bool = False
    # It keys annotations by their id, and mishandles 0 and repeats.
    keys_by_id: bool = False
    # It puts a class without ground truth into the mean, as 0.
    averages_empty_classes: bool = False
    # The prefixes of the rows of TensorFlow's metrics.csv, one for each range.
    metrics_prefixes: tuple[str, ...] = ()
    # Where its image labels come from, and what to do without them.
    labels_source: str = "--labels"
    without_labels: str = ""
    classes_noun: str = "classes"


class Protocol(Value, frozen=True):
    """The rules of an evaluation. `oidsql.PROTOCOLS` has the published ones, and `replace` makes others."""

    name: str
    title: str
    geometry: Geometry
    judging: Judging
    matching: Matching
    scoring: Scoring
    reference: Reference = Reference()
    # The options that apply to it.
    options: tuple[str, ...] = ()
    # What makes its figures differ from published ones, in words.
    departures: tuple[str, ...] = ()

    def replace(self, **changes: Any) -> Self:
        """A copy with other values. A field of one of its parts can be named directly, as in `thresholds=(0.3,)`."""
        own = self.fields() | {name: changes.pop(name) for name in self.__struct_fields__ if name in changes}
        for name, part in own.items():
            if isinstance(part, Value):
                own[name] = part.replace(**{key: changes.pop(key) for key in part.__struct_fields__ if key in changes})
        if changes:
            raise TypeError(f"a protocol with this geometry has no field {min(changes)!r}")
        return type(self)(**own)

    def __repr__(self) -> str:
        return f"<Protocol {self.name}>"
