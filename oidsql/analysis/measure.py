"""What one use of `sql/analysis/group_scores.jinja` computes."""

from __future__ import annotations

from dataclasses import dataclass, replace

from oidsql.errors import OidsqlError
from oidsql.pipeline.ranking import Ranking
from oidsql.rules import RESAMPLES, Blend, Figure, Rules

# The steps of a curve that is resampled or drawn.
RESOLUTION = 100
FEWEST_RESAMPLES, MOST_RESAMPLES = 8, 62


@dataclass(frozen=True)
class Resampling:
    resamples: int = RESAMPLES
    seed: int = 0

    def __post_init__(self) -> None:
        if not FEWEST_RESAMPLES <= self.resamples <= MOST_RESAMPLES:
            raise OidsqlError(
                f"--resamples is {self.resamples}, but must be from {FEWEST_RESAMPLES} to {MOST_RESAMPLES}."
            )

    @classmethod
    def of(cls, intervals: bool, resamples: int | None = None, seed: int | None = None) -> Resampling | None:
        """None without intervals. A value of None is the default."""
        given = {name: int(value) for name, value in (("resamples", resamples), ("seed", seed)) if value is not None}
        if given and not intervals:
            raise OidsqlError(f"--{min(given)} applies only to intervals. Leave it out, or ask for intervals.")
        return cls(**given) if intervals else None


@dataclass(frozen=True)
class Level:
    is_class: bool
    figure: Figure | Blend
    pools_recall: bool
    frequency: str | None


def parts_of(figure: Figure | Blend) -> list[Figure]:
    return [figure] if isinstance(figure, Figure) else [part for part, _ in figure.parts]


def _by_class(figure: Figure | Blend) -> Figure | Blend:
    if isinstance(figure, Figure):
        return replace(figure, pooled=False)
    return replace(figure, parts=tuple((replace(part, pooled=False), weight) for part, weight in figure.parts))


def figure_named(rules: Rules, name: str | None) -> Figure | Blend:
    if name is None:
        return rules.headline
    figures = {figure.name: figure for figure in rules.figures if parts_of(figure)[0].measure != "corloc"}
    if name not in figures:
        raise OidsqlError(
            f"There is no figure {name!r} to slice by. Under {rules.name} choose from: {', '.join(figures)}."
        )
    return figures[name]


class Measure:
    def __init__(
        self,
        rules: Rules,
        figure: str | None = None,
        *,
        overall: bool = True,
        per_class: bool = False,
        resampling: Resampling | None = None,
        is_grouped: bool = False,
        is_boosted: bool = False,
        is_drawn: bool = False,
        most_streams: int = 1,
    ) -> None:
        chosen = figure_named(rules, figure)
        parts = parts_of(chosen)
        self.overall, self.per_class, self.resampling = overall, per_class, resampling
        resamples = resampling.resamples if resampling else 0
        self.most_streams = most_streams
        self.has_pool = overall and any(part.pooled for part in parts)
        self.ranks_pool = overall and any(part.pooled and not part.cap for part in parts)
        self.ranks_classes = per_class or not self.ranks_pool
        self.caps = sorted({part.cap for part in parts if part.cap})
        self.found_columns = [f"found_in_{cap}" for cap in self.caps]
        ranges = [0] if is_drawn else sorted({part.range for part in parts})
        # The relationship matchings count the same boxes twice.
        self.counted_ranges = ranges[:1] if rules.similarity == "box_pair" else ranges
        self.levels = [
            Level(
                is_class,
                _by_class(chosen) if is_class else chosen,
                self.ranks_pool and not is_class,
                parts[0].frequency,
            )
            for is_class in (False, True)
            if (per_class if is_class else overall)
        ]
        threshold = None if parts[0].threshold is None else rules.threshold_index(parts[0].threshold)
        self.ranking = Ranking(
            rules,
            ranges,
            rules.primary_threshold if is_drawn else threshold,
            resamples,
            is_grouped,
            is_boosted,
            RESOLUTION if resamples or is_drawn else None,
        )


def recall_in_words(rules: Rules, figure: str | None, *, per_class: bool) -> str:
    """What a slice's `recall` is, which under several thresholds is not that of `class_metrics`."""
    part = parts_of(figure_named(rules, figure))[0]
    thresholds = rules.thresholds if part.threshold is None else (part.threshold,)
    means = [] if per_class or part.pooled else ["classes"]
    means += [f"the thresholds {thresholds[0]:g} to {thresholds[-1]:g}"] * (len(thresholds) > 1)
    at = f" at {thresholds[0]:g}" * (len(thresholds) == 1 and rules.similarity != "label")
    return f"Recall is the share of boxes found{at}{', averaged over ' * bool(means)}{' and '.join(means)}."
