"""What one use of `sql/questions/group_scores.jinja` computes."""

from typing import Annotated, Self

from oidsql.model.errors import OidsqlError
from oidsql.model.options import Option
from oidsql.model.protocol import Figure, Protocol
from oidsql.model.value import Value
from oidsql.scoring.ranking import Ranking

# The steps of a curve that is resampled or drawn.
RESOLUTION = 100
FEWEST_RESAMPLES, RESAMPLES, MOST_RESAMPLES = 8, 24, 62

Resamples = Annotated[
    int | None, Option(f"How often the images are resampled; by default {RESAMPLES} times.", type=int)
]
Seed = Annotated[int | None, Option("The seed of the resampling.", type=int)]


class Resampling(Value, frozen=True):
    resamples: int = RESAMPLES
    seed: int = 0

    def __post_init__(self) -> None:
        if not FEWEST_RESAMPLES <= self.resamples <= MOST_RESAMPLES:
            raise OidsqlError(
                f"--resamples is {self.resamples}, but must be from {FEWEST_RESAMPLES} to {MOST_RESAMPLES}."
            )

    @classmethod
    def of(cls, intervals: bool, resamples: int | None = None, seed: int | None = None) -> Self | None:
        """None without intervals. A value of None is the default."""
        given = {name: int(value) for name, value in (("resamples", resamples), ("seed", seed)) if value is not None}
        if given and not intervals:
            raise OidsqlError(f"--{min(given)} applies only to intervals. Leave it out, or ask for intervals.")
        return cls(**given) if intervals else None


class Level(Value, frozen=True):
    """The rows of whole groups, or those of each class in them."""

    is_class: bool
    figure: Figure
    pools_recall: bool
    frequency: str | None


class Measure(Value, frozen=True):
    ranking: Ranking
    levels: list[Level]
    overall: bool
    per_class: bool
    resampling: Resampling | None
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

    @property
    def found_columns(self) -> list[str]:
        return [f"found_in_{cap}" for cap in self.caps]


def figure_named(protocol: Protocol, name: str | None) -> Figure:
    if name is None:
        return protocol.scoring.headline
    figures = {figure.name: figure for figure in protocol.scoring.figures if figure.measure != "corloc"}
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
    resampling: Resampling | None = None,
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
        resampling.resamples if resampling else 0,
        is_grouped,
        RESOLUTION if resampling or is_drawn else None,
    )
    levels = [Level(False, chosen, ranks_pool, parts[0].frequency)] * overall
    levels += [Level(True, chosen.by_class(), False, parts[0].frequency)] * per_class
    return Measure(
        ranking,
        levels,
        overall,
        per_class,
        resampling,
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
    at = f" at {thresholds[0]:g}" * (len(thresholds) == 1 and protocol.geometry.has_place)
    return f"Recall is the share of boxes found{at}{', averaged over ' * bool(means)}{' and '.join(means)}."
