"""What one use of `sql/questions/group_scores.jinja` computes."""

from oidsql.model.errors import OidsqlError
from oidsql.model.protocol import Figure, Protocol
from oidsql.model.value import Value
from oidsql.scoring.ranking import Ranking

# The steps of a curve that is drawn.
RESOLUTION = 100
# For each rule of scoring: what gives a group's figure, and what gives its rows' losses and influences.
_FILES = {
    "average_precision": ("questions/group_scores.jinja", "questions/figure_accounts.jinja"),
    "ratio": ("questions/ratio_scores.jinja", "questions/ratio_accounts.jinja"),
}


class Level(Value, frozen=True):
    """The rows of whole groups, or those of each class in them."""

    is_class: bool
    figure: Figure
    pools_recall: bool
    frequency: str | None

    @property
    def parts(self) -> list[tuple[Figure, float]]:
        """Each under a name of its own, with its weight."""
        return list(self.figure.parts) or [(self.figure, 1.0)]


class Measure(Value, frozen=True):
    ranking: Ranking
    levels: list[Level]
    overall: bool
    per_class: bool
    # Whether each row's loss and influence are wanted.
    is_accounted: bool
    # Whether normalized AP can differ from AP.
    normalizes: bool
    most_streams: int
    # Whether a figure needs the pool of all classes, and whether the pool and the classes need curves.
    has_pool: bool
    ranks_pool: bool
    ranks_classes: bool
    caps: list[int]
    # The ranges whose boxes add up to a group's.
    counted_ranges: list[int]
    # Whether the groups go by columns that a false positive lacks, so that it is in several.
    shares_misses: bool = False

    @property
    def scores_file(self) -> str:
        return _FILES[self.ranking.protocol.scoring.scores][0]

    @property
    def accounts_file(self) -> str:
        return _FILES[self.ranking.protocol.scoring.scores][1]

    @property
    def has_ap(self) -> bool:
        return any(part.measure == "ap" for part in self.levels[0].figure.plain)

    @property
    def recall_caps(self) -> list[int]:
        """Of the parts that are recalls, with 0 for no cap."""
        return sorted({part.cap or 0 for part in self.levels[0].figure.plain if part.measure == "recall"})


def figure_named(protocol: Protocol, name: str | None) -> Figure:
    if name is None:
        return protocol.scoring.headline
    figures = {figure.name: figure for figure in protocol.scoring.figures if figure.can_be_sliced}
    if name not in figures:
        raise OidsqlError(
            f"There is no figure {name!r} to slice by. Under {protocol.name} choose from: {', '.join(figures)}."
        )
    return figures[name]


def measure_of(
    protocol: Protocol,
    figure: str | None = None,
    *,
    overall: bool = True,
    per_class: bool = False,
    is_accounted: bool = False,
    is_grouped: bool = False,
    normalizes: bool = False,
    is_drawn: bool = False,
    most_streams: int = 1,
) -> Measure:
    chosen, matching = figure_named(protocol, figure), protocol.matching
    parts = chosen.plain
    ranks_pool = overall and any(part.pooled and not part.cap for part in parts)
    ranges = [0] if is_drawn else sorted({part.range for part in parts})
    threshold = None if parts[0].threshold is None else matching.threshold_index(parts[0].threshold)
    ranking = Ranking(
        protocol,
        ranges,
        matching.primary_threshold if is_drawn else threshold,
        is_grouped,
        RESOLUTION if is_drawn else None,
        is_accounted and any(part.measure == "ap" for part in parts),
    )
    levels = [Level(False, chosen, ranks_pool, parts[0].frequency)] * overall
    levels += [Level(True, chosen.by_class(), False, parts[0].frequency)] * per_class
    return Measure(
        ranking,
        levels,
        overall,
        per_class,
        is_accounted,
        normalizes,
        most_streams,
        has_pool=overall and any(part.pooled for part in parts),
        ranks_pool=ranks_pool,
        ranks_classes=per_class or not ranks_pool,
        caps=sorted({part.cap for part in parts if part.cap}),
        counted_ranges=ranges[:1] if matching.repeats_boxes else ranges,
    )


def recall_in_words(protocol: Protocol, figure: str | None, *, per_class: bool) -> str:
    """What a slice's `recall` is, which under several thresholds is not that of `class_metrics`."""
    part = figure_named(protocol, figure).plain[0]
    thresholds = protocol.matching.thresholds if part.threshold is None else (part.threshold,)
    means = [] if per_class or part.pooled else ["classes"]
    means += [f"the thresholds {thresholds[0]:g} to {thresholds[-1]:g}"] * (len(thresholds) > 1)
    at = f" at {thresholds[0]:g}" * (len(thresholds) == 1 and bool(protocol.geometry.overlap_name))
    named = "" if protocol.scoring.ranks else f"The column ap holds {figure_named(protocol, figure).name}. "
    return f"{named}Recall is the share of boxes found{at}{', averaged over ' * bool(means)}{' and '.join(means)}."
